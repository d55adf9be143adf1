"""Reads a file, standard input or one sentence in the way that a program reads its own data."""

from __future__ import annotations

import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.example import Example
from domiknows_lite.data.readers.text import example_of_sentence
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.program.builtins.data import READER_OPTIONS, SELECTING_OPTIONS
from domiknows_lite.program.parameters import Spec
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.registry import BUILTINS
from domiknows_lite.runs.datasets import read, readers_of, renamer
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import STANDARD_INPUT, display_name

log = logging.getLogger(__name__)

_OF_MENTIONS, _OF_PICTURES = {"corefud", "conll2012"}, {"images", "letters"}


class Inputs:
    """The other arguments come from a saved model. Without `code`, no user's reader is run."""

    def __init__(
        self, plan: Plan, code: UserCode | None = None, one_item: bool = False, features: Sequence[str] = ()
    ) -> None:
        self._plan, self._code, self._one_item, self._features = plan, code, one_item, features
        self._own = readers_of(plan)
        self._formats = {"csv" if spec.name == "tsv" else spec.name for spec in self._own}

    def sentence(self, text: str) -> Iterator[Example]:
        self._check_finds_items(Source("the sentence"))
        spec = self._reader("text")
        example = example_of_sentence(text, Source("the sentence"), spans=spec["spans"], whole=spec["whole"])
        return renamer(spec, self._plan)([example])

    def file(self, path: str, reader: str | None = None) -> Iterator[Example]:
        if path != STANDARD_INPUT or reader:
            yield from self._read(path, reader or self._guess(path, display_name(path)))
        elif sys.stdin.buffer.peek(1)[:1] == b"{" and not self._has_user_reader():  # type: ignore[union-attr]
            yield from self._read(path, "jsonl")
        else:
            # Telling the format takes a look ahead, which a pipe does not allow.
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder) / "stdin.txt"  # plain text, unless the content shows otherwise
                with copy.open("wb") as file:
                    shutil.copyfileobj(sys.stdin.buffer, file)
                yield from _as_standard_input(self._read_copy(str(copy)))

    def _has_user_reader(self) -> bool:
        return bool(self._code) and any(spec.name == "python" and spec["path"] for spec in self._own)

    def _guess(self, path: str, shown: str) -> str:
        if self._has_user_reader():
            return "python"
        labels = [*self._plan.schema.ontology.names, *(label for spec in self._own for label in spec["rename"])]
        name = detect_reader(path, self._formats, labels)
        if name is None:
            raise InputError("this is not data in a format that is known", Source(shown), "Name one with --reader.")
        self._tell_guess(name, shown)
        return name

    def _tell_guess(self, name: str, shown: str) -> None:
        if self._formats and name not in {"jsonl", *self._formats}:
            own = listing(f"`{name}`" for name in sorted(self._formats))
            log.info(f"{shown} is read as `{name}`, though the program reads {own}. --reader names another format.")

    def _read_copy(self, path: str) -> Iterator[Example]:
        yield from self._read(path, self._guess(path, display_name(STANDARD_INPUT)))

    def _read(self, path: str, name: str) -> Iterator[Example]:
        spec = self._reader(name)
        if name == "text":
            self._check_finds_items(Source(display_name(path)))
        elif name == "arff":
            spec = replace(spec, arguments=spec.arguments | {"known_features": list(self._features)})
        yield from read(spec, path, self._plan, self._code or UserCode(lambda _: None))

    def _check_finds_items(self, source: Source) -> None:
        if self._formats and self._formats <= _OF_MENTIONS:
            hint = "Give CorefUD's CoNLL-U, or CoNLL-2012, with a bracket around each mention."
            raise InputError("plain text marks no mentions, and this model has not learned to find them", source, hint)
        if self._formats and self._formats <= _OF_PICTURES:
            own = listing(f"`{name}`" for name in sorted(self._formats))
            raise InputError(f"this is plain text, and the model reads {own}", source)
        if any(spec.name == "spert" and spec["spans"] is None for spec in self._own):
            raise InputError(
                "plain text marks no entities, and a model trained on given entities has not learned to find them",
                source,
                "Give SpERT JSON with `entities`, or train with `spans`, as in `spert(..., spans = 8)`.",
            )

    def _reader(self, name: str) -> Spec:
        """The program's own reader of that format, or else a plain one that makes items of the same shape."""
        targets = BUILTINS[name].target if name in BUILTINS else ""
        if own := next((spec for spec in self._own if spec.builtin.target == targets), None):
            return replace(
                own, arguments=own.arguments | {key: None for key in SELECTING_OPTIONS if key in own.arguments}
            )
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
