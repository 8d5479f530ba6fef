"""More textbook families that `solve` was tuned on, each in a small and a large size."""

import numpy as np
from families import corners, income_chain, sized
from scipy import stats
from workloads import from_successors

import dpcourse as dp


def shared_truck(n, gamma=0.995):
    """Refill either of two products, or both, by a truck that costs the same however full."""
    first, second, act = np.indices((n, n, 4)).reshape(3, -1, 4)
    a, b = np.where(act % 2, n - 1, first), np.where(act // 2, n - 1, second)
    i, j = np.indices((5, 4)).reshape(2, -1)
    chances = stats.binom.pmf(i, 4, 0.5) * stats.binom.pmf(j, 3, 0.3)
    left, right = a[..., None] - i, b[..., None] - j
    costs = 12 * ((-left).clip(0) + (-right).clip(0)) @ chances + 2 * (a + b) / n
    costs += n * (0.8 * (act > 0) + 0.15 * (act % 2 + act // 2))
    return from_successors(left.clip(0) * n + right.clip(0), chances, -costs, gamma)


def car_rental(cars, gamma=0.9):
    """Move Jack's cars overnight between two lots, to meet tomorrow's customers."""
    n, k = cars + 1, np.arange(cars + 1)

    def lot(asked, returned):
        rent, back = stats.poisson(asked * cars / 20), stats.poisson(returned * cars / 20)
        out, home = rent.pmf(k[:, None] - k), back.pmf(k - k[:, None])
        out[:, 0], home[:, -1] = rent.sf(k - 1), back.sf(cars - k - 1)
        return out @ home, 10 * (k - out @ k)

    (P, earned), (Q, gained) = lot(3, 3), lot(4, 2)
    (i, j), move = np.indices((n, n)).reshape(2, -1, 1), np.arange(-(cars // 4), cars // 4 + 1)
    a, b = (i - move).clip(0, cars), (j + move).clip(0, cars)
    chances = (P[a][..., None] * Q[b][..., None, :]).reshape(n * n, -1, n * n)
    rewards = earned[a] + gained[b] - 2 * abs(move)
    return dp.MDP.from_arrays(chances, rewards, gamma, (move <= i) & (-move <= j))


def service_rate(n, gamma=0.999):
    """Choose how fast to serve a queue, at a rising cost, while the traffic drifts up and down."""
    shape = (n, 10)
    jobs, traffic, gear = np.indices((*shape, 6)).reshape(3, -1, 6)
    steps = [(1, 0), (-1, 0), (0, 1), (0, -1), (0, 0)]
    after = [np.ravel_multi_index((jobs + i, traffic + j), shape, mode="clip") for i, j in steps]
    arrive, serve, drift = 0.1 + 0.03 * traffic, 0.11 * gear, np.full(jobs.shape, 0.01)
    chances = np.stack([arrive, serve, drift, drift, 0.98 - arrive - serve], axis=2)
    return from_successors(np.stack(after, axis=2), chances, -0.05 * jobs - 20 * serve**2, gamma)


def shuttle(n, gamma=0.99):
    """Hold a ferry for more passengers, or send it across to those waiting on the other bank."""
    here, there, bank, go = np.indices((n, n, 2, 2)).reshape(4, -1, 2, 1)
    i, j = np.indices((4, 3)).reshape(2, -1)
    chances = stats.binom.pmf(i, 3, 0.5) * stats.binom.pmf(j, 2, 0.4)
    here, there = ((q - go * (bank == b) * (n // 3)).clip(0) for b, q in enumerate((here, there)))
    after = np.ravel_multi_index((here + i, there + j, bank ^ go), (n, n, 2), mode="clip")
    return from_successors(after, chances, -(0.2 * (here + there) + n / 3 * go)[..., 0], gamma)


def life_cycle(n, gamma=0.97):
    """Save through forty years of uncertain pay, for twenty years on a small pension."""
    shock, P = income_chain(3, 0.7)
    age, level, held, rate = np.indices((60, 3, n, 15)).reshape(4, -1, 15)
    pay = np.where(age < 40, np.exp(0.15 * shock[level] + 0.04 * age - 0.0007 * age**2), 0.6)
    cash = 1.03 * 30 * (held / (n - 1)) ** 2 + pay
    eaten = cash * np.geomspace(0.06, 1, 15)[rate]
    near, weights = corners((np.sqrt((cash - eaten) / 30) * (n - 1), n))
    after = ((age[..., None] + 1) * 3 + np.arange(3))[..., None] * n + near[..., None, :]
    after = np.r_[after.reshape(-1, 15, 6).clip(0, 180 * n), np.full((1, 15, 6), 180 * n)]
    chances = (P[level][..., None] * weights[..., None, :]).reshape(-1, 15, 6)
    chances = np.r_[chances, np.full((1, 15, 6), 1 / 6)]
    return from_successors(after, chances, np.r_[-1 / eaten, np.zeros((1, 15))], gamma)


def mothballs(n, gamma=0.95):
    """Open, mothball or scrap a plant, as the prices of its product and its fuel wander."""
    shape = (n, n, 3)
    price, fuel, mode, wanted = np.indices((*shape, 3)).reshape(4, -1, 3, 1)
    i, j = np.indices((5, 5)).reshape(2, -1)
    x, y, reach = 2 * price / (n - 1) - 1, 2 * fuel / (n - 1) - 1, max(1, n // 14)
    chances = stats.binom.pmf(i, 4, 0.5 - 0.15 * x) * stats.binom.pmf(j, 4, 0.5 - 0.25 * y)
    jump = np.array([-2 * reach - 1, -reach, 0, reach, 2 * reach + 1])
    moved = (price + jump[i], fuel + jump[j], wanted)
    switch = np.array([[0, 30, 30], [-3, 0, 4], [-2, 2, 0]])[mode, wanted]
    rewards = (wanted == 2) * (10 * np.exp(x) - 9 * np.exp(0.5 * y)) - 0.5 * (wanted == 1) - switch
    after = np.ravel_multi_index(moved, shape, mode="clip")
    return from_successors(after, chances, rewards[..., 0], gamma)


def trial(n, gamma=0.9999):
    """Test a new drug on one more patient, or stop and choose between it and the old one."""
    seen, cured = np.tril_indices(n)
    end, hope = len(seen), (cured + 1) / (seen + 2)
    after, rewards = np.full((end + 1, 3, 2), end), np.zeros((end + 1, 3))
    going = np.flatnonzero(seen < n - 1)
    after[going, 0] = (going + seen[going])[:, None] + [1, 2]
    rewards[:end, 0], rewards[:end, 1], rewards[:end, 2] = -1, 10_000 * hope, 6000
    chances = np.r_[np.c_[1 - hope, hope], [[1, 0]]][:, None]
    return from_successors(after, chances, rewards, gamma)


def used_cars(n, gamma=0.998):
    """Keep Howard's car a while longer, or trade it for one of any age up to ten years."""
    years, step = np.linspace(0, 10, n), 10 / n
    price, running = 130 + 1870 * np.exp(-0.33 * years), (200 + 25 * years + 4 * years**2) * step
    driven = np.c_[np.arange(n), np.tile(np.arange(n), (n, 1))]
    dies = 1 - np.exp(-0.004 * np.exp(0.55 * years) * step)[driven]
    after = np.stack([(driven + 1).clip(0, n - 1), np.full(driven.shape, n - 1)], axis=2)
    traded = np.arange(n + 1) > 0
    rewards = traded * (0.8 * price[:, None] - 20 - price[driven]) - running[driven]
    return from_successors(
        after, np.stack([1 - dies, dies], axis=2), rewards, gamma, driven < n - 1
    )


def darts(start, gamma=0.9995):
    """Aim each dart so as to count down to exactly nothing, ending on a double, in few throws."""
    board = np.array([20, 1, 18, 4, 13, 6, 10, 15, 2, 17, 3, 19, 7, 16, 8, 11, 14, 9, 12, 5])
    rings = np.array([[0.02, 0.9, 0.04, 0.04], [0.4, 0.35, 0.25, 0], [0, 0.8, 0, 0.2]])
    score, ring, wedge, hit, stray = np.ogrid[: start + 1, :3, :20, :4, -1:2]
    left = score - hit * board[(wedge + stray) % 20]
    after = np.where((left > 1) | ((left == 0) & (hit == 2)), left, score)
    after, chances = np.broadcast_arrays(after, rings[ring, hit] * np.array([0.15, 0.7, 0.15]))
    chances = chances.reshape(-1, 60, 12)
    rewards = np.tile(-1.0 * (np.arange(start + 1)[:, None] > 1), 60)
    return from_successors(after.reshape(-1, 60, 12), chances, rewards, gamma)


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


MORE = sized(
    ("Shared truck", shared_truck, 30, 170),
    ("Car rental", car_rental, 10, 20),
    ("Service rate", service_rate, 150, 4000),
    ("Shuttle", shuttle, 30, 150),
    ("Life cycle", life_cycle, 12, 200),
    ("Mothballs", mothballs, 18, 100),
    ("Trial", trial, 60, 300),
    ("Used cars", used_cars, 160, 1000),
    ("Darts", darts, 170, 3001),
    ("Taxi", taxi, 10, 40),
    ("Windy grid", windy_grid, 4, 24),
    ("Cart and pole", cart_pole, 7, 15),
)
