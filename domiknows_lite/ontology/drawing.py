"""The constraint graph as SVG: an outline of the concepts, lanes that link its rows, and a card for each relation.

Every concept has a row to itself, so no line crosses a name. The markup has no ids and no style sheet, and so can be
inlined in any page.
"""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from html import escape

from domiknows_lite.ontology.graph import ConstraintGraph
from domiknows_lite.ontology.model import THING, Acyclic, Cover, Disjoint, IsA, Rule, partition_axioms
from domiknows_lite.ontology.outline import OutlineLink, OutlineRow, links, outline
from domiknows_lite.ontology.text import axiom_text, choice_text, quoted
from domiknows_lite.util.errors import counted, listing
from domiknows_lite.util.text import clipped, printable

MAX_CARDS = 60
MAX_RULES = 12

_INK, _MUTED, _GUIDE = "#1f2933", "#66727f", "#dde2e8"
_COLOURS = {"is-a": "#7b8794", "has-a": "#7c5cbf", "disjoint": "#d9730d", "cover": "#14876b", "never": "#c62828"}
_COLOURS["choice"] = "#1d6fd1"
_CONCEPT, _RELATION, _NEVER = ("#e8f1fb", "#5b93cf"), ("#f3effb", "#7c5cbf"), ("#fdeaea", "#c62828")
_MARGIN, _INDENT, _LANE, _LINE, _CARD_GAP, _CURVE = 24, 26, 15, 18, 12, 120
_LEGEND = (
    ("is-a", "is-a"),
    ("has-a", "has-a"),
    ("disjoint", "at most one of"),
    ("cover", "the square implies a dot"),
    ("choice", "the square chooses one dot"),
    ("never", "can never hold"),
)


@dataclass(frozen=True, slots=True)
class _Card:
    name: str
    lines: list[tuple[str, list[str]]]
    """Each line's text, and the concepts that it points to."""

    @property
    def height(self) -> int:
        return _LINE * (len(self.lines) + 1) + 12


def graph_svg(graph: ConstraintGraph) -> str:
    """An `<svg>` element that draws the graph. What does not fit is named in a note below it."""
    return _Drawing(graph).svg()


