"""Error and perceived accuracy against the number of points."""

import pandas as pd
from ipywidgets import Widget

from chemwidgets.adsorption.campaign.protocols import PAC_GOAL
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    Axis,
    ChartGrid,
    Download,
    Field,
    Finding,
    Heading,
    Plot,
    Table,
    TableView,
    sidebar,
    table_file,
)

_POINTS = Axis("Points acquired", whole=True)


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: _fields(state)),
        Finding(lambda: parts.standing(state)),
        ChartGrid(parts.with_model(state, _plots)),
        TableView(parts.with_model(state, _table)),
    )


def _fields(state: CampaignState) -> list[Field]:
    campaign, empty = state.campaign, not state.campaign.has_model

    def means(progress: Progress) -> File:
        return File("mean.csv", to_csv(campaign.mean_table(progress=progress)))

    return [
        Heading("In the published layout"),
        Download("training.csv", lambda: table_file("training.csv", campaign.training_table()), disabled=empty),
        Download("mean.csv", lambda: means, disabled=empty),
    ]


def _plots(state: CampaignState) -> list[Plot]:
    history, shown = state.history, state.shown
    errors = Plot("Mean relative error", _POINTS, Axis("Error (%)", log=True, include=(state.target,)))
    accuracy = Plot("Perceived accuracy", _POINTS, Axis("PAC (%)", include=(0, 100)))
    for gas, name in enumerate(state.species):
        if state.replay:
            _trace(errors, history, f"mre_{name}", f"{name}, true", gas)
        _trace(errors, history, f"estimate_{name}", f"{name}, estimated", gas, dashed=True)
        _trace(accuracy, history, f"pac_{name}", name, gas)
    if shown is not state.campaign:
        for plot in (errors, accuracy):
            plot.rule(x=shown.n_points, name="Shown", colour="ink")
    return [errors.rule(y=state.target, name="Target"), accuracy.rule(y=PAC_GOAL, name="Published goal")]


def _trace(plot: Plot, history: pd.DataFrame, column: str, name: str, colour: int, *, dashed: bool = False) -> None:
    plot.line(history["n_points"], history[column], name, colour=colour, dashed=dashed)
    if len(history) == 1:  # which a line does not show
        plot.points(history["n_points"], history[column], colour=colour, marker="cross" if dashed else "circle")


def _table(state: CampaignState) -> Table:
    return Table("History", state.history.dropna(axis=1, how="all").set_index("n_points"))
