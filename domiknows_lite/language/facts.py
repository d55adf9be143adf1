"""What each statement says of concepts, kept from one check of a file to the next.

An editor checks a file at each keystroke, and the statements of its imports are then the same objects as before.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from domiknows_lite.language import syntax
from domiknows_lite.language.recovery import possible_concepts
from domiknows_lite.ontology.model import Axiom, Concept, Ontology


@dataclass(slots=True)
class Facts:
    statement: syntax.Statement
    declared: Sequence[Concept]
    is_a: Sequence[tuple[syntax.Name, syntax.Name]]
    """Each child with its parent."""
    names: frozenset[str]
    """All that it may use as concepts."""
    axioms: Sequence[Axiom] | None = None
    """None until they are made without an error, and again when one of `names` changes its meaning."""


def _facts(statement: syntax.Statement) -> Facts:
    declared: Sequence[syntax.Name] = ()
    parents: Sequence[syntax.Name] = ()
    if isinstance(statement, syntax.Concept):
        declared, parents = statement.names, statement.parents
    elif isinstance(statement, syntax.Partition | syntax.Choice):
        declared, parents = statement.members, [statement.parent]
    concepts = [Concept(name.text, source=name.source) for name in declared]
    pairs = [(child, parent) for child in declared for parent in parents]
    return Facts(statement, concepts, pairs, frozenset(name.text for name in possible_concepts(statement)))


class FactCache:
    def __init__(self) -> None:
        self._by_identity: dict[int, Facts] = {}
        self._ontology = Ontology((), ())

    def facts(self, statements: Sequence[syntax.Statement]) -> list[Facts]:
        """Those of each statement. Any others are forgotten."""
        earlier = self._by_identity
        self._by_identity = {id(one): earlier.get(id(one)) or _facts(one) for one in statements}
        return [self._by_identity[id(one)] for one in statements]

    def use_concepts(self, ontology: Ontology, doubtful: set[str]) -> None:
        """Forgets the axioms that use a doubtful name, or one that now means another concept or none."""
        old, new = self._ontology, ontology
        changed = doubtful | {
            spelling
            for spelling, name in old.names.items()
            if new.names.get(spelling) != name
            or (old.by_name[name] is not new.by_name[name] and old.by_name[name] != new.by_name[name])
        }
        for facts in self._by_identity.values() if changed else ():
            if not changed.isdisjoint(facts.names):
                facts.axioms = None
        self._ontology = ontology
