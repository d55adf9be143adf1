"""Splits text into tokens, and finds tokens in their text again."""

from __future__ import annotations

import re
from collections.abc import Iterable

from domiknows_lite.util.errors import InputError, Source

MAX_SENTENCE_CHARACTERS = 10_000_000

_GAP = re.compile(r"[\s\u200b\ufeff]*")
CHUNK = re.compile(r"[^\s\u200b\ufeff]+")
_ADDRESS = re.compile(r"""([(\[<"“‘']*)((?:https?://|www\.)\w.*|[\w.+-]{1,64}@[\w-]+\.\w.*)""", re.IGNORECASE)
_CLOSERS = ".,;:!?)]>\"”’'"
_PUNCTUATION = re.compile(r"""(\.{2,}|-{2,}|``|''|[,:](?!\d)|(?<!\d)[,:]|[;!?()\[\]{}<>"“”„«»…—–$£€¥%¿¡。，、！？])""")
_PUNCTUATION_OR_EMPHASIS = re.compile(_PUNCTUATION.pattern[:-1] + r"|(?<![\w*])[_*]++|(?<![_*])[_*]++(?![^\W_]))")
_STOPS = (".", "!", "?", "。", "！", "？")
_QUOTES = "'’‘`"
_CLITIC = re.compile(r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))$", re.IGNORECASE)
_INITIALS = re.compile(r"[A-Z]\.|(?:[A-Za-z]{1,2}\.){2,}")
_ABBREVIATION = re.compile(
    r"(?:Mrs?|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Maj|Adm|Gov|Sen|Rep|Rev|Inc|Corp|Co|Ltd|Bros|Ave|Blvd"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Conn|Mich|Minn|Ariz|Colo|Tenn|Okla|Va|Ga|Ky|Md|vs|etc)\."
)


def check_length(text: str, source: Source) -> None:
    if len(text) > MAX_SENTENCE_CHARACTERS:
        raise InputError(f"the text is over the limit of {MAX_SENTENCE_CHARACTERS:,} characters", source)


def tokenize(sentence: str, emphasis: bool = False) -> list[str]:
    """Split much as the Penn Treebank does, but with every character as it was typed.

    Punctuation is cut away, rather than words matched, so that a word in any script keeps its combining marks.
    With `emphasis`, so are the marks around `_italic_` and `**bold**` words.
    """
    tokens: list[str] = []
    punctuation = _PUNCTUATION_OR_EMPHASIS if emphasis else _PUNCTUATION
    for chunk in CHUNK.findall(sentence):
        if match := _ADDRESS.fullmatch(chunk):
            address = match[2].rstrip(_CLOSERS)
            tokens += [*match[1], address, *match[2][len(address) :]]
            continue
        for place, piece in enumerate(punctuation.split(chunk)):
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


def sentence_starts(text: str, tokens: list[str]) -> list[int]:
    """The first token of each sentence. One ends at a blank line, or at a stop and the quotes that close it."""
    starts, end, has_stopped = [], 0, False
    for place, (token, offsets) in enumerate(zip(tokens, token_offsets(text, tokens) or (), strict=True)):
        gap, end = text[end : offsets[0]], offsets[1]
        if not place or gap.count("\n") > 1 or (has_stopped and gap and not token[0].islower()):
            starts.append(place)
        has_stopped = token in _STOPS or (has_stopped and not gap and token[0] in _CLOSERS + "_*")
    return starts


def token_offsets(text: str, tokens: Iterable[str]) -> list[tuple[int, int]] | None:
    """The first character of each token, and the one after its last. None unless the tokens spell the text."""
    offsets, at = [], 0
    for token in tokens:
        if not text.startswith(token, at):
            at = _GAP.match(text, at).end()  # type: ignore[union-attr]
            if not text.startswith(token, at):
                return None
        offsets.append((at, at := at + len(token)))
    return offsets if _GAP.fullmatch(text, at) else None
