"""Reads new input (a file, standard input, records or a sentence) in the way that a program reads its data."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from domiknows_lite.data import remarks
from domiknows_lite.data.corpus_detection import DOCUMENTS
from domiknows_lite.data.declared import DeclaredExample
from domiknows_lite.data.detection import detect_reader, reader_of_start
from domiknows_lite.data.documents import ItemShape
from domiknows_lite.data.example import Example
from domiknows_lite.data.options import folded
from domiknows_lite.data.readers.text import example_of_sentence
from domiknows_lite.data.records import read_records
from domiknows_lite.data.rows import RowReader
from domiknows_lite.data.sums import lone_digits_placed
from domiknows_lite.data.tagged import TaggedRowReader, TaggedRows
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Builtin, Capability, Spec
from domiknows_lite.program.builtins.corpora import ANY_ITEMS, ROWS
from domiknows_lite.program.builtins.data import READER_OPTIONS, SELECTING_OPTIONS
from domiknows_lite.program.plan import Plan
from domiknows_lite.runs.datasets import read, renamer
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import STANDARD_INPUT, display_name, is_piped, replaying, standard_input_bursts

log = logging.getLogger(__name__)

_STDIN = display_name(STANDARD_INPUT)
_LINES_TO_GUESS_FROM, _MOST_BYTES_TO_GUESS_FROM = 200, 2**21
_COLUMN_OPTIONS = ("text", "labels", "features", "id")
GIVEN = "given"


def spans_in(examples: Sequence[Example]) -> int | str | None:
    """N if the items are all the spans of up to N tokens, `GIVEN` if they are chosen spans, and else None."""
    spanned = [
        (len(example.record["tokens"]), spans)
        for example in examples
        if isinstance(example.record.get("tokens"), list)
        and (
            spans := {
                (i["start"], i["end"]) for i in example.items if type(i.get("start")) is type(i.get("end")) is int
            }
        )
    ]
    if all(spans == {(0, length)} for length, spans in spanned):
        return None
    width = max(end - start for _, spans in spanned for start, end in spans)
    has_all = all(len(spans) >= sum(min(width, length - start) for start in range(length)) for length, spans in spanned)
    return width if has_all and width > 0 else GIVEN


class Inputs:
    """The other arguments come from a saved model. Without `code`, no user's reader is run."""

    def __init__(
        self,
        plan: Plan,
        code: UserCode | None = None,
        one_item: bool = False,
        features: Sequence[str] = (),
        spans: int | str | None = None,
    ) -> None:
        self._plan, self._code, self._one_item, self._features = plan, code, one_item, tuple(features)
        self._readers, self._spans = plan.giving(can.FILE), spans
        self._formats = {REGISTRY.first_name(spec.builtin) for spec in self._readers}
        self._expected = self._formats | ({"jsonl"} if plan.has(can.IN_MEMORY) else set())
        if plan.has(can.FINDS_SPANS) and plan.has(can.READS_DOCUMENTS):
            self._expected |= {DOCUMENTS}
        self._labels = [*plan.schema.ontology.names, *(label for spec in self._readers for label in spec["rename"])]
        self._records, self._text = (self.reader_of(name) for name in ("jsonl", "text"))
        users = (spec for spec in self._readers if code and spec.gives(can.USER_CODE) and spec["path"])
        self._user_reader = next(users, None)
        self.last_reader: Spec | None = None
        """The call that is reading a file, once its first example has been asked for."""

    def records(self, records: Any) -> Iterator[Example]:
        """As a file of them would be read. Text is a sentence, and so is a row's if examples have several items."""
        rows = self._row_reader(trained_features=self._features, of_text=self._of_text())
        examples = read_records(records, of_sentence=self._sentence, rows=rows)
        return self._as_in_training(renamer(self._records, self._plan)(examples))

    def data(self, records: Any, name: str) -> Iterator[Example]:
        """The records that a run is given as the data of this name."""
        return renamer(self._records, self._plan)(read_records(records, f"{name} record", rows=self._row_reader()))

    def _of_text(self) -> Callable[[str, Source], Example] | None:
        return None if self._one_item or self._features else self._sentence

    def _row_reader(self, **of_model: Any) -> RowReader:
        table = next((spec.arguments for spec in self._readers if spec.gives(can.NAMED_COLUMNS)), {})
        options: dict[str, Any] = {key: table.get(key) for key in (*_COLUMN_OPTIONS, "group")}
        rows = self.reader_of("huggingface").arguments
        shape = ItemShape(rows["spans"], rows["tags"], rows["mentions"] and not (rows["spans"] or rows["tags"]))
        tagged = TaggedRows(shape, rows["word"], rows["tag"], rows["names"], rows["scheme"])
        return TaggedRowReader(**options, **of_model, tagged=tagged, is_expected=self._plan.has(ROWS))

    def _as_in_training(self, examples: Iterable[Example]) -> Iterator[Example]:
        return self._in_training_order(lone_digits_placed(examples) if self._plan.has(can.GROUPED) else examples)

    def _in_training_order(self, examples: Iterable[Example]) -> Iterator[Example]:
        """A result has no names for its features, so it can be read again only if they are in the model's order."""
        names, order = None, None
        for example in examples:
            if isinstance(example, DeclaredExample):
                if example.feature_names is not names:
                    names, order = example.feature_names, _order(example.feature_names, self._features)
                if order:
                    example.feature_names = self._features
                    for item in example.items:
                        values = item["features"]
                        item["features"] = (
                            values[order] if isinstance(values, np.ndarray) else [values[n] for n in order]
                        )
            yield example

    def sentence(self, text: str) -> Iterator[Example]:
        return renamer(self._text, self._plan)([self._sentence(text, Source("the sentence"))])

    def _sentence(self, text: str, source: Source) -> Example:
        self._check_finds_items(source)
        return example_of_sentence(text, source, **{key: self._text[key] for key in ("spans", "whole", "document")})

    def file(self, path: str, reader: str | None = None) -> Iterator[Example]:
        if reader:
            yield from self._read(path, self.reader_of(reader))
        elif path != STANDARD_INPUT:
            yield from self._read(path, self._guess(path, display_name(path)))
        else:
            yield from self._standard_input()

    def _standard_input(self) -> Iterator[Example]:
        """A pipe with an example on each line is read as it comes. All else is first copied to a file, to its end."""
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "stdin.txt"  # plain text, unless the content shows otherwise
            start, bursts = b"", standard_input_bursts()
            for piece, paused in bursts if is_piped(STANDARD_INPUT) and not self._user_reader else ():
                start += piece
                is_long = len(start) > _MOST_BYTES_TO_GUESS_FROM
                if (paused or is_long or start.count(b"\n") > _LINES_TO_GUESS_FROM) and (
                    spec := self._streamed(start, copy)
                ):
                    self._tell_guess(spec.name, _STDIN)
                    with replaying(start):
                        yield from self._read(STANDARD_INPUT, spec)
                    return
                if is_long:
                    break
            with copy.open("wb") as file:
                file.writelines(chain([start], (piece for piece, _ in bursts)))
            try:
                with remarks.naming(str(copy), _STDIN):
                    for example in self._read(str(copy), self._guess(str(copy), _STDIN)):
                        example.source = replace(example.source, file=_STDIN)
                        yield example
            except InputError as error:
                raise InputError(
                    error.message, error.source and replace(error.source, file=_STDIN), error.hint
                ) from None

    def _streamed(self, start: bytes, copy: Path) -> Spec | None:
        """The reader for a pipe that begins like this, if that is sure and it can answer line by line."""
        copy.write_bytes(start[: start.rfind(b"\n") + 1])
        with suppress(InputError):  # such as the start of a gzipped stream
            if name := reader_of_start(copy, self._formats | (self._expected & {DOCUMENTS}), self._labels):
                spec = self.reader_of(name)
                return spec if spec.gives(can.LINE_BY_LINE) else None
        return None

    def _guess(self, path: str, shown: str) -> Spec:
        if self._user_reader:
            return self._user_reader
        if (name := detect_reader(path, self._expected, self._labels)) is None:
            raise InputError("this is not data in a format that is known", Source(shown), "Name one with --reader.")
        self._tell_guess(name, shown)
        return self.reader_of(name)

    def _tell_guess(self, name: str, shown: str) -> None:
        is_usual = REGISTRY.reader(name) is self._records.builtin
        is_usual |= REGISTRY.reader(name) is self._text.builtin and self._plan.has(can.FINDS_SPANS)
        is_usual |= name == "huggingface" and DOCUMENTS in self._expected
        if self._formats and name not in self._formats and not is_usual:
            log.info(
                f"{shown} is read as `{name}`, though the program reads {self._format_names()}."
                " --reader names another format."
            )

    def _format_names(self) -> str:
        return listing(f"`{name}`" for name in sorted(self._formats))

    def _read(self, path: str, spec: Spec) -> Iterator[Example]:
        if spec.gives(can.PLAIN_TEXT):
            self._check_finds_items(Source(display_name(path)))
        if spec.gives(can.KNOWN_FEATURES):
            spec = replace(spec, arguments=spec.arguments | {"known_features": list(self._features)})
        if spec.gives(can.GIVEN_ENTITIES) and spec.name not in self._formats and self._readers:
            shape = _shape_of(self._readers[0])
            if shape.tags or self._readers[0].gives(ANY_ITEMS):
                spec = replace(spec, arguments=spec.arguments | shape._asdict())
        if spec.gives(ROWS) and any(reader.arguments.get("group") for reader in self._readers):
            message = f"the program groups the rows of a CSV file, and `{spec.name}` does not"
            raise InputError(message, Source(display_name(path)), "Save the table as CSV.")
        if spec.gives(ROWS) and self._code:
            spec = replace(spec, arguments=spec.arguments | {"of_text": self._of_text()})
        self.last_reader = spec
        yield from self._as_in_training(read(spec, path, self._plan, self._code or UserCode(lambda _: None)))

    def _reads_only(self, capability: Capability) -> bool:
        return bool(self._readers) and all(spec.gives(capability) for spec in self._readers)

    def _check_finds_items(self, source: Source) -> None:
        if self._plan.has(can.FINDS_SPANS):
            return
        if self._reads_only(can.GIVEN_MENTIONS):
            hint = "Give CorefUD's CoNLL-U, or CoNLL-2012, with a bracket around each mention."
            raise InputError("plain text marks no mentions, and this model has not learned to find them", source, hint)
        if self._reads_only(can.PICTURES):
            raise InputError(f"this is plain text, and the model reads {self._format_names()}", source)
        if any(spec.gives(ANY_ITEMS) and _shape_of(spec).mentions for spec in self._readers):
            hint = "Give a file that marks them, or train with `spans`, as in `brat(..., spans = 8)`."
            message = "plain text marks no entities, and a model trained on given entities has not learned to find them"
            raise InputError(message, source, hint)
        if any(_shape_of(spec).mentions and "mentions" in spec.arguments for spec in self._readers):
            hint = "Give CoNLL columns, or a record with `tokens`, and with `start` and `end` on each of its `items`."
            raise InputError("plain text marks no mentions, and this model has not learned to find them", source, hint)
        if any(spec.gives(can.GIVEN_ENTITIES) and spec["spans"] is None for spec in self._readers):
            raise InputError(
                "plain text marks no entities, and a model trained on given entities has not learned to find them",
                source,
                "Give SpERT JSON with `entities`, or train with `spans`, as in `spert(..., spans = 8)`.",
            )
        if self._spans == GIVEN:
            hint = "Give a record with `tokens`, and with `start` and `end` on each of its `items`."
            raise InputError("plain text marks no spans, and this model has not learned to find them", source, hint)

    def reader_of(self, name: str) -> Spec:
        """The call by which a file of this format would be read."""
        return self._reader(REGISTRY.reader(name))

    def _reader(self, builtin: Builtin) -> Spec:
        """The program's call of that reader, or else a plain one that makes items of the same shape."""
        if spec := next((spec for spec in self._readers if spec.builtin is builtin), None):
            return replace(spec, arguments=spec.arguments | dict.fromkeys(spec.arguments.keys() & SELECTING_OPTIONS))
        arguments = {key: default for key, (_, default) in builtin.parameters.items()}
        if self._readers:
            arguments |= {
                key: value for key, value in _inherited(self._readers[0], builtin).items() if key in arguments
            }
        elif ANY_ITEMS in builtin.gives and self._code:
            arguments["mentions"] = self._spans == GIVEN
        if isinstance(self._spans, int) and "spans" in arguments:
            arguments["spans"] = arguments["spans"] or self._spans
        if can.PLAIN_TEXT in builtin.gives:
            arguments |= {"whole": self._one_item, "document": self._plan.has(can.READS_DOCUMENTS)}
            if self._plan.has(can.FINDS_SPANS):
                arguments |= {"whole": False, "spans": 1}  # the learner makes the longer spans
        return Spec(REGISTRY.first_name(builtin), builtin, arguments, Source(""))


