"""The actions, the greedy policy and the rankers, against plain loops."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch
from support import ROOT

from domiknows_lite.data.readers.corefud import read_corefud
from domiknows_lite.methods.coreference.features.mentions import Mentions
from domiknows_lite.methods.coreference.prune_and_score.actions import ActionFeaturizer
from domiknows_lite.methods.coreference.prune_and_score.imitation import ranking_lists
from domiknows_lite.methods.coreference.prune_and_score.measure import ALONE, BOTH, PolicyScores
from domiknows_lite.methods.coreference.prune_and_score.policy import Policy, follow
from domiknows_lite.methods.coreference.ranking import neural
from domiknows_lite.methods.coreference.ranking.base import Lists, RankerSettings
from domiknows_lite.methods.coreference.ranking.lambdamart import LambdaMart
from domiknows_lite.methods.coreference.ranking.neural import NeuralRanker, _Sum


@pytest.fixture(scope="module")
def documents():
    return [Mentions(example) for example in read_corefud(ROOT / "programs/samples/entities_dev.conllu")]


def arbitrary(seed):
    weights = np.random.default_rng(seed).normal(size=500)
    return lambda features: np.sin((features * weights[: features.shape[1]]).sum(axis=1))


def options(featurizer, clusters):
    return featurizer.actions(np.array([0]), np.array([len(clusters)]), np.array([[*clusters, -1]]))


def test_a_mention_may_join_each_cluster_or_start_one(documents):
    actions = options(ActionFeaturizer(documents[:1]), [0, 1, 0, 3, 1])
    assert (actions.cluster.tolist(), actions.antecedent.tolist()) == ([0, 1, 3, 5], [2, 4, 3, -1])


def test_the_way_to_the_true_chains_shows_nothing_of_later_steps(documents):
    featurizer = ActionFeaturizer(documents[:1])
    clusters = [0, 1, 2, 0, 4, 1, 4, 0, 4, 9]
    whole = featurizer.along(0, np.array(clusters))
    for step in range(len(clusters)):
        assert np.array_equal(whole.features[whole.state == step], options(featurizer, clusters[:step]).features)


@pytest.mark.parametrize("keep", [1, 2, 100])
def test_the_search_is_the_slides_algorithm(documents, keep):
    pruner, scorer = arbitrary(0), arbitrary(1)
    outcome = follow(Policy(pruner, scorer, keep), ActionFeaturizer(documents))
    links = set()
    for number, mentions in enumerate(documents):
        featurizer, clusters = ActionFeaturizer([mentions]), []
        for step in range(len(mentions)):
            actions = options(featurizer, clusters)
            kept = np.argsort(-pruner(actions.features))[:keep]
            picked = kept[scorer(actions.features[kept]).argmax()]
            clusters.append(actions.cluster[picked])
            links |= {(number, step, actions.antecedent[picked])} if clusters[-1] != step else set()
        assert outcome.clusters[number, : len(mentions)].tolist() == clusters
    assert links and set(map(tuple, outcome.links[outcome.margins > 0])) == links


def test_pruning_and_scoring_errors_are_told_apart(documents):
    clusters = np.array([0, 1, 0, 1])
    actions = ActionFeaturizer(documents[:1]).along(0, clusters)
    # The lists are [new], [0, new], [0, 1, new] and [0, 1, new], and these stand in for their features.
    first, second = [0, 9, 1, 1, 8, 9, 9, 8, 1], [0, 1, 9, 9, 1, 2, 9, 1, 0]
    actions.features[:, 0], actions.features[:, 1] = first, second
    policy = Policy(lambda rows: rows[:, 0].astype(float), lambda rows: rows[:, 1].astype(float), 2)
    scores = PolicyScores("corefers", policy, None, is_a_scorer=True)
    scores._count(policy, actions, clusters, np.ones(4, bool))
    errors = scores.tables()["Errors per mention, on the way to the true chains"]
    assert errors[BOTH] == {"pruning": 0.25, "scoring": 0.25, "both": 0.5}
    assert errors[ALONE] == {"pruning": 0, "scoring": 0.75, "both": 0.75}


def test_after_a_mistake_the_purest_cluster_of_the_chain_is_good(documents):
    gold, taken = np.array([0, 1, 0, 0, 4]), np.array([0, 0, 2, 0, 0])
    actions = ActionFeaturizer(documents[:1]).along(0, taken)
    assert actions.cluster[ranking_lists(actions, taken, gold, np.ones(5, bool)).good].tolist() == [0, 1, 0, 2, 4]
    assert len(ranking_lists(actions, taken, gold, np.arange(5) != 3).counts) == 4


def test_the_hand_written_gradient():
    table = torch.randn(7, 3, dtype=torch.double, requires_grad=True)
    places = torch.tensor([[0, 4], [0, 6], [2, 4]], dtype=torch.int32)
    assert torch.autograd.gradcheck(lambda own: _Sum.apply(own, places), table)


@pytest.mark.parametrize("sort", [NeuralRanker, LambdaMart])
def test_a_ranker_learns_which_row_is_good(sort):
    if sort is LambdaMart and not find_spec("lightgbm"):
        pytest.skip("LightGBM is not installed")
    np.random.seed(0)
    torch.manual_seed(0)
    features = np.random.randint(0, 3, (600, 10, 4), np.uint8)
    answers = np.random.randint(0, 10, 600)
    features[np.arange(600), answers, 2] = 5
    good = (answers[:, None] == np.arange(10))[:300].ravel()
    ranker = sort()
    ranker.fit(
        Lists(features[:300].reshape(-1, 4), good, np.ones_like(good), np.full(300, 10)), RankerSettings(1, 16, 5)
    )
    assert np.array_equal(ranker.rank()(features[300:].reshape(-1, 4)).reshape(-1, 10).argmax(axis=1), answers[300:])


@pytest.mark.parametrize(("within", "rivals"), [(1, [3.0, 2.0, 0.0]), (2, [2.0, 0.0]), (3, [0.0]), (5, [])])
def test_the_pruners_loss_ignores_the_rivals_that_it_has_room_for(within, rivals):
    class Identity(torch.nn.Module):
        def forward(self, features):
            return torch.tensor(self.scores(features))

        def scores(self, features):
            return features[:, 0].astype(np.float32)

    good = np.array([False, True, False, False])
    lists = Lists(np.array([[2], [1], [3], [0]]), good, good, np.array([4]))
    expected = np.log(np.exp([1.0, *rivals]).sum()) - 1
    assert neural._loss(Identity(), lists, np.array([0]), within).item() == pytest.approx(expected, abs=1e-6)
