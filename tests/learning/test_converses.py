"""A pair of a symmetric or inverse relation needs to be written only one way round."""

import numpy as np
import pytest
from support import examples_of, ilp_of, ontology_of

import domiknows_lite as dk
from domiknows_lite.grounding.converses import converses_of
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.runs.label_survey import violations_in

RELATIONS = "concept r has-a a: thing, b: thing\nconcept s has-a a: thing, b: thing\n"
SYMMETRIC, INVERSE = "rule r(x, y) -> r(y, x)", "rule r(x, y) <-> s(y, x)"


def record(*tuples, size=2):
    return {"items": [{"id": n, "labels": []} for n in range(size)], "tuples": list(tuples)}


@pytest.mark.parametrize(
    ("rules", "backward"),
    [
        (SYMMETRIC, {"r": {"r"}}),
        ("rule not r(b, a) or r(a, b)", {"r": {"r"}}),
        ("rule forall x, y: r(x, y) -> s(y, x)", {"r": {"s"}}),
        (INVERSE, {"r": {"s"}, "s": {"r"}}),
        (f"concept t is-a r\n{SYMMETRIC}", {"r": {"r"}, "t": {"r"}}),
        (SYMMETRIC + " weight 2", {}),
        ("rule r(x, y) -> not r(y, x)", {}),
        ("rule r(x, y) -> s(x, y)", {}),
        ("rule r(x, y) and x.index < y.index -> r(y, x)", {}),
    ],
)
def test_only_a_hard_rule_of_just_that_form_gives_a_converse(rules, backward):
    names = (schema := Schema(ontology_of(RELATIONS + rules))).names[2]
    assert {names[r]: {names[s] for s in others} for r, others in converses_of(schema).backward.items()} == backward


@pytest.mark.parametrize(("rule", "converse"), [(SYMMETRIC, "r"), (INVERSE, "s")])
def test_infer_keeps_a_pair_that_is_listed_one_way(rule, converse):
    given = record({"of": [0, 1], "scores": {"r": 0.99}}, {"of": [0, 2], "scores": {"r": 0.1}}, size=3)
    (result,) = dk.infer(ontology_of(RELATIONS + rule), [given], marginals=True)
    assert [(one["of"], one["labels"]) for one in result["tuples"]] == [
        ([0, 1], ["r"]),
        ([0, 2], []),
        ([1, 0], [converse]),
    ]
    assert result["tuples"][0]["marginals"]["r"] == pytest.approx(0.99)


def test_an_added_pair_is_open_only_to_what_the_converse_needs():
    text = f"{RELATIONS}{SYMMETRIC}\npartition r: near, far\nconcept minor\nrule minor(x) -> exists y: s(x, y)"
    given = record({"of": [0, 1], "scores": {"r": 0.9, "near": 0.9, "s": 0.01}})
    given["items"][1]["scores"] = {"minor": 0.9}
    (result,) = dk.infer(ontology_of(text), [given], explain=True)
    assert result["items"][1]["labels"] == []
    assert result["tuples"][1]["labels"] in (["near", "r"], ["far", "r"])


def test_a_decoder_completes_its_mask_and_its_evidence():
    decoder, mask = dk.Decoder(ontology_of(RELATIONS + SYMMETRIC), [], ["r"]), np.array([[[0, 1], [0, 0]]])
    answer = decoder.decode(np.zeros((1, 2, 0)), 3.0 * mask[..., None], candidates=mask)
    assert answer.relation_labels[0, ..., 0].tolist() == [[False, True], [True, False]]
    assert decoder.decode(np.zeros((1, 2, 0)), relation_known={"r": 2 * mask - 1}).status == ["optimal"]


@pytest.mark.parametrize("rule", [SYMMETRIC, INVERSE])
def test_gold_that_is_written_one_way_breaks_nothing(rule):
    records = [record({"of": [0, 1], "labels": ["r"]}), record({"of": [0, 1], "known": {"r": True}})]
    assert not list(violations_in(ilp_of(RELATIONS + rule).constraints, examples_of(records)))


def test_a_pair_that_is_no_candidate_is_missed_once_and_an_unknown_pair_is_unknown_both_ways():
    both = {"of": [0, 1], "labels": ["r"]}, {"of": [1, 0], "labels": ["r"]}
    examples = examples_of([record(*both, {"of": [1, 2], "labels": [], "unknown": ["r"]}, size=3)])
    frame = Frame(Schema(ontology_of(RELATIONS + SYMMETRIC)), examples, [{2: np.array([[1, 2], [2, 1], [0, 2]])}])
    gold = Gold(Evidence(frame))
    assert (gold.missed, frame.tables[2].view(gold.counted)[:, 0].tolist()) == ({"r": 1}, [False, False, True])


@pytest.mark.slow
@pytest.mark.parametrize("candidates", ["", ", candidates = listed"])
@pytest.mark.parametrize(("rule", "learned"), [(SYMMETRIC, "r"), (INVERSE, "r"), (INVERSE, "r, s")])
def test_a_declaration_changes_neither_the_support_nor_the_score(rule, learned, candidates, tmp_path):
    words = [("Ada", "met", "Bo"), ("Bo", "met", "Cy"), ("Cy", "met", "Ada")] * 2
    records = [
        {
            "items": [{"id": n, "text": word, "labels": []} for n, word in enumerate(three)],
            "tuples": [{"of": [0, 2], "labels": ["r"]}, {"of": [0, 1], "labels": []}],
        }
        for three in words
    ]
    training = "train with nll, epochs = 25, batch = 6, optimizer = adam(lr = 0.03)"
    text = f"{RELATIONS}{rule}\nlearn {learned} with mlp(bilstm(embedding(), hidden = 8){candidates})\n{training}"
    metrics = dk.run(text=text, data={"train": records}, out=tmp_path / "run").metrics
    assert (metrics["inferred"]["r"]["support"], metrics["inferred"]["r"]["f1"]) == (6, 1)
    assert metrics["averages"]["inferred"]["relations"]["macro_f1"] == 1