def _shape_of(reader: Spec) -> ItemShape:
    """What the items of a reader's examples are. Tokens, if it does not say."""
    options = reader.arguments
    spans, tags = options.get("spans"), options.get("tags") is True
    is_given = options.get("mentions") or reader.gives(can.GIVEN_ENTITIES) or reader.gives(can.GIVEN_MENTIONS)
    return ItemShape(spans, tags, bool(is_given) and not (spans or tags))


def _inherited(first: Spec, builtin: Builtin) -> dict[str, Any]:
    """The options of a program's first reader that also hold for a file of another format."""
    keys = ["spans", *READER_OPTIONS]
    if first.builtin.target == builtin.target:
        keys = [key for key in first.arguments if key not in ("path", *SELECTING_OPTIONS)]
    elif first.gives(can.NAMED_COLUMNS) and can.NAMED_COLUMNS in builtin.gives:
        keys += _COLUMN_OPTIONS
    shape = _shape_of(first)._asdict() if first.gives(ANY_ITEMS) or ANY_ITEMS in builtin.gives else {}
    return {key: first[key] for key in keys if key in first.arguments} | shape


def _order(names: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """The place in `names` of each of `wanted`. None if none has to move, or if they are not the same names."""
    for spelling in (str, folded):
        places = {spelling(name): place for place, name in enumerate(names)}
        if len(places) == len(names) == len(wanted) and places.keys() == set(map(spelling, wanted)):
            order = [places[spelling(name)] for name in wanted]
            return None if order == sorted(order) else order
    return None
