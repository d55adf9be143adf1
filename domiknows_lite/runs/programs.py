"""Opens a program with the built-ins of every method."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from domiknows_lite.language import syntax
from domiknows_lite.language.lints.registry import lint
from domiknows_lite.language.loading import FileReader, LoadedFile, load_file
from domiknows_lite.language.recovery import ONTOLOGY_STATEMENTS
from domiknows_lite.methods.registry import REGISTRY
from domiknows_lite.program.checks import check_plan
from domiknows_lite.program.plan import Plan
from domiknows_lite.program.planning import make_plan
from domiknows_lite.runs.data_files import DataFileReader
from domiknows_lite.util.collector import gc_paused
from domiknows_lite.util.errors import MOST_SHOWN, Errors, InputError, counted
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
    errors = Errors()
    plan = _plan(file, settings, in_memory, errors)
    errors.raise_all()
    return plan


def _plan(file: LoadedFile, settings: Mapping[str, str] | None, in_memory: Collection[str], errors: Errors) -> Plan:
    earlier = errors.failures
    plan = make_plan(file, REGISTRY, settings, in_memory, errors)
    broken = {statement.keyword for statement in file.statements if isinstance(statement, syntax.Broken)}
    if errors.failures == earlier and broken.issubset(
        ONTOLOGY_STATEMENTS
    ):  # or else a part would only seem to be missing
        check_plan(plan, REGISTRY, errors)
    return plan


@dataclass(frozen=True)
class Checked:
    """What checking a file found. With `errors`, `file` and `plan` are incomplete or None, and no lint has run."""

    file: LoadedFile | None
    plan: Plan | None
    errors: Errors


@gc_paused()
def check_file(
    path: Path,
    settings: Mapping[str, str] | None = None,
    in_memory: Collection[str] = (),
    text: str | None = None,
    reader: FileReader | None = None,
    reasoner: float | None = None,
) -> Checked:
    """Finds all the errors of a file or, if it has none, its warnings. It runs no code that the file names."""
    errors, file, plan = Errors(), None, None
    with suppress(InputError), errors.collecting():  # once `errors` is full, it raises them to end the search
        file = load_file(path, text, errors, reader or DataFileReader(), reasoner)
        plan = _plan(file, settings, in_memory, errors)
    if file and plan and not errors:
        plan.warnings += lint(file, {name for learning in plan.learnings for name in learning.concepts})
    return Checked(file, plan, errors)


def open_plan(
    name: str | PathLike[str],
    settings: Mapping[str, str] | None = None,
    in_memory: Collection[str] = (),
    text: str | None = None,
    data_folder: Path | None = None,
    reasoner: float | None = None,
) -> Plan:
    """The checked plan of a file, or of `text` under that name. Its warnings are logged.

    `reasoner` is the time limit in seconds for classifying OWL files by the reasoner, which otherwise does not run.
    """
    checked = check_file(find_file(name), settings, in_memory, text, DataFileReader(data_folder), reasoner)
    checked.errors.raise_all()
    plan = checked.plan
    assert plan
    for warning in (*plan.file.warnings, *plan.warnings[:MOST_SHOWN]):
        log.warning(str(warning))
    if unshown := len(plan.warnings[MOST_SHOWN:]):
        log.warning(f"{counted(unshown, 'more warning')}; `check --json` lists them all")
    return plan
