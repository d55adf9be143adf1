"""All of a program's learners as one module, from examples to a logit for every decision."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from domiknows_lite.data.example import Example
from domiknows_lite.grounding.converses import converses_of, with_reversed
from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame, Table
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.grounding.scores import LARGEST_LOGIT, LEAST_PROBABILITY
from domiknows_lite.inference.ilp import Assignment, Ilp
from domiknows_lite.inference.results import decode
from domiknows_lite.learning.base import Batch, CandidateContext, Encoder, Learner, Task
from domiknows_lite.learning.candidates import Filter, TypedTuples
from domiknows_lite.learning.heads.gates import Gates, joint_logits
from domiknows_lite.learning.heads.part_logits import PartLogits
from domiknows_lite.learning.softmax import choice_groups, log_marginals, log_odds, log_softmax
from domiknows_lite.ontology.model import Rule
from domiknows_lite.util.errors import InputError

_LEAST_LOG_GATE = float(np.log(1e-3))
"""Where a tuple's parts are less likely than this to fit, the network is not run on it, and a prior stands in."""

Chosen = dict["Head", list[np.ndarray]]
"""For each learner of relations, its candidates in each example."""


@dataclass(frozen=True)
class RunData:
    """What a learner or an objective may use to get ready. Nothing may read the labels of `scored`."""

    ilp: Ilp
    training: Sequence[Example]
    dev: Sequence[Example]
    scored: Sequence[Example] = ()


class NotFinite(InputError):
    """A learner gave NaN or an infinity."""


@dataclass
class Scored:
    """What the network gives for a batch: a logit for each atom of its frame.

    A member of a choice holds its log-softmax instead: its log-probability given the choice's concept.
    `learned` marks the atoms that a learner scored. `barred` marks those that are false because their tuple is a
    candidate only for other relations.
    """

    evidence: Evidence
    logits: Tensor
    learned: np.ndarray
    barred: np.ndarray | None
    chosen: Chosen | None = None
    batch: Batch | None = None
    network: Network | None = None

    @property
    def frame(self) -> Frame:
        return self.evidence.frame

    @cached_property
    def gains(self) -> np.ndarray:
        gains = self.gains_from(self.logits.detach().cpu().numpy())
        if self.frame.schema.choices:
            members = self.frame.in_choice & self.learned & np.isfinite(gains)
            gains[members] = gains[members].clip(np.log(LEAST_PROBABILITY), np.log1p(-LEAST_PROBABILITY))
        return gains

    def probabilities(self) -> Tensor:
        """Each learned atom's marginal probability.

        A member's is its softmax times the probability of its concept, where that is scored or given.
        """
        if not self.frame.schema.choices:
            return self.logits.sigmoid()
        return log_marginals(self.logits, self.frame, self.learned, self.gains).exp()

    @cached_property
    def log_odds(self) -> np.ndarray:
        """The `gains`, but with the log-odds of its marginal probability for a member of a choice."""
        if not self.frame.schema.choices:
            return self.gains
        logs = log_marginals(self.logits.detach().cpu().double(), self.frame, self.learned, self.gains)
        members = self.frame.in_choice & self.learned & np.isfinite(self.gains)
        return np.where(members, log_odds(logs).numpy().clip(-LARGEST_LOGIT, LARGEST_LOGIT), self.gains)

    def by_concept(self, buffer: str) -> np.ndarray:
        """For each atom, the `prior` or the `shift` of its concept."""
        assert self.network is not None
        values = np.zeros(self.frame.size)
        for head in self.network.each_head():
            columns = self.frame.schema.columns(head.task.concepts)
            self.frame.tables[head.task.arity].view(values)[:, columns] = head.get_buffer(buffer).cpu().numpy()
        return values

    def gains_from(self, logits: np.ndarray) -> np.ndarray:
        gains = logits.astype(float).clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        if self.barred is not None:
            gains[self.barred] = -np.inf
        return self.evidence.impose(gains)


class Head(nn.Module):
    """A learner, with the concepts that it scores and the tuples that it scores them on."""

    shift: Tensor
    prior: Tensor

    def __init__(self, task: Task, learner: Learner, candidates: Filter, implied_parts: Collection[str] = ()) -> None:
        super().__init__()
        self.task, self.learner, self.candidates = task, learner, candidates
        self.implied_parts = implied_parts
        """The concepts without a learner that its gates use, by the scores of those below them."""
        self.register_buffer("shift", torch.zeros(len(task.concepts)))
        """Added to the logits, to move each concept's threshold. A member of a choice has none."""
        self.register_buffer("prior", torch.zeros(len(task.concepts)))


class InferenceMethod(nn.Module):
    """Finds a batch's labels from its scores. This base class is the ILP; a method overrides `decode`."""

    def decode(self, scored: Scored, ilp: Ilp, time_limit: float | None = None) -> Assignment:
        return decode(ilp, scored.evidence, scored.gains, time_limit)


