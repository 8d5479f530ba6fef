"""Making models, and what a beginner is told when that goes wrong."""

import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import dpcourse as dp

ROBOT = dp.recycling_robot()
P, R = np.full((2, 3, 2), 0.5), np.zeros((2, 3))
EYE = sparse.eye_array(2)


def one_action(outcomes):
    return lambda: dp.MDP.from_table({"a": {"go": outcomes}})


def dense_with(entry):
    chances = np.full((60, 2, 60), 1 / 60)
    chances[7, 1, 3] = entry
    return lambda: dp.MDP.from_arrays(chances, np.zeros((60, 2)))


@pytest.mark.parametrize(
    "mistake, message",
    [
        (one_action([(0.9, "a", 0, False)]), "state 'a', action 'go'.*sum to 0.9,"),
        (one_action([(0.99999, "a", 0, False)]), "sum to 0.99999,"),
        (one_action([(1.5, "a", 0, False), (-0.5, "a", 0, False)]), "'go'.*probability is -0.5"),
        (one_action([(np.nan, "a", 0, False)]), "probability is nan"),
        (one_action([(1, "a", np.inf, False)]), "reward is inf"),
        (one_action([(1, "a", None, False)]), "not a number"),
        (one_action([(1, "b", 0, False)]), "next state 'b' does not exist"),
        (one_action([(1, ["a"], 0, False)]), r"next state \['a'\] does not exist"),
        (one_action([(1, "a", 0)]), "has 3 items"),
        (one_action([(1, "a", False, 5)]), "`done` is not True or False"),
        (one_action([(1.0, "a", False, 1)]), "'go'.*reward and `done` swapped"),
        (one_action([(1.0, "a", np.True_, 0.0)]), "swapped"),
        (one_action([(1, "a", 0, np.zeros(2))]), "`done` is not True or False"),
        (one_action([(1, "a", 10**400, False)]), "'go'.*too large"),
        (one_action([(1, "A", 0, False)]), "Did you mean 'a'"),
        (one_action((1, "a", 0, False)), "goes in a list"),
        (one_action([]), "sum to 0,"),
        (lambda: dp.MDP.from_table({}), "at least one state"),
        (lambda: dp.MDP.from_table({"a": [1]}), "State 'a' must map to a dict"),
        (dense_with(-1), "state 7, action 1.*probability is -1"),
        (dense_with(0), "state 7, action 1.*sum to 0.98"),
        (lambda: dp.MDP.from_arrays(P.transpose(1, 0, 2), R), "np.transpose"),
        (lambda: dp.MDP.from_arrays(P, R.T), r"R must have shape \(2, 3\)"),
        (lambda: dp.MDP.from_arrays(P, R - np.inf), "`allowed`"),
        (lambda: dp.MDP.from_arrays(P, R, allowed=[True]), "allowed must"),
        (lambda: dp.MDP.from_arrays([[[1], [1, 2]]], R), "equal rows"),
        (lambda: dp.MDP.from_arrays(sparse.eye_array(3, 2), R), r"\(S \* A, S\)"),
        (lambda: dp.MDP.from_arrays(np.broadcast_to(0.0, (10**6, 4, 10**6)), R), "too large"),
        (lambda: dp.MDP.from_arrays([EYE, sparse.eye_array(3)], R), r"action 1 has shape \(3, 3"),
        (lambda: dp.MDP.from_arrays([EYE, EYE / 2], R[:, :2]), "state 0, action 1.*sum to 0.5"),
        (lambda: dp.MDP.from_arrays([EYE.tocsr()[:0, :0]], R), r"not \(0, 0\)"),
        (lambda: dp.MDP.from_arrays([0 * EYE], [EYE]), "state 0, action 0.*sum to 0"),
        (lambda: dp.simulate(ROBOT, [0, 0], seed=0.5), "seed must be"),
        (lambda: dp.MDP.from_arrays([EYE, EYE], [EYE]), "R must hold 2 matrices"),
        (lambda: dp.MDP.from_arrays([EYE, EYE], np.zeros((2, 2, 2))), "R could be"),
        (lambda: dp.MDP.from_gymnasium(gymnasium.make("CartPole-v1")), "CartPole.*no table"),
        (lambda: ROBOT.with_gamma(1.1), "gamma must be a number from 0 to 1"),
        (lambda: ROBOT.with_gamma(np.nan), "gamma"),
        (lambda: ROBOT.outcomes("high", 0), "state_index"),
        (lambda: ROBOT.outcomes(-1, 0), "from 0 to 1"),
        (lambda: ROBOT.outcomes(0, 2), "'recharge'.*not allowed in state 'high'"),
        (lambda: dp.policy_evaluation(ROBOT, [2, 0]), "'recharge'.*not allowed in state 'high'"),
        (lambda: dp.policy_evaluation(ROBOT, np.full((2, 3), 1 / 3)), "not allowed"),
        (lambda: dp.policy_evaluation(ROBOT, [[1, 1, 0], [1, 0, 0]]), "'high'.*sum to 2"),
        (lambda: dp.policy_evaluation(ROBOT, [0, -1]), "'low'.*from 0 to 2"),
        (lambda: dp.policy_evaluation(ROBOT, [0, 0, 0]), r"shape \(3,\)"),
        (lambda: dp.policy_evaluation(ROBOT, ["wait", "wait"]), "not labels"),
        (lambda: dp.policy_from_labels(ROBOT, {"high": "wait"}), "no action for state 'low'"),
        (lambda: dp.action_values(ROBOT, [0, np.nan]), "'low' is nan"),
        (lambda: dp.value_iteration(ROBOT, theta=0), "theta must be above 0"),
        (lambda: dp.asynchronous_value_iteration(ROBOT, [0]), "never updates state 'low'"),
        (lambda: dp.backward_induction(ROBOT, 10**12), "too large"),
        (lambda: dp.gridworld(10**6), "too large"),
        (lambda: dp.gambler(goal=10**7), "too large"),
        (lambda: dp.car_rental(10**6), "too large"),
        (lambda: dp.car_rental(requests=3), "two means"),
        (lambda: dp.gridworld_from_map(". x"), "Row 1.*'x'"),
        (lambda: dp.gridworld_from_map(". E\n."), "Row 2.*1 cells"),
        (lambda: dp.gridworld_from_map(". C E"), "cliff needs one"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(dp.MDPError, match=message):
        mistake()


def test_a_table_comes_back_as_it_went_in():
    table = {
        "z": {
            "b": [(0.5, (1, 2), 1.0, False), (0.5, (1, 2), 3.0, True)],
            "a": [(1.0, "z", 0, False)],
        },
        (1, 2): {},
    }
    mdp = pickle.loads(pickle.dumps(dp.MDP.from_table(table)))
    assert (mdp.states, mdp.actions, mdp.to_table()) == (("z", (1, 2)), ("b", "a"), table)
    mdp.outcomes(0, 0).clear()
    assert mdp.outcomes(0, 0)[1] == dp.Outcome(prob=0.5, next_state=1, reward=3, done=True)


@pytest.mark.parametrize("n", [5, 70])
def test_every_array_form_gives_the_same_backup(n):
    rng = np.random.default_rng(n)
    P, R, values = rng.dirichlet(np.ones(n), (n, 3)), rng.normal(size=(n, 3, n)), rng.random(n)
    allowed = (rng.random((n, 3)) < 0.7) | [True, False, False]
    expected = np.where(allowed, (P * (R + 0.9 * values)).sum(axis=2), -np.inf)
    mean = np.where(allowed, (P * R).sum(axis=2), -np.inf)
    P[~allowed] = np.nan
    forms = [(P, R), (P, mean), (P.astype("float32"), R), (sparse.csc_array(P.reshape(-1, n)), R)]
    models = [dp.MDP.from_arrays(*form, 0.9, allowed) for form in forms]
    P[:], R[:] = 0, 0  # a model keeps its own copy
    for mdp in [*models, dp.MDP.from_table(models[0].to_table())]:
        assert_allclose(dp.action_values(mdp, values), expected, atol=1e-6)


def test_a_sparse_model_stays_sparse():
    n = 100_000
    mdp = dp.MDP.from_arrays(sparse.eye_array(n), np.ones((n, 1)), 0.5)
    assert mdp.nbytes < 100 * n
    assert_allclose(dp.policy_iteration(mdp).values, 2)


def test_a_map_as_people_type_it():
    clean = dp.gridworld_from_map("S . E\n. # .").to_table()
    for text in ["S.E\n.#.", "\r\n   S\t.  E \r\n   . # .\r\n\r\n"]:
        assert dp.gridworld_from_map(text).to_table() == clean


def test_bonus_cells_pay_on_entry_and_cliffs_send_back():
    table = dp.gridworld_from_map("S (5) -2\n. C #").to_table()
    assert table[0, 0]["right"] == [(1, (0, 1), 5, False)]
    assert table[0, 1] == {
        "up": [(1, (0, 1), -1, False)],
        "right": [(1, (0, 2), -2, True)],
        "down": [(1, (0, 0), -100, False)],
        "left": [(1, (0, 0), -1, False)],
    }
    cliff = dp.cliff_walk()
    assert dp.solve(cliff).values[cliff.start] == pytest.approx(-13)


@pytest.mark.parametrize("mean, top", [(0, 3), (3, 0), (2.5, 6), (800, 900)])
def test_poisson_keeps_its_tail(mean, top):
    expected = [*stats.poisson.pmf(range(top), mean), stats.poisson.sf(top - 1, mean)]
    assert_allclose(dp.poisson(mean, top), expected, atol=1e-13)


def test_car_rental_agrees_with_its_own_outcomes_and_simulation():
    cars = dp.car_rental(6, 2, (1, 2), (2, 0))
    best = dp.solve(cars)
    assert_allclose(dp.solve(dp.MDP.from_table(cars.to_table())).values, best.values, atol=2e-6)
    runs = dp.simulate(cars, best.policy, start=8, episodes=3000, max_steps=120)
    assert abs(runs.mean - best.values[8]) < 4 * runs.standard_error


def test_simulation_is_seeded_and_keeps_the_first_path():
    grid = dp.gridworld(slip=0.2)
    first, again = (dp.simulate(grid, dp.uniform_policy(grid), 6, 50, seed=3) for _ in range(2))
    assert first.path == again.path and first.ended.all()
    assert sum(step.reward for step in first.path) == first.returns[0] == -first.lengths[0]
    assert [step.state for step in first.path[1:]] == [step.next_state for step in first.path[:-1]]


def test_sample_follows_the_probabilities():
    rng = np.random.default_rng(0)
    stayed = [dp.sample(ROBOT, 0, 0, rng).next_state == 0 for _ in range(2000)]
    assert np.mean(stayed) == pytest.approx(0.8, abs=0.03)


def test_improvement_keeps_the_current_action_on_a_tie():
    grid = dp.gridworld()
    assert dp.policy_improvement(grid, np.zeros(16), [2] * 16)[1:15].tolist() == [2] * 14


def test_a_result_prints_with_labels():
    assert repr(dp.policy_iteration(ROBOT)).splitlines()[-2:] == [
        "  high   16.949  search",
        "  low    15.254  recharge",
    ]


def test_importing_the_package_loads_no_plotting_or_jupyter():
    code = "import sys, dpcourse; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"matplotlib", "pandas", "ipywidgets", "IPython", "nbformat", "gymnasium"}
    assert not heavy & set(loaded)


def test_a_table_in_place_of_a_model_points_to_from_table():
    table = {0: {0: [(1, 0, 1, True)]}}
    alone = [dp.MDP, dp.solve, dp.value_iteration, dp.policy_iteration, dp.uniform_policy]
    with_one_more = [dp.policy_evaluation, dp.action_values, dp.simulate, dp.endless_states]
    for function in alone + with_one_more:
        with pytest.raises(dp.MDPError, match="from_table"):
            function(table, *[[0]] * (function in with_one_more))


def test_a_whole_float_is_an_index():
    assert dp.gridworld().outcomes(1, np.zeros(1)[0]) == [(1, 1, -1, False)]
    with pytest.raises(dp.MDPError, match="not the index"):
        dp.gridworld().outcomes(1, 0.5)
