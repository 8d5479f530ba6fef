"""In-place sweeps of one policy, each of which is a single compiled loop."""

from collections.abc import Callable

import numpy as np

from dpcourse.bellman import BellmanOperator
from dpcourse.model.factored import as_sparse
from dpcourse.model.kernels import Rows, add_product


def moves_of(
    chain: BellmanOperator, own: np.ndarray, place: np.ndarray | None
) -> tuple[Rows, np.ndarray, np.ndarray]:
    """Discounted moves to other states, the state that each leaves, and the length of each stay.

    States are renumbered by `place`, and `own` is the new number of each row's state. Solving
    v = r + gamma (stay * v + others) for v saves the sweeps that staying put would take.
    """
    P, visits = as_sparse(chain.transitions), np.ones(len(own))
    lengths, weights = P.indptr[1:] - P.indptr[:-1], chain.gamma * P.data
    sources, targets = own.repeat(lengths), P.indices if place is None else place.take(P.indices)
    if len(stays := (sources == targets).nonzero()[0]):
        rows = sources if len(own) == P.shape[1] else np.arange(len(own)).repeat(lengths)
        visits[rows.take(stays)] = 1 / np.maximum(1 - weights.take(stays), 1e-12)
        weights[stays] = 0
        weights *= visits.repeat(lengths)
    return (P.indptr, targets, weights), sources, visits


def symmetric_sweep(
    chain: BellmanOperator, b: np.ndarray, place: np.ndarray | None, centred: bool
) -> Callable[[np.ndarray], np.ndarray]:
    """A sweep of x = b + gamma P x down the states, and one back up."""
    n = len(b)
    (starts, t, weights), s, visits = moves_of(chain, np.arange(n, dtype=np.int32), place)
    # One line holds what the sweep up has written, then what the sweep down has, in that order.
    # A lower state is always freshest in the first half, and a higher one in the second.
    line, t = np.zeros(2 * n), t + (t > s) * (2 * n - 1 - 2 * t)
    up, down = (starts, t, weights), (len(t) - starts[::-1], t[::-1].copy(), weights[::-1].copy())
    first, second = line[:n], line[n:]

    def sweep(x: np.ndarray | float, b: np.ndarray = b * visits) -> np.ndarray:
        first[:], second[:] = x, b[::-1]
        add_product(down, line, second)
        first[:] = b
        return add_product(up, line, first)

    if not centred or visits.max() * (1 - chain.gamma) > 0.99:  # a sink fixes the constant
        return sweep
    unit = sweep(0, visits) / first.sum()  # what a sweep makes of a constant added to b
    return lambda x: sweep(x) - first.sum() * unit
