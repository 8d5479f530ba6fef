"""The two ways to store p(s', r | s, a): as lists of outcomes, or as a matrix.

Both have one row for each pair of a state and an action, numbered `a * n_states + s`. Rows that go
action by action make the max over actions a fast operation on long arrays.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dpcourse.model.errors import BadInputError, ProbabilitySumError
from dpcourse.model.factored import Factored, Matrix

ROUNDING = 5e-7  # how far from 1 a row may sum: enough for float32, too little for a lost outcome
EPSILON = float(np.finfo(float).eps)

Row = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # prob, next_state, reward, done
Namer = Callable[[int], str]  # a row's number -> "state 'low', action 'wait'"


class Summary(NamedTuple):
    """All that a backup needs to know, row by row."""

    rewards: np.ndarray  # the expected reward
    ending: np.ndarray  # the chance of `done`
    transitions: Matrix  # the chance of going on to each state; `done` outcomes are left out


@dataclass(eq=False)
class OutcomeLists:
    """Every row's outcomes end to end: row i is the slice `starts[i]:starts[i + 1]`."""

    starts: np.ndarray
    prob: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray
    done: np.ndarray

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values() if any(array.strides))

    def row(self, i: int) -> Row:
        part = slice(self.starts[i], self.starts[i + 1])
        return self.prob[part], self.next_state[part], self.reward[part], self.done[part]

    def summarise(self, used: np.ndarray, n_states: int, name: Namer) -> Summary:
        """Check the rows marked `used`, take out their rounding, and sum them up."""

        def owner(outcome: int) -> str:
            return name(int(np.searchsorted(self.starts, outcome, side="right")) - 1)

        def matrix(entries: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((entries, self.next_state, self.starts), (len(used), n_states))

        def total(entries: np.ndarray) -> np.ndarray:
            return matrix(entries) @ np.ones(n_states)

        check_chances(self.prob, owner)
        _check_rewards(self.reward, owner)
        sums = check_sums(total(self.prob), used, name)
        if np.abs(sums - 1).max() > 4 * EPSILON:
            self.prob = self.prob / np.repeat(sums, np.diff(self.starts))
        paid = self.prob * self.reward
        rewards = total(paid)
        if paid.min(initial=0) < 0 < paid.max(initial=0):
            rewards = without_noise(rewards, total(np.abs(paid, out=paid)))
        ending = total(np.multiply(self.prob, self.done, out=paid))
        transitions = matrix(np.subtract(self.prob, paid, out=paid))
        transitions.indices, transitions.indptr = self.next_state.copy(), self.starts.copy()
        transitions.sum_duplicates()
        transitions.eliminate_zeros()
        return Summary(rewards, ending, transitions)


@dataclass(eq=False)
class OutcomeMatrix:
    """A dense or factored matrix of chances, with a reward for each row or for each entry."""

    prob: np.ndarray | Factored
    reward: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.reward.nbytes  # the matrix is shared with the summary, and counted there

    def row(self, i: int) -> Row:
        rows = self.prob[np.array([i])]
        chances = (rows.toarray() if isinstance(rows, Factored) else rows)[0]
        reached = np.flatnonzero(chances)
        reward = np.broadcast_to(self.reward[i], chances.shape)[reached]
        return chances[reached], reached, reward, np.zeros(len(reached), dtype=bool)

    def summarise(self, used: np.ndarray, n_states: int, name: Namer) -> Summary:
        """Check the rows marked `used`, take out their rounding, and sum them up."""
        rewards = self.reward
        if isinstance(self.prob, np.ndarray):
            check_chances(self.prob, lambda entry: name(entry // n_states))
            _check_rewards(rewards, lambda entry: name(entry // rewards[0].size))
            sums = check_sums(self.prob @ np.ones(n_states), used, name)
            if np.abs(sums - 1).max() > 4 * EPSILON:
                self.prob /= sums[:, None]
            if rewards.ndim == 2:
                paid = self.prob * rewards
                rewards = without_noise(paid.sum(axis=1), np.abs(paid).sum(axis=1))
        return Summary(rewards, np.zeros(len(used)), self.prob)


Storage = OutcomeLists | OutcomeMatrix


def without_noise(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Sums of terms that cancel, made exactly 0: at gamma = 1 a fair bet must not look like pay."""
    sums[np.abs(sums) <= 8 * EPSILON * sizes] = 0.0
    return sums


def check_chances(prob: np.ndarray, owner: Namer) -> None:
    """Refuse a probability that is negative or NaN."""
    if not prob.min(initial=0) >= 0:
        i = int(np.argmin(prob >= 0))
        raise BadInputError(
            f"In {owner(i)}, a probability is {prob.flat[i]:g}. It must be a number from 0 to 1."
        )


def _check_rewards(reward: np.ndarray, owner: Namer) -> None:
    if not np.isfinite(reward).all():
        i = int(np.argmin(np.isfinite(reward)))
        raise BadInputError(
            f"In {owner(i)}, a reward is {reward.flat[i]:g}. It must be a finite number. "
            "To forbid an action, leave it out of the table, or mark it False in `allowed`."
        )


def check_sums(sums: np.ndarray, used: np.ndarray, name: Namer) -> np.ndarray:
    """The rows' total probabilities (1 for an unused row), provided that they are all about 1."""
    sums[~used] = 1.0
    wrong = ~(np.abs(sums - 1) <= ROUNDING)
    if wrong.any():
        i = int(np.argmax(wrong))
        advice = "An outcome is missing (a cut-off tail?), or a number was rounded too far."
        if sums[i] > 1:
            advice = "Is an outcome counted twice, or are these counts or percentages?"
        elif sums[i] == 0:
            advice = "To forbid the action, leave it out of the table, or use `allowed`."
        raise ProbabilitySumError(
            f"In {name(i)}, the probabilities sum to {sums[i]:.7g}, not 1. {advice}"
        )
    return sums
