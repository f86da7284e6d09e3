"""How a simulated uptake scatters. Small uptakes are counts of rare molecules, so a zero is a bound, not a value."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.adsorption.points import Measurements
from chemwidgets.common.arrays import Floats

SCATTER_PER_ERROR = 0.4  # a first guess, which is fitted: error bars are mostly 95% intervals of five blocks
_USUAL_DETECTION = 1e-7  # of the largest uptake, where no error bar says otherwise
_FINEST_DETECTION = 1e-12
_KNEES = np.geomspace(1e-9, 1e2, 45)[:, None]
_MEAN_OVER_GEOMETRIC = 1.31  # for a variance that is estimated from five blocks
_GROWTH_RIDGE = 10.0
_TREND_DOUBT = 0.5  # in ln uptake


def _variances(uptakes: Floats, errors: Floats) -> Floats:
    """Relative variances by the error bars. NaN where there is no uptake or no bar."""
    stated = (uptakes > 0) & (errors > 0)
    return np.where(stated, np.maximum(SCATTER_PER_ERROR * errors / np.where(stated, uptakes, 1), 1e-9) ** 2, np.nan)


def _detection(uptakes: Floats, errors: Floats) -> float:
    """The uptake of about one count: no more than the least that was seen, or than the error bars imply."""
    implied = (_variances(uptakes, errors) * uptakes)[(uptakes > 0) & (errors > 0)]
    least = min(uptakes[uptakes > 0].min(initial=1), implied.min() if len(implied) else _USUAL_DETECTION)
    return max(float(least), _FINEST_DETECTION)


@dataclass(frozen=True)
class NoiseLaw:
    """The relative variance of a result that is still to come.

    It is `plateau + quantum / uptake`, and grows with pore_filling, since molecules are hard to insert into full pores.
    """

    plateau: float
    quantum: float
    growth: float = 0.0

    def __call__(self, uptake: Floats, pore_filling: Floats | float) -> Floats:
        crowding = np.exp(np.clip(self.growth * pore_filling, -30, 30))
        return np.asarray((self.plateau + self.quantum / np.maximum(uptake, 1e-100)) * crowding)


def fit_noise_law(uptakes: Floats, errors: Floats, pore_filling: Floats) -> NoiseLaw:
    """The law that one species' error bars follow. Uptakes and errors are fractions of the largest uptake."""
    variances = _variances(uptakes, errors)
    stated = np.isfinite(variances)
    if not stated.any():
        return NoiseLaw(0.0, _detection(uptakes, errors))
    # For each knee, a ridge regression on pore_filling of what the knee leaves.
    logs, pore_filling = np.log(variances[stated] / (1 + _KNEES / uptakes[stated])), pore_filling[stated]
    centred = pore_filling - pore_filling.mean()
    growths = logs @ centred / (centred @ centred + _GROWTH_RIDGE)
    levels = logs - np.outer(growths, pore_filling)
    best = np.argmin(levels.var(axis=1) + 1e-3 * np.log(_KNEES[:, 0] / 0.01) ** 2)
    plateau = _MEAN_OVER_GEOMETRIC * float(np.exp(levels[best].mean()))
    return NoiseLaw(plateau, plateau * float(_KNEES[best, 0]), float(growths[best]))


def shown_scatter(results: Measurements) -> Floats:
    """For each species, the mean relative scatter in % that error bars or repeated points show, with no model."""
    _, place, counts = np.unique(np.nan_to_num(results.points), axis=0, return_inverse=True, return_counts=True)
    place, shown = place.ravel(), []
    for uptakes, errors in zip(results.uptakes.T, results.errors.T, strict=True):
        means = (np.bincount(place, uptakes) / counts)[place]
        repeated, stated = (counts[place] > 1) & (means > 0), (uptakes > 0) & (errors > 0)
        by_repeats = np.sqrt(2) * np.abs(uptakes[repeated] / means[repeated] - 1)
        by_bars = np.minimum(errors[stated] / uptakes[stated], 1)
        shown.append(max(each.mean() if len(each) else 0.0 for each in (by_repeats, by_bars)))
    return np.asarray(100 * np.array(shown))


def count_quanta(uptakes: Floats, errors: Floats) -> Floats:
    """Variance over uptake for each result of one species: by its own error bar, or else by those of the others."""
    usual = fit_noise_law(uptakes, errors, np.zeros(len(uptakes)))(uptakes, 0.0)
    variances = _variances(uptakes, errors)
    quanta = np.where(np.isnan(variances), usual, variances) * uptakes
    return np.where(uptakes == 0, _detection(uptakes, errors), np.maximum(quanta, _FINEST_DETECTION))


def as_gaussian(uptakes: Floats, quanta: Floats, log_trend: Floats) -> tuple[Floats, Floats]:
    """Each result as a value of ln uptake with a variance, by Laplace's approximation to a Poisson count.

    With many counts these are its logarithm and its relative variance. A zero pulls down a trend that expected
    several counts, and says next to nothing where the trend expected none.
    """
    from scipy.special import wrightomega

    counts, doubt = uptakes / quanta, _TREND_DOUBT**2
    likeliest = np.maximum(wrightomega(log_trend + np.log(doubt / quanta) + doubt * counts) / doubt, 1e-100)
    shift = np.clip(counts / likeliest - 1, -1, 1e6)
    return np.log(likeliest * quanta) + shift, 1 / np.maximum(likeliest, 1e-6)
