"""The runs overlaid, what was understood of them, and the window."""

from collections.abc import Callable
from functools import partial

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File
from chemwidgets.common.formatting import figures
from chemwidgets.widgets.kit import (
    Chart,
    Chips,
    Controls,
    Download,
    Field,
    Finding,
    Heading,
    Plot,
    TableView,
    Upload,
    columns,
    sidebar,
    stack,
)
from chemwidgets.widgets.tga import parts, reading_view
from chemwidgets.widgets.tga.state import TGAState
from chemwidgets.widgets.tga.uploads import read_sources, sources_of


def build(state: TGAState) -> Widget:
    def overlay(draw: Callable[..., Plot], *settings: str) -> Chart:
        """Each of the `settings` is a keyword of the figure, and a value of the state."""

        def plot() -> Plot | None:
            if not state.positions:
                return None
            return draw(state.used_runs, **{name: getattr(state, name) for name in (*settings, "numbers")})

        return Chart(plot)

    overlays = sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _understood(state)),
        columns(
            overlay(tga.plots.measured_masses, "against", "window"),
            overlay(tga.plots.measured_rates, "against", "window", "smoothing"),
        ),
    )
    summary = TableView(
        lambda: parts.table_of(tga.tables.summary(state.runs), on_click=state.toggle_run, muted=state.left_out)
    )
    return stack(overlays, summary, reading_view.build(state), overlay(tga.plots.measured_temperatures))


def _fields(state: TGAState) -> list[Field]:
    return [
        Chips("Runs in use", state.positions, state.toggle_run, dict(enumerate(tga.run_labels(state.runs)))),
        Upload("Add more runs", partial(_read_more, state), multiple=True),
        Download("Download all samples", lambda: parts.csv_file(tga.tables.samples(state.runs))),
        Heading("Window"),
        *parts.window_fields(state),
        Heading("View"),
        parts.smoothing_field(state),
        parts.against_field(state),
    ]


def _read_more(state: TGAState, files: list[File]) -> None:
    sources = sources_of(files, taken=(run.source for run in state.runs))
    state.activity.run(partial(read_sources, sources), state.add_runs)


def _understood(state: TGAState) -> list[str]:
    runs = state.runs
    kind = "simulated run" if state.origin == "example" else "run"
    rates = listing((figures(run.heating_rate) for run in runs), 12)
    words = [f"{len(runs)} {kind}{'s' * (len(runs) > 1)}, with the main ramp measured at {rates} K/min."]
    try:
        words += tga.describe_basis(state.used_runs, state.window)
    except InputError as error:  # the curves are still worth seeing, so no banner
        words.append(f"Not ready to analyse. {error}")
    return words + tga.notes_on(runs)
