"""Tables of molecules: which column holds the SMILES, which the target, and files too large to read at once."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, cast

import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.files import File, read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, annotate, as_table, notes_of, read_table, split_unit, units_of
from chemwidgets.common.tables.grid import text_grid
from chemwidgets.common.tables.layout import find_layout
from chemwidgets.molecules.features import CHUNK_ROWS
from chemwidgets.molecules.smiles import parse

_CELLS_TRIED = 40
_PRACTICAL_BIT = re.compile(r"feat_\d{3}")
_NOT_A_TARGET = re.compile(r"(?i)id|index|unnamed: \d+|feat_\d{3}")
_LARGEST_READ_WHOLE = 4 * 2**20  # bytes, once unpacked
_HEAD_BYTES = 2**18


def find_smiles_column(table: pd.DataFrame, name: str = "the table") -> str:
    """The column whose cells are most often SMILES. Among equals the longest wins, since "B" and "C" are SMILES too."""
    scores = {}
    for column, dtype in zip(table.columns, table.dtypes, strict=True):
        if dtype.kind in "OU" and len(cells := table[column].dropna()):
            tried = cells.iloc[:: -(-len(cells) // _CELLS_TRIED)]
            lengths = [len(cell) for cell in tried if _is_smiles(cell)]
            named = "smile" in column.casefold()
            if 2 * len(lengths) >= len(tried) or (named and lengths):
                scores[column] = (named, sum(lengths) / len(tried))
    if not scores:
        raise InputError(f"No column of {name} holds SMILES, such as c1ccsc1. It has {listing(table.columns)}.")
    return str(max(scores, key=scores.__getitem__))


def _is_smiles(cell: object) -> bool:
    return not isinstance(parse(cell), str)


def named_column(table: pd.DataFrame, name: str) -> str:
    """The column of this name, allowing another letter case or a unit after it."""
    if name not in table.columns:
        alike = [column for column in table.columns if split_unit(column)[0].casefold() == str(name).casefold()]
        name = alike[0] if len(alike) == 1 else name
        require_choice(name, table.columns.tolist(), "column")
    return name


def id_column(table: pd.DataFrame) -> str | None:
    return next((column for column in table.columns if column.casefold() == "id"), None)


def possible_targets(table: pd.DataFrame) -> list[str]:
    """The columns of numbers, apart from identifiers and the practical's bits."""
    return [
        column
        for column, dtype in zip(table.columns, table.dtypes, strict=True)
        if dtype.kind in "iuf" and not _NOT_A_TARGET.fullmatch(column) and table[column].notna().any()
    ]


def find_target_column(table: pd.DataFrame, name: str = "the table") -> str:
    """The only column of numbers, or else the only one that is named for a gap."""
    columns = possible_targets(table)
    if not columns:
        raise InputError(f"There is no column of numbers to learn in {name}. Add one, such as the gap in eV.")
    for candidates in (columns, [column for column in columns if "gap" in column.casefold()]):
        if len(candidates) == 1:
            return candidates[0]
    question = f"Which column of {name} is the target? It could be {listing(map(repr, columns))}."
    raise NeedsChoice(question, "target", {column: column for column in columns[:20]})


def read_molecules(source: TableSource, read: Callable[..., pd.DataFrame] = read_table, **options: Any) -> pd.DataFrame:
    """`read_table`, which also knows a bare list of SMILES, and the name that may follow each after a space."""
    if isinstance(source, pd.DataFrame):
        return as_table(source)
    file = read_file(source)
    table = read(file, **options)
    if "header" not in options and _starts_with_data(table):
        table = read(file, **options, header=False)
    if table.shape[1] == 1 and table.dtypes.iloc[0].kind in "OU":
        words = table.iloc[:, 0].astype(object).fillna("").str.partition(" ")
        if (words[2] != "").mean() > 0.5:
            return annotate(pd.DataFrame({"smiles": words[0], "name": words[2]}), notes=notes_of(table))
    return table


