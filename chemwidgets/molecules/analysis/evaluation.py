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
from chemwidgets.molecules.learners.recipes import BASELINES, DEFAULT, Recipe, with_scale_chosen
from chemwidgets.molecules.learners.trained import NUMBERS
from chemwidgets.molecules.logarithms import error_factors, errors_on_own_scale, explained, in_users_unit
from chemwidgets.molecules.training import train
from chemwidgets.molecules.wording import amount, error_in_words, on_scale

Features = str | Collection[str] | None
_LARGEST = 6
_CURVE_POINTS, _CURVE_SPAN = 5, 16
_LEAST_CURVE_STEP = 1.4  # a smaller growth in the data would show only noise


def rmse(predicted: Any, true: Any) -> float:
    """The root mean squared error, by which the practical is scored.

    Parameters
    ----------
    predicted, true : array_like
        In one unit. Either may be a single number.

    Returns
    -------
    float
        In that unit.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> molecules.rmse([1.0, 2.0], [1.5, 2.5])
    0.5
    """
    return float(np.sqrt(np.mean((np.asarray(predicted, float) - np.asarray(true, float)) ** 2)))


def _with_unit(table: pd.DataFrame, unit: str, *columns: str) -> pd.DataFrame:
    return annotate(table, units=dict.fromkeys(columns, unit) if unit else {})


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Printable):
    """A model's predictions for molecules that it was not fitted to, and their scores.

    Attributes
    ----------
    title : str
        The model, in words.
    test : Dataset
        The molecules that were predicted.
    predictions : ndarray
        One for each, in the target's unit.
    coverage : float or None
        The share of true values inside the 95% intervals. Only the default model gives one.
    is_log : bool
        Whether the logarithm was modelled. `r2` and the order of the misses are then on that scale.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> molecules.evaluate(training, test, model="ridge").table.columns.tolist()
    ['smiles', 'true', 'predicted', 'error']
    """

    title: str
    test: Dataset
    predictions: Floats
    coverage: float | None = None
    is_log: bool = False

    plot = Plots("chemwidgets.molecules.plots", "parity", "miss", residuals="evaluation_residuals")

    @property
    def caption(self) -> Caption:
        """What figures say of the data and the model.

        :meta private:
        """
        return self.test.caption.adding(f"Model: {self.title}", f"Tested on {self.test.size_in_words}")

    @property
    def errors(self) -> Floats:
        """Predicted less true. A prediction on the right side of a bound has none."""
        return bounds.shortfalls(self.predictions, self.test.values, self.test.sides)

    @property
    def rmse(self) -> float:
        """The root mean squared error, in the target's unit. With bounds it is Tobit's estimate."""
        return bounds.root_mean_square(self.predictions, self.test.values, self.test.sides)

    @property
    def factor(self) -> float | None:
        """The RMSE of the logarithm as a factor, for a model on that scale."""
        return error_factors(self.predictions, self.test.values, self.test.sides)[0] if self.is_log else None

    @property
    def r2(self) -> float:
        """The share of the test molecules' variance that is predicted, on the model's own scale."""
        if self.is_log:
            return explained(error_factors(self.predictions, self.test.values, self.test.sides))
        variance = bounds.root_mean_square(None, self.test.values, self.test.sides) ** 2
        return 1 - self.rmse**2 / variance if variance else float("nan")

    @property
    def score_in_words(self) -> str:
        """The RMSE and R², for a caption."""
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
        return np.abs(errors_on_own_scale(self.predictions, self.test.values, self.test.sides, self.is_log))

    def _sections(self) -> list[Section]:
        score = f"RMSE {amount(self.rmse, self.test.unit)} and R²{' of the logarithm' * self.is_log}"
        covered = [] if self.coverage is None else [f"The 95% intervals cover {self.coverage:.1%}."]
        return [self.title, f"{score} {self.r2:.3f}, tested on {self.test.size_in_words}.", *covered]


class ClassEvaluation(HasSkill, Evaluation):
    """An `Evaluation` for yes or no, which adds `roc_auc` and `average_precision`.

    Attributes
    ----------
    title, test : str, Dataset
        The model in words, and the molecules that were predicted.
    predictions : ndarray
        The probability of yes for each. `rmse` is the root of their Brier score.
    coverage, is_log : None, bool
        These do not apply to classes.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> table = molecules.example(60).assign(gap=lambda rows: rows["gap"] < rows["gap"].median())
    >>> molecules.evaluate(*molecules.split(molecules.load(table)), model="ridge", penalty=1).roc_auc > 0.5
    True
    """

    plot = Plots("chemwidgets.molecules.plots", "roc", "precision_recall", "calibration", "miss")

    @property
    def skill(self) -> Skill:
        """The `brier` score, and tables of the `curves` and the `reliability` behind the figures."""
        return Skill(self.predictions, self.test.values)

    def _sections(self) -> list[Section]:
        return [self.title, f"{self.score_in_words}, tested on {self.test.size_in_words}."]


