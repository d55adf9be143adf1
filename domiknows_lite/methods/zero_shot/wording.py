"""Puts a decision into words: a concept's description, about an item or a tuple in its text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property, partial

from domiknows_lite.data.example import Example, Record, bare, brief, describe
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import spans_of, words_of
from domiknows_lite.ontology.model import Choice, Concept, Ontology
from domiknows_lite.ontology.templates import as_template, filled, placeholders
from domiknows_lite.util.errors import did_you_mean, listing

MOST_CONTEXT_WORDS = 250
_LONGEST_NAME = 6
"""In words. An example's only item is a text to judge if it is longer or a sentence, and else the name of something."""
_SENTENCE = re.compile(r"\S+\s+\S+\s.*[.!?]\s*", re.DOTALL)
_NOUN_PHRASE = re.compile(r"(?:an?|the|any) (?!.*[.!?] )", re.IGNORECASE)
_TAKES_AN = re.compile(r"(?!uni(?![mn])|us[ea]|eu|one\b)[aeiou]|hour|honest|heir", re.IGNORECASE)
_WHOLE_TEXT = "this text"


class Text:
    """An example's words, and where its items lie in them."""

    def __init__(self, example: Example, schema: Schema) -> None:
        self.example, self._schema = example, schema
        self.words, self.spans = words_of(example), spans_of(example).tolist()

    def name(self, item: int) -> str:
        text = self.example.items[item].get("text")
        return text if isinstance(text, str) else " ".join(self.words[slice(*self.spans[item])])

    @cached_property
    def _whole(self) -> str:
        text = self.example.record.get("text")
        return text if isinstance(text, str) else " ".join(self.words)

    def around(self, items: Sequence[int]) -> str:
        """The text, or the part of a long one that has these items at its middle."""
        if len(words := self._whole.split(maxsplit=MOST_CONTEXT_WORDS)) <= MOST_CONTEXT_WORDS:
            return self._whole
        message = f"has more than {MOST_CONTEXT_WORDS} words, so the model reads only that many, around the items"
        self._schema.warn_once("long context", f"{self.example.source} {message}")
        if len(self.words) <= MOST_CONTEXT_WORDS:  # the items have no places in it
            return " ".join(words[:MOST_CONTEXT_WORDS])
        middle = sum(self.spans[item][0] for item in items) // len(items)
        start = max(min(middle - MOST_CONTEXT_WORDS // 2, len(self.words) - MOST_CONTEXT_WORDS), 0)
        return " ".join(self.words[start : start + MOST_CONTEXT_WORDS])


class Subject:
    """An item or a tuple. `context` is empty where it would only repeat the item."""

    def __init__(self, text: Text, items: Sequence[int]) -> None:
        self.text, self.items, self.names = text, items, [text.name(item) for item in items]
        self.context, self.mention = text.around(items), f'"{self.names[0]}"'
        if len(text.example.items) == 1 and self.names[0].split()[:MOST_CONTEXT_WORDS] == self.context.split():
            is_name = len(self.context.split()) <= _LONGEST_NAME and not _SENTENCE.fullmatch(self.context)
            self.context, self.mention = ("", self.names[0]) if is_name else (self.context, _WHOLE_TEXT)

    def field(self, parts: Sequence[str], owner: str, name: str) -> str:
        """What a placeholder stands for. Gold answers are no fields."""
        example, (part, _, key) = self.text.example, name.partition(".")
        if name in parts:
            return self.names[parts.index(name)]
        if name == "text" and not parts:
            return _WHOLE_TEXT if self.mention == _WHOLE_TEXT else self.names[0]
        if part in parts:
            places = [example.items[self.items[parts.index(part)]]]
        else:
            key, places = name, [example.record] if parts else [example.items[self.items[0]], example.record]
        fields: Record = {"text": self.context}
        for place in reversed(places):
            fields |= {k: value for k, value in bare(place).items() if isinstance(value, str | int | float)}
        if key in fields:
            return value if isinstance(value := fields[key], str) else brief(value)
        known = [*parts, *fields]
        where = describe(places[0]) if places[0] is not example.record else "the example"
        hint = did_you_mean(key, known, f"It may name {listing(known)}.")
        raise example.error(f"{owner} has {{{name}}}, and {where} has no such text or number", hint)


class Wording:
    """How to speak of one concept.

    A description with placeholders is a statement, and one that ends in `?` a question. Any other is a phrase: what the
    item is, or what stands between the parts of a tuple. A definition that cannot stand there follows the name.
    """

    def __init__(self, concept: Concept, ontology: Ontology) -> None:
        self._parts, self._owner = concept.parts, f"the description of `{concept.name}`"
        name = _in_words(concept, ontology)
        template = (concept.description or "").strip()
        self._is_question = template.endswith("?")
        self.is_phrase = not (self._is_question or placeholders(template))
        self._template, self._gloss = template.removesuffix(".") or name, ""
        is_noun_phrase = _NOUN_PHRASE.match(template)
        if self.is_phrase and is_noun_phrase and not self._parts:
            self._template = template[0].lower() + self._template[1:]
        elif self.is_phrase and (is_noun_phrase or template[:1].isupper()):
            self._template, self._gloss = name, f" ({filled(template, str)})"

    def text(self, subject: Subject) -> str:
        """The description, with its placeholders filled in."""
        return filled(self._template, partial(subject.field, self._parts, self._owner))

    def option(self, subject: Subject) -> str:
        """As one of the answers to a choice."""
        return self.text(subject) + self._gloss if not self._parts else self.statement(subject)

    def statement(self, subject: Subject) -> str:
        text, names = self.text(subject), subject.names
        if not self.is_phrase:
            return text
        if not self._parts:
            return f"{subject.mention} is {text}{self._gloss}"
        if len(names) == 2:
            return f"{names[0]} {text} {names[1]}{self._gloss}"
        return f"{text} holds of {', '.join(map('{} {}'.format, self._parts, names))}{self._gloss}"

    def question(self, subject: Subject) -> str:
        return self.text(subject) if self._is_question else f"Is it true that {self.statement(subject)}?"


def choice_question(choice: Choice, ontology: Ontology, subject: Subject) -> str:
    parts = ontology.by_name[choice.parent].parts
    if choice.description:
        return filled(choice.description, partial(subject.field, parts, f"the description of `{choice.name}`"))
    return "Which of these is true?" if parts else f"What is {subject.mention}?"


def _in_words(concept: Concept, ontology: Ontology) -> str:
    """Its label or name as a template: `MeatTopping` gives `a meat topping`, and `works_for` gives `works for`."""
    choice = ontology.choice_of.get(concept.name)
    if choice and choice.numbers and not concept.label:
        return concept.name.rpartition("=")[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<=\w)-(?=\w)", " ", concept.label or concept.name).split()
    text = as_template(" ".join(word if word.isupper() else word.lower() for word in words))
    return text if concept.parts else f"{'an' if _TAKES_AN.match(text) else 'a'} {text}"
