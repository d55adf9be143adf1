"""A first ontology for a data set, drafted from the labels in it. Every axiom holds of all of the gold labels."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from domiknows_lite.data.declared import DeclaredExample, Hierarchy
from domiknows_lite.data.example import BELOW, Example, Record, brief, describe
from domiknows_lite.data.parsing.label_cells import NO_LABEL, PATH_MARK, CellLabels, is_list, may_be_a_name
from domiknows_lite.ontology.model import MAX_CONCEPTS, THING, Axiom, Concept, Cover, Disjoint, HasA, IsA, Ontology
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.graphs import reachable

log = logging.getLogger(__name__)

MIN_EXPECTED_COOCCURRENCES = 5
"""Two labels that chance would put together this often, and that never are, are taken to be disjoint (p < 0.01)."""
MAX_COMPARED_SIBLINGS = 1000
MAX_NAME_CHARACTERS = 1000

_LEVEL_MARK = re.compile(r"(?<=\w)[-/:=](?=.)")
_PATH_STEP = re.compile(rf"(?<=[^\s<>:-])(?:\s*+(?:{PATH_MARK})\s*+|\s++/\s++)(?![=>]|[-+$\d.,]+[%kK]?$)(?=.)")
"""Unlike a hyphen, these marks are seldom part of a name, unless a number follows, as in `age > 30`."""
_CHUNK_TAG = re.compile(r"[BI]-")

Labels = frozenset[str]


def draft_ontology(examples: Iterable[Example], statistical: bool = True) -> Ontology:
    """A concept for each label, with the axioms that the examples' labels bear out.

    Without `statistical`, labels are not taken to be disjoint just because they never meet where others do.
    """
    counts = _LabelCounts()
    for example in _with_whole_cells(examples):
        counts.add(example)
    counts.note_missed()
    if not counts.arity:
        raise InputError("there are no labels to draft an ontology from", counts.file)
    _warn_of_split_names(counts)
    hierarchy = _hierarchy(counts)
    names = sorted(counts.arity, key=lambda name: (counts.arity[name], name))
    axioms: list[Axiom] = [IsA(name, up, counts.source[name]) for name in names for up in hierarchy.get(name, ())]
    for arity in sorted(counts.label_sets):
        axioms += _sibling_axioms(counts, arity, hierarchy, statistical)
    axioms += _signatures(counts, hierarchy)
    concepts = (Concept(name, _part_names(counts.arity[name]), source=counts.source[name]) for name in names)
    return Ontology(tuple(concepts), tuple(axioms))


def _with_whole_cells(examples: Iterable[Example]) -> Iterator[Example]:
    """`[deleted]` is a name in a file that has no lists, and `-` in one that has `+`. Such rows wait for its end."""
    waiting: list[tuple[Example, CellLabels]] = []
    has_lists = has_plus = False
    for example in examples:
        written = example.items[0].get("labels") if len(example.items) == 1 else None
        if isinstance(written, CellLabels):
            has_lists, has_plus = has_lists or any(map(is_list, written.cells)), has_plus or "+" in written.cells
            if any(map(may_be_a_name, written.cells)):
                waiting.append((example, written))
                continue
        yield example

    def whole(cell: str) -> str | None:
        return cell if may_be_a_name(cell) and (has_plus if cell == NO_LABEL else not has_lists) else None

    if not has_plus and (dash := next((one for one, written in waiting if NO_LABEL in written.cells), None)):
        log.warning(f"{dash.source}: `-` is read as no label. If it is one, declare it, and it will be read as that.")
    for example, written in waiting:
        example.items[0]["labels"] = written.reread(whole)
        yield example


class _LabelCounts:
    """What the examples show, as counts of distinct label sets, so that the examples need not be kept."""

    def __init__(self) -> None:
        self.file: Source | None = None
        self.arity: dict[str, int] = {}
        self.source: dict[str, Source] = {}
        self.declared: Hierarchy = {}
        self.labels: set[str] = set()
        """The names seen other than as an item's kind."""
        self.label_sets: dict[int, Counter[Labels]] = defaultdict(Counter)
        self.has_empty_labels = False
        """Whether some item is labelled as being nothing."""
        self.fillers: dict[tuple[str, int], set[Labels]] = defaultdict(set)
        """For each part of each relation, what the items in that part were."""
        self.with_commas: dict[str, tuple[Labels, Source]] = {}
        """The label cells that nothing but commas made into several labels."""
        self._last_declared: Hierarchy | None = None
        self._missed: dict[str, Source] = {}

    def add(self, example: Example) -> None:
        self.file = self.file or Source(example.source.file)
        if isinstance(example, DeclaredExample) and example.declared is not self._last_declared:
            self._last_declared = example.declared
            self.declared |= example.declared
            self.labels.update(example.declared)
            for name in example.declared:
                self.note(name, 0, example.source)
        truths = [self._true_labels(item, 0, example) for item in example.items]
        for arity, tuples in example.tuples.items():
            for entry, members in zip(tuples, example.members[arity].tolist(), strict=True):
                for relation in self._true_labels(entry, arity, example):
                    for position, member in enumerate(members):
                        if "labels" in example.items[member]:
                            self.fillers[relation, position].add(truths[member])
        for name in _names(example.record, "missed", example):
            self._missed.setdefault(name, example.source)

    def note_missed(self) -> None:
        """Add the labels seen only under `missed`. Their arity is unknown, so they are taken to be about one item."""
        for name, source in self._missed.items():
            self.note(name, self.arity.get(name, 0), source)
            self.labels.add(name)

    def _true_labels(self, entry: Record, arity: int, example: Example) -> Labels:
        labels = _names(entry, "labels", example)
        if isinstance(written := entry.get("labels"), CellLabels) and written.cells == (", ".join(labels),):
            self.with_commas.setdefault(written.cells[0], (frozenset(labels), example.source))
        self.has_empty_labels |= not arity and entry.get("labels") == []
        others = [name.removesuffix(BELOW) for name in _names(entry, "unknown", example)]
        others += [name for key in ("known", "scores") for name in _names(entry, key, example)]
        kind = [] if arity else _names(entry, "kind", example)
        for name in (*labels, *others, *kind):
            self.note(name, arity, example.source)
        self.labels.update(labels, others)
        known = entry.get("known")
        evidence = [name for name in known if known[name]] if isinstance(known, dict) else []
        truth = frozenset((*labels, *evidence, *kind)) - {THING}
        if truth:
            self.label_sets[arity][truth] += 1
        return truth

    def note(self, name: str, arity: int, source: Source) -> None:
        if name == THING or self.arity.get(name) == arity:
            return
        if name in self.arity:
            uses = [f"a tuple of {n}" if n else "an item" for n in (arity, self.arity[name])]
            message = f"`{name}` labels {uses[0]} here, and {uses[1]} at {self.source[name]}"
            raise InputError(message, source, "A concept has one number of parts. Give each use its own name.")
        if not name.strip() or len(name.splitlines()) > 1 or name[-1] in "\r\n" or len(name) > MAX_NAME_CHARACTERS:
            message = (
                f"{brief(name)} cannot name a concept: a name is one line of 1 to {MAX_NAME_CHARACTERS:,} characters"
            )
            raise InputError(message, source)
        if len(self.arity) >= MAX_CONCEPTS:
            hint = "Check that the labels come from the right column."
            raise InputError(f"there are more labels than the limit of {MAX_CONCEPTS:,} concepts", source, hint)
        self.arity[name], self.source[name] = arity, source


