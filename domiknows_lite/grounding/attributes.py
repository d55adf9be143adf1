"""Items' attributes as arrays, and comparisons between them."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from itertools import chain

import numpy as np

from domiknows_lite.data.example import brief, describe
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.ontology import formulas as f
from domiknows_lite.util.errors import did_you_mean

_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MISSING, _NUMBER, _TEXT = range(3)
_EXACT_INTEGERS = 2**53


class Attributes:
    """The item attributes that `comparisons` use, as an array each.

    Numbers, true and false are held as floats, and text as its rank among all the text that is compared.
    """

    def __init__(self, frame: Frame, comparisons: list[f.Comparison]) -> None:
        self._frame = frame
        terms = [term for comparison in comparisons for term in (comparison.left, comparison.right)]
        names = {term.name for term in terms if isinstance(term, f.Attribute)}
        raw = {name: [item.get(name) for example in frame.examples for item in example.items] for name in names}
        for name in (name for name, values in raw.items() if values and all(value is None for value in values)):
            hint = did_you_mean(
                name, {key for example in frame.examples for item in example.items for key in item} - {name}
            )
            message = (
                f"{frame.examples[0].source}: no item has `{name}`, so a rule's comparisons of it are false. {hint}"
            )
            frame.schema.warn_once(f"attribute {name}", message.strip())
        constants = [term.value for term in terms if isinstance(term, f.Constant)]
        texts = {value for value in chain(constants, *raw.values()) if isinstance(value, str)}
        self._rank = {text: rank for rank, text in enumerate(sorted(texts))}
        self._columns = {name: self._column(name, values) for name, values in raw.items()}

    def _column(self, name: str, raw: list[object]) -> tuple[np.ndarray, np.ndarray]:
        sorts, values = np.zeros(len(raw), np.int8), np.full(len(raw), np.nan)
        for item, value in enumerate(raw):
            if isinstance(value, str):
                sorts[item], values[item] = _TEXT, self._rank[value]
            elif isinstance(value, float) or (isinstance(value, int) and abs(value) <= _EXACT_INTEGERS):
                sorts[item], values[item] = _NUMBER if value == value else _MISSING, value
            elif value is not None:
                raise self._error(item, name, "and a rule can compare only text, and numbers up to 2^53")
        return sorts, values

    def _error(self, item: int, name: str, problem: str) -> Exception:
        number = self._frame.items.example[item]
        example = self._frame.examples[number]
        record = example.items[item - self._frame.items.starts[number]]
        return example.error(f"`{name}` of {describe(record)} is {brief(record[name])}, {problem}")

    def term(self, term: f.Term, items: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The sort and the value of a term, for each grounding."""
        match term:
            case f.Item(variable):
                return np.array(_NUMBER), items[variable]
            case f.Attribute(variable, name, offset):
                sorts, values = (column[items[variable]] for column in self._columns[name])
                if offset and (text := sorts == _TEXT).any():
                    raise self._error(items[variable][text.argmax()], name, "which is text, and a rule adds to it")
                return sorts, values + offset
        text = isinstance(term.value, str)
        return np.array(_TEXT if text else _NUMBER), np.array(self._rank.get(term.value, term.value), float)  # type: ignore[arg-type]

    def compare(self, comparison: f.Comparison, items: Mapping[str, np.ndarray]) -> np.ndarray:
        """The comparison's truth for each grounding, given each variable's `items`. False for a missing attribute."""
        terms = comparison.left, comparison.right
        (left_sorts, left), (right_sorts, right) = (self.term(term, items) for term in terms)
        result = _OPERATORS[comparison.operator](left, right)
        if isinstance(comparison.left, f.Item):
            return result
        present = (left_sorts != _MISSING) & (right_sorts != _MISSING)
        self.refuse_mixed(comparison, items, present & (left_sorts != right_sorts))
        return result & present

    def refuse_mixed(self, comparison: f.Comparison, items: Mapping[str, np.ndarray], mixed: np.ndarray) -> None:
        """Raise where text is compared with a number, which would otherwise switch a rule off silently."""
        for term in (comparison.left, comparison.right):
            if isinstance(term, f.Attribute) and mixed.any():
                item = items[term.variable][mixed.argmax()]
                raise self._error(item, term.name, "and a rule compares text with a number there")

    def is_uniform(self, comparison: f.Comparison) -> bool:
        """Whether both sides are attributes that hold one sort of value throughout, so that a join can match them."""
        sides = [term.name for term in (comparison.left, comparison.right) if isinstance(term, f.Attribute)]
        sorts = {sort for name in sides for sort in (_NUMBER, _TEXT) if (self._columns[name][0] == sort).any()}
        return len(sides) == 2 and len(sorts) < 2
