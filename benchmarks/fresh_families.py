"""Textbook families of models kept apart from tuning, each in a small and a large size."""

import numpy as np
from families import sized
from families.discretising import corners, income_chain
from scipy import sparse, stats
from workloads import from_successors

import dpcourse as dp


def dual_sourcing(n, gamma=0.99):
    """Buy from a cheap supplier who takes three weeks, or a dear one who delivers at once."""
    stock, near, far = (x.reshape(-1, 1) for x in np.indices((n, 8, 8)))
    slow, fast = np.repeat(np.arange(8), 3), np.tile([0, 2, 4], 8)
    demand = np.arange(7)
    chances = stats.binom.pmf(demand, 6, 0.6)
    left = (stock + fast)[..., None] - demand
    net = left - n // 4
    cost = 10 * slow + 14 * fast + np.maximum(0.3 * net, -6 * net) @ chances
    after = (left + near[..., None]).clip(0, n - 1) * 64 + (far * 8 + slow)[..., None]
    return from_successors(after, chances, -cost, gamma)


def workforce(n, gamma=0.99):
    """Hire, fire or pay overtime to meet a seasonal demand from stock, month after month."""
    month, crew, stock = (x.reshape(-1, 1) for x in np.indices((12, 15, n)))
    hired, overtime = np.repeat([-1, 0, 1], 2), np.tile([0, 1], 3)
    staff = crew + hired
    made = 2 * staff + overtime * (staff // 2)
    usual = np.rint(14 + 8 * np.sin(np.pi * month / 6)).astype(int)
    chances = stats.binom.pmf(np.arange(5), 4, 0.5)
    left = (stock + made - usual)[..., None] - np.arange(-4, 5, 2)
    cost = 10 * staff + 8 * (made - 2 * staff) + 25 * (hired > 0) + 40 * (hired < 0)
    cost = cost + np.maximum(0.4 * left, -20 * left) @ chances
    after = (((month + 1) % 12 * 15 + staff) * n)[..., None] + left.clip(0, n - 1)
    return from_successors(after, chances, -cost, gamma, (staff >= 0) & (staff < 15))


def impatient_callers(n, gamma=0.998):
    """Choose which of three kinds of caller to answer, while those on the line may hang up."""
    lines = np.indices((n, n, n)).reshape(3, -1).T
    arrive, serve, leave = np.array([[1.0, 0.8, 0.6], [3.0, 2.5, 2.0], [0.02, 0.05, 0.1]])
    here, step = np.arange(n**3)[:, None], np.array([n * n, n, 1])
    clock = arrive.sum() + serve.max() + n * leave.sum()
    after = np.c_[here + step * (lines < n - 1), here - step * (lines > 0), here].ravel()
    matrices = []
    for answered in np.eye(3):
        rates = np.c_[np.tile(arrive, (n**3, 1)), leave * lines + serve * answered]
        chances = np.c_[rates, clock - rates.sum(axis=1)].ravel() / clock
        matrices.append(sparse.csr_array((chances, (here.repeat(7), after)), (n**3, n**3)))
    cost = lines @ ([1.0, 1.5, 1.2] + leave * [10, 8, 15]) / clock
    return dp.MDP.from_arrays(matrices, -cost, gamma)


def fading_channel(n, gamma=0.995):
    """Send packets from a buffer over a fading radio link, trading power against delay."""
    gain = np.geomspace(0.1, 6, 10)
    queue, link = (x.reshape(-1, 1) for x in np.indices((n, 10)))
    sent, arrivals, fade = np.arange(7), np.repeat([0, 2, 4, 6], 3), np.tile([-1, 0, 1], 4)
    chances = np.outer([0.4, 0.3, 0.2, 0.1], [0.15, 0.7, 0.15]).ravel()
    filled = (queue - sent)[..., None] + arrivals
    after = filled.clip(0, n - 1) * 10 + (link[..., None] + fade).clip(0, 9)
    dropped = (filled - n + 1).clip(0) @ chances
    cost = (2.0**sent - 1) / gain[link] + 0.1 * queue + 50 * dropped
    return from_successors(after, chances, -cost, gamma, sent <= queue)


def human_capital(n, gamma=0.96):
    """Split the year between earning and study, and save, while skill slowly goes stale."""
    wealth, skill = (x.reshape(-1, 1) for x in np.mgrid[0 : 10 : n * 1j, 0.5 : 4 : n * 1j])
    study, saved = np.repeat([0, 0.1, 0.25, 0.5], 7), np.tile(np.linspace(-0.6, 0.6, 7), 4)
    eaten = 0.03 * wealth + (1 - study) * skill - saved
    learned, kept = 0.95 * skill + 0.2 * (study * skill) ** 0.6, wealth + saved
    after, chances = corners((kept / 10 * (n - 1), n), ((learned - 0.5) / 3.5 * (n - 1), n))
    allowed = (eaten > 0) & (kept > -1e-9) & (kept < 10 + 1e-9)
    return from_successors(after, chances, np.log(eaten.clip(1e-9)), gamma, allowed)


def sovereign_debt(n, gamma=0.953):
    """Roll a country's debt over at a rising rate, or default and be shut out for a while."""
    debt, (shock, P) = np.linspace(0, 0.8, n), income_chain(5, 0.8)
    output, price = np.exp(0.04 * shock), 1 / (1.017 + 0.1 * debt**2)
    eaten = np.zeros((n + 1, 5, n + 1))
    eaten[:n, :, :n] = output[:, None] - debt[:, None, None] + price * debt
    eaten[..., n] = 0.92 * output
    after = np.c_[np.arange(5 * n + 5).reshape(-1, 5), np.tile(range(5), (n + 1, 1))]
    chances = np.zeros((5, n + 1, 10))
    chances[:, :n, :5], chances[:, n] = P[:, None], np.c_[0.8 * P, 0.2 * P]
    chances, eaten = np.tile(chances, (n + 1, 1, 1)), eaten.reshape(-1, n + 1)
    after = np.broadcast_to(after, chances.shape)
    return from_successors(after, chances, -1 / eaten.clip(1e-9), gamma, eaten > 0)


def wald(n, gamma=0.9999):
    """Pay for one more noisy reading, or stop and say which of two hypotheses is true."""
    belief, seen = np.linspace(0, 1, n)[:, None], np.arange(11)
    first, second = stats.binom.pmf(seen, 10, 0.53), stats.binom.pmf(seen, 10, 0.47)
    likely = belief * first + (1 - belief) * second
    near, weight = corners((belief * first / likely * (n - 1), n))
    after, chances = np.full((n + 1, 3, 22), n), np.zeros((n + 1, 3, 22))
    chances[..., 0] = 1
    after[:n, 0], chances[:n, 0] = near.reshape(n, 22), (likely[..., None] * weight).reshape(n, 22)
    cost = np.r_[np.c_[np.full(n, 0.2), 100 * (1 - belief), 100 * belief], [[0, 0, 0]]]
    return from_successors(after, chances, -cost, gamma)


def dairy_cow(n, gamma=0.9):
    """Keep a cow of known age and yield for another lactation, or replace her with a heifer."""
    age, grade, market = (x.reshape(-1, 1) for x in np.indices((10, n, 5)))
    drift, move = np.repeat(np.arange(-2, 3), 3) * max(n // 20, 1), np.tile([-1, 0, 1], 5)
    chances = np.outer([0.1, 0.2, 0.4, 0.2, 0.1], [0.2, 0.6, 0.2]).ravel()
    price = (market + move).clip(0, 4)
    keep = ((age + 1) * n + (grade + drift).clip(0, n - 1)) * 5 + price
    heifer = (n // 2 + 3 * drift).clip(0, n - 1) * 5 + price
    milk = (0.7 + 0.6 * grade / (n - 1)) * (7 + 0.9 * age - 0.12 * age**2)
    profit = (120 + 15 * market) * milk - 600 - 20 * age
    rewards, allowed = np.c_[profit, profit - 500], np.c_[age < 9, age >= 0]
    return from_successors(np.stack([keep, heifer], axis=1), chances, rewards, gamma, allowed)


def tetris(height, gamma=0.99):
    """Drop pieces of three cells in a well four wide, for a point a line, until it overflows."""
    pieces = [[(7,), (1, 1, 1)], [(3, 1), (3, 2), (1, 3), (2, 3)]]
    drops = [
        [
            sum(row << 4 * k + shift for k, row in enumerate(shape))
            for shape in shapes
            for shift in range(5 - max(shape).bit_length())
        ]
        for shapes in pieces
    ]
    boards = np.arange(16**height)
    boards = boards[np.all([boards >> 4 * k & 15 != 15 for k in range(height)], axis=0)]
    rows = [boards >> 4 * k & 15 for k in range(height)]
    boards = boards[np.all([(rows[k] > 0) | (rows[k + 1] == 0) for k in range(height - 1)], axis=0)]
    end = 2 * len(boards)
    after, rewards = np.full((end + 1, 12, 2), end), np.zeros((end + 1, 12))
    allowed = np.zeros((end + 1, 12), bool)
    allowed[end, 0] = True
    for piece, masks in enumerate(drops):
        for a, mask in enumerate(masks):
            rest = np.max([(boards & mask << 4 * k > 0) * (k + 1) for k in range(height)], axis=0)
            well, lines = boards | mask << 4 * rest, 0
            for k in reversed(range(height + 3)):
                full = well >> 4 * k & 15 == 15
                well = np.where(full, well >> 4 * k + 4 << 4 * k | well % 16**k, well)
                lines = lines + full
            onward = 2 * np.searchsorted(boards, well)[:, None] + [0, 1]
            after[piece:end:2, a] = np.where(well[:, None] < 16**height, onward, end)
            rewards[piece:end:2, a], allowed[piece:end:2, a] = lines, True
    return from_successors(after, 0.5, rewards, gamma, allowed)


def snakes_and_ladders(n, gamma=0.9999):
    """Pick a die of two, four or six sides each turn, to get past the snakes in few turns."""
    rng = np.random.default_rng(1)
    starts = rng.choice(np.arange(1, n), n // 6, replace=False)
    ends = (starts + rng.integers(5, 40, n // 6) * rng.choice([-1, 1], n // 6)).clip(0, n - 1)
    jump = dict(zip(starts.tolist(), ends.tolist(), strict=True))

    def roll(square, sides):
        landed = [min(jump.get(square + k, square + k), n) for k in range(1, sides + 1)]
        return [(1 / sides, there, -1, there == n) for there in landed]

    table = {
        square: {f"d{sides}": roll(square, sides) for sides in (2, 4, 6)} for square in range(n)
    }
    return dp.MDP.from_table({**table, n: {}}, gamma, start=0)


def salesman(n, gamma=0.999):
    """Call on n customers, who may be out and need another call, and then drive home."""
    rng = np.random.default_rng(2)
    places, home = rng.random((n + 1, 2)), rng.uniform(0.6, 0.95, n)
    miles = 10 * np.linalg.norm(places[:, None] - places, axis=-1)
    served, at = (x.reshape(-1, 1) for x in np.indices((2**n, n + 1)))
    to, bit = np.arange(n + 1), np.r_[2 ** np.arange(n), 0]
    after = np.stack([served | bit, served | 0 * bit], axis=-1) * (n + 1) + to[:, None]
    chances = np.c_[np.r_[home, 1], np.r_[1 - home, 0]]
    allowed = np.where(to < n, served & bit == 0, served == 2**n - 1)
    cost = miles[at, to] + 0.5 * (to < n)
    return from_successors(after, chances, -cost, gamma, allowed)


def collision_avoidance(n, gamma=0.99):
    """Advise a pilot to climb, descend or carry on, in the seconds before another plane passes."""
    seconds, height, rate, advice = (x.reshape(-1, 1) for x in np.indices((20, n, 5, 3)))
    told, feet = np.arange(3), np.linspace(-300, 300, n)[height]
    climb = (rate[..., None] + np.array([0, 1, -1])[:, None] + [-1, 0, 1]).clip(0, 4)
    near, weight = corners(((feet[..., None] + 10 * (climb - 2) + 300) / 600 * (n - 1), n))
    after = (((seconds[..., None, None] - 1) * n + near) * 5 + climb[..., None]) * 3
    after = (after + told[:, None, None]).reshape(-1, 3, 6)
    chances = (weight * np.array([0.15, 0.7, 0.15])[:, None]).reshape(-1, 3, 6)
    cost = 0.01 * (told > 0) + 0.02 * (told + advice == 3)
    passed = seconds[:, 0] == 0
    after[passed], cost[passed] = len(after), abs(feet[passed]) < 100
    after = np.r_[after, np.full((1, 3, 6), len(after))]
    return from_successors(after, np.r_[chances, chances[:1]], -np.r_[cost, [[0, 0, 0]]], gamma)


def thermostat(n, gamma=0.997):
    """Heat a room through the day, under changing weather and a tariff with an evening peak."""
    hour, weather, room = (x.reshape(-1, 1) for x in np.indices((24, 7, n)))
    inside, power = np.linspace(8, 28, n)[room], np.arange(4)
    outside = 2 * weather - 3 - 4 * np.cos(np.pi * (hour - 3) / 12)
    near, weight = corners(((inside + 0.1 * (outside - inside) + power - 8) / 20 * (n - 1), n))
    sky = ((hour + 1) % 24 * 7 + (weather + [-1, 0, 1]).clip(0, 6)) * n
    after = (sky[:, None, :, None] + near[:, :, None]).reshape(-1, 4, 6)
    chances = (np.array([0.05, 0.9, 0.05])[:, None] * weight[:, :, None]).reshape(-1, 4, 6)
    tariff = np.select([hour < 7, (hour >= 17) & (hour < 21)], [0.1, 0.45], 0.25)
    cost = tariff * power + 0.1 * (inside - 21) ** 2 * ((hour >= 7) & (hour < 23))
    return from_successors(after, chances, -cost, gamma)


FRESH = sized(
    ("Dual sourcing", dual_sourcing, 32, 320),
    ("Workforce", workforce, 15, 200),
    ("Impatient callers", impatient_callers, 10, 36),
    ("Fading channel", fading_channel, 80, 3000),
    ("Human capital", human_capital, 30, 170),
    ("Sovereign debt", sovereign_debt, 60, 400),
    ("Wald's test", wald, 500, 40_000),
    ("Dairy cow", dairy_cow, 20, 800),
    ("Tetris", tetris, 2, 4),
    ("Snakes and ladders", snakes_and_ladders, 100, 25_000),
    ("Salesman", salesman, 7, 12),
    ("Collision avoidance", collision_avoidance, 9, 201),
    ("Thermostat", thermostat, 17, 300),
)
