"""Words an error for a caller in Python, who has arguments where the command line has flags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from domiknows_lite.util.errors import InputError

_FLAGS = (
    (r"`run --resume`", "dk.run(..., resume=True)"),
    (r"--(resume|overwrite)\b", r"\1=True"),
    (r"--set (\w+)=(\w+)", r'settings={"\1": "\2"}'),
    (r"--set (\w+)", r'settings["\1"]'),
    (r"--set\b", "settings"),
    (r"--device (\w+)", r'device="\1"'),
    (r"--(out|data|reader|explain)\b", r"`\1`"),
)


def _reworded(text: str) -> str:
    for flag, argument in _FLAGS:
        text = re.sub(rf"(?<![^\s(]){flag}", argument, text)
    return text


@contextmanager
def naming_arguments() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.message, error.hint = _reworded(error.message), _reworded(error.hint)
        error.args = (error.message,)
        error.source = error.source and replace(error.source, file=_reworded(error.source.file))
        raise error.with_traceback(None) from error.__cause__
