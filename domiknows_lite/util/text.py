"""Making a user's text safe to show."""

from __future__ import annotations

import re

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""The characters that XML cannot hold, even escaped."""


def printable(text: str) -> str:
    """The text with a space for each character that cannot be printed."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def clipped(text: str, width: int) -> str:
    """At most `width` characters, the last of them an ellipsis if the text is cut."""
    return text if len(text) <= width else text[: width - 1] + "…"
