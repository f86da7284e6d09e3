"""Scoring models on molecules that they have not seen."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import annotate
from chemwidgets.molecules.analysis.splits import SplitKind, folds_of
from chemwidgets.molecules.io.labelled import MIN_TRAINING_ROWS, Dataset, require_enough
from chemwidgets.molecules.learners.penalties import LinearPath, validated_path
from chemwidgets.molecules.learners.recipes import BASELINES, DEFAULT, Recipe
from chemwidgets.molecules.training import train
from chemwidgets.molecules.wording import amount

Features = str | Collection[str] | None
_CURVE_POINTS, _CURVE_SPAN = 5, 16


def rmse(predicted: Any, true: Any) -> float:
    """The root mean squared error, by which the practical is scored."""
    return float(np.sqrt(np.mean((np.asarray(predicted, float) - np.asarray(true, float)) ** 2)))


def _with_unit(table: pd.DataFrame, unit: str, *columns: str) -> pd.DataFrame:
    return annotate(table, units=dict.fromkeys(columns, unit) if unit else {})


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Printable):
    """Predictions for the `test` molecules. Only the default gives a `coverage`: the share inside its intervals."""

    title: str
    test: Dataset
    predictions: Floats
    coverage: float | None = None

    plot = Plots("chemwidgets.molecules.plots", "parity", "miss", residuals="evaluation_residuals")

    @property
    def caption(self) -> Caption:
        return self.test.caption.adding(f"Model: {self.title}", f"Tested on {len(self.test):,} molecules")

    @property
    def errors(self) -> Floats:
        return self.predictions - self.test.values

    @property
    def rmse(self) -> float:
        return rmse(self.predictions, self.test.values)

    @property
    def r2(self) -> float:
        variance = float(self.test.values.var())
        return 1 - self.rmse**2 / variance if variance else float("nan")

    @property
    def table(self) -> pd.DataFrame:
        """`smiles`, `true`, `predicted` and `error`, the worst miss first, by the user's identifiers or rows."""
        test = self.test
        columns = {"smiles": test.smiles, "true": test.values, "predicted": self.predictions, "error": self.errors}
        table = test.names.heading(columns)
        return _with_unit(table.iloc[np.argsort(-np.abs(self.errors), kind="stable")], test.unit, *list(columns)[1:])

    def _sections(self) -> list[Section]:
        score = f"RMSE {amount(self.rmse, self.test.unit)}"
        covered = [] if self.coverage is None else [f"The 95% intervals cover {self.coverage:.1%}."]
        return [self.title, f"{score} and R² {self.r2:.3f} on {len(self.test):,} test molecules.", *covered]


