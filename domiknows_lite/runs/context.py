"""What the folds of a run share: its plan, code and data, each checked before any slow work."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.learning.training.process_group import ProcessGroup
from domiknows_lite.learning.training.trainer import EpochCallback
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.program.capabilities import USER_CODE, VALUES_LOSS
from domiknows_lite.program.plan import EVALUATED, Plan
from domiknows_lite.runs.datasets import Datasets
from domiknows_lite.runs.label_survey import survey_labels
from domiknows_lite.runs.saved_model import ProgramFiles

log = logging.getLogger(__name__)


@dataclass
class RunContext:
    plan: Plan
    ilp: Ilp
    seed: int = 0
    data_folder: Path | None = None
    processes: ProcessGroup = field(default_factory=ProcessGroup)
    in_memory: Mapping[str, list[Example]] = field(default_factory=dict)
    on_epoch: EpochCallback | None = None

    def __post_init__(self) -> None:
        """All that can fail quickly does so here, before the run folder is touched."""
        self.files = ProgramFiles(self.plan)
        self.code = UserCode(self.files.locate)
        for spec in self.plan.giving(USER_CODE):
            self.code.find(spec)
        self.datasets = Datasets(self.plan, self.code, self.data_folder, self.in_memory)
        if self.datasets.notice:
            log.warning(f"SAMPLE DATA: {self.datasets.notice}")
        survey_labels(self.ilp.constraints, self.datasets.files(), self.plan.has(VALUES_LOSS))
        self.evaluated = next((name for name in EVALUATED if name in self.plan.data), "train")
        if self.evaluated == "train" and self.plan.learns_from_labels:
            log.warning("there is no data named `test` or `dev`, so the scores are on the training data")
