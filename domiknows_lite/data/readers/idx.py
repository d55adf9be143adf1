"""MNIST's format: one file of images, and another of their labels."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import check_name
from domiknows_lite.data.parsing.idx_arrays import read_array
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import display_name

MAX_IMAGES = 2_000_000

log = logging.getLogger(__name__)


def read_idx(path: Path | str, labels_file: str | None = None) -> Iterator[Example]:
    """An example is an image, and so is its one item, whose `features` are a view of the file's pixels."""
    file = Source(display_name(path))
    check_name("labels_file", labels_file, file)
    images = _images(path, file)
    labels_path = _labels_path(Path(path), labels_file, file)
    labels = _labels(labels_path, len(images), file) if labels_path else None
    shape = {"item_shape": list(images.shape[1:3])} if images.ndim > 2 else {}
    for number, pixels in enumerate(images.reshape(len(images), -1)):
        item: Record = {"id": 0, "features": pixels}
        if labels:
            item["labels"] = [labels[number]]
        yield Example({"id": number, **shape, "items": [item]}, Source(f"{file.file} (image {number})"))


def _images(path: Path | str, file: Source) -> np.ndarray:
    images = read_array(path)
    if images.ndim == 1:
        hint = "Name the file of images. Its labels are found beside it."
        raise InputError(f"this file holds {counted(len(images), 'label')}, not images", file, hint)
    if len(images) > MAX_IMAGES:
        raise InputError(f"the file has {len(images):,} images, and the limit is {MAX_IMAGES:,}", file)
    if images.ndim == 4 and images.shape[3] not in (1, 3):
        hint = "The dimensions are images, rows, columns and channels, in that order."
        raise InputError(f"an image has 1 or 3 channels, not {images.shape[3]:,}", file, hint)
    return images


def _labels_path(images: Path, named: str | None, file: Source) -> Path | None:
    """The named file beside the images or, by default, the one that MNIST's naming suggests, if it is there."""
    before, found, after = images.name.rpartition("images")
    if not (named or found):
        return None
    name = (named or f"{before}labels{after.replace('idx3', 'idx1').replace('idx4', 'idx1')}").removesuffix(".gz")
    for path in (images.parent / name, images.parent / f"{name}.gz"):
        if os.path.lexists(path):
            return path
    if named:
        raise InputError(f"`labels_file` names {named}, which is not beside this file", file)
    log.info(f"{file}: the images are unlabelled, as there is no {name} beside them")
    return None


def _labels(path: Path, count: int, images: Source) -> list[str]:
    labels, file = read_array(path), Source(str(path))
    if labels.size != len(labels):
        raise InputError(f"a label is one number, and this file has {labels[0].size:,} for each image", file)
    if len(labels) != count:
        message = f"this file has {counted(len(labels), 'label')}, and {images} has {counted(count, 'image')}"
        raise InputError(message, file, "They must be the two files of one set.")
    numbers = labels.ravel().tolist()
    if (stray := next((place for place, number in enumerate(numbers) if number % 1 != 0), None)) is not None:
        raise InputError(f"the label of image {stray} is {numbers[stray]:g}, not a whole number", file)
    return [str(int(number)) for number in numbers]