def _names(entry: Record, key: str, example: Example) -> list[str]:
    value = entry.get(key)
    if value is None:
        return []
    shape, wanted = {"kind": (str, "a name"), "known": (dict, "an object"), "scores": (dict, "an object")}.get(
        key, (list, "a list of names")
    )
    if isinstance(value, shape):
        names = [value] if key == "kind" else list(entry[key])
        if all(isinstance(name, str) for name in names):
            return names
    owner = "the example" if entry is example.record else describe(entry)
    raise example.error(f"`{key}` of {owner} must be {wanted}, not {brief(value)}")


def _warn_of_split_names(counts: _LabelCounts) -> None:
    company = Counter(name for labels in counts.label_sets.get(0, ()) for name in labels)
    for cell, (labels, source) in counts.with_commas.items():
        if len(labels) > 1 and all(company[name] == 1 for name in labels):
            log.warning(
                f"{source}: {brief(cell)} is read as {len(labels)} labels, which never occur apart."
                " If it is one name, declare it whole in their place, and such cells will be read as that."
            )
            return


def _hierarchy(counts: _LabelCounts) -> Hierarchy:
    """The hierarchy that the file declares or, where it declares none, the one that the names spell."""
    if counts.declared:
        return {
            name: [up for up in dict.fromkeys(ups) if THING not in (name, up)] for name, ups in counts.declared.items()
        }
    hierarchy: Hierarchy = {}
    for arity in sorted(set(counts.arity.values())):
        names = {name for name in counts.labels if counts.arity.get(name) == arity and not _CHUNK_TAG.match(name)}
        for child, parent in _parents_by_name(names, counts.label_sets.get(arity, ())).items():
            if parent != THING and counts.arity.get(parent, arity) == arity:
                counts.note(parent, arity, counts.source.get(child) or counts.file or Source(""))
                counts.labels.add(parent)
                hierarchy[child] = [parent]
    return hierarchy


