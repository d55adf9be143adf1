"""`dk.run`, `dk.load` and `Model`, against the commands on the same data."""

import copy
import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from itertools import count, islice
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
import torch
from support import read_jsonl, write_jsonl

import domiknows_lite as dk
from domiknows_lite.api.messages import naming_arguments
from domiknows_lite.methods.registry import REGISTRY

PROGRAM = """partition thing: low, high
concept above has-a top: high, bottom: low
let epochs = 3
let loss = nll
learn * with mlp(features, hidden = 8)
train with loss, epochs = epochs, optimizer = adam(lr = 0.05)
"""
ROWS = "partition thing: low, high\nlearn * with mlp(features, hidden = 8)\ntrain with nll, optimizer = adam(lr = 0.05)"


def records(size, seed=0):
    found, generator = [], random.Random(seed)
    for number in range(size):
        values = [generator.choice((-1, 1)) + generator.gauss(0, 0.2) for _ in range(3)]
        items = [{"id": n, "features": [v], "labels": ["high" if v > 0 else "low"]} for n, v in enumerate(values)]
        pairs = [{"of": [a, b], "labels": ["above"]} for a in range(3) for b in range(3) if values[a] > 0 > values[b]]
        found.append({"id": number, "items": items} | ({"tuples": pairs} if pairs else {}))
    return found


def table(size, seed=0):
    generator = np.random.default_rng(seed)
    x = generator.choice([-1.0, 1.0], size) + generator.normal(0, 0.2, size)
    return pd.DataFrame({"noise": generator.normal(0, 9, size), "x": x, "label": np.where(x > 0, "high", "low")})


def labels_of(results):
    return [[item["labels"] for item in result["items"]] for result in results]


def scores_of(metrics):
    return {key: metrics[key] for key in ("local", "inferred", "averages", "summary", "violations", "changes")}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    data = {"train": records(40), "test": records(10, 1)}
    return dk.run(text=PROGRAM, data=data, out=tmp_path_factory.mktemp("run"), seed=3, settings={"epochs": 4})


@pytest.mark.slow
def test_records_in_memory_train_the_model_that_the_command_trains_from_files(model, cli):
    write_jsonl(Path("train.jsonl"), records(40))
    write_jsonl(Path("test.jsonl"), records(10, 1))
    Path("a.kb").write_text(PROGRAM + 'data train = jsonl("train.jsonl")\ndata test = jsonl("test.jsonl")')
    assert cli("run", "a.kb", "--out", "out", "--seed", 3, "--set", "epochs=4").status == 0
    assert model.metrics == json.loads((model.folder / "metrics.json").read_text())
    assert scores_of(model.metrics) == scores_of(dk.load("out").metrics)
    assert model.metrics["averages"]["inferred"]["concepts"]["micro_f1"] > 0.9
    printed = read_jsonl(cli("predict", "out", "test.jsonl").out)
    assert list(model.predict(records(10, 1))) == list(model.predict(Path("test.jsonl"))) == printed
    assert read_jsonl(cli("predict", model.folder, "test.jsonl").out) == printed


def test_a_moved_folder_predicts_and_scores_as_the_run_did(model):
    shutil.copytree(model.folder, "moved")
    given = records(10, 1)
    loaded = dk.load("moved", solver="highs")
    assert scores_of(loaded.evaluate(given)) == scores_of(model.metrics)
    assert labels_of(loaded.predict(given)) == labels_of(given)
    assert given == records(10, 1)


def test_predict_reads_no_further_ahead_than_it_is_told(model):
    taken = []
    endless = (taken.append(n) or records(1, n)[0] for n in count())
    results = model.predict(endless, batch_size=2)
    assert not taken
    assert len(list(islice(results, 3))) == 3
    assert len(taken) == 4


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        lambda rows: datasets.Dataset.from_list([{"tuples": None} | row for row in rows]),
        lambda rows: datasets.Dataset.from_list([{"tuples": None} | row for row in rows]).to_pandas(),
        lambda rows: datasets.Dataset.from_list([{"tuples": None} | row for row in rows]).to_iterable_dataset(),
    ],
    ids=["frame", "dataset", "frame of arrays", "streamed"],
)
def test_tables_of_examples_read_as_their_dicts_do(model, convert):
    given = records(10, 1)
    given[0]["items"][0]["known"] = {"low": True}
    given[1]["items"][0]["known"] = {"high": True}
    assert list(model.predict(convert(copy.deepcopy(given)))) == list(model.predict(given))


