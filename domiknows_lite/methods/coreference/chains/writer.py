"""`predict --conll`: results as chains of mentions."""

from __future__ import annotations

from collections.abc import Callable

from domiknows_lite.data.example import Example, Record
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import spans_of, words_of
from domiknows_lite.methods.coreference.chains.conll2012_text import conll2012_text
from domiknows_lite.methods.coreference.chains.members import gold_chains, labelled_mentions, relatable_places
from domiknows_lite.methods.coreference.chains.scores import chains_from
from domiknows_lite.util.errors import Source, placed


def chain_writer(schema: Schema, relation: str) -> Callable[[Record, int], str]:
    """From a result and its number to its text. A document that has no answer is written without mentions."""

    def write(result: Record, number: int) -> str:
        name = str(result.get("id", number))
        example = Example(result, Source(f"the document {name}"))
        # With --explain, a result that has `chains` also lists the spans that are no mentions.
        places = (labelled_mentions if "chains" in result else relatable_places)(example, schema, relation)
        spans = spans_of(example)[places].tolist()
        groups = chains_from(gold_chains(example, schema, relation)[places]) if example.has_labels() else []
        chains = [[tuple(spans[member]) for member in group] for group in groups]
        with placed(example.source):
            return conll2012_text(
                name, words_of(example), result.get("sentences") or (), result.get("columns") or {}, chains
            )

    return write
