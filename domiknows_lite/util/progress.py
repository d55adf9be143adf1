"""Progress bars on standard error."""

from __future__ import annotations

import logging
import sys
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> tqdm:
    """In a log file it is redrawn seldom. It is hidden when the package's log is quieter than INFO."""
    quiet = not logging.getLogger(__package__).isEnabledFor(logging.INFO)
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=description, total=total, unit=unit, disable=quiet, mininterval=interval, maxinterval=60, **options
    )
