"""The workbench: its panels, and how it takes data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from chemwidgets import doe
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.tables import TableSource, as_table
from chemwidgets.widgets.doe.code import workbench_code
from chemwidgets.widgets.doe.forms import Recipe
from chemwidgets.widgets.doe.opening import carried_over, check_settings, settings_from
from chemwidgets.widgets.doe.panels import (
    autotune_panel,
    compare_panel,
    confirm_panel,
    contour_panel,
    data_panel,
    effects_panel,
    lab_panel,
    model_panel,
    optimise_panel,
    plan_panel,
    profiler_panel,
    replicates_panel,
    residuals_panel,
    screen_panel,
    tables_panel,
)
from chemwidgets.widgets.doe.parts import has_two_axes
from chemwidgets.widgets.doe.search.stage import SEARCH_PANELS, search_report
from chemwidgets.widgets.doe.state import DoEState, settings_for
from chemwidgets.widgets.kit import App, Panel, read_upload


class DoEWorkbench(App[DoEState]):
    """The app for planning experiments, modelling their results, and finding the best settings.

    In a notebook, ``.state.model`` is the model on screen.

    Parameters
    ----------
    table : DataFrame or path, optional
        A row for each run, or a filled run sheet. None opens a simulated reaction.

    Examples
    --------
    >>> from chemwidgets.widgets import DoEWorkbench
    >>> DoEWorkbench().state.model.verdict
    'Q² 0.88: predicts well. catalyst² can go.'
    """

    tool = "doe"
    title = "DoE workbench"
    hint = "Click a term or its bar and watch Q² answer, then drop your own workbook here. The example is simulated."
    panels = (
        Panel("Plan", plan_panel.build, stage="Plan"),
        Panel("Virtual lab", lab_panel.build, stage="Plan"),
        Panel("Data", data_panel.build, stage="Data"),
        Panel("Replicates", replicates_panel.build, stage="Data"),
        Panel("Model", model_panel.build, stage="Model"),
        Panel("Screen", screen_panel.build, stage="Model", applies=screen_panel.applies),
        Panel("Autotune", autotune_panel.build, stage="Model"),
        Panel("Residuals", residuals_panel.build, stage="Model"),
        Panel("Tables", tables_panel.build, stage="Model"),
        Panel("Effects", effects_panel.build, stage="Explore"),
        Panel("Compare", compare_panel.build, stage="Explore", applies=compare_panel.applies),
        Panel("Contour", contour_panel.build, stage="Explore", applies=has_two_axes),
        Panel("Profiler", profiler_panel.build, stage="Explore"),
        Panel("Optimise", optimise_panel.build, stage="Optimise"),
        Panel("Confirm", confirm_panel.build, stage="Optimise"),
        *SEARCH_PANELS,
    )
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = {
        name: [file] for name, file in (doe.REAL_DATA | doe.REAL_SCREENS).items()
    }

    def __init__(self, table: TableSource | None = None) -> None:
        settings = settings_for(doe.example() if table is None else as_table(table))
        if table is None:
            settings["recipes"] = {
                "yield": Recipe("saturated", bounds=(0, 100)),
                "impurity": Recipe("saturated", transform="log"),
            }
        super().__init__(DoEState(**settings), panel="Model")

    @property
    def shows_example(self) -> bool:
        return doe.is_example(self.state.table)

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        use, renamed = choices.pop("use", None), choices.pop("renamed", None)
        doe.check_size(table := read_upload(files[0], **choices))
        progress(0.5, "Finding what each column is")
        return settings_from(doe.match_plan(table, renamed), self.state.snapshot(), use)

    def carry_over(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return carried_over(self.state, settings)

    def check(self) -> None:
        check_settings(self.state)

    def analysis_code(self) -> str:
        return workbench_code(self.state)

    def report(self) -> Callable[[Progress], Document]:
        """Prepare the report of the model on screen, with the open panel's figures as they are shown.

        Returns
        -------
        callable
            Given a function to tell its progress to, it returns the `Document`.
        """
        if self.panel in (panel.title for panel in SEARCH_PANELS):
            return search_report(self.state, self.figures())
        model, shown = self.state.model, self.figures()
        if self.state.recipe.search == "screen" and self.state.needs_screening:
            model = replace(model, chosen_by=self.state.screening)

        def describe(progress: Progress) -> Document:
            document = model.document()
            by_title = {figure.title: figure for figure in (*document.figures, *shown)}
            return replace(document, figures=list(by_title.values()))

        return describe
