"""`Decoder.decode` beside the textbook algorithm, on the same logits. Every comparison checks that the gains are equal.

    DOMIKNOWS_DATA=... python benchmarks/structures.py [bio matching dag trees spans]

`bio` needs `pip install pytorch-crf`. Times are the processor's on one thread, the median over many calls, each with
other logits. "First" is the call that meets the shape, and so grounds it and recognises its structure.

*Random* logits are normal noise. *Trained* ones come from the small models of `trained_scores.py`. There is no data for
the DAG, so there they are simulated: the log-odds that a calibrated model has of a planted answer, seen through noise.
"""

import sys
import time
from pathlib import Path

import numpy as np
import textbook
import torch
import trained_scores
from scipy.special import log_softmax
from timing import note, show
from torch.nn.utils.rnn import pad_sequence

import domiknows_lite as dk

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import spellings


def noise(rng, *shape):
    return 2 * rng.normal(size=shape)


def timed(function, *arguments, **keywords):
    started = time.process_time()
    result = function(*arguments, **keywords)
    return time.process_time() - started, result


def gain_of(answer, logits, relation_logits=None):
    assert set(answer.status) == {"optimal"}, answer.status
    gain = np.asarray(logits, float)[np.asarray(answer.labels)].sum()
    return gain if relation_logits is None else gain + relation_logits[answer.relation_labels].sum()


def compare(what, text, make, baseline, most, calls=10, **options):
    """`make` gives the arguments of `decode`, and `baseline` takes them and gives its seconds and its gain."""
    ontology = dk.parse_ontology(text)
    for kind in ("trained", "random"):
        decoder, rng, ours, theirs = dk.Decoder(ontology, **options), np.random.default_rng(0), [], []
        for _ in range(calls):
            arguments, context = make(kind, rng)
            seconds, answer = timed(decoder.decode, *arguments, **context)
            other_seconds, gain = baseline(*arguments, **context)
            np.testing.assert_allclose(gain_of(answer, *arguments), gain, rtol=1e-9, atol=1e-4)
            ours.append(1e3 * seconds)
            theirs.append(1e3 * other_seconds)
        ratio = np.median(np.divide(ours, theirs)[1:])
        detail = f"{np.median(ours[1:]):,.1f} ms against {np.median(theirs[1:]):,.1f} ms; first {ours[0]:,.0f} ms"
        detail += f"; {sum(ours) / sum(theirs):.2f} times over all {calls} calls"
        show(f"{what}, {kind}", f"{ratio:.2f} times", f"{most} times", ratio <= most, detail)


def spoiled(what, text, make, small, **options):
    """At full size it must be proven optimal. At a `small` size it must equal HiGHS on the whole ILP."""
    ontology = dk.parse_ontology(text)
    for kind in ("trained", "random"):
        arguments, context = make(kind, np.random.default_rng(0))
        started = time.perf_counter()
        answer = dk.Decoder(ontology, **options).decode(*arguments, **context)
        seconds = time.perf_counter() - started
        arguments, context = small(kind, np.random.default_rng(0))
        ours, whole = (dk.Decoder(ontology, solver=name, time_limit=600, **options) for name in ("auto", "highs"))
        whole._ilp.presolve = False
        gains = [gain_of(decoder.decode(*arguments, **context), *arguments) for decoder in (ours, whole)]
        np.testing.assert_allclose(*gains, rtol=1e-7)
        note(f"{what}, spoiled, {kind}", ", ".join(set(answer.status)), f"{seconds:.2f} s of wall time")


def bio(types=18):
    crf = textbook.bio_crf(types)

    def batches(count):
        def make(kind, rng):
            pool = [logs for logs in trained_scores.tags(types) if count > 1 or len(logs) == 30]
            chosen = [pool[number] for number in rng.integers(len(pool), size=count)]
            chosen = chosen if kind == "trained" else [noise(rng, *logs.shape) for logs in chosen]
            rows = [torch.from_numpy(log_softmax(logs, axis=1).clip(-20)).float() for logs in chosen]
            return [pad_sequence(rows, batch_first=True)], {"lengths": torch.tensor([len(row) for row in rows])}

        return make

    def baseline(logits, lengths):
        seconds, paths = timed(crf.decode, logits, torch.arange(logits.shape[1]) < lengths[:, None])
        return seconds, sum(row[range(len(path)), path].double().sum() for row, path in zip(logits, paths, strict=True))

    for name, text in spellings.bio(types).items():
        compare(f"BIO, 18 types, 64 sentences of 10 to 50 words, {name}", text, batches(64), baseline, 1, 200)
    text = spellings.bio(types)["exists"]
    compare("BIO, 18 types, one sentence of 30 words, exists", text, batches(1), baseline, 1, 200)
    spoiled("BIO, 64 sentences", f"{text}\n{spellings.SPOILS_BIO}", batches(64), batches(4))


