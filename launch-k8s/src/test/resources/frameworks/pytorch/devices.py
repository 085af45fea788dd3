import lightning as L

fabric = L.Fabric(accelerator="cpu", devices=2, num_nodes=2)
fabric.launch()
fabric.barrier()
print(f"Process {fabric.global_rank} of {fabric.world_size}")
