"""Tables of molecules too large to read at once, such as the practical's million rows."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from chemwidgets.common.errors import InputError, InputWarning
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, annotate, as_table, notes_of, read_table, units_of
from chemwidgets.common.tables.long_files import LongFile
from chemwidgets.molecules.features import CHUNK_ROWS
from chemwidgets.molecules.reading import read_molecules, starts_with_data


class ChunkedTable:
    """A table that is read a chunk at a time if it is a long text file. `head` is its first rows, or all of them."""

    def __init__(self, source: TableSource) -> None:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        self.name = path.name if path else source.name if isinstance(source, File) else "the table"
        self._long = LongFile.at(path) if path else None
        if self._long:
            with warnings.catch_warnings(action="ignore", category=InputWarning):  # `chunks` gives them
                self.head, plain = read_molecules(self._long.top), read_table(self._long.top)
            self._header = False if starts_with_data(plain) else None
            if self.head.shape[1] != plain.shape[1]:  # a name follows each SMILES after a space
                self._long = None
        if not self._long:
            self.head = read_molecules(source)
        self.notes = dict.fromkeys(notes_of(self.head))  # those of a long file grow as it is read

    @property
    def n_chunks(self) -> int | None:
        """None for a long file, whose length is not known until it has been read."""
        return None if self._long else max(-(-len(self.head) // CHUNK_ROWS), 1)

    def chunks(self, columns: Sequence[str], *, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """These columns only."""
        before = 0.0
        for block, after in self._long.tables(columns, self._header) if self._long else [(self.head, 1.0)]:
            self.notes |= dict.fromkeys(notes_of(block))
            for start in range(0, len(block), CHUNK_ROWS):
                progress(before + (after - before) * start / len(block), f"Reading {self.name}")
                yield block[list(columns)].iloc[start : start + CHUNK_ROWS]
            before = after

    def read(self, columns: Sequence[str], *, most_rows: int, progress: Progress = silent) -> pd.DataFrame:
        """These columns whole."""
        parts, n_rows = [], 0
        for chunk in self.chunks(columns, progress=progress):
            parts.append(chunk)
            if (n_rows := n_rows + len(chunk)) > most_rows:
                raise InputError(f"There are more than the limit of {most_rows:,} rows in {self.name}. Use part of it.")
        whole = pd.concat(parts or [self.head[list(columns)]], ignore_index=True)
        is_uniform = len({tuple(part.dtypes) for part in parts}) <= 1
        return annotate(whole if is_uniform else as_table(whole), units=units_of(self.head))
