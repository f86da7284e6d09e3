"""Labelled molecules, ready to be split and fitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reading import Reading
from chemwidgets.common.tables import TableSource, label, source_name
from chemwidgets.common.tables.cells import bounds_as_text
from chemwidgets.molecules.arrays import Hashes
from chemwidgets.molecules.chemistry.conditions import MOST_CONDITIONS, NO_CONDITIONS, Condition, Conditions
from chemwidgets.molecules.chemistry.features import FEATURES, Molecules, Problems, feature_names, parse_all
from chemwidgets.molecules.chemistry.salts import Salts
from chemwidgets.molecules.examples.simulation import is_example
from chemwidgets.molecules.io.columns import (
    CONDITION,
    MOLECULE,
    RELATION,
    TARGET,
    Evidence,
    column_of,
    identifiers_of,
    read_roles,
)
from chemwidgets.molecules.io.findings import Findings, findings_of
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.reading import ROW
from chemwidgets.molecules.io.repeats import ask_about_conditions, ask_about_salts, named_like_conditions
from chemwidgets.molecules.io.row_names import Names
from chemwidgets.molecules.io.targets import Classes, answers, as_written, holds_words, target_cells, with_classes_found
from chemwidgets.molecules.logarithms import on_own_scale
from chemwidgets.molecules.wording import measurements

MAX_TRAINING_ROWS = 3_000_000
MIN_TRAINING_ROWS, _FEWEST_OF_A_CLASS = 20, 5
EXAMPLE, UNNAMED = "simulated example", "a table made in Python"


@dataclass(frozen=True, eq=False)
class Labels:
    """The columns that matter, for every row of a table. A missing value is NaN. `source` names the table.

    `sides` marks the values that are bounds. With `salts` None, they are stripped unless they seem to be the point.
    With `log` None, training decides whether to model the logarithm.
    """

    smiles: Any
    values: Floats
    names: Names
    columns: Reading
    source: str
    sides: Integers
    classes: Classes = ()
    conditions: Conditions = NO_CONDITIONS
    salts: Salts | None = None
    log: bool | None = None

    @property
    def modelled_values(self) -> Floats:
        return on_own_scale(self.values, bool(self.log))

    @property
    def target(self) -> str:
        return column_of(self.columns, TARGET)

    @property
    def unit(self) -> str:
        return self.columns.unit(self.target)

    def take(self, rows: Integers) -> "Labels":
        own = {name: getattr(self, name)[rows] for name in ("smiles", "values", "sides")}
        return replace(self, **own, names=self.names.take(rows), conditions=self.conditions.take(rows))

    def as_written(self, rows: Integers) -> Any:
        return as_written(self.values[rows], self.sides[rows], self.classes)

    def left_out(self, problems: Problems) -> pd.DataFrame:
        """The rows that cannot be learnt from, by name, given each row's problem with its SMILES."""
        rows = np.flatnonzero((problems != "") | np.isnan(self.values))
        reasons = np.where(problems[rows] == "", f"no value of {self.target}", problems[rows])
        return self.names.take(rows).heading({"smiles": self.smiles[rows], "problem": reasons})


def table_name(table: pd.DataFrame) -> str:
    """What captions call a table."""
    return source_name(table) or (EXAMPLE if is_example(table) else UNNAMED)


