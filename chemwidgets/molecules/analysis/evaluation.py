"""Scoring models on molecules that they have not seen."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import annotate
from chemwidgets.molecules.analysis.splits import SplitKind, folds_of
from chemwidgets.molecules.chemistry.features import morgan_fragment
from chemwidgets.molecules.chemistry.salts import modelled_smiles
from chemwidgets.molecules.io.labelled import MIN_TRAINING_ROWS, Dataset
from chemwidgets.molecules.io.targets import as_written
from chemwidgets.molecules.learners import bounds
from chemwidgets.molecules.learners.estimators import FRAGMENT
from chemwidgets.molecules.learners.penalties import LinearPath, path_errors, validated_path
from chemwidgets.molecules.learners.probabilities import HasSkill, Odds, Skill
from chemwidgets.molecules.learners.recipes import BASELINES, DEFAULT, Recipe
from chemwidgets.molecules.learners.trained import NUMBERS, on_own_scale
from chemwidgets.molecules.logarithms import error_factors, explained
from chemwidgets.molecules.training import train
from chemwidgets.molecules.wording import amount, error_in_words

Features = str | Collection[str] | None
_LARGEST = 6
_CURVE_POINTS, _CURVE_SPAN = 5, 16


def rmse(predicted: Any, true: Any) -> float:
    """The root mean squared error, by which the practical is scored."""
    return float(np.sqrt(np.mean((np.asarray(predicted, float) - np.asarray(true, float)) ** 2)))


def _with_unit(table: pd.DataFrame, unit: str, *columns: str) -> pd.DataFrame:
    return annotate(table, units=dict.fromkeys(columns, unit) if unit else {})


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Printable):
    """Predictions for the `test` molecules. Only the default gives a `coverage`: the share inside its intervals.

    If the model `is_log`, `r2` and the order of the misses are those of the logarithm.
    """

    title: str
    test: Dataset
    predictions: Floats
    coverage: float | None = None
    is_log: bool = False

    plot = Plots("chemwidgets.molecules.plots", "parity", "miss", residuals="evaluation_residuals")

    @property
    def caption(self) -> Caption:
        return self.test.caption.adding(f"Model: {self.title}", f"Tested on {len(self.test):,} molecules")

    @property
    def errors(self) -> Floats:
        """Predicted less true. A prediction on the right side of a bound has none."""
        return bounds.shortfalls(self.predictions, self.test.values, self.test.sides)

    @property
    def rmse(self) -> float:
        return bounds.root_mean_square(self.predictions, self.test.values, self.test.sides)

    @property
    def factor(self) -> float | None:
        """The RMSE of the logarithm as a factor, for a model on that scale."""
        return error_factors(self.predictions, self.test.values, self.test.sides)[0] if self.is_log else None

    @property
    def r2(self) -> float:
        if self.is_log:
            return explained(error_factors(self.predictions, self.test.values, self.test.sides))
        variance = bounds.root_mean_square(None, self.test.values, self.test.sides) ** 2
        return 1 - self.rmse**2 / variance if variance else float("nan")

    @property
    def score_in_words(self) -> str:
        return error_in_words(self.rmse, self.test.unit, self.r2, is_log=self.is_log)

    @property
    def table(self) -> pd.DataFrame:
        """`smiles`, `true`, `predicted` and `error`, the worst miss first, by the user's identifiers or rows."""
        test = self.test
        true = as_written(test.values, test.sides, test.classes)
        columns = {"true": true, "predicted": self.predictions, "error": self.errors}
        table = test.names.heading({"smiles": test.smiles, **test.molecules.conditions.by_name(), **columns})
        return _with_unit(table.iloc[np.argsort(-self.misses, kind="stable")], test.unit, *columns)

    @property
    def misses(self) -> Floats:
        """The size of each error, on the model's own scale."""
        predicted, true = (on_own_scale(each, self.is_log) for each in (self.predictions, self.test.values))
        return np.abs(bounds.shortfalls(predicted, true, self.test.sides))

    def _sections(self) -> list[Section]:
        score = f"RMSE {amount(self.rmse, self.test.unit)} and R²{' of the logarithm' * self.is_log}"
        covered = [] if self.coverage is None else [f"The 95% intervals cover {self.coverage:.1%}."]
        return [self.title, f"{score} {self.r2:.3f} on {len(self.test):,} test molecules.", *covered]


