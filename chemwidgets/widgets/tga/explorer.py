"""The explorer: its panels, and how it takes data."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, ClassVar

from chemwidgets import tga
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import TableSource
from chemwidgets.tga.datasets import REAL_DATA
from chemwidgets.widgets.kit import App, Panel
from chemwidgets.widgets.tga import (
    data_panel,
    export_panel,
    fit_panel,
    isoconversional_panel,
    predict_panel,
    simulate_panel,
    trees_panel,
)
from chemwidgets.widgets.tga.code import explorer_code
from chemwidgets.widgets.tga.state import TGAState, by_heating_rate

Data = tga.Run | TableSource


class TGAExplorer(App[TGAState]):
    """Explore runs, files or a folder, or else the simulated example. `.state.fit` is the fit on screen."""

    tool = "tga"
    title = "TGA explorer"
    hint = "Drag a peak and watch every heating rate follow, then drop your own runs here. The example is simulated."
    panels = (
        Panel("Simulate", simulate_panel.build),
        Panel("Data", data_panel.build),
        Panel("Fit", fit_panel.build),
        Panel("Isoconversional", isoconversional_panel.build),
        Panel("Predict", predict_panel.build),
        Panel("Export", export_panel.build),
        Panel("Trees", trees_panel.build),
    )
    takes_several_files = True
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = REAL_DATA

    def __init__(self, *data: Data | Iterable[Data]) -> None:
        given: list[Any] = [each for item in data for each in (item if isinstance(item, list | tuple) else [item])]
        runs = [
            run
            for each in given
            if each is not None
            for run in ([each] if isinstance(each, tga.Run) else tga.read(each))
        ]
        state = TGAState(runs=tuple(runs)) if runs else TGAState(runs=tuple(tga.example()), origin="example")
        super().__init__(state, panel="Data" if runs else "Simulate")
        state.observe(self._show_new_runs, "runs")

    @property
    def shows_example(self) -> bool:
        return self.state.origin == "example"

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        settings: dict[str, Any] = {"runs": by_heating_rate(tga.read(files, progress=progress, **choices))}
        if all(PurePath(file.name).suffix for file in files):  # a paste has no file for the Python to name
            settings |= {
                "origin": "files",
                "files": [file.name for file in files],
                "read_options": list(choices.items()),
            }
        return settings

    def python(self) -> str:
        return explorer_code(self.state)

    def _show_new_runs(self, change: object) -> None:
        if self.panel == "Simulate":  # the one panel that would not show them
            self.panel = "Data"
