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
    assert [(own["fired"], own["fixed"], own["broke"]) for own in effects.statements()] == [(0, 0, 0), (1, 2, 1)]
