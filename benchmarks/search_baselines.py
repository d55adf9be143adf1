"""Classical readers of a handwritten word, over the same independent letter scores that a search starts from."""

from collections import defaultdict
from functools import partial

import numpy as np
import torch

from domiknows_lite.grounding.gold import Gold

WEIGHTS = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4)


@torch.no_grad()
def scored_words(network, examples, trained_on=False):
    """Each word's log-odds, `[letters, 26]`, and its gold letters."""
    network.eval()
    columns, words = network.schema.columns(network.concepts), []
    for first in range(0, len(examples), 256):
        scored = network(examples[first : first + 256], trained_on=trained_on)
        items = scored.frame.items
        scores, gold = (items.view(flat)[:, columns] for flat in (scored.gains, Gold(scored.evidence).labels))
        words += zip(np.split(scores, items.starts[1:-1]), np.split(gold.argmax(1), items.starts[1:-1]), strict=True)
    return words


def accuracy(read, words):
    return float(np.concatenate([read(scores) == gold for scores, gold in words]).mean())


def bigrams(words):
    """log P(next letter | letter), with add-one smoothing. The last row and column stand for the word's edges."""
    edge = words[0][0].shape[1]
    counts = np.ones((edge + 1, edge + 1))
    for _, gold in words:
        np.add.at(counts, (np.append(edge, gold), np.append(gold, edge)), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True))


def best_path(transitions, scores):
    best, pointers = transitions[-1, :-1] + scores[0], []
    for row in scores[1:]:
        steps = best[:, None] + transitions[:-1, :-1]
        pointers.append(steps.argmax(axis=0))
        best = steps.max(axis=0) + row
    path = [(best + transitions[:-1, -1]).argmax()]
    for previous in reversed(pointers):
        path.append(previous[path[-1]])
    return np.array(path[::-1])


def viterbi(fold):
    # With `trained_on`, a word is scored by the copy that never saw it, so the weight is chosen on realistic errors.
    training = scored_words(fold.network, fold.training, trained_on=True)
    transitions = bigrams(training)
    weight = max(WEIGHTS, key=lambda weight: accuracy(partial(best_path, weight * transitions), training))
    test = scored_words(fold.network, fold.sets["test"])
    return {"item_accuracy": accuracy(partial(best_path, weight * transitions), test), "weight": weight}


def lexicon(fold):
    """Reads a word as the best-scoring training word of its length."""
    by_length = defaultdict(set)
    for _, gold in scored_words(fold.network, fold.training):
        by_length[len(gold)].add(tuple(gold))

    def read(scores):
        if not by_length[len(scores)]:
            return scores.argmax(axis=1)
        known = np.array(sorted(by_length[len(scores)]))
        return known[scores[np.arange(len(scores)), known].sum(axis=1).argmax()]

    test = scored_words(fold.network, fold.sets["test"])
    return {"item_accuracy": accuracy(read, test), "words": sum(map(len, by_length.values()))}


WORD_BASELINES = {"viterbi": viterbi, "lexicon": lexicon}
