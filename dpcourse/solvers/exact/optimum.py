"""The exact answer or the refusal that is due: what every other solver is checked against."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dpcourse.bellman import BellmanOperator, greedy_actions
from dpcourse.model.errors import NoFiniteAnswerError, TooLargeError
from dpcourse.model.factored import as_sparse
from dpcourse.model.matrices import keep_rows
from dpcourse.model.mdp import MDP
from dpcourse.solvers.exact import graphs, undiscounted
from dpcourse.solvers.exact.iteration import ExactSteps
from dpcourse.solvers.exact.linear import SLIGHT_DISCOUNT, evaluate, fate
from dpcourse.solvers.result import Result


def exact_evaluation(mdp: MDP, policy: np.ndarray, history: bool = False) -> Result:
    """The values of a policy, by linear algebra."""
    values, noise, error = evaluate(mdp, BellmanOperator.of(mdp).follow(policy))
    result = Result(mdp, "exact policy evaluation", values, policy, bound=error)
    result.history = [np.zeros(mdp.n_states), values] if history else []
    result.ties = lambda: greedy_actions(mdp, values, noise).T
    return result


def iterate(
    result: Result, steps: ExactSteps, policy: np.ndarray, history: bool = False
) -> np.ndarray:
    """Fill in `result` by policy iteration. Returns the last policy's rows."""
    mdp, n = result.mdp, result.mdp.n_states
    for rows, result.values, _ in steps.rounds(policy):  # noqa: B020
        result.policy = rows if rows.ndim == 2 else rows // n
        result.rounds += 1
        result.backups += int(mdp.allowed.sum())
        if history:
            result.record(result.values, result.policy)
    result.bound = steps.evaluation.error + steps.forgone
    if mdp.gamma < 1:
        result.bound += max(steps.gains.max(), 0) / (1 - mdp.gamma)
    result.ties = partial(optimal_ties, mdp, result.values, steps.evaluation.noise)
    return rows


def optimum(mdp: MDP, tol: float, guess: Callable[[], np.ndarray] | None = None) -> Result:
    """Exact policy iteration. It calls `guess` for a first policy, unless it can refuse at once."""
    result, operator = Result(mdp, "solve", np.zeros(mdp.n_states)), BellmanOperator.of(mdp)
    if mdp.gamma < 1:
        start = guess() if guess else operator.rewards.argmax(axis=0)
        iterate(result, ExactSteps(mdp, operator, tol), start)
        return result
    # Each zero-reward end component is collapsed: it counts as one state, and its inner actions
    # all mean "stop here". No free loop is left for rounding to find, or to miss.
    operator = undiscounted.with_graph(operator)
    inner, leader = undiscounted.zero_reward_end_components(mdp)
    way_out = sure_to_end(mdp, inner)
    steps = ExactSteps(mdp, undiscounted.ended(operator, inner), tol)

    def iterate_from(start: np.ndarray) -> np.ndarray:
        # A state at which the policy leaves its component, if there is one, leads that component.
        elected, states = leader.copy(), np.arange(mdp.n_states)
        leaving = states[~inner[start, states]]
        elected[leader[leaving]] = leaving
        steps.leader = heads = elected[leader]
        start = undiscounted.make_end(steps.operator.only(heads), start[heads], way_out[heads])
        return iterate(result, steps, start)

    try:
        rows = iterate_from(guess() if guess else way_out)
    except TooLargeError:  # a policy that all but never ends is near a loop, or is a poor start
        _best_loops(mdp, among=True)
        rows = iterate_from(optimum(mdp.with_gamma(1 - 1e-9), tol, lambda: way_out).policy)
    _refuse_zero_mean_cycles(mdp, steps, result.values, inner)
    if inner.any():  # within a component, walk to the state that has its best way out
        taken = np.zeros(inner.shape, dtype=bool)
        taken.flat[rows] = True
        walk = undiscounted.toward(operator, inner, taken & ~inner)
        result.policy = np.where(walk < 0, way_out, walk)
    return result


def optimal_ties(mdp: MDP, values: np.ndarray, error: np.ndarray | float) -> np.ndarray:
    """(A, S) bool: the greedy actions of the optimal values, but for those that never arrive."""
    tied = greedy_actions(mdp, values, error).T | mdp.terminal
    if mdp.gamma < 1:
        return tied
    return undiscounted.without_detours(BellmanOperator.of(mdp), tied, np.abs(values) <= error)


def ties_with(policy: np.ndarray, truth: Result) -> np.ndarray:
    """(A, S) bool: the true ties, and the actions of a policy that is as good to within `tol`."""
    tied = truth.best_actions().T
    tied[policy, np.arange(len(policy))] = True
    return tied


def sure_to_end(mdp: MDP, inner: np.ndarray) -> np.ndarray:
    """A policy that has finite values at gamma = 1. Refuses a model that has none."""
    policy = undiscounted.way_out(BellmanOperator.of(mdp), inner)
    if (policy < 0).any():
        chain, loop = _best_loops(mdp, among=policy < 0)
        s = int(np.argmax(loop >= 0))
        raise NoFiniteAnswerError(
            f"The episode can never end from {mdp.name(s)}, whatever the policy, so at gamma = 1 "
            f"its total reward {fate(mdp, chain, loop == loop[s])}. "
            "Give it a way to an ending, or use gamma < 1."
        )
    return policy


def _best_loops(mdp: MDP, among: np.ndarray | bool) -> tuple[BellmanOperator, np.ndarray]:
    """Plan never to end, with a slight discount. Refuses a loop whose values are all positive."""
    P = as_sparse(mdp.transitions)
    kept = graphs.can_stay(P, (mdp.ending == 0) & among)
    rewards = np.where(kept, mdp.rewards, np.where(kept.any(axis=0), -np.inf, 0.0))
    trapped = BellmanOperator(rewards, 1.0 - kept, keep_rows(P, kept), SLIGHT_DISCOUNT)
    steps = ExactSteps(mdp, trapped, 1.0)
    for rows, values, _ in steps.rounds(rewards.argmax(axis=0)):
        loop = undiscounted.loops(chain := trapped.pick(rows[None]))
        if (gaining := ~np.isin(loop, [-1, *loop[values <= steps.evaluation.noise]])).any():
            raise undiscounted.unbounded(mdp, np.where(gaining, values, -np.inf).argmax()) from None
        if rewards.max() <= 0:  # no better policy could gain either
            break
    return chain, loop


def _refuse_zero_mean_cycles(
    mdp: MDP, steps: ExactSteps, values: np.ndarray, inner: np.ndarray
) -> None:
    """Refuse a loop whose gains and losses cancel, if staying in it might beat every ending.

    Such a loop uses only tied actions. Stopping the count at a state of negative value would leave
    more than the values promise, so there the total depends on when one stops counting.
    """
    going_on = inner | ((steps.gains >= -steps.slack) & (mdp.ending == 0))
    negative, gaining = values < -steps.evaluation.noise, going_on & (mdp.rewards > 0)
    if negative.any() and gaining.any():
        cycling, label = graphs.end_components(as_sparse(mdp.transitions), going_on)
        if (unsettled := negative & np.isin(label, label[(cycling & gaining).any(axis=0)])).any():
            raise NoFiniteAnswerError(
                f"From {mdp.name(unsettled.argmax())} one can loop for ever with gains and losses "
                "that cancel, and leaving the loop costs more. At gamma = 1 the total reward "
                "never settles. Use gamma < 1."
            )
