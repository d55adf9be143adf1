"""Features of mentions and of pairs of them: small numbers for a ranker, and hashed conjunctions for a linear model.

A pair is a place in `later` and the same place in `earlier`, which hold numbers of mentions.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np

from domiknows_lite.methods.coreference.features import lexicon
from domiknows_lite.methods.coreference.features.document import codes
from domiknows_lite.methods.coreference.features.mentions import Columns, Form, Mentions, bucket

_APPOSITION, _PREDICATE = (lexicon.ROLES.index(role) + 1 for role in ("appos", "xcomp"))
_LONGEST_GAP = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def pair_traits(mentions: Mentions, later: np.ndarray, earlier: np.ndarray) -> Columns:
    """Small numbers about the two mentions together."""
    groups = _matches, _agreements, _distances, _constructions
    return {
        name: column.astype(np.uint8) for group in groups for name, column in group(mentions, later, earlier).items()
    }


def sides(columns: Columns, later: np.ndarray, earlier: np.ndarray) -> Columns:
    """Columns about mentions, as `later.NAME` and `earlier.NAME` of each pair."""
    ends = {"later": later, "earlier": earlier}
    return {f"{end}.{name}": column[numbers] for end, numbers in ends.items() for name, column in columns.items()}


def hashed(columns: Columns, templates: Sequence[str], bits: int) -> np.ndarray:
    """For each row and template, which of 2^bits indicators is on. A template names columns, with spaces between."""
    indicators = np.empty((len(templates), len(next(iter(columns.values())))), np.int32)
    for row, template in zip(indicators, templates, strict=True):
        keys = np.full(len(row), zlib.crc32(template.encode()), np.uint64) * _MIXER
        for name in template.split():
            keys = (keys ^ (keys >> np.uint64(29)) ^ columns[name].astype(np.uint64)) * _MIXER
        row[:] = keys >> np.uint64(64 - bits)
    return np.ascontiguousarray(indicators.T)


def words_between(mentions: Mentions, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """A code of the words between two mentions that are close together, and 0 for any others."""
    starts, ends, lower = mentions.end[earlier], mentions.start[later], mentions.document.lower
    close = np.flatnonzero((starts <= ends) & (ends - starts <= _LONGEST_GAP))
    between = np.zeros(len(later), np.int64)
    between[close] = codes(" ".join(["", *lower[starts[pair] : ends[pair]], ""]) for pair in close)
    return between


def _matches(mentions: Mentions, later: np.ndarray, earlier: np.ndarray) -> Columns:
    words, shared = mentions.words, mentions.shared
    same = {
        f"same_{name}": words[name][later] == words[name][earlier]
        for name in ("text", "core", "head_word", "head_lemma", "head_stem", "first", "last")
    }
    head_in = (shared["head_in"][later, earlier] > 0) + 2 * (shared["head_in"][earlier, later] > 0)
    acronym = (words["initials"][later] == words["core"][earlier]) | (
        words["initials"][earlier] == words["core"][later]
    )
    common, sizes = shared["content"][later, earlier], shared["content"].diagonal()
    degrees = [same["same_text"], same["same_core"], same["same_head_word"], same["same_head_lemma"], acronym]
    degrees += [head_in > 0, same["same_head_stem"], common > 0]
    return same | {
        "match": np.select(degrees, range(len(degrees), 0, -1), 0),
        "head_in": head_in,
        "acronym": acronym,
        "overlap": np.ceil(5 * common / (sizes[later] + sizes[earlier] - common)),
        **{name: _inclusion(shared[name], later, earlier) for name in ("content", "modifiers", "capitals", "digits")},
    }


def _inclusion(shared: np.ndarray, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """How two sets lie: both empty, one or the other empty, equal, one or the other within, overlapping, or apart."""
    common, size, other = shared[later, earlier], shared.diagonal()[later], shared.diagonal()[earlier]
    within, around = common == size, common == other
    return np.select(
        [size + other == 0, size == 0, other == 0, within & around, within, around, common > 0], range(7), 7
    )


def _agreements(mentions: Mentions, later: np.ndarray, earlier: np.ndarray) -> Columns:
    """0 where either is unknown, 1 where they agree, and 2 where they differ."""
    attributes = {name: mentions.traits[name] for name in ("number", "gender", "animacy", "person", "pronoun", "role")}
    attributes |= {name: mentions.words[name] for name in ("speaker", "governor")} | {"quotation": mentions.quotation}
    return {
        f"{name}_agrees": ((trait[later] != 0) & (trait[earlier] != 0)) * (1 + (trait[later] != trait[earlier]))
        for name, trait in attributes.items()
    } | {"names_speaker": mentions.words["speaker"][later] == _as_speakers(mentions)[earlier]}


def _as_speakers(mentions: Mentions) -> np.ndarray:
    """The code of the speaker whose name holds each name's head, or -1."""
    speakers = sorted(set(mentions.document.speaker) - {""})
    speaker_codes = np.full(len(mentions), -1)
    for number in np.flatnonzero(mentions.traits["form"] == Form.NAME) if speakers else ():
        word = mentions.document.lower[mentions.head[number]]
        if named := [speaker for speaker in speakers if len(word) > 2 and word in speaker.lower()]:
            speaker_codes[number] = codes(named)[0]
    return speaker_codes