def _evaluation(
    title: str, test: Dataset, predictions: Floats, is_log: bool | None, coverage: float | None = None
) -> Evaluation:
    if test.classes:
        return ClassEvaluation(title, test, predictions)
    return Evaluation(title, test, predictions, coverage, bool(is_log and (test.values > 0).all()))


def _require_enough(training: Dataset, test: Dataset) -> None:
    if problem := training.training_problem():
        raise InputError(
            f"{len(test):,} molecules are set aside for testing, which leaves {len(training):,}. {problem}"
        )


def _prepared(
    training: Dataset, test: Dataset, features: Collection[str], progress: Progress
) -> tuple[Dataset, Dataset]:
    """Both with these features, and on the scale that suits the training molecules."""
    training, test = (data.with_features(features, progress=stage(progress, 0, 0)) for data in (training, test))
    training = with_scale_chosen(training, progress)
    return training, replace(test, log=training.log)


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
    """Fit to `training`, as `train` would, and predict `test`.

    Parameters
    ----------
    training, test : Dataset
        The molecules to fit and those to predict, as `split` gives them.
    model : str or estimator
        'default', a name in `MODELS`, or an object with `fit` and `predict`.
    features : str or list of str, optional
        Sets from `FEATURES`, for any model but the default. None gives 'morgan' and 'huckel'.
    penalty : float, optional
        scikit-learn's `alpha`, for ridge, lasso and elastic net. None chooses it within the training molecules.
    seed : int
        Fixes every random choice.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Evaluation
        Its `rmse`, `r2`, `table` of misses and `plot()`. For yes or no it is a `ClassEvaluation`.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> len(molecules.evaluate(training, test, model="ridge", features="huckel").predictions)
    8
    """
    recipe = Recipe.checked(model, features, penalty, seed)
    _require_enough(training, test)
    if recipe.is_default or training.classes:  # probabilities are calibrated in training
        trained = train(training, **vars(recipe), progress=stage(progress, 0, 0.9))
        found = trained.predictor.in_blocks(test.molecules, stage(progress, 0.9, 1))
        predictions, low, high = found[list(NUMBERS)].to_numpy().T
        title = f"{recipe.title}, {trained.method}" if recipe.is_default else trained.method
        covered = bounds.coverage(low, high, test.values, test.sides)
        return _evaluation(title, test, predictions, trained.predictor.is_log, covered)
    training, test = _prepared(training, test, recipe.features, progress)
    recipe = recipe.with_penalty_chosen(training, progress=stage(progress, 0, 0.5))
    learner = recipe.fit(training, progress=stage(progress, 0.5, 1))
    predictions = in_users_unit(learner.predict(test.molecules), bool(training.log))
    return _evaluation(on_scale(recipe.title_for(len(training)), training.log), test, predictions, training.log)


def baselines(training: Dataset, test: Dataset, *, seed: int = 0, progress: Progress = silent) -> dict[str, Evaluation]:
    """Score linear regression and a random forest on 256 fingerprint bits, as errors for a model to beat.

    Parameters
    ----------
    training, test : Dataset
        The molecules to fit and those to predict, as `split` gives them.
    seed : int
        Fixes every random choice.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    dict
        An `Evaluation` under 'linear', and one under 'random forest'.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> list(molecules.baselines(training, test))
    ['linear', 'random forest']
    """
    _require_enough(training, test)
    training, test = _prepared(training, test, ["bits"], progress)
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
    """Predict each fold from the others. Any penalty that is not given is chosen anew inside each.

    Parameters
    ----------
    data : Dataset
        The molecules, which should not include your final test set.
    folds : int
        How many parts to divide them into.
    by : {'random', 'scaffold'}
        As for `split`.
    model : str or estimator
        'default', a name in `MODELS`, or an object with `fit` and `predict`.
    features : str or list of str, optional
        Sets from `FEATURES`, for any model but the default. None gives 'morgan' and 'huckel'.
    penalty : float, optional
        scikit-learn's `alpha`, for ridge, lasso and elastic net. None chooses it within the training molecules.
    seed : int
        Fixes every random choice.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Evaluation
        Of every molecule, each predicted by the fit that left it out.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> data = molecules.load(molecules.example(40))
    >>> len(molecules.cross_validate(data, model="linear", features="huckel").predictions)
    40
    """
    recipe = Recipe.checked(model, features, penalty, seed)
    if problem := cross_validation_problem(data, folds, by, seed):
        raise InputError(problem)
    data = with_scale_chosen(data.with_features(recipe.features, progress=stage(progress, 0, 0)), progress)
    predictions, covered = np.empty(len(data)), []
    for k, (fitted, tested) in enumerate(folds_of(data.molecules, folds, by, seed)):
        part = stage(progress, k / folds, (k + 1) / folds)
        result = evaluate(data.take(fitted), data.take(tested), **vars(recipe), progress=part)
        predictions[tested] = result.predictions
        covered += [] if result.coverage is None else [result.coverage * len(tested) / len(data)]
    title = f"{on_scale(recipe.title, data.log)}, {folds}-fold cross-validation"
    return _evaluation(title, data, predictions, data.log, sum(covered) or None)


