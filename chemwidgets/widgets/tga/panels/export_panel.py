"""The parameters on screen as CSV, JSON and input for FDS."""

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.tables import label
from chemwidgets.widgets.kit import (
    Code,
    Controls,
    Download,
    Field,
    Finding,
    Heading,
    Number,
    TableView,
    TextBox,
    sidebar,
)
from chemwidgets.widgets.tga.parts import csv_file, table_of
from chemwidgets.widgets.tga.state import TGAState


def build(state: TGAState) -> Widget:
    return sidebar(
        Controls(lambda: _property_fields(state)),
        Finding(lambda: _fds(state)[1]),
        Controls(lambda: _downloads(state), inline=True),
        TableView(lambda: table_of(tga.tables.parameters(state.fit))),
        Code(lambda: _fds(state)[0]),
    )


def _property_fields(state: TGAState) -> list[Field]:
    return [
        Heading("What FDS also needs"),
        TextBox("Material name", state.material_name, state.setter("material_name")),
        TextBox("Fuel species", state.fuel, state.setter("fuel"), help="The FUEL on your REAC line"),
        *(
            Number(
                label(words, unit), state.properties.get(key), state.setter("properties", key), low, high, optional=True
            )
            for key, (words, unit, low, high) in tga.FDS_PROPERTIES.items()
        ),
    ]


def _fds(state: TGAState) -> tuple[str | None, str]:
    """The FDS input if it can be written, and a word on it."""
    try:
        tga.check_fds(state.fit, state.fuel, **state.properties)
    except InputError as error:  # expected until the form is filled in, so no banner
        return None, f"CSV and JSON are ready. {error.plain}"
    if isinstance(equivalent := state.equivalent, str):
        return None, f"CSV and JSON are ready. {equivalent}"
    text = tga.to_fds(equivalent, name=state.material_name, fuel=state.fuel, first_order=True, **state.properties)
    return text, (
        f"FDS gets first-order reactions, so that the layer can shrink as it burns. {equivalent.verdict} "
        "Your input also needs a &REAC or &SPEC line for the fuel."
    )


def _downloads(state: TGAState) -> list[Field]:
    fit, fds = state.fit, _fds(state)[0]

    def file(ending: str, text: str) -> File:
        return File(fit.caption.file_name("Parameters", ending), text.encode())

    return [
        Download("Download CSV", lambda: csv_file(tga.tables.parameters(fit))),
        Download("Download JSON", lambda: file("json", tga.to_json(fit, lab_units=True))),
        Download("Download FDS input", lambda: file("fds", str(fds)), disabled=fds is None),
    ]
