"""Runs from instrument files: NETZSCH, TA Q series, TRIOS, Mettler, PerkinElmer and plain tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from chemwidgets.common.errors import remark, require_choice, whole_number
from chemwidgets.common.files import File, read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource
from chemwidgets.tga.io.extraction import Extractor
from chemwidgets.tga.io.instrument_text import parse, parse_table
from chemwidgets.tga.io.options import Options
from chemwidgets.tga.measured.runs import MAX_RUNS, Run, as_runs, notes_on, set_origin

_SUFFIXES = (".csv", ".txt", ".tsv", ".dat", ".asc", ".xlsx", ".xls", ".ods", ".gz")


def read(
    *sources: TableSource | Iterable[TableSource],
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    temperature_unit: str | None = None,
    mass_unit: str | None = None,
    columns: Sequence[int] | None = None,
    sample_mass: float | Mapping[str, float] | None = None,
    decimal: Literal[".", ","] | None = None,
    one_run: bool = False,
    progress: Progress = silent,
) -> list[Run]:
    """Read runs from instrument files or tables. One file may hold several.

    It takes text exports from NETZSCH, TA Q series, TRIOS, Mettler and PerkinElmer, and plain tables as text, xlsx,
    xls, ods or a DataFrame.

    Parameters
    ----------
    *sources : path, bytes, open file, DataFrame, or a list of them
        A folder stands for the files in it.
    roles : dict, optional
        By column, as `run.reading` names it: "time", "temperature", "mass", "heat release", "gas", "run" or "not used".
        It overrules every file that has the column.
    units : dict, optional
        By column, such as ``{"Clock": "min"}``. It overrules every file that has the column.
    time_unit, temperature_unit, mass_unit : str, optional
        For every file that states none, such as "min", "°C" and "mg".
    columns : (int, int, int), optional
        The positions, from 0, of time, temperature and mass, in a file whose headings leave that open.
    sample_mass : float or dict, optional
        In mg, where a file has only the change in mass: one for all runs, or by the run's name.
    decimal : {".", ","}, optional
        The decimal mark, where it is in doubt.
    one_run : bool
        Whether rows so noisy that they look like several runs mixed are one run.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    list of Run
        Times are in s and temperatures in K, whatever the files' units.

    Raises
    ------
    NeedsChoice
        If a file leaves something open. The message names the keyword that answers it.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> (run,) = tga.read(tga.tabulate(tga.example([10])))
    >>> round(run.heating_rate)
    10
    """
    roles, units = dict(roles or {}), dict(units or {})
    given: dict[str, Any] = {"time_unit": time_unit, "temperature_unit": temperature_unit, "mass_unit": mass_unit}
    given |= {"columns": columns, "sample_mass": sample_mass, "decimal": decimal, "one_run": one_run or None}
    given = {name: value for name, value in given.items() if value is not None}
    flat, runs = list_sources(sources), []
    for done, source in enumerate(flat):
        content = source if isinstance(source, pd.DataFrame) else read_file(source)
        progress(done / len(flat), f"Reading {content.name if isinstance(content, File) else 'a table'}")
        runs += (found := read_source(content, roles=roles, units=units, **given))
        if isinstance(content, File) and isinstance(source, str | PathLike | File):
            has = found[0].reading.index
            own = {"roles": _among(roles, has), "units": _among(units, has)}
            set_origin(found, content, own | given)
    known = dict.fromkeys(name for run in runs if run.understood for name in run.understood.entries)
    for name in (*roles, *units):
        require_choice(name, known, "column")
    return list(as_runs(runs))


def read_source(source: File | pd.DataFrame, **keywords: Any) -> list[Run]:
    """`read` for one file or table. What the keywords say of columns that it lacks is passed over."""
    options = Options(**keywords)
    runs = Extractor(parse(source) if isinstance(source, File) else parse_table(source), options).runs()
    remark(*notes_on(runs))
    return runs


def list_sources(sources: Iterable[Any]) -> list[Any]:
    """The files and tables that `read` would take, with lists and folders opened out."""
    flat = list(_flatten(sources))
    whole_number(len(flat), "The number of files", 1, MAX_RUNS)
    return flat


def _among(said: Mapping[str, str], columns: pd.Index) -> dict[str, str]:
    return {name: value for name, value in said.items() if name in columns}


def _flatten(sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple | Iterator) and not hasattr(source, "read"):
            yield from _flatten(source)
        elif isinstance(source, str | PathLike) and len(str(source)) < 250 and Path(source).is_dir():
            paths = sorted(Path(source).iterdir())
            yield from (path for path in paths if path.suffix.lower() in _SUFFIXES and not path.name.startswith("."))
        else:
            yield source
