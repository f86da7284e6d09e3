"""Whom to nudge on a budget, and what that is worth."""

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets.common.files import File
from chemwidgets.common.tables import notes_of, source_name
from chemwidgets.nudging.io.people import choose
from chemwidgets.nudging.learners.scores import true_uplift
from chemwidgets.nudging.trials.summaries import who_is_chosen
from chemwidgets.widgets.kit import (
    Axis,
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Plot,
    Slider,
    Stats,
    Table,
    TableView,
    Text,
    Upload,
    columns,
    read_upload,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import direction_field, learner_fields, prompt, source_fields, when_confirmed
from chemwidgets.widgets.nudging.state import NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        *prompt(state),
        Finding(when_confirmed(state, _finding)),
        Stats(when_confirmed(state, _stats)),
        columns(Chart(when_confirmed(state, _uplift)), Chart(when_confirmed(state, _quantiles))),
        TableView(when_confirmed(state, _profile)),
        Text(lambda: None if state.candidates is None else list(notes_of(state.candidates)) or None),
        TableView(when_confirmed(state, _people)),
    )


def _fields(state: NudgingState) -> list[Field]:
    def read_candidates(files: list[File]) -> None:
        state.activity.run(lambda progress, **choices: read_upload(files[0], **choices), rank)

    def rank(candidates: pd.DataFrame | None) -> None:
        state.set(candidates=candidates, candidates_missing=None)

    fields = [
        *source_fields(state),
        Slider(
            "Budget (% of people)", round(100 * state.budget, 6), lambda at: state.set(budget=at / 100), 1, 100, step=1
        ),
        direction_field(state),
        *learner_fields(state),
        Upload("Rank other people", read_candidates, help="A table with the same features"),
    ]
    if state.candidates is not None:
        fields.append(
            Note(f"Ranking {len(state.candidates):,} people from {source_name(state.candidates) or 'a table'}.")
        )
        fields.append(Button("Back to the trial's people", lambda: rank(None)))
    return fields


def _finding(state: NudgingState) -> list[str]:
    advantage = state.validation.advantage(state.budget)
    if not state.choices["chosen"].any():
        goal = "higher" if state.higher_is_better else "lower"
        verdict = f"Nudge nobody: if a {goal} {state.trial.outcome} is better, everyone is expected to lose by it."
    elif state.budget == 1:
        verdict = "A budget for everyone leaves nothing to choose. The list below still spares those expected to lose."
    elif advantage.low > 0:
        verdict = f"Choosing the best {state.budget:.0%} beats choosing at random, on people the model never saw."
    else:
        verdict = f"Choosing the best {state.budget:.0%} is not clearly better than choosing at random."
    return [f"{verdict} {state.variation_verdict}"]


def _stats(state: NudgingState) -> dict[str, str]:
    budget, validation = state.budget, state.validation
    gain = validation.gain(budget)
    return {
        "Gain for each one nudged": f"{gain.value / budget:.3g} ± {gain.margin / budget:.2g}",
        "If chosen at random": f"{validation.gain(1).value:.3g}",
        "Chosen": f"{state.choices['chosen'].sum():,} of {len(state.choices):,}",
    }


def _uplift(state: NudgingState) -> Plot:
    validation = state.validation
    curve, percent = validation.uplift, 100 * validation.uplift.index.to_numpy()
    plot = Plot(
        "Uplift, out of fold",
        Axis("People nudged, best first (%)", limits=(0, 100)),
        "Gain, averaged over everyone",
        on_click=lambda x, y: state.set(budget=min(max(round(x), 1), 100) / 100),
    )
    plot.band(percent, curve["low"], curve["high"], "95% interval").line(percent, curve["gain"], "Measured")
    plot.line(percent, curve["random"], "At random", colour="muted")
    if state.is_simulated:
        plot.line(
            percent, true_uplift(validation.priority, validation.sign * state.cate, curve.index), "True", colour=2
        )
    return plot.rule(x=100 * state.budget, name="Budget", colour=1)


def _quantiles(state: NudgingState) -> Plot:
    groups = state.validation.quantiles()
    plot = Plot(
        "Effect by fifth", Axis("Fifth of people (1 is nudged first)", whole=True), f"Effect on {state.trial.outcome}"
    )
    plot.bars(groups.index, groups["effect"], "Measured", opacity=0.6)
    plot.error_bars(groups.index, groups["low"], groups["high"], "95% interval")
    return plot.points(groups.index, groups["predicted"], "Predicted", colour=1, marker="diamond")


def _profile(state: NudgingState) -> Table | None:
    chosen = choose(state.predicted, state.budget, higher_is_better=state.higher_is_better)["chosen"].to_numpy()
    if chosen.all() or not chosen.any():
        return None
    return Table("How the chosen differ in the trial (gap in sd)", who_is_chosen(state.trial, chosen)[:6], digits=3)


def _people(state: NudgingState) -> Table:
    listed = state.people.by_name(state.choices)
    return Table("People, best first", listed.iloc[np.argsort(listed["rank"].to_numpy())])
