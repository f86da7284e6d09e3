"""The practical's `Id,Prediction` files: writing them, in constant memory, and scoring them."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import FilePath, atomic_write
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.report import Report, Section
from chemwidgets.common.tables import TableSource, to_csv
from chemwidgets.molecules.datasets import MAX_TRAINING_ROWS
from chemwidgets.molecules.evaluation import rmse
from chemwidgets.molecules.large_files import ChunkedTable
from chemwidgets.molecules.models import Model, Predictor
from chemwidgets.molecules.reading import find_smiles_column, find_target_column, id_column, named_column

_PROBLEMS_NAMED = 5


@dataclass(frozen=True, repr=False)
class Written(Report):
    """What went into a file of predictions. `problems` has the first few reasons, by Id."""

    n_rows: int = 0
    n_unreadable: int = 0
    n_unfamiliar: int = 0
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the table's reader left out

    def _sections(self) -> list[Section]:
        unreadable = f"{self.n_unreadable:,} could not be read, and are left blank ({'; '.join(self.problems)})."
        unfamiliar = f"{self.n_unfamiliar:,} are unlike the training set."
        return [
            f"Wrote {self.n_rows:,} rows.",
            *[unreadable] * bool(self.problems),
            *[unfamiliar] * bool(self.n_unfamiliar),
            *self.notes,
        ]


def submission_csv(ids: Any, predictions: pd.DataFrame, *, details: bool = False) -> bytes:
    """The file for what `Model.predict` returned. With `details`, its other columns follow the practical's two."""
    shown = predictions if details else predictions[["prediction"]]
    table = shown.rename(columns={"prediction": "Prediction"}).reset_index(drop=True)
    table.attrs = {}  # no units in the header
    table.insert(0, "Id", np.asarray(ids))
    return to_csv(table).removeprefix(codecs.BOM_UTF8)


def ids_of(table: pd.DataFrame) -> Any:
    """A table's Id column, or else its rows counted from 1."""
    column = id_column(table)
    return np.arange(1, len(table) + 1) if column is None else table[column].to_numpy()


def _predict_chunk(predictor: Predictor, details: bool, task: tuple[Any, Any]) -> tuple[bytes, Written]:
    ids, smiles = task
    found = predictor(smiles)
    unreadable = np.flatnonzero(found["problem"] != "")
    problems = tuple(f"Id {ids[row]}: {found['problem'].iloc[row]}" for row in unreadable[:_PROBLEMS_NAMED])
    written = Written(len(found), len(unreadable), int(found["unfamiliar"].sum()), problems)
    return submission_csv(ids, found, details=details), written


def write_predictions(
    model: Model,
    table: TableSource,
    output: FilePath | IO[bytes],
    *,
    smiles: str | None = None,
    details: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write `Id,Prediction` for every row of a table of any length, to a path (atomically) or a buffer."""
    if not hasattr(output, "write"):
        with atomic_write(output) as stream:
            return write_predictions(model, table, stream, smiles=smiles, details=details, progress=progress)
    source = ChunkedTable(table)
    column = find_smiles_column(source.head, source.name) if smiles is None else named_column(source.head, smiles)
    identifier, fraction_read = id_column(source.head), 0.0

    def note_progress(fraction: float, message: str) -> None:
        nonlocal fraction_read
        fraction_read = fraction  # only noted, since joblib may be reading ahead in a thread of its own

    def tasks() -> Iterator[tuple[Any, Any]]:
        done, columns = 0, list(dict.fromkeys(filter(None, [identifier, column])))
        for chunk in source.chunks(columns, progress=note_progress):
            yield ids_of(chunk) + done if identifier is None else ids_of(chunk), chunk[column].to_numpy(object)
            done += len(chunk)

    total = Written()
    work = partial(_predict_chunk, model.predictor, details)
    for text, part in parallel_map(work, tasks(), total=source.n_chunks):
        output.write(text.partition(b"\n")[2] if total.n_rows else text)
        total = Written(
            total.n_rows + part.n_rows,
            total.n_unreadable + part.n_unreadable,
            total.n_unfamiliar + part.n_unfamiliar,
            (total.problems + part.problems)[:_PROBLEMS_NAMED],
        )
        progress(fraction_read, f"Predicted {total.n_rows:,}")
    return replace(total, notes=tuple(source.notes))


@dataclass(frozen=True, repr=False)
class Score(Report):
    """`n_blank` rows have a true value but no prediction, and are not in the RMSE."""

    rmse: float
    n_scored: int
    n_blank: int

    def _sections(self) -> list[Section]:
        blank = [f"{self.n_blank:,} more have no prediction, and are not counted."] if self.n_blank else []
        return [f"RMSE {self.rmse:.5g} on {self.n_scored:,} molecules.", *blank]


def score(
    predictions: TableSource, truth: TableSource, target: str | None = None, *, progress: Progress = silent
) -> Score:
    """The RMSE of an `Id,Prediction` file. Rows are matched by Id; a table with no Id counts its rows from 1."""
    predicted = _by_id(ChunkedTable(predictions), "Prediction", stage(progress, 0, 0.5))
    true = _by_id(ChunkedTable(truth), target, stage(progress, 0.5, 1)).dropna()
    if len(missing := true.index[~true.index.isin(predicted.index)]):
        raise InputError(f"The predictions lack the Id {listing(missing[:1000], 5)}. Give a row for every molecule.")
    matched = predicted.reindex(true.index).dropna()
    if matched.empty:
        raise InputError("No row has both a prediction and a true value. Check the two files.")
    return Score(rmse(matched, true[matched.index]), len(matched), len(true) - len(matched))


def _by_id(source: ChunkedTable, name: str | None, progress: Progress) -> pd.Series:
    column = find_target_column(source.head, source.name) if name is None else named_column(source.head, name)
    columns = list(dict.fromkeys(filter(None, [id_column(source.head), column])))
    table = source.read(columns, most_rows=MAX_TRAINING_ROWS, progress=progress)
    if table[column].dtype.kind not in "iuf":
        raise InputError(f"The column {column!r} of {source.name} holds text. It must hold numbers.")
    values = pd.Series(table[column].to_numpy(float, na_value=np.nan), ids_of(table))
    if not values.index.is_unique:
        raise InputError(f"The Id {values.index[values.index.duplicated()][0]} is repeated in {source.name}. Keep one.")
    return values
