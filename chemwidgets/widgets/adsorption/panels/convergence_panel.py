"""Error and perceived accuracy against the number of points."""

from collections.abc import Callable

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.files import File
from chemwidgets.common.plotting import PlotGrid
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    ChartGrid,
    Download,
    Field,
    Finding,
    Heading,
    Table,
    TableView,
    sidebar,
    table_file,
)


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: _fields(state)),
        Finding(lambda: parts.standing(state)),
        ChartGrid(lambda: _plots(state) if state.campaign.fit_sizes else None),
        TableView(lambda: _table(state) if state.campaign.fit_sizes else None),
    )


def _fields(state: CampaignState) -> list[Field]:
    campaign, empty = state.campaign.copy(), not state.campaign.fit_sizes

    def training() -> Callable[[Progress], File]:
        return table_file(campaign.caption.file_name("training", "csv"), campaign.training_table())

    def means(progress: Progress) -> File:
        return File(campaign.caption.file_name("mean", "csv"), to_csv(campaign.mean_table(progress=progress)))

    return [
        Heading("In the published layout, with Pa"),
        Download("training.csv", training, disabled=empty),
        Download("mean.csv", lambda: means, disabled=empty),
    ]


def _plots(state: CampaignState) -> PlotGrid:
    mark = None if state.rewound is state.scored else state.rewound.n_points
    return adsorption.plots.convergence(state.scored, mark=mark)


def _table(state: CampaignState) -> Table:
    return parts.table_of(adsorption.tables.history(state.scored))
