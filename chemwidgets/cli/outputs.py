"""The files that batch commands write."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chemwidgets.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

ReportOption = Annotated[Path | None, typer.Option("--report", help="Also write a report, as .html or .docx.")]


def check_output(output: Path | None, *inputs: Path) -> None:
    """Fail before the work, not after it. A folder among the inputs stands for its files."""
    if output is None:
        return
    files = [file for path in inputs for file in (path.iterdir() if path.is_dir() else [path])]
    if output.exists() and any(file.exists() and output.samefile(file) for file in files):
        raise InputError(f"{output.name} is an input, and would be overwritten. Choose another name or folder.")
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise InputError(f"Cannot write {str(output)!r}. Give the name of a file in a folder that exists.")


def write_table(path: Path, table: "pd.DataFrame") -> None:
    from chemwidgets.common.files import write_file
    from chemwidgets.common.tables import to_csv

    write_file(path, to_csv(table))


def check_report(report: Path | None, *inputs: Path) -> None:
    if report is not None:
        from chemwidgets.common.reports import report_format

        report_format(report)
        check_output(report, *inputs)
