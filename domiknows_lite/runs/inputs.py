"""Reads a file, standard input or one sentence in the way that a program reads its own data."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from domiknows_lite.data.example import Example
from domiknows_lite.data.formats import detect_reader
from domiknows_lite.data.text import example_of_sentence
from domiknows_lite.errors import InputError, Source
from domiknows_lite.files import STANDARD_INPUT, display_name
from domiknows_lite.runs.datasets import read, readers_of, renamer
from domiknows_lite.runs.parameters import Spec
from domiknows_lite.runs.plan import Plan
from domiknows_lite.runs.registry import BUILTINS, READER_OPTIONS
from domiknows_lite.runs.user_code import UserCode


class Inputs:
    """Without `code`, a user's own reader is never run. With `one_item`, a line of text is one item."""

    def __init__(self, plan: Plan, code: UserCode | None = None, one_item: bool = False) -> None:
        self._plan, self._code, self._one_item = plan, code, one_item
        self._own = readers_of(plan)

    def sentence(self, text: str) -> Iterator[Example]:
        spec = self._reader("text")
        example = example_of_sentence(text, Source("the sentence"), spans=spec["spans"], whole=spec["whole"])
        return renamer(spec, self._plan)([example])

    def file(self, path: str, reader: str | None = None) -> Iterator[Example]:
        if path != STANDARD_INPUT or reader:
            yield from self._read(path, reader)
        elif sys.stdin.buffer.peek(1)[:1] == b"{" and not self._has_user_reader():  # type: ignore[union-attr]
            yield from self._read(path, "jsonl")
        else:
            # Telling the format takes a look ahead, which a pipe does not allow.
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder) / "stdin"
                with copy.open("wb") as file:
                    shutil.copyfileobj(sys.stdin.buffer, file)
                yield from _as_standard_input(self._read(str(copy), None))

    def _has_user_reader(self) -> bool:
        return bool(self._code) and any(spec.name == "python" and spec["path"] for spec in self._own)

    def _read(self, path: str, name: str | None) -> Iterator[Example]:
        name = name or ("python" if self._has_user_reader() else detect_reader(path))
        if name is None:
            raise InputError(
                "this is not data in a format that is known", Source(display_name(path)), "Name one with --reader."
            )
        yield from read(self._reader(name), path, self._plan, self._code or UserCode(lambda _: None))

    def _reader(self, name: str) -> Spec:
        """The program's own reader of that format, or else a plain one that makes items of the same shape."""
        targets = BUILTINS[name].target if name in BUILTINS else ""
        if own := next((spec for spec in self._own if spec.builtin.target == targets), None):
            return own
        builtin = BUILTINS[name]
        arguments = {key: default for key, (_, default) in builtin.parameters.items()}
        for key, value in self._own[0].arguments.items() if self._own else ():
            if key in arguments and key in ("spans", *READER_OPTIONS):
                arguments[key] = value
        return Spec(name, builtin, arguments | ({"whole": self._one_item} if name == "text" else {}), Source(""))


def _as_standard_input(examples: Iterator[Example]) -> Iterator[Example]:
    name = display_name(STANDARD_INPUT)
    try:
        for example in examples:
            example.source = replace(example.source, file=name)
            yield example
    except InputError as error:
        raise InputError(error.message, error.source and replace(error.source, file=name), error.hint) from None
