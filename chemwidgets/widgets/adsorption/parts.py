"""Controls and other parts that several panels use."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting import PlotGrid
from chemwidgets.common.reports import Exhibit
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import Button, Controls, Field, Note, Select, Slider, Table, stack

T = TypeVar("T")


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


def gas_buttons(state: CampaignState) -> list[Field]:
    return [Select("Gas", state.shown_gas, state.setter("gas"), state.species, buttons=True)] * (len(state.species) > 1)


def composition_sliders(state: CampaignState, first: int = 0) -> list[Field]:
    """With three gases or more there is one for each from the `first` on, and the others keep their proportions."""
    mixtures, shown = state.campaign.candidates.mixtures, np.array(state.shown_mixture)

    def move(gas: int, share: float) -> None:
        levels = mixtures[:, gas]
        at_level = mixtures[np.isclose(levels, levels[np.abs(levels - share).argmin()], atol=1e-6)]
        wanted = shown * (1 - share) / max(1 - shown[gas], 1e-9)
        state.mixture = tuple(at_level[np.delete((at_level - wanted) ** 2, gas, axis=1).sum(axis=1).argmin()].tolist())

    many, fields = len(state.species) > 2, list[Field]()
    for gas in range(first, len(state.species) if many else 1):
        on_change = partial(move, gas) if many else state.setter("composition")
        levels = np.unique(mixtures[:, gas].round(9))
        fields += _level_slider(f"{state.species[gas]} mole fraction", round(shown[gas], 9), on_change, levels)
    return fields


def pressure_slider(state: CampaignState) -> list[Field]:
    """For a triangle."""
    candidates, bar = state.campaign.candidates, adsorption.BAR
    low, high = candidates.levels.pressure[[0, -1]] / bar
    slider = Slider(
        "Pressure of the map (bar)", state.shown_pressure / bar, state.setter("pressure"), low, high, log=True
    )
    return [slider] if candidates.maps_triangle and low < high else []


def temperature_slider(state: CampaignState) -> list[Field]:
    levels = state.campaign.candidates.levels.temperature
    return _level_slider("Temperature (K)", state.shown_temperature, state.setter("temperature"), levels)


def _level_slider(label: str, value: float, on_change: Callable[[float], None], levels: Floats) -> list[Field]:
    if len(levels) == 1:
        return []
    return [Slider(label, value, on_change, levels[0], levels[-1], step=float(np.ptp(levels)) / (len(levels) - 1))]


def with_model(state: CampaignState, describe: Callable[[CampaignState], T]) -> Callable[[], T | None]:
    """A view's function, which hides the view until there is a model."""
    return lambda: describe(state) if state.shown.has_model else None


def standing(state: CampaignState) -> list[str]:
    campaign = state.shown
    advice = [] if state.replay or campaign.n_points else ["Open Batches to get the first points to simulate."]
    return [campaign.verdict, *campaign.disagreements[:3], *advice]


def choosing_on_maps(state: CampaignState, grid: PlotGrid) -> PlotGrid:
    """A click on any of its maps chooses a point."""

    def choose(across: float, up: float) -> None:
        state.choose(adsorption.plots.conditions_at(state.campaign, across, up, **state.plane))

    for plot in grid:
        if plot.layers[0].kind == "map":
            plot.on_click = choose
    return grid


def table_of(exhibit: Exhibit) -> Table:
    return Table(exhibit.title, exhibit.frame, digits=exhibit.digits, caption=exhibit.caption)