def matching():
    def squares(size):
        def make(kind, rng):
            logits = trained_scores.matches(size, rng) if kind == "trained" else noise(rng, size, size)
            return [np.zeros((1, size, 0)), logits[None, ..., None]], {"fields": {"most": [size // 3]}}

        return make

    for name, text in spellings.MATCHING.items():

        def baseline(_, gains, fields, name=name):
            return timed(textbook.matching, gains[0, ..., 0], name == "perfect")

        compare(f"Matching, 1,000 × 1,000, {name}", text, squares(1000), baseline, 10)
    text = f"{spellings.MATCHING['counts']}\n{spellings.SPOILS_MATCHING}"
    spoiled("Matching, 1,000 × 1,000", text, squares(1000), squares(100))


def dag(size=40_000):
    rng = np.random.default_rng(0)
    parents = [
        sorted(set(rng.integers(max(child, 1), size=rng.integers(1, 4)).tolist())) if child else []
        for child in range(size)
    ]
    children, above = np.array([(child, parent) for child, own in enumerate(parents) for parent in own]).T

    def make(kind, rng):
        gold = np.arange(size) < 0
        gold[rng.integers(size, size=20)] = True
        while not gold[above[gold[children]]].all():
            gold[above[gold[children]]] = True
        trained = 2 * noise(rng, size) + 16 * (gold - 0.5) + np.log(gold.mean() / (1 - gold.mean()))
        return [(trained.clip(-20, 20) if kind == "trained" else noise(rng, size))[None]], {}

    for name, text in spellings.dag(parents).items():
        compare(
            f"A DAG of 40,000, {name}", text, make, lambda gains: timed(textbook.closure, gains[0], children, above), 2
        )
    spoiled("A DAG of 40,000", f"{spellings.dag(parents)['is-a']}\n{spellings.SPOILS_DAG}", make, make)


def trees():
    def sentences(size):
        def make(kind, rng):
            logits = trained_scores.arcs(size, rng) if kind == "trained" else noise(rng, size + 1, size)
            return [logits[-1][None, :, None], logits[None, :-1, :, None]], {}

        return make

    def baseline(roots, arcs):
        return timed(textbook.arborescence, arcs[0, ..., 0], roots.ravel())

    for name, text in spellings.TREES.items():
        for size in (20, 40, 80):
            compare(f"A tree of {size} words, {name}", text, sentences(size), baseline, 1, 5)
    for size in (20, 80):
        text = f"{spellings.TREES['counts']}\n{spellings.SPOILS_TREES}"
        spoiled(f"A tree of {size} words", text, sentences(size), sentences(8))


def spans():
    def texts(words):
        starts, lengths = np.indices((words, 10)).reshape(2, -1)
        starts, ends = (ends[starts + lengths < words] for ends in (starts, starts + lengths + 1))
        context = {"attributes": {"start": starts[None], "end": ends[None]}, "fields": {"most": [words // 50]}}

        def make(kind, rng):
            if kind == "random":
                return [noise(rng, 1, len(starts), 4)], context
            return [trained_scores.spans(starts, ends, rng.integers(1000))[None]], context

        return make

    def baseline(logits, attributes, fields):
        starts, ends = attributes["start"][0], attributes["end"][0]
        return timed(lambda: textbook.spans(logits[0].max(axis=1), starts, ends, ends.max()))

    options = {"concepts": spellings.TYPES}
    for name, text in spellings.SPANS.items():
        compare(f"Spans of up to 10 in 10,000 words, {name}", text, texts(10_000), baseline, 5, **options)
    text = f"{spellings.SPANS['apart']}\n{spellings.SPOILS_SPANS}"
    spoiled("Spans in 10,000 words", text, texts(10_000), texts(100), **options)


PARTS = {part.__name__: part for part in (bio, matching, dag, trees, spans)}

if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
