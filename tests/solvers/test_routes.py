"""Each route of `solve` is taken by some model, and is right on it."""

from functools import partial

import numpy as np
import pytest
import workloads
from families import control, economics, games, inventory, queues
from route_tools import assert_optimal, spy

import dpcourse as dp
from dpcourse.solvers.exact import gaussian, iterative
from dpcourse.solvers.fast import (
    action_elimination,
    backward_sweep,
    leap,
    outward_sweeps,
    reduced_model,
)


def two_prizes(n, gamma):
    """A walk with a prize at each end, too small for one of them to be noticed from the start."""
    s, rewards = np.arange(n + 1), np.zeros((n + 1, 3))
    after = np.c_[(s - 1) % (n + 1), (s + 1).clip(0, n), np.full(n + 1, n)]
    after[n], rewards[:n, 2], rewards[0, 0], rewards[n - 1, 1] = n, 2, 5000, 100
    return workloads.from_successors(after[..., None], 1.0, rewards, gamma)


def random_walk_back(n, gamma):
    """Many actions, none of which is like its neighbours, and an ending."""
    rng = np.random.default_rng(n)
    after = (np.arange(n)[:, None, None] + rng.integers(-4, 3, (n, 130, 4))).clip(0)
    after[0], rewards = 0, -rng.random((n, 130)) * (np.arange(n) > 0)[:, None]
    return workloads.from_successors(after.clip(0, n - 1), 0.25, rewards, gamma)


ROUTES = {
    "reduced model": (reduced_model, "solve", partial(economics.savings, 130, 3)),
    "reduced, deterministic": (reduced_model, "solve", partial(economics.growth, 400)),
    "reduced, unordered": (reduced_model, "solve", partial(random_walk_back, 400)),
    "ceilings": (
        action_elimination.Ceilings,
        "back_up",
        partial(workloads.random_sparse, 600, 40, 20),
    ),
    "one backward pass": (backward_sweep, "add_product", partial(games.put_option, 70)),
    "outward sweeps": (outward_sweeps, "_improve", partial(workloads.floor, 40, 40)),
    "a leap": (leap, "_bold", partial(two_prizes, 600)),
    "in-place sweeps": (iterative, "symmetric_sweep", partial(inventory.replacement, 3000)),
    "reordered sweeps": (iterative, "successors_first", partial(control.sticky, 700, 1)),
    "two-array sweeps": (iterative, "_two_sweeps", partial(economics.job_search, 200)),
    "banded elimination": (gaussian, "_banded", partial(workloads.ring, 2000, smooth=True)),
    "jumps": (gaussian, "_jumps", partial(workloads.random_sparse, 3000, 3, 1)),
    "sparse elimination": (gaussian, "_sparse", partial(queues.tandem, 90)),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_route(route, monkeypatch):
    owner, name, build = ROUTES[route]
    calls = spy(monkeypatch, owner, name)
    monkeypatch.setattr(
        "dpcourse.solvers.fast.optimum", lambda *_: pytest.fail("no route finished")
    )
    for gamma in (0.9, 0.99, 0.9999):
        mdp = build(gamma=gamma)
        assert_optimal(mdp, dp.solve(mdp))
    assert calls


def disguised(mdp, rng):
    """The same moves in another order of states, with other rewards in another unit."""
    P, R = mdp.to_arrays(sparse=True)
    (n, A), allowed = R.shape, np.isfinite(R)
    order = [np.arange(n), np.arange(n)[::-1], rng.permutation(n)][rng.integers(3)]
    R = np.where(allowed, R, 0) + rng.choice([0, 0.3]) * rng.normal(size=R.shape)
    R = (R + rng.choice([0, -10, 10])) * 10.0 ** rng.integers(-6, 1)
    P = P[(order[:, None] * A + np.arange(A)).ravel()][:, order]
    return dp.MDP.from_arrays(P, R[order], rng.choice([0.5, 0.95, 0.999]), allowed[order])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("route", [route for route in ROUTES if route != "sparse elimination"])
def test_the_model_of_a_route_in_disguise(route, seed):
    rng = np.random.default_rng([seed, len(route)])
    mdp = disguised(ROUTES[route][2](gamma=0.9), rng)
    assert_optimal(mdp, dp.solve(mdp))


def random_stages(rng):
    """Each move goes to a later stage or stays put, and any may stop early or be forbidden."""
    sizes = rng.integers(30, 60, rng.integers(6, 12))
    sign = rng.choice([-1, 1])

    def outcomes(state, action):
        stage, rng = sign * state[0], np.random.default_rng([abs(state[0]), state[1], action])
        if stage + 1 == len(sizes):
            return [(1, state, rng.normal(), True)]
        onward = [(sign * (stage + 1), int(x)) for x in rng.integers(sizes[stage + 1], size=2)]
        chances = rng.dirichlet([1, 1, 1, 0.3])
        places = [*onward, state, state]
        return list(zip(chances, places, rng.normal(size=4), [0, 0, 0, 1], strict=True))

    states = sorted((sign * stage, x) for stage, size in enumerate(sizes) for x in range(size))
    table = {s: {a: outcomes(s, a) for a in range(1 + s[1] % 3)} for s in states}
    return dp.MDP.from_table(table, rng.choice([0.9, 0.9999]))


@pytest.mark.parametrize("seed", range(6))
def test_a_model_in_stages_takes_one_sweep(seed):
    result = dp.solve(random_stages(np.random.default_rng(seed)))
    assert (result.rounds, result.sweeps) == (0, 1)
    assert_optimal(result.mdp, result)
