"""The explorer: its panels, and how it takes data."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from chemwidgets import tga
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.files import File, read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import writing_script
from chemwidgets.common.tables import TableSource
from chemwidgets.widgets.kit import App, Panel, Pending
from chemwidgets.widgets.tga.carrying import carried_over
from chemwidgets.widgets.tga.code import explorer_code
from chemwidgets.widgets.tga.panels import (
    data_panel,
    evaluate_panel,
    export_panel,
    fit_panel,
    isoconversional_panel,
    predict_panel,
    simulate_panel,
    trees_panel,
)
from chemwidgets.widgets.tga.state import TGAState, by_heating_rate
from chemwidgets.widgets.tga.uploads import Source, read_sources, sources_of

Data = tga.Run | TableSource

_BLANK_NAME = re.compile(r"(?i)(?<![a-z])(?:blank|baseline|buoyancy|empty)(?![a-z])")


class TGAExplorer(App[TGAState]):
    """The TGA explorer, in a notebook. `state.fit` is the fit on screen, and `state.evaluation` the evaluation.

    Parameters
    ----------
    *data : Run, path, DataFrame, or a list of them
        Runs, files or a folder, as `tga.read` takes them. With none, it opens on a simulated example.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> from chemwidgets.widgets import TGAExplorer
    >>> TGAExplorer(tga.example([10])).panel
    'Evaluate'
    """

    tool = "tga"
    title = "TGA explorer"
    hint = "Drag a peak and watch every heating rate follow, then drop your own runs here. The example is simulated."
    panels = (
        Panel("Simulate", simulate_panel.build),
        Panel("Data", data_panel.build),
        Panel("Evaluate", evaluate_panel.build),
        Panel("Samples", evaluate_panel.build_samples, applies=lambda state: len(state.runs) > 1),
        Panel("Fit", fit_panel.build),
        Panel("Mechanism", fit_panel.build_mechanisms),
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
        super().__init__(state, panel=_first_panel(runs) if runs else "Simulate")
        state.observe(self._show_new_runs, "runs")

    @property
    def shows_example(self) -> bool:
        return self.state.origin == "example"

    @property
    def data_name(self) -> str:
        return (
            "the example"
            if self.shows_example
            else listing(dict.fromkeys(run.source or run.name for run in self.state.runs), 3)
        )

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        blanks, are_blanks = [file for file in files if _BLANK_NAME.search(file.name)], choices.pop("are_blanks", None)
        if blanks and are_blanks is None:
            question = f"Is {listing(file.name for file in blanks)} a run of the empty crucible?"
            raise NeedsChoice(question, "are_blanks", {"Subtract it as a blank": True, "Open it as a sample": False})
        settings: dict[str, Any] = {}
        if are_blanks:
            settings["blanks"], settings["blank_runs"] = read_sources(
                sources_of(blanks), progress, is_blank=True, **choices
            )
        if samples := [file for file in files if not (are_blanks and file in blanks)]:
            sources, runs = read_sources(sources_of(samples), progress, **choices)
            if are_blanks:
                tga.subtract_blank(runs, settings["blank_runs"])
            settings |= {"runs": by_heating_rate(tga.as_runs(runs)), "sources": sources, "origin": "files"}
        return settings

    def carry_over(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return carried_over(self.state, settings)

    def check(self) -> None:
        state = self.state
        _ = state.material, state.programme, state.adjusted and tga.Material(state.adjusted)
        if not {*state.left_out, *state.limits} <= set(range(len(state.runs))):
            raise InputError("It has settings for a run that it does not hold.")
        if not state.properties.keys() <= tga.FDS_PROPERTIES.keys():
            raise InputError("It has a property that FDS does not take.")
        for at, limits in state.limits.items():
            tga.characterise(state.runs[at], time_limits=limits)

    def analysis_code(self) -> str:
        with writing_script():
            return explorer_code(self.state)

    def report(self) -> Callable[[Progress], Document]:
        state = self.state
        if self.panel in ("Evaluate", "Samples"):
            result = state.evaluation if self.panel == "Evaluate" else state.survey
            return lambda progress: result.document()
        with suppress(Pending):
            fit = state.fit
            return lambda progress: fit.document()
        work, adjusted = partial(tga.fit, state.used_runs, **state.fit_options), state.adjusted

        def describe(progress: Progress) -> Document:
            best = work(progress=progress)
            return (best.with_material(tga.Material(adjusted)) if adjusted else best).document()

        return describe

    def _show_new_runs(self, change: Any) -> None:
        is_new_file = len(change.new) == 1 and [run.name for run in change.old] != [change.new[0].name]
        if is_new_file or self.panel == "Simulate":  # the one panel that would not show them
            self.panel = _first_panel(change.new)


def _first_panel(runs: Sequence[tga.Run]) -> str:
    """One run is evaluated. Three or more at one rate are samples to compare, and others are for kinetics."""
    rates = [run.heating_rate for run in runs]
    return (
        "Evaluate" if len(runs) == 1 else "Samples" if len(runs) > 2 and 0 < max(rates) < 1.1 * min(rates) else "Data"
    )
