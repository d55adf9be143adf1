"""Feature columns that hold categories. Each gives a 0/1 feature for every value, as a nominal ARFF attribute does."""

from __future__ import annotations

import logging
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from domiknows_lite.data.example import brief
from domiknows_lite.data.options import folded
from domiknows_lite.data.parsing.decimals import MARKS, is_missing, is_number
from domiknows_lite.util.errors import Source

log = logging.getLogger(__name__)

MAX_CATEGORIES = 10_000

_FEW_CATEGORIES, _FEW_ROWS = 20, 5
_QUANTITY = re.compile(r"\W{0,4}(?:[A-Z]{3} )?\d|[-+]?inf(?:inity)?$|#[A-Z/0]+[!?]")
"""The start of a number with a unit or a currency, or of what a spreadsheet writes in place of a number."""


class Categories:
    """The values of one column, in any letter case. One that is not among them sets no feature, with a warning."""

    def __init__(self, column: str, values: Iterable[str]) -> None:
        spelt: dict[str, str] = {}
        for value in values:
            spelt.setdefault(value.casefold(), value)
        self._column, self._warned = column, False
        self._places = {key: place for place, key in enumerate(spelt)}
        self.feature_names = [f"{column}={value}" for value in spelt.values()]

    def features(self, cell: str, source: Source) -> list[float]:
        if is_no_category(cell):
            return [math.nan] * len(self._places)
        vector = [0.0] * len(self._places)
        if (place := self._places.get(cell.casefold())) is not None:
            vector[place] = 1.0
        elif not self._warned:
            self._warned = True
            log.warning(
                f"{source}: the training data has no {brief(cell)} in `{self._column}`."
                " This and any other new value there set none of the column's features."
            )
        return vector


def is_no_category(cell: str) -> bool:
    """Whether the value is missing. Among categories, `none` is one of them."""
    return is_missing(cell) and cell.lower() != "none"


def known_values(columns: Sequence[str], known_features: Iterable[str]) -> dict[str, list[str] | None]:
    """For each column that a model learned from, its categories, or None if it held numbers."""
    by_folded = {folded(column): column for column in columns}
    known: dict[str, list[str] | None] = {}
    for feature in known_features:
        if folded(feature) in by_folded:
            known[by_folded[folded(feature)]] = None
            continue
        cuts = (at for at, character in enumerate(feature) if character == "=" and folded(feature[:at]) in by_folded)
        if (cut := next(cuts, None)) is not None:
            values = known.setdefault(by_folded[folded(feature[:cut])], [])
            if values is not None:
                values.append(feature[cut + 1 :])
    return known


def is_any_number(cell: str) -> bool:
    return any(is_number(cell, mark) for mark in MARKS)


def are_categories(uses: Counter[str]) -> bool:
    """Whether a column with no number in it holds categories, and not quantities, names or sentences."""
    rows, distinct = uses.total(), len({value.casefold() for value in uses})
    if all(map(is_missing, uses)) or 2 * sum(n for value, n in uses.items() if _QUANTITY.match(value)) >= rows:
        return False
    return distinct < max(rows, _FEW_ROWS) and distinct <= max(rows // 2, _FEW_CATEGORIES)
