"""CoNLL04's relations between given entities: `conll04_zero_shot.kb`, a type filter, and asking about every pair.

DOMIKNOWS_DATA=... python benchmarks/zero_shot_relations.py test|dev
"""

import sys

from zero_shot_runs import DATA, answers, f1

from domiknows_lite.data.readers.spert import read_spert
from domiknows_lite.data.splits import take

TYPES = ["person", "organization", "location", "other"]
SAMPLE = 40
"""Sentences in which every pair is asked about, which takes about 75 calls for each."""

examples = list(read_spert(DATA / f"conll04_spans/conll04_{sys.argv[1]}.json.gz"))
records, few = ([example.record for example in some] for some in (examples, take(examples, SAMPLE, seed=0)))


def relations(records, of=lambda pair: pair.get("labels", ())):
    return {
        (number, *pair["of"], name.lower().removeprefix("org"))
        for number, record in enumerate(records)
        for pair in record.get("tuples", ())
        for name in of(pair)
    }


def said_yes(pair):
    return [name for name, score in pair.get("scores", {}).items() if score > 0.5]


def show(what, found, gold, *models):
    calls = sum(row["needed"] for model in models for row in model.metrics["tables"]["Model calls"].values())
    print(f"  {what:52} F1 {f1(found, relations(gold)):.1f}   {calls:,} calls", flush=True)


def with_types(results):
    """Each item is known to have its best type, so only the pairs that fit are asked about."""
    for result in results:
        best = [max(TYPES, key=item["scores"].get) for item in result["items"]]
        places = [{key: item[key] for key in ("id", "start", "end")} for item in result["items"]]
        items = [place | {"known": {name: True}} for place, name in zip(places, best, strict=True)]
        yield {"tokens": result["tokens"], "items": items}


print(f"{len(records)} sentences")
for calibrate in ("true", "false"):
    learner = f"ask(model, calibrate = {calibrate})"
    model, results = answers("conll04_zero_shot.kb", records, learner=learner)
    show(f"conll04_zero_shot.kb, calibrate = {calibrate}", relations(results), records, model)
    model, results = answers("conll04_zero_shot.kb", list(with_types(results)), learner=learner)
    show("a type filter (the relations' calls only)", relations(results), records, model)

print(f"{SAMPLE} of them, with calibrate = false")
for skip in ("true", "false"):
    model, results = answers("conll04_zero_shot.kb", few, learner=f"ask(model, calibrate = false, skip = {skip})")
    show(f"skip = {skip}", relations(results), few, model)
learner = "ask(model, calibrate = false, skip = false, given_parts = false)"
model, results = answers("conll04_zero_shot.kb", few, learner=learner)
show("the model's answers about every pair", relations(results, said_yes), few, model)
