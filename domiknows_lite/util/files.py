"""Reading users' text files, and writing files so that none is ever left half written."""

from __future__ import annotations

import codecs
import glob
import gzip
import io
import os
import re
import select
import shutil
import stat
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from domiknows_lite.util.errors import InputError, Source

MAX_LINE_CHARACTERS = 256 * 2**20
MAX_TEXT_CHARACTERS = 512 * 2**20
STANDARD_INPUT = "-"
_SECONDS_FOR_A_PAUSE = 0.05
_READ_BYTES = 2**16

_UNDECODED = re.compile("[\udc80-\udcff\0]")


def display_name(path: Path | str) -> str:
    return "<stdin>" if str(path) == STANDARD_INPUT else str(path)


def read_lines(path: Path | str) -> Iterator[tuple[int, str]]:
    """Stream the numbered lines, without their ends, of UTF-8 or UTF-16 text, gzipped or not. `-` is standard input."""
    name, number = display_name(path), 0
    if str(path) == STANDARD_INPUT and sys.stdin is None:
        raise InputError("standard input is closed")
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if str(path) == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
            text = _decoded(raw)
            stack.callback(text.detach)
            while line := text.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(f"a line may hold {MAX_LINE_CHARACTERS:,} characters", Source(name, number))
                if ("\0" in line or not line.isascii()) and (bad := _UNDECODED.search(line)):
                    place = Source(name, number, bad.start() + 1)
                    cause = "this is not text: it holds a NUL byte" if bad[0] == "\0" else "this is not UTF-8 text"
                    raise InputError(cause, place, "Save the file as UTF-8.")
                yield number, line.removesuffix("\n")
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
        raise InputError(f"the file is damaged or cut short ({error})", Source(name, number + 1)) from None
    except OSError as error:
        raise unreadable(error, Source(name)) from None


def unreadable(error: OSError, file: Source) -> InputError:
    return InputError(f"cannot read the file: {error.strerror or error}", file)


def gunzipped(raw: Any) -> Any:
    """A buffered binary stream, decompressed if it is gzip. The result has `peek` too."""
    return io.BufferedReader(gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw


def _decoded(raw: Any) -> io.TextIOWrapper:
    stream = gunzipped(raw if hasattr(raw, "peek") else io.BufferedReader(raw))
    if stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return io.TextIOWrapper(stream, encoding="utf-16")
    # Escaping bad bytes, rather than failing on a whole buffer, lets the error name their line.
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")


def is_piped(path: Path | str) -> bool:
    """Whether this is standard input, and a pipe or a terminal that `select` can watch."""
    try:
        piped = str(path) == STANDARD_INPUT and not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, AttributeError):
        return False
    return piped and sys.platform != "win32"


def waiting(path: Path | str) -> Callable[[], bool]:
    """A test of whether a pipe has gone quiet, as when its writer waits for an answer before it sends more."""

    def is_quiet() -> bool:
        raw = getattr(sys.stdin.buffer, "raw", None)
        return not (isinstance(raw, _Replay) and raw.has_lines()) and not select.select([sys.stdin], [], [], 0)[0]

    return is_quiet if is_piped(path) else bool


def standard_input_bursts() -> Iterator[tuple[bytes, bool]]:
    """Standard input to its end, in pieces, each with whether the writer paused after it. A file never pauses."""
    if sys.stdin is None:
        raise InputError("standard input is closed")
    can_pause = is_piped(STANDARD_INPUT)
    while piece := sys.stdin.buffer.read1(_READ_BYTES):  # type: ignore[union-attr]
        yield piece, can_pause and not select.select([sys.stdin], [], [], _SECONDS_FOR_A_PAUSE)[0]


class _Replay(io.RawIOBase):
    """Bytes that were taken from a buffered stream, and then the rest of it."""

    def __init__(self, start: bytes, rest: Any) -> None:
        self._start, self._rest = io.BytesIO(start), rest
        self._end_of_lines = len(start[: start.rfind(b"\n") + 1].rstrip())

    def has_lines(self) -> bool:
        return self._start.tell() < self._end_of_lines

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self._rest.fileno())

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._rest.readinto1(buffer)


@contextmanager
def replaying(start: bytes) -> Iterator[None]:
    """Inside the block, standard input begins again with `start`, which was read from it."""
    original = sys.stdin
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_Replay(start, original.buffer)))
    try:
        yield
    finally:
        sys.stdin = original


def read_text(path: Path | str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """A whole file, decoded as by `read_lines`, with `\\n` after each line. `limit` counts characters."""
    lines, size = [], 0
    for _, line in read_lines(path):
        size += len(line) + 1
        if size > limit:
            raise InputError(f"the file is over the limit of {limit:,} characters", Source(display_name(path)))
        lines.append(line)
    return "\n".join(lines) + "\n"


def scratch_beside(path: Path) -> Path:
    """A new name for a file or folder in which `path` is made, and by which `remove_scratch` finds it after a kill."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


def remove_scratch(path: Path) -> None:
    """Remove what killed writers of `path` left. No other writer may be at work."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        remove(scratch)


def remove(path: Path) -> None:
    """Remove a file, a link or a whole folder, if it is there."""
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is written whole."""
    scratch = scratch_beside(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with open(scratch, "rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror or error}", Source(str(path))) from None


def write_file(path: Path, content: str | bytes) -> None:
    """Write the file atomically, making its folder if need be. Text is written as UTF-8."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def bundled_root() -> Path:
    """The folder of the files that ship with the package: `bundled` inside a wheel, or else the checkout."""
    package = Path(__file__).parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def cache_folder() -> Path:
    """The folder for files that can be made again: `DOMIKNOWS_CACHE`, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("DOMIKNOWS_CACHE") or user_cache_path("domiknows_lite"))
