"""What still applies when another table is opened."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from chemwidgets.common.reading import Levels, fold
from chemwidgets.widgets.nudging.pooling_state import PoolingState
from chemwidgets.widgets.nudging.state import NudgingState

_MOSTLY = 0.8


def carried_over(state: NudgingState, opened: Mapping[str, Any]) -> dict[str, Any]:
    """The simulator and the studies to pool always stay. What was said of a trial stays if this is it, mended."""
    kept = {name: value for name, value in state.snapshot().items() if name in PoolingState.declared}
    old, new = state.table, opened["table"]
    if old is None or not {state.outcome, state.treatment} <= set(new.columns) or not _is_correction(old, new):
        return kept | {"higher_is_better": True} | dict(opened)

    def by_column(said: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in said.items() if name in new.columns}

    def level(value: str | None, column: str | None) -> str | None:
        return value if value and column and fold(value) in map(fold, Levels.of(new, column).names) else None

    settings: dict[str, Any] = state.snapshot() | {"table": new, "source": "trial"}
    settings |= {name: by_column(settings[name]) for name in ("guessed", "roles", "units")}
    settings |= {name: level(settings[name], state.treatment) for name in ("treated", "control")}
    settings["success"] = level(state.success, state.outcome)
    gone, added = set(old.columns) - set(new.columns), set(new.columns) - set(old.columns)
    for name, columns in (("cluster", state.holders("cluster")), ("blocks", state.holders("block"))):
        if gone.intersection(columns) or (added and not columns):  # a new column may be the one that was missing
            settings[name] = None
    if state.took_up in gone:
        settings["took_up"] = None
    if state.features is not None:
        settings["features"] = tuple(name for name in state.features if name not in gone)
    if isinstance(state.missing, dict):
        settings["missing"] = by_column(state.missing)
    return settings | {"confirmed": state.confirmed and not added}


def _is_correction(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether most rows recur, or nearly every column holds what it held, row for row.

    Headings alone do not show it: an answer such as 'one chance for all' must not pass to another trial.
    """
    shared = [name for name in old.columns if name in new.columns]
    rows = [pd.util.hash_pandas_object(_comparable(table[shared]), index=False) for table in (old, new)]
    if rows[0].nunique() > len(old) / 2 and rows[0].isin(rows[1]).mean() >= _MOSTLY:
        return True
    before, after = (_comparable(table[shared].iloc[: min(len(old), len(new))]) for table in (old, new))
    alike = (((before == after) | (before.isna() & after.isna())).mean() >= _MOSTLY).sum()
    return bool(alike >= max(len(shared) - 1, 2) or alike >= _MOSTLY * len(shared))


def _comparable(table: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers become decimals when a gap appears, and categories differ between files."""
    kinds = {name: float if cells.dtype.kind in "iufb" else object for name, cells in table.items()}
    return table.astype(kinds).reset_index(drop=True)
