"""Plain text, as one unlabelled example a line, or as one document."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import check_switch
from domiknows_lite.data.parsing.folders import files_in
from domiknows_lite.data.spans import check_size, check_width, span_record, token_items
from domiknows_lite.data.tokenizer import CHUNK, MAX_SENTENCE_CHARACTERS, check_length, sentence_starts, tokenize
from domiknows_lite.util.errors import InputError, Source, listing
from domiknows_lite.util.files import display_name, read_lines, read_text

log = logging.getLogger(__name__)


def read_text_examples(
    path: Path | str, *, spans: int | None = None, whole: bool = False, document: bool = False
) -> Iterator[Example]:
    """An example for each line that is not blank, or for the whole `document`, as `example_of_sentence` makes it."""
    name = display_name(path)
    _check_options(spans, whole, Source(name))
    check_switch("document", document, Source(name))
    if document:
        yield from _documents(Path(path), spans, whole)
        return
    for number, text in read_lines(path):
        if CHUNK.search(text):
            yield example_of_sentence(text, Source(name, number), spans=spans, whole=whole)


def _documents(path: Path, spans: int | None, whole: bool) -> Iterator[Example]:
    """The file, or each `.txt` file of the folder, with its name as its `id`."""
    folder, files = path.parent, [path]
    if path.is_dir():
        folder, files = path, sorted(files_in(path))
        if others := [file.name for file in files if file.suffix.lower() != ".txt"]:
            log.warning(f"{display_name(path)}: only `.txt` files are read, and not {listing(others)}")
        files = [file for file in files if file.suffix.lower() == ".txt"]
    for file in files:
        if not CHUNK.search(text := read_text(file, MAX_SENTENCE_CHARACTERS)):
            log.warning(f"{display_name(file)} has no text")
            continue
        example = example_of_sentence(text, Source(display_name(file), 1), spans=spans, whole=whole, document=True)
        yield example.with_record({"id": file.relative_to(folder).with_suffix("").as_posix()} | example.record)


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
    tokens = tokenize(sentence, emphasis=document)
    check_size(len(tokens), source, "Put each sentence on a line of its own.")
    record: Record = span_record(tokens, spans, source) if spans else {"items": token_items(tokens)}
    sentences = {"sentences": sentence_starts(sentence, tokens)} if document else {}
    return Example({"text": sentence} | sentences | record, source)


def _check_options(spans: int | None, whole: bool, source: Source) -> None:
    check_width(spans, source)
    check_switch("whole", whole, source)
    if whole and spans:
        raise InputError("`whole` makes the text one item, so it cannot go with `spans`", source)
