"""What a file that is opened means for the work: a new start, a corrected table, or something to add."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from chemwidgets import doe
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.tables import join_rows
from chemwidgets.common.tables.origin import spell
from chemwidgets.widgets.doe.forms import check_factor_table
from chemwidgets.widgets.doe.search.state import SearchState
from chemwidgets.widgets.doe.state import DoEState, planning, roles_of, settings_for

_NOT_CARRIED = ("second_table", "column_match", "lab", "guesses", "rows_to_delete")


def settings_from(table: pd.DataFrame, present: Mapping[str, Any], use: str | None) -> dict[str, Any]:
    """It runs in the background. `present` are the settings as they were, and `use` answers its question."""
    settings, old = settings_for(table), present["table"]
    if use == "results":
        return {**present, "table": join_rows(old, table)}
    if use == "candidates":
        return {**present, "candidates": table, "search_among": "candidates"}
    if use is None and len(old) and not doe.is_example(old) and not doe.sheet_plan(table):
        _ask_if_it_adds(table, doe.Roles(settings["table"], known=settings.get("guesses", {})), old)
    return settings


def _ask_if_it_adds(table: pd.DataFrame, roles: doe.Roles, old: pd.DataFrame) -> None:
    ours = doe.Roles(old).reading
    factors, names = set(ours.columns(*doe.FACTOR_ROLES)), set(table.columns)
    has_no_design = not roles.reading.columns(*doe.FACTOR_ROLES) or not ours.columns("response")
    new = {"Open it as new data": "data"}
    if len(table) == len(old) and not names & factors and (has_no_design or names & set(ours.columns("response"))):
        question = f"This file has a row for each of your {len(old)} runs, but none of their factors. What is it?"
        raise NeedsChoice(question, "use", {"Results for these runs": "results", **new})
    if factors and names == factors and ours.columns("response"):
        question = "This file has your factors, but no results. What is it?"
        raise NeedsChoice(question, "use", {"Candidates for the next runs": "candidates", **new})


def carried_over(state: DoEState, settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """A table with the same factors is taken for a corrected one, and keeps whatever still applies."""
    table, old = settings["table"], state.table
    if "recipes" in settings:  # the file was added to the work
        return _replanned(state, settings)
    if doe.is_example(old) or state.lab:
        return settings
    if not len(old) and state.candidates is not None:  # the first results of a search
        return {**{name: getattr(state, name) for name in SearchState.declared}, **settings}
    factors = state.columns_with(*doe.FACTOR_ROLES)
    if not factors or 2 * sum(name in table.columns for name in factors) <= len(factors):
        return settings
    kept = {name: value for name, value in state.snapshot().items() if name not in _NOT_CARRIED}
    for name in ("roles", "match_case", "recipes", "goals", "fixed", "confirmation"):
        kept[name] = {column: value for column, value in kept[name].items() if column in table.columns}
    kept["guesses"] = {name: guess for name, guess in state.guesses.items() if name in table.columns}
    kept["excluded"] = _same_runs(old, table, state.excluded)
    if not set(factors) <= set(table.columns):
        kept |= {"constraints": "", "confirmed_at": {}, "confirmation": {}}
    plan, earlier = doe.sheet_plan(table), state.sheet_plan
    if plan and plan == earlier:
        return {**settings, **kept, "table": table}
    if plan and plan.terms:  # more runs were planned, for a model of their own
        kept["recipes"] = {
            name: replace(recipe, terms=plan.terms, search=None) for name, recipe in kept["recipes"].items()
        }
    return kept | dict(settings) if plan else _replanned(state, kept | dict(settings))


def _replanned(state: DoEState, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A plan that the old table implied follows the new one. One that the user made stays."""
    if not state.plan_is_implied:
        return {**settings, "plan": state.plan, "plan_factors": state.plan_factors}
    roles = roles_of(settings["table"], settings["roles"], settings["guesses"])
    return {**settings, **planning(state.plan, doe.implied_plan(roles))}


def _same_runs(old: pd.DataFrame, new: pd.DataFrame, rows: tuple[int, ...]) -> tuple[int, ...]:
    """Where some rows stand now. One that was corrected, or cannot be told from another, counts again."""
    shared = [name for name in old.columns if name in new.columns]
    before, after = (
        list(table[shared].map(lambda cell: spell(cell) if pd.notna(cell) else "").itertuples(index=False))
        for table in (old.iloc[[row for row in rows if row < len(old)]], new if rows else new.iloc[:0])
    )
    return tuple(sorted({after.index(run) for run in before if after.count(run) == 1}))


def check_settings(state: DoEState) -> None:
    """Refuse what no control could have set. A model that cannot be fitted yet is fair work to save."""
    doe.check_size(state.table)
    if state.lab:
        state.lab.open()
    if state.plan.kind is not None and state.plan.kind not in doe.KINDS:
        raise InputError(f"There is no design called {state.plan.kind[:80]!r}.")
    if state.plan.terms is not None and state.plan.terms not in doe.PRESETS:
        raise InputError(f"There is no model called {state.plan.terms[:80]!r} to plan for.")
    if any(row < 0 for row in state.excluded):
        raise InputError("An excluded run is not in the table.")
    check_factor_table(state.plan_factors)
    for recipe in state.recipes.values():
        if isinstance(recipe.terms, str) and recipe.terms not in (*doe.PRESETS, *state.table.columns):
            raise InputError(f"There is no model called {recipe.terms[:80]!r}.")
        if isinstance(recipe.transform, float) and not abs(recipe.transform) <= doe.POWER_LIMIT:
            raise InputError(f"A Box-Cox power lies between −{doe.POWER_LIMIT:g} and {doe.POWER_LIMIT:g}.")
