"""Finding a way, and steering a system whose state has been put on a grid."""

import numpy as np
from scipy.spatial import KDTree
from workloads import from_successors

from families.discretising import corners


def sticky(n, unit=10_000, gamma=0.999):
    """Random jumps that nearly always go where they are meant to."""
    rng = np.random.default_rng(3)
    return from_successors(
        rng.integers(0, n, (n, 4, 3)), [0.96, 0.03, 0.01], unit * rng.random((n, 4)), gamma
    )


def roads(n, gamma=0.999):
    """Drive to one town by roads to the six nearest, now and then taking a wrong turn."""
    towns = np.random.default_rng(0).random((n, 2))
    length, near = (x[:, 1:] for x in KDTree(towns).query(towns, 7))
    after = np.stack([near, np.roll(near, 1, axis=1)], axis=2)
    after[0], length[0] = 0, 0
    return from_successors(after, [0.9, 0.1], -length * np.sqrt(n), gamma)


def sailing(n, gamma=0.999):
    """Sail across a lake to a buoy, never straight into a wind that keeps shifting."""
    x, y, wind, heading = np.indices((n, n, 8, 8)).reshape(4, -1, 8)
    dx, dy = np.array([[0, 1, 1, 1, 0, -1, -1, -1], [1, 1, 0, -1, -1, -1, 0, 1]])[:, heading]
    angle, home = abs((heading - wind + 4) % 8 - 4), (x == 3 * n // 4) & (y == n - 2)
    place = np.ravel_multi_index((x + dx * ~home, y + dy * ~home), (n, n), mode="clip")
    after = place[..., None] * 8 + (wind[..., None] + [-1, 0, 1]) % 8
    afloat = (np.minimum(x + dx, y + dy) >= 0) & (np.maximum(x + dx, y + dy) < n)
    minutes = (1 + angle) * np.hypot(dx, dy) * ~home
    return from_successors(after, [0.3, 0.4, 0.3], -minutes, gamma, afloat & (angle < 4))


def racetrack(n, gamma=0.99):
    """Race round a right turn on tyres that may skid, and start again after leaving the track."""
    row, column = np.indices((n + 5, n + 5))
    track = (row < n) & ((column < n // 3) | (row >= n - n // 3))
    cells, number = np.argwhere(track[:, :n]), np.cumsum(track[:, :n]).reshape(-1, n) - 1
    cell, up, right, push, grip = np.ogrid[: len(cells), :5, :5, :9, :2]
    up, right = (up + grip * (push // 3 - 1)).clip(0, 4), (right + grip * (push % 3 - 1)).clip(0, 4)
    r, c, end = cells[cell, 0] + up, cells[cell, 1] + right, 25 * len(cells)
    after = np.where(c < n, number[r, c.clip(0, n - 1)] * 25 + up * 5 + right, end)
    after = np.where(track[r, c], after, 25 * (n // 6)).reshape(-1, 9, 2)
    rewards = np.r_[np.full((end, 9), -1.0), np.zeros((1, 9))]
    return from_successors(np.r_[after, np.full((1, 9, 2), end)], [0.1, 0.9], rewards, gamma)


def taxi(n, gamma=0.99):
    """Fetch fares from four ranks and deliver them, through a town of blocks and slow traffic."""
    shape, ranks = (n, n, 5, 4), np.array([0, n - 1, n * (n - 1), n * n - n // 3, -1])
    row, column, fare, goal, act = np.indices((*shape, 5)).reshape(5, -1, 5)
    r = (row + np.array([-1, 1, 0, 0, 0])[act]).clip(0, n - 1)
    c = (column + np.array([0, 0, -1, 1, 0])[act]).clip(0, n - 1)
    c = np.where((np.maximum(c, column) % 3 == 2) & ((row + c + column) % 7 < 4), column, c)
    place = row * n + column
    board = (act == 4) & (place == ranks[fare])
    drop = (act == 4) & (fare == 4) & (place == ranks[goal])
    moved = np.ravel_multi_index((r, c, np.where(board, 4, fare), goal), shape)
    calls = np.flatnonzero(~np.eye(4, dtype=bool))
    driving = np.where(
        np.arange(12) < 10, moved[..., None], (place * 20 + fare * 4 + goal)[..., None]
    )
    after = np.where(drop[..., None], place[..., None] * 20 + calls, driving)
    rewards = np.where(drop, 4.0 * n, np.where((act == 4) & ~board, -10, -1))
    return from_successors(after, 1 / 12, rewards, gamma)


def windy_grid(n, gamma=0.995):
    """Cross a field by king's moves to a goal, through a gusting wind that blows up its middle."""
    shape = (7 * n, 10 * n)
    row, column, act = np.indices((*shape, 8)).reshape(3, -1, 8, 1)
    down, right = np.array([[-1, -1, -1, 0, 0, 1, 1, 1], [-1, 0, 1, -1, 1, -1, 0, 1]])[:, act]
    wind = np.array([0, 0, 0, 1, 1, 1, 2, 2, 1, 0])[column // n]
    blown = row + down - wind - (wind > 0) * np.arange(-1, 2)
    after = np.ravel_multi_index((blown, column + right), shape, mode="clip")
    home = (row // n == 3) & (column // n == 7)
    after = np.where(home, row * shape[1] + column, after)
    return from_successors(after, 1 / 3, home[..., 0] - 1.0, gamma)


def mountain_car(n, gamma=0.995):
    """Rock a weak car out of a valley, on a grid of places and speeds."""
    x, v = (z.reshape(-1, 1) for z in np.mgrid[-1.2 : 0.6 : n * 1j, -0.07 : 0.07 : n * 1j])
    speed = (v + 0.001 * np.arange(-1, 2) - 0.0025 * np.cos(3 * x)).clip(-0.07, 0.07)
    after, chances = corners(
        ((x + speed + 1.2) / 1.8 * (n - 1), n), ((speed + 0.07) / 0.14 * (n - 1), n)
    )
    out = x[:, 0] >= 0.5
    after[out] = np.flatnonzero(out)[:, None, None]
    return from_successors(after, chances, np.tile(out[:, None] - 1.0, 3), gamma)


def cart_pole(n, gamma=0.98):
    """Push a cart left or right to keep its pole up, on a grid of four coordinates."""
    limits = np.array([2.4, 2.0, 0.21, 2.0])
    state = (2 * np.indices((n,) * 4).reshape(4, -1, 1) / (n - 1) - 1) * limits[:, None, None]
    _, speed, angle, spin = state
    push = (np.array([-10, 10]) + 0.05 * spin**2 * np.sin(angle)) / 1.1
    turn = (9.8 * np.sin(angle) - np.cos(angle) * push) / (2 / 3 - np.cos(angle) ** 2 / 22)
    rates = (speed + 0 * push, push - turn * np.cos(angle) / 22, spin + 0 * push, turn)
    later = (state + 0.02 * np.stack(rates)) / limits[:, None, None]
    after, chances = corners(*(((z + 1) / 2 * (n - 1), n) for z in later))
    up = (abs(later[0]) <= 1) & (abs(later[2]) <= 1)
    after = np.r_[np.where(up[..., None], after, n**4), np.full((1, 2, 16), n**4)]
    chances = np.r_[chances, np.full((1, 2, 16), 1 / 16)]
    return from_successors(after, chances, np.r_[1.0 * up, [[0, 0]]], gamma)


def epidemic(n, gamma=0.999):
    """Set each week's lockdown against an infection that fills hospitals, as immunity wanes."""
    well, root = (x.reshape(-1, 1) for x in np.mgrid[0 : 1 : n * 1j, 0 : 1 : n * 1j])
    ill, closed = 0.4 * root**2, np.linspace(0, 0.6, 5)
    caught = well * (1 - np.exp(-1.2 * (1 - closed) ** 2 * ill - 1e-4))
    well_next = well - caught + 0.01 * (1 - well - ill).clip(0)
    ill_next = 0.5 * ill + caught
    after, chances = corners((well_next * (n - 1), n), (np.sqrt(ill_next / 0.4) * (n - 1), n))
    cost = closed + 5 * ill + 40 * (ill - 0.03).clip(0)
    return from_successors(after, chances, -cost, gamma)


def ball_and_beam(n, gamma=0.98):
    """Tilt a beam, which has a stop at each end, to hold a jostled ball at its middle."""
    x, v = (z.reshape(-1, 1, 1) for z in np.mgrid[-1 : 1 : n * 1j, -2 : 2 : n * 1j])
    tilt = np.linspace(-0.3, 0.3, 7)[:, None]
    speed = v + 0.05 * 7 * np.sin(tilt) + [-0.04, 0.04]
    place = x + 0.05 * speed
    speed = np.where(abs(place) > 1, -0.5 * speed, speed)
    after, weight = corners(((place + 1) / 2 * (n - 1), n), ((speed + 2) / 4 * (n - 1), n))
    cost = (x**2 + 0.1 * v**2 + 0.5 * tilt**2)[..., 0]
    return from_successors(after.reshape(-1, 7, 8), weight.reshape(-1, 7, 8) / 2, -cost, gamma)
