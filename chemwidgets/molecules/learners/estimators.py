"""The table of scikit-learn's models, and the matrix of features that they are given."""

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError
from chemwidgets.common.parallel import run_in_process
from chemwidgets.common.progress import Progress
from chemwidgets.molecules.arrays import Sparse
from chemwidgets.molecules.chemistry.features import FEATURES, Molecules

FRAGMENT = "fragment "  # and then its column among the Morgan counts
MOST_COLUMNS = 2_048  # of each set of features
MOST_DENSE_CELLS = 250_000_000
_QUICK_CELLS = 500_000  # a fit to fewer ends sooner than a process, which could be cancelled, would start
_QUICK_LINEAR_CELLS = 25_000_000
_ROWS_AT_ONCE = 5_000


def _sklearn(path: str, *arguments: Any, **options: Any) -> Any:
    module, name = path.split(".")
    return getattr(import_module(f"sklearn.{module}"), name)(*arguments, **options)


def _on_standard_values(estimator: Any) -> Any:
    return _sklearn(
        "compose.TransformedTargetRegressor", estimator, transformer=_sklearn("preprocessing.StandardScaler")
    )


def _gaussian_process(seed: int) -> Any:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    kernel = kernels.ConstantKernel() * kernels.RBF(10.0) + kernels.WhiteKernel(0.1)
    return GaussianProcessRegressor(kernel, normalize_y=True, random_state=seed)


@dataclass(frozen=True)
class ModelKind:
    """`make` takes a seed. `l1_share` marks a penalised model, and is the part of its penalty that is the lasso's."""

    title: str
    make: Callable[[int], Any]
    l1_share: float | None = None
    is_linear: bool = False
    most_rows: int | None = None  # past this it would take many minutes, so it is given a random sample


def _linear(title: str, name: str, l1_share: float | None = None, **options: Any) -> ModelKind:
    options["copy_X"] = False  # the matrix is made for this one fit, and is the largest thing in memory
    return ModelKind(title, lambda seed: _sklearn(f"linear_model.{name}", **options), l1_share, is_linear=True)


def own_model(estimator: Any) -> ModelKind:
    """The user's estimator, which is copied for each fit."""
    from sklearn.base import clone

    return ModelKind(type(estimator).__name__, lambda seed: clone(estimator, safe=False))


MODELS = {
    "linear": _linear("Linear regression", "LinearRegression"),
    "ridge": _linear("Ridge", "Ridge", 0.0),
    "lasso": _linear("Lasso", "Lasso", 1.0, precompute=True),
    "elastic net": _linear("Elastic net", "ElasticNet", 0.5, l1_ratio=0.5, precompute=True),
    "bayesian linear": _linear("Bayesian linear", "BayesianRidge"),
    "random forest": ModelKind(
        "Random forest", lambda seed: _sklearn("ensemble.RandomForestRegressor", random_state=seed)
    ),
    "bagged trees": ModelKind(
        "Bagged trees", lambda seed: _sklearn("ensemble.BaggingRegressor", n_estimators=30, random_state=seed)
    ),
    "boosted trees": ModelKind(
        "Boosted trees",
        lambda seed: _sklearn("ensemble.HistGradientBoostingRegressor", max_iter=300, random_state=seed),
    ),
    "neural network": ModelKind(
        "Neural network",
        lambda seed: _on_standard_values(
            _sklearn("neural_network.MLPRegressor", hidden_layer_sizes=(128, 64), alpha=0.01, random_state=seed)
        ),
    ),
    "support vectors": ModelKind(
        "Support vectors", lambda seed: _on_standard_values(_sklearn("svm.SVR", C=10, epsilon=0.05)), most_rows=8_000
    ),
    "gaussian process": ModelKind("Gaussian process", _gaussian_process, most_rows=2_000),
}
"""scikit-learn's models that `train` and `evaluate` take by name, such as 'ridge' and 'random forest'."""


