"""The trees study's sub-model 2: fractions from the areas of Gaussians fitted at the peaks."""

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.fitting.least_squares import minimise
from chemwidgets.tga.inverse.features import Grid
from chemwidgets.tga.inverse.parameters import MAX_COMPONENTS


def gaussian_fractions(row: Floats, count: int, grid: Grid) -> Floats:
    """Three fractions, largest first and 0 past `count`: each peak's share of the area, averaged over heating rates."""
    shares = np.mean([_shares(curve, count) for curve in row.reshape(grid.shape)], axis=0) if count > 1 else [1.0]
    return np.pad(np.sort(shares)[::-1], (0, MAX_COMPONENTS - count))


def _shares(curve: Floats, count: int) -> Floats:
    """Of the area, coolest peak first. Each Gaussian starts at the highest peak that is not yet accounted for."""
    position = np.arange(len(curve), dtype=float)
    curve = curve / max(float(curve.max()), 1e-30)

    def evaluate(x: Floats) -> tuple[Floats, Floats]:
        height, centre, width = x.reshape(-1, 3).T[..., None]
        z = (position - centre) / width
        shape = np.exp(-np.minimum(z**2 / 2, 100))
        by_centre = height * shape * z / width
        return (height * shape).sum(axis=0) - curve, np.hstack([shape, by_centre, by_centre * z]).reshape(len(x), -1)

    start, rest = np.empty(0), curve
    for _ in range(count):
        top = int(rest.argmax())
        outside = np.r_[-1, np.flatnonzero(rest < rest[top] / 2), len(curve)]
        half_width = (outside[outside > top][0] - outside[outside < top][-1]) / 2
        start = np.r_[start, max(rest[top], 1e-4), top, half_width / np.sqrt(2 * np.log(2))]
        rest = -evaluate(start)[0]
        rest[max(int(top - 2 * half_width), 0) : int(top + 2 * half_width)] *= 0.5  # a peak's own skew is no new peak
    lower, upper, longest = np.tile([[1e-6, 0, 0.3], [2, len(curve), len(curve) / 4], [0.5, 10, 5]], count)
    height, centre, width = minimise(evaluate, start, lower, upper, longest, tolerance=1e-2).x.reshape(-1, 3).T
    areas: Floats = (height * width)[np.argsort(centre)] / (height @ width)
    return areas
