"""What several verbs do alike."""

from __future__ import annotations

import logging
import sys
from argparse import Namespace
from collections import Counter

from domiknows_lite.cli.main import BAD_INPUT, FINE, UNMET
from domiknows_lite.util.errors import InputError, counted

log = logging.getLogger(__name__)


def write_out(content: str | bytes) -> None:
    """Results are UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content.encode(errors="replace") if isinstance(content, str) else content)
    sys.stdout.buffer.flush()


def reasoner_seconds(arguments: Namespace) -> float | None:
    """The reasoner's time limit, if it was asked for."""
    from domiknows_lite.language.loading import REASONER_SECONDS

    if arguments.reasoner_time_limit and not arguments.reasoner:
        raise InputError("--reasoner-time-limit goes with --reasoner")
    return (arguments.reasoner_time_limit or REASONER_SECONDS) if arguments.reasoner else None


def report_statuses(statuses: Counter[str], exact: bool = True) -> int:
    """Warn of the answers that are not proven optimal, and give the exit status. Only `exact` inference proves any."""
    for status, meaning in (
        ("infeasible", "cannot meet the constraints; see `conflict`"),
        ("feasible", "reached the time limit with labels that are allowed, but not proven the best"),
        ("unknown", "reached the time limit with no labels"),
        ("error", "could not be read or answered; see `error`"),
    ):
        if statuses[status] and (exact or status != "feasible"):
            log.warning(f"{statuses[status]:,} of {counted(statuses.total(), 'example')} {meaning}")
    return BAD_INPUT if statuses["error"] else UNMET if statuses["infeasible"] else FINE
