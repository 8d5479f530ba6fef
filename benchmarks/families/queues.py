"""Queues, and how to serve or price them."""

import numpy as np
from scipy import stats
from workloads import from_successors


def tandem(n, gamma=0.999):
    """One server, and two queues in a row: which should it serve?"""
    i, j = np.divmod(np.arange(n * n), n)
    here = i * n + j
    arrive = np.where(i < n - 1, here + n, here)
    first, second = np.where((i > 0) & (j < n - 1), here - n + 1, here), here - (j > 0)
    after = np.stack([np.c_[arrive, first], np.c_[arrive, second]], axis=1)
    return from_successors(after, [0.3, 0.7], np.c_[i + 2 * j, i + 2 * j] / -n, gamma)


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
