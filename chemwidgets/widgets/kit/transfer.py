"""Files between the kernel and the browser, in chunks: a Jupyter server drops any message over 10 MB in silence."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import to_csv, to_xlsx

_MOST_FILES = 1000


def send_file(widget: ipywidgets.Widget, file: File) -> None:
    """Have the browser save a file. It travels as a buffer, so it never sits in the widget's state."""
    widget.send({"type": "download", "name": file.name}, [file.content])


def table_file(
    name: str, table: pd.DataFrame, title: str = "Table", caption: Caption | None = None
) -> Callable[[Progress], File]:
    """Describe the download of a table, for a `Download` button.

    Parameters
    ----------
    name : str
        The file's name. An ending of .xlsx gives a workbook, and any other plain CSV.
    table : DataFrame
        The cells.
    title : str
        The name of a workbook's sheet.
    caption : Caption, optional
        What a workbook's title rows say.

    Returns
    -------
    callable
        The work of making the file. It takes a progress callback, and returns the `File`.

    Examples
    --------
    >>> import pandas as pd
    >>> from chemwidgets.widgets.kit import table_file
    >>> work = table_file("yields.csv", pd.DataFrame({"yield": [61, 74]}))
    >>> work(lambda fraction, message: None).name
    'yields.csv'
    """
    if name.endswith(".xlsx"):
        return lambda progress: File(name, to_xlsx({title: table}, caption=caption, progress=progress))
    return lambda progress: File(name, to_csv(table, progress=progress))


def too_large(max_bytes: int) -> InputError:
    return InputError(
        f"That is more than the {max_bytes / 2**20:g} MB that can be uploaded. "
        "Pack it with gzip, send less, or open it from Python."
    )


class Inbox:
    """Gathers the chunks of one upload. The browser checks the size too, but is not trusted to."""

    def __init__(self) -> None:
        self._content = bytearray()

    def add(self, offset: object, buffers: Sequence[memoryview], max_bytes: int) -> None:
        if offset == 0:
            self._content = bytearray()
        if offset == len(self._content) <= max_bytes and buffers:
            self._content += buffers[0]

    def files(self, listing: Any, max_bytes: int) -> list[File]:
        """Cut what has arrived into files, by the browser's list of names and sizes."""
        content, self._content = memoryview(self._content), bytearray()
        sizes = [int(entry["size"]) for entry in listing]
        if not sizes:
            raise InputError("The browser could not read that. Give it again, and give files rather than a folder.")
        if max(sum(sizes), len(content)) > max_bytes or len(sizes) > _MOST_FILES:
            raise too_large(max_bytes)
        if sum(sizes) != len(content) or min(sizes, default=0) < 0:
            raise InputError("The upload was cut short. Try again.")
        files, start = [], 0
        for entry, size in zip(listing, sizes, strict=True):
            files.append(File(str(entry["name"])[:255], bytes(content[start : start + size])))
            start += size
        return files
