"""The features of mentions and pairs, on a text small enough to read them off."""

import numpy as np
import pytest
from support import examples_of

from domiknows_lite.methods.coreference.features.mentions import Form, Mentions
from domiknows_lite.methods.coreference.features.pairs import hashed, pair_traits

TOKENS = "Mrs Lee , the head of Acme Steel , met two boys . She thanked the boys at AS .".split()  # noqa: SIM905
SPANS = [(0, 2), (3, 8), (6, 8), (10, 12), (13, 14), (15, 17), (18, 19)]
PARSE = {
    "head": [1, 9, 4, 4, 1, 7, 7, 4, 1, -1, 11, 9, 9, 14, -1, 16, 14, 18, 14, 14],
    "deprel": [
        *("compound", "nsubj", "punct", "det", "appos", "case", "compound", "nmod", "punct", "root"),
        *("nummod", "obj", "punct", "nsubj", "root", "det", "obj", "case", "obl", "punct"),
    ],
}


@pytest.mark.parametrize(("columns", "apposition"), [(None, 8), (PARSE, 2)])
def test_heads_forms_and_pairs_with_and_without_a_parse(columns, apposition):
    items = [{"id": start, "start": start, "end": end} for start, end in SPANS]
    mentions = Mentions(*examples_of([{"tokens": TOKENS, "items": items, "columns": columns}]))
    assert [TOKENS[head] for head in mentions.head] == ["Lee", "head", "Steel", "boys", "She", "boys", "AS"]
    forms = [Form.NAME, Form.DEFINITE, Form.NAME, Form.BARE, Form.PERSONAL, Form.DEFINITE, Form.NAME]
    assert mentions.traits["form"].tolist() == forms
    later, earlier = np.array([(1, 0), (2, 1), (4, 0), (4, 3), (5, 3), (6, 2)]).T
    traits = {name: own.tolist() for name, own in pair_traits(mentions, later, earlier).items()}
    assert traits["construction"][0] == apposition
    assert traits["nested"] == [0, 1, 0, 0, 0, 0]
    assert traits["gender_agrees"] == [0, 0, 1, 2, 1, 0]
    assert traits["number_agrees"] == [1, 1, 1, 2, 1, 1]
    assert traits["same_head_word"] == [0, 0, 0, 0, 1, 0]
    assert traits["acronym"] == [0, 0, 0, 0, 0, 1]
    assert traits["sentences_apart"] == [0, 0, 1, 1, 1, 1]


def test_an_indicator_stands_for_a_template_and_its_values_in_order():
    columns = {"a": np.array([1, 2, 1, 1]), "b": np.array([2, 1, 2, 1])}
    indicators = hashed(columns, ["a", "b", "a b"], 20)
    assert indicators[0].tolist() == indicators[2].tolist()
    assert len(np.unique(indicators)) == 2 + 2 + 3
