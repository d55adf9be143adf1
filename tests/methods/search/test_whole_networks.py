"""The networks that score a whole output, and the pieces that train them."""

import itertools
import random

import numpy as np
import pytest
import torch
from support import examples_of, ilp_of

from domiknows_lite.grounding.gold import Gold
from domiknows_lite.language.loading import load_file
from domiknows_lite.learning.assembly import Assembly
from domiknows_lite.learning.base import Batch
from domiknows_lite.learning.metrics.outputs import OutputScores
from domiknows_lite.learning.user_code import UserCode
from domiknows_lite.methods.search.flips import FlipSpace
from domiknows_lite.methods.search.networks.accuracy import Accuracy
from domiknows_lite.methods.search.networks.expected_f1 import _SizeEnergy
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.runs.programs import checked_plan
from domiknows_lite.util.errors import InputError

ONTOLOGY = "partition thing: a, b, c\nconcept d\nconcept r has-a x: a, y: thing\n"
NETWORKS = [
    "label_set(features)",
    "sequence(features, reach = 2)",
    "image(features, reach = 1)",
    "expected_f1(most = 5)",
    "nlstruct(labels)",
    "nlstruct(neighbours)",
    "nlstruct(pixels)",
]


def records(sizes, shape=None):
    rng = random.Random(0)
    items = lambda size: [  # noqa: E731
        {"id": n, "features": [rng.random(), rng.random()], "labels": [rng.choice("abc")]} for n in range(size)
    ]
    return [
        {"id": number, "items": items(size)} | ({"shape": shape} if shape else {}) for number, size in enumerate(sizes)
    ]


def network_of(examples, scorer="label_set()", learner="mlp()", inference="beam(e)", objective="hc_nets"):
    text = f"""{ONTOLOGY}let e = {scorer}\ndata train = jsonl("x")\nlearn * with {learner}
train with nll\ntrain with {objective}({inference})\n"""
    torch.manual_seed(0)
    network = Assembly(checked_plan(load_file("test.kb", text)), UserCode(bool), bool, examples).network().eval()
    for parameter in network.decoders.parameters():
        parameter.data.add_(0.1 * torch.randn_like(parameter))
    return network


def searching(scorer, flips=1):
    examples = examples_of(
        records([6, 6], [2, 3]) if "image" in scorer or "pixels" in scorer else records([4, 1, 0, 3])
    )
    network, ilp = network_of(examples, scorer), ilp_of(ONTOLOGY)
    with torch.no_grad():
        scored = network(examples)
    start = network.decoder.start(scored, ilp, None)
    space = FlipSpace(ilp.constraints, start.outputs.layout, scored.gains, scored.learned, flips)
    return network, start, space.moves(start.states)


