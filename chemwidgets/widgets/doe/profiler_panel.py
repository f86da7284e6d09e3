"""The prediction at one set of settings, and how each factor would move it."""

from functools import partial

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.doe.regression.verdicts import prediction_finding
from chemwidgets.widgets.doe.effects_panel import add_curve, shared_axis
from chemwidgets.widgets.doe.parts import factor_axis, positions, response_fields, setting_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import ChartGrid, Controls, Finding, Plot, Text, sidebar, stack

_MOST_PLOTS = 15


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: setting_fields(state))),
        Finding(lambda: prediction_finding(state.model, state.point)),
        ChartGrid(lambda: _profiles(state)),
        Text(lambda: "Each curve moves one factor and holds the rest. Bands are 95% intervals of the mean."),
    )


def _profiles(state: DoEState) -> list[Plot]:
    model, point = state.model, state.point
    curves = {name: doe.profile(model, name, point) for name in model.factors[:_MOST_PLOTS]}
    y = shared_axis(model, list(curves.values()))
    here = model.predict_points(model.study.point(point)[None])["prediction"]
    plots = []
    for name, curve in curves.items():
        plot = Plot(
            name, factor_axis(model.study, name), y, height=280, on_click=partial(_move, state, curve.index, name)
        )
        add_curve(plot, curve)
        for mark, words, colour in (("outside", "Outside the studied region", 1), ("impossible", "Impossible", 5)):
            if mark in curve and curve[mark].any():
                marked = np.where(curve[mark], curve["prediction"], np.nan)
                plot.line(positions(curve.index.to_numpy()), marked, words, colour=colour, width=4)
        setting = curve.index.get_loc(point[name]) if isinstance(point[name], str) else point[name]
        plots.append(plot.points([setting], here, colour="ink", size=10))
    return plots


def _move(state: DoEState, values: pd.Index, name: str, x: float, y: float) -> None:
    nearest = np.abs(positions(values.to_numpy()) - x).argmin()
    state.move(name, values[nearest])