@bounds_as_text()
def read_labels(
    table: TableSource,
    target: str | None = None,
    smiles: str | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    conditions: Collection[str] | None = None,
    salts: Salts | None = None,
    log: bool | None = None,
    name: str | None = None,
    progress: Progress = silent,
) -> Labels:
    require_choice(salts or "strip", get_args(Salts), "treatment of salts")
    source = ChunkedTable(table, progress=progress)
    head = source.head
    reading = read_roles(head, smiles=smiles, target=target, roles=roles, units=units, conditions=conditions)
    smiles, target = column_of(reading, MOLECULE), column_of(reading, TARGET)
    settings, relation = reading.columns(CONDITION), next(iter(reading.columns(RELATION)), None)
    if len(settings) > MOST_CONDITIONS:
        raise InputError(f"A model takes up to {MOST_CONDITIONS} conditions, not {len(settings)}. Choose fewer.")
    is_unsaid = conditions is None and not settings
    if is_unsaid:
        ask_about_conditions(head, reading)
    identifiers, is_words = identifiers_of(reading)[: 1 if source.is_long else None], holds_words(head[target])
    kinds = {each: Evidence(head, each).as_condition for each in settings}
    wanted, parts, names = [smiles, target, *identifiers, *settings, *filter(None, [relation])], [], []
    for block in source.blocks(wanted, most_rows=MAX_TRAINING_ROWS, progress=progress):
        found = target_cells(block, target, relation, is_words=is_words)
        parts.append((block[smiles].to_numpy(object), *found, *(block[each].to_numpy(object) for each in settings)))
        names.append(Names.of(block, identifiers))
    structures, cells, sides, *given = map(np.concatenate, zip(*parts, strict=True))
    values, classes = answers(pd.Series(cells), target) if is_words else with_classes_found(cells, sides)
    if log and (classes or (values <= 0).any()):
        raise InputError(f"Only positive numbers have a logarithm, and {target} holds others. Model it as it is given.")
    by_name = dict(zip(settings, given, strict=True))
    columns = [Condition.of(each, kind, reading.unit(each), by_name[each]) for each, kind in kinds.items()]
    notes = [note for note in source.notes if not (sides.any() and note.startswith(f"Column {target!r} holds numbers"))]
    if is_unsaid and (ignored := named_like_conditions(head, reading)):
        notes.append(f"The model ignores {listing(map(repr, ignored))}. If that affects {target}, make it a condition.")
    facts = Names.joined(names), replace(reading, notes=tuple(notes)), name or table_name(head), sides, classes
    return Labels(structures, values, *facts, Conditions.of(columns, by_name), salts, log)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Printable):
    """The usable rows of a table, parsed once by `load`.

    Attributes
    ----------
    values : ndarray
        The target, in its `unit`. For two classes they are 0 and 1.
    sides : ndarray
        1 where the truth lies above the value, -1 where it lies below, and otherwise 0.
    rows : ndarray
        The position of each row in the table.
    target, unit, source : str
        The target's heading and unit, and the table's name.
    classes : tuple of str
        Your words for no and for yes; empty for a target of numbers.
    log : bool or None
        Whether the logarithm is to be modelled. None leaves that to training.
    left_out : DataFrame
        The rows that cannot be used, each with its `problem`.
    molecules, names, columns : object
        The parsed structures, identifiers and roles, which `smiles`, `row_names` and `reading` present.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> import pandas as pd
    >>> data = molecules.load(pd.DataFrame({"smiles": ["CCCN.Cl", "c1ccccc1O"], "logD": ["0.2", ">1"]}))
    >>> data.table["logD"].tolist()
    [0.2, '>1']
    """

    molecules: Molecules
    values: Floats
    rows: Integers
    target: str
    unit: str
    left_out: pd.DataFrame
    names: Names
    columns: Reading
    source: str
    sides: Integers
    classes: Classes
    log: bool | None = None

    plot = Plots("chemwidgets.molecules.plots", "spread", "bits", "chemical_space", "molecule")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def smiles(self) -> Any:
        """The structures, as they were typed."""
        return self.molecules.smiles

    @property
    def modelled_values(self) -> Floats:
        """The values, or their logarithms.

        :meta private:
        """
        return on_own_scale(self.values, bool(self.log))

    @cached_property
    def size_in_words(self) -> str:
        """How many molecules there are and, if some are repeated, how many measurements."""
        return measurements(len(self), self.molecules.graphs.n_structures)

    @property
    def label(self) -> str:
        """The target's heading with its unit."""
        return label(self.target, self.unit)

    @property
    def caption(self) -> Caption:
        """What figures say of the data.

        :meta private:
        """
        return Caption(self.source, self.label)

    @property
    def notes(self) -> list[str]:
        """Which rows were left out, stripped, bounded or in conflict, if any were."""
        return [*filter(None, [describe_left_out(self.left_out)]), *self.findings.notes]

    @property
    def labels(self) -> Labels:
        """The same rows without their parsed structures.

        :meta private:
        """
        facts = self.names, self.columns, self.source, self.sides, self.classes
        return Labels(self.smiles, self.values, *facts, self.molecules.conditions, self.molecules.salts, self.log)

    @cached_property
    def findings(self) -> Findings:
        """Salts, bounds and conflicts.

        :meta private:
        """
        return findings_of(self.labels, self.molecules.experiments(), self.molecules.stripped)

    @property
    def stripped(self) -> pd.DataFrame:
        """The rows that are modelled as their parent, and what was stripped from each."""
        return self.findings.stripped

    @property
    def conflicts(self) -> pd.DataFrame:
        """The rows of each structure whose values disagree, the worst `conflict` first."""
        return self.findings.conflicts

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
        """The SMILES, conditions and values, indexed by `rows`."""
        values = as_written(self.values, self.sides, self.classes)
        return pd.DataFrame(
            {"smiles": self.smiles, **self.molecules.conditions.by_name(), self.target: values}, self.rows
        )

    def require_read_as(self, target: str | None, *stated: object) -> None:
        """Refuse keywords that would read the table another way.

        :meta private:
        """
        if target is not None and str(target).casefold() != self.target.casefold():
            raise InputError(f"These molecules were loaded with {self.target!r}. Load the table again for {target!r}.")
        if any(stated):
            raise InputError("These molecules are already loaded. Say how to read the table when loading it.")

    def take(self, positions: Integers) -> "Dataset":
        """Some of the rows, for a split of your own.

        Parameters
        ----------
        positions : ndarray of int
            Positions within this Dataset, from 0.

        Returns
        -------
        Dataset
            Those rows, in that order.
        """
        own = {name: getattr(self, name)[positions] for name in ("values", "rows", "sides")}
        return replace(self, **own, molecules=self.molecules.take(positions), names=self.names.take(positions))

    def with_features(self, features: Collection[str], *, progress: Progress = silent) -> "Dataset":
        """The same rows, with any of these features that they lack.

        Parameters
        ----------
        features : list of str
            Sets from `FEATURES`.
        progress : callable, optional
            Called with the share that is done and a message.

        Returns
        -------
        Dataset
            Fits to it need not work those features out again.
        """
        molecules = self.molecules.with_features(features, progress)
        return self if molecules is self.molecules else replace(self, molecules=molecules)

    def training_problem(self) -> str:
        """Why these rows are too few to train on, or ''.

        :meta private:
        """
        try:
            require_learnable(self.labels, self.molecules.parents, self.left_out)
        except InputError as error:
            return error.plain
        return ""

    def bit_shares(self) -> pd.Series:
        """For each of the practical's 256 bits, the share of molecules that have it.

        Returns
        -------
        Series
            From 0 to 1, indexed `feat_001` to `feat_256`.
        """
        bits = self.with_features(["bits"]).molecules.features["bits"]
        return pd.Series(np.bincount(bits.indices, minlength=bits.shape[1]) / len(self), list(FEATURES["bits"].names))

    def _sections(self) -> list[Section]:
        return [f"{self.size_in_words} with {self.label}", *self.columns.summary(), *self.notes]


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


