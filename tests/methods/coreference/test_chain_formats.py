"""CorefUD and CoNLL-2012 in, and CoNLL-2012 out."""

import io
import random
import re
import tarfile

import pytest
from support import ROOT

from domiknows_lite.data.example import without_gold
from domiknows_lite.data.parsing import conll_archives
from domiknows_lite.data.readers.conll2012 import read_conll2012
from domiknows_lite.data.readers.corefud import read_corefud
from domiknows_lite.methods.coreference.chains.conll2012_text import conll2012_text
from domiknows_lite.util.errors import InputError

GUM = """# newdoc id = story
# global.Entity = GRP-etype-infstat-salience-centering-minspan-link-identity
# meta::salientEntities = 7 (5*)
# speaker = Kim
1 Ada Ada PROPN NNP Number=Sing 2 nsubj 2:nsubj Entity=(7-person-new-sssss-cf1-1-coref-Ada_%28singer%29)|XML=<ref>
2 lost lose VERB VBD _ 0 root 0:root _
3 her her PRON PRP$ Poss=Yes 4 nmod:poss 4:nmod Entity=(2-object-new-nnnnn-cf2-2-coref(7-person-giv:act-sssss-cf1-1-ana-Ada_%28singer%29)
4 hat hat NOUN NN Number=Sing 2 obj 2:obj Bridge=7<2|Entity=2)

1-2 It's _ _ _ _ _ _ _ _
1 It it PRON PRP _ 3 nsubj 3:nsubj Entity=(2-object-giv:act-nnnnn-cf1-1-ana)|SplitAnte=7<2
2 's be AUX VBZ _ 3 cop 3:cop _
2.1 is be AUX VBZ _ _ _ 3:cop _
3 hers hers PRON PRP _ 0 root 0:root Entity=(7-person-giv:act-sssss-cf1-1-ana-Ada_%28singer%29)
"""  # noqa: E501
GUM = "".join(line if line.startswith("#") else line.replace(" ", "\t") for line in GUM.splitlines(keepends=True))

CONLL = """#begin document (story); part 001
story 1 0 Ada NNP * - - - Kim * (7)
story 1 1 lost VBD * - - - Kim * -
story 1 2 her PRP$ * - - - Kim * (2|(7)
story 1 3 hat NN * - - - Kim * 2)

story 1 0 It PRP * - - - - * (2)
story 1 1 's VBZ * - - - - * -
story 1 2 hers PRP * - - - - * (7)

#end document
"""
LINKS = [["2:3", "0:1"], ["4:5", "2:4"], ["6:7", "2:3"]]


@pytest.fixture
def read(tmp_path):
    def records(reader, text, **options):
        (tmp_path / "in.txt").write_bytes(text.encode())
        return [example.record for example in reader(tmp_path / "in.txt", **options)]

    return records


def test_a_corefud_document(read):
    (record,) = read(read_corefud, GUM, types=True, links=True)
    assert (record["id"], record["sentences"]) == ("story", [0, 4])
    assert record["tokens"] == ["Ada", "lost", "her", "hat", "It", "'s", "hers"]
    assert record["columns"]["head"] == [1, -1, 3, 1, 6, 6, -1]
    assert record["columns"]["speaker"] == ["Kim"] * 4 + [""] * 3
    assert [(item["text"], *item["labels"], item["gold_link"]) for item in record["items"]] == [
        ("Ada", "person", "Ada_(singer)"),
        ("her hat", "object", None),
        ("her", "person", "Ada_(singer)"),
        ("It", "object", None),
        ("hers", "person", "Ada_(singer)"),
    ]
    assert record["tuples"] == [{"of": of, "labels": ["corefers"]} for of in LINKS]


