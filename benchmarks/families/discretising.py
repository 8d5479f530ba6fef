"""Continuous quantities as points on a grid."""

import numpy as np
from scipy import stats


def income_chain(n, persistence=0.9):
    """Tauchen's grid for an autoregression with unit variance: its points and its matrix."""
    points = np.linspace(-3, 3, n)
    edges = np.r_[-np.inf, (points[1:] + points[:-1]) / 2, np.inf]
    below = stats.norm.cdf(edges, persistence * points[:, None], np.sqrt(1 - persistence**2))
    return points, np.diff(below)


def bell(k):
    """Gauss and Hermite's k points for a standard normal shock, and their chances."""
    points, weights = np.polynomial.hermite_e.hermegauss(k)
    return points, weights / weights.sum()


def corners(*positions):
    """The grid points around a place, and their weights. Each axis is (place, number of points)."""
    index, weight = np.zeros((*np.shape(positions[0][0]), 1), int), 1.0
    for place, n in positions:
        place = np.clip(place, 0, n - 1 - 1e-9)[..., None]
        index = np.concatenate([index * n + place.astype(int) + k for k in (0, 1)], axis=-1)
        weight = np.concatenate([weight * (1 - place % 1), weight * (place % 1)], axis=-1)
    return index, weight
