"""The short cuts of `backward_induction` give the textbook's stages."""

from functools import partial

import numpy as np
import pytest
import workloads
from families import economics, inventory
from numpy.testing import assert_allclose
from route_tools import plain_q, spy

import dpcourse as dp
from dpcourse import textbook
from dpcourse.solvers import stages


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
