"""Main effects, and the interactions in the model."""

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.doe.regression.effects import effect_finding
from chemwidgets.widgets.doe.parts import factor_axis, positions, response_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Axis, ChartGrid, Controls, Finding, Plot, stack

_MOST_PLOTS = 15


def build(state: DoEState) -> Widget:
    return stack(
        Controls(lambda: response_fields(state), inline=True),
        Finding(lambda: _finding(state.model)),
        ChartGrid(lambda: _main_effects(state.model)),
        ChartGrid(lambda: _interactions(state.model) or None),
    )


def _finding(model: doe.Model) -> list[str]:
    reading = "Lines that are not parallel show an interaction." if _pairs(model) else "The model has no interaction."
    return [effect_finding(model), f"Other factors are mid-range. Bands are 95% intervals of the mean. {reading}"]


def add_curve(plot: Plot, curve: pd.DataFrame, name: str = "", colour: int = 0) -> Plot:
    """A slice through the model with its interval: a band, or error bars at levels."""
    x = positions(curve.index.to_numpy())
    prediction, low, high = (curve[column].to_numpy() for column in ("prediction", "low", "high"))
    if isinstance(curve.index[0], str):
        plot.error_bars(x, low, high, colour=colour).points(x, prediction, colour=colour)
        return plot.line(x, prediction, name, colour=colour, width=1)
    return plot.band(x, low, high, colour=colour).line(x, prediction, name, colour=colour)


def shared_axis(model: doe.Model, curves: list[pd.DataFrame]) -> Axis:
    """One response axis for several plots, so that their slopes can be compared."""
    observed = model.study.observed
    values = np.concatenate(
        [observed, *(curve[end].to_numpy() for curve in curves for end in ("low", "prediction", "high"))]
    )
    return Axis(model.study.label, include=(np.nanmin(values), np.nanmax(values[np.isfinite(values)])))


def _main_effects(model: doe.Model) -> list[Plot]:
    curves = {name: doe.main_effect(model, name) for name in model.factors[:_MOST_PLOTS]}
    y = shared_axis(model, list(curves.values()))
    return [
        add_curve(Plot(f"Main effect of {name}", factor_axis(model.study, name), y, height=240), curve)
        for name, curve in curves.items()
    ]


def _pairs(model: doe.Model) -> list[tuple[str, str]]:
    """The factors of each two-factor interaction, with a numeric one first for the x axis."""
    factors = model.space.factors
    terms = [
        term for term in model.basis.terms if len(term) == len(set(term)) == 2 and term[0] not in model.space.components
    ]
    ordered = (sorted(term, key=lambda index: bool(factors[index].levels)) for term in terms[:_MOST_PLOTS])
    return [(factors[first].name, factors[second].name) for first, second in ordered]


def _interactions(model: doe.Model) -> list[Plot]:
    sets = {pair: doe.interaction(model, *pair) for pair in _pairs(model)}
    y = shared_axis(model, [curve for curves in sets.values() for curve in curves.values()])
    plots = []
    for (name, by), curves in sets.items():
        plots.append(Plot(f"{name} × {by}", factor_axis(model.study, name), y, height=240))
        for colour, (value, curve) in enumerate(curves.items()):
            add_curve(plots[-1], curve, f"{by} = {value if isinstance(value, str) else f'{value:g}'}", colour)
    return plots
