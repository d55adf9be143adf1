"""`dk.Likelihood`, forward and backward, beside torch written for each task. Both must give the same loss and gradient.

    python benchmarks/counting.py [addition trees bio scaling deepproblog]

`bio` also times pytorch-crf, and `deepproblog` needs `pip install --no-deps deepproblog problog pysdd`. Times are the
processor's, on one thread, for a batch of 64, and include the layout of the batch but not the first call's compiling.
"""

import itertools
import random
import sys
import time
from unittest import mock

import torch
from timing import cpu_fastest, note, show
from torch.nn.functional import one_hot, softplus

import domiknows_lite as dk
from domiknows_lite.inference.counting.batched import Circuits

BATCH, NEVER = 64, -1e4


def milliseconds(loss_of, logits, calls=5):
    def steps():
        for _ in range(calls):
            logits.grad = None
            (loss := loss_of(logits)).backward()
        return loss.item(), logits.grad

    seconds, result = cpu_fastest(steps, 7)
    return 1000 * seconds / calls, *result


def compare(what, ours, by_hand, logits):
    started = time.process_time()
    ours(logits)
    first = time.process_time() - started
    (time_ours, *found), (time_by_hand, *wanted) = (milliseconds(loss_of, logits) for loss_of in (ours, by_hand))
    torch.testing.assert_close(found, wanted, rtol=1e-3, atol=1e-4)
    detail = f"{time_ours:.2f} ms against {time_by_hand:.2f} ms; the first call took {first:.2f} s"
    ratio = time_ours / time_by_hand
    show(f"{what}, over torch written for it", f"{ratio:.1f}x", "at most 2x", ratio <= 2, detail)
    return time_ours


