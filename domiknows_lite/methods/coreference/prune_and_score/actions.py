"""What a left-to-right policy can do with a mention: join one of the clusters so far, or start its own.

A cluster is named by its first mention, so a mention that starts one takes its own number.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from domiknows_lite.grounding.arrays import offsets, ranges, run_heads
from domiknows_lite.methods.coreference.features.mentions import Columns, Form, Mentions, bucket
from domiknows_lite.methods.coreference.features.pairs import pair_traits

_AGREEMENTS = ("number", "gender", "animacy", "person", "pronoun", "speaker", "quotation")
_OF_BEST_MATCH = ("match", "overlap", "content", "modifiers", "capitals", "digits", "sentences_apart", "head_rivals")
_OF_LATEST = ("form", "pronoun", "number", "gender", "animacy", "case", "role", "speaks", "length", "depth", "quoted")
_OF_FIRST = ("form", "number", "length", "role", "coordinated")
_NEAREST = 12


@dataclass(frozen=True)
class Actions:
    """The actions of some states, a state after another, with each one's new cluster last."""

    state: np.ndarray
    cluster: np.ndarray
    antecedent: np.ndarray
    """The cluster's latest mention, or -1 for a new cluster."""
    features: np.ndarray
    """Small whole numbers, a row per action."""
    plausible: np.ndarray
    """False for a cluster that is far away, small, and has no word in common with the mention."""

    def __len__(self) -> int:
        return len(self.state)

    def take(self, rows: np.ndarray) -> Actions:
        return Actions(*(array[rows] for array in vars(self).values()))


