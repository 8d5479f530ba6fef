"""Games of chance, and problems of when to stop."""

from functools import cache
from itertools import combinations, product

import numpy as np
from scipy import stats
from workloads import from_successors

import dpcourse as dp
from families.discretising import corners


def pig(goal, gamma=0.99):
    """Roll or hold, alone, to reach the goal in few turns."""
    banked, turn = np.divmod(np.arange(goal * goal + 1), goal)
    over = banked + turn >= goal
    number = np.cumsum(~over) - 1
    end = number[-1] + 1
    banked, turn = banked[~over, None], turn[~over, None]

    def state(banked, turn):
        return np.where(banked + turn >= goal, end, number.take(banked * goal + turn, mode="clip"))

    roll, hold = (
        np.c_[state(banked, 0), state(banked, turn + np.arange(2, 7))],
        state(banked + turn, 0),
    )
    after = np.r_[np.stack([roll, np.tile(hold, 6)], axis=1), np.full((1, 2, 6), end)]
    return from_successors(after, 1 / 6, np.r_[np.tile([-1 / 6, -1], (end, 1)), [[0, 0]]], gamma)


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


def stop_or_go(n, gamma=0.999, back=0.0):
    """Cash out, or walk on toward a far prize."""
    s, rewards = np.arange(n + 1), np.zeros((n + 1, 2))
    rewards[:n, 1], rewards[n - 1, 0] = 2, 5000
    after = np.full((n + 1, 2, 2), n)
    after[: n - 1, 0] = np.c_[s + 1, (s - 1).clip(0)][: n - 1]
    return from_successors(after, [1 - back, back], rewards, gamma)


def put_option(days, gamma=0.9999):
    """When to use an American put, on a tree of prices."""
    day, ups = np.tril_indices(days)
    n = len(day)
    after, rewards = np.full((n + 1, 2, 2), n), np.zeros((n + 1, 2))
    waiting = np.flatnonzero(day < days - 1)
    after[waiting, 0] = (waiting + day[waiting])[:, None] + [1, 2]
    rewards[:n, 1] = np.maximum(100 - 100 * np.exp(0.3 / np.sqrt(days) * (2 * ups - day)), 0)
    return from_successors(after, 0.5, rewards, gamma)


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
