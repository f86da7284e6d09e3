"""The explorer: its panels, and how it takes data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from chemwidgets import tga
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.files import File, read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import writing_script
from chemwidgets.common.tables import TableSource
from chemwidgets.widgets.kit import App, Panel, Pending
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
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = tga.REAL_DATA

    def __init__(self, *data: Data | Iterable[Data]) -> None:
        given: list[Any] = [each for item in data for each in (item if isinstance(item, list | tuple) else [item])]
        runs = [each for each in given if isinstance(each, tga.Run)]
        sources: tuple[Source, ...] = ()
        if others := [each for each in given if each is not None and not isinstance(each, tga.Run)]:
            contents = [
                each if isinstance(each, pd.DataFrame) else read_file(each) for each in tga.list_sources(others)
            ]
            sources, read = read_sources(sources_of(contents, (run.source for run in runs)), silent)
            runs += read
        state = (
            TGAState(runs=tga.as_runs(runs), sources=sources)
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
        return {"runs": by_heating_rate(tga.as_runs(runs)), "sources": sources, "origin": "files"}

    def analysis_code(self) -> str:
        with writing_script():
            return explorer_code(self.state)

    def report(self) -> Callable[[Progress], Document]:
        state = self.state
        with suppress(Pending):
            fit = state.fit
            return lambda progress: fit.document()
        work, adjusted = partial(tga.fit, state.used_runs, **state.fit_options), state.adjusted

        def describe(progress: Progress) -> Document:
            best = work(progress=progress)
            return (best.with_material(tga.Material(adjusted)) if adjusted else best).document()

        return describe

    def _show_new_runs(self, change: object) -> None:
        if self.panel == "Simulate":  # the one panel that would not show them
            self.panel = "Data"
