"""Features of each mention alone. They read only spans, words and columns, and never a label."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy import sparse

from domiknows_lite.data.example import Example, describe
from domiknows_lite.grounding.arrays import Ragged
from domiknows_lite.learning.base import spans_of
from domiknows_lite.methods.coreference.features import lexicon
from domiknows_lite.methods.coreference.features.document import Document, codes

MAX_MENTIONS = 5_000
"""Of one document. Some features take memory for every two mentions."""

Columns = dict[str, np.ndarray]
"""Whole numbers by name, with a place per mention or per pair."""


class Form(IntEnum):
    PERSONAL = 0
    DEMONSTRATIVE = 1
    OTHER_PRONOUN = 2
    NAME = 3
    DEFINITE = 4
    POINTED_AT = 5
    POSSESSED = 6
    INDEFINITE = 7
    BARE = 8
    NUMBER = 9
    CLAUSE = 10


def refuse_too_many(example: Example, mentions: int, limit: int) -> None:
    if mentions > limit:
        raise example.error(
            f"the document has {mentions:,} mentions, and the limit is {limit:,}", "Split the document."
        )


class Mentions:
    """The items of a document, or those at `places`.

    `traits` are small numbers, fit for a tree to split on. `words` are codes of text, fit to compare or to hash.
    """

    def __init__(self, example: Example, places: np.ndarray | None = None) -> None:
        places = np.arange(len(example.items)) if places is None else places
        refuse_too_many(example, len(places), MAX_MENTIONS)
        self.document = document = Document(example)
        self.start, self.end = spans_of(example)[places].T
        if (empty := self.start == self.end).any():
            raise example.error(f"{describe(example.items[places[empty.argmax()]])} is a mention of no words")
        self.spans = [range(*span) for span in zip(self.start.tolist(), self.end.tolist(), strict=True)]
        heads = [_head(document, span) for span in self.spans]
        self.head = np.array(heads, np.intp)
        self.sentence, self.quotation = document.sentence[self.head], document.quotation[self.head]
        self.governor = document.governor[self.head]
        self.content = [
            [place for place in span if document.lower[place] not in lexicon.FUNCTION_WORDS] or [head]
            for span, head in zip(self.spans, heads, strict=True)
        ]
        self.words = self._words(heads)
        self.traits = self._traits(heads)

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def texts(self) -> list[str]:
        """Each mention in lower case, without a leading determiner or a trailing possessive."""
        lower, texts = self.document.lower, []
        for span in self.spans:
            words = lower[span.start : span.stop]
            words = words[1:] if len(words) > 1 and words[0] in _DROPPED_FIRST else words
            texts.append(" ".join(words[:-1] if len(words) > 1 and words[-1] in _DROPPED_LAST else words))
        return texts

    def _words(self, heads: list[int]) -> Columns:
        document = self.document
        lower, lemmas = [*document.lower, ""], [*document.lemmas, ""]  # the last stands before and after the text
        cases = {
            governor: word
            for governor, word, role in zip(document.governor.tolist(), lower, document.deprel, strict=False)
            if role == "case"
        }
        texts = {
            "text": (" ".join(lower[span.start : span.stop]) for span in self.spans),
            "core": self.texts,
            "head_word": (lower[head] for head in heads),
            "head_lemma": (lemmas[head] for head in heads),
            "head_stem": (lemmas[head][:4] for head in heads),
            "head_ending": (lemmas[head][-3:] for head in heads),
            "head_long_ending": (lemmas[head][-5:] for head in heads),
            "head_shape": (_shape(document.words[head]) for head in heads),
            "head_tag": (document.xpos[head] or document.upos[head] for head in heads),
            "first": (lower[span.start] for span in self.spans),
            "last": (lower[span.stop - 1] for span in self.spans),
            "before": (lower[span.start - 1] for span in self.spans),
            "after": (lower[span.stop] for span in self.spans),
            "before_head": (
                lower[head - 1] * (head > span.start) for span, head in zip(self.spans, heads, strict=True)
            ),
            "governor": (lemmas[place] for place in self.governor),
            "relation": (document.deprel[head] for head in heads),
            "preposition": (cases.get(head, "") for head in heads),
            "speaker": (document.speaker[head] for head in heads),
            "initials": ("".join(lower[place][:1] for place in places) * (len(places) > 1) for places in self.content),
        }
        return {name: codes(column) for name, column in texts.items()}

    def _traits(self, heads: list[int]) -> Columns:
        rows = [_describe(self.document, span, head) for span, head in zip(self.spans, heads, strict=True)]
        traits = dict(zip(_DESCRIBED, np.array(rows, np.int64).reshape(-1, len(_DESCRIBED)).T, strict=True))
        same_head = self.words["head_lemma"][:, None] == self.words["head_lemma"]
        same_core = self.words["core"][:, None] == self.words["core"]
        around = (self.start[:, None] >= self.start) & (self.end[:, None] <= self.end)
        return traits | {
            "length": bucket(self.end - self.start),
            "depth": np.minimum(around.sum(axis=1) - 1, 3),
            "quoted": (self.quotation > 0).astype(np.int64),
            "position": bucket(np.arange(len(self))),
            "place_in_sentence": bucket(np.arange(len(self)) - (self.sentence[:, None] > self.sentence).sum(axis=1)),
            "heads_before": bucket(np.tril(same_head, -1).sum(axis=1)),
            "heads_after": bucket(np.triu(same_head, 1).sum(axis=1)),
            "texts_before": bucket(np.tril(same_core, -1).sum(axis=1)),
        }

    def bags(self, places: Sequence[Sequence[int]]) -> sparse.csr_array:
        """For each mention, which of the document's lemmas are at these places."""
        lists = Ragged(places)
        shape = len(self), len(self._lemma_numbers)
        bags = sparse.csr_array(
            (np.ones(len(lists.values), np.int32), self._lemma_numbers[lists.values], lists.starts), shape
        )
        bags.sum_duplicates()
        bags.data[:] = 1
        return bags

    @cached_property
    def _lemma_numbers(self) -> np.ndarray:
        return np.unique(codes(self.document.lemmas), return_inverse=True)[1]

    @cached_property
    def shared(self) -> Columns:
        """How many lemmas of each sort every two mentions share. A mention's own number is on the diagonal."""
        words, heads = self.document.words, self.head.tolist()
        sorts = {
            "content": self.content,
            "modifiers": [[p for p in places if p < head] for places, head in zip(self.content, heads, strict=True)],
            "capitals": [[place for place in places if words[place][:1].isupper()] for places in self.content],
            "digits": [[place for place in places if words[place][:1].isdigit()] for places in self.content],
        }
        bags = {name: self.bags(places) for name, places in sorts.items()}
        products = {name: bag @ bag.T for name, bag in bags.items()}
        products["head_in"] = self.bags([[head] for head in heads]) @ bags["content"].T
        return {name: product.astype(np.int16).toarray() for name, product in products.items()}


