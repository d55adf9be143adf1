"""`Decoder` against `infer` on the same numbers, and `IML` against torch's cross-entropy."""

from itertools import permutations

import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

import domiknows_lite as dk

ONTOLOGY = """choice digit: 0..2
concept bold, mark
disjoint bold, mark
choice style of bold: thin, thick
concept arc has-a head: bold, dependent: thing
choice role of arc: near, far
value total = sum(x: x.place * digit(x))
rule total <= example.limit
rule x.line == y.line -> digit(x) != digit(y) weight 1
"""
DIGITS = ["digit=0", "digit=1", "digit=2"]


@pytest.fixture(scope="module")
def ontology():
    return dk.parse_ontology(ONTOLOGY)


@pytest.fixture(scope="module")
def decoder(ontology):
    return dk.Decoder(ontology, ["style", "digit", "bold"], ["arc", "role"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_decode_equals_infer(ontology, decoder, seed):
    torch.manual_seed(seed)
    logits, pairs, lengths = 2 * torch.randn(4, 3, 6).double(), 2 * torch.randn(4, 3, 3, 3).double() + 1, [3, 0, 2, 3]
    places, limits, mask = torch.randint(1, 4, (4, 3)), torch.randint(2, 9, (4,)), torch.rand(4, 3, 3) < 0.6
    lines, totals = [["a", "a", "b"], [], ["a", "a"], ["b", "a", "b"]], [None, None, None, seed % 5]
    kinds = [["mark", None, None], [], [None, "bold"], [None] * 3]
    digits, roles = torch.full((4, 3), -100), torch.full((4, 3, 3), -1)
    digits[0, 1], roles[0, 2, 0] = seed % 3, seed % 2
    decoded = decoder.decode(
        logits,
        pairs,
        lengths,
        attributes={"place": places, "line": lines},
        fields={"limit": limits},
        kinds=kinds,
        known={"digit": digits, "role": roles, "total": totals},
        candidates=mask,
    )
    for e, size in enumerate(lengths):
        items = [
            {"id": i, "place": places[e, i], "line": lines[e][i], "kind": kinds[e][i]}
            | {"scores": {"style": row[:2].softmax(0), "digit": row[2:5].softmax(0), "bold": row[5].sigmoid()}}
            | {"known": {DIGITS[seed % 3]: True} if digits[e, i] >= 0 else {}}
            for i, row in enumerate(logits[e, :size])
        ]
        tuples = [
            {"of": [i, j], "scores": {"arc": pairs[e, i, j, 0].sigmoid(), "role": pairs[e, i, j, 1:].softmax(0)}}
            | {"known": {["near", "far"][seed % 2]: True} if roles[e, i, j] >= 0 else {}}
            for i, j in permutations(range(size), 2)
            if mask[e, i, j] or roles[e, i, j] >= 0
        ]
        record = {"items": items, "tuples": tuples, "limit": limits[e], "known": {"total": totals[e]}}
        (result,) = dk.infer(ontology, [record])
        assert decoded.status[e] == result["status"]
        if result["status"] != "optimal":
            assert not decoded.labels[e].any() and decoded.values["total"][e].isnan()
            continue
        expected = {(i, n) for i, item in enumerate(result["items"]) for n in (*item["labels"], kinds[e][i])}
        found = {(i, decoder.concepts[c]) for i, c in decoded.labels[e].nonzero().tolist()}
        assert found == {(i, name) for i, name in expected if name in decoder.concepts}
        found = {(i, j, decoder.relations[c]) for i, j, c in decoded.relation_labels[e].nonzero().tolist()}
        assert found == {(*entry["of"], name) for entry in result["tuples"] for name in entry["labels"]}
        assert decoded.values["total"][e] == result["values"]["total"]
    for name, true in (("digit", decoded.labels[..., 2:5]), ("role", decoded.relation_labels[..., 1:])):
        assert decoded.choices[name].equal(torch.where(true.any(-1), true.long().argmax(-1), -1))


def test_a_softmax_ignores_a_shift_and_takes_an_infinite_mask():
    decoder = dk.Decoder(dk.parse_ontology("concept dog\nchoice breed of dog: collie, poodle, pug"))
    logits = np.array([[0.5, 100, 100.1, -np.inf], [1, -100, -100.1, -np.inf], [1, 0, np.inf, 0]])
    # log-odds 0.5 do not pay for the log 0.52 of the better of two breeds
    assert decoder.decode(logits).choices["breed"].tolist() == [-1, 0, 1]
    scores = torch.tensor(logits[:2], requires_grad=True)
    dk.IML(decoder)(scores, {"breed": torch.tensor([0, 1])}).backward()
    assert scores.grad.isfinite().all() and scores.grad[0, 1] < 0 == scores.grad[0, 3]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["indices", "one-hot", "by name"])
@pytest.mark.parametrize(("trade_off", "smoothing"), [(1, 0), (0.3, 0), (0, 0.1)])
def test_the_loss_and_its_gradient_are_masked_cross_entropy(form, trade_off, smoothing):
    torch.manual_seed(0)
    decoder = dk.Decoder(dk.parse_ontology("choice tag: a, b, c\nrule count(x: a(x)) <= 1"))
    logits, gold = torch.randn(6, 4, 3, dtype=torch.double, requires_grad=True), torch.randint(3, (6, 4))
    gold[0, 0], gold[1, 2] = -100, -1
    one_hot = torch.where(gold[..., None] < 0, -1, gold[..., None] == torch.arange(3))
    loss = dk.IML(decoder, trade_off, smoothing=smoothing)
    found = loss(logits, {"indices": gold, "one-hot": one_hot, "by name": {"tag": gold}}[form], lengths=[4] * 5 + [2])
    right = loss.decoded.choices["tag"] == gold
    assert right.any() and (loss.decoded.choices["tag"][:5] != logits[:5].argmax(2)).any()
    gold[gold < 0] = gold[5, 2:] = -100
    each = cross_entropy(logits.transpose(1, 2), gold, reduction="none", label_smoothing=smoothing)
    expected = (each * torch.where(right, trade_off, 1.0)).sum() / 6
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(total, logits)[0] for total in (found, expected)))


