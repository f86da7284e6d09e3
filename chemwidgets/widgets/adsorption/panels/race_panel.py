"""The default, the published protocol and random sampling on the same table."""

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.widgets.adsorption.parts import table_of
from chemwidgets.widgets.adsorption.state import RACE_POINTS, CampaignState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Number,
    TableView,
    sidebar,
)

_POINTS = 65


def build(state: CampaignState) -> Widget:
    def raced() -> bool:
        return state.race_points is not None

    invitation = "Run the race to see what each way of choosing points is worth."
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: adsorption.findings.race(state.race, state.target) if raced() else invitation),
        Chart(lambda: adsorption.plots.race(state.race, state.target) if raced() else None),
        TableView(lambda: table_of(adsorption.tables.race(state.race)) if raced() else None),
    )


def _fields(state: CampaignState) -> list[Field]:
    note = Note("Random sampling uses the default's model, so it shows what the choice of points alone adds.")
    if state.race_points is None:
        points = _POINTS + (40 if len(state.levels[-1]) > 1 else 0)  # the published start is longer with temperature
        return [Button("Run the race", lambda: state.set(race_points=points), True), note]
    return [Number("Points for each", state.race_points, state.setter("race_points"), *RACE_POINTS, whole=True), note]
