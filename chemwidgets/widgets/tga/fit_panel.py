"""The fit: its curves, components, residuals and intervals, and sliders that start from it."""

from dataclasses import replace
from typing import Any

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Heading,
    Number,
    Pending,
    Plot,
    Select,
    TableView,
    Text,
    columns,
    sidebar,
    stack,
)
from chemwidgets.widgets.tga import parts
from chemwidgets.widgets.tga.state import TGAState

_ERRORS = "Error of the best fit, by run"


def build(state: TGAState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _model_fields(state)), Controls(lambda: _adjusting_fields(state))),
        Finding(lambda: f"{state.fit.verdict} The residue is {state.fit.residue:.1%}."),
        columns(Chart(lambda: tga.plots.masses(state.fit, **_view(state))), Chart(lambda: _components(state))),
        TableView(lambda: parts.table_of(tga.tables.intervals(state.fit))),
        Text(lambda: state.fit.notes),
        Chart(lambda: tga.plots.residuals(state.fit, **_view(state))),
        TableView(lambda: parts.table_of(tga.tables.selection(state.best_fit))),
        TableView(lambda: parts.table_of(replace(tga.tables.errors(state.best_fit), title=_ERRORS))),
    )


def _model_fields(state: TGAState) -> list[Field]:
    counts = {None: "Chosen by the data"} | {count: str(count) for count in range(1, tga.MAX_COMPONENTS + 1)}
    labels = tga.run_labels(state.runs)
    return [
        Select("Number of components", state.n_components, state.setter("n_components"), counts),
        Number("Fixed order", state.order, state.setter("order"), 0, 5, optional=True, help="Empty: each is fitted"),
        *parts.window_fields(state),
        Select(
            "Show components in run",
            _shown(state),
            state.setter("shown_run"),
            {at: labels[at] for at in state.positions},
        ),
        parts.against_field(state),
    ]


def _adjusting_fields(state: TGAState) -> list[Field] | None:
    try:
        material = state.fit.material
    except (Pending, InputError):
        return None
    return [
        Heading("Adjust by hand"),
        *parts.component_fields(
            material, state.fitted_component, state.setter("fitted_component"), state.setter("adjusted")
        ),
        Button("Back to the best fit", lambda: state.set(adjusted=None), disabled=state.adjusted is None),
        Button("Copy to the simulator", lambda: state.set(components=material.components)),
    ]


def _shown(state: TGAState) -> int:
    return state.shown_run if state.shown_run in state.positions else next(iter(state.positions), 0)


def _view(state: TGAState) -> dict[str, Any]:
    return {"against": state.against, "numbers": state.numbers}


def _components(state: TGAState) -> Plot:
    fit = state.fit
    return tga.plots.components(fit, state.positions.index(_shown(state)), smoothing=state.smoothing, **_view(state))
