"""LambdaMART (Burges, 2010), by LightGBM."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from domiknows_lite.methods.coreference.ranking.base import Lists, Rank, Ranker, RankerSettings
from domiknows_lite.util.errors import InputError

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
        _lightgbm()  # so that a run without it ends before its data is described

    def _fitted(self, lists: Lists, settings: RankerSettings) -> tuple[bytes, float]:
        lightgbm = _lightgbm()
        lists = lists.take(np.flatnonzero(lists.good | lists.plausible | (np.random.rand(len(lists.good)) < _SAMPLED)))
        parameters = _SETTINGS | {
            "learning_rate": min(_TOTAL_RATE / settings.trees, 0.2),
            "min_data_in_leaf": int(np.clip(len(lists.counts) // 100, 2, 50)),
            "seed": np.random.randint(2**31),
            "num_threads": torch.get_num_threads(),
        }
        rows = lightgbm.Dataset(lists.features, lists.good.astype(int), group=lists.counts, params=parameters)
        booster = lightgbm.train(parameters, rows, settings.trees, keep_training_booster=True)
        first_is_good = booster.eval_train()[0][2]
        return booster.model_to_string().encode(), (1 - first_is_good) * len(lists.counts)

    def _load(self, model: bytes) -> Rank:
        lightgbm = _lightgbm()
        try:
            booster = lightgbm.Booster(model_str=model.decode())
        except (UnicodeError, lightgbm.basic.LightGBMError) as error:
            raise InputError(f"the saved ranker is damaged, or is of another sort ({error})") from None
        return lambda features: booster.predict(features.astype(np.float32), num_threads=torch.get_num_threads())


def _lightgbm() -> Any:
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        hint = 'Install it with `pip install "lightgbm>=4"`, which is the extra `lightgbm`, or use `ranker = neural`.'
        raise InputError(f"`lambdamart` needs LightGBM, which cannot be loaded: {error}", hint=hint) from None
    return lightgbm
