"""How a real mixture may depart from the Langmuir trend: the default model's kernel, and the fit of its settings.

There are three ways. The trend's own parameters may be off. The pores may hold more or less in all, which is smooth
and moves both gases alike. And selectivity may shift, which is rough, because the bulk fluid can condense; it moves
the gases in opposite directions, and most of all a scarce or weakly bound one.
"""

from dataclasses import dataclass

import numpy as np

from chemwidgets.adsorption.models.gaussian_process import (
    minimise,
    negative_log_marginal_likelihood_with_gradient,
    squared_distances,
)
from chemwidgets.adsorption.models.langmuir import Shape, inverse_temperature
from chemwidgets.adsorption.points import PRESSURE, mole_fractions
from chemwidgets.common.arrays import Floats

_HENRY_ENDS = 0.1  # the load on the sites below which uptake is proportional to partial pressure
_REAL_GAS_BEGINS = 2e6  # Pa
_TRACE = 0.005  # keeps the logit of a pure gas's mole fraction finite
_N_INPUTS = 4
_FURTHEST = 3.5  # in spreads; among other things it keeps a floor of noise under the Cholesky factor

# The median and the spread of each setting's log-normal prior. Lengths are for load, composition, 1/T and
# density. The tilt is the factor by which selectivity's amplitude grows for each unit of an input.
_PRIOR = np.array(
    [
        *[(0.15, 0.7), (4.0, 0.6), (8.0, 0.6), (0.6, 0.6), (2.5, 0.6)],  # loading: amplitude and lengths
        *[(0.4, 0.5), (7.0, 0.6), (8.0, 0.6), (0.4, 0.6), (1.2, 0.5)],  # selectivity: the same
        *[(1.0, 0.02), (1.0, 0.2), (8.0, 1.5), (1.0, 0.2)],  # tilts
        (1.0, 0.4),  # the factor on the stated noise
        (0.003, 0.8),  # the scatter that no error bar accounts for
    ]
)
_NOISE_SPREADS_WITHOUT_ERRORS = (1.5, 1.2)
_MIDDLE = np.array([5.0, 0.0, 0.0, 1.0])  # the inputs at which the tilts are neutral


def features(points: Floats, shape: Shape, n_species: int) -> Floats:
    """A row a point: the inputs, then for each species its response to selectivity and the trend's slopes.

    Under Henry's law, uptake over partial pressure depends on temperature alone, so there the other inputs shrink to
    zero and the noisy low-pressure results pool together.
    """
    load = shape.load.sum(axis=(0, 1)) / _HENRY_ENDS
    crowding = load / (1 + load)
    first, second = np.log(mole_fractions(points).T + _TRACE)
    density = np.log1p(points[:, PRESSURE] / _REAL_GAS_BEGINS)
    columns = [np.log1p(load), (first - second) * crowding, inverse_temperature(points), density]
    adsorbed = shape.load[0] / shape.load[0].sum(axis=0)
    responses = np.array([adsorbed[1], -adsorbed[0]]) * crowding * (0.5 + shape.weakness)
    for response, slopes in zip(responses[:n_species], shape.slopes, strict=False):
        columns += [response, *slopes]
    return np.column_stack(columns)


def _parts(features: Floats, n_species: int) -> tuple[Floats, Floats, Floats]:
    """Inputs (point, input), responses (species, point) and slopes (species and point, parameter)."""
    rest = features[:, _N_INPUTS:].reshape(len(features), n_species, -1).transpose(1, 0, 2)
    return features[:, :_N_INPUTS], rest[..., 0], rest[..., 1:].reshape(n_species * len(features), -1)


def _smooth(squared: Floats) -> Floats:
    """Matérn 5/2. In place, as a step spends much of its time here."""
    distance = np.sqrt(5 * squared)
    value = squared * (5 / 3)
    value += distance
    value += 1
    value *= np.exp(np.negative(distance, out=distance), out=distance)
    return value


def _rough(squared: Floats) -> Floats:
    """Matérn 3/2."""
    distance = np.sqrt(3 * squared)
    value = distance + 1
    value *= np.exp(np.negative(distance, out=distance), out=distance)
    return value


def _smooth_fall(squared: Floats, value: Floats) -> Floats:
    """Minus twice the derivative of `_smooth` by the squared distance."""
    near = 1 + np.sqrt(5 * squared)
    return np.asarray(5 / 3 * value * near / (near + 5 / 3 * squared))


def _rough_fall(squared: Floats, value: Floats) -> Floats:
    return np.asarray(3 * value / (1 + np.sqrt(3 * squared)))


def pore_filling(features: Floats) -> Floats:
    """The first input: 0 in empty pores, and the logarithm of the load in full ones."""
    return features[:, 0]


