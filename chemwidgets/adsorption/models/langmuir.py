"""The physics that the default model starts from: gases that compete for two kinds of Langmuir site.

It need not be right. It gets Henry's law, saturation and displacement roughly in place from a few points, and the
Gaussian process learns what is left.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from chemwidgets.adsorption.points import GAS_CONSTANT_KJ, PRESSURE, TEMPERATURE, mole_fractions
from chemwidgets.adsorption.pure.solution import ABSENT
from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent

_ROOM_TEMPERATURE = 300.0
MISFIT = 0.1  # how closely, in ln uptake, the trend is asked to follow the points

# For each of ln capacity (against the largest uptake seen), ln affinity (1/Pa) and heat (kJ/mol): the mean for the
# main site, the mean step from it to the minor site, then standard deviations of the main site's value and of the
# step, each as a part that the gases share and a part that is each gas's own.
_PRIOR = np.array(
    [
        [0.3, -1.5, 0.5, 1.0, 1.0, 0.3],
        [np.log(1e-5), 2.0, 3.0, 1.5, 2.0, 0.7],
        [20.0, 5.0, 7.0, 5.0, 4.0, 2.0],
    ]
)


@cache
def _prior(n_gases: int) -> tuple[Floats, Floats]:
    """The mean, and a root of the covariance, of the parameters in the order (quantity, site, gas)."""
    from scipy.linalg import block_diag

    shared, own, minor = np.ones((n_gases, n_gases)), np.eye(n_gases), np.diag([0.0, 1.0])
    blocks = [
        np.kron(np.ones((2, 2)), a**2 * shared + b**2 * own) + np.kron(minor, c**2 * shared + d**2 * own)
        for a, b, c, d in _PRIOR[:, 2:]
    ]
    return np.repeat(_PRIOR[:, :2].cumsum(axis=1).ravel(), n_gases), np.linalg.cholesky(block_diag(*blocks))


def inverse_temperature(points: Floats) -> Floats:
    """1/RT less its value at room temperature, in mol/kJ."""
    temperature = np.nan_to_num(points[:, TEMPERATURE], nan=_ROOM_TEMPERATURE)
    return np.asarray((1 / temperature - 1 / _ROOM_TEMPERATURE) / GAS_CONSTANT_KJ)


def partial_pressures(points: Floats) -> Floats:
    """(gas, point), in Pa."""
    return np.maximum(mole_fractions(points).T * points[:, PRESSURE], ABSENT)


def weakness(affinity: Floats) -> Floats:
    """From 0 for a gas that binds far more strongly than the others, to 1. Both are (gas, point)."""
    return np.asarray(((affinity / (affinity + affinity[:, None])).sum(axis=1) - 0.5) / (len(affinity) - 1))


@dataclass(frozen=True, eq=False)
class Shape:
    """A trend at some points, which run along the last axis."""

    log_uptake: Floats  # (gas, point)
    slopes: Floats  # (gas, parameter, point): the change for one prior standard deviation
    load: Floats  # affinity times partial pressure, over all sites and gases
    adsorbed: Floats  # (gas, point): mole fractions
    weakness: Floats  # (gas, point)
    across_steps: Floats | None = None  # a coordinate that stretches where the trend has a step
    linear_within: Floats | float = 1.0  # for each parameter, in standard deviations
    loading_doubt: Floats | float = 1.0  # factors on the kernel's two amplitudes
    mixing_doubt: float = 1.0
    rests_on_pure: bool = False  # on an isotherm of every gas


class Trend(Protocol):
    """A frozen dataclass whose `parameters` are in standard deviations from their prior."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def parameters(self) -> Floats: ...

    def __call__(self, points: Floats, /) -> Shape: ...


T = TypeVar("T", bound=Trend)


@dataclass(frozen=True, eq=False)
class LangmuirTrend:
    parameters: Floats

    @classmethod
    def of(cls, n_species: int) -> "LangmuirTrend":
        return cls(np.zeros(6 * max(n_species, 2)))

    @property
    def values(self) -> Floats:
        """ln capacity, ln affinity and heat, each as (site, gas)."""
        mean, root = _prior(len(self.parameters) // 6)
        return np.asarray((mean + root @ self.parameters).reshape(3, 2, -1))

    def __call__(self, points: Floats) -> Shape:
        log_capacity, log_affinity, heat = self.values[..., None]
        cold, n_gases = inverse_temperature(points), heat.shape[1]
        affinity = np.exp(np.clip(log_affinity + heat * cold, -100, 100))
        load = affinity * partial_pressures(points)
        coverage = load / (1 + load.sum(axis=1, keepdims=True))
        held = np.exp(np.clip(log_capacity, -50, 50)) * coverage
        uptake = held.sum(axis=0)
        share = (held / uptake).transpose(1, 0, 2)[:, :, None]
        own = np.eye(n_gases)[:, None, :, None]
        by_affinity = share * (own - coverage)
        slopes = np.stack([share * own, by_affinity, by_affinity * cold], axis=1)
        slopes = _prior(n_gases)[1].T @ slopes.reshape(n_gases, len(self.parameters), len(points))
        return Shape(
            np.log(uptake), slopes, load.sum(axis=(0, 1)), load[0] / load[0].sum(axis=0), weakness(affinity[0])
        )


def fit_trend(
    start: T, points: Floats, uptakes: Floats, quantum: Floats, misfit: float = MISFIT, progress: Progress = silent
) -> tuple[T, float]:
    """The most probable trend, and minus ln of that probability.

    `uptakes` and their counting `quantum` are (species, point), and NaN if unknown.
    """
    from scipy.optimize import leastsq

    known = np.isfinite(uptakes)
    softening = np.minimum(quantum, np.nanmin(quantum, axis=1, keepdims=True, initial=1) * 10)[known]
    seen = uptakes[known] + softening  # finite in the logarithm, even at zero
    weights = 1 / np.sqrt(misfit**2 + quantum[known] / (uptakes + quantum)[known])
    n_parameters, latest = len(start.parameters), dict[bytes, Shape]()

    def shape_at(moves: Floats) -> Shape:
        if (key := moves.tobytes()) not in latest:
            progress(0.0, "Fitting the trend")
            latest.clear()
            latest[key] = replace(start, parameters=start.parameters + moves)(points)
        return latest[key]

    def residuals(moves: Floats) -> Floats:
        expected = np.exp(shape_at(moves).log_uptake[: len(uptakes)][known])
        return np.concatenate([weights * np.log((expected + softening) / seen), start.parameters + moves])

    def jacobian(moves: Floats) -> Floats:
        shape = shape_at(moves)
        expected = np.exp(shape.log_uptake[: len(uptakes)][known])
        slopes = shape.slopes[: len(uptakes)].transpose(0, 2, 1)[known]
        return np.vstack([slopes * (weights * expected / (expected + softening))[:, None], np.eye(n_parameters)])

    zeros, unit = np.zeros(n_parameters), np.ones(n_parameters)
    moves, _, found, *_ = leastsq(
        residuals, zeros, Dfun=jacobian, full_output=True, ftol=1e-4, maxfev=60, diag=unit, factor=1
    )
    return replace(start, parameters=start.parameters + moves), float(found["fvec"] @ found["fvec"] / 2)
