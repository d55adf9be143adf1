"""Spatial roles and their triplets, as CLEF 2017 mSpRL has them. One word stands for each role's phrase."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from domiknows_lite.data.example import Example, Record, brief
from domiknows_lite.data.parsing.sprl_xml import ROLE_OF_REFERENCE, ROLE_OF_TAG, Element, Sentence, read_sentences
from domiknows_lite.data.readers.text import tokenize
from domiknows_lite.data.spans import check_size
from domiknows_lite.util.errors import InputError

IMPLICIT = "implicit"
"""The id of the item that stands for a landmark which the text leaves out."""

_NOT_IN_TEXT = (-1, -1)
_PREPOSITIONS = frozenset(
    """about above across after against along alongside amid among around at before behind below beneath beside between
    beyond by down from in inside into near next of off on onto opposite out outside over past through to toward towards
    under underneath up upon with within""".split()  # noqa: SIM905
)


class Token(NamedTuple):
    text: str
    start: int
    end: int


class RolePhrase(NamedTuple):
    """A gold phrase, as the range of its tokens, and the id of the item that stands for it."""

    label: str
    words: range
    item: int | str


def read_sprl(path: Path | str) -> Iterator[Example]:
    """The items are a sentence's tokens and one placeholder. A file without a single role is unlabelled."""
    sentences = read_sentences(path)
    labelled = any(sentence.roles or sentence.relations for sentence in sentences)
    for sentence in sentences:
        tokens = _tokens(sentence)
        record = _unlabelled_record(sentence, tokens)
        if labelled:
            roles = _roles_by_id(sentence, tokens)
            _label(record, list(roles.values()), [_parts(relation, roles) for relation in sentence.relations])
        yield Example(record, sentence.source)


def _tokens(sentence: Sentence) -> list[Token]:
    tokens, end = [], 0
    for word in tokenize(sentence.text):
        start = sentence.text.index(word, end)
        end = start + len(word)
        tokens.append(Token(word, start, end))
    if not tokens:
        raise InputError("the sentence has no <TEXT>, or an empty one", sentence.source)
    check_size(len(tokens) + 1, sentence.source, "Put each sentence in a <SENTENCE> of its own.")
    return tokens


def _unlabelled_record(sentence: Sentence, tokens: Sequence[Token]) -> Record:
    items: list[Record] = [{"id": n, "text": token.text, "start": n, "end": n + 1} for n, token in enumerate(tokens)]
    # Every sentence has the placeholder, and it is always a landmark, so it tells nothing of the gold answer.
    items.append({"id": IMPLICIT, "text": "", "known": {role: role == "landmark" for role in ROLE_OF_TAG.values()}})
    named = {} if sentence.id is None else {"id": sentence.id}
    return named | {"text": sentence.text.strip(), "tokens": [token.text for token in tokens], "items": items}


def _roles_by_id(sentence: Sentence, tokens: Sequence[Token]) -> dict[tuple[str, str], RolePhrase]:
    roles: dict[tuple[str, str], RolePhrase] = {}
    for element in sentence.roles:
        role, name = _role(element, sentence.text, tokens), element.require("id")
        if roles.setdefault((role.label, name), role) != role:
            raise InputError(f"two {role.label}s of the sentence have the id {brief(name)}", element.source)
    return roles


def _role(element: Element, text: str, tokens: Sequence[Token]) -> RolePhrase:
    label, start, end = ROLE_OF_TAG[element.tag], element.offset("start"), element.offset("end")
    if (start, end) == _NOT_IN_TEXT:
        return RolePhrase(label, range(0), IMPLICIT)
    covered = [n for n, token in enumerate(tokens) if token.start < end and start < token.end]
    if not covered or not 0 <= start < end <= len(text):
        raise InputError(f"{start} to {end} marks no word in the sentence's {len(text)} characters", element.source)
    stated_text = element.attributes.get("text", "")
    if stated_text.strip() and stated_text.casefold().split() != text[start:end].casefold().split():
        raise InputError(
            f"{start} to {end} marks {brief(text[start:end])}, but the {label}'s `text` is {brief(stated_text)}",
            element.source,
            "Offsets count characters from the start of the sentence's <TEXT>.",
        )
    return RolePhrase(label, range(covered[0], covered[-1] + 1), _head(label, covered, tokens))


def _head(label: str, covered: list[int], tokens: Sequence[Token]) -> int:
    """An indicator's first preposition, or else its first word. Another role's last word."""
    words = [n for n in covered if any(map(str.isalnum, tokens[n].text))] or covered
    if label != "indicator":
        return words[-1]
    return next((n for n in words if tokens[n].text.lower() in _PREPOSITIONS), words[0])


def _parts(relation: Element, roles: dict[tuple[str, str], RolePhrase]) -> tuple[RolePhrase, ...]:
    parts = []
    for reference, label in ROLE_OF_REFERENCE.items():
        name = relation.require(reference)
        if (label, name) not in roles:
            raise InputError(f"the relation names the {label} {brief(name)}, which its sentence lacks", relation.source)
        parts.append(roles[label, name])
    return tuple(parts)


def _label(record: Record, roles: Sequence[RolePhrase], triplets: Sequence[tuple[RolePhrase, ...]]) -> None:
    """A decision answers for one gold phrase or triplet at most. Any that is left without one is `missed`."""
    labels: dict[int | str, list[str]] = {item["id"]: item.setdefault("labels", []) for item in record["items"]}
    missed: list[str] = []
    for role in dict.fromkeys(roles):
        (labels[role.item] if _has_item(role) and role.label not in labels[role.item] else missed).append(role.label)
    tuples: dict[tuple[int | str, ...], Record] = {}
    for parts in dict.fromkeys(triplets):
        items = tuple(role.item for role in parts)
        if all(map(_has_item, parts)) and len(set(items)) == len(items) and items not in tuples:
            tuples[items] = {"of": list(items), "labels": ["triplet"]}
        else:
            missed.append("triplet")
    if tuples:
        record["tuples"] = list(tuples.values())
    if missed:
        record["missed"] = missed


def _has_item(role: RolePhrase) -> bool:
    return role.item != IMPLICIT or role.label == "landmark"
