"""Text with `{placeholders}`, as in a description or a prompt. `{{` and `}}` stand for the braces themselves.

`str.format` is not used, because it would let a template read the attributes of Python objects.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from domiknows_lite.util.errors import InputError, Source

_TOKEN = re.compile(r"\{\{|\}\}|\{([^{}]+)\}|[{}]")


def check_template(template: str, source: Source) -> None:
    if stray := next((found for found in _TOKEN.finditer(template) if len(found[0]) == 1), None):
        message = f"the `{stray[0]}` at character {stray.start() + 1} of this text belongs to no placeholder"
        raise InputError(message, source, "A placeholder reads {text}. For a brace itself, write {{ or }}.")


def placeholders(template: str) -> list[str]:
    return [found[1].strip() for found in _TOKEN.finditer(template) if found[1]]


def filled(template: str, value_of: Callable[[str], str]) -> str:
    """In one pass, so a value that holds braces stays as it is."""
    return _TOKEN.sub(lambda found: value_of(found[1].strip()) if found[1] else found[0][0], template)


def as_template(text: str, names: Collection[str] = ()) -> str:
    """The template that gives this text, except that each of the `names` in braces is a placeholder."""
    return re.sub(r"\{([^{}]+)\}|[{}]", lambda found: found[0] if found[1] in names else _escaped(found[0]), text)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
