"""What several verbs do alike."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from domiknows_lite.cli.main import FINE, UNMET
from domiknows_lite.language.loading import load_file
from domiknows_lite.program.plan import Plan, make_plan
from domiknows_lite.util.errors import counted
from domiknows_lite.util.files import bundled_root

log = logging.getLogger(__name__)


def find_file(name: str) -> Path:
    """`programs/…` and `ontologies/…` mean the bundled files where there is none of that name here."""
    path = Path(name)
    if not path.exists() and path.parts[:1] in (("programs",), ("ontologies",)) and (bundled_root() / path).is_file():
        log.info(f"using the bundled {path}")
        return bundled_root() / path
    return path


def open_plan(name: str, settings: Iterable[tuple[str, str]] = ()) -> Plan:
    document = load_file(find_file(name))
    plan = make_plan(document, dict(settings))
    for warning in (*document.warnings, *plan.warnings):
        log.warning(warning)
    return plan


def write_out(content: str | bytes) -> None:
    """Results are UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content.encode(errors="replace") if isinstance(content, str) else content)
    sys.stdout.buffer.flush()


def report_statuses(statuses: Counter[str], exact: bool = True) -> int:
    """Warn of the answers that are not proven optimal, and give the exit status. Only `exact` inference proves any."""
    for status, meaning in (
        ("infeasible", "cannot meet the constraints; see `conflict`"),
        ("feasible", "reached the time limit with labels that are allowed, but not proven the best"),
        ("unknown", "reached the time limit with no labels"),
    ):
        if statuses[status] and (exact or status != "feasible"):
            log.warning(f"{statuses[status]:,} of {counted(statuses.total(), 'example')} {meaning}")
    return UNMET if statuses["infeasible"] else FINE
