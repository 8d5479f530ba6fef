"""Saving, investing and managing an economy or a resource."""

import numpy as np
from scipy import stats
from workloads import from_successors

import dpcourse as dp
from families.discretising import bell, corners, income_chain


def growth(n, gamma=0.95):
    """Choose tomorrow's capital, and eat the rest of today's output."""
    capital = np.linspace(1e-6, 2, n)
    eaten = capital[:, None] ** 0.65 - capital
    chosen = np.broadcast_to(np.arange(n), (n, n))[..., None]
    return from_successors(chosen, 1.0, np.log(eaten.clip(1e-300)), gamma, eaten > 0)


def savings(n, incomes=7, gamma=0.96):
    """Save against a persistent income."""
    wealth, (shock, P) = np.linspace(0, 20, n), income_chain(incomes)
    eaten = (1.03 * wealth[:, None] + np.exp(0.3 * shock)).reshape(-1, 1) - wealth
    after = np.broadcast_to(np.arange(n * incomes).reshape(n, incomes), (n * incomes, n, incomes))
    return from_successors(
        after, np.tile(P, (n, 1))[:, None], -1 / eaten.clip(1e-9), gamma, eaten > 0
    )


def job_search(n, gamma=0.99):
    """Take a wage, until the job is lost, or wait for the next offer."""
    shock, offers = income_chain(n)
    P, R = np.zeros((2 * n, 2, 2 * n)), np.zeros((2 * n, 2))
    P[:n, 0, :n], R[:n, 0] = offers, 0.3
    working = np.c_[0.05 * offers, 0.95 * np.eye(n)]
    P[:n, 1], P[n:], R[:n, 1], R[n:] = working, working[:, None], shock / 2, shock[:, None] / 2
    return dp.MDP.from_arrays(P, R, gamma)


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


def mine(n, gamma=0.9):
    """Dig any part of the ore that is left, at a wandering price, and dearer as it runs out."""
    ore, market = (x.reshape(-1, 1) for x in np.indices((n, 9)))
    dug, price = np.arange(n), np.exp(0.15 * (market - 4))
    after = (ore - dug)[..., None] * 9 + (market[..., None] + [-1, 0, 1]).clip(0, 8)
    rewards = price * dug - dug**2 / (1 + ore)
    return from_successors(after, [0.25, 0.5, 0.25], rewards, gamma, dug <= ore)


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