_DROPPED_FIRST = frozenset(("the", "a", "an", "this", "that", "these", "those"))
_DROPPED_LAST = frozenset(("'s", "’s", "'", "’"))
_BUCKET_STARTS = np.array([1, 2, 3, 4, 5, 8, 12, 20, 32, 64, 128])
_ROLE_NUMBERS = {role: number for number, role in enumerate(lexicon.ROLES, start=1)}
_DESCRIBED = ("form", "pronoun", "person", "number", "gender", "animacy", "case", "role", "coordinated", "speaks")


def bucket(counts: np.ndarray) -> np.ndarray:
    """0 to 4 as they are, and then ever wider ranges, up to 11."""
    return _BUCKET_STARTS.searchsorted(counts, "right")


def _head(document: Document, span: range) -> int:
    if len(span) == 1:
        return span.start
    if document.parsed:
        tops = [place for place in span if document.governor[place] not in span]
        if words := [place for place in tops if document.deprel[place] not in ("punct", "case", "det", "cc", "cop")]:
            return words[0]
    end = next((place for place in span[1:] if document.lower[place] in lexicon.AFTER_HEAD), span.stop)
    before = range(end - 1, span.start - 1, -1)
    return next((place for place in before if document.lower[place] not in lexicon.FUNCTION_WORDS), end - 1)


