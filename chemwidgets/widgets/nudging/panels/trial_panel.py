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
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Plot,
    Select,
    Stats,
    Table,
    TableView,
    Text,
    TextBox,
    columns,
    reading_card,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import (
    analysis_field,
    direction_field,
    points,
    prompt,
    source_fields,
    table_of,
    when_read,
)
from chemwidgets.widgets.nudging.state import NudgingState

_MOST_OPTIONS = 300
_CHANCES: dict[object, str] = {
    True: "estimated from the features",
    False: "one for all",
    nudging.ROW_ORDER: "changing down the rows",
}
_SE_TYPES = {"CR2": "CR2, for few or many clusters", "CR1": "CR1, as in Stata"}


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(when_read(state, _finding)),
        *prompt(state, always_features=True),
        Stats(when_read(state, _stats)),
        columns(Chart(when_read(state, _outcomes)), Chart(when_read(state, _balance))),
        TableView(when_read(state, lambda state: table_of(nudging.exhibits.dropouts(state.average)))),
        TableView(when_read(state, lambda state: table_of(nudging.exhibits.compliers(state.average)))),
        Text(when_read(state, lambda state: state.average.notes)),
        reading_card(lambda: None if state.is_simulated else state.reading, state.choose_role, state.choose_unit),
        TableView(when_read(state, _balance_table)),
    )


def _fields(state: NudgingState) -> list[Field]:
    return [
        *source_fields(state),
        *([] if state.is_simulated else _column_fields(state)),
        analysis_field(state),
        direction_field(state),
    ]


def _column_fields(state: NudgingState) -> list[Field]:
    arms = {None: "(automatic)"} | {arm: arm for arm in state.arm_names}
    others = [name for name in state.analysed.columns if name not in (state.outcome, state.treatment)][:_MOST_OPTIONS]
    take_up = {None: "(not recorded)"} | {name: name for name in others}
    meaning = "Numbers that stand for a gap, such as -99; 999. For one column alone, write age: 99."
    fields: list[Field] = [
        Select("Nudged arm", state.treated, partial(state.choose_arm, "treated"), arms),
        Select("Comparison arm", state.control, partial(state.choose_arm, "control"), arms),
        TextBox("Codes for missing", _codes_text(state), partial(_choose_codes, state), help=meaning),
        Select("Who took it up", state.took_up, state.choose_take_up, take_up, help="For the effect among compliers"),
    ]
    if state.cluster:
        fields.append(Select("Standard errors", state.se_type, state.setter("se_type"), _SE_TYPES))
    if state.blocks in _CHANCES:
        fields += [
            Note(f"Chance of the nudge: {_CHANCES[state.blocks]}."),
            Button("Judge the chance again", partial(state.set, blocks=None)),
        ]
    if state.success is not None and state.outcome is not None:
        values = Levels.of(state.analysed, state.outcome).names[:_MOST_OPTIONS]
        fields.insert(0, Select("Counts as a yes", state.success, state.setter("success"), values))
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
    average, scale = state.average, state.trial.shown_scale
    return {
        "Among those who stayed" if average.dropouts.differ else "Average effect": points(average.ate, scale),
        "Standard error": points(average.std_error, scale),
        "p-value": p_value(average.p_value).lstrip("p ="),
        "People": f"{average.rows:,}",
    }


def _outcomes(state: NudgingState) -> Plot:
    return nudging.plots.outcomes(state.average)


def _balance(state: NudgingState) -> Plot | None:
    return None if state.average.balance.empty else nudging.plots.balance(state.average)


def _balance_table(state: NudgingState) -> Table | None:
    return None if state.average.balance.empty else table_of(nudging.exhibits.balance(state.average))
