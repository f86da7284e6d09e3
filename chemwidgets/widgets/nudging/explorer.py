"""The explorer: its panels, and how it takes a trial."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from chemwidgets import nudging
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.tables import TableSource, as_table
from chemwidgets.widgets.kit import App, Panel, read_upload
from chemwidgets.widgets.nudging import (
    data_panel,
    learners_panel,
    pipeline_panel,
    power_panel,
    simulate_panel,
    subgroups_panel,
    sweep_panel,
    targeting_panel,
    trial_panel,
)
from chemwidgets.widgets.nudging.code import explorer_code
from chemwidgets.widgets.nudging.state import NudgingState, settings_for


class NudgingExplorer(App[NudgingState]):
    """Simulate a study, or analyse the trial in `table`. Keywords are settings of `NudgingState`, such as `outcome`."""

    tool = "nudging"
    title = "Nudging explorer"
    hint = "Raise the average correlation, then open Whom to nudge. The example is simulated; drop your own trial here."
    panels = (
        Panel("Simulate", simulate_panel.build),
        Panel("Pipeline", pipeline_panel.build),
        Panel("Trial", trial_panel.build),
        Panel("Subgroups", subgroups_panel.build),
        Panel("Learners", learners_panel.build),
        Panel("Whom to nudge", targeting_panel.build),
        Panel("Sweep", sweep_panel.build),
        Panel("Power", power_panel.build),
        Panel("Data", data_panel.build),
    )
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = {name: [file] for name, file in nudging.REAL_DATA.items()}

    def __init__(self, table: TableSource | None = None, **settings: Any) -> None:
        if table is not None:
            settings = settings_for(as_table(table), settings.get("outcome"), settings.get("treatment")) | settings
        state = NudgingState(**settings)
        super().__init__(state, panel="Simulate" if table is None else "Trial")
        state.observe(self._show_new_trial, "table")

    def _show_new_trial(self, change: Any) -> None:
        if change.new is not None:
            self.panel = "Trial"

    @property
    def shows_example(self) -> bool:
        return self.state.table is None

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        table = read_upload(files[0], **choices)
        try:
            return settings_for(table)
        except InputError as error:
            raise InputError(f"{files[0].name} does not look like a trial. {error}") from error

    def analysis_code(self) -> str:
        return explorer_code(self.state, self.figures())

    def report(self) -> Callable[[Progress], Document]:
        state = self.state
        if state.question:
            raise InputError("Answer the question in Trial first. The report depends on it.")
        if not state.features_settled:
            raise InputError("Confirm in Trial which features predate the nudge. The report depends on them.")
        effect, budget = state.effect, state.budget
        subgroup = state.subgroup if state.subgroup in effect.features else None
        return lambda progress: nudging.describe(effect, subgroup=subgroup, budget=budget, progress=progress)
