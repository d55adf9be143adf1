"""Walking a tar archive as a stream, within limits. Nothing is extracted to disk."""

from __future__ import annotations

import gzip
import io
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import unreadable

MAX_FILES = 200_000
MAX_HEADER_BYTES = 2**20
DAMAGE_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError)


def is_archive(path: Path | str) -> bool:
    """Whether the name is that of a tar archive."""
    return str(path).lower().endswith((".tar", ".tar.gz", ".tgz"))


def starts_tar(head: bytes) -> bool:
    """Whether these are the first bytes of an uncompressed tar archive."""
    return head[257:262] == b"ustar" and b"\0" in head[:257]


def tar_members(
    stream: Any, file: Source, max_bytes: int, too_large: Callable[[int], InputError]
) -> Iterator[tuple[tarfile.TarInfo, Callable[[], bytes]]]:
    """Each member of the archive in a `gunzipped` stream, and a function that reads a regular one before the next.

    A member that would end past `max_bytes` raises `too_large(its end)` before any of it is read.
    """
    limited = _HeaderLimit(stream, file)
    # `tarfile` is left to decompress only what is not yet tar (bzip2, xz), as the limit cannot see inside that.
    is_plain = starts_tar(stream.peek(tarfile.BLOCKSIZE))
    with tarfile.open(fileobj=limited, mode="r|" if is_plain else "r|*") as archive:
        for count, member in enumerate(archive, start=1):
            check_file_count(count, file)
            if (end := member.offset_data + member.size) > max_bytes:
                raise too_large(end)
            limited.expected_bytes = member.size
            yield member, partial(_content, archive, member)


def check_file_count(count: int, file: Source) -> None:
    if count > MAX_FILES:
        raise InputError(f"it holds more than {MAX_FILES:,} files", file)


@contextmanager
def reading_errors(file: Source, noun: str) -> Iterator[None]:
    """Turn a failure to read or unpack `file` into an `InputError` that calls it `noun`."""
    try:
        yield
    except DAMAGE_ERRORS as error:
        raise InputError(f"the {noun} is damaged or cut short ({error})", file) from None
    except OSError as error:
        raise unreadable(error, file) from None


def _content(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    content = archive.extractfile(member)
    return content.read() if content else b""


class _HeaderLimit(io.RawIOBase):
    """Stops an archive with a huge header, which `tarfile` would read whole before any size could be checked."""

    def __init__(self, stream: IO[bytes], file: Source) -> None:
        self._stream, self._file = stream, file
        self.expected_bytes = 0

    def read(self, size: int = -1) -> bytes:
        self.expected_bytes -= len(chunk := self._stream.read(size))
        if self.expected_bytes < -MAX_HEADER_BYTES:
            raise InputError("the archive has a header of over a megabyte", self._file)
        return chunk
