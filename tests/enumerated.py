"""The distribution of an example, by listing its labellings. It shares no code with the circuits."""

import math

from brute_force import BruteForce


class Enumerated(BruteForce):
    """`weights` has each labelling of the scored decisions that some valid one completes, with its objective."""

    def __init__(self, ontology, record):
        super().__init__(ontology, record)
        self.weights = {}
        for labelling in self.labellings():
            if (objective := self.objective(labelling)) > -math.inf:
                self.weights[frozenset(labelling & self.scores.keys())] = objective
        best = max(self.weights.values(), default=-math.inf)
        self.log_partition = best + math.log(sum(math.exp(w - best) for w in self.weights.values()) or 1)

    def probability(self, holds):
        return sum(math.exp(w - self.log_partition) for true, w in self.weights.items() if holds(true))

    def marginals(self):
        """Of each scored decision, and of each unscored one above some, where one of those holds."""
        found = {}
        for name, *of in self.decisions:
            below = {atom for atom in self.scores if list(atom[1:]) == of and name in self.ancestors(atom[0])}
            if below := {(name, *of)} if (name, *of) in self.scores else below:
                found[name, *of] = self.probability(lambda true, below=below: bool(true & below))
        return found


def marginals_of(result):
    entries = [((item["id"],), item) for item in result["items"]] + [(t["of"], t) for t in result.get("tuples", [])]
    return {(name, *of): chance for of, entry in entries for name, chance in entry["marginals"].items()}
