"""What a user would write for each classical structure. Each takes the logits and returns the best total gain."""

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow


def bio_crf(types):
    """pytorch-crf, with transitions that only forbid. The tags are O, then B and I of each type."""
    import torch
    from torchcrf import CRF

    crf, tags = CRF(1 + 2 * types, batch_first=True).requires_grad_(False), torch.arange(1 + 2 * types)
    inside = (tags > 0) & (tags % 2 == 0)
    crf.transitions[:] = -1e4 * (inside & (tags[:, None] != tags) & (tags[:, None] != tags - 1))
    crf.start_transitions[:], crf.end_transitions[:] = -1e4 * inside, 0
    return crf


def matching(gains, perfect):
    """An item is not matched with itself."""
    weights = gains.copy() if perfect else np.maximum(gains, 0)
    np.fill_diagonal(weights, -np.inf if perfect else 0)
    return weights[linear_sum_assignment(weights, maximize=True)].sum()


def closure(gains, children, parents):
    """One minimum cut, with the gains rounded to SciPy's integers."""
    size, units = len(gains), np.rint(np.abs(gains) * 1e6).astype(np.int32)
    nodes, source, sink = np.arange(size), size, size + 1
    tails = np.concatenate([children, np.where(gains > 0, source, nodes)]).astype(np.int32)
    heads = np.concatenate([parents, np.where(gains > 0, nodes, sink)]).astype(np.int32)
    graph = csr_array((np.append(np.full(len(children), 2**30, np.int32), units), (tails, heads)), (size + 2,) * 2)
    room = graph - maximum_flow(graph, source, sink).flow
    return gains[breadth_first_order(room > 0, source, return_predecessors=False)[1:]].sum()


def arborescence(arcs, roots):
    """A large cost on the arcs from the root leaves just one of them."""
    size, graph = len(arcs), nx.DiGraph()
    graph.add_weighted_edges_from((h, d, arcs[h, d]) for h in range(size) for d in range(size) if h != d)
    graph.add_weighted_edges_from(("root", d, roots[d] - 1e4) for d in range(size))
    return sum(roots[d] if h == "root" else arcs[h, d] for h, d in nx.maximum_spanning_arborescence(graph).edges)


def spans(gains, starts, ends, words):
    """NumPy picks each span's type and drops those that do not gain; a loop over the rest does the recurrence."""
    useful = np.flatnonzero(gains > 0)
    useful = useful[ends[useful].argsort(kind="stable")]
    best, last, done = [0.0] * (words + 1), [-1] * (words + 1), 0
    for span, start, end, gain in zip(
        *(a.tolist() for a in (useful, starts[useful], ends[useful], gains[useful])), strict=True
    ):
        while done < end:
            best[done + 1], done = best[done], done + 1
        if best[start] + gain > best[end]:
            best[end], last[end] = best[start] + gain, span
    chosen = []
    while done:
        chosen += [last[done]] * (last[done] >= 0)
        done = starts[last[done]] if last[done] >= 0 else done - 1
    return gains[chosen].sum()