@pytest.mark.slow
def test_a_row_is_an_item_as_it_is_in_a_csv_file():
    train, test = table(60), table(20, 1)
    train.loc[0, "noise"] = np.nan
    train.to_csv("train.csv", index=False)
    from_file = dk.run(text=ROWS + '\ndata train = csv("train.csv")', data={"test": test})
    from_frame = dk.run(text=ROWS, data={"train": train, "test": test})
    assert (from_file.folder, from_frame.folder) == (Path("runs/program"), Path("runs/program-2"))
    assert scores_of(from_file.metrics) == scores_of(from_frame.metrics)
    wanted = [[[label]] for label in test["label"]]
    assert labels_of(from_file.predict(test[["x", "noise"]])) == wanted
    assert labels_of(from_frame.predict(test[["x", "noise"]].to_dict("records"))) == wanted


def test_a_hub_style_data_set_gives_its_class_names_and_its_validation_split():
    kinds = datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["low", "high"])})
    rows = datasets.Dataset.from_dict({"text": ["tiny", "huge"] * 8 + ["odd"], "label": [0, 1] * 8 + [-1]}, kinds)
    data = datasets.DatasetDict(train=rows, validation=rows.select([0, 1]))
    trained = dk.run(text=ROWS.replace("features", "embedding(8)"), data=data)
    assert trained.metrics["evaluated_on"] == "dev"
    assert labels_of(trained.predict(["huge", {"text": "tiny"}])) == [[["high"]], [["low"]]]


def test_records_replace_one_data_statement_and_may_be_named_by_others():
    text = PROGRAM + 'data everything = jsonl("absent.jsonl")\ndata train, test = split(everything, 0.75)'
    trained = dk.run(text=text, data={"everything": records(20)})
    assert trained.metrics["folds"][0]["sizes"] == {"train": 15, "test": 5}
    assert len(list(dk.load(trained.folder).predict(records(2)))) == 2


def test_a_run_that_its_callback_stops_resumes_to_the_same_model(model, monkeypatch):
    monkeypatch.setattr("domiknows_lite.learning.training.checkpoints._MOST_TIME_SAVING", 1e9)
    seen = []

    def stop_after_two(entry):
        seen.append(entry)
        if len(seen) == 2:
            raise KeyboardInterrupt

    options = {"text": PROGRAM, "out": "out", "seed": 3, "settings": {"epochs": 4}, "on_epoch": stop_after_two}
    with pytest.raises(KeyboardInterrupt):
        dk.run(data={"train": records(40), "test": records(10, 1)}, **options)
    with pytest.raises(dk.InputError, match="Add resume=True to go on with it, or overwrite=True"):
        dk.run(data={"train": records(40)}, **options)
    with pytest.raises(dk.InputError, match=r'the data in data\["train"\] changed'):
        dk.run(data={"train": records(41), "test": records(10, 1)}, resume=True, **options)
    resumed = dk.run(data={"train": records(40), "test": records(10, 1)}, resume=True, **options)
    assert seen == resumed.metrics["history"] == model.metrics["history"]


def test_settings_take_python_values_and_calls():
    text = PROGRAM.replace("let loss = nll", "let w = {}\nlet on = true\nlet loss = nll").replace(
        "features", "features(on)"
    )
    settings = {"epochs": np.int64(1), "on": False, "w": {"high": 2.5}, "loss": "iml(0.5, weights = w)"}
    trained = dk.run(text=text, data={"train": records(8)}, settings=settings)
    assert trained.metrics["settings"] == {"epochs": "1", "on": "false", "w": '{"high": 2.5}', "loss": settings["loss"]}
    assert sum(trained.metrics["statuses"]["train"].values()) == 8