class ClassEvaluation(HasSkill, Evaluation):
    """For yes or no: the `predictions` are probabilities of yes, and `rmse` is the root of their Brier score."""

    plot = Plots("chemwidgets.molecules.plots", "roc", "precision_recall", "calibration", "miss")

    @property
    def skill(self) -> Skill:
        return Skill(self.predictions, self.test.values)

    def _sections(self) -> list[Section]:
        return [self.title, f"{self.score_in_words} on {len(self.test):,} test molecules."]


def _evaluation(title: str, test: Dataset, predictions: Floats, coverage: float | None = None) -> Evaluation:
    return ClassEvaluation(title, test, predictions) if test.classes else Evaluation(title, test, predictions, coverage)


def _require_enough(training: Dataset, test: Dataset) -> None:
    if problem := training.training_problem():
        raise InputError(
            f"{len(test):,} molecules are set aside for testing, which leaves {len(training):,}. {problem}"
        )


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
    _require_enough(training, test)
    if recipe.is_default or training.classes:  # probabilities are calibrated in training
        trained = train(training, **vars(recipe), progress=stage(progress, 0, 0.9))
        found = trained.predictor.in_blocks(test.molecules, stage(progress, 0.9, 1))
        predictions, low, high = found[list(NUMBERS)].to_numpy().T
        title = f"{recipe.title}, {trained.method}" if recipe.is_default else trained.method
        result = _evaluation(title, test, predictions, bounds.coverage(low, high, test.values, test.sides))
        return replace(result, is_log=trained.predictor.is_log and bool((test.values > 0).all()))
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


def cross_validation_problem(data: Dataset, folds: int = 5, by: SplitKind = "random", seed: int = 0) -> str:
    """Why `cross_validate` would refuse these molecules, or ''."""
    try:
        parts = [data.take(fitted) for fitted, _ in folds_of(data.molecules, folds, by, seed)]
    except InputError as error:
        return error.plain
    too_few = (
        f"{len(data):,} molecules are too few for cross-validation in {folds} folds, since each fit leaves some out."
    )
    return too_few if any(part.training_problem() for part in parts) else ""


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
    if problem := cross_validation_problem(data, folds, by, seed):
        raise InputError(problem)
    data = data.with_features(recipe.features, progress=stage(progress, 0, 0))
    predictions, covered, is_log = np.empty(len(data)), [], True
    for k, (fitted, tested) in enumerate(folds_of(data.molecules, folds, by, seed)):
        part = stage(progress, k / folds, (k + 1) / folds)
        result = evaluate(data.take(fitted), data.take(tested), **vars(recipe), progress=part)
        predictions[tested], is_log = result.predictions, is_log and result.is_log
        covered += [] if result.coverage is None else [result.coverage * len(tested) / len(data)]
    whole = _evaluation(f"{recipe.title}, {folds}-fold cross-validation", data, predictions, sum(covered) or None)
    return replace(whole, is_log=is_log)


class LearningCurve(pd.DataFrame):
    """A table that has a figure and a caption. Any table that is made from it is a plain one."""

    _metadata = ["caption"]  # noqa: RUF012 (so that pandas keeps it as an attribute)
    caption: Caption
    plot = Plots("chemwidgets.molecules.plots", "learning_curve")  # type: ignore[assignment]


def _by_parent_at_random(data: Dataset, seed: int) -> Integers:
    """The rows in a random order, but with those of one parent together."""
    order = np.random.default_rng(seed).permutation(len(data))
    return np.asarray(order[np.argsort(pd.factorize(data.molecules.parents[order])[0], kind="stable")])


