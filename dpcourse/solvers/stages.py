"""The stages of backward induction, without the work that would only repeat itself."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from scipy import sparse

from dpcourse.bellman import BellmanOperator, best_of, first_with
from dpcourse.model.factored import Factored
from dpcourse.model.kernels import adder, plus_product, take_rows
from dpcourse.model.mdp import MDP
from dpcourse.model.policies import check_values
from dpcourse.solvers.fast.action_elimination import Ceilings
from dpcourse.textbook import backward_induction_stages

BATCH = 60_000  # action values, which fit in the processor's cache

Stage = tuple[np.ndarray, np.ndarray]  # the values, and a policy


def quick_stages(mdp: MDP, values: np.ndarray, horizon: int) -> Iterator[Stage]:
    """The textbook's stages, or a short cut to the same ones."""
    long = horizon > 15  # enough stages to repay some preparation
    shared, operator = _with_shared_rows(mdp) if long else mdp, BellmanOperator.of(mdp)
    by_action = shared.rewards.flags.c_contiguous  # sharing may have stored them state by state
    stages = backward_induction_stages(shared, values)
    if shared is mdp and mdp.n_actions > 100 and Ceilings.pay(operator):
        stages = _by_elimination(Ceilings(operator, mdp.can_end), values)
    elif long and by_action and mdp.rewards.size < BATCH / 2:
        stages = _in_batches(shared, values)
    for k, stage in enumerate(stages):
        if k % 8 == 7 and np.array_equal(stage[0], values):  # all later stages will be this one
            yield from repeat(stage)
        values = stage[0]
        yield stage


def _in_batches(mdp: MDP, values: np.ndarray) -> Iterator[Stage]:
    """Choose several stages' actions at once, as a call to numpy can cost more than its work."""
    size, add = min(BATCH // mdp.rewards.size, 10), adder(mdp.transitions)
    q, gamma = np.empty((size, *mdp.rewards.shape)), np.array(mdp.gamma)
    while True:
        q[:], worth = mdp.rewards, np.empty((size, len(values)))
        for table, flat, best in zip(q, q.reshape(size, -1), worth, strict=True):
            add(gamma * values, flat)
            values = np.maximum.reduce(table, out=best)
        check_values(mdp, values)
        yield from zip(worth, first_with(worth, q), strict=True)


def _by_elimination(ceilings: Ceilings, values: np.ndarray) -> Iterator[Stage]:
    """Plans differ less and less, so most actions need not be looked at again."""
    policy = best_of(ceilings.operator.rewards.T)[1]
    while True:
        values, policy = ceilings.back_up(values, ceilings.follow(policy)(values), policy)
        yield values, policy


@dataclass(frozen=True, eq=False)
class SharedRows:
    """A transition matrix whose equal rows are stored, and multiplied, once."""

    distinct: sparse.csr_array | np.ndarray
    which: np.ndarray  # (S, A): the distinct row of each state and action

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        return plus_product(np.zeros(self.distinct.shape[0]), self.distinct, values)[self.which].T


def _with_shared_rows(mdp: MDP) -> MDP:
    """The same model, good only for `action_values`, at which it is faster if rows repeat."""
    P = mdp.transitions
    if isinstance(P, Factored) or not max(20_000, 20 * mdp.n_states) < P.size < 1e8:
        return mdp
    if 400_000 < P.size < 2 * P.shape[0]:  # so many short rows are better passed over than shared
        return mdp
    # Equal rows have equal products with a random vector. Whichever wrote its slot last stands in.
    key = (P @ np.random.default_rng(0).random(mdp.n_states)).view(np.uint64)
    slot, table = (key >> 8 & 0xFFFFF).view(np.int64), np.empty(1 << 20, dtype=np.intp)
    table[slot] = rows = np.arange(len(slot))
    twin = table.take(slot)
    twin = np.where(key.take(twin) == key, twin, rows)
    kept = np.flatnonzero(twin == rows)
    work = np.ones(len(rows)) if isinstance(P, np.ndarray) else 3 + np.diff(P.indptr)
    if work[kept].sum() > 0.5 * work.sum() or not _equal(take_rows(P, twin), P):
        return mdp
    rows[kept] = np.arange(len(kept))
    shared, which = copy.copy(mdp), rows.take(twin).reshape(mdp.rewards.shape).T
    if mdp.n_actions > 30:  # then the best action is found sooner if they go state by state
        which, shared.rewards = np.ascontiguousarray(which), np.asfortranarray(mdp.rewards)
    shared.transitions = SharedRows(take_rows(P, kept), which)  # type: ignore[assignment]
    return shared


def _equal(P: sparse.csr_array | np.ndarray, Q: sparse.csr_array | np.ndarray) -> bool:
    if isinstance(P, np.ndarray) or isinstance(Q, np.ndarray):
        return np.array_equal(P, Q)
    return all(map(np.array_equal, (P.indptr, P.indices, P.data), (Q.indptr, Q.indices, Q.data)))
