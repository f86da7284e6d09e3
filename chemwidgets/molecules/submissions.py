"""Files of predictions, such as the practical's `Id,Prediction`: writing them in constant memory, and scoring them."""

import codecs
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import FilePath, atomic_write
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reading import Reading, RowNames
from chemwidgets.common.report import Report, Section
from chemwidgets.common.tables import TableSource, label, numbers, to_csv, typed, units_of
from chemwidgets.molecules.columns import MOLECULE, TARGET, column_of, identifiers_of, is_practicals, read_roles
from chemwidgets.molecules.datasets import MAX_TRAINING_ROWS
from chemwidgets.molecules.evaluation import rmse
from chemwidgets.molecules.features import chunks
from chemwidgets.molecules.large_files import ChunkedTable
from chemwidgets.molecules.models import Model, Predictor
from chemwidgets.molecules.reading import ROW, beside, with_row_numbers
from chemwidgets.molecules.row_names import Names

_WRITTEN_AS_FLOAT = re.compile(r"[1-9]\d*\.0+|\d\.\d+e\+\d+")
_PROBLEMS_NAMED = 5


@dataclass(frozen=True, repr=False)
class Written(Report):
    """What went into a file of predictions. `problems` has the first few reasons, by name."""

    n_rows: int = 0
    n_unreadable: int = 0
    n_unfamiliar: int = 0
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the table's reader guessed and left out

    def _sections(self) -> list[Section]:
        unreadable = f"{self.n_unreadable:,} could not be read, and are left blank ({'; '.join(self.problems)})."
        unfamiliar = f"{self.n_unfamiliar:,} are unlike the training set."
        return [
            f"Wrote {self.n_rows:,} rows.",
            *[unreadable] * bool(self.problems),
            *[unfamiliar] * bool(self.n_unfamiliar),
            *self.notes,
        ]


def columns_to_return(table: pd.DataFrame, reading: Reading, *, only_id: bool, rows_above: int = 0) -> pd.DataFrame:
    """What stands before the predictions in a file: the user's columns, with units in their headings."""
    if only_id:
        return pd.DataFrame({"Id": table["Id"] if "Id" in table else rows_above + np.arange(1, len(table) + 1)})
    is_named = RowNames.of(table, next(iter(identifiers_of(reading)), None)).identifier is not None
    units = units_of(table)
    own = (table if is_named else with_row_numbers(table)).rename(columns=lambda name: label(name, units.get(name)))
    own.attrs = {}  # workers need not be sent the whole table's origin
    return own


def predictions_csv(own: pd.DataFrame, found: pd.DataFrame, *, details: bool = False) -> bytes:
    """The file for what a `Predictor` found. With `details`, its other columns follow `Prediction`."""
    shown = (found if details else found[["prediction"]]).rename(columns={"prediction": "Prediction"})
    return to_csv(beside(own, shown)).removeprefix(codecs.BOM_UTF8)


def _predict_chunk(predictor: Predictor, details: bool, task: tuple[pd.DataFrame, Any, Names]) -> tuple[bytes, Written]:
    own, smiles, names = task
    found = predictor(smiles)
    unreadable = np.flatnonzero(found["problem"] != "")
    problems = tuple(f"{names.in_words().name(at)}: {found['problem'].iloc[at]}" for at in unreadable[:_PROBLEMS_NAMED])
    written = Written(len(found), len(unreadable), int(found["unfamiliar"].sum()), problems)
    return predictions_csv(own, found, details=details), written


