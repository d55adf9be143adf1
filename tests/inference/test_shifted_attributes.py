"""An attribute plus a number is compared without the sums' arithmetic, and must still agree with decimals."""

import random
from decimal import Decimal
from itertools import accumulate, permutations

import pytest
from support import infer

from domiknows_lite.util.errors import InputError


def marked(comparison, numbers):
    items = [{"id": n, "p": number} for n, number in enumerate(numbers)]
    (result,) = infer(f"concept a\nrule {comparison} -> a(x)", [{"items": items}])
    return {item["id"] for item in result["items"] if item["labels"]}


@pytest.mark.parametrize("offset", ["0.2", "1", "-100", "-0.07", "1700000000.001"])
@pytest.mark.parametrize("sign", ["==", "<", ">="])
def test_it_compares_as_decimals_do(offset, sign):
    rng, step = random.Random(offset), Decimal(offset)
    holds = {"==": Decimal.__eq__, "<": Decimal.__lt__, ">=": Decimal.__ge__}[sign]
    starts = [Decimal(rng.randint(-200, 200)) / 100 - rng.choice([0, step]) for _ in range(40)]
    pairs = [(start, start + step) for start in starts]
    records = [{"items": [{"id": n, "p": float(number)} for n, number in enumerate(pair)]} for pair in pairs]
    rule = f"concept a\nrule x.p {'-' if step < 0 else '+'} {abs(step)} {sign} y.p -> a(x)"
    for pair, result in zip(pairs, infer(rule, records), strict=True):
        expected = [holds(x + step, y) for x, y in permutations(pair)]
        assert [bool(item["labels"]) for item in result["items"]] == expected, pair


def test_the_order_of_the_summands_does_not_matter():
    assert marked("x.p + 0.2 == 0.3", [0.1, 0.2]) == marked("0.2 + x.p == 0.3", [0.1, 0.2]) == {0}


def test_numbers_that_were_added_up_as_floats_still_match():
    assert marked("x.p + 0.1 == y.p", accumulate([0.1] * 200)) == set(range(199))


def test_a_huge_number_does_not_blur_the_others():
    assert marked("x.p + 0.25 == y.p", [1e300, 0.25, 0.5, 0.6]) == {1}


def test_a_whole_number_is_not_rounded_onto_the_limit():
    assert marked("x.p + 1 == y.p", [2**53 - 2, 2**53 - 1]) == {0}
    with pytest.raises(InputError, match=r"up to 2\^53"):
        marked("x.p + 1 == y.p", [2**53, 2**53])
