"""The dashboard: its panels, and how it takes data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.tables import TableSource
from chemwidgets.widgets.adsorption import (
    batches_panel,
    convergence_panel,
    isotherms_panel,
    kernels_panel,
    maps_panel,
    race_panel,
    selectivity_panel,
    setup_panel,
)
from chemwidgets.widgets.adsorption.code import dashboard_code
from chemwidgets.widgets.adsorption.opening import campaign_on, example_settings, settings_of, started, upload_settings
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import App, Panel


class ActiveLearningDashboard(App[CampaignState]):
    """Replay a table of uptakes, or the built-in simulated mixture, or steer a real campaign in batches.

    `source` is a ground truth, a table of candidates, or a `Campaign`, whose oracle is never run from here.
    `choices` say how to read a table, as for a `Campaign`. `.state.campaign` is the campaign on screen.
    """

    tool = adsorption.TOOL
    title = "Active learning of adsorption"
    hint = "Press Step or Play and watch the error fall, or click a map to choose a point. The example is simulated."
    panels = (
        Panel("Setup", setup_panel.build),
        Panel("Maps", maps_panel.build),
        Panel("Isotherms", isotherms_panel.build),
        Panel("Selectivity", selectivity_panel.build),
        Panel("Convergence", convergence_panel.build),
        Panel("Batches", batches_panel.build),
        Panel("Race", race_panel.build),
        Panel("Kernels", kernels_panel.build),
    )
    takes_several_files = True
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = adsorption.REAL_DATA

    def __init__(self, source: TableSource | Campaign | None = None, **choices: Any) -> None:
        if isinstance(source, Campaign):
            settings = settings_of(source)
        else:
            settings = (
                example_settings("P-X")
                if source is None
                else started(campaign_on(adsorption.open_table(source), **choices))
            )
        super().__init__(CampaignState(**settings), panel="Maps")

    @property
    def shows_example(self) -> bool:
        return self.state.example is not None

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        if any(map(adsorption.is_raspa_output, files)):
            raise InputError("RASPA's outputs are results. Add them to a campaign with Upload results, under Batches.")
        if len(files) > 2:
            raise InputError("Give one table, or two: the whole grid and the points to start from.")
        return upload_settings(files, choices)

    def analysis_code(self) -> str:
        return dashboard_code(self.state)

    def report(self) -> Callable[[Progress], Document]:
        campaign, gas, section = self.state.rewound.copy(), self.state.shown_gas, self.state.section
        return lambda progress: adsorption.describe(campaign, gas=gas, **section)
