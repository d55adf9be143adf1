"""The pictures in a folder or a tar archive, each paired with its mask. Nothing is extracted to disk."""

from __future__ import annotations

import os
import re
import sys
import tarfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from domiknows_lite.util.archives import DAMAGE_ERRORS, check_file_count, reading_errors, starts_tar, tar_members
from domiknows_lite.util.errors import InputError, Source, counted
from domiknows_lite.util.files import STANDARD_INPUT, display_name, gunzipped, unreadable

MAX_FILE_BYTES = 64 * 2**20
MAX_ARCHIVE_BYTES = 2**30
"""Unpacked, since it is held in memory."""

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm", ".pbm"})
_IMAGE_START = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a..[\0-\xff]*\0|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP|P[4-6]\s+(#.*\n)*\d+\s+\d+\s",
    re.DOTALL,
)
_HEAD_BYTES = 512
_SYSTEM_FILES = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
_ROLES = {"images": "image", "image": "image", "masks": "mask", "mask": "mask"}
_ROLE_IN_NAME = re.compile(r"^(?:image|img|mask)[-_. ]*(?=.)|(?<=.)[-_. ]+(?:image|img|mask|gt|seg)$")


@dataclass(frozen=True)
class Picture:
    """A file that may be an image or a mask. `name` is its path in the folder or archive, and `content()` reads it."""

    name: PurePosixPath
    source: Source
    content: Callable[[], bytes]


Pair = tuple[Picture, Picture | None]


def holds_images(path: Path | str) -> bool:
    """Whether this is a folder, an image or an archive with images in it."""
    if Path(path).is_dir():
        return True
    try:
        with open(path, "rb") as raw:
            stream = gunzipped(raw)
            if starts_tar(head := stream.peek(_HEAD_BYTES)):
                return any(_is_picture(PurePosixPath(member.name)) for member, _ in _members(stream, Source(str(path))))
            return bool(_IMAGE_START.match(head))
    except (OSError, *DAMAGE_ERRORS):
        return False


def paired_pictures(path: Path | str) -> tuple[list[Pair], list[str]]:
    """The images in the order of their names as strings, with their masks, and the names of any other files there."""
    file = Source(display_name(path))
    with reading_errors(file, "file"):
        files = list(_in_folder(Path(path)) if Path(path).is_dir() else _in_file(path, file))
    if len(files) == 1 and files[0].source == file:
        return [(files[0], None)], []
    files = sorted(
        (picture for picture in files if not _is_hidden(picture.name)), key=lambda picture: str(picture.name)
    )
    by_role: dict[str | None, list[Picture]] = {"image": [], "mask": [], None: []}
    for picture in files:
        if _is_picture(picture.name):
            by_role[_folders_and_role(picture.name)[1]].append(picture)
    images, masks = by_role["image"] or by_role[None], by_role["mask"]
    if not images:
        raise InputError(
            "there are no images in it", file, "Put them in a folder `images`, and their masks in `masks`."
        )
    used = {picture.name for picture in (*images, *masks)}
    others = [
        str(picture.name)
        for picture in files
        if picture.name not in used and (_is_picture(picture.name) or _folders_and_role(picture.name)[1])
    ]
    return (_pair(images, masks) if masks else [(image, None) for image in images]), others


def _is_picture(name: PurePosixPath) -> bool:
    return name.suffix.lower() in SUFFIXES


def _is_hidden(name: PurePosixPath) -> bool:
    return any(part.lower() in _SYSTEM_FILES or (part.startswith(".") and part != "..") for part in name.parts)


def _folders_and_role(name: PurePosixPath) -> tuple[tuple[str, ...], str | None]:
    """The folders above a file except `images` or `masks`, and "image", "mask" or None for which that was."""
    folders = [part.casefold() for part in name.parts[:-1]]
    at = next((at for at in reversed(range(len(folders))) if folders[at] in _ROLES), None)
    return (tuple(folders), None) if at is None else ((*folders[:at], *folders[at + 1 :]), _ROLES[folders[at]])


def _stem(name: PurePosixPath) -> str:
    return _ROLE_IN_NAME.sub("", name.stem.casefold())


