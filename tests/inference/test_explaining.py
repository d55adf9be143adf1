"""Explanations, conflicts and concepts that can never hold, against enumeration."""

import copy
import math
import random

import pytest
from brute_force import BruteForce, true_atoms
from random_problems import random_ontology, random_record
from support import ilp_of, infer, ontology_of
from toy_task import ONTOLOGY

from domiknows_lite.inference.satisfiability import Satisfiability
from domiknows_lite.ontology.model import Ontology


def entry_of(record, concept, of, ontology):
    if ontology.arity(concept):
        return next(entry for entry in record["tuples"] if entry["of"] == of)
    return next(item for item in record["items"] if [item["id"]] == of)


def test_an_explanation_names_the_lines_and_the_stronger_score():
    items = [{"id": "a", "text": "Ada", "scores": {"person": 0.4, "firm": 0.6}}, {"id": "b", "scores": {"firm": 0.9}}]
    record = {"items": items, "tuples": [{"of": ["a", "b"], "scores": {"work_for": 0.9}}]}
    person, firm = infer(ONTOLOGY, [record], explained=True)[0]["explanations"]
    assert {told["line"] for told in firm["constraints"]} == {2, 3}
    assert firm["outweighed_by"] == [{"concept": "work_for", "of": ["a", "b"], "value": True, "score": 0.9}]
    assert firm["margin"] == pytest.approx(math.log(0.4 * 0.4 * 0.9 / (0.6 * 0.6 * 0.1)))
    assert person["text"].startswith('person(a "Ada") is true although it scored 0.4. Under `concept work_for has-a')


@pytest.mark.parametrize("seed", range(60))
def test_margins_and_conflicts_equal_enumeration(seed):
    rng = random.Random(seed)
    ontology = ontology_of(random_ontology(rng, rules=seed % 2))
    records = [random_record(rng, ontology, 7) for _ in range(3)]
    for record, result in zip(records, infer(ontology, records, explained=True), strict=True):
        if result["status"] == "infeasible":
            assert not can_hold(ontology, record, result["conflict"])
            for member in result["conflict"]:
                assert can_hold(ontology, record, [other for other in result["conflict"] if other is not member])
            continue
        truth, chosen = BruteForce(ontology, record), true_atoms(result)
        changed = {atom for atom in truth.decisions if (atom in chosen) != (truth.scores.get(atom, 0) > 0.5)}
        changed -= set(truth.known) - set(truth.scores)
        assert {(why["concept"], *why["of"]) for why in result["explanations"]} == changed
        for why in result["explanations"]:
            if (atom := (why["concept"], *why["of"])) not in truth.known:
                truth.known[atom] = not why["value"]
                assert result["objective"] - truth.best() == pytest.approx(why.get("margin", math.inf), abs=1e-7)
                assert why["constraints"]
                del truth.known[atom]


def can_hold(ontology, record, members):
    lines = {member["line"] for member in members if "line" in member}
    narrowed = Ontology(ontology.concepts, tuple(axiom for axiom in ontology.axioms if axiom.source.line in lines))
    bare = copy.deepcopy(record)
    for entry in bare["items"] + bare["tuples"]:
        entry.pop("kind", None)
        entry["known"] = {}
    for fact in (member for member in members if "concept" in member):
        if (
            entry_of(bare, fact["concept"], fact["of"], ontology)["known"].setdefault(fact["concept"], fact["value"])
            != fact["value"]
        ):
            return False
    return BruteForce(narrowed, bare).best() > -math.inf


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("partition thing: a, b\nconcept c\ndisjoint c, a\ndisjoint c, b", {"c": [1, 3, 4]}),
        ("concept a, b\nconcept b is-a a\nrule a(x) -> not b(x)", {"b": [2, 3]}),
        ("concept r has-a p: thing, q: thing\nrule forall x, y: r(x, y) -> not r(x, y)", {"r": [2]}),
        ("concept r has-a p: thing, q: thing\nrule not r(x, y)", {}),
        ("concept a, b\ndisjoint a, b\nrule a(x) -> exists y: b(y)\nrule b(x) -> x.size > 2", {}),
    ],
)
def test_a_concept_that_can_never_hold_is_explained_and_no_other_is_accused(text, causes):
    ilp = ilp_of(text)
    check = Satisfiability(ilp.constraints, ilp.solver)
    assert {name: [source.line for source in check.causes(name)] for name in check.unsatisfiable()} == causes
