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
    A, n = estimate.operator.rewards.shape
    gap, inner, states = int(A**0.5), copy.copy(estimate), np.arange(n)
    width = gap * 3 // 4

    def choose_from(menu: np.ndarray, most_rounds: int) -> None:
        inner.operator = estimate.operator.pick(menu * n + states)
        inner.back_up(inner.values)
        deque(islice(rounds(inner, evaluator), most_rounds), maxlen=0)
        estimate.values, estimate.policy = inner.values, menu[inner.policy, states]

    if coarse:
        choose_from(np.vstack([estimate.policy, np.arange(0, A, gap)[:, None].repeat(n, 1)]), 6)
    for _ in range(4):
        before = estimate.policy
        choose_from((before + np.arange(-width, width + 1)[:, None]).clip(0, A - 1), 12)
        if np.count_nonzero(np.abs(estimate.policy - before) == width) <= n / 200:
            break  # few of the best actions were at the edge of the menu
    estimate.backups, estimate.sweeps = inner.backups, inner.sweeps
