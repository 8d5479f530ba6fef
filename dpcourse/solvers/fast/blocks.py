"""A model cut down to a few actions a state, and laid out for fast in-place sweeps."""

import numpy as np

from dpcourse.bellman import BellmanOperator
from dpcourse.model.factored import as_sparse
from dpcourse.model.kernels import add_product

CHUNK = 8000  # rows written at a time, so that the work stays in the processor's cache


class Blocks:
    """States are renumbered block by block: `order` lists them, and `place` is its inverse.

    All rows are padded to one length, so an action can be swapped without moving any other.
    """

    def __init__(self, operator: BellmanOperator, menu: np.ndarray, block: np.ndarray) -> None:
        self.operator, self.P, (k, n) = operator, as_sparse(operator.transitions), menu.shape
        self.order, self.place = np.argsort(block, kind="stable"), np.empty(n, dtype=np.int32)
        self.place[self.order] = np.arange(n)
        sizes, width = np.bincount(block), int(np.diff(self.P.indptr).max())
        firsts = sizes.cumsum() - sizes
        # A block's rows are the first actions of its states, then their second, and so on.
        self.row, self.stride = self.place + (k - 1) * firsts.take(block), sizes.take(block)
        self.chances, self.targets = np.empty((k * n, width)), np.empty((k * n, width), np.int32)
        self.rewards, self.spans = np.empty(k * n), np.c_[firsts, firsts + sizes].tolist()
        self.starts = np.arange(0, self.chances.size + 1, width, dtype=np.int32)
        for states in np.array_split(np.arange(n), 1 + n // CHUNK):
            for slot in range(k):
                self.write(states, slot, menu[slot, states])

    def write(self, states: np.ndarray, slots: np.ndarray | int, rows: np.ndarray) -> None:
        """Put these rows of the model in these slots of their states."""
        P, gamma = self.P, self.operator.gamma
        entries = P.indptr.take(rows) + np.arange(self.chances.shape[1])[:, None]
        chances = P.data.take(entries, mode="clip") * (entries < P.indptr.take(rows + 1))
        targets = P.indices.take(entries, mode="clip")
        moving = chances * (targets != states)  # staying put is solved for, as in gauss_seidel.py
        leaving = np.maximum(1 - gamma * (chances - moving).sum(axis=0), 1e-12)
        moving *= gamma / leaving
        at = self.row.take(states) + slots * self.stride.take(states)
        self.rewards[at] = self.operator.rewards.take(rows) / leaving
        for k, places in enumerate(self.place.take(targets)):
            self.chances[:, k][at], self.targets[:, k][at] = moving[k], places

    def sweep(self, values: np.ndarray) -> None:
        """Back up each block in turn, in place. `values` are in the order of `order`."""
        k, entries = len(self.rewards) // len(values), (self.targets.ravel(), self.chances.ravel())
        for i, j in self.spans:
            rows, q = (self.starts[k * i : k * j + 1], *entries), self.rewards[k * i : k * j].copy()
            np.maximum.reduce(add_product(rows, values, q).reshape(k, -1), out=values[i:j])