def evaluate(
    training: Dataset,
    test: Dataset,
    *,
    model: Any = DEFAULT,
    features: Features = None,
    penalty: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Fit to `training`, as `train` would, and predict `test`."""
    recipe = Recipe.checked(model, features, penalty, seed)
    if recipe.is_default:
        trained = train(training, seed=seed, progress=progress)
        found = trained.predictor.of_molecules(test.molecules)
        coverage = float(np.mean((found["low"] <= test.values) & (test.values <= found["high"])))
        return Evaluation(f"{recipe.title}, {trained.method}", test, found["prediction"].to_numpy(), coverage)
    require_enough(len(training), training.left_out)
    training, test = (data.with_features(recipe.features, progress=stage(progress, 0, 0)) for data in (training, test))
    recipe = recipe.with_penalty_chosen(training, progress=stage(progress, 0, 0.5))
    learner = recipe.fit(training, progress=stage(progress, 0.5, 1))
    return Evaluation(recipe.title_for(len(training)), test, learner.predict(test.molecules))


def baselines(training: Dataset, test: Dataset, *, seed: int = 0, progress: Progress = silent) -> dict[str, Evaluation]:
    """The practical's "linear" and "random forest" baselines, on its 256 bits."""
    training, test = (data.with_features(["bits"], progress=stage(progress, 0, 0)) for data in (training, test))
    return {
        name: evaluate(
            training, test, model=name, features="bits", seed=seed, progress=stage(progress, k / 2, k / 2 + 0.5)
        )
        for k, name in enumerate(BASELINES)
    }


def cross_validate(
    data: Dataset,
    *,
    folds: int = 5,
    by: SplitKind = "random",
    model: Any = DEFAULT,
    features: Features = None,
    penalty: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Predict each fold from the others. Any penalty that is not given is chosen anew inside each."""
    recipe = Recipe.checked(model, features, penalty, seed)
    data = data.with_features(recipe.features, progress=stage(progress, 0, 0))
    predictions, covered = np.empty(len(data)), []
    for k, (fitted, tested) in enumerate(folds_of(data.molecules.graphs, folds, by, seed)):
        part = stage(progress, k / folds, (k + 1) / folds)
        result = evaluate(data.take(fitted), data.take(tested), **vars(recipe), progress=part)
        predictions[tested] = result.predictions
        covered += [] if result.coverage is None else [result.coverage * len(tested) / len(data)]
    return Evaluation(f"{recipe.title}, {folds}-fold cross-validation", data, predictions, sum(covered) or None)


class LearningCurve(pd.DataFrame):
    """A table that has a figure and a caption. Any table that is made from it is a plain one."""

    _metadata = ["caption"]  # noqa: RUF012 (so that pandas keeps it as an attribute)
    caption: Caption
    plot = Plots("chemwidgets.molecules.plots", "learning_curve")  # type: ignore[assignment]


def learning_curve(
    training: Dataset,
    test: Dataset,
    *,
    sizes: Collection[int] | None = None,
    model: Any = DEFAULT,
    features: Features = None,
    penalty: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> LearningCurve:
    """Test `rmse`, by the number of training `molecules`. Each sample contains the smaller ones."""
    recipe = Recipe.checked(model, features, penalty, seed)
    require_enough(len(training), training.left_out)
    training, test = (data.with_features(recipe.features, progress=stage(progress, 0, 0)) for data in (training, test))
    if sizes is None:
        smallest = min(max(len(training) / _CURVE_SPAN, 2 * MIN_TRAINING_ROWS), len(training))
        sizes = np.geomspace(smallest, len(training), _CURVE_POINTS).round().astype(int).tolist()
    sizes = sorted(set(sizes))
    if not sizes or sizes[0] < MIN_TRAINING_ROWS or sizes[-1] > len(training):
        raise InputError(
            f"The sizes must lie between {MIN_TRAINING_ROWS} and the {len(training):,} training molecules."
        )
    order, edges = np.random.default_rng(seed).permutation(len(training)), np.cumsum([0, *sizes]) / sum(sizes)
    errors = [
        evaluate(
            training.take(np.sort(order[:size])), test, **vars(recipe), progress=stage(progress, *edges[k : k + 2])
        ).rmse
        for k, size in enumerate(sizes)
    ]
    table = _with_unit(pd.DataFrame({"rmse": errors}, pd.Index(sizes, name="molecules")), test.unit, "rmse")
    curve = LearningCurve(table)
    curve.attrs = table.attrs
    curve.caption = test.caption.adding(f"Model: {recipe.title}", f"Tested on {len(test):,} molecules")
    return curve


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyPath(Printable):
    """A penalised model at each of a range of penalties."""

    recipe: Recipe
    path: LinearPath
    training: Dataset
    test: Dataset
    cross_validated: Floats

    plot = Plots("chemwidgets.molecules.plots", errors="penalty_errors", weights="penalty_weights")

    @property
    def caption(self) -> Caption:
        sizes = f"Fitted to {len(self.training):,} molecules, and tested on {len(self.test):,}"
        return self.test.caption.adding(f"Model: {self.recipe.title}", sizes)

    @property
    def penalties(self) -> Floats:
        return self.path.penalties

    @property
    def best_penalty(self) -> float:
        """By cross-validation on the training molecules; the test molecules have no say."""
        return float(self.penalties[self.cross_validated.argmin()])

    def nearest(self, penalty: float | None) -> float:
        """The closest penalty on the path; for None, the best."""
        return float(self.penalties[self._step(penalty)])

    def _step(self, penalty: float | None) -> int:
        return int(np.abs(np.log(self.penalties / (penalty or self.best_penalty))).argmin())

    @cached_property
    def _test_predictions(self) -> Floats:
        return self.path.predict(self.test.molecules)

    def at(self, penalty: float | None = None) -> Evaluation:
        title = replace(self.recipe, penalty=self.nearest(penalty)).title
        return Evaluation(title, self.test, self._test_predictions[:, self._step(penalty)])

    @cached_property
    def table(self) -> pd.DataFrame:
        """By penalty: the `training`, `cross-validated` and `test` RMSE, and how many weights are `nonzero`."""

        def errors(predictions: Floats, data: Dataset) -> Floats:
            return np.asarray(np.sqrt(np.mean((predictions - data.values[:, None]) ** 2, axis=0)))

        columns = {
            "training": errors(self.path.predict(self.training.molecules), self.training),
            "cross-validated": self.cross_validated,
            "test": errors(self._test_predictions, self.test),
        }
        table = pd.DataFrame(columns, pd.Index(self.penalties, name="penalty"))
        return _with_unit(table.assign(nonzero=np.count_nonzero(self.path.weights, axis=0)), self.test.unit, *columns)

    @property
    def weights(self) -> pd.DataFrame:
        """A row a penalty, a column a feature. Descriptors and Hückel levels are in standard deviations."""
        return pd.DataFrame(self.path.weights.T, pd.Index(self.penalties, name="penalty"), self.path.columns.names)

    def _sections(self) -> list[Section]:
        return [
            self.recipe.title,
            f"Cross-validation chooses a penalty of {figures(self.best_penalty)}.",
            self.table.iloc[::4],
        ]


def penalty_path(
    training: Dataset,
    test: Dataset,
    *,
    model: str = "ridge",
    features: Features = None,
    seed: int = 0,
    progress: Progress = silent,
) -> PenaltyPath:
    """Fit "ridge", "lasso" or "elastic net" at every penalty."""
    recipe = Recipe.checked(model, features, None, seed)
    if recipe.l1_share is None:
        raise InputError(f"{recipe.title} has no penalty. Choose 'ridge', 'lasso' or 'elastic net'.")
    require_enough(len(training), training.left_out)
    training, test = (data.with_features(recipe.features, progress=stage(progress, 0, 0)) for data in (training, test))
    path, errors = validated_path(training, recipe.features, recipe.l1_share, seed=seed, progress=progress)
    return PenaltyPath(recipe, path, training, test, errors)
