"""Files of predictions, such as the practical's `Id,Prediction`, written in constant memory."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, get_args

import numpy as np
import pandas as pd

from chemwidgets.common.errors import require_choice
from chemwidgets.common.files import FilePath, atomic_write
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reading import Reading, RowNames
from chemwidgets.common.tables import TableSource, label, to_csv, units_of
from chemwidgets.molecules.chemistry.conditions import Conditions
from chemwidgets.molecules.chemistry.features import chunks
from chemwidgets.molecules.io.columns import MOLECULE, column_of, identifiers_of, is_practicals
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.reading import beside, with_row_numbers
from chemwidgets.molecules.io.row_names import Names
from chemwidgets.molecules.io.writing import Format, format_for, structures_file
from chemwidgets.molecules.learners.trained import ANSWER, STRIPPED, Predictor
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.several import Models
from chemwidgets.molecules.wording import counted

_PROBLEMS_NAMED = 5


@dataclass(frozen=True, repr=False)
class Written(Printable):
    """What went into a file of predictions.

    Attributes
    ----------
    n_rows, n_unreadable, n_unfamiliar, n_stripped : int
        All the rows, those left blank, those unlike the training set, and those predicted as their parent.
    problems : tuple of str
        Why the first few are blank, by name.
    notes : tuple of str
        What the table's reader guessed and left out.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40), model="ridge", penalty=1)
    >>> print(molecules.write_predictions(model, molecules.example(3), "predictions.csv").n_unreadable)
    0
    """

    n_rows: int = 0
    n_unreadable: int = 0
    n_unfamiliar: int = 0
    n_stripped: int = 0
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the table's reader guessed and left out

    def _sections(self) -> list[Section]:
        unreadable = counted(self.n_unreadable, "could not be read, and is", "could not be read, and are")
        stripped = counted(self.n_stripped, "is a salt or ion, and is", "are salts or ions, and are")
        return [
            f"Wrote {counted(self.n_rows, 'row', 'rows')}.",
            *[f"{unreadable} left blank ({'; '.join(self.problems)})."] * bool(self.problems),
            *[f"{counted(self.n_unfamiliar, 'is', 'are')} unlike the training set."] * bool(self.n_unfamiliar),
            *[f"{stripped} predicted as the neutral parent."] * bool(self.n_stripped),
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


def _shown(found: pd.DataFrame, details: bool, only_id: bool) -> pd.DataFrame:
    """Of what a `Predictor` found. With `details`, its other columns follow `Prediction`."""
    plain = ["prediction", *[ANSWER] * (ANSWER in found and not only_id)]
    return (found if details else found[plain]).rename(columns={"prediction": "Prediction"})


def predictions_file(
    table: pd.DataFrame, reading: Reading, found: pd.DataFrame, kind: Format = "csv", progress: Progress = silent
) -> bytes:
    """What `write_predictions` gives for a table, if `Model.predict` has already `found` its SMILES."""
    only_id = kind == "csv" and is_practicals(table)
    rows = beside(_columns_to_return(table, reading, only_id=only_id), _shown(found, False, only_id))
    return _file(rows, reading, kind, progress)


def _file(rows: pd.DataFrame, reading: Reading, kind: Format, progress: Progress = silent) -> bytes:
    if kind == "csv":
        return to_csv(rows, progress=progress).removeprefix(codecs.BOM_UTF8)
    return structures_file(
        rows, column_of(reading, MOLECULE), next(iter(identifiers_of(reading)), None), kind, progress
    )


def _predict_chunk(
    predictors: Mapping[str, Predictor],
    layout: tuple[Reading, Format, bool, bool],
    task: tuple[pd.DataFrame, Any, Sequence[Conditions], Names],
) -> tuple[bytes, Written]:
    (own, smiles, settings, names), (reading, kind, details, only_id) = task, layout
    each = [predictor(smiles, conditions) for predictor, conditions in zip(predictors.values(), settings, strict=True)]
    shown = [_shown(found, details, only_id).add_prefix(prefix) for prefix, found in zip(predictors, each, strict=True)]
    reasons = each[0]["problem"]
    unreadable = np.flatnonzero(reasons != "")
    problems = tuple(f"{names.in_words().name(at)}: {reasons.iloc[at]}" for at in unreadable[:_PROBLEMS_NAMED])
    n_unfamiliar = int(np.any([found["unfamiliar"] for found in each], axis=0).sum())
    written = Written(len(own), len(unreadable), n_unfamiliar, int((each[0][STRIPPED] != "").sum()), problems)
    return _file(beside(own, pd.concat(shown, axis=1)), reading, kind), written


def write_predictions(
    model: Model | Models,
    table: TableSource,
    output: FilePath | IO[bytes],
    *,
    smiles: str | None = None,
    roles: Mapping[str, str] | None = None,
    conditions: Mapping[str, float | str] | None = None,
    details: bool = False,
    kind: Format | None = None,
    progress: Progress = silent,
) -> Written:
    """Write a table of any length with its predictions, in constant memory.

    Parameters
    ----------
    model : Model or Models
        With several, each column of predictions begins with its target's name.
    table : DataFrame or path
        Its own columns are written as typed. As CSV, the practical's files give just `Id,Prediction`.
    output : path or buffer
        A path is written atomically.
    smiles, roles, conditions : optional
        As for `Model.predict`, with one value for each condition that is given here.
    details : bool
        Whether to add the interval, the flag, any problem and what was stripped.
    kind : {'csv', 'sdf', 'smi'}, optional
        By default it follows the path's ending, and is otherwise CSV.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Written
        How many rows were written, unreadable, unfamiliar and stripped.

    Examples
    --------
    >>> import io
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(60), model="ridge")
    >>> molecules.write_predictions(model, molecules.example(3, seed=1), io.BytesIO(), kind="sdf").n_rows
    3
    """
    kind = kind or format_for(output)
    require_choice(kind, get_args(Format), "kind of file")
    if not hasattr(output, "write"):
        with atomic_write(output) as stream:
            options: dict[str, Any] = {"smiles": smiles, "roles": roles, "conditions": conditions, "details": details}
            return write_predictions(model, table, stream, **options, kind=kind, progress=progress)
    models = {f"{target} ": each for target, each in model.items()} if isinstance(model, Models) else {"": model}
    source, first = ChunkedTable(table, as_text=True, progress=stage(progress, 0, 0)), next(iter(models.values()))
    reading, only_id = first.read_candidates(source.head, smiles, roles), kind == "csv" and is_practicals(source.head)
    column, identifier, fraction_read = column_of(reading, MOLECULE), identifiers_of(reading)[:1], 0.0
    features = {name for each in models.values() for name in each.predictor.features}

    def note_progress(fraction: float, message: str) -> None:
        nonlocal fraction_read
        fraction_read = fraction  # only noted, since joblib may be reading ahead in a thread of its own

    def tasks() -> Iterator[tuple[pd.DataFrame, Any, Sequence[Conditions], Names]]:
        done, wanted = 0, [column, *identifier, "Id"] if only_id else source.head.columns.tolist()
        for block in source.blocks(wanted, progress=note_progress):
            own = _columns_to_return(block, reading, only_id=only_id, rows_above=done)
            structures, names = block[column].to_numpy(object), Names.of(block, identifier)
            settings = [each.conditions_of(block, conditions) for each in models.values()]
            for rows in filter(len, (np.arange(len(block))[run] for run in chunks(structures, features))):
                yield own.iloc[rows], structures[rows], [each.take(rows) for each in settings], names.take(rows)
            done += len(block)

    total, n_chunks = Written(), None if source.is_long else len(chunks(source.head[column].to_numpy(object), features))
    work = partial(
        _predict_chunk, {prefix: each.predictor for prefix, each in models.items()}, (reading, kind, details, only_id)
    )
    for text, part in parallel_map(work, tasks(), total=n_chunks):
        output.write(text.partition(b"\n")[2] if total.n_rows and kind != "sdf" else text)
        total = Written(
            total.n_rows + part.n_rows,
            total.n_unreadable + part.n_unreadable,
            total.n_unfamiliar + part.n_unfamiliar,
            total.n_stripped + part.n_stripped,
            (total.problems + part.problems)[:_PROBLEMS_NAMED],
        )
        share = fraction_read if source.is_long else total.n_rows / len(source.head)
        progress(share, f"Predicted {total.n_rows:,}")
    guessed = [sentence for sentence in reading.summary() if sentence.startswith("Guessed")]  # the rest come back
    return replace(total, notes=(*guessed, *source.notes))
