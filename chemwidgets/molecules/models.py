"""A trained model, and what it says of new molecules."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, NeedsChoice, checked_confidence
from chemwidgets.common.files import FilePath, Source
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import Reading
from chemwidgets.common.results import Result
from chemwidgets.common.structures.smiles import parse
from chemwidgets.common.tables import TableSource, annotate, label
from chemwidgets.molecules.chemistry.features import map_chunks, parse_all, parse_chunk
from chemwidgets.molecules.chemistry.fragments import Similarity, fingerprints
from chemwidgets.molecules.io.columns import IDENTIFIER, MOLECULE, column_of, read_roles
from chemwidgets.molecules.io.labelled import describe_left_out
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.model_files import read_model, save_model
from chemwidgets.molecules.io.reading import beside, with_plain_numbers, with_row_numbers
from chemwidgets.molecules.learners.intervals import LEVEL
from chemwidgets.molecules.learners.trained import NUMBERS, Trained
from chemwidgets.molecules.wording import amount

MOST_REMEMBERED = 100_000
_LEAST_USEFUL_R2 = 0.1


class Model(Trained, Result):
    """`smiles` and `values` are its training molecules; a default model of more than 100,000 keeps a sample.

    Its verdict, `rmse`, `r2` and main figure rest on molecules that were held out of the fit.
    """

    plot = Plots("chemwidgets.molecules.plots", "held_out", "residuals", "spread", "candidate")
    _describe = "chemwidgets.molecules.report:describe"

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the training table: its role, its unit, whether stated or guessed, and why."""
        return self.columns.frame()

    @property
    def rmse(self) -> float:
        """The error on training molecules that were held out in turn; what to expect of others like them."""
        return self.predictor.calibration.rmse

    @property
    def r2(self) -> float:
        """The share of the variance that is predicted in the held-out molecules."""
        rows = self.held_out.rows
        variance = float((self.values[rows] if len(rows) else self.values).var())
        return 1 - self.rmse**2 / variance if variance else float("nan")

    @property
    def label(self) -> str:
        return label(self.target, self.unit)

    @property
    def caption(self) -> Caption:
        return Caption(self.source, self.label, details=(f"Model: {self.method}",))

    @property
    def verdict(self) -> str:
        count = f"{len(self.held_out.rows):,} " if len(self.held_out.rows) else ""
        error = f"an RMSE of {amount(self.rmse, self.unit)}"
        opening = f"On {count}molecules that were held out of its fit, the model predicts {self.target} with {error}"
        if np.isnan(self.r2):
            return f"{opening}, but their values are all the same, so there is nothing to learn."
        if self.r2 < _LEAST_USEFUL_R2:
            return f"{opening} (R² {self.r2:.2f}), which is little or no better than guessing the mean."
        guess = amount(self.rmse / np.sqrt(1 - self.r2) if self.r2 < 1 else self.values.std(), self.unit)
        return f"{opening} (R² {self.r2:.3f}). Guessing the mean would give {guess}."

    @property
    def notes(self) -> list[str]:
        unsaved = "This model's file kept the size of its held-out errors, but not the predictions. Train it again "
        return [
            *self.columns.notes,
            *filter(None, [describe_left_out(self.left_out)]),
            *([] if len(self.held_out.rows) else [f"{unsaved}to see them."]),
            "The error holds for molecules like those in training. For new skeletons, test on a scaffold split.",
        ]

    def predict(
        self,
        molecules: Iterable[str] | TableSource,
        *,
        smiles: str | None = None,
        roles: Mapping[str, str] | None = None,
        confidence: float = LEVEL,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """A row for each SMILES in a list, or each row of a table, in order, after the table's own columns as typed.

        The columns are `prediction`, `low` and `high` (at this `confidence`), `unfamiliar` (unlike the training set),
        and `problem`: why the SMILES could not be read, in which case its numbers are NaN.
        """
        widening = self.predictor.calibration.widening(checked_confidence(confidence))
        table, given = None, _listed(molecules)
        if given is None:
            table = ChunkedTable(cast(TableSource, molecules), as_text=True).whole()
            reading = self.read_candidates(table, smiles, roles)
            given = table[column_of(reading, MOLECULE)]
            if not isinstance(molecules, pd.DataFrame):
                table = with_plain_numbers(table if reading.columns(IDENTIFIER) else with_row_numbers(table))
        found = pd.concat(list(map_chunks(self.predictor, given.to_numpy(object), progress, "Predicting")))
        for limit in ("low", "high") if confidence != LEVEL else ():
            found[limit] = found["prediction"] + widening * (found[limit] - found["prediction"])
        found = found.set_axis(given.index) if table is None else beside(table, found)
        if confidence != LEVEL:
            found.attrs = {**found.attrs, "confidence": confidence}  # for `rank`
        return annotate(found, units=dict.fromkeys(NUMBERS, self.unit) if self.unit else {})

    def prediction(self, new: Iterable[str] | TableSource, confidence: float = LEVEL) -> pd.DataFrame:
        """What `predict` gives, under the name that every tool's result has."""
        return self.predict(new, confidence=confidence)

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
        save_model(self, path)

    def _sections(self) -> list[Section]:
        trained = f"Trained on {self.n_molecules:,} molecules. Held-out RMSE: {amount(self.rmse, self.unit)}"
        left_out = filter(None, [describe_left_out(self.left_out)])
        return [f"{self.label}: {self.method}", f"{trained}.", *self.columns.summary(), *left_out]


def load_model(source: Source, *, progress: Progress = silent) -> Model:
    """A model that `Model.save` wrote. A file can hold only numbers and text, so opening one runs no code."""
    return Model(**vars(read_model(source, progress)))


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
