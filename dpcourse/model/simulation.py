"""Playing a policy in a model, with seeded chance."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from dpcourse.model.errors import BadInputError, check_count, check_memory, show
from dpcourse.model.labels import is_labelled
from dpcourse.model.mdp import MDP, Outcome, check_model
from dpcourse.model.policies import check_values, policy_probabilities, policy_to_labels
from dpcourse.model.progress import with_progress
from dpcourse.model.storage import OutcomeLists


class Transition(NamedTuple):
    """One step of an episode."""

    state: int
    action: int
    reward: float
    next_state: int
    done: bool


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """What happened in each episode."""

    returns: np.ndarray  # discounted
    lengths: np.ndarray
    ended: np.ndarray  # False where the episode was cut off at max_steps
    path: list[Transition]  # the first episode

    @property
    def mean(self) -> float:
        """The average return."""
        return float(self.returns.mean())

    @property
    def standard_error(self) -> float:
        """The typical distance of `mean` from the true value; inf after a single episode."""
        n = len(self.returns)
        return float(self.returns.std(ddof=1) / np.sqrt(n)) if n > 1 else np.inf

    def __repr__(self) -> str:
        n, cut = len(self.returns), np.count_nonzero(~self.ended)
        text = f"1 episode of {self.lengths[0]:,} steps: return {self.mean:.4g}"
        if n > 1:
            text = f"{n:,} episodes: mean return {self.mean:.4g} ± {self.standard_error:.2g}"
        return text + (f" ({cut:,} cut off at max_steps)" if cut else "")


class Lottery:
    """Many distributions laid end to end, so that one search draws from them all at once."""

    def __init__(self, chances: np.ndarray, starts: np.ndarray | None = None) -> None:
        """From the rows of a matrix, or from a flat array and the starts of its rows."""
        self.totals = np.append(0, chances.cumsum())
        self.starts = np.arange(len(chances) + 1) * chances.shape[1] if starts is None else starts

    def draw(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The flat position of one entry from each of these rows."""
        low, high = self.totals[self.starts[rows]], self.totals[self.starts[rows + 1]]
        ticket = np.minimum(low + rng.random(len(rows)) * (high - low), np.nextafter(high, 0))
        return np.searchsorted(self.totals, ticket, side="right") - 1


def sample(mdp: MDP, s: int, a: int, rng: np.random.Generator) -> Outcome:
    """One outcome of action `a` in state `s`, drawn by its probability."""
    if not (outcomes := mdp.outcomes(s, a)):
        raise BadInputError(f"Nothing happens in {mdp.name(s)}: it is terminal.")
    luck = rng.random()
    for outcome in outcomes:
        if (luck := luck - outcome.prob) < 0:
            break
    return outcome


def simulate(
    mdp: MDP,
    policy: Any,
    start: Any = None,
    episodes: int = 1,
    max_steps: int | None = None,
    seed: int = 0,
) -> Simulation:
    """Play a policy or a solver's result. A plan is played stage by stage, up to its deadline.

    `start` is a state's index or `{label: prob}`; by default, it is the model's start. Episodes
    are cut off after `max_steps`, which is 1,000 unless it is given or there is a deadline. It
    does not move the deadline: for three steps left, make a plan with a horizon of 3.
    """
    check_model(mdp)
    horizon, policy_at, terminal_values = _stages(mdp, policy)
    check_memory("That many episodes", check_count("episodes", episodes, 1) * 200)
    if isinstance(seed, Number | str):
        check_count("seed", seed)
    if max_steps is None:
        max_steps = 1000 if horizon is None else horizon
    limit = check_count("max_steps", max_steps)
    if horizon is not None:
        limit = min(limit, horizon)
    rng, draw_outcomes, path = np.random.default_rng(seed), _outcome_drawer(mdp), []
    returns, lengths = np.zeros(episodes), np.zeros(episodes, dtype=int)
    s = _first_states(start_chances(mdp, start), episodes, rng)
    playing = np.flatnonzero(~mdp.terminal[s])
    s = s[playing]
    for t in with_progress(range(limit), "simulation", "steps"):
        if not len(playing):
            break
        a = policy_at(t).draw(s, rng) % mdp.n_actions
        next_state, reward, done = draw_outcomes(a * mdp.n_states + s, rng)
        done = done | mdp.terminal[next_state]
        returns[playing] += mdp.gamma**t * reward
        lengths[playing] += 1
        if playing[0] == 0:
            path.append(Transition(*(x[0].item() for x in (s, a, reward, next_state, done))))
        playing, s = playing[~done], next_state[~done]
    ended = np.ones(episodes, dtype=bool)
    if limit == horizon:
        returns[playing] += mdp.gamma**limit * terminal_values[s]
    else:
        ended[playing] = False
    return Simulation(returns, lengths, ended, path)


