"""The verifying run, beside what the models predicted for it."""

from functools import partial

import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.tables import append_rows, as_typed
from chemwidgets.widgets.doe.parts import (
    setting_field,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    ChartGrid,
    Controls,
    Field,
    Finding,
    Heading,
    Number,
    PlotGrid,
    sidebar,
)


def build(state: DoEState) -> Widget:
    return sidebar(Controls(lambda: _fields(state)), Finding(lambda: _finding(state)), ChartGrid(lambda: _plots(state)))


def run_settings(state: DoEState) -> dict[str, float | str]:
    """The optimum as the bench can dial it, until the user records a result or changes a setting."""
    if set(state.confirmed_at) == set(state.point):
        return dict(state.confirmed_at)
    return state.optimum.dialled


def confirmations(state: DoEState) -> dict[str, doe.Confirmation]:
    results = {name: value for name in state.models if (value := state.confirmation.get(name)) is not None}
    return {name: doe.confirm(state.models[name], run_settings(state), value) for name, value in results.items()}


def _fields(state: DoEState) -> list[Field]:
    def record(name: str, value: float | None) -> None:
        state.set(confirmed_at=settings, confirmation={**state.confirmation, name: value})

    def move(name: str, value: float | str) -> None:
        state.confirmed_at = state.study.moved(settings, name, value)

    settings, measured = run_settings(state), any(value is not None for value in state.confirmation.values())
    return [
        Heading("Settings of the verifying run"),
        *(setting_field(state.study, name, value, partial(move, name)) for name, value in settings.items()),
        Heading("Results"),
        *(
            Number(f"Measured {runs.label}", state.confirmation.get(name), partial(record, name), optional=True)
            for name, runs in state.studies.items()
        ),
        Button("Add this run to the data", lambda: _add_run(state), disabled=not measured),
        Button("Start again from the optimum", lambda: state.set(confirmed_at={}, confirmation={})),
    ]


def _add_run(state: DoEState) -> None:
    run = pd.DataFrame([{**run_settings(state), **state.confirmation}])
    for block in state.columns_with("block"):
        run[block] = as_typed(state.table, [block])[block].dropna().iloc[-1]
    state.set_table(append_rows(state.table, run))
    state.set(confirmed_at={}, confirmation={})


def _finding(state: DoEState) -> list[str]:
    found = [repr(result) for result in confirmations(state).values()]
    return found or ["Make one run at these settings, and enter what you measured."]


def _plots(state: DoEState) -> PlotGrid:
    return doe.plots.confirmation(state.models, run_settings(state), state.confirmation)
