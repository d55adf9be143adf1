"""Published ontologies, against the entailments that HermiT computed for them."""

import json
from itertools import combinations

import pytest
from owl.samples import saved

from domiknows_lite.language.loading import load_ontology
from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import THING, Rule
from domiknows_lite.owl.names import split_iri
from domiknows_lite.owl.reading import looks_like_owl, read_owl
from domiknows_lite.owl.writing import owl_text
from domiknows_lite.util.errors import InputError

SUFFIXES = ["owl", "owx", "ttl", "ofn", "omn", "jsonld"]
TRUTHS = {
    "ACE": "hlr/ACE.owl",
    "EMR": "hlr/EMR.owl",
    "SPRL": "hlr/SPRL.owl",
    "bfo-core": "bfo/bfo-core.owl",
    "caro-simple": "caro/caro-simple.owl",
    "features": "formats/features/features.owl",
    "pizza": "pizza/pizza.owl",
}


@pytest.mark.slow
def test_every_file_loads_or_is_refused_for_its_reason(owl_folder):
    reasons = {"catalog-v001.xml": "not an ontology", "not_an_ontology.owl": "web page"}
    paths = [path for path in owl_folder.rglob("*.*") if path.suffix not in (".json", ".md", ".txt")]
    assert len(paths) > 40
    for path in paths:
        assert looks_like_owl(path), path
        if reason := reasons.get(path.name):
            with pytest.raises(InputError, match=reason):
                read_owl(path)
        else:
            document = read_owl(path)
            assert document.ontology.concepts or path.name == "MLGraph.owl"
            missing = [skip for skip in document.ontology.skipped if skip.axiom.startswith("Import ")]
            assert len(missing) == {"ont.owl": 9, "pizza-xml.owl": 1}.get(path.name, 0), path


@pytest.mark.slow
@pytest.mark.parametrize("existentials", [False, True])
def test_six_formats_of_pizza_give_the_same_ontology(existentials, owl_folder):
    first, *others = (read_owl(owl_folder / f"formats/pizza/pizza.{s}", existentials).ontology for s in SUFFIXES)
    assert len(first.concepts) == 105
    for other in others:
        assert (other.concepts, other.axioms) == (first.concepts, first.axioms)


def entailments(graph):
    """What the graph implies, by IRI, in the ground truth's terms."""
    ontology = graph.ontology
    iri = {concept.name: concept.iri for concept in ontology.concepts}
    possible = [name for name in iri if name not in graph.unsatisfiable]
    properties = [name for name in possible if ontology.arity(name) == 2]
    classes = [name for name in possible if name not in properties]

    def implied_parts(relation, position):
        told = [axiom.concepts for axiom in graph.parts(relation) if axiom.position == position]
        return [iri[c] for c in classes if any(all(graph.implies(option, c) for option in one) for one in told)]

    found = {
        "subclass_pairs": {(iri[a], iri[b]) for a in classes for b in graph.ancestors(a) if b not in (a, THING)},
        "disjoint_pairs": {
            (min(iri[a], iri[b]), max(iri[a], iri[b]))
            for a, b in combinations(classes, 2)
            if ontology.arity(a) == ontology.arity(b) and graph.exclusive(a, b)
        },
        "domains": {(iri[p], c) for p in properties for c in implied_parts(p, 0)},
        "ranges": {(iri[p], c) for p in properties for c in implied_parts(p, 1)},
        "unsatisfiable_classes": {iri[name] for name in graph.unsatisfiable if ontology.arity(name) != 2},
        "unsatisfiable_properties": {iri[name] for name in graph.unsatisfiable if ontology.arity(name) == 2},
    }
    if triplet := ontology.by_name.get("spatial_triplet"):  # Its role properties have become its parts.
        for position, part in enumerate(triplet.parts):
            wide, narrow = split_iri(triplet.iri)[0] + part, f"{triplet.iri}-{part}"
            found["domains"] |= {(wide, triplet.iri), (narrow, triplet.iri)}
            found["ranges"] |= {(narrow, filler) for filler in implied_parts(triplet.name, position)}
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", TRUTHS)
def test_every_told_entailment_and_none_that_hermit_denies(name, owl_folder):
    truth = json.loads((owl_folder / "ground_truth" / f"{name}.json").read_text())

    def expanded(entry, key):
        if isinstance(entry, str):
            prefix, _, local = entry.partition(":")
            return truth["prefixes"][prefix] + local
        return tuple((sorted if key == "disjoint_pairs" else list)(expanded(one, key) for one in entry))

    for key, found in entailments(ConstraintGraph(read_owl(owl_folder / TRUTHS[name]).ontology)).items():
        told, more = ({expanded(entry, key) for entry in truth[key][kind]} for kind in ("told", "needs_more"))
        assert told <= found <= told | more, key


@pytest.mark.slow
@pytest.mark.parametrize("file", ["caro/caro-simple.obo", "formats/pizza/pizza.obo"])
def test_obo_has_the_concepts_of_its_owl_and_no_is_a_that_hermit_denies(file, owl_folder):
    path = owl_folder / file
    truth = json.loads((owl_folder / "ground_truth" / f"{path.stem}.json").read_text())["subclass_pairs"]
    told, more = (
        {tuple(name.partition(":")[2] for name in pair) for pair in truth[key]} for key in ("told", "needs_more")
    )
    obo, owl = read_owl(path).ontology, read_owl(path.with_suffix(".owl")).ontology
    assert {c.iri for c in obo.concepts} == {c.iri for c in owl.concepts}
    found = {tuple(split_iri(iri)[1] for iri in pair) for pair in entailments(ConstraintGraph(obo))["subclass_pairs"]}
    assert told <= found <= told | more


@pytest.mark.slow
@pytest.mark.parametrize(
    "file", [*TRUTHS.values(), "wine/wine.ttl", "biotop/biotop.owl", "traps/pun_class_property.owl"]
)
def test_real_ontologies_round_trip(file, owl_folder, tmp_path):
    told = read_owl(owl_folder / file, existentials=True).ontology
    back = load_ontology(saved(tmp_path, owl_text(told)))
    assert (set(back.concepts), back.skipped) == (set(told.concepts), ())
    structure = [{axiom for axiom in one.axioms if not isinstance(axiom, Rule)} for one in (told, back)]
    assert structure[0] == structure[1]
    assert len(set(back.axioms)) >= len(set(told.axioms))
