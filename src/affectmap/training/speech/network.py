"""The detector in torch, and its export as the plain arrays that `audio.detector` runs."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from affectmap.audio.detector import DILATIONS, FLOOR, FRONT, LEVEL_FRAMES, LOG_OFFSET, LOG_SCALE, TINY
from affectmap.files import atomic_file


def _normed(inputs: int, outputs: int, kernel: Any, stride: Any, padding: Any, dilation: Any = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.01))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        *inputs, width = 1, *(layer[0] for layer in FRONT)
        self.front = nn.ModuleList(_normed(below, *layer) for below, layer in zip(inputs, FRONT, strict=True))
        self.residual = nn.ModuleList(_normed(width, width, (3, 1), 1, (each, 0), (each, 1)) for each in DILATIONS)
        self.output = nn.Conv2d(width, 2, 1)

    def forward(self, power: Tensor) -> Tensor:
        """From (mixtures, an even number of frames, bands) to a logit for each frame."""
        level = nn.functional.max_pool1d(power.sum(dim=2), 2 * LEVEL_FRAMES + 1, 1, LEVEL_FRAMES).clamp(min=TINY)
        values = (power / level[..., None]).add_(FLOOR).log_().mul_(LOG_SCALE).add_(LOG_OFFSET)
        values = values[..., None].permute(0, 3, 1, 2)  # channels last in memory, which is far faster
        for layer in self.front:
            values = layer(values).relu_()
        for layer in self.residual:
            values = (values + layer(values)).relu_()
        return self.output(values)[..., 0].transpose(1, 2).flatten(1).float()


@torch.no_grad()
def export(network: Network, path: Path) -> None:
    network.eval()
    normed: list[Any] = [*network.front, *network.residual]
    layers = [*(fuse_conv_bn_eval(*layer) for layer in normed), network.output]
    arrays: dict[str, Any] = {
        f"{number}.{name}": np.ascontiguousarray(value.numpy())
        for number, layer in enumerate(layers)
        for name, value in layer.state_dict().items()
    }
    with atomic_file(path) as draft:
        np.savez(draft, **arrays)
