"""How the learners, the methods of inference and the objectives of coreference go together."""

from __future__ import annotations

from itertools import combinations

from domiknows_lite.ontology.formulas import Atom, Count, Sum, walk
from domiknows_lite.ontology.model import Rule
from domiknows_lite.program.builtin import Capability, Spec
from domiknows_lite.program.capabilities import FINDS_SPANS
from domiknows_lite.program.checks import sole_learning
from domiknows_lite.program.plan import Learning, Plan
from domiknows_lite.util.errors import InputError, InputWarning

MAX_TYPES = 100

CHAINS = Capability(
    "a learner of coreference chains, and this program has none",
    "Choose another metric, or learn a relation with `mention_ranking`, `prune_and_score` or `antecedents`.",
)
POLICY = Capability(
    "a relation that is learned with `prune_and_score`", "Add a line such as: learn corefers with prune_and_score"
)
FOLLOWS_POLICY = Capability("inference that follows the policy")

RANKS_MENTIONS = Capability("a learner of antecedents from an encoder")
RANKS_PAGES = Capability("a learner of links from an encoder")

LINEAR_TASK = Capability("a learner of one task of entity analysis")
ANTECEDENTS = Capability(
    "a relation that is learned with `antecedents`", "Add a line such as: learn corefers with antecedents"
)
TYPES = Capability("a learner of mentions' types", "Add a line such as: learn mention.* with mention_types")
LINKS = Capability("a learner of links to pages", "Add a line such as: learn links_to with alias_table")
ARCHITECTURE = Capability(
    "an architecture, since it is a metric of entity analysis", "For coreference alone, write: metric = conll_f1"
)
ONE_TASK_AT_A_TIME = Capability("an architecture whose tasks are trained one after another")

_OF_CHAINS = "conll_f1", "conll_f1_without_singletons", "muc_f1", "b_cubed_f1", "ceaf_m_f1", "ceaf_e_f1"
METRICS = {
    **dict.fromkeys(_OF_CHAINS, CHAINS),
    "all_tasks": ARCHITECTURE,
    "type_accuracy": TYPES,
    "link_accuracy": LINKS,
    "linkable_accuracy": LINKS,
}


def policy_fits(plan: Plan) -> None:
    learnings = [learning for learning in plan.learnings if learning.learner.gives(POLICY)]
    for learner in plan.giving(POLICY):
        if [(len(learning.concepts), learning.arity) for learning in learnings] != [(1, 2)]:
            hint = "Write: concept corefers has-a later: mention, earlier: mention"
            message = f"`{learner.name}` learns one relation of two parts, once in a program"
            raise InputError(message, learner.source, hint)
        _parts_are_alike(learnings[0], plan)
    for stage in plan.stages:
        objective = stage["objective"]
        if objective.builtin.trains is POLICY:
            if not objective["inference"].gives(FOLLOWS_POLICY):
                message = f"`{objective.name}` trains the policy that `left_to_right` follows"
                raise InputError(message, objective["inference"].source)
            if stage["metric"] == "all_tasks":
                raise InputError("`all_tasks` is a metric of entity analysis", stage.source, "Write: metric = conll_f1")


def task_learners_fit(plan: Plan) -> None:
    for learner in (spec for kind in (LINEAR_TASK, RANKS_MENTIONS, RANKS_PAGES) for spec in plan.giving(kind)):
        learning = sole_learning(learner, plan)
        if learner.gives(TYPES):
            _types_are_disjoint(learning, plan)
        elif learning.arity != 2 or len(learning.concepts) != 1:
            raise InputError(f"`{learner.name}` learns one relation of two parts", learner.source)
        elif learner.gives(LINKS):
            _pages_are_no_mentions(learning, plan)
        else:
            _parts_are_alike(learning, plan)


def neural_learners_fit(plan: Plan) -> None:
    learners = [learning.learner for learning in plan.learnings]
    for finder in plan.giving(FINDS_SPANS):
        for other in (*plan.giving(POLICY), *plan.giving(LINEAR_TASK)):
            message = f"`{other.name}` needs given mentions, and `{finder.name}` finds them"
            raise InputError(
                message, other.source, "Learn chains with `mention_ranking`, and links with `page_linker`."
            )
    for ranker in plan.giving(RANKS_MENTIONS):
        (relation,) = sole_learning(ranker, plan).concepts
        if len(plan.giving(CHAINS)) > 1:
            raise InputError(f"`{ranker.name}` must be the program's only learner of chains", ranker.source)
        for linker in plan.giving(RANKS_PAGES):
            if learners.index(linker) < learners.index(ranker):
                message = f"`{linker.name}` shares pages along the chains, so it must come after `{ranker.name}`"
                raise InputError(message, linker.source, "Swap their `learn` lines.")
        parts = plan.schema.graph.parts(relation)
        if plan.has(FINDS_SPANS) and not any(plan.learned.issuperset(axiom.concepts) for axiom in parts):
            message = f"`{ranker.name}` links the spans that fit the parts of `{relation}`, and those have no learner"
            raise InputError(message, ranker.source, "As in: learn mention with span_finder(words)")
        if not any(_limits(axiom, relation) for axiom in plan.schema.ontology.axioms):
            message = f"`{ranker.name}` scores rival antecedents, and no rule lets a mention take only one"
            hint = f"Add: rule count(y: {relation}(x, y)) <= 1"
            plan.warnings.append(InputWarning("rival-antecedents", message, ranker.source, hint))