class MixtureKernel:
    def __init__(self, settings: Floats, n_species: int) -> None:
        self.n_species = n_species
        self.loading, self.selectivity, self.tilts, (self.noise_factor, self.noise_floor) = np.split(
            settings, [5, 10, 14]
        )

    def noise(self, stated: Floats) -> Floats:
        """The variance of a result whose error bar alone would give it the variance `stated`."""
        return np.asarray(self.noise_factor**2 * stated + self.noise_floor**2)

    def swings(self, inputs: Floats, responses: Floats) -> Floats:
        """How far selectivity moves each species at each point, with its sign."""
        tilt = np.exp(np.clip((inputs - _MIDDLE) @ np.log(self.tilts), -5, 5))
        return np.asarray(self.selectivity[0] * tilt * responses)

    def __call__(self, first: Floats, second: Floats) -> Floats:
        (inputs, responses, slopes), (other_inputs, other_responses, other_slopes) = (
            _parts(each, self.n_species) for each in (first, second)
        )
        smooth, rough = (
            shape(squared_distances(inputs / settings[1:], other_inputs / settings[1:]))
            for shape, settings in ((_smooth, self.loading), (_rough, self.selectivity))
        )
        covariance = slopes @ other_slopes.T
        blocks = covariance.reshape(self.n_species, len(first), self.n_species, len(second))
        smooth *= self.loading[0] ** 2
        across = rough[:, None, :] * self.swings(other_inputs, other_responses)
        for block, swing in zip(blocks, self.swings(inputs, responses), strict=True):
            block += across * swing[:, None, None]
            block += smooth[:, None, :]
        return covariance

    def diagonal(self, features: Floats) -> Floats:
        inputs, responses, slopes = _parts(features, self.n_species)
        linear = (slopes**2).sum(axis=1).reshape(responses.shape)
        return np.asarray(linear + self.loading[0] ** 2 + self.swings(inputs, responses) ** 2)


@dataclass(frozen=True, eq=False)
class Misfit:
    """What the trend leaves. Residuals and their stated variances are (species, point)."""

    features: Floats
    residuals: Floats
    variances: Floats
    allowances: Floats | float = 0.0  # further variance for results that lie on a step


def fit_kernel(misfit: Misfit, *, errors_stated: bool) -> MixtureKernel:
    """The kernel with the most probable settings."""
    n_species, n_points = misfit.residuals.shape
    inputs, responses, slopes = _parts(misfit.features, n_species)
    gaps = ((inputs.T[:, :, None] - inputs.T[:, None, :]) ** 2).reshape(_N_INPUTS, -1)
    linear, stated = slopes @ slopes.T, misfit.variances.ravel()
    square, blocks = (n_points, n_points), (n_species, n_points, n_species, n_points)
    medians, spreads = _PRIOR.T.copy()
    if not errors_stated:
        spreads[-2:] = _NOISE_SPREADS_WITHOUT_ERRORS

    def objective(standard: Floats) -> tuple[float, Floats]:
        kernel = MixtureKernel(medians * np.exp(spreads * standard), n_species)
        smooth_rates, rough_rates = kernel.loading[1:] ** -2, kernel.selectivity[1:] ** -2
        smooth_gaps, rough_gaps = smooth_rates @ gaps, rough_rates @ gaps
        smooth, rough = _smooth(smooth_gaps), _rough(rough_gaps)
        swings, size = kernel.swings(inputs, responses), kernel.loading[0] ** 2
        swing_pairs = np.outer(swings, swings).reshape(blocks)
        covariance = swing_pairs * rough.reshape(square)[:, None] + size * smooth.reshape(square)[:, None]
        covariance = covariance.reshape(linear.shape) + linear
        covariance.flat[:: len(linear) + 1] += kernel.noise(stated) + np.ravel(misfit.allowances)
        value, slope = negative_log_marginal_likelihood_with_gradient(covariance, misfit.residuals.ravel())
        by_smooth = size * slope.reshape(blocks).sum(axis=(0, 2)).ravel()
        by_rough = (slope.reshape(blocks) * swing_pairs).sum(axis=(0, 2)).ravel()
        by_swing = 2 * (by_rough * rough).reshape(square).sum(axis=1)
        gradient = [
            2 * by_smooth @ smooth,
            *smooth_rates * (gaps @ (by_smooth * _smooth_fall(smooth_gaps, smooth))),
            by_swing.sum(),
            *rough_rates * (gaps @ (by_rough * _rough_fall(rough_gaps, rough))),
            *by_swing @ (inputs - _MIDDLE),
            2 * kernel.noise_factor**2 * slope.diagonal() @ stated,
            2 * kernel.noise_floor**2 * slope.trace(),
        ]
        return value + float(standard @ standard) / 2, spreads * gradient + standard

    best = minimise(objective, np.zeros(len(spreads)), [(-_FURTHEST, _FURTHEST)] * len(spreads), 1e-4)[1]
    return MixtureKernel(medians * np.exp(spreads * best), n_species)
