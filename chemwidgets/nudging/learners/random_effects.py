"""Estimates whose true values differ, as those of several studies or arms do."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.nudging.learners.intervals import Estimate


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
        from scipy.optimize import brentq

        scale = float(max(values.var(), variances.max())) or 1.0
        variances, df = np.maximum(variances, 1e-12 * scale), len(values) - 1

        def scatter(between: float) -> float:
            weights = 1 / (variances + between)
            return float(weights @ (values - np.average(values, weights=weights)) ** 2)

        q = scatter(0)
        between = scale * brentq(lambda share: scatter(scale * share) - df, 0, 3, xtol=1e-15) if q > df else 0.0
        weights = 1 / (variances + between)
        mean = Estimate(float(np.average(values, weights=weights)), float(weights.sum() ** -0.5), df)
        return cls(mean, float(np.sqrt(between)), weights / weights.sum(), q)


def shrunk(values: Floats, variances: Floats) -> Floats:
    """Empirical Bayes estimates, with Morris's allowance for an estimated spread. Three or fewer stay as they are."""
    count = len(values)
    if count <= 3 or not variances.all():
        return values
    fit = RandomEffects.of(values, variances)
    pull = (count - 3) / (count - 1) * variances / (variances + fit.spread**2)
    return np.asarray(values + pull * (fit.mean.value - values))
