"""Values that are known only as bounds, such as '>3'. A `side` is 1 if the truth lies above, -1 below, 0 if exact."""

import numpy as np

from chemwidgets.common.arrays import Floats, Integers

_STEPS = 200


def _mills(z: Floats) -> Floats:
    from scipy.special import log_ndtr

    return np.asarray(np.exp(-0.5 * z**2 - 0.5 * np.log(2 * np.pi) - log_ndtr(z)))


def truncated(means: Floats, variances: Floats | float, bounds: Floats, sides: Integers) -> tuple[Floats, Floats]:
    """The means of normal variables that are known to be past their bounds, and the share of each variance lost."""
    spreads = np.sqrt(variances)
    z = np.maximum(sides * (means - bounds) / spreads, -1e3)
    ratio = _mills(z)
    return means + sides * spreads * ratio, np.clip(ratio * (ratio + z), 0, 1)


def shortfalls(predictions: Floats, values: Floats, sides: Integers) -> Floats:
    """Predicted less true; for a bound, 0 if the prediction is on its right side."""
    errors = predictions - values
    return np.where(sides * errors > 0, 0.0, errors)


def root_mean_square(predictions: Floats | None, values: Floats, sides: Integers) -> float:
    """The RMSE, or with None that of the best constant. With bounds it is Tobit's estimate, for normal errors."""
    means = np.full(len(values), values.mean()) if predictions is None else predictions
    variance, bounded = float(np.mean(shortfalls(means, values, sides) ** 2)), sides != 0
    for _ in range(_STEPS if bounded.any() and variance else 0):
        filled = values.copy()
        filled[bounded], lost = truncated(means[bounded], variance, values[bounded], sides[bounded])
        means = np.full(len(values), filled.mean()) if predictions is None else predictions
        before = variance
        variance = float(np.sum((means - filled) ** 2) + variance * np.sum(1 - lost)) / len(values) + 1e-24
        if abs(variance - before) < 1e-6 * before:
            break
    return float(variance**0.5)


def plausible_errors(predictions: Floats, values: Floats, sides: Integers) -> Floats:
    """Predicted less true, with each bound's true value drawn from what is plausible past it."""
    from scipy.special import log_ndtr, ndtri_exp

    errors, bounded = predictions - values, sides != 0
    if bounded.any() and (spread := root_mean_square(predictions, values, sides)):
        below = np.log1p(-np.random.default_rng(0).random(bounded.sum())) + log_ndtr((sides * errors)[bounded] / spread)
        errors[bounded] = sides[bounded] * spread * ndtri_exp(below)
    return errors


def coverage(low: Floats, high: Floats, values: Floats, sides: Integers) -> float:
    """The share of intervals that hold the value or, for a bound, that reach past it."""
    return float(np.mean(((low <= values) | (sides > 0)) & ((values <= high) | (sides < 0))))
