"""`dp.solve` and `dp.backward_induction` beside other solvers, all to a checked error of 1e-6.

    python benchmarks/bench_solve.py {course,shapes,tuned,fresh,plans} [part of a name ...]

Building a model is not timed, for anyone. The best of several timings is kept, and for a peer the
best of its settings. It needs a system that has SIGALRM, with which a slow setting is cut off.
"""

import signal
import sys
import time
from functools import partial
from importlib.metadata import version

import numpy as np
import peers
from families import TUNED
from fresh_families import FRESH
from workloads import COURSE, SHAPES

import dpcourse as dp

TOL = 1e-6
HORIZON = 100
TABLES = {"course": COURSE, "shapes": SHAPES, "tuned": TUNED, "fresh": FRESH, "plans": FRESH}


def best_time(prepare, is_right, budget, limit=0.0):
    """The least time of several runs; inf if the values are wrong, or one run passes the limit."""
    times, deadline = [], time.perf_counter() + budget
    while not times or (len(times) < 30 and time.perf_counter() < deadline):
        run, read = prepare()
        try:
            signal.setitimer(signal.ITIMER_REAL, limit)
            start = time.perf_counter()
            answer = run()
            times.append(time.perf_counter() - start)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except (KeyboardInterrupt, SystemError):  # numba turns the one into the other
            return np.inf
        if not is_right(np.asarray(read(answer))):
            return np.inf
    return min(times)


def fastest(settings, is_right):
    """A peer's best time and setting. The winner of the heats is timed again, as ours is."""
    best = (np.inf, "", None)
    for name, prepare in settings:
        seconds = best_time(prepare, is_right, 0.05, limit=min(1.3 * best[0] + 0.01, 60))
        best = min(best, (seconds, name, prepare), key=lambda heat: heat[0])
    seconds, name, prepare = best
    return min(seconds, best_time(prepare, is_right, 1) if seconds < 1 else np.inf), name


def checker(mdp):
    """A test of values, against some whose residual on the peers' arrays shows them to be right."""
    s, _, R, P = peers.pairs(mdp)
    truth = np.zeros(P.shape[1])
    truth[: mdp.n_states] = dp.solve(mdp, TOL / 20).values
    best = np.maximum.reduceat(R + mdp.gamma * (P @ truth), np.searchsorted(s, np.unique(s)))
    rounding = 2e-15 * np.abs(truth).max() / (1 - mdp.gamma)
    assert np.abs(best - truth).max() / (1 - mdp.gamma) < TOL / 10 + rounding
    return lambda v: np.abs(v[: mdp.n_states] - truth[: mdp.n_states]).max() <= TOL + rounding


def solving(mdp, with_mdpsolver):
    """Our time, the fastest peer's, and which that was."""
    is_right = checker(mdp)
    ours = best_time(lambda: (partial(dp.solve, mdp, TOL), lambda r: r.values), is_right, 1)
    times = [fastest(peers.quantecon_settings(mdp, TOL), is_right)]
    if (
        with_mdpsolver and mdp.n_states < 50_000
    ):  # it is the slower above that, and cannot be cut off
        times.append(fastest(peers.mdpsolver_settings(mdp, TOL), is_right))
    return ours, *min(times)


def planning(mdp):
    plan = partial(dp.backward_induction, mdp, HORIZON)
    values = plan().values

    def is_right(found):
        return np.allclose(found[: mdp.n_states], values, rtol=1e-9, atol=1e-9)

    ours = best_time(lambda: (plan, lambda result: result.values), is_right, 1)
    return ours, *fastest(peers.quantecon_plans(mdp, HORIZON), is_right)


def show(seconds):
    if seconds == np.inf:
        return "no answer"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def main(table, *words):
    print(", ".join(f"{p} {version(p)}" for p in ("numpy", "scipy", "quantecon", "mdpsolver")))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    grid = dp.gridworld(gamma=0.9)
    for _, prepare in [*peers.quantecon_settings(grid, TOL), *peers.quantecon_plans(grid, 1)]:
        prepare()[0]()  # numba compiles here, outside the timings
    print(
        "\n| Model | States × actions | Gamma | Ours | Peer | Speed-up |\n|---|--:|--:|--:|--:|--:|"
    )
    ratios = []
    for name, build in TABLES[table].items():
        if not words or any(word.lower() in name.lower() for word in words):
            mdp = build()
            ours, peer, setting = (
                planning(mdp) if table == "plans" else solving(mdp, table == "course")
            )
            ratios.append((peer / ours, peer))
            size = f"{mdp.n_states:,} × {mdp.n_actions:,} | {mdp.gamma:g}"
            times = f"{show(ours)} | {show(peer)} ({setting}) | {peer / ours:.1f}x"
            print(f"| {name} | {size} | {times} |", flush=True)
    for label, least in (("all", 0), ("where the peer takes over 20 ms", 0.02)):
        if chosen := [ratio for ratio, peer in ratios if least < peer < np.inf]:
            mean = np.exp(np.log(chosen).mean())
            print(
                f"\nGeometric mean, {label} ({len(chosen)}): {mean:.2f}x; least {min(chosen):.2f}x"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
