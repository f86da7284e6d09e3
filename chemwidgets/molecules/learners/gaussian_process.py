"""The default for up to ten thousand molecules: a Gaussian process on orbitals, fragments and descriptors.

The Hückel model is linearised at its fit and made one of the kernels. The process therefore refits its parameters
too, and its held-out errors allow for them.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.threads import one_thread
from chemwidgets.molecules.chemistry.conditions import Conditions
from chemwidgets.molecules.chemistry.descriptors import descriptor_names
from chemwidgets.molecules.chemistry.features import GENERAL, Molecules
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.learners.huckel_fit import (
    FINE_STEPS,
    ROUGH_ROWS,
    ROUGH_STEPS,
    FittedHuckel,
    effort,
    refine,
    textbook_huckel,
)
from chemwidgets.molecules.learners.kernels import Inputs, Kernels
from chemwidgets.molecules.learners.linear_algebra import in_threads
from chemwidgets.molecules.learners.posterior import Observations, Tuned, blocks_of, condition_on, factorise, tune
from chemwidgets.molecules.logarithms import is_likelier_as_logarithm, spans_decades

_TUNING_ROWS, _TUNING_STEPS, _TRIAL_STEPS = 1_500, 6, 3
_SMALL_ROWS = 600
_ROWS_FOR_FAVOURING, _DRAWN_IN, _CAUTIOUS_STEPS = 400, 0.5, 2
_TELLING = 0.3  # the share of the variance that textbook orbitals must explain for a search to refit them
_ROWS_FOR_ORBITALS = 3_000  # the linearised model is then refitted to all the rows, as a kernel
_FEWEST_TO_JUDGE = 100  # held-out molecules; fewer can miss the rare large errors of an overfitted model
_MOST_EFFORT = 100_000  # for fitting Hückel parameters, which solves every molecule a dozen times
_FEWEST_OF_A_LEVEL, _LEVEL_PENALTY = 8, 10.0
_DECISIVE = 0.9  # the share of the variance that fitted orbitals must predict alone for descriptors to be left out


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """Predicts standardised values. `known`, `descriptors` and `conditions` describe its training rows."""

    huckel: FittedHuckel
    trend: float  # 1 if the Hückel model is the prior mean, and 0 if it acts only through kernels
    known: Graphs
    descriptors: Floats
    descriptor_names: Any
    conditions: Conditions
    effects: Floats  # of each column of their matrix, on the average molecule
    variances: Floats  # of each kernel
    weights: Floats  # of each known row
    noise: Floats  # the variance of each; a file of 0.1.0 has none

    @property
    def features(self) -> tuple[str, ...]:
        return (GENERAL,) if len(self.descriptor_names) else ()

    @property
    def title(self) -> str:
        beside = " and RDKit's descriptors" * bool(self.features)
        return f"a Gaussian process around {self.huckel.title}{beside}"

    @cached_property
    def kernels(self) -> Kernels:
        known = replace(Inputs.of(self.known, self.huckel), descriptors=self.descriptors)
        return Kernels(_under(known, self.conditions, self.effects), self.descriptor_names)

    def _inputs(self, molecules: Molecules) -> Inputs:
        return _inputs(molecules, self.huckel, self.descriptor_names, self.effects)

    def predict(self, molecules: Molecules) -> Floats:
        inputs, kernels = self._inputs(molecules), self.kernels
        parts = in_threads(lambda rows: kernels.combined(inputs[rows], self.variances) @ self.weights, inputs.blocks())
        return np.asarray(self.trend * inputs.mean + np.concatenate(parts))

    def favouring(self, sign: int, progress: Progress = silent) -> "GaussianProcess":
        """A process of few rows, refitted to find the highest values, or for -1 the lowest. Any other stays as it is.

        If the orbitals tell something of the target, their parameters take two cautious steps. That ranks candidates
        better, but would flatter held-out errors, so training leaves it out. Otherwise the unwanted half of the values
        is drawn in towards the median, so that the rows teach what sets good molecules apart.
        """
        if self.trend or not 0 < len(self.noise) <= _ROWS_FOR_FAVOURING:
            return self
        kernels, process = self.kernels.stack(stage(progress, 0, 0.2)), self
        values = self.variances @ (kernels @ self.weights) + self.weights.sum() + self.noise * self.weights
        is_orbital = np.var(self.kernels.known.mean - values) < (1 - _TELLING) * values.var()
        if is_orbital and effort(self.known).sum() <= _MOST_EFFORT:
            huckel = refine(self.huckel, self.known, values, _CAUTIOUS_STEPS, progress=stage(progress, 0.2, 0.5))
            process = replace(self, huckel=huckel, trend=1.0)
            kernels, values = process.kernels.stack(stage(progress, 0.5, 0.7)), values - process.kernels.known.mean
        else:
            values = values + sign * _DRAWN_IN * np.maximum(sign * (np.median(values) - values), 0)
        seen = Observations(values, np.zeros(len(values), int), values, self.noise - self.noise.min())
        tuned = tune(kernels, seen, _TUNING_STEPS, stage(progress, 0.7, 1))
        return replace(process, variances=tuned.variances, weights=tuned.weights, noise=tuned.noise + seen.extra)

    def covariance(self, molecules: Molecules, progress: Progress = silent) -> Floats:
        """Among these molecules' true values, given the training rows. It factorises their covariance again."""
        inputs, kernels = self._inputs(molecules), self.kernels
        blocks = blocks_of(np.arange(len(self.weights)))
        factor = factorise(partial(kernels.strips, self.variances, blocks), blocks, self.noise, stage(progress, 0, 0.8))

        def explained(rows: slice) -> Floats:
            return factor.forward(kernels.combined(inputs[rows], self.variances).T)

        known = np.hstack(in_threads(explained, inputs.blocks(), stage(progress, 0.8, 1), "Comparing candidates"))
        prior = Kernels(inputs, self.descriptor_names, kernels.known).combined(inputs, self.variances)
        return np.asarray(prior - known.T.astype(float) @ known)


