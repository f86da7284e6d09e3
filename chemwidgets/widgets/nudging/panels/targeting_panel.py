"""Whom to nudge on a budget, and what that is worth."""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.formatting import figures
from chemwidgets.common.tables import notes_of
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Field,
    Finding,
    Plot,
    Slider,
    Stats,
    Table,
    TableView,
    Text,
    columns,
    sidebar,
    stack,
)
from chemwidgets.widgets.nudging.parts import (
    candidate_fields,
    direction_field,
    learner_fields,
    points,
    prompt,
    source_fields,
    table_of,
    when_confirmed,
)
from chemwidgets.widgets.nudging.state import NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _fields(state)), Controls(when_confirmed(state, _candidates))),
        *prompt(state),
        Finding(when_confirmed(state, _finding)),
        Stats(when_confirmed(state, _stats)),
        columns(Chart(when_confirmed(state, _uplift)), Chart(when_confirmed(state, _quantiles))),
        TableView(when_confirmed(state, _profile)),
        Text(lambda: None if state.candidates is None else list(notes_of(state.candidates)) or None),
        TableView(when_confirmed(state, _people)),
    )


def _fields(state: NudgingState) -> list[Field]:
    return [
        *source_fields(state),
        Slider(
            "Budget (% of people)", round(100 * state.budget, 6), lambda at: state.set(budget=at / 100), 1, 100, step=1
        ),
        direction_field(state),
        *learner_fields(state),
    ]


def _candidates(state: NudgingState) -> list[Field]:
    return candidate_fields(state, state.trial)


def _finding(state: NudgingState) -> list[str]:
    verdict = state.validation.verdict(state.budget)
    if not state.choices["chosen"].any():
        goal = "higher" if state.higher_is_better else "lower"
        verdict = f"Nudge nobody: if a {goal} {state.trial.outcome} is better, everyone is expected to lose by it."
    elif state.budget == 1:
        verdict += " The list below still spares those expected to lose."
    caveat = ["Dropout differs between the arms, which may bias this: see Trial."] * state.average.dropouts.differ
    return [*caveat, f"{verdict} {state.variation_verdict}"]


def _stats(state: NudgingState) -> dict[str, str]:
    budget, validation = state.budget, state.validation
    gain, scale = validation.gain(budget), validation.shown_scale
    each, margin = figures(scale * gain.value / budget), points(gain.margin / budget, scale, 2)
    return {
        "Gain for each one nudged": f"{each} ± {margin}",
        "If chosen at random": points(validation.gain(1).value, scale),
        "Chosen": f"{state.choices['chosen'].sum():,} of {len(state.choices):,}",
    }


def _uplift(state: NudgingState) -> Plot:
    plot = nudging.plots.uplift(state.validation, budget=state.budget, truth=state.cate if state.is_simulated else None)
    plot.on_click = lambda x, y: state.set(budget=min(max(round(x), 1), 100) / 100)
    return plot


def _quantiles(state: NudgingState) -> Plot:
    return nudging.plots.quantiles(state.validation)


def _profile(state: NudgingState) -> Table | None:
    return table_of(nudging.exhibits.chosen_traits(state.effect, state.budget))


def _people(state: NudgingState) -> Table | None:
    return table_of(nudging.exhibits.ranking(state.effect, state.people, state.choices, state.budget))
