"""The latest answer of one call of `solve`, and the proof of how good it is."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from dpcourse.bellman import TIE, BellmanOperator, best_of
from dpcourse.model.factored import Factored
from dpcourse.model.mdp import MDP
from dpcourse.model.storage import EPSILON
from dpcourse.solvers.exact.gaussian import SMALL
from dpcourse.solvers.exact.graphs import waits
from dpcourse.solvers.stopping import allowed_error


class Estimate:
    """It is `over` once its values are proved to be within `tol`, or once no proof can come.

    With a `base`, the values are what remains to be added to that.
    """

    def __init__(
        self, mdp: MDP, tol: float, ticks: Iterator[int], base: np.ndarray | None = None
    ) -> None:
        operator = BellmanOperator.of(mdp)
        self.n, self.tol, self.ticks, self.base = mdp.n_states, tol, ticks, base
        self.values, self.policy = np.zeros(self.n), np.zeros(0, dtype=int)
        self.small, self.over, self.converged = self.n <= SMALL, False, False
        self.sweeps = self.backups = self.rounds = 0
        self.bound = self.change = np.inf  # `change` is the spread of the latest backup's changes
        self.wanted = tol * (1 - operator.gamma)  # about how small that must get
        self.ends = operator.gamma == 1 or mdp.can_end
        self.rounding = (64 if self.small else 4) * EPSILON
        if operator.gamma == 1:
            operator = _idling_as_ending(operator)
            self.cost, self.prize = _cost_and_prize(operator)
            self.over = self.cost <= 0 or not operator.ending.any()
            self.wanted = tol * min(self.cost, 1) / self.n
        if base is not None:
            operator = replace(operator, rewards=operator.advantages(base))
        if isinstance(P := operator.transitions, sparse.csr_array) and P.shape[0] * self.n < 50_000:
            operator = replace(operator, transitions=P.toarray())
        self.operator = operator

    def count(self, backups: int, sweeps: int = 1) -> None:
        """Record some sweeps of so many action values each, which also moves the progress bar."""
        self.backups += backups * sweeps
        self.sweeps += sweeps
        next(self.ticks)

    def limits(self, change: np.ndarray) -> tuple[float, float]:
        """The least and the greatest change. What follows an ending counts, and never changes."""
        low, high = float(change.min()), float(change.max())
        return (min(low, 0.0), max(high, 0.0)) if self.ends else (low, high)

    def back_up(self, values: np.ndarray) -> np.ndarray:
        """Offer the backup of `values`, and return its (A, S) action values."""
        q = self.operator.action_values(values)
        self.count(q.size)
        best, policy = best_of(q.T)
        if self.small:  # rounding differs between computers, and should not settle a reader's ties
            policy = (q >= best - self.rounding / 2 * np.abs(best)).argmax(axis=0)
        self.offer(values, best, policy)
        return q

    def offer(self, values: np.ndarray, best: np.ndarray, policy: np.ndarray) -> None:
        """Bound the error of `best`, which is the backup of `values` by their greedy `policy`."""
        gamma, change = self.operator.gamma, best - values
        low, high = self.limits(change)
        if gamma < 1:
            # Each later change would lie between these two, shrunk by gamma at every step, for
            # the optimum and for this policy alike. The part that is certain is added now.
            steps = 1 / (1 - gamma)
            best = best + gamma * steps * min(max(0.0, low), high)
        total = best if self.base is None else self.base + best
        if gamma == 1:  # every step costs something, so the values limit how long an episode lasts
            cost = self.cost - (high - low)
            at_stake = np.abs(total - change - self.prize).max() + self.cost
            steps = at_stake / cost if cost > 0 else np.inf
        size = float(np.abs(total).max())
        noise = self.rounding * (size if self.base is None else np.abs(best).max())
        allowed = max(allowed_error(self.tol, size), 16 * EPSILON * size)
        # Where all actions are tied, an evaluation's rounding keeps making one of them look better.
        stuck = 0.7 * self.change < high - low < noise * steps < np.inf
        self.values, self.policy, self.change = best, policy, high - low
        self.bound = (self.change + noise) * steps + 8 * EPSILON * size
        if steps < np.inf:
            self.wanted = (allowed - 8 * EPSILON * size) / steps - noise
        self.converged = bool(self.bound <= allowed)
        if self.small and self.converged:  # finishing costs little, and makes every digit right
            self.converged = bool((np.abs(change) <= TIE / 10 * np.abs(best)).all())
        lost_in_noise = stuck or (self.wanted < 10 * noise and self.change < 1000 * noise)
        self.over = self.converged or lost_in_noise or not np.isfinite(size)


def _idling_as_ending(operator: BellmanOperator) -> BellmanOperator:
    """Waiting for free is as good as ending, and so is reaching a state with no other choice."""
    P, rewards = operator.transitions, operator.rewards
    if isinstance(P, Factored) or not (free := (rewards == 0) & (operator.ending == 0)).any():
        return operator
    if not (idle := free & waits(sparse.csr_array(P))).any():
        return operator
    P, exits = sparse.diags_array(1.0 - idle.ravel()) @ P, (idle | np.isinf(rewards)).all(axis=0)
    ending = operator.ending + idle + (P @ exits).reshape(rewards.shape)
    return BellmanOperator(rewards, ending, P @ sparse.diags_array(1.0 - exits), 1.0)


def _cost_and_prize(operator: BellmanOperator) -> tuple[float, float]:
    """Read the rewards so: every step costs at least `cost`, and an ending pays at most `prize`."""
    ends = operator.ending > 0
    cost = 1.0 if ends.all() else -float(operator.rewards[~ends].max())
    return cost, float(((operator.rewards[ends] + cost) / operator.ending[ends]).max(initial=0))
