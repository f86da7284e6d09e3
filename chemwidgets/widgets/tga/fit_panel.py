"""The fit: its curves, components, residuals and intervals, and sliders that start from it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import annotate
from chemwidgets.tga.fitting.fitting import MAX_COMPONENTS
from chemwidgets.tga.physics.kinetics import Floats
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
    Table,
    TableView,
    Text,
    columns,
    sidebar,
    stack,
)
from chemwidgets.widgets.tga import parts
from chemwidgets.widgets.tga.state import TGAState

_POINTS_DRAWN = 200  # of each run


def build(state: TGAState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _model_fields(state)), Controls(lambda: _adjusting_fields(state))),
        Finding(lambda: f"{state.fit.verdict} The residue is {state.fit.residue:.1%}."),
        columns(Chart(lambda: _masses(state)), Chart(lambda: _rates(state))),
        TableView(lambda: Table("Components, with 95% intervals", _components(state))),
        Text(lambda: state.fit.notes),
        columns(Chart(lambda: _residuals(state)), TableView(lambda: Table("Error by count", _selection(state)))),
        TableView(lambda: Table("Error of the best fit, by run", _errors(state), digits=3)),
    )


def _model_fields(state: TGAState) -> list[Field]:
    counts = {None: "Chosen by the data"} | {count: str(count) for count in range(1, MAX_COMPONENTS + 1)}
    labels = parts.run_labels(state.runs)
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


def _curves(state: TGAState) -> Iterator[tuple[int, Floats, Floats, Floats]]:
    """For each run: its position, the abscissa, and the measured mass and residual in %."""
    for at, stretch, residual in zip(state.positions, state.fit.stretches, state.fit.residuals, strict=True):
        drawn = slice(None, None, len(residual) // _POINTS_DRAWN + 1)
        x = parts.abscissa(state, stretch.run)[stretch.samples]
        yield at, x[drawn], 100 * stretch.mass[drawn], 100 * residual[drawn]


def _masses(state: TGAState) -> Plot:
    plot = Plot("Measured and fitted mass", parts.abscissa_label(state), "Mass (% of dry)")
    labels, xs, fitted = parts.run_labels(state.runs), [], []
    for at, x, mass, residual in _curves(state):
        plot.line(x, mass, labels[at], colour=at, width=2.5)
        xs.append(x)
        fitted.append(mass - residual)
    return plot.line(parts.joined(xs), parts.joined(fitted), "Fit", colour="ink", width=1, dashed=True)


def _rates(state: TGAState) -> Plot:
    fit, at = state.fit, _shown(state)
    stretch = fit.stretches[state.positions.index(at)]
    x, curves = parts.abscissa(state, stretch.run), fit.curves(stretch.run)
    title = f"Components in run {parts.run_labels(state.runs)[at]}"
    plot = Plot(title, parts.abscissa_label(state), "Mass loss rate (%/min)")
    drawn = slice(stretch.first, stretch.stop, len(stretch.time) // (2 * _POINTS_DRAWN) + 1)
    for position, rate in enumerate(curves.rates):
        plot.band(x[drawn], 0, 6000 * rate[drawn], str(position + 1), colour=position, opacity=0.35)
    measured = 6000 * state.loss_rates[at][stretch.samples] / stretch.dry_mass
    plot.line(x[stretch.samples], measured, "Measured", colour="muted", width=2.5)
    return plot.line(x[drawn], 6000 * curves.rate[drawn], "Fit", colour="ink", width=1, dashed=True)


def _residuals(state: TGAState) -> Plot:
    plot = Plot("Residuals", parts.abscissa_label(state), "Measured − fitted (%)")
    labels = parts.run_labels(state.runs)
    for at, x, _, residual in _curves(state):
        plot.line(x, residual, labels[at], colour=at, width=1.2)
    return plot.rule(y=0)


def _components(state: TGAState) -> pd.DataFrame:
    table = state.fit.components

    def with_interval(name: str, scale: float, digits: int) -> list[str]:
        rows = scale * np.column_stack([table[name + end] for end in ("", "_low", "_high")])
        return [
            f"{value:.{digits}f}" + (f" ({low:.{digits}f} to {high:.{digits}f})" if low < high else "")
            for value, low, high in rows
        ]

    shown = {
        "E (kJ/mol)": with_interval("E", 1e-3, 0),
        "ln A (A in 1/s)": with_interval("ln_A", 1, 1),
        "order": with_interval("order", 1, 2),
        "fraction (%)": with_interval("fraction", 100, 1),
    }
    return pd.DataFrame(shown, index=table.index)


def _errors(state: TGAState) -> pd.DataFrame:
    shares = 100 * state.best_fit.errors[["dry_mass", "rmse", "held_out_rmse"]]
    return shares.set_axis(["dry mass (% of first)", "fitted (%)", "rate left out (%)"], axis=1)


def _selection(state: TGAState) -> pd.DataFrame:
    table = (100 * state.best_fit.selection).set_axis(["fitted", "rate left out"], axis=1).rename_axis("components")
    return annotate(table, units=dict.fromkeys(table.columns, "%"))
