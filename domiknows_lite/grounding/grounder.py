"""The application of an ontology's constraints to a batch of examples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from domiknows_lite.grounding.arithmetic import Arithmetic, TooLarge
from domiknows_lite.grounding.arrays import NO_INDICES, sorted_set
from domiknows_lite.grounding.attributes import Attributes
from domiknows_lite.grounding.clique_rows import clique_rows
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.cycles import Arcs, add_ordering_rows
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.ground_formulas import Exactly, GroundFormula, GroundRule, ground, ground_sum
from domiknows_lite.grounding.groundings import MAX_GROUNDINGS, Groundings, TooManyGroundings
from domiknows_lite.grounding.linearising import Lineariser
from domiknows_lite.grounding.matching import Interpretation
from domiknows_lite.grounding.normal_form import CompiledRule
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.ontology.model import Axiom, Rule, Value
from domiknows_lite.util.errors import InputError, Source


class GroundingTooLarge(InputError):
    """A rule is past the limit on a batch. Half of the batch may still be within it."""


@dataclass(frozen=True)
class GroundProblem:
    """All that the constraints say of a frame, given its evidence, over the frame's own atoms and no others."""

    structure: Rows
    """The is-a, has-a, disjoint and cover axioms, each of whose groundings is one row as it stands."""
    rules: list[GroundRule]
    acyclic: list[Arcs]


