import gzip
import io
import sys
import tarfile

import numpy as np
import pytest
from PIL import Image
from support import ROOT

from domiknows_lite.data.detection import detect_reader
from domiknows_lite.data.parsing import image_files
from domiknows_lite.data.readers import images
from domiknows_lite.data.readers.images import read_images
from domiknows_lite.util.errors import InputError

PIXELS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8).repeat(2, 0).repeat(2, 1)
SHAPE = np.array([[1, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1]], np.uint8)


def encoded(pixels, mode=None, format="PNG", **options):
    image, stream = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(stream, format, **options)
    return stream.getvalue()


IMAGE, MASK = encoded(PIXELS), encoded(SHAPE * 255)
PAIR = {"images/1.png": IMAGE, "masks/1.png": MASK}


def packed(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


@pytest.fixture(params=["folder", "archive"])
def holding(request, tmp_path, file_of):
    def write(files):
        if request.param == "archive":
            return file_of(gzip.compress(packed(files)), "set.tar.gz")
        for name, content in files.items():
            (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "set" / name).write_bytes(content)
        return tmp_path / "set"

    return write


def labels(example):
    return [bool(item["labels"]) for item in example.items]


def test_pixels_go_row_by_row_and_a_half_covered_one_is_figure(holding):
    (example,) = read_images(path := holding(PAIR), 2, "horse")
    assert (example.record["shape"], detect_reader(path)) == ([2, 2], "images")
    assert [item["features"].tolist() for item in example.items] == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]
    assert [item["labels"] for item in example.items] == [["horse"], ["horse"], [], []]


def test_a_pixel_that_a_cell_cuts_counts_by_its_share(file_of):
    (example,) = read_images(file_of(encoded(np.array([[0, 255, 255]], np.uint8))), 2)
    assert [item["features"][0] for item in example.items] == pytest.approx([1 / 3, 1] * 2, abs=1e-5)
    assert not example.has_labels()


@pytest.mark.parametrize(
    "mask",
    [
        encoded(SHAPE),
        encoded(SHAPE * 255, "1"),
        encoded(SHAPE * 255, "P", "GIF"),
        encoded(SHAPE.astype(np.uint16) * 65535),
        encoded(SHAPE[..., None] * np.array([128, 0, 0], np.uint8), format="BMP"),
        encoded(SHAPE[..., None] * np.array([0, 0, 0, 255], np.uint8)),
        encoded(SHAPE.repeat(3, 0).repeat(3, 1) * 255),
    ],
    ids=["ones", "bits", "palette", "deep", "red", "clear", "larger"],
)
def test_masks_as_tools_save_them(file_of, mask):
    (example,) = read_images(file_of(packed(PAIR | {"masks/1.png": mask})), 4)
    assert labels(example) == SHAPE.ravel().astype(bool).tolist()


def test_a_photograph_is_turned_as_its_camera_says(file_of):
    exif = Image.Exif()
    exif[0x112] = 3
    (example,) = read_images(file_of(encoded(PIXELS, exif=exif)), 2)
    assert example.items[3]["features"].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "names",
    [
        ("a/images/image-10.png", "a/masks/mask-10.png", "a/images/image-2.png", "a/masks/mask-2.png"),
        ("Images/Cat.PNG", "Masks/cat_mask.png", "Images/dog.png", "Masks/dog_mask.png"),
        ("images/horse01.png", "masks/figure_1.png", "images/horse02.png", "masks/figure_2.png"),
        ("a/images/1.png", "a/masks/1.png", "b/images/1.png", "b/masks/1.png"),
    ],
)
def test_pairs_go_by_stem_or_number_in_the_order_of_their_names(holding, names, caplog):
    litter = {"images/._1.png": b"x", "__MACOSX/images/1.png": b"x", "masks/Thumbs.db": b"x", "README": b"x"}
    files = dict(zip(names, (IMAGE, MASK, IMAGE, encoded(SHAPE * 0)), strict=True))
    found = list(read_images(holding(litter | dict(reversed(files.items()))), 2))
    assert [(e.record["id"], any(labels(e))) for e in found] == [(names[0], True), (names[2], False)]
    assert not caplog.text


