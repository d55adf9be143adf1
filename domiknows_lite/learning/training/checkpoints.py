"""A fold's training state in one file, so that it is replaced whole or not at all."""

from __future__ import annotations

import time
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from domiknows_lite.learning.weights import Tensors, read_tensors, restore, state_of, write_tensors
from domiknows_lite.util.errors import Source, placed
from domiknows_lite.util.versions import require_format

FORMAT_VERSION = 1
SECONDS_BETWEEN_SAVES = 60.0
_MOST_TIME_SAVING = 0.05


@dataclass
class Progress:
    """Where training stands. Every random choice is seeded from this, so no generator's state is saved."""

    fold: int
    stage: int = 0
    step: int = 0
    loss: float = 0.0
    """Summed over the epoch so far."""
    best_score: float = -1.0
    best_epoch: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    statuses: list[int] = field(default_factory=lambda: [0, 0, 0, 0])
    counting: list[int] = field(default_factory=lambda: [0, 0, 0, 0, 0])


@dataclass
class Checkpoint:
    progress: Progress
    sections: dict[str, Tensors]

    @property
    def between_stages(self) -> bool:
        return "network" in self.sections

    def restore(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        restore(model, self.sections["model"])
        state: dict[int, Tensors] = defaultdict(dict)
        for name, tensor in self.sections["optimizer"].items():
            number, _, key = name.partition("/")
            state[int(number)][key] = tensor
        optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})


class Checkpoints:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved_at, self._save_took = time.monotonic(), 0.0

    def load(self, fold: int) -> Checkpoint | None:
        if not self._path.exists():
            return None
        tensors, notes = read_tensors(self._path)
        with placed(Source(str(self._path))):
            require_format(notes, FORMAT_VERSION)
        sections: dict[str, Tensors] = defaultdict(dict)
        for name, tensor in tensors.items():
            section, _, key = name.partition("/")
            sections[section][key] = tensor
        return Checkpoint(Progress(**notes["progress"]), sections) if notes["progress"]["fold"] == fold else None

    def due(self, epoch_ended: bool) -> bool:
        """After each epoch and each minute, unless saving would take much of the time."""
        waited = time.monotonic() - self._saved_at
        return (epoch_ended or waited >= SECONDS_BETWEEN_SAVES) and waited * _MOST_TIME_SAVING >= self._save_took

    def save(self, progress: Progress, model: nn.Module, optimizer: torch.optim.Optimizer, best: Tensors) -> None:
        started = time.monotonic()
        state = optimizer.state_dict()["state"]
        moments = {
            f"{n}/{key}": value for n, entry in state.items() for key, value in entry.items() if value is not None
        }
        self._write(progress, {"model": state_of(model), "optimizer": moments, "best": best})
        self._save_took = self._saved_at - started

    def save_between_stages(self, progress: Progress, network: nn.Module) -> None:
        self._write(progress, {"network": state_of(network)})

    def _write(self, progress: Progress, sections: dict[str, Tensors]) -> None:
        tensors = {f"{section}/{name}": tensor for section, part in sections.items() for name, tensor in part.items()}
        write_tensors(self._path, tensors, {"format": FORMAT_VERSION, "progress": asdict(progress)})
        self._saved_at = time.monotonic()
