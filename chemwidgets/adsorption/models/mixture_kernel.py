"""How a real mixture may depart from the trend: the default model's kernel, and the fit of its settings.

There are three ways. The trend's own parameters may be off. The pores may hold more or less in all, which is smooth
and moves all gases alike. And selectivity may shift, which is rough, because the bulk fluid can condense; it moves
the gases in opposite directions, and most of all a scarce or weakly bound one.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from chemwidgets.adsorption.models.gaussian_process import (
    minimise,
    negative_log_marginal_likelihood_with_gradient,
    squared_distances,
)
from chemwidgets.adsorption.models.langmuir import Shape, inverse_temperature
from chemwidgets.adsorption.points import PRESSURE, mole_fractions
from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent

_HENRY_ENDS = 0.1  # the load on the sites below which uptake is proportional to partial pressure
_REAL_GAS_BEGINS = 2e6  # Pa
_TRACE = 0.005  # keeps the logit of a pure gas's mole fraction finite
_FURTHEST = 3.5  # in spreads; among other things it keeps a floor of noise under the Cholesky factor

# The median and the spread of each setting's log-normal prior. An input has a length for loading, a length for
# selectivity, and a tilt: the factor by which selectivity's amplitude grows for each unit of it from its middle.
_AMPLITUDES = (0.15, 0.7), (0.4, 0.5)
_INPUTS = {
    "load": ((4.0, 0.6), (7.0, 0.6), (1.0, 0.02)),
    "composition": ((8.0, 0.6), (8.0, 0.6), (1.0, 0.2)),
    "1/T": ((0.6, 0.6), (0.4, 0.6), (8.0, 1.5)),
    "density": ((2.5, 0.6), (1.2, 0.5), (1.0, 0.2)),
    "steps": ((3.0, 0.5), (6.0, 0.6), (1.0, 0.02)),
}
_MIDDLES = {"load": 5.0, "density": 1.0}
_NOISE = (1.0, 0.4), (0.003, 0.8)  # the factor on the stated noise, and the scatter that no error bar accounts for
_NOISE_SPREADS_WITHOUT_ERRORS = (1.5, 1.2)
# On pure isotherms the trend has the broad effects of composition, so what it leaves has finer detail. Its many terms
# can also fit a few results too well, which must not pass for proof that nothing is left, so the priors are firmer.
_FINER_WITH_PURE = _FIRMER_WITH_PURE = 2.0


class Layout(NamedTuple):
    """What the columns of the features are."""

    n_species: int
    has_steps: bool
    rests_on_pure: bool = False

    @property
    def n_contrasts(self) -> int:
        """The ways in which a composition, or selectivity, can change."""
        return max(self.n_species - 1, 1)

    @property
    def inputs(self) -> list[str]:
        return ["load", *["composition"] * self.n_contrasts, "1/T", "density", *["steps"] * self.has_steps]

    @property
    def prior(self) -> Floats:
        loading, selectivity, tilts = zip(*(_INPUTS[name] for name in self.inputs), strict=True)
        prior = np.array([_AMPLITUDES[0], *loading, _AMPLITUDES[1], *selectivity, *tilts, *_NOISE])
        return np.asarray(prior / [1, _FIRMER_WITH_PURE if self.rests_on_pure else 1])

    def parts(self, features: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Inputs (point, input), loading's doubt (point), responses (species, point, contrast) and slopes (species
        and point, parameter)."""
        n_inputs, contrasts = len(self.inputs), self.n_contrasts
        rest = features[:, n_inputs + 1 :].reshape(len(features), self.n_species, -1).transpose(1, 0, 2)
        slopes = rest[..., contrasts:].reshape(self.n_species * len(features), -1)
        return features[:, :n_inputs], features[:, n_inputs], rest[..., :contrasts], slopes


@cache
def _contrasts(n_gases: int) -> Floats:
    """Orthogonal rows, each of which adds up to 0. For two gases it is the first less the second."""
    from scipy.linalg import helmert

    return np.asarray(np.sqrt(2) * helmert(n_gases))


