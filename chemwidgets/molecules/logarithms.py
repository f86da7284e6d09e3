"""Targets that span decades, such as an IC50 or a rate, whose errors are factors rather than differences."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.molecules.learners.bounds import root_mean_square
from chemwidgets.molecules.learners.trained import HeldOut, Trained

T = TypeVar("T", bound=Trained)

_LEAST_RATIO = 30  # of the 95th percentile to the 5th
_CLEARLY = 1.5  # times as likely, for the average row; a near tie keeps the scale that the user chose


def spans_decades(values: Floats) -> bool:
    if values.min(initial=np.inf) <= 0 or not len(values):
        return False
    low, high = np.quantile(values, [0.05, 0.95])
    return bool(high > _LEAST_RATIO * low)


def on_better_scale(plain: T, logs: T) -> T:
    """Of models fitted to the values and to their logarithms, the second if held-out rows clearly favour it.

    As in Box and Cox's method, both likelihoods are of the values in their own unit.
    """
    rows = logs.held_out.rows
    stretch = np.mean(np.where(logs.sides[rows] == 0, logs.values[rows], 0))  # the logarithm's Jacobian
    if _likelihood(logs) - stretch < _likelihood(plain) + np.log(_CLEARLY):
        return plain
    held_out = HeldOut(rows, np.exp(logs.held_out.predictions))
    rmse = root_mean_square(held_out.predictions, plain.values[rows], plain.sides[rows])
    predictor = replace(logs.predictor, is_log=True, calibration=replace(logs.predictor.calibration, rmse=rmse))
    method = f"{logs.method}, on a logarithmic scale"
    return replace(plain, predictor=predictor, held_out=held_out, names=logs.names, method=method)


def _likelihood(model: Trained) -> float:
    """The mean logarithm of each held-out value's normal density, or of a bound's probability."""
    from scipy.special import log_ndtr

    rows, spread = model.held_out.rows, max(model.predictor.calibration.rmse, np.finfo(float).eps)
    z, sides = (model.held_out.predictions - model.values[rows]) / spread, model.sides[rows]
    return float(np.mean(np.where(sides == 0, -(z**2) / 2 - np.log(spread * np.sqrt(2 * np.pi)), log_ndtr(sides * z))))


def error_factors(predictions: Floats, values: Floats, sides: Integers) -> tuple[float, float]:
    """The RMSE of the logarithm as a factor, and the same for the best constant."""
    own, constant = (root_mean_square(each, np.log(values), sides) for each in (np.log(predictions), None))
    return float(np.exp(own)), float(np.exp(constant))


def explained(factors: tuple[float, float]) -> float:
    """R² of the logarithm, from `error_factors`."""
    own, constant = np.log(factors)
    return float(1 - (own / constant) ** 2) if constant else float("nan")
