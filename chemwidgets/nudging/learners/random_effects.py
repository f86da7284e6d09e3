"""Estimates whose true values differ, as those of several studies or arms do."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.nudging.learners.intervals import LEVEL, Estimate, zero_of

_SPREADS_TRIED = 400


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """`spread` is the standard deviation of the true values, and `q` is Cochran's statistic for its being 0."""

    mean: Estimate
    spread: float
    weights: Floats  # which sum to 1
    q: float

    @classmethod
    def of(cls, values: Floats, variances: Floats) -> "RandomEffects":
        """By Paule and Mandel's method, with a t interval on one degree of freedom fewer than there are values."""
        scale = float(max(values.var(), variances.max())) or 1.0
        variances, df = np.maximum(variances, 1e-12 * scale), len(values) - 1

        def scatter(between: float) -> float:
            weights = 1 / (variances + between)
            return float(weights @ (values - np.average(values, weights=weights)) ** 2)

        q = scatter(0)
        between = zero_of(lambda variance: scatter(variance) - df, 0.0, 3 * scale)
        weights = 1 / (variances + between)
        mean = Estimate(float(np.average(values, weights=weights)), float(weights.sum() ** -0.5), df)
        return cls(mean, float(np.sqrt(between)), weights / weights.sum(), q)


def prediction_interval(values: Floats, variances: Floats) -> tuple[float, float]:
    """Where one more true value lies, 95 times in 100. It is NaN with under three values.

    Taking the estimated spread at its word, as the usual t interval does, holds as few as 84 in 100, since that
    estimate is often 0. So every spread counts, weighted by the confidence distribution from Cochran's statistic.
    """
    from scipy.special import chdtrc, ndtr

    if len(values) < 3:
        return np.nan, np.nan
    largest = 1e4 * max(values.var(), variances.max())
    between = np.append(0, np.geomspace(1e-3 * variances.min(), largest, _SPREADS_TRIED))
    weights = 1 / (variances + between[:, None])
    means, errors = weights @ values / weights.sum(axis=1), np.sqrt(between + 1 / weights.sum(axis=1))
    scatter = (weights * (values - means[:, None]) ** 2).sum(axis=1)
    shares = np.diff(chdtrc(len(values) - 1, scatter), prepend=0)

    def quantile(level: float) -> float:
        reach = float(np.sqrt(largest))
        return zero_of(lambda at: level - shares @ ndtr((at - means) / errors), means[0] - reach, means[0] + reach)

    mean = RandomEffects.of(values, variances).mean
    return float(min(quantile((1 - LEVEL) / 2), mean.low)), float(max(quantile((1 + LEVEL) / 2), mean.high))


def shrunk(values: Floats, variances: Floats) -> Floats:
    """Empirical Bayes estimates, with Morris's allowance for an estimated spread. Three or fewer stay as they are."""
    count = len(values)
    if count <= 3 or not variances.all():
        return values
    fit = RandomEffects.of(values, variances)
    pull = (count - 3) / (count - 1) * variances / (variances + fit.spread**2)
    return np.asarray(values + pull * (fit.mean.value - values))
