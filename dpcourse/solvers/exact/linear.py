"""A policy's values as the solution of linear equations, to the last digits."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from dpcourse.bellman import TIE, BellmanOperator
from dpcourse.model.errors import NoFiniteAnswerError, TooLargeError
from dpcourse.model.factored import Factored
from dpcourse.model.mdp import MDP
from dpcourse.model.progress import with_progress
from dpcourse.model.storage import EPSILON
from dpcourse.solvers.exact import gaussian, undiscounted
from dpcourse.solvers.exact.iterative import Iteration, product_cost

SLIGHT_DISCOUNT = 1 - 1e-6
MOST_PRODUCTS = 200_000


class Evaluation(NamedTuple):
    """The values of one policy."""

    values: np.ndarray
    noise: np.ndarray  # each value's rounding, beyond what its own size explains
    error: float


def evaluate(mdp: MDP, chain: BellmanOperator) -> Evaluation:
    """Solve v = r + gamma P v: by elimination if that is cheap, and otherwise by iteration."""
    if chain.gamma == 1:
        chain = end_free_loops(mdp, chain)
    plan, n, found = gaussian.plan(chain), chain.rewards.size, None
    sweeps = 100 if isinstance(chain.transitions, Factored) else 3000
    if plan.cost > sweeps * product_cost(chain.transitions):
        with np.errstate(all="ignore"), suppress(OverBudget):
            found = _by_iteration(chain, plan.cost)
    if found is None and plan.cost < 1e11:
        found = plan.run(chain, partial(_by_elimination, chain))
    if found is None and n <= 5000:
        found = _over_an_age(chain, np.abs(mdp.rewards[mdp.allowed.T]).max())
    if found is None:
        raise TooLargeError(
            f"The value of {mdp.name(_longest_lived(chain))} is too large, or its episodes too "
            "long, for floating-point numbers to find it. Use a lower gamma, or smaller rewards."
        )
    return found


def end_free_loops(mdp: MDP, chain: BellmanOperator) -> BellmanOperator:
    """A policy's chain, with its loops turned into endings. Refuses a loop that has rewards."""
    chain = undiscounted.with_graph(chain)
    loop = undiscounted.loops(chain)
    if (paying := (loop >= 0) & (chain.rewards[0] != 0)).any():
        s = int(paying.argmax())
        raise NoFiniteAnswerError(
            f"Under this policy the episode never ends from {mdp.name(s)}, so at gamma = 1 its "
            f"total reward {fate(mdp, chain, loop == loop[s])}. "
            "Use a policy that reaches an ending, or gamma < 1."
        )
    return undiscounted.ended(chain, (loop >= 0)[None])


def fate(mdp: MDP, chain: BellmanOperator, loop: np.ndarray) -> str:
    """In words, the total reward of staying in a loop, whose discounted values have its sign."""
    signs = chain.rewards[0, loop]
    if signs.min() < 0 < signs.max():
        signs = evaluate(mdp, replace(chain, gamma=SLIGHT_DISCOUNT)).values[loop]
    if signs.min() < 0 < signs.max():
        return "is an endless sum of gains and losses that cancel"
    return "is -inf" if signs.min() < 0 else "is unbounded (+inf)"


def _refine(
    chain: BellmanOperator, solve: gaussian.Solver, floor: Callable[[float], float]
) -> Evaluation | None:
    """Solve, then solve again for what rounding left over, until nothing is."""
    rewards = chain.rewards[0]
    values = solve(rewards)
    sizes = solve(np.abs(rewards)) if rewards.min() < 0 < rewards.max() else None
    for _ in range(20):
        correction = solve(chain.advantages(values)[0])
        values = values + correction
        size = np.abs(values if sizes is None else sizes)  # as if no rewards cancelled
        if (error := np.abs(correction).max()) <= 1e-13 * size.max() < np.inf:
            noise = TIE * np.maximum(size - np.abs(values), 0) + floor(error)
            return Evaluation(values + 0.0, noise, float(error + 8 * EPSILON * size.max()))
    return None


def _by_elimination(chain: BellmanOperator, solve: gaussian.Solver) -> Evaluation | None:
    # Every episode ends, with chance 1. Factors that cannot show that have been lost to rounding.
    if chain.gamma > SLIGHT_DISCOUNT and not np.abs(solve(chain.leak[0]) - 1).max() < 0.1:
        return None
    return _refine(chain, solve, lambda error: 0.0)


class OverBudget(Exception):
    """Iterating has cost as much as elimination would."""


def _by_iteration(chain: BellmanOperator, budget: float) -> Evaluation | None:
    """No x is off by more than its largest residual, times the longest expected episode."""
    P, gamma, ticks = chain.transitions, chain.gamma, with_progress(count(), "evaluation", "steps")
    iteration = Iteration(centred=gamma < 1 and not chain.ending.any(), memory=20)
    iteration.rates.reverse()  # so many sweeps will repay a better order
    budget = min(budget, MOST_PRODUCTS * product_cost(P))

    def solve(b: np.ndarray, enough: Callable[[np.ndarray], float]) -> np.ndarray:
        nonlocal budget
        x, left = np.zeros(len(b)), b
        while not (most := np.abs(left).max()) <= (goal := enough(x)):
            if budget < 0 or not most < np.inf:
                raise OverBudget
            share = max(goal / most / 10, 1e-5)
            step, reached = iteration.approach(chain, left, share, 30 * iteration.stride**2)
            if reached > max(share, 0.01):  # go on for longer, as a restart forgets much
                iteration.stride = min(iteration.stride + 1, 6)
            x, budget = x + step, budget - iteration.cost
            left = b - x + gamma * (P @ x)
            if iteration.centred:  # the constant that it left out
                x, left = x + left.mean() / (1 - gamma), left - left.mean()
            next(ticks)
        return x

    ones = np.ones(chain.rewards.size)
    length = 1 / (1 - chain.gamma) if chain.gamma < 1 else 2 * solve(ones, lambda x: 0.5).max()
    roughly = partial(solve, enough=lambda x: 0.01 * np.abs(x).max() / length)
    return _refine(chain, roughly, lambda error: error)


def _over_an_age(chain: BellmanOperator, largest_reward: float) -> Evaluation | None:
    """For episodes of 1e15 steps or more, whose way out ordinary elimination rounds away."""
    rewards = chain.rewards[0]
    with np.errstate(all="ignore"):
        values, size = gaussian.without_subtraction(chain, np.c_[rewards, np.abs(rewards)]).T
    if not TIE * size.max() <= largest_reward:  # no reward would register beside such values
        return None
    noise = TIE * np.maximum(size - np.abs(values), 0)
    return Evaluation(values + 0.0, noise, float(len(size) * EPSILON * size.max()))


def _longest_lived(chain: BellmanOperator) -> int:
    """A state to blame: the one with the most at stake after some sweeps."""
    unsigned, values = replace(chain, rewards=np.abs(chain.rewards)), np.zeros(chain.rewards.size)
    with np.errstate(all="ignore"):
        for _ in range(20):
            values = unsigned(values)
    return int(values.argmax())
