"""The learners compared: against the truth if there is one, and out of fold if not."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.nudging.trials.summaries import effect_by_feature
from chemwidgets.widgets.kit import (
    Axis,
    Chart,
    Controls,
    Field,
    Finding,
    Plot,
    Select,
    Table,
    TableView,
    columns,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import (
    distribution,
    forest,
    learner_fields,
    prompt,
    source_fields,
    when_confirmed,
)
from chemwidgets.widgets.nudging.state import NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        *prompt(state),
        Finding(when_confirmed(state, _finding)),
        columns(Chart(when_confirmed(state, _ranking)), Chart(when_confirmed(state, _estimates))),
        Chart(lambda: _against_feature(state) if state.is_simulated else None),
        TableView(when_confirmed(state, _scores)),
    )


def _fields(state: NudgingState) -> list[Field]:
    fields = [*source_fields(state), *learner_fields(state, always_regressor=True)]
    if state.is_simulated:
        fields.append(Select("Effect against", state.shown_feature, state.setter("feature"), state.dataset.features))
    return fields


def _finding(state: NudgingState) -> str:
    scores = state.comparison
    if state.is_simulated:
        errors = scores["root_pehe"]
        return (
            f"Closest to the true effects: {nudging.LEARNERS[str(errors.idxmin())]}, with an error of "
            f"{errors.min():.2g}. Giving everyone the true average would be off by {state.cate.std():.2g}."
        )
    if (scores["low"] <= 0).all():
        return "No learner clearly finds people who gain more than the rest. Each was judged on people it never saw."
    best = nudging.LEARNERS[str(scores["top_quarter_gain"].idxmax())]
    return (
        f"Best at finding who gains, on people it never saw: {best}. The best of six looks better than it is, "
        f"and where intervals overlap the order is partly luck. {state.variation_verdict}"
    )


def _ranking(state: NudgingState) -> Plot:
    scores, keys = state.comparison, list(nudging.LEARNERS)
    names = list(nudging.LEARNERS.values())
    if not state.is_simulated:
        return forest("Learners compared", "Top quarter's gain over the average", names, scores, "top_quarter_gain")
    plot = Plot("Learners compared", "Error (root PEHE)", Axis(categories=names[::-1]), height=280)
    return plot.bars(
        np.arange(len(keys))[::-1],
        scores["root_pehe"],
        colour=[0 if key == state.learner else "muted" for key in keys],
        horizontal=True,
        on_click=lambda position: state.set(learner=keys[position]),
    )


def _estimates(state: NudgingState) -> Plot:
    if not state.is_simulated:
        return distribution("Estimated effects", f"Effect on {state.trial.outcome}", {"effect": state.predicted})
    plot = Plot("Estimated against true", "True conditional effect", "Estimated effect", height=280)
    return plot.points(state.cate, state.predicted, nudging.LEARNERS[state.learner], size=4).rule(name="Perfect")


def _against_feature(state: NudgingState) -> Plot | None:
    name, draft = state.shown_feature, state.dataset.draft
    if name is None:
        return None
    true, found = (effect_by_feature(draft.features[name], effects) for effects in (state.cate, state.predicted))
    plot = Plot(f"Effect against {name}", Axis(name, whole=name in draft.edges), "Conditional effect", height=260)
    plot.band(true.index, true["low"], true["high"], "True, 80% of people", colour=2)
    return plot.line(true.index, true["mean"], "True mean", colour=2).line(
        found.index, found["mean"], "Estimated mean", colour=1, dashed=True
    )


def _scores(state: NudgingState) -> Table:
    return Table("Scores", state.comparison.rename(index=nudging.LEARNERS), digits=3)
