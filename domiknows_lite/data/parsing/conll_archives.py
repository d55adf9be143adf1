"""The CoNLL-2012 files in a tar archive, and the `.ids` lists that divide them into splits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from domiknows_lite.util.archives import reading_errors, tar_members
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import gunzipped

MAX_UNPACKED_BYTES = 512 * 2**20

_DATA_SUFFIX, _LIST_SUFFIX = "conll", ".ids"

Lines = list[tuple[int, str]]


def conll_files(path: Path, list_name: str | None) -> Iterator[tuple[str, Lines]]:
    """The name and numbered lines of each file whose name ends in `conll`, in the order of their names.

    With `list_name`, only the files that this list names, in its order. A list has one name a line, with any suffix.
    """
    files = _contents(path)
    names = sorted(name for name in files if name.lower().endswith(_DATA_SUFFIX))
    if list_name:
        list_file = _find_list(list_name, files, Source(str(path)))
        by_stem, place = {PurePosixPath(name).stem: name for name in names}, f"{path}/{list_file}"
        names = []
        for number, line in _lines(place, files[list_file]):
            if name := line.strip():
                if not (member := by_stem.get(name) or by_stem.get(PurePosixPath(name).stem)):
                    raise InputError(f"the archive has no {_DATA_SUFFIX} file for `{name}`", Source(place, number))
                names.append(member)
    for name in names:
        yield f"{path}/{name}", _lines(f"{path}/{name}", files[name])


def _find_list(list_name: str, files: dict[str, bytes], archive: Source) -> str:
    lists = sorted(name for name in files if name.lower().endswith(_LIST_SUFFIX))
    matches = [name for name in lists if f"/{name}".lower().endswith(f"/{list_name}".lower())]
    if len(matches) != 1:
        hint = f"Its lists are {listing(matches or lists)}." if lists else ""
        raise InputError(f"the archive has {'more than one' if matches else 'no'} list {list_name}", archive, hint)
    return matches[0]


def _contents(path: Path) -> dict[str, bytes]:
    archive, files = Source(str(path)), {}

    def too_large(_size: int) -> InputError:
        return InputError(f"unpacked, the archive is over the limit of {MAX_UNPACKED_BYTES:,} bytes", archive)

    with reading_errors(archive, "archive"), path.open("rb") as raw:
        for member, read in tar_members(gunzipped(raw), archive, MAX_UNPACKED_BYTES, too_large):
            # macOS adds a `._NAME` beside each file.
            is_content = member.isfile() and not PurePosixPath(member.name).name.startswith("._")
            if is_content and member.name.lower().endswith((_DATA_SUFFIX, _LIST_SUFFIX)):
                files[member.name] = read()
    return files


def _lines(name: str, content: bytes) -> Lines:
    try:
        return list(enumerate(re.split(r"\r\n?|\n", content.decode("utf-8-sig")), start=1))
    except UnicodeDecodeError as error:
        place = Source(name, content.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text", place, "Save the file as UTF-8.") from None
