"""Which of many arms is best for each person, and what choosing so gains on people whom the model never saw."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent
from chemwidgets.nudging.learners.doubly_robust import estimated_chances
from chemwidgets.nudging.learners.intervals import Estimate, mean
from chemwidgets.nudging.learners.layers import Labels, Layers, Terms, fit_layers
from chemwidgets.nudging.learners.samples import effective_weights, spread_folds
from chemwidgets.nudging.trials.blocks import group_means
from chemwidgets.nudging.trials.trials import Trial

_FOLDS = 5
_PROBE_ROWS = 1000
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class PolicyGain:
    """What giving each person their own best arm gains, out of fold, in the outcome's unit. Positive is wanted.

    Attributes
    ----------
    over_control, over_best_arm : Estimate
        Against giving everyone the control, and against giving everyone the one arm that looked best in the other
        folds. Each has `value`, `std_error`, `low` and `high`.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.compare_arms(nudging.megastudy(), control="none").validate().over_control.low > 0
    True
    """

    over_control: Estimate
    over_best_arm: Estimate


@dataclass(frozen=True, eq=False)
class ArmModel:
    """Each arm's outcome is the sum of a part that all share, one that the nudges share, and one of its own."""

    trial: Trial
    sign: int
    seed: int

    def _effects(self, x: Floats) -> Floats:
        """A row for each person, and a column for each arm, the control first."""
        means = self._fit.means
        return np.asarray(self._scale * self._terms(x) @ (means - means[0]).T)

    def best(self, x: Floats) -> tuple[Integers, Floats]:
        """Each person's best arm, and its effect."""
        effects = self._effects(x)
        arm = np.where(self._seen, self.sign * effects, -np.inf).argmax(axis=1)
        return arm, effects[np.arange(len(x)), arm]

    def gain(self, progress: Progress) -> PolicyGain:
        units, rows = self.trial.design.units, len(self._y)
        if len(np.unique(units)) < 2 * _FOLDS:
            raise InputError(f"Checking a model needs at least {2 * _FOLDS} people, or clusters.")
        fits, personal, single = self._cross_fit(progress), np.empty(rows, np.intp), np.empty(rows, np.intp)
        for fold, fit in enumerate(fits):
            held = np.flatnonzero(self._folds == fold)
            for part in np.array_split(held, 1 + len(held) // _ROWS_AT_ONCE):
                personal[part] = self._choice(fit, self._x[part])
            single[held] = self._choice(fit, self._x.mean(axis=0, keepdims=True))[0]
        # The folds choose for each other, so a fluke that two share counts twice, as far as they follow noise.
        opinions = [self._choice(fit, self._x[:: 1 + rows // _PROBE_ROWS]) for fit in fits]
        instability = min(2 * np.mean([(a != b).mean() for a, b in combinations(opinions, 2)]), 1)
        own, widening = self.outcomes_under(personal), float(np.sqrt(1 + instability))
        gains = (mean(self.sign * (own - self.outcomes_under(other)), units) for other in (0, single))
        return PolicyGain(*(replace(gain, std_error=gain.std_error * widening) for gain in gains))

    def outcomes_under(self, arm: Integers | int) -> Floats:
        """A doubly robust reading of each person's outcome in this arm, less a constant of their own."""
        means = np.array([fit.means for fit in self._cross_fit()])
        predicted = (self._x * means[self._folds, arm]).sum(axis=1)
        return np.asarray(self._scale * (predicted + (self.trial.arm == arm) * (self._y - predicted) / self._chance))

    def _choice(self, fit: Layers, terms: Floats) -> Integers:
        return np.asarray(np.where(self._seen, self.sign * terms @ fit.means.T, -np.inf).argmax(axis=1))

    @cached_property
    def _seen(self) -> Mask:
        return np.bincount(self.trial.arm, minlength=len(self.trial.arm_names)) >= 2

    @cached_property
    def _labels(self) -> list[Labels]:
        return [{}, *({"nudges": True} for _ in self.trial.arm_names[1:])]

    @cached_property
    def _features(self) -> Floats:
        return self.trial.encoder.encode(self.trial.table)

    @cached_property
    def _terms(self) -> Terms:
        return Terms.of(self._features, self._labels)

    @cached_property
    def _x(self) -> Floats:
        return self._terms(self._features)

    @cached_property
    def _scale(self) -> float:
        return float(self.trial.y.std()) or 1.0

    @cached_property
    def _y(self) -> Floats:
        y = self.trial.design.without_block_levels(self.trial.y)
        return np.asarray((y - y.mean()) / self._scale)

    @cached_property
    def _chance(self) -> Floats:
        """Of the arm that each person was in."""
        arm, blocks = self.trial.arm, self.trial.design.blocks
        if self.trial.confounding:
            return estimated_chances(self._features, arm)
        blocks = np.zeros_like(arm) if blocks is None else blocks
        _, cell, sizes = np.unique(blocks * (arm.max() + 1) + arm, return_inverse=True, return_counts=True)
        return np.asarray(sizes[cell] / np.bincount(blocks)[blocks])

    @cached_property
    def _folds(self) -> Integers:
        return spread_folds(self.trial.arm, self.trial.design.units, _FOLDS, self.seed)

    @cached_property
    def _products(self) -> Floats:
        """Sums of products of the terms and the outcome, by fold and arm."""
        arm, columns = self.trial.arm, np.column_stack([self._x, self._y])
        if not self.trial.confounding:  # where the features set the chance, the terms allow for it
            columns *= np.sqrt(effective_weights(1 / self._chance, arm))[:, None]
        cells, arms = self._folds * len(self._labels) + arm, len(self._labels)
        parts = np.split(np.argsort(cells), np.bincount(cells, minlength=_FOLDS * arms).cumsum()[:-1])
        return np.array([columns[part].T @ columns[part] for part in parts]).reshape(
            _FOLDS, arms, *[columns.shape[1]] * 2
        )

    @cached_property
    def _design_effect(self) -> float:
        """How many people of a cluster it takes to say as much as one stranger."""
        clusters = self.trial.design.clusters
        if clusters is None:
            return 1.0
        residuals = self._y - group_means(self._y, self.trial.arm)
        return max(float((np.bincount(clusters, residuals) ** 2).sum() / (residuals @ residuals or 1)), 1)

    def _fitted(self, products: Floats) -> Layers:
        total = products.sum(axis=0)
        slopes, _, rank, _ = np.linalg.lstsq(total[:-1, :-1], total[:-1, -1], rcond=1e-10)
        squares = max(total[-1, -1] - slopes @ total[:-1, -1], 0)
        noise = self._design_effect * (squares + 1) / (max(total[0, 0] - rank, 0) + 1)
        return fit_layers(products[:, :-1, :-1] / noise, products[:, :-1, -1] / noise, self._labels, self._terms.kinds)

    @cached_property
    def _fit(self) -> Layers:
        return self._fitted(self._products.sum(axis=0))

    @cached_property
    def _fold_fits(self) -> dict[int, Layers]:
        return {}

    def _cross_fit(self, progress: Progress = silent) -> list[Layers]:
        for fold in range(_FOLDS):
            if fold not in self._fold_fits:
                progress(fold / _FOLDS, "Fitting the model")
                self._fold_fits[fold] = self._fitted(np.delete(self._products, fold, axis=0).sum(axis=0))
        return [self._fold_fits[fold] for fold in range(_FOLDS)]
