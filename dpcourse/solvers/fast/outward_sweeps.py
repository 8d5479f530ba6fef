"""In-place sweeps in order of distance from the reward, so that its news travels far in each."""

import numpy as np

from dpcourse.bellman import BellmanOperator, best_of
from dpcourse.model.factored import as_sparse
from dpcourse.solvers.exact import graphs
from dpcourse.solvers.fast.blocks import Blocks
from dpcourse.solvers.fast.error_bound import Estimate

BATCH = 4  # sweeps between two looks at the change
NEARLY_ONE = 0.99995  # with a higher gamma, the way to the reward is as good as undiscounted


def sweep_outward(estimate: Estimate) -> bool:
    """Head for the reward, if it is in a few places, and far off. False if it is not."""
    operator = estimate.operator
    P, (A, n) = as_sparse(operator.transitions), operator.rewards.shape
    best = operator.rewards.max(axis=0)
    sample = np.sort(best[:: 1 + n // 2000])
    scattered = np.count_nonzero(best > (sample[len(sample) // 2] + best.max()) / 2) > n / 40
    if scattered and not (estimate.ends and operator.gamma > NEARLY_ONE):  # then ending is the news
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
    if operator.gamma > NEARLY_ONE:  # `start` allowed for a way of sqrt(n) steps
        start[~known] *= max(1, depth / np.sqrt(n))
    heard = min(depth, int(20 / (1 - operator.gamma + 1e-9)))  # then the discount silences the news
    # Evaluating that policy is better in a thin maze, or if the rows are too uneven to pad.
    if n / depth >= min(heard / 20, 100) and np.diff(P.indptr).max() * n < 6 * P.nnz:
        _improve(estimate, start, menu, levels, heard)
    return True


def _first_news(
    operator: BellmanOperator, known: np.ndarray, poor: float
) -> tuple[np.ndarray, np.ndarray]:
    """Values, exact in the `known` sinks, and the states that a backup raises most.

    Elsewhere they expect a `poor` reward, so that the max listens to the news and nothing else.
    """
    gamma, n = operator.gamma, len(known)
    rewards, ending = operator.rewards[:, known], operator.ending[:, known]
    worth = (rewards / np.maximum(1 - gamma + gamma * ending, 1e-12)).max(axis=0)
    if known.any():  # pay that may stop cannot be counted on
        poor = min(poor, (1 - gamma) * worth.max())
    values = np.full(n, poor / (1 - gamma) if gamma <= NEARLY_ONE else poor * 3 * np.sqrt(n))
    values[known] = worth
    news = operator(values) - values
    news -= np.median(news[:: 1 + n // 2000])
    return values, news >= news.max() / 2


def _improve(
    estimate: Estimate, start: np.ndarray, menu: np.ndarray, levels: np.ndarray, depth: int
) -> None:
    """Sweep over a few actions a state. Now and then a full backup lets a better one in."""
    # Levels that are far enough apart share a block. More blocks carry news further in a sweep,
    # but each is a call from Python.
    n, n_blocks = estimate.n, int(np.clip(np.sqrt(depth * estimate.n / 12_000), 4, 1000))
    blocks = Blocks(estimate.operator, menu, (levels % n_blocks).astype(np.int16))
    values, sweeps = start.take(blocks.order), depth // n_blocks + 3 * BATCH
    limit = estimate.sweeps + min(2 * depth + 100, sweeps + 450)  # then rounds are cheaper
    while estimate.sweeps < limit:
        _sweep(estimate, blocks, values, sweeps)
        q = estimate.back_up(values.take(blocks.place))
        if estimate.over:
            return
        listed = q.take(menu)
        beaten = np.flatnonzero(q.max(axis=0) - listed.max(axis=0) > abs(estimate.wanted) / 4)
        if len(beaten) > n / 3:  # the best way is not the shortest, so this order is no help
            return
        worse = len(menu) - 1 - listed[::-1, beaten].argmin(axis=0)
        menu[worse, beaten] = estimate.policy[beaten] * n + beaten
        blocks.write(beaten, worse, menu[worse, beaten])
        sweeps = (3 if len(beaten) > n / 1000 else 9) * BATCH


def _sweep(estimate: Estimate, blocks: Blocks, values: np.ndarray, sweeps: int) -> None:
    """Sweep `values` in place. Where the change only shrinks, jump to the end of that series."""
    last = np.zeros(len(values))
    for _ in range(0, sweeps, BATCH):
        change = -values
        for _ in range(BATCH):
            blocks.sweep(values)
        estimate.count(len(blocks.rewards), BATCH)
        change += values
        if not max(change.max(), -change.min()) > 2 * BATCH * abs(estimate.wanted):
            return
        length, overlap = change @ change, change @ last
        ratio = overlap / (last @ last)
        shrinking = 0.1 < ratio < 1 and length - ratio * overlap < (0.2 * (1 - ratio)) ** 2 * length
        if shrinking and estimate.operator.gamma <= NEARLY_ONE:  # or an overshoot fades slowly
            values += ratio / (1 - ratio) * change
            change[:] = 0
        last = change
