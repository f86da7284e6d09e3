"""Controls for the goals of a search, and for the settings of one run."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import label, split_unit, units_of
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Field, Number, Select, Slider

_GOALS = {"max": "Maximise", "min": "Minimise", "target": "Hit a target", None: "No goal"}
_MOST_RESPONSES = 12


def goal_fields(state: DoEState) -> list[Field]:
    names, units = state.search_responses[:_MOST_RESPONSES], units_of(state.table)
    usual = {name: doe.Goal("min" if doe.is_unwanted(name) else "max") for name in names[:1]}
    goals = {name: state.search_goals.get(name, usual.get(name)) for name in names}
    are_several = sum(map(bool, goals.values())) > 1
    fields: list[Field] = []
    for name, goal in goals.items():
        revise, unit = partial(_revise, state, name, goal), units.get(name, "")
        fields.append(Select(f"Goal for {name}", goal and goal.goal, partial(_choose, state, name), _GOALS))
        if goal and goal.goal == "target":
            fields.append(Number(label(f"Target for {name}", unit), goal.target, partial(revise, "target")))
        if goal and are_several and goal.goal != "min":
            fields.append(Number(label(f"Least useful {name}", unit), goal.low, partial(revise, "low"), optional=True))
        if goal and are_several and goal.goal != "max":
            fields.append(
                Number(label(f"Most tolerable {name}", unit), goal.high, partial(revise, "high"), optional=True)
            )
    if are_several:
        ways = {False: "Desirability", True: "Pareto front"}
        fields.append(
            Select("Weigh them by", state.pareto, lambda on: state.set(pareto=on, margin=None), ways, buttons=True)
        )
    unit = "" if are_several else next((units.get(name, "") for name, goal in goals.items() if goal), "")
    words = "From 0 to 1. Empty: 0.05" if are_several else "Empty: 5 to 10% of the range of the results"
    margin = Number(
        label("Gain worth more runs", unit), state.margin, state.setter("margin"), low=0, optional=True, help=words
    )
    return [*fields, margin]


def _choose(state: DoEState, name: str, kind: Any) -> None:
    middle = float(np.nan_to_num(state.table[name].median())) if kind == "target" and state.table[name].count() else 0.0
    goal = kind and doe.Goal(kind, target=middle if kind == "target" else None)
    # The margin is in the unit of what is sought.
    state.set(search_goals={**state.search_goals, name: goal}, margin=None)


def _revise(state: DoEState, name: str, goal: Any, part: str, value: float | None) -> None:
    state.search_goals = {**state.search_goals, name: replace(goal, **{part: value})}


def bound_fields(state: DoEState) -> list[Field]:
    def set_end(name: str, ends: list[float | None], side: int, value: float | None) -> None:
        state.setter("search_bounds", name)((value, ends[1]) if side == 0 else (ends[0], value))

    try:
        bounds = {each.name: (each.low, each.high) for each in state.suggestion.search.responses}
    except InputError:  # which may be about the bounds themselves
        bounds = {}
    fields: list[Field] = []
    for name in state.sought:
        pair = bounds.get(name) or state.search_bounds.get(name, (None, None))
        ends = [end if end is not None and np.isfinite(end) else None for end in pair]
        for side, words in enumerate(("Lowest", "Highest")):
            title = label(f"{words} possible {split_unit(name)[0] or name}", units_of(state.table).get(name, ""))
            fields.append(Number(title, ends[side], partial(set_end, name, ends, side), optional=True))
    return fields


def completed(
    search: doe.Search, chosen: Mapping[str, float | str], usual: Mapping[str, float | str]
) -> dict[str, float | str]:
    """A setting for every factor: the one chosen, if the factor can still take it."""
    settings = dict(usual)
    for each in search.dimensions:
        value = chosen.get(each.name)
        if value is not None and (value in each.levels if each.levels else not isinstance(value, str)):
            settings[each.name] = value
    return settings


def setting_fields(
    search: doe.Search,
    settings: Mapping[str, float | str],
    on_change: Callable[[str, Any], object],
    without: Collection[str] = (),
) -> list[Field]:
    fields: list[Field] = []
    for each in (each for each in search.dimensions if each.name not in without):
        value, change = settings[each.name], partial(on_change, each.name)
        if isinstance(value, str):
            fields.append(Select(each.label, value, change, dict(zip(each.levels, each.short_levels, strict=True))))
        elif each.low < each.high:
            fields.append(Slider(each.label, value, change, each.low, each.high, log=each.is_geometric))
    return fields
