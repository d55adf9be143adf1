"""Reads new input (a file, standard input, records or a sentence) in the way that a program reads its data."""

from __future__ import annotations

import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.example import Example
from domiknows_lite.data.readers.text import example_of_sentence
from domiknows_lite.data.records import read_records
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Builtin, Capability, Spec
from domiknows_lite.program.builtins.data import READER_OPTIONS, SELECTING_OPTIONS
from domiknows_lite.program.plan import Plan
from domiknows_lite.runs.datasets import read, renamer
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import STANDARD_INPUT, display_name, peek_standard_input

log = logging.getLogger(__name__)

_STDIN = display_name(STANDARD_INPUT)


class Inputs:
    """The other arguments come from a saved model. Without `code`, no user's reader is run."""

    def __init__(
        self, plan: Plan, code: UserCode | None = None, one_item: bool = False, features: Sequence[str] = ()
    ) -> None:
        self._plan, self._code, self._one_item, self._features = plan, code, one_item, features
        self._readers = plan.giving(can.FILE)
        self._formats = {REGISTRY.first_name(spec.builtin) for spec in self._readers}
        self._records, self._text = (self._reader(REGISTRY.reader(name)) for name in ("jsonl", "text"))
        users = (spec for spec in self._readers if code and spec.gives(can.USER_CODE) and spec["path"])
        self._user_reader = next(users, None)

    def records(self, records: Any) -> Iterator[Example]:
        """As a JSON Lines file of them would be read. Text among them is a sentence."""
        return renamer(self._records, self._plan)(read_records(records, of_sentence=self._sentence))

    def sentence(self, text: str) -> Iterator[Example]:
        return renamer(self._text, self._plan)([self._sentence(text, Source("the sentence"))])

    def _sentence(self, text: str, source: Source) -> Example:
        self._check_finds_items(source)
        return example_of_sentence(text, source, spans=self._text["spans"], whole=self._text["whole"])

    def file(self, path: str, reader: str | None = None) -> Iterator[Example]:
        if reader:
            yield from self._read(path, self._reader(REGISTRY.reader(reader)))
        elif path != STANDARD_INPUT:
            yield from self._read(path, self._guess(path, display_name(path)))
        else:
            yield from self._standard_input()

    def _standard_input(self) -> Iterator[Example]:
        """A format with an example a line is read as it comes. Any other is first copied to a file, to its end."""
        start = peek_standard_input()
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "stdin.txt"  # plain text, unless the content shows otherwise
            copy.write_bytes(start[: start.rfind(b"\n") + 1])
            name = None
            with suppress(InputError):  # such as the start of a gzipped stream
                name = "jsonl" if start.startswith(b"{") else b"\n" in start and self._detect(str(copy))
            if name and not self._user_reader and (spec := self._reader(REGISTRY.reader(name))).gives(can.LINE_BY_LINE):
                self._tell_guess(name, _STDIN)
                yield from self._read(STANDARD_INPUT, spec)
                return
            with copy.open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
            try:
                for example in self._read(str(copy), self._guess(str(copy), _STDIN)):
                    example.source = replace(example.source, file=_STDIN)
                    yield example
            except InputError as error:
                raise InputError(
                    error.message, error.source and replace(error.source, file=_STDIN), error.hint
                ) from None

    def _detect(self, path: str) -> str | None:
        renamed = (label for spec in self._readers for label in spec["rename"])
        return detect_reader(path, self._formats, [*self._plan.schema.ontology.names, *renamed])

    def _guess(self, path: str, shown: str) -> Spec:
        if self._user_reader:
            return self._user_reader
        if (name := self._detect(path)) is None:
            raise InputError("this is not data in a format that is known", Source(shown), "Name one with --reader.")
        self._tell_guess(name, shown)
        return self._reader(REGISTRY.reader(name))

    def _tell_guess(self, name: str, shown: str) -> None:
        if self._formats and name not in self._formats and REGISTRY.reader(name) is not self._records.builtin:
            log.info(
                f"{shown} is read as `{name}`, though the program reads {self._format_names()}."
                " --reader names another format."
            )

    def _format_names(self) -> str:
        return listing(f"`{name}`" for name in sorted(self._formats))

    def _read(self, path: str, spec: Spec) -> Iterator[Example]:
        if spec.gives(can.PLAIN_TEXT):
            self._check_finds_items(Source(display_name(path)))
        if spec.gives(can.UNMARKED_LABELS):
            spec = replace(spec, arguments=spec.arguments | {"known_features": list(self._features)})
        yield from read(spec, path, self._plan, self._code or UserCode(lambda _: None))

    def _reads_only(self, capability: Capability) -> bool:
        return bool(self._readers) and all(spec.gives(capability) for spec in self._readers)

    def _check_finds_items(self, source: Source) -> None:
        if self._reads_only(can.GIVEN_MENTIONS):
            hint = "Give CorefUD's CoNLL-U, or CoNLL-2012, with a bracket around each mention."
            raise InputError("plain text marks no mentions, and this model has not learned to find them", source, hint)
        if self._reads_only(can.PICTURES):
            raise InputError(f"this is plain text, and the model reads {self._format_names()}", source)
        if any(spec.gives(can.GIVEN_ENTITIES) and spec["spans"] is None for spec in self._readers):
            raise InputError(
                "plain text marks no entities, and a model trained on given entities has not learned to find them",
                source,
                "Give SpERT JSON with `entities`, or train with `spans`, as in `spert(..., spans = 8)`.",
            )

    def _reader(self, builtin: Builtin) -> Spec:
        """The program's call of that reader, or else a plain one that makes items of the same shape."""
        if spec := next((spec for spec in self._readers if spec.builtin is builtin), None):
            return replace(spec, arguments=spec.arguments | dict.fromkeys(spec.arguments.keys() & SELECTING_OPTIONS))
        arguments = {key: default for key, (_, default) in builtin.parameters.items()}
        for key, value in self._readers[0].arguments.items() if self._readers else ():
            if key in arguments and key in ("spans", *READER_OPTIONS):
                arguments[key] = value
        if can.PLAIN_TEXT in builtin.gives:
            arguments["whole"] = self._one_item
        return Spec(REGISTRY.first_name(builtin), builtin, arguments, Source(""))
