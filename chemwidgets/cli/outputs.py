"""The files that batch commands write: checked before the work, and kept elsewhere if they then fail."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import CannotWrite, check_folder, check_writable, write_file

if TYPE_CHECKING:
    import pandas as pd

ReportOption = Annotated[Path | None, typer.Option("--report", help="Also write a report, as .html or .docx.")]
Writer = Callable[[Path], object]
"""Writes one output to the path that it is given. If that fails it is called again, with another path."""


class Outputs:
    """The outputs of one command, from `writing`. One that fails does not stop the others."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self._refuges: dict[Path, Path] = {}

    def save(self, path: Path | None, write: Writer) -> Path | None:
        """Write a file or a folder, or else keep it in another place.

        Parameters
        ----------
        path : Path or None
            Where it belongs. None is an output that was not asked for.
        write : callable
            Takes a path, and raises `CannotWrite` if it cannot write there.

        Returns
        -------
        Path or None
            Where it is, if anywhere.
        """
        if path is None:
            return None
        try:
            write(path)
        except CannotWrite as failure:
            return self.rescue(failure, path, write)
        return path

    def rescue(self, failure: CannotWrite, path: Path, write: Writer) -> Path | None:
        """Keep what could not be written to `path` in the user's own folder, or else in the temporary one."""
        if failure.kept and failure.path == path:
            self.failures.append(failure.plain)
            return failure.kept
        for place in _places_of_refuge():
            with suppress(OSError, CannotWrite):
                if place not in self._refuges:
                    place.mkdir(parents=True, exist_ok=True)
                    self._refuges[place] = Path(tempfile.mkdtemp(prefix="chemwidgets-kept-", dir=place))
                write(kept := self._refuges[place] / path.resolve().name)
                self.failures.append(CannotWrite(failure.path, failure.reason, kept).plain)
                return kept
        self.failures.append(f"{failure.plain} It could not be kept anywhere else.")
        return None


def _places_of_refuge() -> Iterator[Path]:
    from platformdirs import user_data_path

    yield user_data_path("chemwidgets", appauthor=False)
    with suppress(OSError):  # there is no temporary folder if every one is full
        yield Path(tempfile.gettempdir())


@contextmanager
def writing(
    *files: Path | None, report: Path | None = None, folder: Path | None = None, inputs: Iterable[Path | None] = ()
) -> Iterator[Outputs]:
    """Check a command's destinations on entry, and fail at the end if an output is not where it belongs.

    Do the work in the block, then save, then print the result. Say "Wrote ..." after the block.

    Parameters
    ----------
    *files, report, folder : Path or None
        What the command will write. The folder need not exist yet.
    inputs : iterable of Path or None
        What it reads, and so must not overwrite. A folder stands for its files.

    Yields
    ------
    Outputs

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as place, writing(note := Path(place, "note.txt")) as outputs:
    ...     outputs.save(note, text_writer("done")).read_text()
    'done'
    """
    if report is not None:
        from chemwidgets.common.reports import report_format

        report_format(report)
    read = [file for path in filter(None, inputs) for file in (path.iterdir() if path.is_dir() else [path])]
    taken = set()
    for path in filter(None, (*files, report)):
        if path.exists() and any(file.exists() and path.samefile(file) for file in read):
            raise InputError(f"{path.name} is an input, and would be overwritten. Choose another name or folder.")
        if path.resolve() in taken:
            raise InputError(f"Two outputs cannot both be {path.name}. Give them different names.")
        taken.add(path.resolve())
        if folder is None or path.parent.resolve() != folder.resolve() or folder.is_dir():
            check_writable(path)
    if folder is not None:
        check_folder(folder)
    outputs = Outputs()
    try:
        yield outputs
    except InputError as error:
        if not outputs.failures:
            raise
        raise InputError("\n".join([*outputs.failures, error.plain]), error.python) from error
    if outputs.failures:
        raise InputError("\n".join(outputs.failures))


def table_writer(table: "pd.DataFrame") -> Writer:
    """A writer of this table as CSV."""
    from chemwidgets.common.tables import to_csv

    return lambda path: write_file(path, to_csv(table))


def text_writer(content: str | bytes) -> Writer:
    """A writer of these bytes, or of this text as UTF-8."""
    return lambda path: write_file(path, content.encode() if isinstance(content, str) else content)


def say_written(*paths: Path | None) -> None:
    """Print the name of each output that was asked for."""
    for path in filter(None, paths):
        typer.echo(f"Wrote {path}.")