def start_chances(mdp: MDP, start: Any) -> np.ndarray:
    """(S,): the chances of `start`, or else the model's, or else its first non-terminal state."""
    if not isinstance(start, Number) or (mdp.found_in and start not in range(mdp.n_states)):
        chances = mdp.with_start(start).start_distribution
        first = int(mdp.terminal.argmin())
        return np.eye(1, mdp.n_states, first)[0] if chances is None else chances
    label = mdp.states[s := mdp.check_state(start)]
    if mdp.found_in and label != s and any(isinstance(state, Number) for state in mdp.states):
        raise BadInputError(
            f"start={s} could be a label or an index. For the state labelled {s}, write "
            f"start={{{s}: 1}}. For the state at index {s}, write start={{{show(label)}: 1}}."
        )
    return np.eye(1, mdp.n_states, s)[0]


def _first_states(chances: np.ndarray, episodes: int, rng: np.random.Generator) -> np.ndarray:
    if np.count_nonzero(chances) == 1:
        return np.full(episodes, chances.argmax())
    return rng.choice(len(chances), episodes, p=chances)


def _stages(mdp: MDP, played: Any) -> tuple[int | None, Callable[[int], Lottery], Any]:
    """The horizon, if any; the policy for each time step; and what is paid at the deadline."""
    is_result = not is_labelled(played) and hasattr(played, "mdp")
    home = played.mdp if is_result else mdp
    # A result may come from another model, such as an estimate, whose labels are in another order.
    foreign = home is not mdp and (home.states, home.actions) != (mdp.states, mdp.actions)

    def lottery(policy: Any) -> Lottery:
        policy = policy_to_labels(home, policy) if foreign else policy
        return Lottery(policy_probabilities(mdp, policy))

    if not is_result or played.horizon is None:
        always = lottery(played.policy if is_result else played)
        return None, lambda t: always, None
    last = dict(zip(home.states, played.history[0], strict=True)) if foreign else played.history[0]
    return played.horizon, lambda t: lottery(played.policies[-1 - t]), check_values(mdp, last)


def _outcome_drawer(mdp: MDP) -> Callable[[np.ndarray, np.random.Generator], tuple[Any, Any, Any]]:
    """A function that draws the next state, the reward and `done` for each of some rows."""
    stored, n = mdp.storage, mdp.n_states
    if isinstance(stored, OutcomeLists):
        lists = Lottery(stored.prob, stored.starts)

        def from_lists(rows: np.ndarray, rng: np.random.Generator) -> tuple[Any, Any, Any]:
            i = lists.draw(rows, rng)
            return stored.next_state[i], stored.reward[i], stored.done[i]

        return from_lists
    P, rewards = stored.prob, stored.reward
    parts = [P] if isinstance(P, np.ndarray) else [P.first, P.second]
    first, *second = map(Lottery, parts)

    def from_matrix(rows: np.ndarray, rng: np.random.Generator) -> tuple[Any, Any, Any]:
        if isinstance(P, np.ndarray):
            reached = first.draw(rows, rng) % n
        else:
            width = len(P.second)
            i, j = np.divmod(P.choice[rows], width)
            reached = first.draw(i, rng) % len(P.first) * width + second[0].draw(j, rng) % width
        return reached, rewards[rows] if rewards.ndim == 1 else rewards[rows, reached], False

    return from_matrix
