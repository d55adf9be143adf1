"""Few-NERD's types and subtypes of given mentions: `fewnerd_zero_shot.kb`, and the same scores without inference.

DOMIKNOWS_DATA=... python benchmarks/zero_shot_types.py test|train [MODEL]
"""

import re
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import logit, softmax
from zero_shot_runs import DATA, PROGRAMS, answers

from domiknows_lite.data.readers.conll import read_conll
from domiknows_lite.data.splits import take

examples = take(list(read_conll(DATA / f"fewnerd/fewnerd36_{sys.argv[1]}.txt.gz", mentions=True)), 1000, seed=0)
records = [example.record for example in examples]
fine = np.array([item["labels"][0] for record in records for item in record["items"]])
settings = {"model": f'"{sys.argv[2]}"'} if sys.argv[2:] else {}


def parents(subtypes):
    return np.char.partition(subtypes, "-")[:, 0]


def show(what, types, subtypes):
    right = 100 * (types == parents(fine)).mean(), 100 * (subtypes == fine).mean()
    broken = (types != parents(subtypes)).sum()
    print(f"  {what:42} types {right[0]:.1f}%   subtypes {right[1]:.1f}%   {broken} disagree", flush=True)


def without_examples(folder):
    """A copy of the program, whose descriptions stop before `such as`."""
    shutil.copytree(PROGRAMS.parent / "ontologies", ontologies := Path(folder, "ontologies"))
    described = ontologies / "fewnerd_described.kb"
    described.write_text(re.sub(r', such as [^"]*', "", described.read_text()))
    Path(folder, "programs").mkdir()
    return shutil.copy(PROGRAMS / "fewnerd_zero_shot.kb", Path(folder, "programs"))


copy = tempfile.TemporaryDirectory()
programs = {"with": "fewnerd_zero_shot.kb", "without": without_examples(copy.name)}
for examples, calibrate in product(programs, ("false", "true")):
    print(f"{examples} examples, calibrate = {calibrate}, on {len(fine):,} mentions")
    learner = f"similarity(model, calibrate = {calibrate})"
    _, results = answers(programs[examples], records, learner=learner, **settings)
    items = [item for result in results for item in result["items"]]
    names = np.array(list(items[0]["scores"]))
    logits, is_fine = logit([[item["scores"][name] for name in names] for item in items]), np.char.find(names, "-") > 0
    types, subtypes = names[~is_fine], names[is_fine]
    best = subtypes[logits[:, is_fine].argmax(axis=1)]
    summed = softmax(logits[:, is_fine], axis=1) @ (parents(subtypes)[:, None] == types)
    show("the best type, and the best subtype", types[logits[:, ~is_fine].argmax(axis=1)], best)
    show("subtypes' probabilities summed per type", types[summed.argmax(axis=1)], best)
    inferred = np.array([sorted(item["labels"], key=len) for item in items])
    show("inference", inferred[:, 0], inferred[:, 1])
