"""The types and links that no best output needs, so that an ILP can do without them."""

from __future__ import annotations

import numpy as np

from domiknows_lite.methods.coreference.entities.inference.potentials import BARRED, Potentials

_ROUNDING = 1e-6


def possible_values(potentials: Potentials) -> np.ndarray:
    """A mask by mention, type and link. Some best output uses only the combinations that are true in it."""
    types, links = potentials.types, potentials.links
    alone = types.unary[:, :, None] + links.unary[:, None, :] + potentials.cross
    possible = alone > BARRED / 2
    if links.tied:
        possible &= _pages_worth_a_chain(potentials)[:, None, :]
    if not (types.tied and links.tied):
        return possible
    edges, everything = potentials.edges, np.arange(len(potentials.edges))
    by_type, by_link = types.agreeing(everything) + potentials.edge[:, None], links.agreeing(everything)
    on_loop = by_type[edges.loops, :, None] + by_link[edges.loops, None, :]
    regret = (alone + on_loop).max(axis=(1, 2), keepdims=True) - alone - on_loop
    edge, kind, link = np.nonzero(possible[edges.later] & possible[edges.earlier])
    later, earlier = (
        np.ravel_multi_index((end[edge], kind, link), alone.shape) for end in (edges.later, edges.earlier)
    )
    gains = by_type[edge, kind] + by_link[edge, link] - on_loop.take(later)
    # A mention can always take its own best values, at the price of its edge and those of its children.
    while True:
        live = possible.take(later) & possible.take(earlier) & (gains > 0) & (later != earlier)
        later, earlier, gains = later[live], earlier[live], gains[live]
        price = np.zeros(alone.size)
        np.maximum.at(price, later, gains)
        price += np.bincount(earlier, gains, alone.size)
        kept = possible & (price.reshape(alone.shape) - regret > -_ROUNDING)
        if (kept == possible).all():
            return possible
        possible = kept


def _pages_worth_a_chain(potentials: Potentials) -> np.ndarray:
    """A mask by mention and link: false where any chain with that mention and page scores more with no page."""
    links, cross = potentials.links, potentials.cross
    by_edge = (links.along[:, links.column] - links.along[:, :1])[links.context]
    gains = links.unary - links.unary[:, :1] + (cross - cross[:, :1]).max(axis=0)
    gains += np.maximum.reduceat(by_edge, potentials.edges.loops)
    return gains.clip(max=0) + gains.clip(min=0).sum(axis=0) > -_ROUNDING
