"""Where moves run one way through the states, as time does, one sweep the other way is exact."""

from itertools import pairwise

import numpy as np

from dpcourse.model.factored import as_sparse
from dpcourse.model.kernels import add_product
from dpcourse.solvers.fast.error_bound import Estimate


def sweep_backward(estimate: Estimate) -> bool:
    """Back up stage after stage, if a sample of the moves suggests that there are a few stages."""
    operator = estimate.operator
    P, (A, n) = as_sparse(operator.transitions), operator.rewards.shape
    sample = np.arange(0, P.nnz, 1 + P.nnz // 101, dtype=P.indptr.dtype)
    s, t = (P.indptr.searchsorted(sample, "right") - 1) % n, P.indices.take(sample)
    moves = (t - s)[(t != s) & (operator.ending[:, t] < 1).any(axis=0)]  # terminal states aside
    most = (600 + P.nnz / 100) / (A + 3)  # stages, each of which is A + 3 calls from Python
    one_way = len(moves) and not moves.min() < 0 < moves.max()
    if not one_way or (np.abs(moves) < n / most / 2).mean() > 0.15:
        return False
    # A row is sorted, so its nearest move is at one end of it, or else next to a stay there.
    rising, own = moves[0] > 0, np.arange(n, dtype=np.int32)
    entries = P.indptr[:-1] if rising else P.indptr[1:] - 1
    nearest, lengths = P.indices.take(entries, mode="clip"), np.diff(P.indptr)
    stays = np.flatnonzero((nearest.reshape(A, n) == own).ravel() & (lengths > 0))
    going_on = stays[lengths[stays] > 1]
    nearest[going_on] = P.indices[entries[going_on] + (1 if rising else -1)]
    reads = ((n - 1 - nearest if rising else nearest) * (lengths > 0)).reshape(A, n)
    reads = reads[:, ::-1] if rising else reads  # now all is counted from the last stage
    needs, ends = np.maximum.accumulate((reads * (reads < own)).max(axis=0)), [0, 1]
    while ends[-1] < n and len(ends) < most:
        ends.append(int(needs.searchsorted(np.int32(ends[-1]))))
    if ends[-1] < n:
        return False
    q, visits, later = operator.rewards.copy(), np.ones((A, n)), np.zeros(n)
    visits.put(stays, 1 / np.maximum(1 - operator.gamma * P.data[entries[stays]], 1e-12))
    for i, j in pairwise(ends):
        i, j = (n - j, n - i) if rising else (i, j)
        for a in range(A):
            add_product((P.indptr[a * n + i : a * n + j + 1], P.indices, P.data), later, q[a, i:j])
        estimate.values[i:j] = np.maximum.reduce(q[:, i:j] * visits[:, i:j])
        later[i:j] = operator.gamma * estimate.values[i:j]
    estimate.back_up(estimate.values)
    return True