def _prefixes(name: str) -> list[str]:
    """What may be above a name, nearest first. In `person-artist/author`, only the first mark parts the levels."""
    if steps := list(_PATH_STEP.finditer(name)):
        return [name[: step.start()] for step in reversed(steps)]
    marks = list(_LEVEL_MARK.finditer(name))
    return [name[: mark.start()] for mark in reversed(marks) if mark[0] == marks[0][0]]


def _parents_by_name(names: set[str], label_sets: Iterable[Labels]) -> dict[str, str]:
    """A prefix is a parent if it is a label, or begins a path, or if most names are built on shared prefixes."""
    prefixes = {name: _prefixes(name) for name in sorted(names)}
    uses = Counter(prefix for candidates in prefixes.values() for prefix in candidates)
    systematic = 2 * sum(bool(candidates) and uses[candidates[-1]] > 1 for candidates in prefixes.values()) > len(names)
    parents: dict[str, str] = {}
    pending, steps = list(prefixes), set[str]()
    for name in pending:
        candidates = _prefixes(name)
        fitting = (p for p in candidates if p in names or (systematic and (uses[p] > 1 or p == candidates[-1])))
        if _PATH_STEP.search(name):
            steps.update(candidates)
            parent = candidates[0]
        else:
            parent = "" if name in steps else next(fitting, "")
        if parent and name not in parents:
            parents[name] = parent
            pending.append(parent)
    # Where a file lists `web` beside `web-design` only some of the time, they are two labels and no hierarchy.
    beside: dict[str, set[bool]] = defaultdict(set)
    for labels in label_sets:
        for name in labels & parents.keys():
            beside[name].add(parents[name] in labels)
    return {name: parent for name, parent in parents.items() if len(beside[name]) < 2 or _PATH_STEP.search(name)}


def _closed(labels: Labels, hierarchy: Hierarchy) -> Labels:
    return frozenset(reachable(list(labels), hierarchy))


