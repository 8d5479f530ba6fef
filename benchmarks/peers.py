"""Other solvers, each set up in every way that might be its fastest.

A setting is a name and a function that prepares a fresh model, untimed, and returns two more:
one that solves, and one that reads the values.
"""

from functools import partial

import numpy as np
from scipy import sparse

import dpcourse as dp
from dpcourse.bellman import BellmanOperator
from dpcourse.model.factored import as_sparse
from dpcourse.solvers.exact.gaussian import plan


def pairs(mdp):
    """Allowed pairs by state: their states, actions, rewards, and chances of each next state.

    The peers have no `done`, so an ending leads to one more state, which pays nothing for ever.
    """
    S = mdp.n_states
    s, a = np.nonzero(mdp.allowed | mdp.terminal[:, None])
    P, R, ending = as_sparse(mdp.transitions)[a * S + s], mdp.rewards[a, s], mdp.ending[a, s]
    if ending.any():
        P = sparse.block_array([[P, ending[:, None]], [None, np.ones((1, 1))]], format="csr")
        s, a, R = np.append(s, S), np.append(a, 0), np.append(R, 0)
    P.indices, P.indptr = sparse.safely_cast_index_arrays(P)
    return s, a, R, P


def can_eliminate(mdp):
    """Whether the peer's linear solves are worth a try. Where they fill in they take minutes."""
    return plan(BellmanOperator.of(mdp).follow(dp.solve(mdp).policy)).cost < 2e9


def quantecon_storages(mdp):
    s, a, R, P = pairs(mdp)
    S, A = P.shape[1], mdp.n_actions
    storages = {"sparse": (R, P, mdp.gamma, s, a)}
    if S <= 200 or P.nnz > 0.2 * P.shape[0] * S:
        rewards, chances = np.full((S, A), -np.inf), np.zeros((S, A, S))
        rewards[s, a], chances[s, a] = R, P.toarray()
        storages["dense"] = (rewards, chances, mdp.gamma)
        storages["dense pairs"] = (R, P.toarray(), mdp.gamma, s, a)
    return storages


def quantecon_plans(mdp, horizon):
    from quantecon.markov import DiscreteDP, backward_induction

    def prepare(arguments):
        return partial(backward_induction, DiscreteDP(*arguments), horizon), lambda plan: plan[0][0]

    for storage, arguments in quantecon_storages(mdp).items():
        yield storage, partial(prepare, arguments)


def quantecon_settings(mdp, tol):
    from quantecon.markov import DiscreteDP

    def prepare(arguments, **options):
        model = DiscreteDP(*arguments)  # its values are within half of epsilon
        return partial(model.solve, epsilon=2 * tol, max_iter=10**6, **options), lambda r: r.v

    for storage, arguments in quantecon_storages(mdp).items():
        if mdp.n_states <= 200_000 and (storage != "sparse" or can_eliminate(mdp)):
            # Its policy iteration can cycle on ties, so the rounds are capped.
            model = partial(DiscreteDP, *arguments)
            yield (
                f"{storage}, policy iteration",
                lambda model=model: (partial(model().solve, "pi", max_iter=100), lambda r: r.v),
            )
        for k in (10, 20, 5, 40, 2, 100, 0) if mdp.n_states < 500_000 else (10, 20):
            yield f"{storage}, k={k}", partial(prepare, arguments, method="mpi", k=k)


def mdpsolver_settings(mdp, tol):
    import mdpsolver

    s, _, R, P = pairs(mdp)
    cuts = np.searchsorted(s, np.arange(P.shape[1] + 1)).tolist()

    def nested(flat, starts):
        return [flat[i:j] for i, j in zip(starts, starts[1:], strict=False)]

    lists = {
        "rewards": nested(R.tolist(), cuts),
        "tranMatProbs": nested(nested(P.data.tolist(), P.indptr.tolist()), cuts),
        "tranMatColumns": nested(nested(P.indices.tolist(), P.indptr.tolist()), cuts),
    }

    def prepare(**options):
        model = mdpsolver.model()
        model.mdp(discount=mdp.gamma, **lists)
        return partial(model.solve, tolerance=tol, **options), lambda _: model.getValueVector()

    for limit in (100, 10):
        yield f"mdpsolver, parIterLim={limit}", partial(prepare, parIterLim=limit)
