"""The effect in each subgroup of one feature."""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.widgets.kit import Chart, Controls, Field, Finding, Plot, Select, Table, TableView, sidebar, stack
from chemwidgets.widgets.nudging.parts import prompt, source_fields, table_of, when_confirmed
from chemwidgets.widgets.nudging.state import NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        stack(Controls(lambda: source_fields(state)), Controls(when_confirmed(state, _fields))),
        *prompt(state),
        Finding(when_confirmed(state, _finding)),
        Chart(when_confirmed(state, _effects)),
        TableView(when_confirmed(state, _table)),
    )


def _fields(state: NudgingState) -> list[Field]:
    return [Select("Subgroups of", state.shown_subgroup, state.setter("subgroup"), state.trial.features)]


def _finding(state: NudgingState) -> list[str]:
    return [
        f"All features together: {state.variation_verdict[0].lower()}{state.variation_verdict[1:]}",
        "Try twenty subgroups and one will stand out by chance. Trust a difference that you named beforehand.",
    ]


def _effects(state: NudgingState) -> Plot | None:
    return None if state.subgroups is None else nudging.plots.subgroups(state.average, state.shown_subgroup)


def _table(state: NudgingState) -> Table | None:
    if state.subgroups is None or state.shown_subgroup is None:
        return None
    return table_of(nudging.exhibits.subgroups(state.average, state.shown_subgroup))
