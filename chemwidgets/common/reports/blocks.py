"""The parts that a report is set from. All text is plain, and each format escapes it."""

from dataclasses import dataclass
from typing import Literal

from chemwidgets.common.plotting import Figure

LINE_CHARACTERS = 100  # of a table on a printed page
_WIDEST_COLUMN = 32


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["body", "finding", "note", "caption"] = "body"


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    is_numeric: bool

    @property
    def width(self) -> int:
        """In characters, with its margins. Headings and long cells wrap."""
        heading = max(map(len, ["four", *self.heading.split()])) * 5 // 4  # it is bold
        return min(max([heading, *map(len, self.cells)]), _WIDEST_COLUMN) + 3


@dataclass(frozen=True)
class Cells:
    columns: list[Column]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The headings first."""
        return list(zip(*([column.heading, *column.cells] for column in self.columns), strict=True))


Block = Heading | Paragraph | Code | Picture | Cells
