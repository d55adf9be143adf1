"""Symmetric and inverse relations: what a true pair says of the same two items the other way round."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from domiknows_lite.data.example import Example, row_keys
from domiknows_lite.grounding.arrays import NO_INDICES, ranges
from domiknows_lite.grounding.compiling import compile_rule
from domiknows_lite.grounding.frame import Frame, Table
from domiknows_lite.grounding.normal_form import Any, Literal
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.ontology.model import Cover, Rule


class Converses(NamedTuple):
    """By a relation's column: all the columns that it makes true on its own pair, and on the reversed one."""

    forward: dict[int, list[int]]
    backward: dict[int, list[int]]

    def mutual(self) -> list[tuple[int, int]]:
        """The relations that hold just where the other holds in reverse. A symmetric one is paired with itself."""
        return [(r, s) for r, others in self.backward.items() for s in others if r in self.backward.get(s, ())]


@lru_cache(maxsize=16)
def converses_of(schema: Schema) -> Converses:
    """From the hard rules that say no more than `r(x, y) -> s(y, x)`. A relation that none affects is left out."""
    stated, ontology, found = defaultdict(list), schema.ontology, Converses({}, {})
    for rule in (a for a in ontology.axioms if isinstance(a, Rule) and a.weight is None and 2 in schema.names):
        if all(ontology.arity(name) == 2 for name in ontology.concepts_in(rule.formula)):
            for piece in compile_rule(rule, 0, schema):
                match piece.holds:
                    case Any((Literal() as one, Literal() as other)) if (
                        one.positive != other.positive
                        and one.arguments == other.arguments[::-1]
                        and len(one.free) == len(piece.variables) == 2
                    ):
                        premise, conclusion = (other, one) if one.positive else (one, other)
                        stated[premise.column].append(conclusion.column)
    for start in range(len(schema.names[2])) if stated else ():
        reached = [(start, False)]
        for column, is_reversed in reached:
            steps = [(above, is_reversed) for above in schema.ancestors(schema.names[2][column]).tolist()]
            steps += [(other, not is_reversed) for other in stated.get(column, ())]
            reached += [step for step in dict.fromkeys(steps) if step not in reached]
        if backward := [column for column, is_reversed in reached if is_reversed]:
            found.backward[start] = backward
            found.forward[start] = [column for column, is_reversed in reached if not is_reversed]
    return found


def reversed_rows(pairs: Table) -> np.ndarray:
    """For each row, that of the same items the other way round, or -1."""
    return pairs.find(pairs.members[:, ::-1])


def with_reversed(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """These pairs, and after them the reverse of each of the `others` that they lack."""
    base = int(max(pairs.max(initial=0), others.max(initial=0))) + 1
    lacking = others[~np.isin(row_keys(others[:, ::-1], base), row_keys(pairs, base)), ::-1]
    return np.concatenate([pairs, lacking]) if len(lacking) else pairs


def listed_both_ways(example: Example, schema: Schema) -> Example:
    """Under an ontology with converses, a copy that also lists the reverse of each pair, after the other tuples."""
    if 2 not in example.members or not converses_of(schema).backward:
        return example
    added = with_reversed(pairs := example.members[2], pairs)[len(pairs) :].tolist()
    tuples = [{"of": [example.items[place]["id"] for place in pair]} for pair in added]
    if added:
        example = example.with_record(example.record | {"tuples": [*example.record["tuples"], *tuples]})
        example.reversed_pairs = len(added)
    return example


def unrelated_atoms(frame: Frame) -> np.ndarray:
    """On the pairs that `listed_both_ways` added: the relations that no converse can need, and that stay false."""
    if not (counts := [example.reversed_pairs for example in frame.examples]) or not any(counts):
        return NO_INDICES
    schema, ends = frame.schema, np.cumsum([len(example.tuples.get(2, ())) for example in frame.examples])
    rows = frame.listed[2][1][ranges(ends - counts, np.array(counts))[1]]
    needed = list({schema.names[2][column] for found in converses_of(schema).backward.values() for column in found})
    covers = [axiom for axiom in schema.ontology.axioms if isinstance(axiom, Cover)]
    for name in needed:
        members = (member for cover in covers if cover.parent == name for member in cover.members)
        needed += {above for member in members for above in schema.graph.ancestors(member)} - set(needed)
    others = np.setdiff1d(np.arange(frame.tables[2].width), schema.columns(needed))
    return frame.tables[2].atoms(rows[rows >= 0, None], others).ravel()
