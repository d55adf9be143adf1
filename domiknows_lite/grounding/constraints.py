"""An ontology compiled for grounding, and its application to a batch of examples."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from domiknows_lite.grounding.arithmetic import Arithmetic, TooLarge
from domiknows_lite.grounding.arrays import NO_INDICES, sorted_set
from domiknows_lite.grounding.attributes import Attributes
from domiknows_lite.grounding.clique_rows import clique_rows
from domiknows_lite.grounding.compiling import compile_rule, compile_value, value_rule
from domiknows_lite.grounding.cycles import Arcs, add_ordering_rows
from domiknows_lite.grounding.exclusions import Exclusions, exclusions_of
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.ground_formulas import Exactly, GroundFormula, GroundRule, ground, ground_sum
from domiknows_lite.grounding.groundings import MAX_GROUNDINGS, Groundings, TooManyGroundings
from domiknows_lite.grounding.linearising import Lineariser
from domiknows_lite.grounding.matching import Interpretation
from domiknows_lite.grounding.normal_form import Any, CompiledRule, Literal
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.templates import Templates, templates_of, tightened
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING, Acyclic, Axiom, Cover, Disjoint, IsA, Rule, Value
from domiknows_lite.util.collector import gc_paused
from domiknows_lite.util.errors import InputError, Source

_NOTHING = IsA(THING, THING, Source(""))


class GroundingTooLarge(InputError):
    """A rule is past the limit on a batch. Half of the batch may still be within it."""


class Constraints:
    """An ontology's axioms, compiled once per program: rules to normal form, and the rest to row templates.

    With `axioms`, only those are compiled, which is how a conflict is narrowed down.
    """

    @gc_paused()
    def __init__(self, schema: Schema, axioms: Sequence[Axiom] | None = None) -> None:
        self.schema = schema
        self.axioms = list(axioms if axioms is not None else _without_repeats(schema.ontology.axioms))
        self._is_whole = axioms is None
        rules = {
            n: value_rule(a, "known") if isinstance(a, Value) else a
            for n, a in enumerate(self.axioms)
            if isinstance(a, Rule | Value)
        }
        self.rules = [piece for n, rule in rules.items() if rule.weight != 0 for piece in compile_rule(rule, n, schema)]
        self.acyclic = {n: axiom.relation for n, axiom in enumerate(self.axioms) if isinstance(axiom, Acyclic)}
        """By axiom, the relation that may hold no cycle."""
        self.values = {a.name: (a, *compile_value(a, schema)) for a in self.axioms if isinstance(a, Value)}
        inside = (inner for rule in rules.values() for inner in schema.ontology.expanded(rule.formula))
        self.simple_terms = list(dict.fromkeys(term for term in inside if isinstance(term, f.SimpleTerm)))
        self.weights = np.array([getattr(axiom, "weight", None) or np.inf for axiom in self.axioms])
        """What breaking each axiom once costs: infinite if it is hard."""

    @cached_property
    def templates(self) -> Templates:
        return Templates(templates_of(self.axioms), self.schema)

    @cached_property
    def tight_templates(self) -> Templates:
        # Tightening uses the whole ontology's graph, so it would be unsound for a subset of the axioms.
        if not self._is_whole or len(self.schema.names) == 1:
            return self.templates
        return Templates(tightened(templates_of(self.axioms), self.schema), self.schema)

    @cached_property
    def exclusions(self) -> list[Exclusions | None]:
        """For each of the `rules`."""
        return [exclusions_of(rule, self._are_exclusive) for rule in self.rules]

    def _are_exclusive(self, arity: int, columns: Collection[int]) -> bool:
        pairs = combinations([self.schema.names[arity][column] for column in columns], 2)
        return self._is_whole and all(self.schema.graph.exclusive(*pair) for pair in pairs)

    def with_axioms(self, axioms: Sequence[Axiom], rules: list[CompiledRule]) -> Constraints:
        """With other axioms and only these of the rules. An axiom that is compiled must keep its place."""
        other = copy.copy(self)
        for name in ("templates", "tight_templates", *["exclusions"] * (rules is not self.rules)):
            vars(other).pop(name, None)
        other.axioms, other.rules = list(axioms), rules
        other.weights = np.append(self.weights, np.full(len(axioms) - len(self.axioms), np.inf))
        return other

    def of_statement(self, source: Source, inverted: bool = False) -> Constraints:
        """Only what this statement says or, if `inverted`, all else."""
        kept = [(axiom.source == source) != inverted for axiom in self.axioms]
        axioms = [axiom if is_kept else _NOTHING for axiom, is_kept in zip(self.axioms, kept, strict=True)]
        other = self.with_axioms(axioms, [rule for rule in self.rules if kept[rule.axiom]])
        other.acyclic = {number: relation for number, relation in self.acyclic.items() if kept[number]}
        other._is_whole = False
        return other

    def simplified(self) -> Constraints:
        """The same, with each rule that only says is-a, disjoint or cover as that axiom, which is far cheaper."""
        axioms = [_as_axiom(rule, self.schema) for rule in self.rules]
        rules = [rule for rule, axiom in zip(self.rules, axioms, strict=True) if not axiom]
        return self.with_axioms([*self.axioms, *filter(None, axioms)], rules) if any(axioms) else self

    @cached_property
    def on_gold_values(self) -> Constraints:
        """The rules that each value equals its gold answer."""
        return Constraints(self.schema, [value_rule(value, "values") for value, *_ in self.values.values()])


def _as_axiom(rule: CompiledRule, schema: Schema) -> Axiom | None:
    clause = rule.holds.children if isinstance(rule.holds, Any) else (rule.holds,)
    literals = [one for one in clause if isinstance(one, Literal) and not one.arity and one.column]
    if rule.rule.weight is not None or len(rule.variables) != 1 or len({one.column for one in literals}) < len(clause):
        return None
    false, true = (tuple(schema.names[0][one.column] for one in literals if one.positive == v) for v in (False, True))
    if len(false) > 1 or not true:
        return Disjoint(false, rule.rule.source) if len(false) == len(clause) == 2 else None
    if len(false) == len(true) == 1:
        return IsA(false[0], true[0], rule.rule.source)
    return Cover(false[0] if false else THING, true, rule.rule.source)


def _without_repeats(axioms: Sequence[Axiom]) -> list[Axiom]:
    """An axiom stated twice is one constraint, but a soft rule stated twice costs twice."""
    first: dict[object, Axiom] = {}
    for number, axiom in enumerate(axioms):
        first.setdefault(number if isinstance(axiom, Rule) else axiom, axiom)
    return list(first.values())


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
