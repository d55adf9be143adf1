"""Which concepts a set of documents has: classes, properties, and classes that stand for tuples."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence

from domiknows_lite.ontology.model import MAX_CONCEPTS, THING, Concept, Ontology
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.names import Annotations, Entity, concept_names, split_iri
from domiknows_lite.owl.places import too_many
from domiknows_lite.owl.terms import OwlDocument, Term
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.graphs import reachable

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_BUILT_IN = frozenset({t.OWL_THING, t.OWL_NOTHING, t.TOP_PROPERTY, t.BOTTOM_PROPERTY, *t.SAMENESS})


class OwlVocabulary:
    """The concepts of some documents, with `classes` and `properties` mapping IRIs to concept names.

    A tuple class stands for a relation of other than two parts. A role is a property that points from such a class to
    one of its parts, and is not a concept itself.
    """

    def __init__(self, documents: Sequence[OwlDocument]) -> None:
        self.notes = Annotations(documents)
        self.files: dict[Entity, str] = {}
        for document in documents:
            for kind, iri in document.entities:
                if kind in (t.CLASS, t.OBJECT_PROPERTY) and iri not in _BUILT_IN:
                    self.files.setdefault((kind, iri), str(document.path))
        if len(self.files) > MAX_CONCEPTS:
            raise too_many(f"{len(self.files):,}", documents[0].path)
        self.parents: dict[Term, list[Term]] = defaultdict(list)
        self.wider_properties: dict[Term, list[Term]] = defaultdict(list)
        self.domains: dict[Term, list[Term]] = defaultdict(list)
        for document in documents:
            for axiom in document.axioms:
                self._index(axiom)
        self.positions: dict[str, int] = {}
        self.tuple_parts: dict[str, tuple[str, ...]] = {}
        self._find_tuple_classes()
        entities = sorted(e for e in self.files if e[0] == t.CLASS or e[1] not in self.positions)
        names, self._former_names = concept_names(entities, documents, self.notes)
        self.concepts = tuple(self._concept(entity, names[entity]) for entity in entities)
        self.classes = {iri: name for (kind, iri), name in names.items() if kind == t.CLASS} | {t.OWL_THING: THING}
        self.properties = {iri: name for (kind, iri), name in names.items() if kind == t.OBJECT_PROPERTY}
        declared = Ontology(self.concepts, ())
        self._spellings = {c.iri: _quoted(declared.shown(c.name)) for c in self.concepts}

    def spell(self, iri: str) -> str:
        """The name of an IRI as it is shown in the text of an axiom."""
        return self._spellings.get(iri) or _quoted(split_iri(iri)[1])

    def owners(self, role: Term) -> list[str]:
        """The named classes that whatever has this property must belong to."""
        domains = (
            domain for wider in reachable([role], self.wider_properties) for domain in self.domains.get(wider, ())
        )
        return [domain for domain in sorted({d for d in domains if isinstance(d, str)}) if domain not in _BUILT_IN]

    def union_domains(self, role: Term) -> list[Term]:
        """The domains of a property that are unions of named classes."""
        domains = {
            domain for wider in reachable([role], self.wider_properties) for domain in self.domains.get(wider, ())
        }
        return sorted(d for d in domains if t.head_of(d) == t.OR and all(one in self.classes for one in d[1:]))

    def _index(self, axiom: Term) -> None:
        match axiom:
            case ("SubClassOf", str(child), str(parent)):
                self.parents[child].append(parent)
            case ("SubClassOf", str(child), (t.AND, *parents)):
                self.parents[child] += [parent for parent in parents if isinstance(parent, str)]
            case ("EquivalentClasses", *members):
                for child, parent in zip(members, members[1:] + members[:1], strict=True):
                    self._index(("SubClassOf", child, parent))
            case ("DisjointUnion", parent, *members):
                for member in members:
                    self._index(("SubClassOf", member, parent))
            case ("SubObjectPropertyOf" | "SubDataPropertyOf", narrow, wide) if t.head_of(narrow) != t.CHAIN:
                self.wider_properties[narrow].append(wide)
                self.wider_properties[t.inverse(narrow)].append(t.inverse(wide))
            case ("InverseObjectProperties", one, other):
                self._index(("SubObjectPropertyOf", one, t.inverse(other)))
                self._index(("SubObjectPropertyOf", other, t.inverse(one)))
            case ("ObjectPropertyDomain" | "DataPropertyDomain", role, domain):
                self.domains[role].append(domain)
            case ("ObjectPropertyRange", role, domain):
                self.domains[t.inverse(role)].append(domain)

    def _find_tuple_classes(self) -> None:
        """Roles are numbered by our annotation, or are called `first`, `second` and so on, or lie below those."""
        properties = sorted(iri for kind, iri in self.files if kind == t.OBJECT_PROPERTY)
        numbered = {iri: self._position(iri) for iri in properties if self.notes.best(iri, t.POSITION) is not None}
        plain = [iri for iri in properties if self.notes.best(iri, t.PARTS) is None]  # With parts, it is a relation.
        ordinal = {iri: ORDINALS.index(name) for iri in plain if (name := split_iri(iri)[1]) in ORDINALS}
        heads = ordinal | numbered
        if not heads:
            return
        roles: dict[str, dict[str, str]] = defaultdict(dict)  # class -> role -> the head role that it lies below
        for iri in properties:
            if head := next((wider for wider in reachable([iri], self.wider_properties) if wider in heads), None):
                for owner in self.owners(iri):
                    roles[owner][iri] = head
        for iri in sorted(iri for kind, iri in self.files if kind == t.CLASS):
            held = {
                role: head for above in reachable([iri], self.parents) for role, head in roles.get(above, {}).items()
            }
            by_position = {heads[head]: head for head in reversed(held.values())}
            complete = set(by_position) == set(range(len(by_position)))
            is_numbered = any(head in numbered for head in held.values())
            if is_numbered and not complete:
                message = f"the roles of `{split_iri(iri)[1]}` must have the positions 1, 2, 3... without a gap"
                raise InputError(message, Source(self.files[t.CLASS, iri]))
            if complete and (is_numbered or len(by_position) > 1):
                self.tuple_parts[iri] = tuple(split_iri(by_position[place])[1] for place in sorted(by_position))
                self.positions |= {role: heads[head] for role, head in held.items()}
        if unowned := sorted(numbered.keys() - self.positions.keys()):
            message = f"`{split_iri(unowned[0])[1]}` has a position, so it needs a named class as its domain"
            raise InputError(message, Source(self.files[t.OBJECT_PROPERTY, unowned[0]]))

    def _position(self, iri: str) -> int:
        text = (self.notes.best(iri, t.POSITION) or "").strip()
        if not (text.isdecimal() and len(text) < 4 and int(text)):
            message = f"the position of `{split_iri(iri)[1]}` must be a whole number from 1, not `{text[:40]}`"
            raise InputError(message, Source(self.files[t.OBJECT_PROPERTY, iri]))
        return int(text) - 1

    def _concept(self, entity: Entity, name: str) -> Concept:
        kind, iri = entity
        source = Source(self.files[entity], text=f"{kind}: {name}")
        parts = t.PROPERTY_PARTS if kind == t.OBJECT_PROPERTY else self.tuple_parts.get(iri, ())
        if parts and (text := self.notes.best(iri, t.PARTS)) is not None:
            parts = _part_names(text, len(parts), source)
        aliases = (self._former_names[entity],) if entity in self._former_names else ()
        return Concept(name, parts, iri, self.notes.label(iri), source, self.notes.description(iri, parts), aliases)


def _part_names(text: str, number: int, source: Source) -> tuple[str, ...]:
    try:
        names = json.loads(text)
    except (ValueError, RecursionError):
        names = None
    if not (
        isinstance(names, list)
        and all(isinstance(n, str) and n for n in names)
        and len(set(names)) == len(names) == number
    ):
        message = f"the annotation `parts` must list {number} different names, not `{text[:60]}`"
        raise InputError(message, source, 'Write it as in ["employee", "employer"].')
    return tuple(names)


def _quoted(name: str) -> str:
    return f"'{name}'" if " " in name else name
