"""Targets that span decades, such as an IC50 or a rate, whose errors are factors rather than differences."""

import numpy as np
from numpy.typing import ArrayLike

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.molecules.learners.bounds import root_mean_square, shortfalls

_LEAST_RATIO = 30  # of the 95th percentile to the 5th
_CLEARLY = 1.5  # times as likely, for the average row; a near tie keeps the scale that the user chose
_WILDEST = 200.0  # a logarithm; an unpenalised model can give any, and its error must stay finite


def spans_decades(values: Floats) -> bool:
    if values.min(initial=np.inf) <= 0 or not len(values):
        return False
    low, high = np.quantile(values, [0.05, 0.95])
    return bool(high > _LEAST_RATIO * low)


def on_own_scale(values: ArrayLike, is_log: bool) -> Floats:
    """Values on the scale where a model's errors are normal. Zero and below lie far down a logarithmic one."""
    plain = np.asarray(values, float)
    return np.log(np.maximum(plain, np.finfo(float).tiny)) if is_log else plain


def in_users_unit(values: ArrayLike, is_log: bool) -> Floats:
    """The inverse of `on_own_scale`."""
    return np.exp(np.clip(values, -_WILDEST, _WILDEST)) if is_log else np.asarray(values)


def errors_on_own_scale(predictions: Floats, values: Floats, sides: Integers, is_log: bool) -> Floats:
    return shortfalls(on_own_scale(predictions, is_log), on_own_scale(values, is_log), sides)


def is_likelier_as_logarithm(values: Floats, sides: Integers, plain: Floats, logs: Floats) -> bool:
    """Given held-out predictions of the values, and of their logarithms.

    As in Box and Cox's method, both likelihoods are of the values in their own unit.
    """
    stretch = np.mean(np.where(sides == 0, np.log(values), 0))  # the logarithm's Jacobian
    gain = _likelihood(logs, np.log(values), sides) - stretch - _likelihood(plain, values, sides)
    return bool(gain >= np.log(_CLEARLY))


def _likelihood(predictions: Floats, values: Floats, sides: Integers) -> float:
    """The mean logarithm of each value's normal density, or of a bound's probability."""
    from scipy.special import log_ndtr

    spread = max(root_mean_square(predictions, values, sides), np.finfo(float).tiny ** 0.25)
    z = (predictions - values) / spread
    return float(np.mean(np.where(sides == 0, -(z**2) / 2 - np.log(spread * np.sqrt(2 * np.pi)), log_ndtr(sides * z))))


def error_factors(predictions: Floats, values: Floats, sides: Integers) -> tuple[float, float]:
    """The RMSE of the logarithm as a factor, and the same for the best constant."""
    own, constant = (root_mean_square(each, np.log(values), sides) for each in (np.log(predictions), None))
    return float(np.exp(own)), float(np.exp(constant))


def explained(factors: tuple[float, float]) -> float:
    """R² of the logarithm, from `error_factors`."""
    own, constant = np.log(factors)
    return float(1 - (own / constant) ** 2) if constant else float("nan")