def descriptors_named(molecules: Molecules, names: Any) -> Floats:
    """A column for each of these descriptors, of which there may be none."""
    if not len(names):
        return np.zeros((len(molecules), 0), np.float32)
    place = {name: column for column, name in enumerate(descriptor_names())}
    if lacking := [name for name in names if name not in place]:
        raise InputError(f"This model needs {listing(lacking, 3)}, which this RDKit lacks. Train it again.")
    return np.asarray(molecules.features[GENERAL].toarray()[:, [place[name] for name in names]])


def _inputs(
    molecules: Molecules, huckel: FittedHuckel, names: Any, effects: Floats, progress: Progress = silent
) -> Inputs:
    inputs = replace(Inputs.of(molecules.graphs, huckel, progress), descriptors=descriptors_named(molecules, names))
    return _under(inputs, molecules.conditions, effects)


def _under(inputs: Inputs, conditions: Conditions, effects: Floats) -> Inputs:
    shifts = conditions.matrix(len(inputs)) @ effects[1:] + effects[0]
    return replace(inputs, conditions=conditions, effects=shifts.astype(np.float32))


def _average_effects(molecules: Molecules, values: Floats) -> Floats:
    """A constant, and a slope for each column of the conditions, from the shifts within each structure.

    For solvents this is an empirical scale of polarity. It is standardised.
    """
    matrix = molecules.conditions.matrix(len(values)).astype(float)
    is_level = np.isin(matrix, (0, 1)).all(axis=0)
    matrix[:, is_level & (matrix.sum(axis=0) < _FEWEST_OF_A_LEVEL)] = 0  # its effect would give its own rows away
    both = pd.DataFrame(np.column_stack([values, matrix]))
    within = (both - both.groupby(molecules.parents).transform("mean")).to_numpy()
    penalties = np.diag(np.where(is_level, _LEVEL_PENALTY, 1.0))
    slopes = np.linalg.solve(within[:, 1:].T @ within[:, 1:] + penalties, within[:, 1:].T @ within[:, 0])
    shifts = matrix @ slopes
    return np.asarray(np.r_[-shifts.mean(), slopes] / (shifts.std() + 1e-6))


