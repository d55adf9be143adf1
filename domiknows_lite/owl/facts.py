"""Statements in other vocabularies, which OWL's syntaxes hold as annotations or as facts about individuals."""

from __future__ import annotations

from collections.abc import Collection

from domiknows_lite.owl.terms import OwlDocument, Triple


def take_facts(document: OwlDocument, predicates: Collection[str]) -> list[Triple]:
    """Remove the statements with these predicates from the document, and return them in order."""

    def is_taken(axiom: tuple) -> bool:
        return axiom[0] == "ObjectPropertyAssertion" and axiom[1] in predicates

    facts = [triple for triple in document.annotations if triple[1] in predicates]
    if facts:
        document.annotations = [triple for triple in document.annotations if triple[1] not in predicates]
    facts += [(axiom[2], axiom[1], axiom[3]) for axiom in document.axioms if is_taken(axiom)]
    if facts:
        document.axioms = [axiom for axiom in document.axioms if not is_taken(axiom)]
    return sorted(set(facts), key=str)


def is_named(node: object) -> bool:
    return isinstance(node, str) and not node.startswith("_:")
