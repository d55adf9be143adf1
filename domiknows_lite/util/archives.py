"""Text files inside a tar archive, read without unpacking it."""

from __future__ import annotations

import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from domiknows_lite.util.errors import InputError, Source, listing

MAX_UNPACKED_BYTES = 512 * 2**20

Lines = list[tuple[int, str]]


def is_archive(path: Path | str) -> bool:
    return str(path).lower().endswith((".tar", ".tar.gz", ".tgz"))


def listed_members(path: Path, suffix: str, chosen_by: str | None) -> Iterator[tuple[str, Lines]]:
    """The files whose names end in `suffix`: all of them by name, or those that the list `chosen_by` names, in its
    order. A list has a name a line, with any suffix.
    """
    archive = Source(str(path))
    files = _contents(path, (suffix, ".ids"))
    wanted = sorted(name for name in files if name.lower().endswith(suffix))
    if chosen_by:
        lists = sorted(name for name in files if name.lower().endswith(".ids"))
        found = [name for name in lists if f"/{name}".lower().endswith(f"/{chosen_by}".lower())]
        if len(found) != 1:
            hint = f"Its lists are {listing(found or lists)}." if lists else ""
            raise InputError(f"the archive has {'more than one' if found else 'no'} list {chosen_by}", archive, hint)
        by_stem, place = {PurePosixPath(name).stem: name for name in wanted}, f"{path}/{found[0]}"
        wanted = []
        for number, line in _lines(place, files[found[0]]):
            if name := line.strip():
                if not (member := by_stem.get(name) or by_stem.get(PurePosixPath(name).stem)):
                    raise InputError(f"the archive has no {suffix} file for `{name}`", Source(place, number))
                wanted.append(member)
    for name in wanted:
        yield f"{path}/{name}", _lines(f"{path}/{name}", files[name])


def _contents(path: Path, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    files = {}
    try:
        with tarfile.open(path, "r|*") as archive:
            for member in archive:
                if member.offset_data + member.size > MAX_UNPACKED_BYTES:
                    message = f"unpacked, the archive is over the limit of {MAX_UNPACKED_BYTES:,} bytes"
                    raise InputError(message, Source(str(path)))
                # macOS adds a `._NAME` beside each file.
                shown = member.isfile() and not PurePosixPath(member.name).name.startswith("._")
                if shown and member.name.lower().endswith(suffixes) and (content := archive.extractfile(member)):
                    files[member.name] = content.read()
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"the archive is damaged or cut short ({error})", Source(str(path))) from None
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror or error}", Source(str(path))) from None
    return files


def _lines(name: str, content: bytes) -> Lines:
    try:
        return list(enumerate(re.split(r"\r\n?|\n", content.decode("utf-8-sig")), start=1))
    except UnicodeDecodeError as error:
        place = Source(name, content.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text", place, "Save the file as UTF-8.") from None
