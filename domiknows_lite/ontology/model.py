"""An ontology: its concepts, and the axioms stated about them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from domiknows_lite.ontology.formulas import Atom, Chosen, Expression, Formula, Term, ValueName, walk
from domiknows_lite.util.errors import InputError, Source, did_you_mean, listing

THING = "thing"
"""The concept that every item is. No ontology lists it, and any axiom may name it."""

MAX_CONCEPTS = 50_000
MAX_NESTING = 50
"""How deep a formula, a call or a class expression may go."""

_NUMERIC_NAME = re.compile(r"(\w+:)?[A-Za-z]*[_-]?\d{3,}")


@dataclass(frozen=True, slots=True)
class Concept:
    """A yes/no predicate about one item or, with `parts`, about a tuple of items."""

    name: str
    parts: tuple[str, ...] = ()
    iri: str | None = None
    label: str | None = None
    source: Source = field(default=Source(""), compare=False)
    description: str | None = None
    """Its meaning in words, as a template."""
    aliases: tuple[str, ...] = field(default=(), compare=False)
    """Names that it had in earlier releases, which programs and data may still use."""


@dataclass(frozen=True, slots=True)
class IsA:
    """Whatever is a `child` is a `parent`."""

    child: str
    parent: str
    source: Source = field(compare=False)


@dataclass(frozen=True, slots=True)
class HasA:
    """The relation implies that its part at `position` is at least one of `concepts`."""

    relation: str
    position: int
    concepts: tuple[str, ...]
    source: Source = field(compare=False)


@dataclass(frozen=True, slots=True)
class Disjoint:
    """At most one of the concepts holds of any item or tuple."""

    concepts: tuple[str, ...]
    source: Source = field(compare=False)


@dataclass(frozen=True, slots=True)
class Cover:
    """The parent implies at least one of the members. With is-a and disjoint beside it, this is a partition."""

    parent: str
    members: tuple[str, ...]
    source: Source = field(compare=False)


@dataclass(frozen=True, slots=True)
class Rule:
    """A formula that must hold for every assignment of distinct items to its free variables. A weight makes it soft."""

    formula: Formula
    source: Source = field(compare=False)
    name: str | None = None
    weight: float | None = None


@dataclass(frozen=True, slots=True)
class Acyclic:
    """The true tuples of a relation with two parts hold no directed cycle."""

    relation: str
    source: Source = field(compare=False)


@dataclass(frozen=True, slots=True)
class Value:
    """A named term about the whole example. As an axiom: it equals what the example's `known` says, if that does."""

    name: str
    term: Term
    source: Source = field(compare=False)


Axiom = IsA | HasA | Disjoint | Cover | Rule | Acyclic | Value


def partition_axioms(parent: str, members: tuple[str, ...], source: Source) -> list[Axiom]:
    """What a `partition` or a `choice` states."""
    disjoint: list[Axiom] = [Disjoint(members, source)] * (len(members) > 1)
    return [*(IsA(member, parent, source) for member in members), *disjoint, Cover(parent, members, source)]


@dataclass(frozen=True, slots=True)
class Choice:
    """A partition of `parent` whose members are scored together, by one softmax. Its axioms stand among the others."""

    name: str
    parent: str
    members: tuple[str, ...]
    numbers: tuple[int, ...] | None
    """Each member's number, in a choice among whole numbers."""
    source: Source = field(compare=False)
    description: str | None = None
    """The question that its members answer, as a template."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something in an imported file that constrains nothing here, and why."""

    axiom: str
    reason: str
    file: str


