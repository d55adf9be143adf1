import numpy as np
import pytest
import torch
from brute_force import BruteForce
from toy_task import ONTOLOGY

import domiknows_lite as dk


@pytest.fixture
def decoder():
    return dk.Decoder(dk.parse_ontology(ONTOLOGY), ["firm", "person"])


@pytest.mark.parametrize("seed", range(5))
def test_a_padded_batch_decodes_as_enumeration_does(decoder, seed):
    torch.manual_seed(seed)
    logits, pairs, lengths = torch.randn(3, 3, 2).double(), 2 * torch.randn(3, 3, 3, 1).double(), [3, 0, 2]
    logits[1] = pairs[1] = torch.nan
    decoded = decoder.decode(logits, pairs, torch.tensor(lengths))
    assert decoded.status == ["optimal"] * 3
    for e, size in enumerate(lengths):
        items = [
            {"id": i, "scores": dict(zip(decoder.concepts, logits[e, i].sigmoid().tolist(), strict=True))}
            for i in range(size)
        ]
        tuples = [
            {"of": [i, j], "scores": {"work_for": pairs[e, i, j].sigmoid().item()}}
            for i in range(size)
            for j in range(size)
            if i != j
        ]
        truth = BruteForce(dk.parse_ontology(ONTOLOGY), {"items": items, "tuples": tuples})
        chosen = {(decoder.concepts[c], i) for i, c in decoded.labels[e].nonzero().tolist()}
        chosen |= {("work_for", i, j) for i, j, _ in decoded.relation_labels[e].nonzero().tolist()}
        assert truth.objective(chosen) == pytest.approx(truth.best())


def test_arrays_come_back_as_arrays(decoder):
    assert decoder.decode(np.array([[1.0, 2.0], [-1.0, -2.0]])).labels.tolist() == [[False, True], [False, False]]


def test_iml_of_one_is_binary_cross_entropy_without_the_padding(decoder):
    torch.manual_seed(0)
    logits, pairs = torch.randn(1, 3, 2), torch.randn(1, 3, 3, 1)
    loss = dk.IML(decoder, 1)(logits, torch.zeros(1, 3, 2), pairs, torch.zeros(1, 3, 3, 1), lengths=[2])
    real = torch.cat([logits[0, :2].flatten(), pairs[0, 0, 1], pairs[0, 1, 0]])
    assert loss.item() == pytest.approx(torch.nn.functional.softplus(real).sum().item())


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([np.zeros((2, 5))], "must be .examples, 2."),
        ([np.array([[0, 0], [0, np.nan]])], "example 1 hold NaN"),
        ([np.zeros((1, 2, 2)), np.zeros((1, 2, 1))], "must be .1, 2, 2, 1."),
        ([np.zeros((1, 2, 2)), None, [3]], "`lengths` must be"),
    ],
)
def test_bad_logits_are_refused(decoder, arguments, says):
    with pytest.raises(dk.InputError, match=says):
        decoder.decode(*arguments)


def test_two_ontologies_in_one_process_share_nothing_and_records_stay_as_they_were():
    record = {"items": [{"id": 0, "scores": {"a": 0.9, "b": 0.8}}]}
    ontologies = [dk.parse_ontology(text) for text in ("concept a, b\ndisjoint a, b", "concept a, b")]
    assert [next(dk.infer(own, [record]))["items"][0]["labels"] for own in ontologies] == [["a"], ["a", "b"]]
    assert record == {"items": [{"id": 0, "scores": {"a": 0.9, "b": 0.8}}]}


def test_records_may_hold_tuples_and_numpy_values():
    items = [{"id": number, "scores": {"person": np.float32(0.4)}} for number in np.arange(2)]
    record = {"items": items, "tuples": [{"of": (0, 1), "scores": {"work_for": torch.tensor(0.9)}}]}
    assert next(dk.infer(dk.parse_ontology(ONTOLOGY), [record]))["tuples"][0]["labels"] == ["work_for"]
