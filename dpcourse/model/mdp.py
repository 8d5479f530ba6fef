"""The one validated model: a finite Markov decision process."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dpcourse.model.errors import BadInputError, ForbiddenActionError, as_floats, check_number, show
from dpcourse.model.export import stochastic_rows, written_out
from dpcourse.model.factored import size_in_bytes
from dpcourse.model.grid import Grid
from dpcourse.model.labels import is_label, is_labelled, labelled_items, look_up
from dpcourse.model.readers.arrays import read_arrays
from dpcourse.model.readers.environment import read_environment
from dpcourse.model.readers.function import read_function
from dpcourse.model.readers.table import read_table
from dpcourse.model.storage import Storage, check_chances, check_sums

REMEMBERED_OUTCOMES = 500_000  # plain loops ask for the same outcomes sweep after sweep


class Outcome(NamedTuple):
    """One thing that can happen after an action. Nothing more is earned after `done`."""

    prob: float
    next_state: int
    reward: float
    done: bool


class MDP:
    """States, actions, the outcomes of each action, and a discount.

    Make one with a `from_` method. States and actions are indices everywhere; `states` and
    `actions` hold their labels. A model does not change once it is made.
    """

    def __init__(
        self,
        storage: Storage,
        allowed: Any = None,
        gamma: float = 0.9,
        states: Sequence[Hashable] | None = None,
        actions: Sequence[Hashable] | None = None,
        start: int | None = None,
        grid: Grid | None = None,
        found_in: str = "",
    ) -> None:
        if not isinstance(storage, Storage):
            raise BadInputError(
                "Make a model with dp.MDP.from_table, .from_function, .from_rows, .from_arrays "
                "or .from_gymnasium."
            )
        self._gamma = check_number("gamma", gamma, 0, 1)
        self.n_states, self.n_actions = allowed.shape
        self._states, self.storage = states, storage
        self.actions: tuple[Any, ...] = tuple(actions or range(self.n_actions))
        self.start, self.grid = start, grid  # `start` is None unless there is exactly one
        self.found_in = found_in  # "function" or "rows", where the user never numbered the states
        self._start_chances: np.ndarray | None = None
        used = np.ascontiguousarray(allowed.T)
        self.allowed = used.T  # (S, A)
        self.terminal: np.ndarray = np.asarray(~used.any(axis=0))  # the states with no actions

        # What a backup reads, laid out (A, S). No max picks a forbidden action, at -inf.
        summary = storage.summarise(used.ravel(), self.n_states, self._name_row)
        unused = np.where(self.terminal, 0.0, -np.inf)
        self.rewards = np.where(used, summary.rewards.reshape(used.shape), unused)
        self.ending = np.where(used, summary.ending.reshape(used.shape), 1.0)
        self.transitions = summary.transitions  # (A * S, S)
        self.can_end = bool(self.terminal.any() or summary.ending.any())
        for array in (self.allowed, self.terminal, self.rewards, self.ending):
            array.flags.writeable = False
        self._outcomes: dict[tuple[int, int], list[Outcome]] = {}
        self._n_remembered = 0

    @classmethod
    def from_table(cls, table: Mapping[Any, Any], gamma: float = 0.9, start: Any = None) -> "MDP":
        """From `{state: {action: [(prob, next_state, reward, done), ...]}}`, with any labels."""
        storage, allowed, states, actions = read_table(table)
        return cls(storage, allowed, gamma, states, actions).with_start(start)

    @classmethod
    def from_function(
        cls,
        start: Any,
        actions: Callable[[Any], Iterable[Any]],
        outcomes: Callable[[Any, Any], Iterable[Any]],
        gamma: float = 0.9,
        *,
        max_states: int = 1_000_000,
        max_outcomes: int = 5_000_000,
    ) -> "MDP":
        """From the rules, by playing forward from `start`, which is a label or `{label: prob}`.

        `actions(state)` lists the actions, and none in a terminal state. `outcomes(state, action)`
        lists `(prob, next_state, reward, done)`, where `done` may be left out.
        """
        check_number("gamma", gamma, 0, 1)  # before the long search
        start = {start: 1} if is_label(start) and not isinstance(start, range) else start
        parts = read_function(start, actions, outcomes, max_states, max_outcomes)
        storage, allowed, states, labels = parts
        return cls(storage, allowed, gamma, states, labels, found_in="function").with_start(start)

    @classmethod
    def from_rows(
        cls, rows: Any, gamma: float = 0.9, start: Any = None, *, terminal: Iterable[Any] = ()
    ) -> "MDP":
        """From a DataFrame or dicts of state, action, next_state, prob, reward, and maybe done.

        `terminal` names next states that are meant to have no rows of their own.
        """
        from dpcourse.model.readers.rows import read_rows  # which loads pandas

        (storage, allowed, states, actions), start = read_rows(rows, start, terminal)
        return cls(storage, allowed, gamma, states, actions, found_in="rows").with_start(start)

    @classmethod
    def from_arrays(
        cls, P: Any, R: Any, gamma: float = 0.9, allowed: Any = None, start: Any = None
    ) -> "MDP":
        """From probabilities P and rewards R, which is (S, A) or has a reward for each entry of P.

        P is (S, A, S), or sparse (S * A, S) with row s * A + a, or a list of one sparse (S, S)
        matrix for each action.
        """
        return cls(*read_arrays(P, R, allowed), gamma).with_start(start)

    @classmethod
    def from_gymnasium(cls, env: Any, gamma: float = 0.99, start: Any = None) -> "MDP":
        """From a Gymnasium environment that has a table, such as FrozenLake or Taxi."""
        table, own_start, grid = read_environment(env)
        storage, allowed, states, actions = read_table(table)
        mdp = cls(storage, allowed, gamma, states, actions, grid=grid)
        return mdp.with_start(own_start if start is None else start)

    @property
    def gamma(self) -> float:
        """The discount. `with_gamma` gives the same model with another."""
        return self._gamma

    def with_gamma(self, gamma: float) -> "MDP":
        """The same model with another discount."""
        other = copy.copy(self)
        other._gamma = check_number("gamma", gamma, 0, 1)
        return other

    def with_start(self, start: Any) -> "MDP":
        """The same model with another start: a label, `{label: prob}`, or (S,) probabilities."""
        if start is None:
            return self
        chances = _start_chances(self, {start: 1} if is_label(start) else start)
        other, possible = copy.copy(self), np.flatnonzero(chances)
        other.start = int(possible[0]) if len(possible) == 1 else None
        other._start_chances = chances if len(possible) > 1 else None
        return other

    @property
    def start_distribution(self) -> np.ndarray | None:
        """(S,): the chance that an episode begins in each state; None if there is no start."""
        if self._start_chances is not None:
            return self._start_chances.copy()
        return None if self.start is None else np.eye(1, self.n_states, self.start)[0]

    @cached_property
    def states(self) -> tuple[Any, ...]:
        """The label of each state. They are made on first use: there may be a million."""
        if self._states is None and self.grid is not None:
            return tuple(zip(*self.grid.cells.T.tolist(), strict=True))
        return tuple(self._states or range(self.n_states))

    @property
    def nbytes(self) -> int:
        """The memory that the model's arrays hold."""
        per_pair = self.rewards.nbytes + self.ending.nbytes + self.allowed.nbytes
        return self.storage.nbytes + size_in_bytes(self.transitions) + per_pair

    def state_index(self, label: Hashable) -> int:
        """The index of the state with this label."""
        advice = " If the start never leads to it, rebuild with from_function from that state."
        return look_up("state", self._state_indices, label, advice * (self.found_in == "function"))

    def action_index(self, label: Hashable) -> int:
        """The index of the action with this label."""
        return look_up("action", self._action_indices, label)

    def allowed_actions(self, s: int) -> list[int]:
        """The actions that can be taken in state `s`. A terminal state has none."""
        return self.allowed[self.check_state(s)].nonzero()[0].tolist()

    def outcomes(self, s: int, a: int) -> list[Outcome]:
        """All that can follow action `a` in state `s`. In a terminal state nothing can."""
        try:
            return self._outcomes[s, a].copy()
        except (KeyError, TypeError):
            s, a = self.check_state(s), _check_index("action", a, self.n_actions)
        if not (self.allowed[s, a] or self.terminal[s]):
            raise self.forbidden(s, a)
        row = self.storage.row(a * self.n_states + s)
        outcomes = list(map(Outcome, *(column.tolist() for column in row)))
        if self._n_remembered < REMEMBERED_OUTCOMES:
            self._n_remembered += len(outcomes)
            self._outcomes[s, a] = outcomes.copy()
        return outcomes

    def to_table(self) -> dict[Any, dict[Any, list[tuple[float, Any, float, bool]]]]:
        """The model as `from_table` takes it, with labels: a copy to edit."""
        return {
            state: {
                self.actions[a]: [(p, self.states[t], r, d) for p, t, r, d in self.outcomes(s, a)]
                for a in self.allowed_actions(s)
            }
            for s, state in enumerate(self.states)
        }

    def to_arrays(self, sparse: bool = False) -> tuple[Any, np.ndarray]:
        """P, (S, A, S) or sparse (S * A, S), and R, (S, A) with -inf for a forbidden action.

        A terminal state loops for ever at no reward. If `done` can lead to a state that is not
        terminal, one more state is added at the end, and `done` leads there.
        """
        P, R = stochastic_rows(self)
        return P if sparse else written_out(P).reshape(*R.shape, -1), R

    def by_index(self, labelled: Any, what: str) -> dict[int, Any]:
        """A dict or Series whose keys are the labels of states, with indices for keys instead."""
        return {self.state_index(state): item for state, item in labelled_items(labelled, what)}

    def check_state(self, s: Any) -> int:
        """`s` as an int, provided that it is the index of a state."""
        return _check_index("state", s, self.n_states)

    def name(self, s: int | np.integer) -> str:
        """A state as messages name it."""
        return f"state {show(self.states[s])}"

    def forbidden(self, s: int, a: int) -> ForbiddenActionError:
        """The error for taking an action where it is not allowed."""
        return ForbiddenActionError(
            f"Action {show(self.actions[a])} (index {a}) is not allowed in {self.name(s)}. "
            f"The indices allowed there are {self.allowed_actions(s)}."
        )

    @cached_property
    def _state_indices(self) -> dict[Any, int]:
        return {state: s for s, state in enumerate(self.states)}

    @cached_property
    def _action_indices(self) -> dict[Any, int]:
        return {action: a for a, action in enumerate(self.actions)}

    def _name_row(self, row: int) -> str:
        a, s = divmod(row, self.n_states)
        return f"{self.name(s)}, action {show(self.actions[a])}"

    def __repr__(self) -> str:
        return f"MDP({self.n_states:,} states, {self.n_actions:,} actions, gamma={self.gamma:.12g})"


