"""One parameter swept, with the others as they are set."""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.nudging.simulator.sweeps import MEASURES
from chemwidgets.widgets.kit import (
    Axis,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Number,
    Plot,
    Select,
    Table,
    TableView,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import learner_fields
from chemwidgets.widgets.nudging.state import MOST_REPEATS, NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        Chart(lambda: _bands(state)),
        TableView(lambda: Table("Simulated studies", state.sweep.runs, digits=3)),
    )


def _fields(state: NudgingState) -> list[Field]:
    labels = {name: parameter.label for name, parameter in nudging.PARAMETERS.items()}
    return [
        Select("Parameter", state.swept, state.setter("swept"), labels),
        Select("Measure", state.measure, state.setter("measure"), MEASURES),
        *learner_fields(state, "sweep_learner"),
        Number("Studies at each value", state.repeats, state.setter("repeats"), 1, MOST_REPEATS, whole=True),
        Note("The other parameters stay as they are in Simulate."),
    ]


def _finding(state: NudgingState) -> str:
    medians = state.sweep.bands(state.measure)["median"].dropna()
    if medians.empty:
        return "This measure is not defined here: the effect is the same for everyone, or there are no features."
    return (
        f"{MEASURES[state.measure]} goes from {medians.iloc[0]:.2g} to {medians.iloc[-1]:.2g} as "
        f"“{nudging.PARAMETERS[state.swept].label}” goes from {medians.index[0]:g} to {medians.index[-1]:g}."
    )


def _bands(state: NudgingState) -> Plot:
    bands, parameter = state.sweep.bands(state.measure), nudging.PARAMETERS[state.swept]
    x = Axis(parameter.label, log=state.swept == "n_samples", whole=parameter.whole)
    plot = Plot("Sweep", x, MEASURES[state.measure], height=380)
    plot.band(bands.index, bands["low"], bands["high"], "80% of studies").line(bands.index, bands["median"], "Median")
    return plot.points(bands.index, bands["median"]).rule(x=float(getattr(state, state.swept)), name="As set", colour=1)