class Network(nn.Module):
    """`decoder` gives the program's answers, and `decoders` are all those that it names, whose weights are saved."""

    def __init__(
        self,
        schema: Schema,
        heads: Sequence[Head],
        decoder: InferenceMethod | None = None,
        decoders: Sequence[InferenceMethod] = (),
    ) -> None:
        super().__init__()
        self.schema, self.heads, self._heads = schema, nn.ModuleList(heads), list(heads)
        self.decoders, self.decoder = nn.ModuleList(decoders), decoder or InferenceMethod()
        self.concepts = [name for head in heads for name in head.task.concepts]
        self._columns = {head: schema.columns(head.task.concepts) for head in heads}
        self.in_choice = {h: np.array([c in schema.ontology.choice_of for c in h.task.concepts]) for h in heads}
        groups = choice_groups(schema, set(self.concepts))
        self._choices = {arity: [group for group in groups if group.arity == arity] for arity in schema.names}
        self.gates = {h: Gates(schema, h.task, {*self.concepts, *h.implied_parts}) for h in heads if h.task.arity}
        self._part_logits = PartLogits(schema, self.concepts, {name for head in heads for name in head.implied_parts})
        self._typed = {head: TypedTuples(schema, head.task) for head in self.gates}
        # A relation that only rules decide still needs tuples to be decided on.
        rules = (axiom for axiom in schema.ontology.axioms if isinstance(axiom, Rule))
        ruled = {name for rule in rules for name in schema.ontology.concepts_in(rule.formula)}
        headless = set(schema.names) - {0} - {head.task.arity for head in heads}
        tasks = [Task(tuple(name for name in schema.names[arity] if name in ruled), arity) for arity in headless]
        self._derived = {task.arity: TypedTuples(schema, task) for task in tasks if task.concepts}

    def each_head(self) -> list[Head]:
        return self._heads

    def extended(self, example: Example, training: bool = False) -> Example:
        for head in self._heads:
            example = head.learner.extend(example, training)
        return example

    def prepare(self, examples: Sequence[Example]) -> None:
        for module in self.modules():
            if isinstance(module, Encoder):
                module.prepare(examples)

    def adapt(self, data: RunData) -> None:
        for adapter in dict.fromkeys(filter(None, (head.learner.adapter for head in self._heads))):
            adapter(self, data)

    def forward(self, examples: Sequence[Example], chosen: Chosen | None = None, trained_on: bool = False) -> Scored:
        """`chosen` keeps the candidates of an earlier call, and the examples are then those of its frame."""
        batch = Batch(examples, self._heads[0].shift.device, trained_on)
        for head in sorted(self._heads, key=lambda head: head.task.arity) if chosen is None else ():
            batch = head.learner.with_candidate_items(batch)
        everything = np.arange(len(batch.items))[:, None]
        by_head = {head: head.learner(batch, everything).float() for head in self._heads if not head.task.arity}
        item_logits = self._table(by_head, len(everything), 0)
        chosen = chosen or self._both_ways(self._choose(batch, item_logits))
        frame, proposed = self._frame(batch, chosen)
        evidence = Evidence(frame)
        learned, barred = np.zeros(frame.size, bool), None
        if any(self.gates.values()):
            item_logits = self._part_logits(item_logits, evidence)
        for head in self._heads:
            table = frame.tables[head.task.arity]
            table.view(learned)[:, self._columns[head]] = True
            if head.task.arity:
                by_head[head] = self._score_tuples(head, batch, table, item_logits)
            if head in proposed:
                barred = np.zeros(frame.size, bool) if barred is None else barred
                table.view(barred)[:, self._columns[head]] = True
                table.view(barred)[table.find(proposed[head])[:, None], self._columns[head]] = False
                if self.in_choice[head].any():
                    # Evidence may make a choice's concept true, and then one of its members must be.
                    rows = (evidence.known[evidence.known_values] - table.offset) // table.width
                    rows = rows[(rows >= 0) & (rows < table.rows)]
                    table.view(barred)[rows[:, None], self._columns[head][self.in_choice[head]]] = False
        shifted = {head: logits if head.training else logits + head.shift for head, logits in by_head.items()}
        tables = [self._table(shifted, table.rows, arity).flatten() for arity, table in frame.tables.items()]
        logits = torch.cat([*tables, item_logits.new_zeros(1)])
        if not logits.detach().sum().isfinite() and (broken := ~logits.detach().isfinite()).any():
            atom = int(broken.nonzero()[0])
            example = examples[frame.examples_of(np.array([atom]))[0]]
            raise NotFinite(f"the learner of `{frame.locate(atom)[0]}` gave {logits[atom].item()} on {example.source}")
        return Scored(evidence, logits, learned if barred is None else learned & ~barred, barred, chosen, batch, self)

    def _table(self, logits: dict[Head, Tensor], rows: int, arity: int) -> Tensor:
        """The heads' logits in the schema's columns, with zeros for the concepts that no head scores."""
        heads, width = [head for head in logits if head.task.arity == arity], len(self.schema.names[arity])
        if len(heads) == 1 and np.array_equal(self._columns[heads[0]], np.arange(width)):
            return log_softmax(logits[heads[0]], self._choices[arity])
        table = self._heads[0].shift.new_zeros(rows, width)
        for head in heads:
            table = table.index_copy(1, torch.from_numpy(self._columns[head]).to(table.device), logits[head])
        return log_softmax(table, self._choices[arity])

    def _frame(self, batch: Batch, chosen: Chosen) -> tuple[Frame, dict[Head, np.ndarray]]:
        """The frame of all heads' candidates, and the tuples of each head that has fewer than the frame."""
        candidates: list[dict[int, np.ndarray]] = [{} for _ in batch.examples]
        for number, (example, by_arity) in enumerate(zip(batch.examples, candidates, strict=True)):
            for arity in set(self.schema.names) - {0}:
                lists = [tuples[number] for head, tuples in chosen.items() if head.task.arity == arity]
                if arity in self._derived:
                    lists.append(self._derived[arity].tuples(example, None))
                # Evidence must be kept, so a tuple that has some is always a candidate.
                if known := [n for n, entry in enumerate(example.tuples.get(arity, ())) if entry.get("known")]:
                    lists.append(example.members[arity][known])
                if lists:
                    alike = all(tuples is lists[0] for tuples in lists)
                    by_arity[arity] = lists[0] if alike else np.unique(np.concatenate(lists), axis=0)
                    if arity == 2 and converses_of(self.schema).backward:
                        by_arity[2] = with_reversed(by_arity[2], by_arity[2])
        frame = Frame(self.schema, batch.examples, candidates)
        partial_heads = [h for h in chosen if sum(map(len, chosen[h])) < frame.tables[h.task.arity].rows]
        return frame, {
            head: np.concatenate(
                [tuples + start for tuples, start in zip(chosen[head], batch.item_starts, strict=False)]
            )
            for head in partial_heads
        }

    def _both_ways(self, chosen: Chosen) -> Chosen:
        """A learner also scores the reverse of each candidate of a relation that implies its own there."""
        backward, completed = converses_of(self.schema).backward, dict(chosen)
        for source, head in product([head for head in chosen if head.task.arity == 2 and backward], repeat=2):
            implied = {other for column in self._columns[source].tolist() for other in backward.get(column, ())}
            if not implied.isdisjoint(self._columns[head].tolist()):
                completed[head] = list(map(with_reversed, completed[head], chosen[source]))
        return completed

    def _choose(self, batch: Batch, item_logits: Tensor) -> Chosen:
        @cache
        def part_scores(head: Head) -> np.ndarray:
            logits = self._part_logits(item_logits.detach(), Evidence(Frame(self.schema, batch.examples)))
            return self.gates[head].by_part(logits).amax(2).cpu().numpy()

        def context(head: Head, number: int) -> CandidateContext:
            example, (start, end), arity = (
                batch.examples[number],
                batch.item_starts[number : number + 2],
                head.task.arity,
            )
            typed = partial(self._typed[head].tuples, example)
            earlier = [tuples[number] for other, tuples in chosen.items() if other.task.arity == arity]
            return CandidateContext(
                example, arity, typed, lambda: part_scores(head)[:, start:end], batch, start, earlier
            )

        chosen: Chosen = {}
        for head in self.gates:
            chosen[head] = [head.candidates(context(head, number)) for number in range(len(batch.examples))]
        return chosen

    def own_losses(self, batch: Batch) -> list[Tensor]:
        return [loss for head in self._heads if (loss := head.learner.own_loss(batch)) is not None]

    def _score_tuples(self, head: Head, batch: Batch, table: Table, item_logits: Tensor) -> Tensor:
        if not self.is_gated(head):
            return head.learner(batch, table.members).float()
        by_part = self.gates[head].by_part(item_logits)
        first, *others = (
            gates.index_select(0, batch.tensor(items)) for gates, items in zip(by_part, table.members.T, strict=True)
        )
        gates = sum(others, first)
        live = (gates.detach().amax(1) > _LEAST_LOG_GATE).nonzero()[:, 0]
        live_gates = gates.index_select(0, live)
        conditional = head.learner.given_gates(batch, table.members[live.cpu().numpy()], live_gates).float()
        # Far below 1, a probability's logarithm is its logit.
        unscored = gates + nn.functional.logsigmoid(head.prior)
        joint = joint_logits(conditional, live_gates)
        if self.in_choice[head].any():
            # Inside a softmax, the members whose parts do not fit give their share to the others.
            members = batch.tensor(self.in_choice[head])
            unscored = torch.where(members, gates + head.prior, unscored)
            joint = torch.where(members, conditional + live_gates, joint)
        return unscored.index_copy(0, live, joint)

    def is_gated(self, head: Head) -> bool:
        return bool(head.learner.given_parts and self.gates.get(head))
