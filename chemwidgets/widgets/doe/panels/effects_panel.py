"""Main effects, and the interactions in the model."""

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.widgets.doe.parts import (
    response_fields,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import ChartGrid, Controls, Finding, stack


def build(state: DoEState) -> Widget:
    return stack(
        Controls(lambda: response_fields(state), inline=True),
        Finding(lambda: _finding(state.model)),
        ChartGrid(lambda: doe.plots.main_effects(state.model)),
        ChartGrid(lambda: doe.plots.interactions(state.model) if state.model.interacting else None),
    )


def _finding(model: doe.Model) -> list[str]:
    reading = doe.interaction_finding(model)
    return [doe.effect_finding(model), f"Other factors are mid-range. Bands are 95% intervals of the mean. {reading}"]
