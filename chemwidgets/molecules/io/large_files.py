"""Tables of molecules too large to read at once, such as the practical's million rows."""

import os
import warnings
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, InputWarning
from chemwidgets.common.files import File, decode, unpacked
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, annotate, as_table, notes_of, read_table, row_numbers, units_of
from chemwidgets.common.tables.grid import text_grid
from chemwidgets.common.tables.layout import find_layout
from chemwidgets.common.tables.long_files import LongFile
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.molecules.io.reading import read_molecules, starts_with_data, top_of
from chemwidgets.molecules.io.sdf import is_sdf, read_sdf
from chemwidgets.molecules.io.smiles_lists import SmilesList

_BLOCK_BYTES = 2**20
_LINES_TRIED = 10

Blocks = Iterator[tuple[pd.DataFrame, float]]
"""Stretches of a table, each with the share of the file that has been read."""


class ChunkedTable:
    """A table that is read a block at a time if it is a long text file. `head` is its first rows, or all of them.

    With `as_text`, no cell becomes a number.
    """

    def __init__(self, source: TableSource, *, as_text: bool = False, progress: Progress = silent) -> None:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        self.name = path.name if path else source.name if isinstance(source, File) else "the table"
        self._as_text = as_text
        self._read_long: Callable[[Collection[str]], Blocks] | None = None
        head = self._open_long(path, progress) if path and path.is_file() else None
        self.head = read_molecules(source, as_text=as_text) if head is None else head
        self.notes = dict.fromkeys(notes_of(self.head))  # those of a long file grow as it is read

    def _open_long(self, path: Path, progress: Progress) -> pd.DataFrame | None:
        """The head of a file that is not to be read whole."""
        first = [block for block, _ in islice(_byte_blocks(path), 2)] if os.access(path, os.R_OK) else []
        if len(first) < 2 or b"\0" in first[0].content:  # short, binary or UTF-16
            return None
        top = top_of(first[0])
        if is_sdf(self.name, top):
            return self._typed(read_sdf(self.name, _texts(path, progress)))
        if (entries := SmilesList.starting(top)) and first[0].content.endswith(b"\n"):
            self._read_long = partial(self._list_blocks, path, entries)
            return self._typed(entries.table(self.name, decode(first[0])))
        if (long := LongFile.at(path)) is None:
            return None
        layout = find_layout(text_grid(long.top), None)
        cells = zip(*(line.cells for line in layout.sample[:_LINES_TRIED]), strict=True)
        header = False if starts_with_data(zip(layout.names, cells, strict=False)) else None
        self._read_long = partial(long.tables, header=header, as_text=self._as_text)
        with warnings.catch_warnings(action="ignore", category=InputWarning):  # `blocks` gives them
            return read_table(long.top, header=header, as_text=self._as_text)

    def _typed(self, text: pd.DataFrame) -> pd.DataFrame:
        return text if self._as_text else as_table(text)

    def _list_blocks(self, path: Path, entries: SmilesList, columns: Collection[str]) -> Blocks:
        first_line = 1
        for block, share in _byte_blocks(path):
            text = decode(block)
            yield self._typed(entries.table(self.name, text, first_line)), share
            first_line += len(text.splitlines())

    @property
    def is_long(self) -> bool:
        return self._read_long is not None

    def blocks(
        self, columns: Collection[str], *, most_rows: int | None = None, progress: Progress = silent
    ) -> Iterator[pd.DataFrame]:
        """Stretches of the table that have at least these columns, and that remember their rows and spellings."""
        n_rows = 0
        for block, share in self._read_long(columns) if self._read_long else [(self.head, 1.0)]:
            n_rows += len(block)
            if most_rows is not None and n_rows > most_rows:
                raise InputError(f"There are more than the limit of {most_rows:,} rows in {self.name}. Use part of it.")
            self.notes |= dict.fromkeys(notes_of(block))
            progress(share, f"Reading {self.name}")
            yield block

    def whole(self) -> pd.DataFrame:
        if not self.is_long:
            return self.head
        blocks = list(self.blocks(self.head.columns.tolist()))
        rows = np.concatenate([row_numbers(block) for block in blocks])
        table = pd.concat(blocks, ignore_index=True)
        table.attrs = {}
        return with_origin(annotate(table, units=units_of(self.head), notes=self.notes), self.name, rows, {})


def _byte_blocks(path: Path) -> Iterator[tuple[File, float]]:
    """Whole lines, and the share of the file that has been read."""
    size = path.stat().st_size
    with path.open("rb") as packed, unpacked(packed, path.name) as stream:
        while block := stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
            yield File(path.name, block), packed.tell() / size


def _texts(path: Path, progress: Progress) -> Iterator[str]:
    for block, share in _byte_blocks(path):
        progress(share, f"Reading {path.name}")
        yield decode(block)
