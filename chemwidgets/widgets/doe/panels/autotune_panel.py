"""The search for the model with the highest Q²."""

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.widgets.doe.parts import (
    response_fields,
    score,
    shown_table,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Chips,
    Controls,
    Field,
    Finding,
    Note,
    Plot,
    Table,
    TableView,
    Text,
    sidebar,
    stack,
)


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: _fields(state))),
        Finding(lambda: _finding(state)),
        Text(lambda: _honest_score(state)),
        Chart(lambda: _path(state)),
        TableView(lambda: _steps(state)),
    )


def _load(state: DoEState, model: doe.Model) -> None:
    state.revise(terms=tuple(model.terms), search="autotune")


def _fields(state: DoEState) -> list[Field]:
    def pin(name: str) -> None:
        state.revise(pinned=tuple(sorted(set(state.recipe.pinned) ^ {name})))

    tuning = state.tuning
    in_use = state.recipe.search == "autotune" and state.chosen_terms == tuning.best.terms
    offered = dict.fromkeys([*tuning.start.terms, *state.chosen_terms, *state.recipe.pinned])
    return [
        Button("Use the best model", lambda: _load(state, state.tuning.best), primary=True, disabled=in_use),
        Note("The best model is in use." if in_use else "Or click any step of the path to load its model."),
        Chips(
            "Pin the terms that must stay",
            state.recipe.pinned,
            pin,
            {name: tuning.start.study.pretty(name) for name in offered},
        ),
    ]


def _finding(state: DoEState) -> list[str]:
    tuning = state.tuning
    return [
        tuning.summary,
        ", ".join(tuning.start.study.pretty(name) for name in tuning.best.terms),
        *doe.alias_notes(tuning.start)[:5],
    ]


def _honest_score(state: DoEState) -> str:
    return (
        f"A Q² that was chosen by search flatters. With the search repeated inside each fold it is "
        f"{score(state.nested_q2)}, which is what to expect on new runs."
    )


def _path(state: DoEState) -> Plot:
    tuning = state.tuning
    plot = doe.plots.tuning_path(tuning, state.model)
    plot.clickable("best", lambda _: _load(state, tuning.best), "Click to load")
    return plot.clickable("steps", lambda step: _load(state, tuning.step(step)), "Click to load")


def _steps(state: DoEState) -> Table:
    tuning = state.tuning
    return shown_table(doe.exhibits.tuning_steps(tuning), on_click=lambda step: _load(state, tuning.step(step)))
