"""The physics that the default model starts from: two gases that compete for two kinds of Langmuir site.

It need not be right. It gets Henry's law, saturation and displacement roughly in place from a few points, and the
Gaussian process learns what is left.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from chemwidgets.adsorption.points import GAS_CONSTANT_KJ, PRESSURE, TEMPERATURE, mole_fractions
from chemwidgets.common.arrays import Floats

_ROOM_TEMPERATURE = 300.0
_LEAST_PRESSURE = 1e-30  # Pa; stands for a gas that is absent
MISFIT = 0.1  # how closely, in ln uptake, the trend is asked to follow the points

# For each of ln capacity (against the largest uptake seen), ln affinity (1/Pa) and heat (kJ/mol): the mean for the
# main site, the mean step from it to the minor site, then standard deviations of the main site's value and of the
# step, each as a part that both gases share and a part that is each gas's own.
_PRIOR = np.array(
    [
        [0.3, -1.5, 0.5, 1.0, 1.0, 0.3],
        [np.log(1e-5), 2.0, 3.0, 1.5, 2.0, 0.7],
        [20.0, 5.0, 7.0, 5.0, 4.0, 2.0],
    ]
)


@cache
def _prior() -> tuple[Floats, Floats]:
    """The mean, and a root of the covariance, of the parameters in the order (quantity, site, gas)."""
    from scipy.linalg import block_diag

    shared, own, minor = np.ones((2, 2)), np.eye(2), np.diag([0.0, 1.0])
    blocks = [
        np.kron(shared, a**2 * shared + b**2 * own) + np.kron(minor, c**2 * shared + d**2 * own)
        for a, b, c, d in _PRIOR[:, 2:]
    ]
    return np.repeat(_PRIOR[:, :2].cumsum(axis=1).ravel(), 2), np.linalg.cholesky(block_diag(*blocks))


def inverse_temperature(points: Floats) -> Floats:
    """1/RT less its value at room temperature, in mol/kJ."""
    temperature = np.nan_to_num(points[:, TEMPERATURE], nan=_ROOM_TEMPERATURE)
    return np.asarray((1 / temperature - 1 / _ROOM_TEMPERATURE) / GAS_CONSTANT_KJ)


@dataclass(frozen=True, eq=False)
class Shape:
    """The trend at some points, which run along the last axis."""

    log_uptake: Floats  # (gas, point)
    slopes: Floats  # (gas, parameter, point): the change for one prior standard deviation
    load: Floats  # (site, gas, point): affinity times partial pressure
    weakness: Floats  # (gas, point): from 0 for a gas that binds far more strongly than the other, to 1


@dataclass(frozen=True, eq=False)
class Trend:
    """`parameters` are in standard deviations from the prior."""

    parameters: Floats

    def __call__(self, points: Floats) -> Shape:
        mean, root = _prior()
        log_capacity, log_affinity, heat = (mean + root @ self.parameters).reshape(3, 2, 2, 1)
        cold = inverse_temperature(points)
        partial = np.maximum(mole_fractions(points).T * points[:, PRESSURE], _LEAST_PRESSURE)
        affinity = np.exp(np.clip(log_affinity + heat * cold, -100, 100))
        load = affinity * partial
        coverage = load / (1 + load.sum(axis=1, keepdims=True))
        held = np.exp(np.clip(log_capacity, -50, 50)) * coverage
        uptake = held.sum(axis=0)
        share = (held / uptake).transpose(1, 0, 2)[:, :, None]
        own = np.eye(2)[:, None, :, None]
        by_affinity = share * (own - coverage)
        slopes = np.stack([share * own, by_affinity, by_affinity * cold], axis=1).reshape(2, len(mean), len(points))
        return Shape(np.log(uptake), root.T @ slopes, load, affinity[0, ::-1] / affinity[0].sum(axis=0))


def fit_trend(points: Floats, uptakes: Floats, quantum: Floats) -> Trend:
    """The most probable trend. `uptakes` and their counting `quantum` are (species, point), and NaN if unknown."""
    from scipy.optimize import leastsq

    known = np.isfinite(uptakes)
    softening = np.minimum(quantum, np.nanmin(quantum, axis=1, keepdims=True, initial=1) * 10)[known]
    seen = uptakes[known] + softening  # finite in the logarithm, even at zero
    weights = 1 / np.sqrt(MISFIT**2 + quantum[known] / (uptakes + quantum)[known])
    n_parameters = len(_prior()[0])

    def residuals(parameters: Floats) -> Floats:
        expected = np.exp(Trend(parameters)(points).log_uptake[: len(uptakes)][known])
        return np.concatenate([weights * np.log((expected + softening) / seen), parameters])

    def jacobian(parameters: Floats) -> Floats:
        shape = Trend(parameters)(points)
        expected = np.exp(shape.log_uptake[: len(uptakes)][known])
        slopes = shape.slopes[: len(uptakes)].transpose(0, 2, 1)[known]
        return np.vstack([slopes * (weights * expected / (expected + softening))[:, None], np.eye(n_parameters)])

    start, unit = np.zeros(n_parameters), np.ones(n_parameters)
    found = leastsq(residuals, start, Dfun=jacobian, full_output=True, ftol=1e-4, maxfev=60, diag=unit, factor=1)
    return Trend(found[0])
