"""The algorithms of the course, as Sutton and Barto write them. Read this file first.

Each one is a stream: `yield` hands out the latest values, and the loop goes on when the next are
wanted. That lets us watch an algorithm at work, and leaves the stopping test to one helper.

    grid = dp.gridworld()
    zeros = np.zeros(grid.n_states)
    for values, delta in until_settled(value_iteration_sweeps(grid, zeros), zeros, theta=1e-6):
        print(delta)

`dp.policy_evaluation`, `dp.policy_iteration`, `dp.value_iteration` and `dp.backward_induction` run
these very loops. They add checks of the arguments, and a proof of how good the answer is.
(A plan of many steps, or over very many actions, may take a short cut to the same stages.)
"""

from collections.abc import Callable, Iterator

import numpy as np

from dpcourse.bellman import action_values, best_of, policy_average
from dpcourse.model.mdp import MDP

Values = np.ndarray  # a number for each state
Policy = np.ndarray  # an action for each state, or a probability for each state and action


def evaluation_sweeps(mdp: MDP, policy: Policy, values: Values) -> Iterator[Values]:
    """Policy evaluation: each value becomes the policy's average of the action values."""
    # The policy never changes, so its average over the actions can be taken once.
    rewards, transitions = policy_average(mdp, policy)
    while True:
        values = rewards + mdp.gamma * (transitions @ values)
        yield values


def value_iteration_sweeps(mdp: MDP, values: Values) -> Iterator[Values]:
    """Value iteration: each value becomes the best of the action values."""
    while True:
        values = action_values(mdp, values).max(axis=1)
        yield values


def until_settled(
    sweeps: Iterator[Values], values: Values, theta: float
) -> Iterator[tuple[Values, float]]:
    """The stopping test: take sweeps until one changes no value by as much as theta."""
    for new_values in sweeps:
        delta = np.abs(new_values - values).max()
        values = new_values
        yield values, delta
        if delta < theta:
            return


def policy_iteration_rounds(
    policy: Policy,
    evaluate: Callable[[Policy], Values],
    improve: Callable[[Values, Policy], Policy],
) -> Iterator[tuple[Policy, Values, bool]]:
    """Policy iteration: evaluate the policy and improve it, until it is stable."""
    stable = False
    while not stable:
        values = evaluate(policy)
        improved = improve(values, policy)  # greedy; on a tie it keeps the old action
        stable = np.array_equal(improved, policy)
        yield policy, values, stable
        policy = improved


def backward_induction_stages(mdp: MDP, values: Values) -> Iterator[tuple[Values, Policy]]:
    """Backward induction: from the values at the deadline, plan for 1 step left, then 2, ..."""
    while True:
        values, policy = best_of(action_values(mdp, values))
        yield values, policy
