"""The readers of the annotation tools' formats, and of Hugging Face's."""

from __future__ import annotations

from domiknows_lite.program import capabilities as can
from domiknows_lite.program.builtin import Builtin, Capability
from domiknows_lite.program.builtins.data import READER_OPTIONS
from domiknows_lite.program.registry import Extension
from domiknows_lite.program.values import COUNT, NAMES, REQUIRED, SWITCH, TEXT, Parameter, Role

ANY_ITEMS = Capability("texts whose items may be tokens, spans or entities, as `spans`, `tags` and `mentions` say")
ROWS = Capability("rows that are read as those in memory are")

_TEXT: Parameter = (TEXT, None)
_NAMES: Parameter = (NAMES, None)


def _reader(target: str, *gives: Capability, mentions: bool = True, **own: Parameter) -> Builtin:
    items: dict[str, Parameter] = {"spans": (COUNT, None), "tags": (SWITCH, False), "mentions": (SWITCH, mentions)}
    parameters = {"path": (TEXT, REQUIRED), **items, **own, **READER_OPTIONS}
    return Builtin(Role.DATA, f"domiknows_lite.data.readers.{target}", parameters, (can.FILE, ANY_ITEMS, *gives))


def _rows() -> Builtin:
    own = dict.fromkeys(("word", "tag", "scheme", "split", "text", "id"), _TEXT)
    own |= dict.fromkeys(("names", "labels", "features"), _NAMES)
    return _reader("huggingface:read_huggingface", ROWS, can.NAMED_COLUMNS, can.KNOWN_FEATURES, mentions=False, **own)


_OFFSETS = _reader("offset_json:read_offset_json", text=_TEXT)

CORPORA = Extension(
    {
        "brat": _reader("brat:read_brat", attributes=(SWITCH, False)),
        **dict.fromkeys(("offset_json", "spacy", "prodigy", "doccano", "label_studio"), _OFFSETS),
        "docred": _reader("docred:read_docred"),
        "huggingface": _rows(),
        "parquet": _rows(),
    }
)
