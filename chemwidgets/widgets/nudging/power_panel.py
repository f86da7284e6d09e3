"""How many people do I need?"""

import numpy as np
from ipywidgets import Widget

from chemwidgets.nudging.trials.power import MOST_SIMULATED_PEOPLE
from chemwidgets.widgets.kit import (
    Axis,
    Chart,
    Controls,
    Field,
    Finding,
    Heading,
    Number,
    Plot,
    Slider,
    Table,
    TableView,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import parameter_fields, prompt, source_fields, when_read
from chemwidgets.widgets.nudging.state import NudgingState

_ANALYSES = {"plain": "Difference in means", "adjusted": "Adjusted for the features"}


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        *prompt(state),
        Finding(lambda: _simulated(state) if state.is_simulated else when_read(state, _repeat_of_trial)()),
        Chart(lambda: _curves(state) if state.is_simulated else when_read(state, _sizes)()),
        TableView(lambda: Table("Power", state.power_plan.curve, digits=3) if state.is_simulated else None),
    )


def _fields(state: NudgingState) -> list[Field]:
    meaning = "The chance of a significant result, at the 5% level"
    fields = [
        *source_fields(state),
        Slider("Power", state.power, state.setter("power"), 0.5, 0.99, step=0.01, help=meaning),
    ]
    if state.is_simulated:
        return [*fields, Heading("The study"), *parameter_fields(state, ("nudge_avg", "noise_frac", "balance"))]
    meaning = "In the outcome's units: 0.05 is 5 percentage points. If empty, the effect that was found."
    return [
        *fields,
        Number("Effect to detect", state.effect_sought, state.setter("effect_sought"), optional=True, help=meaning),
    ]


def _simulated(state: NudgingState) -> list[str]:
    plan = state.power_plan
    beyond = [f"The curves stop at {MOST_SIMULATED_PEOPLE:,} people."] if plan.needed > MOST_SIMULATED_PEOPLE else []
    return [plan.verdict, *beyond]


def _repeat_of_trial(state: NudgingState) -> list[str]:
    average = state.average
    effect = average.ate if state.effect_sought is None else state.effect_sought
    clusters = ", in groups of the same size" if average.trial.cluster else ""
    return [
        f"To detect an effect of {effect:.3g} in {state.power:.0%} of trials like yours, you need about "
        f"{average.people_needed(effect, power=state.power):,} people{clusters}. Yours had {average.rows:,}.",
        "Plan for the smallest effect that would matter: one that a pilot found is often too large.",
    ]


def _sizes(state: NudgingState) -> Plot | None:
    average = state.average
    if not average.std_error:
        return None
    sought = abs(average.ate if state.effect_sought is None else state.effect_sought) or average.std_error
    effects = np.geomspace(min(average.std_error / 2, sought), max(10 * average.std_error, sought), 30)
    plot = Plot("People needed", Axis("Effect to detect", log=True), Axis("People", log=True), height=380)
    plot.line(effects, [average.people_needed(effect, power=state.power) for effect in effects], "Needed")
    plot.points([sought], [average.people_needed(sought, power=state.power)], "Effect sought", colour=1, size=11)
    return plot.rule(y=average.rows, name="Your trial")


def _curves(state: NudgingState) -> Plot:
    plan = state.power_plan
    curve = 100 * plan.curve
    plot = Plot("Power, in simulated trials", "People", Axis("Trials that detect it (%)", limits=(0, 102)), height=380)
    for colour, (name, words) in enumerate(_ANALYSES.items()):
        plot.band(curve.index, curve[f"{name}_low"], curve[f"{name}_high"], colour=colour)
        plot.line(curve.index, curve[name], words, colour=colour)
    if plan.needed <= MOST_SIMULATED_PEOPLE:
        plot.rule(x=plan.needed, name="Needed", colour=0)
    return plot.rule(y=100 * plan.power, name="Wanted")
