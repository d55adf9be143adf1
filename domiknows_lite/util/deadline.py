"""A wall-clock deadline that long computations look at, without its being handed down through every call."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_SECONDS_AN_ELEMENT = 3e-8
"""About what a few passes over a large array take."""

_end = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    """The deadline has passed, or would pass during the next step."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Inside, `check_deadline` raises after this long. An earlier deadline from outside still holds."""
    token = _end.set(min(_end.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _end.reset(token)


def time_left() -> float:
    return _end.get() - time.monotonic()


def check_deadline(elements: int = 0) -> None:
    """Call it before a step that cannot be stopped, with the length of the arrays that the step works on."""
    if time.monotonic() + elements * _SECONDS_AN_ELEMENT > _end.get():
        raise OutOfTime


def within_deadline(function: Callable[[], T]) -> T:
    """For compiled code that releases the GIL. At the deadline or Ctrl-C, it is left to finish in the background."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return future.result(min(time_left(), threading.TIMEOUT_MAX))
    except TimeoutError:
        raise OutOfTime from None
