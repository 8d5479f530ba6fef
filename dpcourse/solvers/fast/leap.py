"""Where each switch only prompts the next, try at once all the switches that may follow."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dpcourse.model.factored import as_sparse
from dpcourse.solvers.fast.error_bound import Estimate
from dpcourse.solvers.fast.evaluation import Evaluator


def leaps(estimate: Estimate, evaluator: Evaluator) -> Iterator[None]:
    """Watch the rounds. If they go on for long, ask for exact values; if they stall, leap."""
    operator, next_leap, next_look = estimate.operator, 0, 130.0 * estimate.operator.rewards.size
    moves = cache(partial(_intended_moves, as_sparse(operator.transitions)))
    stalled, low, peak = 0, 0.0, 0.0  # the rounds since the change last reached a clear new low
    while True:
        stalled = stalled + 1 if estimate.change > 0.7 * low else 0
        if not stalled or estimate.change > peak:
            low, peak = estimate.change, max(peak, estimate.change)
        # A look at elimination, or a first leap, costs about ten rough rounds. So both wait.
        if not evaluator.eliminating and estimate.backups > next_look * (1 if stalled > 2 else 2):
            next_look = 1.3 * estimate.backups
            evaluator.insist(estimate)
        elif stalled > (0 if next_leap else 8) and estimate.rounds >= next_leap:
            values, next_leap = estimate.values, estimate.rounds + (1 if evaluator.exact else 4)
            chain = operator.follow(_bold(moves(), values, estimate.back_up(values)))
            bold = evaluator.by_algebra(estimate, chain, values, estimate.n)
            # No policy is worth more than the optimum, so each state may keep its better value.
            estimate.back_up(np.fmax(estimate.values, bold))
        yield


def _intended_moves(P: sparse.csr_array) -> sparse.coo_array:
    """The moves, by target: not stays, nor rare ones, nor those likelier by another action."""
    n, moves = P.shape[1], P.tocsc().tocoo()
    rows, t = moves.coords
    chances = moves.data * (rows % n != t)
    pairs = np.unique(t * np.int64(n) + rows % n, return_inverse=True)[1]
    kept = (chances > 0.4 * _most(chances, rows)) & (chances > 0.9 * _most(chances, pairs))
    return sparse.coo_array((chances[kept], (rows[kept], t[kept])), P.shape)


def _most(chances: np.ndarray, groups: np.ndarray) -> np.ndarray:
    np.maximum.at(most := np.zeros(groups.max(initial=0) + 1), groups, chances)
    return most.take(groups)


def _bold(moves: sparse.coo_array, values: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Send each state to a richer one that has just gained, if the way loses less than the gain.

    These are shortest paths, on which a step is as long as its action falls short of the best.
    """
    best, n, (rows, t) = q.max(axis=0), len(values), moves.coords
    hope, s = 2 * (best - values), rows % n  # twice, as neighbours also gain from each other
    fronts = np.flatnonzero(hope > (top := max(hope.max(), 0)) / 1e6)
    lengths = ((best - q).take(rows) + top / n / 100) / moves.data
    # The search runs backward, from a new node for each front. A larger gain has a head start.
    nodes = n + np.arange(len(fronts))
    starts = np.r_[0, np.bincount(np.r_[t, nodes], minlength=n).cumsum()].astype(np.int32)
    edges = np.r_[lengths, top - hope[fronts]], np.r_[s, fronts].astype(np.int32), starts
    graph = sparse.csr_array(edges, (n + len(fronts),) * 2)
    _, onward, origin = csgraph.dijkstra(
        graph, indices=nodes, return_predecessors=True, limit=top, min_only=True
    )
    poorer = values < np.r_[best, best[fronts]].take(origin[:n], mode="clip")
    taken, shortest = (t == onward.take(s)) & poorer.take(s), np.full(q.shape, np.inf)
    shortest.put(rows[taken], lengths[taken])
    return np.where(shortest.min(axis=0) < np.inf, shortest.argmin(axis=0), q.argmax(axis=0))
