"""Evaluating a policy well enough, by whichever method this run has found to be quickest."""

import numpy as np

from dpcourse.bellman import BellmanOperator
from dpcourse.model.factored import Factored
from dpcourse.solvers.exact import gaussian
from dpcourse.solvers.exact.iterative import Iteration, Sweep, product_cost
from dpcourse.solvers.fast.error_bound import Estimate


class Evaluator:
    """It remembers, from one policy to the next, what did not work."""

    def __init__(self, estimate: Estimate) -> None:
        self.iteration, self.eliminating = Iteration(not estimate.ends), estimate.small
        self.strikes = 2 * estimate.small  # two, and plain sweeps are out: one policy may be odd
        self.exact = False  # were the latest values exact?
        self.failures, self.wasted = 0, 0.0  # the iterations that fell short, and their cost
        self.enough = 0.0  # until so much is wasted, elimination is not worth a look
        self.rigour = 0  # it rises when the rounds stall, toward exact policy iteration
        self.place: np.ndarray | None = None  # the order of the last elimination
        self.allowance = 0.0  # what elimination may cost in every round, once the rounds stall

    def insist(self, estimate: Estimate) -> None:
        """Eliminate from now on, if that costs only a small part of the work done so far."""
        operator = estimate.operator
        if not self.allowance:  # an order that suits all the actions at once suits every policy
            self.place = gaussian.plan(operator.follow(1.0 * np.isfinite(operator.rewards.T))).place
        sweeps = estimate.backups / operator.rewards.size
        self.allowance = sweeps / 3 * product_cost(operator.transitions)
        self.enough, self.strikes = -1.0, 2

    def by_sweeps(
        self, estimate: Estimate, sweep: Sweep, values: np.ndarray, switches: int
    ) -> np.ndarray:
        """Sweep until the change is small beside the last improvement, or shrinks too slowly."""
        # A factored model's sweeps are so cheap that they may shrink it less, and still win.
        quick = 0.94 if isinstance(estimate.operator.transitions, Factored) else 0.75
        goal = max(0.03 * estimate.change if switches else 0, estimate.wanted / 2)
        batch, last = 2 if len(values) > 900 else 4, np.inf
        while True:
            for _ in range(batch):
                before, values = values, sweep(values)
            estimate.count(len(values), batch)
            low, high = estimate.limits(values - before)
            goal = goal if goal < np.inf else 0.3 * (high - low)
            if not high - low > goal:
                return values
            if high - low > quick**batch * last:
                self.strikes += 1
                return values
            last = high - low

    def by_algebra(
        self, estimate: Estimate, chain: BellmanOperator, values: np.ndarray, switches: int
    ) -> np.ndarray:
        """By iteration, unless elimination is cheap, or is paid for by what iteration wasted."""
        if not self.eliminating:
            values = self._iterate(estimate, chain, values, switches)
        self.exact = False
        if self.eliminating or self.wasted > self.enough:
            cheap = max(2 * self.iteration.cost, self.allowance)
            plan = gaussian.plan(chain, budget := self.wasted + cheap, self.place)
            self.place = self.place if self.allowance else plan.place
            self.eliminating = plan.cost <= cheap or estimate.small
            if self.eliminating or plan.cost <= budget:
                self.exact = True
                self.wasted = self.enough = max(0, self.wasted - plan.cost)
                return plan.run(chain, lambda solve: solve(chain.rewards[0]))
            self.enough = min(2 * budget, plan.cost - cheap)
        return values

    def _iterate(
        self, estimate: Estimate, chain: BellmanOperator, values: np.ndarray, switches: int
    ) -> np.ndarray:
        """While the policy is still changing widely, its exact values are little help."""
        iteration, residual, n = self.iteration, chain(values) - values, estimate.n
        settled, needed = switches <= n / 50, estimate.wanted / 6 / np.abs(residual).max()
        share = max(min(0.1, switches / n / 2) / 30**self.rigour, min(0.03, needed))
        most = 80 if self.failures and not switches else 16 if settled else 8
        most *= 2 ** (self.rigour + (self.failures > 0))
        iteration.memory = 6 + 3 * self.rigour
        step, left = iteration.approach(chain, residual, share, most)
        estimate.count(n, iteration.products)
        if not left <= max(share, 0.03 if settled else 0.2):
            self.failures += 1
            iteration.stride = min(1 + self.failures, 4)
            # Early failures matter less: a policy that is about to change needs no exact values.
            weight = 1 if settled or self.rigour else min(1, self.failures / 10)
            self.wasted += weight * iteration.cost
        elif left > max(share, 0.03):  # a near miss pays for a first look at elimination
            self.wasted += iteration.cost / 100
        return values + step
