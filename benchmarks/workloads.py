"""The models on which `solve` is timed. Each entry builds a fresh one."""

from functools import partial

import gymnasium
import numpy as np
from scipy import sparse

import dpcourse as dp


def from_successors(successors, chances, rewards, gamma, allowed=None):
    """From (S, A, k) next states, their chances, and (S, A) rewards, through `from_arrays`."""
    S, A, k = successors.shape
    rows = np.repeat(np.arange(S * A), k)
    chances = np.broadcast_to(chances, successors.shape).ravel()
    used = chances > 0 if allowed is None else (chances > 0) & np.repeat(allowed, k)
    P = sparse.csr_array((chances[used], (rows[used], successors.ravel()[used])), (S * A, S))
    return dp.MDP.from_arrays(P, rewards, gamma, allowed)


def random_sparse(S, A, k, gamma, seed=0, rewards="random"):
    rng = np.random.default_rng(seed)
    chances = rng.random((S, A, k))
    chances /= chances.sum(axis=2, keepdims=True)
    paid = getattr(rng, rewards)((S, A))
    return from_successors(rng.integers(S, size=(S, A, k)), chances, paid, gamma)


def random_dense(S, A, gamma, seed=0, rewards="random"):
    rng = np.random.default_rng(seed)
    P = rng.random((S, A, S))
    P /= P.sum(axis=2, keepdims=True)
    return dp.MDP.from_arrays(P, getattr(rng, rewards)((S, A)), gamma)


def floor(rows, columns, gamma, *, slip=0.2, walls=0.0, exits=1, pits=0, pay="steps", seed=0):
    """A grid as plain arrays, in which an exit or a pit is a state that leads only to itself.

    `pay` is "steps" (each costs 1), "terrain" (uneven costs), "goal" (only an exit pays),
    "spot" (one cell pays again and again) or "random".
    """
    rng = np.random.default_rng(seed)
    cells = _largest_room(rng.random((rows, columns)) >= walls)
    S = int(cells.sum())
    number = np.full((rows + 2, columns + 2), -1)
    number[1:-1, 1:-1][cells] = np.arange(S)
    r, c = np.argwhere(cells).T + 1
    moves = np.stack([number[r - 1, c], number[r, c + 1], number[r + 1, c], number[r, c - 1]], 1)
    moves = np.where(moves < 0, np.arange(S)[:, None], moves)
    successors = np.stack([np.roll(moves, turn, axis=1) for turn in (0, 1, -1)], axis=2)
    chances = np.array([1 - slip, slip / 2, slip / 2])
    stops = rng.choice(S, exits + pits, replace=False)
    entering = {
        "steps": -np.ones(S),
        "terrain": -rng.uniform(1, 5, S),
        "goal": np.isin(np.arange(S), stops[:exits]) * 1.0,
        "spot": (np.arange(S) == rng.integers(S)) * 1.0,
        "random": rng.random(S),
    }[pay]
    entering[stops[exits:]] *= 200
    rewards = entering[successors] @ chances
    successors[stops], rewards[stops] = stops[:, None, None], 0
    return from_successors(successors, chances, rewards, gamma)


def _largest_room(cells):
    from scipy import ndimage

    rooms, _ = ndimage.label(cells)
    return rooms == np.bincount(rooms[cells]).argmax()


def corridor(length, width, gamma, seed=0):
    """Prizes along a corridor, with a random kind of slip and a random numbering of the cells."""
    rng = np.random.default_rng(seed)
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
    return from_successors(after, np.array([0.8, 0.15, 0.05]), rewards[order], gamma)


def ring(S, gamma, seed=0, smooth=False):
    """A lazy walk round a ring, which three actions tilt. It mixes very slowly."""
    successors = (np.arange(S)[:, None, None] + np.tile([-1, 0, 1], (3, 1))) % S
    chances = np.array([[0.4, 0.4, 0.2], [0.3, 0.4, 0.3], [0.2, 0.4, 0.4]])
    rewards = np.random.default_rng(seed).random((S, 3))
    if smooth:
        rewards = np.sin(np.arange(S) * 6 * np.pi / S)[:, None] - [0.01, 0, 0.01]
    return from_successors(successors, chances, rewards, gamma)


