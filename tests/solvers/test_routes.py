"""Each route of `solve` and of `backward_induction` is taken by some model, and is right on it."""

import signal
import threading
from functools import partial

import numpy as np
import pytest
import workloads
from families import control, economics, games, inventory, queues
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.linalg import splu, spsolve

import dpcourse as dp
from dpcourse import textbook
from dpcourse.bellman import BellmanOperator
from dpcourse.solvers import stages
from dpcourse.solvers.exact import gauss_seidel, gaussian, iterative
from dpcourse.solvers.fast import (
    action_elimination,
    backward_sweep,
    error_bound,
    leap,
    outward_sweeps,
    reduced_model,
)


def spy(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(k) or original(*a, **k))
    return calls


def plain_q(mdp, values):
    return mdp.rewards + mdp.gamma * (mdp.transitions @ values).reshape(mdp.rewards.shape)


def assert_optimal(mdp, result):
    """The policy earns the values, by scipy's solver, and no action improves on what it earns."""
    n = mdp.n_states
    rows = result.policy * n + np.arange(n)
    system = sparse.eye_array(n) - mdp.gamma * sparse.csr_array(mdp.transitions[rows])
    earned = spsolve(system.tocsc(), mdp.rewards.take(rows))
    rounding = 1e-15 * np.abs(earned).max() / (1 - mdp.gamma)
    assert result.converged and result.error_bound <= 1e-6
    assert np.abs(result.values - earned).max() <= result.error_bound + rounding
    assert (plain_q(mdp, earned).max(axis=0) - earned).max() <= 1e-6 * (1 - mdp.gamma) + rounding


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


def corridor(rng, length, width):
    """Prizes along a corridor, with a random kind of slip and a random numbering of the cells."""
    n, (row, column) = length * width, np.divmod(np.arange(length * width), length)
    steps = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])[:, :, None]
    meant = ((row + steps[:, 0]).clip(0, width - 1) * length).T
    meant += (column + steps[:, 1]).clip(0, length - 1).T
    slips = [np.roll(meant, turn, axis=1) for turn in (1, -1)]
    if rng.random() < 0.5:
        slips = [np.indices(meant.shape)[0], np.roll(meant, 2, axis=1)]
    rewards, count = np.zeros((n, 4)), rng.choice([5, 50])
    rewards[rng.integers(n, size=count)] = 50 * rng.random((count, 1))
    order = [np.arange(n), np.argsort(column, kind="stable"), rng.permutation(n)][rng.integers(3)]
    after = np.argsort(order)[np.stack([meant, *slips], axis=2)[order]]
    return workloads.from_successors(after, np.array([0.8, 0.15, 0.05]), rewards[order], 0.9995)


@pytest.mark.parametrize("seed", range(8))
def test_a_long_corridor_takes_far_fewer_rounds_than_it_has_steps(seed):
    result = dp.solve(corridor(np.random.default_rng(seed), 3000, 2 + seed))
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
    floor = workloads.floor(30, 100, 0.9999, seed=seed)
    by_state = np.arange(floor.rewards.size).reshape(floor.rewards.shape).T.ravel()
    result = dp.solve(dp.MDP.from_arrays(floor.transitions[by_state], -floor.rewards.T, 0.9999))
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


def random_chain(rng):
    """A line with short moves, some hubs and some endings, perhaps with its states shuffled."""
    n, width, hubs = int(rng.integers(160, 900)), int(rng.choice([1, 2, 9, 30])), rng.integers(4)
    after = (np.arange(n)[:, None] + rng.integers(-width * rng.integers(2), width + 1, (n, 3))) % n
    far = rng.random(n) < 0.1 * hubs
    after[far, 0] = rng.choice(rng.integers(n, size=max(hubs, 1)), far.sum())
    name = rng.permutation(n) if rng.random() < 0.5 else np.arange(n)
    chances = 0.995 * rng.dirichlet([1, 1, 1, 0.1], n) + [0, 0, 0, 0.005]  # or numpy is inexact
    outcomes = np.c_[name[after], name]
    table = {
        name[s]: {
            0: [
                (p, t, rng.normal(), k == 3)
                for k, (p, t) in enumerate(zip(chances[s], outcomes[s], strict=True))
            ]
        }
        for s in np.argsort(name)
    }
    return dp.MDP.from_table(table, rng.choice([0.9, 0.9999, 1]))