class LearningCurve(pd.DataFrame):
    """The DataFrame that `learning_curve` gives, whose `plot()` draws it. Any table made from it is a plain one.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> curve = molecules.learning_curve(training, test, sizes=[25, 32], model="linear", features="huckel")
    >>> curve.columns.tolist()
    ['rmse']
    """

    _metadata = ["caption", "counted"]  # noqa: RUF012 (so that pandas keeps these)
    caption: Caption
    counted: str  # what the sizes count: 'molecules', or 'measurements' if structures repeat
    plot = Plots("chemwidgets.molecules.plots", "learning_curve")  # type: ignore[assignment]


def _by_parent_at_random(data: Dataset, seed: int) -> Integers:
    """The rows in a random order, but with those of one parent together."""
    order = np.random.default_rng(seed).permutation(len(data))
    return np.asarray(order[np.argsort(pd.factorize(data.molecules.parents[order])[0], kind="stable")])


def _fewest_rows(data: Dataset) -> int:
    """How many of the first rows are enough to train on."""
    is_new = ~pd.Series(data.molecules.parents).duplicated().to_numpy()
    enough = is_new.cumsum() >= MIN_TRAINING_ROWS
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
    """See whether more data would help, by testing fits to samples that each contain the smaller ones.

    Parameters
    ----------
    training, test : Dataset
        The molecules to fit and those to predict, as `split` gives them.
    sizes : list of int, optional
        Numbers of training rows. None gives up to five, ending with all of them.
    model : str or estimator
        'default', a name in `MODELS`, or an object with `fit` and `predict`.
    features : str or list of str, optional
        Sets from `FEATURES`, for any model but the default. None gives 'morgan' and 'huckel'.
    penalty : float, optional
        scikit-learn's `alpha`, for ridge, lasso and elastic net. None chooses it within the training molecules.
    seed : int
        Fixes every random choice.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    LearningCurve
        The test `rmse` in the target's unit, indexed by size. On a logarithmic scale it also has the typical `factor`
        of error.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> curve = molecules.learning_curve(training, test, sizes=[25, 32], model="linear", features="huckel")
    >>> curve.index.tolist()
    [25, 32]
    """
    recipe = Recipe.checked(model, features, penalty, seed)
    _require_enough(training, test)
    training, test = _prepared(training, test, recipe.features, progress)
    order = _by_parent_at_random(training, seed)
    if sizes is None:
        smallest = min(max(len(training) / _CURVE_SPAN, _fewest_rows(training.take(order))), len(training))
        n_points = min(1 + int(np.log(len(training) / smallest) / np.log(_LEAST_CURVE_STEP)), _CURVE_POINTS)
        sizes = np.geomspace(len(training), smallest, n_points).round().astype(int).tolist()
    sizes = sorted(set(sizes))
    if not sizes or sizes[0] < MIN_TRAINING_ROWS or sizes[-1] > len(training):
        raise InputError(
            f"The sizes must lie between {MIN_TRAINING_ROWS} and the {len(training):,} training molecules."
        )
    edges = np.cumsum([0, *sizes]) / sum(sizes)
    results = [
        evaluate(
            training.take(np.sort(order[:size])), test, **vars(recipe), progress=stage(progress, *edges[k : k + 2])
        )
        for k, size in enumerate(sizes)
    ]
    errors = {name: [getattr(each, name) for each in results] for name in ("rmse", *["factor"] * results[0].is_log)}
    table = _with_unit(pd.DataFrame(errors, pd.Index(sizes, name="molecules")), test.unit, "rmse")
    curve = LearningCurve(table)
    curve.attrs = table.attrs
    curve.counted = "molecules" if training.molecules.graphs.n_structures == len(training) else "measurements"
    curve.caption = test.caption.adding(f"Model: {recipe.title}", f"Tested on {test.size_in_words}")
    return curve


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyPath(Printable):
    """A penalised model at each of a range of penalties.

    Attributes
    ----------
    training, test : Dataset
        The molecules that were fitted, and those that are predicted.
    cross_validated : ndarray
        The error within the training molecules at each of the `penalties`.
    held_out : ndarray
        The predictions behind it, with a column for each penalty.
    recipe, path : object
        The model's settings and its weights, which `at` and `weights` present.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> path = molecules.penalty_path(training, test, features="huckel")
    >>> path.table.columns.tolist()
    ['training', 'cross-validated', 'test', 'nonzero']
    """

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
        """What figures say of the data and the model.

        :meta private:
        """
        sizes = f"Fitted to {self.training.size_in_words}, and tested on {self.test.size_in_words}"
        return self.test.caption.adding(f"Model: {self.recipe.title}", sizes)

    @property
    def measure(self) -> str:
        """What the errors in `table` are: the RMSE of the target or, for one that spans decades, of its logarithm."""
        return "RMSE of the natural logarithm" if self.training.log else "RMSE"

    @property
    def unit(self) -> str:
        """The unit of the errors and the weights; none for a logarithm."""
        return "" if self.training.log else self.test.unit

    @property
    def penalties(self) -> Floats:
        """Those that were fitted, in descending order. They are scikit-learn's `alpha`."""
        return self.path.penalties

    @property
    def best_penalty(self) -> float:
        """By cross-validation on the training molecules; the test molecules have no say."""
        return float(self.penalties[self.cross_validated.argmin()])

    def nearest(self, penalty: float | None) -> float:
        """The closest of the `penalties` to any other.

        Parameters
        ----------
        penalty : float or None
            None gives the `best_penalty`.

        Returns
        -------
        float
            A penalty that was fitted.
        """
        return float(self.penalties[self._step(penalty)])

    def _step(self, penalty: float | None) -> int:
        return int(np.abs(np.log(self.penalties / (penalty or self.best_penalty))).argmin())

    @cached_property
    def _test_predictions(self) -> Floats:
        return self.path.predict(self.test.molecules)

    def at(self, penalty: float | None = None) -> Evaluation:
        """The test molecules' predictions at one penalty.

        Parameters
        ----------
        penalty : float, optional
            The nearest that was fitted is used. None gives the `best_penalty`.

        Returns
        -------
        Evaluation
            As `evaluate` would give.
        """
        is_log, step = bool(self.training.log), self._step(penalty)
        title = on_scale(replace(self.recipe, penalty=self.nearest(penalty)).title, is_log)
        predictions = in_users_unit(self._test_predictions[:, step], is_log)
        if self.test.classes:
            predictions = Odds.fitted(self.held_out[:, step], self.training.values).chance(predictions)
        return _evaluation(title, self.test, predictions, is_log)

    @cached_property
    def table(self) -> pd.DataFrame:
        """By penalty: the `training`, `cross-validated` and `test` RMSE, and how many weights are `nonzero`."""
        columns = {
            "training": path_errors(self.path.predict(self.training.molecules), self.training),
            "cross-validated": self.cross_validated,
            "test": path_errors(self._test_predictions, self.test),
        }
        table = pd.DataFrame(columns, pd.Index(self.penalties, name="penalty"))
        return _with_unit(table.assign(nonzero=np.count_nonzero(self.path.weights, axis=0)), self.unit, *columns)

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
    """Fit a penalised linear model at every penalty, to see how the errors and the weights depend on it.

    Parameters
    ----------
    training, test : Dataset
        The molecules to fit and those to predict, as `split` gives them.
    model : {'ridge', 'lasso', 'elastic net'}
        Ridge is fitted at 81 penalties, and the others at 33.
    features : str or list of str, optional
        Sets from `FEATURES`. None gives 'morgan' and 'huckel'.
    seed : int
        Fixes every random choice.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    PenaltyPath
        Its `table`, `best_penalty` and `plot()`.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> path = molecules.penalty_path(training, test, features="huckel")
    >>> len(path.penalties)
    81
    """
    recipe = Recipe.checked(model, features, None, seed)
    if recipe.l1_share is None:
        raise InputError(f"{recipe.title} has no penalty. Choose 'ridge', 'lasso' or 'elastic net'.")
    _require_enough(training, test)
    training, test = _prepared(training, test, recipe.features, progress)
    path, *validated = validated_path(training, recipe.features, recipe.l1_share, seed=seed, progress=progress)
    return PenaltyPath(recipe, path, training, test, *validated)
