"""In-place sweeps in order of distance from the reward, so that its news travels far in each."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from dpcourse.bellman import BellmanOperator, best_of
from dpcourse.model.factored import as_sparse
from dpcourse.model.kernels import add_product
from dpcourse.solvers.exact import graphs
from dpcourse.solvers.exact.gauss_seidel import moves_of
from dpcourse.solvers.fast.error_bound import Estimate

BATCH = 4  # sweeps between two looks at the change


def sweep_outward(estimate: Estimate) -> bool:
    """Head for the reward, if it is in a few places, and far off. False if it is not."""
    operator = estimate.operator
    P, (A, n) = as_sparse(operator.transitions), operator.rewards.shape
    best = operator.rewards.max(axis=0)
    sample = np.sort(best[:: 1 + n // 2000])
    if np.count_nonzero(best > (sample[len(sample) // 2] + best.max()) / 2) > n / 40:
        return False
    known = graphs.sinks(P)
    start, sources = _first_news(operator, known, sample[len(sample) // 20])
    if sources.mean() > 0.02 or (levels := graphs.distances(graphs.likely(P), sources)).mean() < 8:
        return False
    levels[levels < 0] = depth = int(levels.max()) + 1
    nearness = np.where(operator.rewards > -np.inf, -(P @ levels).reshape(A, n), -np.inf)
    menu = np.empty((2 if A < 6 else 3, n), dtype=np.intp)  # the rows that get closest
    for rows in menu:
        rows[:] = best_of(nearness.T)[1] * n + np.arange(n)
        nearness.put(rows, -np.inf)
    estimate.policy = menu[0] // n
    if operator.gamma == 1:  # `start` allowed for a way of sqrt(n) steps
        start[~known] *= max(1, depth / np.sqrt(n))
    heard = min(depth, int(20 / (1 - operator.gamma + 1e-9)))  # then the discount silences the news
    if n / depth >= min(heard / 20, 100):  # in a thin maze, evaluating that policy beats sweeps
        _improve(estimate, start, menu, levels, heard)
    return True


def _first_news(
    operator: BellmanOperator, known: np.ndarray, poor: float
) -> tuple[np.ndarray, np.ndarray]:
    """Values, exact in the `known` sinks, and the states that a backup raises most.

    Elsewhere they expect a `poor` reward, so that the max listens to the news and nothing else.
    """
    gamma, n = operator.gamma, len(known)
    poor = min(poor, 0) if known.any() else poor  # pay that may stop cannot be counted on
    rewards, ending = operator.rewards[:, known], operator.ending[:, known]
    values = np.full(n, poor / (1 - gamma) if gamma < 1 else poor * 3 * np.sqrt(n))
    values[known] = (rewards / np.maximum(1 - gamma + gamma * ending, 1e-12)).max(axis=0)
    news = operator(values) - values
    news -= np.median(news[:: 1 + n // 2000])
    return values, news >= news.max() / 2


def _improve(
    estimate: Estimate, values: np.ndarray, menu: np.ndarray, levels: np.ndarray, depth: int
) -> None:
    """Sweep over a few actions a state. Now and then a full backup lets a better one in."""
    # Levels that are far enough apart share a block. More blocks carry news further in a sweep,
    # but each is a call from Python.
    n, n_blocks = estimate.n, int(np.clip(np.sqrt(depth * estimate.n / 12_000), 4, 1000))
    block = (levels % n_blocks).astype(np.int16)
    order, ends = np.argsort(block, kind="stable"), [0, *np.bincount(block).cumsum().tolist()]
    sweeps, limit, beaten = depth // n_blocks + 3 * BATCH, estimate.sweeps + 2 * depth + 100, order
    while estimate.sweeps < limit:
        if len(beaten):
            sweep = _block_sweep(estimate, menu, order, ends)
        values[order] = _repeat(estimate, sweep, values.take(order), sweeps)
        q = estimate.back_up(values)
        if estimate.over:
            return
        listed = q.take(menu)
        beaten = np.flatnonzero(q.max(axis=0) - listed.max(axis=0) > abs(estimate.wanted) / 4)
        if len(beaten) > n / 3:  # the best way is not the shortest, so this order is no help
            return
        worse = len(menu) - 1 - listed[::-1, beaten].argmin(axis=0)
        menu[worse, beaten] = estimate.policy[beaten] * n + beaten
        sweeps = (3 if len(beaten) > n / 1000 else 9) * BATCH


def _block_sweep(
    estimate: Estimate, menu: np.ndarray, order: np.ndarray, ends: list[int]
) -> Callable[[np.ndarray], None]:
    """An in-place sweep of values that are in this `order`, a block of them at a time."""
    k, place, numbers = (
        len(menu),
        np.empty(len(order), np.int32),
        np.arange(len(order), dtype=np.int32),
    )
    place[order] = numbers
    # A block's rows are the first actions of its states, then their second, and so on.
    rows, own = (
        np.concatenate([table[:, i:j] for i, j in pairwise(ends)], axis=None)
        for table in (menu.take(order, axis=1), np.broadcast_to(numbers, menu.shape))
    )
    chosen = estimate.operator.pick(rows[None])
    (starts, targets, weights), _, visits = moves_of(chosen, own, place)
    rewards, q = chosen.rewards[0] * visits, np.empty(len(rows))
    blocks = [
        ((starts[k * i : k * j + 1], targets, weights), q[k * i : k * j], slice(i, j))
        for i, j in pairwise(ends)
    ]

    def sweep(values: np.ndarray) -> None:
        q[:] = rewards
        for rows, totals, states in blocks:
            np.maximum.reduce(add_product(rows, values, totals).reshape(k, -1), out=values[states])
        estimate.count(len(q))

    return sweep


def _repeat(
    estimate: Estimate, sweep: Callable[[np.ndarray], None], values: np.ndarray, sweeps: int
) -> np.ndarray:
    """Sweep `values` in place. Where the change only shrinks, jump to the end of that series."""
    last = np.zeros(len(values))
    for _ in range(0, sweeps, BATCH):
        change = -values
        for _ in range(BATCH):
            sweep(values)
        change += values
        if not max(change.max(), -change.min()) > 2 * BATCH * abs(estimate.wanted):
            break
        length, overlap = change @ change, change @ last
        ratio = overlap / (last @ last)
        shrinking = 0.1 < ratio < 1 and length - ratio * overlap < (0.2 * (1 - ratio)) ** 2 * length
        if shrinking and estimate.operator.gamma < 1:  # with no discount, overshoot fades slowly
            values += ratio / (1 - ratio) * change
            change[:] = 0
        last = change
    return values