def test_a_choice_of_a_relation_counts_on_true_candidates_without_evidence():
    torch.manual_seed(0)
    ontology = dk.parse_ontology("concept arc has-a head: thing, dependent: thing\nchoice role of arc: near, far")
    pairs, mask = torch.randn(1, 3, 3, 3), torch.zeros(1, 3, 3, dtype=torch.bool)
    arcs, roles, known = torch.zeros(1, 3, 3), torch.full((1, 3, 3), -100), torch.full((1, 3, 3), -1)
    mask[0, 0] = arcs[0, 0, 1] = arcs[0, 1, 0] = arcs[0, 2, 0] = roles[0, 0, 1] = roles[0, 1, 0] = roles[0, 2, 0] = 1
    known[0, 2, 0], known[0, 2, 1] = 1, 0
    labels, context = {"arc": arcs, "role": roles}, {"candidates": mask, "known": {"arc": known}}
    found = dk.IML(dk.Decoder(ontology), 1)(torch.zeros(1, 3, 0), torch.zeros(1, 3, 0), pairs, labels, **context)
    binary = binary_cross_entropy_with_logits(pairs[0, 0, 1:, 0], torch.tensor([1.0, 0]), reduction="sum")
    chosen = cross_entropy(pairs[0, [0, 2], [1, 0], 1:], torch.tensor([1, 1]), reduction="sum")
    torch.testing.assert_close(found, binary + chosen)


def test_partly_known_labels_cost_the_probability_of_what_they_rule_out():
    logits = torch.tensor([[0.2, 0.3, 0.5]]).log()
    loss = dk.IML(dk.Decoder(dk.parse_ontology("choice tag: a, b, c")), 1)
    assert loss(logits, torch.tensor([[0, -1, -1]])).item() == pytest.approx(-np.log(0.8))


@pytest.mark.parametrize(
    ("context", "says"),
    [
        ({"attributes": {"place": [[1]]}}, "`place` must have an entry for each item of example 0"),
        ({"attributes": {"id": [[1, 2]]}}, "cannot hold `id`"),
        ({"attributes": [[1, 2]]}, "is a dict by name"),
        ({"fields": {"limit": 3}}, "an entry for each of the 1 examples"),
        ({"kinds": [["bolt", None]]}, "example 0: item 0: `bolt` is not a declared concept"),
        ({"known": {"digit": [[3, 0]]}}, "holds 3, and takes whole numbers up to 2"),
        ({"known": {"digit": [[np.inf, 0]]}}, "holds inf"),
        ({"known": {"digit": [0]}}, "must be .1, 2."),
        ({"known": {"digit": [[0, 0]], "digit=1": [[0, 0]]}}, "`digit=1` twice"),
        ({"known": {"digit": [["a", "b"]]}}, "an array of numbers"),
        ({"known": {"total": ["a"]}}, "not a number"),
        ({"known": {"arc": [[[1, 0], [0, 0]]]}}, "distinct items"),
        ({"known": [[0, 1]]}, "in a dict by name"),
        ({"candidates": np.ones((1, 2))}, "`candidates` must be .1, 2, 2."),
    ],
)
def test_bad_context_is_refused(decoder, context, says):
    with pytest.raises(dk.InputError, match=says):
        decoder.decode(np.zeros((1, 2, 6)), **context)


def test_bad_axes_labels_and_keywords_are_refused(ontology, decoder):
    with pytest.raises(dk.InputError, match="leaves out `thick`"):
        dk.Decoder(ontology, ["thin"])
    with pytest.raises(dk.InputError, match="reorders `style`"):
        dk.IML(dk.Decoder(ontology, ["thick", "thin"]))(torch.zeros(1, 2), torch.tensor([0]))
    with pytest.raises(dk.InputError, match="`mark`, which has no logit"):
        dk.IML(decoder)(torch.zeros(1, 6), {"mark": [1]})
    with pytest.raises(TypeError, match="kinds"):
        decoder.decode(np.zeros((1, 6)), kind=["mark"])


def test_an_empty_batch_decodes_to_nothing(decoder):
    assert decoder.decode(np.zeros((0, 2, 6)), np.zeros((0, 2, 2, 3))).choices["role"].shape == (0, 2, 2)
