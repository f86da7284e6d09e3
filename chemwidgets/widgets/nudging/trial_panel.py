"""What the columns are, the average effect, and whether the arms were alike to begin with."""

from functools import partial

from ipywidgets import Widget

from chemwidgets.common.errors import require_choice
from chemwidgets.common.reading import Levels
from chemwidgets.common.tables import read_quantity
from chemwidgets.common.tables.origin import spell
from chemwidgets.nudging.io.columns import MOST_ARMS
from chemwidgets.widgets.kit import (
    Axis,
    Chart,
    Controls,
    Field,
    Finding,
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
from chemwidgets.widgets.nudging.parts import direction_field, distribution, forest, prompt, source_fields, when_read
from chemwidgets.widgets.nudging.state import NudgingState

_ANALYSES = {False: "Difference in means", True: "Adjusted, complete rows", "impute": "Adjusted, gaps filled"}
_MOST_FEATURES_DRAWN = 25


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(when_read(state, _finding)),
        *prompt(state, always_features=True),
        Stats(when_read(state, _stats)),
        columns(Chart(when_read(state, _outcomes)), Chart(when_read(state, _balance))),
        Text(when_read(state, lambda state: state.average.notes)),
        reading_card(lambda: None if state.is_simulated else state.reading, state.choose_role, state.choose_unit),
        TableView(when_read(state, lambda state: Table("Balance of the features", state.average.balance))),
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
        return Levels.of(state.analysed, name).names[:MOST_ARMS] if name in state.analysed.columns and name else []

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
    truth = f" The truth is {state.dataset.ate:.3g}." if state.is_simulated else ""
    return [state.average.verdict + truth, *filter(None, [state.average.balance_warning])]


def _stats(state: NudgingState) -> dict[str, str]:
    average = state.average
    return {
        "Average effect": f"{average.ate:.3g}",
        "Standard error": f"{average.std_error:.3g}",
        "p-value": "< 0.001" if average.p_value < 0.001 else f"{average.p_value:.2g}",
        "People": f"{average.rows:,}",
    }


def _outcomes(state: NudgingState) -> Plot:
    trial = state.trial
    arms = {
        f"Comparison ({trial.arms[1]})": trial.y[~trial.treated],
        f"Nudged ({trial.arms[0]})": trial.y[trial.treated],
    }
    if not trial.is_yes_no:
        return distribution("Outcomes by arm", trial.outcome, arms)
    plot = Plot("Outcomes by arm", Axis(categories=list(arms)), f"{trial.outcome} (% yes)", height=280)
    return plot.bars([0, 1], [100 * values.mean() for values in arms.values()], colour=[0, 1], width=0.5)


def _balance(state: NudgingState) -> Plot | None:
    balance = state.average.balance.sort_values("difference", key=abs, ascending=False)[:_MOST_FEATURES_DRAWN]
    if balance.empty:
        return None
    return forest("Were the arms alike?", "Nudged − comparison (sd)", balance.index.tolist(), balance, "difference")
