"""The default, the published protocol and random sampling on the same table."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.widgets.adsorption.parts import PROTOCOL_NAMES
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    Axis,
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Number,
    Plot,
    Table,
    TableView,
    sidebar,
)

_POINTS = 65
NEEDS_TRUTH = "This needs the true values, so it is for replays: open a full table, or an example from Setup."


def build(state: CampaignState) -> Widget:
    def raced() -> bool:
        return state.replay and state.race_points is not None

    invitation = "Run the race to see what each way of choosing points is worth."
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state) if raced() else invitation if state.replay else NEEDS_TRUTH),
        Chart(lambda: _plot(state) if raced() else None),
        TableView(lambda: Table("Race", state.race.set_index("protocol")) if raced() else None),
    )


def _fields(state: CampaignState) -> list[Field]:
    note = Note("Random sampling uses the default's model, so it shows what the choice of points alone adds.")
    if state.race_points is None:
        points = _POINTS + (40 if len(state.levels[-1]) > 1 else 0)  # the published start is longer with temperature
        return [Button("Run the race", lambda: state.set(race_points=points), True, disabled=not state.replay), note]
    return [Number("Points for each", state.race_points, state.setter("race_points"), 6, 300, whole=True), note]


def _finding(state: CampaignState) -> list[str]:
    lines = []
    for protocol, history in state.race.groupby("protocol", sort=False):
        needed, last = adsorption.points_to_reach(history, state.target), history.iloc[-1]
        reach = f"within {state.target:g}% from {needed:.0f} points on"
        lines.append(
            f"{PROTOCOL_NAMES[str(protocol)]}: {f'not yet within {state.target:g}%' if np.isnan(needed) else reach}, "
            f"and at {last['worst_mre']:.1f}% with {last['n_points']} points."
        )
    return lines


def _plot(state: CampaignState) -> Plot:
    error = Axis("MRE of the worse gas (%)", log=True, include=(state.target,))
    plot = Plot("Race of the protocols", Axis("Points acquired", whole=True), error, height=380)
    for colour, (protocol, history) in enumerate(state.race.groupby("protocol", sort=False)):
        plot.line(history["n_points"], history["worst_mre"], PROTOCOL_NAMES[str(protocol)], colour=colour)
        plot.points(history["n_points"].tail(1), history["worst_mre"].tail(1), colour=colour)
    return plot.rule(y=state.target, name="Target")
