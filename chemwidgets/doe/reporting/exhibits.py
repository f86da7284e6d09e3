"""Results as tables that can be read alone: each heading says what it holds."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from chemwidgets.common.formatting import percent
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import label
from chemwidgets.doe.comparing.comparisons import Comparison
from chemwidgets.doe.optimum.optimising import Optimum
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.selection.averaged import AveragedModel
from chemwidgets.doe.selection.screening import Screening
from chemwidgets.doe.selection.tuning import Tuning
from chemwidgets.doe.space.factors import Factor

_SCORES = {"p_value": "p-value", "n_terms": "terms", "r2": "R²", "q2": "Q²"}
_INFERENCE = {
    "std_error": "standard error",
    "low": "95% lower limit",
    "high": "95% upper limit",
    **_SCORES,
}


def _limits(*models: Model) -> dict[str, str]:
    subject = " or ".join(dict.fromkeys(model.limits_are_for for model in models))
    return {"low": f"95% lower limit for {subject}", "high": f"95% upper limit for {subject}"}


def _coding(factor: Factor, column: int) -> str:
    """What one of a factor's columns in the model matrix stands for."""
    if factor.kind == "component":
        return "share of the total"
    if not factor.levels:
        return f"−1 is {factor.quantity(factor.low)}, +1 is {factor.quantity(factor.high)}"
    first = f"{0 if factor.kind == 'block' else '−1'} is {factor.levels[0]}"
    return f"{first}, +1 is {factor.levels[column + 1]}"


def _codings(factors: Iterable[Factor]) -> dict[str, str]:
    return {name: _coding(factor, at) for factor in factors for at, name in enumerate(factor.column_names)}


def _headed(frame: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """Several times quicker than `rename`, for a table that repaints."""
    return frame.set_axis([headings.get(name, name) for name in frame.columns.tolist()], axis=1)


def _estimates(table: pd.DataFrame, heading: str, beside: Mapping[str, Mapping[Any, Any]]) -> pd.DataFrame:
    """A table of coefficients, with further columns that are given by term."""
    headings, terms = [heading, *(_INFERENCE[name] for name in table.columns.tolist()[1:])], table.index.tolist()
    further = {name: [cells.get(term) for term in terms] for name, cells in beside.items()}
    return pd.DataFrame(dict(zip(headings, table.to_numpy().T, strict=True)) | further, table.index)


def coefficients(model: Model) -> Exhibit:
    """In coded units, with each factor's coding."""
    beside: dict[str, Mapping[Any, Any]] = {"VIF": model.vif.to_dict(), "coding": _codings(model.space.factors)}
    frame = _estimates(model.coefficients, f"coded coefficient for {model.modelled}", beside)
    return Exhibit("Coded coefficients", frame, model.caption.adding(model.space.coding))


def natural_coefficients(model: Model) -> Exhibit:
    """With the factors in their own units."""
    factors = model.space.factors
    units = {f.name: f"in {f.unit}" for f in factors if f.unit} | _codings(f for f in factors if f.levels)
    heading = f"uncoded coefficient for {model.modelled}"
    frame = _estimates(model.natural_coefficients, heading, {"unit or coding": units})
    return Exhibit("Coefficients in natural units", frame, model.caption, digits=5)


def anova(model: Model) -> Exhibit:
    """With partial sums of squares."""
    if not model.is_ordinary:
        tests = _headed(model.anova.replace(float("inf"), float("nan")), {"df_error": "error df", **_SCORES})
        return Exhibit("Tests of the terms", tests.dropna(axis=1, how="all"), model.caption)
    unit, squared = model.study.unit, model.modelled
    if model.transform.kind == "none" and unit:
        squared = label(model.study.name, f"{unit}²" if unit.isalpha() or unit == "%" else f"({unit})²")
    headings = {"sum_of_squares": f"partial sum of squares of {squared}", "mean_square": "mean square", **_SCORES}
    return Exhibit("Analysis of variance", _headed(model.anova, headings), model.caption)


def residuals(model: Model) -> Exhibit:
    """A row for each run, used or excluded, in the table's order."""
    runs = model.study
    frame = pd.concat([model.runs, model.excluded_runs]).loc[sorted([*runs.rows, *runs.excluded])]
    if runs.excluded:
        frame["excluded"] = frame.index.isin(runs.excluded)
    headings = {
        "observed": f"observed {runs.label}",
        "predicted": f"predicted {runs.label}",
        "residual": f"residual of {model.residual_scale}",
        "studentised": "studentised residual",
        "left_out_error": f"leave-one-out error in {model.residual_scale}",
    }
    return Exhibit("Residuals by run", _headed(runs.by_run(frame), headings), model.caption)


def left_out_runs(averaged: AveragedModel) -> Exhibit:
    """A row for each of the models that were averaged."""
    model = averaged.model
    headings = {"r2": "R² without this run", "error": f"error in {model.modelled}"}
    frame = _headed(model.study.by_run(averaged.left_out), headings)
    treated = {"drop": "first kept", "average": "averaged", "keep": "all kept"}[averaged.replicates]
    return Exhibit("Left-out runs", frame, model.caption.holding(f"replicates {treated}"))


def tuning_steps(tuning: Tuning) -> Exhibit:
    """A row for each step of the elimination."""
    headings = _SCORES | {"dropped": "term dropped", "q2": f"Q² for {tuning.start.modelled}"}
    return Exhibit("Autotune steps", _headed(tuning.path, headings), tuning.start.caption)


def screened_models(screening: Screening) -> Exhibit:
    """The best model and its runners-up."""
    frame = screening.models.assign(terms=screening.models["terms"].map(screening.start.study.pretty))
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="place"))
    return Exhibit("Likeliest models", _headed(frame, _SCORES), screening.start.caption, digits=3)