class _Drawing:
    def __init__(self, graph: ConstraintGraph) -> None:
        self.graph, self.ontology = graph, graph.ontology
        self.unsatisfiable = set(graph.unsatisfiable)
        self.rows = outline(graph)
        self.links, self.unplaced = links(graph, self.rows)
        self.in_cards: set[str] = set()
        """The members of choices that their relation's card lists, and that need no card of their own."""
        self.cards = self._cards()
        self.background: list[str] = []
        self.marks: list[str] = []
        self.right = 0.0
        cards_height = sum(card.height + _CARD_GAP for card in self.cards)
        self.row_height = 26 if len(self.rows) <= 30 else 19
        self.pitch = min(
            max(self.row_height + (12 if len(self.rows) <= 30 else 4), cards_height // (len(self.rows) or 1)), 84
        )
        self.top = _MARGIN + 66
        self.y = {row.name: self.top + self.pitch * (number + 0.5) for number, row in enumerate(self.rows)}
        self.ends = {row.name: self._left(row) + _width(self._caption(row)) + 20 for row in self.rows}
        self.lanes_left = max(self.ends.values(), default=0) + 24

    def svg(self) -> str:
        self._heading()
        by_name = {row.name: row for row in self.rows}
        for row in self.rows:
            self._row(row, by_name[row.parent] if row.parent else None)
        for link in self.links:
            self._link(link)
        bottom = self._notes(max(self.top + self.pitch * len(self.rows), self._relations()) + 14)
        width, height = round(self.right + _MARGIN), round(bottom + _MARGIN)
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            'role="img" aria-label="Constraint graph" font-family="Helvetica, Arial, sans-serif" font-size="13">'
        )
        backdrop = f'<rect width="{width}" height="{height}" fill="#fff"/>'
        return "\n".join([opening, backdrop, *self.background, *self.marks, "</svg>\n"])

    def _heading(self) -> None:
        relations = sum(bool(concept.parts) for concept in self.ontology.concepts)
        title = f"{counted(len(self.ontology.concepts) - relations, 'concept')}, {counted(relations, 'relation')}"
        self._text(_MARGIN, _MARGIN + 8, title, bold=True)
        used = {"is-a", "has-a", *(link.kind for link in self.links), *(["never"] if self.unsatisfiable else [])}
        x, y = float(_MARGIN), _MARGIN + 36
        for kind, meaning in (entry for entry in _LEGEND if entry[0] in used):
            if kind == "never":
                self._box(x, y - 7, 26, 14, _NEVER, 7)
            else:
                self._path(f"M{x:.0f} {y}h26", _COLOURS[kind])
                self._end(kind, x + 2, y, first=True, direction="left")
                self._end(kind, x + 24, y, first=False, direction="left")
            self._text(x + 34, y, meaning, _MUTED)
            x += _width(meaning) + 54

    def _left(self, row: OutlineRow) -> int:
        return _MARGIN + _INDENT * row.depth

    def _caption(self, row: OutlineRow) -> str:
        return self._name(row.name) + (f"  +{row.hidden_children:,} below" if row.hidden_children else "")

    def _name(self, name: str) -> str:
        return ("∅ " if name in self.unsatisfiable else "") + clipped(self.ontology.shown(name), 44)

    def _row(self, row: OutlineRow, parent: OutlineRow | None) -> None:
        x, y = self._left(row), self.y[row.name]
        if parent:
            trunk, under = self._left(parent) + 13, self.y[parent.name] + self.row_height / 2
            self._path(f"M{x} {y:.0f}H{trunk + 5}q-5 0 -5 -5V{under:.0f}", _COLOURS["is-a"])
            if self.pitch - self.row_height > 8:
                self._arrow(trunk, under, "up", _COLOURS["is-a"])
        colours = _NEVER if row.name in self.unsatisfiable else _CONCEPT
        self.marks.append(f"<g><title>{_escaped(row.name)}</title>")
        self._box(x, y - self.row_height / 2, self.ends[row.name] - x, self.row_height, colours, self.row_height / 2)
        self._text((x + self.ends[row.name]) / 2, y, self._caption(row), centred=True)
        self.marks.append("</g>")

    def _link(self, link: OutlineLink) -> None:
        x, ys = self.lanes_left + _LANE * link.lane, [self.y[name] for name in link.names]
        for name, y in zip(link.names, ys, strict=True):
            self.background.insert(0, f'<path d="M{self.ends[name]:.0f} {y:.0f}H{x:.0f}" stroke="{_GUIDE}"/>')
        self.marks.append(f"<g><title>{link.kind}: {_escaped(listing(map(self.ontology.shown, link.names)))}</title>")
        self.marks.append(
            f'<path d="M{x:.0f} {min(ys):.0f}V{max(ys):.0f}" stroke="{_COLOURS[link.kind]}" stroke-width="1.6"/>'
        )
        for number, y in enumerate(ys):
            self._end(link.kind, x, y, first=not number, direction="up" if ys[0] < ys[-1] else "down")
        self.marks.append("</g>")
        self.right = max(self.right, x)

    def _end(self, kind: str, x: float, y: float, first: bool, direction: str) -> None:
        colour = _COLOURS[kind]
        if first and kind in ("is-a", "has-a"):
            self._arrow(x - 3 * (direction == "left"), y + {"up": -3, "down": 3}.get(direction, 0), direction, colour)
        elif first and kind in ("cover", "choice"):
            self.marks.append(f'<rect x="{x - 4.5:.1f}" y="{y - 4.5:.1f}" width="9" height="9" fill="{colour}"/>')
        else:
            radius = 2.5 if kind in ("is-a", "has-a") else 4
            self.marks.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius}" fill="{colour}"/>')

    def _cards(self) -> list[_Card]:
        axioms = dict.fromkeys(self.ontology.axioms)
        facts: dict[str, list[str]] = defaultdict(list)
        for choice in self.ontology.choices:
            facts[choice.parent].append(
                f"choice {clipped(choice.name, 20)}: {listing(map(self._name, choice.members), 3)}"
            )
            for axiom in partition_axioms(choice.parent, choice.members, choice.source):
                axioms.pop(axiom, None)
        edges = self.graph.graph.edges(data="axiom")
        notable = {name for *ends, axiom in edges if axiom in axioms for name in ends} | self.unsatisfiable | {*facts}
        notable |= {axiom.relation for axiom in axioms if isinstance(axiom, Acyclic)}
        self.in_cards = {name for name in self.ontology.choice_of if self.ontology.arity(name)} - notable
        relations = [c for c in self.ontology.concepts if c.parts and c.name not in self.in_cards][:MAX_CARDS]
        for name in (relation.name for relation in relations if relation.name in self.ontology.choice_of):
            facts[name].insert(0, f"a member of {self.ontology.choice_of[name].name}")
        for axiom in axioms:
            match axiom:
                case Acyclic(name):
                    facts[name].insert(0, "acyclic")
                case IsA(child, parent):
                    facts[child].append(f"is-a {self._name(parent)}")
                case Cover(parent, members):
                    facts[parent].append(f"is one of {listing(map(self._name, members), 3)}")
                case Disjoint(concepts) if concepts and self.ontology.arity(concepts[0]):
                    for name in {*concepts} & {relation.name for relation in relations}:
                        facts[name].append(f"excludes {listing((self._name(n) for n in concepts if n != name), 3)}")
        cards = []
        for relation in relations:
            lines: list[tuple[str, list[str]]] = []
            for position, part in enumerate(relation.parts):
                has_a = [
                    a for a in self.graph.parts(relation.name) if a.position == position and THING not in a.concepts
                ]
                options = dict.fromkeys(" | ".join(map(self._name, axiom.concepts)) for axiom in has_a)
                joined = " and ".join(f"({o})" if " | " in o and len(options) > 1 else o for o in options)
                targets = [name for axiom in has_a if axiom.relation == relation.name for name in axiom.concepts]
                lines.append((f"{part}: {joined or THING}", targets))
            shown = facts[relation.name]
            shown = shown if len(shown) <= 4 else [*shown[:3], f"and {len(shown) - 3:,} more"]
            cards.append(_Card(relation.name, lines + [(fact, []) for fact in shown]))
        return cards

    def _relations(self) -> float:
        """Draw each card level with the concepts that it points to, as far as the others leave room."""

        def level(card: _Card) -> float:
            ys = [self.y[name] for _, targets in card.lines for name in targets if name in self.y]
            return sum(ys) / len(ys) if ys else self.top + self.pitch * len(self.rows)

        edge = self.lanes_left + _LANE * max((link.lane + 1 for link in self.links), default=0)
        x, y = edge + _CURVE, float(self.top)
        texts = [text for card in self.cards for text in (self._name(card.name), *(line for line, _ in card.lines))]
        width = max((_width(clipped(text, 60)) for text in texts), default=0) + 34
        needed = sum(card.height + _CARD_GAP for card in self.cards)
        for card in sorted(self.cards, key=level):
            y = max(y, min(level(card) - card.height / 2, self.top + self.pitch * len(self.rows) - needed))
            self._box(x, y, width, card.height, _NEVER if card.name in self.unsatisfiable else _RELATION, 8)
            self._text(x + 14, y + 15, self._name(card.name), bold=True)
            for number, (line, targets) in enumerate(card.lines, 1):
                port = y + 15 + _LINE * number
                self._text(x + 14, port, clipped(line, 60), _MUTED, tip=line)
                for name in (name for name in dict.fromkeys(targets) if name in self.y):
                    middle, end = edge + _CURVE / 2, self.y[name]
                    curve = f"M{x:.0f} {port:.0f}C{middle:.0f} {port:.0f} {middle:.0f} {end:.0f} {edge:.0f} {end:.0f}"
                    self._path(f"{curve}H{self.ends[name] + 4:.0f}", "#a892d6")
                    self._arrow(self.ends[name] + 1, end, "left", _COLOURS["has-a"])
                    self._end("has-a", x, port, first=False, direction="left")
            y += card.height + _CARD_GAP
            needed -= card.height + _CARD_GAP
        return y

    def _notes(self, y: float) -> float:
        """Under the drawing, in words, all that it does not show."""
        rules = [axiom for axiom in dict.fromkeys(self.ontology.axioms) if isinstance(axiom, Rule)]
        drawn = {*self.y, *(card.name for card in self.cards)}
        drawn |= {name for name in self.in_cards if self.ontology.choice_of[name].parent in drawn}
        undrawn = sum(concept.name not in drawn for concept in self.ontology.concepts)
        choices, values = self.ontology.choices, list(self.ontology.values.values())
        lines = [choice_text(choice, lambda name: quoted(self.ontology.shown(name))) for choice in choices[:MAX_RULES]]
        lines += [axiom_text(value, self.ontology) for value in values[:MAX_RULES]]
        lines += [axiom_text(rule, self.ontology) for rule in rules[:MAX_RULES]]
        totals = {"choice": len(choices), "value": len(values), "rule": len(rules)}
        left_out = [
            *([f"{counted(undrawn, 'concept')} with their axioms"] if undrawn else []),
            *([counted(self.unplaced, "link")] if self.unplaced else []),
            *(counted(total - MAX_RULES, f"more {noun}") for noun, total in totals.items() if total > MAX_RULES),
        ]
        if left_out:
            lines.append(f"Not drawn: {listing(left_out)}. `export --to kb` lists everything.")
        if unseen := [name for name in self.graph.unsatisfiable if name not in drawn]:
            lines.append(f"Not drawn, and can never hold: {listing(map(self.ontology.shown, unseen), 4)}.")
        for line in lines:
            y += _LINE
            self._text(_MARGIN, y, clipped(line, 130), _MUTED, tip=line)
        return y if lines else y - 20

    def _box(self, x: float, y: float, width: float, height: float, colours: tuple[str, str], radius: float) -> None:
        self.marks.append(
            f'<rect x="{x:.0f}" y="{y:.1f}" width="{width:.0f}" height="{height}" rx="{radius}" '
            f'fill="{colours[0]}" stroke="{colours[1]}"/>'
        )
        self.right = max(self.right, x + width)

    def _path(self, steps: str, colour: str) -> None:
        self.background.append(f'<path d="{steps}" fill="none" stroke="{colour}" stroke-width="1.3"/>')

    def _arrow(self, x: float, y: float, direction: str, colour: str) -> None:
        barbs = {"left": "l8 -4v8z", "up": "l-4 8h8z", "down": "l-4 -8h8z"}[direction]
        self.marks.append(f'<path d="M{x:.0f} {y:.0f}{barbs}" fill="{colour}"/>')

    def _text(
        self,
        x: float,
        y: float,
        text: str,
        colour: str = _INK,
        bold: bool = False,
        centred: bool = False,
        tip: str = "",
    ) -> None:
        style = ' font-weight="bold"' * bold + ' text-anchor="middle"' * centred
        title = f"<title>{_escaped(tip)}</title>" if tip and tip != text else ""
        self.marks.append(f'<text x="{x:.0f}" y="{y + 4.5:.1f}" fill="{colour}"{style}>{_escaped(text)}{title}</text>')
        self.right = max(self.right, x + _width(text) * (0.5 if centred else 1))


def _width(text: str) -> float:
    """A generous guess in pixels, as the viewer's font is unknown."""

    def advance(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@":
            return 13
        return 4 if character in " fijlrt.,:;|'()I-" else 9.4 if character.isupper() else 7.4

    return sum(map(advance, text))


def _escaped(text: str) -> str:
    return escape(printable(text))
