"""Each objective on a choice, against torch's cross-entropy, enumeration or a formula by hand."""

from itertools import product
from math import log
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import examples_of, ilp_of
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.metrics.evaluation import local_labels
from domiknows_lite.learning.network import Scored
from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.custom import CustomObjective
from domiknows_lite.learning.objectives.iml import Iml
from domiknows_lite.learning.objectives.margin import Hinge
from domiknows_lite.learning.objectives.nll import Nll
from domiknows_lite.learning.objectives.self_training import SelfTraining

PLAIN = {"focal": 0, "smoothing": 0, "weights": {}}
TAGS = "choice tag: a, b, c\nrule count(x: a(x)) <= 1"
BREEDS = "choice breed of dog: collie, pug\nchoice sort: cat, dog"
"""The inner choice comes first, which must not matter."""


def step_of(ontology, items, **logits):
    """`logits` has, by the name of a choice or a concept, a row of `Scored.logits` for each item."""
    ilp = ilp_of(ontology)
    schema, records = ilp.constraints.schema, [{"items": [{"id": n} | item for n, item in enumerate(items)]}]
    frame = Frame(schema, examples_of(records))
    table, learned = torch.zeros(len(items), frame.items.width), np.zeros(frame.size, bool)
    for name, rows in logits.items():
        columns = schema.choices[name].members if name in schema.choices else [schema.column[name]]
        table[:, columns], frame.items.view(learned)[:, columns] = rows, True
    step = Step(Scored(Evidence(frame), torch.cat([table.flatten(), torch.zeros(1)]), learned, None), ilp, 10, 1)
    step.rescored = lambda: step.scored
    return step


def logs(*rows):
    return torch.tensor(rows).log()


def tagged(seed):
    torch.manual_seed(seed)
    logits, gold = torch.randn(4, 3).add(torch.tensor([1, 0, 0])).requires_grad_(), torch.randint(1, 3, (4,))
    gold[seed % 4] = 0
    return logits, gold, step_of(TAGS, [{"labels": ["abc"[n]]} for n in gold], tag=logits.log_softmax(1))


def best_tags(scores):
    return max(
        (tags for tags in product(range(3), repeat=4) if tags.count(0) <= 1), key=lambda t: scores[range(4), t].sum()
    )


def assert_same(found, expected, logits):
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits, retain_graph=True)[0] for loss in (found, expected)))


@pytest.mark.parametrize("seed", range(4))
def test_nll_and_iml_are_cross_entropy_with_one_mask_for_each_choice(seed):
    logits, gold, step = tagged(seed)
    each = cross_entropy(logits, gold, reduction="none")
    assert_same(Nll(**PLAIN)(step), each.sum(), logits)
    smooth = cross_entropy(logits, gold, reduction="sum", label_smoothing=0.2)
    assert_same(Nll(**PLAIN | {"smoothing": 0.2})(step), smooth, logits)
    weighted = cross_entropy(logits, gold, torch.tensor([3.0, 1, 1]), reduction="sum")
    assert_same(Nll(**PLAIN | {"weights": {"a": 3}})(step), weighted, logits)
    assert_same(Nll(**PLAIN | {"focal": 2})(step), each @ (1 - (-each).exp()) ** 2, logits)
    assert_same(Iml(0.25, **PLAIN)(step), each @ torch.where(torch.tensor(best_tags(logits)) == gold, 0.25, 1), logits)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("margin", [0, 1.5])
def test_the_hinge_has_one_margin_for_each_wrong_choice(seed, margin):
    logits, gold, step = tagged(seed)
    augmented = logits + margin * (torch.arange(3) != gold[:, None])
    expected = augmented[range(4), best_tags(augmented)].sum() - logits[range(4), gold].sum()
    assert_same(Hinge(margin)(step), expected, logits)


