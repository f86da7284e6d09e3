"""What a report holds, whichever format it is written in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.files import FilePath, format_of, write_file
from chemwidgets.common.formatting import cell_text
from chemwidgets.common.plotting import Figure
from chemwidgets.common.reports import html, word
from chemwidgets.common.reports.blocks import LINE_CHARACTERS, Block, Cells, Code, Column, Heading, Paragraph, Picture
from chemwidgets.common.tables.writing import with_labels

REPORT_FORMATS = {"html": html.write, "docx": word.write}
_MOST_ROWS, _MOST_COLUMNS = 120, 30


def report_format(path: FilePath) -> str:
    """'html' or 'docx', by a file's ending."""
    return format_of(path, REPORT_FORMATS, "report")


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A table with what is needed to read it alone."""

    title: str
    frame: pd.DataFrame
    caption: Caption = Caption()  # noqa: RUF009
    digits: int = 4


@dataclass(frozen=True, eq=False)
class Document:
    """`method` is a paragraph fit for a methods section, and `python` the code that reproduces the rest."""

    title: str
    caption: Caption
    finding: str
    reading: pd.DataFrame
    method: str
    figures: Sequence[Figure]
    tables: Sequence[Exhibit]
    notes: Sequence[str]
    python: str

    def to_bytes(self, kind: str) -> bytes:
        return REPORT_FORMATS[kind](self.title, list(self._blocks()))

    def save(self, path: FilePath) -> None:
        write_file(path, self.to_bytes(report_format(path)))

    def _blocks(self) -> Iterator[Block]:
        yield Paragraph(self.caption.text, "caption")
        yield from (Heading("Finding"), Paragraph(self.finding, "finding"))
        if self.notes:
            yield Heading("Notes")
            yield from (Paragraph(note, "note") for note in dict.fromkeys(self.notes))
        yield from (Heading("How the table was read"), *_table(self.reading, 4))
        yield from (Heading("Method"), Paragraph(self.method), Heading("Figures"))
        for number, figure in enumerate(self.figures, start=1):
            yield Picture(figure, f"Figure {number}. {figure.title}. {figure.caption.text}")
        yield Heading("Tables")
        for number, table in enumerate(self.tables, start=1):
            yield Paragraph(f"Table {number}. {table.title}. {table.caption.text}", "caption")
            yield from _table(table.frame, table.digits)
        yield from (Heading("Python"), Paragraph(f"Made with chemwidgets {version('chemwidgets')}."), Code(self.python))


def _table(frame: pd.DataFrame, digits: int) -> Iterator[Block]:
    """A wide table comes in parts that fit a page, each with the first column."""
    shown = with_labels(frame.iloc[:_MOST_ROWS, :_MOST_COLUMNS])
    columns = [
        Column(str(name), [cell_text(cell, digits) for cell in cells], cells.dtype.kind in "iuf")
        for name, cells in shown.items()
    ]
    parts = [columns[:2]]
    for column in columns[2:]:
        if sum(each.width for each in parts[-1]) + column.width > LINE_CHARACTERS:
            parts.append(columns[:1])
        parts[-1].append(column)
    yield from (Cells(part) for part in parts if part)
    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        yield Paragraph(f"This is the start of a table of {len(frame):,} rows and {frame.shape[1]} columns.")