@pytest.mark.slow
@pytest.mark.parametrize("flips", [1, 2])
@pytest.mark.parametrize("scorer", NETWORKS)
def test_a_move_scores_as_the_state_that_it_leads_to(scorer, flips, monkeypatch):
    network, start, moves = searching(scorer, flips)
    batch_scorer = network.decoder.heuristic.given(start.outputs)
    whole = batch_scorer.of_states(moves.applied(start.states))
    assert len(np.unique(whole.round(3))) > 20
    assert batch_scorer.of_moves(start.states, moves) == pytest.approx(whole, abs=1e-3)
    monkeypatch.setattr("domiknows_lite.methods.search.networks.base._FLOATS_AT_ONCE", 20_000)
    assert batch_scorer.of_moves(start.states, moves) == pytest.approx(whole, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("scorer", NETWORKS)
def test_a_score_does_not_depend_on_the_batch(scorer):
    network, start, _ = searching(scorer)
    together = network.decoder.heuristic.given(start.outputs).of_states(start.states)
    for example, score in zip(start.outputs.batch.examples, together, strict=True):
        with torch.no_grad():
            alone = network.decoder.start(network([example]), ilp_of(ONTOLOGY), None)
        assert network.decoder.heuristic.given(alone.outputs).of_states(alone.states) == pytest.approx(
            [score], abs=1e-3
        )


@pytest.mark.parametrize("inference", ["greedy(e, start = random, restarts = 2, depth = 1)", "beam(e, restarts = 1)"])
def test_an_answer_from_random_starts_does_not_depend_on_the_batch(inference):
    examples, ilp = examples_of(records([4, 2, 3])), ilp_of(ONTOLOGY)
    network = network_of(examples, inference=inference)
    with torch.no_grad():
        scored = network(examples)
        together = network.decoder.decode(scored, ilp).labels
        for number, example in enumerate(examples):
            assert (
                network.decoder.decode(network([example]), ilp).labels == together[scored.frame.part([number])[1]]
            ).all()


def test_a_relaxed_output_keeps_evidence_and_shares_a_partition():
    told = records([2])
    told[0]["items"][1]["known"] = {"d": True}
    examples = examples_of(told)
    with torch.no_grad():
        outputs = Outputs(network_of(examples)(examples))
    values = outputs.of_items(outputs.relaxed(torch.zeros_like(outputs.logits)))[0]
    names = outputs.scored.frame.schema.names[0]
    assert dict(zip(names, values[0].tolist(), strict=True)) == pytest.approx(
        {"thing": 1, "a": 1 / 3, "b": 1 / 3, "c": 1 / 3, "d": 0.5}
    )
    assert values[1, names.index("d")] == 1


def test_the_expected_f1_is_that_of_enumerating_dependent_labels():
    examples = examples_of(records([1]))
    with torch.no_grad():
        scored = network_of(examples)(examples)
    outputs = Outputs(scored)
    places = outputs.open[0].nonzero()[:, 0]
    sets = torch.zeros(2 ** len(places), outputs.layout.places)
    sets[:, places] = torch.tensor(list(itertools.product([0.0, 1.0], repeat=len(places))))
    chances, sizes = torch.randn(len(sets)).softmax(0), sets.sum(dim=1)
    joint = torch.stack([(chances * (sizes == size)) @ sets for size in range(1, 5)], dim=1)
    marginals = joint.sum(dim=1)
    energy = _SizeEnergy(outputs, marginals[None], (joint / marginals[:, None].clamp(min=1e-9) + 1e-30).log()[None])
    expected = (2 * sets @ sets.T / (sizes[:, None] + sizes).clamp(min=1)) @ chances
    found = energy.of(torch.zeros(len(sets), dtype=torch.long), sets) / (4 * outputs.size)
    assert found.tolist() == pytest.approx(expected.tolist(), abs=1e-5)
    true = Accuracy(outputs, Gold(scored.evidence), "example_f1")
    (place,) = true.true[0].nonzero()[:, 0]
    assert energy.own_loss(true).item() == pytest.approx(-(joint[place, 0] / marginals[place]).log().item())


def test_gradient_steps_raise_the_score():
    examples = examples_of(records([4, 3]))
    network = network_of(examples, "sequence()", inference="gradient(e, steps = 6, rate = 0.05)", objective="dvn")
    with torch.no_grad():
        outputs = Outputs(network(examples))
        batch_scorer = network.decoder.energy.given(outputs)
        path = [outputs.logits, *network.decoder.ascend(outputs, batch_scorer.of_each)]
        assert (torch.stack([batch_scorer.of_each(outputs.relaxed(own)) for own in path]).diff(dim=0) > 0).all()


@pytest.mark.parametrize("metric", ["example_f1", "iou"])
def test_true_accuracy_is_that_of_the_sets(metric):
    _, start, moves = searching("label_set()")
    gold, successors = Gold(start.outputs.scored.evidence), moves.applied(start.states)
    expected = []
    for example, values in zip(successors.example, successors.values, strict=True):
        atoms = start.outputs.layout.atoms[example]
        said, true = ({a for a in own if gold.counted[a]} for own in (atoms[values], atoms[gold.labels[atoms]]))
        expected.append(len(said & true) / (len(said | true) if metric == "iou" else (len(said) + len(true)) / 2))
    assert Accuracy(start.outputs, gold, metric).of_moves(start.states, moves) == pytest.approx(expected)


def test_summary_scores_worked_by_hand():
    scores = OutputScores()
    predicted = np.array([[1, 1, 0], [0, 0, 1], [0, 0, 0], [1, 1, 1]], bool)
    gold = np.array([[1, 0, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]], bool)
    scores.add(np.array([0, 0, 1, 2]), predicted, gold, np.array([[True] * 3] * 3 + [[False] * 3]))
    assert scores.scores() == pytest.approx(
        {"example_f1": (4 / 5 + 1) / 2, "item_accuracy": 2 / 3, "iou": (2 / 3 + 1) / 2}
    )


@pytest.mark.slow
def test_a_later_stage_gets_scores_from_a_copy_that_never_learned_from_the_example():
    examples = examples_of(records([2, 3, 1, 2, 4, 2]))
    network = network_of(examples, learner="crossfit(mlp(dropout = 0), 3)")
    for head in network.each_head():
        learner, arity = head.learner, head.task.arity
        for parameter in learner.parameters():
            parameter.data.add_(torch.randn_like(parameter))
        batch = Batch(examples, torch.device("cpu"), trained_on=True)
        members = network(examples).frame.tables[arity].members
        held, each = learner.eval()(batch, members), [copy(batch, members) for copy in learner.copies]
        for row in range(len(members)):
            learner.train().zero_grad()
            for _ in range(20):
                learner(batch, members)[row].sum().backward()
            taught = [
                bool(copy.output.bias.grad is not None and copy.output.bias.grad.any()) for copy in learner.copies
            ]
            assert sum(taught) == 2
            assert held[row].tolist() == pytest.approx(each[taught.index(False)][row].tolist(), abs=1e-4)
        assert torch.allclose(learner.eval()(Batch(examples, batch.device), members), sum(each) / 3, atol=1e-4)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [([None], "has no `shape`"), ([[2, 2]], "rows and columns of the 6 items"), ([[2, 3], [3, 2]], "this image is")],
)
def test_an_image_needs_its_shape(shapes, message):
    examples = examples_of([records([6], shape)[0] for shape in shapes])
    with pytest.raises(InputError, match=message):
        network_of(examples, learner="mlp(convolution)").prepare(examples)


def test_no_copy_shares_an_encoder_that_another_learner_trains():
    text = """concept a, b\nlet enc = dense(features)\ndata train = jsonl("x")
learn a with crossfit(mlp(enc), 2)\nlearn b with mlp(enc)\ntrain with nll"""
    plan = checked_plan(load_file("test.kb", text))
    crossed, other = Assembly(plan, UserCode(bool), bool, examples_of(records([2]))).network().each_head()
    assert not set(crossed.parameters()) & set(other.parameters())
