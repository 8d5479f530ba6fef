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
    """Watch the rounds. If they stall, ask for exact values; if they still do, leap."""
    moves = cache(partial(_intended_moves, as_sparse(estimate.operator.transitions)))
    stalled, mark, patience, next_look = 0, np.inf, 5, 70.0 * estimate.operator.rewards.size
    while True:
        stalled = stalled + 1 if estimate.change > 0.7 * mark else 0
        mark = max(mark, estimate.change) if stalled else estimate.change
        if stalled > patience and evaluator.eliminating and estimate.rounds > 8:
            values, patience = estimate.values, 0
            chain = estimate.operator.follow(_bold(moves(), values, estimate.back_up(values)))
            bold = evaluator.by_algebra(estimate, chain, values, estimate.n)
            estimate.back_up(np.fmax(estimate.values, bold))  # neither is above the optimum
        elif stalled > 2 and not evaluator.eliminating and estimate.backups > next_look:
            next_look = 1.3 * estimate.backups
            evaluator.insist(estimate)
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
