"""Estimates a count by sequential Monte Carlo (Del Moral, Doucet and Jasra, 2006).

Particles start as independent variables. Breaking a constraint costs more and more, and after each rise they are
resampled and take a Gibbs sweep. Populations that never mix give the standard error.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from domiknows_lite.inference.circuits.circuit import ZERO
from domiknows_lite.inference.circuits.compiler import Remainder, Theory, compile_theory
from domiknows_lite.inference.circuits.gates import (
    FALSE,
    TRUE,
    Formula,
    Gate,
    NoCycle,
    Soft,
    atoms_of,
    negation,
    substituted,
)
from domiknows_lite.inference.circuits.semirings import draw
from domiknows_lite.inference.circuits.variables import NONE


class Effort(NamedTuple):
    populations: int
    least_particles: int
    """Of each population."""
    most_particles: int
    kept_share: float
    """The effective sample size that one rise may leave, as a share of the particles."""
    least_rise: float


THOROUGH, QUICK = Effort(8, 24, 256, 0.9, 0.04), Effort(1, 24, 24, 0.5, 0.5)
_WORK = 2_000_000
"""Entries of the rows times particles."""
_MOST_CUT_ROUNDS = 4
_STEPS_TO_COMPLETE = 20_000
"""For finding the hidden atoms of one particle."""


class Particles(NamedTuple):
    """`labels` is by atom, population and particle, and the logarithms of the `weights` by the last two."""

    atoms: list[int]
    labels: np.ndarray
    penalties: np.ndarray
    log_weights: np.ndarray


class _Rows:
    """A component as rows `matrix @ y >= bound`. An inner gate gets an atom that equals it, so nothing counts twice."""

    def __init__(self, remainder: Remainder) -> None:
        component, hidden = remainder.component, remainder.hidden
        domains = [domain for variable, domain in component.domains.items() if variable not in hidden]
        self.atoms = [atom for domain in domains for atom in domain if atom != NONE]
        self._place = {atom: place for place, atom in enumerate(self.atoms)}
        self.domains = [[self._place.get(value, NONE) for value in domain] for domain in domains]
        self.size, self.penalties = len(self.atoms), dict[int, float]()
        self.entries: list[tuple[int, int, float]] = []
        self.bounds: list[float] = []
        self.with_hidden, self.acyclic = [], []
        for constraint, scope in zip(component.constraints, component.scopes, strict=True):
            if not hidden.isdisjoint(scope):
                self.with_hidden.append(constraint)
            elif isinstance(constraint, NoCycle):
                self.acyclic.append(constraint)
            elif isinstance(constraint, Soft):
                self.penalties[self._equal_atom(negation(constraint.formula))] = constraint.weight
            else:
                self.require(constraint)  # type: ignore[arg-type]

    def _sum(self, formula: Formula) -> tuple[dict[int, int], int]:
        """The weights and the bound of a gate or a literal."""
        gate = formula if isinstance(formula, Gate) else Gate(((formula, 1),), 1)
        weights, bound = defaultdict[int, int](int), gate.bound
        for term, weight in gate.terms:
            if isinstance(term, Gate):
                weights[self._equal_atom(term)] += weight
                continue
            bound -= weight * (term & 1)
            if term >> 1 in self._place:  # any other atom is never true
                weights[self._place[term >> 1]] += -weight if term & 1 else weight
        return weights, bound

    def _add(self, weights: dict[int, int], bound: int, sign: int = 1) -> None:
        unit = sum(map(abs, weights.values())) / len(weights) if any(weights.values()) else 1
        self.entries += [(len(self.bounds), atom, sign * weight / unit) for atom, weight in weights.items() if weight]
        self.bounds.append((sign * bound - 1e-3) / unit)

    def require(self, formula: Formula) -> None:
        weights, bound = self._sum(formula)
        self._add(weights, bound)
        if isinstance(formula, Gate) and formula.exact:
            self._add(weights, bound, -1)

    def _equal_atom(self, formula: Formula) -> int:
        if isinstance(formula, Gate) and formula.exact:
            formula = negation(negation(formula))  # two inequalities
        weights, bound = self._sum(formula)
        atom, self.size = self.size, self.size + 1
        self.domains.append([NONE, atom])
        least, most = sum(min(w, 0) for w in weights.values()), sum(max(w, 0) for w in weights.values())
        self._add(weights | {atom: min(least - bound, 0)}, min(least, bound))
        self._add(weights | {atom: min(bound - 1 - most, 0)}, bound - 1, -1)
        return atom


class _Colour(NamedTuple):
    """Variables that share no row, and so are drawn together. `values` is by value and variable."""

    values: np.ndarray
    rows: np.ndarray
    matrix: csr_array
    """These rows by these values."""
    entry_rows: np.ndarray
    by_value: csr_array
    """Adds up the matrix's entries by their column."""


