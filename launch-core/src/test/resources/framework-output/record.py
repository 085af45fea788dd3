"""Records what the real frameworks print: python record.py [CASE...]

Each case gives CASE.txt, its stdout and stderr without a terminal, and CASE.json, the curves that the framework itself
kept. The cases that resume share a folder with the one before them.
"""
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import warnings


def data(rows=64):
    import numpy as np

    x = np.random.default_rng(0).normal(size=(rows, 8)).astype("float32")
    return x, (x.sum(1) > 0).astype("int64")


def trainer(rate=1e-3, stop_at=None, resume=False):
    import transformers as t
    from datasets import Dataset

    class Evict(t.TrainerCallback):
        def on_log(self, args, state, control, **kwargs):
            control.should_training_stop |= state.global_step == stop_at

    t.set_seed(0)
    x, y = data()
    rows = Dataset.from_dict({"input_ids": (x * 10 + 50).astype(int).tolist(), "labels": y.tolist()})
    config = t.BertConfig(vocab_size=100, hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8)
    run = t.Trainer(
        model=t.AutoModelForSequenceClassification.from_config(config),
        args=t.TrainingArguments(
            "output", learning_rate=rate, max_steps=24, logging_steps=2, save_steps=8, eval_strategy="steps", eval_steps=8,
            logging_nan_inf_filter=False,
        ),
        train_dataset=rows,
        eval_dataset=rows,
        compute_metrics=lambda p: {"f1": [0.5, 0.25], "by_class": {"a": 0.5}, "accuracy": (p[0].argmax(1) == p[1]).mean()},
        callbacks=[Evict()],
    )
    print("Updated tokens: {'pad_token_id': 50256}.")
    print({"input_ids": 8, "labels": 1})
    run.train(resume_from_checkpoint=resume)
    history = run.state.log_history
    return {name: [log[name] for log in history if name in log] for name in ("loss", "eval_loss", "eval_accuracy")}


def lightning(rate=0.01, rich=False, epochs=3, resume=False):
    import lightning as L
    import torch
    from lightning.pytorch import callbacks

    kept = {"train_loss": [], "val_loss": []}

    class Model(L.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(8, 1)

        def step(self, batch, name):
            loss = torch.nn.functional.mse_loss(self.layer(batch[0])[:, 0], batch[1].float())
            self.log(name, loss, prog_bar=True)
            return loss

        def training_step(self, batch, index):
            loss = self.step(batch, "train_loss")
            kept["train_loss"].append(loss.item())
            return loss

        def validation_step(self, batch, index):
            self.step(batch, "val_loss")

        def on_train_epoch_end(self):
            kept["val_loss"].append(self.trainer.callback_metrics["val_loss"].item())

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=rate)

    L.seed_everything(0)
    loader = torch.utils.data.DataLoader(list(zip(*data(32))), batch_size=8)
    bar = callbacks.RichProgressBar() if rich else callbacks.TQDMProgressBar()
    saves = callbacks.ModelCheckpoint("checkpoints", save_last=True)
    L.Trainer(max_epochs=epochs, callbacks=[bar, saves]).fit(Model(), loader, loader, ckpt_path="last" if resume else None)
    return kept


def keras(rate=0.01, verbose=1):
    os.environ["KERAS_BACKEND"] = "torch"
    import keras as k

    k.utils.set_random_seed(0)
    model = k.Sequential([k.Input((8,)), k.layers.Dense(2)])
    model.compile(k.optimizers.SGD(rate), "mse", metrics=[k.metrics.SparseTopKCategoricalAccuracy(1, name="top-1-acc")])
    x, y = data()
    y = y[:, None].astype("float32")
    saves = k.callbacks.ModelCheckpoint("model.keras", verbose=1, save_best_only=True)
    history = model.fit(x, y, batch_size=8, epochs=3, validation_data=(x, y), callbacks=[saves], verbose=verbose)
    model.evaluate(x[:16], y[:16], batch_size=8, verbose=verbose)
    return history.history


def xgboost():
    import xgboost as xgb

    kept = {}
    rows = xgb.DMatrix(*data())
    options = {"objective": "binary:logistic", "eval_metric": ["logloss", "error@0.7"]}
    xgb.train(options, rows, 5, evals=[(rows, "train"), (rows, "validation_0")], evals_result=kept)
    return {f"{part}-{name}": values for part in kept for name, values in kept[part].items()}


def lightgbm():
    import lightgbm as lgb

    kept = {}
    rows = lgb.Dataset(*data(200))
    lgb.train(
        {"objective": "binary", "metric": ["binary_logloss", "auc"]}, rows, 5, valid_sets=[rows, lgb.Dataset(*data(50))],
        callbacks=[lgb.log_evaluation(), lgb.record_evaluation(kept), lgb.early_stopping(9)],
    )
    return {f"{part}-{name}": values for part in kept for name, values in kept[part].items()}


CASES = {
    "trainer": trainer,
    "trainer-diverges": lambda: trainer(rate=1e30),
    "trainer-evicted": lambda: trainer(stop_at=14),
    "trainer-evicted-resumes": lambda: trainer(resume="output/checkpoint-8"),
    "lightning": lightning,
    "lightning-resumes": lambda: lightning(epochs=5, resume=True),
    "lightning-diverges": lambda: lightning(rate=1e6),
    "lightning-rich": lambda: lightning(rich=True),
    "keras": keras,
    "keras-quiet": lambda: keras(verbose=2),
    "keras-diverges": lambda: keras(rate=1e6),
    "xgboost": xgboost,
    "lightgbm": lightgbm,
}

here = pathlib.Path(__file__).resolve().parent
if sys.argv[1:2] == ["--run"]:
    warnings.simplefilter("ignore")  # they hold this machine's paths
    (here / f"{sys.argv[2]}.json").write_text(json.dumps(CASES[sys.argv[2]]()) + "\n")
else:
    with tempfile.TemporaryDirectory() as root:
        for case in sys.argv[1:] or CASES:
            folder = pathlib.Path(root, case.removesuffix("-resumes"))
            folder.mkdir(exist_ok=True)
            command = [sys.executable, "-u", here / "record.py", "--run", case]
            output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True).stdout
            (here / f"{case}.txt").write_bytes(output.replace(bytes(folder), b"/app"))
