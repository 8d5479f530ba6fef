"""The Markov chain that a policy makes of a model, and where that chain spends its time."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, linalg

from dpcourse.bellman import BellmanOperator
from dpcourse.model.errors import BadInputError, TooLargeError
from dpcourse.model.export import stochastic_rows, written_out
from dpcourse.model.factored import as_sparse
from dpcourse.model.mdp import MDP
from dpcourse.model.policies import check_policy, policy_probabilities
from dpcourse.model.simulation import start_chances
from dpcourse.solvers.exact.gaussian import plan
from dpcourse.solvers.exact.graphs import closed_classes, distances


def markov_chain(mdp: MDP, policy: Any, sparse: bool = False) -> tuple[Any, np.ndarray]:
    """P and r: the chance of each next state, and the expected reward, in each state.

    Rows of P sum to 1. As in `mdp.to_arrays`, a last state is added if `done` needs one.
    """
    chosen = policy_probabilities(mdp, policy)
    P, R = stochastic_rows(mdp)
    chosen = np.pad(chosen, ((0, len(R) - len(chosen)), (0, 0)))
    chosen[~chosen.any(axis=1), 0] = 1  # where the episode is over, any action stays
    s, a = np.nonzero(chosen)
    weights = csr_array((chosen[s, a], (s, s * mdp.n_actions + a)), (len(R), R.size))
    return weights @ P if sparse else written_out(weights @ P), weights @ R.ravel()


def time_shares(mdp: MDP, policy: Any, start: Any = None) -> np.ndarray:
    """(S,): the long-run share of steps that are taken from each state, with no discount.

    Play begins at `start`, as in `simulate`, and begins again whenever an episode ends.
    """
    policy = check_policy(mdp, policy)
    chain, first = BellmanOperator.of(mdp).follow(policy), start_chances(mdp, start) * ~mdp.terminal
    if not first.any():
        raise BadInputError("The start is terminal, so no time is spent in any state.")
    P = as_sparse(chain.transitions)
    reached = distances(P.T.tocsr(), first > 0) >= 0
    classes = closed_classes(P, chain.ending[0])
    passing, staying = (np.flatnonzero(reached & part) for part in (classes < 0, classes >= 0))
    # The diagonal of I - P is the sum of all ways out. As 1 - P[s, s] it would lose a rare one.
    away = P - diags_array(P.diagonal())
    system = (diags_array(chain.ending[0] + away.sum(axis=1)) - away).tocsr()
    direct = plan(replace(chain, transitions=P)).cost < 1e9 + 2500 * P.nnz
    visits = np.zeros(mdp.n_states)
    visits[passing] = _solve(system[passing][:, passing], first[passing], direct)
    if len(staying):  # sooner or later, play is caught for ever in one of the closed classes
        caught, visits = (first + visits @ P)[staying], np.zeros(mdp.n_states)
        balance = _balance_equations(system[staying][:, staying], classes[staying], caught)
        visits[staying] = _solve(*balance, direct)
    visits[mdp.terminal | (visits < 0)] = 0
    return visits / visits.sum()


def _balance_equations(
    system: csr_array, classes: np.ndarray, caught: np.ndarray
) -> tuple[csr_array, np.ndarray]:
    """x (I - P) = 0, where each closed class gets the chance of being caught in it."""
    n = len(classes)
    _, spare, member = np.unique(classes, return_index=True, return_inverse=True)
    # One equation of each class follows from the rest. In its place goes the class's total.
    kept, totals = np.ones(n), np.zeros(n)
    kept[spare], totals[spare] = 0, np.bincount(member, caught)
    sums = csr_array((np.ones(n), (np.arange(n), spare[member])), (n, n))
    return system @ diags_array(kept) + sums, totals / totals.sum()


def _solve(system: csr_array, b: np.ndarray, direct: bool) -> np.ndarray:
    """The x with x @ system = b. Elimination would fill a large and well-connected chain."""
    if not len(b):
        return b
    if direct:
        return linalg.splu(system.tocsc()).solve(b, "T")
    x, failed = linalg.lgmres(system.T, b, rtol=1e-12, maxiter=300)
    if failed:
        raise TooLargeError("This chain is too large, and mixes too slowly. Try dp.simulate.")
    return x
