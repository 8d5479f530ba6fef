"""What gamma = 1 adds: whether episodes end, and how to make them end.

Without a discount a total reward exists only if the episode ends, or goes on for ever at no reward,
which is worth 0. Which of these can happen is a fact about the graph, so no number here is rounded.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from dpcourse.bellman import BellmanOperator
from dpcourse.model.errors import NoFiniteAnswerError
from dpcourse.model.factored import as_sparse
from dpcourse.model.matrices import keep_rows, row_numbers
from dpcourse.model.mdp import MDP
from dpcourse.model.policies import check_policy
from dpcourse.solvers.exact import graphs


def endless_states(mdp: MDP, policy: Any) -> np.ndarray:
    """The indices of the states from which, under this policy, the episode may never end."""
    return np.flatnonzero(_endless(BellmanOperator.of(mdp).follow(check_policy(mdp, policy))))


def with_graph(operator: BellmanOperator) -> BellmanOperator:
    """The same operator with sparse transitions, which can be searched."""
    return replace(operator, transitions=as_sparse(operator.transitions))


def loops(chain: BellmanOperator) -> np.ndarray:
    """For each state that a policy revisits for ever, the number of its loop. Otherwise -1."""
    return graphs.closed_classes(as_sparse(chain.transitions), chain.ending[0])


def ended(operator: BellmanOperator, rows: np.ndarray) -> BellmanOperator:
    """The same operator, except that the episode ends after these actions, (A, S) bool."""
    if not rows.any():
        return operator
    going_on = keep_rows(as_sparse(operator.transitions), ~rows)
    return replace(operator, transitions=going_on, ending=np.where(rows, 1.0, operator.ending))


def toward(operator: BellmanOperator, usable: np.ndarray, finishing: np.ndarray) -> np.ndarray:
    """A policy of usable actions that heads for the finishing ones; -1 where there is no way."""
    P = keep_rows(as_sparse(operator.transitions), usable)
    steps = graphs.distances(P, np.asarray(finishing.any(axis=0)))
    far = np.where(steps < 0, len(steps), steps + 1.0)
    rows = row_numbers(P)
    closer = finishing.copy()
    closer.flat[rows[far[P.indices] < far[rows % len(far)]]] = True
    # Any action that can get closer would end. The one that gets closest on average ends soon.
    expected = np.where(closer, (P @ far).reshape(usable.shape), np.inf)
    return np.where(steps < 0, -1, expected.argmin(axis=0))


def zero_reward_end_components(mdp: MDP) -> tuple[np.ndarray, np.ndarray]:
    """The sets of states in which one can wander for ever at no reward, and go anywhere for free.

    Returns their inner actions, (A, S) bool, and for each state the one that leads its set.
    """
    P = as_sparse(mdp.transitions)
    inner, label = graphs.end_components(P, (mdp.rewards >= 0) & (mdp.ending == 0))
    if (paying := inner & (mdp.rewards > 0)).any():
        raise unbounded(mdp, paying.any(axis=0).argmax())
    leaders = np.empty_like(label, dtype=np.intp)
    leaders[label] = np.arange(len(label))
    return inner, leaders[label]


def way_out(operator: BellmanOperator, inner: np.ndarray) -> np.ndarray:
    """A policy that ends, or stays for ever among the `inner` actions; -1 where none does."""
    usable = operator.rewards > -np.inf
    policy = toward(operator, usable, inner | (usable & (operator.ending > 0)))
    return np.where(inner.any(axis=0), inner.argmax(axis=0), policy)


def unbounded(mdp: MDP, s: np.integer) -> NoFiniteAnswerError:
    """The refusal of a model with a loop that gains."""
    return NoFiniteAnswerError(
        f"At gamma = 1 the total reward is unbounded (+inf): {mdp.name(s)} lies on a "
        "loop that gains on every lap and can be repeated for ever. Use gamma < 1."
    )


def pays_for_ever(chain: BellmanOperator) -> bool:
    """Whether a policy's total reward fails to exist, because a loop of it has rewards."""
    return bool(chain.rewards[0, loops(chain) >= 0].any())


def make_end(operator: BellmanOperator, policy: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`policy` where it is sure to end, and elsewhere `other`, where that has an action."""
    return np.where(_endless(operator.follow(policy)) & (other >= 0), other, policy)


def greedy_that_ends(operator: BellmanOperator, best: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The first of the best actions, (A, S) bool, unless it loops where another would finish."""
    operator, first = with_graph(operator), best.argmax(axis=0)
    free = _earning_nothing(operator, best & (values == 0))
    exits = free & graphs.sinks(operator.transitions)  # as plain arrays write them
    operator = ended(operator, exits)
    if (loops(operator.follow(first)) < 0).all():
        return first
    other = toward(operator, best, free | (best & (operator.ending > 0)))
    return make_end(operator, first, np.where(free.any(axis=0), free.argmax(axis=0), other))


def without_detours(
    operator: BellmanOperator, tied: np.ndarray, worthless: np.ndarray
) -> np.ndarray:
    """(A, S) bool: the tied actions that some optimal policy takes every time.

    Bumping into a wall can tie with walking on, but a policy that always bumps earns nothing.
    """
    P, n = as_sparse(operator.transitions), tied.shape[1]
    finishing = tied & ((operator.ending > 0) | _earning_nothing(operator, worthless & tied))
    suspects = graphs.can_stay(P, tied & ~finishing)
    if not suspects.any():
        return tied
    gates = graphs.dominators(keep_rows(P, tied), finishing.any(axis=0))
    first, last = graphs.subtree_spans(gates)
    # An action is a detour if all the ways on from it lead back through its own state.
    edges = keep_rows(P, suspects)
    rows, onward = row_numbers(edges), first[edges.indices]
    suspects.flat[rows[(onward < first[rows % n]) | (onward > last[rows % n])]] = False
    return tied & ~suspects


def _earning_nothing(operator: BellmanOperator, usable: np.ndarray) -> np.ndarray:
    """(A, S) bool: the usable actions by which one can earn nothing from now on."""
    return graphs.can_stay(as_sparse(operator.transitions), usable & (operator.rewards == 0))


def _endless(chain: BellmanOperator) -> np.ndarray:
    chain = with_graph(chain)
    return graphs.distances(chain.transitions, loops(chain) >= 0) >= 0
