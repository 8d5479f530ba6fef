"""Textbook families that `solve` was never tuned on. Whoever tunes on one must replace the set."""

from itertools import combinations_with_replacement

import numpy as np
from families import sized
from families.discretising import bell, corners, income_chain
from scipy import stats
from workloads import from_successors


def lost_sales(n, gamma=0.995):
    """Order goods that take three weeks to come, for customers who will not wait."""
    shape = (3 * n, n, n)
    stock, soon, later, order = np.indices((*shape, n)).reshape(4, -1, n, 1)
    demand = np.arange(n)
    chances = stats.binom.pmf(demand, n - 1, 0.5)
    left = (stock - demand).clip(0)
    after = np.ravel_multi_index((left + soon, later, order), shape, mode="clip")
    return from_successors(after, chances, -(left + 9 * (demand - stock).clip(0)) @ chances, gamma)


def rationing(n, gamma=0.9995):
    """Make a product in four stages, and keep the last few back for the better customers."""
    shape = (n, n, 4)
    stock, owed, stage, make, serve = np.indices((*shape, 2, 3)).reshape(5, -1, 6)
    sell, fill = (serve == 1) & (stock > 0), (serve == 2) & (stock > 0) & (owed > 0)
    stock, owed = stock - fill, owed - fill
    events = [(stock - 1, owed, stage), (stock - sell, owed + ~sell, stage)]
    events.append((stock + make * (stage == 3), owed, (stage + make) % 4))
    after = np.stack([np.ravel_multi_index(e, shape, mode="clip") for e in events], axis=2)
    costs = 0.01 * stock + 0.03 * owed + 0.08 * 20 * (stock == 0) + 0.1 * 5 * (owed == n - 1)
    return from_successors(after, [0.08, 0.1, 0.82], -costs, gamma)


