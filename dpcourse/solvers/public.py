"""The textbook's algorithms with options. Each runs its stream of iterates, then is certified.

By default the values come back within `tol` of the truth. `theta` asks for the book's rule instead:
stop when a sweep changes no value by that much. `max_sweeps` stops after so many sweeps at most.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from dpcourse import textbook
from dpcourse.bellman import BellmanOperator, greedy_actions
from dpcourse.model.errors import (
    BadInputError,
    NoFiniteAnswerError,
    TooLargeError,
    check_count,
    check_memory,
)
from dpcourse.model.mdp import MDP, check_model
from dpcourse.model.policies import check_policy, check_values, uniform_policy
from dpcourse.model.progress import with_progress
from dpcourse.solvers.certifying import certify, certify_stable, correct
from dpcourse.solvers.exact import undiscounted
from dpcourse.solvers.exact.iteration import ExactSteps
from dpcourse.solvers.exact.linear import end_free_loops
from dpcourse.solvers.exact.optimum import exact_evaluation, iterate, optimum, sure_to_end
from dpcourse.solvers.fast import solve
from dpcourse.solvers.result import Result
from dpcourse.solvers.stages import quick_stages
from dpcourse.solvers.stopping import ENOUGH_SWEEPS, TOO_MANY_SWEEPS, Iterate, StoppingRule, run
from dpcourse.solvers.wavefronts import in_place_sweeps


def policy_evaluation(
    mdp: MDP,
    policy: Any,
    *,
    exact: bool = False,
    in_place: bool = False,
    theta: float | None = None,
    max_sweeps: int | None = None,
    history: bool = False,
    initial: Any = None,
    tol: float = 1e-6,
) -> Result:
    """The value of each state under `policy`: by sweeps or, if `exact`, by linear algebra."""
    policy, rule = check_policy(mdp, policy), StoppingRule(tol, theta, max_sweeps)
    if exact:
        return exact_evaluation(mdp, policy, history)
    result = Result(mdp, "policy evaluation", starting_values(mdp, initial), policy)
    truth = cache(partial(exact_evaluation, mdp, policy))
    run(result, _evaluation(mdp, policy, result.values, in_place, rule.theta), rule, truth, history)
    return certify(result, rule, truth, optimal=False)


def policy_improvement(mdp: MDP, values: Any, policy: Any = None) -> np.ndarray:
    """(S,): a greedy policy. On a tie it keeps the action of `policy`, or else takes the first.

    At gamma = 1, where the first would lead round in circles, it takes one that ends if it can.
    """
    values = check_values(mdp, values)
    best = greedy_actions(mdp, values)
    greedy = best.argmax(axis=1)
    if policy is not None and (policy := check_policy(mdp, policy)).ndim == 2:
        policy = policy.argmax(axis=1) if np.isin(policy, (0, 1)).all() else None
    if policy is not None:
        return np.where(best[np.arange(mdp.n_states), policy], policy, greedy)
    if mdp.gamma == 1:
        return undiscounted.greedy_that_ends(BellmanOperator.of(mdp), best.T | mdp.terminal, values)
    return greedy


def policy_iteration(
    mdp: MDP,
    policy: Any = None,
    *,
    evaluation_sweeps: int | None = None,
    in_place: bool = False,
    theta: float | None = None,
    max_sweeps: int | None = None,
    history: bool = False,
    tol: float = 1e-6,
) -> Result:
    """Evaluate and improve, from `policy` or else the uniform policy, until nothing changes.

    Evaluation is exact unless an argument asks for sweeps. Those go on from the last policy's
    values, for `evaluation_sweeps` sweeps or until no value changes by `theta`.
    """
    result = Result(mdp, "policy iteration", starting_values(mdp, None))
    rule = StoppingRule(tol, theta, max_sweeps)
    policy = _first_policy(result, rule) if policy is None else check_policy(mdp, policy)
    if evaluation_sweeps is not None:
        check_count("evaluation_sweeps", evaluation_sweeps, 1)
    elif rule.theta is None and not in_place:
        return _exact_policy_iteration(result, policy, tol, history)
    elif max_sweeps is None and mdp.gamma == 1:
        end_free_loops(mdp, BellmanOperator.of(mdp).follow(policy))  # refuses endless sweeping
    return optimise_by(
        result, _rounds(mdp, policy, evaluation_sweeps, in_place, rule), rule, history
    )


def value_iteration(
    mdp: MDP,
    *,
    in_place: bool = False,
    theta: float | None = None,
    max_sweeps: int | None = None,
    history: bool = False,
    initial: Any = None,
    tol: float = 1e-6,
) -> Result:
    """Sweep with the best action in each state, then read the policy off the values."""
    rule, values = StoppingRule(tol, theta, max_sweeps), starting_values(mdp, initial)
    if in_place:
        sweeps = in_place_sweeps(BellmanOperator.of(mdp), values)
    else:
        sweeps = textbook.value_iteration_sweeps(mdp, values)
    pairs = int(mdp.allowed.sum())
    result = Result(mdp, "value iteration", values, backups=pairs)  # reading off the policy is work
    return optimise_by(result, _iterates(sweeps, values, rule.theta, pairs), rule, history)


def backward_induction(mdp: MDP, horizon: int, terminal_values: Any = None) -> Result:
    """Plan for `horizon` steps. With k steps left, use `history[k]` and `policies[k - 1]`.

    `terminal_values` is what each state is worth when the time runs out; by default, nothing.
    A state with no actions stays worth 0.
    """
    values = starting_values(mdp, terminal_values)
    check_memory(f"A plan for {horizon} steps", check_count("horizon", horizon) * 12 * mdp.n_states)
    plan = Result(mdp, "backward induction", values, mdp.allowed.argmax(axis=1), horizon=horizon)
    if terminal_values is not None and (lost := check_values(mdp, terminal_values) != values).any():
        why = (
            f"The terminal value of {mdp.name(lost.argmax())} is ignored: a state with no actions "
            "is worth 0. Put the prize on the outcome that leads there, as its reward."
        )
        if not values.any():
            raise BadInputError(f"terminal_values would have no effect. {why}")
        plan.add_note(why)
    # Two tables: memory that is asked for a stage at a time costs more than the stage.
    worth, chosen = np.empty((horizon + 1, len(values))), np.empty((horizon, len(values)), np.int32)
    worth[0], stages = values, islice(quick_stages(mdp, values, horizon), horizon)
    for k, stage in enumerate(with_progress(stages, "backward induction", "steps")):
        worth[k + 1], chosen[k] = stage
    if horizon:
        plan.values, plan.policy = worth[-1].copy(), chosen[-1].astype(np.intp)
    plan.history, plan.policies = list(worth), list(chosen)
    plan.sweeps, plan.backups = horizon, horizon * int(mdp.allowed.sum())
    plan.ties = lambda: greedy_actions(mdp, plan.history[max(horizon - 1, 0)]).T
    return plan


def starting_values(mdp: MDP, initial: Any) -> np.ndarray:
    """Zeros, or the caller's guess. A terminal state is worth 0 whatever the guess."""
    check_model(mdp)
    guess = np.zeros(mdp.n_states) if initial is None else check_values(mdp, initial)
    return np.where(mdp.terminal, 0.0, guess)


