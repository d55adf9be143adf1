"""LambdaMART (Burges, 2010), by LightGBM."""

from __future__ import annotations

import numpy as np
import torch

from domiknows_lite.methods.coreference.ranking.base import Lists, Rank, Ranker, RankerSettings
from domiknows_lite.methods.coreference.ranking.boosting import Boosting

_SAMPLED = 0.05
"""The share of the implausible rows that is trained on."""
_TOTAL_RATE = 24
"""The learning rate times the number of trees."""
_SETTINGS = {
    "objective": "lambdarank",
    "lambdarank_truncation_level": 3,
    "lambdarank_norm": False,
    "metric": "ndcg",
    "eval_at": [1],
    "num_leaves": 63,
    "max_bin": 32,
    "feature_fraction": 0.5,
    "lambda_l2": 5,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}


class LambdaMart(Ranker):
    def __init__(self) -> None:
        super().__init__()
        self._boosting = Boosting()  # now, so that a run without LightGBM ends before its data is described

    def _fitted(self, lists: Lists, settings: RankerSettings) -> tuple[bytes, float]:
        lists = lists.take(np.flatnonzero(lists.good | lists.plausible | (np.random.rand(len(lists.good)) < _SAMPLED)))
        parameters = _SETTINGS | {
            "learning_rate": min(_TOTAL_RATE / settings.trees, 0.2),
            "min_data_in_leaf": int(np.clip(len(lists.counts) // 100, 2, 50)),
            "seed": np.random.randint(2**31),
            "num_threads": torch.get_num_threads(),
        }
        rows = {"features": lists.features, "labels": lists.good.astype(int), "counts": lists.counts}
        model, first_is_good = self._boosting.train(
            parameters=parameters, trees=settings.trees, within=settings.within, **rows
        )
        return model, (1 - first_is_good) * len(lists.counts)

    def _load(self, model: bytes) -> Rank:
        return self._boosting.predictor(model, torch.get_num_threads)
