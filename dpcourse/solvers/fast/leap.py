"""Where each switch only prompts the next, try at once all the switches that may follow."""

import numpy as np
from scipy.sparse import csgraph

from dpcourse.bellman import BellmanOperator
from dpcourse.model.factored import as_sparse
from dpcourse.solvers.exact import gaussian, graphs
from dpcourse.solvers.exact.iterative import product_cost
from dpcourse.solvers.fast.error_bound import Estimate


def leap(estimate: Estimate, old: np.ndarray) -> int:
    """Send poorer states toward the nearest switch, where that pays. Returns how many switch."""
    operator, policy, n = estimate.operator, estimate.policy, estimate.n
    if not np.isfinite(values := _worth(operator, policy)).all():
        return 0
    P, switched = as_sparse(operator.transitions), np.flatnonzero(old != policy)
    into = graphs.backward_graph(graphs.likely(P), np.zeros(n, dtype=bool))[:n, :n]
    steps, _, nearest = csgraph.dijkstra(
        into, indices=switched, return_predecessors=True, unweighted=True, min_only=True
    )
    nearness = (P @ (n - steps.clip(max=n))).reshape(-1, n)
    toward = np.where(operator.rewards > -np.inf, nearness, -1).argmax(axis=0)
    poorer = (nearest >= 0) & (values < values.take(nearest, mode="clip"))
    # The better of two policies' values is no more than the optimum, so this cannot overshoot.
    estimate.back_up(np.fmax(values, _worth(operator, np.where(poorer, toward, policy))))
    return int(np.count_nonzero(old != estimate.policy))


def _worth(operator: BellmanOperator, policy: np.ndarray) -> np.ndarray:
    """The policy's exact values, or NaN if they would cost more than a few rounds."""
    plan = gaussian.plan(chain := operator.follow(policy))
    if plan.cost > 50 * product_cost(operator.transitions):
        return np.full(len(policy), np.nan)
    return plan.run(chain, lambda solve: solve(chain.rewards[0]))
