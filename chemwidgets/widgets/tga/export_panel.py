"""The parameters on screen as CSV, JSON and input for FDS."""

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.tables import label
from chemwidgets.tga.io.export import FDS_PROPERTIES
from chemwidgets.widgets.kit import (
    Code,
    Controls,
    Download,
    Field,
    Finding,
    Heading,
    Number,
    Table,
    TableView,
    TextBox,
    sidebar,
)
from chemwidgets.widgets.tga.state import TGAState


def build(state: TGAState) -> Widget:
    return sidebar(
        Controls(lambda: _property_fields(state)),
        Finding(lambda: _fds(state)[1]),
        Controls(lambda: _downloads(state), inline=True),
        TableView(lambda: Table("Parameters", state.fit.material.table, digits=6)),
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
            for key, (words, unit, low, high) in FDS_PROPERTIES.items()
        ),
    ]


def _fds(state: TGAState) -> tuple[str | None, str]:
    """The FDS input if it can be written, and a word on it."""
    fit = state.fit
    try:
        text = tga.to_fds(fit, name=state.material_name, fuel=state.fuel, **state.properties)
    except InputError as error:  # expected until the form is filled in, so no banner
        return None, f"CSV and JSON are ready. {error}"
    return text, "Each component is a material of its own. The comment at the top says how to put them on a surface."


def _downloads(state: TGAState) -> list[Field]:
    fit, fds = state.fit, _fds(state)[0]
    return [
        Download("Download CSV", lambda: File("kinetics.csv", tga.to_csv(fit).encode())),
        Download("Download JSON", lambda: File("kinetics.json", tga.to_json(fit).encode())),
        Download("Download FDS input", lambda: File("kinetics.fds", str(fds).encode()), disabled=fds is None),
    ]
