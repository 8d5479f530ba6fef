"""More textbook families that `solve` was tuned on, each in a small and a large size."""

from itertools import combinations

import numpy as np
from families import corners, income_chain, sized
from scipy import stats
from workloads import from_successors


def bell(k):
    """Gauss and Hermite's k points for a standard normal shock, and their chances."""
    points, weights = np.polynomial.hermite_e.hermegauss(k)
    return points, weights / weights.sum()


def perishables(n, gamma=0.99):
    """Order blood that keeps for three days, and issue the oldest first."""
    old, middle, new, order, demand = np.ogrid[:n, :n, :n, :n, : n + 4]
    chances = stats.poisson.pmf(demand.ravel(), n / 2.5)
    chances /= chances.sum()
    unmet = (demand - old).clip(0)
    still = (unmet - middle).clip(0)
    after = ((middle - unmet).clip(0) * n + (new - still).clip(0)) * n + order
    costs = 3 * order + 0.3 * (middle + new) + 5 * (old - demand).clip(0)
    costs = (costs + 15 * (still - new).clip(0)) @ chances
    return from_successors(after.reshape(n**3, n, -1), chances, -costs.reshape(-1, n), gamma)


def fares(seats, gamma=0.9999):
    """Price the seats left on a flight, for buyers who will pay more as the day nears."""
    periods, price = 5 * seats, np.linspace(60, 420, 10)
    here = np.arange(periods * (seats + 1))[:, None]
    time, left = np.divmod(here, seats + 1)
    sale = 0.8 * np.exp(-price / (100 + 120 * (1 - time / periods))) * (left > 0) * (time > 0)
    later = np.where(time > 0, here - seats - 1, 0)
    after = np.tile(np.c_[later, (later - 1).clip(0)][:, None], (1, 10, 1))
    return from_successors(after, np.stack([1 - sale, sale], axis=2), price * sale, gamma)


def polling(n, gamma=0.999):
    """One server and two lines side by side: stay, or lose time and money crossing over."""
    i, j, at, go = np.indices((n, n, 2, 2)).reshape(4, -1, 2)
    first, second = (at == 0) & (go == 0) & (i > 0), (at == 1) & (go == 1) & (j > 0)
    events = [(i + (i < n - 1), j, at), (i, j + (j < n - 1), at), (i - first, j - second, go)]
    after = np.stack([np.ravel_multi_index(event, (n, n, 2)) for event in events], axis=2)
    return from_successors(after, [0.2, 0.25, 0.55], -0.2 * i - 0.1 * j - 2 * (at != go), gamma)


def server_farm(servers, gamma=0.998):
    """Switch servers on and off, one at a time, as the traffic turns quiet or busy."""
    shape = (10 * servers, servers + 1, 2)
    jobs, on, busy, switch = np.indices((*shape, 3)).reshape(4, -1, 3)
    wanted = on + switch - 1
    running = wanted.clip(0, servers)
    events = [(jobs + 1, running, busy), (jobs - 1, running, busy), (jobs, running, 1 - busy)]
    events.append((jobs, running, busy))
    after = np.stack([np.ravel_multi_index(e, shape, mode="clip") for e in events], axis=2)
    arrive, leave = 0.15 + 0.25 * busy, 0.5 * np.minimum(jobs, running) / servers
    chances = np.stack([arrive, leave, np.full(jobs.shape, 0.005), 0.995 - arrive - leave], axis=2)
    costs = (0.5 * jobs + running) / servers + 3 * (wanted > on)
    return from_successors(after, chances, -costs, gamma, wanted == running)


def portfolio(n, gamma=0.96):
    """Choose how much of one's cash to eat, and how much of the rest to put into shares."""
    shock, chances = bell(3)
    cash = np.geomspace(0.5, 100, n)[:, None, None]
    eat, risky = (z.reshape(-1, 1) for z in np.meshgrid(np.geomspace(0.03, 1, 20), [0, 0.5, 1]))
    returns = 1.01 * (1 - risky) + risky * np.exp(0.03 + 0.2 * shock)
    later = (cash * (1 - eat) * returns)[..., None] + [0.6, 1.1]
    after, weights = corners((np.log(later / 0.5) / np.log(200) * (n - 1), n))
    weights = weights * np.outer(chances, [0.2, 0.8])[..., None]
    rewards = -0.5 / (cash * eat)[..., 0] ** 2
    return from_successors(after.reshape(n, 60, -1), weights.reshape(n, 60, -1), rewards, gamma)


def fishery(n, gamma=0.92):
    """Catch a share of the fish, and leave the rest to breed in good years and bad."""
    shock, chances = bell(5)
    stock = np.linspace(2, 160, n)[:, None]
    left = stock * np.linspace(1, 0.2, 21)
    bred = (1.8 * left / (1 + 0.008 * left))[..., None] * np.exp(0.15 * shock)
    after, weights = corners(((bred - 2) / 158 * (n - 1), n))
    weights = weights * chances[:, None]
    rewards = 4 * (stock - left) ** 0.8 - 40 * np.log(stock / left)
    return from_successors(after.reshape(n, 21, -1), weights.reshape(n, 21, -1), rewards, gamma)


def alarm(n, gamma=0.995):
    """Watch a noisy signal for a change, on a grid of beliefs, and choose when to call it."""
    belief = np.linspace(0, 1, n)[:, None]
    prior, edges = belief + 0.01 * (1 - belief), np.r_[-np.inf, np.linspace(-2, 2.7, 14), np.inf]
    changed = prior * np.diff(stats.norm.cdf(edges, 0.7))
    seen = changed + (1 - prior) * np.diff(stats.norm.cdf(edges))
    near, weights = corners((changed / seen * (n - 1), n))
    after, chances = np.full((n + 1, 2, 30), n), np.tile(np.eye(30)[0], (n + 1, 2, 1))
    after[:n, 0], chances[:n, 0] = near.reshape(n, -1), (weights * seen[..., None]).reshape(n, -1)
    return from_successors(
        after, chances, -np.r_[np.c_[belief, 50 * (1 - belief)], [[0, 0]]], gamma
    )


