import pytest
from support import examples_of, ontology_of

from domiknows_lite.data.declared import DeclaredExample
from domiknows_lite.data.sums import sums
from domiknows_lite.util.errors import InputError

ONTOLOGY = ontology_of("choice digit: 0..9\nconcept faint\nvalue total = sum(x: x.place * digit(x))")


def records(count):
    """The one feature of image n is n, and its digit is the last of n."""
    return [
        {"item_shape": [1, 1], "items": [{"id": 0, "features": [n], "labels": [f"digit={n % 10}"]}]}
        for n in range(count)
    ]


def grouped(examples, **changed):
    defaults = {"digits": 1, "numbers": 2, "value": "total", "keep_labels": False, "seed": 0, "ontology": ONTOLOGY}
    return sums(examples, **defaults | changed)


def images_in(examples):
    return [item["features"][0] for example in examples for item in example.items]


@pytest.mark.parametrize(("digits", "numbers"), [(1, 2), (2, 3), (4, 1), (15, 2), (15, 8)])
def test_each_image_is_used_once_and_the_total_is_that_of_the_written_numbers(digits, numbers):
    singles = examples_of(records(120))
    made = grouped(singles, digits=digits, numbers=numbers)
    assert sorted(images_in(made)) == list(range(120))
    for example in made:
        written = [
            "".join(str(i["features"][0] % 10) for i in example.items if i["number"] == n) for n in range(numbers)
        ]
        assert example.record["values"] == {"total": sum(map(int, written))}
        assert sum(i["place"] * (i["features"][0] % 10) for i in example.items) == sum(map(int, written))
        assert (example.has_labels(), example.record["item_shape"]) == (False, [1, 1])
    assert [example.record for example in singles] == records(120)


def test_the_seed_alone_decides_the_groups_and_labels_can_be_kept():
    singles = examples_of(records(20))
    kept = grouped(singles, keep_labels=True)
    assert images_in(kept) == images_in(grouped(singles)) != images_in(grouped(singles, seed=1))
    assert [i["labels"] for e in kept for i in e.items] == [[f"digit={n % 10}"] for n in images_in(kept)]


def test_left_over_images_are_counted(caplog):
    with caplog.at_level("INFO"):
        assert len(grouped(examples_of(records(23)), digits=2)) == 5
    assert "leaves out 3 of 23 examples" in caplog.text


def test_the_names_of_features_are_kept():
    singles = [DeclaredExample(e.record, e.source, ("ink",), {}) for e in examples_of(records(2))]
    assert grouped(singles)[0].feature_names == ("ink",)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"value": "totl"}, "`totl`, which is not declared"),
        ({"digits": 15, "numbers": 10}, "may pass 2^53"),
        ({"digits": 3}, "takes 6 examples, and there are only 4"),
    ],
)
def test_bad_arguments(arguments, says):
    with pytest.raises(InputError) as caught:
        grouped(examples_of(records(4)), **arguments)
    assert says in caught.value.message


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"items": [{"id": 0}, {"id": 1}]}, "this one has 2 items"),
        ({"items": [{"id": 0}]}, "this one has none"),
        ({"items": [{"id": 0, "labels": ["faint"]}]}, 'from 0 to 9, not ["faint"]'),
        ({"items": [{"id": 0, "labels": ["digit=1", "digit=2"]}]}, "needs one label"),
        ({"items": [{"id": 0, "labels": 3}]}, "needs one label"),
        ({"item_shape": [2, 2]}, "`item_shape` is"),
    ],
)
def test_a_bad_example_is_named(change, says):
    good, bad = records(2)
    with pytest.raises(InputError) as caught:
        grouped(examples_of([good, bad | change]))
    assert says in caught.value.message
    assert "test.jsonl:2" in str(caught.value)