def _fewest_rows(data: Dataset) -> int:
    """How many of the first rows are comfortably enough to train on."""
    is_new = ~pd.Series(data.molecules.parents).duplicated().to_numpy()
    enough = is_new.cumsum() >= 2 * MIN_TRAINING_ROWS
    for value in range(len(data.classes)):
        enough &= (is_new & (data.values == value)).cumsum() >= MIN_TRAINING_ROWS // 2
    return int(enough.argmax()) + 1 if enough.any() else len(data)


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
    _require_enough(training, test)
    training, test = (data.with_features(recipe.features, progress=stage(progress, 0, 0)) for data in (training, test))
    order = _by_parent_at_random(training, seed)
    if sizes is None:
        smallest = min(max(len(training) / _CURVE_SPAN, _fewest_rows(training.take(order))), len(training))
        sizes = np.geomspace(smallest, len(training), _CURVE_POINTS).round().astype(int).tolist()
    sizes = sorted(set(sizes))
    if not sizes or sizes[0] < MIN_TRAINING_ROWS or sizes[-1] > len(training):
        raise InputError(
            f"The sizes must lie between {MIN_TRAINING_ROWS} and the {len(training):,} training molecules."
        )
    edges = np.cumsum([0, *sizes]) / sum(sizes)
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
    held_out: Floats  # the predictions behind it, with a column for each penalty

    plot = Plots(
        "chemwidgets.molecules.plots", errors="penalty_errors", weights="penalty_weights", fragment="penalty_fragment"
    )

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
        step = self._step(penalty)
        predictions = self._test_predictions[:, step]
        if self.test.classes:
            predictions = Odds.fitted(self.held_out[:, step], self.training.values).chance(predictions)
        return _evaluation(title, self.test, predictions)

    @cached_property
    def table(self) -> pd.DataFrame:
        """By penalty: the `training`, `cross-validated` and `test` RMSE, and how many weights are `nonzero`."""
        columns = {
            "training": path_errors(self.path.predict(self.training.molecules), self.training),
            "cross-validated": self.cross_validated,
            "test": path_errors(self._test_predictions, self.test),
        }
        table = pd.DataFrame(columns, pd.Index(self.penalties, name="penalty"))
        return _with_unit(table.assign(nonzero=np.count_nonzero(self.path.weights, axis=0)), self.test.unit, *columns)

    @property
    def weights(self) -> pd.DataFrame:
        """A row a penalty, a column a feature. Descriptors and Hückel levels are in standard deviations."""
        return pd.DataFrame(self.path.weights.T, pd.Index(self.penalties, name="penalty"), self.path.columns.names)

    @cached_property
    def largest(self) -> list[str]:
        """The six features whose weights are largest at the best penalty."""
        sizes, names = np.abs(self.path.weights[:, self._step(None)]), self.path.columns.names
        return [names[column] for column in np.argsort(-sizes, kind="stable")[:_LARGEST]]

    @cached_property
    def fragments(self) -> dict[str, tuple[str, tuple[int, ...], str]]:
        """For each Morgan fragment among the `largest`: a small molecule that has it, its atoms there, its SMILES."""
        found, molecules = {}, self.training.molecules
        for name in (name for name in self.largest if name.startswith(FRAGMENT)):
            column = int(name.removeprefix(FRAGMENT))
            rows = molecules.features["morgan"][:, [column]].nonzero()[0]
            smiles = modelled_smiles(molecules.smiles[rows[molecules.graphs.sizes[rows].argmin()]], molecules.salts)
            found[name] = smiles, *morgan_fragment(smiles, column)
        return found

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
    _require_enough(training, test)
    training, test = (data.with_features(recipe.features, progress=stage(progress, 0, 0)) for data in (training, test))
    path, *validated = validated_path(training, recipe.features, recipe.l1_share, seed=seed, progress=progress)
    return PenaltyPath(recipe, path, training, test, *validated)