def test_no_answer_reaches_what_a_learner_may_read(read):
    chance = random.Random(0)
    scrambled = re.sub(r"\((\d)-[^()|\n]*", lambda m: f"({m[1]}" + f"-x{chance.random()}" * 7, GUM)
    scrambled = re.sub(r"(XML=|Bridge=|SplitAnte=|meta::)[^|\n]*", lambda m: f"{m[1]}{chance.random()}", scrambled)
    assert read(read_corefud, scrambled) == read(read_corefud, GUM)
    # Every mention of Ada now has a chain of its own.
    scrambled = re.sub(r"\(7-", lambda m: f"({chance.randrange(10, 10**6)}-", scrambled)
    (one,), (other,) = (read(read_corefud, text, types=True, links=True) for text in (GUM, scrambled))
    assert one["tuples"] != other["tuples"]
    assert without_gold(one) == without_gold(other)


def test_a_conll2012_document(read):
    (record,) = read(read_conll2012, CONLL)
    assert (record["id"], record["sentences"]) == ("story#1", [0, 4])
    assert record["columns"]["speaker"] == ["Kim"] * 4 + [""] * 3
    assert [item["text"] for item in record["items"]] == ["Ada", "her hat", "her", "It", "hers"]
    assert [entry["of"] for entry in record["tuples"]] == LINKS


@pytest.mark.parametrize(("reader", "text"), [(read_corefud, GUM), (read_conll2012, CONLL)], ids=["ud", "2012"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n\n", "\n \n\n").rstrip(),
        lambda text: text.replace("\n", "\t\n"),
        lambda text: text.replace("\t", "   "),
    ],
)
def test_ordinary_variants(read, reader, text, change):
    assert read(reader, change(text)) == read(reader, text)


def test_an_empty_last_column(read):
    tabbed = re.sub(r"(?m)^story.*", lambda m: m[0].replace(" ", "\t").removesuffix("-"), CONLL)
    assert read(read_conll2012, tabbed) == read(read_conll2012, CONLL)