class Grounder:
    """Applies `Constraints` to one `Frame`: finds what given labels violate, and builds the rows of the ILP."""

    def __init__(self, constraints: Constraints, frame: Frame) -> None:
        self.constraints, self.frame = constraints, frame

    @cached_property
    def _arithmetic(self) -> Arithmetic:
        return Arithmetic(self.frame, Attributes(self.frame, self.constraints.simple_terms))

    def interpretation(self, surely: np.ndarray, possibly: np.ndarray) -> Interpretation:
        return Interpretation(self.frame, self._arithmetic, surely, possibly)

    def failing(self, rule: CompiledRule, interpretation: Interpretation, examples: np.ndarray) -> Groundings:
        """The groundings of a rule, in these examples, that may fail in this interpretation."""
        with self._within_limits(rule.rule, examples):
            return interpretation.matches(rule.fails, rule.variables, Groundings.of(examples, {}))

    def violations(self, labels: np.ndarray, examples: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each grounding that these labels violate, soft ones included: its example and its axiom.

        With `examples`, rules are checked on those examples only. Other axioms are always checked on all.
        """
        rows = self.constraints.templates.ground(self.frame, labels.nonzero()[0])
        broken = rows.broken(labels)
        where, axioms = [rows.example[broken]], [rows.axiom[broken]]
        if self.constraints.rules:
            interpretation = self.interpretation(labels, labels)
            examples = np.arange(len(self.frame.examples)) if examples is None else examples
            for rule in self.constraints.rules:
                where.append(self.failing(rule, interpretation, examples).example)
                axioms.append(np.full(len(where[-1]), rule.axiom))
        for arcs in self.arcs(labels):
            where.append(np.array([part.example[0] for part in arcs.cyclic_parts()], np.intp))
            axioms.append(np.full(len(where[-1]), arcs.axiom))
        return np.concatenate(where), np.concatenate(axioms)

    def violated(self, labels: np.ndarray, examples: np.ndarray) -> np.ndarray:
        """Those of these sorted examples that have a violation. It is quicker than to list the violations."""
        found = [self.constraints.templates.broken(self.frame, labels)]
        if self.constraints.rules:
            interpretation = self.interpretation(labels, labels)
            for number, rule in enumerate(self.constraints.rules):
                if (rows := self.cliques(number, interpretation, examples)) is None:
                    found.append(self.failing(rule, interpretation, examples).example)
                else:
                    found.append(rows.example[rows.broken(labels)])
        found += [part.example[:1] for arcs in self.arcs(labels) for part in arcs.cyclic_parts()]
        return np.intersect1d(np.concatenate(found), examples) if any(map(len, found)) else NO_INDICES

    def cliques(self, number: int, interpretation: Interpretation, examples: np.ndarray) -> Rows | None:
        """All the rows of the rule with this number, if it only forbids pairs that form cliques."""
        if (exclusions := self.constraints.exclusions[number]) is None:
            return None
        rule = self.constraints.rules[number]
        with self._within_limits(rule.rule, examples):
            pieces = [clique_rows(*one, rule.axiom, interpretation, examples) for one in exclusions.items()]
        return stacked([rows for rows in pieces if rows]) if all(pieces) else None

    def compact_rows(self, gains: np.ndarray) -> tuple[Rows, np.ndarray]:
        """As `all_rows` without `acyclic`, but with cliques for the pairs that rules forbid."""
        bounds, examples = self.interpretation(gains == np.inf, gains > -np.inf), np.arange(len(self.frame.examples))
        cliques = [self.cliques(number, bounds, examples) for number in range(len(self.constraints.rules))]
        pairs = zip(self.constraints.rules, cliques, strict=True)
        rows, helpers = self.rule_rows(
            bounds, [None if rows else self.failing(r, bounds, examples) for r, rows in pairs]
        )
        structure = self.constraints.templates.ground(self.frame, bounds.possibly.nonzero()[0])
        return stacked([structure, rows, *filter(None, cliques)]), helpers

    def arcs(self, labels: np.ndarray) -> list[Arcs]:
        """The true atoms of each acyclic relation."""
        return [Arcs.of(self.frame, axiom, relation, labels) for axiom, relation in self.constraints.acyclic.items()]

    def values(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        """Each value of these labels, by example. It is NaN where it uses a field that the example lacks."""
        found, examples = {}, Groundings.of(np.arange(len(self.frame.examples)), {})
        for name, (value, defined, total) in self.constraints.values.items():
            interpretation = self.interpretation(labels, labels)
            with self._within_limits(value, examples.example):
                numbers = self._arithmetic.value(total, examples, interpretation)
                found[name] = np.where(interpretation.may_hold(defined, examples), numbers, np.nan)
        return found

    def ground_value(self, name: str, gains: np.ndarray) -> tuple[GroundFormula, Exactly, np.ndarray]:
        """For each example: that the value is defined, that it is 0, and the power of ten that scales its weights."""
        (value, defined, total), examples = self.constraints.values[name], np.arange(len(self.frame.examples))
        within = Groundings.of(examples, {}), self.interpretation(gains == np.inf, gains > -np.inf)
        with self._within_limits(value, examples):
            return ground(defined, *within), ground_sum(total, *within), self._arithmetic.scale(total)

    def ground_rules(self, interpretation: Interpretation, groundings: Sequence[Groundings | None]) -> list[GroundRule]:
        """The formulas of these groundings of each rule."""
        found = []
        for rule, of_rule in zip(self.constraints.rules, groundings, strict=True):
            if of_rule is None:
                continue
            with self._within_limits(rule.rule, of_rule.example):
                formula = ground(rule.holds, of_rule, interpretation)
            found.append(GroundRule(formula, of_rule.example, rule.axiom, rule.rule.weight))
        return found

    def ground_problem(self, gains: np.ndarray) -> GroundProblem:
        """Every grounding that may fail, where an infinite gain is evidence."""
        interpretation = self.interpretation(gains == np.inf, gains > -np.inf)
        examples = np.arange(len(self.frame.examples))
        groundings = [self.failing(rule, interpretation, examples) for rule in self.constraints.rules]
        structure = self.constraints.templates.ground(self.frame, interpretation.possibly.nonzero()[0])
        return GroundProblem(
            structure, self.ground_rules(interpretation, groundings), self.arcs(interpretation.possibly)
        )

    def rule_rows(
        self, interpretation: Interpretation, groundings: Sequence[Groundings | None]
    ) -> tuple[Rows, np.ndarray]:
        """The rows of these groundings of each rule, and the gains of the helper atoms that they bring."""
        return self._linearised(self.ground_rules(interpretation, groundings), [])

    def all_rows(self, gains: np.ndarray, acyclic: bool = True) -> tuple[Rows, np.ndarray]:
        """The whole ILP, with no presolve: its rows, and the gains of its helper atoms.

        Without `acyclic` it lacks the rows against cycles, which grow with the cube of the items.
        """
        problem = self.ground_problem(gains)
        rows, helpers = self._linearised(problem.rules, problem.acyclic if acyclic else [])
        return stacked([problem.structure, rows]), helpers

    def _linearised(self, rules: list[GroundRule], acyclic: list[Arcs]) -> tuple[Rows, np.ndarray]:
        lineariser = Lineariser(self.frame.size)
        for rule in rules:
            lineariser.add(rule)
        for arcs in acyclic:
            with self._within_limits(self.constraints.axioms[arcs.axiom], arcs.example):
                add_ordering_rows(arcs, lineariser)
        return lineariser.result()

    @contextmanager
    def _within_limits(self, axiom: Axiom, examples: np.ndarray) -> Iterator[None]:
        name = f"`{axiom.name}`" if isinstance(axiom, Rule | Value) and axiom.name else ""
        try:
            yield
        except TooManyGroundings as error:
            example = max((self.frame.examples[n] for n in sorted_set(examples)), key=lambda e: len(e.items))
            raise GroundingTooLarge(
                f"{f'rule {name}' if name else 'this rule'} has at least {error.size:,} groundings on"
                f" the {len(example.items):,} items of {example.source}, and the limit is {MAX_GROUNDINGS:,}",
                axiom.source,
                "Use fewer variables, tie them together with relations, or split the example.",
            ) from None
        except TooLarge as error:
            where = Source(axiom.source.file, axiom.source.line)
            message = f"a sum or a product of {name or 'the rule'} at {where} may pass 2^53, the limit of exact numbers"
            raise self.frame.examples[error.example].error(message, "Use a larger unit.") from None
