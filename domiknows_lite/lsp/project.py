"""The files as the editor has them: unsaved text first, then the disk, and nothing is parsed twice."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from domiknows_lite.language import syntax
from domiknows_lite.language.facts import FactCache
from domiknows_lite.language.loading import MAX_KB_CHARACTERS
from domiknows_lite.language.parsing import parse_leniently
from domiknows_lite.runs.data_files import DataFileReader
from domiknows_lite.runs.programs import Checked, check_file
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import read_text

if TYPE_CHECKING:
    from domiknows_lite.owl.reading import CompiledOwl

_MOST_FOLDERS = 20_000


def _stamps(paths: Iterable[Path]) -> list[tuple[int, int] | None]:
    """What changes when one of the files does."""
    return [((status := path.stat()).st_mtime_ns, status.st_size) if path.exists() else None for path in paths]


class Project(DataFileReader):
    """`buffers` has the text of each open file, by its resolved path. `folders` are the editor's workspace."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        super().__init__()
        self.folders = list(folders)
        self.buffers: dict[Path, str] = {}
        self._facts: dict[Path, FactCache] = {}
        self._parsed: dict[Path, tuple[object, Sequence[syntax.Statement]]] = {}
        self._compiled: dict[tuple[Path, str], tuple[object, CompiledOwl]] = {}

    def with_texts(self, texts: dict[Path, str]) -> Project:
        """The project as it would be after an edit. This one stays as it is."""
        edited = Project(self.folders)
        edited.buffers, edited._parsed, edited._compiled = self.buffers | texts, dict(self._parsed), self._compiled
        return edited

    def check(self, path: Path) -> Checked:
        return check_file(path, reader=self)

    def text(self, path: Path) -> str:
        buffer = self.buffers.get(path.resolve())
        if buffer is None:
            return read_text(path, MAX_KB_CHARACTERS)
        if len(buffer) > MAX_KB_CHARACTERS:
            raise InputError(f"the file is over the limit of {MAX_KB_CHARACTERS:,} characters", Source(str(path)))
        return buffer

    def close(self, path: Path) -> None:
        for kept in (self.buffers, self._parsed, self._facts):
            kept.pop(path, None)

    def facts(self, path: Path) -> FactCache:
        return self._facts.setdefault(path, FactCache()) if path in self.buffers else FactCache()

    def exists(self, path: Path) -> bool:
        return path.resolve() in self.buffers or path.is_file()

    def statements(self, path: Path) -> Sequence[syntax.Statement]:
        version = self.buffers.get(path.resolve(), _stamps([path]))
        if path not in self._parsed or self._parsed[path][0] != version:
            self._parsed[path] = version, parse_leniently(self.text(path), str(path))
        return self._parsed[path][1]

    def owl(self, path: Path, existentials: bool | Collection[str]) -> CompiledOwl:
        version, compiled = self._compiled.get(key := (path, repr(existentials)), (None, None))
        if compiled is None or version != _versions(compiled):
            compiled = super().owl(path, existentials)
            self._compiled[key] = _versions(compiled), compiled
        return compiled

    def imports(self, path: Path) -> set[Path]:
        """The file and the `.kb` files that it imports, directly or not, resolved. Missing files are among them."""
        found, waiting = {path.resolve()}, [path]
        for importer in waiting:
            with suppress(InputError, OSError):
                for statement in self.statements(importer):
                    if isinstance(statement, syntax.Import):
                        imported = Path(os.path.normpath(importer.parent / str(statement.path.value)))
                        if imported.resolve() not in found:
                            found.add(imported.resolve())
                            waiting += [imported] * (imported.suffix.lower() == ".kb" and self.exists(imported))
        return found

    def kb_files(self, beside: Iterable[Path]) -> set[Path]:
        """Those that are open, those under the workspace's folders, and those in the same folder as one of `beside`."""
        siblings = (other for path in beside for other in path.parent.glob("*.kb"))
        found = (*siblings, *(path for folder in self.folders for path in _kb_files_under(folder)))
        return {*self.buffers, *(path.resolve() for path in found if path.is_file())}


def _versions(compiled: CompiledOwl) -> object:
    """The folder counts too, since an import that was missing may have been put there."""
    return _stamps([*compiled.files, *(compiled.files[0].parent,) * bool(compiled.warnings)])


def _kb_files_under(folder: Path) -> Iterator[Path]:
    for number, (parent, folders, files) in enumerate(os.walk(folder)):
        if number == _MOST_FOLDERS:
            raise InputError(f"{folder} has over {_MOST_FOLDERS:,} folders, which is too many to search for importers")
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        yield from (Path(parent, name) for name in files if name.lower().endswith(".kb"))