@dataclass(frozen=True)
class Ontology:
    """Concepts and axioms, with the imported axioms that could not be expressed in `skipped`."""

    concepts: tuple[Concept, ...]
    axioms: tuple[Axiom, ...]
    skipped: tuple[Skipped, ...] = ()
    choices: tuple[Choice, ...] = ()

    @cached_property
    def choice_named(self) -> dict[str, Choice]:
        return {choice.name: choice for choice in self.choices}

    @cached_property
    def choice_of(self) -> dict[str, Choice]:
        """The choice that each member belongs to."""
        return {member: choice for choice in self.choices for member in choice.members}

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """By the name of the concept or choice, for those that have one."""
        named: list[Concept | Choice] = [*self.concepts, *self.choices]
        return {one.name: one.description for one in named if one.description}

    @cached_property
    def values(self) -> dict[str, Value]:
        return {axiom.name: axiom for axiom in self.axioms if isinstance(axiom, Value)}

    def expanded(self, expression: Expression) -> Iterator[Expression]:
        """All that is inside an expression and, once each, inside the values that it names."""
        waiting, seen = [expression], set()
        for outer in waiting:
            for inner in walk(outer):
                yield inner
                if isinstance(inner, ValueName) and inner.name not in seen:
                    seen.add(inner.name)
                    waiting.append(self.values[inner.name].term)

    def concepts_of(self, axiom: Axiom) -> set[str]:
        """The concepts that an axiom speaks of."""
        match axiom:
            case IsA(child, parent):
                return {child, parent}
            case HasA(concept, _, concepts) | Cover(concept, concepts):
                return {concept, *concepts}
            case Disjoint(concepts):
                return set(concepts)
            case Acyclic(relation):
                return {relation}
        return self.concepts_in(axiom.formula if isinstance(axiom, Rule) else axiom.term)

    def concepts_in(self, expression: Expression) -> set[str]:
        """The concepts whose decisions an expression depends on."""
        names: set[str] = set()
        for inner in self.expanded(expression):
            if isinstance(inner, Atom):
                names.add(inner.concept)
            elif isinstance(inner, Chosen):
                names.update(self.choice_named[inner.choice].members, [self.choice_named[inner.choice].parent])
        return names

    @cached_property
    def by_name(self) -> dict[str, Concept]:
        return {THING: Concept(THING)} | {concept.name: concept for concept in self.concepts}

    @cached_property
    def names(self) -> dict[str, str]:
        """Every accepted spelling of a concept, mapped to its name: the name, its aliases, and its label if unique."""
        uses = Counter(concept.label for concept in self.concepts)
        labels = {c.label: c.name for c in self.concepts if c.label is not None and uses[c.label] == 1}
        aliases = {alias: concept.name for concept in self.concepts for alias in concept.aliases}
        return labels | aliases | {name: name for name in self.by_name}

    def resolve(self, spelling: str, source: Source | None = None) -> str:
        """The concept name that a name or label refers to. An unknown or ambiguous one is an error at `source`."""
        if spelling in self.names:
            return self.names[spelling]
        if choice := self.choice_named.get(spelling):
            hint = f"Name one of its members, such as `{choice.members[0]}`."
            raise InputError(f"`{spelling}` is a choice, and a concept is needed here", source, hint)
        if choice := self.choice_named.get(spelling.rpartition("=")[0]):
            hint = f"Its members are {listing(f'`{member}`' for member in choice.members)}."
            raise InputError(f"`{spelling}` is not a member of the choice `{choice.name}`", source, hint)
        if spelling in self.values:
            hint = "It is computed from the concepts that its term names."
            raise InputError(f"`{spelling}` is a value, and a concept is needed here", source, hint)
        meanings = [c.name for c in self.concepts if c.label == spelling or c.name.endswith(f":{spelling}")]
        if len(meanings) > 1:
            raise InputError(f"`{spelling}` is ambiguous", source, f"Write `{'` or `'.join(meanings)}`.")
        hint = did_you_mean(spelling, self.names, "Declare it with a `concept` statement.")
        raise InputError(f"`{spelling}` is not a declared concept", source, hint)

    def arity(self, name: str) -> int:
        """The number of parts: 0 for a concept about one item."""
        return len(self.by_name[name].parts)

    def shown(self, name: str) -> str:
        """The name to show a person: the label, where the name is a number such as BFO_0000040."""
        label = self.by_name[name].label
        return label if label and _NUMERIC_NAME.fullmatch(name) and self.names.get(label) == name else name
