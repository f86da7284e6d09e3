"""How a simulated uptake scatters. Small uptakes are counts of rare molecules, so a zero is a bound, not a value."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.adsorption.points import Floats

SCATTER_PER_ERROR = 0.4  # a first guess, which is fitted: error bars are mostly 95% intervals of five blocks
_USUAL_DETECTION = 1e-7  # of the largest uptake, where no error bar says otherwise
_FINEST_DETECTION = 1e-12
_KNEES = np.geomspace(1e-9, 1e2, 45)[:, None]
_MEAN_OVER_GEOMETRIC = 1.31  # for a variance that is estimated from five blocks
_TREND_DOUBT = 0.5  # in ln uptake


@dataclass(frozen=True)
class NoiseLaw:
    """Relative variance against uptake: `plateau + quantum / uptake`."""

    plateau: float
    quantum: float
    detection: float  # the uptake of about one count
    stated: bool  # whether it comes from error bars

    def __call__(self, uptake: Floats) -> Floats:
        return self.plateau + self.quantum / np.maximum(uptake, 1e-100)

    def quanta(self, uptakes: Floats, errors: Floats) -> Floats:
        """Variance over uptake for each result: by its own error bar if it has one, else by this law."""
        with np.errstate(divide="ignore", invalid="ignore"):
            own = np.where(errors > 0, (SCATTER_PER_ERROR * errors) ** 2 / uptakes, self(uptakes) * uptakes)
        return np.where(uptakes == 0, self.detection, np.maximum(own, _FINEST_DETECTION))


def fit_noise_law(uptakes: Floats, errors: Floats) -> NoiseLaw:
    """The law that one species' error bars follow. Both arrays are fractions of the largest uptake."""
    smallest = max(float(uptakes[uptakes > 0].min(initial=1)), _FINEST_DETECTION)
    stated = (uptakes > 0) & (errors > 0)
    if not stated.any():
        detection = min(smallest, _USUAL_DETECTION)
        return NoiseLaw(0.0, detection, detection, stated=False)
    uptakes = uptakes[stated]
    variances = np.maximum(SCATTER_PER_ERROR * errors[stated] / uptakes, 1e-9) ** 2
    ratios = variances / (1 + _KNEES / uptakes)
    best = np.argmin(np.log(ratios).var(axis=1) + 1e-3 * np.log(_KNEES[:, 0] / 0.01) ** 2)
    plateau = _MEAN_OVER_GEOMETRIC * float(np.exp(np.log(ratios[best]).mean()))
    detection = max(min(smallest, float((variances * uptakes).min())), _FINEST_DETECTION)
    return NoiseLaw(plateau, plateau * float(_KNEES[best, 0]), detection, stated=True)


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
