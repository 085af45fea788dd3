"""Trains a small autoencoder on random images."""
import lightning as L
import torch
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class AutoEncoder(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(28 * 28, 64), nn.ReLU(), nn.Linear(64, 3))
        self.decoder = nn.Sequential(nn.Linear(3, 64), nn.ReLU(), nn.Linear(64, 28 * 28))

    def training_step(self, batch, batch_idx):
        images = batch[0].flatten(1)
        loss = nn.functional.mse_loss(self.decoder(self.encoder(images)), images)
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def on_train_epoch_start(self):
        self.print(f"Epoch {self.current_epoch} begins")

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)


if __name__ == "__main__":
    L.seed_everything(42)
    loader = DataLoader(TensorDataset(torch.rand(8000, 1, 28, 28)), batch_size=8)
    trainer = L.Trainer(
        max_epochs=4,
        logger=CSVLogger("logs"),
        callbacks=[ModelCheckpoint(dirpath="checkpoints", save_last=True), TQDMProgressBar()],
    )
    trainer.fit(AutoEncoder(), loader, ckpt_path="last")