def write_predictions(
    model: Model,
    table: TableSource,
    output: FilePath | IO[bytes],
    *,
    smiles: str | None = None,
    roles: Mapping[str, str] | None = None,
    details: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write a table of any length with a column of predictions, as CSV, to a path (atomically) or a buffer.

    Its own columns are as typed. The practical's files, and a competition's, give just `Id,Prediction`.
    """
    if not hasattr(output, "write"):
        with atomic_write(output) as stream:
            options: dict[str, Any] = {"smiles": smiles, "roles": roles, "details": details}
            return write_predictions(model, table, stream, **options, progress=progress)
    source = ChunkedTable(table, as_text=True, progress=stage(progress, 0, 0))
    reading, only_id = model.read_candidates(source.head, smiles, roles), is_practicals(source.head)
    column, identifier, fraction_read = column_of(reading, MOLECULE), identifiers_of(reading)[:1], 0.0

    def note_progress(fraction: float, message: str) -> None:
        nonlocal fraction_read
        fraction_read = fraction  # only noted, since joblib may be reading ahead in a thread of its own

    def tasks() -> Iterator[tuple[pd.DataFrame, Any, Names]]:
        done, wanted = 0, [column, *identifier, "Id"] if only_id else source.head.columns.tolist()
        for block in source.blocks(wanted, progress=note_progress):
            own = columns_to_return(block, reading, only_id=only_id, rows_above=done)
            structures, names = block[column].to_numpy(object), Names.of(block, identifier)
            for rows in filter(len, chunks(np.arange(len(block)))):
                yield own.iloc[rows], structures[rows], names.take(rows)
            done += len(block)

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
        share = fraction_read if source.is_long else total.n_rows / len(source.head)
        progress(share, f"Predicted {total.n_rows:,}")
    guessed = [sentence for sentence in reading.summary() if sentence.startswith("Guessed")]  # the rest come back
    return replace(total, notes=(*guessed, *source.notes))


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
    """The RMSE of a file of predictions.

    Rows are matched by an identifier that both tables have, as typed, or else by their SMILES, or else in order.
    """
    ours, theirs = _Side(predictions, "Prediction"), _Side(truth, target)
    our_key, their_key = _keys(ours, theirs)
    predicted = ours.values_by(our_key, stage(progress, 0, 0.5))
    true = theirs.values_by(their_key, stage(progress, 0.5, 1))
    is_structure = our_key is not None and our_key == ours.smiles
    if is_structure:
        predicted = predicted[~predicted.index.duplicated()]
    elif not true.index.isin(predicted.index).all():
        predicted = predicted.rename(plain_id)
        is_named_otherwise = our_key is not None and str(their_key).casefold() != our_key.casefold()
        in_order = is_named_otherwise and predicted.index.equals(_counted(len(predicted)))
        true = true.set_axis(_counted(len(true))) if in_order else true.rename(plain_id)
    for side, values in ((ours, predicted), (theirs, true)):
        if not is_structure and len(repeats := values.index[values.index.duplicated()]):
            raise InputError(f"The {our_key or 'Id'} {repeats[0]} is repeated in {side.source.name}. Keep one.")
    true = true.dropna()
    if len(missing := true.index[~true.index.isin(predicted.index)]):
        lacking = f"{our_key or 'row'} {listing(missing[:1000], 5)}"
        raise InputError(f"The predictions lack the {lacking}. Give a row for every molecule.")
    matched = predicted.reindex(true.index).to_numpy()
    if not (known := ~np.isnan(matched)).any():
        raise InputError("No row has both a prediction and a true value. Check the two files.")
    return Score(rmse(matched[known], true.to_numpy()[known]), int(known.sum()), int((~known).sum()))


def plain_id(text: str) -> str:
    """An Id as typed, unless a program has written the whole number 7 as 7.0 or 7.00e+00."""
    return f"{float(text):.0f}" if _WRITTEN_AS_FLOAT.fullmatch(text) and float(text).is_integer() else text


def _counted(count: int) -> pd.Index:
    return pd.Index(np.arange(1, count + 1).astype(str), dtype=object)


class _Side:
    """The predictions or the answers, and the columns that their rows could be matched by."""

    def __init__(self, table: TableSource, column: str | None) -> None:
        self.source = ChunkedTable(table)
        reading = read_roles(self.source.head, [TARGET], target=column)
        self.column = column_of(reading, TARGET)
        headed_id = [name for name in reading.entries if name.casefold() == "id"]
        self.identifiers = {name.casefold(): name for name in (*headed_id, *identifiers_of(reading)) if name != ROW}
        self.smiles = None
        with suppress(InputError):
            self.smiles = column_of(read_roles(self.source.head, [MOLECULE]), MOLECULE)

    def tells_apart(self, key: str) -> bool:
        cells = pd.Series(typed(self.source.head, self.identifiers[key]))
        return key == "id" or (cells.is_unique and not cells.hasnans)

    def values_by(self, key: str | None, progress: Progress) -> pd.Series:
        """With no key, the rows are counted from 1."""
        values, keys = [], []
        for block in self.source.blocks(
            {self.column, key or self.column}, most_rows=MAX_TRAINING_ROWS, progress=progress
        ):
            values.append(numbers(block, self.column))
            keys += [cell or "" for cell in typed(block, key)] if key else []
        whole = np.concatenate(values)
        return pd.Series(whole, pd.Index(keys, dtype=object) if key else _counted(len(whole)))


def _keys(ours: _Side, theirs: _Side) -> tuple[str | None, str | None]:
    """The column of each to match by."""
    for key, name in ours.identifiers.items():
        if key in theirs.identifiers and ours.tells_apart(key) and theirs.tells_apart(key):
            return name, theirs.identifiers[key]
    if ours.smiles and theirs.smiles:
        return ours.smiles, theirs.smiles
    if "id" not in ours.identifiers:
        return None, theirs.identifiers.get("id")
    return ours.identifiers["id"], next(
        (name for key, name in theirs.identifiers.items() if theirs.tells_apart(key)), None
    )
