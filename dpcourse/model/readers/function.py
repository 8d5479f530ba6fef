"""Finding a model by playing its rules forward from the start."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, NoReturn

import numpy as np

from dpcourse.model.errors import BadInputError, TooLargeError, check_count, show
from dpcourse.model.labels import NOT_A_LABEL, is_labelled, labelled_items
from dpcourse.model.progress import with_progress
from dpcourse.model.readers.columns import Parts, as_columns, check_outcomes, from_columns

LONGEST_LABEL = 10_000  # characters. Labels that grow for ever would fill the memory in no time
WANTED = {"actions": "actions, or [] in a terminal state", "outcomes": "(prob, next_state, reward)"}


def read_function(
    start: Any, actions: Callable, outcomes: Callable, max_states: int, max_outcomes: int
) -> Parts:
    """The model of all the states that can be reached. Nothing is played after `done`."""
    if not is_labelled(start):
        raise BadInputError(
            f"The start must be one label or, for several, a dict {{label: prob}}. {NOT_A_LABEL}"
        )
    if not (callable(actions) and callable(outcomes)):
        raise BadInputError("Pass two functions: actions(state) and outcomes(state, action).")
    check_count("max_states", max_states, 1)
    check_count("max_outcomes", max_outcomes, 1)
    queue = [state for state, _ in labelled_items(start, "the start")]
    index, queued = {state: s for s, state in enumerate(queue)}, set(range(len(queue)))
    action_index: dict[Any, int] = {}
    cells: list[Any] = []  # six for each outcome, end to end: a tuple each would be far slower
    for count, state in enumerate(with_progress(queue, "finding states", "states"), 1):
        s = index[state]
        for action in _actions(actions, state, max_outcomes):
            a, before = action_index.setdefault(action, len(action_index)), len(cells)
            given = _call(outcomes, "outcomes", (state, action), max_outcomes)
            try:
                for outcome in given:
                    prob, target, reward, done = outcome if len(outcome) == 4 else (*outcome, False)
                    if prob != 0:  # what cannot happen leads to no new state
                        t = index.setdefault(target, len(index))
                        cells += s, a, prob, t, reward, done
                        if not done and t not in queued:
                            queued.add(t)
                            queue.append(target)
            except (TypeError, ValueError):
                _refuse_outcomes(state, action, given)
            if len(cells) == before:
                _refuse_outcomes(state, action, given)
            if len(cells) > 6 * max_outcomes:
                _refuse(f"max_outcomes={max_outcomes:,}", list(index))
        if len(index) > max_states:
            _refuse(f"max_states={max_states:,}", list(index))
        if count % 1000 == 0 and _overgrown(state):
            _refuse(f"labels of {LONGEST_LABEL:,} characters", queue[:6])
    return _assemble(cells, list(index), list(action_index))


def _assemble(cells: list[Any], states: list[Any], actions: list[Any]) -> Parts:
    if not cells:
        raise BadInputError("actions(state) gives no action at the start: nothing can be played.")
    try:
        prob, reward, done = as_columns(cells[2::6], cells[4::6], cells[5::6])
    except (TypeError, ValueError, OverflowError):
        for s, a, p, t, r, d in zip(*[iter(cells)] * 6, strict=True):
            check_outcomes(states[s], actions[a], [(p, states[t], r, d)])
        raise
    s, a, target = (np.array(cells[i::6], np.int32) for i in (0, 1, 3))
    return from_columns(states, actions, s, a, prob, target, reward, done)


def _actions(actions: Callable, state: Any, most: int) -> Iterable[Any]:
    given = _call(actions, "actions", (state,), most)
    try:
        return dict.fromkeys(given)
    except TypeError:
        raise BadInputError(
            f"In state {show(state)}, an action is refused. {NOT_A_LABEL}"
        ) from None


def _call(function: Callable, name: str, arguments: tuple[Any, ...], most: int) -> Any:
    """What one of the user's functions returns or yields. Even an endless generator is cut off."""
    try:
        given = function(*arguments)
        if type(given) in (list, tuple):
            return given
        refused = str if name == "actions" else (str, Mapping)  # a dict's keys can be actions
        usable = isinstance(given, Iterable) and not isinstance(given, refused)
        listed = list(islice(given, most + 1)) if usable else []
    except Exception as error:
        call = _written(name, arguments)
        raise BadInputError(f"{call} raised {type(error).__name__}: {error}") from error
    if usable and len(listed) <= most:
        return listed
    call = _written(name, arguments)
    if usable:
        raise TooLargeError(f"{call} gives more than max_outcomes={most:,}. Does it ever stop?")
    raise BadInputError(f"{call} must return a list of {WANTED[name]}, not {given!r}.")


def _written(name: str, arguments: tuple[Any, ...]) -> str:
    return f"{name}({', '.join(map(show, arguments))})"


def _refuse_outcomes(state: Any, action: Any, given: Any) -> NoReturn:
    if given and isinstance(given[0], tuple | list):  # or else it is one outcome, with no list
        given = [(*o, False) if isinstance(o, tuple | list) and len(o) == 3 else o for o in given]
    check_outcomes(state, action, given)
    raise BadInputError(
        f"In state {show(state)}, action {show(action)}, "
        "no outcome has a prob, its first item, above 0."
    ) from None


def _overgrown(label: Any) -> bool:
    try:
        return len(repr(label)) > LONGEST_LABEL
    except (ValueError, RecursionError):  # too long, or too deep, even to be written
        return True


def _refuse(limit: str, found: list[Any]) -> NoReturn:
    some = [show(state)[:80] for state in found[:3] + found[3:][-3:] if not _overgrown(state)]
    advice = " If the model really is this large, raise the limit." * ("=" in limit)
    raise TooLargeError(
        f"The search for states stopped at its limit, {limit}, and they may never end. Among them "
        f"are {', '.join(some)}. Cap any count that can grow for ever, round floats, and keep the "
        f"history out of the state.{advice}"
    )