@pytest.mark.parametrize(
    ("reader", "text", "line", "cause"),
    [
        (read_corefud, GUM.replace("|Entity=2)", ""), 7, "never closed"),
        (read_corefud, GUM.replace("Entity=2)", "Entity=3)"), 8, "never opened"),
        (read_corefud, GUM.replace("Entity=2)", "Entity=2"), 8, "cannot read `2`"),
        (read_corefud, GUM.replace("\t2\tobj", "\t9\tobj"), 8, "the head `9`"),
        (read_corefud, GUM.replace("\n\n", "\n"), 10, "expected word 5"),
        (read_conll2012, CONLL.replace("* 2)", "* -"), 4, "never closed"),
        (read_conll2012, CONLL.replace("* 2)", "* two"), 5, "cannot read `two`"),
        (read_conll2012, "Ada lost her hat today.\n", 1, "not a line of CoNLL-2012"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_faults_are_placed(read, reader, text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(reader, text)
    assert caught.value.source.line == line


def test_what_is_left_out_or_joined_is_said(read, caplog):
    marks = {"1": "(e1[1/2]-x)", "1.1": "(e2-x)", "2": "(e3-x)(e4-x)", "3": "(e1[2/2]-x)"}
    text = "".join(f"{number}\tw" + "\t_" * 7 + f"\tEntity={own}\n" for number, own in marks.items())
    (record,) = read(read_corefud, text)
    assert [item["id"] for item in record["items"]] == ["0:3", "1:2"]
    assert all(words in caplog.text for words in ("1 later piece", "without words", "span of an earlier one"))


def test_a_file_without_any_mention_is_warned_of(read, caplog):
    word = "1\tw" + "\t_" * 8 + "\n"
    assert len(read(read_corefud, f"{word}\n{GUM}")) == 2 and not caplog.text
    read(read_corefud, word)
    read(read_conll2012, "story 0 0 w -\n")
    assert caplog.text.count("marks no mentions") == 2


def test_a_file_without_the_field_identity_tells_no_links(read):
    (record,) = read(read_corefud, GUM.replace("-identity", "-other"), links=True)
    assert not any("gold_link" in item for item in record["items"])


def test_two_mentions_on_one_span_are_not_written():
    with pytest.raises(InputError, match="same span"):
        conll2012_text("story", ["Ada"], (), {}, [[(0, 1)], [(0, 1)]])


def test_an_archive_with_lists(tmp_path, monkeypatch):
    files = {f"conll/{name}.conll": CONLL.replace("story", name) for name in "abc"}
    files |= {"folds/1/test.ids": "c.tsv\r\na.tsv\r\n", "folds/11/test.ids": "b\n", "folds/2/test.ids": "d.tsv"}
    with tarfile.open(path := tmp_path / "all.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))

    def names(**options):
        return "".join(example.record["id"][0] for example in read_conll2012(path, **options))

    assert (names(), names(split="test", fold=1), names(split="test", fold=11)) == ("abc", "ca", "b")
    for fold, cause in ((0, "no list 0/test.ids"), (2, "no conll file for `d.tsv`")):
        with pytest.raises(InputError, match=cause):
            names(split="test", fold=fold)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="over the limit"):
        patch.setattr(conll_archives, "MAX_UNPACKED_BYTES", 1000)
        names()
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="damaged"):
        names()


def test_the_writer_gives_the_shared_tasks_layout(read):
    (record,) = read(read_conll2012, CONLL)
    chains = [[(0, 1), (2, 3), (6, 7)], [(2, 4), (4, 5)]]
    text = conll2012_text(record["id"], record["tokens"], record["sentences"], record["columns"], chains)
    assert text.replace("\t", " ") == CONLL.replace("(7", "(0").replace("(2", "(1").replace("2)", "1)")


def test_any_chains_survive_writing_unless_they_cross(read):
    chance, written = random.Random(1), 0
    for _ in range(200):
        spans = chance.sample([(start, end) for start in range(6) for end in range(start + 1, 7)], 5)
        chains = [sorted(own, key=lambda span: (span[0], -span[1])) for own in (spans[:3], spans[3:])]
        if any(a < c < b - 1 and b < d for chain in chains for a, b in chain for c, d in chain):
            with pytest.raises(InputError, match="crosses"):
                conll2012_text("d", ["w"] * 6, [0], {}, chains)
            continue
        (record,) = read(read_conll2012, conll2012_text("d", ["w"] * 6, [0], {}, chains))
        wanted = [["{}:{}".format(*own[n + step]) for step in (1, 0)] for own in chains for n in range(len(own) - 1)]
        assert sorted(entry["of"] for entry in record["tuples"]) == sorted(wanted)
        written += 1
    assert 100 < written < 200


def test_the_two_samples_hold_the_same_documents():
    samples = ROOT / "programs/samples"
    pairs = zip(
        read_corefud(samples / "entities_dev.conllu"), read_conll2012(samples / "entities_dev.conll"), strict=True
    )
    assert all(one.record == other.record for one, other in pairs)


@pytest.mark.slow
def test_the_published_counts(data_folder):
    gum = list(read_corefud(data_folder / "gum/en_gum-ud-dev.conllu.gz", links=True))
    mentions = [item for example in gum for item in example.items]
    chains = len(mentions) - sum(len(example.record["tuples"]) for example in gum)
    assert (len(gum), len(mentions), chains, sum(bool(own["gold_link"]) for own in mentions)) == (30, 7897, 3940, 1313)
    novels = list(read_conll2012(data_folder / "litbank/litbank_coref.tar.gz", split="dev"))
    assert (len(novels), novels[1].record["id"]) == (10, "60_the_scarlet_pimpernel_brat")


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_an_archive_is_decompressed_by_its_content(tmp_path, compression):
    (text := tmp_path / "story.conll").write_text(CONLL)
    with tarfile.open(path := tmp_path / "all.tar", f"w:{compression}") as archive:
        archive.add(text, text.name)
    assert [example.record for example in read_conll2012(path)] == [example.record for example in read_conll2012(text)]


def test_an_archive_with_a_huge_header_is_refused(tmp_path):
    with tarfile.open(path := tmp_path / "all.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("n" * 2**21))
    with pytest.raises(InputError, match="header of over a megabyte"):
        list(read_conll2012(path))
