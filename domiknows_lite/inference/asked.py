"""What a result is to have beside its labels."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

from domiknows_lite.util.errors import InputError

MOST_ALTERNATIVES = 10_000


@dataclass(frozen=True)
class Asked:
    explanations: bool = False
    marginals: bool = False
    top: int | None = None

    def __post_init__(self) -> None:
        if self.top is not None:
            require_count(self.top, "`top`", MOST_ALTERNATIVES)

    @property
    def counts(self) -> bool:
        """Whether it needs more than the best labels."""
        return bool(self.marginals or self.top)


def require_count(number: object, what: str, most: int) -> None:
    if not isinstance(number, Integral) or isinstance(number, bool) or not 1 <= int(number) <= most:
        raise InputError(f"{what} is a whole number from 1 to {most:,}, not {number!r}")
