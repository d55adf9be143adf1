"""Results as OWL individuals, in one file with their ontology."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from domiknows_lite.ontology.model import THING, Ontology
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.rdf_xml_output import split_for_xml
from domiknows_lite.owl.writing import BASE, OntologyWriter
from domiknows_lite.util.errors import InputError, did_you_mean

Record = dict[str, Any]


def individuals_text(ontology: Ontology, results: Iterable[Record]) -> str:
    writer = OntologyWriter(ontology)
    add_individuals(writer, results)
    return writer.output.text()


def add_individuals(writer: OntologyWriter, results: Iterable[Record]) -> None:
    """An individual for each item, and one for each tuple that is in a relation of other than two parts."""
    for number, result in enumerate(results, 1):
        try:
            _Example(writer, result, number).write()
        except InputError as error:
            raise InputError(f"result {number}: {error.message}", error.source, error.hint) from None


class _Example:
    def __init__(self, writer: OntologyWriter, record: Record, number: int) -> None:
        if not isinstance(record, dict) or "items" not in record:
            raise InputError("a result is an object with `items`")
        self.writer, self.output, self.ontology = writer, writer.output, writer.ontology
        self.record = record
        self.name = str(record.get("id", number))
        self.namespace = f"{BASE}/results/{number}#"  # By position, as the ids of examples may repeat.
        self.individuals: dict[str | int, str] = {}

    def write(self) -> None:
        items = _objects(self.record, "items")
        if items and "status" not in self.record and not any("labels" in item for item in items):
            raise InputError("no item has `labels`", hint="Give the output of `infer` or `predict`, not its input.")
        for item in items:
            self._item(item)
        if len(items) > 1:
            self.output.add(("DifferentIndividuals", *self.individuals.values()))
        for entry in _objects(self.record, "tuples"):
            self._tuple(entry)
        if self.ontology.values:
            self._values(self.record.get("values"))

    def _values(self, values: Any) -> None:
        """As comments on the ontology: an individual for the example would have to obey the axioms about items."""
        if values is not None and not isinstance(values, dict):
            raise InputError(f"`values` must be an object, not {json.dumps(values, default=str)[:60]}")
        for name, number in (values or {}).items():
            if name not in self.ontology.values:
                raise InputError(f"there is no value `{name}`", hint=did_you_mean(str(name), self.ontology.values))
            if number is not None and type(number) not in (int, float):
                raise InputError(f"the value `{name}` must be a number, not {json.dumps(number, default=str)[:60]}")
            shown = "undefined" if number is None else json.dumps(number)
            self.output.annotate(BASE, t.COMMENT, f"In example {self.name}, the value {name} is {shown}.")

    def _item(self, item: Record) -> None:
        name = item.get("id")
        if not isinstance(name, str | int) or name in self.individuals:
            raise InputError(f"each item needs an `id` of its own, and one has {json.dumps(name, default=str)[:60]}")
        # The marks keep the id 1 apart from the id "1", and both from a tuple.
        mark = "item_" if isinstance(name, str) else "item"
        iri = self.namespace + mark + quote(str(name), safe="", errors="replace")
        self.individuals[name] = iri
        status = self.record.get("status")
        note = f"Item {name} of example {self.name}" + (f", whose status is {status}." if status else ".")
        self._declare(iri, f"{item.get('text', name)} ({self.name}/{name})", note)
        for concept in dict.fromkeys([*self._concepts([item.get("kind") or THING], 0), *self._labels(item, 0)]):
            if concept != THING:
                self.output.add(("ClassAssertion", self.writer.iris[concept], iri))

    def _tuple(self, entry: Record) -> None:
        ids = entry.get("of")
        if not (isinstance(ids, list) and ids and all(isinstance(n, str | int) and n in self.individuals for n in ids)):
            raise InputError(f"`of` must list ids of the example's items, not {json.dumps(ids, default=str)[:60]}")
        members = [self.individuals[name] for name in ids]
        relations = self._labels(entry, len(ids))
        if len(members) == 2:
            for relation in relations:
                iri = self.writer.iris[relation]
                if split_for_xml(iri)[1]:
                    self.output.relate(iri, *members)
                else:  # RDF/XML cannot use this IRI as a predicate, but it can say the same by a class.
                    self.output.add(("ClassAssertion", ("ObjectHasValue", iri, members[1]), members[0]))
        elif relations:
            iri = f"{self.namespace}tuple_{','.join(member.partition('#')[2] for member in members)}"
            self._declare(iri, f"{', '.join(map(str, ids))} ({self.name})", f"A tuple of example {self.name}.")
            filled: dict[str, str] = {}
            for relation in relations:
                self.output.add(("ClassAssertion", self.writer.iris[relation], iri))
                for roles in self.writer.roles(relation):
                    filled.update(zip(roles, members, strict=True))
            for role, member in filled.items():
                self.output.relate(role, iri, member)

    def _declare(self, iri: str, label: str, comment: str) -> None:
        self.output.declare("owl:NamedIndividual", iri)
        self.output.annotate(iri, t.LABEL, label)
        self.output.annotate(iri, t.COMMENT, comment)

    def _labels(self, entry: Record, arity: int) -> list[str]:
        return self._concepts(entry.get("labels") or [], arity)

    def _concepts(self, spellings: Any, arity: int) -> list[str]:
        if not (isinstance(spellings, list) and all(isinstance(spelling, str) for spelling in spellings)):
            raise InputError(f"labels and kinds are names of concepts, not {json.dumps(spellings, default=str)[:60]}")
        names = [self.ontology.resolve(spelling) for spelling in spellings]
        if misfit := [name for name in names if self.ontology.arity(name) != arity]:
            raise InputError(f"`{misfit[0]}` cannot be said of {f'a tuple of {arity}' if arity else 'an item'}")
        return names


def _objects(record: Record, key: str) -> list[Record]:
    entries = record.get(key) or []
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise InputError(f"`{key}` must be a list of objects")
    return entries
