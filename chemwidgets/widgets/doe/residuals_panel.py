"""Whether what the model misses looks like noise."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import label
from chemwidgets.doe.regression.verdicts import residual_finding
from chemwidgets.doe.space.terms import pretty
from chemwidgets.widgets.doe.model_panel import modelled_unit
from chemwidgets.widgets.doe.parts import add_excluded, add_runs, by_run, response_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Axis, Chart, Controls, Finding, Plot, Table, TableView, columns, stack

_MOST_LABELS = 8
_FEWEST_EFFECTS = 7  # the plot takes most effects for noise, and would call a few real ones so


def build(state: DoEState) -> Widget:
    def charts(*plots: Callable[[DoEState], Plot | None]) -> Widget:
        return columns(*(Chart(partial(plot, state)) for plot in plots))

    return stack(
        Controls(lambda: response_fields(state), inline=True),
        Finding(
            lambda: [
                residual_finding(state.model),
                "Click a point, or a row of the table, to exclude or restore that run.",
            ]
        ),
        charts(_residuals, _normal),
        charts(_left_out, _box_cox),
        columns(Chart(lambda: _half_normal(state)), TableView(lambda: _runs(state))),
    )


def _residuals(state: DoEState) -> Plot:
    model, excluded = state.model, state.model.excluded_runs
    y_label = label("Residual", modelled_unit(model))
    plot = Plot("Residuals against predicted", f"Predicted {model.study.label}", y_label).rule(y=0)
    add_runs(plot, state, model.fitted, model.residuals)
    return add_excluded(plot, state, model.study.excluded, excluded["predicted"], excluded["residual"])


def _normal(state: DoEState) -> Plot:
    residuals = state.model.studentised_residuals
    plot = Plot("Normal plot of residuals", "Normal score", "Studentised residual").rule(name="Normal noise")
    return add_runs(plot, state, doe.normal_scores(residuals), residuals)


def _left_out(state: DoEState) -> Plot:
    model, rows = state.model, state.study.excluded
    y_label = label("Observed less predicted", modelled_unit(model))
    plot = Plot("Leave-one-out errors", Axis("Row left out", whole=True), y_label).rule(y=0)
    numbers = model.study.row_names.numbers
    add_runs(plot, state, numbers[model.study.rows], model.left_out_errors)
    return add_excluded(plot, state, rows, numbers[rows], model.excluded_runs["residual"])


def _box_cox(state: DoEState) -> Plot | None:
    model = state.model
    try:
        curve = doe.box_cox(model)
    except InputError:  # no power can apply
        return None
    plot = Plot(f"Box-Cox plot. {curve.advice}", "Power λ (1 is no transform, 0 the log)", "Relative log-likelihood")
    return plot.line(curve.powers, curve.log_likelihood).rule(y=curve.threshold, name="95% limit").rule(x=1)


def _half_normal(state: DoEState) -> Plot | None:
    model = state.model
    try:
        found = doe.lenth(model)
    except InputError:  # too few effects, or a mixture
        return None
    if len(found.effects) < _FEWEST_EFFECTS:
        return None
    sizes, scores = found.effects["effect"].abs().to_numpy(), found.effects["score"].to_numpy()
    names, active = [pretty(name, model.space) for name in found.effects.index], min(len(found.active), _MOST_LABELS)
    x = Axis(label("Size of effect", modelled_unit(model)), include=(0, 1.25 * sizes.max()))
    plot = Plot(
        f"Half-normal plot. {found.summary}", x, Axis("Half-normal score", include=(scores.max() + 0.2,)), height=400
    )
    plot.line(
        [0, found.pseudo_standard_error * scores.max()], [0, scores.max()], "Noise alone", colour="muted", width=1
    )
    plot.rule(x=found.margin, name="Margin", colour=1).rule(
        x=found.simultaneous_margin, name="Simultaneous margin", colour=5
    )
    plot.points(
        sizes, scores, tips=[f"{name}: {value:.4g}" for name, value in zip(names, found.effects["effect"], strict=True)]
    )
    beside = sizes + np.array([len(name) + 3 for name in names]) * sizes.max() / 130
    return plot.text(beside[:active], scores[:active], names[:active])


def _runs(state: DoEState) -> Table:
    model = state.model
    rows = sorted([*model.study.rows, *model.study.excluded])
    frame = by_run(state, pd.concat([model.runs, model.excluded_runs]).loc[rows])
    muted = [position for position, row in enumerate(rows) if row in state.excluded]
    return Table("Residuals by run", frame, on_click=lambda position: state.toggle_run(rows[position]), muted=muted)
