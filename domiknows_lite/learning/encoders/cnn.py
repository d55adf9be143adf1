"""An encoder for items that are each a small picture."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.learning.base import Batch, Encoded, Encoder, Setup
from domiknows_lite.learning.pictures import PictureShape, measure_pictures, pixels_of

_SMALLEST_SIDE = 8
_SMALLEST_STRIDED_SIDE = 20
_LARGEST_LAST_SIDE = 4
_PICTURES_TO_JUDGE_SCALE = 100
_SUSPECT_RATIO = 50

log = logging.getLogger(__name__)


class Cnn(Encoder):
    """Convolutions with batch normalisation, which halve the picture until a few cells are left, and flatten those."""

    def __init__(self, setup: Setup, width: int, jitter: float) -> None:
        super().__init__()
        measured = setup.from_data(measure_pictures)
        self._shape, self._largest = PictureShape(*measured["shape"]), measured["largest"] or 1
        self._jitter, self._warned = jitter, False
        self._prepared: dict[Example, np.ndarray] = {}
        layers, self.width = _layers(self._shape, width)
        self.layers = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def prepare(self, examples: Sequence[Example]) -> None:
        self._prepared = {example: pixels_of(example, self._shape) for example in examples}
        self._warn_of_other_scale(examples[:_PICTURES_TO_JUDGE_SCALE])

    def _warn_of_other_scale(self, examples: Sequence[Example]) -> None:
        """Pixels from 0 to 1, given to a model of pixels from 0 to 255, would all look blank."""
        largest = max((float(np.abs(self._prepared[example]).max(initial=0)) for example in examples), default=0)
        if largest and not self._warned and not 1 / _SUSPECT_RATIO < largest / self._largest < _SUSPECT_RATIO:
            self._warned = True
            log.warning(
                f"{examples[0].source}: the pixels here go up to {largest:g}, and those of the training data to"
                f" {self._largest:g}. Give them on the same scale."
            )

    def forward(self, batch: Batch) -> Encoded:
        if not batch.items:
            return Encoded(torch.zeros(0, self.width, device=batch.device))
        rows = [self._prepared[e] if e in self._prepared else pixels_of(e, self._shape) for e in batch.examples]
        pictures = (batch.tensor(np.concatenate(rows)) / self._largest).view(-1, *self._shape).permute(0, 3, 1, 2)
        if self.training and self._jitter:
            pictures = _warped(pictures, self._jitter)
        return Encoded(self.layers(pictures).permute(0, 2, 3, 1).flatten(1))


def _layers(shape: PictureShape, width: int) -> tuple[list[nn.Module], int]:
    """The layers, and how many numbers they give for a picture."""
    sides = np.maximum(shape[:2], _SMALLEST_SIDE)
    added_rows, added_columns = (sides - shape[:2]).tolist()
    layers: list[nn.Module] = [nn.ZeroPad2d((0, added_columns, 0, added_rows))] if added_rows or added_columns else []
    # On a CPU, a stride is much cheaper than pooling the full-size output of the first layer.
    stride = 2 if sides.min() >= _SMALLEST_STRIDED_SIDE else 1
    layers += [nn.Conv2d(shape.channels, width, 5, stride, 2, bias=False), *_activation(width)]
    layers += _pooling_block(width, 2 * width, padding=0)
    sides, channels = _divided(_divided(sides, stride) - 2, 2), 2 * width
    while channels < 4 * width or sides.max() > _LARGEST_LAST_SIDE:
        layers += _pooling_block(channels, 4 * width, padding=1)
        sides, channels = _divided(sides, 2), 4 * width
    return layers, channels * int(sides.prod())


def _divided(sides: np.ndarray, divisor: int) -> np.ndarray:
    return -(-sides // divisor)


def _pooling_block(inputs: int, outputs: int, padding: int) -> list[nn.Module]:
    # Pooling comes first, so that the rest works on a quarter of the numbers.
    convolution = nn.Conv2d(inputs, outputs, 3, padding=padding, bias=False)
    return [convolution, nn.MaxPool2d(2, ceil_mode=True), *_activation(outputs)]


def _activation(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]


def _warped(pictures: Tensor, jitter: float) -> Tensor:
    """Each picture shifted, stretched and sheared at random, by up to `jitter` of half its size."""
    with torch.autocast(pictures.device.type, enabled=False):  # bfloat16 is too coarse for positions
        noise = 2 * torch.rand(len(pictures), 2, 3, device=pictures.device) - 1
        warps = torch.eye(2, 3, device=pictures.device) + jitter * noise
        grid = nn.functional.affine_grid(warps, list(pictures.shape), align_corners=False)
        return nn.functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
