"""How `predict` and `check` read a file for a program."""

import io
import logging

import pytest

from domiknows_lite.runs.inputs import Inputs
from domiknows_lite.runs.programs import open_plan
from domiknows_lite.util.errors import InputError

NAMES = "Maria Lopez\nJohn Smith\n\nAcme Steel\n"


@pytest.fixture
def inputs_for(file_of):
    def make(reader):
        program = f"concept person\ndata train = {reader}\nlearn * with mlp(embedding)\ntrain with nll\n"
        return Inputs(open_plan(str(file_of(program, "program.kb"))))

    return make


@pytest.mark.parametrize("piped", [False, True])
def test_a_guess_that_is_not_the_programs_format_is_told(inputs_for, file_of, caplog, monkeypatch, piped):
    def texts(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content.encode()))))
        examples = inputs_for('conll("train.txt")').file("-" if piped else str(file_of(content, "new.txt")))
        return [" ".join(item["text"] for item in example.items) for example in examples]

    caplog.set_level(logging.INFO, "domiknows_lite")
    assert texts("Ada\nleft\n\nGo\nnow\n") == ["Ada left", "Go now"]
    assert not caplog.messages
    assert texts(NAMES) == ["Maria Lopez", "John Smith", "Acme Steel"]
    (message,) = caplog.messages
    assert "is read as `text`, though the program reads `conll`. --reader" in message


def test_a_program_of_given_entities_takes_no_plain_text(inputs_for, file_of):
    given = inputs_for('spert("train.json")')
    with pytest.raises(InputError, match="has not learned to find them"):
        given.sentence("Ada left")
    with pytest.raises(InputError, match="has not learned to find them"):
        list(given.file(str(file_of(NAMES, "new.txt"))))
    (example,) = inputs_for('spert("train.json", spans = 2)').sentence("Ada left")
    assert {item["text"] for item in example.items} == {"Ada", "left", "Ada left"}
