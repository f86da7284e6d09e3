"""The default model: a trend, and one Gaussian process, over all species, on what the trend leaves.

It is a function of the results alone, with no memory of earlier fits, so a campaign resumes and rewinds exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chemwidgets.adsorption.models.gaussian_process import GaussianProcess, Prior
from chemwidgets.adsorption.models.ideal_trend import IdealTrend
from chemwidgets.adsorption.models.langmuir import LangmuirTrend, Trend, fit_trend
from chemwidgets.adsorption.models.mixture_kernel import (
    Layout,
    Misfit,
    MixtureKernel,
    features,
    fit_kernel,
    pore_filling,
)
from chemwidgets.adsorption.models.noise import NoiseLaw, as_gaussian, count_quanta, fit_noise_law
from chemwidgets.adsorption.models.rough_patches import PatchedKernel
from chemwidgets.adsorption.models.steps import SteppedTrend, with_another_step
from chemwidgets.adsorption.points import Measurements, Posterior, mole_fractions
from chemwidgets.adsorption.pure.isotherms import Isotherm
from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent

NEGLIGIBLE = 3e-6  # of the largest uptake seen: below this, relative error fades out of the score
_UNKNOWN = 1e8  # the variance of a missing uptake
_OUTLYING = 3.0  # standard deviations
_LEAST_JUMP, _PRECISE = 0.05, 0.1  # in ln uptake; a noisier result than the second cannot show a jump
_CAUTION_POINTS = 8
_LEAST_CAUTION_WITH_PURE = 1.5
_TRUST = 10  # the kernel's own spread counts as this many left-out points
_MOST_STEPS = 3
_STEPS_TRIED = 3
_WORTH_TRYING = 2.0  # gains in ln evidence
_PRICE_OF_A_STEP = 2.0  # for each gas
_STEP_MISFIT = 0.04
_LEAST_STEEPNESS = 2.5


@dataclass(frozen=True, eq=False)
class PureGases:
    """Each species' isotherm or None, what 1 mol/kg of each is in the campaign's unit, and its usual temperature."""

    isotherms: Sequence[Isotherm | None]
    per_mole: Floats
    temperature: float

    @property
    def largest(self) -> Floats:
        moles = [max(curve.largest for curve in each.curves) if each else 0 for each in self.isotherms]
        return np.asarray(self.per_mole * moles)


@dataclass(frozen=True, eq=False)
class Tuning:
    """What is slow to fit and slow to change."""

    scales: Floats
    trend: Trend
    kernel: MixtureKernel


class _ScaledResults:
    """Results as fractions of each species' scale, so that nothing depends on the unit of uptake."""

    def __init__(self, results: Measurements, scales: Floats) -> None:
        divisors = np.where(scales > 1e-100, scales, 1)
        # Single precision drops the last bits, in which the same results in two units differ.
        self.uptakes, self.errors = (
            np.minimum(values / divisors, 1e9).T.astype(np.float32).astype(float)
            for values in (results.uptakes, results.errors)
        )
        self.points = results.points
        self.quanta = np.array(list(map(count_quanta, self.uptakes, self.errors)))

    def about(self, trend: Trend) -> Misfit:
        shape, known = trend(self.points), np.isfinite(self.uptakes)
        log_trend = shape.log_uptake[: len(known)]
        residuals, variances = np.zeros(known.shape), np.full(known.shape, _UNKNOWN)
        values, variances[known] = as_gaussian(self.uptakes[known], self.quanta[known], log_trend[known])
        residuals[known] = values - log_trend[known]
        layout = Layout(len(known), shape.across_steps is not None, shape.rests_on_pure)
        return Misfit(layout, features(self.points, shape, len(known)), residuals, variances)

    def best_kernel(self, misfit: Misfit, progress: Progress) -> tuple[MixtureKernel, float]:
        return fit_kernel(misfit, errors_stated=bool((self.errors > 0).any(axis=1).all()), progress=progress)


def tune(results: Measurements, pure: PureGases | None = None, progress: Progress = silent) -> Tuning:
    scales = np.nan_to_num(results.uptakes).max(axis=0, initial=0)
    trend: Trend = LangmuirTrend.of(len(scales))
    if pure is not None:
        scales = np.where(pure.largest > 0, pure.largest, np.where(scales > 0, scales, pure.per_mole))
        trend = IdealTrend.of(pure.isotherms, pure.per_mole / scales, pure.temperature)
        if not len(results):
            return Tuning(scales, trend, MixtureKernel(Layout(len(scales), False, all(pure.isotherms))))
    evidence = _ScaledResults(results, scales)
    trend = fit_trend(trend, results.points, evidence.uptakes, evidence.quanta, progress=progress)[0]
    kernel, cost = evidence.best_kernel(evidence.about(trend), progress)
    if isinstance(trend, LangmuirTrend):
        trend, kernel = _with_steps(evidence, trend, kernel, cost, progress)
    misfit = evidence.about(trend)
    allowances = _allowances(_process(kernel, misfit))
    if allowances.any():
        kernel = evidence.best_kernel(replace(misfit, allowances=allowances), progress)[0]
    return Tuning(scales, trend, kernel)


