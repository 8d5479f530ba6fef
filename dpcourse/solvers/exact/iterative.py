"""Solving x = b + gamma P x by products with P alone, where elimination would cost too much."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from dpcourse.bellman import BellmanOperator
from dpcourse.model.factored import Factored, Matrix
from dpcourse.model.kernels import plus_product
from dpcourse.solvers.exact.gauss_seidel import symmetric_sweep
from dpcourse.solvers.exact.graphs import successors_first

Sweep = Callable[[np.ndarray], np.ndarray]  # from a guess at x to a better one


def product_cost(P: Matrix) -> float:
    """The rough nanoseconds of one product with P."""
    if isinstance(P, Factored):
        return 8000 + P.shape[1] * (len(P.first) + len(P.second)) / 10 + P.choice.size
    return 3000 + (0.7 * P.nnz + P.shape[0] if isinstance(P, sparse.csr_array) else P.size / 4)


class Iteration:
    """Accelerated sweeps, which learn from one call to the next what suits the chain.

    If `centred`, x may be off by a constant, which is otherwise the slowest part to find.
    """

    def __init__(self, centred: bool, memory: int = 6) -> None:
        self.centred, self.memory = centred, memory
        self.stride = 1  # pairs of sweeps between two accelerations
        self.rates = [0.0, 0.8]  # of convergence: with the states as numbered, and reordered
        self.products, self.cost = 0, 0.0  # of the latest call

    def approach(
        self, chain: BellmanOperator, b: np.ndarray, share: float, most: int
    ) -> tuple[np.ndarray, float]:
        """An x, and the share of the first change that is left after at `most` so many pairs."""
        P, n, order, place = chain.transitions, len(b), None, None
        if not (size := np.abs(b).max()) > 0:
            return b, 0.0
        if not isinstance(P, sparse.csr_array) or P.nnz > 100 * n:  # such rows mix well as they are
            sweep = _two_sweeps(chain, b / size, self.centred)
        else:
            if self.rates[1] < self.rates[0] and P.data @ P.data > 0.6 * n:  # most moves are sure
                order, place = successors_first(P)
                chain, b = chain.only(order), b.take(order)
            sweep = symmetric_sweep(chain, b / size, place, self.centred)
        x, left, pairs = _anderson(sweep, n, share, most // self.stride, self.stride, self.memory)
        self.rates[order is not None] = left ** (1 / pairs)
        self.products = 2 * pairs
        self.cost = (self.products + 8) * product_cost(P) + pairs * (12_000 + 5 * n)
        return size * (x if place is None else x.take(place)), left


def _two_sweeps(chain: BellmanOperator, b: np.ndarray, centred: bool) -> Sweep:
    def sweep(x: np.ndarray) -> np.ndarray:
        for _ in range(2):
            x = plus_product(b, chain.transitions, chain.gamma * x)
        return x - x.mean() if centred else x

    return sweep


def _anderson(
    sweep: Sweep, n: int, share: float, steps: int, stride: int, memory: int
) -> tuple[np.ndarray, float, int]:
    """Anderson acceleration: go on from the mix of the latest guesses whose changes cancel best."""
    guesses, changes = np.empty((2, memory, n))
    overlaps, ones, x, left = np.zeros((memory, memory)), np.ones(memory), np.zeros(n), 1.0
    for k in range(steps):
        i, kept, guess = k % memory, min(k + 1, memory), x
        for _ in range(stride):
            guess = sweep(guess)
        guesses[i] = guess
        np.subtract(guess, x, out=changes[i])
        overlaps[i, :kept] = overlaps[:kept, i] = changes[:kept].dot(changes[i])
        overlaps[i, i] *= 1 + 1e-12  # for changes that are all but alike
        if k == 0:
            x, first = guesses[0].copy(), overlaps[0, 0]
            continue
        _, weights, singular = lapack.dposv(overlaps[:kept, :kept], ones[:kept])
        if singular:  # as when the last sweep changed nothing
            return guesses[i], (overlaps[i, i] / first) ** 0.5, (k + 1) * stride
        total = weights.sum()
        x, left = (weights / total).dot(guesses[:kept]), (total * first) ** -0.5
        if not left > share:
            break
    return x, left, (k + 1) * stride
