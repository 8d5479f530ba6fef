"""`solve`: the fastest route to the optimum.

The methods here only propose values, and `Estimate` proves how close they are. So a poor guess
about a model's structure can cost time, but never correctness. Where no proof comes, exact policy
iteration gives the answer or the refusal.
"""

from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from dpcourse.model.errors import check_positive
from dpcourse.model.mdp import MDP
from dpcourse.model.progress import with_progress
from dpcourse.solvers.exact.optimum import optimal_ties, optimum, ties_with
from dpcourse.solvers.fast.error_bound import Estimate
from dpcourse.solvers.fast.evaluation import Evaluator
from dpcourse.solvers.fast.routes import optimise
from dpcourse.solvers.result import Result

EXACT_TIES = 20_000  # states; with more, actions that the error cannot separate count as tied


def solve(mdp: MDP, tol: float = 1e-6) -> Result:
    """The optimal values to within `tol`, and a policy that earns them."""
    tol = check_positive("tol", tol)
    with closing(with_progress(count(1), "solve", "steps")) as ticks, np.errstate(all="ignore"):
        last = first = Estimate(mdp, tol, ticks)
        optimise(first, evaluator := Evaluator(first))
        for _ in range(5):
            if last.converged or last.small or not np.isfinite(last.bound):
                break
            # Large values hide small changes. Count from them instead, and the digits come back.
            before, last = last, Estimate(mdp, tol, ticks, base=last.values)
            last.back_up(last.values)
            optimise(last, evaluator)
            last.values, last.sweeps = before.values + last.values, before.sweeps + last.sweeps
        if mdp.gamma == 1 and not (first.small or np.isfinite(first.bound)):
            return optimum(mdp, tol, partial(_discounted_policy, mdp, first, evaluator))
    if not last.converged:
        return optimum(mdp, tol, (lambda: last.policy) if last.sweeps else None)
    result = Result(mdp, "solve", last.values, last.policy, bound=last.bound, sweeps=last.sweeps)
    result.rounds, result.backups = first.rounds, first.backups
    result.ties = partial(_ties, mdp, last.values, last.policy, last.bound)
    return result


def _discounted_policy(mdp: MDP, first: Estimate, evaluator: Evaluator) -> np.ndarray:
    """A rough answer with a slight discount, which saves most of the exact rounds at gamma = 1."""
    paid = np.abs(mdp.rewards[mdp.allowed.T & (mdp.rewards != 0)])
    rewards = mdp.rewards / (paid.mean() if len(paid) else 1)
    rough = Estimate(mdp.with_gamma(1 - 1e-7), 1e3, first.ticks)  # a step may lose 1e-4
    rough.operator, rough.ends = replace(first.operator, rewards=rewards, gamma=1 - 1e-7), True
    optimise(rough, evaluator)
    return rough.policy


def _ties(mdp: MDP, values: np.ndarray, policy: np.ndarray, error: float) -> np.ndarray:
    if mdp.n_states > EXACT_TIES:
        return optimal_ties(mdp, values, error)
    return ties_with(policy, optimum(mdp, 1e-6, lambda: policy))
