"""`solve` against exact policy iteration, on models of every shape that has a fast path."""

import numpy as np
import pytest
import workloads as make
from scipy import sparse

import dpcourse as dp
from dpcourse.model import progress
from dpcourse.solvers import fast


def random_map(rng, gamma):
    marks = rng.choice([".", "#", "-3", "(-2)", "C"], (24, 30), p=[0.93, 0.03, 0.01, 0.02, 0.01])
    marks[0, :3], marks[-1, -2:], marks[-2, -2:] = [".", "S", "."], [".", "+5"], "."
    text = "\n".join(map(" ".join, marks))
    return dp.gridworld_from_map(text, -rng.uniform(0.01, 1), rng.uniform(0, 0.5), gamma, -4)


def uneven(rng, gamma):
    """Forbidden actions, terminal states, rows of many lengths, and rewards of any size."""
    S, A = 900, 6
    P = sparse.random_array((S * A, S), density=3 / S, rng=rng).tocsr()
    allowed = (P.sum(axis=1) > 0).reshape(S, A) & (rng.random((S, A)) < 0.6)
    P = sparse.diags_array(1 / np.maximum(P.sum(axis=1), 1e-300)) @ P
    rewards = (rng.normal(size=(S, A)) - 6 * (gamma == 1)) * 10.0 ** rng.integers(-9, 3)
    return dp.MDP.from_arrays(P, rewards, gamma, allowed)


def floor(**options):
    return lambda rng, gamma: make.floor(22, 35, gamma, seed=rng.integers(99), **options)


EPISODIC = {
    "map": random_map,
    "grid": lambda rng, gamma: dp.gridworld(int(rng.integers(25, 40)), rng.random() / 2, gamma),
    "walls": floor(walls=0.25, exits=2),
    "no slip": floor(slip=0, walls=0.3),
    "pits": floor(pits=8),
    "terrain": floor(pay="terrain"),
    "corridor": lambda rng, gamma: make.floor(2, 600, gamma, seed=rng.integers(99)),
}
DISCOUNTED = EPISODIC | {
    "uneven": uneven,
    "lake": floor(slip=2 / 3, pits=8, pay="goal"),
    "prize": floor(exits=0, pay="spot"),
    "random pay": floor(exits=0, pay="random"),
    "ring": lambda rng, gamma: make.ring(1500, gamma, rng.integers(99)),
    "queue": lambda rng, gamma: make.queue(int(rng.integers(300, 600)), 8, gamma),
    "inventory": lambda rng, gamma: make.inventory(200, int(rng.integers(10, 30)), gamma),
    "one successor": lambda rng, gamma: make.random_sparse(3000, 4, 1, gamma, rng.integers(99)),
    "many actions": lambda rng, gamma: make.random_sparse(200, 80, 3, gamma, rng.integers(99)),
    "dense": lambda rng, gamma: make.random_dense(
        160, 9, gamma, rng.integers(99), "standard_normal"
    ),
    "cars": lambda rng, gamma: dp.car_rental(
        int(rng.integers(5, 16)), 3, rng.uniform(0, 4, 2), rng.uniform(0, 4, 2), gamma=gamma
    ),
}


def assert_right(mdp, tol=1e-6):
    result, truth = dp.solve(mdp, tol), dp.policy_iteration(mdp, tol=1e-10)
    slack = truth.error_bound
    assert result.converged and result.error_bound <= tol * min(1, np.abs(truth.values).max() * 2)
    assert np.abs(result.values - truth.values).max() <= result.error_bound + slack
    earned = dp.policy_evaluation(mdp, result.policy, exact=True).values
    assert np.abs(earned - truth.values).max() <= result.error_bound + slack


@pytest.fixture
def no_fallback(monkeypatch):
    monkeypatch.setattr(fast, "optimum", lambda *_, **__: pytest.fail("no fast path finished"))


@pytest.mark.parametrize("shape", DISCOUNTED)
def test_with_a_discount(shape, no_fallback):
    for seed, (gamma, tol) in enumerate([(0, 1e-6), (0.9, 1e-6), (0.99, 0.1), (0.999, 1e-6)]):
        assert_right(DISCOUNTED[shape](np.random.default_rng(seed), gamma), tol)


@pytest.mark.parametrize("shape", EPISODIC)
def test_without_a_discount(shape, no_fallback):
    for seed, tol in enumerate([1e-6, 0.5]):
        assert_right(EPISODIC[shape](np.random.default_rng(seed), 1), tol)


def test_where_no_bound_exists_the_exact_method_answers():
    assert_right(DISCOUNTED["lake"](np.random.default_rng(0), 1))
    gamma = 1 - 2.0**-30
    values = dp.solve(make.queue(300, 3, gamma)).values
    assert values == pytest.approx(dp.policy_iteration(make.queue(300, 3, gamma)).values, rel=1e-12)


def test_a_large_model_is_refused_like_a_small_one():
    rows = [["."] * 40 for _ in range(40)]
    rows[0][0], rows[38][39], rows[39][38] = "E", "#", "#"
    with pytest.raises(dp.MDPError, match=r"never end from state \(39, 39\)"):
        dp.solve(dp.gridworld_from_map("\n".join(map(" ".join, rows)), slip=0.2))
    rows[38][39], rows[20][20] = ".", "(5)"
    with pytest.raises(dp.MDPError, match="unbounded"):
        dp.solve(dp.gridworld_from_map("\n".join(map(" ".join, rows)), slip=0.2))


def test_long_work_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY", -1)
    dp.solve(dp.gridworld(30, 0.2))
    shown = "".join(capsys.readouterr())
    assert "solve" in shown and "steps" in shown
