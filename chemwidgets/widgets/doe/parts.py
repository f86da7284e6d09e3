"""Controls and plot parts that several panels use."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.tables import typed
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Axis, Field, Plot, Select, Slider


def response_fields(state: DoEState) -> list[Field]:
    return [Select("Response", state.shown_response, state.setter("response"), state.columns_with("response"))]


def setting_fields(state: DoEState, without: Collection[str] = ()) -> list[Field]:
    """A slider for each numeric factor, and a list for each qualitative one."""
    fields: list[Field] = []
    for name, value in state.point.items():
        if name in without:
            continue
        fields.append(setting_field(state.study, name, value, partial(state.move, name)))
    return fields


def setting_field(runs: Layout, name: str, value: float | str, on_change: Callable[[Any], object]) -> Field:
    index = runs.space.index(name)
    factor = runs.space.factors[index]
    if isinstance(value, str):
        return Select(factor.label, value, on_change, factor.levels)
    return Slider(factor.label, value, on_change, *runs.studied_range(index))


def factor_axis(runs: Layout, name: str) -> Axis:
    factor = runs.space.factors[runs.space.index(name)]
    return Axis(factor.label, categories=factor.levels or None)


def positions(values: Sequence[Any] | Any) -> Any:
    """Where a factor's values go on its axis: levels by their order, numbers as they are."""
    return np.arange(len(values)) if isinstance(values[0], str) else values


def figure(value: float, digits: int = 3) -> str:
    return "n/a" if np.isnan(value) else f"{value:.{digits}f}"


def by_run(state: DoEState, frame: pd.DataFrame) -> pd.DataFrame:
    """A table of runs, indexed by what the user calls them in place of their positions."""
    names = state.study.row_names.index(frame.index.to_numpy())
    return frame.drop(columns=[names.name], errors="ignore").set_axis(names)


def run_tips(state: DoEState, rows: Sequence[int] | Any, action: str) -> list[str]:
    if len(rows) > 300:
        return []  # so many are drawn as a cloud, which has no tooltips
    runs = state.study
    cells = {name: typed(runs.table, name) for name in (*state.study_options["factors"][:8], runs.response)}
    return [
        "\n".join([runs.row_listing([row]), *(f"{name}: {values[row]}" for name, values in cells.items()), action])
        for row in rows
    ]


def add_runs(plot: Plot, state: DoEState, x: Any, y: Any, colour: Any = 0) -> Plot:
    """The runs in use as points. Clicking one excludes it."""
    rows = state.study.rows
    tips = run_tips(state, rows, "Click to exclude")
    return plot.points(x, y, colour=colour, tips=tips, on_click=lambda index: state.toggle_run(rows[index]))


def add_excluded(plot: Plot, state: DoEState, rows: Sequence[int], x: Any, y: Any) -> Plot:
    """Excluded runs as crosses. Clicking one restores it."""
    tips = run_tips(state, rows, "Click to restore")
    name = "Excluded" if len(rows) else ""
    return plot.points(
        x, y, name, colour="bad", marker="cross", size=10, tips=tips, on_click=lambda i: state.toggle_run(rows[i])
    )
