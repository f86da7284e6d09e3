"""The dashboard: its panels, and how it takes data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.tables import TableSource, source_name
from chemwidgets.widgets.adsorption.carrying import carried_over
from chemwidgets.widgets.adsorption.code import dashboard_code
from chemwidgets.widgets.adsorption.opening import campaign_on, example_settings, settings_of, started, upload_settings
from chemwidgets.widgets.adsorption.panels import (
    batches_panel,
    convergence_panel,
    isotherms_panel,
    kernels_panel,
    maps_panel,
    pure_panel,
    race_panel,
    selectivity_panel,
    setup_panel,
    swing_panel,
)
from chemwidgets.widgets.adsorption.recognising import open_or_redirect
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import App, Panel


class ActiveLearningDashboard(App[CampaignState]):
    """Replay a table of uptakes, or steer a real campaign in batches.

    `.state.campaign` is the campaign on screen. Change only a copy of it.

    Parameters
    ----------
    source : path, DataFrame or Campaign, optional
        A table in which at least 90% of the rows have uptakes is replayed, and any other holds the candidates of a real
        campaign. A campaign's oracle is never run from here. None opens a simulated example.
    **choices
        How to read a table: `species`, `roles`, `units`, `only` and the like, as for a `Campaign`.

    Examples
    --------
    >>> from chemwidgets.widgets import ActiveLearningDashboard
    >>> ActiveLearningDashboard().state.campaign.n_points
    7
    """

    tool = adsorption.TOOL
    title = "Active learning of adsorption"
    hint = "Press Step or Play and watch the error fall, or click a map to choose a point. The example is simulated."
    panels = (
        Panel("Setup", setup_panel.build, stage="Prepare"),
        Panel("Pure gases", pure_panel.build, stage="Prepare"),
        Panel("Maps", maps_panel.build, stage="Learn"),
        Panel("Batches", batches_panel.build, stage="Learn"),
        Panel("Convergence", convergence_panel.build, stage="Learn"),
        Panel("Isotherms", isotherms_panel.build, stage="Use"),
        Panel("Selectivity", selectivity_panel.build, stage="Use", applies=lambda state: len(state.species) > 1),
        Panel("Swing", swing_panel.build, stage="Use"),
        Panel("Race", race_panel.build, stage="Compare methods", applies=lambda state: state.replay),
        Panel(
            "Kernels",
            kernels_panel.build,
            stage="Compare methods",
            applies=lambda state: state.replay and len(state.species) <= 2,
        ),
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
        self.state.subscribe(self.state.look_ahead)

    @property
    def shows_example(self) -> bool:
        return self.state.example is not None

    @property
    def data_name(self) -> str:
        return source_name(self.state.table) or f"the campaign on {listing(self.state.species)}"

    def open_files(self, files: Sequence[File]) -> None:
        open_or_redirect(self.state, files, super().open_files)

    def carry_over(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return carried_over(self.state, settings)

    def check(self) -> None:
        state = self.state
        _ = state.campaign
        if state.template:
            adsorption.RaspaTemplate.of(state.template)

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        if any(map(adsorption.is_raspa_output, files)):
            raise InputError("RASPA's outputs are results. Start a campaign under Setup, and add them under Batches.")
        if len(files) > 2:
            raise InputError(
                "Give one table, or two: the whole grid and the points to start from. "
                "Pure isotherms go under Pure gases."
            )
        return upload_settings(files, choices)

    def analysis_code(self) -> str:
        return dashboard_code(self.state)

    def report(self) -> Callable[[Progress], Document]:
        state, swing = self.state, None
        campaign, gas, where = (
            state.rewound.copy(),
            state.shown_gas,
            state.section | {"pressure": state.plane["pressure"]},
        )
        is_set = (state.feed_pressure, state.regeneration_pressure, state.regeneration_temperature) != (None,) * 3
        if is_set or state.materials or self.panel == "Swing":
            with suppress(InputError):
                swing = state.swing
        return lambda progress: adsorption.describe(campaign, gas=gas, **where, swing=swing)
