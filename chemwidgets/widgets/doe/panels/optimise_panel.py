"""Goals for the responses, the settings that meet them best, and maps around those."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.maps import axis_fields, chosen_axes
from chemwidgets.widgets.doe.parts import (
    setting_field,
    settling_fields,
    shown_table,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Chart,
    Chips,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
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


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _goal_fields(state)), Controls(lambda: _region_fields(state))),
        Finding(lambda: _finding(state)),
        Controls(lambda: settling_fields(state, state.models.values()), inline=True),
        TableView(lambda: shown_table(doe.exhibits.optimum_predictions(state.optimum))),
        Controls(lambda: _map_fields(state), inline=True),
        Chart(lambda: _map(state)),
        TableView(lambda: _ascent(state)),
    )


def _finding(state: DoEState) -> list[str]:
    best = state.optimum
    overall = f" Desirability {best.desirability:.3f}." * isinstance(state.optimum_options["goal"], dict)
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
    middle = float(f"{np.median(state.study_of(name).observed):.3g}") if kind == "target" else None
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

    fixed, example = state.optimum_options["fixed"], f"{' + '.join(state.study.axis_factors[:2])} <= 120"
    return [
        Heading("Where to search"),
        Chips("Hold fixed", fixed, hold, list(state.point)),
        *(setting_field(state.study, name, value, state.setter("fixed", name)) for name, value in fixed.items()),
        TextBox("Constraints, one a line", state.constraints, state.setter("constraints"), example, lines=2),
        *(
            Note(f"The run sheet also keeps to {text}")
            for text in (state.sheet_plan.constraints if state.sheet_plan else ())
        ),
    ]


def _map_fields(state: DoEState) -> list[Field] | None:
    axes = axis_fields(state, state.study)
    return [Select("Map", state.map_kind, state.setter("map_kind"), doe.plots.MAP_KINDS), *axes] if axes else None


def _map(state: DoEState) -> Plot | None:
    if len(state.study.axis_factors) < 2:
        return None
    axes = chosen_axes(state, state.study)
    return doe.plots.optimum_map(state.optimum, axes["x"], axes["y"], kind=state.map_kind, goals=state.active_goals)


def _ascent(state: DoEState) -> Table | None:
    """Where to run next, if the optimum is at an edge."""
    if not state.optimum.at_edge:
        return None
    name, goal = next(iter(state.active_goals.items()))
    if goal.goal == "target":
        return None
    levels = {str(factor): value for factor, value in state.optimum.settings.items() if isinstance(value, str)}
    try:
        path = doe.steepest_ascent(state.models[name], goal.goal, fixed=levels | state.optimum_options["fixed"]).path
    except InputError:  # a mixture, or a model of higher order
        return None
    return shown_table(doe.exhibits.ascent(state.models[name], path, descending=goal.goal == "min"))
