"""The run folder: which one a run may write to, and what it has finished there."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from domiknows_lite.util.errors import InputError, Source, listing, placed
from domiknows_lite.util.files import read_text, remove, remove_scratch, write_file
from domiknows_lite.util.versions import require_format

FORMAT_VERSION = 1

STATE, CHECKPOINT = "run.json", "checkpoint.safetensors"
METRICS, REPORT = "metrics.json", "report.html"
PROGRAM, MODEL, WEIGHTS, FILES = "model.kb", "model.json", "model.safetensors", "model_files"
_RUN_FILES = (CHECKPOINT, METRICS, REPORT, PROGRAM, MODEL, WEIGHTS, FILES, STATE)
_LOCK = ".run.lock"


def read_json(path: Path, *keys: str) -> dict[str, Any]:
    try:
        saved = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"the file is damaged: {error.msg}", Source(str(path), error.lineno, error.colno)) from None
    with placed(Source(str(path))):
        require_format(saved, FORMAT_VERSION)
        if missing := [key for key in keys if key not in saved]:
            raise InputError(f"the file is damaged: it lacks `{missing[0]}`")
    return saved


def write_json(path: Path, content: dict[str, Any], indent: int | None = 2) -> None:
    write_file(path, json.dumps({"format": FORMAT_VERSION, **content}, indent=indent, ensure_ascii=False) + "\n")


def default_folder(program: Path, resume: bool) -> Path:
    """`runs/NAME`, then `runs/NAME-2` and so on: a new one or, to resume, the last."""
    folders = (Path("runs") / (program.stem + (f"-{number}" if number > 1 else "")) for number in count(1))
    last = None
    while (folder := next(folders)).exists():
        last = folder
    return last if resume and last else folder


class RunFolder:
    """`folds` holds the results of the folds that are finished."""

    def __init__(self, path: Path, resume: bool, overwrite: bool) -> None:
        self.path, self._resume, self._overwrite = path, resume, overwrite
        self.folds: list[dict[str, Any]] = []
        self.finished = False
        self._fingerprint: dict[str, str] = {}
        self._refuse_if_taken()

    def _refuse_if_taken(self) -> None:
        here = Source(str(self.path))
        if self.path.exists() and not self.path.is_dir():
            raise InputError("--out names a file, and a run needs a folder", here)
        if not (self.path / STATE).exists():
            if in_the_way := [name for name in _RUN_FILES if (self.path / name).exists()]:
                raise InputError(f"the run would replace {listing(in_the_way)} here", here, "Choose another --out.")
        elif not (self._resume or self._overwrite):
            if read_json(self.path / STATE, "finished")["finished"]:
                raise InputError("a finished run is here", here, "Choose another --out, or add --overwrite.")
            raise InputError("an unfinished run is here", here, "Add --resume to go on with it, or --overwrite.")

    def has_run_to_resume(self) -> bool:
        return self._resume and (self.path / STATE).exists()

    @contextmanager
    def claimed(self, fingerprint: dict[str, str]) -> Iterator[None]:
        """Hold the folder for one run. `fingerprint` names what must be the same for a run to be resumed."""
        lock = FileLock(self.path / _LOCK, timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError("another run is using this folder", Source(str(self.path))) from None
        except OSError as error:
            raise InputError(f"cannot write here: {error.strerror}", Source(str(self.path))) from None
        try:
            self._refuse_if_taken()
            self._fingerprint = fingerprint
            for name in _RUN_FILES:
                remove_scratch(self.path / name)
            if self.has_run_to_resume():
                self._load_state()
            else:
                self._clear()
            yield
        finally:
            lock.release()

    def _load_state(self) -> None:
        saved = read_json(self.path / STATE, "fingerprint", "folds", "finished")
        before, now = saved["fingerprint"], self._fingerprint
        if changed := [name for name in now if before.get(name) != now[name]]:
            message = f"cannot resume, because {listing(changed)} changed since this run began"
            raise InputError(message, Source(str(self.path)), "Undo the change, or start again with --overwrite.")
        self.folds, self.finished = saved["folds"], saved["finished"]

    def _clear(self) -> None:
        for name in _RUN_FILES:
            remove(self.path / name)
        self._save()

    def add_fold(self, result: dict[str, Any]) -> None:
        self.folds.append(result)
        self._save()
        (self.path / CHECKPOINT).unlink(missing_ok=True)

    def finish(self) -> None:
        self.finished = True
        self._save()

    def _save(self) -> None:
        write_json(
            self.path / STATE, {"finished": self.finished, "fingerprint": self._fingerprint, "folds": self.folds}, None
        )
