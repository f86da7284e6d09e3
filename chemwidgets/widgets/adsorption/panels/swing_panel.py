"""The material in a pressure or temperature swing, beside any others, and its heat of adsorption."""

from contextlib import suppress
from functools import partial

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.plotting import Plot
from chemwidgets.widgets.adsorption import parts, uploads
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    ChartGrid,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Number,
    TableView,
    Upload,
    sidebar,
)


def build(state: CampaignState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: adsorption.findings.swing(state.swing) if state.shown.has_model else parts.standing(state)),
        ChartGrid(parts.with_model(state, lambda state: adsorption.plots.swing(state.swing))),
        TableView(parts.with_model(state, lambda state: parts.table_of(adsorption.tables.swing(state.swing)))),
        Chart(parts.with_model(state, _heat)),
    )


def _heat(state: CampaignState) -> Plot | None:
    with suppress(InputError):  # the note beside the controls says what it needs
        return adsorption.plots.heat(state.shown, **state.section)
    return None


def _fields(state: CampaignState) -> list[Field]:
    options, bar = state.swing_options, adsorption.BAR
    warmed: Field = Note("A temperature swing and the heat of adsorption need data at two temperatures or more.")
    if state.rewound.knows_temperature:
        temperature = options["temperature"] or state.shown_temperature
        warmed = Number("Regeneration temperature (K)", temperature, state.setter("regeneration_temperature"), 10, 5000)
    others = listing(file.name for file in state.materials)
    return [
        *parts.gas_buttons(state),
        Heading("Adsorb"),
        Number("Feed pressure (bar)", options["feed"]["pressure"] / bar, state.setter("feed_pressure"), 1e-9, 1e5),
        *parts.composition_sliders(state),
        *parts.temperature_slider(state),
        Heading("Regenerate, at the same composition"),
        Number("Regeneration pressure (bar)", options["pressure"] / bar, state.setter("regeneration_pressure"), 0, 1e5),
        warmed,
        Heading("Other materials"),
        Upload("Add saved campaigns", partial(uploads.add_materials, state), multiple=True),
        Note(f"Compared with {others}." if others else "Each is a file from Save work, for the same gases."),
        *[Button("Remove the other materials", lambda: state.set(materials=()))] * bool(others),
    ]
