"""Policy iteration that evaluates no further, and looks at no more actions, than it must."""

from collections.abc import Iterator

import numpy as np

from dpcourse.solvers.fast.action_elimination import Ceilings
from dpcourse.solvers.fast.error_bound import Estimate
from dpcourse.solvers.fast.evaluation import Evaluator


def rounds(estimate: Estimate, evaluator: Evaluator) -> Iterator[int]:
    """Evaluate and improve. Yields the number of states that switch to another action."""
    operator, switches = estimate.operator, estimate.n
    ceilings = Ceilings(operator, estimate.ends) if Ceilings.pay(operator) else None
    seen: list[tuple[float, int]] = []
    while not estimate.over:
        policy, values, estimate.rounds = estimate.policy, estimate.values, estimate.rounds + 1
        if evaluator.strikes < 2:
            sweep = ceilings.follow(policy) if ceilings else operator.follow(policy)
            values = evaluator.by_sweeps(estimate, sweep, values, switches)
        if evaluator.strikes >= 2:
            sweep = chain = operator.follow(policy)
            values = evaluator.by_algebra(estimate, chain, values, switches)
        if ceilings:
            estimate.offer(values, *ceilings.back_up(values, sweep(values), policy))
            estimate.count(ceilings.looked_at)
        else:
            estimate.back_up(values)
        switches = int(np.count_nonzero(policy != estimate.policy))
        if estimate.over or (evaluator.exact and not switches):
            return
        seen.append((estimate.change, switches))
        if len(seen) == 12:  # rough values can lead round in circles
            before, since = np.min(np.reshape(seen, (2, 6, 2)), axis=1)
            evaluator.rigour += evaluator.rigour < 5 and bool((since > [0.5, 0.8] * before).all())
            del seen[:6]
        yield switches
