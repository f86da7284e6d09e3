"""The default learner: three models of each arm's outcome, weighted by their out-of-fold error."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.threads import one_thread
from chemwidgets.nudging.learners.basis import Basis
from chemwidgets.nudging.learners.ridge import Moments, Ridge, fit_ridge
from chemwidgets.nudging.learners.samples import Sample, row_blocks

MEMBERS = ("ridge", "ARD", "ridge with boosted residuals")
_FOLDS = 4
_FEWEST_UNITS = 10  # in each arm; with fewer, the ridge stands alone
_MOST_BOOSTED_ROWS = 50_000
_WEIGHT_STEPS = 20
_TRUST_IN_RIDGE = 25  # the log-likelihood that the other members must gain to take its place


@dataclass(frozen=True, eq=False)
class Stack:
    """`weights` has a row for each of `MEMBERS`, and a column for control and for treated."""

    basis: Basis
    centre: float
    scale: float
    members: "_Members"
    weights: Floats

    @one_thread()
    def outcomes(self, x: Floats) -> Floats:
        """The expected outcome of each person: a column for control, and one for treated."""
        blocks = (self.members.predict(x[rows], self.basis.terms(x[rows])) for rows in row_blocks(len(x)))
        blended = np.vstack([np.einsum("mra,ma->ra", each, self.weights) for each in blocks])
        return np.asarray(self.centre + self.scale * blended)

    def __call__(self, x: Floats) -> Floats:
        return np.diff(self.outcomes(x))[:, 0]


@dataclass(frozen=True, eq=False)
class _Members:
    ridge: Ridge
    ard: Ridge | None = None
    booster: Any = None

    def predict(self, x: Floats, terms: Floats) -> Floats:
        """By member, row and arm."""
        ridge = self.ridge.predict(terms)
        predictions = [ridge] if self.ard is None else [ridge, self.ard.predict(terms)]
        if self.booster is not None:
            inputs = np.vstack([_booster_inputs(x, ridge, np.full(len(x), arm)) for arm in (False, True)])
            predictions.append(ridge + self.booster.predict(inputs).reshape(2, -1).T)
        return np.array(predictions)


@one_thread()
def fit_stack(sample: Sample, seed: int, progress: Progress = silent, *, ridge_only: bool = False) -> Stack:
    basis, centre, scale = Basis.of(sample.x), float(sample.y.mean()), float(sample.y.std()) or 1.0
    progress(0.0, "Fitting the model")
    x, treated, terms, y = sample.x, sample.treated, basis.terms(sample.x), (sample.y - centre) / scale
    moments = Moments.of(terms, y, treated, sample.weights)
    if ridge_only or not x.shape[1] or sample.units_in_smaller_arm < _FEWEST_UNITS:
        return Stack(basis, centre, scale, _Members(_joint_ridge(moments, basis)), np.ones((1, 2)))

    def fit(rows: Mask, moments: Moments) -> _Members:
        ridge = _joint_ridge(moments, basis)
        booster = _boost(replace(sample, y=y)[rows], ridge.predict(terms)[rows], seed)
        return _Members(ridge, _ard(moments, basis), booster)

    folds, errors = sample.folds(_FOLDS, seed), np.empty((len(MEMBERS), len(y)))
    for fold in range(_FOLDS):
        progress(fold / (_FOLDS + 1), "Fitting the model")
        held = folds == fold
        members = fit(~held, moments.without(Moments.of(terms[held], y[held], treated[held], sample[held].weights)))
        errors[:, held] = _own_arm(members.predict(x[held], terms[held]), treated[held]) - y[held]
    progress(_FOLDS / (_FOLDS + 1), "Fitting the model")
    weights = np.column_stack([_weights(errors[:, arm]) for arm in (~treated, treated)])
    return Stack(basis, centre, scale, fit(np.ones(len(y), bool), moments), weights)


def _joint_ridge(moments: Moments, basis: Basis) -> Ridge:
    """One set of penalties for all the lines, and one for all the curves."""
    return fit_ridge(moments, basis.is_curve, caution=np.where(basis.is_curve, 1.5, 1))


def _ard(moments: Moments, basis: Basis) -> Ridge:
    """Penalties for each feature, which suits an outcome that few features drive."""
    return fit_ridge(moments, 2 * basis.feature + basis.is_curve, caution=np.where(basis.is_curve, 3.0, 2))


def _own_arm(predictions: Floats, treated: Mask) -> Floats:
    return np.where(treated, predictions[..., 1], predictions[..., 0])


def _booster_inputs(x: Floats, ridge: Floats, treated: Mask) -> Floats:
    """With the ridge's own prediction among them, trees can bend it, as a yes/no or skewed outcome needs."""
    return np.column_stack([x, treated, _own_arm(ridge, treated)])


def _boost(sample: Sample, ridge: Floats, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor

    rows = np.random.default_rng(seed).permutation(len(sample.y))[:_MOST_BOOSTED_ROWS]
    booster = HistGradientBoostingRegressor(
        max_iter=40,
        learning_rate=0.15,
        max_depth=4,
        max_leaf_nodes=6,
        min_samples_leaf=10,
        max_bins=63,
        early_stopping=False,
        random_state=seed % 2**32,
    )
    inputs, residuals = _booster_inputs(sample.x, ridge, sample.treated), sample.y - _own_arm(ridge, sample.treated)
    return booster.fit(inputs[rows], residuals[rows], None if sample.weights is None else sample.weights[rows])


def _weights(errors: Floats) -> Floats:
    """The posterior mean of the weights, given each member's out-of-fold errors.

    Least squares would follow the noise, differently in each arm, and all of that would land in the effect.
    """
    steps = range(_WEIGHT_STEPS + 1)
    grid = np.array([(_WEIGHT_STEPS - a - b, a, b) for a in steps for b in steps[: len(steps) - a]]) / _WEIGHT_STEPS
    squares = np.einsum("gm,mn,gn->g", grid, errors @ errors.T, grid) + 1e-12
    log_posterior = _TRUST_IN_RIDGE * grid[:, 0] - errors.shape[1] / 2 * np.log(squares)
    return np.asarray(np.average(grid, axis=0, weights=np.exp(log_posterior - log_posterior.max())))