def require_learnable(labels: Labels, parents: Hashes, left_out: pd.DataFrame) -> None:
    """Raise `InputError` unless there is enough in these usable rows to train on."""
    if (n_usable := len(np.unique(parents))) < MIN_TRAINING_ROWS:
        raise InputError(
            f"Training needs at least {MIN_TRAINING_ROWS} different molecules with a value, and there are {n_usable}. "
            f"{describe_left_out(left_out)}".strip()
        )
    for value, name in enumerate(labels.classes):
        if (count := len(np.unique(parents[labels.values == value]))) < _FEWEST_OF_A_CLASS:
            raise InputError(
                f"Training needs at least {_FEWEST_OF_A_CLASS} molecules of each class, and {labels.target} is "
                f"{name!r} for {count}. Add more."
            )
    if abs(labels.sides.sum(dtype=int)) == len(labels.sides):
        raise InputError(f"Every value of {labels.target} is a bound on the same side. Add some that were measured.")


def dataset_of(labels: Labels, features: Collection[str] = (), *, progress: Progress = silent) -> Dataset:
    molecules, problems = parse_all(
        labels.smiles, features, labels.salts or "strip", labels.conditions, progress=progress
    )
    readable = np.flatnonzero(problems == "")
    facts = labels.target, labels.unit, labels.left_out(problems), labels.names.take(readable), labels.columns
    of_values = labels.sides[readable], labels.classes, labels.log
    data = Dataset(molecules, labels.values[readable], readable, *facts, labels.source, *of_values)
    if labels.salts is None:
        ask_about_salts(molecules, data.values)
    known = ~np.isnan(data.values)
    return data if known.all() else data.take(np.flatnonzero(known))


def load(
    table: TableSource | Dataset,
    target: str | None = None,
    *,
    smiles: str | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    conditions: Collection[str] | None = None,
    salts: Salts | None = None,
    log: bool | None = None,
    features: str | Collection[str] = (),
    name: str | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Parse a table once, for several fits.

    Parameters
    ----------
    table : DataFrame, path or Dataset
        Any table, SDF or list of SMILES.
    target : str, optional
        The one column to learn. None finds it by its content.
    smiles, roles, units, conditions, salts, log, name : optional
        As for `train`.
    features : str or list of str
        Sets from `FEATURES` to work out now. Any other is worked out by each fit that needs it.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Dataset
        The usable rows, with tables of those `left_out`, `stripped` and in `conflicts`.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> import pandas as pd
    >>> data = molecules.load(pd.DataFrame({"smiles": ["CCCN.Cl", "c1ccccc1O"], "logD": ["0.2", ">1"]}))
    >>> data.stripped["stripped"].tolist(), data.sides.tolist()
    (['Cl'], [0, 1])
    """
    if isinstance(table, Dataset):
        table.require_read_as(
            target, roles, units, conditions, salts not in (None, table.molecules.salts), log not in (None, table.log)
        )
        return replace(table, source=name or table.source).with_features(feature_names(features), progress=progress)
    stated: dict[str, Any] = {"roles": roles, "units": units, "conditions": conditions, "salts": salts, "log": log}
    labels = read_labels(table, target, smiles, **stated, name=name, progress=stage(progress, 0, 0.1))
    return dataset_of(labels, feature_names(features), progress=stage(progress, 0.1, 1))
