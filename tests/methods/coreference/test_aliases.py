"""The alias table: from training data, and from a user's file."""

import re

import pytest
from support import examples_of

from domiknows_lite.methods.coreference.pages.alias_file import read_aliases
from domiknows_lite.methods.coreference.pages.aliases import AliasTable, count_documents
from domiknows_lite.util.errors import InputError


def linking(*mentions):
    items, tokens = [], []
    for text, title in mentions:
        span = {"start": len(tokens), "end": len(tokens := tokens + text.split())}
        items.append({"id": len(items), "labels": ["place"], "gold_link": title} | span)
    return {"tokens": tokens, "items": items}


DOCUMENTS = examples_of(
    [
        linking(
            ("Paris", "Paris"), ("Paris", "Paris"), ("the city", "Paris"), ("It", "Paris"), ("US", "United_States")
        ),
        linking(("Paris 's", "Paris"), ("The Big Apple", "New_York_(city)")),
        linking(("Paris", "Paris,_Texas")),
        linking(("Paris", None)),
    ]
)


def offered(text, without=()):
    entries = AliasTable(count_documents(DOCUMENTS), None).entries(text, count_documents(without))
    return [(entry.title, entry.weight, entry.link_rate) for entry in entries]


def test_aliases_are_names_and_titles_counted_by_document():
    assert offered("PARIS") == [("Paris", 2, 0.5), ("Paris,_Texas", 1, 0.25)]
    assert offered("Big Apple") == offered("New York") == [("New_York_(city)", 1, 1)]
    assert offered("US") == [("United_States", 1, 1)]
    assert offered("the city") == offered("It") == offered("us") == []


def test_a_document_that_tells_no_links_is_not_counted():
    silent = examples_of([{"tokens": ["Paris"], "items": [{"id": 0, "labels": [], "start": 0, "end": 1}]}])
    assert count_documents([*DOCUMENTS, *silent]) == count_documents(DOCUMENTS)


def test_a_title_may_be_escaped_or_an_address_and_a_misnamed_count_is_warned_of(tmp_path, caplog):
    titles = ["Paris%2C_Texas", "https://en.wikipedia.org/wiki/Paris%2C_Texas", "100%_Paris"]
    (tmp_path / "a.tsv").write_text("alias\ttitle\tcounts\n" + "".join(f"Paris\t{own}\t3\n" for own in titles))
    assert [title for _, title, _ in read_aliases(tmp_path / "a.tsv")] == ["Paris,_Texas", "Paris,_Texas", titles[2]]
    assert "Not read: `counts`" in caplog.text


def test_a_training_document_does_not_vouch_for_itself():
    assert offered("Paris", DOCUMENTS[2:3]) == [("Paris", 2, 2 / 3)]
    assert offered("Big Apple", DOCUMENTS[1:2]) == []


@pytest.mark.parametrize(
    "text",
    [
        "alias\ttitle\tcount\nParis\tParis, Texas\t3\nNYC\tNew_York\t\n",
        '\ufeffMy aliases\r\n\r\nTitle,Count,Alias\r\n"Paris, Texas",3,Paris\r\n,,\r\nNew_York,1,NYC',
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert list(read_aliases(tmp_path / "a.csv")) == [("Paris", "Paris, Texas", 3), ("NYC", "New_York", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Paris\tParis_(city)\nNYC\tNew_York\n", r"a.tsv:1.*no column `alias`"),
        ("Paris\tParis\nNYC\tNew_York\n", "starts with the header `alias`"),
        ("alias\ttitle\n", "no rows"),
        ("alias\ttitle\nParis\t\n", r"a.tsv:2.*no `title`"),
        ("alias\ttitle\tcount\nParis\tParis\t-2\n", r"a.tsv:2.*not `-2`"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "a.tsv").write_text(text)
    with pytest.raises(InputError) as error:
        list(read_aliases(tmp_path / "a.tsv"))
    assert re.search(message, str(error.value))
