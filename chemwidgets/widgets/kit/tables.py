"""A table that pages, downloads, and can be typed or pasted into."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import anywidget
import pandas as pd
import traitlets
from pydantic import BaseModel, NonNegativeInt

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.formatting import cell_text
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import RowNames
from chemwidgets.common.tables import as_typed, edit_cells, label, row_numbers, units_of
from chemwidgets.widgets.kit.transfer import send_file, table_file
from chemwidgets.widgets.kit.views import View, static_text

_PAGE_ROWS = 60
_MOST_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class Table:
    """What a `TableView` shows: `Table(title, frame)`, or with no title `Table(frame)`.

    Parameters
    ----------
    title : str
        Its heading, which also names its download.
    frame : DataFrame
        The cells.
    on_edit : callable, optional
        Makes it editable, and gets the whole edited table.
    on_click : callable, optional
        Gets the position of a row that is clicked.
    muted : collection of int
        The positions of rows to grey out.
    digits : int
        The significant digits of a table that is not editable.
    rows : RowNames, optional
        What to call the rows. By default a named or text index, or else their spreadsheet numbers.
    labels : collection of str
        Columns of identifiers or levels, which are shown and downloaded as they were typed.
    hidden : collection of str
        Columns that only a download has. The table that `on_edit` gets is without them.
    caption : Caption
        Goes into a download's name, and above the table in a workbook.
    grows : bool
        Whether an editable table offers to add a row.

    Examples
    --------
    >>> import pandas as pd
    >>> from chemwidgets.widgets.kit import Table
    >>> Table(pd.DataFrame({"yield": [61.0, 74.0]})).frame.shape
    (2, 1)
    """

    title: str
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    on_edit: Callable[[pd.DataFrame], object] | None = None
    on_click: Callable[[int], object] | None = None
    muted: Collection[int] = ()
    digits: int = 4
    rows: RowNames | None = None
    labels: Collection[str] = ()
    hidden: Collection[str] = ()
    caption: Caption = Caption()  # noqa: RUF009
    grows: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.title, pd.DataFrame):
            object.__setattr__(self, "frame", self.title)
            object.__setattr__(self, "title", "Table")

    @cached_property
    def as_typed(self) -> pd.DataFrame:
        """The frame, with its labels as they were typed.

        :meta private:
        """
        return as_typed(self.frame, self.labels) if self.labels else self.frame

    @cached_property
    def row_names(self) -> pd.Index:
        """What each row is called.

        :meta private:
        """
        if self.rows:
            return self.rows.index()
        named = any(self.frame.index.names) or self.frame.index.dtype.kind not in "iu"
        return self.frame.index if named else pd.Index(row_numbers(self.frame), name="Row")

    def visible(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A frame without the hidden columns.

        :meta private:
        """
        return frame.drop(columns=list(self.hidden)) if self.hidden else frame

    def file(self, kind: str) -> Callable[[Progress], File]:
        """The work of making its download, as 'csv' or 'xlsx'.

        :meta private:
        """
        return table_file(self.caption.file_name(self.title, kind), self.as_typed, self.title, self.caption)


class _Message(BaseModel):
    type: str
    row: NonNegativeInt = 0
    column: NonNegativeInt = 0
    block: list[list[str]] = []


class TableView(View[Table], anywidget.AnyWidget):
    """A table that pages and downloads, and may be edited or clicked.

    Only the visible page goes to the browser, so a table may be long.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns a `Table`.
        None hides the view.

    Examples
    --------
    >>> import pandas as pd
    >>> from chemwidgets.widgets.kit import Table, TableView
    >>> view = TableView(lambda: Table("Yields", pd.DataFrame({"yield": [61.0, 74.0]})))
    """

    _esm = static_text("dom.js", "table.js")
    page: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, describe: Callable[[], Table | None]) -> None:
        super().__init__(_dom_classes=("cw-card", "cw-table"))
        self.watch(describe)
        self._first_row = 0
        self.on_msg(self._answer)

    def draw(self, description: Table) -> None:
        self.table, frame = description, description.visible(description.as_typed)
        first = self._first_row = min(self._first_row, max(len(frame) - 1, 0) // _PAGE_ROWS * _PAGE_ROWS)
        shown = frame.iloc[first : first + _PAGE_ROWS, :_MOST_COLUMNS]
        rows = range(first, first + len(shown))
        row_names = description.row_names
        units, digits = units_of(frame), 12 if description.on_edit else description.digits
        names = [label(str(name), units.get(name)) for name in shown.columns]
        self.page = {
            "title": description.title,
            "corner": str(row_names.name or "").replace("_", " "),
            "columns": [name if description.on_edit else name.replace("_", " ") for name in names],
            "numeric": [dtype.kind in "iuf" for dtype in shown.dtypes],
            "headers": _texts(row_names[first : first + _PAGE_ROWS], digits),
            "cells": [_texts(row, digits) for row in shown.itertuples(index=False, name=None)],
            "muted": [row in description.muted for row in rows],
            "first": first,
            "size": _PAGE_ROWS,
            "rows": len(frame),
            "moreColumns": frame.shape[1] - shown.shape[1],
            "editable": description.on_edit is not None,
            "grows": description.grows,
            "clickable": description.on_click is not None,
        }

    def _answer(self, _: object, message: Any, buffers: object) -> None:
        self.activity.when_ready(lambda: self._receive(message))
        self.send({"type": "done"})

    def _receive(self, content: Any) -> None:
        message, table = _Message.model_validate(content), self.table
        if message.type in ("csv", "xlsx", "edit"):  # a dimmed table would give, or bring back, the old data
            if (current := self.current()) is None:
                raise InputError(f"{table.title} no longer applies, so nothing was done with it.")
            table = current
        if message.type == "page":
            self._first_row = message.row
            self.draw(table)
        elif message.type in ("csv", "xlsx"):
            self.activity.download(table.file(message.type), partial(send_file, self))
        elif message.type == "click" and table.on_click and message.row < len(table.frame):
            table.on_click(message.row)
        elif message.type == "edit" and table.on_edit:
            table.on_edit(edit_cells(table.visible(table.frame), message.row, message.column, message.block))


def _texts(cells: Sequence[Any] | pd.Index, digits: int) -> list[str]:
    return [cell_text(cell, digits) for cell in cells]
