"""The usual equations of a pure gas's isotherm, and their fit by least squares in ln loading."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from chemwidgets.common.arrays import Floats

_LAST_LAYER = 0.98  # of the saturation pressure, at which the BET equation diverges
_FURTHEST = 25.0  # in the logarithm of a scaled parameter
_PULL = 1e-5  # towards the start, so that a parameter which the data leave free stays finite
EXACT = 1e-5  # a relative misfit below which a further parameter buys nothing


def _langmuir(log_pressure: Floats, capacity: float, affinity: float, exponent: float = 1.0) -> Floats:
    return np.asarray(capacity * expit(exponent * (log_pressure + np.log(affinity))))


def _dual(log_pressure: Floats, *values: float) -> Floats:
    return _langmuir(log_pressure, *values[:2]) + _langmuir(log_pressure, *values[2:])


def _toth(log_pressure: Floats, capacity: float, affinity: float, exponent: float) -> Floats:
    return np.asarray(capacity * np.exp(-np.logaddexp(0, -exponent * (log_pressure + np.log(affinity))) / exponent))


def _quadratic(log_pressure: Floats, capacity: float, first: float, second: float) -> Floats:
    pressure = np.exp(log_pressure)
    one, two = first * pressure, (second * pressure) ** 2
    return np.asarray(capacity * (one + 2 * two) / (1 + one + two))


def _bet(log_pressure: Floats, capacity: float, first: float, further: float) -> Floats:
    pressure = np.minimum(np.exp(log_pressure), _LAST_LAYER / further)
    free = 1 - further * pressure
    return np.asarray(capacity * first * pressure / (free * (free + first * pressure)))


@dataclass(frozen=True)
class Equation:
    """A start has a value for each parameter: capacities against the largest loading, and affinities against the
    reciprocal of the pressure at half of it."""

    loading: Callable[..., Floats]
    parameters: Sequence[str]
    starts: Sequence[Sequence[float]]


_SITE, _SECOND_SITE = ("capacity", "affinity"), ("second capacity", "second affinity")
EQUATIONS: Mapping[str, Equation] = {
    "Henry": Equation(lambda log_pressure, slope: slope * np.exp(log_pressure), ["Henry constant"], [[0.5]]),
    "Langmuir": Equation(_langmuir, _SITE, [[1.3, 0.7]]),
    "dual-site Langmuir": Equation(_dual, [*_SITE, *_SECOND_SITE], [[0.3, 10, 1, 0.3], [0.9, 1.5, 0.6, 0.02]]),
    "Toth": Equation(_toth, [*_SITE, "exponent"], [[1.3, 1, 0.8]]),
    "Sips": Equation(_langmuir, [*_SITE, "exponent"], [[1.3, 0.7, 1]]),
    "quadratic": Equation(_quadratic, [*_SITE, "pair affinity"], [[0.6, 1, 0.7]]),
    "BET": Equation(_bet, [*_SITE, "multilayer affinity"], [[0.5, 5, 0.01], [0.1, 30, 0.5]]),
    "Langmuir-Sips": Equation(  # the second site can be a step
        _dual, [*_SITE, *_SECOND_SITE, "exponent"], [[0.3, 3, 0.8, 1, 8], [0.7, 1, 0.4, 0.1, 5]]
    ),
}


@dataclass(frozen=True, eq=False)
class FittedEquation:
    """Values are in mol/kg and 1/Pa. `misfit` is the root mean square of the residuals in ln loading."""

    name: str
    values: Floats
    misfit: float
    n_points: int

    def __call__(self, log_pressure: Floats) -> Floats:
        return np.maximum(EQUATIONS[self.name].loading(log_pressure, *self.values), 1e-250)

    @property
    def error(self) -> float:
        """The misfit to expect at a new pressure, by generalised cross-validation."""
        spare = self.n_points - len(self.values)
        return max(self.misfit, EXACT) * self.n_points / spare if spare > 0 else np.inf

    @property
    def criterion(self) -> float:
        """The Bayesian information criterion, with the correction for few points."""
        count, size = len(self.values), self.n_points
        penalty = count * np.log(size) * size / max(size - count - 1, 0.5) if size > count else 1e6 * count
        return float(2 * size * np.log(max(self.misfit, EXACT)) + penalty)


def fit_equation(name: str, log_pressure: Floats, loading: Floats, weights: Floats) -> FittedEquation:
    from scipy.optimize import leastsq

    equation, top = EQUATIONS[name], loading.max()
    affinity = np.exp(-log_pressure[np.argmax(loading >= top / 2)])
    sizes = {"capacity": top, "affinity": affinity, "constant": top * affinity, "exponent": 1.0}
    scales = np.array([sizes[parameter.split()[-1]] for parameter in equation.parameters])

    def values(logs: Floats) -> Floats:
        return np.asarray(scales * np.exp(logs.clip(-_FURTHEST, _FURTHEST)))

    def residuals(moves: Floats, start: Floats) -> Floats:
        expected = equation.loading(log_pressure, *values(start + moves))
        return np.concatenate([weights * np.log(expected / loading + 1e-100), _PULL * moves])

    fits, size = [], len(loading)
    for start in np.log(equation.starts):
        moves, _, found, *_ = leastsq(
            residuals, 0 * start, (start,), full_output=True, ftol=1e-6, maxfev=400, diag=np.ones(len(start)), factor=1
        )
        fits.append(FittedEquation(name, values(start + moves), float(np.mean(found["fvec"][:size] ** 2) ** 0.5), size))
    return min(fits, key=lambda fit: fit.misfit)
