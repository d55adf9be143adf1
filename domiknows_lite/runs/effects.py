"""What inference did on the test data: which constraints fired, whether they helped, and some examples."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.special import expit

from domiknows_lite.data.example import Record
from domiknows_lite.errors import Source
from domiknows_lite.grounding.constraints import Constraints, Grounder
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.rows import stacked
from domiknows_lite.inference.ilp import Assignment
from domiknows_lite.inference.wording import statement_record
from domiknows_lite.learners.network import Scored

_EXAMPLES_OF_EACH_OUTCOME = 8
_MOST_WORDS, _MOST_DECISIONS = 200, 40


class Effects:
    """A learned label that changes is credited to each statement that it, or an ancestor of it, broke locally."""

    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints
        self._by_statement = {axiom.source: {"fired": 0, "fixed": 0, "broke": 0} for axiom in constraints.axioms}
        self.changes = {"fixed": 0, "broke": 0}
        self._examples: dict[str, list[Record]] = {"fixed": [], "broke": [], "unchanged": []}

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame = gold.frame
        changed = (local != assignment.labels) & gold.counted & frame.spread(assignment.answered)
        right = assignment.labels == gold.labels
        causes = self._causes(frame, local, changed)
        changed &= scored.learned
        for table, rows, columns in frame.split(changed.nonzero()[0]):
            for row, column in zip(rows, columns, strict=True):
                for above in table.atoms(row, frame.schema.ancestors(frame.schema.names[table.arity][column])):
                    causes[table.atoms(row, column).item()] |= causes[above]
        for atom in changed.nonzero()[0].tolist():
            for tally in (self.changes, *(self._by_statement[source] for source in causes[atom])):
                tally["fixed" if right[atom] else "broke"] += 1
        broke, fixed = frame.totals(changed & ~right), frame.totals(changed & right)
        shown = (gold.counted & scored.learned & (gold.labels | local | assignment.labels)).nonzero()[0]
        owners = frame.examples_of(shown)
        for number in np.unique(owners[assignment.answered[owners]]).tolist():
            outcome = "broke" if broke[number] else "fixed" if fixed[number] else "unchanged"
            if len(self._examples[outcome]) < _EXAMPLES_OF_EACH_OUTCOME:
                atoms = sorted(shown[owners == number].tolist(), key=lambda atom: not changed[atom])[:_MOST_DECISIONS]
                decisions = [
                    _decision(frame, atom, scored)
                    | {
                        "gold": bool(gold.labels[atom]),
                        "local": bool(local[atom]),
                        "inferred": bool(assignment.labels[atom]),
                    }
                    | {"because": [statement_record(source) for source in causes[atom]]}
                    for atom in atoms
                ]
                self._examples[outcome].append(_example(frame, number) | {"outcome": outcome, "decisions": decisions})

    def _causes(self, frame: Frame, local: np.ndarray, changed: np.ndarray) -> dict[int, dict[Source, None]]:
        constraints, grounder = self._constraints, Grounder(self._constraints, frame)
        for axiom in grounder.breaches(local)[1].tolist():
            self._by_statement[constraints.axioms[axiom].source]["fired"] += 1
        told = constraints.templates.ground(frame, local.nonzero()[0])
        everyone, world = np.arange(len(frame.examples)), grounder.world(local, local)
        failing = [grounder.failing(rule, world, everyone) for rule in constraints.rules]
        ruled, _ = grounder.rule_rows(grounder.world(local & ~changed, local | changed), failing)
        rows, broken = stacked([told, ruled]), np.append(told.broken(local), np.ones(len(ruled.bound), bool))
        causes: dict[int, dict[Source, None]] = defaultdict(dict)
        for term in (broken[rows.row] & changed[np.minimum(rows.atom, frame.absent)]).nonzero()[0]:
            causes[rows.atom[term]][constraints.axioms[rows.axiom[rows.row[term]]].source] = None
        return causes

    def statements(self) -> list[Record]:
        return [statement_record(source) | tally for source, tally in self._by_statement.items()]

    def examples(self) -> list[Record]:
        return [example for group in self._examples.values() for example in group]


def _decision(frame: Frame, atom: int, scored: Scored) -> dict[str, Any]:
    name, items = frame.locate(atom)
    return {
        "concept": frame.schema.ontology.shown(name),
        "of": [str(item.get("text", item["id"]))[:60] for item in items],
        "score": float(expit(scored.gains[atom])) if scored.learned[atom] else None,
    }


def _example(frame: Frame, number: int) -> Record:
    example = frame.examples[number]
    words = example.record.get("tokens") or [item["text"] for item in example.items if "text" in item]
    text = " ".join(map(str, words[:_MOST_WORDS]))[:2000] if isinstance(words, list) else ""
    return {"id": str(example.record.get("id", "")), "source": str(example.source), "text": text}