def _starts_with_data(table: pd.DataFrame) -> bool:
    """With no numbers in a table, its reader cannot tell the first molecule from a header."""
    first_words = [column.partition(" ")[0] for column in table.columns]
    has_numbers = any(dtype.kind in "iuf" for dtype in table.dtypes)
    return (
        not has_numbers
        and not any("smile" in word.casefold() for word in first_words)
        and any(map(_is_smiles, first_words))
    )


def without_practical_bits(table: pd.DataFrame) -> pd.DataFrame:
    """The table less its `feat_001`... columns, which follow from the SMILES."""
    bits = [column for column in table.columns if _PRACTICAL_BIT.fullmatch(column)]
    note = f"The {len(bits)} feat_ columns are set aside: the practical's bits are computed from the SMILES."
    return annotate(table.drop(columns=bits), notes=[note]) if bits else table


class ChunkedTable:
    """A table that is read a chunk at a time if it is a large text file. `head` is its first rows, or all of them."""

    def __init__(self, source: TableSource) -> None:
        self.name, self._path = "the table", None
        if isinstance(source, str | os.PathLike):
            self.name = Path(source).name
            if head := _head_of_large_text(Path(source)):
                self._path, source = Path(source), File(self.name, head)
                grid = text_grid(source)
                header = False if _starts_with_data(read_table(source)) else None
                self._separator, self._layout = grid.separator, find_layout(self.name, grid, header)
        self.head = read_molecules(source)

    @property
    def n_chunks(self) -> int | None:
        """None for a large file, whose length is not known until it has been read."""
        return None if self._path else max(-(-len(self.head) // CHUNK_ROWS), 1)

    def chunks(self, columns: Sequence[str], *, progress: Progress = silent) -> Iterator[pd.DataFrame]:
        """These columns only. A large file's cells are left as text."""
        if self._path is None:
            for start in range(0, len(self.head) or 1, CHUNK_ROWS):
                progress(start / (len(self.head) or 1), f"Reading {self.name}")
                yield self.head[list(columns)].iloc[start : start + CHUNK_ROWS]
            return
        size = self._path.stat().st_size
        try:
            with self._path.open("rb") as packed, self._reader(_unpacked(packed), columns) as reader:
                for chunk in reader:
                    progress(packed.tell() / size, f"Reading {self.name}")
                    yield chunk
        except (OSError, EOFError, zlib.error, pd.errors.ParserError) as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}). Copy or export it again.") from error

    def _reader(self, stream: IO[bytes], columns: Sequence[str]) -> Any:
        layout = self._layout
        filled = [
            position
            for position, name in enumerate(layout.names)
            if name or any(line.cells[position].strip() for line in layout.body)
        ]
        if len(filled) != self.head.shape[1] or self._separator == " ":
            raise InputError(f"{self.name} is too large to be laid out with spaces. Save it as CSV with a header.")
        names: list[Any] = list(range(len(layout.names)))
        for position, name in zip(filled, self.head.columns, strict=True):
            names[position] = name
        return pd.read_csv(
            stream,
            sep=self._separator,
            skiprows=layout.body[0].number - 1,
            names=[name if isinstance(name, str) else f"\0{name}" for name in names],
            usecols=list(columns),
            index_col=False,
            dtype=object,
            keep_default_na=False,
            skipinitialspace=True,
            encoding_errors="replace",
            chunksize=CHUNK_ROWS,
        )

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


def _head_of_large_text(path: Path) -> bytes | None:
    """The first lines of a file that is worth reading in chunks. Any other file, faulty or not, is `read_table`'s."""
    try:
        with path.open("rb") as packed:
            start = _unpacked(packed).read(_LARGEST_READ_WHOLE + 1)
    except (OSError, ValueError, EOFError, zlib.error):
        return None
    head = start[:_HEAD_BYTES].rpartition(b"\n")[0]
    return head if len(start) > _LARGEST_READ_WHOLE and b"\0" not in head else None
