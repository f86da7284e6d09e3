"""The effect in each subgroup of one feature."""

from ipywidgets import Widget

from chemwidgets.widgets.kit import Chart, Controls, Field, Finding, Plot, Select, Table, TableView, sidebar, stack
from chemwidgets.widgets.nudging.parts import forest, prompt, source_fields, when_confirmed
from chemwidgets.widgets.nudging.state import NudgingState

_FEWEST_DRAWN = 5  # in each arm; the interval of a smaller subgroup would dwarf the rest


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
    groups = state.subgroups
    if groups is None:
        return None
    large = groups[["n_treated", "n_control"]].min(axis=1) >= _FEWEST_DRAWN
    groups = groups[large] if large.any() else groups
    title, x = f"Effect by {state.shown_subgroup}", f"Effect on {state.trial.outcome}"
    return forest(title, x, groups.index.tolist(), groups, "effect").rule(
        x=state.average.ate, name="Everyone", colour=1
    )


def _table(state: NudgingState) -> Table | None:
    groups = state.subgroups
    return None if groups is None else Table("Subgroups, each compared with the first", groups, digits=3)
