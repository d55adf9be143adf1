"""Classical readers of a handwritten word, over the same independent letter scores that a search starts from."""

from collections import defaultdict
from functools import partial

import numpy as np
import torch

from domiknows_lite.grounding.gold import Gold

WEIGHTS = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4)
PENALTIES = (0.01, 0.1, 1)
FORBIDDEN = -1e4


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


def crf(fold):
    """A linear-chain CRF over the letter scores, in which a bigram that no training word has is forbidden."""
    training = scored_words(fold.network, fold.training, trained_on=True)
    fitted, checked = training[::2], training[1::2]
    penalty = max(PENALTIES, key=lambda penalty: accuracy(fit_crf(fitted, penalty), checked))
    test = scored_words(fold.network, fold.sets["test"])
    return {"item_accuracy": accuracy(fit_crf(training, penalty), test), "penalty": penalty}


def fit_crf(words, penalty):
    """Transitions, and a scale for the letters' scores, by L-BFGS on the likelihood with an L2 penalty."""
    edge = words[0][0].shape[1]
    seen = torch.zeros(edge + 1, edge + 1, dtype=torch.bool)
    by_length = defaultdict(list)
    for scores, gold in words:
        seen[np.append(edge, gold), np.append(gold, edge)] = True
        by_length[len(gold)].append((scores, gold))
    groups = [[torch.tensor(np.array(part)) for part in zip(*group, strict=True)] for group in by_length.values()]
    weights, scale = (start.double().requires_grad_() for start in (torch.zeros(seen.shape), torch.ones(())))
    optimizer = torch.optim.LBFGS([weights, scale], max_iter=60, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        steps, total = weights.masked_fill(~seen, FORBIDDEN), penalty * weights.square().sum()
        for scores, gold in groups:
            forward = steps[edge, :edge] + scale * scores[:, 0]
            for row in scores.unbind(1)[1:]:
                forward = (forward[:, :, None] + steps[:edge, :edge]).logsumexp(1) + scale * row
            path = torch.nn.functional.pad(gold, (1, 1), value=edge)
            total = total + (forward + steps[:edge, edge]).logsumexp(1).sum() - steps[path[:, :-1], path[:, 1:]].sum()
            total = total - scale * scores.gather(2, gold[:, :, None]).sum()
        total.backward()
        return total

    optimizer.step(loss)
    return partial(best_path, (weights.masked_fill(~seen, FORBIDDEN) / scale).detach().numpy())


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


WORD_BASELINES = {"viterbi": viterbi, "crf": crf, "lexicon": lexicon}
