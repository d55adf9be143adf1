import gzip
import io
import struct
import sys
from collections import Counter

import numpy as np
import pytest
from idx_files import idx_bytes

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.readers import idx
from domiknows_lite.data.readers.idx import read_idx
from domiknows_lite.util.errors import InputError

PIXELS = np.arange(24).reshape(4, 2, 3) * 5
IMAGES, LABELS = idx_bytes(PIXELS), idx_bytes([3, 0, 9, 3])


def labels_in(examples):
    return [example.items[0].get("labels") for example in examples]


@pytest.mark.parametrize("zip_images", [False, True])
@pytest.mark.parametrize("zip_labels", [False, True])
@pytest.mark.parametrize("name", ["a-{}-idx{}-ubyte", "a-{}.idx{}-ubyte", "{}.idx"])
def test_an_image_is_an_example_with_the_label_from_the_file_beside_it(file_of, zip_images, zip_labels, name):
    def write(content, name, zipped):
        return file_of(gzip.compress(content), f"{name}.gz") if zipped else file_of(content, name)

    write(LABELS, name.format("labels", 1), zip_labels)
    path = write(IMAGES, name.format("images", 3), zip_images)
    examples = list(read_idx(path))
    assert detect_reader(path) == "idx"
    assert labels_in(examples) == [["3"], ["0"], ["9"], ["3"]]
    assert [example.items[0]["features"].tolist() for example in examples] == PIXELS.reshape(4, 6).tolist()
    assert (examples[2].record["id"], examples[2].record["item_shape"]) == (2, [2, 3])
    assert str(examples[2].source) == f"{path} (image 2)"


def test_the_pixels_are_bytes_of_one_array(file_of):
    first, second, *_ = (example.items[0]["features"] for example in read_idx(file_of(IMAGES)))
    assert first.dtype == np.uint8
    assert first.base is second.base is not None


@pytest.mark.parametrize("kind", ["int8", "int16", "int32", "float32", "float64"])
def test_every_number_type(file_of, kind):
    file_of(idx_bytes([[3], [0], [-1], [3]], kind), "y")
    examples = list(read_idx(file_of(idx_bytes(-PIXELS, kind)), "y"))
    assert examples[3].items[0]["features"].tolist() == (-PIXELS[3]).ravel().tolist()
    assert labels_in(examples) == [["3"], ["0"], ["-1"], ["3"]]


@pytest.mark.parametrize(("shape", "item_shape"), [((4, 6), None), ((2, 2, 2, 3), [2, 2]), ((4, 3, 2, 1), [3, 2])])
def test_vectors_and_channels(file_of, shape, item_shape):
    assert next(read_idx(file_of(idx_bytes(PIXELS.reshape(shape))))).record.get("item_shape") == item_shape


def test_images_alone_are_unlabelled_unless_the_labels_were_named(file_of, caplog):
    path = file_of(IMAGES, "a-images")
    with caplog.at_level("INFO"):
        assert labels_in(read_idx(path)) == [None] * 4
    assert "no a-labels beside them" in caplog.text
    with pytest.raises(InputError, match="`labels_file` names y, which is not beside"):
        list(read_idx(path, "y"))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(gzip.compress(IMAGES)))))
    assert len(list(read_idx("-"))) == 4


BAD_IMAGES = [
    (b"", "it is empty"),
    (b"<html>Not found</html>", "not an IDX file: it starts with the bytes 3c 68 74 6d"),
    (struct.pack("<4I", 2051, 4, 2, 3) + IMAGES[16:], "little-endian"),
    (gzip.compress(gzip.compress(IMAGES)), "gzipped twice"),
    (IMAGES[:10], "inside its header"),
    (IMAGES[:-1], "4 by 2 by 3 numbers, in 24 bytes, and only 23 follow"),
    (IMAGES + b"\n", "too long"),
    (gzip.compress(IMAGES)[:-6], "damaged or cut short"),
    (struct.pack(">4I", 2051, *[2**32 - 1] * 3), "over the limit"),
    (struct.pack(">4I", 2051, 2**32 - 1, 0, 28), "empty"),
    (LABELS, "holds 4 labels, not images"),
    (idx_bytes(PIXELS.reshape(1, 3, 2, 4)), "1 or 3 channels, not 4"),
]
BAD_LABELS = [
    (idx_bytes([1, 2, 3]), "has 3 labels, and"),
    (IMAGES, "has 6 for each image"),
    (LABELS[:-1], "cut short"),
    (idx_bytes([1, 2.5, 3, 4], "float32"), "image 1 is 2.5"),
    (idx_bytes([1, 2, np.nan, np.inf], "float32"), "image 2 is nan"),
]


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [("images", *case) for case in BAD_IMAGES] + [("labels", *case) for case in BAD_LABELS],
    ids=[says for _, says in BAD_IMAGES + BAD_LABELS],
)
def test_a_bad_file_is_named_with_its_fault(file_of, name, content, says):
    images, _, bad = file_of(IMAGES, "images"), file_of(LABELS, "labels"), file_of(content, name)
    with pytest.raises(InputError) as caught:
        list(read_idx(images))
    assert says in str(caught.value)
    assert caught.value.source.file == str(bad)


def test_too_many_images(file_of, monkeypatch):
    monkeypatch.setattr(idx, "MAX_IMAGES", 3)
    with pytest.raises(InputError, match="4 images, and the limit is 3"):
        list(read_idx(file_of(IMAGES)))


def test_the_real_test_set(data_folder):
    examples = list(read_idx(data_folder / "mnist/t10k-images-idx3-ubyte.gz"))
    counts = Counter(label for (label,) in labels_in(examples))
    assert [counts[str(digit)] for digit in range(10)] == [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]
    assert examples[0].record["item_shape"] == [28, 28]
