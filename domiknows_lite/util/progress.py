"""Progress bars on standard error."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

_PATIENCE = 3
"""Seconds."""


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> tqdm:
    """In a log file it is redrawn seldom. It is hidden when the package's log is quieter than INFO."""
    quiet = not logging.getLogger(__package__).isEnabledFor(logging.INFO)
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=description, total=total, unit=unit, disable=quiet, mininterval=interval, maxinterval=60, **options
    )


@contextmanager
def announced(step: str) -> Iterator[None]:
    """For a step that cannot count its progress: says what is going on, if it takes more than a moment."""
    timer = threading.Timer(_PATIENCE, logging.getLogger(__package__).info, [f"{step} ..."])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
