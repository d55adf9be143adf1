"""Images with their masks, for foreground segmentation pixel by pixel."""

from __future__ import annotations

import io
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import bad_option, check_name
from domiknows_lite.data.parsing.image_files import Pair, Picture, paired_pictures
from domiknows_lite.util.errors import InputError, Source, counted, listing
from domiknows_lite.util.files import display_name

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIZE = 1000
MAX_IMAGE_PIXELS = 64_000_000
MAX_RESIZED_PIXELS = 20_000_000
"""Over all the images that are kept: each becomes an item."""

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")

log = logging.getLogger(__name__)


def read_images(
    path: Path | str, size: int = 32, concept: str = "foreground", part: list[float] | None = None
) -> Iterator[Example]:
    """An example is an image at `size` by `size`, and its items are its pixels, row by row."""
    file = Source(display_name(path))
    if type(size) is not int or not 1 <= size <= MAX_SIZE:
        raise bad_option("size", f"a whole number from 1 to {MAX_SIZE:,}", size, file)
    check_name("concept", concept or "", file)
    pairs, others = paired_pictures(path)
    if others:
        log.warning(f"{file}: not read, being neither image nor mask: {listing(others, 3)}")
    kept = pairs[_part_slice(part, len(pairs), file)]
    if len(kept) * size * size > MAX_RESIZED_PIXELS:
        message = (
            f"{counted(len(kept), 'image')} of {size} by {size} are over the limit of {MAX_RESIZED_PIXELS:,} pixels"
        )
        raise InputError(message, file, "Give a smaller `size`, or a `part`.")
    for pair in kept:
        yield Example(_record(pair, size, concept), pair[0].source)


def _part_slice(part: Any, count: int, file: Source) -> slice:
    """The images that `part = [from, to]` selects. An end up to 1 is a fraction, and a larger one a count."""
    if part is None:
        return slice(None)
    is_pair = isinstance(part, list | tuple) and len(part) == 2 and all(type(end) in (int, float) for end in part)
    if not is_pair or not all(0 <= end <= 1 or (end > 1 and end % 1 == 0) for end in part):
        raise bad_option("part", "[from, to], each a fraction or a whole number of images", part, file)
    start, end = (round(end * count) if end <= 1 else int(end) for end in part)
    if not start < end <= count:
        fault = "holds none" if start >= end else "goes past the end"
        raise InputError(f"`part` is {list(part)}, which {fault} of {counted(count, 'image')}", file)
    return slice(start, end)


def _record(pair: Pair, size: int, concept: str) -> Record:
    picture, mask = pair
    image = _decoded(picture)
    channels = np.stack([_resized_by_area(channel, size) for channel in _colours(image)], axis=-1).reshape(-1, 3)
    items: list[Record] = [{"id": place, "features": colour} for place, colour in enumerate(channels.clip(0, 1))]
    if mask:
        shares = _resized_by_area(_foreground(_decoded(mask), image, mask.source), size)
        for item, inside in zip(items, (shares.ravel() >= 0.5).tolist(), strict=True):
            item["labels"] = [concept] if inside else []
    return {"id": str(picture.name), "shape": [size, size], "items": items}


def _decoded(picture: Picture) -> Image:
    try:
        from PIL import Image, ImageOps
    except ImportError:
        hint = "Install it with `pip install pillow`, which is the extra `images`."
        raise InputError("reading images needs Pillow", picture.source, hint) from None
    too_large = InputError(f"the image is over the limit of {MAX_IMAGE_PIXELS:,} pixels", picture.source)
    content = picture.content()
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise too_large
            image.load()
            return ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise InputError("this is not an image", picture.source, f"The formats are {listing(_FORMATS)}.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(f"the image is damaged or cut short ({error})", picture.source) from None


def _colours(image: Image) -> Iterator[np.ndarray]:
    """Red, green and blue from 0 to 1, over black where the image is transparent."""
    if image.mode.startswith(("I", "F")):  # deep grey, which a conversion would clip at 255
        grey = np.asarray(image, np.float32) / (1 if image.mode == "F" else 65535)
        yield from [np.nan_to_num(grey)] * 3
        return
    pixels = np.asarray(image.convert("RGBA"))
    opacity = pixels[..., 3] / np.float32(255) if image.has_transparency_data else np.float32(1)
    for channel in range(3):
        yield pixels[..., channel] / np.float32(255) * opacity


def _foreground(mask: Image, image: Image, here: Source) -> np.ndarray:
    """The mask as values from 0 to 1. It may be 0 and 1, 0 and 255 or in colour, so its brightest value is 1."""
    if abs(mask.width * image.height - mask.height * image.width) > max(image.size) + max(mask.size):
        shapes = f"{mask.width} by {mask.height}, and its image {image.width} by {image.height}"
        raise InputError(f"the mask is {shapes}", here, "They may differ in scale, but not in shape.")
    red, green, blue = _colours(mask)
    brightness = np.maximum(np.maximum(red, green), blue)
    if not brightness.any() and mask.has_transparency_data:  # black paint on a clear layer
        opacity = np.asarray(mask.convert("RGBA"), np.float32)[..., 3]
        brightness = opacity if not opacity.all() else brightness
    return brightness / (brightness.max() or 1)


def _resized_by_area(values: np.ndarray, size: int) -> np.ndarray:
    """The mean over each cell of a grid, in which a pixel counts by how much of it lies there."""
    from scipy.sparse import csr_array

    def weights(length: int) -> csr_array:
        cuts = np.union1d(np.arange(size + 1) * length, np.arange(length + 1) * size)
        shares = (np.diff(cuts) / length).astype(np.float32)
        return csr_array((shares, (cuts[:-1] // length, cuts[:-1] // size)), shape=(size, length))

    return (weights(values.shape[1]) @ (weights(values.shape[0]) @ values).T).T.round(6)