class Annealer:
    def __init__(self, remainder: Remainder) -> None:
        self._remainder, self._rows = remainder, _Rows(remainder)
        self._prepare()

    def _prepare(self) -> None:
        rows = self._rows
        row, atom, weight = np.array(rows.entries).reshape(-1, 3).T
        # The last column is empty, and stands for `NONE`.
        self._matrix = csr_array((weight, (row.astype(int), atom.astype(int))), (len(rows.bounds), rows.size + 1))
        by_column, taken, alike = self._matrix.tocsc(), [0] * len(rows.bounds), defaultdict(list)
        for domain in rows.domains:
            ends = (by_column.indptr[value : value + 2] for value in domain if value != NONE)
            touched, used = [r for a, b in ends for r in by_column.indices[a:b].tolist()], 0
            for place in touched:
                used |= taken[place]
            colour = ~used & (used + 1)
            for place in touched:
                taken[place] |= colour
            alike[colour, len(domain)].append(domain)
        self._colours = []
        for domains in alike.values():
            matrix = by_column[:, (values := np.array(domains).T).ravel()].tocsr()
            matrix = matrix[touched_rows := np.flatnonzero(np.diff(matrix.indptr))]
            by_value = csr_array(
                (np.ones(matrix.nnz), (matrix.indices, np.arange(matrix.nnz))), (values.size, matrix.nnz)
            )
            self._colours.append(_Colour(values, touched_rows, matrix, matrix.tocoo().row, by_value))

    def particles(self, gains: np.ndarray, effort: Effort, generator: np.random.Generator) -> Particles:
        """`gains` is by the atoms of the example. A particle that is not valid weighs nothing."""
        rows, inputs = self._rows, self._remainder.inputs
        own_gains = np.zeros(rows.size + 1)
        own_gains[: len(rows.atoms)] = [gains[inputs.get(atom, [])].sum() for atom in rows.atoms]
        own_gains[list(rows.penalties)] = [-weight for weight in rows.penalties.values()]
        for _ in range(_MOST_CUT_ROUNDS):
            labels, log_weights = self._anneal(own_gains, effort, generator)
            alive = np.flatnonzero(log_weights > -np.inf)
            distinct, which = np.unique(labels[: len(rows.atoms), alive], axis=1, return_inverse=True)
            cycles, valid = self._check(distinct)
            log_weights[alive[~valid[which.ravel()]]] = -np.inf
            if not cycles or (log_weights > -np.inf).mean() > 0.3:
                break
            for cycle in sorted(cycles):
                rows.require(Gate(tuple((literal ^ 1, 1) for literal in cycle), 1))
            self._prepare()
        penalties = -own_gains[len(rows.atoms) :] @ labels[len(rows.atoms) :]
        shape = effort.populations, -1
        labels = labels[: len(rows.atoms)].reshape(len(rows.atoms), effort.populations, len(log_weights) // shape[0])
        return Particles(rows.atoms, labels, penalties.reshape(shape), log_weights.reshape(shape))

    def _anneal(
        self, gains: np.ndarray, effort: Effort, generator: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        each = int(np.clip(_WORK // (effort.populations * (self._matrix.nnz + len(gains))), *effort[1:3]))
        count, bounds = effort.populations * each, np.array(self._rows.bounds)[:, None]
        labels, slack, cost = np.zeros((len(gains), count), bool), -bounds.repeat(count, axis=1), 0.0
        log_totals = np.full(effort.populations, sum(logsumexp(gains[c.values], axis=0).sum() for c in self._colours))
        while True:
            self._sweep(labels, slack, gains, cost, generator)
            broken = -slack.clip(max=0).sum(axis=0).reshape(effort.populations, each)
            if (broken == 0).mean() > 0.95 or cost > 1e4:
                return labels, np.where(broken == 0, log_totals[:, None], -np.inf).ravel()
            cost += (rise := _rise(broken, cost, effort))
            log_totals += logsumexp(-rise * broken, axis=1) - np.log(each)
            kept = _resampled(-rise * broken, generator)
            labels, slack = labels.take(kept, axis=1), slack.take(kept, axis=1)

    def _sweep(
        self, labels: np.ndarray, slack: np.ndarray, gains: np.ndarray, cost: float, generator: np.random.Generator
    ) -> None:
        for values, rows, matrix, entry_rows, by_value in self._colours:
            labels[NONE] = False
            without = slack[rows] - matrix @ labels[values.ravel()]
            before = without[entry_rows]
            change = np.minimum(before + matrix.data[:, None], 0) - np.minimum(before, 0)
            logits = gains[values][..., None] + cost * (by_value @ change).reshape(*values.shape, -1)
            labels[values] = drawn = draw(np.exp(logits - logits.max(axis=0)), logits.shape[1:], generator)
            slack[rows] = without + matrix @ drawn.reshape(values.size, -1)

    def _check(self, labels: np.ndarray) -> tuple[set[tuple[int, ...]], np.ndarray]:
        """Of what the rows leave out: the cycles in these labellings, and whether each is valid."""
        rows, cycles, valid = self._rows, set(), np.ones(labels.shape[1], bool)
        read = set[int]().union(*map(atoms_of, rows.with_hidden))
        hidden = read & self._remainder.hidden
        domains = self._remainder.component.domains
        needed = [2 * atom + (domains[atom] == [NONE]) for atom in hidden if len(domains[atom]) == 1]
        for place, column in enumerate(labels.T if rows.acyclic or rows.with_hidden else ()):
            true = {rows.atoms[n] for n in column.nonzero()[0].tolist()}
            for acyclic in rows.acyclic:
                arcs = {arc[1:]: arc[0] for arc in acyclic.arcs if arc[0] == TRUE or arc[0] >> 1 in true}
                for _, cycle in zip(range(20), nx.simple_cycles(nx.DiGraph(list(arcs))), strict=False):
                    literals = map(arcs.__getitem__, nx.utils.pairwise(cycle, cyclic=True))
                    cycles.add(tuple(sorted(literal for literal in literals if literal != TRUE)))
                    valid[place] = False
            if rows.with_hidden and valid[place]:
                values = {atom: TRUE if atom in true else FALSE for atom in read - hidden}
                theory = Theory([*needed, *(substituted(one, values) for one in rows.with_hidden)], (), hidden)
                left = compile_theory(theory, _STEPS_TO_COMPLETE)
                valid[place] = left.circuit.roots[0] != ZERO and not left.remainders
        return cycles, valid


def _rise(broken: np.ndarray, cost: float, effort: Effort) -> float:
    """The largest that leaves enough particles in effect. It is bounded, so that they have time to move."""
    least = effort.least_rise * max(1, cost / 2)
    for rise in least * 1.5 ** np.arange(6, 0, -1):
        weights = np.exp(-rise * (broken - broken.min(axis=1, keepdims=True)))
        if (
            rise <= max(2, cost / 2)
            and (weights.mean(axis=1) ** 2 / (weights**2).mean(axis=1)).mean() >= effort.kept_share
        ):
            return rise
    return least


def _resampled(log_weights: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Systematic resampling within each population: the places of the particles that go on."""
    populations, each = log_weights.shape
    totals = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    passed = np.ceil(each * totals / totals[:, -1:] - generator.random((populations, 1))).clip(0, each).astype(int)
    return np.arange(log_weights.size).repeat(np.diff(passed, prepend=0, axis=1).ravel())
