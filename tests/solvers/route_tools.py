"""What the tests of the quick solvers share: a spy, and checks by plain linear algebra."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve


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
