"""Starts each learner at its labels' frequencies."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.batching import batches
from domiknows_lite.grounding.converses import listed_both_ways
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.learning.candidates import listed_tuples
from domiknows_lite.learning.network import Network


def start_at_priors(network: Network, examples: Sequence[Example]) -> list[str]:
    """Returns the concepts that are decided somewhere and never true.

    A member of a choice starts at the logarithm of its share of that choice.
    A relation's frequency is among the tuples that it will be asked about, estimated without listing them.
    """
    schema = network.schema
    positives = {head: np.zeros(len(head.task.concepts)) for head in network.each_head()}
    totals = {head: np.zeros(len(head.task.concepts)) for head in network.each_head()}
    for batch in batches((listed_both_ways(example, schema) for example in examples), schema):
        gold = Gold(Evidence(Frame(schema, batch)))
        items = gold.frame.items
        labelled = np.array([item.get("labels") is not None for item in gold.frame.listed[0][0]])[:, None]
        truths = torch.from_numpy(np.where(items.view(gold.bounds()[0]), np.inf, -np.inf))
        for head in network.each_head():
            table, columns = gold.frame.tables[head.task.arity], schema.columns(head.task.concepts)
            positives[head] += table.view(gold.labels & gold.counted)[:, columns].sum(axis=0)
            if not head.task.arity or head.candidates is listed_tuples:
                totals[head] += table.view(gold.counted)[:, columns].sum(axis=0)
                continue
            shape = head.task.arity, items.rows, len(columns)
            fits = network.gates[head].by_part(truths).exp().numpy() if network.is_gated(head) else np.ones(shape)
            running = np.pad((fits * labelled).cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
            per_example = np.diff(running[:, items.starts], axis=1)
            totals[head] += per_example.prod(axis=0).sum(axis=0)
    for head in network.each_head():
        # Capped, so that an untrained network never starts out wanting a relation everywhere.
        rates = np.minimum((positives[head] + 0.5) / (totals[head] + 1), 0.25 if head.task.arity else 0.99)
        head.prior.copy_(torch.from_numpy(rates).logit())
        places = {name: place for place, name in enumerate(head.task.concepts)}
        for choice in (choice for choice in schema.ontology.choices if choice.members[0] in places):
            members = [places[name] for name in choice.members]
            smoothed = positives[head][members] + 0.5
            head.prior[members] = torch.from_numpy(np.log(smoothed / smoothed.sum())).to(head.prior)
        head.learner.start_at(head.prior)
    heads = [head for head in network.each_head() if not head.learner.adds_labels]
    counts = (zip(head.task.concepts, positives[head], totals[head], strict=True) for head in heads)
    return [
        name
        for of_head in counts
        for name, positive, total in of_head
        if not positive and (total or schema.ontology.arity(name))
    ]
