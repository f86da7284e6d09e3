"""People to be ranked: read as the trial was, and handed back as they were typed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.reading import RowNames
from chemwidgets.common.tables import TableSource, as_table, as_typed, source_name
from chemwidgets.nudging.io.missing import Missing, codes_by_column, may_hold_codes, require_no_codes
from chemwidgets.nudging.trials.encoding import Encoder
from chemwidgets.nudging.trials.trials import Trial

_RESULTS = ("effect", "rank", "chosen", "low", "high", "best_arm", "unknown")


@dataclass(frozen=True, eq=False)
class People:
    """`measured` are the columns that the trial holds as numbers. Any other with no minus sign may hold names."""

    table: pd.DataFrame
    encoder: Encoder
    measured: list[str]
    in_trial: bool

    @classmethod
    def of(cls, table: TableSource, trial: Trial, missing: Missing | None = None) -> "People":
        coding, is_trial = trial.coding, table is trial.table
        table = as_table(table, trial.features)
        if absent := [name for name in trial.features if name not in table.columns]:
            raise InputError(
                f"{source_name(table) or 'The table'} lacks {listing(map(repr, absent))}, which the model uses."
            )
        numeric = [name for name in trial.features if coding.is_numeric(trial.table, name)]
        if missing is not None:
            own = codes_by_column(missing, table.columns.tolist())
            coding = replace(coding, missing={n: (*coding.missing.get(n, ()), *own.get(n, ())) for n in table.columns})
        elif not is_trial:
            values = {name: coding.numbers(table, name) for name in numeric}
            doubtful = [name for name in numeric if may_hold_codes(values[name])]
            require_no_codes(values, {name: coding.numbers(trial.table, name) for name in doubtful})
        return cls(table, replace(trial.encoder, coding=coding), [trial.outcome, *numeric], is_trial)

    @cached_property
    def rows(self) -> RowNames:
        return self.encoder.coding.rows(self.table)

    @cached_property
    def _cells(self) -> pd.DataFrame:
        others = {name: self.table[name] for name in self.table.columns if name not in self.measured}
        unsigned = [name for name, cells in others.items() if cells.dtype.kind not in "if" or not (cells < 0).any()]
        return as_typed(self.table, unsigned)

    @cached_property
    def _unknown(self) -> dict[str, list[str]]:
        lacking: dict[int, list[str]] = {}
        for name, rows in self.encoder.unknown(self.table).items():
            for row in np.flatnonzero(rows).tolist():
                lacking.setdefault(row, []).append(name)
        return {"unknown": [", ".join(lacking.get(row, ())) for row in range(len(self.table))]} if lacking else {}

    def beside(self, results: pd.DataFrame) -> pd.DataFrame:
        """Results for these people, then their own columns. One that shares a result's name gains ' (yours)'."""
        results = results.assign(**self._unknown)
        joined = self._cells.rename(columns={name: f"{name} (yours)" for name in results.columns})
        for position, (name, values) in enumerate(results.items()):
            joined.insert(position, name, values.to_numpy())
        return joined

    def by_name(self, results: pd.DataFrame) -> pd.DataFrame:
        """What `beside` gave, indexed by the people's identifiers, or else by their rows in the spreadsheet."""
        repeated = [name for name in self.table.columns if name == self.rows.identifier and name not in _RESULTS]
        return results.drop(columns=repeated).set_axis(self.rows.index())
