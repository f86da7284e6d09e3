"""What the columns are, the average effect, and whether the arms were alike to begin with."""

from functools import partial

from ipywidgets import Widget

from chemwidgets.common.tables import notes_of
from chemwidgets.nudging.coding import MOST_ARMS, Levels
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
    columns,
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
        prompt(state, always_features=True),
        Stats(when_read(state, _stats)),
        columns(Chart(when_read(state, _outcomes)), Chart(when_read(state, _balance))),
        Text(when_read(state, lambda state: [*state.average.notes, *notes_of(state.analysed)])),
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
    names = state.analysed.columns.tolist()
    arms = Levels.of(state.analysed[state.treatment]).names[:MOST_ARMS] if state.treatment in names else []
    arm_options = {None: "(automatic)"} | {arm: arm for arm in arms}
    others = {name: name for name in names if name not in (state.outcome, state.treatment)}
    clusters = {None: "(check for groups)", False: "(one by one)"} | others
    fields: list[Field] = [
        Select("Outcome", state.outcome, state.choose_outcome, names),
        Select("Treatment", state.treatment, state.choose_treatment, names),
        Select("Nudged arm", state.treated, partial(state.choose_arm, "treated"), arm_options),
        Select("Comparison arm", state.control, partial(state.choose_arm, "control"), arm_options),
        Select("Assigned in groups by", state.cluster, state.setter("cluster"), clusters),
    ]
    if state.success is not None and state.outcome in names:
        values = Levels.of(state.analysed[state.outcome]).names[:MOST_ARMS]
        fields.insert(1, Select("Counts as a yes", state.success, state.setter("success"), values))
    return fields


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
