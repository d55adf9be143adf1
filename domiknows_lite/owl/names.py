"""What each class and property is called as a concept."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from domiknows_lite.ontology.model import THING
from domiknows_lite.ontology.templates import as_template, placeholders
from domiknows_lite.owl import terms as t
from domiknows_lite.owl.terms import OwlDocument, RdfLiteral
from domiknows_lite.util.text import printable

Entity = tuple[str, str]
"""A kind and an IRI. One IRI may name both a class and a property."""

_NO_NAME = re.compile(r"[vV]?[\d_]+|www")


class Annotations:
    """The text annotations of a set of documents."""

    def __init__(self, documents: Sequence[OwlDocument]) -> None:
        self._literals: dict[tuple[str, str], list[RdfLiteral]] = defaultdict(list)
        for document in documents:
            for subject, key, value in document.annotations:
                if isinstance(value, RdfLiteral):
                    self._literals[subject, key].append(value)

    def every(self, subject: str, key: str) -> list[str]:
        return sorted({value.text for value in self._literals.get((subject, key), ())})

    def best(self, subject: str, key: str) -> str | None:
        """The text of one annotation: that in English, else that in no language, else the first by language."""
        values = self._literals.get((subject, key))
        if not values:
            return None
        return min(values, key=lambda v: (v.language.lower().partition("-")[0] != "en", v.language, v.text)).text

    def label(self, iri: str) -> str | None:
        return " ".join(printable(self.best(iri, t.LABEL) or "").split()) or None

    def description(self, iri: str, parts: Sequence[str]) -> str | None:
        texts = filter(None, (self.best(iri, key) for key in (t.DEFINITION, t.OBO_DEFINITION, t.COMMENT)))
        return self.best(iri, t.TEMPLATE) or next(filter(None, (template_of(text, parts) for text in texts)), None)


def template_of(definition: str, parts: Sequence[str]) -> str:
    """An ontologist's braces are text, unless they hold `text` or the name of a part.

    A question that names neither is a note to colleagues, and defines nothing.
    """
    template = as_template(" ".join(printable(definition).split()), {"text", *parts})
    return "" if template.endswith("?") and not placeholders(template) else template


def split_iri(iri: str) -> tuple[str, str]:
    """The namespace, and the last part with its percent escapes undone."""
    trimmed = iri.rstrip("#/") or iri
    cut = trimmed.find("#") + 1 or trimmed.rfind("/") + 1 or trimmed.rfind(":") + 1
    last = trimmed[cut:] or trimmed
    decoded = unquote(last, errors="surrogateescape")
    return trimmed[:cut], decoded if decoded.isprintable() else printable(last)


def concept_names(
    entities: Sequence[Entity], documents: Sequence[OwlDocument], notes: Annotations
) -> tuple[dict[Entity, str], dict[Entity, str]]:
    """A name for each entity that no other has, and that is not `thing`; and the former names that still work."""
    prefixes: dict[str, str] = {}
    for document in documents:
        for prefix, namespace in sorted(document.prefixes.items()):
            if prefix:
                prefixes.setdefault(namespace, prefix)
    wanted = {entity: printable(notes.best(entity[1], t.NAME) or split_iri(entity[1])[1]) for entity in entities}
    topics = {(t.CLASS, iri) for document in documents for iri in document.topics}
    # A SKOS concept takes no name from a class or a property.
    uses = Counter([THING, *wanted.values()])
    firm_uses = Counter([THING, *(name for entity, name in wanted.items() if entity not in topics)])
    kinds = Counter(iri for _, iri in entities)
    names = {e: name for e, name in wanted.items() if (uses if e in topics else firm_uses)[name] == 1}
    taken = set(names.values())
    numbers: Counter[tuple[str, str]] = Counter()

    def give(entity: Entity, prefix: str) -> None:
        name = f"{prefix}:{wanted[entity]}"
        while name in taken:
            numbers[prefix, wanted[entity]] += 1
            name = f"{prefix}{numbers[prefix, wanted[entity]] + 1}:{wanted[entity]}"
        names[entity] = name
        taken.add(name)

    obscure = []
    for entity in sorted((entity for entity in entities if entity not in names), key=topics.__contains__):
        kind, iri = entity
        namespace = split_iri(iri)[0]
        if kinds[iri] > 1:
            give(entity, "class" if kind == t.CLASS else "property")
        else:
            give(entity, prefixes.get(namespace) or _words_of(namespace)[-1] or "ns")
            if namespace not in prefixes and _NO_NAME.fullmatch(_words_of(namespace)[-1]):
                obscure.append(entity)
    former = {entity: names[entity] for entity in obscure}
    for entity in obscure:
        give(entity, _telling_word(split_iri(entity[1])[0]))
    return names, former


def _words_of(namespace: str) -> list[str]:
    """`http://example.org/food.owl#` ends in `food`."""
    return [re.sub(r"\W", "_", step.partition(".")[0]) for step in re.split(r"[/:]", namespace.rstrip("#/:"))]


def _telling_word(namespace: str) -> str:
    """The last word that is no version or date: `http://example.org/contacts/0.1/` gives `contacts`."""
    words = _words_of(namespace.replace("//www.", "//"))[1:]
    return next((word for word in reversed(words) if word and not _NO_NAME.fullmatch(word)), "ns")
