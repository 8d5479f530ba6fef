"""Reading arrays of probabilities and rewards, dense or sparse, into rows `a * S + s`."""

from typing import Any

import numpy as np
from scipy import sparse

from dpcourse.model.errors import BadInputError, as_floats, check_memory
from dpcourse.model.matrices import row_numbers
from dpcourse.model.storage import ROUNDING, OutcomeLists, OutcomeMatrix, Storage

DENSE_SHARE = 0.2  # with fewer nonzero entries than this, sparse storage is the faster one


def read_arrays(P: Any, R: Any, allowed: Any) -> tuple[Storage, np.ndarray]:
    """A copy of the outcomes, and the (S, A) mask of allowed actions."""
    by_action = _has_sparse(P)
    P = _stacked("P", P) if by_action else P
    prob = _sparse_rows(P, by_action) if sparse.issparse(P) else _dense_rows(P)
    S, A = prob.shape[1], prob.shape[0] // prob.shape[1]
    allowed = _mask(allowed, S, A)
    reward, used = _rewards(R, S, A, by_action), allowed.T.ravel()
    if isinstance(prob, np.ndarray):
        prob[~used] = 0
    else:
        prob.data[np.repeat(~used, np.diff(prob.indptr))] = 0
    if getattr(P, "dtype", None) == np.float32:
        prob = _rescaled(prob)
    if isinstance(prob, np.ndarray) and S > 50 and np.count_nonzero(prob) > DENSE_SHARE * prob.size:
        reward = reward.toarray() if sparse.issparse(reward) else reward.copy()
        reward[~used] = 0
        return OutcomeMatrix(prob, reward), allowed
    return _as_lists(sparse.csr_array(prob), reward), allowed


def _has_sparse(matrices: Any) -> bool:
    """Whether this is a sequence of sparse matrices, which can only mean one for each action."""
    boxed = isinstance(matrices, np.ndarray) and matrices.dtype == object and matrices.ndim == 1
    return (boxed or isinstance(matrices, list | tuple)) and any(map(sparse.issparse, matrices))


def _stacked(name: str, matrices: Any) -> sparse.csr_array:
    """One (S, S) matrix for each action, one below the other."""
    matrices = [m if sparse.issparse(m) else as_floats(name, m) for m in matrices]
    S = max(matrices[0].shape, default=0)
    for a, matrix in enumerate(matrices):
        if matrix.shape != (S, S):
            raise BadInputError(
                f"The matrices in {name} must be square and of one size, {(S, S)}, but that of "
                f"action {a} has shape {matrix.shape}."
            )
    return sparse.vstack(list(map(sparse.csr_array, matrices)), format="csr")


def _rewards(R: Any, S: int, A: int, by_action: bool) -> Any:
    """For each row, one reward, or one for each next state."""
    if _has_sparse(R):
        if (stack := _stacked("R", R)).shape != (S * A, S):
            raise BadInputError(f"As a list, R must hold {A} matrices of shape {(S, S)}.")
        return stack.astype(float)
    if sparse.issparse(R) and R.shape != (S, A):
        raise BadInputError(f"A sparse R must have shape {(S, A)}, not {R.shape}.")
    listed = isinstance(R, list | tuple)
    vectors = listed and all(isinstance(part, np.ndarray) and part.ndim == 1 for part in R)
    R = as_floats("R", R.toarray() if sparse.issparse(R) else R)
    if by_action and vectors and R.shape == (A, S):
        return R.ravel()  # like P, it is a list of one array for each action
    if by_action and R.shape == (A, S, S):
        if S == A > 1 and not listed:
            raise BadInputError(
                "There are as many actions as states, so R could be (S, A, S) or (A, S, S). "
                "Pass a list of one (S, S) matrix for each action, as for P."
            )
        return R.reshape(A * S, S)
    if by_action and R.shape == (S,):
        return np.tile(R, A)
    if R.shape not in ((S, A), (S, A, S)):
        raise BadInputError(
            f"R has shape {R.shape}, but P has {S} states and {A} actions, "
            f"so R must have shape {(S, A)} or {(S, A, S)}."
        )
    return R.swapaxes(0, 1).reshape(A * S, *R.shape[2:])


def _sparse_rows(P: Any, by_action: bool) -> sparse.csr_array:
    shape = P.shape
    if len(shape) != 2 or 0 in shape or shape[0] % shape[1]:
        raise BadInputError(
            f"A sparse P must have shape (S * A, S), with row s * A + a, not {shape}."
        )
    check_memory("P", 60 * (P.nnz + shape[0]))
    P = sparse.csr_array(P, dtype=float)
    return P if by_action else P[np.arange(shape[0]).reshape(shape[1], -1).T.ravel()]


def _dense_rows(P: Any) -> np.ndarray:
    check_memory("P", 20 * getattr(P, "size", 0), "Pass a scipy.sparse matrix instead.")
    P = as_floats("P", P)
    shape = P.shape
    if len(shape) == 3 and 0 not in shape and shape[0] == shape[2]:
        return P.swapaxes(0, 1).copy().reshape(-1, shape[0])
    advice = ""
    if len(shape) == 3 and shape[1] == shape[2]:
        advice = " If the action comes first, pass np.transpose(P, (1, 0, 2))."
    raise BadInputError(
        f"P must have shape (S, A, S): state, action, next state. It has {shape}.{advice}"
    )


def _mask(allowed: Any, S: int, A: int) -> np.ndarray:
    mask = np.ones((S, A)) if allowed is None else as_floats("allowed", allowed)
    if mask.shape != (S, A) or not ((mask == 0) | (mask == 1)).all():
        raise BadInputError(
            f"allowed must hold True or False for each state and action: shape {S, A}."
        )
    return mask == 1


def _rescaled(prob: Any) -> Any:
    """Take out the rounding that a long float32 row builds up, which grows with its length."""
    sums, lengths = prob.sum(axis=1), (prob != 0).sum(axis=1)
    rounded = np.abs(sums - 1) < ROUNDING * np.sqrt(lengths)
    return sparse.diags_array(1 / np.where(rounded, sums, 1)) @ prob


def _as_lists(prob: sparse.csr_array, reward: Any) -> OutcomeLists:
    prob.eliminate_zeros()
    row = row_numbers(prob)
    if prob.nnz == 0:
        reward = np.zeros(0)  # an empty selection from a sparse matrix would be sparse
    reward = reward[row] if reward.ndim == 1 else reward[row, prob.indices]
    next_state, starts = sparse.safely_cast_index_arrays(prob)
    return OutcomeLists(starts, prob.data, next_state, reward, np.zeros(prob.nnz, dtype=bool))
