"""The search for the model with the highest Q²."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.doe.regression.verdicts import alias_notes
from chemwidgets.doe.space.terms import pretty
from chemwidgets.widgets.doe.parts import figure, response_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Axis,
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

_LOWEST_SHOWN = -0.5


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: _fields(state))),
        Finding(lambda: _finding(state)),
        Text(lambda: _honest_score(state)),
        Chart(lambda: _path(state)),
        TableView(lambda: _steps(state)),
    )


def _load(state: DoEState, model: doe.Model) -> None:
    state.revise(terms=tuple(model.terms))


def _fields(state: DoEState) -> list[Field]:
    def pin(name: str) -> None:
        state.revise(pinned=tuple(sorted(set(state.recipe.pinned) ^ {name})))

    tuning = state.tuning
    in_use = state.chosen_terms == tuning.best.terms
    offered = dict.fromkeys([*tuning.start.terms, *state.chosen_terms, *state.recipe.pinned])
    return [
        Button("Use the best model", lambda: _load(state, state.tuning.best), primary=True, disabled=in_use),
        Note("The best model is in use." if in_use else "Or click any step of the path to load its model."),
        Chips(
            "Pin the terms that must stay",
            state.recipe.pinned,
            pin,
            {name: pretty(name, tuning.start.space) for name in offered},
        ),
    ]


def _finding(state: DoEState) -> list[str]:
    tuning = state.tuning
    return [
        tuning.summary,
        ", ".join(pretty(name, tuning.start.space) for name in tuning.best.terms),
        *alias_notes(tuning.start)[:5],
    ]


def _honest_score(state: DoEState) -> str:
    return (
        f"A Q² that was chosen by search flatters. With the search repeated inside each fold it is "
        f"{figure(state.nested_q2)}, which is what to expect on new runs."
    )


def _path(state: DoEState) -> Plot:
    tuning = state.tuning
    path = tuning.path
    tips = [
        (f"Without {pretty(str(step.dropped), tuning.start.space)}" if step.dropped else "Every term")
        + f"\nR² {step.r2:.3f}, Q² {step.q2:.3f}\nClick to load"
        for step in path.itertuples()
    ]
    plot = Plot(
        "Autotune path",
        Axis("Terms in the model", whole=True),
        f"Score (drawn no lower than {_LOWEST_SHOWN})",
        height=320,
    )
    scores = {"R²": path["r2"].to_numpy(), "Q²": np.maximum(path["q2"].to_numpy(), _LOWEST_SHOWN)}
    current = state.model
    plot.points(
        [len(current.terms)], [max(current.q2, _LOWEST_SHOWN)], "In use", colour="ink", size=15, marker="square"
    )
    plot.points(
        [len(tuning.best.terms)],
        [tuning.best.q2],
        "Best",
        colour=2,
        size=13,
        marker="diamond",
        tips=[f"Best: Q² {tuning.best.q2:.3f}\nClick to load"],
        on_click=lambda _: _load(state, tuning.best),
    )
    for colour, (name, values) in zip((1, 0), scores.items(), strict=True):
        plot.line(path["n_terms"], values, name, colour=colour)
        plot.points(
            path["n_terms"], values, colour=colour, tips=tips, on_click=lambda step: _load(state, tuning.step(step))
        )
    return plot


def _steps(state: DoEState) -> Table:
    tuning = state.tuning
    return Table("Autotune steps", tuning.path, on_click=lambda step: _load(state, tuning.step(step)))
