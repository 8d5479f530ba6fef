"""Stocks to order, store and sell, and machines to keep up or replace."""

from itertools import product

import numpy as np
from scipy import stats
from workloads import from_successors

import dpcourse as dp
from families.discretising import income_chain


def reorder(n, gamma=0.999):
    """Order any amount that fits the shelf, at a fixed cost, against a geometric demand."""
    demand, stocked = np.arange(25), np.arange(n)[:, None] + np.arange(n)
    chances = 0.8**demand / (0.8**demand).sum()
    sold = np.minimum(stocked[..., None], demand)
    rewards = 4 * sold @ chances - 2 * np.arange(n) - 30 * (np.arange(n) > 0) - 0.02 * stocked
    return from_successors(
        (stocked[..., None] - sold).clip(0, n - 1), chances, rewards, gamma, stocked < n
    )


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


def replacement(n, gamma=0.9999):
    """Keep a bus engine, or replace it."""
    miles = np.arange(n)
    after = (np.c_[miles, 0 * miles][..., None] + np.arange(3)).clip(0, n - 1)
    return from_successors(after, [0.35, 0.6, 0.05], np.c_[-miles * 5e-5, np.full(n, -100)], gamma)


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
