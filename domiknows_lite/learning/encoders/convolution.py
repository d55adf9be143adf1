"""An encoder for the pixels of an image."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, Encoded, Encoder
from domiknows_lite.learning.grids import grid_of


class Convolution(Encoder):
    """A U-Net: it halves the image `levels` times, and joins each scale to the next finer one on the way back."""

    def __init__(self, encoder: Encoder, width: int, levels: int, jitter: float) -> None:
        super().__init__()
        self.encoder, self.width, self._jitter = encoder, width, jitter
        widths = [width * min(2**level, 4) for level in range(levels + 1)]
        self.down = nn.ModuleList(map(_block, [encoder.width + 2, *widths[:-1]], widths))
        self.up = nn.ModuleList(_block(fine + coarse, fine) for fine, coarse in pairwise(widths))

    def prepare(self, examples: Sequence[Example]) -> None:
        if examples:
            grid_of(examples)

    def forward(self, batch: Batch) -> Encoded:
        shape = grid_of(batch.examples)
        images = batch.encode(self.encoder).items.unflatten(0, (-1, *shape)).permute(0, 3, 1, 2)
        if not (self.training and self._jitter):
            return Encoded(self._features(images).permute(0, 2, 3, 1).flatten(0, 2))
        # The labels stay where they are, so the features of the warped image are warped back.
        warps = torch.eye(3, device=batch.device).repeat(len(images), 1, 1)
        warps[:, :2] += self._jitter * (2 * torch.rand_like(warps[:, :2]) - 1)
        features = _warped(self._features(_warped(self._recoloured(images), warps)), warps.inverse())
        return Encoded(features.permute(0, 2, 3, 1).flatten(0, 2))

    def _recoloured(self, images: Tensor) -> Tensor:
        scale, shift = 2 * self._jitter * torch.randn(2, *images.shape[:2], 1, 1, device=images.device)
        return images * (1 + scale) + shift

    def _features(self, images: Tensor) -> Tensor:
        rows, columns = (torch.linspace(-1, 1, side, device=images.device) for side in images.shape[2:])
        position = torch.stack(torch.meshgrid(rows, columns, indexing="ij")).expand(len(images), -1, -1, -1)
        scales = [self.down[0](torch.cat([images, position], dim=1).contiguous(memory_format=torch.channels_last))]
        for block in self.down[1:]:
            scales.append(block(nn.functional.max_pool2d(scales[-1], 2, ceil_mode=True)))
        features = scales.pop()
        for block, finer in zip(reversed(self.up), reversed(scales), strict=True):
            features = block(torch.cat([finer, nn.functional.interpolate(features, finer.shape[2:])], dim=1))
        return features


def _block(inputs: int, outputs: int) -> nn.Sequential:
    # Each image is normalised alone, so its answer never depends on its batch.
    layers = (
        (nn.Conv2d(width, outputs, 3, padding=1), nn.GroupNorm(1, outputs), nn.ReLU()) for width in (inputs, outputs)
    )
    return nn.Sequential(*(layer for three in layers for layer in three))


def _warped(images: Tensor, warps: Tensor) -> Tensor:
    grid = nn.functional.affine_grid(warps[:, :2], list(images.shape), align_corners=False)
    return nn.functional.grid_sample(images.float(), grid.float(), padding_mode="border", align_corners=False)