def _with_steps(
    evidence: _ScaledResults,
    trend: LangmuirTrend | SteppedTrend,
    kernel: MixtureKernel,
    cost: float,
    progress: Progress,
) -> tuple[Trend, MixtureKernel]:
    """Add steps for as long as each makes the results clearly more probable."""
    n_species = len(evidence.uptakes)
    for _ in range(_MOST_STEPS):
        misfit = evidence.about(trend)
        starts = with_another_step(trend, evidence.points, _process(kernel, misfit), _STEPS_TRIED)
        is_far_off = (misfit.residuals**2 > _STEP_MISFIT**2 + 9 * misfit.variances).any() and n_species == 1
        fits = [
            fit_trend(start, evidence.points, evidence.uptakes, evidence.quanta, _STEP_MISFIT, progress)
            for gain, start in starts
            if gain > _WORTH_TRYING or is_far_off
        ]
        if not fits:
            break
        stepped = min(fits, key=lambda fit: fit[1])[0]
        if stepped.steepnesses.min() < _LEAST_STEEPNESS:
            break
        its_kernel, its_cost = evidence.best_kernel(evidence.about(stepped), progress)
        strain = (stepped.parameters @ stepped.parameters - trend.parameters @ trend.parameters) / 2
        if its_cost + strain + _PRICE_OF_A_STEP * n_species > cost:
            break
        trend, kernel, cost = stepped, its_kernel, its_cost
    return trend, kernel


def _process(kernel: MixtureKernel, misfit: Misfit, patched: PatchedKernel | None = None) -> GaussianProcess:
    noise = kernel.noise(misfit.variances) + misfit.allowances
    described = patched.extended(misfit.features, patched.points) if patched else misfit.features
    return GaussianProcess(patched or kernel, described, misfit.residuals.ravel(), noise.ravel())


def _allowances(process: GaussianProcess) -> Floats:
    """Further variance for results far from what the others imply.

    They lie on a step that the kernel cannot follow. Left alone, a few of them would pass for noise everywhere.
    """
    errors, variances = process.left_out()
    return np.maximum(errors**2 - _OUTLYING**2 * variances, 0)


class Surrogate:
    def __init__(self, results: Measurements, tuning: Tuning) -> None:
        self._scales, self.trend, self._kernel = tuning.scales, tuning.trend, tuning.kernel
        self._process: GaussianProcess | Prior = Prior(self._kernel)
        self._patched: PatchedKernel | None = None
        self._laws = [NoiseLaw(0.0, 0.0)] * len(self._scales)
        self._caution, self._calibration = 1.0, np.ones((len(self._scales), 1))
        if len(results):
            self._learn(results)

    def _learn(self, results: Measurements) -> None:
        evidence = _ScaledResults(results, self._scales)
        misfit = evidence.about(self.trend)
        self._laws = [
            fit_noise_law(*pair, pore_filling(misfit.features))
            for pair in zip(evidence.uptakes, evidence.errors, strict=True)
        ]
        process = _process(self._kernel, misfit)
        allowances, precise = _allowances(process), misfit.variances < _PRECISE**2
        if len(self._scales) > 1 and (allowances[precise] > _LEAST_JUMP**2).any():  # a pure gas's is a step
            self._patched = PatchedKernel(self._kernel, results.points, np.sqrt(allowances), precise)
            process = _process(self._kernel, misfit, self._patched)
            allowances = _allowances(process)
        if allowances.any():
            process = _process(self._kernel, replace(misfit, allowances=allowances), self._patched)
        self._process = process

        # Settings fitted to few points flatter them, so bands start wide; then each species' misses set its own.
        has_pure = misfit.layout.rests_on_pure
        self._caution = 1 + _CAUTION_POINTS / (len(results) + _CAUTION_POINTS * has_pure)
        informative = misfit.variances < 1
        errors, variances = process.left_out()
        squares = (informative * errors**2 / variances).sum(axis=1, keepdims=True)
        self._calibration = np.sqrt((_TRUST + squares) / (_TRUST + informative.sum(axis=1, keepdims=True)))
        if has_pure:  # points go to where IAST is worst, so small misses there do not vouch for the rest of the grid
            self._caution, self._calibration = max(self._caution, _LEAST_CAUTION_WITH_PURE), self._calibration.clip(1)

    @property
    def n_steps(self) -> int:
        """Those of the trend, and one more if the results show a jump that it does not have."""
        return (len(self.trend.means) if isinstance(self.trend, SteppedTrend) else 0) + (self._patched is not None)

    def posterior(self, points: Floats) -> Posterior:
        shape = self.trend(points)
        described = features(points, shape, len(self._scales))
        residual, variance = self._process.predict(self._extended(described, points))
        uptake = np.exp(np.minimum(shape.log_uptake[: len(residual)] + residual, 30))
        spread = self._caution * self._calibration * np.sqrt(variance)
        stated = np.array([law(each, pore_filling(described)) for law, each in zip(self._laws, uptake, strict=True)])
        scatter = np.sqrt(np.log1p(self._calibration**2 * self._kernel.noise(stated)))
        plausible = uptake * np.exp(np.minimum(spread, 10))
        present = mole_fractions(points)[:, : len(uptake)] > 0
        relevance = (plausible / (plausible + NEGLIGIBLE)).T * present
        return Posterior(uptake.T * self._scales * present, spread.T, scatter.T, relevance)

    def covariance(self, points: Floats) -> Floats:
        """Of ln uptake, for every species at every point, before the widening that `posterior` gives its spreads."""
        return self._process.covariance(self._extended(features(points, self.trend(points), len(self._scales)), points))

    def _extended(self, described: Floats, points: Floats) -> Floats:
        return self._patched.extended(described, points) if self._patched else described
