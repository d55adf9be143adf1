"""Opens a program with the built-ins of every method."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path

from domiknows_lite.language.loading import LoadedFile, load_file
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.program.checks import check_plan
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.planning import make_plan
from domiknows_lite.util.files import bundled_root

log = logging.getLogger(__name__)


def find_file(name: str | PathLike[str]) -> Path:
    """`programs/…` and `ontologies/…` mean the bundled files where there is none of that name here."""
    path = Path(name)
    if not path.exists() and path.parts[:1] in (("programs",), ("ontologies",)) and (bundled_root() / path).is_file():
        log.info(f"using the bundled {path}")
        return bundled_root() / path
    return path


def checked_plan(file: LoadedFile, settings: Mapping[str, str] | None = None, in_memory: Collection[str] = ()) -> Plan:
    plan = make_plan(file, REGISTRY, settings, in_memory)
    check_plan(plan, REGISTRY)
    return plan


def open_plan(
    name: str | PathLike[str],
    settings: Mapping[str, str] | None = None,
    in_memory: Collection[str] = (),
    text: str | None = None,
) -> Plan:
    """The checked plan of a file, or of `text` under that name. Its warnings are logged."""
    file = load_file(find_file(name), text)
    plan = checked_plan(file, settings, in_memory)
    for warning in (*file.warnings, *plan.warnings):
        log.warning(warning)
    return plan
