"""NLL and IML against Table 1 of Guo et al., worked by hand."""

from math import log

import pytest
import torch
from support import examples_of, ilp_of

import domiknows_lite as dk
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.learning.network import Scored
from domiknows_lite.learning.objectives.base import Step
from domiknows_lite.learning.objectives.iml import Iml
from domiknows_lite.learning.objectives.nll import Nll

# Evidence for `off` or `on` sets what inference says of q, whatever q scores.
ONTOLOGY = "concept q, on, off\nconcept on is-a q\ndisjoint q, off"
PLAIN = {"focal": 0, "smoothing": 0, "weights": {}}

TABLE_1 = [
    # gold, score, inferred, NLL, IML
    (1, 0.9, 0, -log(0.9), -log(0.9)),
    (1, 0.9, 1, -log(0.9), 0),
    (0, 0.2, 0, -log(0.8), 0),
    (0, 0.2, 1, -log(0.8), -log(0.8)),
    (0, 0.9, 0, -log(0.1), 0),
    (0, 0.9, 1, -log(0.1), -log(0.1)),
    (1, 0.2, 0, -log(0.2), -log(0.2)),
    (1, 0.2, 1, -log(0.2), 0),
]


def loss_and_gradient(objective, gold, score, inferred, known=None):
    ilp = ilp_of(ONTOLOGY)
    item = {"id": 0, "labels": ["q"] * gold, "known": known or {"on" if inferred else "off": True}}
    frame = Frame(ilp.constraints.schema, examples_of([{"items": [item]}]))
    logit = torch.tensor(score).logit().requires_grad_()
    learned = torch.arange(frame.size) == frame.schema.column["q"]
    loss = objective(Step(Scored(Evidence(frame), learned * logit, learned.numpy(), None), ilp, 1, 0))
    loss.backward()
    return loss.item(), logit.grad.item()


@pytest.mark.parametrize(("gold", "score", "inferred", "nll", "iml"), TABLE_1)
@pytest.mark.parametrize("trade_off", [0, 0.6, 1])
def test_table_1(gold, score, inferred, nll, iml, trade_off):
    value = trade_off * nll + (1 - trade_off) * iml
    expected = pytest.approx((value, value / nll * (score - gold)), abs=1e-6)
    assert loss_and_gradient(Nll(**PLAIN), gold, score, inferred) == pytest.approx((nll, score - gold), abs=1e-6)
    assert loss_and_gradient(Iml(trade_off, **PLAIN), gold, score, inferred) == expected

    logits = torch.tensor(
        [[log(score / (1 - score)), 15 * (2 * inferred - 1), 15 * (1 - 2 * inferred)]], requires_grad=True
    )
    loss = dk.IML(dk.Decoder(dk.parse_ontology(ONTOLOGY)), trade_off)(logits, torch.tensor([[gold, -1, -1]]))
    loss.backward()
    assert (loss.item(), logits.grad[0, 0].item()) == expected


def test_focal_loss_smoothing_and_weights():
    focal = loss_and_gradient(Iml(0.5, **PLAIN | {"focal": 2}), 1, 0.2, 1)
    assert focal == pytest.approx((0.5 * 0.64 * -log(0.2), 0.5 * (2 * 0.64 * 0.2 * log(0.2) - 0.8**3)))
    smooth = loss_and_gradient(Nll(**PLAIN | {"smoothing": 0.1}), 0, 0.9, 1)
    assert smooth == pytest.approx((-0.05 * log(0.9) - 0.95 * log(0.1), 0.9 - 0.05))
    weighted = Nll(**PLAIN | {"weights": {"q": 3}})
    assert [loss_and_gradient(weighted, gold, 0.2, 1)[0] for gold in (1, 0)] == pytest.approx(
        [-3 * log(0.2), -log(0.8)]
    )


def test_where_inference_has_no_answer_iml_is_nll():
    assert loss_and_gradient(Iml(0, **PLAIN), 1, 0.9, 1, {"on": True, "off": True})[0] == pytest.approx(-log(0.9))
