"""An ontology compiled for grounding, and its application to a batch of examples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from domiknows_lite.grounding.arrays import sorted_set
from domiknows_lite.grounding.attributes import Attributes
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.linearising import Lineariser
from domiknows_lite.grounding.matching import MAX_GROUNDINGS, Groundings, Interpretation, TooManyGroundings
from domiknows_lite.grounding.normal_form import CompiledRule, compile_rule
from domiknows_lite.grounding.rows import Rows, stacked
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.templates import Templates, templates_of, tightened
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import Axiom, Rule
from domiknows_lite.util.errors import InputError


class GroundingTooLarge(InputError):
    """A rule is past the limit on a batch. Half of the batch may still be within it."""


class Constraints:
    """An ontology's axioms, compiled once per program: rules to normal form, and the rest to row templates.

    With `axioms`, only those are compiled, which is how a conflict is narrowed down.
    """

    def __init__(self, schema: Schema, axioms: Sequence[Axiom] | None = None) -> None:
        self.schema = schema
        self.axioms = list(axioms if axioms is not None else _without_repeats(schema.ontology.axioms))
        templates = templates_of(self.axioms)
        self.templates = Templates(templates, schema)
        # Tightening uses the whole ontology's graph, so it would be unsound for a subset of the axioms.
        self.tight_templates = Templates(tightened(templates, schema), schema) if axioms is None else self.templates
        rules = [(number, axiom) for number, axiom in enumerate(self.axioms) if isinstance(axiom, Rule)]
        self.rules = [
            piece for number, rule in rules if rule.weight != 0 for piece in compile_rule(rule, number, schema)
        ]
        self.comparisons = [
            node for _, rule in rules for node in f.walk(rule.formula) if isinstance(node, f.Comparison)
        ]
        self.weights = np.array([getattr(axiom, "weight", None) or np.inf for axiom in self.axioms])
        """What breaking each axiom once costs: infinite if it is hard."""


def _without_repeats(axioms: Sequence[Axiom]) -> list[Axiom]:
    """An axiom stated twice is one constraint, but a soft rule stated twice costs twice."""
    first: dict[object, Axiom] = {}
    for number, axiom in enumerate(axioms):
        first.setdefault(number if isinstance(axiom, Rule) else axiom, axiom)
    return list(first.values())


class Grounder:
    """Applies `Constraints` to one `Frame`: finds what given labels violate, and builds the rows of the ILP."""

    def __init__(self, constraints: Constraints, frame: Frame) -> None:
        self.constraints, self.frame = constraints, frame

    @cached_property
    def _attributes(self) -> Attributes:
        return Attributes(self.frame, self.constraints.comparisons)

    def interpretation(self, surely: np.ndarray, possibly: np.ndarray) -> Interpretation:
        return Interpretation(self.frame, self._attributes, surely, possibly)

    def failing(self, rule: CompiledRule, interpretation: Interpretation, examples: np.ndarray) -> Groundings:
        """The groundings of a rule, in these examples, that may fail in this interpretation."""
        with self._within_limit(rule, examples):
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
        return np.concatenate(where), np.concatenate(axioms)

    def rule_rows(self, interpretation: Interpretation, groundings: Sequence[Groundings]) -> tuple[Rows, np.ndarray]:
        """The rows of these groundings of each rule, and the gains of the helper atoms that they bring."""
        lineariser = Lineariser(interpretation)
        for rule, of_rule in zip(self.constraints.rules, groundings, strict=True):
            with self._within_limit(rule, of_rule.example):
                lineariser.add(rule, of_rule)
        return stacked(lineariser.rows), np.concatenate([np.empty(0), *lineariser.helper_gains])

    def all_rows(self, gains: np.ndarray) -> tuple[Rows, np.ndarray]:
        """The whole ILP, with no presolve: its rows, and the gains of its helper atoms."""
        interpretation = self.interpretation(gains == np.inf, gains > -np.inf)
        examples = np.arange(len(self.frame.examples))
        groundings = [self.failing(rule, interpretation, examples) for rule in self.constraints.rules]
        rows, helpers = self.rule_rows(interpretation, groundings)
        template_rows = self.constraints.templates.ground(self.frame, interpretation.possibly.nonzero()[0])
        return stacked([template_rows, rows]), helpers

    @contextmanager
    def _within_limit(self, rule: CompiledRule, examples: np.ndarray) -> Iterator[None]:
        try:
            yield
        except TooManyGroundings as error:
            example = max((self.frame.examples[n] for n in sorted_set(examples)), key=lambda e: len(e.items))
            name = f"rule `{rule.rule.name}`" if rule.rule.name else "this rule"
            raise GroundingTooLarge(
                f"{name} has at least {error.size:,} groundings on"
                f" the {len(example.items):,} items of {example.source}, and the limit is {MAX_GROUNDINGS:,}",
                rule.rule.source,
                "Use fewer variables, tie them together with relations, or split the example.",
            ) from None
