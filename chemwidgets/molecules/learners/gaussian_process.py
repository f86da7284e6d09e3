"""The default for up to ten thousand molecules: a Gaussian process around a fitted Hückel model.

The Hückel model is linearised at its fit and made one of the kernels. The process therefore refits its parameters
too, and its leave-one-out errors allow for them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.threads import one_thread
from chemwidgets.molecules.arrays import Sparse
from chemwidgets.molecules.chemistry import orbital_features as descriptions
from chemwidgets.molecules.chemistry.features import Molecules
from chemwidgets.molecules.chemistry.fragments import DotProducts, Similarity, fingerprints
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.learners.huckel_fit import (
    FINE_STEPS,
    N_OUTER_WEIGHTS,
    ROUGH_ROWS,
    ROUGH_STEPS,
    FittedHuckel,
    refine,
    textbook_huckel,
)

_COLUMNS = 2**20
_LINEAR = ("jacobian", "perturbations", "densities", "composition")  # the inputs with a dot-product kernel
_ROWS_AT_ONCE = 256
_TUNING_ROWS, _TUNING_STEPS, _TRIAL_STEPS = 2_000, 12, 7
_FEWEST_TO_JUDGE = 100  # held-out molecules; fewer can miss the rare large errors of an overfitted model
_FIRST_VARIANCE = 0.02  # of the standardised target, for each kernel and for the noise
_LEAST_NOISE = 1e-4  # of the kernel's diagonal, well above the rounding of single precision


@dataclass(frozen=True, eq=False)
class _Inputs:
    """All that the kernels need of some molecules."""

    mean: Floats  # the linearised Hückel model, with every correction at zero
    levels: Floats
    jacobian: Sparse
    perturbations: Sparse
    densities: Sparse
    composition: Sparse
    fingerprints: Sparse

    @classmethod
    def of(cls, graphs: Graphs, huckel: FittedHuckel) -> "_Inputs":
        def matrix(entries: descriptions.Entries) -> Sparse:
            places = entries.rows.astype(np.int32), (entries.keys % _COLUMNS).astype(np.int32)
            return sparse.csr_array((entries.weights.astype(np.float32), places), shape=(len(graphs), _COLUMNS))

        solution = huckel.solve(graphs)
        jacobian = solution.jacobian[:, :-N_OUTER_WEIGHTS]
        return cls(
            solution.prediction - jacobian @ huckel.weights[:-N_OUTER_WEIGHTS],
            descriptions.levels(solution),
            jacobian.astype(np.float32),
            matrix(descriptions.perturbations(graphs, solution)),
            matrix(descriptions.densities(graphs, solution, radius=1)),
            matrix(descriptions.composition(graphs)),
            fingerprints(graphs),
        )

    def __getitem__(self, rows: slice) -> "_Inputs":
        return _Inputs(**{name: values[rows] for name, values in vars(self).items()})

    def blocks(self) -> Iterator[tuple[slice, "_Inputs"]]:
        for start in range(0, len(self.mean), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            yield rows, self[rows] if len(self.mean) > _ROWS_AT_ONCE else self


def _squared_lengths(matrix: Sparse) -> Floats:
    return np.asarray((matrix * matrix).sum(axis=1), np.float32)


class _Kernels:
    """Each kernel between any molecules and the `known` ones."""

    def __init__(self, known: _Inputs) -> None:
        self._products = {name: DotProducts(getattr(known, name)) for name in _LINEAR}
        self._scales = {name: _squared_lengths(getattr(known, name)).mean() + 1e-3 for name in _LINEAR}
        self._similarity = Similarity(known.fingerprints)
        self._density_lengths = _squared_lengths(known.densities) / self._scales["densities"]
        self._centre, self._width = known.levels.mean(axis=0), 3 * known.levels.std(axis=0) + 0.01
        self._levels = self._placed(known)

    def _placed(self, inputs: _Inputs) -> Floats:
        return np.asarray((inputs.levels - self._centre) / self._width, np.float32)

    def _linear(self, name: str, inputs: _Inputs) -> Floats:
        return np.asarray(self._products[name](getattr(inputs, name)) / self._scales[name])

    def _curved(self, inputs: _Inputs, densities: Floats) -> list[Floats]:
        levels, known = self._placed(inputs), self._levels
        like_levels = np.exp(2 * levels @ known.T - (levels**2).sum(axis=1)[:, None] - (known**2).sum(axis=1))
        lengths = _squared_lengths(inputs.densities) / self._scales["densities"]
        like_orbitals = np.exp(2 * densities - lengths[:, None] - self._density_lengths)
        like_fragments = self._similarity(inputs.fingerprints)
        return [like_fragments, like_levels, like_levels * like_fragments, like_levels * like_orbitals]

    def __call__(self, inputs: _Inputs) -> list[Floats]:
        linear = {name: self._linear(name, inputs) for name in _LINEAR}
        return [*linear.values(), *self._curved(inputs, linear["densities"])]

    def weighted(self, variances: Floats, weights: Floats) -> Callable[[_Inputs], Floats]:
        """`combined(inputs) @ weights`, with the linear kernels summed over the known molecules beforehand."""
        slopes = {
            name: self._products[name].summed(weights * variance / self._scales[name])
            for name, variance in zip(_LINEAR, variances, strict=False)
        }
        return partial(self._weighted, slopes, variances[len(_LINEAR) :].tolist(), weights)

    def _weighted(
        self, slopes: dict[str, DotProducts], variances: list[float], weights: Floats, inputs: _Inputs
    ) -> Floats:
        curved = self._curved(inputs, self._linear("densities", inputs))
        total = sum(variance * kernel for variance, kernel in zip(variances, curved, strict=True)) @ weights
        return np.asarray(total + sum(slope(getattr(inputs, name))[:, 0] for name, slope in slopes.items()))

    def combined(self, inputs: _Inputs, variances: Floats) -> Floats:
        total = np.zeros((len(inputs.mean), len(self._levels)), np.float32)
        for variance, kernel in zip(variances.tolist(), self(inputs), strict=True):
            total += variance * kernel
        return total


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """Predicts standardised values."""

    huckel: FittedHuckel
    known: Graphs
    variances: Floats  # of each kernel
    weights: Floats  # of each known molecule

    @cached_property
    def _correction(self) -> Callable[[_Inputs], Floats]:
        return _Kernels(_Inputs.of(self.known, self.huckel)).weighted(self.variances, self.weights)

    def predict(self, molecules: Molecules) -> Floats:
        inputs = _Inputs.of(molecules.graphs, self.huckel)
        predictions: Floats = inputs.mean + self.weights.sum()  # the constant kernel's part
        for rows, block in inputs.blocks():
            predictions[rows] += self._correction(block)
        return predictions


@one_thread()
def choose_huckel(graphs: Graphs, values: Floats, *, progress: Progress = silent) -> FittedHuckel:
    """Fitted parameters, if a small process around them beats one around the textbook's on rows held out.

    Fitting them to a target that has little to do with the orbitals would only learn its noise.
    """
    textbook = textbook_huckel(graphs, values)
    n_tried = min(len(values), ROUGH_ROWS * 4 // 3)
    n_fitted = n_tried * 3 // 4
    if n_tried - n_fitted < _FEWEST_TO_JUDGE:
        return textbook
    tried = graphs.take(np.arange(n_tried))
    rough = refine(
        textbook, tried.take(np.arange(n_fitted)), values[:n_fitted], ROUGH_STEPS, progress=stage(progress, 0, 0.2)
    )

    def squared_errors(huckel: FittedHuckel, progress: Progress) -> Floats:
        inputs = _Inputs.of(tried, huckel)
        known, residuals = inputs[:n_fitted], values[:n_tried] - inputs.mean
        kernels = _Kernels(known)
        variances, _, weights = _tune(kernels(known), residuals[:n_fitted], _TRIAL_STEPS, progress)
        return np.square((kernels.combined(inputs[n_fitted:], variances) + 1) @ weights - residuals[n_fitted:])

    gains = squared_errors(textbook, stage(progress, 0.2, 0.3)) - squared_errors(rough, stage(progress, 0.3, 0.4))
    if gains.mean() <= gains.std() / np.sqrt(len(gains)):  # within a standard error of none
        return textbook
    return refine(rough, graphs, values, FINE_STEPS, progress=stage(progress, 0.4, 1))


def fit_gaussian_process(
    graphs: Graphs, values: Floats, *, progress: Progress = silent
) -> tuple[GaussianProcess, Floats]:
    """Fit to standardised values of distinct molecules in random order. Also returns the leave-one-out predictions."""
    from scipy.linalg import cho_solve, cholesky, lapack

    huckel = choose_huckel(graphs, values, progress=stage(progress, 0, 0.4))
    inputs = _Inputs.of(graphs, huckel)
    residuals = values - inputs.mean
    sample = inputs[:_TUNING_ROWS]
    variances, noise, _ = _tune(
        _Kernels(sample)(sample), residuals[:_TUNING_ROWS], _TUNING_STEPS, stage(progress, 0.4, 0.5)
    )

    kernels, covariance = _Kernels(inputs), np.empty((len(values), len(values)))
    for rows, block in inputs.blocks():
        progress(0.5 + 0.25 * rows.start / len(values), "Comparing molecules")
        covariance[rows] = kernels.combined(block, variances) + 1
    covariance.flat[:: len(values) + 1] += noise + _LEAST_NOISE * covariance.diagonal()
    progress(0.75, "Fitting the Gaussian process")
    factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)  # transposed to avoid a copy
    weights = cho_solve((factor, True), residuals, check_finite=False)
    progress(0.88, "Leaving out each molecule")
    inverse_factor, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    left_out = values - weights / np.einsum("ij,ij->j", inverse_factor, inverse_factor)
    process = GaussianProcess(huckel, graphs, variances, weights)
    vars(process)["_correction"] = kernels.weighted(variances, weights)  # else each worker would make the kernels again
    return process, left_out


@one_thread()
def _tune(kernels: list[Floats], residuals: Floats, steps: int, progress: Progress) -> tuple[Floats, float, Floats]:
    """The variances of the kernels and of the noise, and the molecules' weights.

    The variances maximise the marginal likelihood, by MacKay's fixed point.
    """
    from scipy.linalg import cholesky, lapack

    stacked = np.array([*kernels, np.eye(len(residuals))], dtype=float)
    variances = np.full(len(stacked), _FIRST_VARIANCE)
    variances[0] = max(residuals.var(), _FIRST_VARIANCE)
    for step in range(steps):
        progress(step / steps, "Weighing the kernels")
        covariance = np.tensordot(variances, stacked, 1) + 1
        covariance.flat[:: len(residuals) + 1] *= 1 + _LEAST_NOISE
        half, _ = lapack.dpotri(cholesky(covariance, check_finite=False))
        inverse = half + np.triu(half, 1).T
        weights = inverse @ residuals
        explained, expected = stacked @ weights @ weights, np.tensordot(stacked, inverse, 2)
        if step < steps - 1:
            variances *= np.clip(explained / np.maximum(expected, 1e-12), 0.2, 5)
    return variances[:-1], float(variances[-1]), weights
