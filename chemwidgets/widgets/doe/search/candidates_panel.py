"""The candidates, and how they were read."""

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import listing
from chemwidgets.common.tables import annotate, source_name
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Button, Controls, Field, Finding, Table, TableView, reading_card, stack


def applies(state: DoEState) -> bool:
    return state.candidates is not None or bool(state.level_tables)


def build(state: DoEState) -> Widget:
    def set_role(column: str, role: str) -> None:
        state.set(candidate_roles={**state.candidate_roles, column: role}, vetoes=(), held={})

    def set_unit(column: str, unit: str) -> None:
        assert state.candidates is not None
        state.candidates = annotate(state.candidates, units={column: unit})

    return stack(
        Finding(lambda: _finding(state)),
        reading_card(lambda: state.candidate_reading, set_role, set_unit, "How the candidates were read"),
        Controls(lambda: _level_fields(state), inline=True),
        TableView(lambda: _table(state)),
    )


def _finding(state: DoEState) -> str | None:
    if state.candidates is None or (reading := state.candidate_reading) is None:
        return None
    return f"{len(state.candidates):,} candidates, which differ in {listing(reading.columns(*doe.FACTOR_ROLES), 30)}."


def _level_fields(state: DoEState) -> list[Field] | None:
    def forget(position: int) -> Button:
        table, others = tables[position], (*tables[:position], *tables[position + 1 :])
        return Button(
            f"Stop using {source_name(table) or listing(table.columns)}", lambda: state.set(level_tables=others)
        )

    tables = state.level_tables
    return [forget(position) for position in range(len(tables))] or None


def _table(state: DoEState) -> Table | None:
    if state.candidates is None or (reading := state.candidate_reading) is None:
        return None
    # Results that are known stay hidden, for whoever plays the table as a game.
    table = state.candidates.drop(columns=reading.columns("response"))
    labels = reading.columns("label", "qualitative factor")
    return Table("Candidates", table, labels=labels, caption=Caption(source_name(table) or "Candidates"))
