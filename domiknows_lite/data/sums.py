"""Groups examples of single digits into sums of numbers, whose gold answer is the total."""

from __future__ import annotations

import copy
import logging
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence

from domiknows_lite.data.example import Example, Record, bare, brief
from domiknows_lite.ontology.model import Ontology
from domiknows_lite.util.errors import InputError, counted, did_you_mean

_LARGEST_TOTAL = 2**53

log = logging.getLogger(__name__)


def sums(
    examples: Sequence[Example], digits: int, numbers: int, value: str, keep_labels: bool, seed: int, ontology: Ontology
) -> list[Example]:
    """Examples of `numbers` numbers with `digits` digits each, from the highest place down. Each digit is used once."""
    size = digits * numbers
    _check_arguments(len(examples), digits, numbers, value, ontology)
    digit_of = {
        member: number
        for choice in ontology.choices
        for number, member in zip(choice.numbers or (), choice.members, strict=False)
        if 0 <= number <= 9
    }
    shuffled = [(example, _digit(example, digit_of)) for example in examples]
    random.Random(seed).shuffle(shuffled)
    if left_over := len(examples) % size:
        log.info(
            f"`sums` leaves out {left_over:,} of {len(examples):,} examples, as a sum takes {size:,}."
            f" The first is {shuffled[-left_over][0].source}."
        )
    places = [10**power for power in reversed(range(digits))] * numbers
    made: list[Example] = []
    for start in range(0, len(examples) - left_over, size):
        members, gold = zip(*shuffled[start : start + size], strict=True)
        items = [
            (member.items[0] if keep_labels else bare(member.items[0]))
            | {"id": position, "number": position // digits, "place": places[position]}
            for position, member in enumerate(members)
        ]
        total = sum(place * digit for place, digit in zip(places, gold, strict=True))
        made.append(_example({"id": len(made), "items": items, "values": {value: total}}, members))
    return made


def lone_digits_placed(examples: Iterable[Example]) -> Iterator[Example]:
    """New input for a model of sums. An example of one item is a number of one digit, unless it gives a `place`."""
    for example in examples:
        if len(example.items) == 1:
            example.items[0].setdefault("place", 1)
        yield example


def _check_arguments(count: int, digits: int, numbers: int, value: str, ontology: Ontology) -> None:
    wanted = f"{counted(numbers, 'number')} of {counted(digits, 'digit')}"
    if value not in ontology.values:
        hint = did_you_mean(value, ontology.values, f"Add: value {value} = sum(x: x.place * digit(x))")
        raise InputError(f"`sums` gives each example the value `{value}`, which is not declared", hint=hint)
    if numbers * (10**digits - 1) > _LARGEST_TOTAL:
        raise InputError(f"the total of {wanted} may pass 2^53, beyond which it is not exact")
    if count < digits * numbers:
        raise InputError(f"a sum of {wanted} takes {digits * numbers:,} examples, and there are only {count:,}")


def _digit(example: Example, digit_of: Mapping[str, int]) -> int:
    if len(example.items) != 1 or example.tuples:
        found = "tuples" if example.tuples else counted(len(example.items), "item")
        raise example.error(f"`sums` takes examples of one item, and this one has {found}")
    labels = example.items[0].get("labels")
    if labels is None:
        hint = "An item's gold answer is its `labels` list. The labels of IDX images are in a file beside them."
        raise example.error("`sums` needs each digit's label to work out the total, and this one has none", hint)
    named = labels if isinstance(labels, list) else ()
    gold = {digit_of[label] for label in named if isinstance(label, str) and label in digit_of}
    if len(gold) != 1:
        hint = "" if digit_of else "Add: choice digit: 0..9"
        raise example.error(f"`sums` needs one label that is a choice's number from 0 to 9, not {brief(labels)}", hint)
    return gold.pop()


def _example(record: Record, members: Sequence[Example]) -> Example:
    """It is placed at its first member, and has the `item_shape` that they all have."""
    first, shape = members[0], members[0].record.get("item_shape")
    for member in members:
        if (other := member.record.get("item_shape")) != shape:
            raise member.error(f"its `item_shape` is {brief(other)}, and that of {first.source} is {brief(shape)}")
    example = copy.copy(first)  # keeps the subclass, and with it the names of the features
    Example.__init__(example, record if shape is None else record | {"item_shape": shape}, first.source)
    example.grouped = members
    return example
