"""What the buttons of a search do."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from chemwidgets import doe
from chemwidgets.common.errors import InputError, InputWarning, collect_remarks, listing
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import annotate, as_table, notes_of, units_of
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.widgets.doe.forms import lines_of
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import read_upload

_EXAMPLE_BATCH = 10


def take_results(state: DoEState, table: pd.DataFrame) -> None:
    """The table becomes the workbench's, with the roles that the search knows its columns to have."""
    search = state.suggestion.search
    roles: dict[str, doe.Role] = (
        dict.fromkeys(state.search_responses, "response") if state.search_among != "runs" else {}
    )
    roles |= {
        search.columns.get(d.name, d.name): "qualitative factor" if d.levels else "factor" for d in search.dimensions
    }
    state.set_table(_with_numbers(table, state.sought))
    state.roles = {**{name: role for name, role in roles.items() if name in table.columns}, **state.roles}


def type_results(state: DoEState, cells: pd.DataFrame) -> None:
    state.set_table(_with_numbers(cells, cells.columns))


def _with_numbers(cells: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Words among the results are kept as they were typed, and are no fault here: 'failed' counts."""
    with collect_remarks(), warnings.catch_warnings(action="ignore", category=InputWarning):
        table = as_table(cells, list(columns)).copy(deep=False)
    if empty := [name for name in columns if table[name].dtype.kind != "f" and table[name].isna().all()]:
        table = table.astype(dict.fromkeys(empty, float))
    table.attrs["notes"] = notes_of(cells)
    return table


def add_batch(state: DoEState) -> None:
    first, sheet = len(state.table), state.suggestion.run_sheet()
    take_results(state, sheet)
    state.typed_rows = (*state.typed_rows, *range(first, len(sheet)))


def add_own_run(state: DoEState, settings: Mapping[str, float | str]) -> None:
    take_results(state, state.suggestion.run_sheet(pd.DataFrame([settings])))


def look_up_batch(state: DoEState, known: pd.DataFrame) -> None:
    take_results(state, state.suggestion.run_sheet(known.iloc[state.suggestion.candidate_rows]))


def run_in_lab(state: DoEState) -> None:
    assert state.lab is not None
    lab, suggestion = state.lab.open(), state.suggestion
    take_results(state, suggestion.run_sheet(lab.run(suggestion.runs.head(lab.remaining))))
    state.lab = replace(state.lab, used=lab.used)


def upload_results(state: DoEState, files: Sequence[File]) -> None:
    old, responses = state.table, list(state.sought)

    def read(progress: Progress, is_whole: bool | None = None, **choices: Any) -> pd.DataFrame:
        with collect_remarks():  # the suggestion's notes say what became of any words
            return doe.merge_results(old, read_upload(files[0], **choices), responses, is_whole=is_whole)

    def take(table: pd.DataFrame) -> None:
        is_extended = table.iloc[: len(old), :1].reset_index(drop=True).equals(old.iloc[:, :1])
        state.set_table(table.reset_index(drop=True))
        state.set(excluded=state.excluded if is_extended else (), typed_rows=())

    state.activity.run(read, take)


def upload_candidates(state: DoEState, files: Sequence[File]) -> None:
    def read(progress: Progress, **choices: Any) -> tuple[pd.DataFrame, list[str]]:
        table = read_upload(files[0], **choices)
        if not (factors := doe.candidate_reading(table).columns(*doe.FACTOR_ROLES)):
            raise InputError(f"No column of {files[0].name} is a factor whose settings differ from row to row.")
        return table, factors

    def take(found: tuple[pd.DataFrame, list[str]]) -> None:
        table, factors = found
        roles = {name: role for name, role in state.candidate_roles.items() if name in table.columns}
        keep = partial(state.set, candidates=table, candidate_roles=roles, search_among="candidates", picks=())
        fresh = partial(start, state, candidates=table, search_among="candidates")
        lacking = [name for name in factors if doe.find_column(state.table, name) is None]
        if not len(state.table) or (doe.is_example(state.table) and not state.lab):
            fresh()
        elif 2 * len(lacking) <= len(factors):
            keep()
        else:
            question = (
                f"The runs under Data have no {listing(lacking)}. Drop them, and start a search of these candidates?"
            )
            state.activity.ask(question, {"Drop the runs": fresh, "Keep the runs": keep})

    state.activity.run(read, take)


def upload_levels(state: DoEState, files: Sequence[File]) -> None:
    """A table for the same levels as an earlier one, and with the same headings, takes its place."""
    results, response, options = state.table, state.suggestion.response, dict(state.suggestion.options)

    def read(progress: Progress, **choices: Any) -> pd.DataFrame:
        options["structures"] = [table := read_upload(files[0], **choices)]
        doe.suggest(results, response, progress=progress, **options)  # which refuses a table that fits no factor
        return table

    def is_replaced(old: pd.DataFrame, new: pd.DataFrame) -> bool:
        return old.columns.equals(new.columns) and bool(set(old.iloc[:, 0]) & set(new.iloc[:, 0]))

    def take(table: pd.DataFrame) -> None:
        state.level_tables = (*(each for each in state.level_tables if not is_replaced(each, table)), table)

    state.activity.run(read, take)


def ask_to_start(state: DoEState) -> None:
    """Begin again among the same candidates, or the factors under Plan."""
    kept = {name: getattr(state, name) for name in ("candidates", "candidate_roles", "level_tables", "batch_size")}
    among = "candidates" if state.search_among == "candidates" else "plan"
    question = "Start a new search? It drops the runs under Data."
    state.activity.ask(question, {"Start": partial(start, state, **kept, search_among=among)})


def start(state: DoEState, **settings: Any) -> None:
    """With no results. The responses are those among the candidates, or else those under Plan."""
    table = settings.get("candidates") if settings["search_among"] == "candidates" else None
    known = [] if table is None else doe.candidate_reading(table).columns("response")
    empty = no_results(known or lines_of(state.plan.responses), {} if table is None else units_of(table))
    state.replace({"plan": state.plan, "plan_factors": state.plan_factors, **empty, **settings})


def no_results(responses: Sequence[str], units: Mapping[str, str] | None = None) -> dict[str, Any]:
    """The settings for a table with no rows."""
    table = pd.DataFrame(columns=list(dict.fromkeys(responses)), dtype=float)
    table = annotate(table, units={name: unit for name, unit in (units or {}).items() if name in responses})
    return {"table": table, "roles": dict.fromkeys(table.columns, "response")}


def ask_for_example(state: DoEState) -> None:
    def load() -> None:
        screen = doe.example_screen()
        made = screen.sample(_EXAMPLE_BATCH, random_state=1).drop(columns="ligand SMILES").reset_index(drop=True)
        roles = dict.fromkeys(["ligand", "base", "solvent"], "qualitative factor") | {"temp": "factor"}
        roles |= dict.fromkeys(["yield", "impurity"], "response")
        table = with_origin(made, "Simulated coupling", None, {})
        state.replace({"table": table, "roles": roles, "candidates": screen, "search_among": "candidates"})

    state.activity.ask("Open a simulated screen of 960 couplings? It replaces the runs under Data.", {"Open": load})