def _sibling_axioms(counts: _LabelCounts, arity: int, hierarchy: Hierarchy, statistical: bool) -> Iterator[Axiom]:
    """The siblings that never hold together and, in a declared tree, the classes at which no path stops."""
    closed: Counter[Labels] = Counter()
    for labels, count in counts.label_sets[arity].items():
        if decided := _closed(labels, hierarchy) & counts.labels:
            closed[decided] += count
    sets_with: dict[str, set[int]] = defaultdict(set)
    support: Counter[str] = Counter({THING: closed.total()})
    for place, (labels, count) in enumerate(closed.items()):
        for name in labels:
            sets_with[name].add(place)
            support[name] += count
    children: dict[str, list[str]] = defaultdict(list)
    for name in sorted(counts.labels):
        if counts.arity.get(name) == arity:
            for parent in hierarchy.get(name) or [THING]:
                children[parent].append(name)
    # Where nothing ever has two labels but for ancestors, that is the design of the data and needs no statistics.
    ends = [labels - {up for name in labels for up in hierarchy.get(name, ())} for labels in closed]
    one_each = all(len(lowest) == 1 for lowest in ends)
    stops = {name for lowest in ends for name in lowest} | ({THING} if counts.has_empty_labels else set())
    declares_levels = any(counts.declared.values())
    is_tree = all(len(parents) < 2 for parents in hierarchy.values())
    for parent, siblings in sorted(children.items()):
        if is_path := one_each and is_tree and bool(closed):
            groups = [[name for name in siblings if support[name] or name in counts.declared]]
        else:
            groups = _groups_beyond_chance(siblings, sets_with, support, support[parent]) if statistical else []
        yield from (Disjoint(tuple(sorted(group)), counts.source[min(group)]) for group in groups if len(group) > 1)
        if is_path and declares_levels and parent not in stops:
            yield from (IsA(name, THING, counts.source[name]) for name in siblings if parent == THING)  # a partition's
            yield Cover(parent, tuple(siblings), counts.source[siblings[0]])


def _groups_beyond_chance(
    siblings: list[str], sets_with: dict[str, set[int]], support: Counter[str], total: int
) -> list[list[str]]:
    def are_disjoint(one: str, other: str) -> bool:
        expected = support[one] * support[other] / total
        return expected >= MIN_EXPECTED_COOCCURRENCES and sets_with[one].isdisjoint(sets_with[other])

    groups: list[list[str]] = []
    for name in sorted(filter(support.get, siblings), key=lambda name: -support[name])[:MAX_COMPARED_SIBLINGS]:
        if group := next((group for group in groups if all(are_disjoint(name, other) for other in group)), None):
            group.append(name)
        else:
            groups.append([name])
    return groups


def _signatures(counts: _LabelCounts, hierarchy: Hierarchy) -> Iterator[HasA]:
    fillers: dict[tuple[str, int], set[Labels]] = defaultdict(set)
    for (relation, position), label_sets in counts.fillers.items():
        closed = {_closed(labels, hierarchy) for labels in label_sets}
        for name in reachable([relation], hierarchy):
            fillers[name, position] |= closed
    for (relation, position), label_sets in sorted(fillers.items()):
        if all(label_sets):
            yield HasA(relation, position, _covering(label_sets, counts, hierarchy), counts.source[relation])


def _covering(label_sets: set[Labels], counts: _LabelCounts, hierarchy: Hierarchy) -> tuple[str, ...]:
    """A greedy hitting set of the label sets. Ties go to the more specific concept, and labels go before kinds."""
    sets_with: dict[str, set[Labels]] = defaultdict(set)
    for labels in label_sets:
        for name in labels:
            sets_with[name].add(labels)
    useful = {name for name in sets_with if name in counts.labels}
    useful.update(name for labels in label_sets if labels.isdisjoint(counts.labels) for name in labels)
    chosen, left = [], set(label_sets)
    for name in sorted(useful, key=lambda n: (-len(sets_with[n]), -len(reachable([n], hierarchy)), n)):
        if not left.isdisjoint(sets_with[name]):
            chosen.append(name)
            left -= sets_with[name]
    return tuple(sorted(chosen))


def _part_names(arity: int) -> tuple[str, ...]:
    return ("head", "tail") if arity == 2 else tuple(f"part{place + 1}" for place in range(arity))
