from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import examples_of

from domiknows_lite.learning.base import Batch
from domiknows_lite.learning.encoders.cnn import Cnn
from domiknows_lite.learning.training.epochs import examples_for
from domiknows_lite.util.errors import InputError


def pictures(rows=8, columns=8, channels=1, count=3):
    pixels = np.random.default_rng(0).integers(256, size=(count, rows * columns * channels), dtype=np.uint8)
    return examples_of({"item_shape": [rows, columns], "items": [{"id": 0, "features": row}]} for row in pixels)


def cnn_for(examples, jitter=0.1):
    return Cnn(SimpleNamespace(from_data=lambda measure: measure(examples)), width=2, jitter=jitter)


def encoded(cnn, examples):
    return cnn(Batch(examples, torch.device("cpu"))).items


@pytest.mark.parametrize("shape", [(28, 28, 1), (16, 8, 1), (1, 1, 1), (3, 50, 3), (33, 21, 3), (100, 100, 1)])
def test_any_shape_trains_even_on_one_picture(shape):
    cnn = cnn_for(examples := pictures(*shape, count=1))
    vectors = encoded(cnn, examples)
    vectors.sum().backward()
    assert vectors.shape == (1, cnn.width)
    assert cnn.width <= 8 * 4 * 4
    assert all(parameter.grad.isfinite().all() for parameter in cnn.parameters())


def test_jitter_is_for_training_and_an_answer_does_not_depend_on_its_batch():
    cnn, still = cnn_for(examples := pictures()), cnn_for(examples, jitter=0)
    assert not torch.equal(encoded(cnn, examples), encoded(cnn, examples))
    assert torch.equal(encoded(still, examples), encoded(still, examples))
    assert torch.allclose(encoded(cnn.eval(), examples)[1:2], encoded(cnn, examples[1:2]), atol=1e-6)


def test_lists_of_numbers_are_read_as_bytes_are_and_need_no_shape():
    cnn = cnn_for(examples := pictures()).eval()
    items = [{"id": n, "features": example.items[0]["features"].tolist()} for n, example in enumerate(examples)]
    cnn.prepare(listed := examples_of([{"items": []}, {"items": items}]))
    assert torch.equal(encoded(cnn, listed), encoded(cnn, examples))
    assert encoded(cnn.train(), listed[:1]).shape == (0, cnn.width)


def test_pixels_on_another_scale_get_one_warning(caplog):
    cnn = cnn_for(examples := pictures())
    cnn.prepare(examples)
    assert not caplog.records
    for _ in range(2):
        cnn.prepare(examples_of([{"items": [{"id": 0, "features": [1] * 64}]}]))
    assert caplog.text.count("go up to 1, and those of the training data to") == 1


@pytest.mark.parametrize(
    ("fields", "features", "says"),
    [
        ({}, None, "item 7 has no `features`"),
        ({}, [0] * 63, "item 7 has 63 features, and a grey picture of 8 by 8 has 64"),
        ({}, [[0] * 8] * 8, "flat list of finite numbers"),
        ({}, [None] * 64, "flat list of finite numbers"),
        ({}, ["ink"] * 64, "flat list of finite numbers"),
        ({}, [1e300] * 64, "flat list of finite numbers"),
        ({"item_shape": [4, 16]}, [0] * 64, "that of the first training example is [8, 8]"),
    ],
)
def test_a_bad_picture_is_named(fields, features, says):
    with pytest.raises(InputError) as caught:
        cnn_for(pictures()).prepare(examples_of([fields | {"items": [{"id": 7, "features": features}]}]))
    assert (str(caught.value.source), says in caught.value.message) == ("test.jsonl:1", True)


@pytest.mark.parametrize(("fields", "says"), [({}, "no `item_shape`"), ({"item_shape": 8}, "rows and columns, not 8")])
def test_training_needs_the_shape(fields, says):
    with pytest.raises(InputError, match=says):
        cnn_for(examples_of([fields | {"items": [{"id": 0, "features": [0] * 64}]}]))


@pytest.mark.parametrize(("sizes", "batch"), [([2, 2], 60), ([30], 4), ([1, 7], 30), ([500], 1)])
def test_a_batch_counted_in_items(sizes, batch):
    assert examples_for(120, examples_of({"items": [{"id": n} for n in range(size)]} for size in sizes)) == batch
