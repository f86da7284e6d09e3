"""The verifying run, beside what the models predicted for it."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.reading import Levels
from chemwidgets.common.tables import append_rows, as_typed
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    ChartGrid,
    Controls,
    Field,
    Finding,
    Heading,
    Number,
    PlotGrid,
    Select,
    sidebar,
)

_ROUNDING = 0.015


def build(state: DoEState) -> Widget:
    return sidebar(Controls(lambda: _fields(state)), Finding(lambda: _finding(state)), ChartGrid(lambda: _plots(state)))


def run_settings(state: DoEState) -> dict[str, float | str]:
    """The optimum as the bench can dial it, until the user records a result or changes a setting."""
    if set(state.confirmed_at) == set(state.point):
        return dict(state.confirmed_at)
    return state.optimum.dialled


def confirmations(state: DoEState) -> dict[str, doe.Confirmation]:
    results = {name: value for name in state.models if (value := state.confirmation.get(name)) is not None}
    return {name: doe.confirm(state.models[name], run_settings(state), value) for name, value in results.items()}


def _fields(state: DoEState) -> list[Field]:
    def record(name: str, value: float | None) -> None:
        state.set(confirmed_at=settings, confirmation={**state.confirmation, name: value})

    def move(name: str, value: float | str) -> None:
        state.confirmed_at = {**settings, name: value}

    def setting(name: str, value: float | str) -> Field:
        """Typed as it was run, which may be outside the studied range."""
        factor, moved = state.study.space.factor(name), partial(move, name)
        return (
            Select(factor.label, value, moved, factor.levels)
            if isinstance(value, str)
            else Number(factor.label, value, moved)
        )

    def result(name: str, runs: doe.Study) -> Field:
        value = state.confirmation.get(name)
        if runs.outcome.success:
            return Select(
                f"Result for {name}", value, partial(record, name), {None: "Not yet known", **_verdicts(runs)}
            )
        return Number(f"Measured {runs.label}", value, partial(record, name), optional=True)

    settings, measured = run_settings(state), any(value is not None for value in state.confirmation.values())
    return [
        Heading("Settings of the verifying run"),
        *(setting(name, value) for name, value in settings.items()),
        Heading("Results"),
        *(result(name, runs) for name, runs in state.studies.items()),
        Button(
            "Add this run to the data",
            lambda: _add_run(state, settings),
            disabled=not measured or bool(_unbalanced(state)),
        ),
        Button("Start again from the optimum", lambda: state.set(confirmed_at={}, confirmation={})),
    ]


def _verdicts(runs: doe.Study) -> dict[float, str]:
    """The words for a failure and a success."""
    return {float(word == runs.outcome.success): word for word in Levels.of(runs.table, runs.response).names}


def _unbalanced(state: DoEState) -> str | None:
    """What to say while the components of a blend do not add up."""
    space, settings = state.study.space, run_settings(state)
    names = [space.names[index] for index in space.components]
    total = sum(float(settings[name]) for name in names)
    if names and abs(total / space.total - 1) > _ROUNDING:
        return f"{listing(names)} add up to {total:g} so far. Make that {space.total:g}."
    return None


def _add_run(state: DoEState, settings: Mapping[str, float | str]) -> None:
    cells: dict[str, object] = {**settings, **state.confirmation}
    for name, runs in state.studies.items():
        if runs.family == "binomial" and (value := state.confirmation.get(name)) is not None:
            if not runs.outcome.success:
                raise InputError("Add this run under Data, with its numbers of successes and trials.")
            cells[name] = state.table[name].iloc[runs.rows[np.argmax(runs.observed == value)]]
    run = pd.DataFrame([cells])
    for block in state.columns_with("block"):
        run[block] = as_typed(state.table, [block])[block].dropna().iloc[-1]
    for plots in state.columns_with("whole plot"):  # it was set afresh, so it is a whole plot of its own
        is_numbered = state.table[plots].dtype.kind in "iuf"
        run[plots] = state.table[plots].max() + 1 if is_numbered else f"run {len(state.table) + 1}"
    state.set_table(append_rows(state.table, run))
    state.set(confirmed_at={}, confirmation={})


def _finding(state: DoEState) -> list[str]:
    if unbalanced := _unbalanced(state):
        return [unbalanced]
    found = [repr(result) for result in confirmations(state).values()]
    return found or ["Make one run at these settings, and enter what you measured."]


def _plots(state: DoEState) -> PlotGrid | None:
    if _unbalanced(state):
        return None
    return doe.plots.confirmation(state.models, run_settings(state), state.confirmation)
