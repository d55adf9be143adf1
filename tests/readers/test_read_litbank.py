"""LitBank's archive of texts and annotations."""

import io
import tarfile
from collections import Counter

import pytest

from domiknows_lite.data.readers.conll2012 import read_conll2012
from domiknows_lite.data.readers.litbank import read_litbank
from domiknows_lite.util.errors import InputError

TEXT = "Nora left her house .\nShe ran .\n"
MARKS = """MENTION\tT2\t1\t0\t1\t0\tShe\tPER\tPRON
MENTION\tT0\t0\t0\t0\t0\tNora\tPER\tPROP
MENTION\tT1\t0\t2\t0\t3\ther house\tFAC\tNOM
COREF\tT2\tNora-0
COREF\tT0\tNora-0
APPOS\tT0\tT1
"""


def read(folder, files, **options):
    with tarfile.open(folder / "a.tar", "w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return [example.record for example in read_litbank(folder / "a.tar", **options)]


@pytest.mark.parametrize(
    "untidy", [str, lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), lambda text: text + "\n\n"]
)
def test_mentions_have_their_types_and_chains(tmp_path, untidy):
    files = {"tsv/a.txt": TEXT, "tsv/a.ann": MARKS, "tsv/b.txt": "", "tsv/b.ann": "", "s/0/dev.ids": "a.tsv\n"}
    (record,) = read(tmp_path, {name: untidy(content) for name, content in files.items()}, split="dev")
    assert (record["id"], record["tokens"], record["sentences"]) == ("a", TEXT.split(), [0, 5])
    assert {i["text"]: i["labels"] for i in record["items"]} == {"Nora": ["PER"], "her house": ["FAC"], "She": ["PER"]}
    assert record["tuples"] == [{"of": ["5:6", "0:1"], "labels": ["corefers"]}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("MENTION\tT9\t1\t3\t1\t3\tx\tPER", "no word 3 in sentence 1"),
        ("MENTION\tT9\t7\t0\t7\t0\tx\tPER", "no word 0 in sentence 7"),
        ("MENTION\tT9\t1\t-1\t1\t0\tx\tPER", "cannot read this mention"),
        ("MENTION\tT0\t1\t1\t1\t1\tx\tPER", "two mentions have the id `T0`"),
        ("COREF\tT9\tNora-0", "no mention `T9`"),
        ("T1\tPER 0 4\tNora", "not a line of LitBank"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message) as raised:
        read(tmp_path, {"a.txt": TEXT, "a.ann": MARKS + line})
    assert "a.tar/a.ann:7" in str(raised.value)


def test_a_missing_text_is_named(tmp_path):
    with pytest.raises(InputError, match=r"has `a\.ann`, and no `a\.txt`"):
        read(tmp_path, {"a.ann": MARKS})


@pytest.mark.slow
def test_the_corpus_has_its_published_types_and_the_mentions_of_its_conll_files(data_folder):
    path = data_folder / "litbank/litbank_coref.tar.gz"
    novels = list(read_litbank(path))
    types = Counter(label for novel in novels for item in novel.items for label in item["labels"])
    assert types == {"PER": 24180, "FAC": 2330, "LOC": 1289, "GPE": 948, "VEH": 207, "ORG": 149}
    for novel, columns in zip(novels, read_conll2012(path), strict=True):
        assert novel.record["tokens"] == columns.record["tokens"]
        assert [item["id"] for item in novel.items] == [item["id"] for item in columns.items]
