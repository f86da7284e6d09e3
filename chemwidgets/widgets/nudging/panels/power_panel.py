"""How many people do I need?"""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.formatting import figures, percent
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Field,
    Finding,
    Heading,
    Number,
    Plot,
    Slider,
    TableView,
    sidebar,
    stack,
)
from chemwidgets.widgets.nudging.parts import parameter_fields, prompt, source_fields, table_of, when_read
from chemwidgets.widgets.nudging.state import NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _fields(state)), Controls(when_read(state, _sought))),
        *prompt(state),
        Finding(lambda: _simulated(state) if state.is_simulated else when_read(state, _repeat_of_trial)()),
        Chart(
            lambda: nudging.plots.power_curves(state.power_plan) if state.is_simulated else when_read(state, _sizes)()
        ),
        TableView(lambda: table_of(nudging.exhibits.power(state.power_plan)) if state.is_simulated else None),
    )


def _fields(state: NudgingState) -> list[Field]:
    meaning = "The chance of a significant result, at the 5% level"
    fields = [
        *source_fields(state),
        Slider("Power", state.power, state.setter("power"), 0.5, 0.99, step=0.01, help=meaning),
    ]
    if state.is_simulated:
        return [*fields, Heading("The study"), *parameter_fields(state, ("nudge_avg", "noise_frac", "balance"))]
    return fields


def _sought(state: NudgingState) -> list[Field] | None:
    if state.is_simulated:
        return None
    meaning, sought = "If empty, the effect that was found. A fall is negative.", state.effect_sought
    if not state.trial.is_yes_no:
        return [Number("Effect to detect", sought, state.setter("effect_sought"), optional=True, help=meaning)]

    def seek(points: float | None) -> None:
        state.effect_sought = points and points / 100

    points = sought and round(100 * sought, 9)
    return [Number("Percentage points to detect", points, seek, -100, 100, optional=True, help=meaning)]


def _simulated(state: NudgingState) -> list[str]:
    return [state.power_plan.verdict, *state.power_plan.notes]


def _repeat_of_trial(state: NudgingState) -> list[str]:
    average = state.average
    effect = average.ate if state.effect_sought is None else state.effect_sought
    clusters = ", in groups of the same size" if average.trial.cluster else ""
    size = f"{figures(100 * effect)} percentage points" if average.trial.is_yes_no else figures(effect)
    return [
        f"To detect an effect of {size} in {percent(state.power)} of trials like yours, you need about "
        f"{average.people_needed(effect, power=state.power):,} people{clusters}. Yours had {average.rows:,}.",
        "Plan for the smallest effect that would matter: one that a pilot found is often too large.",
    ]


def _sizes(state: NudgingState) -> Plot | None:
    average = state.average
    return nudging.plots.people_needed(average, state.effect_sought, power=state.power) if average.std_error else None
