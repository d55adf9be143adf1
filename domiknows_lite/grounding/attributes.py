"""Items' attributes and examples' fields as arrays, and comparisons between them."""

from __future__ import annotations

import operator
from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

import numpy as np

from domiknows_lite.data.example import Record, brief, describe
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.ontology import formulas as f
from domiknows_lite.util.errors import did_you_mean

COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LARGEST_WHOLE = 2**53
"""Up to here a float holds every whole number."""
_SURE_DIGITS = 15
"""The significant decimal digits that survive one addition of floats."""
_MISSING, _NUMBER, _TEXT = range(3)

Field = f.Attribute | f.ExampleField
Items = Mapping[str, np.ndarray]
"""Each variable's item, by grounding."""


class Attributes:
    """The attributes and fields among `terms`, as an array each.

    Numbers, true and false are held as floats, and text as its rank among all the text that is compared.
    """

    def __init__(self, frame: Frame, terms: Collection[f.SimpleTerm]) -> None:
        self._frame = frame
        fields = {_key(term): term for term in terms if isinstance(term, Field)}
        raw = {key: self._read(field) for key, field in fields.items()}
        constants = [term.value for term in terms if isinstance(term, f.Constant)]
        texts = {value for value in chain(constants, *filter(_has_text, raw.values())) if isinstance(value, str)}
        self._rank = {text: rank for rank, text in enumerate(sorted(texts))}
        self._raw = raw
        self._columns = {key: self._column(field) for key, field in fields.items()}

    def _read(self, field: Field) -> list[Any]:
        examples, of_items = self._frame.examples, isinstance(field, f.Attribute)
        records: list[Record] = [i for e in examples for i in e.items] if of_items else [e.record for e in examples]
        values = [record.get(field.name) for record in records]
        if isinstance(field, f.ExampleField) and field.key:
            return [value.get(field.key) if isinstance(value, dict) else None for value in values]
        absent = [value is None for value in values] if type(None) in set(map(type, values)) else [False]
        if not of_items and any(absent):
            example = examples[absent.index(True)]
            self._warn_of_absence(field, f"{example.source}: the example has no `{field.name}`", [example.record])
        elif values and all(absent):
            self._warn_of_absence(field, f"{examples[0].source}: no item has `{field.name}`", records)
        return values

    def _warn_of_absence(self, field: Field, opening: str, records: list[Record]) -> None:
        hint = did_you_mean(field.name, {str(key) for record in records for key in record} - {field.name})
        message = f"{opening}, so a rule's comparisons of it are false, and a sum skips it. {hint}"
        self._frame.schema.warn_once(f"field {_key(field)}", message.strip())

    def _column(self, field: Field) -> tuple[np.ndarray, np.ndarray]:
        raw = self._raw[_key(field)]
        if set(map(type, raw)) == {int} and max(map(abs, (min(raw), max(raw)))) <= LARGEST_WHOLE:
            return np.full(len(raw), _NUMBER, np.int8), np.array(raw, float)
        sorts, values = np.zeros(len(raw), np.int8), np.full(len(raw), np.nan)
        for row, value in enumerate(raw):
            if isinstance(value, str):
                sorts[row], values[row] = _TEXT, self._rank[value]
            elif isinstance(value, float) or (isinstance(value, int) and abs(value) <= LARGEST_WHOLE):
                sorts[row], values[row] = _NUMBER if value == value else _MISSING, value
            elif value is not None:
                raise self._error(field, row, "and a rule can compare only text, and numbers up to 2^53")
        return sorts, values

    def _error(self, field: Field, row: int, problem: str) -> Exception:
        value = brief(self._raw[_key(field)][row])
        if isinstance(field, f.ExampleField):
            return self._frame.examples[row].error(f"`{field.key or field.name}` of the example is {value}, {problem}")
        number = self._frame.items.example[row]
        example = self._frame.examples[number]
        item = example.items[row - self._frame.items.starts[number]]
        return example.error(f"`{field.name}` of {describe(item)} is {value}, {problem}")

    def term(self, term: f.Term, items: Items, examples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sort and the value of a simple term, for each grounding."""
        match term:
            case f.Item(variable):
                return np.array(_NUMBER), items[variable]
            case f.Constant(str() as text):
                return np.array(_TEXT), np.array(self._rank[text], float)
            case f.Constant(number):
                return np.array(_NUMBER), np.array(number, float)
        assert isinstance(term, Field)
        sorts, values = (column[_rows(term, items, examples)] for column in self._columns[_key(term)])
        if isinstance(term, f.Attribute) and term.offset:
            self._refuse(term, items, examples, sorts == _TEXT, "which is text, and a rule adds to it")
            shifted = values + term.offset
            # One past the limit rounds back onto it.
            is_inexact = (np.abs(shifted) == LARGEST_WHOLE) & (shifted - values != term.offset)
            self._refuse(term, items, examples, is_inexact, "and a rule calculates only up to 2^53")
            return sorts, shifted
        return sorts, values

    def rounded(self, comparison: f.Comparison, values: np.ndarray) -> np.ndarray:
        """The values of either side, less the binary error of adding a number, so that 0.1 + 0.2 equals 0.3."""
        sides = comparison.left, comparison.right
        offsets = [abs(side.offset) for side in sides if isinstance(side, f.Attribute) and side.offset]
        if not offsets or (np.rint(values) == values).all():
            return values
        magnitude = np.nan_to_num(np.abs(values) + max(offsets))
        places = _SURE_DIGITS - 1 - np.floor(np.log10(magnitude.clip(min=1e-200)))
        scale = 10.0 ** places.clip(min=0)
        return np.where(places > 0, np.rint(values * scale) / scale, values)

    def numbers(self, field: Field, items: Items, examples: np.ndarray) -> np.ndarray:
        """The field in each grounding, for arithmetic. A missing one is 0."""
        sorts, values = self.term(field, items, examples)
        self._refuse(field, items, examples, sorts == _TEXT, "which is text, and a rule calculates with it")
        self._refuse(field, items, examples, np.abs(values) > LARGEST_WHOLE, "and a rule calculates only up to 2^53")
        return np.nan_to_num(values)

    def extent(self, field: Field) -> tuple[np.ndarray, np.ndarray]:
        """For each example, the field's largest magnitude there, and whether it holds only whole numbers."""
        sorts, values = self._columns[_key(field)]
        values = np.abs(np.where(sorts == _NUMBER, values, 0)).clip(max=2 * LARGEST_WHOLE)
        if isinstance(field, f.ExampleField):
            return values, values % 1 == 0
        owners, largest = self._frame.items.example, np.zeros(len(self._frame.examples))
        np.maximum.at(largest, owners, values)
        return largest, np.bincount(owners, values % 1 != 0, len(largest)) == 0

    def compare(self, comparison: f.Comparison, items: Items, examples: np.ndarray) -> np.ndarray:
        """The truth of a comparison of simple terms, for each grounding. It is false where a field is missing."""
        terms = comparison.left, comparison.right
        (left_sorts, left), (right_sorts, right) = (self.term(term, items, examples) for term in terms)
        result = COMPARE[comparison.operator](self.rounded(comparison, left), self.rounded(comparison, right))
        if isinstance(comparison.left, f.Item):
            return result
        present = (left_sorts != _MISSING) & (right_sorts != _MISSING)
        for term in terms:
            # A number that was saved as text would otherwise switch a rule off silently.
            if isinstance(term, Field):
                mixed = present & (left_sorts != right_sorts)
                self._refuse(term, items, examples, mixed, "and a rule compares text with a number there")
                break
        return result & present

    def _refuse(self, field: Field, items: Items, examples: np.ndarray, wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            raise self._error(field, _rows(field, items, examples)[wrong.argmax()], problem)

    def comparable(self, name: str, items: np.ndarray, numeric: bool = False) -> np.ndarray | None:
        """An attribute of these items, if all have a number for it or, unless `numeric`, all have text."""
        sorts, values = (column[items] for column in self._columns[name])
        return values if (sorts == _NUMBER).all() or (not numeric and (sorts == _TEXT).all()) else None

    def is_uniform(self, comparison: f.Comparison) -> bool:
        """Whether both sides are attributes that hold one sort of value throughout, so that a join can match them."""
        sides = [term.name for term in (comparison.left, comparison.right) if isinstance(term, f.Attribute)]
        sorts = {sort for name in sides for sort in (_NUMBER, _TEXT) if (self._columns[name][0] == sort).any()}
        return len(sides) == 2 and len(sorts) < 2


def _has_text(values: list[Any]) -> bool:
    return any(issubclass(sort, str) for sort in set(map(type, values)))


def _key(field: Field) -> object:
    return field.name if isinstance(field, f.Attribute) else field


def _rows(field: Field, items: Items, examples: np.ndarray) -> np.ndarray:
    return items[field.variable] if isinstance(field, f.Attribute) else examples
