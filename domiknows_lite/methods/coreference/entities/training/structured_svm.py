"""A structured SVM for entity analysis: the gold output must outscore each other one by what its mistakes cost."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from domiknows_lite.data.example import Example
from domiknows_lite.inference.ilp import Ilp
from domiknows_lite.learning.loop import Position, Updater
from domiknows_lite.learning.network import InferenceMethod, Network
from domiknows_lite.learning.objectives.base import NonGradientObjective
from domiknows_lite.methods.coreference.entities.architectures.joint import Joint
from domiknows_lite.methods.coreference.entities.architectures.model import LinearModel
from domiknows_lite.methods.coreference.entities.architectures.sequential import SequentialArchitecture, first_output
from domiknows_lite.methods.coreference.entities.inference.agreement import Agreement
from domiknows_lite.methods.coreference.entities.inference.local_search import search
from domiknows_lite.methods.coreference.entities.inference.potentials import (
    BARRED,
    COREFERENCE,
    LABEL_TASKS,
    TASK_NAMES,
    TASKS,
    Potentials,
)
from domiknows_lite.methods.coreference.entities.training.adagrad import AveragedSteps
from domiknows_lite.methods.coreference.entities.training.instances import TrainingInstance


class _SubgradientUpdater(Updater):
    """A step for each document, in random order. An epoch ends with the step for the penalty on the weights."""

    def __init__(
        self,
        documents: Sequence[Any],
        learn: Callable[[Any], float],
        steps: AveragedSteps,
        random: np.random.Generator,
        epochs: int,
    ) -> None:
        self._documents, self._learn, self._steps, self._random = documents, learn, steps, random
        self.epochs, self.steps_per_epoch = epochs, max(len(documents), 1)

    def batches(self, epoch: int) -> list[list[Any]]:
        return [[self._documents[number]] for number in self._random.permutation(len(self._documents))] or [[]]

    def update(self, batch: list[Any], position: Position) -> float:
        loss = sum(map(self._learn, batch))
        if position.ends_epoch:
            self._steps.shrink()
        return loss

    def evaluation_weights(self) -> AbstractContextManager[object]:
        return self._steps.averaged()


class StructuredSvm(NonGradientObjective):
    """Its `phase` is "tasks", for all of them, or the name of one, or "pruner"."""

    def __init__(
        self,
        network: Network,
        phase: str,
        architecture: Joint | SequentialArchitecture,
        rate: float,
        penalty: float,
        dropout: float,
        width: int,
    ) -> None:
        super().__init__()
        self._model, self._schema, self._phase = LinearModel(network), network.schema, phase
        self._architecture, self._dropout, self._width = architecture, dropout, width
        self._steps, self._random = AveragedSteps(rate, penalty), np.random.default_rng(np.random.randint(2**31))
        self._outputs: dict[Example, np.ndarray] = {}
        """Each document's latest answers, which the next turn builds on."""
        self._misleading: dict[Example, np.ndarray] = {}
        """The wrong edges that the trained model likes about as well as a right one."""

    def decoder(self) -> InferenceMethod:
        return self._architecture

    def updater(self, examples: Sequence[Example], ilp: Ilp, epochs: int) -> Updater:
        model, architecture = self._model, self._architecture
        agreement = architecture.agreement(ilp.constraints, model)
        instances = [
            TrainingInstance.of(one, self._schema, model.concepts) for one in map(model.features, examples) if len(one)
        ]
        learn: Callable[[TrainingInstance], float]
        if isinstance(architecture, SequentialArchitecture):
            learn = partial(self._learn_sequentially, architecture, agreement)
        elif self._phase == "pruner":
            learn = partial(self._learn_to_prune, architecture)
            for instance in instances if architecture.pruning == "sensitive" else ():
                self._find_misleading(architecture, agreement, instance)
        else:
            learn = partial(self._learn_jointly, architecture, agreement)
            if architecture.pruning == "agnostic":
                instances = [
                    instance.with_edges(architecture.kept_edges(model, instance.features)) for instance in instances
                ]
        return _SubgradientUpdater(
            instances,
            lambda one: learn(one.with_dropout(self._dropout, self._random)),
            self._steps,
            self._random,
            epochs,
        )

    def _learn_jointly(self, architecture: Joint, agreement: Agreement, instance: TrainingInstance) -> float:
        potentials = self._model.potentials(instance.features)
        rewarded = potentials.plus(instance.costs(TASKS))
        rival = architecture.best(agreement.imposed_on(rewarded), self._width, self._random)
        return self._separate(instance, rewarded, _best_gold(potentials, instance), rival, None, TASKS)

    def _learn_sequentially(
        self, architecture: SequentialArchitecture, agreement: Agreement, instance: TrainingInstance
    ) -> float:
        features, loss, order = instance.features, 0.0, architecture.order(self._model)
        view = partial(architecture.view, self._model, features, agreement)
        turn, trained = partial(architecture.turn, width=self._width), order
        if self._phase != "tasks":
            trained = [task for task in order if TASK_NAMES[task] == self._phase]
        if (output := self._outputs.get(features.document)) is None:
            output = first_output(views := [view(task) for task in TASKS])
            for task in order[: order.index(trained[0]) if trained else 0]:
                output = turn(views[task], output, task)
        for task in trained:
            potentials, given = view(task), output.copy()
            if task != COREFERENCE:  # along a wrong edge the rules might forbid the gold labels
                wrong = instance.wrong[COREFERENCE][given[COREFERENCE]]
                given[COREFERENCE, wrong] = potentials.edges.loops[wrong]
            rewarded = potentials.plus(instance.costs([task]))
            gold, rival = turn(potentials.plus(instance.only_gold([task])), given, task), turn(rewarded, given, task)
            loss += self._separate(instance, rewarded, gold, rival, task, architecture.seen_by(task))
            if any(task in architecture.seen_by(other) for other in trained):
                output = turn(potentials, output, task)
        self._outputs[features.document] = output
        return loss

    def _separate(
        self,
        instance: TrainingInstance,
        rewarded: Potentials,
        gold: np.ndarray,
        rival: np.ndarray,
        task: int | None,
        seen: Collection[int],
    ) -> float:
        if (loss := rewarded.score(rival) - rewarded.score(gold)) > 0:
            self._steps.step(*(self._model.uses(instance.features, output, task, seen) for output in (gold, rival)))
        return max(loss, 0.0)

    def _find_misleading(self, architecture: Joint, agreement: Agreement, instance: TrainingInstance) -> None:
        potentials, wrong = self._model.potentials(instance.features), instance.wrong[COREFERENCE]
        scores = potentials.edges_given(architecture.best(agreement.imposed_on(potentials), self._width, self._random))
        best_gold = scores[potentials.edges.best(scores + BARRED * wrong)]
        self._misleading[instance.features.document] = wrong & (scores + 1 > best_gold[potentials.edges.later])

    def _learn_to_prune(self, architecture: Joint, instance: TrainingInstance) -> float:
        """A right antecedent must outrank the wrong ones. One that would mislead must also rank too low to be kept."""
        pairs, pruner, wrong = instance.features.pairs, self._model.antecedents.pruner, instance.wrong[COREFERENCE]
        edges, scores, contests = pairs.edges, pruner.sums(pairs.indicators)[:, 0], [(~wrong, wrong)]
        if (misleading := self._misleading.get(instance.features.document)) is not None:
            kept = np.zeros(len(edges), bool)
            kept[architecture.kept_edges(self._model, instance.features)] = True
            contests.append((~kept & ~misleading, kept & misleading))
        # A mention with no edge on one side of a contest gets its loop there.
        ranked = np.where(edges.is_loop, BARRED / 2, scores)
        above, below = np.hstack([[edges.best(ranked + BARRED * ~side) for side in contest] for contest in contests])
        losses = (1 + scores[below] - scores[above]).clip(min=0) * ~(edges.is_loop[above] | edges.is_loop[below])
        self._steps.step(*([(pruner, pairs.indicators[side[losses > 0]], 0)] for side in (above, below)))
        return float(losses.sum())


def _best_gold(potentials: Potentials, instance: TrainingInstance) -> np.ndarray:
    """The gold antecedents are latent, and so is whatever is unlabelled."""
    potentials, labels = potentials.plus(instance.only_gold(TASKS)), [instance.labels(task) for task in LABEL_TASKS]
    if any(gold is None for gold in labels):
        return search(potentials, 1)
    output = np.array([potentials.edges.loops, *labels])
    output[COREFERENCE] = potentials.edges.best(potentials.edges_given(output))
    return output
