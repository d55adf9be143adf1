"""Warnings about a file, each given once, with its first place and its count."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from domiknows_lite.util.errors import Source
from domiknows_lite.util.text import clipped, printable

log = logging.getLogger(__name__)

_MOST_KINDS = 20


class Remarks:
    """Collects what was changed or left out, and warns of it when the block ends without an error."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, Source] = {}

    def add(self, what: str, source: Source, count: int = 1) -> None:
        if count:
            self._counts[what] += count
            self._first.setdefault(what, source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is not None:
            return
        for what, count in list(self._counts.items())[:_MOST_KINDS]:
            log.warning(f"{self._first[what]}: {printable(clipped(what, 300))}" + f" ({count:,} in all)" * (count > 1))
        if len(self._counts) > _MOST_KINDS:
            log.warning(f"and {len(self._counts) - _MOST_KINDS:,} more warnings of this kind")


@contextmanager
def naming(path: str, name: str) -> Iterator[None]:
    """Inside the block, warnings call a temporary copy by the name of its original."""

    def rename(record: logging.LogRecord) -> bool:
        record.msg = record.msg.replace(path, name)
        return True

    log.addFilter(rename)
    try:
        yield
    finally:
        log.removeFilter(rename)
