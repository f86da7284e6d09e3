"""The first look at the runs: do replicates agree, and does anything drift?"""

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.doe.regression.diagnostics import replicate_finding
from chemwidgets.doe.regression.verdicts import SIGNIFICANCE
from chemwidgets.doe.space.factors import Floats, number_column
from chemwidgets.widgets.doe.parts import add_excluded, add_runs, response_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Axis, Chart, Controls, Finding, Plot, columns, stack


def build(state: DoEState) -> Widget:
    return stack(
        Controls(lambda: response_fields(state), inline=True),
        Finding(lambda: [replicate_finding(state.study)]),
        columns(Chart(lambda: _replicates(state)), Chart(lambda: _run_order(state))),
        Finding(lambda: _drift(state)),
    )


def _replicates(state: DoEState) -> Plot:
    runs = state.study
    repeated = np.bincount(runs.groups)[runs.groups] > 1
    plot = Plot("Replicate plot", Axis("Distinct setting", whole=True), runs.label, height=360)
    plot.key("Run once", 0).key("Replicates", 1)
    return add_runs(plot, state, runs.groups + 1, runs.observed, repeated.astype(int).tolist())


def _order(state: DoEState) -> tuple[str, Floats]:
    for name in state.columns_with("run order"):
        return name, number_column(state.table, name)
    return "Row (no column gives the run order)", state.study.row_names.numbers.astype(float)


def _run_order(state: DoEState) -> Plot:
    runs, (name, order) = state.study, _order(state)
    by_time = np.argsort(order[runs.rows])
    plot = Plot("Run-order plot", Axis(name, whole=True), runs.label, height=360)
    plot.line(order[runs.rows][by_time], runs.observed[by_time], colour="muted", width=1)
    add_runs(plot, state, order[runs.rows], runs.observed)
    rows = runs.excluded
    return add_excluded(plot, state, rows, order[rows], number_column(state.table, runs.response)[rows])


def _drift(state: DoEState) -> str | None:
    if not state.columns_with("run order"):
        return None
    p_value = doe.drift_p_value(state.model, _order(state)[1][state.study.rows])
    if np.isnan(p_value):
        return "These runs and terms leave nothing to test a drift with."
    if p_value < SIGNIFICANCE:
        return f"The response drifts with the run order (p = {p_value:.2g}). Make the order a factor, to allow for it."
    return f"Beyond what the model explains, there is no sign of drift with the run order (p = {p_value:.2g})."