class ActionFeaturizer:
    """Lists a state's actions with their features, from the traits of some documents' mentions and mention pairs."""

    def __init__(self, documents: Sequence[Mentions]) -> None:
        self.sizes = np.array([len(mentions) for mentions in documents], np.intp)
        self._mention_starts, self._pair_starts = offsets(self.sizes), offsets(self.sizes * (self.sizes - 1) // 2)
        traits, pairs, tests = [], [], []
        for mentions in documents:
            later, earlier = np.tril_indices(len(mentions), -1)
            columns = pair_traits(mentions, later, earlier)
            traits.append(_rows(mentions.traits))
            pairs.append(_rows(columns))
            tests.append(np.packbits(_rows(_tests(columns, mentions.traits, earlier)), axis=1))
        self._traits, self._pairs, self._tests = map(np.concatenate, (traits, pairs, tests))
        self._trait = {name: place for place, name in enumerate(mentions.traits)}
        self._pair = {name: place for place, name in enumerate(columns)}
        self._test_count = len(_tests(columns, mentions.traits, earlier))

    def along(self, document: int, clusters: np.ndarray) -> Actions:
        """The actions at every step on the way to these clusters of a document's mentions."""
        steps = np.arange(len(clusters))
        return self.actions(np.full(len(steps), document), steps, np.broadcast_to(clusters, (len(steps), len(steps))))

    def actions(self, document: np.ndarray, step: np.ndarray, clusters: np.ndarray) -> Actions:
        """The actions of some states. State s is at mention `step[s]` of `document[s]`, with earlier ones in
        `clusters[s]`.
        """
        state, earlier = ranges(np.zeros_like(step), step)
        keys = state * clusters.shape[1] + clusters[state, earlier]
        order = keys.argsort(kind="stable")
        state, earlier = state[order], earlier[order]
        pair = (self._pair_starts[document] + step * (step - 1) // 2)[state] + earlier
        bounds = np.append(np.flatnonzero(run_heads(keys[order])), len(pair))
        owner, first, latest = state[bounds[:-1]], earlier[bounds[:-1]], earlier[bounds[1:] - 1]
        base = self._mention_starts[document]
        joining, plausible = self._joining(owner, base[owner] + first, base[owner] + latest, pair, bounds)

        counts = np.bincount(owner, minlength=len(step)) + 1
        joins, states = np.arange(len(owner)) + owner, np.arange(len(step)).repeat(counts)
        width = self._traits.shape[1]
        features = np.zeros((len(states), width + joining.shape[1]), np.uint8)
        features[:, :width] = self._traits[(base + step)[states]]
        features[joins, width:] = joining + 1  # 0 is left to mean a new cluster
        actions = Actions(states, step[states], np.full(len(states), -1), features, np.ones(len(states), bool))
        actions.cluster[joins], actions.antecedent[joins], actions.plausible[joins] = first, latest, plausible
        return actions

    def _joining(
        self, owner: np.ndarray, first: np.ndarray, latest: np.ndarray, pair: np.ndarray, bounds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cluster c and the mention of its state make the pairs `pair[bounds[c] : bounds[c + 1]]`."""
        sizes, closest = np.diff(bounds), self._pairs[pair[bounds[1:] - 1]]
        matches = self._pairs[pair, self._pair["match"]].astype(np.int64)
        best = self._pairs[np.maximum.reduceat((matches << 40) + pair, bounds[:-1]) & (2**40 - 1)]
        members = sparse.csr_array(
            (np.ones(len(pair), np.int16), np.arange(len(pair)), bounds), (len(sizes), len(pair))
        )
        passed = members @ np.unpackbits(self._tests[pair], axis=1, count=self._test_count)
        # None of the members, under half, half or more, or all.
        shares = (passed > 0).view(np.uint8) + (2 * passed >= sizes[:, None]) + (passed == sizes[:, None])
        nearer = _nearer(owner, latest, np.ones(len(owner), bool))
        suited = closest[:, self._pair["compatible"]] > 0
        counts = [sizes, nearer, _nearer(owner, latest, suited), _nearer(owner, latest, suited & (sizes > 1))]
        counts += [_nearer(owner, latest, best[:, self._pair["same_head_lemma"]] > 0), _nearer(owner, sizes, sizes > 1)]
        blocks = [
            closest,
            best[:, [self._pair[name] for name in _OF_BEST_MATCH]],
            self._traits[:, [self._trait[name] for name in _OF_LATEST]][latest],
            self._traits[:, [self._trait[name] for name in _OF_FIRST]][first],
            shares,
            bucket(np.stack(counts, axis=1)).astype(np.uint8),
        ]
        return np.hstack(blocks), (nearer < _NEAREST) | (best[:, self._pair["match"]] > 0) | (sizes > 4)


def _rows(columns: Columns) -> np.ndarray:
    return np.stack([column.astype(np.uint8) for column in columns.values()]).T.copy()


def _tests(pairs: Columns, traits: Columns, earlier: np.ndarray) -> Columns:
    """Questions about a pair, which a cluster answers with the share of its members that say yes."""
    form = traits["form"]
    members = {"pronoun": form == Form.PERSONAL, "name": form == Form.NAME, "subject": traits["role"] == 1}
    members |= {"quoted": traits["quoted"] > 0, "animate": traits["animacy"] == 1, "speaks": traits["speaks"] > 0}
    members |= {"first_person": traits["person"] == 1, "second_person": traits["person"] == 2}
    same_pronoun = pairs["pronoun_agrees"] == 1
    return {
        **{name: column[earlier] for name, column in members.items()},
        **{f"{name}_{way}": pairs[f"{name}_agrees"] == way for name in _AGREEMENTS for way in (1, 2)},
        **{name: pairs[name] > 0 for name in ("same_core", "same_head_lemma", "nested", "names_speaker", "head_in")},
        "same_voice": same_pronoun & (pairs["speaker_agrees"] != 2) & (pairs["quotations_apart"] == 0),
        "other_voice": same_pronoun & (pairs["speaker_agrees"] == 2),
        "other_name": pairs["capitals"] == 7,
        "near": pairs["sentences_apart"] <= 2,
    }


def _nearer(owner: np.ndarray, value: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each cluster, how many `counted` ones of its state have a greater value."""
    keys = (owner.astype(np.int64) << 32) + value
    rivals = np.sort(keys[counted])
    return rivals.searchsorted((owner.astype(np.int64) + 1) << 32) - rivals.searchsorted(keys, "right")
