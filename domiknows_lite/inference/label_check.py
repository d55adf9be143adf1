"""The gold labels that break a hard constraint."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.batching import halve_and_retry
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.grounding.grounder import Grounder, GroundingTooLarge
from domiknows_lite.grounding.values import as_json, gold_values
from domiknows_lite.inference.explain.wording import atom_text, item_text
from domiknows_lite.ontology.model import Rule, Value
from domiknows_lite.util.errors import Source, listing

INVALID_GOLD = "invalid gold"
"""The topic of the warning of gold answers that no valid labelling matches."""


@dataclass(frozen=True)
class LabelViolation:
    """A statement that an example's gold labels violate. `detail` names the atoms or items at fault."""

    example: Example
    statement: Source
    detail: str


def broken_labels(constraints: Constraints, gold: Gold) -> list[LabelViolation]:
    """The violations of hard constraints, by example, that remain whatever the unlabelled decisions may be."""
    examples = gold.frame.examples
    for example in examples:
        gold_values(example, constraints.schema.ontology)

    def attempt(numbers: range) -> list[LabelViolation]:
        batch = examples[numbers.start : numbers.stop]
        part = gold if len(batch) == len(examples) else Gold(Evidence(Frame(constraints.schema, batch)))
        found = []
        for field in ("known", "values") if constraints.values else ("known",):
            checked = constraints if field == "known" else constraints.on_gold_values
            for number, place, text in _violations(checked, part):
                axiom = checked.axioms[place]
                if isinstance(axiom, Value | Rule) and (field == "values" or isinstance(axiom, Value)):
                    text = _value_detail(constraints, batch[number], field, str(axiom.name))
                found.append((number, axiom.source, text))
        return [LabelViolation(batch[number], *rest) for number, *rest in sorted(found, key=lambda one: one[0])]  # type: ignore[arg-type]

    return list(chain.from_iterable(halve_and_retry(attempt, range(len(examples)), GroundingTooLarge)))


def _value_detail(constraints: Constraints, example: Example, field: str, name: str) -> str:
    gold = Gold(Evidence(Frame(constraints.schema, [example])))
    surely, possibly = gold.bounds()
    stated = f"{name} = {example.record[field][name]} in `{field}`"
    if (surely != possibly)[: gold.frame.absent].any():
        return f"{stated} (the labels rule it out)"
    found = as_json(float(Grounder(constraints, gold.frame).values(surely)[name][0]))
    return f"{stated} (the labels give {'it no value' if found is None else found})"


def _violations(constraints: Constraints, gold: Gold) -> Iterator[tuple[int, int, str]]:
    frame, (surely, possibly) = gold.frame, gold.bounds()
    rows = constraints.templates.ground(frame, surely.nonzero()[0])
    values = np.where(rows.coefficient > 0, surely[rows.atom], possibly[rows.atom])
    broken = np.bincount(rows.row, rows.coefficient * values, len(rows.bound)) > rows.bound
    terms: dict[int, list[str]] = {}
    for term in broken[rows.row].nonzero()[0]:
        terms.setdefault(rows.row[term], []).append(
            ("" if values[term] else "not ") + atom_text(frame, rows.atom[term])
        )
    for row, texts in terms.items():
        yield rows.example[row], rows.axiom[row], " and ".join(texts)
    grounder, items = Grounder(constraints, frame), frame.listed[0][0]
    for arcs in grounder.arcs(surely):
        for cycle in (part.short_cycles()[0] for part in arcs.cyclic_parts()):
            yield cycle.example[0], arcs.axiom, listing(atom_text(frame, atom) for atom in cycle.atoms)
    # Where an item has no labels, its unlisted tuples are unknown, which a frame of listed tuples cannot say.
    whole = [not e.record.get("unknown") and all(i.get("labels") is not None for i in e.items) for e in frame.examples]
    for complete in set(whole):
        possibly[frame.absent] = not complete
        for rule in (rule for rule in constraints.rules if rule.rule.weight is None):
            failing = grounder.failing(
                rule, grounder.interpretation(possibly, surely), np.flatnonzero(np.array(whole) == complete)
            )
            for place, example in enumerate(failing.example):
                chosen = [
                    f"{v.partition(chr(10))[0]} = {item_text(items[failing.items[v][place]])}" for v in rule.variables
                ]
                yield example, rule.axiom, ", ".join(chosen) or "the whole example"
