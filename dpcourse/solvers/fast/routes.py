"""Which short cuts to take between the rounds, as the run itself suggests them."""

from itertools import islice

import numpy as np
from scipy import sparse

from dpcourse.bellman import best_of
from dpcourse.model.factored import Factored
from dpcourse.solvers.fast import reduced_model
from dpcourse.solvers.fast.backward_sweep import sweep_backward
from dpcourse.solvers.fast.error_bound import Estimate
from dpcourse.solvers.fast.evaluation import Evaluator
from dpcourse.solvers.fast.leap import leaps
from dpcourse.solvers.fast.outward_sweeps import sweep_outward
from dpcourse.solvers.fast.rounds import rounds

FEW = 50_000  # with no more entries than this, a few full sweeps cost about as much as one round
MANY = 120  # actions


def optimise(estimate: Estimate, evaluator: Evaluator) -> None:
    """Improve the estimate until it is over, or until exact methods look more promising."""
    graph = isinstance(estimate.operator.transitions, sparse.csr_array)
    many = graph and len(estimate.operator.rewards) >= MANY and not estimate.small
    fresh = not (estimate.sweeps or estimate.over)
    unordered, creeping, change = fresh and graph and not many, 0, np.inf
    if fresh and not (unordered and sweep_backward(estimate)):
        _start(estimate)
        if many:
            reduced_model.solve(estimate, evaluator, coarse=True)
    most_rounds, leaping = 60 if estimate.small else 1000, leaps(estimate, evaluator)
    for k, switches in enumerate(islice(rounds(estimate, evaluator), most_rounds)):
        few = 0 < switches < max(20, estimate.n / 50)
        creeping = creeping + 1 if few and estimate.change > change / 2 else 0
        change = estimate.change
        if many and switches > estimate.n / 5 and k < 3:
            reduced_model.solve(estimate, evaluator, coarse=False)
        elif unordered and (evaluator.strikes or creeping > 1 or (k == 6 and switches > 20)):
            unordered = False  # perhaps the reward is far away
            evaluator.strikes += 2 * sweep_outward(estimate)
        elif graph:
            next(leaping)


def _start(estimate: Estimate) -> None:
    """A few plain sweeps solve a short problem with no chance in it, and start any other well."""
    P = estimate.operator.transitions
    if isinstance(P, Factored) or P.size > FEW:
        estimate.values, estimate.policy = best_of(estimate.operator.rewards.T)
        return
    most = 24 if estimate.small or P.size < FEW / 10 else 8
    while estimate.sweeps < most and not estimate.over:
        values = estimate.values
        for _ in range(7):
            values = estimate.operator(values)
        estimate.count(estimate.operator.rewards.size, 7)
        estimate.back_up(values)