def _distances(mentions: Mentions, later: np.ndarray, earlier: np.ndarray) -> Columns:
    """The `rivals` are the mentions between the two that suit the later one in some way."""
    traits, words = mentions.traits, mentions.words
    suits = traits["person"][:, None] == traits["person"]
    for trait in (traits[name] for name in ("number", "gender", "animacy")):
        suits &= (trait[:, None] == trait) | (trait[:, None] == 0) | (trait == 0)
    name = np.where(traits["pronoun"] > 0, traits["pronoun"], words["head_lemma"])
    rivals = {
        "agreeing_rivals": suits,
        "subject_rivals": suits & ((traits["role"] == 1) | (traits["form"] == Form.PERSONAL)),
        "head_rivals": name[:, None] == name,
        "text_rivals": words["core"][:, None] == words["core"],
    }
    counts = {name: is_rival.cumsum(axis=1, dtype=np.int16) for name, is_rival in rivals.items()}
    return {
        "mentions_apart": bucket(np.abs(later - earlier)),
        "sentences_apart": bucket(np.abs(mentions.sentence[later] - mentions.sentence[earlier])),
        "words_apart": bucket(np.maximum(mentions.start[later] - mentions.end[earlier], 0)),
        "quotations_apart": np.minimum(np.abs(mentions.quotation[later] - mentions.quotation[earlier]), 4),
        "compatible": suits[later, earlier],
        **{name: bucket(count[later, later - 1] - count[later, earlier]) for name, count in counts.items()},
    }


def _constructions(mentions: Mentions, later: np.ndarray, earlier: np.ndarray) -> Columns:
    start, end, head, governor = mentions.start, mentions.end, mentions.head, mentions.governor
    role, lower = mentions.traits["role"], [*mentions.document.lower, ""]
    comma_after = np.array([lower[place] in (",", "(", ":", "--", "—") for place in end], bool)
    copula_after = np.array([lower[place] in lexicon.COPULAS for place in end], bool)
    gap = start[later] - end[earlier]
    nested = (end[later] <= end[earlier]) | (start[later] <= start[earlier])
    governed, governs = governor[later] == head[earlier], governor[earlier] == head[later]
    siblings = (governor[later] == governor[earlier]) & (governor[later] >= 0)
    ties = [
        head[later] == head[earlier],
        governed & (role[later] == _APPOSITION),
        governs & (role[earlier] == 1) & ~nested,
        siblings & (role[later] == _PREDICATE),
        governed,
        governs,
        siblings,
        (gap == 1) & comma_after[earlier],
        (gap >= 1) & (gap <= 2) & copula_after[earlier],
        gap == 0,
    ]
    return {"nested": nested, "construction": np.select(ties, range(1, len(ties) + 1), 0)}
