"""Plain text, one unlabelled example a line."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import check_switch
from domiknows_lite.data.spans import check_size, check_width, span_record, token_items
from domiknows_lite.data.tokenizer import CHUNK, check_length, tokenize
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines


def read_text_examples(path: Path | str, *, spans: int | None = None, whole: bool = False) -> Iterator[Example]:
    """An example for each line that is not blank, as `example_of_sentence` makes it."""
    name = display_name(path)
    _check_options(spans, whole, Source(name))
    for number, line in read_lines(path):
        if CHUNK.search(line):
            yield example_of_sentence(line, Source(name, number), spans=spans, whole=whole)


def example_of_sentence(sentence: str, source: Source, *, spans: int | None = None, whole: bool = False) -> Example:
    """The items are the tokens, or every span of up to `spans` tokens, or with `whole` the text itself."""
    _check_options(spans, whole, source)
    check_length(sentence, source)
    if not CHUNK.search(sentence):
        raise InputError("the text is empty", source)
    sentence = sentence.strip()
    if whole:
        return Example({"items": [{"id": 0, "text": sentence}]}, source)
    tokens = tokenize(sentence)
    check_size(len(tokens), source, "Put each sentence on a line of its own.")
    record: Record = span_record(tokens, spans, source) if spans else {"items": token_items(tokens)}
    return Example({"text": sentence} | record, source)


def _check_options(spans: int | None, whole: bool, source: Source) -> None:
    check_width(spans, source)
    check_switch("whole", whole, source)
    if whole and spans:
        raise InputError("`whole` makes the text one item, so it cannot go with `spans`", source)
