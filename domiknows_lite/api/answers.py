"""Labels and values, as `log_prob` and `Likelihood` take them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from domiknows_lite.api.axes import UNKNOWN, as_array
from domiknows_lite.api.padded import Padded
from domiknows_lite.grounding.attributes import LARGEST_WHOLE
from domiknows_lite.inference.counting.query import Query
from domiknows_lite.util.errors import InputError, did_you_mean


def matching(padded: Padded, labels: Any, relation_labels: Any, values: Mapping[str, Any] | None) -> Query:
    """The valid labellings that agree with all three. A dict of labels may hold values too."""
    frame, declared = padded.frame, list(padded.frame.schema.ontology.values)
    if not isinstance(values := {} if values is None else values, Mapping):
        raise InputError(f"`values` is a dict by name, not a {type(values).__name__}")
    if relation_labels is not None and len(padded.axes) < 2:
        raise InputError("`relation_labels` need `relation_logits`")
    if isinstance(labels, Mapping):
        values = {**values, **{name: given for name, given in labels.items() if name in declared}}
        labels = {name: given for name, given in labels.items() if name not in declared}
    targets = np.full((len(declared), len(frame.examples)), np.nan)
    for name, given in values.items():
        if name not in declared:
            raise InputError(f"`{name}` is not a declared value", hint=did_you_mean(str(name), declared))
        if (numbers := as_array(given, f"`{name}`")).shape != targets.shape[1:] or (abs(numbers) > LARGEST_WHOLE).any():
            message = f"`{name}` must be {len(frame.examples)} numbers up to 2^53, one for each example"
            raise InputError(message, hint="NaN stands for unknown.")
        targets[declared.index(name)] = numbers
    gold = padded.gold((labels, relation_labels), with_logits=False)
    gold[padded.evidence.implied] = UNKNOWN  # results leave out an item's kind, and so may labels
    return padded.query.with_answers(gold > 0, gold >= 0, targets, stated=True)
