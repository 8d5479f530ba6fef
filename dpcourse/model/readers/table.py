"""Reading `{state: {action: [(prob, next_state, reward, done), ...]}}`."""

from collections.abc import Mapping
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from dpcourse.model.errors import BadInputError, show
from dpcourse.model.labels import action_order
from dpcourse.model.readers.columns import Parts, as_columns, check_outcomes, check_size
from dpcourse.model.storage import OutcomeLists

FORM = "{state: {action: [(prob, next_state, reward, done), ...]}}"


def read_table(table: Any) -> Parts:
    """The model of a table, with its states in the table's order."""
    actions = _action_labels(table)
    index = {state: s for s, state in enumerate(table)}
    check_size(len(index), len(actions))
    menus = list(table.values())
    allowed = np.array([[action in menu for menu in menus] for action in actions]).T
    try:
        storage = _flatten([menu.get(a, ()) for a in actions for menu in menus], index)
    except (TypeError, ValueError, LookupError, OverflowError) as error:
        for state, menu in table.items():
            for action, outcomes in menu.items():
                check_outcomes(state, action, outcomes, table)
        raise BadInputError(f"The table cannot be read: {error}. The form is {FORM}.") from None
    return storage, allowed, list(table), actions


def _action_labels(table: Any) -> list[Any]:
    if not isinstance(table, Mapping) or not table:
        raise BadInputError(f"The table must be a dict with at least one state: {FORM}.")
    for state, menu in table.items():
        if not isinstance(menu, dict | Mapping):
            raise BadInputError(
                f"State {show(state)} must map to a dict of its actions, or to {{}} if it is "
                f"terminal, not to a {type(menu).__name__}. The form is {FORM}."
            )
    actions = list(dict.fromkeys(chain.from_iterable(table.values())))
    if not actions:
        raise BadInputError(f"No state in the table has an action. The form is {FORM}.")
    return action_order(actions)


def _flatten(rows: list[Any], index: dict[Any, int]) -> OutcomeLists:
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    outcomes = list(chain.from_iterable(rows))
    prob, target, reward, done = (list(map(itemgetter(i), outcomes)) for i in range(4))
    if set(map(len, outcomes)) - {4}:
        raise ValueError("a malformed outcome")
    next_state = np.fromiter(map(index.__getitem__, target), np.int32, len(target))
    chances, rewards, endings = as_columns(prob, reward, done)
    return OutcomeLists(starts, chances, next_state, rewards, endings)