def level_means(comparison: Comparison) -> Exhibit:
    """With their letters."""
    level = percent(comparison.confidence)
    headings = {
        "mean": f"mean {comparison.model.study.label}",
        "low": f"{level} lower limit",
        "high": f"{level} upper limit",
    }
    return Exhibit(f"Means by {comparison.factor}", _headed(comparison.means, headings), comparison.caption)


def level_differences(comparison: Comparison) -> Exhibit:
    """With limits and p-values that hold for all at once."""
    level = percent(comparison.confidence)
    headings = {
        "difference": f"difference in {comparison.model.modelled}",
        "std_error": "standard error",
        "low": f"joint {level} lower limit",
        "high": f"joint {level} upper limit",
        "p_value": "adjusted p-value",
    }
    frame = _headed(comparison.differences, headings).set_index("level")
    return Exhibit(f"Differences by {comparison.factor}", frame, comparison.caption)


def optimum_predictions(optimum: Optimum) -> Exhibit:
    """A row for each response, with the settings beside it."""
    space = optimum.models[0].space
    frame = optimum.predictions.set_axis(pd.Index([model.study.label for model in optimum.models], name="response"))
    settings = {f"at {space.factor(str(name)).label}": value for name, value in optimum.settings.items()}
    return Exhibit(
        "Predictions at the optimum", _headed(frame, _limits(*optimum.models)).assign(**settings), optimum.caption
    )


def ascent(model: Model, path: pd.DataFrame, *, descending: bool = False) -> Exhibit:
    """The `path` of `steepest_ascent`."""
    headings = {
        "prediction": f"predicted {model.study.label}",
        **_limits(model),
        "outside": "outside the studied region",
    }
    frame = _headed(path, headings).rename_axis("coded distance")
    return Exhibit(f"Path of steepest {'descent' if descending else 'ascent'}", frame, model.caption)


def aliases(design: Design) -> Exhibit:
    """What each term of a design is confounded or correlated with."""
    frame = design.aliases.rename(columns=lambda name: name.replace("_", " "))
    return Exhibit("Alias structure", frame, design.caption, digits=2)
