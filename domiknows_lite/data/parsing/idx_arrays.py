"""The array in an IDX file: two zero bytes, a type, a number of dimensions, their sizes, and the numbers."""

from __future__ import annotations

import math
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from domiknows_lite.util.archives import DAMAGE_ERRORS, reading_errors
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import STANDARD_INPUT, display_name, gunzipped

MAX_BYTES = 2**30

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_MOST_DIMENSIONS = 4


def is_idx(path: Path | str) -> bool:
    """Whether the file, gzipped or not, starts as IDX does."""
    try:
        with open(path, "rb") as raw:
            return _is_magic(gunzipped(raw).read(4))
    except (OSError, *DAMAGE_ERRORS):
        return False


def read_array(path: Path | str) -> np.ndarray:
    """The whole file, gzipped or not, in this machine's byte order. `-` is standard input."""
    file = Source(display_name(path))
    with reading_errors(file, "file"), ExitStack() as stack:
        stream = gunzipped(sys.stdin.buffer if str(path) == STANDARD_INPUT else stack.enter_context(open(path, "rb")))
        number_type, shape = _header(stream, file)
        size = math.prod(shape) * number_type.itemsize
        declared = f"its header declares {' by '.join(f'{side:,}' for side in shape)} numbers, in {size:,} bytes"
        if size > MAX_BYTES:
            raise InputError(f"the file is over the limit of {MAX_BYTES:,} bytes: {declared}", file)
        content = stream.read(size)
        if len(content) < size:
            raise InputError(f"the file is cut short: {declared}, and only {len(content):,} follow", file)
        if stream.read(1):
            raise InputError(f"the file is too long: {declared}, and more follow", file)
    if not all(shape):
        raise InputError(f"the file is empty: {declared}", file)
    return np.frombuffer(content, number_type).astype(number_type.newbyteorder("="), copy=False).reshape(shape)


def _is_magic(start: bytes) -> bool:
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _TYPES and 1 <= start[3] <= _MOST_DIMENSIONS


def _header(stream: Any, file: Source) -> tuple[np.dtype, list[int]]:
    start = stream.read(4)
    if not _is_magic(start):
        found = f"it starts with the bytes {start.hex(' ')}" if start else "it is empty"
        hint = "A file of grey images starts with 00 00 08 03, and one of labels with 00 00 08 01."
        if _is_magic(start[::-1]):
            hint = "Its header was written little-endian. IDX is big-endian."
        elif start[:2] == b"\x1f\x8b":
            hint = "It was gzipped twice. Unzip it once."
        elif start[:2] == b"PK":
            hint = "It is a zip archive. Unpack it first."
        raise InputError(f"this is not an IDX file: {found}", file, hint)
    sizes = stream.read(4 * start[3])
    if len(sizes) < 4 * start[3]:
        raise InputError("the file is cut short inside its header", file)
    return np.dtype(_TYPES[start[2]]), np.frombuffer(sizes, ">u4").tolist()