def features(points: Floats, shape: Shape, n_species: int) -> Floats:
    """A row a point: the inputs, loading's doubt, then each species' responses to selectivity and trend's slopes.

    Under Henry's law, uptake over partial pressure depends on temperature alone, so there the other inputs shrink to
    zero and the noisy low-pressure results pool together.
    """
    load, contrasts = shape.load / _HENRY_ENDS, _contrasts(len(shape.adsorbed))
    crowding = load / (1 + load)
    composition = contrasts @ np.log(mole_fractions(points).T + _TRACE) * crowding
    composition *= _FINER_WITH_PURE if shape.rests_on_pure else 1
    density = np.log1p(points[:, PRESSURE] / _REAL_GAS_BEGINS)
    columns = [np.log1p(load), *composition, inverse_temperature(points), density]
    columns += [] if shape.across_steps is None else [shape.across_steps]
    columns.append(np.broadcast_to(shape.loading_doubt, len(points)))
    for gas in range(n_species):
        responses = (contrasts[:, [gas]] - contrasts @ shape.adsorbed) / 2 * crowding * (0.5 + shape.weakness[gas])
        columns += [*responses * shape.mixing_doubt, *shape.slopes[gas] * np.reshape(shape.linear_within, (-1, 1))]
    return np.column_stack(columns)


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
    def __init__(self, layout: Layout, settings: Floats | None = None) -> None:
        self.layout, n_inputs = layout, len(layout.inputs)
        self.middle = np.array([_MIDDLES.get(name, 0.0) for name in layout.inputs])
        self.loading, self.selectivity, self.tilts, (self.noise_factor, self.noise_floor) = np.split(
            layout.prior[:, 0] if settings is None else settings, [n_inputs + 1, 2 * n_inputs + 2, -2]
        )

    def noise(self, stated: Floats) -> Floats:
        """The variance of a result whose error bar alone would give it the variance `stated`."""
        return np.asarray(self.noise_factor**2 * stated + self.noise_floor**2)

    def swings(self, inputs: Floats, responses: Floats) -> Floats:
        """How far each change of selectivity moves each species at each point, as (species and point, contrast)."""
        tilt = np.exp(np.clip((inputs - self.middle) @ np.log(self.tilts), -5, 5))
        return np.asarray(self.selectivity[0] * tilt[:, None] * responses).reshape(-1, responses.shape[-1])

    def __call__(self, first: Floats, second: Floats) -> Floats:
        (inputs, doubt, responses, slopes), (other_inputs, other_doubt, other_responses, other_slopes) = map(
            self.layout.parts, (first, second)
        )
        smooth, rough = (
            shape(squared_distances(inputs / settings[1:], other_inputs / settings[1:]))
            for shape, settings in ((_smooth, self.loading), (_rough, self.selectivity))
        )
        smooth *= self.loading[0] ** 2 * doubt[:, None]
        smooth *= other_doubt
        covariance = np.dot(self.swings(inputs, responses), self.swings(other_inputs, other_responses).T)
        blocks = covariance.reshape(len(responses), len(first), len(responses), len(second))
        blocks *= rough[:, None, :]
        blocks += smooth[:, None, :]
        covariance += slopes @ other_slopes.T
        return np.asarray(covariance)

    def diagonal(self, features: Floats) -> Floats:
        inputs, doubt, responses, slopes = self.layout.parts(features)
        variance = (slopes**2).sum(axis=1) + (self.swings(inputs, responses) ** 2).sum(axis=1)
        return np.asarray(variance.reshape(len(responses), -1) + (self.loading[0] * doubt) ** 2)


@dataclass(frozen=True, eq=False)
class Misfit:
    """What the trend leaves. Residuals and their stated variances are (species, point)."""

    layout: Layout
    features: Floats
    residuals: Floats
    variances: Floats
    allowances: Floats | float = 0.0  # further variance for results that lie on a step


def fit_kernel(misfit: Misfit, *, errors_stated: bool, progress: Progress = silent) -> tuple[MixtureKernel, float]:
    """The kernel with the most probable settings, and minus ln of that probability."""
    n_species, n_points = misfit.residuals.shape
    inputs, doubt, responses, slopes = misfit.layout.parts(misfit.features)
    gaps = ((inputs.T[:, :, None] - inputs.T[:, None, :]) ** 2).reshape(inputs.shape[1], -1)
    linear, stated, doubts = slopes @ slopes.T, misfit.variances.ravel(), np.outer(doubt, doubt).ravel()
    square, blocks = (n_points, n_points), (n_species, n_points, n_species, n_points)
    medians, spreads = misfit.layout.prior.T
    if not errors_stated:
        spreads[-2:] = _NOISE_SPREADS_WITHOUT_ERRORS

    def objective(standard: Floats) -> tuple[float, Floats]:
        progress(0.0, "Fitting the model")
        kernel = MixtureKernel(misfit.layout, medians * np.exp(spreads * standard))
        smooth_rates, rough_rates = kernel.loading[1:] ** -2, kernel.selectivity[1:] ** -2
        smooth_gaps, rough_gaps = smooth_rates @ gaps, rough_rates @ gaps
        smooth, rough = _smooth(smooth_gaps), _rough(rough_gaps)
        swings, size = kernel.swings(inputs, responses), kernel.loading[0] ** 2 * doubts
        swing_pairs = np.dot(swings, swings.T).reshape(blocks)
        covariance = swing_pairs * rough.reshape(square)[:, None] + (size * smooth).reshape(square)[:, None]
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
            *by_swing @ (inputs - kernel.middle),
            2 * kernel.noise_factor**2 * slope.diagonal() @ stated,
            2 * kernel.noise_floor**2 * slope.trace(),
        ]
        return value + float(standard @ standard) / 2, spreads * gradient + standard

    cost, best = minimise(objective, np.zeros(len(spreads)), [(-_FURTHEST, _FURTHEST)] * len(spreads), 1e-4)
    return MixtureKernel(misfit.layout, medians * np.exp(spreads * best)), cost
