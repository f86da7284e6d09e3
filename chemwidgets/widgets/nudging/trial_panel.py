"""What the columns are, the average effect, and whether the arms were alike to begin with."""

from functools import partial

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.errors import require_choice
from chemwidgets.common.formatting import figures, p_value
from chemwidgets.common.reading import Levels
from chemwidgets.common.tables import read_quantity
from chemwidgets.common.tables.origin import spell
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Field,
    Finding,
    Plot,
    Select,
    Stats,
    TableView,
    Text,
    TextBox,
    columns,
    reading_card,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import (
    direction_field,
    prompt,
    source_fields,
    table_of,
    when_read,
)
from chemwidgets.widgets.nudging.state import NudgingState

_ANALYSES = {False: "Difference in means", True: "Adjusted, complete rows", "impute": "Adjusted, gaps filled"}


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(when_read(state, _finding)),
        *prompt(state, always_features=True),
        Stats(when_read(state, _stats)),
        columns(Chart(when_read(state, _outcomes)), Chart(when_read(state, _balance))),
        Text(when_read(state, lambda state: state.average.notes)),
        reading_card(lambda: None if state.is_simulated else state.reading, state.choose_role, state.choose_unit),
        TableView(when_read(state, lambda state: table_of(nudging.exhibits.balance(state.average)))),
    )


def _fields(state: NudgingState) -> list[Field]:
    meaning = "Adjusting for the features narrows the interval. Confirm them first."
    return [
        *source_fields(state),
        *([] if state.is_simulated else _column_fields(state)),
        Select(
            "Analysis",
            state.adjustment,
            state.setter("adjust"),
            _ANALYSES,
            disabled=not state.features_settled,
            help=meaning,
        ),
        direction_field(state),
    ]


def _column_fields(state: NudgingState) -> list[Field]:
    def values_of(name: str | None) -> list[str]:
        return (
            Levels.of(state.analysed, name).names[: nudging.MOST_ARMS]
            if name in state.analysed.columns and name
            else []
        )

    arms = {None: "(automatic)"} | {arm: arm for arm in values_of(state.treatment)}
    meaning = "Numbers that stand for a gap, such as -99; 999. For one column alone, write age: 99."
    fields: list[Field] = [
        Select("Nudged arm", state.treated, partial(state.choose_arm, "treated"), arms),
        Select("Comparison arm", state.control, partial(state.choose_arm, "control"), arms),
        TextBox("Codes for missing", _codes_text(state), partial(_choose_codes, state), help=meaning),
    ]
    if state.success is not None:
        fields.insert(0, Select("Counts as a yes", state.success, state.setter("success"), values_of(state.outcome)))
    return fields


def _codes_text(state: NudgingState) -> str:
    if isinstance(state.missing, dict):
        return "; ".join(f"{name}: {spell(code)}" for name, codes in state.missing.items() for code in codes)
    return "; ".join(map(spell, state.missing or ()))


def _choose_codes(state: NudgingState, text: str) -> None:
    entries = [entry.rpartition(":") for entry in text.split(";") if entry.strip()]
    codes = [(name.strip(), read_quantity(code, "")) for name, _, listed in entries for code in listed.split(",")]
    if not any(name for name, _ in codes):
        state.missing = tuple(code for _, code in codes)
        return
    columns = state.analysed.columns.tolist()
    for name, _ in codes:
        require_choice(name or columns[0], columns, "column")
    by_column = {column: tuple(code for name, code in codes if name in ("", column)) for column in columns}
    state.missing = {column: own for column, own in by_column.items() if own}


def _finding(state: NudgingState) -> list[str]:
    truth = f" The truth is {figures(state.dataset.ate)}." if state.is_simulated else ""
    return [state.average.verdict + truth, *filter(None, [state.average.balance_warning])]


def _stats(state: NudgingState) -> dict[str, str]:
    average = state.average
    return {
        "Average effect": figures(average.ate),
        "Standard error": figures(average.std_error),
        "p-value": p_value(average.p_value).lstrip("p ="),
        "People": f"{average.rows:,}",
    }


def _outcomes(state: NudgingState) -> Plot:
    return nudging.plots.outcomes(state.average)


def _balance(state: NudgingState) -> Plot | None:
    return None if state.average.balance.empty else nudging.plots.balance(state.average)