def addition_task(digits, batch=BATCH):
    loss = dk.Likelihood(dk.Decoder(dk.parse_ontology("choice digit: 0..9\nvalue total = sum(x: x.place * digit(x))")))
    places = (10 ** torch.arange(digits)).repeat(batch, 2)
    totals = (torch.randint(10, places.shape) * places).sum(1)
    # [carry in, a + b]: the digit that is written, and the carry out
    column = torch.arange(2)[:, None] + torch.arange(19)
    pair_sums = one_hot((torch.arange(10)[:, None] + torch.arange(10)).flatten()).float()

    def by_hand(logits):
        chances = logits.softmax(-1)
        sums = (chances[:, :digits, :, None] * chances[:, digits:, None, :]).flatten(2) @ pair_sums
        written = column % 10 == (totals[:, None] // places[:, :digits] % 10)[..., None, None]
        moves = torch.einsum("bdcs,cso->bdco", sums[:, :, None] * written, one_hot(column // 10).float())
        carry, log_total = torch.tensor([1.0, 0.0]).expand(batch, 2), 0
        for move in moves.unbind(1):
            carry = (carry[:, :, None] * move).sum(1)
            scale = carry.sum(1, keepdim=True)
            carry, log_total = carry / scale, log_total + scale.log()
        return -(log_total + carry.gather(1, totals[:, None] // 10**digits).log()).mean()

    def ours(logits):
        return loss(logits, values={"total": totals}, attributes={"place": places})

    return ours, by_hand, torch.randn(batch, 2 * digits, 10, requires_grad=True)


def tree_task(by_depth):
    """Any classes of an is-a tree, so long as each has its parent."""
    starts = [0, *itertools.accumulate(by_depth)]
    parents = [torch.randint(above, (count,)) for above, count in itertools.pairwise(by_depth)]
    lines = [f"concept {', '.join(f'c{n}' for n in range(starts[1]))}"]
    labels = [torch.rand(BATCH, by_depth[0]) < 0.3]
    for depth, above in enumerate(parents):
        lines += [f"concept c{starts[depth + 1] + n} is-a c{starts[depth] + p}" for n, p in enumerate(above.tolist())]
        labels.append(labels[-1][:, above] & (torch.rand(BATCH, len(above)) < 0.3))
    loss, labels = dk.Likelihood(dk.Decoder(dk.parse_ontology("\n".join(lines)))), torch.cat(labels, 1).float()

    def by_hand(logits):
        levels = logits.split(by_depth, 1)
        inside = levels[-1]
        for level, above in zip(levels[-2::-1], parents[::-1], strict=True):
            inside = level.index_add(1, above, softplus(inside))
        return (softplus(inside).sum() - (logits * labels).sum()) / BATCH

    return lambda logits: loss(logits, labels), by_hand, torch.randn(BATCH, starts[-1], requires_grad=True)


def bio_task(tokens, types=4, ragged=False):
    names = [f"{prefix}{n}" for n in range(types) for prefix in "BI"]
    pairs = ", ".join(f"[B{n}, I{n}]" for n in range(types))
    rule = f"rule for b, i in [{pairs}]: i(y) -> exists x: x.index == y.index - 1 and (b(x) or i(x))"
    loss = dk.Likelihood(dk.Decoder(dk.parse_ontology(f"choice tag: O, {', '.join(names)}\n{rule}")))
    tag = torch.arange(1 + 2 * types)
    inside = (tag > 0) & (tag % 2 == 0)
    moves = torch.where(~inside | ((tag[:, None] + 1) // 2 == tag // 2), 0, NEVER)
    labels = torch.zeros(BATCH, tokens, dtype=torch.long)
    for place in range(tokens):
        labels[:, place] = torch.multinomial(moves[labels[:, place - 1] * bool(place)].exp(), 1)[:, 0]
    # With `ragged`, no two calls in a row have the same lengths, so each batch is laid out anew.
    all_lengths = [torch.randint(5, tokens + 1, (BATCH,)) if ragged else torch.full((BATCH,), tokens) for _ in range(5)]
    of_ours, of_theirs = itertools.cycle(all_lengths[-1:] + all_lengths[:-1]), itertools.cycle(all_lengths)

    def by_hand(logits):
        real = torch.arange(tokens) < next(of_theirs)[:, None]
        first, *others = logits.unbind(1)
        forward = first + moves[0]
        for place, scores in enumerate(others, 1):
            moved = (forward[:, :, None] + moves).logsumexp(1) + scores
            forward = torch.where(real[:, place, None], moved, forward) if ragged else moved
        return (forward.logsumexp(1).sum() - (logits.gather(2, labels[..., None])[..., 0] * real).sum()) / BATCH

    def ours(logits):
        return loss(logits, labels, lengths=next(of_ours))

    return ours, by_hand, torch.randn(BATCH, tokens, len(tag), requires_grad=True), labels, moves


def addition():
    for digits in (2, 4, 15):
        compare(f"addition of {digits} digits", *addition_task(digits))


def trees():
    ours, by_hand, logits = tree_task([18, 80, 178, 142, 77, 4])
    with mock.patch.object(Circuits, "sums", autospec=True, side_effect=Circuits.sums) as calls:
        ours(logits)
    compare("a tree of 499 classes", ours, by_hand, logits)
    seconds, _ = cpu_fastest(lambda: Circuits.sums(*calls.call_args.args), 30)
    note("its circuit alone", f"{1000 * seconds:.2f} ms", "the rest is laying out the batch and checking its labels")


def bio():
    *task, labels, moves = bio_task(50)
    ours = compare("BIO, 50 tokens and 9 tags", *task)
    compare("BIO, 5 to 50 tokens, new lengths in each batch", *bio_task(50, ragged=True)[:3])
    try:
        from torchcrf import CRF
    except ImportError:
        note("pytorch-crf", "not installed", "pip install pytorch-crf")
        return
    crf = CRF(len(moves), batch_first=True).requires_grad_(False)
    crf.transitions[:], crf.start_transitions[:], crf.end_transitions[:] = moves, moves[0], 0
    theirs, loss, _ = milliseconds(lambda logits: -crf(logits, labels, labels >= 0, reduction="mean"), task[2])
    torch.testing.assert_close(loss, task[0](task[2]).item(), rtol=1e-3, atol=1e-3)
    show("pytorch-crf, over ours", f"{theirs / ours:.1f}x", "above 1x", theirs > ours, f"{theirs:.2f} ms")


def scaling():
    for what, small, large, growth in [
        ("digits, from 3 to 15", addition_task(3), addition_task(15), 5),
        ("tokens, from 100 to 1,000", bio_task(100), bio_task(1000), 10),
        ("classes, from 2,000 to 20,000", *(tree_task([n, 9 * n, 30 * n, 60 * n]) for n in (20, 200)), 10),
    ]:
        firsts = [cpu_fastest(lambda task=task: task[0](task[2]), 1)[0] for task in (small, large)]
        times = [milliseconds(task[0], task[2], 1)[0] for task in (small, large)]
        detail = f"{times[0]:.1f} to {times[1]:.1f} ms; the first call, {firsts[0]:.2f} to {firsts[1]:.2f} s"
        ratio = times[1] / times[0]
        show(f"time with {what}", f"{ratio:.1f}x", f"about {growth}x", ratio <= 1.5 * growth, detail)


_DEEPPROBLOG = """nn(net, [X], Y, [0,1,2,3,4,5,6,7,8,9]) :: digit(X, Y).
add(A1, A10, B1, B10, Z) :- digit(A1, W), digit(A10, X), digit(B1, U), digit(B10, V), Z is W + U + 10 * (X + V).
"""


def deepproblog():
    """Its cache of circuits is on and warm, and neither side has a network: the logits are the weights."""
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from problog.logic import Constant, Term

    logits = torch.randn(BATCH, 4, 10, requires_grad=True)
    model = Model(_DEEPPROBLOG, [Network(torch.nn.Softmax(-1), "net", batching=True)], load=False)
    model.set_engine(ExactEngine(model), cache=True)
    model.train()
    names, totals = [Term(f"p{n}") for n in range(4)], [random.randrange(100) + random.randrange(100) for _ in logits]
    queries = [
        Query(Term("add", *names, Constant(total)), {name: Term("tensor", Term("images", Constant(4 * example + n)))
                                                     for n, name in enumerate(names)})
        for example, total in enumerate(totals)
    ]  # fmt: skip

    def theirs(logits):
        model.add_tensor_source("images", {(Constant(n),): row for n, row in enumerate(logits.flatten(0, 1))})
        return -torch.stack([next(iter(found.result.values())) for found in model.solve(queries)]).log().mean()

    loss = dk.Likelihood(dk.Decoder(dk.parse_ontology("choice digit: 0..9\nvalue total = sum(x: x.place * digit(x))")))
    context = {"values": {"total": totals}, "attributes": {"place": torch.tensor([[1, 10, 1, 10]] * BATCH)}}
    (time_ours, *found), (time_theirs, *wanted) = (
        milliseconds(lambda x: loss(x, **context), logits),
        milliseconds(theirs, logits, 1),
    )
    torch.testing.assert_close(found, wanted, rtol=1e-3, atol=1e-4)
    ratio, detail = time_theirs / time_ours, f"{time_theirs / BATCH:.2f} ms an example against {time_ours / BATCH:.3f}"
    show("DeepProbLog on two digits, over ours", f"{ratio:,.0f}x", "at least 100x", ratio >= 100, detail)


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random.seed(0)
    for part in sys.argv[1:] or ["addition", "trees", "bio", "scaling"]:
        {one.__name__: one for one in (addition, trees, bio, scaling, deepproblog)}[part]()
