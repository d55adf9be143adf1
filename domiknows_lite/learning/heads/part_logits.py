"""The log-odds that an item is each concept, which gates and candidates are made from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.scores import LARGEST_LOGIT
from domiknows_lite.learning.softmax import log_marginals, log_odds


class PartLogits:
    """From the items' logits. A member of a choice gets its marginal, and what a kind or `known` settles is certain.

    An `implied` concept has no learner, and gets the total probability of the nearest `scored` concepts below it.
    """

    def __init__(self, schema: Schema, scored: Collection[str], implied: Collection[str]) -> None:
        scored = {name for name in scored if not schema.ontology.arity(name)}
        self._scored = schema.columns(sorted(scored))
        self._has_choices = not scored.isdisjoint(schema.ontology.choice_of)
        self._implied = {schema.column[name]: _terms(schema, name, scored) for name in sorted(implied)}

    def __call__(self, logits: Tensor, evidence: Evidence) -> Tensor:
        frame = evidence.frame
        fixed = evidence.impose(np.zeros(frame.size, np.float32))
        given = torch.from_numpy(frame.items.view(fixed)).to(logits.device)

        def as_given(table: Tensor) -> Tensor:
            return torch.where(given == 0, table, given.sign() * LARGEST_LOGIT)

        if self._has_choices:
            learned = np.zeros(frame.size, bool)
            frame.items.view(learned)[:, self._scored] = True
            logs = log_marginals(logits.flatten(), frame, learned, fixed, only_items=True).view_as(logits)
            members = torch.from_numpy(frame.items.view(frame.in_choice & learned)).to(logits.device)
            logits = torch.where(members, log_odds(logs), logits)
        if self._implied:
            logs = nn.functional.logsigmoid(as_given(logits))
            totals = [_total(logs, *terms) for terms in self._implied.values()]
            columns = torch.tensor(list(self._implied), device=logits.device)
            logits = logits.index_copy(1, columns, log_odds(torch.stack(totals, dim=1)))
        return as_given(logits)


def _total(logs: Tensor, apart: list[int], choices: list[list[int]]) -> Tensor:
    return torch.cat([logs[:, apart], *(logs[:, one].amax(1, keepdim=True) for one in choices)], dim=1).logsumexp(1)


def _terms(schema: Schema, name: str, scored: set[str]) -> tuple[list[int], list[list[int]]]:
    """The columns of the nearest scored concepts below this one: those to add up, and those of each whole choice.

    A softmax adds up to 1 on any item, so a whole choice counts as its likeliest member, as it does in inference.
    """
    graph, choice_of = schema.graph, schema.ontology.choice_of
    below = scored.intersection(graph.descendants(name))
    apart: list[int] = []
    choices: dict[str, list[int]] = defaultdict(list)
    for concept in sorted(below):
        above = below.intersection(graph.ancestors(concept))
        if all(concept <= other and graph.implies(other, concept) for other in above):  # the first of equivalents
            choice = choice_of.get(concept)
            terms = choices[choice.name] if choice and graph.implies(choice.parent, name) else apart
            terms.append(schema.column[concept])
    return apart, list(choices.values())
