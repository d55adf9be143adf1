import numpy as np
import torch
from support import examples_of, ilp_of

from domiknows_lite.grounding.evidence import Evidence
from domiknows_lite.grounding.frame import Frame
from domiknows_lite.grounding.gold import Gold
from domiknows_lite.learning.metrics.effects import Effects
from domiknows_lite.learning.metrics.evaluation import local_labels
from domiknows_lite.learning.network import Scored


def test_a_change_counts_once_and_is_credited_to_the_rule_on_its_unlearned_parent():
    ilp = ilp_of("concept pet\nconcept cat is-a pet\nrule count(x: pet(x)) <= 1")
    items = [{"id": n, "labels": labels} for n, labels in enumerate([["cat"], [], ["cat"], []])]
    frame = Frame(ilp.constraints.schema, examples_of([{"items": items}]))
    logits = np.zeros(frame.size)
    frame.items.view(logits)[:, frame.schema.column["cat"]] = [3, 2, 1, 1]
    scored, effects = Scored(Evidence(frame), torch.tensor(logits), logits != 0, None), Effects(ilp.constraints)
    effects(Gold(scored.evidence), scored, local_labels(scored), ilp.decode(frame, scored.gains))
    assert effects.changes == {"fixed": 2, "broke": 1}
    assert [(one["fired"], one["fixed"], one["broke"]) for one in effects.statements()] == [(0, 0, 0), (1, 2, 1)]


def test_acyclic_fires_once_for_each_cyclic_component_and_is_credited_with_the_arc_it_removes():
    ilp = ilp_of("concept r has-a a: thing, b: thing\nacyclic r")
    tuples = [{"of": of, "labels": ["r"] * (of != [1, 0])} for of in ([0, 1], [1, 0], [1, 2])]
    record = {"items": [{"id": n, "labels": []} for n in range(3)], "tuples": tuples}
    frame = Frame(ilp.constraints.schema, examples_of([record]))
    logits = np.zeros(frame.size)
    frame.tables[2].view(logits)[:, 0] = [3, 1, 2]
    scored, effects = Scored(Evidence(frame), torch.tensor(logits), logits != 0, None), Effects(ilp.constraints)
    effects(Gold(scored.evidence), scored, local_labels(scored), ilp.decode(frame, scored.gains))
    assert [(one["fired"], one["fixed"], one["broke"]) for one in effects.statements()] == [(0, 0, 0), (1, 1, 0)]
