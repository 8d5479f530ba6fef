"""Two compiled loops of scipy's, called directly.

`P @ x` and `P[rows]` run these same loops, but never in place, and after checks that cost more than
the work on a model of a thousand states. scipy does not promise to keep their names, so
pyproject.toml admits only the versions that have been tested.
"""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import _sparsetools

from dpcourse.model.factored import Matrix
from dpcourse.model.threads import side_by_side

LONG = 500_000  # rows and entries; with fewer, waking a thread costs about what it saves

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # a sparse matrix's indptr, indices and data


def add_product(rows: Rows, x: np.ndarray, total: np.ndarray) -> np.ndarray:
    """`total += P @ x`, row by row. If `total` lies in x, a row reads what earlier ones wrote."""
    _sparsetools.csr_matvec(len(total), len(x), *rows, x, total)
    return total


def _add_in_halves(rows: Rows, x: np.ndarray, total: np.ndarray) -> np.ndarray:
    starts, indices, data = rows
    i = starts.searchsorted(starts[-1] // 2)
    side_by_side(
        partial(add_product, rows, x, total[:i]),
        partial(add_product, (starts[i:], indices, data), x, total[i:]),
    )
    return total


def adder(P: Matrix) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """The function of x and a flat `total` that does `total += P @ x`."""
    if not isinstance(P, sparse.csr_array):
        return lambda x, total: np.add(total, (P @ x).ravel(), out=total)
    add = add_product if len(P.data) + len(P.indptr) < LONG else _add_in_halves
    return partial(add, (P.indptr, P.indices, P.data))


def plus_product(b: np.ndarray, P: Matrix, x: np.ndarray) -> np.ndarray:
    """`b + P @ x`, in the shape of b."""
    if isinstance(P, sparse.csr_array) and P.shape == (b.size, x.size):
        return adder(P)(x, b.flatten()).reshape(b.shape)
    total = (P @ x).reshape(b.shape)
    total += b
    return total


def take_rows(P: Matrix, rows: np.ndarray) -> Matrix:
    """`P[rows]`."""
    if not isinstance(P, sparse.csr_array) or rows.min(initial=0) < 0:
        return P[rows]
    starts = np.zeros(len(rows) + 1, np.result_type(P.indptr, P.indices))
    np.subtract(P.indptr[1:].take(rows), P.indptr.take(rows), out=starts[1:])
    starts.cumsum(out=starts, dtype=starts.dtype)
    indices, data = np.empty(starts[-1], starts.dtype), np.empty(starts[-1])
    rows = rows.astype(starts.dtype)
    _sparsetools.csr_row_index(len(rows), rows, P.indptr, P.indices, P.data, indices, data)
    taken = copy.copy(P)  # the constructor would check what is already known
    taken.indptr, taken.indices, taken.data = starts, indices, data
    taken._shape = len(rows), P.shape[1]
    return taken
