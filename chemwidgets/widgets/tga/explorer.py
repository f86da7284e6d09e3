"""The explorer: its panels, and how it takes data."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, ClassVar

import pandas as pd

from chemwidgets import tga
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.files import File, read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource
from chemwidgets.tga.examples.datasets import REAL_DATA
from chemwidgets.tga.io.reading import list_sources
from chemwidgets.tga.measured.runs import as_runs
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
from chemwidgets.widgets.tga.uploads import Source, read_sources, sources_of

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
        runs = [each for each in given if isinstance(each, tga.Run)]
        sources: tuple[Source, ...] = ()
        if others := [each for each in given if each is not None and not isinstance(each, tga.Run)]:
            contents = [each if isinstance(each, pd.DataFrame) else read_file(each) for each in list_sources(others)]
            sources, read = read_sources(sources_of(contents, (run.source for run in runs)), silent)
            runs += read
        state = (
            TGAState(runs=as_runs(runs), sources=sources)
            if runs
            else TGAState(runs=tuple(tga.example()), origin="example")
        )
        super().__init__(state, panel="Data" if runs else "Simulate")
        state.observe(self._show_new_runs, "runs")

    @property
    def shows_example(self) -> bool:
        return self.state.origin == "example"

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        sources, runs = read_sources(sources_of(files), progress, **choices)
        # A paste has no file for the Python to name, and nor has the second file of one name.
        named = all(
            PurePath(file.name).suffix and file.name == each.name for file, each in zip(files, sources, strict=True)
        )
        return {"runs": by_heating_rate(as_runs(runs)), "sources": sources, "origin": "files" if named else "table"}

    def python(self) -> str:
        return explorer_code(self.state)

    def _show_new_runs(self, change: object) -> None:
        if self.panel == "Simulate":  # the one panel that would not show them
            self.panel = "Data"
