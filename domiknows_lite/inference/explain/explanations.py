"""Why inference changed a label: what would have to give way for it to stay, and which constraints say so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from domiknows_lite.data.example import Record
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.scores import Scores, local_labels, local_margins
from domiknows_lite.inference.explain.conflicts import Fact, facts_of, find_conflict
from domiknows_lite.inference.explain.wording import atom_record, atom_text, statement_records, statement_text
from domiknows_lite.inference.ilp import Ilp, Status
from domiknows_lite.util.errors import Source, listing

_MOST_ATOMS_AT_ONCE = 1_000_000


def explain(ilp: Ilp, scores: Scores, labels: np.ndarray, number: int) -> list[Record]:
    """One record for each decision of this example whose label is not the one that its own score prefers."""
    frame, atoms = scores.frame.part([number])
    trusted = None if scores.trusted is None else scores.trusted[atoms]
    return _Explainer(ilp, Scores(Evidence(frame), scores.probabilities[atoms], trusted), labels[atoms]).records()


class _Explainer:
    def __init__(self, ilp: Ilp, scores: Scores, labels: np.ndarray) -> None:
        self.ilp, self.scores, self.labels, self.frame = ilp, scores, labels, scores.frame
        self._margins = local_margins(self.frame, scores.gains)
        self.violated = self._violations(labels)
        self._blocking: dict[tuple[int, ...], list[Source]] = {}
        self._preferred = local_labels(self.frame, scores.if_true - scores.if_false, labels)
        trusted = np.full(self.frame.size, 0.5) if scores.trusted is None else np.nan_to_num(scores.trusted, nan=0.5)
        self._is_stated = trusted != 0.5
        self._preferred[self._is_stated] = trusted[self._is_stated] > 0.5

    def records(self) -> list[Record]:
        is_decided = np.isfinite(self.scores.gains) | ~np.isnan(self.scores.probabilities)
        atoms = ((self.labels != self._preferred) & is_decided).nonzero()[0].tolist()
        return [self._record(atom, *other) for atom, other in zip(atoms, self._alternatives(atoms), strict=True)]

    def _alternatives(self, atoms: list[int]) -> Iterator[tuple[Status, np.ndarray]]:
        """For each atom, the best labels in which it has the other value."""
        step = max(_MOST_ATOMS_AT_ONCE // self.frame.size, 1)
        for start in range(0, len(atoms), step):
            chunk = atoms[start : start + step]
            copies, origins = self.frame.part([0] * len(chunk))
            places = np.argsort(copies.spread(np.arange(len(chunk)))[:-1], kind="stable").reshape(len(chunk), -1)
            gains = self.scores.gains[origins]
            gains[places[range(len(chunk)), chunk]] = np.where(self.labels[chunk], -np.inf, np.inf)
            answer = self.ilp.decode(copies, gains)
            for status, of_copy in zip(answer.status, places, strict=True):
                yield Status(status), np.append(answer.labels[of_copy], False)

    def _violations(self, labels: np.ndarray) -> Counter[int]:
        return Counter(Grounder(self.ilp.constraints, self.frame).violations(labels)[1].tolist())

    def _members(self, atom: int) -> list[int]:
        """The atoms of the choice that this one is a member of, if any, on the same item or tuple."""
        schema, name = self.frame.schema, self.frame.locate(atom)[0]
        choice = schema.ontology.choice_of.get(name)
        return (schema.columns(choice.members) + atom - schema.column[name]).tolist() if choice else []

    def _is_new_member(self, atom: int) -> bool:
        """Whether its choice's concept is false in the labels, so that even the likeliest member would have a cost."""
        members = self._members(atom)
        return bool(members) and not self.labels[members].any() and self.scores.probabilities[atom] < 1

    def _blocking_statements(self, *atoms: int) -> list[Source]:
        """The statements that would break if only these atoms took the other value."""
        if atoms not in self._blocking:
            flipped = self.labels.copy()
            flipped[list(atoms)] ^= True
            self._blocking[atoms] = [
                self.ilp.constraints.axioms[n].source for n in self._violations(flipped) - self.violated
            ]
        return self._blocking[atoms]

    def _objective(self, labels: np.ndarray) -> float:
        penalty = sum(self.ilp.constraints.weights[axiom] * times for axiom, times in self._violations(labels).items())
        return float(self.scores.log_likelihoods(labels)[0] - penalty)

    def _record(self, atom: int, status: Status, other: np.ndarray) -> Record:
        record = self._scored(atom)
        opening = f"{atom_text(self.frame, atom)} is {_truth(self.labels[atom])}"
        if self._is_stated[atom]:
            opening += f" although the input {'lacks' if self.labels[atom] else 'has'} that label"
        elif record["score"] is None:
            opening += " with no score of its own"
        else:
            opening += f" although it scored {record['score']:.3g}"
        if np.isinf(self.scores.gains[atom]):
            return record | {"constraints": [], "outweighed_by": [], "text": f"{opening}, because `known` says so."}
        if status == Status.INFEASIBLE:
            return record | self._forced(atom, opening)
        moved = (
            [] if status == Status.UNKNOWN else [a for a in (other != self.labels).nonzero()[0].tolist() if a != atom]
        )
        flips: list[tuple[int, ...]] = [(a,) for a in (atom, *moved)]
        # A member is chosen against its score because something bars the likeliest one.
        flips += [(atom, rival) for rival in self._members(atom) if self.labels[atom] and self._preferred[rival]]
        statements = list(dict.fromkeys(source for flip in flips for source in self._blocking_statements(*flip)))
        gains = self._margins
        stronger = sorted(
            (a for a in moved if gains[a] and (gains[a] > 0) == self.labels[a]), key=lambda a: -abs(gains[a])
        )
        stronger += [a for a in moved if a not in stronger and self._is_new_member(a)]
        record |= {"constraints": statement_records(statements), "outweighed_by": [self._scored(a) for a in stronger]}
        if not statements:
            return record | {"text": f"{opening}: the time limit came before a better answer was found."}
        text = f"{opening}. Under {listing(map(statement_text, statements), 4)}"
        if status == Status.UNKNOWN:
            return record | {"text": f"{text}, it cannot change alone; the time limit came before the cost was known."}
        losses = [f"{atom_text(self.frame, a)} is {_truth(other[a])} despite {self._support(a)}" for a in stronger]
        if self._violations(other) - self.violated:
            losses.append("a soft rule is broken")
        margin = self._objective(self.labels) - self._objective(other)
        means = f"would mean that {listing(losses, 4)}, and " if losses else ""
        cost = (
            "would score the same, so this is a tie"
            if abs(margin) < 1e-9
            else f"would lower the objective by {margin:.3g}"
        )
        text += f", making it {_truth(other[atom])} {means}{cost}."
        return record | {"margin": margin, "text": text}

    def _support(self, atom: int) -> str:
        is_input = self._is_stated[atom] and self.labels[atom] == self._preferred[atom]
        return "the input's labels" if is_input else f"its score of {self.scores.probabilities[atom]:.3g}"

    def _forced(self, atom: int, opening: str) -> Record:
        supposed = Fact(atom, not self.labels[atom], "scores")
        conflict = find_conflict(self.ilp, self.frame, [supposed, *facts_of(self.scores.evidence)])
        evidence = [fact.record(self.frame) for fact in conflict.facts if fact is not supposed] + conflict.values(
            self.frame
        )
        text = f"{opening}. Nothing else is possible under {listing(map(statement_text, conflict.statements), 4)}"
        given = "items and candidate tuples" if len(self.frame.tables) > 1 else "items"
        text += (
            f", since {listing([fact['text'] for fact in evidence], 4)}."
            if evidence
            else f", with this example's {given}."
        )
        return {"constraints": statement_records(conflict.statements), "outweighed_by": evidence, "text": text}

    def _scored(self, atom: int) -> Record:
        score = float(self.scores.probabilities[atom])
        return atom_record(self.frame, atom) | {
            "value": bool(self.labels[atom]),
            "score": None if np.isnan(score) else score,
        }


def _truth(value: bool) -> str:
    return "true" if value else "false"
