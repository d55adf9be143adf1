"""HTML and SVG built so that a plain string is always text. Only `Markup` passes unescaped."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from domiknows_lite.util.text import NOT_XML


class Markup(str):
    """Finished markup. Any string operation on it gives plain text again, which is the safe way to fail."""


Content: TypeAlias = "str | Iterable[Content] | None"


def joined(content: Content) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return Markup(escape(NOT_XML.sub("\ufffd", content)))
    return Markup("".join(map(joined, content or ())))


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """`class_` stands for `class`, and `stroke_width` for `stroke-width`. An attribute that is None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>" + ("" if name in ("meta", "link") else f"{joined(content)}</{name}>"))


def _attribute(value: str | float) -> str:
    return joined(value) if isinstance(value, str) else f"{round(value, 2):g}"