def test_files_that_are_not_read_are_named(holding, caplog):
    assert len(list(read_images(holding(PAIR | {"images/2.heic": b"x", "cover.png": IMAGE})))) == 1
    assert "cover.png and images/2.heic" in caplog.text


def test_images_without_a_folder_of_masks_are_unlabelled(holding):
    assert [e.has_labels() for e in read_images(holding({"a.png": IMAGE, "b.png": IMAGE}), 2)] == [False, False]


@pytest.mark.parametrize(
    ("files", "options", "says"),
    [
        (PAIR | {"images/2.png": IMAGE}, {}, r"images/2.png\)?: this image has no mask"),
        (PAIR | {"masks/2.png": MASK}, {}, r"masks/2.png\)?: this mask has no image"),
        (PAIR | {"images/1.gif": IMAGE}, {}, "does not tell it from images/1.png"),
        (PAIR | {"masks/1.png": encoded(np.zeros((2, 12), np.uint8))}, {}, "the mask is 12 by 2, and its image 4 by 4"),
        (PAIR | {"images/1.png": IMAGE[:50]}, {}, r"images/1.png\)?: the image is damaged"),
        (PAIR | {"masks/1.png": b"<html>"}, {}, r"masks/1.png\)?: this is not an image"),
        ({"notes.txt": b"x"}, {}, "there are no images in it"),
        (PAIR, {"part": [0, 5]}, "goes past the end of 1 image"),
        (PAIR, {"part": [0.5, 0.2]}, "holds none"),
        (PAIR, {"part": "train"}, "`part` must be"),
    ],
)
def test_bad_input_is_named(holding, files, options, says):
    with pytest.raises(InputError, match=says):
        list(read_images(holding(files), **options))


def test_a_cut_archive_and_a_zip_file_are_refused(file_of):
    for content, says in ((gzip.compress(packed(PAIR))[:150], "damaged or cut short"), (b"PK\3\4", "only tar")):
        with pytest.raises(InputError, match=says):
            list(read_images(file_of(content)))


def test_what_is_too_large_is_refused_from_its_header(file_of, monkeypatch):
    member = tarfile.TarInfo("images/1.png")
    for size, says in ((2**32, "unpacks to over"), (image_files.MAX_FILE_BYTES + 1, "over the limit")):
        member.size = size
        with pytest.raises(InputError, match=says):
            list(read_images(file_of(member.tobuf())))
    with pytest.raises(InputError, match="header of over a megabyte"):
        list(read_images(file_of(packed({"n" * 2**21: b""}))))
    for side in (9000, 90_000):
        with pytest.raises(InputError, match="over the limit of 64,000,000 pixels"):
            list(read_images(file_of(b"P5 %d %d 255 " % (side, side))))
    monkeypatch.setattr(images, "MAX_RESIZED_PIXELS", 1000)
    with pytest.raises(InputError, match="Give a smaller `size`"):
        list(read_images(file_of(IMAGE)))


def test_a_missing_extra_says_how_to_install_it(file_of, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(InputError, match="pip install pillow"):
        list(read_images(file_of(IMAGE)))


@pytest.mark.parametrize("text", ["BMW makes cars.\n", "GIF89a is a format.\n", "P5 is a bus.\n"])
def test_text_that_starts_like_an_image_is_text(file_of, text):
    assert detect_reader(file_of(text)) == "text"


PARTS = {"train": [0, 0.55], "valid": [0.55, 0.612], "test": [0.612, 1]}


def test_the_parts_divide_the_sample():
    path = ROOT / "programs/samples/horses.tar.gz"
    assert [len(list(read_images(path, 1, part=part))) for part in PARTS.values()] == [18, 2, 12]


@pytest.mark.slow
def test_the_parts_are_the_published_split(data_folder):
    folder = data_folder / "weizmann_horses"
    pairs, _ = image_files.paired_pictures(folder / "weizmann_horse.tar.gz")
    found = [
        [*(str(one.name).removeprefix("weizmann_horse/") for one in pair), name]
        for name, part in PARTS.items()
        for pair in pairs[images._part_slice(part, len(pairs), None)]
    ]
    assert found == [line.split("\t") for line in (folder / "splits.tsv").read_text().splitlines()[1:]]
    assert len(list(read_images(folder / "weizmann_horse.tar.gz", part=PARTS["valid"]))) == 20
