"""Once a policy is nearly right, most rows of a model need not be looked at again."""

from collections.abc import Callable

import numpy as np

from dpcourse.bellman import BellmanOperator, best_of
from dpcourse.model.factored import Factored


class Ceilings:
    """It keeps a ceiling on every action value, and computes only those that might win."""

    def __init__(self, operator: BellmanOperator, ends: bool) -> None:
        self.operator, self.n = operator, operator.rewards.shape[1]
        # For these values, no action value is above its ceiling plus the lift.
        self.values, self.ceiling, self.lift = np.zeros(self.n), operator.rewards, 0.0
        self.ends, self.looked_at = ends, 0  # rows, by the latest backup
        self.policy = np.full(self.n, -1)  # the last one whose rows were all picked out
        self.chain: BellmanOperator

    @staticmethod
    def pay(operator: BellmanOperator) -> bool:
        """Whether a model has rows enough, or long enough, to be worth the bookkeeping."""
        P, (A, n) = operator.transitions, operator.rewards.shape
        entries = 0 if isinstance(P, Factored) else P.size
        return entries > 400_000 and (A > 15 or (A > 5 and entries > 4 * A * n))

    def follow(self, policy: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """The sweep of a policy: that of an earlier one, corrected where the two differ."""
        changed = np.flatnonzero(policy != self.policy)
        if len(changed) > self.n / 6:
            self.policy, self.chain = policy, self.operator.follow(policy)
        if self.policy is policy or not len(changed):
            return self.chain
        rows = policy[changed] * self.n + changed
        chain, correction = self.chain, self.operator.pick(rows[None])

        def corrected(values: np.ndarray) -> np.ndarray:
            new = chain(values)
            new[changed] = correction(values)
            return new

        return corrected

    def back_up(
        self, values: np.ndarray, own: np.ndarray, policy: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The backup of `values`, and a greedy policy. `own` is their backup by `policy`."""
        rise = (values - self.values).max(initial=0 if self.ends else -np.inf)
        self.lift += self.operator.gamma * rise
        self.values, floor = values, own - self.lift
        rivals, own_rows = self.ceiling > floor, policy * self.n + np.arange(self.n)
        rivals.put(own_rows, False)
        if np.count_nonzero(rivals) > rivals.size / 5:  # picking them costs more than using all
            self.ceiling = self.operator.action_values(values)
            self.lift, self.looked_at = 0.0, rivals.size
            return best_of(self.ceiling.T)
        if self.ceiling is self.operator.rewards:
            self.ceiling = self.ceiling.copy()
        self.ceiling.put(own_rows, floor)
        best, policy, rows = own.copy(), policy.copy(), np.flatnonzero(rivals)
        if len(rows):
            q, (a, s) = self.operator.pick(rows[None])(values), np.divmod(rows, self.n)
            self.ceiling.put(rows, q - self.lift)
            np.maximum.at(best, s, q)
            wins = (q == best[s]) & (q > own[s])
            policy[s[wins]] = a[wins]
        self.looked_at = self.n + len(rows)
        return best, policy
