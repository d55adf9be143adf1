"""How `predict` and `check` read a file for a program."""

import io
import logging
import os
import threading
import time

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


CONLL, CSV = 'conll("train.txt")', 'csv("train.csv")'
TABLE = "text,label\nred boots,person\n"
RECORD = '{"items": [{"id": 0, "text": "red boots"}]}\n'
ARFF = "@relation x\n@attribute text string\n@attribute class {person,other}\n@data\n'red boots',person\n"


@pytest.fixture
def pipe(monkeypatch):
    """Standard input as a pipe. `send` writes its pieces with a pause after each, and the pipe ends after `wait`."""
    reading, writing = os.pipe()
    done, threads = threading.Event(), []

    def write(pieces, wait):
        with open(writing, "wb") as stream:
            for piece in pieces:
                stream.write(piece.encode())
                stream.flush()
                time.sleep(0.15)
            done.wait(wait)

    def send(*pieces, wait=0):
        threads.append(threading.Thread(target=write, args=(pieces, wait)))
        threads[0].start()
        return threads[0]

    with open(reading) as stream:
        monkeypatch.setattr("sys.stdin", stream)
        yield send
        done.set()
        threads[0].join()


def texts_of(example):
    return "|".join(item["text"] for item in example.items)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reader", "pieces", "wanted"),
    [
        (CSV, ["text,label\n", "red boots,person\n"], ["red boots"]),
        (CSV, ["id,text\n", "1,red boots\n"], ["red boots"]),
        (CSV, ["Products export\n", TABLE], ["red boots"]),
        (CSV, ["text,label\n" + "a" * 9000, ",person\n"], ["a" * 9000]),
        (CSV, ["% a comment here\n", ARFF], ["red boots"]),
        (CSV, ["\n", RECORD, RECORD], ["red boots"] * 2),
        (CONLL, ["\n", "Ada B-PER\nleft O\n"], ["Ada|left"]),
        (CONLL, ["# sent_id = 1\n", "Ada B-PER\nleft O\n"], ["Ada|left"]),
        (CONLL, ["Ada NNP\n", "left VBD\n\nBob NNP\n"], ["Ada|left", "Bob"]),
        (CONLL, ["Ada\n", "left\n", "\n", "Bob\n"], ["Ada|left", "Bob"]),
        (CONLL, ["Hi\n", "Ada left us\nBob ca", "me\n"], ["Hi", "Ada|left|us", "Bob|came"]),
        (CONLL, ["Ada left us\n" * 9000], ["Ada|left|us"] * 9000),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_pause_in_a_pipe_does_not_change_its_format(inputs_for, pipe, reader, pieces, wanted):
    inputs = inputs_for(reader)
    pipe(*pieces)
    assert list(map(texts_of, inputs.file("-"))) == wanted


@pytest.mark.parametrize(
    ("reader", "line"),
    [
        (CONLL, "Ada works at IBM .\n"),
        (CONLL, "Ada left\n"),
        (CSV, "red boots, size 9\n"),
        (CSV, "It costs 1,200 dollars\n"),
        (CSV, "\ufeff" + RECORD),
        (CONLL, "\n" + RECORD),
    ],
)
def test_a_sentence_or_a_record_is_read_while_the_pipe_is_open(inputs_for, pipe, reader, line):
    examples = inputs_for(reader).file("-")
    writer = pipe(line, wait=20)
    assert next(examples).items
    assert writer.is_alive()
    examples.close()


def test_a_redirected_file_is_judged_whole(inputs_for, file_of, monkeypatch):
    with file_of(f"text,label\n{'a ' * 4500}b,person\nc,person\n", "new").open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert [example.items[0]["labels"] for example in inputs_for(CSV).file("-")] == [["person"]] * 2
