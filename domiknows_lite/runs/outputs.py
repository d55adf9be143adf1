"""Writes a model's results in the format of a corpus."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from domiknows_lite.data.documents import Document, DocumentExample
from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.data.writers.answers import Answers
from domiknows_lite.data.writers.formats import FORMATS
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.program.builtin import Spec
from domiknows_lite.program.builtins.corpora import ANY_ITEMS
from domiknows_lite.util.errors import InputError, Source, did_you_mean, listing

SAME, RECORDS = "same", "jsonl"


def check_format(name: str, out: Path | None) -> None:
    if name not in (known := (SAME, RECORDS, *FORMATS)):
        hint = did_you_mean(name, known, f"Choose from {listing(known, len(known))}.")
        raise InputError(f"--to cannot write `{name}`", hint=hint)
    if name in FORMATS and not FORMATS[name].pieces and not out:
        kind = "folder" if FORMATS[name].folder else "file"
        raise InputError(f"`{name}` cannot be printed", hint=f"Name a {kind} for it with -o.")


def format_of(first: Example | None, reader: Spec | None) -> str:
    """The format of an input that `reader` reads, by its first example."""
    if isinstance(first, DocumentExample):
        return first.format
    if reader and reader.name in (RECORDS, *FORMATS) and not reader.gives(ANY_ITEMS):
        return reader.name
    if first is None:
        return RECORDS
    hint = f"Leave out --to for JSON Lines, or choose from {listing(FORMATS, len(FORMATS))}."
    raise InputError("--to same cannot write the format of this input", Source(first.source.file), hint)


def answered_documents(
    examples: Iterable[Example],
    predict: Callable[[Iterable[Example]], Iterable[Record]],
    name: str,
    reader: Spec,
    schema: Schema,
) -> Iterator[Document]:
    """What `predict` says of the examples, for the format `name`, in the style of their file and of `reader`."""
    waiting: deque[tuple[Source, Record]] = deque()
    has_relations = any(len(concept.parts) == 2 for concept in schema.ontology.concepts)
    usual = {key: reader.arguments.get(key) for key in ("word", "tag", "scheme")} | {"relations": has_relations}

    def remembered(example: Example) -> Example:
        style = example.style if isinstance(example, DocumentExample) and example.format == name else {}
        waiting.append((example.source, usual | {key: value for key, value in style.items() if value}))
        return example

    with Remarks() as remarks:
        answers = Answers(schema.graph.ancestors, reader["rename"], remarks)
        for result in predict(map(remembered, examples)):
            source, style = waiting.popleft()
            yield FORMATS[name].checked(answers.document(result, source, style), source, remarks)
