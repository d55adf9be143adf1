"""The graph's answers against a plain closure, in whatever order they are asked for."""

import random

import networkx as nx
import pytest

import domiknows_lite as dk
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import THING, Concept, Disjoint, IsA, Ontology


@pytest.mark.parametrize("seed", range(40))
def test_each_answer_follows_from_the_closure(seed):
    draw, names = random.Random(seed), [THING, *"abcdefghij"]
    links = [(draw.choice(names), draw.choice(names)) for _ in range(draw.randrange(14))]
    groups = [tuple(draw.sample(names, draw.randint(2, 3))) for _ in range(draw.randrange(3))]
    axioms = (*(IsA(*link, None) for link in links), *(Disjoint(group, None) for group in groups))
    graph = ConstraintGraph(Ontology(tuple(map(Concept, names[1:])), axioms))
    closure = nx.DiGraph([*links, *((name, THING) for name in names)])
    above = {name: nx.descendants(closure, name) | {name} for name in names}

    def exclusive(one, other):
        return any(a != b and a in above[one] and b in above[other] for g in groups for a in g for b in g)

    for name in draw.sample(names, len(names)):
        assert graph.ancestors(name) == [other for other in names if other in above[name]]
        assert graph.descendants(name) == [other for other in names if other != name and name in above[other]]
        assert graph.ruled_out(name) == [o for o in names if exclusive(name, o) and o not in above[name]]
        other = draw.choice(names)
        assert graph.implies(name, other) == (other in above[name])
        assert graph.exclusive(name, other) == exclusive(name, other)
    assert graph.unsatisfiable == [name for name in names if exclusive(name, name)]


def test_inference_on_a_taxonomy_makes_no_set_of_ancestors(monkeypatch):
    monkeypatch.delattr(ConstraintGraph, "_close")
    ontology = dk.parse_ontology("concept pet, car\nconcept cat is-a pet\nconcept van is-a car\ndisjoint pet, car")
    (result,) = dk.infer(ontology, [{"items": [{"id": 0, "kind": "pet", "scores": {"cat": 0.9, "van": 0.99}}]}])
    assert result["items"][0]["labels"] == ["cat"]