def test_a_users_binary_loss_becomes_cross_entropy():
    logits, gold, step = tagged(0)
    seen = []

    def loss(logits, labels, inferred):
        seen.append(inferred.tolist())
        return binary_cross_entropy_with_logits(logits, labels, reduction="sum")

    code = SimpleNamespace(definition=loss, options={}, guard=lambda call, *given, **named: call(*given, **named))
    assert_same(CustomObjective(code)(step), cross_entropy(logits, gold, reduction="sum"), logits)
    assert seen == [(torch.tensor(best_tags(logits)) == gold).tolist()]


@pytest.mark.parametrize(
    ("item", "nll", "hinge", "guess"),
    [
        ({"labels": [], "unknown": ["a", "b"]}, -log(0.5), 1 + log(0.5 / 0.3), -log(0.3)),
        ({"labels": [], "unknown": ["b", "c"]}, -log(0.8), 1 + log(0.2 / 0.5), -log(0.5)),
        ({"labels": [], "unknown": ["a", "b", "c"]}, 0, 0, -log(0.5)),
        ({"labels": ["b"], "unknown": ["c"]}, -log(0.3), 1 + log(0.5 / 0.3), 0),
        ({"labels": ["b"], "known": {"b": True}}, 0, 0, 0),
        ({"known": {"c": False}}, 0, 0, -log(0.3)),
        ({"labels": []}, 0, 0, 0),
    ],
)
def test_a_partly_known_choice(item, nll, hinge, guess):
    step = step_of(TAGS, [item], tag=logs([0.2, 0.3, 0.5]))
    assert Nll(**PLAIN)(step).item() == pytest.approx(nll, abs=1e-6)
    assert Hinge(1)(step).item() == pytest.approx(hinge, abs=1e-6)
    assert SelfTraining(0.5, constrained=True, **PLAIN)(step).item() == pytest.approx(nll + 0.5 * guess, abs=1e-6)


def test_a_choice_of_a_member_is_a_hierarchical_softmax():
    items = [{"labels": ["pug"]}, {"labels": ["cat"]}, {"labels": ["pug"], "kind": "dog"}]
    step = step_of(BREEDS, items, sort=logs([0.4, 0.6], [0.7, 0.3], [0.9, 0.1]), breed=logs([0.45, 0.55]))
    assert Nll(**PLAIN)(step).item() == pytest.approx(-log(0.6 * 0.55 * 0.7 * 0.55))
    view, column = step.frame.items.view, step.frame.schema.column
    assert view(step.scored.probabilities().numpy())[:, column["pug"]] == pytest.approx([0.33, 0.165, 0.55])
    assert view(step.scored.log_odds)[0, column["pug"]] == pytest.approx(log(0.33 / 0.67))
    names = np.array(step.frame.schema.names[0])
    local = [set(names[row]) - {"thing"} for row in view(local_labels(step.scored))]
    assert local == [{"dog", "pug"}, {"cat"}, {"dog", "pug"}]
    assert view(step.inferred.labels)[0, column["cat"]]  # 0.4 is more than 0.6 × 0.55


def test_a_choice_of_a_yes_no_concept_adds_nothing_where_that_is_false():
    step = step_of(
        "concept dog\nchoice breed of dog: collie, pug",
        [{"labels": ["collie"]}, {"labels": []}],
        dog=torch.tensor([[0.8], [0.3]]).logit(),
        breed=logs([0.25, 0.75]),
    )
    assert Nll(**PLAIN)(step).item() == pytest.approx(-log(0.8 * 0.25 * 0.7))
    collie = step.frame.items.view(step.scored.probabilities().numpy())[:, step.frame.schema.column["collie"]]
    assert collie == pytest.approx([0.2, 0.075])


def test_a_concept_that_is_only_implied_has_its_choice_made_locally():
    ontology = "concept pet, dog\nconcept dog is-a pet\nchoice home of pet: flat, farm"
    step = step_of(ontology, [{}, {}], dog=torch.tensor([[1.0], [-1.0]]), home=logs([0.4, 0.6]))
    names = np.array(step.frame.schema.names[0])
    local = [set(names[row]) - {"thing"} for row in step.frame.items.view(local_labels(step.scored))]
    assert local == [{"dog", "pet", "farm"}, set()]
