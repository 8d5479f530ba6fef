"""Solving x - gamma P x = b by Gaussian elimination, once it is known what that will cost.

Elimination turns zeros into numbers. On a well-connected model that *fill* is S * S of them, so
`plan` first looks for an order of the states that confines it.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial, reduce
from operator import attrgetter
from threading import current_thread, main_thread
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack
from scipy.sparse import csgraph, linalg

from dpcourse.bellman import BellmanOperator
from dpcourse.model.errors import check_memory
from dpcourse.model.factored import as_sparse
from dpcourse.model.matrices import row_numbers

SMALL = 150  # up to this many states, dense arithmetic beats sparse bookkeeping
MOST_FILL = 60  # times the entries of P. SuperLU drops what would go beyond, and so stays bounded

Solver = Callable[[np.ndarray], np.ndarray]  # from b to x
T = TypeVar("T")


class Plan(NamedTuple):
    """A way to eliminate. Costs are rough nanoseconds, and are only compared with each other."""

    cost: float
    fill: float
    factorise: Callable[[BellmanOperator], Solver]
    place: np.ndarray | None = None  # the order that was priced, which may suit the next policy

    def run(self, chain: BellmanOperator, job: Callable[[Solver], T]) -> T:
        """Factorise and do the job. A long one gets a thread, so that Ctrl-C is still heard."""

        def work() -> T:
            with np.errstate(all="ignore"):
                return job(self.factorise(chain))

        check_memory("Solving this policy's equations", 16 * self.fill)
        if self.cost < 5e7 or current_thread() is not main_thread():  # only that one hears it
            return work()
        pool = ThreadPoolExecutor(1)
        working = pool.submit(work)
        pool.shutdown(wait=False)  # Python still waits for it at exit, or it would crash
        while not wait([working], timeout=0.1).done:  # one long wait can sleep through a signal
            pass
        return working.result()


def plan(chain: BellmanOperator, budget: float = np.inf, hint: np.ndarray | None = None) -> Plan:
    """The cheapest way to eliminate. It spends no time looking for ways that are over budget."""
    P, n = chain.transitions, chain.rewards.size
    best = Plan(n**3 / 60 + 10 * n**2, n**2, _dense)
    if n <= SMALL or not isinstance(P, sparse.csr_array):
        return best
    if (lengths := np.diff(P.indptr)).max() <= 1:
        return Plan(40 * n, n, _jumps)
    for place in _orders(P, hint):
        reach = np.zeros(n, dtype=np.int32)  # the longest move into each state, along the order
        np.maximum.at(reach, P.indices, np.abs(place.repeat(lengths) - place.take(P.indices)))
        band, width = float(reach.max()), reach.mean()
        cost = n * (band**2 / 8 + 14 * band + 50)
        banded = Plan(cost, 3 * n * band, partial(_banded, place), place)
        best = min(best, banded, key=attrgetter("cost"))
        # If only a few moves are long, as where a ring closes, another order is likely to pay.
        worth = best.cost if width < 4 else min(best.cost, budget)
        if worth < 300 * n + min(10 * width, 100) * P.nnz:
            break  # what follows would cost more than it could save
        if width <= 5 * np.sqrt(n):  # like a map, which a cut through `width` states divides
            _, component = csgraph.connected_components(P, connection="strong")
            largest = np.bincount(component).max()  # most of the fill is where moves go round
            cut = 8 * width**3 * largest / n  # and there a cut fills in completely
            cost = 5e5 + 300 * n + (100 + width + 3 * min(width, largest**0.5)) * P.nnz + cut
            fill = P.nnz + n * min(2 * width, 100)
            best = min(best, Plan(cost, fill, _sparse, place), key=attrgetter("cost"))
            if 20 < width < 2 * np.sqrt(n):
                break  # or else another order may make a narrow band, of a ring or a corridor
    return best


def _orders(P: sparse.csr_array, hint: np.ndarray | None) -> Iterator[np.ndarray]:
    """Each state's place in a line: as given, and then so that moves are short, but for hubs."""
    n = P.shape[0]
    yield np.arange(n, dtype=np.int32) if hint is None else hint
    local = np.bincount(P.indices, minlength=n).take(P.indices) < 20 * P.nnz / n
    graph = sparse.csr_array((local, P.indices, P.indptr), P.shape, copy=True)
    graph.eliminate_zeros()
    yield np.argsort(csgraph.reverse_cuthill_mckee(graph)).astype(np.int32)


