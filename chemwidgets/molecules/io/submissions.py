"""Files of predictions, such as the practical's `Id,Prediction`, written in constant memory."""

import codecs
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd

from chemwidgets.common.files import FilePath, atomic_write
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reading import Reading, RowNames
from chemwidgets.common.tables import TableSource, label, to_csv, units_of
from chemwidgets.molecules.chemistry.features import chunks
from chemwidgets.molecules.io.columns import MOLECULE, column_of, identifiers_of, is_practicals
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.reading import beside, with_row_numbers
from chemwidgets.molecules.io.row_names import Names
from chemwidgets.molecules.learners.trained import Predictor
from chemwidgets.molecules.models import Model

_PROBLEMS_NAMED = 5


@dataclass(frozen=True, repr=False)
class Written(Printable):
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


def _columns_to_return(table: pd.DataFrame, reading: Reading, *, only_id: bool, rows_above: int = 0) -> pd.DataFrame:
    """What stands before the predictions in a file: the user's columns, with units in their headings."""
    if only_id:
        return pd.DataFrame({"Id": table["Id"] if "Id" in table else rows_above + np.arange(1, len(table) + 1)})
    is_named = RowNames.of(table, next(iter(identifiers_of(reading)), None)).identifier is not None
    units = units_of(table)
    own = (table if is_named else with_row_numbers(table)).rename(columns=lambda name: label(name, units.get(name)))
    own.attrs = {}  # workers need not be sent the whole table's origin
    return own


def _predictions_csv(own: pd.DataFrame, found: pd.DataFrame, *, details: bool = False) -> bytes:
    """The file for what a `Predictor` found. With `details`, its other columns follow `Prediction`."""
    shown = (found if details else found[["prediction"]]).rename(columns={"prediction": "Prediction"})
    return to_csv(beside(own, shown)).removeprefix(codecs.BOM_UTF8)


def predictions_file(table: pd.DataFrame, reading: Reading, found: pd.DataFrame) -> bytes:
    """What `write_predictions` gives for a table, if `Model.predict` has already `found` its SMILES."""
    return _predictions_csv(_columns_to_return(table, reading, only_id=is_practicals(table)), found)


def _predict_chunk(predictor: Predictor, details: bool, task: tuple[pd.DataFrame, Any, Names]) -> tuple[bytes, Written]:
    own, smiles, names = task
    found = predictor(smiles)
    unreadable = np.flatnonzero(found["problem"] != "")
    problems = tuple(f"{names.in_words().name(at)}: {found['problem'].iloc[at]}" for at in unreadable[:_PROBLEMS_NAMED])
    written = Written(len(found), len(unreadable), int(found["unfamiliar"].sum()), problems)
    return _predictions_csv(own, found, details=details), written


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
            own = _columns_to_return(block, reading, only_id=only_id, rows_above=done)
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
