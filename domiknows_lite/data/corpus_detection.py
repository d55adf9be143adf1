"""Telling the annotation tools' files, and Hugging Face's, from the rest."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from domiknows_lite.data.parsing.arrow_tables import STATE, kind_of
from domiknows_lite.data.parsing.folders import beside, files_in

DOCUMENTS = "documents"
"""Among the `expected` readers, it stands for a model that takes a whole text and finds its spans."""

_KEY = re.compile(r'"(\w{1,20})"\s*:')
SPACY_PAIR = re.compile(r'(?:\[\s*){1,2}"(?:[^"\\]|\\.)*+"\s*,\s*\{')
_SENTENCES = re.compile(r'"sents"\s*:\s*\[\s*\[', re.IGNORECASE)
_WORDS = re.compile(r'"(?:tokens|words)"\s*:\s*\[\s*["\]]', re.IGNORECASE)
_TOKEN_OBJECTS = re.compile(r'"tokens"\s*:\s*\[\s*\{', re.IGNORECASE)
_TRIPLE = re.compile(r'\[\s*[\d.]+\s*,\s*[\d.]+\s*,\s*"')
_DATA_TEXT = re.compile(r'"data"\s*:\s*"', re.IGNORECASE)
_CLASS_LABEL = re.compile(r'"labels?"\s*:\s*(?:\[\s*)?["\d]', re.IGNORECASE)
_OFFSET_KEYS = frozenset({"entities", "ents", "spans", "start", "start_offset", "annotations", "predictions", "data"})
_TAG_KEYS = frozenset({"tags", "labels", "label", "ner"})
_TABLES = frozenset({"huggingface", "parquet", DOCUMENTS})
_SPAN_FORMATS = frozenset({"offset_json", "brat", "docred", "spert", "conll"})


def reader_by_kind(path: Path, expected: Collection[str]) -> str | None:
    """The reader of a folder, of a binary table, or of one of brat's pair of files."""
    if path.is_dir():
        if "images" in expected:
            return None
        kinds = {file.name if file.name == STATE else file.suffix.lower() for file in files_in(path)}
        if {STATE, ".arrow"} <= kinds:
            return "huggingface"
        if ".ann" in kinds or ("brat" in expected and ".txt" in kinds):
            return "brat"
        if ".parquet" in kinds:
            return "parquet"
        return "text" if DOCUMENTS in expected and ".txt" in kinds else None
    if kind := kind_of(path):
        return "parquet" if kind == "parquet" else "huggingface"
    if path.suffix.lower() == ".txt" and (not expected or "brat" in expected) and beside(path, ".ann"):
        return "brat"
    return "brat" if path.suffix.lower() == ".ann" and beside(path, ".txt") else None


def corpus_json_reader(text: str, expected: Collection[str]) -> str | None:
    """The reader for JSON that begins like this, if it is of one of these formats."""
    keys = {key.lower() for key in _KEY.findall(text)}
    if {"tokens", "entities", "start", "type"} <= keys and not _TOKEN_OBJECTS.search(text):
        return None  # SpERT's
    if "vertexset" in keys or _SENTENCES.search(text):
        return "docred"
    if SPACY_PAIR.match(text.lstrip()) or keys & {"from_name", "was_cancelled", "completed_by", "start_offset", "ents"}:
        return "offset_json"
    if {"classes", "annotations"} <= keys or ("text" in keys and _TOKEN_OBJECTS.search(text)):
        return "offset_json"
    if _WORDS.search(text) and not keys & {"entities", "orig_id", "spans"}:
        has_tags = any(key.endswith("_tags") for key in keys) or (keys & _TAG_KEYS and "spert" not in expected)
        if has_tags or (expected and "spert" not in expected and _TABLES.union(_SPAN_FORMATS) & {*expected}):
            return "huggingface"
    if "tokens" in keys and not ("text" in keys and "spans" in keys and "entities" not in keys):
        return None
    if "text" in keys and (keys & _OFFSET_KEYS or _TRIPLE.search(text)):
        return "offset_json"
    if _DATA_TEXT.search(text) and keys & {"label", "labels"} and not _CLASS_LABEL.search(text):
        return "offset_json"  # doccano's older exports
    # No entity is in sight, so the program decides what a bare text is.
    if _TABLES & {*expected}:
        return "huggingface"
    if "offset_json" in expected or ("text" in keys and _SPAN_FORMATS & {*expected}):
        return "offset_json"
    if "text" in keys and keys & {"label", "labels"}:
        return "huggingface" if _CLASS_LABEL.search(text) else "offset_json"
    return None
