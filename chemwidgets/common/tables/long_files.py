"""Text tables of any length, read a block of lines at a time by the same rules as a short one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import pandas as pd

from chemwidgets.common.files import File, unpacked
from chemwidgets.common.tables.annotations import units_of
from chemwidgets.common.tables.cells import require_one_unit
from chemwidgets.common.tables.grid import text_grid, text_of
from chemwidgets.common.tables.reading import TableReader
from chemwidgets.common.tables.workbooks import is_workbook

_BLOCK_BYTES = 2**20
_FEW_LINES = 2_000
_MOST_LINES_IN_A_CELL = 1_000


@dataclass(frozen=True)
class LongFile:
    """A delimited text file, plain or gzip. `top` is its first block, which `read_table` can read."""

    path: Path
    top: File

    @classmethod
    def at(cls, path: Path) -> "LongFile | None":
        """None for a file that is short, faulty, binary, UTF-16 or laid out with spaces: read those whole."""
        try:
            with path.open("rb") as packed, unpacked(packed, path.name) as stream:
                block, is_last = next(_blocks(stream))
        except (OSError, ValueError):
            return None
        top = File(path.name, block)
        is_long_text = not (is_last or is_workbook(top) or b"\0" in block) and block.endswith(b"\n")
        return cls(path, top) if is_long_text and text_grid(top).is_delimited else None

    def tables(
        self, only: Collection[str], header: bool | None = None, as_text: bool = False
    ) -> Iterator[tuple[pd.DataFrame, float]]:
        """These columns of each block, and the share of the file that has been read."""
        whole = text_grid(self.top)
        reader, size = TableReader(whole, None, header, as_text), self.path.stat().st_size
        grid, units = whole.below(reader.layout.last_line), dict[str, str]()
        with self.path.open("rb") as packed, unpacked(packed, self.top.name) as stream:
            for count, (block, is_last) in enumerate(_blocks(stream)):
                if count:
                    grid = replace(grid, text=text_of(File(self.top.name, block)), first_line=grid.next_line)
                table = reader.read(grid, only=only, ends_table=is_last)
                for name, unit in units_of(table).items():
                    require_one_unit(name, {unit, units.setdefault(name, unit)})
                yield table, packed.tell() / size


def _blocks(stream: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Whole lines, and whether they are the last. A short remainder joins the last block, to keep a footer whole."""

    def read() -> bytes:
        block = stream.read(_BLOCK_BYTES)
        if block.count(b"\n") < _FEW_LINES:  # a wide table, each of whose columns costs time in each block
            block += stream.read(2 * _BLOCK_BYTES)
        block += stream.readline(_BLOCK_BYTES)
        if block.count(b'"') % 2:  # perhaps cut inside a quoted cell
            for _ in range(_MOST_LINES_IN_A_CELL):
                block += (line := stream.readline(_BLOCK_BYTES))
                if line.count(b'"') % 2:
                    break
        return block

    block = read()
    while len(following := read()) >= _BLOCK_BYTES:
        yield block, False
        block = following
    yield block + following, True
