"""LightGBM in a process of its own, which never imports torch.

On macOS each of the two brings an OpenMP runtime, and a process that loads both crashes.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from domiknows_lite.inference.solvers.answer import SolverCrashed, SolverUnavailable
from domiknows_lite.inference.solvers.process import SolverProcess
from domiknows_lite.util.errors import InputError

_MOST_BOOSTERS = 8
_HINT = 'Install it with `pip install "lightgbm>=4"`, which is the extra `lightgbm`, or use `ranker = neural`.'


class Boosting(SolverProcess):
    """The caller's side."""

    def __init__(self) -> None:
        super().__init__(f"{__name__}:LightGBM")
        try:
            if not find_spec("lightgbm"):
                raise SolverUnavailable("it is not installed")
            self.start(wait=True)
        except SolverUnavailable as error:
            raise InputError(f"`lambdamart` needs LightGBM, which cannot be loaded: {error}", hint=_HINT) from None

    def train(self, **arguments: Any) -> tuple[bytes, float]:
        return self._ask("train", arguments)

    def predictor(self, model: bytes, threads: Callable[[], int]) -> Callable[[np.ndarray], np.ndarray]:
        """The function from features to scores. A process is sent the model only if it does not have it."""
        key = hashlib.sha256(model).digest()

        def predict(features: np.ndarray) -> np.ndarray:
            arguments = {"key": key, "features": features, "threads": threads()}
            scores = self._ask("predict", arguments)
            return self._ask("predict", arguments | {"model": model}) if scores is None else scores

        return predict

    def _ask(self, method: str, arguments: Any) -> Any:
        try:
            return self.call(method, arguments, math.inf)
        except (SolverUnavailable, SolverCrashed) as error:
            raise InputError(f"`lambdamart` cannot {method}: {error}") from None


def top_k_gradients(scores: np.ndarray, good: np.ndarray, counts: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and second derivatives of a softmax loss over lists, without the `k - 1` highest bad rows of each."""
    owner, starts = np.arange(len(counts)).repeat(counts), counts.cumsum() - counts
    order = np.lexsort((-scores, good, owner))  # each list's bad rows first, from the highest down
    counted = good.copy()
    counted[order] |= np.arange(len(order)) - starts[owner] >= k - 1

    def softmax(among: np.ndarray) -> np.ndarray:
        logits = np.where(among, scores, -np.inf)
        weights = np.exp(logits - np.maximum.reduceat(logits, starts)[owner])
        return weights / np.add.reduceat(weights, starts)[owner]

    shares = softmax(counted)
    return shares - softmax(good), shares * (1 - shares)


class LightGBM:
    """The other process's side. Each method is given its arguments by name, and a deadline that never comes."""

    def __init__(self) -> None:
        import lightgbm

        self._lightgbm, self._boosters = lightgbm, dict[bytes, Any]()

    def train(self, given: dict[str, Any], _deadline: float) -> tuple[bytes, float]:
        """The model, and its metric on the training data."""
        parameters = given["parameters"]
        if given.get("within", 1) > 1:
            good, counts = given["labels"] > 0, given["counts"]
            parameters |= {"objective": lambda scores, _: top_k_gradients(scores, good, counts, given["within"])}
        rows = self._lightgbm.Dataset(given["features"], given["labels"], group=given["counts"], params=parameters)
        booster = self._lightgbm.train(parameters, rows, given["trees"], keep_training_booster=True)
        return booster.model_to_string().encode(), float(booster.eval_train()[0][2])

    def predict(self, given: dict[str, Any], _deadline: float) -> np.ndarray | None:
        if "model" in given:
            if len(self._boosters) == _MOST_BOOSTERS:
                del self._boosters[next(iter(self._boosters))]
            try:
                self._boosters[given["key"]] = self._lightgbm.Booster(model_str=given["model"].decode())
            except (UnicodeError, self._lightgbm.basic.LightGBMError) as error:
                raise ValueError(f"the saved ranker is damaged, or is of another sort: {error}") from None
        if (booster := self._boosters.get(given["key"])) is None:
            return None
        return booster.predict(given["features"].astype(np.float32), num_threads=given["threads"])
