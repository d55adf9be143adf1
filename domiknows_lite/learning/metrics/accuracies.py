"""How often each choice has the gold member, and each value the gold number."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np

from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.values import gold_values, known_values
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.learning.metrics.measure import Figures, Measure, views_of
from domiknows_lite.learning.network import Scored


class _Accuracies(Measure):
    _figure: str

    def __init__(self) -> None:
        self._support: Counter[str] = Counter()
        self._right: dict[str, Counter[str]] = defaultdict(Counter)
        """By the suffix of a view, and then by name."""

    def by_name(self) -> Figures:
        """For `metrics.json`. What the gold answers never give is left out."""
        return {
            name: {f"accuracy{end}": self._right[end][name] / support for end in ("", "_local")} | {"support": support}
            for name, support in self._support.items()
            if support
        }

    def scores(self) -> dict[str, float]:
        """Of all the names together."""
        support = self._support.total()
        return {self._figure + end: right.total() / support for end, right in self._right.items()} if support else {}


class ChoiceAccuracies(_Accuracies):
    """Over the items and tuples whose gold labels have a member. A tuple that is no candidate is wrong."""

    _figure = "accuracy"

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame = gold.frame
        if not frame.schema.choices:
            return
        wanted = gold.labels & gold.counted
        hits = {end: labels & wanted for end, labels in views_of(frame, local, assignment).items()}
        for name, (choice, arity, _, members) in frame.schema.choices.items():
            view = frame.tables[arity].view
            missed = sum(gold.missed[member] for member in choice.members)
            self._support[name] += int(view(wanted)[:, members].any(axis=1).sum()) + missed
            for end, right in hits.items():
                self._right[end][name] += int(view(right)[:, members].any(axis=1).sum())


class ValueAccuracies(_Accuracies):
    """Over the examples whose `values` give the gold number, and whose `known` does not give it away."""

    _figure = "value_accuracy"

    def __init__(self, constraints: Constraints) -> None:
        super().__init__()
        self._constraints = constraints

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame, ontology = gold.frame, gold.frame.schema.ontology
        if not ontology.values:
            return
        grounder = Grounder(self._constraints, frame)
        of_local, inferred = grounder.values(local), grounder.values(assignment.labels)
        for name, wanted in values_to_find(frame).items():
            self._support[name] += int(np.isfinite(wanted).sum())
            self._right["_local"][name] += int(equal_values(of_local[name], wanted).sum())
            self._right[""][name] += int((equal_values(inferred[name], wanted) & assignment.answered).sum())


def values_to_find(frame: Frame) -> dict[str, np.ndarray]:
    """Each value's gold number by example, or NaN where there is none or `known` gives it away."""
    ontology = frame.schema.ontology
    answers = [gold_values(e, ontology) | dict.fromkeys(known_values(e, ontology), np.nan) for e in frame.examples]
    return {name: np.array([answer.get(name, np.nan) for answer in answers], float) for name in ontology.values}


def equal_values(found: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Exactly where both are whole numbers, and else up to rounding."""
    whole = (found % 1 == 0) & (wanted % 1 == 0)
    return np.where(whole, found == wanted, np.isclose(found, wanted, rtol=1e-9, atol=1e-12))
