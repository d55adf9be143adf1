"""LightGBM runs in a process of its own, and gives what it gives when it is called directly."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch

from domiknows_lite.inference.solvers.process import stop_all
from domiknows_lite.methods.coreference.ranking.base import Lists, RankerSettings
from domiknows_lite.methods.coreference.ranking.boosting import top_k_gradients
from domiknows_lite.methods.coreference.ranking.lambdamart import LambdaMart
from domiknows_lite.util.errors import InputError

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("lightgbm"), reason="LightGBM is not installed")]
DIRECTLY = """import sys, numpy, lightgbm
from domiknows_lite.inference.solvers import serving
from domiknows_lite.methods.coreference.ranking.boosting import LightGBM
LightGBM()
assert "torch" not in sys.modules
numpy.save("scores.npy", lightgbm.Booster(model_file="model.txt").predict(numpy.load("features.npy")))
"""


def test_no_process_loads_both_lightgbm_and_torch(tmp_path):
    features = np.random.default_rng(0).integers(32, size=(200, 3), dtype=np.uint8)
    good = (features[:, 0].reshape(-1, 4) == features[:, 0].reshape(-1, 4).max(1, keepdims=True)).ravel()
    ranker = LambdaMart()
    ranker.fit(Lists(features, good, np.ones(200, bool), np.full(50, 4)), RankerSettings(1, 1, 5))
    scores = ranker.rank()(features)
    assert "lightgbm" not in sys.modules
    (tmp_path / "model.txt").write_bytes(ranker.model.numpy().tobytes())
    np.save(tmp_path / "features.npy", features)
    subprocess.run([sys.executable, "-c", DIRECTLY], cwd=tmp_path, check=True)
    assert scores.tolist() == np.load(tmp_path / "scores.npy").tolist()
    assert scores[good].mean() > scores[~good].mean()
    stop_all()
    assert ranker.rank()(features).tolist() == scores.tolist()
    ranker.model = ranker.model[:20]
    with pytest.raises(InputError, match="the saved ranker is damaged"):
        ranker.rank()(features)


@pytest.mark.parametrize("k", [1, 2, 4])
def test_the_top_k_gradients_are_those_of_the_loss_written_list_by_list(k):
    rng = np.random.default_rng(k)
    counts = rng.integers(1, 8, 20)
    good = np.concatenate([np.arange(count) == rng.integers(count) for count in counts])
    scores = torch.tensor(rng.normal(size=len(good)), requires_grad=True)
    for own, is_good in zip(scores.split(counts.tolist()), torch.tensor(good).split(counts.tolist()), strict=True):
        rivals = own[~is_good].sort(descending=True).values[k - 1 :]
        (torch.cat([own[is_good], rivals]).logsumexp(0) - own[is_good].logsumexp(0)).backward()
    assert top_k_gradients(scores.detach().numpy(), good, counts, k)[0] == pytest.approx(scores.grad.numpy())
