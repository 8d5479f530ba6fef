"""Everything in the core but `solve`: the textbook solvers, builders, simulation and the import.

python benchmarks/bench_core.py
"""

import ast
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import peers
import workloads
from bench_solve import show
from families import control

import dpcourse as dp

SOLUTIONS = Path(__file__).parents[1] / "solutions"
THETA = 1e-6


def timed(job, budget=1.0):
    """The least time of several runs, and the answer."""
    times = []
    while sum(times) < budget and len(times) < 50:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def plain_sweep(notebook, name, in_place):
    """A solution's sweep. Its in-place twin differs only in writing to the array that it reads."""
    cells = nbformat.read(next(SOLUTIONS.glob(f"{notebook}_*")), 4).cells
    code = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    code.body = [node for node in code.body if isinstance(node, ast.FunctionDef)]
    source, namespace = ast.unparse(code), {"np": np}
    if in_place:
        for old, new in [
            ("new = np.zeros(mdp.n_states)", "new = values = values.copy()"),
            ("        for a in mdp.allowed_actions(s):\n", "        total = 0.0\n{}"),
            ("new[s] += policy", "total += policy"),
            ("future)\n    return new", "future)\n        new[s] = total\n    return new"),
        ]:
            source = source.replace(old, new.format(old))
    exec(source, namespace)
    return namespace[name]


def until_theta(sweep, n_states):
    values, sweeps = np.zeros(n_states), 0
    while True:
        new, sweeps = sweep(values), sweeps + 1
        if np.abs(new - values).max() < THETA:
            return new, sweeps
        values = new


def textbook_solvers():
    grid = dp.gridworld(100, 0.2, 0.9)
    policy = dp.uniform_policy(grid)
    print("| 100 × 100 grid, slip 0.2, gamma 0.9 | Sweeps | Package | Plain loops | Speed-up |")
    print("|---|--:|--:|--:|--:|")
    for solver, arguments, source in [
        (dp.policy_evaluation, (grid, policy), ("02", "evaluation_sweep")),
        (dp.value_iteration, (grid,), ("05", "optimal_sweep")),
    ]:
        for in_place in (False, True):
            sweep = partial(plain_sweep(*source, in_place), *arguments)
            slow, (values, sweeps) = timed(partial(until_theta, sweep, grid.n_states))
            fast, result = timed(partial(solver, *arguments, in_place=in_place, theta=THETA))
            assert sweeps == result.sweeps and np.abs(values - result.values).max() < 1e-9
            name = f"`{solver.__name__}`{', in place' * in_place}"
            print(f"| {name} | {sweeps} | {show(fast)} | {show(slow)} | {slow / fast:.0f}x |")


def other_calls():
    grid, cars = dp.gridworld(316, 0.2, 0.99), dp.car_rental()
    table, lake = grid.to_table(), workloads.SHAPES["Lake 200², 400 holes"]()
    _, _, R, P = peers.pairs(workloads.random_sparse(20_000, 10, 10, 0.99))
    text = "\n".join(["E" + "." * 315] + ["." * 316] * 315)
    small = dp.gridworld(4, 0.2)
    walk, plan = dp.uniform_policy(small), dp.solve(cars).policy
    jobs = {
        "`gridworld(4)`": dp.gridworld,
        "`gridworld(1000, slip=0.2)`": partial(dp.gridworld, 1000, 0.2),
        "`gridworld_from_map`, 316²": partial(dp.gridworld_from_map, text, slip=0.2),
        "`from_table`, 1.2 million outcomes": partial(dp.MDP.from_table, table),
        "`from_arrays`, 2 million entries": partial(dp.MDP.from_arrays, P, R.reshape(-1, 10)),
        "`car_rental(200)`, built and solved": lambda: dp.solve(dp.car_rental(200)),
        "`solve`, 4×4 grid at gamma 1": lambda: dp.solve(dp.gridworld()),
        "`solve`, slippery 316² at gamma 0.99": partial(dp.solve, grid),
        "`solve`, slippery 316² at gamma 1": partial(dp.solve, grid.with_gamma(1)),
        "`solve`, lake 200² at gamma 0.99": partial(dp.solve, lake),
        "`solve`, lake 200² at gamma 1": partial(dp.solve, lake.with_gamma(1)),
        **{
            f"`solve`, prizes in a corridor {length:,} × 8": partial(
                dp.solve, workloads.corridor(length, 8, 0.9999)
            )
            for length in (1000, 10_000)
        },
        "`policy_iteration`, car rental": partial(dp.policy_iteration, cars),
        "`policy_iteration`, slippery 100²": partial(
            dp.policy_iteration, dp.gridworld(100, 0.2, 0.9)
        ),
        "`policy_evaluation(exact=True)`, 12,000 sticky jumps": partial(
            dp.policy_evaluation, control.sticky(12_000), np.zeros(12_000), exact=True
        ),
        "`solve`, 50,000 sticky jumps": partial(dp.solve, control.sticky(50_000)),
        "`asynchronous_value_iteration`, slippery 100²": partial(
            dp.asynchronous_value_iteration, dp.gridworld(100, 0.2, 0.99)
        ),
        "`simulate`, 10,000 episodes, 4×4": partial(dp.simulate, small, walk, 5, 10_000),
        "`simulate`, 1 episode, 316²": partial(dp.simulate, grid, dp.solve(grid).policy, 49_000),
        "`simulate`, 1,000 × 100 days of car rental": partial(
            dp.simulate, cars, plan, 0, 1000, 100
        ),
    }
    print("\n| Call | Time |\n|---|--:|")
    for name, job in jobs.items():
        print(f"| {name} | {show(timed(job)[0])} |", flush=True)


def in_a_new_process(code):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout


def start_up_and_memory():
    for package in ("dpcourse", "quantecon"):
        seconds, _ = timed(partial(in_a_new_process, f"import {package}"), 5)
        print(f"| `python -c 'import {package}'` | {show(seconds)} |")
    if sys.platform == "linux":
        job = "import dpcourse as dp; dp.solve(dp.gridworld(1000, 0.2, 0.99))"
        status = in_a_new_process(f"{job}; print(open('/proc/self/status').read())").decode()
        peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
        print(f"\nPeak memory to build and solve the slippery 1000² grid: {peak:.2f} GB")


if __name__ == "__main__":
    textbook_solvers()
    other_calls()
    start_up_and_memory()
