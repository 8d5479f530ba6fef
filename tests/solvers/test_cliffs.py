"""Models that could keep `solve` busy for minutes. The work is counted, never timed."""

import numpy as np
import pytest
import workloads
from families import control, games, inventory
from numpy.testing import assert_allclose
from route_tools import assert_optimal, plain_q, spy
from scipy.sparse import csgraph

import dpcourse as dp
from dpcourse.solvers.exact import gaussian, iteration
from dpcourse.solvers.fast import error_bound


@pytest.mark.parametrize("seed", [19, 28, 31])
def test_rough_values_do_not_lead_round_in_circles(seed):
    """Never replacing is worth so little that the error of its values hides all else."""
    P, R = inventory.replacement(2000).to_arrays(sparse=True)
    noise = 0.3 * R.std() * np.random.default_rng(seed).normal(size=R.shape)
    mdp = dp.MDP.from_arrays(P, (R + noise - 100) / 100, 0.9999)
    result = dp.solve(mdp)
    assert_optimal(mdp, result)
    assert result.sweeps and result.rounds < 300  # in circles, it goes on to the limit of 1,000


def test_large_rewards_cost_no_digits(monkeypatch):
    calls = spy(monkeypatch, error_bound.Estimate, "__init__")
    large, small = dp.solve(control.sticky(700, 2**14)), dp.solve(control.sticky(700, 1), 1e-11)
    assert "base" in calls[1] and large.error_bound <= 1e-6
    assert_allclose(large.values, 2**14 * small.values, rtol=0, atol=1e-6)
    assert_optimal(large.mdp, large)


@pytest.mark.parametrize("back", [0, 0.1])
@pytest.mark.parametrize("gamma", [0.999, 1])
def test_a_far_prize_takes_few_rounds(gamma, back):
    result = dp.solve(games.stop_or_go(1000, gamma, back))
    assert result.rounds < 15 and not result.policy.any()
    assert back or result.values[0] == pytest.approx(5000 * gamma**999)


def prizes_on_a_line(rng, n, count, gamma, exits=False):
    """A slippery walk. Between two prizes, a plain round moves the dividing line one state."""
    s, at, rewards = np.arange(n + 1), rng.integers(n, size=count), np.zeros((n + 1, 2))
    after = np.stack([np.c_[s + 1, s, s - 1], np.c_[s - 1, s, s + 1]], axis=1).clip(0, n - 1)
    after[n], rewards[at] = n, 50 * rng.random((count, 1))
    if exits:
        after[at], rewards[:n] = n, rewards[:n] * n / 100 - 1
    return workloads.from_successors(after, np.array([0.8, 0.15, 0.05]), rewards, gamma)


@pytest.mark.parametrize("count", [5, 40])
@pytest.mark.parametrize("seed", range(3))
def test_several_far_prizes_take_few_rounds(seed, count):
    result = dp.solve(prizes_on_a_line(np.random.default_rng(seed), 15_000, count, 0.999))
    assert_optimal(result.mdp, result)
    assert result.rounds < 60


@pytest.mark.parametrize("seed", range(3))
def test_several_far_exits_take_few_rounds_with_no_discount(seed):
    mdp = prizes_on_a_line(np.random.default_rng(seed), 5000, 5, 1, exits=True)
    result = dp.solve(mdp)
    # Every step costs something, so the Bellman equation has one solution that is 0 at the end.
    assert_allclose(plain_q(mdp, result.values).max(axis=0), result.values, rtol=0, atol=1e-8)
    assert result.values[-1] == 0 and result.rounds < 60


@pytest.mark.parametrize("seed", range(8))
def test_a_long_corridor_takes_far_fewer_rounds_than_it_has_steps(seed):
    result = dp.solve(workloads.corridor(3000, 2 + seed, 0.9995, seed))
    assert_optimal(result.mdp, result)
    assert result.rounds < 70 and result.sweeps < 2000


@pytest.mark.parametrize("gamma", [1 - 1e-5, 1 - 1e-6, 1 - 1e-8])
def test_a_gamma_near_one_takes_about_the_sweeps_of_gamma_one(gamma):
    floor = workloads.floor(40, 500, 1)
    near, undiscounted = dp.solve(floor.with_gamma(gamma)), dp.solve(floor)
    assert_optimal(near.mdp, near)
    assert near.rounds < 10 and near.sweeps < 3 * undiscounted.sweeps


@pytest.mark.parametrize("seed", range(3))
def test_rounding_does_not_keep_the_rounds_going_where_nearly_all_actions_are_tied(seed):
    """Each step pays 1 until the exit, so any policy that keeps away earns 1 / (1 - gamma)."""
    P, R = workloads.floor(30, 100, 0.9999, seed=seed).to_arrays(sparse=True)
    result = dp.solve(dp.MDP.from_arrays(P, -R, 0.9999))
    assert np.median(result.values) == pytest.approx(10_000, abs=1e-6)
    assert result.error_bound <= 1e-6 and 0 < result.sweeps < 10_000 and result.rounds < 100


