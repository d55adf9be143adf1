"""Which columns are joined into indicators. A template names them with spaces between."""

from __future__ import annotations


def _each(names: str, *joined_with: str) -> list[str]:
    return [f"{name.strip()} {other}".strip() for name in names.split(",") for other in joined_with or ("",)]


_SORTS = "later.sort earlier.sort"
_FORMS = "later.form earlier.form"

PAIR = [
    *_each("match, sentences_apart, mentions_apart, construction nested", "later.form", _SORTS),
    *_each("content, modifiers, capitals digits, overlap", "match", f"same_head_lemma {_FORMS}"),
    *_each("number_agrees, gender_agrees animacy_agrees, earlier.role, agreeing_rivals compatible", "later.sort"),
    *_each("subject_rivals compatible earlier.role, earlier.heads_before, earlier.depth earlier.length", "later.form"),
    *_each("head_rivals, text_rivals, sentences_apart, number_agrees", "match later.form"),
    *_each("earlier.head_lemma, earlier.head_tag, earlier.after, earlier.first, earlier.before", "later.sort"),
    *_each("speaker_agrees names_speaker, quotation_agrees later.quoted earlier.quoted", _SORTS),
    *_each("later.head_lemma, later.first earlier.first, earlier.length later.length", "match"),
    "earlier.gender earlier.animacy earlier.number earlier.form later.sort",
    "later.head_lemma earlier.head_lemma",
    "later.head_lemma earlier.sort",
    "later.role earlier.role sentences_apart later.form",
    "later.case construction later.form",
    "governor_agrees role_agrees later.form",
    "head_in same_first same_last later.form earlier.form",
    "earlier.place_in_sentence sentences_apart later.form",
    "construction later.governor",
    "construction nested",
    "between",
    "match",
]
NEW = [
    *_each("head_lemma, first, last, before, after, governor, preposition", "", "form"),
    *_each("length, role, position, heads_before, texts_before, depth, head_tag, head_shape", "sort"),
    *_each("governor role, after, before", "sort"),
    "form",
    "sort",
    "text",
]
"""Of a mention that starts a chain."""

PAIR_CONTEXT = [
    *_each("later.form, later.sort, earlier.sort, match, construction, sentences_apart", ""),
    *_each("match, earlier.form, number_agrees, modifiers same_head_lemma, sentences_apart", "later.form"),
    "capitals digits same_head_lemma",
]
NEW_CONTEXT = ["form", "sort", "form heads_before", "form position", "form length"]
"""Joined with the labels at an edge's ends."""

TYPE = [
    *_each("head_lemma, head_word, core, first, last, before, after, before_head, governor, preposition, relation"),
    *_each("head_ending, head_long_ending, head_stem, head_shape, head_tag, sort, length"),
    *_each("governor relation, preposition, relation, head_lemma, head_ending, before, after, head_shape", "form"),
    "form",
    "governor preposition",
    "form gender animacy number",
    "head_lemma before_head",
    "head_lemma preposition",
    "head_tag first",
    "sort speaks",
]

LINK = [
    *_each("offered, is_title, title_words, since_offered, head_offered", "linked sort"),
    *_each("share, link_rate, documents, is_title title_words", "offered linked form"),
    *_each("page_share, page_rate, page_offers, page_is_title", "linked offered", "linked form"),
    "linked any_offered sort",
    "linked sort since_offered page_rate",
    "linked head_offered form page_rate",
    "linked offered role",
    "linked offered depth",
]
LINK_BY_TITLE = [
    *_each("form, title_shape, head_shape, head_tag, before, page_offers", "similarity is_own is_known"),
    *_each("sort, title_shape, offered, title_words, page_offers", "page_similarity page_is_own is_known"),
    "similarity offered title_words",
]
"""Added if pages are also offered by their titles."""
PAGE = ["linked", "usual_type", "last_word", "page_is_title"]
"""Joined with the type of a mention that links to the page."""
