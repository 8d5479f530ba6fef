"""Elimination and iteration solve a policy's equations, and elimination stays within bounds."""

import signal
import threading

import numpy as np
import pytest
import workloads
from families import control, inventory
from numpy.testing import assert_allclose
from route_tools import assert_optimal, plain_q, spy
from scipy import sparse
from scipy.sparse.linalg import splu

import dpcourse as dp
from dpcourse.bellman import BellmanOperator
from dpcourse.solvers.exact import gauss_seidel, gaussian, iterative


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
