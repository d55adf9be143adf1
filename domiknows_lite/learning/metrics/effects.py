"""What inference did on the test data: which constraints fired, whether they helped, and some examples."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from domiknows_lite.data.example import Record
from domiknows_lite.grounding.arrays import NO_INDICES
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.rows import stacked
from domiknows_lite.inference.explain.wording import statement_record
from domiknows_lite.inference.ilp import Assignment, Status
from domiknows_lite.learning.metrics.illustrations import Glyphs, Illustrating, Illustrator, Masks, Views
from domiknows_lite.learning.network import Network, Scored

_EXAMPLES_OF_EACH_OUTCOME = 8
_MOST_WORDS, _MOST_DECISIONS = 200, 40


class Effects:
    """A learned label that changes is credited to each statement that it, or an ancestor of it, broke locally."""

    def __init__(self, constraints: Constraints, network: Network | None = None) -> None:
        self._constraints = constraints
        self._sources = list(dict.fromkeys(axiom.source for axiom in constraints.axioms))
        numbers = {source: number for number, source in enumerate(self._sources)}
        self._statement_of = np.array([numbers[axiom.source] for axiom in constraints.axioms], np.intp)
        self._tallies = {key: np.zeros(len(numbers), int) for key in ("fired", "fixed", "broke")}
        self.changes = {"fixed": 0, "broke": 0}
        self._examples: dict[str, list[Record]] = {"fixed": [], "broke": [], "unchanged": []}
        self._words: set[tuple[str, bytes]] = set()
        modules = network.modules() if network else ()
        self._illustrators: list[Illustrator] = [Masks(), Glyphs()]
        self._illustrators += [module.illustrator() for module in modules if isinstance(module, Illustrating)]

    def __call__(self, gold: Gold, scored: Scored, local: np.ndarray, assignment: Assignment) -> None:
        frame, judged = gold.frame, gold.counted & scored.learned
        changed = (local != assignment.labels) & gold.counted & frame.spread(assignment.answered)
        causes = self._causes(frame, local, changed)
        changed &= scored.learned
        causes = _with_ancestors(frame, changed.nonzero()[0]) @ causes
        right, totals = assignment.labels == gold.labels, {}
        for key, mask in (("fixed", changed & right), ("broke", changed & ~right)):
            self.changes[key] += int(mask.sum())
            self._tally(key, causes[mask.nonzero()[0]].indices)
            totals[key] = frame.totals(mask).astype(int).tolist()
        views = {"gold": gold.labels, "local": local, "inferred": assignment.labels}
        shown = (judged & (gold.labels | local | assignment.labels)).nonzero()[0]
        shown, owners = (
            array[np.argsort(~changed[shown], kind="stable")] for array in (shown, frame.examples_of(shown))
        )
        for number in np.unique(owners[assignment.answered[owners]]).tolist():
            changes = {key: counts[number] for key, counts in totals.items()}
            illustrator = next((one for one in self._illustrators if one.accepts(frame.examples[number])), None)
            outcome = _outcome(**changes, on_balance=bool(illustrator))
            if len(self._examples[outcome]) < _EXAMPLES_OF_EACH_OUTCOME and self._is_new(gold, number, outcome):
                atoms = shown[owners == number][:_MOST_DECISIONS].tolist()
                self._examples[outcome].append(
                    _example(frame, number)
                    | {"outcome": outcome, "changes": changes}
                    | {"optimal": bool(assignment.status[number] == Status.OPTIMAL)}
                    | {"decisions": [self._decision(atom, scored, views, causes) for atom in atoms]}
                    | (_illustration(illustrator, frame, number, views, judged) if illustrator else {})
                )

    def _is_new(self, gold: Gold, number: int, outcome: str) -> bool:
        """A file of handwriting may hold a hundred copies of one word in a row."""
        if "item_shape" not in gold.frame.examples[number].record:
            return True
        items, count = gold.frame.items, len(self._words)
        self._words.add((outcome, items.view(gold.labels)[slice(*items.starts[number : number + 2])].tobytes()))
        return len(self._words) > count

    def _causes(self, frame: Frame, local: np.ndarray, changed: np.ndarray) -> csr_array:
        """By atom and statement: whether the atom changed, having taken part in a local violation of the statement."""
        constraints, grounder = self._constraints, Grounder(self._constraints, frame)
        cycles = (part.at_most(0) for arcs in grounder.arcs(local) for part in arcs.cyclic_parts())
        rows = stacked([constraints.templates.ground(frame, local.nonzero()[0]), *cycles])
        broken = rows.broken(local)
        everyone, interpretation = np.arange(len(frame.examples)), grounder.interpretation(local, local)
        failing = [grounder.failing(rule, interpretation, everyone) for rule in constraints.rules]
        self._tally("fired", self._statement_of[rows.axiom[broken]])
        for rule, groundings in zip(constraints.rules, failing, strict=True):
            self._tallies["fired"][self._statement_of[rule.axiom]] += len(groundings.example)
        atoms, axioms = rows.atom[broken[rows.row]], rows.axiom[rows.row[broken[rows.row]]]
        if changed.any():
            ruled, _ = grounder.rule_rows(grounder.interpretation(local & ~changed, local | changed), failing)
            atoms, axioms = np.append(atoms, ruled.atom), np.append(axioms, ruled.axiom[ruled.row])
        kept = changed[np.minimum(atoms, frame.absent)]
        return _marks(atoms[kept], self._statement_of[axioms[kept]], (frame.size, len(self._sources)))

    def _tally(self, key: str, statements: np.ndarray) -> None:
        self._tallies[key] += np.bincount(statements, minlength=len(self._sources))

    def _decision(self, atom: int, scored: Scored, views: dict[str, np.ndarray], causes: csr_array) -> dict[str, Any]:
        name, items = scored.frame.locate(atom)
        statements = sorted(causes.indices[causes.indptr[atom] : causes.indptr[atom + 1]])
        return {
            "concept": scored.frame.schema.ontology.shown(name),
            "of": [str(item.get("text", item["id"]))[:60] for item in items],
            "score": float(expit(scored.log_odds[atom])),
            **{view: bool(labels[atom]) for view, labels in views.items()},
            "because": [statement_record(self._sources[number]) for number in statements],
        }

    def statements(self) -> list[Record]:
        return [
            statement_record(source) | {key: int(tally[number]) for key, tally in self._tallies.items()}
            for number, source in enumerate(self._sources)
        ]

    def examples(self) -> list[Record]:
        return [example for group in self._examples.values() for example in group]


def _illustration(illustrator: Illustrator, frame: Frame, number: int, views: Views, judged: np.ndarray) -> Record:
    items, rows = frame.items, slice(*frame.items.starts[number : number + 2])
    item_labels = {view: items.view(labels)[rows] & items.view(judged)[rows] for view, labels in views.items()}
    return illustrator.illustrate(frame, number, views, item_labels)


def _outcome(fixed: int, broke: int, on_balance: bool) -> str:
    """In a whole picture or document some label nearly always breaks, so there the balance decides."""
    return "broke" if broke and not (on_balance and fixed > broke) else "fixed" if fixed else "unchanged"


def _with_ancestors(frame: Frame, atoms: np.ndarray) -> csr_array:
    """By atom and atom: each of these, with itself and its ancestors on the same row."""
    below, above = [NO_INDICES], [NO_INDICES]
    for table, rows, columns in frame.split(atoms):
        for column in np.unique(columns).tolist():
            chosen, ancestors = rows[columns == column], frame.schema.ancestors(frame.schema.names[table.arity][column])
            below.append(table.atoms(chosen, column).repeat(len(ancestors)))
            above.append(table.atoms(chosen[:, None], ancestors).ravel())
    return _marks(np.concatenate(below), np.concatenate(above), (frame.size, frame.size))


def _marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def _example(frame: Frame, number: int) -> Record:
    example = frame.examples[number]
    words = example.record.get("tokens") or [item["text"] for item in example.items if "text" in item]
    text = " ".join(map(str, words[:_MOST_WORDS]))[:2000] if isinstance(words, list) else ""
    return {"id": str(example.record.get("id", "")), "source": str(example.source), "text": text}