def trunk_reservation(n, gamma=0.9999):
    """Admit or refuse calls of three widths and fees to a link with n channels."""
    width, fee, ending = np.array([1, 2, 4]), np.array([1, 5, 24]), np.array([1, 0.7, 0.5])
    grid = np.indices(n // width + 1).reshape(3, -1).T
    fits = grid @ width <= n
    calls, number = grid[fits][:, None], np.cumsum(fits) - 1
    admit = np.indices((2, 2, 2)).reshape(3, -1).T * ((calls @ width)[..., None] + width <= n)
    arrive, leave = np.broadcast_arrays(0.2 * admit * ending / width, 0.5 * calls * ending / n)
    chances = np.concatenate([arrive, leave], axis=2)
    chances = np.dstack([chances, 1 - chances.sum(axis=2)])
    moved = calls + np.r_[np.eye(3, dtype=int), -np.eye(3, dtype=int), [[0, 0, 0]]]
    after = number[np.ravel_multi_index(moved.transpose(2, 0, 1), n // width + 1, mode="clip")]
    return from_successors(np.repeat(after[:, None], 8, axis=1), chances, arrive @ fee, gamma)


def dispatcher(n, gamma=0.998):
    """Send each arriving job to one of three unequal queues, or pay to turn it away."""
    queues = np.indices((n, n, n)).reshape(3, -1).T
    here, stride = np.arange(n**3)[:, None], np.array([n * n, n, 1])
    allowed = np.c_[queues < n - 1, np.ones(n**3, bool)]
    served = here - stride * (queues > 0)
    after = np.dstack([here + allowed * np.r_[stride, 0], np.repeat(served[:, None], 4, axis=1)])
    costs = queues.sum(axis=1, keepdims=True) + 0.47 * np.array([0, 0, 0, 10 * n])
    return from_successors(after, [0.47, 0.27, 0.17, 0.09], -costs, gamma, allowed)


def menu_costs(n, gamma=0.997):
    """Let inflation wear down a shop's price as its costs wander, or pay to post a new one."""
    shocks, moves = income_chain(15, 0.95)
    price, cost, action = np.ogrid[:n, :15, :42]
    place = np.where(action == 41, price, action * (n - 1) / 40)
    real = np.exp(0.6 * place / (n - 1) - 0.3)
    profit = real**-4 * (real - 0.75 * np.exp(0.07 * shocks[cost])) - 0.01 * (action < 41)
    index, weight = corners((place - 0.003 * (n - 1) / 0.6, n))
    moves = np.where(moves > 1e-3, moves, 0)
    chances = weight[..., None] * (moves / moves.sum(axis=1, keepdims=True))[:, None, None]
    after = np.broadcast_to(index[..., None] * 15 + np.arange(15), chances.shape)
    shape = (15 * n, 42, 30)
    return from_successors(
        after.reshape(shape), chances.reshape(shape), profit.reshape(-1, 42), gamma
    )


def lumpy_investment(n, gamma=0.95):
    """Choose next year's capital, when any change disrupts the firm and used plant sells cheap."""
    shocks, moves = income_chain(7, 0.85)
    now, luck, then = np.indices((n, 7, n)).reshape(3, -1, n)
    capital, idle = np.geomspace(3, 300, n), max(1, round(0.07 * (n - 1) / np.log(100)))
    worn = capital[now] * (capital[0] / capital[1]) ** idle
    bought = np.where(then == now - idle, 0, capital[then] - worn)
    output = np.exp(0.3 * shocks[luck]) * capital[now] ** 0.6 * np.where(bought == 0, 1, 0.9)
    costs = np.maximum(bought, 0.9 * bought) + 0.05 * bought**2 / capital[now]
    return from_successors(then[..., None] * 7 + np.arange(7), moves[luck], output - costs, gamma)


def chow_robbins(n, gamma=0.9999):
    """Toss a coin up to n times, and stop when you like for the share of heads so far."""
    tosses, heads = np.tril_indices(n + 1)
    end = len(tosses)
    after = np.full((end + 1, 2, 2), end)
    going = np.flatnonzero(tosses < n)
    after[going, 0] = (going + tosses[going] + 1)[:, None] + np.arange(2)
    rewards = np.zeros((end + 1, 2))
    rewards[:end, 1] = heads / np.maximum(tosses, 1)
    return from_successors(after, 0.5, rewards, gamma)


def inspection(n, gamma=0.99):
    """Run, inspect or replace a pump whose wear shows only when someone looks, or it fails."""
    seen, since = np.divmod(np.arange(n * n), n)
    wear = seen[:, None] + np.arange(n)
    belief = stats.binom.pmf(np.arange(n), since[:, None], 0.15)
    belief = np.where(belief > 1e-9, belief, 0)
    belief /= belief.sum(axis=1, keepdims=True)
    failure = 0.5 * (belief * (wear / n * 3).clip(0, 1) ** 4).sum(axis=1)
    after, chances = np.zeros((n * n, 3, n), int), np.zeros((n * n, 3, n))
    after[:, 0, 0], chances[:, 0, :2] = seen * n + since + 1, np.c_[1 - failure, failure]
    after[:, 1], chances[:, 1], chances[:, 2, 0] = wear.clip(0, n - 1) * n, belief, 1
    rewards = np.c_[5 - 100 * failure, np.full((n * n, 2), [-1, -20])]
    allowed = np.c_[since < n - 1, since > 0, np.ones(n * n, bool)]
    return from_successors(after * allowed[..., None], chances, rewards, gamma, allowed)


def nim(n, gamma=0.9):
    """Take one to three counters from one of three heaps, and the last before a random rival."""
    heaps = np.indices((n, n, n)).reshape(3, -1).T
    heap, take = np.repeat(np.arange(3), 3), np.tile([1, 2, 3], 3)
    legal = heaps[:, heap] >= take
    moved = np.arange(n**3)[:, None] - legal * take * n ** (2 - heap)
    rewards = 1.0 * (legal & (moved == 0))
    legal[0, 0] = True
    chances = (legal / legal.sum(axis=1, keepdims=True))[moved]
    rewards -= (moved > 0) * (chances * (moved[moved] == 0)).sum(axis=2)
    return from_successors(moved[moved], chances, rewards, gamma, legal)


def bearing_off(n, gamma=0.999):
    """Bear n backgammon checkers off the home board in the fewest throws of one die."""
    places = np.array(list(combinations_with_replacement(range(7), n)))
    worth = np.r_[0, (n + 1) ** np.arange(6)]
    places = places[np.argsort(worth[places].sum(axis=1))]
    codes, top = worth[places].sum(axis=1), places[:, -1]
    board, die, point = np.indices((len(places), 6, 6)).reshape(3, -1, 6)
    held = (places[..., None] == np.arange(1, 7)).any(axis=1)[board, point]
    legal = held & ((point >= die) | (point + 1 == top[board]))
    moved = codes[board] + legal * (worth[(point - die).clip(0)] - worth[point + 1])
    after = np.searchsorted(codes, moved)[..., None] * 6 + np.arange(6)
    after[:6] = np.arange(6)[:, None, None]
    return from_successors(after, 1 / 6, -1.0 * (board > 0), gamma, legal | (board == 0))


def trucker(n, gamma=0.98):
    """Haul one of the loads on offer in this town today, wait, or drive empty to a town nearby."""
    rng = np.random.default_rng(0)
    towns, trade = rng.random((n, 2)) @ [2000, 1200j], rng.beta(1, 2, n)
    miles = np.abs(towns[:, None] - towns)
    lanes = rng.choice(n, (n, 1, 4), p=trade / trade.sum())
    goal = np.dstack([lanes, np.argsort(miles)[:, None, :6]]).repeat(16, axis=1).reshape(-1, 10)
    offers = np.arange(16)[:, None] >> np.arange(4) & 1
    boards = np.where(offers, trade[:, None, None], 1 - trade[:, None, None]).prod(axis=2)
    town = np.repeat(np.arange(n), 16)
    rate = np.c_[rng.uniform(0.2, 1.2, (n, 4)), np.full((n, 6), -1.0)][town]
    allowed = np.c_[np.tile(offers, (n, 1)) > 0, np.ones((16 * n, 6), bool)]
    after = goal[..., None] * 16 + np.arange(16)
    return from_successors(after, boards[goal], rate * miles[town[:, None], goal], gamma, allowed)


def pendulum(n, gamma=0.99):
    """Swing a pendulum up and hold it there, with a motor too weak to lift it straight."""
    i, j, push = np.indices((n, n, 5)).reshape(3, -1, 5)
    angle, speed, torque = 2 * np.pi * (i - n // 2) / n, 16 * j / (n - 1) - 8, push - 2
    faster = (speed + 0.05 * (15 * np.sin(angle) + 3 * torque)).clip(-8, 8)
    turned = (i + 0.05 * faster * n / (2 * np.pi)) % n
    after, chances = corners((turned, n + 1), ((faster + 8) / 16 * (n - 1), n))
    costs = angle**2 + 0.1 * speed**2 + 0.001 * torque**2
    return from_successors(after % (n * n), chances, -costs, gamma)


def moon_landing(n, gamma=0.995):
    """Set a lander down softly on little fuel, with an engine whose thrust is unsteady."""
    shape, end = (2 * n, n, n), 2 * n**3
    i, j, k, throttle = np.indices((*shape, 4)).reshape(4, -1, 4, 1)
    height, speed, burn = 100 * i / (2 * n - 1), 25 * j / (n - 1) - 20, throttle * (k > 0)
    shocks, odds = bell(2)
    faster = speed - 1.6 + 1.5 * burn * (1 + 0.15 * shocks)
    lower = height + (speed + faster) / 2
    fuel = np.broadcast_to(k - burn * (n - 1) / 30, lower.shape)
    places = (lower / 100 * (2 * n - 1), (faster + 20) / 25 * (n - 1), fuel)
    index, weight = corners(*zip(places, shape, strict=True))
    after = np.where(lower[..., None] <= 0, end, index).reshape(end, 4, 16)
    chances = (weight * odds[:, None]).reshape(end, 4, 16)
    rewards = ((lower <= 0) * (100 - 2 * faster**2).clip(-100) - burn) @ odds
    after = np.r_[after, np.full((1, 4, 16), end)]
    chances = np.r_[chances, np.full((1, 4, 16), 1 / 16)]
    return from_successors(after, chances, np.r_[rewards, np.zeros((1, 4))], gamma)


FRESH = sized(
    ("Lost sales with a lead time", lost_sales, 7, 19),
    ("Stock rationing", rationing, 15, 110),
    ("Trunk reservation", trunk_reservation, 30, 130),
    ("Dispatching to three queues", dispatcher, 10, 40),
    ("Menu costs", menu_costs, 41, 1401),
    ("Lumpy investment", lumpy_investment, 66, 330),
    ("Chow and Robbins's coin", chow_robbins, 50, 350),
    ("Inspection and replacement", inspection, 25, 200),
    ("Nim", nim, 8, 36),
    ("Bearing off", bearing_off, 4, 10),
    ("Nomadic trucker", trucker, 50, 2000),
    ("Pendulum", pendulum, 41, 241),
    ("Moon landing", moon_landing, 11, 30),
)
