"""`Decoder.distribution` and `Likelihood`, against torch's autograd over a list of the labellings."""

import itertools
import math
import os
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from enumerated import Enumerated
from random_terms import RandomLanguage
from support import ontology_of

import domiknows_lite as dk
from domiknows_lite.inference.circuits import compiler
from domiknows_lite.learning import counting

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 25)))
DIGITS = "choice digit: 0..9\nvalue total = sum(x: x.place * digit(x))"
BIO = "choice tag: O, B, I\nrule I(y) -> exists x: x.index + 1 == y.index and not O(x)"
TREE = """concept arc has-a head: thing, dependent: thing
acyclic arc
rule count(h: arc(h, d)) <= 1
rule count(h, d: arc(h, d)) == count(w: thing(w)) - 1"""


class Listed:
    """One example of `size` items with random logits on every decision, and each valid labelling's log-weight."""

    def __init__(self, text, size, seed=0, attributes=None, fields=None):
        self.ontology, generator = ontology_of(text), torch.Generator().manual_seed(seed)
        self.decoder, attributes, fields = dk.Decoder(self.ontology), attributes or {}, fields or {}
        names = [self.decoder.concepts, self.decoder.relations][: 1 + bool(self.decoder.relations)]
        shapes = [(1, *[size] * (1 + n), len(of)) for n, of in enumerate(names)]
        self.logits = [torch.randn(s, generator=generator, dtype=torch.double, requires_grad=True) for s in shapes]
        self.context = {
            "attributes": {n: [by] for n, by in attributes.items()},
            "fields": {n: [v] for n, v in fields.items()},
        }
        items = [{"id": n, "index": n} | {name: by[n] for name, by in attributes.items()} for n in range(size)]
        tuples = [{"of": [*of]} for of in itertools.permutations(range(size), 2) if names[1:]]
        self.cells, if_true, if_false = {}, {}, 0
        for entry in items + tuples:
            of = entry.get("of", [entry.get("id")])
            row, concepts = self.logits[len(of) - 1][(0, *of)], names[len(of) - 1]
            entry["scores"] = dict.fromkeys(concepts, 0.5)
            for place, name in enumerate(concepts):
                self.cells[name, *of] = len(of) - 1, (0, *of, place)
                if choice := self.ontology.choice_of.get(name):
                    if_true[name, *of] = row[place] - row[[concepts.index(m) for m in choice.members]].logsumexp(0)
                else:
                    if_true[name, *of], if_false = row[place], if_false - torch.nn.functional.softplus(row[place])
        self.truth = truth = Enumerated(self.ontology, {"items": items, "tuples": tuples} | fields)
        self.labellings = list(truth.weights)
        soft = [axiom for axiom in self.ontology.axioms if getattr(axiom, "weight", None)]
        costs = [sum(a.weight * truth.times_broken(a, true | truth.given) for a in soft) for true in self.labellings]
        weights = [if_false + sum(map(if_true.get, true)) - c for true, c in zip(self.labellings, costs, strict=True)]
        self.weights = torch.stack([torch.as_tensor(w, dtype=torch.double) for w in weights]) if weights else None

    def distribution(self):
        return self.decoder.distribution(*self.logits, **self.context)

    def arrays(self, true, unknown=()):
        arrays = [torch.zeros(logits.shape, dtype=torch.long) for logits in self.logits]
        for atom, (axis, cell) in self.cells.items():
            arrays[axis][cell] = -1 if atom in unknown else atom in true
        return arrays

    def atoms(self, arrays):
        return frozenset(atom for atom, (axis, cell) in self.cells.items() if arrays[axis][cell])

    def assert_same(self, found, wanted):
        torch.testing.assert_close(found.sum(), wanted, rtol=1e-7, atol=1e-7)
        gradients = (
            torch.autograd.grad(v, self.logits, retain_graph=True, materialize_grads=True)
            for v in (found.sum(), wanted)
        )
        torch.testing.assert_close(*gradients, rtol=1e-6, atol=1e-7)


def random_example(seed):
    rng = random.Random(seed)
    while True:
        language = RandomLanguage(rng, "small")
        if 2 * len(ontology_of(language.text).concepts) <= 10:
            attributes = {"n": [language.number(rng) for _ in "ab"], "at": [0, 1], "tag": ["a", "b"]}
            listed = Listed(language.text, 2, seed, attributes, {"limit": language.number(rng)})
            if len(listed.labellings) > 2:
                return listed