def _shape(word: str) -> str:
    marks = [
        "A" if letter.isupper() else "a" if letter.isalpha() else "9" if letter.isdigit() else letter for letter in word
    ]
    return "".join(
        mark for place, mark in enumerate(marks[:12]) if mark.isdigit() or marks[place - 1 : place] != [mark]
    )


def _describe(document: Document, span: range, head: int) -> tuple[int, ...]:
    """The traits named in `_DESCRIBED`."""
    lower, word = document.lower, document.lower[head]
    role = _ROLE_NUMBERS.get(document.deprel[head]) or _ROLE_NUMBERS.get(document.deprel[head].partition(":")[0], 0)
    speaks = any(other in lexicon.SPEECH_VERBS for other in lower[max(span.start - 1, 0) : span.stop + 1])
    pronoun = lexicon.PRONOUNS.get(word)
    if pronoun and (len(span) == 1 or pronoun.lemma <= lexicon.LAST_PERSONAL):
        form = (pronoun.lemma > lexicon.LAST_PERSONAL) + (pronoun.lemma > lexicon.LAST_DEMONSTRATIVE)
        case = 3 if "sel" in word else 2 if word in lexicon.POSSESSIVES else int(word in ("me", "us", "him", "them"))
        return form, *pronoun, case, role, len(span) > 2 and "and" in lower[span.start : span.stop], speaks
    if document.parsed:
        coordinated = any(document.deprel[place] == "conj" and document.governor[place] == head for place in span)
    else:
        coordinated = "and" in lower[span.start : head]
    form = _form(document, span, head)
    named = {word, lower[span.start]} if form == Form.NAME else {word}
    gender = lexicon.FEMALE if named & lexicon.FEMALE_WORDS else lexicon.MALE if named & lexicon.MALE_WORDS else 0
    animacy = lexicon.ANIMATE if gender or named & lexicon.PERSON_WORDS else 0
    number = lexicon.PLURAL if coordinated or _is_plural(document, head, form) else lexicon.SINGULAR
    return form, 0, 3, number, gender, animacy, 2 * (lower[span.stop - 1] in _DROPPED_LAST), role, coordinated, speaks


def _form(document: Document, span: range, head: int) -> Form:
    tag, first, word = document.upos[head], document.lower[span.start], document.words[head]
    if tag == "PROPN" or document.xpos[head].startswith("NNP") or (not tag and word[:1].isupper()):
        return Form.NAME
    if tag in ("VERB", "AUX") or any(document.deprel[p] == "cop" and document.governor[p] == head for p in span):
        return Form.CLAUSE
    if tag == "NUM" or word[:1].isdigit():
        return Form.NUMBER
    if first in lexicon.POSSESSIVES or not _DROPPED_LAST.isdisjoint(document.lower[span.start : head]):
        return Form.POSSESSED
    if first in lexicon.DEMONSTRATIVES:
        return Form.POINTED_AT
    return Form.DEFINITE if first == "the" else Form.INDEFINITE if first in lexicon.INDEFINITES else Form.BARE


def _is_plural(document: Document, head: int, form: Form) -> bool:
    if document.feats[head] or document.xpos[head]:
        return "Number=Plur" in document.feats[head] or document.xpos[head] in ("NNS", "NNPS")
    word = document.lower[head]
    regular = form != Form.NAME and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return regular or word in lexicon.IRREGULAR_PLURALS
