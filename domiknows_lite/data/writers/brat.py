"""Documents as a folder of brat's pairs of files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from domiknows_lite.data.documents import Document
from domiknows_lite.data.spans import Span
from domiknows_lite.data.writers.answers import Text, numbered_relations
from domiknows_lite.util.errors import InputError

_LINE = re.compile(r"[^\r\n]+")


def write_brat(documents: Iterable[Document], folder: Path) -> None:
    taken: set[str] = set()
    for number, document in enumerate(documents, 1):
        # An id is the user's text, so it must not lead out of the folder.
        parts = [
            re.sub(r"[^\w .()+,-]", "_", part)[:60].strip(". ")
            for part in str(document.fields.get("id", "")).split("/")
        ]
        name = "/".join([part for part in parts if part][-8:]) or str(number)
        while name.casefold() in taken:
            name += f"-{number}"
        taken.add(name.casefold())
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = Text(document)
        (folder / f"{name}.txt").write_bytes(text.text.encode(errors="replace"))
        if document.entities is not None:
            lines = "".join(f"{line}\n" for line in _annotations(document, text))
            (folder / f"{name}.ann").write_bytes(lines.encode(errors="replace"))


def _annotations(document: Document, text: Text) -> Iterator[str]:
    first: dict[Span, str] = {}
    for number, (span, label) in enumerate(document.entities or (), 1):
        start, end = text.offsets(span)
        lines = list(_LINE.finditer(text.text, start, end))  # brat has a fragment for each line
        places = ";".join(f"{line.start()} {line.end()}" for line in lines) or f"{start} {end}"
        yield f"T{number}\t{_name(label)} {places}\t{' '.join(line[0] for line in lines)}"
        first.setdefault(span, f"T{number}")
    for number, (head, tail, label) in enumerate(numbered_relations(document), 1):
        yield f"R{number}\t{_name(label)} Arg1:T{head + 1} Arg2:T{tail + 1}"
    numbers = count(1)
    for span, attributes in document.attributes.items():
        for key, value in attributes.items():
            values = [" ".join(str(one).split()) for one in (value if isinstance(value, list) else [value])]
            if key == "notes":
                yield from (f"#{next(numbers)}\tAnnotatorNotes {first[span]}\t{note}" for note in values)
            elif key == "references":
                parts = (reference.partition(" ") for reference in values)
                yield from (f"N{next(numbers)}\tReference {first[span]} {entry}\t{name}" for entry, _, name in parts)
            else:
                shown = "" if value is True else f" {' '.join(values)}"
                yield f"A{next(numbers)}\t{'_'.join(key.split())} {first[span]}{shown}"


def _name(label: str) -> str:
    if len(label.split()) > 1:
        hint = f'Give the program\'s reader rename = {{"{"_".join(label.split())}": `{label}`}}.'
        raise InputError(f"brat has no label with a space, such as `{label}`", hint=hint)
    return label
