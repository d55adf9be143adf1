"""Which concepts without a learner take their scores from those below them, where a has-a names them."""

from __future__ import annotations

from domiknows_lite.ontology.model import THING
from domiknows_lite.program.capabilities import RANKED_PARTS
from domiknows_lite.program.plan import Learning, Plan


def implied_parts(plan: Plan, learning: Learning) -> frozenset[str]:
    """All of them or none, as the learner's `implied_parts` says.

    By default they are those above a member of a choice, and all of them if the candidates have nothing else to be
    ranked by. Any other would change the scores of models that were trained without it.
    """
    graph, scored = plan.schema.graph, plan.learned
    parts = [axiom for relation in learning.concepts for axiom in graph.parts(relation)] if learning.arity else []
    unscored = {name for axiom in parts for name in axiom.concepts} - scored - {THING}
    below = {name: found for name in unscored if (found := scored.intersection(graph.descendants(name)))}
    if (asked := learning.argument("implied_parts")) is not None:
        return frozenset(below if asked else ())
    ranks = learning.candidates and learning.candidates.gives(RANKED_PARTS)
    if ranks and not any(scored.issuperset(axiom.concepts) for axiom in parts):
        return frozenset(below)
    return frozenset(name for name, found in below.items() if not found.isdisjoint(plan.schema.ontology.choice_of))
