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
from chemwidgets.widgets.doe import (
    autotune_panel,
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
    tables_panel,
)
from chemwidgets.widgets.doe.code import workbench_code
from chemwidgets.widgets.doe.forms import Recipe
from chemwidgets.widgets.doe.state import DoEState, settings_for
from chemwidgets.widgets.kit import App, Panel, read_upload


class DoEWorkbench(App[DoEState]):
    """Model a table of runs, or the built-in simulated reaction. `.state.model` is the model on screen."""

    tool = "doe"
    title = "DoE workbench"
    hint = "Click a term or its bar and watch Q² answer, then drop your own workbook here. The example is simulated."
    panels = (
        Panel("Plan", plan_panel.build),
        Panel("Data", data_panel.build),
        Panel("Replicates", replicates_panel.build),
        Panel("Model", model_panel.build),
        Panel("Residuals", residuals_panel.build),
        Panel("Autotune", autotune_panel.build),
        Panel("Tables", tables_panel.build),
        Panel("Effects", effects_panel.build),
        Panel("Contour", contour_panel.build),
        Panel("Profiler", profiler_panel.build),
        Panel("Optimise", optimise_panel.build),
        Panel("Confirm", confirm_panel.build),
        Panel("Virtual lab", lab_panel.build),
    )
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = {name: [file] for name, file in doe.REAL_DATA.items()}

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
        return settings_for(read_upload(files[0], **choices))

    def analysis_code(self) -> str:
        return workbench_code(self.state)

    def report(self) -> Callable[[Progress], Document]:
        """Of the model on screen, with the open panel's figures as they are shown."""
        model, shown = self.state.model, self.figures()

        def describe(progress: Progress) -> Document:
            document = model.document()
            by_title = {figure.title: figure for figure in (*document.figures, *shown)}
            return replace(document, figures=list(by_title.values()))

        return describe
