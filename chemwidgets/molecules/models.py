"""A trained model, and what it says of new molecules."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.files import FilePath
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import Reading
from chemwidgets.common.tables import TableSource, annotate, label
from chemwidgets.molecules.arrays import Floats
from chemwidgets.molecules.chemistry.features import Molecules, map_chunks, parse_all, parse_chunk
from chemwidgets.molecules.chemistry.fragments import Similarity, fingerprints
from chemwidgets.molecules.chemistry.smiles import parse
from chemwidgets.molecules.io.columns import IDENTIFIER, MOLECULE, column_of, read_roles
from chemwidgets.molecules.io.labelled import describe_left_out
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.reading import beside, with_plain_numbers, with_row_numbers
from chemwidgets.molecules.learners.intervals import Calibration
from chemwidgets.molecules.learners.recipes import Learner, Recipe

MOST_REMEMBERED = 100_000
_NUMBERS = ("prediction", "low", "high")


@dataclass(frozen=True, eq=False)
class Predictor:
    """The part of a model that is sent to workers. Its learner's output is scaled by `scale` and moved by `offset`."""

    learner: Learner
    features: tuple[str, ...]
    offset: float
    scale: float
    calibration: Calibration

    def of_molecules(self, molecules: Molecules) -> pd.DataFrame:
        prediction = self.offset + self.scale * self.learner.predict(molecules) if len(molecules) else np.zeros(0)
        reach, unfamiliar = self.calibration.judge(molecules.graphs, prediction)
        numbers = dict(zip(_NUMBERS, (prediction, prediction - reach, prediction + reach), strict=True))
        return pd.DataFrame(numbers | {"unfamiliar": unfamiliar})

    def __call__(self, smiles: Any) -> pd.DataFrame:
        """A row for each of a chunk of strings, readable or not."""
        molecules, problems = parse_chunk(smiles, self.features)
        columns: dict[str, Any] = {name: np.full(len(smiles), np.nan) for name in _NUMBERS}
        columns["unfamiliar"] = np.zeros(len(smiles), bool)
        for name, found in self.of_molecules(molecules).items():
            columns[str(name)][problems == ""] = found
        return pd.DataFrame(columns | {"problem": problems})


@dataclass(frozen=True, eq=False, repr=False)
class Model(Printable):
    """`smiles` and `values` are its training molecules; a default model of more than 100,000 keeps a sample."""

    recipe: Recipe
    predictor: Predictor
    method: str
    target: str
    unit: str
    n_molecules: int
    smiles: Any
    values: Floats
    left_out: pd.DataFrame
    columns: Reading

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the training table: its role, its unit, whether stated or guessed, and why."""
        return self.columns.frame()

    @property
    def rmse(self) -> float:
        """The error on training molecules that were held out in turn; what to expect of others like them."""
        return self.predictor.calibration.rmse

    @property
    def label(self) -> str:
        return label(self.target, self.unit)

    def predict(
        self,
        molecules: Iterable[str] | TableSource,
        *,
        smiles: str | None = None,
        roles: Mapping[str, str] | None = None,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """A row for each SMILES in a list, or each row of a table, in order, after the table's own columns as typed.

        The columns are `prediction`, `low` and `high` (95%), `unfamiliar` (unlike the training set), and `problem`:
        why the SMILES could not be read, in which case its numbers are NaN.
        """
        table, given = None, _listed(molecules)
        if given is None:
            table = ChunkedTable(cast(TableSource, molecules), as_text=True).whole()
            reading = self.read_candidates(table, smiles, roles)
            given = table[column_of(reading, MOLECULE)]
            if not isinstance(molecules, pd.DataFrame):
                table = with_plain_numbers(table if reading.columns(IDENTIFIER) else with_row_numbers(table))
        found = pd.concat(list(map_chunks(self.predictor, given.to_numpy(object), progress, "Predicting")))
        found = found.set_axis(given.index) if table is None else beside(table, found)
        return annotate(found, units=dict.fromkeys(_NUMBERS, self.unit) if self.unit else {})

    def read_candidates(
        self, table: pd.DataFrame, smiles: str | None = None, roles: Mapping[str, str] | None = None
    ) -> Reading:
        """How a table to predict is read. A choice among columns of SMILES that was made in training holds."""
        try:
            return read_roles(table, [MOLECULE], smiles=smiles, roles=roles)
        except NeedsChoice as doubt:
            chosen = column_of(self.columns, MOLECULE)
            if chosen not in doubt.choices or not doubt.choices.keys() <= self.columns.entries.keys():
                raise
        return read_roles(table, [MOLECULE], smiles=chosen, roles=roles)

    @cached_property
    def _similarity(self) -> Similarity:
        return Similarity(fingerprints(parse_all(self.smiles)[0].graphs))

    def nearest(self, smiles: str, count: int = 3) -> pd.DataFrame:
        """The most similar training molecules: `smiles`, `value` and MinMax `similarity`, from 0 to 1."""
        molecule, (problem,) = parse_chunk([smiles])
        if problem:
            raise InputError(f"That SMILES cannot be read: {problem}.")
        similarity = self._similarity(fingerprints(molecule.graphs))[0]
        rows = np.argsort(-similarity, kind="stable")[:count]
        return pd.DataFrame({"smiles": self.smiles[rows], "value": self.values[rows], "similarity": similarity[rows]})

    def save(self, path: FilePath) -> None:
        """Write the model as plain arrays, for `load_model`."""
        from chemwidgets.molecules.io.model_files import save_model

        save_model(self, path)

    def _sections(self) -> list[Section]:
        trained = f"Trained on {self.n_molecules:,} molecules. Held-out RMSE: {self.rmse:.3g} {self.unit}".strip()
        left_out = filter(None, [describe_left_out(self.left_out)])
        return [f"{self.label}: {self.method}", f"{trained}.", *self.columns.summary(), *left_out]


def _listed(molecules: Any) -> pd.Series | None:
    """The SMILES of a list or a Series; None for a table."""
    if isinstance(molecules, pd.Series):
        return molecules
    if (
        isinstance(molecules, Iterable)
        and not isinstance(molecules, pd.DataFrame | str | bytes)
        and not hasattr(molecules, "read")
    ):
        return pd.Series(list(molecules), dtype=object)
    if isinstance(molecules, str) and not Path(molecules[:255]).exists() and not isinstance(parse(molecules), str):
        raise InputError(f"A lone string is taken as a path. For one molecule, give a list: [{molecules!r}].")
    return None
