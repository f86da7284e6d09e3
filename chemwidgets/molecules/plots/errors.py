"""Figures of a model's errors on molecules that it had not seen."""

from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.common.tables import label, units_of
from chemwidgets.molecules.analysis.evaluation import Evaluation, LearningCurve, PenaltyPath
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.logarithms import errors_on_own_scale, spans_decades
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.wording import capitalised, measurements

_MOST_TIPS = 1_000  # more points than this are a cloud, which has none


def _parity_axes(title: str, response: str, true: Floats, predictions: Floats) -> Plot:
    log = spans_decades(true) and predictions.min(initial=1) > 0
    x, y = (Axis(f"{side} {response}", log=bool(log)) for side in ("True", "Predicted"))
    return Plot(title, x, y).rule(name="Predicted = true")


def _pairs(plot: Plot, true: Floats, predictions: Floats, sides: Integers, name: str, **look: Any) -> Plot:
    """Those that are bounds get a mark of their own beneath, since only one side of the diagonal is wrong for them."""
    for side, words, marker in ((1, "True value is higher", "triangle-up"), (-1, "True value is lower", "square")):
        if (at := sides == side).any():
            plot.points(true[at], predictions[at], words, colour=2 + (side < 0), size=10, marker=marker)  # type: ignore[arg-type]
    return plot.points(true, predictions, name, size=6, **look)


@figure
def held_out(model: Model) -> Plot:
    """Each held-out prediction against its true value. A file of 0.1.0 has only the size of their errors.

    Parameters
    ----------
    model : Model
        The trained model.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    rows = model.held_out.rows
    title = "Held-out predictions" if len(rows) else "Size of the held-out errors"
    plot = _parity_axes(title, model.label, model.values[rows], model.held_out.predictions)
    if len(rows):
        name = f"{measurements(len(rows), model.held_out.n_structures)}, held out"
        _pairs(plot, model.values[rows], model.held_out.predictions, model.sides[rows], name)
        return plot.captioned(model.caption.adding(model.score_in_words))
    ends = np.array([model.values.min(), model.values.max()])
    plot.band(ends, ends - model.rmse, ends + model.rmse, "± the held-out RMSE")
    return plot.captioned(model.caption.adding(model.score_in_words, "Its file kept no held-out predictions"))


def _residuals(
    title: str, predictions: Floats, values: Floats, sides: Integers, *, about: Model | Dataset, is_log: bool
) -> Plot:
    errors, across = errors_on_own_scale(predictions, values, sides, is_log), f"Predicted {about.label}"
    if is_log:
        plot = Plot(title, Axis(across, log=True), Axis("Predicted ÷ true", log=True))
        return plot.points(predictions, np.exp(errors), size=6).rule(y=1)
    plot = Plot(title, across, label("Predicted − true", about.unit))
    return plot.points(predictions, errors, size=6).rule(y=0)


@figure
def residuals(model: Model) -> Plot:
    """Each held-out error against its prediction.

    Parameters
    ----------
    model : Model
        The trained model.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    rows, predictions = model.held_out.rows, model.held_out.predictions
    if not len(rows):
        raise InputError("This model's file kept no held-out predictions. Train it again to see its errors.")
    true = model.values[rows], model.sides[rows]
    plot = _residuals("Held-out errors", predictions, *true, about=model, is_log=model.predictor.is_log)
    return plot.captioned(model.caption)


@figure
def parity(evaluation: Evaluation, marked: int | None = None) -> Plot:
    """Predicted against true values of the test molecules.

    Parameters
    ----------
    evaluation : Evaluation
        A model's test.
    marked : int, optional
        The position in the table of a molecule to mark.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    test, predictions, names = evaluation.test, evaluation.predictions, evaluation.test.row_names
    named = zip(names, test.values, predictions, strict=True) if len(test) <= _MOST_TIPS else ()
    tips = [f"{name}: true {figures(true)}, predicted {figures(predicted)}" for name, true, predicted in named]
    plot = _parity_axes("Predicted against true", test.label, test.values, predictions)
    _pairs(plot, test.values, predictions, test.sides, "Test molecules", tips=tips).tagged(
        "molecules", test.rows.tolist()
    )
    at = np.flatnonzero(test.rows == marked)
    name = capitalised(names[at[0]]) if len(at) else ""
    plot.points(test.values[at], predictions[at], name, colour=1, size=12, marker="diamond")
    return plot.captioned(evaluation.caption.adding(evaluation.score_in_words))


@figure
def evaluation_residuals(evaluation: Evaluation) -> Plot:
    """Each test molecule's error against its prediction.

    Parameters
    ----------
    evaluation : Evaluation
        A model's test.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    test = evaluation.test
    plot = _residuals(
        "Test errors", evaluation.predictions, test.values, test.sides, about=test, is_log=evaluation.is_log
    )
    return plot.captioned(evaluation.caption)


@figure
def learning_curve(curve: LearningCurve) -> Plot:
    """The test error by the number of training molecules.

    Parameters
    ----------
    curve : LearningCurve
        From `learning_curve`.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    errors = curve["factor" if "factor" in curve else "rmse"]
    heading = "Typical factor of error" if "factor" in curve else label("Test RMSE", units_of(curve).get("rmse"))
    plot = Plot("Learning curve", Axis(f"Training {curve.counted}", include=(0,)), Axis(heading, include=(0,)))
    return plot.line(errors.index, errors).points(errors.index, errors).captioned(curve.caption)


def _with_penalty(plot: Plot, path: PenaltyPath, penalty: float | None) -> Plot:
    chosen = path.nearest(penalty)
    plot.rule(x=chosen, name="Chosen penalty", colour="ink")
    return plot.captioned(path.caption.adding(f"Chosen penalty: {figures(chosen)}"))


@figure
def penalty_errors(path: PenaltyPath, penalty: float | None = None) -> Plot:
    """The training, cross-validated and test errors at each penalty.

    Parameters
    ----------
    path : PenaltyPath
        From `penalty_path`.
    penalty : float, optional
        The one to mark. None marks the best by cross-validation.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    plot = Plot("Error against penalty", Axis("Penalty", log=True), Axis(label(path.measure, path.unit), include=(0,)))
    for colour, name in enumerate(["test", "cross-validated", "training"]):
        plot.line(path.penalties, path.table[name], name.capitalize(), colour=colour, dashed=name == "training")
    return _with_penalty(plot, path, penalty)


@figure
def penalty_weights(path: PenaltyPath, penalty: float | None = None) -> Plot:
    """How the weights that are largest at the best penalty shrink as it grows.

    Parameters
    ----------
    path : PenaltyPath
        From `penalty_path`.
    penalty : float, optional
        The one to mark. None marks the best by cross-validation.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    weights, in_use = path.weights, path.table["nonzero"][path.nearest(penalty)]
    title = f"Regularisation path: {in_use:,} of {weights.shape[1]:,} weights in use"
    plot = Plot(title, Axis("Penalty", log=True), label("Weight", path.unit))
    for place, name in enumerate(path.largest):
        words = f"{place + 1}: {path.fragments[name][2] if name in path.fragments else name}"
        plot.line(path.penalties, weights[name], words, colour=place)
    return _with_penalty(plot, path, penalty)