def upkeep(n, gamma=0.9995):
    """Run, rest or overhaul a wearing machine, whose buffer feeds a line that must not starve."""
    wear, stock, act, luck, taken = np.ogrid[: n + 1, :n, :3, :4, :3]
    run, mend, down = act == 0, act == 2, wear == n
    worn = np.where(down, n * (luck > 0), np.where(mend, n, np.minimum(wear + run * luck, n)))
    breaks = 0.1 * (wear / n) ** 3 * (run & ~down)
    odds = np.array([0.25, 0.4, 0.25, 0.1])[luck] * np.array([0.25, 0.5, 0.25])[taken]
    held = stock + 2 * (run & ~down) - taken
    after = np.concatenate([worn, np.full((n + 1, 1, 3, 1, 1), n)], axis=3) * n + held.clip(
        0, n - 1
    )
    chances = np.concatenate([odds * (1 - breaks), odds.sum(3, keepdims=True) * breaks], axis=3)
    costs = 0.1 * stock + 20 * (-held).clip(0) + 3 * run * wear / n + 40 * mend + 200 * breaks
    costs = costs[..., 0, :] @ [0.25, 0.5, 0.25]
    allowed = np.broadcast_to(~down | (act == 1), (n + 1, n, 3, 1, 1)).reshape(-1, 3)
    chances = np.broadcast_to(chances, after.shape).reshape(-1, 3, 15)
    return from_successors(after.reshape(-1, 3, 15), chances, -costs.reshape(-1, 3), gamma, allowed)


def shut_the_box(n, gamma=0.999):
    """Roll two dice and shut tiles that add up to the roll, scoring them, until none do."""
    picks = [c for k in range(1, 5) for c in combinations(range(1, n + 1), k)]
    ways = [[sum(1 << (t - 1) for t in c) for c in picks if sum(c) == r] for r in range(2, 13)]
    table = np.array([w + [0] * (max(map(len, ways)) - len(w)) for w in ways])
    tiles, roll = np.divmod(np.arange(11 << n), 11)
    tiles, shut = tiles[:, None], table[roll]
    fits = (shut > 0) & (tiles & shut == shut)
    after = np.where(fits, tiles - shut, 0)[..., None] * 11 + np.arange(11)
    allowed = fits | (~fits.any(axis=1, keepdims=True) & (np.arange(shut.shape[1]) == 0))
    dice = (6 - abs(np.arange(-5, 6))) / 36
    return from_successors(after, dice, fits * (roll[:, None] + 2.0), gamma, allowed)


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


def central_bank(n, gamma=0.9):
    """Set an interest rate, never below zero, to steady output and inflation against shocks."""
    gap, inflation = (z.reshape(-1, 1, 1) for z in np.mgrid[-6 : 6 : n * 1j, -4 : 8 : n * 1j])
    rate, (demand, supply) = (
        np.linspace(0, 10, 11)[:, None],
        np.array([[1, -1, 0, 0], [0, 0, 1, -1]]),
    )
    next_gap = 0.75 * gap - 0.3 * (rate - inflation - 1) + demand
    next_inflation = np.broadcast_to(0.2 + 0.9 * inflation + 0.15 * gap + supply, next_gap.shape)
    after, weights = corners(
        ((next_gap + 6) / 12 * (n - 1), n), ((next_inflation + 4) / 12 * (n - 1), n)
    )
    loss = ((inflation - 2) ** 2 + 0.5 * gap**2 + 0.05 * (rate - 3) ** 2)[..., 0]
    return from_successors(after.reshape(-1, 11, 16), weights.reshape(-1, 11, 16) / 4, -loss, gamma)


def battery(n, gamma=0.9995):
    """Charge and drain a battery, hour by hour, against a daily round of uncertain prices."""
    prices, reach = 3 + n // 10, max(1, n // 20)
    shock, P = income_chain(prices, 0.8)
    hour, level, charge, move = np.indices((24, prices, n, 2 * reach + 1)).reshape(
        4, 24 * prices * n, -1
    )
    flow = move - reach
    price = (50 - 20 * np.cos((hour - 4) * np.pi / 12)) * np.exp(0.2 * shock[level])
    rewards = (-price * flow * np.where(flow > 0, 1 / 0.93, 0.93) - 2 * abs(flow)) / n
    stored = (charge + flow).clip(0, n - 1)
    after = ((hour[..., None] + 1) % 24 * prices + np.arange(prices)) * n + stored[..., None]
    return from_successors(after, P[level], rewards, gamma, stored == charge + flow)


MORE = sized(
    ("Perishables", perishables, 8, 18),
    ("Fares", fares, 20, 130),
    ("Polling", polling, 30, 150),
    ("Server farm", server_farm, 10, 50),
    ("Portfolio", portfolio, 120, 3000),
    ("Fishery", fishery, 300, 10_000),
    ("Alarm", alarm, 1000, 40_000),
    ("Upkeep", upkeep, 35, 200),
    ("Shut the box", shut_the_box, 8, 12),
    ("Sailing", sailing, 15, 90),
    ("Racetrack", racetrack, 14, 70),
    ("Central bank", central_bank, 23, 150),
    ("Battery", battery, 16, 90),
)