def check_model(mdp: object) -> None:
    """Refuse a first argument that is not a model, such as its table or a solver's result."""
    if isinstance(mdp, MDP):
        return
    if isinstance(mdp, Mapping):
        raise BadInputError("That is a table. Make a model of it first: dp.MDP.from_table(table).")
    if hasattr(mdp, "mdp"):
        raise BadInputError("That is a result, and the model comes first. Pass result.mdp.")
    raise BadInputError(f"The model comes first, but got {type(mdp).__name__}.")


def _check_index(kind: str, index: Any, count: int) -> int:
    """A whole float will do: a policy that began as np.zeros(n) is full of them."""
    number = isinstance(index, int | float | np.integer | np.floating)
    if number and 0 <= index < count and index % 1 == 0:
        return int(index)
    raise BadInputError(
        f"{show(index)} is not the index of any {kind}: they run from 0 to {count - 1}. "
        f"If it is a label, mdp.{kind}_index(label) gives its index."
    )


def _start_chances(mdp: MDP, start: Any) -> np.ndarray:
    if is_labelled(start):
        given = mdp.by_index(start, "the start")
        start = np.zeros(mdp.n_states)
        start[list(given)] = [check_number("A start's probability", p, 0) for p in given.values()]
    chances = as_floats("The start's probabilities", start)
    if chances.shape != (mdp.n_states,):
        raise BadInputError(
            "The start must be a label (a tuple, not a list), a dict {label: prob}, "
            f"or a probability for each of the {mdp.n_states} states."
        )
    check_chances(chances, lambda s: f"the start, at {mdp.name(s)}")
    total = check_sums(chances.sum(keepdims=True), np.ones(1, bool), lambda _: "the start")
    return chances / total