@one_thread()
def choose_huckel(graphs: Graphs, values: Floats, *, progress: Progress = silent) -> tuple[FittedHuckel, bool]:
    """Fitted parameters, if a small process around them beats one around the textbook's on rows held out.

    Fitting them to a target that has little to do with the orbitals would only learn its noise.
    Also returns whether the fitted model alone predicts nearly all of the held-out rows' variance.
    """
    textbook = textbook_huckel(graphs, values, stage(progress, 0, 0))
    n_tried = min(len(values), ROUGH_ROWS * 4 // 3)
    n_fitted = n_tried * 3 // 4
    if n_tried - n_fitted < _FEWEST_TO_JUDGE or effort(graphs).sum() > _MOST_EFFORT:
        return textbook, False
    tried, unseen = graphs.take(np.arange(n_tried)), values[n_fitted:n_tried]
    rough = refine(
        textbook, tried.take(np.arange(n_fitted)), values[:n_fitted], ROUGH_STEPS, progress=stage(progress, 0, 0.3)
    )

    def squared_errors(huckel: FittedHuckel, progress: Progress) -> Floats:
        inputs = Inputs.of(tried, huckel, stage(progress, 0, 0.3))
        kernels, residuals = Kernels(inputs[:n_fitted]), values[:n_tried] - inputs.mean
        seen = Observations.of(residuals[:n_fitted], np.zeros(n_fitted, int))
        tuned = tune(kernels.stack(stage(progress, 0.3, 0.5)), seen, _TRIAL_STEPS, stage(progress, 0.5, 1))
        return np.square(kernels.combined(inputs[n_fitted:], tuned.variances) @ tuned.weights - residuals[n_fitted:])

    alone = Inputs.of(tried.take(np.arange(n_fitted, n_tried)), rough, stage(progress, 0.3, 0.3))
    misses = alone.mean + alone.jacobian @ rough.weights[: alone.jacobian.shape[1]] - unseen
    is_decisive = bool(np.mean(misses**2) < (1 - _DECISIVE) * unseen.var())
    if not is_decisive:
        gains = squared_errors(textbook, stage(progress, 0.3, 0.4)) - squared_errors(rough, stage(progress, 0.4, 0.5))
        if gains.mean() <= gains.std() / np.sqrt(len(gains)):  # within a standard error of none
            return textbook, False
    return refine(rough, graphs, values, FINE_STEPS, progress=stage(progress, 0.5, 1)), is_decisive


def _small_process(molecules: Molecules, values: Floats, sides: Integers, progress: Progress) -> Tuned:
    """A quick fit to standardised values, with no descriptors or fitted orbitals."""
    huckel, effects = textbook_huckel(molecules.graphs, values), _average_effects(molecules, values)
    kernels = Kernels(_inputs(molecules, huckel, (), effects, stage(progress, 0, 0.2))).stack(stage(progress, 0.2, 0.4))
    return tune(kernels, Observations.of(values, sides), _TRIAL_STEPS, stage(progress, 0.4, 1))


def filled(molecules: Molecules, values: Floats, sides: Integers, progress: Progress = silent) -> Floats:
    """The values, with each bound replaced by what a small process expects past it, for models that take no bounds."""
    if not sides.any():
        return values
    centre, spread = values.mean(), values.std() or 1.0
    standard, found = (values - centre) / spread, values.copy()
    parts = np.array_split(np.random.default_rng(0).permutation(len(values)), -(-len(values) // _SMALL_ROWS))
    for at, rows in enumerate(part for part in parts if sides[part].any()):
        share = stage(progress, at / len(parts), (at + 1) / len(parts))
        tuned = _small_process(molecules.take(rows), standard[rows], sides[rows], share)
        found[rows] = np.where(sides[rows] == 0, values[rows], centre + spread * tuned.filled)
    return found


def suits_logarithm(molecules: Molecules, values: Floats, sides: Integers, progress: Progress = silent) -> bool:
    """Whether the values span decades, and a small process predicts them clearly better through their logarithm.

    It judges for every kind of model, so that those which are compared on one table share a scale.
    """
    if not spans_decades(values):
        return False
    rows = np.argsort(molecules.parents, kind="stable")[:_SMALL_ROWS]  # hashes, so a random sample of structures
    some, held_out = molecules.take(rows), []
    for at, own in enumerate((values[rows], np.log(values[rows]))):
        centre, spread = own.mean(), own.std() or 1.0
        tuned = _small_process(some, (own - centre) / spread, sides[rows], stage(progress, at / 2, (at + 1) / 2))
        held_out.append(centre + spread * tuned.left_out)
    return is_likelier_as_logarithm(values[rows], sides[rows], *held_out)


@one_thread()
def fit_gaussian_process(
    molecules: Molecules, values: Floats, sides: Integers, groups: Integers, *, progress: Progress = silent
) -> tuple[GaussianProcess, Floats]:
    """Fit to standardised values or bounds. The rows of each of the `groups` are together, and those in random order.

    Also returns predictions made without each row's group: of many rows, only for some, and NaN for the rest.
    """
    rough = filled(molecules, values, sides, stage(progress, 0, 0.05))
    typical, effects = np.bincount(groups, rough) / np.bincount(groups), _average_effects(molecules, rough)
    one_of_each = molecules.graphs.take(np.flatnonzero(np.diff(groups, prepend=-1))[:_ROWS_FOR_ORBITALS])
    huckel, is_decisive = choose_huckel(one_of_each, typical[:_ROWS_FOR_ORBITALS], progress=stage(progress, 0.05, 0.35))
    names = np.array([] if is_decisive else descriptor_names(), str)
    molecules = molecules.with_features([GENERAL] * bool(len(names)), stage(progress, 0.35, 0.55))
    inputs, trend = _inputs(molecules, huckel, names, effects, stage(progress, 0.55, 0.6)), float(huckel.is_corrected)
    has_series = bool(molecules.conditions) and len(typical) < len(values)
    seen = Observations.of(values - trend * inputs.mean, sides, groups if has_series else None)

    sample = Kernels(inputs[:_TUNING_ROWS], names)
    tuned = tune(
        sample.stack(stage(progress, 0.6, 0.62)), seen[:_TUNING_ROWS], _TUNING_STEPS, stage(progress, 0.62, 0.7)
    )
    kernels = sample if len(values) <= _TUNING_ROWS else Kernels(inputs, names)
    strips_of = partial(kernels.strips, tuned.variances, blocks_of(groups))
    weights, noise, left_out = condition_on(strips_of, seen, groups, tuned.noise, stage(progress, 0.7, 1))
    known = molecules.graphs, inputs.descriptors, names, molecules.conditions, effects
    process = GaussianProcess(huckel, trend, *known, tuned.variances, weights, noise)
    vars(process)["kernels"] = kernels  # else each worker would make them again
    return process, trend * inputs.mean + left_out
