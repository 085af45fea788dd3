"""Fits a small network to a curve, on as many nodes as torchrun gives it, and resumes from its checkpoint."""
import json
import os
import time

import torch
import torch.distributed as dist

STEPS = 300
checkpoint = "checkpoints/latest.pt"

dist.init_process_group("gloo")
rank = dist.get_rank()
net = torch.nn.Sequential(torch.nn.Linear(2, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
optimizer = torch.optim.Adam(net.parameters(), lr=0.01)

first = 1
if os.path.exists(checkpoint):
    saved = torch.load(checkpoint)
    net.load_state_dict(saved["net"])
    optimizer.load_state_dict(saved["optimizer"])
    first = saved["step"] + 1
    if rank == 0:
        print("launch-report:", json.dumps({"resumed": f"after step {saved['step']}"}), flush=True)

model = torch.nn.parallel.DistributedDataParallel(net)
for step in range(first, STEPS + 1):
    torch.manual_seed(step * dist.get_world_size() + rank)
    x = torch.randn(256, 2)
    loss = torch.nn.functional.mse_loss(model(x), torch.sin(2 * x[:, :1]) + x[:, 1:] ** 2)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    time.sleep(0.05)  # long enough to watch
    if rank == 0 and step % 20 == 0:
        # Renamed into place, so that an eviction cannot leave half a file.
        torch.save({"net": net.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, checkpoint + ".new")
        os.replace(checkpoint + ".new", checkpoint)
        print("launch-report:", json.dumps({"step": step, "loss": loss.item(), "model": checkpoint}), flush=True)
dist.destroy_process_group()
