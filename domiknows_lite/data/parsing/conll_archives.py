"""The documents in a tar archive, and the `.ids` lists that divide them into splits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from domiknows_lite.data.options import bad_option, check_name
from domiknows_lite.util.archives import reading_errors, tar_members
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import gunzipped

MAX_UNPACKED_BYTES = 512 * 2**20

_LIST_SUFFIX = ".ids"

Lines = list[tuple[int, str]]


def archived_documents(
    path: Path, suffixes: tuple[str, ...], split: str | None, fold: int
) -> Iterator[list[tuple[str, Lines]]]:
    """For each file whose name has the first suffix, in the order of their names: its name and numbered lines, and
    those of the files beside it with the other suffixes.

    With `split`, only the files that `FOLD/SPLIT.ids` names, in its order. It has one name a line, with any suffix.
    """
    check_split(split, fold, archive := Source(str(path)))
    files, suffix = _contents(path, suffixes), suffixes[0]
    names = sorted(name for name in files if name.lower().endswith(suffix))
    if split:
        list_file = _find_list(f"{fold}/{split}{_LIST_SUFFIX}", files, archive)
        by_stem, place = {PurePosixPath(name).stem: name for name in names}, f"{path}/{list_file}"
        names = []
        for number, line in _lines(place, files[list_file]):
            if name := line.strip():
                if not (member := by_stem.get(name) or by_stem.get(PurePosixPath(name).stem)):
                    raise InputError(f"the archive has no {suffix} file for `{name}`", Source(place, number))
                names.append(member)
    by_folded = {name.lower(): name for name in files}
    for name in names:
        others = [name[: -len(suffix)] + other for other in suffixes[1:]]
        if lacking := [other for other in others if other.lower() not in by_folded]:
            raise InputError(f"the archive has `{name}`, and no `{lacking[0]}`", archive)
        members = [name, *(by_folded[other.lower()] for other in others)]
        yield [(f"{path}/{member}", _lines(f"{path}/{member}", files[member])) for member in members]


def check_split(split: str | None, fold: int, file: Source) -> None:
    check_name("split", split, file)
    if type(fold) is not int or fold < 0:
        raise bad_option("fold", "a whole number from 0 up", fold, file)


def _find_list(list_name: str, files: dict[str, bytes], archive: Source) -> str:
    lists = sorted(name for name in files if name.lower().endswith(_LIST_SUFFIX))
    matches = [name for name in lists if f"/{name}".lower().endswith(f"/{list_name}".lower())]
    if len(matches) != 1:
        hint = f"Its lists are {listing(matches or lists)}." if lists else ""
        raise InputError(f"the archive has {'more than one' if matches else 'no'} list {list_name}", archive, hint)
    return matches[0]


def _contents(path: Path, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    archive, files = Source(str(path)), {}

    def too_large(_size: int) -> InputError:
        return InputError(f"unpacked, the archive is over the limit of {MAX_UNPACKED_BYTES:,} bytes", archive)

    with reading_errors(archive, "archive"), path.open("rb") as raw:
        for member, read in tar_members(gunzipped(raw), archive, MAX_UNPACKED_BYTES, too_large):
            # macOS adds a `._NAME` beside each file.
            is_content = member.isfile() and not PurePosixPath(member.name).name.startswith("._")
            if is_content and member.name.lower().endswith((*suffixes, _LIST_SUFFIX)):
                files[member.name] = read()
    return files


def _lines(name: str, content: bytes) -> Lines:
    try:
        return list(enumerate(re.split(r"\r\n?|\n", content.decode("utf-8-sig")), start=1))
    except UnicodeDecodeError as error:
        place = Source(name, content.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text", place, "Save the file as UTF-8.") from None
