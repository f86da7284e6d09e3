"""The learners compared: against the truth if there is one, and out of fold if not."""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.formatting import figures
from chemwidgets.widgets.kit import (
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
    learner_fields,
    prompt,
    source_fields,
    table_of,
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
            f"{figures(errors.min(), 2)}. "
            f"Giving everyone the true average would be off by {figures(state.cate.std(), 2)}."
        )
    if (scores["low"] <= 0).all():
        return "No learner clearly finds people who gain more than the rest. Each was judged on people it never saw."
    best = nudging.LEARNERS[str(scores["top_quarter_gain"].idxmax())]
    return (
        f"Best at finding who gains, on people it never saw: {best}. The best of six looks better than it is, "
        f"and where intervals overlap the order is partly luck. {state.variation_verdict}"
    )


def _ranking(state: NudgingState) -> Plot:
    return nudging.plots.learners(state.effect, state.comparison).clickable("learners", state.setter("learner"))


def _estimates(state: NudgingState) -> Plot:
    plots = nudging.plots
    return plots.against_truth(state.effect, state.cate) if state.is_simulated else plots.effects(state.effect)


def _against_feature(state: NudgingState) -> Plot | None:
    name = state.shown_feature
    return None if name is None else nudging.plots.by_feature(state.effect, name, state.cate)


def _scores(state: NudgingState) -> Table | None:
    return table_of(nudging.exhibits.scores(state.average, state.comparison))
