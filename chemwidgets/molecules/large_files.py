"""Tables too large to read at once, such as the practical's million rows."""

import gzip
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, annotate, as_table, read_table, units_of
from chemwidgets.common.tables.grid import text_grid
from chemwidgets.common.tables.layout import find_layout
from chemwidgets.molecules.features import CHUNK_ROWS
from chemwidgets.molecules.reading import read_molecules, starts_with_data

_LARGEST_READ_WHOLE = 4 * 2**20  # bytes, once unpacked
_HEAD_BYTES = 2**18


@dataclass(frozen=True)
class _LargeText:
    """A delimited text file, with the layout that `read_table` found in its first lines."""

    path: Path
    head: pd.DataFrame
    separator: str
    lines_above: int
    names: list[str]  # of every column, even those that `head` drops as empty

    @classmethod
    def at(cls, path: Path) -> "_LargeText | None":
        """None for a file that is small, faulty, a workbook, UTF-16 or laid out with spaces: those are read whole."""
        try:
            with path.open("rb") as packed:
                start = _unpacked(packed).read(_LARGEST_READ_WHOLE + 1)
        except (OSError, ValueError, EOFError, zlib.error):
            return None
        file = File(path.name, start[:_HEAD_BYTES].rpartition(b"\n")[0])
        if len(start) <= _LARGEST_READ_WHOLE or not file.content or b"\0" in file.content:
            return None
        head, grid = read_molecules(file), text_grid(file)
        layout = find_layout(file.name, grid, False if starts_with_data(read_table(file)) else None)
        filled = [
            bool(name) or any(line.cells[at].strip() for line in layout.body) for at, name in enumerate(layout.names)
        ]
        if grid.separator == " " or sum(filled) != head.shape[1]:
            return None
        kept = iter(head.columns)
        names = [next(kept) if is_filled else f"\0{at}" for at, is_filled in enumerate(filled)]
        return cls(path, head, grid.separator, layout.body[0].number - 1, names)

    def chunks(self, columns: Sequence[str], progress: Progress) -> Iterator[pd.DataFrame]:
        name, size = self.path.name, self.path.stat().st_size
        try:
            with self.path.open("rb") as packed:
                for chunk in pd.read_csv(
                    _unpacked(packed),
                    sep=self.separator,
                    skiprows=self.lines_above,
                    names=self.names,
                    usecols=list(columns),
                    index_col=False,
                    dtype=object,
                    keep_default_na=False,
                    skipinitialspace=True,
                    encoding_errors="replace",
                    chunksize=CHUNK_ROWS,
                ):
                    progress(packed.tell() / size, f"Reading {name}")
                    yield chunk
        except (OSError, EOFError, zlib.error, pd.errors.ParserError) as error:
            raise InputError(f"{name} is damaged or cut short ({error}). Copy or export it again.") from error


class ChunkedTable:
    """A table that is read a chunk at a time if it is a large text file. `head` is its first rows, or all of them."""

    def __init__(self, source: TableSource) -> None:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        self.name = path.name if path else source.name if isinstance(source, File) else "the table"
        self._large = _LargeText.at(path) if path else None
        self.head = self._large.head if self._large else read_molecules(source)

    @property
    def n_chunks(self) -> int | None:
        """None for a large file, whose length is not known until it has been read."""
        return None if self._large else max(-(-len(self.head) // CHUNK_ROWS), 1)

    def chunks(self, columns: Sequence[str], *, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """These columns only. A large file's cells are left as text."""
        if self._large:
            yield from self._large.chunks(columns, progress)
            return
        for start in range(0, len(self.head) or 1, CHUNK_ROWS):
            progress(start / (len(self.head) or 1), f"Reading {self.name}")
            yield self.head[list(columns)].iloc[start : start + CHUNK_ROWS]

    def read(self, columns: Sequence[str], *, most_rows: int, progress: Progress = silent) -> pd.DataFrame:
        """These columns whole, with numbers as numbers."""
        parts, n_rows = [], 0
        for chunk in self.chunks(columns, progress=progress):
            parts.append(chunk)
            if (n_rows := n_rows + len(chunk)) > most_rows:
                raise InputError(f"There are more than the limit of {most_rows:,} rows in {self.name}. Use part of it.")
        return annotate(as_table(pd.concat(parts, ignore_index=True)), units=units_of(self.head))


def _unpacked(stream: IO[bytes]) -> IO[bytes]:
    is_packed = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_packed else stream
