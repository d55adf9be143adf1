"""Masks and glyphs, as PNG images inside the page."""

from __future__ import annotations

import base64
import struct
import zlib
from typing import Any

import numpy as np

from domiknows_lite.learning.metrics.counts import VIEWS
from domiknows_lite.report.markup import Content, Markup, tag
from domiknows_lite.report.parts import note

_Record = dict[str, Any]

_BACKGROUND, _FOREGROUND, _EXTRA, _MISSED = "#eef1f4", "#1f2933", "#e8750a", "#7fb8ee"
_CLASSES = (
    "#1f66b0",
    "#e8750a",
    "#14876b",
    "#b0306a",
    "#7c5cbf",
    "#d9b514",
    "#7fb8ee",
    "#6b4a2b",
    "#8fce7a",
    "#1f2933",
)
_GLYPH_HEIGHT = 64


def mask_pictures(masks: _Record) -> Content:
    """An image beside its gold, local and inferred masks. Colours mark the concepts or, with only one, the mistakes."""
    names, gold = masks["concepts"], _array(masks["gold"])
    if len(names) == 1:
        legend = {names[0]: _FOREGROUND, "wrongly added": _EXTRA, "missed": _MISSED}
        palette = _colours([_BACKGROUND, _MISSED, _EXTRA, _FOREGROUND])
        pixels = {view: palette[2 * _array(masks[view]) + gold] for view in ("gold", *VIEWS)}
    else:
        legend = {name: _CLASSES[place % len(_CLASSES)] for place, name in enumerate(names)}
        palette = _colours([_BACKGROUND, *(_CLASSES[place % len(_CLASSES)] for place in range(len(names)))])
        pixels = {view: palette[_array(masks[view])] for view in ("gold", *VIEWS)}
    panels = ({"image": _array(masks["image"])} if masks["image"] else {}) | pixels
    captions = {view: f"{view}, IoU {masks['iou'][view]:.2f}" for view in VIEWS}
    figures = (
        tag("figure", _image(panel, name), tag("figcaption", captions.get(name, name)))
        for name, panel in panels.items()
    )
    keys = (tag("span", _swatch(colour), name) for name, colour in legend.items())
    return tag("div", figures, class_="masks"), tag("p", keys, class_="legend")


def glyph_pictures(word: _Record) -> Content:
    """A table of a word's letter images, each above its gold, local and inferred labels."""

    def picture(place: int, pixels: np.ndarray) -> Markup:
        width = _GLYPH_HEIGHT * pixels.shape[1] / pixels.shape[0]
        return tag("td", _image(pixels, f"item {place + 1}", width=width, height=_GLYPH_HEIGHT))

    def answer(glyph: _Record, view: str) -> Markup:
        text = ", ".join(glyph[view]) or "–"
        return tag("td", text if glyph[view] == glyph["gold"] else tag("mark", text, title="wrong"))

    glyphs = word["items"]
    pictures = tag("tr", tag("td"), (picture(place, _array(glyph["image"])) for place, glyph in enumerate(glyphs)))
    answers = (
        tag("tr", tag("th", view, scope="row"), (answer(glyph, view) for glyph in glyphs)) for view in ("gold", *VIEWS)
    )
    cut = note(f"The first {len(glyphs)} of {word['length']:,} items.") if len(glyphs) < word["length"] else None
    return tag("div", tag("table", tag("tbody", pictures, answers), class_="glyphs"), class_="scroll"), cut


def png(pixels: np.ndarray) -> bytes:
    """A PNG file of a uint8 array of shape (rows, columns, 3)."""

    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    rows, columns, _ = pixels.shape
    header = struct.pack(">IIBBBBB", columns, rows, 8, 2, 0, 0, 0)
    unfiltered = np.pad(pixels.reshape(rows, -1), ((0, 0), (1, 0))).tobytes()
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(unfiltered)) + chunk(b"IEND", b"")
    )


def _array(raster: _Record) -> np.ndarray:
    return np.frombuffer(base64.b64decode(raster["bytes"]), np.uint8).reshape(raster["shape"])


def _colours(names: list[str]) -> np.ndarray:
    return np.array([list(bytes.fromhex(name[1:])) for name in names], np.uint8)


def _image(pixels: np.ndarray, label: str, **size: float) -> Markup:
    rows, columns, _ = pixels.shape
    image = tag(
        "image", href=f"data:image/png;base64,{base64.b64encode(png(pixels)).decode()}", width=columns, height=rows
    )
    return tag("svg", image, viewBox=f"0 0 {columns} {rows}", role="img", aria_label=label, class_="pixels", **size)


def _swatch(colour: str) -> Markup:
    return tag("svg", tag("rect", width=11, height=11, fill=colour), width=11, height=11, aria_hidden="true")
