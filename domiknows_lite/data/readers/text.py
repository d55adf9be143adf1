"""Plain text, as one unlabelled example a line, or as one document."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import check_switch
from domiknows_lite.data.spans import check_size, check_width, span_record, token_items
from domiknows_lite.data.tokenizer import CHUNK, MAX_SENTENCE_CHARACTERS, check_length, sentence_starts, tokenize
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines, read_text


def read_text_examples(
    path: Path | str, *, spans: int | None = None, whole: bool = False, document: bool = False
) -> Iterator[Example]:
    """An example for each line that is not blank, or for the whole `document`, as `example_of_sentence` makes it."""
    name = display_name(path)
    _check_options(spans, whole, Source(name))
    check_switch("document", document, Source(name))
    for number, text in [(1, read_text(path, MAX_SENTENCE_CHARACTERS))] if document else read_lines(path):
        if CHUNK.search(text):
            yield example_of_sentence(text, Source(name, number), spans=spans, whole=whole, document=document)


def example_of_sentence(
    sentence: str, source: Source, *, spans: int | None = None, whole: bool = False, document: bool = False
) -> Example:
    """The items are the tokens, or every span of up to `spans` tokens, or with `whole` the text itself.

    A `document` keeps the space around it, so that offsets are those of its file, and lists its `sentences`.
    """
    _check_options(spans, whole, source)
    check_length(sentence, source)
    if not CHUNK.search(sentence):
        raise InputError("the text is empty", source)
    sentence = sentence if document else sentence.strip()
    if whole:
        return Example({"items": [{"id": 0, "text": sentence}]}, source)
    tokens = tokenize(sentence)
    check_size(len(tokens), source, "Put each sentence on a line of its own.")
    record: Record = span_record(tokens, spans, source) if spans else {"items": token_items(tokens)}
    sentences = {"sentences": sentence_starts(sentence, tokens)} if document else {}
    return Example({"text": sentence} | sentences | record, source)


def _check_options(spans: int | None, whole: bool, source: Source) -> None:
    check_width(spans, source)
    check_switch("whole", whole, source)
    if whole and spans:
        raise InputError("`whole` makes the text one item, so it cannot go with `spans`", source)
