"""The runs overlaid, what was understood of them, and the window."""

from collections.abc import Callable
from functools import partial

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File
from chemwidgets.tga.measured.runs import notes_on
from chemwidgets.tga.measured.windows import basis_notes, stretches_of
from chemwidgets.tga.physics.kinetics import Floats
from chemwidgets.widgets.kit import (
    Chart,
    Chips,
    Controls,
    Download,
    Field,
    Finding,
    Heading,
    Plot,
    Table,
    TableView,
    Upload,
    columns,
    sidebar,
    stack,
    table_file,
)
from chemwidgets.widgets.tga import parts, reading_view
from chemwidgets.widgets.tga.state import TGAState
from chemwidgets.widgets.tga.uploads import read_sources, sources_of


def build(state: TGAState) -> Widget:
    def mass(at: int) -> Floats:
        return 100 * state.runs[at].mass

    def rate(at: int) -> Floats:
        return 6000 * state.loss_rates[at]

    overlays = sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _understood(state)),
        columns(
            Chart(lambda: _overlay(state, "Measured mass", "Mass (%)", mass)),
            Chart(lambda: _overlay(state, "Measured loss rate", "Mass loss rate (%/min)", rate)),
        ),
    )
    return stack(
        overlays, TableView(lambda: _table(state)), reading_view.build(state), Chart(lambda: _programmes(state))
    )


def _fields(state: TGAState) -> list[Field]:
    return [
        Chips("Runs in use", state.positions, state.toggle_run, dict(enumerate(parts.run_labels(state.runs)))),
        Upload("Add more runs", partial(_read_more, state), multiple=True),
        Download("Download all samples", lambda: table_file("table.csv", tga.tabulate(state.runs))),
        Heading("Window"),
        *parts.window_fields(state),
        Heading("View"),
        parts.smoothing_field(state),
        parts.against_field(state),
    ]


def _table(state: TGAState) -> Table:
    summary = parts.in_screen_units(tga.summarise(state.runs)).reset_index()  # rows are numbered as runs are
    if not summary["stated rate"].any():
        summary = summary.drop(columns="stated rate")
    return Table("Runs", summary, on_click=state.toggle_run, muted=state.left_out)


def _read_more(state: TGAState, files: list[File]) -> None:
    sources = sources_of(files, taken=(run.source for run in state.runs))
    state.activity.run(partial(read_sources, sources), state.add_runs)


def _understood(state: TGAState) -> list[str]:
    runs = state.runs
    kind = "simulated run" if state.origin == "example" else "run"
    rates = listing((f"{run.heating_rate:.3g}" for run in runs), 12)
    words = [f"{len(runs)} {kind}{'s' * (len(runs) > 1)}, with the main ramp measured at {rates} K/min."]
    try:
        words += basis_notes(stretches_of(state.used_runs, state.window), state.window)
    except InputError as error:  # the curves are still worth seeing, so no banner
        words.append(f"Not ready to analyse. {error}")
    return words + notes_on(runs)


def _overlay(state: TGAState, title: str, label: str, values: Callable[[int], Floats]) -> Plot:
    plot, labels = Plot(title, parts.abscissa_label(state), label), parts.run_labels(state.runs)
    for at in state.positions:
        plot.line(parts.abscissa(state, state.runs[at]), values(at), labels[at], colour=at, width=1.5)
    if state.against == "temperature" and state.positions:
        low, high = state.window
        plot.rule(x=parts.celsius(low), name="Window").rule(x=parts.celsius(high))
    return plot


def _programmes(state: TGAState) -> Plot:
    plot, labels = (
        Plot("Measured temperature", "Time (min)", parts.TEMPERATURE),
        parts.run_labels(state.runs),
    )
    for at in state.positions:
        run = state.runs[at]
        plot.line((run.time - run.time[0]) / 60, parts.celsius(run.temperature), labels[at], colour=at, width=1.5)
    return plot