@pytest.mark.parametrize("seed", range(25))
def test_elimination_and_iteration_solve_the_equations(seed, monkeypatch):
    mdp = random_chain(np.random.default_rng(seed))
    n, chain = mdp.n_states, BellmanOperator.of(mdp)
    expected = np.linalg.solve(np.eye(n) - mdp.gamma * mdp.transitions.toarray(), mdp.rewards[0])
    assert_allclose(gaussian.plan(chain).factorise(chain)(mdp.rewards[0]), expected, atol=1e-9)
    monkeypatch.setattr(gaussian, "plan", lambda _: gaussian.Plan(np.inf, np.inf, None))
    monkeypatch.setattr(gaussian, "without_subtraction", None)
    result = dp.policy_evaluation(mdp, np.zeros(n), exact=True)
    assert_allclose(result.values, expected, rtol=0, atol=result.error_bound + 1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_a_compiled_sweep_is_the_plain_loop_down_and_up(seed):
    rng = np.random.default_rng(seed)
    mdp = random_chain(rng)
    P, (x, b) = mdp.gamma * mdp.transitions.toarray(), rng.normal(size=(2, mdp.n_states))
    found = gauss_seidel.symmetric_sweep(BellmanOperator.of(mdp), b, None, False)(x)
    for s in [*reversed(range(len(x))), *range(len(x))]:
        x[s] = 0
        x[s] = (b[s] + P[s] @ x) / (1 - P[s, s])
    assert_allclose(found, x, rtol=1e-9)


def walk_in_a_cube(n, gamma):
    places, steps = np.indices((n, n, n)).reshape(3, -1).T, np.r_[np.eye(3), -np.eye(3)]
    after = ((places[:, None] + steps).clip(0, n - 1) @ [n * n, n, 1]).astype(int)
    return workloads.from_successors(after[:, None], 1 / 6, places[:, :1] / n, gamma)


@pytest.mark.parametrize("ring", [(20_000, 0.99), (3000, 0.999, 0, True)])
def test_a_ring_is_soon_seen_to_be_a_narrow_band(ring, monkeypatch):
    mdp, tries = workloads.ring(*ring), spy(monkeypatch, iterative.Iteration, "approach")
    assert_optimal(mdp, dp.solve(mdp))
    assert len(tries) <= 3


def test_a_map_in_three_dimensions_is_not_factorised(monkeypatch):
    monkeypatch.setattr(gaussian.Plan, "run", lambda *_: pytest.fail("it was factorised"))
    mdp = walk_in_a_cube(28, 0.999)
    values = dp.policy_evaluation(mdp, np.zeros(mdp.n_states), exact=True).values
    assert_allclose(plain_q(mdp, values)[0], values, rtol=1e-12)


def test_fill_stops_at_its_cap_even_where_the_estimate_is_wrong():
    chain = BellmanOperator.of(workloads.random_sparse(1600, 1, 4, 0.9))
    system = (sparse.eye_array(1600) - 0.9 * chain.transitions).tocsc()
    cap = 1.2 * gaussian.MOST_FILL * system.nnz
    assert gaussian._sparse(chain).__self__.nnz < cap < splu(system).nnz


def test_a_state_that_all_lead_to_causes_no_fill():
    mdp = inventory.replacement(5000)
    chain = BellmanOperator.of(mdp).follow(dp.uniform_policy(mdp))
    assert gaussian._sparse(chain).__self__.nnz < 2 * chain.transitions.nnz


def test_a_model_that_would_fill_in_is_never_factorised(monkeypatch):
    monkeypatch.setattr(gaussian.Plan, "run", lambda *_: pytest.fail("it was factorised"))
    mdp = control.sticky(12_000)
    values = dp.policy_evaluation(mdp, np.zeros(mdp.n_states), exact=True).values
    assert_allclose(plain_q(mdp, values)[0], values, rtol=1e-14)
    assert dp.solve(mdp).converged


def test_ctrl_c_is_heard_during_a_long_factorisation():
    released = threading.Event()

    def deaf(chain):  # like compiled code, it never looks for a signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(20)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        finished.append(True)

    finished, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        gaussian.Plan(1e10, 0, deaf).run(None, lambda solve: None)
    signal.signal(signal.SIGINT, before)
    assert not finished
    released.set()


@pytest.mark.parametrize(
    "build, owner, name",
    [
        (partial(economics.savings, 60), stages.SharedRows, "__matmul__"),
        (partial(economics.savings, 28), stages.SharedRows, "__matmul__"),
        (partial(economics.job_search, 100), stages.SharedRows, "__matmul__"),
        (partial(economics.growth, 950), stages, "_by_elimination"),
        (partial(dp.gridworld, 9), stages, "repeat"),
        (partial(inventory.replacement, 300), stages, "_in_batches"),
        (partial(dp.car_rental, 6), stages, "_in_batches"),
        (partial(workloads.random_dense, 30, 1, 0.9), stages, "_in_batches"),
    ],
)
def test_a_plan_by_a_short_cut(build, owner, name, monkeypatch):
    calls, mdp = spy(monkeypatch, owner, name), build()
    values = np.random.default_rng(0).normal(size=mdp.n_states) * ~mdp.terminal
    plan = dp.backward_induction(mdp, 40, values)
    for found, policy in zip(plan.history[1:], plan.policies, strict=True):
        q = plain_q(mdp, values)
        values = q.max(axis=0)
        assert_allclose(found, values, rtol=1e-12, atol=1e-12)
        assert_allclose(q[policy, np.arange(mdp.n_states)], values, rtol=1e-12, atol=1e-12)
    assert calls


@pytest.mark.parametrize("seed", range(10))
def test_a_long_plan_has_the_very_stages_of_the_textbook(seed):
    """Halves and whole numbers leave nothing to round, so even the many ties must fall alike."""
    rng = np.random.default_rng(seed)
    S, A = int(rng.integers(2, 400)), int(rng.choice([1, 2, 3, 9, 300]))
    after, pay = rng.integers(S, size=(S, A, 2)), rng.integers(3, size=(S, A))
    mdp = workloads.from_successors(after, 0.5, pay, rng.choice([0.5, 1]))
    plan = dp.backward_induction(mdp, 23)
    book = textbook.backward_induction_stages(mdp, np.zeros(S))
    for found, chosen in zip(plan.history[1:], plan.policies, strict=True):
        values, policy = next(book)
        assert found.tolist() == values.tolist() and chosen.tolist() == policy.tolist()
    assert plan.policy.dtype.kind == "i" and plan.policy.tolist() == policy.tolist()


def test_rows_that_differ_only_in_a_tiny_chance_are_not_shared():
    P = np.full((200, 2, 200), 1 / 199)
    P[..., 0], P[5, 1, 0] = 0, 1e-30
    mdp = dp.MDP.from_arrays(P, np.zeros((200, 2)), 1)
    plan = dp.backward_induction(mdp, 20, np.eye(200)[0])
    assert plan.history[1].nonzero()[0].tolist() == [5]
