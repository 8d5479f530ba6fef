"""Models found by playing their rules forward, and the published answers that they must give."""

from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import dpcourse as dp


def going(outcomes, start=0, **limits):
    return lambda: dp.MDP.from_function(start, lambda s: ["go"], outcomes, **limits)


def choosing(actions):
    return lambda: dp.MDP.from_function(0, actions, lambda s, a: [(1, 0, 0)])


def test_pymdptoolbox_s_forest():
    wait = sparse.csr_matrix([[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]])
    cut = sparse.csr_matrix([[1, 0, 0]] * 3)
    R = np.array([[0, 0], [0, 1], [4, 2]])
    each = np.repeat(R.T[:, :, None], 3, axis=2)  # (A, S, S)
    boxed = np.fromiter([wait, cut], object)
    for P, rewards in [
        ([wait, cut], R),
        (boxed, each),
        ([wait, cut], list(R.T)),
        ((wait, cut.toarray()), [sparse.coo_array(r) for r in each]),
    ]:
        best = dp.solve(dp.MDP.from_arrays(P, rewards, 0.9))
        assert_allclose(best.values, [26.244, 29.484, 33.484], atol=1e-6)
    by_state = dp.MDP.from_arrays([wait, cut], [0, 1, 4])
    assert dp.action_values(by_state, np.zeros(3)).tolist() == [[0, 0], [1, 1], [4, 4]]


def test_puterman_s_inventory():
    """Markov Decision Processes (1994), sections 3.2 and 4.6."""

    def month(stock, order):
        shelf, cost = stock + order, 4 * (order > 0) + 2 * order + stock + order
        for demand, prob in enumerate([0.25, 0.5, 0.25]):
            yield prob, max(shelf - demand, 0), 8 * min(demand, shelf) - cost

    shop = dp.MDP.from_function(0, lambda stock: range(4 - stock), month, gamma=1)
    plan = dp.backward_induction(shop, 3).to_frame()
    assert_allclose(plan.loc[3, "value"], np.array([67, 129, 194, 227]) / 16)
    assert plan["action"].unstack().to_numpy().tolist() == [[0] * 4, [2, 0, 0, 0], [3, 0, 0, 0]]


def test_a_die_rolled_up_to_three_times():
    faces = {face: Fraction(1, 6) for face in range(1, 7)}

    def outcomes(face, action):
        if action == "keep":
            return [(1, "paid", face, True)]
        return [(prob, new, 0) for new, prob in faces.items()]

    die = dp.MDP.from_function(faces, lambda face: ["roll", "keep"], outcomes, gamma=1)
    plan = dp.backward_induction(die, 2, terminal_values={face: face for face in faces})
    assert die.start_distribution @ plan.values == pytest.approx(14 / 3)
    played = dp.simulate(die, plan, episodes=20_000)
    assert played.ended.all() and abs(played.mean - 14 / 3) < 4 * played.standard_error


def test_nothing_is_played_after_done_or_by_an_impossible_outcome():
    mdp = going(lambda s, a: [(0, -1, 0), (1, s + 1, 1, s == 2)])()
    assert mdp.states == (0, 1, 2, 3) and mdp.terminal.tolist() == [False] * 3 + [True]


def test_a_state_entered_with_and_without_done_is_played():
    mdp = going(lambda s, a: [(0.5, 1, 1, True), (0.5, 1, 1)])()
    assert dp.solve(mdp).values == pytest.approx([1 / 0.55] * 2)


def test_numbers_are_sorted_so_that_they_are_their_own_indices():
    mdp = going(lambda s, a: [(0.5, "end", 0, True), (0.5, (s + 3) % 5, 0)], start=2)()
    assert mdp.states == (0, 1, 2, 3, 4, "end") and mdp.start == 2


def test_labels_need_not_be_comparable():
    ring = [None, frozenset("ab"), (1, "x"), ("x", 1), 2.5]
    mdp = going(lambda s, a: [(1, ring[ring.index(s) - 1], 1)], start=None)()
    assert set(mdp.states) == set(ring) and mdp.states[mdp.start] is None
    frame = dp.solve(mdp).to_frame()
    assert dp.action_values(mdp, frame["value"]) == pytest.approx(10)


@pytest.mark.parametrize(
    "mistake, message",
    [
        (going(lambda s, a: [(1, s + 1, 1 / (3 - s))]), r"outcomes\(3, 'go'\) raised ZeroDiv"),
        (going(lambda s, a: ((1, {}[s], 0) for _ in "a")), r"outcomes\(0, 'go'\) raised KeyError"),
        (going(lambda s, a: None), r"outcomes\(0, 'go'\) must return a list"),
        (going(lambda s, a: {1: 1.0}), r"must return a list of \(prob"),
        (going(lambda s, a: (1, 0, 0)), "state 0, action 'go'.*goes in a list"),
        (going(lambda s, a: []), "state 0, action 'go'.*no outcome"),
        (going(lambda s, a: [(1, 0)]), "has 2 items"),
        (going(lambda s, a: [(1, [0], 0)]), "use a tuple"),
        (going(lambda s, a: [("a", 0, 0)]), "state 0, action 'go'.*not a number"),
        (going(lambda s, a: [(np.ones(2), 0, 0)]), "not a number"),
        (going(lambda s, a: [(1, 0, False, 1)]), "swapped"),
        (going(lambda s, a: [(0.9, 0, 0)]), "state 0, action 'go'.*sum to 0.9"),
        (going(lambda s, a: [(1, s, 0)], start=[0, 0]), "use a tuple"),
        (going(lambda s, a: [(1, s, 0)], start={0: 0.5}), "start.*sum to 0.5"),
        (going(lambda s, a: [(1, s, 0)], start=range(3)), "for several, a dict"),
        (going(lambda s, a: 1 / 0, start=(np.int64(1), 2)), r"outcomes\(\(1, 2\), 'go'"),
        (choosing(lambda s: s[0]), r"actions\(0\) raised TypeError"),
        (choosing(lambda s: None), r"or \[\] in a terminal state"),
        (choosing(lambda s: "go"), "must return a list"),
        (choosing(lambda s: [[1, 2]]), "state 0.*use a tuple"),
        (choosing(lambda s: []), "no action at the start"),
        (choosing(["go"]), "two functions"),
    ],
)
def test_a_mistake_in_the_rules_is_named(mistake, message):
    with pytest.raises(dp.BadInputError, match=message):
        mistake()


@pytest.mark.parametrize(
    "endless, message",
    [
        (going(lambda s, a: [(1, s + 1, 0)], max_states=50), "max_states=50.*0, 1, 2, 48, 49, 50"),
        (going(lambda s, a: [(0.5, s + 1, 0)] * 2, max_outcomes=99), "max_outcomes=99"),
        (going(lambda s, a: ((0.5**k, 0, 0) for k in count(1)), max_outcomes=99), "ever stop"),
        (lambda: dp.MDP.from_function(0, lambda s: {1: 0, 2: 0}, max, max_outcomes=1), "ever stop"),
        (going(lambda s, a: [(1, (*s, "heads"), 0)], start=()), "10,000 characters"),
        (going(lambda s, a: [(1, (s, 1), 0)]), "10,000 characters"),
        (going(lambda s, a: [(1, 1000 * s, 0)], start=1), "10,000 characters"),
    ],
)
def test_states_that_never_end_are_refused(endless, message):
    with pytest.raises(dp.TooLargeError, match=message):
        endless()
