"""The default model: a Langmuir trend, and one Gaussian process, over both species, on what the trend leaves.

It is a function of the results alone, with no memory of earlier fits, so a campaign resumes and rewinds exactly.
"""

from dataclasses import dataclass, replace

import numpy as np

from chemwidgets.adsorption.models.gaussian_process import GaussianProcess
from chemwidgets.adsorption.models.langmuir import Trend, fit_trend
from chemwidgets.adsorption.models.mixture_kernel import Misfit, MixtureKernel, features, fit_kernel, pore_filling
from chemwidgets.adsorption.models.noise import as_gaussian, count_quanta, fit_noise_law
from chemwidgets.adsorption.points import Measurements, Posterior, mole_fractions
from chemwidgets.common.arrays import Floats

NEGLIGIBLE = 3e-6  # of the largest uptake seen: below this, relative error fades out of the score
_UNKNOWN = 1e8  # the variance of a missing uptake
_OUTLYING = 3.0  # standard deviations
_CAUTION_POINTS = 8
_TRUST = 10  # the kernel's own spread counts as this many left-out points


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
        return Misfit(features(self.points, shape, len(known)), residuals, variances)


def tune(results: Measurements) -> Tuning:
    scales = np.nan_to_num(results.uptakes).max(axis=0)
    evidence = _ScaledResults(results, scales)
    trend = fit_trend(results.points, evidence.uptakes, evidence.quanta)
    misfit, stated = evidence.about(trend), bool((evidence.errors > 0).any(axis=1).all())
    kernel = fit_kernel(misfit, errors_stated=stated)
    allowances = _allowances(_process(kernel, misfit))
    if allowances.any():
        kernel = fit_kernel(replace(misfit, allowances=allowances), errors_stated=stated)
    return Tuning(scales, trend, kernel)


def _process(kernel: MixtureKernel, misfit: Misfit) -> GaussianProcess:
    noise = kernel.noise(misfit.variances) + misfit.allowances
    return GaussianProcess(kernel, misfit.features, misfit.residuals.ravel(), noise.ravel())


def _allowances(process: GaussianProcess) -> Floats:
    """Further variance for results far from what the others imply.

    They lie on a step that the kernel cannot follow. Left alone, a few of them would pass for noise everywhere.
    """
    errors, variances = process.left_out()
    return np.maximum(errors**2 - _OUTLYING**2 * variances, 0)


class Surrogate:
    def __init__(self, results: Measurements, tuning: Tuning) -> None:
        self._scales, self._trend, self._kernel = tuning.scales, tuning.trend, tuning.kernel
        evidence = _ScaledResults(results, self._scales)
        misfit = evidence.about(self._trend)
        self._laws = [
            fit_noise_law(*pair, pore_filling(misfit.features))
            for pair in zip(evidence.uptakes, evidence.errors, strict=True)
        ]
        self._process = _process(self._kernel, misfit)
        if (allowances := _allowances(self._process)).any():
            self._process = _process(self._kernel, replace(misfit, allowances=allowances))

        # Settings fitted to few points flatter them, so bands start wide; then each species' misses set its own.
        self._caution = 1 + _CAUTION_POINTS / len(results)
        informative = misfit.variances < 1
        errors, variances = self._process.left_out()
        squares = (informative * errors**2 / variances).sum(axis=1, keepdims=True)
        self._calibration = np.sqrt((_TRUST + squares) / (_TRUST + informative.sum(axis=1, keepdims=True)))

    def posterior(self, points: Floats) -> Posterior:
        shape = self._trend(points)
        described = features(points, shape, len(self._scales))
        residual, variance = self._process.predict(described)
        uptake = np.exp(np.minimum(shape.log_uptake[: len(residual)] + residual, 30))
        spread = self._caution * self._calibration * np.sqrt(variance)
        stated = np.array([law(each, pore_filling(described)) for law, each in zip(self._laws, uptake, strict=True)])
        scatter = np.sqrt(np.log1p(self._calibration**2 * self._kernel.noise(stated)))
        plausible = uptake * np.exp(np.minimum(spread, 10))
        present = mole_fractions(points)[:, : len(uptake)] > 0
        relevance = (plausible / (plausible + NEGLIGIBLE)).T * present
        return Posterior(uptake.T * self._scales * present, spread.T, scatter.T, relevance)

    def covariance(self, points: Floats) -> Floats:
        return self._process.covariance(features(points, self._trend(points), len(self._scales)))
