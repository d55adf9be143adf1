"""What an ontology demands of one mention, and of a mention and its antecedent.

The rules are not matched against patterns. They are tried on every tiny document, so any way to write them will do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.constraints import Constraints
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.grounder import Grounder
from domiknows_lite.grounding.normal_form import All, Any, Cardinality, Linear, Node, Test
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.methods.coreference.entities.inference.potentials import BARRED, Labelling, Potentials
from domiknows_lite.ontology import formulas as f
from domiknows_lite.ontology.model import THING
from domiknows_lite.util.errors import Source

_LINK_CASES = ((0, 0), (1, 1), (1, 0), (0, 1), (1, 2))
"""The links of a mention and its antecedent: none, the same page, only one or the other, and two pages."""


@dataclass(frozen=True)
class TaskConcepts:
    """The concepts in which the tasks' answers are given. A program may lack types, or links."""

    chain: str
    types: tuple[str, ...]
    link: str | None
    page: str | None


@dataclass(frozen=True)
class Agreement:
    """0 where a combination is allowed, and `BARRED` where it is not."""

    types: np.ndarray
    """By the type of a mention and then that of its antecedent."""
    links: np.ndarray
    """For each of `_LINK_CASES`."""
    cross: np.ndarray
    """By a mention's type, and by whether it has a link."""

    def imposed_on(self, potentials: Potentials) -> Potentials:
        """A copy of the potentials in which the forbidden combinations cost `BARRED`."""
        pages = np.minimum(np.arange(potentials.links.size), 1)
        links = np.array([[0, self.links[3]], [self.links[2], self.links[4]]])[pages][:, pages]
        np.fill_diagonal(links, self.links[pages])

        def bound(scores: Labelling, costs: np.ndarray) -> Labelling:
            agreeing = np.zeros(scores.along.shape[1])
            agreeing[scores.column] = costs.diagonal()
            if agreeing.any():
                context = scores.context + len(scores.along) * ~potentials.edges.is_loop
                scores = replace(scores, context=context, along=np.vstack([scores.along, scores.along + agreeing]))
            return replace(scores, between=scores.between + costs - np.diag(costs.diagonal()))

        types, cross = bound(potentials.types, self.types), potentials.cross + self.cross[:, pages]
        return replace(potentials, types=types, links=bound(potentials.links, links), cross=cross)


def read_agreement(constraints: Constraints, concepts: TaskConcepts) -> Agreement:
    """Which types and links the hard axioms allow a mention, alone and beside its antecedent."""
    schema, count = constraints.schema, max(len(concepts.types), 1)
    predicted = [concepts.chain, *concepts.types, *filter(None, (concepts.link, concepts.page))]
    decided = {THING, *(above for name in predicted for above in schema.graph.ancestors(name))}
    decided |= set(_mention_kinds(schema, concepts))
    unsound = {rule.axiom for rule in constraints.rules if not _is_local(rule.holds)}
    hard = [
        axiom
        for number, axiom in enumerate(constraints.axioms)
        if np.isinf(constraints.weights[number])
        and number not in unsound
        and schema.ontology.concepts_of(axiom) <= decided
    ]
    local, kinds = Constraints(schema, hard), range(count)
    lone = _allowed(local, concepts, [[(kind, link)] for kind in kinds for link in (0, 1)]).reshape(count, 2)
    cases = product(kinds, kinds, _LINK_CASES)
    pairs = _allowed(local, concepts, [[(theirs, links[1]), (kind, links[0])] for kind, theirs, links in cases])
    pairs = pairs.reshape(count, count, -1)
    return Agreement(*(np.where(allowed, 0, BARRED) for allowed in (pairs.any(axis=2), pairs.any(axis=(0, 1)), lone)))


def _mention_kinds(schema: Schema, concepts: TaskConcepts) -> list[str]:
    """The concepts that every mention belongs to, by the declaration of the chain relation."""
    parts = [set(axiom.concepts) for axiom in schema.graph.parts(concepts.chain) if len(axiom.concepts) == 1]
    everyone = [name for (name,) in parts if all(schema.graph.implies(kind, name) for kind in concepts.types)]
    return [above for name in everyone for above in schema.graph.ancestors(name)]


def _is_local(node: Node) -> bool:
    """Whether a violation of this formula by one or two mentions remains one in any document that contains them."""
    if isinstance(node, All | Any):
        return all(map(_is_local, node.children))
    if isinstance(node, Cardinality | Linear):
        return False
    return not isinstance(node, Test) or (
        isinstance(node.comparison.left, f.Item) and node.comparison.operator in ("==", "!=")
    )


def _allowed(constraints: Constraints, concepts: TaskConcepts, cases: Sequence[list[tuple[int, int]]]) -> np.ndarray:
    """A case lists a type and a link for one mention, or for an antecedent and then the mention that follows it."""
    schema, count = constraints.schema, len(cases[0])
    pages = 2 if concepts.link else 0
    example = Example({"items": [{"id": number} for number in range(count + pages)]}, Source(""))
    tuples = np.array([[1, 0]] * (count - 1) + list(map(list, product(range(count), range(count, count + pages)))), int)
    frame = Frame(schema, [example] * len(cases), [{2: tuples.reshape(-1, 2)}] * len(cases))
    labels = np.zeros(frame.size, bool)
    items, pairs = (
        frame.tables[arity].view(labels).reshape(len(cases), rows, frame.tables[arity].width)
        for arity, rows in ((0, count + pages), (2, len(tuples)))
    )
    items[:, :count, schema.columns([THING, *_mention_kinds(schema, concepts)])] = True
    pairs[:, : count - 1, schema.ancestors(concepts.chain)] = True
    if concepts.page:
        items[:, count:, schema.ancestors(concepts.page)] = True
    for number, case in enumerate(cases):
        for mention, (kind, link) in enumerate(case):
            if concepts.types:
                items[number, mention, schema.ancestors(concepts.types[kind])] = True
            if concepts.link and link:
                pairs[number, count - 1 + mention * pages + link - 1, schema.ancestors(concepts.link)] = True
    allowed = np.ones(len(cases), bool)
    allowed[Grounder(constraints, frame).violations(labels)[0]] = False
    return allowed
