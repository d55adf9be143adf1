"""The version number that every stored format carries."""

from __future__ import annotations

from typing import Any

from domiknows_lite.util.errors import InputError


def require_format(saved: Any, known: int) -> None:
    """Refuses the content of a file unless its `format` is the `known` one."""
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int:
        raise InputError("this file was not written by domiknows_lite, or is damaged")
    if version != known:
        raise InputError(f"this is format {version}, and this release reads format {known}", hint="Upgrade it.")
