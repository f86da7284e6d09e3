"""Labelled molecules, ready to be split and fitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reading import Reading
from chemwidgets.common.tables import TableSource, label, numbers, source_name
from chemwidgets.molecules.chemistry.features import FEATURES, Molecules, Problems, feature_names, parse_all
from chemwidgets.molecules.examples.simulation import is_example
from chemwidgets.molecules.io.columns import MOLECULE, TARGET, column_of, identifiers_of, read_roles
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.reading import ROW
from chemwidgets.molecules.io.row_names import Names

MAX_TRAINING_ROWS = 3_000_000
MIN_TRAINING_ROWS = 20
_LARGEST_VALUE = 1e100
EXAMPLE, UNNAMED = "simulated example", "a table made in Python"


@dataclass(frozen=True, eq=False)
class Labels:
    """The columns that matter, for every row of a table. A missing value is NaN. `source` names the table."""

    smiles: Any
    values: Floats
    names: Names
    columns: Reading
    source: str

    @property
    def target(self) -> str:
        return column_of(self.columns, TARGET)

    @property
    def unit(self) -> str:
        return self.columns.unit(self.target)

    def take(self, rows: Integers) -> "Labels":
        return Labels(self.smiles[rows], self.values[rows], self.names.take(rows), self.columns, self.source)

    def left_out(self, problems: Problems) -> pd.DataFrame:
        """The rows that cannot be learnt from, by name, given each row's problem with its SMILES."""
        rows = np.flatnonzero((problems != "") | np.isnan(self.values))
        reasons = np.where(problems[rows] == "", f"no value of {self.target}", problems[rows])
        return self.names.take(rows).heading({"smiles": self.smiles[rows], "problem": reasons})


def table_name(table: pd.DataFrame) -> str:
    """What captions call a table."""
    return source_name(table) or (EXAMPLE if is_example(table) else UNNAMED)


def read_labels(
    table: TableSource,
    target: str | None = None,
    smiles: str | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    name: str | None = None,
    progress: Progress = silent,
) -> Labels:
    source = ChunkedTable(table, progress=progress)
    reading = read_roles(source.head, smiles=smiles, target=target, roles=roles, units=units)
    smiles, target = column_of(reading, MOLECULE), column_of(reading, TARGET)
    identifiers = identifiers_of(reading)[: 1 if source.is_long else None]
    structures, measurements, names = [], [], []
    for block in source.blocks([smiles, target, *identifiers], most_rows=MAX_TRAINING_ROWS, progress=progress):
        structures.append(block[smiles].to_numpy(object))
        measurements.append(numbers(block, target))
        names.append(Names.of(block, identifiers))
    values = np.concatenate(measurements)
    values[~(np.abs(values) < _LARGEST_VALUE)] = np.nan
    name = name or table_name(source.head)
    return Labels(np.concatenate(structures), values, Names.joined(names), reading.with_notes(*source.notes), name)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Printable):
    """The usable rows of a table. `rows` are their positions in it, and `left_out` has the others."""

    molecules: Molecules
    values: Floats
    rows: Integers
    target: str
    unit: str
    left_out: pd.DataFrame
    names: Names
    columns: Reading
    source: str

    plot = Plots("chemwidgets.molecules.plots", "spread", "bits", "chemical_space", "molecule")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def smiles(self) -> Any:
        return self.molecules.smiles

    @property
    def label(self) -> str:
        return label(self.target, self.unit)

    @property
    def caption(self) -> Caption:
        return Caption(self.source, self.label)

    @property
    def notes(self) -> list[str]:
        """Which rows were left out, if any were."""
        return list(filter(None, [describe_left_out(self.left_out)]))

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the table: its role, its unit, whether that was stated or guessed, and why."""
        return self.columns.frame()

    @cached_property
    def row_names(self) -> list[str]:
        """What each molecule is called in a sentence."""
        return list(map(self.names.in_words().name, range(len(self))))

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"smiles": self.smiles, self.target: self.values}, self.rows)

    def require_read_as(
        self, target: str | None, roles: Mapping[str, str] | None, units: Mapping[str, str] | None
    ) -> None:
        if target is not None and target.casefold() != self.target.casefold():
            raise InputError(f"These molecules were loaded with {self.target!r}. Load the table again for {target!r}.")
        if roles or units:
            raise InputError("These molecules are already loaded. Give the roles and units when loading the table.")

    def take(self, positions: Integers) -> "Dataset":
        molecules, names = self.molecules.take(positions), self.names.take(positions)
        return replace(self, molecules=molecules, values=self.values[positions], rows=self.rows[positions], names=names)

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
        return [f"{len(self):,} molecules with {self.label}", *self.columns.summary(), *self.notes]


def describe_left_out(left_out: pd.DataFrame) -> str:
    if left_out.empty:
        return ""
    first = "; ".join(f"{row_name(left_out, at)}: {problem}" for at, problem in enumerate(left_out["problem"].head(3)))
    heading = "rows" if left_out.index.name == ROW else left_out.index.name
    others = f"; also {heading} {listing(left_out.index[3:], 5)}" if len(left_out) > 3 else ""
    return f"{len(left_out):,} {'row is' if len(left_out) == 1 else 'rows are'} left out ({first}{others})."


def row_name(table: pd.DataFrame, position: int) -> str:
    """For a sentence on a table that is indexed by name: 'row 9', or 'Compound ID 0017'."""
    heading, own = table.index.name, str(table.index[position])
    return own if own.startswith("row ") else f"{'row' if heading == ROW else heading} {own}"


def require_enough(n_usable: int, left_out: pd.DataFrame) -> None:
    if n_usable < MIN_TRAINING_ROWS:
        raise InputError(
            f"Training needs at least {MIN_TRAINING_ROWS} different molecules with a value, and there are {n_usable}. "
            f"{describe_left_out(left_out)}".strip()
        )


def dataset_of(labels: Labels, features: Collection[str] = (), *, progress: Progress = silent) -> Dataset:
    molecules, problems = parse_all(labels.smiles, features, progress=progress)
    readable = np.flatnonzero(problems == "")
    facts = labels.target, labels.unit, labels.left_out(problems), labels.names.take(readable), labels.columns
    data = Dataset(molecules, labels.values[readable], readable, *facts, labels.source)
    known = ~np.isnan(data.values)
    return data if known.all() else data.take(np.flatnonzero(known))


def load(
    table: TableSource | Dataset,
    target: str | None = None,
    *,
    smiles: str | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    features: str | Collection[str] = (),
    name: str | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Parse a table once, for several fits. The columns are found as `train` finds them, and `name` is as there."""
    if isinstance(table, Dataset):
        table.require_read_as(target, roles, units)
        return replace(table, source=name or table.source).with_features(feature_names(features), progress=progress)
    labels = read_labels(table, target, smiles, roles=roles, units=units, name=name, progress=stage(progress, 0, 0.1))
    return dataset_of(labels, feature_names(features), progress=stage(progress, 0.1, 1))