def test_a_run_leaves_the_callers_random_numbers_alone():
    def draws(between):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        between()
        return random.random(), np.random.rand(), torch.rand(1).item()

    assert draws(lambda: dk.run(text=PROGRAM, data={"train": records(8)})) == draws(lambda: None)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"text": None}, "either `program`"),
        ({"text": None, "program": PROGRAM}, "write text="),
        ({"data": records(2)}, 'data={"train": records}'),
        ({"data": {"trian": records(2)}}, "Did you mean `train`"),
        ({"data": {"train": []}}, 'data["train"]: there are no examples'),
        ({"data": {"train": records(1)[0]}}, "Put a single record"),
        ({"data": {"train": [*records(1), {"items": [{}]}]}}, "train record 2: item 1 needs an `id`"),
        ({"data": {"train": [{"colour": "red"}]}}, "needs `text`, `features` or numbers"),
        ({"data": {"train": [{"x": 1, "label": "low", "class": "high"}]}}, "`label` and `class`"),
        ({"data": "absent"}, "no data named `train`"),
        ({"settings": {"epoch": 1}}, 'settings["epoch"]: the program has no `let epoch`'),
        ({"settings": {"epochs": object()}}, "not a object"),
        ({"data": {"train": [{"colour": "red"}]}}, "and this has `colour`"),
        ({"data": {"train": [{"x": 1, "label": 0}]}}, 'frame["label"].map('),
        ({"data": {"train": records(2), "test": [{"x": 1}]}}, "Drop this split"),
        ({"data": "train.csv"}, "`data` is a folder"),
        ({"text": Path("a.kb")}, "write program="),
        ({"settings": ["epochs=1"]}, "`settings` is a dict"),
        ({"seed": "1"}, "whole number"),
        ({"device": "tpu"}, "auto, cpu or cuda"),
        ({"text": PROGRAM + "concept low is-a high"}, "can never hold"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, says):
    with pytest.raises(dk.InputError) as caught:
        dk.run(**{"text": PROGRAM, "data": {"train": records(2)}} | arguments)
    assert says in str(caught.value)
    assert not Path("runs").exists()


def test_mistakes_in_using_a_model_are_named(model):
    for call, says in [
        (lambda: model.predict("a.jsonl"), "a sentence or the name of a file"),
        (lambda: model.predict([], batch_size=0), "from 1 up"),
        (lambda: list(model.predict([{"items": [{"id": 0}]}])), "record 1: item 0 has no `features`"),
        (lambda: model.evaluate([{"features": [1]}]), "has labels"),
        (lambda: model.predict(datasets.DatasetDict(test=datasets.Dataset.from_dict({}))), "one of its splits"),
        (lambda: model.predict({"text": ["a", "b"]}), "dataset.select"),
        (lambda: model.predict(table(2).iloc[0]), "For one row"),
        (lambda: dk.load(None), "`folder` is a path"),
        (lambda: dk.load("absent"), "no trained model here"),
    ]:
        with pytest.raises(dk.InputError, match=says):
            call()


WORDS = ROWS.replace("features", "embedding(8)")
TEXTS = [{"text": f"{size} {n}", "label": name} for n in range(4) for size, name in (("tiny", "low"), ("huge", "high"))]


@pytest.mark.slow
@pytest.mark.parametrize(("program", "frame"), [(ROWS, table(8)), (WORDS, pd.DataFrame(TEXTS).assign(stars=3))])
def test_examples_that_are_trained_and_tested_on_are_known_by_their_content(caplog, program, frame):
    frame[frame.columns[::-1]].to_csv("all.csv", index=False)
    dk.run(text=program + '\ndata train, test = split(csv("all.csv"), 0.75)', data={"train": frame})
    assert "the records replace only `train`" in caplog.text
    assert "`test` shares 2 examples with `train`" in caplog.text
    dk.run(text=program, data={"train": frame, "test": frame[:3].to_dict("records")})
    assert "`test` shares 3 examples with `train`" in caplog.text
    caplog.clear()
    dk.run(text=program + "\ndata train, test = split(all, 0.75)", data={"all": frame})
    assert not caplog.messages


def test_columns_that_are_no_features_are_named_once(caplog):
    frame = table(8).assign(colour=pd.Categorical(["red", "blue"] * 4), size=[1, "?"] * 4)
    trained = dk.run(text=ROWS, data={"train": frame[:6], "test": frame[6:]})
    (message,) = caplog.messages
    assert "not among the features: `colour` and `size`." in message
    with pytest.raises(dk.InputError, match='"1" in the feature column `x` is not a number'):
        list(trained.predict(frame.assign(x="1")))
    with pytest.raises(dk.InputError, match="this row lacks `x`"):
        list(trained.predict(frame[["noise"]]))


def test_results_can_be_given_to_predict_again():
    trained = dk.run(text=ROWS, data={"train": table(20)[["x", "noise", "label"]]})
    table(4).to_csv("new.csv", index=False)
    for given in (table(4), Path("new.csv")):
        results = list(trained.predict(given))
        again = trained.predict(results)
        assert [one["items"][0]["scores"] for one in again] == [one["items"][0]["scores"] for one in results]


