"""One step of look-ahead, its average under a policy, and the one rule for ties."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from dpcourse.model.factored import Factored, Matrix
from dpcourse.model.kernels import plus_product, take_rows
from dpcourse.model.matrices import over_moves
from dpcourse.model.mdp import MDP, check_model
from dpcourse.model.policies import check_values
from dpcourse.model.storage import without_noise

TIE = 1e-12  # a difference below this share of the numbers compared may be rounding


def action_values(mdp: MDP, values: Any) -> np.ndarray:
    """(S, A): the value of taking each action once, if the next state is worth `values`.

    A forbidden action gets -inf. A terminal state gets a row of zeros.
    """
    return BellmanOperator.of(mdp).action_values(check_values(mdp, values)).T


def policy_average(mdp: MDP, policy: np.ndarray) -> tuple[np.ndarray, Matrix]:
    """Under a policy: each state's expected reward, and its chance of going on to each state."""
    chain = BellmanOperator.of(mdp).follow(policy)
    return chain.rewards[0], chain.transitions


def greedy_actions(mdp: MDP, values: Any, error: Any = 0.0) -> np.ndarray:
    """(S, A) bool: the best actions, with every tie. `error` is how far off the values may be."""
    operator, values = BellmanOperator.of(mdp), check_values(mdp, values)
    gains, slack = operator.advantages(values), operator.slack(TIE * np.abs(values) + error)
    return tied_for_best(gains, slack).T & mdp.allowed


def tied_for_best(gains: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """(A, S) bool: an action is among the best unless another is surely better."""
    # An action that just keeps the state's value gains exactly 0, whatever its slack.
    at_least = np.where(np.abs(gains) <= slack / 1000, 0.0, gains - slack)
    return gains + slack >= at_least.max(axis=0)


def best_of(q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The largest action value in each row of `q`, and the first action that has it."""
    if q.flags.c_contiguous or q.size < 1000:
        policy = q.argmax(axis=1)
        return q[np.arange(len(q)), policy], policy
    # The same, but several times faster when `q` is stored action by action.
    return (best := np.maximum.reduce(q.T)), first_with(best, q.T).astype(np.intp)


def first_with(best: np.ndarray, q: np.ndarray) -> np.ndarray:
    """(..., S): the first action whose value in `q`, which is (..., A, S), is the best."""
    if (last := q.shape[-2] - 1) == 1:
        return q[..., 0, :] < best
    countdown = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))[:, None]
    return last - np.maximum.reduce(np.equal(q, best[..., None, :]).view(np.uint8) * countdown, -2)


@dataclass(frozen=True, eq=False)
class BellmanOperator:
    """The backups of k states, with A actions each. Calling it makes one sweep.

    A fixed policy is a model with one action, so the same operator evaluates and optimises.
    Arrays here go action by action, (A, k), which makes the max over actions fast.
    """

    rewards: np.ndarray  # (A, k): the expected reward
    ending: np.ndarray  # (A, k): the chance that the episode ends
    transitions: Matrix  # (A * k, S): the chance of going on to each state
    gamma: float

    @classmethod
    def of(cls, mdp: MDP) -> "BellmanOperator":
        """The operator of a whole model."""
        check_model(mdp)
        return cls(mdp.rewards, mdp.ending, mdp.transitions, mdp.gamma)

    def action_values(self, values: np.ndarray) -> np.ndarray:
        """(A, k): the expected reward, plus gamma times the expected value of the next state."""
        return plus_product(self.rewards, self.transitions, self.gamma * values)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(k,): the new value of each state, which is that of its best action."""
        q = self.action_values(values)
        return q[0] if len(q) == 1 else np.maximum.reduce(q)

    @property
    def leak(self) -> np.ndarray:
        """(A, k): the share of the future that one step loses, to the discount or to an ending."""
        return 1 - self.gamma + self.gamma * self.ending

    def advantages(self, values: np.ndarray) -> np.ndarray:
        """(A, S): action values less the state's value.

        Subtracting before averaging keeps the digits that matter when values are huge and alike.
        """
        drift = over_moves(self.transitions, values, -values)
        return self.rewards + self.gamma * drift - self.leak * values

    def slack(self, error: np.ndarray) -> np.ndarray:
        """(A, S): how far off each advantage may be, if each value may be off by `error`."""
        paid = np.abs(self.rewards, where=self.rewards > -np.inf, out=np.zeros(self.rewards.shape))
        return (
            TIE * paid + self.gamma * over_moves(self.transitions, error, error) + self.leak * error
        )

    def follow(self, policy: np.ndarray) -> "BellmanOperator":
        """The one-action operator of a policy, given as indices or as probabilities."""
        k = self.rewards.shape[1]
        if policy.ndim == 1:
            return self.pick((policy * k + np.arange(k))[None])
        s, a = np.nonzero(policy)
        weights = sparse.csr_array((policy[s, a], (s, a * k + s)), (k, self.rewards.size))
        P, r = self.transitions, self.rewards.ravel()
        rewards = without_noise(weights @ r, weights @ np.abs(r))
        ending = np.where(policy.any(axis=1), weights @ self.ending.ravel(), 1.0)
        mixed = P.mixed(weights) if isinstance(P, Factored) else weights @ P
        return BellmanOperator(rewards[None], ending[None], mixed, self.gamma)

    def only(self, states: np.ndarray) -> "BellmanOperator":
        """The backups of some of the states."""
        n_actions, k = self.rewards.shape
        return self.pick(np.arange(n_actions)[:, None] * k + states)

    def pick(self, rows: np.ndarray) -> "BellmanOperator":
        """The operator made of the given rows, each numbered `action * k + state`."""
        rewards, ending = self.rewards.take(rows), self.ending.take(rows)
        return BellmanOperator(
            rewards, ending, take_rows(self.transitions, rows.ravel()), self.gamma
        )
