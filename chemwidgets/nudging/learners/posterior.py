"""What a trial leaves open about the conditional effect, from which any learner's predictions get their limits.

Refitting a learner to resampled rows would miss its bias, which is most of its error. So doubly robust scores are
regressed on lines and curves of the features under a Gaussian prior, and a prediction's mean square error is taken
under that posterior: its squared distance from the posterior mean, plus the posterior variance.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.threads import one_thread
from chemwidgets.nudging.learners.basis import Basis
from chemwidgets.nudging.learners.doubly_robust import cross_fitted_scores
from chemwidgets.nudging.learners.intervals import Estimate, mean
from chemwidgets.nudging.learners.samples import Sample

# How far the effect may vary along the lines, and along the curves, in standard deviations of the outcome.
# These are averaged over: the likeliest alone is often 0, which would claim that the effect is known to be constant.
_SPREADS = np.geomspace(0.04, 2, 8)


@dataclass(frozen=True, eq=False)
class EffectPosterior:
    basis: Basis
    centre: Floats  # of the terms
    average: Estimate
    coefficients: Floats
    covariance: Floats

    @classmethod
    @one_thread()
    def of(cls, sample: Sample, seed: int, progress: Progress = silent) -> "EffectPosterior":
        basis, scores = Basis.of(sample.x), cross_fitted_scores(sample, seed, progress)
        terms, average, scale = basis.terms(sample.x), mean(scores, sample.units), float(sample.y.std()) or 1.0
        centre = terms.mean(axis=0)
        terms, centred = terms - centre, (scores - average.value) / scale
        # With clusters, every row counts for as little as it does towards the average.
        design_effect = max(len(scores) * (average.std_error / scale) ** 2 / (centred.var() or 1), 1)
        gram, cross = terms.T @ terms, terms.T @ centred
        noise = design_effect * max(float(centred.var()), 1e-12)
        coefficients, covariance = _averaged_over_priors(gram / noise, cross / noise, basis, np.diag(gram) / len(terms))
        return cls(basis, centre, average, scale * coefficients, scale**2 * covariance)

    def mean(self, x: Floats) -> Floats:
        return self.average.value + (self.basis.terms(x) - self.centre) @ self.coefficients

    def variance(self, x: Floats) -> Floats:
        terms = self.basis.terms(x) - self.centre
        return np.asarray(self.average.std_error**2 + np.maximum(((terms @ self.covariance) * terms).sum(axis=1), 0))


def _averaged_over_priors(gram: Floats, cross: Floats, basis: Basis, term_variances: Floats) -> tuple[Floats, Floats]:
    """The coefficients' mean and covariance, over priors weighted by their marginal likelihood."""
    kind = basis.is_curve
    totals = np.maximum(np.bincount(kind, term_variances, minlength=2), 1e-12)
    means, covariances, log_evidence = [], [], []
    for spreads in product(_SPREADS, repeat=2):
        prior = (np.square(spreads) / totals)[kind]
        precision = gram + np.diag(1 / prior)
        covariances.append(np.linalg.inv(precision))
        means.append(covariances[-1] @ cross)
        log_evidence.append((cross @ means[-1] - np.linalg.slogdet(precision)[1] - np.log(prior).sum()) / 2)
    weights = np.exp(np.array(log_evidence) - max(log_evidence))
    weights /= weights.sum()
    overall = weights @ np.array(means)
    apart = np.array(means) - overall
    return overall, sum(map(np.multiply, weights, covariances)) + (weights * apart.T) @ apart
