"""`python("file.py:name")`: the one way in which a program runs code."""

from __future__ import annotations

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from domiknows_lite.program.builtin import Spec
from domiknows_lite.util.errors import InputError, Source, did_you_mean

_IMPORT_HINT = " A file beside it must be imported at the top, so that it is copied into the run folder."


class UserCode:
    """Loads each file once. `locate` finds a file from its name in the program."""

    def __init__(self, locate: Callable[[str], Path | None]) -> None:
        self._locate = locate
        self._modules: dict[Path, ModuleType] = {}
        self.imported: dict[Path, set[Path]] = {}
        """For each file, those in its folder that it imports."""

    def find(self, spec: Spec) -> UserDefinition:
        file, _, name = spec["code"].rpartition(":")
        path = self._locate(file)
        if path is None or not path.is_file():
            raise InputError(f"there is no file {file}", spec.source, "The path is relative to the program.")
        if path not in self._modules:
            self._modules[path] = _guarded(spec, self._load, path)
        found = getattr(self._modules[path], name, None)
        if not callable(found):
            names = [known for known, value in vars(self._modules[path]).items() if callable(value)]
            raise InputError(f"{file} defines no function or class `{name}`", spec.source, did_you_mean(name, names))
        return UserDefinition(spec, found)

    def _load(self, path: Path) -> ModuleType:
        found = importlib.util.spec_from_file_location(f"_domiknows_user_{id(self)}_{len(self._modules)}", path)
        assert found and found.loader
        module = sys.modules[found.name] = importlib.util.module_from_spec(found)
        folder, before, wrote = path.parent.resolve(), set(sys.modules), sys.dont_write_bytecode
        sys.path.insert(0, str(folder))
        sys.dont_write_bytecode = True  # nothing is written into the user's folder unasked
        try:
            found.loader.exec_module(module)
        finally:
            sys.path.remove(str(folder))
            sys.dont_write_bytecode = wrote
        self.imported[path] = set()
        for name in set(sys.modules) - before:
            file = Path(getattr(sys.modules[name], "__file__", None) or "/")
            if (
                file.is_relative_to(folder)
                and file.relative_to(folder).parts[0].removesuffix(".py") == name.split(".")[0]
            ):
                self.imported[path].add(file.relative_to(folder))
                del sys.modules[name]  # another run's file of the same name must not find this one
        return module


@dataclass(frozen=True)
class UserDefinition:
    """The function or class that one `python(...)` names."""

    spec: Spec
    definition: Callable[..., Any]

    @property
    def options(self) -> dict[str, Any]:
        """The program's arguments for it."""
        return self.spec["options"]

    def guard(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        """Calls a function that runs the user's code, and turns a failure into a message with the user's line."""
        return _guarded(self.spec, function, *arguments, **options)

    def make(self, **offered: Any) -> Any:
        """Calls it with the program's arguments, and with those of `offered` that it has parameters for."""
        named = inspect.signature(self.definition).parameters
        return self.guard(self.definition, **{name: offered[name] for name in offered if name in named} | self.options)


def _guarded(spec: Spec, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except InputError as error:
        raise error.at(spec.source) from None
    except Exception as error:
        name, place = Path(spec["code"].rpartition(":")[0]).name, spec.source
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename.endswith(name):
                place = Source(frame.filename, frame.lineno or 0, text=frame.line or "")
        hint = f"In {spec['code']}, named at {spec.source}." + _IMPORT_HINT * isinstance(error, ModuleNotFoundError)
        raise InputError(f"{type(error).__name__}: {error}", place, hint) from error
