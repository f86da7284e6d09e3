"""The fit: its curves, components, residuals and intervals, sliders that start from it, and its rivals."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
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
    def fit() -> tga.Fit:
        return state.fit_so_far[0]

    def best() -> tga.Fit:
        return state.best_fit if state.fit_so_far[1] else fit()

    reshaped = parts.Reshaper()
    return sidebar(
        stack(Controls(lambda: _fields(state)), Controls(lambda: _adjusting_fields(state, reshaped))),
        Finding(
            lambda: (
                tga.in_celsius(fit().finding) + " Other mechanisms are still being tried." * (not state.fit_so_far[1])
            )
        ),
        columns(Chart(lambda: tga.plots.masses(fit(), **_view(state))), Chart(lambda: _components(state))),
        TableView(lambda: parts.table_of(tga.tables.intervals(fit()))),
        Text(lambda: parts.in_celsius(fit().notes)),
        Chart(lambda: tga.plots.residuals(fit(), **_view(state))),
        TableView(lambda: parts.table_of(tga.tables.selection(best()))),
        TableView(lambda: parts.table_of(replace(tga.tables.errors(best()), title=_ERRORS))),
    )


def build_mechanisms(state: TGAState) -> Widget:
    kinds = {"y": "y(α)", "z": "z(α)"}
    return sidebar(
        Controls(
            lambda: [
                *_model_fields(state),
                Select("Master plot", state.master_plot, state.setter("master_plot"), kinds, buttons=True),
            ]
        ),
        Finding(lambda: tga.in_celsius(state.best_fit.choice)),
        columns(
            Chart(lambda: state.best_fit.plot.ranking()), Chart(lambda: state.best_fit.plot.master(state.master_plot))
        ),
        TableView(lambda: parts.table_of(tga.tables.ranking(state.best_fit))),
    )


def _model_fields(state: TGAState) -> list[Field]:
    def choice(label: str, name: str, options: Mapping[Any, str]) -> Field:
        return Select(
            label, getattr(state, name), partial(state.change_model, name), {None: "Chosen by the data", **options}
        )

    return [
        choice("Number of components", "n_components", {n: str(n) for n in range(1, tga.MAX_COMPONENTS + 1)}),
        choice("Mechanism", "mechanism", {name: name for name in tga.MECHANISMS}),
        choice("Scheme", "scheme", {name: f"{name}: {solids}" for name, solids in tga.SCHEMES.items()}),
        Number(
            "Fixed order",
            state.order,
            partial(state.change_model, "order"),
            0,
            5,
            optional=True,
            help="Empty: each is fitted",
        ),
        Number(
            "Thermal lag (s)",
            state.thermal_lag,
            state.setter("thermal_lag"),
            -30,
            30,
            optional=True,
            help="Empty: fitted if it helps",
        ),
    ]


def _fields(state: TGAState) -> list[Field]:
    labels = tga.run_labels(state.runs)
    return [
        *_model_fields(state),
        *parts.window_fields(state),
        Select(
            "Show components in run", state.shown, state.setter("shown_run"), {at: labels[at] for at in state.positions}
        ),
        parts.against_field(state),
    ]


def _adjusting_fields(state: TGAState, reshaped: parts.Reshaper) -> list[Field] | None:
    try:
        material = state.fit.material
    except (Pending, InputError):
        return None
    return [
        Heading("Adjust by hand"),
        *parts.component_fields(
            reshaped, material, state.fitted_component, state.setter("fitted_component"), state.setter("adjusted")
        ),
        Button("Back to the best fit", lambda: state.set(adjusted=None), disabled=state.adjusted is None),
        Button("Copy to the simulator", lambda: state.set(components=material.components, method="exact")),
    ]


def _view(state: TGAState) -> dict[str, Any]:
    return {"against": state.against, "numbers": state.numbers}


def _components(state: TGAState) -> Plot:
    fit = state.fit_so_far[0]
    return tga.plots.components(fit, state.positions.index(state.shown), smoothing=state.smoothing, **_view(state))
