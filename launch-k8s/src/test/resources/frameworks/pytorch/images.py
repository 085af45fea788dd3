import torch
from torch.utils.data import DataLoader, Dataset


class Images(Dataset):
    def __len__(self):
        return 512

    def __getitem__(self, index):
        return torch.zeros(3, 224, 224)


print(sum(len(batch) for batch in DataLoader(Images(), batch_size=64, num_workers=2)), "images")