def _numbers(name: PurePosixPath) -> str:
    return " ".join(digits.lstrip("0") or "0" for digits in re.findall("[0-9]+", name.stem)) or _stem(name)


def _pair(images: list[Picture], masks: list[Picture]) -> list[Pair]:
    """Match images to masks by the stems of their names or by the numbers in them, whichever matches more."""

    def keys(naming: Callable[[PurePosixPath], str]) -> list[list[Any]]:
        return [
            [(_folders_and_role(picture.name)[0], naming(picture.name)) for picture in side] for side in (images, masks)
        ]

    image_keys, mask_keys = max(map(keys, (_stem, _numbers)), key=lambda both: len(set(both[0]) & set(both[1])))
    for side, side_keys, partners, message in (
        (images, image_keys, set(mask_keys), "this image has no mask"),
        (masks, mask_keys, set(image_keys), "this mask has no image"),
    ):
        uses = Counter(side_keys)
        if ambiguous := [picture for picture, key in zip(side, side_keys, strict=True) if uses[key] > 1]:
            other = side[side_keys.index(side_keys[side.index(ambiguous[0])], side.index(ambiguous[0]) + 1)]
            raise InputError(
                f"its name does not tell it from {other.name}", ambiguous[0].source, "Keep one, or rename it."
            )
        if unpaired := [picture for picture, key in zip(side, side_keys, strict=True) if key not in partners]:
            more = f", nor have {counted(len(unpaired) - 1, 'other')}" if unpaired[1:] else ""
            raise InputError(
                message + more, unpaired[0].source, "An image and its mask share the stem or the number of a name."
            )
    mask_of = dict(zip(mask_keys, masks, strict=True))
    return [(image, mask_of[key]) for image, key in zip(images, image_keys, strict=True)]


def _in_folder(folder: Path) -> Iterator[Picture]:
    def refuse(error: OSError) -> None:
        raise error

    count, visited = 0, set()
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(root)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(PurePosixPath(name)))
        check_file_count(count := count + len(names) + 1, Source(str(folder)))
        for path in (Path(root, name) for name in names):
            yield Picture(PurePosixPath(path.relative_to(folder).as_posix()), Source(str(path)), partial(_bytes, path))


def _bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is not an ordinary file", Source(str(path)))
        with path.open("rb") as stream:
            return _limited(stream, Source(str(path)))
    except OSError as error:
        raise unreadable(error, Source(str(path))) from None


def _in_file(path: Path | str, file: Source) -> Iterator[Picture]:
    with open(
        sys.stdin.fileno() if str(path) == STANDARD_INPUT else path, "rb", closefd=str(path) != STANDARD_INPUT
    ) as raw:
        stream = gunzipped(raw)
        if not starts_tar(head := stream.peek(_HEAD_BYTES)):
            if head.startswith((b"PK\3\4", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf")):
                raise InputError(
                    "of archives, only tar is read, gzipped or not", file, "Unpack it, and name the folder."
                )
            yield Picture(PurePosixPath(Path(path).name), file, partial(bytes, _limited(stream, file)))
            return
        for member, read in _members(stream, file):
            name = PurePosixPath(member.name)
            here = Source(f"{file.file} ({name})")
            content = b""
            if _is_picture(name) and not _is_hidden(name) and not member.isdir():
                if not member.isfile() or member.issparse():
                    raise InputError("this is a link or a special file", here, "Pack with `tar -h --hard-dereference`.")
                _check_size(member.size, here)
                content = read()
            if not member.isdir():
                yield Picture(name, here, partial(bytes, content))


def _members(stream: IO[bytes], file: Source) -> Iterator[tuple[tarfile.TarInfo, Callable[[], bytes]]]:
    def too_large(size: int) -> InputError:
        hint = "Unpack it, and name the folder."
        return InputError(f"the archive unpacks to over {MAX_ARCHIVE_BYTES:,} bytes ({size:,})", file, hint)

    return tar_members(stream, file, MAX_ARCHIVE_BYTES, too_large)


def _limited(stream: IO[bytes], here: Source) -> bytes:
    _check_size(len(content := stream.read(MAX_FILE_BYTES + 1)), here)
    return content


def _check_size(size: int, here: Source) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the image is over the limit of {MAX_FILE_BYTES:,} bytes", here)
