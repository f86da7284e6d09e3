"""Figures of a model's errors on molecules that it had not seen."""

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.common.tables import label, units_of
from chemwidgets.molecules.analysis.evaluation import Evaluation, LearningCurve, PenaltyPath
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.wording import amount, capitalised

_MOST_TIPS = 1_000  # more points than this are a cloud, which has none
_WEIGHTS_DRAWN = 6


def _parity_axes(title: str, response: str) -> Plot:
    return Plot(title, f"True {response}", f"Predicted {response}").rule(name="Predicted = true")


def _scores(result: Model | Evaluation, unit: str) -> str:
    return f"RMSE {amount(result.rmse, unit)}, R² {figures(result.r2)}"


@figure
def held_out(model: Model) -> Plot:
    """Each held-out prediction against its true value. A file of 0.1.0 has only the size of their errors."""
    rows = model.held_out.rows
    plot = _parity_axes("Held-out predictions" if len(rows) else "Size of the held-out errors", model.label)
    if len(rows):
        plot.points(model.values[rows], model.held_out.predictions, f"{len(rows):,} held-out molecules", size=6)
        return plot.captioned(model.caption.adding(_scores(model, model.unit)))
    ends = np.array([model.values.min(), model.values.max()])
    plot.band(ends, ends - model.rmse, ends + model.rmse, "± the held-out RMSE")
    return plot.captioned(model.caption.adding(_scores(model, model.unit), "Its file kept no held-out predictions"))


def _residuals(title: str, predictions: Floats, true: Floats, target: str, unit: str) -> Plot:
    plot = Plot(title, f"Predicted {label(target, unit)}", label("Predicted − true", unit))
    return plot.points(predictions, predictions - true, size=6).rule(y=0)


@figure
def residuals(model: Model) -> Plot:
    """Each held-out error against its prediction."""
    rows, predictions = model.held_out.rows, model.held_out.predictions
    if not len(rows):
        raise InputError("This model's file kept no held-out predictions. Train it again to see its errors.")
    plot = _residuals("Held-out errors", predictions, model.values[rows], model.target, model.unit)
    return plot.captioned(model.caption)


@figure
def parity(evaluation: Evaluation, marked: int | None = None) -> Plot:
    """Predicted against true values of the test molecules. `marked` is one of their `rows`."""
    test, predictions, names = evaluation.test, evaluation.predictions, evaluation.test.row_names
    named = zip(names, test.values, predictions, strict=True) if len(test) <= _MOST_TIPS else ()
    tips = [f"{name}: true {figures(true)}, predicted {figures(predicted)}" for name, true, predicted in named]
    plot = _parity_axes("Predicted against true", test.label)
    plot.points(test.values, predictions, "Test molecules", size=6, tips=tips).tagged("molecules", test.rows.tolist())
    at = np.flatnonzero(test.rows == marked)
    name = capitalised(names[at[0]]) if len(at) else ""
    plot.points(test.values[at], predictions[at], name, colour=1, size=12, marker="diamond")
    return plot.captioned(evaluation.caption.adding(_scores(evaluation, test.unit)))


@figure
def evaluation_residuals(evaluation: Evaluation) -> Plot:
    """Each test molecule's error against its prediction."""
    test = evaluation.test
    plot = _residuals("Test errors", evaluation.predictions, test.values, test.target, test.unit)
    return plot.captioned(evaluation.caption)


@figure
def learning_curve(curve: LearningCurve) -> Plot:
    """The test error by the number of training molecules."""
    errors, heading = curve["rmse"], label("Test RMSE", units_of(curve).get("rmse"))
    plot = Plot("Learning curve", Axis("Training molecules", include=(0,)), Axis(heading, include=(0,)))
    return plot.line(errors.index, errors).points(errors.index, errors).captioned(curve.caption)


def _with_penalty(plot: Plot, path: PenaltyPath, penalty: float | None) -> Plot:
    chosen = path.nearest(penalty)
    plot.rule(x=chosen, name="Chosen penalty", colour="ink")
    return plot.captioned(path.caption.adding(f"Chosen penalty: {figures(chosen)}"))


@figure
def penalty_errors(path: PenaltyPath, penalty: float | None = None) -> Plot:
    """The three errors at each penalty. The rule is at `penalty`, or else where cross-validation puts it."""
    plot = Plot("Error against penalty", Axis("Penalty", log=True), Axis(label("RMSE", path.test.unit), include=(0,)))
    for colour, name in enumerate(["test", "cross-validated", "training"]):
        plot.line(path.penalties, path.table[name], name.capitalize(), colour=colour, dashed=name == "training")
    return _with_penalty(plot, path, penalty)


@figure
def penalty_weights(path: PenaltyPath, penalty: float | None = None) -> Plot:
    """How the weights that are largest at the best penalty shrink as it grows."""
    weights, in_use = path.weights, path.table["nonzero"][path.nearest(penalty)]
    largest = np.argsort(-weights.loc[path.best_penalty].abs().to_numpy(), kind="stable")[:_WEIGHTS_DRAWN]
    title = f"Regularisation path: {in_use:,} of {weights.shape[1]:,} weights in use"
    plot = Plot(title, Axis("Penalty", log=True), label("Weight", path.test.unit))
    for colour, column in enumerate(largest):
        plot.line(path.penalties, weights.iloc[:, column], weights.columns[column], colour=colour)
    return _with_penalty(plot, path, penalty)
