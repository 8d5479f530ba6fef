"""More textbook families that `solve` was tuned on, each in a small and a large size."""

from functools import cache
from itertools import product

import numpy as np
from families import corners, sized
from scipy import stats
from workloads import from_successors

import dpcourse as dp


def two_echelons(n, gamma=0.98):
    """Order pallets for a warehouse, and send cases on from it to a shop that backlogs demand."""
    depot, shop = (x.reshape(-1, 1) for x in np.indices((n, n)))
    bought, sent = (x.ravel() for x in np.meshgrid([0, 8, 16], [0, 2, 4, 6, 8]))
    demand = np.arange(7)
    chances = stats.binom.pmf(demand, 6, 0.5)
    kept, left = depot - sent + bought, (shop + sent)[..., None] - demand
    net = left - n // 4
    cost = 12 * (bought > 0) + 2 * bought + 3 * (sent > 0) + 0.1 * kept
    cost = cost + np.maximum(0.4 * net, -5 * net) @ chances
    allowed = (sent <= depot) & (kept < n) & (shop + sent < n)
    return from_successors(kept[..., None] * n + left.clip(0), chances, -cost, gamma, allowed)


def assemble_to_order(n, gamma=0.9995):
    """Run or idle the lines for two parts, which sell singly or together as a kit."""
    first, second = (x.reshape(-1, 1) for x in np.indices((n, n)))
    here, (run_first, run_second) = first * n + second, np.divmod(np.arange(4), 2)
    kit = (first > 0) & (second > 0)
    moves = [
        n * run_first * (first < n - 1),
        run_second * (second < n - 1),
        -n * (first > 0),
        -1 * (second > 0),
        -(n + 1) * kit,
    ]
    after = here[..., None] + np.stack(np.broadcast_arrays(*moves), axis=-1)
    sales = 0.1 * 20 * (first > 0) + 0.08 * 30 * (second > 0) + 0.2 * 70 * kit
    cost = 0.32 * 8 * run_first + 0.3 * 12 * run_second + 0.01 * first + 0.015 * second
    return from_successors(after, [0.32, 0.3, 0.1, 0.08, 0.2], sales - cost, gamma)


def slow_servers(n, gamma=0.999):
    """Hand the next waiting job to a free one of four unequal servers, or hold it back."""
    waiting, busy = (x.reshape(-1, 1) for x in np.indices((n, 16)))
    server = np.array([0, 1, 2, 4, 8])
    allowed = (server == 0) | ((waiting > 0) & (busy & server == 0))
    line, working = waiting - (server > 0), busy | server
    finished = [line * 16 + (working & ~bit) for bit in server[1:]]
    after = np.stack([np.minimum(line + 1, n - 1) * 16 + working, *finished], axis=-1)
    rates = np.array([7.5, 6, 2.5, 1, 0.5])
    jobs = line + sum(working >> k & 1 for k in range(4))
    return from_successors(after, rates / rates.sum(), -1.0 * jobs, gamma, allowed)


def toll_booth(n, gamma=0.9999):
    """Post a toll for a queue, to drivers whose numbers swing between lulls and rushes."""
    queue, traffic = (x.reshape(-1, 1) for x in np.indices((n, 5)))
    toll, here = np.linspace(0, 10, 11), queue * 5 + traffic
    join = (0.2 + 0.1 * traffic) * (1 - toll / 10) * (queue < n - 1)
    moves = np.c_[5 * (queue < n - 1), -5 * (queue > 0), traffic < 4, -1 * (traffic > 0), 0 * here]
    chances = np.stack(np.broadcast_arrays(join, 0.2, 0.005, 0.005, 0.79 - join), axis=-1)
    after = np.broadcast_to((here + moves)[:, None], chances.shape)
    return from_successors(after, chances, toll * join - 0.01 * queue, gamma)


def cash_balance(n, gamma=0.9997):
    """Move money between a till with random takings and a deposit, paying a fee for each move."""
    cash, target = np.arange(n)[:, None], np.linspace(0, n - 1, 20).astype(int)
    held = np.c_[cash, np.tile(target, (n, 1))]
    flow = np.arange(-4, 5)
    chances = stats.binom.pmf(flow + 4, 8, 0.5)
    closing = held[..., None] + flow
    fee = (np.arange(21) > 0) * (2 + 0.002 * abs(held - cash))
    cost = fee + 0.0003 * held + 5 * (-closing).clip(0) @ chances
    return from_successors(closing.clip(0, n - 1), chances, -cost, gamma)


def mine(n, gamma=0.9):
    """Dig any part of the ore that is left, at a wandering price, and dearer as it runs out."""
    ore, market = (x.reshape(-1, 1) for x in np.indices((n, 9)))
    dug, price = np.arange(n), np.exp(0.15 * (market - 4))
    after = (ore - dug)[..., None] * 9 + (market[..., None] + [-1, 0, 1]).clip(0, 8)
    rewards = price * dug - dug**2 / (1 + ore)
    return from_successors(after, [0.25, 0.5, 0.25], rewards, gamma, dug <= ore)


