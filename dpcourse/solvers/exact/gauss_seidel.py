"""In-place sweeps of one policy, each of which is a single compiled loop."""

from collections.abc import Callable

import numpy as np

from dpcourse.bellman import BellmanOperator
from dpcourse.model.factored import as_sparse
from dpcourse.model.kernels import add_product
from dpcourse.model.matrices import row_numbers


def symmetric_sweep(
    chain: BellmanOperator, b: np.ndarray, place: np.ndarray | None, centred: bool
) -> Callable[[np.ndarray], np.ndarray]:
    """A sweep of x = b + gamma P x down the states, and one back up.

    If the rows have been reordered, `place` is each state's row. If `centred`, x has mean 0, and
    the equations hold but for a constant. The next sweep may overwrite the answer.
    """
    P, n, visits = as_sparse(chain.transitions), len(b), np.ones(len(b))
    starts, weights, s = P.indptr, chain.gamma * P.data, row_numbers(P)
    t = P.indices if place is None else place.take(P.indices)
    if len(stays := (s == t).nonzero()[0]):
        # Solving v = r + gamma (stay * v + others) for v saves the sweeps that staying would take.
        visits[s.take(stays)] = 1 / np.maximum(1 - weights.take(stays), 1e-12)
        weights[stays] = 0
        weights *= visits.repeat(np.diff(starts))
    # The sweep up writes the first half of a line, and the sweep down writes the second, last
    # state first. In both, a lower state is freshest in the first half, and a higher in the second.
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
