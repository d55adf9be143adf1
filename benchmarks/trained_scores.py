"""Logits for `structures.py` from small models that are fitted to real training data in seconds, on test data."""

import gzip
import os
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("DOMIKNOWS_DATA", ""))


def sentences(name):
    with gzip.open(DATA / name, "rt", encoding="utf-8") as file:
        blocks = file.read().split("\n\n")
    return [rows for block in blocks if (rows := [line.split("\t") for line in block.splitlines() if "\t" in line])]


def naive_bayes(examples, classes):
    """From pairs of features and a class, a function from a list of feature tuples to log-probabilities."""
    counts, totals = defaultdict(lambda: np.zeros(classes)), np.ones(classes)
    for features, label in examples:
        totals[label] += 1
        for feature in enumerate(features):
            counts[feature][label] += 1
    prior = totals / totals.sum()
    lifts = {feature: np.log((own + prior) / (own.sum() + 1) / prior) for feature, own in counts.items()}

    def predict(rows):
        logits = np.array([sum((lifts.get(one, 0) for one in enumerate(row)), np.log(prior)) for row in rows])
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    return predict


def windows(rows):
    words = ["", *(row[0] for row in rows), ""]
    return list(zip(words, words[1:], words[2:], strict=False))


@cache
def tags(types):
    """Few-NERD's commonest fine types, from each word and its neighbours. One array for each sentence of 10 to 50."""
    train = sentences("fewnerd/fewnerd36_train.txt.gz")
    common = Counter(row[1] for rows in train for row in rows if row[1] != "O").most_common(types)
    begin = {name: 1 + 2 * number for number, (name, _) in enumerate(common)}
    labelled = (
        (window, begin[row[1]] + (place > 0 and rows[place - 1][1] == row[1]) if row[1] in begin else 0)
        for rows in train
        for place, (row, window) in enumerate(zip(rows, windows(rows), strict=True))
    )
    predict = naive_bayes(labelled, 1 + 2 * types)
    return [predict(windows(rows)) for rows in sentences("fewnerd/fewnerd36_test.txt.gz") if 10 <= len(rows) <= 50]


def spans(starts, ends, first):
    """That tagger's mean log-odds of four types over each span, in a text that begins at sentence `first`."""
    logs = np.concatenate(tags(4)[first:])[: ends.max()]
    begin, inside = logs[:, 1::2] - logs[:, :1], np.cumsum(logs[:, 2::2] - logs[:, :1], axis=0)
    return ((begin[starts] + inside[ends - 1] - inside[starts]) / (ends - starts)[:, None]).clip(-20, 20)


@cache
def _parser():
    def features(rows):
        parts = [row[3] for row in rows]
        pairs = [(head, part, np.clip(h - d, -8, 8)) for h, head in enumerate(parts) for d, part in enumerate(parts)]
        return [(pair,) for pair in pairs + parts]

    def labels(rows):
        return [int(row[6] == str(head)) for head in (*range(1, len(rows) + 1), 0) for row in rows]

    train, test = (
        [[r for r in rows if r[0].isdigit()] for rows in sentences(f"gum/en_gum-ud-{split}.conllu.gz")]
        for split in ("train", "test")
    )
    predict = naive_bayes((one for rows in train[::10] for one in zip(features(rows), labels(rows), strict=True)), 2)
    return lambda rows: predict(features(rows)), test


def arcs(size, rng):
    """GUM's arcs by their parts of speech and distance, on the start of a long sentence. The last row is for root."""
    predict, test = _parser()
    long = [rows for rows in test if len(rows) >= size]
    return np.diff(predict(long[rng.integers(len(long))][:size])).reshape(size + 1, size)


@cache
def _halves():
    def images(name):
        with gzip.open(next((DATA / "mnist").glob(f"{name}*images*"))) as file:
            return np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 2, 392)[:10_000] / 255

    train, test = images("train"), images("t10k")
    weights = np.linalg.solve(train[:, 0].T @ train[:, 0] + 10 * np.eye(392), train[:, 0].T @ train[:, 1])
    return test[:, 0] @ weights, test[:, 1]


def matches(size, rng):
    """The top halves of MNIST digits against their bottom halves, by how near ridge regression's guess is."""
    guessed, bottoms = (half[chosen] for chosen in [rng.permutation(10_000)[:size]] for half in _halves())
    logits = guessed @ bottoms.T - (bottoms**2).sum(axis=1) / 2
    return np.roll(logits - np.quantile(logits, 0.99, axis=1, keepdims=True), 1, axis=1).clip(-20, 20)