def _limits(axiom: object, relation: str) -> bool:
    """Whether it may bound a mention's links: it is a rule that counts the relation, or that has it twice."""
    nodes = list(walk(axiom.formula)) if isinstance(axiom, Rule) else []
    uses = sum(isinstance(node, Atom) and node.concept == relation for node in nodes)
    return uses + any(isinstance(node, Count | Sum) for node in nodes) > 1


def architectures_fit(plan: Plan) -> None:
    """The architecture that answers is the one that is trained."""
    objectives = [stage["objective"] for stage in plan.stages if stage["objective"].builtin.trains is LINEAR_TASK]
    for objective in objectives:
        if not (trained := objective["architecture"]).gives(ARCHITECTURE):
            message = f"`{objective.name}` trains an architecture of entity analysis, and `{trained.name}` is none"
            raise InputError(message, trained.source, "Choose from single, pipeline, joint and cyclic.")
        if not plan.inference.gives(ARCHITECTURE):
            message = f"`{plan.inference.name}` cannot use the scores between tasks that `{objective.name}` learns"
            hint = f"Remove `infer with`. For an ILP over those scores, write: {trained.name}(optimal = true)"
            raise InputError(message, plan.inference.source, hint)
    for architecture in plan.giving(ARCHITECTURE) if objectives else ():
        if _weights_of(trained := objectives[-1]["architecture"]) != _weights_of(architecture):
            message = (
                f"this `{architecture.name}` needs other weights than those of the `{trained.name}` that is trained"
            )
            hint = "Give `infer with` and each `structured_svm` the same architecture, order and pruning."
            raise InputError(message, architecture.source, hint)


def metrics_are_measured(plan: Plan) -> None:
    """A stage's objective chooses what answers `dev`. A policy scores any answer's chains, an architecture its own."""
    for stage in plan.stages if "dev" in plan.data and plan.has(ARCHITECTURE) else ():
        metric, objective = stage["metric"], stage["objective"]
        by_policy = metric in _OF_CHAINS and plan.has(POLICY)
        if metric in METRICS and not by_policy and objective.builtin.trains is not LINEAR_TASK:
            message = f"`{metric}` cannot score `dev` while `{objective.name}` trains"
            raise InputError(message, stage.source, "Give this `metric` only to a stage of `structured_svm`.")


def _weights_of(architecture: Spec) -> tuple[object, ...]:
    return architecture.builtin, architecture.arguments.get("order"), architecture.arguments.get("pruning")


def _parts_are_alike(learning: Learning, plan: Plan) -> None:
    graph, (relation,) = plan.schema.graph, learning.concepts
    for one, other in combinations(graph.parts(relation), 2):
        if all(graph.exclusive(first, second) for first in one.concepts for second in other.concepts):
            message = (
                f"`{learning.learner.name}` links mentions to mentions, and the parts of `{relation}` are disjoint"
            )
            raise InputError(message, learning.learner.source)


def _types_are_disjoint(learning: Learning, plan: Plan) -> None:
    learner = learning.learner
    if learning.arity or len(learning.concepts) > MAX_TYPES:
        raise InputError(f"`{learner.name}` learns up to {MAX_TYPES} concepts about one item", learner.source)
    for one, other in combinations(learning.concepts, 2):
        if not plan.schema.graph.exclusive(one, other):
            message = f"`{learner.name}` gives a mention one type, and `{one}` and `{other}` are not disjoint"
            raise InputError(message, learner.source, "Give it the members of one `partition`.")


def _pages_are_no_mentions(learning: Learning, plan: Plan) -> None:
    graph, (relation,) = plan.schema.graph, learning.concepts
    mentions, pages = ([part.concepts for part in graph.parts(relation) if part.position == place] for place in (0, 1))
    if not (mentions and pages and len(pages[0]) == 1 and all(graph.exclusive(c, *pages[0]) for c in mentions[0])):
        message = f"the second part of `{relation}` must be one concept, for pages, that is disjoint from the first"
        raise InputError(message, learning.learner.source, "As in: disjoint mention, page")
    chained = (one.concepts[0] for one in plan.learnings if one.learner.gives(CHAINS))
    found = (name for one in plan.learnings if one.learner.gives(FINDS_SPANS) for name in one.concepts)
    of_mentions = [*found, *(name for chain in chained for part in graph.parts(chain) for name in part.concepts)]
    if any(graph.implies(name, *pages[0]) for name in of_mentions):
        message = f"the first part of `{relation}` must be the mention, and the second the page"
        raise InputError(message, learning.learner.source, "Swap them, in the rules and the data too.")
