"""How the learners, the architectures and the objective of entity analysis go together."""

from __future__ import annotations

from collections.abc import Collection
from itertools import combinations
from typing import TYPE_CHECKING

from domiknows_lite.program.parameters import Spec
from domiknows_lite.util.errors import InputError, listing

if TYPE_CHECKING:
    from domiknows_lite.program.plan import Plan

MAX_TYPES = 100
ARCHITECTURES = ("single", "pipeline", "joint", "cyclic")
LEARNERS = ("antecedents", "mention_types", "alias_table")


def phases(objective: Spec) -> list[str]:
    architecture = objective["architecture"]
    if architecture.name == "pipeline":
        return architecture["order"]
    by_pruning = {"agnostic": ["pruner", "tasks"], "sensitive": ["tasks", "pruner"]}
    return by_pruning.get(architecture.arguments.get("pruning"), ["tasks"])


def objective_fits(objective: Spec, plan: Plan) -> None:
    if (architecture := objective["architecture"]).name not in ARCHITECTURES:
        message = f"`structured_svm` trains an architecture of entity analysis, and `{architecture.name}` is none"
        raise InputError(message, architecture.source, f"Choose from {listing(ARCHITECTURES)}.")
    if plan.inference.name not in ARCHITECTURES:
        message = f"`{plan.inference.name}` cannot use the scores between tasks that `structured_svm` learns"
        hint = f"Remove `infer with`. For an ILP over those scores, write: {architecture.name}(optimal = true)"
        raise InputError(message, plan.inference.source, hint)
    refuse_untrained(plan, objective.name, LEARNERS)


def refuse_untrained(plan: Plan, objective: str, learners: Collection[str]) -> None:
    """The `objective` trains these `learners` and no others, and no other objective trains them."""
    other = next((own.learner for own in plan.learnings if own.learner.name not in learners), None)
    stage = next((own for own in plan.stages if own["objective"].name != objective), None)
    if other and not stage:
        hint = "Add a stage before it, such as: train with nll"
        raise InputError(f"`{objective}` does not train `{other.name}`", other.source, hint)
    if stage and not other:
        raise InputError(f"`{stage['objective'].name}` has no learner here that it can train", stage.source)


def refuse_unlike_parts(learner: Spec, relation: str, plan: Plan) -> None:
    graph = plan.schema.graph
    for one, other in combinations(graph.parts(relation), 2):
        if all(graph.exclusive(mine, theirs) for mine in one.concepts for theirs in other.concepts):
            message = f"`{learner.name}` links mentions to mentions, and the parts of `{relation}` are disjoint"
            raise InputError(message, learner.source)


def architecture_fits(architecture: Spec, plan: Plan) -> None:
    if not any(learning.learner.name == "antecedents" for learning in plan.learnings):
        message = f"`{architecture.name}` needs a relation that is learned with `antecedents`"
        raise InputError(message, architecture.source, "Add a line such as: learn corefers with antecedents")
    trained = [
        stage["objective"]["architecture"] for stage in plan.stages if stage["objective"].name == "structured_svm"
    ]
    if trained and _weights_of(trained[-1]) != _weights_of(architecture):
        message = (
            f"this `{architecture.name}` needs other weights than those of the `{trained[-1].name}` that is trained"
        )
        hint = "Give `infer with` and each `structured_svm` the same architecture, order and pruning."
        raise InputError(message, architecture.source, hint)


def _weights_of(architecture: Spec) -> tuple[object, ...]:
    return architecture.name, architecture.arguments.get("order"), architecture.arguments.get("pruning")


def learner_fits(learner: Spec, plan: Plan) -> None:
    name, graph = learner.name, plan.schema.graph
    if not any(own.learner is learner for own in plan.learnings):
        raise InputError(f"`{name}` cannot stand inside another learner", learner.source)
    learning, *others = (own for own in plan.learnings if own.learner.name == name)
    if others:
        raise InputError(f"a program may use `{name}` once, on concepts of one arity", others[0].learner.source)
    if plan.stages and not any(stage["objective"].name == "structured_svm" for stage in plan.stages):
        hint = "Write: train with structured_svm(joint)"
        raise InputError(f"`{name}` is trained by `structured_svm`, and no stage uses that", learner.source, hint)
    if name != "mention_types":
        if learning.arity != 2 or len(learning.concepts) != 1:
            raise InputError(f"`{name}` learns one relation of two parts", learner.source)
    elif learning.arity or len(learning.concepts) > MAX_TYPES:
        raise InputError(f"`mention_types` learns up to {MAX_TYPES} concepts about one item", learner.source)
    elif both := next((pair for pair in combinations(learning.concepts, 2) if not graph.exclusive(*pair)), None):
        message = f"`mention_types` gives a mention one type, and `{both[0]}` and `{both[1]}` are not disjoint"
        raise InputError(message, learner.source, "Give it the members of one `partition`.")
    if name == "antecedents":
        refuse_unlike_parts(learner, learning.concepts[0], plan)
    if name == "alias_table":
        _pages_are_apart(learner, learning.concepts[0], plan)


def _pages_are_apart(learner: Spec, relation: str, plan: Plan) -> None:
    graph = plan.schema.graph
    mentions, pages = ([own.concepts for own in graph.parts(relation) if own.position == place] for place in (0, 1))
    if not (mentions and pages and len(pages[0]) == 1 and all(graph.exclusive(own, *pages[0]) for own in mentions[0])):
        message = f"the second part of `{relation}` must be one concept, for pages, that is disjoint from the first"
        raise InputError(message, learner.source, "As in: disjoint mention, page")
