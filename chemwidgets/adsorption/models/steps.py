"""Steps in an isotherm, as from condensation or a gate that opens: sites that fill all at once."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import expit

from chemwidgets.adsorption.models.gaussian_process import GaussianProcess
from chemwidgets.adsorption.models.langmuir import LangmuirTrend, Shape, inverse_temperature, partial_pressures
from chemwidgets.common.arrays import Floats

# The spreads of ln capacity, ln affinity and heat (kJ/mol): a part that the gases share, and each gas's own.
_SPREADS = ((1.2, 0.7), (1.5, 1.0), (8.0, 4.0))
_CAPACITY = -0.7  # ln, against the largest uptake seen
_STEEPNESS, _STEEPNESS_SPREAD = 10.0, 1.0  # the Hill exponent, less 1, and the spread of its logarithm
_STEEPEST = 6.5  # ln
_LINEAR_WITHIN = 1.5  # widths of the step; a larger move of it is not a straight line in ln uptake
_STEEPNESSES_TRIED = (4.0, 12.0, 40.0)
_PLACES_TRIED = 40


@cache
def _root(n_gases: int) -> Floats:
    from scipy.linalg import block_diag

    blocks = [shared**2 + own**2 * np.eye(n_gases) for shared, own in _SPREADS]
    return np.linalg.cholesky(block_diag(*blocks, _STEEPNESS_SPREAD**2))


@dataclass(frozen=True, eq=False)
class SteppedTrend:
    """Langmuir sites, and for each step a Hill site that the gases share in proportion to their loads.

    `means` has a row a step: each gas's ln capacity, then ln affinity, then heat, and last ln of the steepness.
    """

    means: Floats
    parameters: Floats  # in standard deviations from the prior: the Langmuir sites', then each step's

    @property
    def sites(self) -> LangmuirTrend:
        return LangmuirTrend(self.parameters[: -self.means.size])

    @property
    def _steps(self) -> Floats:
        moves = self.parameters[-self.means.size :].reshape(self.means.shape)
        return np.asarray(self.means + moves @ _root(self.means.shape[1] // 3).T)

    @property
    def steepnesses(self) -> Floats:
        """Each step's Hill exponent."""
        return np.asarray(1 + np.exp(np.minimum(self._steps[:, -1], _STEEPEST)))

    def _loads(self, points: Floats) -> Floats:
        """(step, gas, point). A step is half done where its loads add up to 1."""
        _, log_affinity, heat = self._steps[:, :-1].reshape(len(self.means), 3, -1, 1).transpose(1, 0, 2, 3)
        affinity = np.exp(np.clip(log_affinity + heat * inverse_temperature(points), -100, 100))
        return np.asarray(affinity * partial_pressures(points))

    def pressures(self, point: Floats) -> Floats:
        """Those of the steps, in Pa, at one point's composition and temperature."""
        return np.sort(point[0] / self._loads(point[None]).sum(axis=(1, 2)))

    def __call__(self, points: Floats) -> Shape:
        shape, cold = self.sites(points), inverse_temperature(points)
        n_gases = len(shape.log_uptake)
        own, uptake = np.eye(n_gases)[:, :, None], np.exp(shape.log_uptake)
        changes, doubts = [uptake[:, None] * shape.slopes], [np.ones(shape.slopes.shape[1])]
        load, across = shape.load, np.zeros(len(points))
        for step, loads, steepness in zip(self._steps, self._loads(points), self.steepnesses, strict=True):
            total = loads.sum(axis=0)
            shares, place = loads / total, np.log(total)
            filled = expit(steepness * place)
            held = np.exp(step[:n_gases, None].clip(-50, 50)) * shares * filled
            by_affinity = own + shares * (steepness * (1 - filled) - 1)
            by_steepness = np.broadcast_to((steepness - 1) * (1 - filled) * place, (n_gases, 1, len(points)))
            slopes = np.concatenate([own + 0 * cold, by_affinity, by_affinity * cold, by_steepness], axis=1)
            changes.append(held[:, None] * (_root(n_gases).T @ slopes))
            doubts += [np.ones(n_gases), np.full(2 * n_gases, min(_LINEAR_WITHIN / steepness, 1)), np.array([0.5])]
            uptake, load, across = uptake + held, load + total, across + np.arcsinh(steepness * place / 2)
        slopes = np.concatenate(changes, axis=1) / uptake[:, None]
        return replace(
            shape,
            log_uptake=np.log(uptake),
            slopes=slopes,
            load=load,
            across_steps=across,
            linear_within=np.concatenate(doubts),
        )


def with_another_step(
    trend: LangmuirTrend | SteppedTrend, points: Floats, process: GaussianProcess, count: int
) -> list[tuple[float, SteppedTrend]]:
    """Starts for a fit, at the places where a rise of every gas would best explain the residuals.

    Each comes with the gain in ln evidence that such a rise would bring.
    """
    sites = trend.sites if isinstance(trend, SteppedTrend) else trend
    _, log_affinity, heat = sites.values[:, 0]
    affinity = np.exp(np.clip(log_affinity[:, None] + heat[:, None] * inverse_temperature(points), -100, 100))
    load = np.log((affinity * partial_pressures(points)).sum(axis=0))
    levels = np.unique(load)
    if len(levels) < 4:
        return []
    middles = (levels[1:] + levels[:-1]) / 2
    places = np.unique(np.quantile(middles, np.linspace(0, 1, _PLACES_TRIED), method="nearest"))
    rises = expit(np.multiply.outer(_STEEPNESSES_TRIED, load - places[:, None])).reshape(-1, len(load))
    gains = process.gains_from(np.tile(rises, len(process.values) // len(load))).reshape(-1, len(places))
    starts = []
    for place in np.argsort(-gains.max(axis=0))[:count]:
        step = np.concatenate([np.full(len(heat), _CAPACITY), log_affinity - places[place], heat, [np.log(_STEEPNESS)]])
        means = np.vstack([*(trend.means if isinstance(trend, SteppedTrend) else ()), step])
        start = SteppedTrend(means, np.concatenate([trend.parameters, 0 * step]))
        starts.append((float(gains[:, place].max()), start))
    return starts
