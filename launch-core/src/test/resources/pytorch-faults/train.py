"""Trains for a few steps, and has one rank run into a fault: train.py FAULT RANK."""
import atexit
import ctypes
import datetime
import os
import signal
import sys
import threading
import time
import traceback

fault, rank = sys.argv[1], int(os.environ["RANK"])
guilty = rank == int(sys.argv[2])
if guilty and fault == "missing-module":
    import flash_attn

import torch
import torch.distributed as dist


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return {}["label"] if fault == "bad-sample" else torch.zeros(8_000_000)


def run_into_fault():
    if fault == "buried-error":
        atexit.register(lambda: print("\n".join(f"closing shard {shard}" for shard in range(600))))
    if fault == "never-exits":
        threading.Thread(target=time.sleep, args=(600,)).start()
    if fault in ("value-error", "caught-elsewhere", "buried-error", "never-exits"):
        raise ValueError("batch 5 has no labels")
    if fault.startswith("hang"):
        time.sleep(600)
    if fault in ("bad-sample", "shared-memory"):
        list(torch.utils.data.DataLoader(Samples(), batch_size=4, num_workers=1))
    if fault == "chained-error":
        try:
            open("/data/shard-5.bin")
        except OSError as error:
            raise RuntimeError("cannot load shard 5") from error
    actions = {
        "wrong-shape": lambda: model(torch.zeros(4, 3)),
        "sigkill": lambda: os.kill(os.getpid(), signal.SIGKILL),
        "segfault": lambda: ctypes.string_at(0),
        "abort": os.abort,
        "silent-exit": lambda: os._exit(3),
        "leaves-early": lambda: os._exit(0),
        "memory-limit": lambda: [torch.ones(25_000_000) for _ in range(40)],
        "huge-tensor": lambda: torch.ones(10**13),
        "full-disk": lambda: open("/dev/full", "wb", buffering=0).write(b"weights"),
    }
    actions[fault]()


dist.init_process_group("gloo", timeout=datetime.timedelta(minutes=5))
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1))
dist.distributed_c10d._set_pg_timeout(datetime.timedelta(seconds=15))
for step in range(1, 10):
    if step == 2 and (fault, rank) in (("caught-elsewhere", 0), ("hang-after-caught", 1)):
        try:
            raise OSError("No space left on device: the sample cache is off")
        except OSError:
            traceback.print_exc()
    if step == 5 and guilty:
        run_into_fault()
    loss = model(torch.ones(4, 8)).square().mean()
    loss.backward()
    print(f"step {step} loss {loss.item():.3f}")
