"""The drawing is well-formed, shows every fact of a small graph, and stays bounded on a large one."""

import random
from itertools import combinations, pairwise
from xml.etree import ElementTree

from owl.samples import ROOT, compiled

from domiknows_lite.ontology.drawing import graph_svg
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import Concept, Disjoint, IsA, Ontology
from domiknows_lite.ontology.outline import MAX_ROWS, links, outline
from domiknows_lite.owl.reading import read_owl

SVG = "{http://www.w3.org/2000/svg}"


def drawn(ontology):
    root = ElementTree.fromstring(graph_svg(ConstraintGraph(ontology)))
    return root, [text.text for text in root.iter(SVG + "text")]


def test_every_concept_and_part_is_shown_and_no_boxes_overlap():
    ontology = read_owl(ROOT / "ontologies" / "conll04.owl").ontology
    root, texts = drawn(ontology)
    assert {*(concept.name for concept in ontology.concepts), "object: organization", "at most one of"} <= set(texts)
    boxes = [
        [float(r.get(key)) for key in ("x", "y", "width", "height")] for r in root.iter(SVG + "rect") if r.get("rx")
    ]
    assert len(boxes) == 10
    for (x, y, w, h), (u, v, width, height) in combinations(boxes, 2):
        assert x + w <= u or u + width <= x or y + h <= v or v + height <= y
    assert all(x + w < float(root.get("width")) and y + h < float(root.get("height")) for x, y, w, h in boxes)


def test_labels_stand_for_numbers_and_the_impossible_is_marked(tmp_path):
    axioms = 'AnnotationAssertion(rdfs:label :X_0001 "cell") SubClassOf(:X_0001 :A) DisjointClasses(:X_0001 :A)'
    assert {"∅ cell", "A", "can never hold"} <= set(drawn(compiled(tmp_path, axioms))[1])


def test_names_stay_text():
    name = '</text><script>&"\x00'
    root, texts = drawn(Ontology((Concept(name), Concept("r", (name, "b"))), ()))
    assert name.replace("\x00", " ") in texts
    assert {element.tag.removeprefix(SVG) for element in root.iter()} <= {
        "svg",
        "rect",
        "text",
        "title",
        "g",
        "path",
        "circle",
    }


def test_merged_groups_say_exactly_the_told_pairs():
    rng, names = random.Random(0), list("abcdefg")
    for _ in range(50):
        pairs = {pair for pair in combinations(names, 2) if rng.random() < 0.6}
        graph = ConstraintGraph(Ontology(tuple(map(Concept, names)), tuple(Disjoint(pair, None) for pair in pairs)))
        placed, unplaced = links(graph, outline(graph))
        assert ({pair for link in placed for pair in combinations(sorted(link.names), 2)}, unplaced) == (pairs, 0)


def test_a_cycle_is_drawn_and_an_empty_ontology_too():
    cycle = tuple(IsA(child, parent, None) for child, parent in pairwise("abca"))
    assert {"a", "b", "c"} <= set(drawn(Ontology(tuple(map(Concept, "abc")), cycle))[1])
    assert "0 concepts, 0 relations" in drawn(Ontology((), ()))[1]


def test_thousands_of_concepts_give_a_bounded_drawing_that_says_what_it_lacks():
    names = [f"n{number}" for number in range(4000)]
    axioms = tuple(IsA(name, names[number // 8], None) for number, name in enumerate(names[1:]))
    ontology = Ontology(tuple(map(Concept, names)), axioms)
    texts = drawn(ontology)[1]
    shown = sum(text.split()[0] in ontology.by_name for text in texts)
    assert MAX_ROWS / 2 < shown <= MAX_ROWS
    assert f"Not drawn: {4000 - shown:,} concepts" in texts[-1]
