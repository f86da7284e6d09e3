"""The table, what was understood of it, and a second file."""

import re
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import Levels
from chemwidgets.common.tables import label, notes_of, row_numbers, units_of
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    Checkbox,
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
    reading_card,
    stack,
)

_MOST_COLUMNS_LISTED = 100


def build(state: DoEState) -> Widget:
    second = stack(Controls(lambda: _second_file_fields(state), inline=True).add_class("cw-card"))
    more = Upload("Add a second file", partial(_read_second, state), help="More columns for these runs, or more runs")
    return stack(
        Finding(lambda: _understood(state)),
        Text(lambda: _left_out(state)),
        reading_card(
            lambda: state.reading, lambda name, role: state.set_role(name, cast(doe.Role, role)), state.set_unit
        ),
        Controls(lambda: [more, *_case_fields(state)], inline=True),
        second,
        TableView(lambda: _runs(state)),
        Controls(lambda: _deleting_fields(state), inline=True),
    )


def _runs(state: DoEState) -> Table:
    plan = {doe.PLAN_COLUMN: state.sheet_plan.to_cell()} if state.sheet_plan else {}
    return Table(
        "Runs",
        state.table,
        caption=Caption(doe.data_name(state.table)),
        on_edit=lambda edited: state.set_table(edited.assign(**plan)),
        muted=state.excluded,
        labels=state.text_columns,
        hidden=list(plan),
    )


def _deleting_fields(state: DoEState) -> list[Field]:
    return [
        TextBox("Rows to delete", state.rows_to_delete, state.setter("rows_to_delete"), "3, 7-9"),
        Button("Delete these rows", lambda: _delete(state)),
    ]


def _delete(state: DoEState) -> None:
    """Rows go by the numbers that the table shows."""
    numbers, doomed = row_numbers(state.table), set()
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-–]\s*", "-", state.rows_to_delete.strip())):
        if not re.fullmatch(r"\d{1,9}(?:-\d{1,9})?", part):
            raise InputError("Rows to delete takes the numbers at the left of the table, such as 3, 7-9.")
        ends = [int(end) for end in part.split("-")]
        if absent := [end for end in ends if end not in numbers]:
            raise InputError(f"The table has no row {absent[0]}. Use the numbers at its left.")
        doomed |= set(np.flatnonzero((min(ends) <= numbers) & (numbers <= max(ends))).tolist())
    state.delete_rows(doomed)
    state.rows_to_delete = ""


def _understood(state: DoEState) -> str:
    factors = state.columns_with("factor", "qualitative factor")
    responses = state.columns_with("response")
    return f"{len(state.table)} rows. Factors: {listing(factors) or 'none'}. Responses: {listing(responses) or 'none'}."


def _left_out(state: DoEState) -> list[str] | None:
    try:
        return state.study.notes or None
    except NeedsChoice:
        raise
    except InputError as error:  # expected while the table is being put together, so no banner
        return [f"Not ready to model. {error}"]


def _case_fields(state: DoEState) -> list[Field]:
    """For each column with levels that differ only in capitals, whether those count."""
    fields: list[Field] = []
    for name in state.columns_with("qualitative factor", "block"):
        merged, apart = (Levels.of(state.table, name, keep_case=keep) for keep in (False, True))
        if len(merged.names) < len(apart.names):
            counted = len(doe.read_levels(state.table, name, dict(state.match_case))[0].names) == len(apart.names)
            fields.append(Checkbox(f"Capitals tell levels of {name} apart", counted, state.setter("match_case", name)))
    return fields


def _read_second(state: DoEState, files: list[File]) -> None:
    def read(progress: Progress, **choices: Any) -> pd.DataFrame:
        doe.check_size(second := read_upload(files[0], **choices))
        return second

    state.activity.run(read, state.offer)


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
