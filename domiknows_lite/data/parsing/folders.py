"""Finding the files of a corpus."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.util.archives import check_file_count
from domiknows_lite.util.errors import Source


def files_in(folder: Path) -> Iterator[Path]:
    """The files at any depth that are not hidden."""
    count = 0
    for root, folders, names in os.walk(folder):
        check_file_count(count := count + len(names), Source(str(folder)))
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (Path(root, name) for name in names if not name.startswith("."))


def beside(path: Path, suffix: str) -> Path | None:
    """The file that differs from this one only in its suffix."""
    return next((file for ending in (suffix, suffix.upper()) if os.path.isfile(file := path.with_suffix(ending))), None)
