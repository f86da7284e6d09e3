"""Whether what the model misses looks like noise."""

from collections.abc import Callable
from functools import partial

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.parts import (
    response_fields,
    shown_table,
    with_run_clicks,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Chart, Controls, Finding, Plot, Table, TableView, columns, stack


def build(state: DoEState) -> Widget:
    def charts(*draws: Callable[[doe.Model], Plot]) -> list[Widget]:
        return [Chart(partial(_plot, state, draw)) for draw in draws]

    return stack(
        Controls(lambda: response_fields(state), inline=True),
        Finding(
            lambda: [
                doe.residual_finding(state.model),
                "Click a point, or a row of the table, to exclude or restore that run.",
            ]
        ),
        columns(*charts(doe.plots.residuals, doe.plots.normal)),
        columns(*charts(doe.plots.left_out, doe.plots.box_cox)),
        columns(*charts(doe.plots.half_normal), TableView(lambda: _runs(state))),
    )


def _plot(state: DoEState, draw: Callable[[doe.Model], Plot]) -> Plot | None:
    model = state.model
    try:
        return with_run_clicks(state, draw(model))
    except InputError:  # no power can apply, or there are too few effects to screen
        return None


def _runs(state: DoEState) -> Table:
    rows = sorted([*state.study.rows, *state.study.excluded])
    muted = [position for position, row in enumerate(rows) if row in state.excluded]
    exhibit = doe.exhibits.residuals(state.model)
    return shown_table(exhibit, on_click=lambda position: state.toggle_run(rows[position]), muted=muted)
