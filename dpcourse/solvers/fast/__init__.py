"""`solve`: the fastest route to the optimum.

The methods here only propose values, and `Estimate` proves how close they are. So a poor guess
about a model's structure can cost time, but never correctness. Where no proof comes, exact policy
iteration gives the answer or the refusal.
"""

from contextlib import closing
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
        unproved, bounded = not (first.converged or first.small), np.isfinite(first.bound)
        if unproved and not bounded and mdp.gamma == 1:  # a good guess still saves rounds
            last = Estimate(mdp.with_gamma(1 - 1e-7), 1e-2, ticks)
            optimise(last, evaluator)
            last.converged = False
        elif unproved and bounded:
            # Large values hide small changes. Count from them instead, and the digits come back.
            last = Estimate(mdp, tol, ticks, base=first.values)
            last.back_up(last.values)
            optimise(last, evaluator)
            last.values = first.values + last.values
            last.sweeps += first.sweeps
    if not last.converged:
        return optimum(mdp, tol, last.policy if last.sweeps else None)
    result = Result(mdp, "solve", last.values, last.policy, bound=last.bound, sweeps=last.sweeps)
    result.rounds, result.backups = first.rounds, first.backups
    result.ties = partial(_ties, mdp, last.values, last.policy, last.bound)
    return result


def _ties(mdp: MDP, values: np.ndarray, policy: np.ndarray, error: float) -> np.ndarray:
    if mdp.n_states > EXACT_TIES:
        return optimal_ties(mdp, values, error)
    return ties_with(policy, optimum(mdp, 1e-6, policy))