def burglar(n, gamma=0.999):
    """Retire on the loot, or risk it all on one more house or, with worse odds, a mansion."""
    loot, haul = np.arange(n)[:, None], np.arange(1, 13)
    after, chances = np.full((n + 1, 3, 13), n), np.zeros((n + 1, 3, 13))
    chances[..., 12] = 1
    for job, (size, caught) in enumerate([(1, 10 / n), (5, 60 / n)], 1):
        after[:n, job, :12] = np.minimum(loot + size * haul, n - 1)
        chances[:n, job] = np.r_[np.full(12, (1 - caught) / 12), caught]
    rewards = np.zeros((n + 1, 3))
    rewards[:n, 0] = loot[:, 0]
    return from_successors(after, chances, rewards, gamma)


def three_parts(n, gamma=0.995):
    """Renew any of three ageing parts, for one cost of opening the engine; dead ones must go."""
    ages, flags = np.indices((n, n, n)).reshape(3, -1).T, np.array(list(product([0, 1], repeat=3)))
    fitted = ages[:, None] * (1 - flags)
    hazard = 3 / n * ((fitted + 1) / n) ** 2 * [1.5, 3, 6]
    dead = np.where(fitted >= n - 2, 1, hazard.clip(0, 1))[:, :, None]
    chances = np.where(flags, dead, 1 - dead).prod(axis=-1)
    after = np.where(flags, n - 1, fitted[:, :, None] + 1) @ [n * n, n, 1]
    failed = ages == n - 1
    cost = 30 * flags.any(axis=1) + flags @ [20, 12, 8] + 50 * failed.any(axis=1, keepdims=True)
    return from_successors(after, chances, -1.0 * cost, gamma, (fitted < n - 1).all(axis=-1))


def merge_tiles(goal, gamma=0.99):
    """Play 2048 on two rows of three, scoring each merger, until stuck or the goal tile is made."""
    ways = {"left": [(0, 1, 2), (3, 4, 5)], "up": [(0, 3), (1, 4), (2, 5)]}
    ways["right"], ways["down"] = ([line[::-1] for line in ways[way]] for way in ("left", "up"))

    @cache
    def squeeze(line):
        tiles, merged, score = [tile for tile in line if tile], [], 0
        while tiles:
            merged.append(tiles.pop(0))
            if tiles and tiles[0] == merged[-1]:
                merged[-1] += tiles.pop(0)
                score += merged[-1]
        return merged + [0] * (len(line) - len(merged)), score

    @cache
    def slide(board, way):
        moved, score = list(board), 0
        for line in ways[way]:
            tiles, points = squeeze(tuple(board[k] for k in line))
            score += points
            for k, tile in zip(line, tiles, strict=True):
                moved[k] = tile
        return tuple(moved), score

    def actions(board):
        return [way for way in ways if slide(board, way)[0] != board] if max(board) < goal else []

    def outcomes(board, way):
        moved, score = slide(board, way)
        empty = [k for k in range(6) if not moved[k]]
        for k, (tile, chance) in product(empty, [(2, 0.9), (4, 0.1)]):
            yield chance / len(empty), (*moved[:k], tile, *moved[k + 1 :]), score

    return dp.MDP.from_function((2, 0, 0, 0, 0, 0), actions, outcomes, gamma)


def red_and_black(n, gamma=0.999):
    """Turn up n red and n black cards, winning 1 on a red and losing 1 on a black; quit at will."""

    def actions(deck):
        return ["draw", "quit"] if sum(deck) else []

    def outcomes(deck, action):
        red, black = deck
        if action == "quit":
            return [(1, (0, 0), 0)]
        return [(red / sum(deck), (red - 1, black), 1), (black / sum(deck), (red, black - 1), -1)]

    return dp.MDP.from_function((n, n), actions, outcomes, gamma)


def restocking(n, gamma=0.9995):
    """Drive a tanker round n customers for ever, choosing when to refill at the depot."""
    rng = np.random.default_rng(4)
    angle, out = np.sort(rng.uniform(0, 2 * np.pi, n)), rng.uniform(5, 15, n)
    places, usual = out * np.exp(1j * angle), rng.uniform(0.2, 0.8, n)
    at, load = (x.reshape(-1, 1) for x in np.indices((n, 61)))
    to, demand = (at + 1) % n, np.arange(13)
    chances = stats.binom.pmf(demand, 12, usual[:, None])[to]
    left = np.c_[load, 0 * load + 60][..., None] - demand
    miles = np.c_[abs(places[to] - places[at]), out[at] + out[to]]
    miles += 2 * out[to] * (chances * (left < 0)).sum(axis=-1)
    return from_successors(to[..., None] * 61 + left + 60 * (left < 0), chances, -miles, gamma)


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


MORE = sized(
    ("Two echelons", two_echelons, 30, 180),
    ("Assemble to order", assemble_to_order, 30, 200),
    ("Slow servers", slow_servers, 60, 3000),
    ("Toll booth", toll_booth, 100, 6000),
    ("Cash balance", cash_balance, 400, 20_000),
    ("Mine", mine, 60, 500),
    ("Burglar", burglar, 600, 30_000),
    ("Three parts", three_parts, 12, 36),
    ("Merge tiles", merge_tiles, 8, 128),
    ("Red and black", red_and_black, 26, 200),
    ("Restocking", restocking, 20, 800),
    ("Epidemic", epidemic, 40, 250),
    ("Ball and beam", ball_and_beam, 41, 201),
)
