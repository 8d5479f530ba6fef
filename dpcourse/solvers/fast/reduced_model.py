"""With many actions, solve models that have a few of them: far apart, and then next to the best."""

import copy
from collections import deque
from itertools import islice

import numpy as np

from dpcourse.solvers.fast.error_bound import Estimate
from dpcourse.solvers.fast.evaluation import Evaluator
from dpcourse.solvers.fast.rounds import rounds


def solve(estimate: Estimate, evaluator: Evaluator, coarse: bool) -> None:
    """Propose values and a policy. They are good if actions with nearby numbers are alike."""
    (A, n), inner = estimate.operator.rewards.shape, copy.copy(estimate)
    gap, width, states = int(A**0.5), int(0.75 * A**0.5), np.arange(n)

    def choose_from(menu: np.ndarray, most_rounds: int) -> np.ndarray:
        """Returns how far each state's action has moved."""
        inner.operator, before = estimate.operator.pick(menu * n + states), estimate.policy
        inner.back_up(inner.values)
        deque(islice(rounds(inner, evaluator), most_rounds), maxlen=0)
        estimate.values, estimate.policy = inner.values, menu[inner.policy, states]
        estimate.backups, estimate.sweeps = inner.backups, inner.sweeps
        return np.abs(estimate.policy - before)

    spread = np.vstack([estimate.policy, np.arange(0, A, gap)[:, None].repeat(n, 1)])
    if coarse and np.count_nonzero(choose_from(spread, 6)) < n / 20:
        return  # the best reward is nearly the best action
    for _ in range(4):
        nearby = (estimate.policy + np.arange(-width, width + 1)[:, None]).clip(0, A - 1)
        if np.count_nonzero(choose_from(nearby, 12) == width) <= n / 200:
            return  # few of the best actions were at the edge of the menu
