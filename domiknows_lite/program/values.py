"""What a built-in's parameter may be given: a call of some role, a plain value, or concepts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any


class Role(Enum):
    """Where a call may stand. The value is how a message names it."""

    DATA = "data"
    ENCODER = "an encoder"
    LEARNER = "a learner"
    CANDIDATES = "a choice of candidates"
    OBJECTIVE = "an objective"
    OPTIMIZER = "an optimizer"
    SCHEDULE = "a schedule"
    INFERENCE = "a method of inference"
    SCORER = "a network that scores a whole output"


@dataclass(frozen=True)
class Plain:
    """A value with no call in it. `words` are the bare names that it may be."""

    description: str
    accepts: Callable[[Any], bool]
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Concepts:
    """The type of an argument that names concepts.

    Without `keys` or `values` it is one concept. With `keys` it is a table from such keys to concepts, like `rename`.
    With `values` it is a table from concepts to such values, like `weights`.
    """

    keys: Plain | None = None
    values: Plain | None = None


@dataclass(frozen=True)
class Bare:
    """As a default: the built-in of this name, with its own defaults."""

    name: str


Kind = Role | Plain | Concepts
Parameter = tuple[Kind, Any]
"""What it takes, and its default."""
REQUIRED: Any = object()


def number(description: str, accepts: Callable[[float], bool]) -> Plain:
    return Plain(description, lambda value: type(value) in (int, float) and accepts(value))


def whole(least: int, most: int) -> Plain:
    return Plain(
        f"a whole number from {least} to {most:,}", lambda value: type(value) is int and least <= value <= most
    )


def one_of(*words: str) -> Plain:
    return Plain(" or ".join(words), lambda value: value in words, words)


TEXT = Plain('text in "quotes"', lambda value: isinstance(value, str))
SWITCH = Plain("true or false", lambda value: isinstance(value, bool))
NAMES = Plain(
    'text in "quotes", or a list of it',
    lambda value: isinstance(value, str) or (isinstance(value, list) and all(isinstance(v, str) for v in value)),
)
ANYTHING = Plain("a number, text, true, false, none, a list or a table", lambda value: True)
SHARE = number("a number from 0 to 1", lambda value: 0 <= value <= 1)
DROPOUT = number("a number from 0 up to, but not, 1", lambda value: 0 <= value < 1)
POSITIVE = number("a number above 0", lambda value: value > 0)
NOT_NEGATIVE = number("a number from 0 up", lambda value: value >= 0)
SIZE = number(
    "a fraction, or a whole number of examples", lambda value: 0 < value <= 1 or (value > 1 and value % 1 == 0)
)
WIDTH = whole(1, 16_384)
COUNT = whole(1, 1_000_000)
SEED = whole(0, 2**32 - 1)
