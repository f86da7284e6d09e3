"""The results with more runs below them, in the user's own headings and units."""

import numpy as np
import pandas as pd

from chemwidgets.common.reading import Column
from chemwidgets.common.tables import annotate, as_typed, source_name, units_of
from chemwidgets.common.tables.origin import extended_rows, spellings, with_origin
from chemwidgets.doe.sequential.problem.columns import find_column
from chemwidgets.doe.sequential.problem.pools import Ranges
from chemwidgets.doe.sequential.problem.search import Search, in_unit
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN, Plan, sheet_plan, with_plan


def extended(search: Search, runs: pd.DataFrame, *, with_factors: bool = False) -> pd.DataFrame:
    """`runs` has a column for each factor. `with_factors` makes the sheet carry their ranges, if it has no plan yet."""
    results, reading, units = search.results, search.reading, units_of(search.results)
    new: dict[str, object] = {}
    for name in runs.columns.tolist():
        role = reading.role(name) if name in reading.entries else "factor"
        heading = search.columns.get(name) or (name if name in results.columns else None)
        if "factor" in role or (role in ("label", "structure", "descriptor") and (heading or not len(results))):
            unit = units_of(runs).get(name, "")
            cells = as_typed(runs, [name])[name].to_numpy() if role != "factor" else runs[name].to_numpy()
            new[heading or name] = in_unit(cells, unit, units.get(heading or name, ""), name)
            units = ({heading or name: unit} if unit else {}) | units
    for name in (name for name in results.columns.tolist() if name not in new):
        column, role = Column(results, name), reading.role(name) if name in reading.entries else ""
        if role == "block" and column.is_whole:
            new[name] = column.values.max(initial=0) + 1
        elif role == "run order" or (
            role != "response" and column.is_whole and column.words.startswith(("run", "exp")) and column.is_unique
        ):
            new[name] = int(column.values.max(initial=0)) + 1 + np.arange(len(runs))
    for response in search.responses:
        new[response.name] = np.nan
        units = ({response.name: response.unit} if response.unit else {}) | units
    below = pd.DataFrame(new, index=range(len(runs)))
    if not len(results):
        numbered = (
            {}
            if any(reading.role(name) == "label" for name in new if name in reading.entries)
            or find_column(below, "run")
            else {"run": np.arange(1, len(runs) + 1)}
        )
        sheet = pd.DataFrame(numbered | dict(below.items())).reindex(
            columns=list(dict.fromkeys([*numbered, *results.columns, *below.columns]))
        )
    else:
        sheet = pd.concat([results, below.dropna(axis=1, how="all")], ignore_index=True)
    sheet.attrs = {"notes": ()}
    if plan := sheet_plan(results):
        sheet[PLAN_COLUMN] = next(cell for cell in results[PLAN_COLUMN].tolist() if isinstance(cell, str))
    elif with_factors and isinstance(pool := search.pool, Ranges):
        space, names = pool.region.space, tuple(response.label for response in search.responses)
        plan = Plan(space.factors, names, pool.constraints, space.total)
        sheet = with_plan(sheet, plan)
    sheet = with_origin(
        annotate(sheet, units=units), source_name(results), extended_rows(results, len(sheet)), spellings(results)
    )
    worded = [response.name for response in search.responses if response.has_words]
    return as_typed(sheet, [*worded, *reading.columns("label", "qualitative factor")])
