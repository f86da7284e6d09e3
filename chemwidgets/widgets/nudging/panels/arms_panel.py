"""Every arm against the control, and the best arm for each person."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Field,
    Finding,
    Plot,
    Select,
    Table,
    TableView,
    Text,
    reading_card,
    sidebar,
    stack,
)
from chemwidgets.widgets.nudging.parts import (
    analysis_field,
    candidate_fields,
    direction_field,
    prompt,
    source_fields,
    table_of,
    when_confirmed,
    when_read,
)
from chemwidgets.widgets.nudging.state import NudgingState

T = TypeVar("T")


def build(state: NudgingState) -> Widget:
    def read(describe: Callable[[NudgingState], T]) -> Callable[[], T | None]:
        return when_read(state, describe, every_arm=True)

    def modelled(describe: Callable[[NudgingState], T]) -> Callable[[], T | None]:
        return when_confirmed(state, lambda state: describe(state) if state.all_arms.features else None, every_arm=True)

    return sidebar(
        stack(Controls(lambda: _fields(state)), Controls(modelled(_candidates))),
        Finding(read(lambda state: state.arms.verdict)),
        *prompt(state, always_features=True, every_arm=True),
        Chart(read(_forest)),
        TableView(read(lambda state: table_of(nudging.exhibits.arms(state.arms)))),
        TableView(read(lambda state: table_of(nudging.exhibits.dropouts(state.arms)))),
        Finding(modelled(lambda state: state.arms_gain)),
        Chart(modelled(_shares)),
        TableView(modelled(_people)),
        Text(read(lambda state: state.arms.notes)),
        reading_card(lambda: state.reading, state.choose_role, state.choose_unit),
    )


def _fields(state: NudgingState) -> list[Field]:
    arms = {None: "(automatic)"} | {arm: arm for arm in state.arm_names}
    return [
        *source_fields(state),
        Select("Comparison arm", state.control, partial(state.choose_arm, "control"), arms),
        analysis_field(state),
        direction_field(state),
    ]


def _candidates(state: NudgingState) -> list[Field]:
    return candidate_fields(state, state.all_arms)


def _forest(state: NudgingState) -> Plot:
    choose = partial(state.choose_arm, "treated")
    return nudging.plots.arms(state.arms).clickable("rows", choose, "Click to study this arm in the other tabs")


def _shares(state: NudgingState) -> Plot:
    _ = state.arms_gain  # which fits the model in the background
    return nudging.plots.best_arms(state.arms)


def _people(state: NudgingState) -> Table | None:
    return table_of(nudging.exhibits.best_arms(state.arms, *state.best_arms))