def optimise_by(
    result: Result, iterates: Iterator[Iterate], rule: StoppingRule, history: bool
) -> Result:
    """Run iterates toward the optimal values, read the policy off them, and certify both."""
    truth = cache(partial(solve, result.mdp, rule.tol / 100))
    run(result, iterates, rule, truth, history)
    result.policy = policy_improvement(result.mdp, result.values)
    return certify(result, rule, truth)


def _iterates(
    sweeps: Iterator[np.ndarray], values: np.ndarray, theta: float | None, backups: int
) -> Iterator[Iterate]:
    return (Iterate(*s, backups) for s in textbook.until_settled(sweeps, values, theta or 0.0))


def _evaluation(
    mdp: MDP, policy: np.ndarray, values: np.ndarray, in_place: bool, theta: float | None
) -> Iterator[Iterate]:
    if in_place:
        sweeps = in_place_sweeps(BellmanOperator.of(mdp).follow(policy), values)
    else:
        sweeps = textbook.evaluation_sweeps(mdp, policy, values)
    backups = np.count_nonzero(policy if policy.ndim == 2 else ~mdp.terminal)
    return _iterates(sweeps, values, theta, int(backups))


def _rounds(
    mdp: MDP, policy: np.ndarray, limit: int | None, in_place: bool, rule: StoppingRule
) -> Iterator[Iterate]:
    """Policy iteration with evaluation by sweeps."""
    last, left = Iterate(np.zeros(mdp.n_states), np.inf, 0), rule.max_sweeps or TOO_MANY_SWEEPS

    def evaluate(policy: np.ndarray) -> np.ndarray:
        nonlocal last
        theta = None if limit else rule.theta or rule.tol
        sweeps = _evaluation(mdp, policy, last.values, in_place, theta)
        for count, sweep in enumerate(islice(sweeps, min(limit or ENOUGH_SWEEPS, left)), 1):
            last = sweep._replace(sweeps=count)
        return last.values

    while True:  # a stable policy goes round again until its values have settled too
        rounds = textbook.policy_iteration_rounds(
            policy, evaluate, partial(policy_improvement, mdp)
        )
        for policy, values, stable in rounds:  # noqa: B020
            left -= last.sweeps
            residual = np.abs(BellmanOperator.of(mdp)(values) - values).max()
            backups = last.sweeps * last.backups + int(mdp.allowed.sum())
            yield Iterate(values, residual, backups, True, last.sweeps, policy, stable)


def _first_policy(result: Result, rule: StoppingRule) -> np.ndarray:
    """The uniform policy, unless its values are infinite while another policy's are not."""
    mdp, uniform = result.mdp, uniform_policy(result.mdp)
    if mdp.gamma < 1 or not undiscounted.pays_for_ever(BellmanOperator.of(mdp).follow(uniform)):
        return uniform
    try:
        policy = sure_to_end(mdp, undiscounted.zero_reward_end_components(mdp)[0])
    except NoFiniteAnswerError:
        if rule.max_sweeps is None:
            raise
        return uniform  # a set number of sweeps can be made on any model
    result.add_note("The uniform policy has no finite values, so the first policy is one that has.")
    return policy


def _exact_policy_iteration(
    result: Result, policy: np.ndarray, tol: float, history: bool
) -> Result:
    """With a discount, a stable policy is its own proof. With none, it has to be certified."""
    mdp, operator = result.mdp, BellmanOperator.of(result.mdp)
    result.history = [result.values] * history
    if mdp.gamma < 1:
        iterate(result, ExactSteps(mdp, operator, tol), policy, history)
        return result
    try:
        iterate(result, ExactSteps(mdp, undiscounted.with_graph(operator), tol), policy, history)
    except TooLargeError:
        why = (
            "One policy took too long to end to be evaluated, so the last step is by another route."
        )
        return correct(result, optimum(mdp, tol), why)
    return certify_stable(result, optimum(mdp, tol, lambda: result.policy), tol)