def _jumps(chain: BellmanOperator) -> Solver:
    """Pointer jumping, for one move a state: 2k steps earn what k do, and then the next k."""
    P, n = as_sparse(chain.transitions), chain.rewards.size
    onward, weight = np.arange(n), np.zeros(n)
    jumps: list[tuple[np.ndarray, np.ndarray]] = []
    onward[rows := row_numbers(P)], weight[rows] = P.indices, chain.gamma * P.data
    while weight.mean() > 1e-17 and len(jumps) < 60:
        jumps.append((onward, weight))
        onward, weight = onward.take(onward), weight * weight.take(onward)
    return lambda b: reduce(lambda b, jump: b + jump[1] * b.take(jump[0]), jumps, b)


# No rows need to be swapped, and LAPACK swaps none if it is given the transpose. The diagonal is
# the sum of all the ways out of a state: as 1 - P[s, s] it would lose a rare way out.


def _dense(chain: BellmanOperator) -> Solver:
    P = chain.transitions
    system = -chain.gamma * (P if isinstance(P, np.ndarray) else P.toarray())
    np.fill_diagonal(system, 0)
    np.fill_diagonal(system, chain.leak[0] - system.sum(axis=1))
    lu, pivots, _ = lapack.dgetrf(system.T, overwrite_a=True)
    return lambda b: lapack.dgetrs(lu, pivots, b, trans=1)[0]


def _ways_out(
    P: sparse.csr_array, chain: BellmanOperator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row of each entry, its discounted chance unless it stays put, and the diagonal."""
    s = row_numbers(P)
    chances = chain.gamma * P.data * (s != P.indices)
    return s, chances, chain.leak[0] + np.bincount(s, chances, P.shape[0])


def _sparse(chain: BellmanOperator) -> Solver:
    _, chances, diagonal = _ways_out(P := as_sparse(chain.transitions), chain)
    each = np.arange(len(diagonal) + 1, dtype=P.indptr.dtype)
    system = sparse.csr_array((diagonal, each[:-1], each))
    # By columns, so that SuperLU can leave to the last a state that many others lead to.
    system = (system - sparse.csr_array((chances, P.indices, P.indptr), P.shape)).tocsc()
    try:
        factors = linalg.spilu(system, 0, MOST_FILL, diag_pivot_thresh=0, panel_size=1, relax=1)
    except RuntimeError:  # singular, as far as floats can tell
        return lambda b: b * np.nan
    return factors.solve


def _banded(place: np.ndarray, chain: BellmanOperator) -> Solver:
    """Only the few diagonals that are not empty, in LAPACK's layout."""
    s, chances, diagonal = _ways_out(P := as_sparse(chain.transitions), chain)
    ahead, order = place.take(P.indices) - place.take(s), np.empty(len(place), dtype=np.intp)
    below, above = int(ahead.max(initial=0)), -int(ahead.min(initial=0))
    if below > above:  # only the diagonals below take any work
        place, ahead, below, above = len(place) - 1 - place, -ahead, above, below
    bands, order[place] = np.zeros((len(place), 2 * below + above + 1)), np.arange(len(place))
    bands.put(place.take(s).astype(np.intp) * bands.shape[1] + ahead + below + above, -chances)
    bands[:, below + above] = diagonal.take(order)
    if below == above == 1:
        *factors, _ = lapack.dgttrf(bands[:-1, 3], bands[:, 2], bands[1:, 1])
        return lambda b: lapack.dgttrs(*factors, b.take(order), "T")[0].take(place)
    lu, pivots, _ = lapack.dgbtrf(bands.T, below, above, overwrite_ab=True)
    if (pivots != np.arange(len(place))).any():  # rounding has swapped rows after all
        return lambda b: lapack.dgbtrs(lu, below, above, b.take(order), pivots, 1)[0].take(place)
    upper = partial(blas.dtbsv, below + above, lu, trans=1)
    lower = partial(
        blas.dtbsv, below, np.asfortranarray(lu[below + above :]), lower=1, trans=1, diag=1
    )
    return lambda b: lower(upper(b.take(order))).take(place)


def without_subtraction(chain: BellmanOperator, b: np.ndarray) -> np.ndarray:
    """Grassmann, Taksar and Heyman's elimination: slow, but right however long an episode lasts."""
    n, P = len(b), sparse.csr_array(chain.transitions).toarray()
    table, x = np.column_stack([chain.gamma * P, chain.leak[0], b]), np.zeros(b.shape)
    for s in range(n):
        table[s, s + 1 :] /= table[s, s + 1 : n + 1].sum()
        readers = s + 1 + np.flatnonzero(table[s + 1 :, s])
        table[readers, s + 1 :] += np.outer(table[readers, s], table[s, s + 1 :])
    for s in reversed(range(n)):
        x[s] = table[s, n + 1 :] + table[s, s + 1 : n] @ x[s + 1 :]
    return x
