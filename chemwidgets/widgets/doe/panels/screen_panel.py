"""Screening: the active terms, the models that come close, and the runs that would tell them apart."""

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.parts import plan_more, response_fields, shown_table
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Button, Chart, Controls, Field, Finding, Note, Table, TableView, sidebar, stack


def applies(state: DoEState) -> bool:
    try:
        return state.needs_screening
    except InputError:
        return False


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: _fields(state))),
        Finding(lambda: [state.screening.summary, *doe.alias_notes(state.screening.best)]),
        Chart(lambda: doe.plots.active_terms(state.screening)),
        TableView(lambda: _models(state)),
    )


def _load(state: DoEState, model: doe.Model) -> None:
    state.revise(terms=tuple(model.terms), search="screen")


def _fields(state: DoEState) -> list[Field]:
    best = state.screening.best
    in_use = state.recipe.search == "screen" and state.chosen_terms == best.terms
    more = state.plan.augmenting and state.plan.how == "tell apart"
    return [
        Button("Use the best model", lambda: _load(state, best), primary=True, disabled=in_use),
        Note("The best model is in use." if in_use else "Or click a runner-up in the table to load it."),
        Button("Plan runs that tell them apart", lambda: plan_more(state, "tell apart"), disabled=more),
        *[Note("They are under Plan.")] * more,
    ]


def _models(state: DoEState) -> Table:
    screening = state.screening
    return shown_table(
        doe.exhibits.screened_models(screening), on_click=lambda rank: _load(state, screening.model(rank))
    )
