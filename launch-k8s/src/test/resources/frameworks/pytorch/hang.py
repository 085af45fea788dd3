"""Trains until the last rank hangs: in its own code, in its data loader, or in a save."""
import os
import sys
import time

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset

dist.init_process_group("gloo")
where = sys.argv[1] if dist.get_rank() == dist.get_world_size() - 1 else ""


class Rows(Dataset):
    def __len__(self):
        return 100

    def __getitem__(self, index):
        if where == "loader" and index == 5:
            time.sleep(3600)  # loader
        return torch.randn(4)


model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
for step, batch in enumerate(DataLoader(Rows(), num_workers=2)):
    if where == "code" and step == 5:
        time.sleep(3600)  # code
    model(batch).sum().backward()
    if step == 5:
        if where == "save":
            os.mkfifo("checkpoint.pt")
            torch.save(model.state_dict(), "checkpoint.pt")  # save
        dist.barrier()
    print("step", step)