def test_a_sentence_is_divided_as_the_records_in_memory_were():
    def trained_on(items, **fields):
        items = [{"id": n, "labels": ["low"]} | item for n, item in enumerate(items)]
        return dk.run(text=WORDS, data={"train": [{"items": items} | fields] * 2})

    def texts(trained, record):
        return [item["text"] for item in next(trained.predict([record]))["items"]]

    spans = [{"start": start, "end": end} for start, end in ((0, 1), (1, 2), (0, 2))]
    tagger = trained_on([{"text": "a"}, {"text": "b"}])
    assert texts(tagger, {"text": "c d"}) == ["c", "d"]
    assert next(tagger.predict(pd.DataFrame({"id": [7], "text": ["c d"]})))["id"] == 7
    assert texts(trained_on(spans, tokens=["a", "b"]), {"text": "c d e"}) == ["c", "c d", "d", "d e", "e"]
    given = trained_on(spans, tokens=["a", "b", "c"])
    for sentence in ("c d", {"text": "c d"}):
        with pytest.raises(dk.InputError, match="has not learned to find them"):
            texts(given, sentence)


def test_labels_may_be_in_any_case_or_whole_numbers_or_missing():
    shouted = [row | {"label": row["label"].upper()} for row in TEXTS]
    assert dk.run(text=WORDS, data={"train": shouted}).metrics["inferred"].keys() >= {"low", "high"}
    frame = pd.DataFrame(TEXTS).assign(label=[0, 1, np.nan, 1] * 2)
    trained = dk.run(text=WORDS.replace("low, high", "`0`, `1`"), data={"train": frame})
    for given in (frame, frame.to_dict("records")):
        read = [result["items"][0].get("input_labels") for result in trained.predict(given)]
        assert read == [["0"], ["1"], None, ["1"]] * 2


@pytest.mark.parametrize(
    ("program", "options"),
    [(WORDS, 'text = "review", labels = "topic"'), (ROWS, 'features = ["x", "noi*"], labels = ["low", "high"]')],
)
def test_rows_follow_the_options_of_the_programs_csv(program, options):
    frame = table(8).rename(columns={"label": "topic"}).assign(review=[row["text"] for row in TEXTS], key=range(8))
    frame = frame.assign(low=(frame.x < 0) * 1, high=(frame.x > 0) * 1)
    frame.to_csv("a.csv", index=False)
    trained = dk.run(text=f'{program}\ndata train = csv("a.csv", id = "key", {options})')
    assert scores_of(trained.evaluate(frame)) == scores_of(trained.metrics)
    assert [result["id"] for result in trained.predict(frame)] == list(range(8))


def test_unusual_but_right_input_is_taken(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    frame = pd.DataFrame(TEXTS).assign(wait=pd.to_timedelta(range(8), "s"), price=Decimal("1.5"), raw=b"x")
    dk.run(text=WORDS, data={"train": frame}, out="~/run")
    assert not Path("~").exists()
    dataset = datasets.Dataset.from_list(TEXTS)
    for given in (dataset, dataset.to_iterable_dataset()):
        assert len(list(dk.Model("~/run").predict(given.with_format("pandas"), batch_size=np.int64(2)))) == 8


def test_the_callers_default_dtype_changes_nothing_and_is_kept():
    wanted = list(dk.run(text=ROWS, data={"train": table(8)}).predict(table(2)))
    torch.set_default_dtype(torch.float64)
    try:
        results = dk.run(text=ROWS, data={"train": table(8)}).predict(table(2))
        assert next(results) == wanted[0]
        assert torch.get_default_dtype() is torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.slow
def test_unread_results_are_closed_before_python_tears_its_modules_down(model):
    code = f"""
import atexit
atexit.register(print, "exiting")
import domiknows_lite as dk
def given():
    try:
        yield from {records(3)}
    finally:
        print("closed")
results = dk.load({str(model.folder)!r}).predict(given(), batch_size=1)
next(results)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["closed", "exiting"], "")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("the program or its --set values changed", "the program or its `settings` changed"),
        ("Give them to `infer --explain`.", "Give them to dk.infer(..., explain=True)."),
        ("Run `check --set a=b`, or add --overwrite.", "Run `check --set a=b`, or add overwrite=True."),
    ],
)
def test_flags_are_reworded_as_arguments(written, shown):
    with pytest.raises(dk.InputError) as caught, naming_arguments():
        raise dk.InputError(written)
    assert str(caught.value) == shown


def test_a_learner_that_no_objective_trains_is_refused(monkeypatch):
    monkeypatch.setitem(REGISTRY.builtins, "mlp", replace(REGISTRY.builtins["mlp"], gives=()))
    with pytest.raises(dk.InputError, match="there is no objective that trains `mlp`"):
        dk.run(text=ROWS, data={"train": table(2)})
