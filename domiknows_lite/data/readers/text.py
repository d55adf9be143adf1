"""Plain text, one unlabelled example a line, and the tokenizer that splits it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from domiknows_lite.data.example import Example, Record
from domiknows_lite.data.options import check_switch
from domiknows_lite.data.spans import check_size, check_width, span_record, token_items
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import display_name, read_lines

MAX_SENTENCE_CHARACTERS = 10_000_000

_CHUNK = re.compile(r"[^\s\u200b\ufeff]+")
_ADDRESS = re.compile(r"""([(\[<"“‘']*)((?:https?://|www\.)\w.*|[\w.+-]{1,64}@[\w-]+\.\w.*)""", re.IGNORECASE)
_CLOSERS = ".,;:!?)]>\"”’'"
_PUNCTUATION = re.compile(r"""(\.{2,}|-{2,}|``|''|[,:](?!\d)|(?<!\d)[,:]|[;!?()\[\]{}<>"“”„«»…—–$£€¥%¿¡。，、！？])""")
_QUOTES = "'’‘`"
_CLITIC = re.compile(r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))$", re.IGNORECASE)
_INITIALS = re.compile(r"[A-Z]\.|(?:[A-Za-z]{1,2}\.){2,}")
_ABBREVIATION = re.compile(
    r"(?:Mrs?|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Maj|Adm|Gov|Sen|Rep|Rev|Inc|Corp|Co|Ltd|Bros|Ave|Blvd"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Conn|Mich|Minn|Ariz|Colo|Tenn|Okla|Va|Ga|Ky|Md|vs|etc)\."
)


def read_text_examples(path: Path | str, *, spans: int | None = None, whole: bool = False) -> Iterator[Example]:
    """An example for each line that is not blank, as `example_of_sentence` makes it."""
    name = display_name(path)
    _check_options(spans, whole, Source(name))
    for number, line in read_lines(path):
        if _CHUNK.search(line):
            yield example_of_sentence(line, Source(name, number), spans=spans, whole=whole)


def example_of_sentence(sentence: str, source: Source, *, spans: int | None = None, whole: bool = False) -> Example:
    """The items are the tokens, or every span of up to `spans` tokens, or with `whole` the text itself."""
    _check_options(spans, whole, source)
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        raise InputError(f"the text is over the limit of {MAX_SENTENCE_CHARACTERS:,} characters", source)
    if not _CHUNK.search(sentence):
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


def tokenize(sentence: str) -> list[str]:
    """Split much as the Penn Treebank does, but with every character as it was typed.

    Punctuation is cut away, rather than words matched, so that a word in any script keeps its combining marks.
    """
    tokens: list[str] = []
    for chunk in _CHUNK.findall(sentence):
        if match := _ADDRESS.fullmatch(chunk):
            address = match[2].rstrip(_CLOSERS)
            tokens += [*match[1], address, *match[2][len(address) :]]
            continue
        for place, piece in enumerate(_PUNCTUATION.split(chunk)):
            tokens += [piece] if place % 2 else _word_tokens(piece)
    return tokens


def _word_tokens(piece: str) -> list[str]:
    if _CLITIC.fullmatch(piece):
        return [piece]
    opened = piece.lstrip(_QUOTES)
    word = opened.rstrip(_QUOTES + ".")
    dotted = opened[: len(word) + 1]
    if _INITIALS.fullmatch(dotted) or _ABBREVIATION.fullmatch(dotted):
        word = dotted
    clitic = _CLITIC.search(word, max(1, len(word) - 3))
    middle = [word[: clitic.start()], clitic[0]] if clitic else [word]
    return [*piece[: len(piece) - len(opened)], *filter(None, middle), *opened[len(word) :]]
