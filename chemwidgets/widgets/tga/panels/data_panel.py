"""The runs overlaid, what was understood of them, and the window."""

from collections.abc import Callable

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError, listing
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
    columns,
    sidebar,
    stack,
)
from chemwidgets.widgets.tga import parts
from chemwidgets.widgets.tga.panels import reading_view
from chemwidgets.widgets.tga.state import TGAState


def build(state: TGAState) -> Widget:
    def overlay(draw: Callable[..., Plot], *settings: str) -> Chart:
        """Each of the `settings` is a keyword of the figure, and a value of the state."""

        def plot() -> Plot | None:
            if not state.positions:
                return None
            values = {name: getattr(state, "marked_window" if name == "window" else name) for name in settings}
            return draw(state.used_runs, numbers=state.numbers, **values)

        return Chart(plot)

    overlays = sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _understood(state)),
        columns(
            overlay(tga.plots.measured_masses, "against", "window"),
            overlay(tga.plots.measured_rates, "against", "window", "smoothing"),
        ),
    )
    summary = TableView(lambda: parts.table_of(tga.tables.summary(state.runs), muted=state.left_out))
    return stack(overlays, summary, reading_view.build(state), overlay(tga.plots.measured_temperatures))


def _fields(state: TGAState) -> list[Field]:
    return [
        Chips("Runs in use", state.positions, state.toggle_run, dict(enumerate(tga.run_labels(state.runs)))),
        *parts.data_fields(state),
        Download("Download all samples", lambda: parts.csv_file(tga.tables.samples(state.runs))),
        Heading("Window"),
        *parts.window_fields(state),
        Heading("View"),
        parts.smoothing_field(state),
        parts.against_field(state),
    ]


def _understood(state: TGAState) -> list[str]:
    runs = state.runs
    kind = "simulated run" if state.origin == "example" else "run"
    rates = listing((figures(run.heating_rate) for run in runs), 12)
    words = [f"{len(runs)} {kind}{'s' * (len(runs) > 1)}, with the main ramp measured at {rates} K/min."]
    try:
        words += parts.in_celsius(tga.describe_basis(state.used_runs, state.window))
    except InputError as error:  # the curves are still worth seeing, so no banner
        words.append(f"Not ready to analyse. {error.plain}")
    return words + tga.notes_on(state.used_runs if state.blank_runs and state.positions else runs)
