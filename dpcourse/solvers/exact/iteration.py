"""The two steps of exact policy iteration, made safe from rounding and from gamma = 1."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dpcourse import textbook
from dpcourse.bellman import TIE, BellmanOperator, tied_for_best
from dpcourse.model.errors import TooLargeError
from dpcourse.model.mdp import MDP
from dpcourse.model.progress import with_progress
from dpcourse.solvers.exact import undiscounted
from dpcourse.solvers.exact.linear import evaluate

UNDERFLOW = 1e-300  # near the smallest float, a value has no digits left to compare


class ExactSteps:
    """A policy here is each state's row, `action * S + state`, or else (S, A) probabilities.

    States that have the same `leader` count as one: they all take the best row that any has.
    """

    def __init__(self, mdp: MDP, operator: BellmanOperator, tol: float) -> None:
        self.mdp, self.operator, self.tol, self.n = mdp, operator, tol, mdp.n_states
        self.leader = np.arange(self.n)
        self.seen: set[int] = set()
        self.forgone = 0.0  # a rise in value that could not be told from rounding

    def rounds(self, policy: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """Policy iteration from action indices or probabilities."""
        rows = policy if policy.ndim == 2 else (policy * self.n + np.arange(self.n))[self.leader]
        rounds = textbook.policy_iteration_rounds(rows, self.evaluate, self.improve)
        return with_progress(rounds, "policy iteration", "rounds")

    def evaluate(self, policy: np.ndarray) -> np.ndarray:
        self.seen.add(hash(policy.tobytes()))
        chain = (
            self.operator.follow(policy) if policy.ndim == 2 else self.operator.pick(policy[None])
        )
        self.evaluation = evaluate(self.mdp, chain)
        return self.evaluation.values[self.leader]

    def improve(self, values: np.ndarray, policy: np.ndarray) -> np.ndarray:
        """Switch where an action is better by more than rounding."""
        error = TIE * np.abs(values) + self.evaluation.noise + UNDERFLOW
        self.gains, self.slack = self.operator.advantages(values), self.operator.slack(error)
        if policy.ndim == 2:
            return self._greedy(values) * self.n + np.arange(self.n)
        self.gains.flat[policy], self.forgone = 0, 0.0
        improved = self._switch(policy, self.gains > self.slack)
        tiny_gains = self.gains.max() > 0.1 * self.tol * (1 - self.operator.gamma)
        if tiny_gains and np.array_equal(improved, policy):
            # Repeated long enough, a tiny gain is real. Only the values that it leads to can tell.
            with suppress(TooLargeError):
                trial = self._switch(policy, self.gains > 0)
                after = evaluate(self.mdp, self.operator.pick(trial[None]))
                rise = after.values - values
                noise = error + after.noise + TIE * np.abs(after.values)
                if (rise > noise).any() and (rise >= -noise).all():
                    improved = trial
                self.forgone = max(float(rise.max()), 0.0)
        return policy if hash(improved.tobytes()) in self.seen else improved

    def _greedy(self, values: np.ndarray) -> np.ndarray:
        best = tied_for_best(self.gains, self.slack)
        if self.operator.gamma < 1:
            return best.argmax(axis=0)
        greedy = undiscounted.greedy_that_ends(self.operator, best, values)
        if not undiscounted.pays_for_ever(self.operator.follow(greedy)):
            return greedy
        inner, _ = undiscounted.zero_reward_end_components(self.mdp)
        return undiscounted.make_end(
            self.operator, greedy, undiscounted.way_out(self.operator, inner)
        )

    def _switch(self, rows: np.ndarray, better: np.ndarray) -> np.ndarray:
        """The first of the best actions among the better ones. Elsewhere the policy stays."""
        gains = np.where(better, self.gains, -np.inf)
        top = gains.max(axis=0)
        switching = np.flatnonzero(top > -np.inf)
        switching = switching[np.argsort(top[switching])]  # so that a leader hears the best last
        actions = (gains + self.slack >= top)[:, switching].argmax(axis=0)
        new = rows.copy()
        new[self.leader[switching]] = actions * self.n + switching
        new = new[self.leader]
        return self._without_new_loops(rows, new) if self.operator.gamma == 1 else new

    def _without_new_loops(self, rows: np.ndarray, new: np.ndarray) -> np.ndarray:
        """A gain that closes a loop proves the reward unbounded. If it was rounding, undo it."""
        while (switched := new != rows).any():
            chain = self.operator.pick(new[None])
            loop = undiscounted.loops(chain)
            if not (closing := switched & (loop >= 0)).any():
                break
            paying = np.isin(loop, loop[chain.rewards[0] > 0])
            if (gaining := closing & paying & (self.gains.take(new) > self.slack.take(new))).any():
                raise undiscounted.unbounded(self.mdp, new[gaining.argmax()] % self.n)
            new = np.where(np.isin(self.leader, self.leader[closing]), rows, new)
        return new
