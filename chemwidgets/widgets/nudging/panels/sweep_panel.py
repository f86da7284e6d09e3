"""One parameter swept, with the others as they are set."""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.formatting import figures
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Number,
    Plot,
    Select,
    TableView,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import learner_fields, table_of
from chemwidgets.widgets.nudging.simulator_state import MOST_REPEATS
from chemwidgets.widgets.nudging.state import NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        Chart(lambda: _bands(state)),
        TableView(lambda: table_of(nudging.exhibits.sweep_runs(state.sweep))),
    )


def _fields(state: NudgingState) -> list[Field]:
    labels = {name: parameter.label for name, parameter in nudging.PARAMETERS.items()}
    return [
        Select("Parameter", state.swept, state.setter("swept"), labels),
        Select("Measure", state.measure, state.setter("measure"), nudging.MEASURES),
        *learner_fields(state, "sweep_learner"),
        Number("Studies at each value", state.repeats, state.setter("repeats"), 1, MOST_REPEATS, whole=True),
        Note("The other parameters stay as they are in Simulate."),
    ]


def _finding(state: NudgingState) -> str:
    medians = state.sweep.bands(state.measure)["median"].dropna()
    if medians.empty:
        return "This measure is not defined here: the effect is the same for everyone, or there are no features."
    first, last = (figures(value, 2) for value in medians.iloc[[0, -1]])
    start, end = (figures(value) for value in medians.index[[0, -1]])
    return (
        f"{nudging.MEASURES[state.measure]} goes from {first} to {last} as "
        f"“{nudging.PARAMETERS[state.swept].label}” goes from {start} to {end}."
    )


def _bands(state: NudgingState) -> Plot:
    return nudging.plots.sweep_bands(state.sweep, state.measure, mark=float(getattr(state, state.swept)))
