"""The table, what was understood of it, and a second file."""

from functools import partial

from ipywidgets import Widget

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File
from chemwidgets.common.tables import label, notes_of, units_of
from chemwidgets.doe.roles import ROLES
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Select,
    Table,
    TableView,
    Text,
    TextBox,
    Upload,
    read_upload,
    sidebar,
    stack,
)

_MOST_COLUMNS_LISTED = 100


def build(state: DoEState) -> Widget:
    second = stack(Controls(lambda: _second_file_fields(state), inline=True).add_class("cw-card"))
    return sidebar(
        Controls(lambda: _column_fields(state)),
        Finding(lambda: _understood(state)),
        Text(lambda: _left_out(state)),
        second,
        TableView(lambda: Table("Runs", state.table, on_edit=state.setter("table"), muted=state.excluded)),
    )


def _understood(state: DoEState) -> list[str]:
    factors = state.columns_with("factor", "qualitative factor")
    responses = state.columns_with("response")
    summary = (
        f"{len(state.table)} rows. Factors: {listing(factors) or 'none'}. Responses: {listing(responses) or 'none'}."
    )
    return [summary, *notes_of(state.table)]


def _left_out(state: DoEState) -> list[str] | None:
    try:
        return state.study.notes or None
    except InputError as error:  # expected while the table is being put together, so no banner
        return [f"Not ready to model. {error}"]


def _column_fields(state: DoEState) -> list[Field]:
    units = units_of(state.table)
    roles = list(state.column_roles.items())[:_MOST_COLUMNS_LISTED]
    measured = [name for name, role in roles if role in ("factor", "response")]
    return [
        Upload("Add a second file", partial(_read_second, state), help="More columns for these runs, or more runs"),
        Heading("Role of each column"),
        *(Select(name, role, partial(state.set_role, name), ROLES) for name, role in roles),
        Heading("Units"),
        *(TextBox(f"Unit of {name}", units.get(name, ""), partial(state.set_unit, name)) for name in measured),
    ]


def _read_second(state: DoEState, files: list[File]) -> None:
    state.activity.run(lambda progress, **choices: read_upload(files[0], **choices), state.offer)


def _second_file_fields(state: DoEState) -> list[Field] | None:
    second = state.second_table
    if second is None:
        return None
    ours, theirs = units_of(state.table), units_of(second)
    targets = {None: "(a new column)"} | {name: label(name, ours.get(name)) for name in state.table.columns}
    matches = [
        Select(
            f"{label(name, theirs.get(name))} is",
            state.column_match.get(name),
            state.setter("column_match", name),
            targets,
        )
        for name in second.columns[:_MOST_COLUMNS_LISTED]
    ]
    matched = any(state.column_match.values())
    return [
        Heading(f"The second file has {len(second)} rows. To append them, check what each of its columns is."),
        *map(Note, notes_of(second)),
        *matches,
        Heading(""),
        Button("Append as more runs", lambda: state.append(second, state.column_match), matched, disabled=not matched),
        Button(
            "Join as more columns", lambda: state.join(second), not matched, disabled=len(second) != len(state.table)
        ),
        Button("Discard the file", lambda: state.set(second_table=None, column_match={})),
    ]
