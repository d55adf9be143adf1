"""The readers, and the ways to divide what they read."""

from __future__ import annotations

from domiknows_lite.program.builtins.entries import Parameter, entry
from domiknows_lite.program.parameters import (
    ANYTHING,
    COUNT,
    NAMES,
    REQUIRED,
    SEED,
    SIZE,
    SWITCH,
    TEXT,
    Builtin,
    Concepts,
    Role,
    whole,
)

READER_OPTIONS: dict[str, Parameter] = {
    "rename": (Concepts(keys=TEXT), {}),
    "kind": (Concepts(), None),
    "sample": (TEXT, None),
}

SELECTING_OPTIONS = ("folds", "part", "split")
"""They keep some of a file's examples, and apply to no other file."""

_DATA: Parameter = (Role.DATA, REQUIRED)
_SPANS: Parameter = (COUNT, None)
_COLUMN = whole(-1000, 1000)
_TABLE: dict[str, Parameter] = {
    "labels": (NAMES, None),
    "text": (TEXT, None),
    "features": (NAMES, None),
    "id": (TEXT, None),
    "group": (TEXT, None),
    "decimal": (TEXT, None),
}


def _reader(target: str, /, **parameters: Parameter) -> Builtin:
    return entry(Role.DATA, f"data.readers.{target}", path=(TEXT, REQUIRED), **parameters, **READER_OPTIONS)


# fmt: off
DATA: dict[str, Builtin] = {
    "jsonl": _reader("jsonl:read_jsonl"),
    "conll04": _reader("conll04:read_conll04"),
    "conll": _reader("conll:read_conll", word=(_COLUMN, 1), tag=(ANYTHING, -1), tags=(SWITCH, False), spans=_SPANS),
    "conllu": _reader("conllu:read_conllu", labels=(ANYTHING, "upos"), arcs=(SWITCH, False)),
    "spert": _reader("spert:read_spert", spans=_SPANS),
    "sprl": _reader("sprl:read_sprl"),
    "csv": _reader("csv:read_csv", **_TABLE, separator=(TEXT, None)),
    "tsv": _reader("csv:read_csv", **_TABLE, separator=(TEXT, None)),
    "arff": _reader("arff:read_arff", labels=(ANYTHING, None), text=(TEXT, None)),
    "text": _reader("text:read_text_examples", spans=_SPANS, whole=(SWITCH, False)),
    "letters": _reader("letters:read_letters", folds=(ANYTHING, None)),
    "images": _reader("images:read_images", size=(whole(1, 1000), 32), concept=(TEXT, "foreground"),
                      part=(ANYTHING, None)),

    "split": entry(Role.DATA, "data.splits:split", 2, examples=_DATA, size=(SIZE, 0.8), seed=(SEED, 0)),
    "folds": entry(Role.DATA, "data.splits:fold", 2, examples=_DATA, count=(whole(2, 1000), 5), first=(COUNT, None),
                    seed=(SEED, 0)),
    "take": entry(Role.DATA, "data.splits:take", examples=_DATA, size=(SIZE, REQUIRED), seed=(SEED, 0)),
    "unlabelled": entry(Role.DATA, "data.splits:unlabelled", examples=_DATA),
}
# fmt: on
