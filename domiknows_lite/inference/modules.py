"""The small part of an ontology that decides whether some concepts can hold: their locality-based module."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.normal_form import All, Any, Cardinality, Literal, Node
from domiknows_lite.ontology.model import THING, Acyclic, Cover, Disjoint, HasA, IsA, Ontology, Rule


class Modules:
    """Every axiom outside a module holds once all the concepts outside it are false. Only the `usable` axioms count."""

    def __init__(self, constraints: Constraints, usable: Iterable[int]) -> None:
        self._schema, self._axioms = constraints.schema, constraints.axioms
        self._place = {name: place for place, name in enumerate(self._schema.ontology.by_name)}
        self._fails, self._woken_by = defaultdict[int, list[Node]](list), defaultdict[str, list[int]](list)
        for rule in constraints.rules:
            self._fails[rule.axiom].append(rule.fails)
        for number in usable:
            match axiom := self._axioms[number]:
                case IsA(name) | HasA(name) | Cover(name) | Acyclic(name):
                    names = {name}
                case Rule() if self._may_fail(number, {THING}):
                    names = {THING}
                case _:
                    names = self._schema.ontology.concepts_of(axiom)
            for name in names:
                self._woken_by[name].append(number)

    def of(self, names: Iterable[str], narrowed: bool = False) -> Ontology:
        """If `narrowed`, a cover keeps only the members that are in the module anyway, or else its first.

        That can rule out a concept that the ontology allows, but it keeps the module of a tree of partitions small.
        """
        ontology, signature, included = self._schema.ontology, {THING, *names}, set[int]()
        waiting, covers = list(signature), list[Cover]()
        while waiting or covers:
            new = set[str]()
            if not waiting:
                members = covers.pop().members
                new.update(members[: signature.isdisjoint(members)])
            for number in self._woken_by.get(waiting.pop(), ()) if waiting else ():
                axiom = self._axioms[number]
                if number not in included and (not isinstance(axiom, Rule) or self._may_fail(number, signature)):
                    included.add(number)
                    if narrowed and isinstance(axiom, Cover):
                        covers.append(axiom)
                    elif not isinstance(axiom, Disjoint):
                        new |= ontology.concepts_of(axiom)
            waiting += sorted(new - signature)
            signature |= new
        axioms = []
        for axiom in (self._axioms[number] for number in sorted(included)):
            if isinstance(axiom, Disjoint):
                axiom = replace(axiom, concepts=tuple(name for name in axiom.concepts if name in signature))
            elif isinstance(axiom, Cover):
                axiom = replace(axiom, members=tuple(name for name in axiom.members if name in signature))
            axioms += [axiom] * (not isinstance(axiom, Disjoint) or len(axiom.concepts) > 1)
        concepts = tuple(ontology.by_name[name] for name in sorted(signature - {THING}, key=self._place.__getitem__))
        choices = {ontology.choice_of[name] for name in signature & ontology.choice_of.keys()}
        whole = (choice for choice in choices if signature.issuperset([choice.parent, *choice.members]))
        return Ontology(concepts, tuple(axioms), (), tuple(sorted(whole, key=lambda choice: choice.name)))

    def _may_fail(self, number: int, signature: Collection[str]) -> bool:
        return any(self._may_hold(node, signature) for node in self._fails.get(number, ()))

    def _may_hold(self, node: Node, signature: Collection[str]) -> bool:
        match node:
            case Literal(arity, column, positive=True):
                return self._schema.names[arity][column] in signature
            case All(children) | Any(children):
                return (all if isinstance(node, All) else any)(self._may_hold(one, signature) for one in children)
            case Cardinality(body=body, at_most=False) if node.bound > 0:
                return self._may_hold(body, signature)
        return True
