"""A one-stage detector in the manner of the small YOLO models: SiLU, split and concatenated blocks, a pyramid."""
import torch
from torch import Tensor, nn
from torch.nn import functional

BOX_BINS = 16
CLASSES = 80


def conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs),
                         nn.SiLU())


class SplitBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, depth: int = 1) -> None:
        super().__init__()
        half = outputs // 2
        self.enter, self.leave = conv(inputs, outputs), conv((2 + depth) * half, outputs)
        self.steps = nn.ModuleList(nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        entered = self.enter(x)
        parts = list(entered.split(int(entered.shape[1]) // 2, 1))
        for step in self.steps:
            parts.append(parts[-1] + step(parts[-1]))
        result: Tensor = self.leave(torch.cat(parts, 1))
        return result


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(3, 16, 3, 2), conv(16, 32, 3, 2), SplitBlock(32, 32), conv(32, 64, 3, 2),
                                  SplitBlock(64, 64, 2))
        self.middle = nn.Sequential(conv(64, 128, 3, 2), SplitBlock(128, 128, 2))
        self.coarse = nn.Sequential(conv(128, 256, 3, 2), SplitBlock(256, 256), conv(256, 128))
        self.pooled = conv(512, 256)
        self.merge_middle, self.merge_fine = SplitBlock(384, 128), SplitBlock(192, 64)
        self.heads = nn.ModuleList(
            nn.Sequential(conv(width, 64, 3), conv(64, 64, 3), nn.Conv2d(64, 4 * BOX_BINS + CLASSES, 1))
            for width in (64, 128, 256))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(image)
        middle = self.middle(fine)
        pools = [self.coarse(middle)]
        for _ in range(3):
            pools.append(functional.max_pool2d(pools[-1], 5, 1, 2))
        coarse = self.pooled(torch.cat(pools, 1))
        middle = self.merge_middle(torch.cat([functional.interpolate(coarse, scale_factor=2), middle], 1))
        fine = self.merge_fine(torch.cat([functional.interpolate(middle, scale_factor=2), fine], 1))
        cells = torch.cat([head(level).flatten(2) for head, level in zip(self.heads, (fine, middle, coarse))], 2)
        bins, classes = cells.split([4 * BOX_BINS, CLASSES], 1)
        weights = bins.reshape(len(image), 4, BOX_BINS, -1).softmax(2)
        return (weights * torch.arange(BOX_BINS, dtype=torch.float32)[:, None]).sum(2), classes.sigmoid()
