"""Controls, clicks and tables that several panels use."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from chemwidgets import doe
from chemwidgets.common.reports import Exhibit
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Button, Field, Note, Plot, Select, Slider, Table


def response_fields(state: DoEState) -> list[Field]:
    return [Select("Response", state.shown_response, state.setter("response"), state.columns_with("response"))]


def plan_more(state: DoEState, how: Any) -> None:
    state.plan = replace(state.plan, augmenting=True, how=how)


def settling_fields(state: DoEState, models: Iterable[doe.Model]) -> list[Field] | None:
    """The offer of more runs, where a model has confounded terms that matter."""

    def plan(response: str) -> None:
        state.response = response
        plan_more(state, "settle")

    if (model := next((model for model in models if model.unsettled), None)) is None:
        return None
    planned = state.plan.augmenting and state.plan.how == "settle" and state.shown_response == model.response
    button = Button("Plan the runs that would settle it", partial(plan, model.response), disabled=planned)
    return [button, *[Note("They are under Plan.")] * planned]


def has_two_axes(state: DoEState) -> bool:
    return len(state.study.axis_factors) > 1


def setting_fields(state: DoEState, without: Collection[str] = ()) -> list[Field]:
    """A slider for each numeric factor, and a list for each qualitative one."""
    fields: list[Field] = []
    for name, value in state.point.items():
        if name in without:
            continue
        fields.append(setting_field(state.study, name, value, partial(state.move, name)))
    return fields


def setting_field(runs: doe.Layout, name: str, value: float | str, on_change: Callable[[Any], object]) -> Field:
    index = runs.space.index(name)
    factor = runs.space.factors[index]
    if isinstance(value, str):
        return Select(factor.label, value, on_change, factor.levels)
    return Slider(factor.label, value, on_change, *runs.studied_range(index))


def score(value: float, digits: int = 3) -> str:
    return "n/a" if np.isnan(value) else f"{value:.{digits}f}"


def with_run_clicks(state: DoEState, plot: Plot) -> Plot:
    """Clicking a run excludes it, or restores it."""
    plot.clickable("runs", state.toggle_run, "Click to exclude")
    return plot.clickable("excluded", state.toggle_run, "Click to restore")


def shown_table(exhibit: Exhibit, **options: Any) -> Table:
    return Table(exhibit.title, exhibit.frame, digits=exhibit.digits, caption=exhibit.caption, **options)
