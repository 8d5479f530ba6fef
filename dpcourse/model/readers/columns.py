"""What the readers of labelled models share: from columns of outcomes to storage."""

import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from dpcourse.model.errors import BadInputError, check_memory, show
from dpcourse.model.labels import NOT_A_LABEL, action_order, is_label, state_order, suggestion
from dpcourse.model.storage import OutcomeLists

# The outcomes, the (S, A) mask of allowed actions, and the labels of states and of actions.
Parts = tuple[OutcomeLists, np.ndarray, list[Any], list[Any]]

BOOLS = {bool, np.bool_}


def check_size(n_states: int, n_actions: int) -> None:
    """Refuse a model that has no room for a row for each state and action."""
    what = f"A table of {n_states:,} states and {n_actions:,} different actions"
    check_memory(what, 60 * n_states * n_actions, "Let states share their action labels.")


def as_columns(prob: list, reward: list, done: list) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lists as arrays. If this fails, `check_outcomes` can find the outcome to blame."""
    kinds = {*map(type, prob), *map(type, reward)}
    if set(done) - {True, False} or not all(map(_is_numeric, kinds)):
        raise ValueError("a malformed outcome")
    if kinds & BOOLS and any(map(_is_swapped, reward, done)):
        raise ValueError("a swapped outcome")
    return np.array(prob, float), np.array(reward, float), np.array(done, bool)


def check_outcomes(state: Any, action: Any, outcomes: Any, table: Mapping | None = None) -> None:
    """Name what is wrong with one action's outcomes. It is slow, so only a failure pays for it."""
    if fault := _fault(outcomes, table):
        raise BadInputError(f"In state {show(state)}, action {show(action)}, {fault}") from None


def _fault(outcomes: Any, table: Mapping[Any, Any] | None) -> str | None:
    wanted = "the outcomes must be a list of (prob, next_state, reward, done)"
    if not isinstance(outcomes, list | tuple):
        return f"{wanted}, not {outcomes!r}."
    for outcome in outcomes:
        if not isinstance(outcome, list | tuple):
            return f"{wanted}. Even a single outcome goes in a list: [{outcomes!r}]."
        if len(outcome) != 4:
            return f"{wanted}, but {outcome!r} has {len(outcome)} items."
        prob, target, reward, done = outcome
        if not (_is_numeric(type(prob)) and _is_numeric(type(reward))):
            return f"{wanted}, but in {outcome!r} the probability or the reward is not a number."
        swap = " Are the reward and `done` swapped?" * _is_swapped(reward, done)
        if not _is_numeric(type(done)) or done not in (True, False) or swap:
            return f"{wanted}, but in {outcome!r} `done` is not True or False.{swap}"
        if abs(reward) > sys.float_info.max and isinstance(reward, int):
            return "a reward is too large for a floating-point number."
        if not is_label(target):
            return f"the next state {show(target)} does not exist. {NOT_A_LABEL}"
        if table is not None and target not in table:
            return (
                f"the next state {show(target)} does not exist.{suggestion(target, table)} Every "
                "next state must be a key of the table; give a terminal state no actions: {}."
            )
    return None


def _is_numeric(kind: type) -> bool:
    return issubclass(kind, Real | np.bool_)


def _is_swapped(reward: Any, done: Any) -> bool:
    """Whether each stands in the other's place, as in `(1.0, "b", False, 1)`."""
    return type(reward) in BOOLS and type(done) not in BOOLS


def from_columns(
    states: list[Any], actions: list[Any], s: np.ndarray, a: np.ndarray, *outcomes: np.ndarray
) -> Parts:
    """From outcomes in any order. `s`, `a` and their next states are places in the two lists."""
    check_size(len(states), len(actions))
    prob, target, reward, done = outcomes
    states, state_place = _reordered(states, state_order(states))
    actions, action_place = _reordered(actions, action_order(actions))
    row = action_place[a].astype(np.intp) * len(states) + state_place[s]
    lengths = np.bincount(row, minlength=len(actions) * len(states))
    starts, order = np.append(0, lengths.cumsum()).astype(np.int32), row.argsort(kind="stable")
    stored = OutcomeLists(
        starts, prob[order], state_place[target[order]], reward[order], done[order]
    )
    return stored, lengths.reshape(len(actions), -1).T > 0, states, actions


def _reordered(old: list[Any], new: list[Any]) -> tuple[list[Any], np.ndarray]:
    place = dict(zip(new, range(len(new)), strict=True))
    return new, np.fromiter(map(place.get, old), np.int32)
