"""Words an error for a caller in Python, who has arguments where the command line has flags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from domiknows_lite.util.errors import InputError

_PHRASES = {
    "`run --resume`": "dk.run(..., resume=True)",
    "`infer --explain`": "dk.infer(..., explain=True)",
    "its --set values": "its `settings`",
}
_PHRASES_ABOUT_RECORDS = {
    "this file lacks": "this row lacks",
    "this file adds": "this row adds",
    "the training file's features": "the training data's features",
    "map it to a concept with the reader's `rename`.": (
        'put the concepts\' names in the records, as with frame["label"].map({0: "cat", 1: "dog"}).'
    ),
}
_FLAGS = (
    (r"--(resume|overwrite)\b", r"\1=True"),
    (r"--set (\w+)=(\w+)", r'settings={"\1": "\2"}'),
    (r"--set (\w+)", r'settings["\1"]'),
    (r"--device (\w+)", r'device="\1"'),
    (r"--(out|data|reader|explain)\b", r"`\1`"),
)
_CODE = re.compile("(`[^`]*`)")
_RECORD = re.compile(r"(.+ )?record \d+")


def _reworded(text: str, phrases: dict[str, str]) -> str:
    """Whole phrases first, and then the flags that stand alone. Other text between backticks stays as it is."""
    for phrase, replacement in phrases.items():
        text = text.replace(phrase, replacement)
    pieces = _CODE.split(text)
    for flag, argument in _FLAGS:
        pieces[::2] = [re.sub(rf"(?<![^\s(]){flag}", argument, piece) for piece in pieces[::2]]
    return "".join(pieces)


@contextmanager
def naming_arguments() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        is_in_record = error.source and _RECORD.fullmatch(error.source.file)
        phrases = _PHRASES | _PHRASES_ABOUT_RECORDS if is_in_record else _PHRASES
        error.message, error.hint = _reworded(error.message, phrases), _reworded(error.hint, phrases)
        error.args = (error.message,)
        error.source = error.source and replace(error.source, file=_reworded(error.source.file, {}))
        raise error.with_traceback(None) from error.__cause__
