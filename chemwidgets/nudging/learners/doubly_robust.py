"""Doubly robust scores: a noisy reading of each person's effect, whose mean over any group is that group's effect."""

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.threads import one_thread
from chemwidgets.nudging.learners.basis import Basis
from chemwidgets.nudging.learners.samples import Sample, spread_folds
from chemwidgets.nudging.learners.stack import fit_stack

_FOLDS = 5
_LEAST_CHANCE = 0.05  # of an arm's overall share, so that no one person carries the estimate
_CURVE_SCALE = 0.25  # which penalises the curves more than the lines
_MOST_FITTED_ROWS = 50_000
_ROW_WEIGHT = 0.5  # against the penalty: the same as C, which scikit-learn is dropping


def doubly_robust_scores(y: Floats, treated: Mask, outcomes: Floats, propensity: Floats | float) -> Floats:
    """They are unbiased if either the outcomes or the propensity is right."""
    control, nudged = outcomes.T
    return np.asarray(nudged - control + np.where(treated, (y - nudged) / propensity, (control - y) / (1 - propensity)))


def cross_fitted_scores(sample: Sample, seed: int, progress: Progress = silent) -> Floats:
    """The scores, with each person's outcomes predicted by a ridge that never saw them."""
    folds, outcomes = sample.folds(_FOLDS, seed), np.full((len(sample.y), 2), sample.y.mean())
    for fold in np.unique(folds):
        progress(fold / _FOLDS, "Fitting the model")
        held = folds == fold
        if (rest := sample[~held]).units_in_smaller_arm:
            outcomes[held] = fit_stack(rest, seed, ridge_only=True).outcomes(sample.x[held])
    return doubly_robust_scores(sample.y, sample.treated, outcomes, sample.chance)


@one_thread()
def estimated_chances(x: Floats, arm: Integers) -> Floats:
    """Each person's chance of the arm that they were in, by cross-fitted logistic regression on the features."""
    from sklearn.linear_model import LogisticRegression

    basis, shares = Basis.of(x), np.bincount(arm) / len(arm)
    terms = basis.terms(x) * np.where(basis.is_curve, _CURVE_SCALE, 1)
    model, own = LogisticRegression(max_iter=1000), np.empty(len(arm))
    folds, order = spread_folds(arm, np.arange(len(arm)), _FOLDS, 0), np.random.default_rng(0).permutation(len(arm))
    for fold in np.unique(folds):
        held, rest = folds == fold, order[folds[order] != fold][:_MOST_FITTED_ROWS]
        chances = np.tile(shares, (held.sum(), 1))
        chances[:, np.unique(arm[rest])] = model.fit(terms[rest], arm[rest], _ROW_WEIGHT).predict_proba(terms[held])
        own[held] = chances[np.arange(len(chances)), arm[held]]
    return np.asarray(np.clip(own, _LEAST_CHANCE * shares[arm], 1 - _LEAST_CHANCE * (1 - shares[arm])))