def assert_equals_the_list(listed, monkeypatch):
    found, logs, rng = listed.distribution(), listed.weights.log_softmax(0), random.Random(0)
    listed.assert_same(found.log_partition, listed.weights.logsumexp(0))
    listed.assert_same(found.entropy, -(logs.exp() @ logs))
    probes = [torch.randn_like(logits) for logits in listed.logits]
    probed = [
        sum((a * p).sum() for a, p in zip(listed.arrays(true), probes, strict=True)) for true in listed.labellings
    ]
    marginals = zip((found.marginals, found.relation_marginals), probes, strict=False)
    listed.assert_same(sum((chances * probe).sum() for chances, probe in marginals), logs.exp() @ torch.stack(probed))
    gold = rng.choice(listed.labellings)
    values = {name: float(v) for name, v in listed.truth.values(gold).items() if v is not None}
    for unknown, told in [((), {}), (rng.sample([*listed.cells], len(listed.cells) // 2), {}), (listed.cells, values)]:
        agrees = [
            (true ^ gold) <= set(unknown) and all(listed.truth.values(true)[name] == v for name, v in told.items())
            for true in listed.labellings
        ]
        labels, wanted = listed.arrays(gold, unknown), logs[torch.tensor(agrees)].logsumexp(0)
        told = {name: [number] for name, number in told.items()}
        listed.assert_same(found.log_prob(*labels, values=told), wanted)
        arguments = [array for pair in zip(listed.logits, labels, strict=True) for array in pair]
        for devices in (["cpu"], []):  # by NumPy, and by torch as on any other device
            monkeypatch.setattr(counting, "_DEVICES_FOR_NUMPY", devices)
            listed.assert_same(dk.Likelihood(listed.decoder)(*arguments, values=told, **listed.context), -wanted)
    k = min(3, len(logs))
    torch.testing.assert_close(found.kmax(k)[:, 0], logs.detach().topk(k).values)
    best = found.topk(k)
    torch.testing.assert_close(found.log_prob(*best if listed.logits[1:] else [best]), found.kmax(k))


def assert_draws_follow_the_list(listed, most_error=0.04):
    torch.manual_seed(0)
    drawn = listed.distribution().sample(3000)
    drawn = [array.numpy() for array in (drawn if listed.logits[1:] else [drawn])]
    sets = [listed.atoms(arrays) for arrays in zip(*drawn, strict=True)]
    assert set(sets) <= set(listed.labellings)
    shares = [sets.count(true) / len(sets) for true in listed.labellings]
    assert shares == pytest.approx(listed.weights.softmax(0).tolist(), abs=most_error)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_random_ontologies(seed, monkeypatch):
    assert_equals_the_list(listed := random_example(seed), monkeypatch)
    assert_draws_follow_the_list(listed)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        (BIO + "\nrule B(x) -> not B(y) weight 0.7", 3),
        ("concept a\n" + TREE, 3),
        ("concept animal\nchoice species of animal: cat, dog\nchoice breed of dog: collie, poodle", 2),
    ],
)
def test_chains_trees_and_hierarchies(text, size, monkeypatch):
    assert_equals_the_list(listed := Listed(text, size), monkeypatch)
    assert_draws_follow_the_list(listed)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_figures_first_read_without_gradients_keep_theirs(mode):
    listed = Listed("concept a\nconcept r has-a x: a, y: a", 2)
    found, fresh = listed.distribution(), listed.distribution()
    for name in ("log_partition", "marginals", "relation_marginals", "entropy"):
        with mode():
            assert found.exact == [True] and getattr(found, name).isfinite().all()
        listed.assert_same(getattr(found, name), getattr(fresh, name).sum())


@pytest.mark.slow
def test_past_the_budget_draws_and_gradients_are_estimates(monkeypatch, caplog):
    monkeypatch.setattr(compiler, "MOST_STEPS", 0)
    monkeypatch.setattr(compiler, "STEPS_PER_ATOM", 0)
    listed = Listed(BIO, 3)
    assert listed.distribution().exact == [False] and 0 < listed.distribution().standard_error < 0.05
    assert_draws_follow_the_list(listed, 0.06)
    loss, gold = dk.Likelihood(listed.decoder), listed.labellings[3]
    loss(listed.logits[0].expand(60, -1, -1), listed.arrays(gold)[0].expand(60, -1, -1)).backward()
    (wanted,) = torch.autograd.grad(-listed.weights.log_softmax(0)[3], listed.logits)
    torch.testing.assert_close(listed.logits[0].grad, wanted, atol=0.08, rtol=0)
    assert len(loss.estimated) == 60 and caplog.text.count("is estimated") == 1


@pytest.mark.parametrize("digits", [1, 3, 15])
@pytest.mark.parametrize("batch", [3, 20])
def test_sums_share_a_circuit_and_equal_a_convolution(digits, batch, monkeypatch):
    compiled = []
    monkeypatch.setattr(
        compiler._Compiler, "root", lambda *a, real=compiler._Compiler.root: compiled.append(1) or real(*a)
    )
    rng = np.random.default_rng(digits)
    logits, places = rng.normal(size=(batch, 2 * digits, 10)), np.tile(10 ** np.arange(digits), (batch, 2))
    totals = (rng.integers(10, size=places.shape) * places).sum(axis=1)
    found = (
        dk.Decoder(ontology_of(DIGITS)).distribution(logits, attributes={"place": places}).log_prob({"total": totals})
    )
    for row, total, log_prob in zip(torch.tensor(logits).softmax(2).numpy(), totals.tolist(), found, strict=True):
        carries = np.array([1.0, 0])
        for place in range(digits):
            column = np.convolve(np.convolve(row[place], row[digits + place]), carries)
            carries = column[total // 10**place % 10 :: 10]
        assert log_prob == pytest.approx(math.log(carries[total // 10**digits]))
    assert len(compiled) == 2  # one digit alone, and the sum


def test_a_batch_of_many_shapes_equals_each_example_alone():
    decoder, lengths = (
        dk.Decoder(ontology_of(DIGITS + "\nrule digit(x) != digit(y) weight 0.5")),
        [0, 1, 3, 2, 3] + [1] * 9,
    )
    logits, totals = torch.randn(14, 3, 10, dtype=torch.double), [0, 7, 104, 33, 999, *range(9)]

    def figures(part):
        places = {"place": [[1, 10, 100]] * len(lengths[part])}
        found = decoder.distribution(logits[part], None, lengths[part], attributes=places)
        return (
            found.log_partition,
            found.entropy,
            found.marginals,
            found.log_prob({"total": totals[part]}),
            found.kmax(3).T,
        )

    alone = zip(*(figures(slice(n, n + 1)) for n in range(14)), strict=True)
    torch.testing.assert_close(figures(slice(None)), [torch.cat(figure) for figure in alone])


def test_labels_that_nothing_matches_are_left_out(caplog):
    loss, logits = dk.Likelihood(dk.Decoder(ontology_of(DIGITS))), torch.zeros(4, 2, 10, requires_grad=True)
    for _ in range(2):
        value = loss(logits, values={"total": [19, 1, 2.5, math.nan]}, attributes={"place": torch.ones(4, 2)})
    value.backward()
    assert value.item() == pytest.approx(-math.log(0.02) / 4)
    assert loss.left_out == [0, 2] and caplog.text.count("no valid labelling matches") == 1
    assert logits.grad.abs().sum((1, 2)).gt(1e-6).tolist() == [False, True, False, False]


@pytest.mark.parametrize("text", ["concept b\nconcept a is-a b", "concept a, b\nrule a(x) -> b(x)"])
def test_a_false_label_of_a_concept_without_logits_counts(text):
    found = dk.Decoder(ontology_of(text), ["a"]).distribution(np.full((3, 1), math.log(3)))
    assert np.exp(found.log_prob({"a": [-1, 1, 0], "b": [0, 0, 0]})) == pytest.approx([0.25, 0, 0.25])


def test_a_false_label_contradicts_what_is_known_but_not_a_kind():
    decoder, logits = dk.Decoder(ontology_of("concept a, b"), ["a"]), np.zeros((3, 1))
    found = decoder.distribution(logits, known={"b": [1, 1, -1]}, kinds=[None, None, "b"])
    assert np.exp(found.log_prob({"a": [1, 1, 1], "b": [1, 0, 0]})) == pytest.approx([0.5, 0, 0.5])


def test_evidence_kinds_and_an_infeasible_example():
    decoder = dk.Decoder(ontology_of("concept animal\npartition animal: cat, dog"))
    known = torch.tensor([[-1, -1, -1], [-1, 0, -1], [0, 1, -1]])
    found = decoder.distribution(torch.zeros(3, 3), kinds=["animal", None, None], known=known)
    assert found.log_partition.exp().tolist() == pytest.approx([0.5, 0.25, 0])
    assert found.marginals.flatten().tolist() == pytest.approx([1, 0.5, 0.5, 0.5, 0, 0.5, 0, 0, 0])
    assert found.kmax(3).exp().T.flatten().tolist() == pytest.approx([0.5, 0.5, 0] * 2 + [0] * 3)
    assert found.sample(5)[:, 0, 0].all() and not found.topk(3)[2].any()


@pytest.mark.parametrize("examples", [1, 2])
def test_log_prob_takes_what_topk_and_sample_give(examples):
    decoder = dk.Decoder(ontology_of("concept a\nconcept r has-a x: a, y: a"))
    torch.manual_seed(0)
    found = decoder.distribution(torch.randn(examples, 2, 1), torch.randn(examples, 2, 2, 1))
    labels, relation_labels = best = found.topk(4)
    torch.testing.assert_close(found.log_prob(best), found.kmax(4))
    assert found.log_prob(found.sample(3)).isfinite().tolist() == [[True] * examples] * 3
    torch.testing.assert_close(found.log_prob(None, relation_labels)[3], found.log_prob(None, relation_labels[3]))
    assert found.log_prob(labels[:0], relation_labels[:0]).shape == (0, examples)
    with pytest.raises(dk.InputError, match="`labels` hold 4 labellings, and `relation_labels` 2"):
        found.log_prob(labels, relation_labels[:2])


def test_a_batch_without_examples_has_empty_figures():
    found = dk.Decoder(ontology_of(BIO)).distribution(np.zeros((0, 2, 3)))
    assert (found.topk(2).shape, found.sample(2).shape, found.kmax(2).shape) == ((2, 0, 2, 3), (2, 0, 2, 3), (2, 0))


def test_a_changed_context_is_read_again():
    decoder, places = dk.Decoder(ontology_of(DIGITS)), np.array([[1, 1]])
    chances = []
    for places[0, 1] in (1, 10):
        chances += [
            *np.exp(decoder.distribution(np.zeros((1, 2, 10)), attributes={"place": places}).log_prob({"total": [9]}))
        ]
    assert chances == pytest.approx([0.1, 0.01])


def test_decimals_in_32_bits_are_the_decimals_that_were_written():
    decoder, places = dk.Decoder(ontology_of(DIGITS)), torch.tensor([[0.1, 0.2, 0.3]])
    assert decoder.decode(torch.zeros(1, 3, 10), attributes={"place": places}, known={"total": [0.6]}).status == [
        "optimal"
    ]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_infinite_logits_and_low_precision_stay_finite(dtype):
    logits = torch.tensor([[[0, -math.inf, 60], [math.inf, 0, 1]]], dtype=dtype, requires_grad=True)
    (loss := dk.Likelihood(dk.Decoder(ontology_of(BIO)))(logits, torch.tensor([[0, 1]]))).backward()
    assert loss.isfinite() and logits.grad.isfinite().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda found: found.topk(0), "`k` is a whole number from 1 to 10,000"),
        (lambda found: found.sample(2.5), "`n` is a whole number"),
        (lambda found: found.log_prob({"totl": [1]}), "Did you mean `total`"),
        (lambda found: found.log_prob(values={"total": [1, 2]}), "`total` must be 1 numbers"),
        (lambda found: found.log_prob(None, [[0]]), "need `relation_logits`"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(dk.InputError, match=message):
        call(dk.Decoder(ontology_of(DIGITS)).distribution(np.zeros((1, 2, 10)), attributes={"place": [[1, 1]]}))


@pytest.mark.parametrize("loss", [dk.IML, dk.Likelihood])
def test_a_loss_needs_a_decoder_and_tensors(loss):
    with pytest.raises(dk.InputError, match="`decoder` is a Decoder, not Ontology"):
        loss(ontology := ontology_of("concept a\nconcept r has-a x: a, y: a"))
    loss, items, pairs = loss(dk.Decoder(ontology)), torch.zeros(1, 2, 1), torch.zeros(1, 2, 2, 1)
    with pytest.raises(dk.InputError, match="`logits` must be a torch tensor"):
        loss(items.numpy(), items)
    with pytest.raises(dk.InputError, match="`relation_logits` must be a torch tensor"):
        loss(items, items, pairs.tolist(), pairs)


@pytest.mark.slow
def test_arrays_need_no_torch():
    code = """import sys, domiknows_lite as dk
ontology = dk.parse_ontology("partition thing: a, b")
found = dk.Decoder(ontology).distribution([[0.0, 0.0]])
assert found.marginals.tolist() == [[0.5, 0.5]] and found.sample(2).shape == found.topk(2).shape == (2, 1, 2)
assert next(dk.infer(ontology, [{"items": [{"id": 0, "scores": {"a": 0.6}}]}], marginals=True, top=2))["exact"]
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_gives_the_same_likelihood():
    loss, logits, labels = (
        dk.Likelihood(dk.Decoder(ontology_of(BIO))),
        torch.randn(9, 4, 3),
        torch.randint(-1, 2, (9, 4)),
    )
    torch.testing.assert_close(loss(logits.cuda(), labels.cuda()).cpu(), loss(logits, labels))
