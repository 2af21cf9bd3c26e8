"""Diffusion Policy's view of pictures: a ResNet with group norm and a spatial softmax, here a small one."""

import torch
from torch import Tensor, nn

_GROUPS = 8
_CROP = 0.92
POINTS = 32


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.GroupNorm(_GROUPS, outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.GroupNorm(_GROUPS, outputs),
        )
        self.skip = nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.body(maps) + self.skip(maps))


class ImageEncoder(nn.Module):
    """One camera's (N, H, W, 3) bytes to the x and y of `POINTS` learned keypoints."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.maps = nn.Sequential(
            nn.Conv2d(3, channels, 4, 4),
            nn.GroupNorm(_GROUPS, channels),
            nn.ReLU(),
            _Block(channels, 2 * channels, 2),
            _Block(2 * channels, 2 * channels, 1),
            nn.Conv2d(2 * channels, POINTS, 1),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        """Training takes a random crop, and acting the middle one. The points are of the whole picture."""
        sides = pictures.shape[1:3]
        kept = [round(side * _CROP) for side in sides]
        top, left = (
            int(torch.randint(side - own + 1, ())) if self.training else (side - own) // 2
            for side, own in zip(sides, kept, strict=True)
        )
        crop = pictures[:, top : top + kept[0], left : left + kept[1]].permute(0, 3, 1, 2)
        maps = self.maps(crop.float() / 64 - 2).float()
        weights = maps.flatten(2).softmax(dim=2).view_as(maps)
        places = [
            (first + torch.linspace(0, own, count, device=maps.device)) / side * 4 - 2
            for first, own, side, count in zip((top, left), kept, sides, maps.shape[2:], strict=True)
        ]
        return torch.cat([weights.sum(dim=3) @ places[0], weights.sum(dim=2) @ places[1]], dim=1).float()
