"""What a generative model gives for a call of `ask`, which is a prompt and then the answers that it allows.

The first row of the result says what the others are.
"""

from __future__ import annotations

from enum import IntEnum


class Reply(IntEnum):
    LOG_PROBABILITIES = 0
    WORD = 1
    """The answer that was given has 1, and the others 0."""
    NO_ANSWER = 2
    """A refusal, or text that is none of the answers."""
