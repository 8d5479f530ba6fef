"""Making and checking policies: (S,) action indices, or (S, A) probabilities."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np

from dpcourse.model.errors import BadInputError, as_floats, check_number
from dpcourse.model.labels import is_labelled
from dpcourse.model.mdp import MDP, check_model
from dpcourse.model.storage import check_chances, check_sums


def uniform_policy(mdp: MDP) -> np.ndarray:
    """The policy that picks among the allowed actions at random, as (S, A) probabilities."""
    check_model(mdp)
    return mdp.allowed / np.maximum(mdp.allowed.sum(axis=1, keepdims=True), 1)


def policy_from_labels(mdp: MDP, choices: Mapping[Any, Any]) -> np.ndarray:
    """The policy `{state: action}`, as indices, or `{state: {action: prob}}`, as probabilities."""
    check_model(mdp)
    policy, random = np.zeros((mdp.n_states, mdp.n_actions)), False
    for s, choice in mdp.by_index(choices, "the policy").items():
        random |= (mixed := is_labelled(choice))
        if mdp.terminal[s]:
            continue
        try:
            for action, prob in choice.items() if mixed else [(choice, 1.0)]:
                policy[s, mdp.action_index(action)] = check_number("A probability", prob, 0, 1)
        except BadInputError as error:
            raise BadInputError(f"In the policy for {mdp.name(s)}: {error}") from None
    if (missing := ~mdp.terminal & ~policy.any(axis=1)).any():
        raise BadInputError(f"The policy gives no action for {mdp.name(int(missing.argmax()))}.")
    policy = check_policy(mdp, policy)
    return policy if random else policy.argmax(axis=1)


def policy_to_labels(mdp: MDP, policy: np.ndarray) -> dict[Any, Any]:
    """The reverse of `policy_from_labels`. Terminal states are left out."""
    live = np.flatnonzero(~mdp.terminal).tolist()
    return {mdp.states[s]: choice_label(mdp, policy[s]) for s in live}


def choice_label(mdp: MDP, choice: Any) -> Any:
    """One state's entry in a policy as an action's label, or as `{action: prob}`."""
    if isinstance(choice, np.ndarray):
        return {mdp.actions[a]: p for a, p in enumerate(choice.tolist()) if p}
    return mdp.actions[choice]


def policy_probabilities(mdp: MDP, policy: Any) -> np.ndarray:
    """Either form of policy as (S, A) probabilities. Terminal states get a row of zeros."""
    policy = check_policy(mdp, policy)
    if policy.ndim == 2:
        return policy
    return ((policy[:, None] == np.arange(mdp.n_actions)) & mdp.allowed).astype(float)


def check_policy(mdp: MDP, policy: Any) -> np.ndarray:
    """A clean copy of a policy in the form it came in. Terminal states' entries are ignored."""
    check_model(mdp)
    if is_labelled(policy):
        return policy_from_labels(mdp, policy)
    _check_kind("policy", policy)
    policy = as_floats("A policy (action indices, not labels)", policy)
    if policy.shape == (mdp.n_states,):
        return _check_indices(mdp, np.where(mdp.terminal, 0, policy))
    if policy.shape == (mdp.n_states, mdp.n_actions):
        return _check_probabilities(mdp, np.where(mdp.terminal[:, None], 0, policy))
    raise BadInputError(
        f"The policy has shape {policy.shape}. It must be {(mdp.n_states,)}, an action index for "
        f"each state, or {(mdp.n_states, mdp.n_actions)}, a probability for each state and action."
    )


def check_values(mdp: MDP, values: Any) -> np.ndarray:
    """A copy of the values as floats, provided that there is a finite one for each state."""
    values = per_state(mdp, values)
    if not (finite := np.isfinite(values)).all():
        s = int(finite.argmin())
        raise BadInputError(
            f"The value of {mdp.name(s)} is {values[s]}. It must be a finite number."
        )
    return values.copy()


def per_state(mdp: MDP, values: Any) -> np.ndarray:
    """One float for each state. In `{state: value}`, only a terminal state may be left out."""
    check_model(mdp)
    if is_labelled(values):
        given = mdp.by_index(values, "the values")
        for s in np.flatnonzero(~mdp.terminal).tolist():
            if not isinstance(given.get(s), Number | np.bool_):
                raise BadInputError(f"The values have no number for {mdp.name(s)}.")
        values = [given.get(s, 0.0) for s in range(mdp.n_states)]
    _check_kind("values", values)
    values = as_floats("The values", values)
    if values.shape != (mdp.n_states,):
        raise BadInputError(
            f"The values have shape {values.shape}. Give one for each of the {mdp.n_states} states."
        )
    return values


def _check_kind(wanted: str, given: Any) -> None:
    """Refuse a function or a result in the place of the `wanted` "policy" or "values"."""
    if callable(given):
        raise BadInputError(
            f"That is a function. Pass the {wanted} as a dict: {{s: f(s) for s in mdp.states}}."
        )
    if hasattr(given, "policy"):
        plan = " That is a plan's first step only." * bool(getattr(given, "horizon", None))
        raise BadInputError(f"That is a whole result. Pass its {wanted}: result.{wanted}.{plan}")


def _check_indices(mdp: MDP, policy: np.ndarray) -> np.ndarray:
    known = (policy >= 0) & (policy < mdp.n_actions) & (policy == np.floor(policy))
    if not known.all():
        s = int(known.argmin())
        raise BadInputError(
            f"In {mdp.name(s)} the policy takes action {policy[s]:g}, but action indices run "
            f"from 0 to {mdp.n_actions - 1}. mdp.action_index(label) gives the index of a label."
        )
    indices = policy.astype(int)
    if not (fine := mdp.allowed[np.arange(mdp.n_states), indices] | mdp.terminal).all():
        s = int(fine.argmin())
        raise mdp.forbidden(s, indices[s])
    return indices


def _check_probabilities(mdp: MDP, policy: np.ndarray) -> np.ndarray:
    def name(s: int) -> str:
        return f"the policy for {mdp.name(s)}"

    check_chances(policy, lambda entry: name(entry // mdp.n_actions))
    if (forbidden := (policy > 0) & ~mdp.allowed).any():
        raise mdp.forbidden(*np.argwhere(forbidden)[0])
    return policy / check_sums(policy.sum(axis=1), ~mdp.terminal, name)[:, None]
