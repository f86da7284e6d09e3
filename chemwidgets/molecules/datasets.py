"""Labelled molecules, ready to be split and fitted."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.report import Report, Section
from chemwidgets.common.tables import TableSource, label, units_of
from chemwidgets.molecules.arrays import Floats, Integers
from chemwidgets.molecules.features import FEATURES, Molecules, Problems, feature_names, parse_all
from chemwidgets.molecules.large_files import ChunkedTable
from chemwidgets.molecules.reading import find_smiles_column, find_target_column, named_column

MAX_TRAINING_ROWS = 3_000_000
MIN_TRAINING_ROWS = 20
_LARGEST_VALUE = 1e100


@dataclass(frozen=True, eq=False)
class Labels:
    """The two columns that matter, for every row of a table. A missing value is NaN."""

    smiles: Any
    values: Floats
    target: str
    unit: str

    def left_out(self, problems: Problems) -> pd.DataFrame:
        """The rows that cannot be learnt from, numbered from 1, given each row's problem with its SMILES."""
        reasons = np.where((problems == "") & np.isnan(self.values), f"no value of {self.target}", problems)
        rows = np.flatnonzero(reasons != "")
        return pd.DataFrame({"smiles": self.smiles[rows], "problem": reasons[rows]}, pd.Index(rows + 1, name="Row"))


def read_labels(
    table: TableSource, target: str | None = None, smiles: str | None = None, *, progress: Progress = silent
) -> Labels:
    source = ChunkedTable(table)
    smiles = find_smiles_column(source.head, source.name) if smiles is None else named_column(source.head, smiles)
    target = find_target_column(source.head, source.name) if target is None else named_column(source.head, target)
    if smiles == target:
        raise InputError(f"{target!r} cannot be both the SMILES and the target. Choose a column of numbers.")
    columns = source.read([smiles, target], most_rows=MAX_TRAINING_ROWS, progress=progress)
    if columns[target].dtype.kind not in "iufb":
        raise InputError(f"The target {target!r} holds text. Choose a column of numbers.")
    values = columns[target].to_numpy(float, na_value=np.nan)
    values = np.where(np.abs(values) < _LARGEST_VALUE, values, np.nan)
    return Labels(columns[smiles].to_numpy(object), values, target, units_of(columns).get(target, ""))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Report):
    """The usable rows of a table. `rows` are their positions in it, and `left_out` has the others."""

    molecules: Molecules
    values: Floats
    rows: Integers
    target: str
    unit: str
    left_out: pd.DataFrame

    def __len__(self) -> int:
        return len(self.values)

    @property
    def smiles(self) -> Any:
        return self.molecules.smiles

    @property
    def label(self) -> str:
        return label(self.target, self.unit)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"smiles": self.smiles, self.target: self.values}, self.rows)

    def require_target(self, name: str | None) -> None:
        if name is not None and name.casefold() != self.target.casefold():
            raise InputError(f"These molecules were loaded with {self.target!r}. Load the table again for {name!r}.")

    def take(self, positions: Integers) -> "Dataset":
        molecules = self.molecules.take(positions)
        return replace(self, molecules=molecules, values=self.values[positions], rows=self.rows[positions])

    def with_features(self, features: Collection[str], *, progress: Progress = silent) -> "Dataset":
        """The same rows, with any of these features that they lack."""
        missing = [name for name in features if name not in self.molecules.features]
        if not missing:
            return self
        found = {**self.molecules.features, **parse_all(self.smiles, missing, progress=progress)[0].features}
        return replace(self, molecules=replace(self.molecules, features=found))

    def bit_shares(self) -> pd.Series:
        """For each of the practical's 256 bits, the share of molecules that have it."""
        bits = self.with_features(["bits"]).molecules.features["bits"]
        return pd.Series(np.bincount(bits.indices, minlength=bits.shape[1]) / len(self), list(FEATURES["bits"].names))

    def _sections(self) -> list[Section]:
        return [f"{len(self):,} molecules with {self.label}", *filter(None, [describe_left_out(self.left_out)])]


def describe_left_out(left_out: pd.DataFrame) -> str:
    if left_out.empty:
        return ""
    first = "; ".join(f"row {row}: {problem}" for row, problem in left_out["problem"].head(3).items())
    others = f"; also rows {listing(left_out.index[3:], 5)}" if len(left_out) > 3 else ""
    return f"{len(left_out):,} {'row is' if len(left_out) == 1 else 'rows are'} left out ({first}{others})."


def require_enough(n_usable: int, left_out: pd.DataFrame) -> None:
    if n_usable < MIN_TRAINING_ROWS:
        raise InputError(
            f"Training needs at least {MIN_TRAINING_ROWS} different molecules with a value, and there are {n_usable}. "
            f"{describe_left_out(left_out)}".strip()
        )


def dataset_of(labels: Labels, features: Collection[str] = (), *, progress: Progress = silent) -> Dataset:
    molecules, problems = parse_all(labels.smiles, features, progress=progress)
    readable = np.flatnonzero(problems == "")
    data = Dataset(molecules, labels.values[readable], readable, labels.target, labels.unit, labels.left_out(problems))
    known = ~np.isnan(data.values)
    return data if known.all() else data.take(np.flatnonzero(known))


def load(
    table: TableSource | Dataset,
    target: str | None = None,
    *,
    smiles: str | None = None,
    features: str | Collection[str] = (),
    progress: Progress = silent,
) -> Dataset:
    """Parse a table once, for several fits. The columns are found by their content unless they are named."""
    if isinstance(table, Dataset):
        table.require_target(target)
        return table.with_features(feature_names(features), progress=progress)
    labels = read_labels(table, target, smiles, progress=stage(progress, 0, 0.1))
    return dataset_of(labels, feature_names(features), progress=stage(progress, 0.1, 1))