@dataclass(frozen=True, eq=False)
class Columns:
    """The features that vary among the training molecules, and how each is scaled."""

    chosen: dict[str, Integers]
    centres: Floats
    widths: Floats
    conditions: Sequence[str] = ()  # the headings of their columns, which come last

    @classmethod
    def of(cls, molecules: Molecules, features: Collection[str]) -> "Columns":
        chosen, centres, widths = {}, [], []
        for name in features:
            matrix = molecules.features[name]
            used, uses = np.unique(matrix.indices, return_counts=True)
            common = np.sort(used[np.argsort(-uses, kind="stable")[:MOST_COLUMNS]])
            kept = matrix[:, common].astype(float)
            mean = kept.mean(axis=0)
            spread = np.sqrt(np.maximum((kept * kept).mean(axis=0) - mean**2, 0))
            varies = spread > 1e-5 * (1 + np.abs(mean))
            chosen[name] = common[varies]
            centres.append(mean[varies] * FEATURES[name].standardised)
            widths.append(spread[varies] ** FEATURES[name].standardised)
        if not any(map(len, chosen.values())):
            raise InputError("None of these features differs between the training molecules. Add another set.")
        headings = molecules.conditions.headings
        count = len(headings)
        return cls(
            chosen, np.concatenate([*centres, np.zeros(count)]), np.concatenate([*widths, np.ones(count)]), headings
        )

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def names(self) -> list[str]:
        return [
            FEATURES[name].names[column] if FEATURES[name].listed else f"{FRAGMENT}{column}"
            for name, columns in self.chosen.items()
            for column in columns
        ] + list(self.conditions)

    def unscaled(self, molecules: Molecules) -> Sparse:
        parts = [molecules.features[name][:, columns] for name, columns in self.chosen.items()]
        if self.conditions:
            parts.append(sparse.csr_array(molecules.conditions.matrix(len(molecules))))
        return sparse.hstack(parts, format="csr", dtype=float)

    def scaled(self, unscaled: Sparse) -> Floats:
        if unscaled.shape[0] * len(self) > MOST_DENSE_CELLS:
            raise InputError(
                f"{unscaled.shape[0]:,} molecules by {len(self):,} features is past the limit of "
                f"{MOST_DENSE_CELLS:,} cells for scikit-learn's models. Use fewer of either, or the default model."
            )
        matrix: Floats = unscaled.toarray()
        matrix -= self.centres
        matrix /= self.widths
        return matrix


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    columns: Columns
    estimator: Any

    def predict(self, molecules: Molecules) -> Floats:
        matrix = self.columns.unscaled(molecules)
        blocks = (matrix[start : start + _ROWS_AT_ONCE] for start in range(0, len(molecules), _ROWS_AT_ONCE))
        return np.concatenate([self._scores(self.columns.scaled(block)) for block in blocks])

    def _scores(self, matrix: Floats) -> Floats:
        """A classifier of the user's own says more with its probabilities than with its answers."""
        if hasattr(self.estimator, "predict_proba") and np.array_equal(getattr(self.estimator, "classes_", ()), (0, 1)):
            return np.asarray(self.estimator.predict_proba(matrix)[:, 1])
        return np.ravel(self.estimator.predict(matrix))


def fit_estimator(
    kind: ModelKind, estimator: Any, molecules: Molecules, values: Floats, features: Collection[str], progress: Progress
) -> FittedEstimator:
    columns = Columns.of(molecules, features)
    work = partial(_fit, estimator, columns, columns.unscaled(molecules), values)
    progress(0.0, "Fitting")
    cells = len(values) * (max(len(values), len(columns)) if kind.most_rows else len(columns))
    is_quick = cells < (_QUICK_LINEAR_CELLS if kind.is_linear else _QUICK_CELLS)
    return FittedEstimator(columns, work() if is_quick else run_in_process(work, progress=progress, message="Fitting"))


def _fit(estimator: Any, columns: Columns, unscaled: Sparse, values: Floats) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    # A fit that stops early is still scored honestly, on molecules that it has not seen.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(columns.scaled(unscaled), values)
    return estimator
