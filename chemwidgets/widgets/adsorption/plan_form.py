"""The form for a new campaign."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from chemwidgets import adsorption
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.adsorption.plan import MOST_LEVELS
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import Button, Field, Heading, Number, Select, TextBox

_ORDINALS = ("First", "Second", "Third", "Fourth")


def fields(state: CampaignState, start: Callable[[], object]) -> list[Field]:
    plan = state.plan
    mixture: list[Field] = []
    if len(plan.species) == 2:
        mixture = _range(state, "composition", f"{plan.species[0]} fraction", "", 1)
    elif len(plan.species) > 2:
        mixture = [
            Heading("Compositions"),
            Number(
                "Lowest fraction of any gas", plan.least_fraction, partial(_change, state, "least_fraction"), 0, 0.24
            ),
            Number("Steps up to the highest", plan.divisions, partial(_change, state, "divisions"), 1, 100, whole=True),
        ]
    return [
        Heading("A new campaign"),
        *_gases(state),
        Select("Unit of uptake", plan.unit, partial(_change, state, "unit"), ("mg/g", "mol/kg")),
        *_range(state, "pressure", "pressure", " (bar)"),
        *mixture,
        *_range(state, "temperature", "temperature", " (K)"),
        Heading(""),
        Button("Start the campaign", start, primary=True),
    ]


def _change(state: CampaignState, name: str, value: Any) -> None:
    state.plan = replace(state.plan, **{name: value})


def _gases(state: CampaignState) -> list[Field]:
    """The gases that have names, and a box for one more."""

    def rename(place: int, name: str) -> None:
        if name != state.plan.gas(place)[0]:
            state.plan = state.plan.with_gas(place, name)  # a typed molar mass was the old gas's

    def weigh(place: int, mass: float | None) -> None:
        state.plan = state.plan.with_gas(place, state.plan.gas(place)[0], mass)

    named = max((place + 1 for place, name in enumerate(state.plan.gases) if name.strip()), default=0)
    boxes: list[Field] = []
    for place, ordinal in enumerate(_ORDINALS[: max(named + 1, 2)]):
        name, mass = state.plan.gas(place)
        boxes.append(TextBox(f"{ordinal} gas", name, partial(rename, place), "None" * bool(place)))
        if name.strip():
            mass = mass or adsorption.molar_mass(name.strip(), {})
            boxes.append(Number(f"{ordinal} molar mass (g/mol)", mass, partial(weigh, place), 1, 1e4, optional=True))
    return boxes


def _range(state: CampaignState, condition: str, noun: str, unit: str, most: float | None = None) -> list[Field]:
    def change(place: int, value: float) -> None:
        values = list(getattr(state.plan, condition))
        if place == 2 and value == 1 and values[0] != values[1]:
            raise InputError(f"One {noun} cannot span a range. Make the lowest and the highest alike.")
        values[place] = value
        _change(state, condition, tuple(values))

    low, high, count = state.plan.range_of(condition)
    typed = getattr(state.plan, condition)[2]
    return [
        Heading(f"Range of the {noun}"),
        Number(f"Lowest {noun}{unit}", low, partial(change, 0), 0, most),
        Number(f"Highest {noun}{unit}", high, partial(change, 1), 0, most),
        Number(f"Number of {noun}s", max(count, typed), partial(change, 2), 1, MOST_LEVELS, whole=True),
    ]
