"""`domainIncludes` and `rangeIncludes`, of schema.org and Dublin Core, as a domain and a range that are unions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from domiknows_lite.owl import rdf_words as words
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.class_formulas import DATA, MALFORMED
from domiknows_lite.owl.facts import is_named, take_facts
from domiknows_lite.owl.terms import OwlDocument, Term
from domiknows_lite.util.graphs import reachable

_SCHEMAS = ("https://schema.org/", "http://schema.org/")
_SIDES = {
    f"{space}{side.lower()}Includes": side
    for space in (*_SCHEMAS, "http://purl.org/dc/dcam/")
    for side in ("Domain", "Range")
}
_INVERSE = frozenset(space + "inverseOf" for space in _SCHEMAS)
_DATA_NAMES = ("DataType", "Text", "URL", "Number", "Integer", "Float", "Boolean", "Date", "DateTime", "Time")


def read_includes(documents: Sequence[OwlDocument]) -> None:
    options: dict[tuple[str, str], set[Term]] = defaultdict(set)
    homes: dict[tuple[str, str], OwlDocument] = {}
    for document in documents:
        for role, key, value in take_facts(document, _SIDES.keys() | _INVERSE):
            if key in _INVERSE:
                document.skipped.append(((t.UNREADABLE, role, key, value), "only `owl:inverseOf` makes a rule"))
            elif is_named(role):
                options[role, _SIDES[key]].add(value)
                homes.setdefault((role, _SIDES[key]), document)
    if not options:
        return
    declared = set().union(*(document.entities for document in documents))
    below: dict[Term, list[Term]] = defaultdict(list)
    for axiom in (axiom for document in documents for axiom in document.axioms):
        if axiom[0] in ("SubClassOf", "SubObjectPropertyOf", "SubDataPropertyOf"):
            below[axiom[2]].append(axiom[1])
    datatypes = {*reachable((space + name for space in _SCHEMAS for name in _DATA_NAMES), below), *words.DATATYPES}
    datatypes |= {iri for kind, iri in declared if kind == t.DATATYPE}
    for (role, side), document in homes.items():
        # The lists are not meant to be inherited, so a property allows whatever its sub-properties do.
        allowed = {option for narrow in reachable([role], below) for option in options.get((narrow, side), ())}
        filler = t.term(t.OR, *allowed) if len(allowed) > 1 else next(iter(allowed))
        sort = "Data" if (t.DATA_PROPERTY, role) in declared else "Object"
        axiom = (f"{sort}Property{side}", role, filler)
        if not all(map(is_named, allowed)):
            document.skipped.append((axiom, MALFORMED))
        elif (t.ANNOTATION_PROPERTY, role) in declared:
            document.skipped.append((axiom, "it is about an annotation property"))
        elif any(option in datatypes or option.startswith(t.XSD) for option in allowed):
            document.skipped.append((axiom, DATA))
        else:
            document.axioms.append(axiom)
            document.entities |= {(f"{sort}Property", role), *((t.CLASS, option) for option in allowed)}
