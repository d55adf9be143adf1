"""Pages that are offered by their titles."""

import math
import random
from types import SimpleNamespace

import pytest
from support import examples_of

from domiknows_lite.methods.coreference.pages import title_file
from domiknows_lite.methods.coreference.pages.aliases import count_documents, title_key
from domiknows_lite.methods.coreference.pages.offers import PageOffers, own_title
from domiknows_lite.methods.coreference.pages.title_file import read_titles
from domiknows_lite.methods.coreference.pages.titles import TitleIndex
from domiknows_lite.util.errors import InputError


def trigrams(key):
    return {f" {key} "[at : at + 3] for at in range(len(key))}


@pytest.mark.parametrize("seed", range(3))
def test_the_nearest_titles_are_those_of_the_cosine_worked_by_hand(seed):
    rng = random.Random(seed)
    titles, queries = (sorted({"".join(rng.choices("abcé", k=rng.randint(1, 7))) for _ in range(60)}) for _ in "tq")

    def vector(key):
        uses = {gram: sum(gram in trigrams(title_key(title)) for title in titles) for gram in trigrams(key)}
        weights = {gram: math.log((len(titles) + 2) / (count + 1)) for gram, count in uses.items()}
        return {gram: weight / math.hypot(*weights.values()) for gram, weight in weights.items()}

    vectors = {title: vector(title) for title in titles}
    for query, found in zip(queries, TitleIndex(titles).nearest(queries, 2), strict=True):
        own = vector(query)
        cosines = {title: sum(w * vectors[title].get(gram, 0) for gram, w in own.items()) for title in titles}
        best = [cosine for cosine in sorted(cosines.values(), reverse=True)[:2] if cosine >= 0.4]
        assert [cosines[title] for title, _ in found] == pytest.approx(best, abs=1e-4)
        assert [similarity for _, similarity in found] == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "Lake_Geneva\nParis,_Texas\n",
        "\ufeffTitle\r\n\r\nLake Geneva\r\n Paris, Texas ",
        "#name\tid\nLake_Geneva\tQ1\nhttps://en.wikipedia.org/wiki/Paris%2C_Texas\tQ2\n",
        "<http://dbpedia.org/resource/Lake_Geneva>\nhttps://en.wikipedia.org/w/index.php?title=Paris,_Texas&oldid=3",
        "https://en.wikipedia.org/wiki/Lake_Geneva#Name\nhttps://en.m.wikipedia.org/wiki/Paris,_Texas?oldid=3",
        "Lake  Geneva\nParis,\xa0Texas",
        'title\nLake Geneva\n"Paris, Texas"\n',
        'id,title\n1,Lake Geneva\n2,"Paris, Texas"\n',
        "My pages\n\nID;Title\n1;Lake Geneva\n2;Paris, Texas\n",
        '"page_title"\t"id"\n"Lake Geneva"\t"1"\n"Paris, Texas"\t"2"\n',
    ],
)
def test_a_list_reads_the_same_however_it_is_written(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_titles(tmp_path / "a.txt") == ["Lake_Geneva", "Paris,_Texas"]


@pytest.mark.parametrize(
    ("text", "message"), [("title\n", "no titles"), ("a\n\tb\n", "a.txt:2"), ("a\nb\nc\n", "may hold 2 titles")]
)
def test_bad_lists(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(title_file, "MAX_TITLES", 2)
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_titles(tmp_path / "a.txt")


def test_a_title_that_looks_like_a_header_is_a_title_and_accents_are_composed(tmp_path):
    (tmp_path / "a.txt").write_text("Sa\u0303o Paulo\nRight, title, and interest\nTitle\n", encoding="utf-8")
    assert read_titles(tmp_path / "a.txt") == ["S\xe3o_Paulo", "Right,_title,_and_interest", "Title"]


@pytest.mark.parametrize("text", ["id,name\n1,Paris\n2,Rome", "12\tParis\n13\tRome", '["Paris", "Rome"]'])
def test_what_is_no_list_of_titles_is_refused(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match="a table, numbers or JSON"):
        read_titles(tmp_path / "a.txt")


def test_no_title_is_guessed_beside_a_listed_one_with_other_accents(tmp_path):
    (tmp_path / "a.txt").write_text("S\xe3o Paulo", encoding="utf-8")
    setup = SimpleNamespace(from_data=lambda measure: measure([]), locate=tmp_path.joinpath)
    (offers,) = PageOffers(setup, None, 3, "a.txt", 3, guess=True).of(["Sao Paulo"], count_documents([]))
    assert [(entry.title, entry.is_own) for entry in offers] == [("S\xe3o_Paulo", True)]


def test_a_name_is_spelt_as_a_title():
    texts = ["the Lake Geneva 's", "Paris , Texas", "Jean - Paul", "the lake", "The"]
    assert list(map(own_title, texts)) == ["Lake_Geneva", "Paris,_Texas", "Jean-Paul", None, "The"]


def test_a_training_document_is_offered_only_the_titles_of_the_others_and_of_the_list(tmp_path):
    def document(name):
        item = {"id": 0, "start": 0, "end": 2, "labels": [], "gold_link": name}
        return {"tokens": name.split("_"), "items": [item]}

    training = examples_of([document("Lake_Geneva"), document("Lake_Genova")])
    (tmp_path / "list.txt").write_text("Lake Geneva Genoa\nOslo\n")
    setup = SimpleNamespace(from_data=lambda measure: measure(training), locate=lambda name: tmp_path / name)

    def offered(held_out, titles=None, similar=None, guess=False):
        offers = PageOffers(setup, None, 3, titles, similar, guess).of(
            ["Lake Geneva Genova", "It"], count_documents(held_out)
        )
        assert offers[1] == []
        return {entry.title for entry in offers[0]}

    assert offered([]) == set()
    assert offered([], similar=3) == {"Lake_Geneva", "Lake_Genova"}
    assert offered(training[:1], similar=3) == {"Lake_Genova"}
    assert offered(training, titles="list.txt") == {"Lake_Geneva_Genoa"}
    assert offered(training, guess=True) == {"Lake_Geneva_Genova"}
