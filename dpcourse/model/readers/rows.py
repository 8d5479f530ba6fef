"""Reading one row for each outcome: state, action, next_state, prob, reward and maybe done."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from dpcourse.model.errors import BadInputError, ProbabilitySumError, show
from dpcourse.model.labels import (
    is_label,
    is_labelled,
    labelled_items,
    look_alike,
    look_up,
    suggestion,
)
from dpcourse.model.readers.cells import (
    clean_label,
    read_columns,
    read_done,
    read_labels,
    read_numbers,
    row_error,
)
from dpcourse.model.readers.columns import Parts, check_size, from_columns

MOST_TYPED = 300  # a model with more states was not typed, so its spelling is not searched
ENDINGS = {
    "end", "done", "terminal", "exit", "goal", "finish", "finished", "game over", "quit",
    "win", "won", "lose", "lost", "draw", "bust", "dead", "sold", "scrapped",
}  # fmt: skip
BLANK_ADVICE = {
    "state": " To fill in merged cells, use ffill() on this column.",
    "action": " If it is a word such as None or NA, give read_csv keep_default_na=False.",
}


def read_rows(rows: Any, start: Any, terminal: Iterable[Any]) -> tuple[Parts, Any]:
    """The model, and the start with its labels read as the cells were."""
    frame = read_columns(rows)
    (s, target), states = read_labels(frame, "state", "next_state")
    (a,), actions = read_labels(frame, "action")
    prob, reward = read_numbers(frame, "prob"), read_numbers(frame, "reward")
    done = read_done(frame)

    # A row with no outcome in it is blank, or only names a terminal state.
    filled = (a >= 0) | (target >= 0) | ~np.isnan(prob) | ~np.isnan(reward)
    if not filled.any():
        raise BadInputError("All the rows are blank.")
    target[:] = np.where(done & (target < 0), s, target)  # after `done` the next state is idle
    blanks = {"state": s < 0, "action": a < 0, "next_state": target < 0}
    for name, blank in (blanks | {"prob": np.isnan(prob), "reward": np.isnan(reward)}).items():
        if (blank := blank & filled).any():
            raise row_error(frame, blank.argmax(), f"{name} is blank.{BLANK_ADVICE.get(name, '')}")

    index = {state: i for i, state in enumerate(states)}
    check_size(len(states), len(actions))
    allowed = np.zeros((len(states), len(actions)), dtype=bool)
    allowed[s[filled], a[filled]] = True
    start = _clean_start(start, index)
    named = [*s[~filled & (s >= 0)], *_terminal_states(terminal, index, allowed)]
    _check_endings(frame, states, allowed, np.where(done | (prob == 0), -1, target), named)
    _check_strays(frame, states, allowed, s, target, start if isinstance(start, dict) else {})

    if len(states) <= MOST_TYPED:
        _check_split_actions(states, actions, s[filled], a[filled], prob[filled])
    columns = (column[filled] for column in (s, a, prob, target, reward, done))
    return from_columns(states, actions, *columns), start


def _known(label: Any, index: dict[Any, int]) -> Any:
    return label if is_label(label) and label in index else clean_label(label)


def _terminal_states(terminal: Any, index: dict[Any, int], allowed: np.ndarray) -> list[int]:
    if isinstance(terminal, str) or not isinstance(terminal, Iterable):
        terminal = [] if terminal is None else [terminal]
    named = [look_up("state", index, _known(state, index)) for state in terminal]
    for s in named:
        if allowed[s].any():
            raise BadInputError(f"State {show(list(index)[s])} has rows, so it is not terminal.")
    return named


def _clean_start(start: Any, index: dict[Any, int]) -> Any:
    if start is not None and is_label(start):
        start = {start: 1}
    if not is_labelled(start):
        return start
    return {_known(state, index): prob for state, prob in labelled_items(start, "the start")}


def _check_endings(
    frame: pd.DataFrame, states: list[Any], allowed: np.ndarray, going_on: np.ndarray, named: list
) -> None:
    """Refuse a next state that has no rows, unless it is clear that the episode ends there."""
    has_rows = allowed.any(axis=1)
    clear = np.append(has_rows, True)  # the last is for -1, where a row does not go on
    clear[named] = True
    if not (doubtful := np.flatnonzero(~clear[going_on])).size:
        return
    live = [states[s] for s in np.flatnonzero(has_rows)]
    for s, first in zip(*np.unique(going_on[doubtful], True), strict=True):
        # With no column `done`, a word for an ending is clear. Any other may have lost its rows.
        word = str(state := states[s]).casefold()
        if "done" in frame or word not in ENDINGS or look_alike(state, live):
            raise row_error(
                frame,
                doubtful[first],
                f"the next state has no rows of its own.{suggestion(state, live)} If the episode "
                f"ends there, set done to True in such rows, or pass terminal=[{show(state)}].",
            )


def _check_strays(
    frame: pd.DataFrame,
    states: list[Any],
    allowed: np.ndarray,
    s: np.ndarray,
    target: np.ndarray,
    start: dict[Any, Any],
) -> None:
    """Refuse a state that nothing leads to, if it seems to be a misspelling or a footnote."""
    entered = np.bincount(target + 1, minlength=len(states) + 1)[1:] > 0
    for stray in np.flatnonzero(~entered):
        state = states[stray]
        if not allowed[stray].any():
            raise row_error(frame, np.argmax(s == stray), "there is no action and no outcome.")
        if len(states) > MOST_TYPED or not isinstance(state, str) or state in start:
            continue
        # A misspelling takes an action away from the state that was meant.
        lacking = entered & allowed.any(axis=1) & ~allowed[:, allowed[stray]].any(axis=1)
        others = [states[other] for other in np.flatnonzero(lacking)]
        if meant := _meant(state, others):
            fault = f"nothing leads to this state. Did you mean {meant!r}? If not, make it a start."
            raise row_error(frame, np.argmax(s == stray), fault)


def _check_split_actions(
    states: list[Any], actions: list[Any], s: np.ndarray, a: np.ndarray, prob: np.ndarray
) -> None:
    """Name the cause where a misspelling has cut an action's rows in two."""
    totals = np.bincount(s * len(actions) + a, prob, len(states) * len(actions))
    short = ((totals > 0) & (totals < 0.999)).reshape(len(states), -1)
    for state in np.flatnonzero(short.sum(axis=1) > 1):
        first, *others = (actions[i] for i in np.flatnonzero(short[state]))
        if twin := _meant(first, others):
            raise ProbabilitySumError(
                f"In state {show(states[state])}, the probabilities of {first!r} and of {twin!r} "
                "each sum to less than 1. Are they one action, spelt in two ways?"
            )


def _meant(label: Any, known: list[Any]) -> str | None:
    """The word that `label` misspells. With other digits, as in s1 and s2, it is no misspelling."""
    word = look_alike(label, known)
    return word if word and re.findall(r"\d+", word) == re.findall(r"\d+", str(label)) else None
