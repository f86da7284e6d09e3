"""The textbook search, as a baseline for `doe.suggest`.

It starts at random, and then fits one Matérn 5/2 process with a length for each factor under log-normal priors. It
chooses by expected improvement, and believes its predictions within a batch. It has the same descriptors.
"""

import numpy as np
from scipy.optimize import minimize

from chemwidgets.common.acquisition import Belief, greedy_batch


def _separations(search, first, second):
    """As [factor, first, second]. Levels with no descriptors are 1 apart."""
    points = search.pool.points
    columns = zip(search.dimensions, points[first].T, points[second].T, strict=True)
    return np.nan_to_num([each.separation(ours, theirs) for each, ours, theirs in columns], posinf=1)


def _covariance(separations, settings):
    """The settings are the logarithms of each length, of the signal's variance and of the noise's."""
    reach = np.sqrt(5 * np.tensordot(np.exp(-2 * settings[:-2]), separations, 1))
    return np.exp(settings[-2] - reach) * (1 + reach + reach**2 / 3)


def _fitted(separations, values):
    usual = np.log([*[0.5 * np.sqrt(len(separations))] * len(separations), 1, 0.05])

    def cost(settings):
        factor = np.linalg.cholesky(_covariance(separations, settings) + np.exp(settings[-1]) * np.eye(len(values)))
        residuals = np.linalg.solve(factor, values)
        return (residuals @ residuals + ((settings - usual) ** 2).sum()) / 2 + np.log(factor.diagonal()).sum()

    return minimize(cost, usual, bounds=np.column_stack([usual - 5, usual + 5]), tol=1e-4).x


def plain_batch(search, order, results, n, rng):
    """The next rows, after those in `order` gave these `results`."""
    every = np.arange(len(search.pool.points))
    is_free = ~np.isin(every, order)
    if not len(order) or not np.ptp(results):
        return rng.choice(every[is_free], n, replace=False).tolist()
    values, separations = (results - results.mean()) / results.std(), _separations(search, order, every)
    settings = _fitted(separations[:, :, order], values)
    signal, noise = np.exp(settings[-2:])
    cross = _covariance(separations, settings)
    gain = np.linalg.solve(cross[:, order] + noise * np.eye(len(order)), cross)

    def covariance(row):
        return _covariance(_separations(search, [row], every), settings)[0] - cross[:, row] @ gain

    belief = Belief(values @ gain, signal - (cross * gain).sum(axis=0), covariance, noise)
    return greedy_batch(belief, n, "max", values.max(), allowed=is_free).tolist()