def queue(S, A, gamma):
    """Choose how fast to serve a queue: waiting costs, and so does speed."""
    speed = np.linspace(0.1, 0.55, A)
    successors = (np.arange(S)[:, None, None] + np.tile([-1, 0, 1], (A, 1))).clip(0, S - 1)
    chances = np.stack([speed, 0.6 - speed, np.full(A, 0.4)], axis=1)
    return from_successors(successors, chances, -np.arange(S)[:, None] / S - speed**2 / 20, gamma)


def inventory(S, A, gamma):
    """Order up to A - 1 items for a shop whose daily demand is about 8."""
    demand, chances = np.arange(21), dp.poisson(8, 20)
    stocked = np.minimum(np.arange(S)[:, None] + np.arange(A), S - 1)
    sold = np.minimum(stocked[..., None], demand)
    rewards = 5 * sold @ chances - 2 * np.arange(A) - 20 * (np.arange(A) > 0) - 0.05 * stocked
    return from_successors(stocked[..., None] - sold, chances, rewards, gamma)


def gym(name, **options):
    return dp.MDP.from_gymnasium(gymnasium.make(name, **options), 0.99)


COURSE = {
    "Slippery grid 100²": partial(dp.gridworld, 100, 0.2, 0.99),
    "Slippery grid 316²": partial(dp.gridworld, 316, 0.2, 0.99),
    "Slippery grid 1000²": partial(dp.gridworld, 1000, 0.2, 0.99),
    "Car rental, 20 cars": partial(dp.car_rental, 20),
    "Car rental, 40 cars": partial(dp.car_rental, 40),
    "Random sparse, 20,000 × 10 × 10": partial(random_sparse, 20_000, 10, 10, 0.99),
    "Random dense, 1,000 × 10": partial(random_dense, 1000, 10, 0.95),
    "Taxi": partial(gym, "Taxi-v4"),
    "FrozenLake 8×8": partial(gym, "FrozenLake-v1", map_name="8x8"),
    "4×4 grid, gamma 0.99": partial(dp.gridworld, gamma=0.99),
}

# Floors, rings and random models, through `from_arrays`.
SHAPES = {
    "Floor 60 × 900, gamma 0.999": partial(floor, 60, 900, 0.999),
    "Floor 300², gamma 0.9": partial(floor, 300, 300, 0.9, exits=3),
    "Floor 250², 25% walls": partial(floor, 250, 250, 0.99, walls=0.25, exits=2),
    "Floor 250², no slip, 35% walls": partial(floor, 250, 250, 0.99, slip=0, walls=0.35),
    "Floor 200², slip 0.5": partial(floor, 200, 200, 0.99, slip=0.5),
    "Floor 200², uneven costs": partial(floor, 200, 200, 0.99, pay="terrain"),
    "Floor 200², 400 pits": partial(floor, 200, 200, 0.99, pits=400),
    "Lake 200², 400 holes": partial(floor, 200, 200, 0.99, slip=2 / 3, pits=400, pay="goal"),
    "Floor 200², no exit, one prize": partial(floor, 200, 200, 0.99, exits=0, pay="spot"),
    "Floor 200², no exit, random pay": partial(floor, 200, 200, 0.99, exits=0, pay="random"),
    "Ring of 50,000, random pay": partial(ring, 50_000, 0.99),
    "Ring of 5,000, smooth pay, gamma 0.999": partial(ring, 5000, 0.999, smooth=True),
    "Queue of 10,000, 8 speeds, gamma 0.999": partial(queue, 10_000, 8, 0.999),
    "Inventory of 2,000, 100 orders": partial(inventory, 2000, 100, 0.99),
    "Random sparse, 2,000 × 500 × 5": partial(random_sparse, 2000, 500, 5, 0.95),
    "Random sparse, 100,000 × 4 × 2": partial(random_sparse, 100_000, 4, 2, 0.999),
    "Random, one successor, 50,000 × 4": partial(random_sparse, 50_000, 4, 1, 0.99),
    "Random sparse, normal rewards": partial(
        random_sparse, 100_000, 8, 8, 0.9, rewards="standard_normal"
    ),
    "Random dense, normal rewards": partial(random_dense, 500, 50, 0.99, rewards="standard_normal"),
}
