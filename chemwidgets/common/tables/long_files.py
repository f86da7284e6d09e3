"""Text tables of any length, read a block of lines at a time by the same rules as a short one."""

import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, cast

import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import GZIP_SIGNATURE, File
from chemwidgets.common.tables.annotations import units_of
from chemwidgets.common.tables.grid import is_delimited, text_grid, text_of
from chemwidgets.common.tables.numbers import require_one_unit
from chemwidgets.common.tables.reading import TableReader
from chemwidgets.common.tables.workbooks import is_workbook

_BLOCK_BYTES = 4 * 2**20
_MOST_LINES_IN_A_CELL = 1_000
_DAMAGE = (OSError, EOFError, zlib.error)


@dataclass(frozen=True)
class LongFile:
    """A delimited text file, plain or gzip. `top` is its first block, which `read_table` can read."""

    path: Path
    top: File

    @classmethod
    def at(cls, path: Path) -> "LongFile | None":
        """None for a file that is short, faulty, a workbook, UTF-16 or laid out with spaces: read those whole."""
        try:
            with path.open("rb") as packed:
                block, is_last = next(_blocks(packed))
        except (*_DAMAGE, ValueError):
            return None
        top = File(path.name, block)
        is_long_text = not (is_last or is_workbook(top) or b"\0" in block)
        return cls(path, top) if is_long_text and is_delimited(text_grid(top)) else None

    def tables(self, only: Collection[str], header: bool | None = None) -> Iterator[tuple[pd.DataFrame, float]]:
        """These columns of each block, and the share of the file that has been read."""
        reader, size = TableReader(text_grid(self.top), None, header), self.path.stat().st_size
        grid, n_rows, n_lines, units = reader.rest, 0, 0, dict[str, str]()
        try:
            with self.path.open("rb") as packed:
                for block, is_last in _blocks(packed):
                    if n_lines:
                        grid = replace(grid, text=text_of(File(self.top.name, block)), first_line=n_lines + 1)
                    table = reader.read(grid, only=only, first_row=n_rows, ends_table=is_last)
                    for name, unit in units_of(table).items():
                        require_one_unit(name, {unit, units.setdefault(name, unit)})
                    n_rows, n_lines = n_rows + len(table), n_lines + block.count(b"\n")
                    yield table, packed.tell() / size
        except _DAMAGE as error:
            raise InputError(f"{self.top.name} is damaged or cut short ({error}). Copy or export it again.") from error


def _blocks(packed: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Whole lines, and whether they are the last. A short remainder joins the last block, to keep a footer whole."""
    is_packed = packed.read(2) == GZIP_SIGNATURE
    packed.seek(0)
    stream = cast(IO[bytes], gzip.GzipFile(fileobj=packed)) if is_packed else packed
    lines = io.TextIOWrapper(stream, "latin-1")  # which mends line ends and keeps every other byte

    def read() -> bytes:
        text = lines.read(_BLOCK_BYTES) + lines.readline(_BLOCK_BYTES)
        if '"' in text and text.count('"') % 2:  # perhaps cut inside a quoted cell
            for _ in range(_MOST_LINES_IN_A_CELL):
                text += (line := lines.readline(_BLOCK_BYTES))
                if line.count('"') % 2:
                    break
        return text.encode("latin-1")

    block = read()
    while len(following := read()) >= _BLOCK_BYTES:
        yield block, False
        block = following
    yield block + following, True
