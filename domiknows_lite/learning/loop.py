"""The one training loop. What a step does is up to an `Updater`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from domiknows_lite.util.progress import progress_bar


class Position(NamedTuple):
    """Where a step lies in its stage. Steps and epochs count from 0."""

    step: int
    epoch: int
    done: float
    """The share of the stage that is done at the middle of this step."""
    ends_epoch: bool


class Updater:
    """One way to improve a model, a batch at a time."""

    epochs: int
    steps_per_epoch: int

    def batches(self, epoch: int) -> Sequence[Any]:
        """The `steps_per_epoch` batches of this epoch, in order."""
        raise NotImplementedError

    def update(self, batch: Any, position: Position) -> float:
        """Takes one step, and returns the batch's summed loss."""
        raise NotImplementedError

    def evaluation_weights(self) -> AbstractContextManager[object]:
        """Inside this, the model has the weights to score and to keep at the end of an epoch."""
        return nullcontext()


def epochs_for(epochs: int, least_steps: int, steps_per_epoch: int) -> int:
    """`epochs`, or on little data as many as make `least_steps`."""
    return max(epochs, -(-least_steps // steps_per_epoch))


def train_steps(
    updater: Updater, description: str = "training", first_step: int = 0, shown: dict[str, Any] | None = None
) -> Iterator[tuple[Position, float]]:
    """Takes the steps from `first_step` on, and yields each one's position and loss.

    The progress bar shows whatever the caller puts in `shown`.
    """
    steps, batches = updater.epochs * updater.steps_per_epoch, None
    with progress_bar(description, steps, "step", initial=first_step, delay=0 if steps > 1 else math.inf) as bar:
        for step in range(first_step, steps):
            epoch, place = divmod(step, updater.steps_per_epoch)
            if not place or batches is None:
                batches = updater.batches(epoch)
            position = Position(step, epoch, (step + 0.5) / steps, place + 1 == updater.steps_per_epoch)
            loss = updater.update(batches[place], position)
            bar.update()
            yield position, loss
            if shown and position.ends_epoch:
                bar.set_postfix(shown, refresh=False)
