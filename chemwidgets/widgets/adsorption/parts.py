"""Controls and plot parts that several panels use."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from ipywidgets import Widget

from chemwidgets.adsorption.points import COMPOSITION, PRESSURE, TEMPERATURE
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import Button, Controls, Field, Note, Slider, stack

T = TypeVar("T")

BAR = 1e5  # Pa
PROTOCOL_NAMES = {"default": "Default", "published": "Published", "random": "Random"}


def controls(state: CampaignState, own: Callable[[], list[Field]]) -> Widget:
    """The transport buttons, the slider through the acquisitions, and a panel's own fields."""
    return stack(Controls(lambda: _transport(state), inline=True), Controls(lambda: _timeline(state) + own()))


def _transport(state: CampaignState) -> list[Field] | None:
    if not state.replay:
        return None
    running = state.activity.running
    return [
        Button("Step", state.step, primary=True, help="Acquire the next point"),
        Button("Pause", state.activity.cancel)
        if running
        else Button("Play", state.play, help="Until the stopping rule"),
        Button("Restart", state.relearn),
    ]


def _timeline(state: CampaignState) -> list[Field]:
    sizes = state.campaign.fit_sizes
    if len(sizes) < 2:
        return []

    def rewind(size: int) -> None:
        nearest = min(sizes, key=lambda each: abs(each - size))
        state.rewound_to = None if nearest == sizes[-1] else nearest

    shown = min(state.rewound_to or sizes[-1], sizes[-1])
    slider = Slider("Points shown", shown, rewind, sizes[0], sizes[-1], whole=True, step=1)
    return [slider, *([Note("Looking back. A new point is added at the end.")] if shown < sizes[-1] else [])]


def level_slider(state: CampaignState, column: int) -> list[Field]:
    """A slider over the grid's temperatures or compositions, if it has several."""
    levels = state.levels[column]
    if len(levels) == 1:
        return []
    name, value = (
        ("temperature", state.shown_temperature) if column == TEMPERATURE else ("composition", state.shown_composition)
    )
    step = float(np.ptp(levels)) / (len(levels) - 1)
    return [Slider(axis_label(state, column), value, state.setter(name), levels[0], levels[-1], step=step)]


def with_model(state: CampaignState, describe: Callable[[CampaignState], T]) -> Callable[[], T | None]:
    """A view's function, which hides the view until there is a model."""
    return lambda: describe(state) if state.shown.has_model else None


def standing(state: CampaignState) -> list[str]:
    campaign = state.shown
    advice = [] if state.replay or campaign.has_model else ["Open Batches to get the first points to simulate."]
    return [campaign.summary, *advice]


def axis_label(state: CampaignState, column: int) -> str:
    return {
        PRESSURE: "Pressure (bar)",
        COMPOSITION: f"{state.species[0]} mole fraction",
        TEMPERATURE: "Temperature (K)",
    }[column]


def at_temperature(state: CampaignState) -> str:
    return "" if np.isnan(state.shown_temperature) else f" at {state.shown_temperature:.4g} K"
