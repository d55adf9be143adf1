"""The readers, and the ways to divide and join what they read."""

from __future__ import annotations

from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Builtin, Capability
from domiknows_lite.program.registry import Extension
from domiknows_lite.program.values import (
    ANYTHING,
    COUNT,
    NAMES,
    REQUIRED,
    SEED,
    SIZE,
    SWITCH,
    TEXT,
    Concepts,
    Parameter,
    Role,
    whole,
)

READER_OPTIONS: dict[str, Parameter] = {
    "rename": (Concepts(keys=TEXT), {}),
    "kind": (Concepts(), None),
    "sample": (TEXT, None),
}
"""Every reader has these. The run acts on them, and the reader never sees them."""
SELECTING_OPTIONS = ("folds", "part", "split", "labels_file")
"""They keep some of a file's examples, or name its labels, and apply to no other file."""

_EXAMPLES: Parameter = (Role.DATA, REQUIRED)
_SPANS: Parameter = (COUNT, None)
_SEED: Parameter = (SEED, 0)
_TEXT: Parameter = (TEXT, None)
_OFF: Parameter = (SWITCH, False)
_ON: Parameter = (SWITCH, True)


def _reader(
    target: str, *gives: Capability, later: dict[str, Parameter] | None = None, **parameters: Parameter
) -> Builtin:
    """The `later` parameters come last, so that a call which gives the others by position keeps its meaning."""
    parameters = {"path": (TEXT, REQUIRED), **parameters, **READER_OPTIONS, **(later or {})}
    return Builtin(Role.DATA, f"domiknows_lite.data.readers.{target}", parameters, (can.FILE, *gives))


def _derived(name: str, *gives: Capability, sets: int = 1, **parameters: Parameter) -> Builtin:
    return Builtin(Role.DATA, f"domiknows_lite.data.splits:{name}", parameters, gives, sets=sets)


PART = _derived("part")
"""One of the sets that a `split` or `folds` gives."""
JOINED = _derived("joined")
"""`[a, b]`: their examples together."""
RECORDS = Builtin(Role.DATA, "", gives=(can.IN_MEMORY,))
"""Stands in for the `data` statement of its name."""

# fmt: off
_TABLE = _reader("csv:read_csv", can.NAMED_COLUMNS, can.KNOWN_FEATURES, labels=(NAMES, None), text=_TEXT,
                 features=(NAMES, None), id=_TEXT, group=_TEXT, decimal=_TEXT, separator=_TEXT,
                 later={"values": (NAMES, None), "categorical": (NAMES, None)})

DATA = Extension(
    builtins={
        "jsonl": _reader("jsonl:read_jsonl", can.LINE_BY_LINE),
        "conll04": _reader("conll04:read_conll04"),
        "conll": _reader("conll:read_conll", word=(whole(-1000, 1000), 1), tag=(ANYTHING, -1), tags=_OFF, spans=_SPANS,
                         later={"mentions": _OFF, "scheme": _TEXT}),
        "conllu": _reader("conllu:read_conllu", labels=(ANYTHING, "upos"), arcs=_OFF,
                          later={"subtypes": _ON, "tags": _OFF, "spans": _SPANS, "mentions": _OFF, "scheme": _TEXT}),
        "corefud": _reader("corefud:read_corefud", can.GIVEN_MENTIONS, types=_OFF, links=_OFF),
        "conll2012": _reader("conll2012:read_conll2012", can.GIVEN_MENTIONS, split=_TEXT, fold=(whole(0, 1000), 0)),
        "litbank": _reader("litbank:read_litbank", can.GIVEN_MENTIONS, split=_TEXT, fold=(whole(0, 1000), 0)),
        "spert": _reader("spert:read_spert", can.GIVEN_ENTITIES, spans=_SPANS),
        "beliefbank": _reader("beliefbank:read_beliefbank"),
        "sprl": _reader("sprl:read_sprl"),
        "csv": _TABLE,
        "tsv": _TABLE,
        "arff": _reader("arff:read_arff", can.KNOWN_FEATURES, labels=(ANYTHING, None), text=_TEXT),
        "text": _reader("text:read_text_examples", can.PLAIN_TEXT, can.LINE_BY_LINE, spans=_SPANS, whole=_OFF,
                        later={"document": _OFF}),
        "letters": _reader("letters:read_letters", can.PICTURES, folds=(ANYTHING, None)),
        "images": _reader("images:read_images", can.PICTURES, size=(whole(1, 1000), 32), concept=(TEXT, "foreground"),
                          part=(ANYTHING, None)),
        "idx": _reader("idx:read_idx", can.PICTURES, labels_file=_TEXT),
        "grid": _reader("grid:read_grid", split=_TEXT, size=(whole(2, 16), 4), forbid_removed=_ON),

        "split": _derived("split", sets=2, examples=_EXAMPLES, size=(SIZE, 0.8), seed=_SEED),
        "folds": _derived("fold", can.FOLDS, sets=2, examples=_EXAMPLES, count=(whole(2, 1000), 5), first=(COUNT, None),
                          seed=_SEED),
        "take": _derived("take", examples=_EXAMPLES, size=(SIZE, REQUIRED), seed=_SEED),
        "unlabelled": _derived("unlabelled", examples=_EXAMPLES),
        "sums": Builtin(Role.DATA, "domiknows_lite.data.sums:sums", gives=(can.GROUPED,), parameters={
            "examples": _EXAMPLES, "digits": (whole(1, 15), 1), "numbers": (COUNT, 2), "value": (TEXT, "total"),
            "keep_labels": _OFF, "seed": _SEED}),
        "coarse": Builtin(Role.DATA, "domiknows_lite.data.coarse:coarse", {"examples": _EXAMPLES, "depth": (COUNT, 1)}),
    },
    python=[Builtin(Role.DATA, "", {"code": (TEXT, REQUIRED), "path": _TEXT, **READER_OPTIONS},
                    (can.FILE, can.USER_CODE))],
)
# fmt: on
