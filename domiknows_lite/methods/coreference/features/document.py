"""A record's words, sentences and optional columns, checked and made into arrays."""

from __future__ import annotations

import logging
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from domiknows_lite.data.example import Example, brief
from domiknows_lite.learning.base import Setup, sentences_of, words_of
from domiknows_lite.methods.coreference.features import lexicon
from domiknows_lite.util.errors import listing

log = logging.getLogger(__name__)

_SYNTAX = ("lemma", "upos", "xpos", "deprel", "head")
"""The columns that a corpus has throughout or not at all, unlike `speaker` and `feats`."""


def codes(texts: Iterable[str]) -> np.ndarray:
    """A number for each text, the same in every process. The empty text is 0."""
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.int64)


class TrainedColumns:
    """Warns once if a document lacks a syntax column that training had, since the answers would silently be worse."""

    def __init__(self, setup: Setup) -> None:
        self._names, self._warned = setup.from_data(_common_columns), False

    def check(self, example: Example) -> None:
        present = _common_columns([example])
        if example.items and not self._warned and (lacking := [name for name in self._names if name not in present]):
            self._warned = True
            log.warning(
                f"{example.source}: the model was trained with {listing(f'`{name}`' for name in lacking)} for each"
                " token, which this document lacks, so expect worse answers. Parse it, or train on words alone."
            )


def _common_columns(examples: Sequence[Example]) -> list[str]:
    columns = [example.record.get("columns") for example in examples if example.items]
    return [
        name for name in _SYNTAX if columns and all(isinstance(table, dict) and table.get(name) for table in columns)
    ]


class Document:
    """A column that the record lacks is empty text throughout, and without `head` every word is a root."""

    def __init__(self, example: Example) -> None:
        self._example = example
        self.words = words_of(example)
        self.lower = [word.lower() for word in self.words]
        self._columns = example.record.get("columns") or {}
        if not isinstance(self._columns, dict):
            raise example.error(f"`columns` must be an object of lists, not {brief(self._columns)}")
        self.upos, self.xpos, self.feats, self.deprel, self.speaker = map(
            self._texts, ("upos", "xpos", "feats", "deprel", "speaker")
        )
        self.lemmas = [lemma.lower() or word for lemma, word in zip(self._texts("lemma"), self.lower, strict=True)]
        self.governor = self._governors()
        self.parsed = bool((self.governor >= 0).any())
        self.sentence = self._sentences()
        self.quotation = self._quotations()

    def _column(self, name: str) -> list[Any] | None:
        values = self._columns.get(name)
        if values is not None and (not isinstance(values, list) or len(values) != len(self.words)):
            raise self._example.error(f"the column `{name}` must list a value for each of the {len(self.words)} tokens")
        return values

    def _texts(self, name: str) -> list[str]:
        values = self._column(name) or [None] * len(self.words)
        return ["" if value is None or value == "_" else str(value) for value in values]

    def _governors(self) -> np.ndarray:
        heads = self._column("head") or [-1] * len(self.words)
        for head in heads:
            if type(head) is not int or not -1 <= head < len(heads):
                raise self._example.error(f"the column `head` holds token numbers, or -1, and not {brief(head)}")
        return np.array(heads, np.intp)

    def _sentences(self) -> np.ndarray:
        if (starts := sentences_of(self._example)) is None:
            starts = [place + 1 for place, word in enumerate(self.words) if word in (".", "!", "?")]
        return np.searchsorted(starts, np.arange(len(self.words)), "right")

    def _quotations(self) -> np.ndarray:
        """The number of the quotation that each word is in, or 0."""
        numbers, count, inside = [], 0, False
        for word in self.words:
            if word in lexicon.OPENING_QUOTES or (word == '"' and not inside):
                count, inside = count + 1, True
            elif word in lexicon.CLOSING_QUOTES or word == '"':
                inside = False
            numbers.append(count * inside)
        return np.array(numbers, np.intp)
