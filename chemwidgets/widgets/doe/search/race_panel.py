"""A complete table replayed: the suggestions against random choice, one factor at a time, and your own picks."""

import pandas as pd
from ipywidgets import Widget

from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import Figure
from chemwidgets.widgets.doe.search.fields import completed, setting_fields
from chemwidgets.widgets.doe.search.state import RACE_RUNS
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Number,
    Pictures,
    Slider,
    Table,
    TableView,
    sidebar,
)


def applies(state: DoEState) -> bool:
    return len(state.table) > RACE_RUNS if state.candidates is None else state.race_table is not None


def build(state: DoEState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: state.race.verdict),
        Chart(lambda: state.race.plot()),
        Pictures(lambda: _structures(state)),
        TableView(lambda: _runs(state, "Your picks")),
        TableView(lambda: Table("Standings", state.race.table, caption=state.race.caption)),
        TableView(lambda: _runs(state, "Suggestions")),
    )


def _settings(state: DoEState) -> dict[str, float | str]:
    race = state.whole_race
    return completed(race.search, state.own_run, race.search.settings(race.pool.points[0]))


def _structures(state: DoEState) -> list[Figure] | None:
    """Of the levels in the pick that is being made."""
    race, settings = state.race, _settings(state)
    shown = (each.name for each in race.search.dimensions if settings[each.name] in each.smiles)
    return [race.plot.structure(name, settings[name]) for name in shown] or None


def _fields(state: DoEState) -> list[Field]:
    race, shown = state.whole_race, max(state.race_runs, len(state.picks))
    settings = _settings(state)

    def pick() -> None:
        if (row := race.row_at(settings)) in state.picks:
            raise InputError("You have made that run, or it is the nearest in the table. Change a setting.")
        state.set(picks=(*state.picks, row), race_runs=max(len(state.picks) + 1, state.race_runs))

    def step() -> None:
        state.race_runs = min(shown + state.batch_size, RACE_RUNS)

    return [
        Button("Next batch", step, primary=True, disabled=shown >= RACE_RUNS),
        Slider("Runs", shown, state.setter("race_runs"), 1, RACE_RUNS, whole=True, step=1),
        Number("Seed", state.search_seed, state.setter("search_seed"), low=0, whole=True),
        Heading("Your own pick"),
        *setting_fields(race.search, settings, lambda name, value: state.setter("own_run", name)(value)),
        Button("Make this run", pick, disabled=len(state.picks) >= RACE_RUNS),
        Note("The nearest row of the table is taken."),
        Button("Start the race again", lambda: state.set(picks=(), race_runs=1)),
    ]


def _runs(state: DoEState, approach: str) -> Table | None:
    race = state.race
    if approach not in race.orders:
        return None
    runs = race.runs_of(approach)[[*(each.name for each in race.search.dimensions), race.truth.name]]
    for each in race.search.dimensions:  # under the names that the lists give them
        if each.short_levels != each.levels:
            runs = runs.replace({each.name: dict(zip(each.levels, each.short_levels, strict=True))})
    numbered = runs.set_axis(pd.RangeIndex(1, len(runs) + 1, name="Run"))
    return Table(approach, numbered.iloc[::-1], caption=race.caption)
