"""Goals for the responses, the settings that meet them best, and maps around those."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.forms import lines_of
from chemwidgets.widgets.doe.maps import axis_factors, axis_fields, chosen_axes, map_plot
from chemwidgets.widgets.doe.parts import setting_field
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Chart,
    Chips,
    Controls,
    Field,
    Finding,
    Heading,
    Plot,
    Select,
    Slider,
    Table,
    TableView,
    TextBox,
    sidebar,
    stack,
)

_GOALS = {None: "None", "max": "Max", "min": "Min", "target": "Target"}
_LIMIT_WORDS = {"max": ("At least", "Ideal from"), "min": ("Ideal up to", "At most"), "target": ("At least", "At most")}
_MAPS = ("Desirability", "Sweet spot", "Design space")


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _goal_fields(state)), Controls(lambda: _region_fields(state))),
        Finding(lambda: _finding(state)),
        TableView(lambda: Table("Predictions at the optimum", state.optimum.predictions)),
        Controls(lambda: _map_fields(state), inline=True),
        Chart(lambda: _map(state)),
        TableView(lambda: _ascent(state)),
    )


def _finding(state: DoEState) -> list[str]:
    best = state.optimum
    overall = f" Desirability {best.desirability:.3f}." * (len(best.predictions) > 1)
    return [best.summary + overall, *best.notes]


def _goal_fields(state: DoEState) -> list[Field]:
    fields: list[Field] = []
    for name in state.columns_with("response"):
        goal = state.active_goals.get(name)
        fields += [
            Heading(name),
            Select(f"Goal for {name}", goal and goal.goal, partial(_choose, state, name), _GOALS, buttons=True),
        ]
        if goal:
            fields += _limit_fields(state, name)
    return fields


def _choose(state: DoEState, name: str, kind: Any) -> None:
    middle = float(f"{state.table[name].median():.3g}") if kind == "target" else None
    state.setter("goals", name)(kind and doe.Goal(kind, target=middle))


def _revise(state: DoEState, name: str, part: str, value: float) -> None:
    state.setter("goals", name)(replace(state.active_goals[name], **{part: value}))  # type: ignore[arg-type]


def _limit_fields(state: DoEState, name: str) -> list[Field]:
    runs, goal = state.studies[name], state.active_goals[name]
    low, high = goal.limits(runs.observed)
    spread = np.ptp(runs.observed)
    step = 10.0 ** np.floor(np.log10(spread / 50))
    ends = step * np.floor((runs.observed.min() - spread) / step), step * np.ceil((runs.observed.max() + spread) / step)

    def slider(words: str, part: str, value: float | None, *span: float, **options: Any) -> Field:
        return Slider(f"{words} ({runs.name})", value, partial(_revise, state, name, part), *span, **options)  # type: ignore[arg-type]

    words = _LIMIT_WORDS[goal.goal]
    fields = [slider(words[0], "low", low, *ends, step=step), slider(words[1], "high", high, *ends, step=step)]
    if goal.goal == "target":
        fields.insert(1, slider("Target", "target", goal.target, *ends, step=step))
    if len(state.active_goals) > 1:
        fields += [
            slider(part.capitalize(), part, getattr(goal, part), 0.1, 10, log=True) for part in ("weight", "importance")
        ]
    return fields


def _region_fields(state: DoEState) -> list[Field]:
    def hold(name: str) -> None:
        others = {other: value for other, value in state.fixed.items() if other != name}
        state.fixed = others if name in state.fixed else others | {name: state.point[name]}

    fixed, example = state.optimum_options["fixed"], f"{' + '.join(axis_factors(state.study)[:2])} <= 120"
    return [
        Heading("Where to search"),
        Chips("Hold fixed", fixed, hold, list(state.point)),
        *(setting_field(state.study, name, value, state.setter("fixed", name)) for name, value in fixed.items()),
        TextBox("Constraints, one a line", state.constraints, state.setter("constraints"), example, lines=2),
    ]


def _map_fields(state: DoEState) -> list[Field] | None:
    axes = axis_fields(state, state.study)
    return [Select("Map", state.map_kind, state.setter("map_kind"), _MAPS), *axes] if axes else None


def _map(state: DoEState) -> Plot | None:
    if len(axis_factors(state.study)) < 2:
        return None
    axes, best, goals = chosen_axes(state, state.study), dict(state.optimum.settings), state.active_goals
    maps = doe.design_space(state.models, goals, axes["x"], axes["y"], best, constraints=lines_of(state.constraints))
    values, name, top = {
        "Desirability": (maps.desirability, "Desirability", 1),
        "Sweet spot": (maps.specifications_met, f"Specifications met, of {len(goals)}", len(goals)),
        "Design space": (100 * maps.probability, "Chance of meeting all (%)", 100),
    }[state.map_kind]
    runs = next(iter(state.studies.values()))
    title = f"{state.map_kind}, through the optimum"
    plot = map_plot(
        title, runs.space, maps.plane, values, name, limits=(0, top), contours=state.map_kind != "Sweet spot"
    )
    place = maps.plane.locate(runs.space, runs.point(best)[None])
    return plot.points(*place, "Optimum", colour=5, marker="diamond", size=14, tips=[state.optimum.summary])


def _ascent(state: DoEState) -> Table | None:
    """Where to run next, if the optimum is at an edge."""
    path = ascent_path(state)
    return None if path is None else Table(f"Path of steepest ascent for {next(iter(state.models))}", path)


def ascent_path(state: DoEState) -> pd.DataFrame | None:
    if not state.optimum.at_edge:
        return None
    name, goal = next(iter(state.active_goals.items()))
    if goal.goal == "target":
        return None
    levels = {str(factor): value for factor, value in state.optimum.settings.items() if isinstance(value, str)}
    try:
        return doe.steepest_ascent(state.models[name], goal.goal, fixed=levels | state.optimum_options["fixed"]).path
    except InputError:  # a mixture, or a model of higher order
        return None
