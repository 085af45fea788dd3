"""Fits a small network to a line, with a checkpoint after each epoch."""
import os

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch.utils.data import DataLoader, TensorDataset

accelerator = Accelerator()
print(f"Process {accelerator.process_index} of {accelerator.num_processes}")
set_seed(42)

inputs = torch.randn(16000, 16)
loader = DataLoader(TensorDataset(inputs, inputs.sum(1, keepdim=True)), batch_size=8, shuffle=True)
model = torch.nn.Sequential(torch.nn.Linear(16, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)

os.makedirs("output", exist_ok=True)
saved = [int(name.removeprefix("epoch_")) for name in os.listdir("output") if name.startswith("epoch_")]
first_epoch = 0
if saved:
    accelerator.print(f"Resuming from epoch_{max(saved)}")
    accelerator.load_state(f"output/epoch_{max(saved)}")
    first_epoch = max(saved) + 1

for epoch in range(first_epoch, 12):
    for features, targets in loader:
        loss = torch.nn.functional.mse_loss(model(features), targets)
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
    accelerator.save_state(f"output/epoch_{epoch}")
    accelerator.wait_for_everyone()
    accelerator.print(f"epoch {epoch}: loss {loss.item():.4f}")

accelerator.save_model(model, "output")
accelerator.end_training()