def test_where_waiting_is_free_the_guess_still_saves_the_exact_rounds():
    """With no discount, the best plan for a mine is to wait for the top price, and dig one unit."""
    ore, market = (x.reshape(-1, 1) for x in np.indices((150, 3)))
    dug = np.arange(4)
    after = (ore - dug)[..., None] * 3 + (market[..., None] + [-1, 0, 1]).clip(0, 2)
    rewards = (1 + market) * dug - dug**2 / 10
    result = dp.solve(workloads.from_successors(after, [0.25, 0.5, 0.25], rewards, 1, dug <= ore))
    assert_allclose(result.values, 2.9 * ore.ravel(), rtol=0, atol=1e-8)
    assert result.rounds <= 3


@pytest.mark.parametrize("pay, fate", [("steps", "-inf"), ("random", "unbounded")])
def test_a_model_with_no_ending_is_refused_without_being_solved(monkeypatch, pay, fate):
    eliminations = spy(monkeypatch, gaussian.Plan, "run")
    sweeps = spy(monkeypatch, error_bound.Estimate, "count")
    with pytest.raises(dp.NoFiniteAnswerError, match=fate):
        dp.solve(workloads.floor(40, 40, 1, exits=0, pay=pay))
    assert len(eliminations) <= 1 and not sweeps


def test_a_free_wait_does_not_make_the_search_for_free_loops_go_state_by_state(monkeypatch):
    """A fair coin doubles or loses a stake of 1, so the chance of reaching n is capital / n."""
    n, searches = 400, spy(monkeypatch, csgraph, "connected_components")
    s, rewards = np.arange(n + 1), np.zeros((n + 1, 2))
    after = np.stack([np.c_[s - 1, s + 1], np.c_[s, s]], axis=1)
    after[0], after[n], rewards[n - 1, 0] = 0, n, 0.5
    result = dp.solve(workloads.from_successors(after, 0.5, rewards, 1))
    assert_allclose(result.values, s % n / n, rtol=0, atol=1e-9)
    assert len(searches) < 30


@pytest.mark.parametrize("seed", range(3))
def test_with_no_discount_a_free_wait_is_a_way_to_stop(seed, monkeypatch):
    """Each step toward the prize costs 1, so one goes if it is near, and waits for ever if not."""
    monkeypatch.setattr("dpcourse.solvers.fast.optimum", lambda *_: pytest.fail("it fell back"))
    n, prize = 600, np.random.default_rng(seed).uniform(100, 500)
    s, rewards = np.arange(n), np.zeros((n, 2))
    rewards[1:, 0], rewards[1, 0] = -1, prize - 1
    result = dp.solve(
        workloads.from_successors(np.c_[(s - 1).clip(0), s][..., None], 1, rewards, 1)
    )
    assert_allclose(result.values[1:], np.maximum(prize - s[1:], 0), rtol=0, atol=1e-6)
    assert (result.policy[1:] == (s[1:] > prize)).all()


@pytest.mark.parametrize("gamma", [0.9999, 1])
def test_the_shortest_way_through_a_large_town_takes_few_rounds(gamma):
    """Every road costs something, so only one solution of the equation is 0 at the exit."""
    n, rng = 120, np.random.default_rng(0)
    floor = dp.gridworld(n, gamma=1)
    after = (floor.transitions @ np.arange(n * n)).reshape(4, -1).T.astype(int)  # 0 is the exit
    costs = rng.uniform(0.1, 1, after.shape) * ~floor.terminal[:, None]
    result = dp.solve(workloads.from_successors(after[..., None], 1, -costs, gamma))
    q = -costs + gamma * result.values[after]
    assert_allclose(q.max(axis=1), result.values, rtol=0, atol=1e-6)
    assert result.values[0] == 0 and result.rounds < 40


def test_values_that_underflow_do_not_keep_the_exact_rounds_going(monkeypatch):
    """Far below the goal, a gambler's chance is too small for a float. Near it, bold play wins."""
    n, p, s = 20_000, 0.45, np.arange(20_001)[:, None]
    stakes = np.minimum([1, 2, 3, 4], np.minimum(s, n - s))
    after, rewards = np.stack([s + stakes, s - stakes], 2), p * ((s + stakes == n) & (s < n))
    evaluate, budget = iteration.evaluate, iter(range(300))  # it runs out, and so cannot hang
    monkeypatch.setattr(iteration, "evaluate", lambda *a: (next(budget), evaluate(*a))[1])
    result = dp.policy_iteration(workloads.from_successors(after, np.array([p, 1 - p]), rewards, 1))
    losses = np.arange(1, 9)
    assert_allclose(result.values[n - 4 * losses], (p / (1 - p)) ** losses, rtol=1e-9)
