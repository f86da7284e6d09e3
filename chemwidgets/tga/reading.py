"""Runs from instrument files: NETZSCH, TA Q series, TRIOS, Mettler, PerkinElmer and plain tables."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from chemwidgets.common.errors import InputError, require_choice, whole_number
from chemwidgets.common.files import File, read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, to_csv
from chemwidgets.tga import checks
from chemwidgets.tga.blocks import parse
from chemwidgets.tga.extraction import OFFERED_UNITS, Extractor, Options
from chemwidgets.tga.runs import MAX_RUNS, Run, as_runs
from chemwidgets.tga.signals import (
    QUANTITIES,
    Quantity,
    find_unit,
    quantity_of,
)

_SUFFIXES = (".csv", ".txt", ".tsv", ".dat", ".asc", ".xlsx", ".gz")


def read(
    *sources: TableSource | Iterable[TableSource],
    time_unit: str | None = None,
    temperature_unit: str | None = None,
    mass_unit: str | None = None,
    columns: Sequence[int] | None = None,
    sample_mass: float | None = None,
    decimal: Literal[".", ","] | None = None,
    progress: Progress = silent,
) -> list[Run]:
    """The runs in files, folders, buffers or DataFrames. One file may hold several.

    Units come from each file. Where one states none, `NeedsChoice` is raised unless the unit is given here.
    `columns` gives the positions, from 0, of time, temperature and mass, for files whose headings do not settle it.
    `sample_mass`, in mg, is needed for a file that holds only the change in mass and does not state it.
    """
    given = dict(zip(QUANTITIES, (time_unit, temperature_unit, mass_unit), strict=True))
    if columns is not None and (len(set(columns)) != 3 or not all(isinstance(at, int) and at >= 0 for at in columns)):
        raise InputError("columns must be the positions, from 0, of time, temperature and mass, such as (0, 1, 2).")
    if decimal is not None:
        require_choice(decimal, (".", ","), "decimal mark")
    options = Options(
        {quantity: _checked_unit(quantity, unit) for quantity, unit in given.items() if unit is not None},
        columns,
        None if sample_mass is None else checks.number(sample_mass, "sample_mass", 1e-6, 1e9, "mg"),
        decimal,
    )
    flat = list(_flatten(sources))
    whole_number(len(flat), "The number of files", 1, MAX_RUNS)
    runs = []
    for done, source in enumerate(flat):
        file = File("The table", to_csv(source)) if isinstance(source, pd.DataFrame) else read_file(source)
        progress(done / len(flat), f"Reading {file.name}")
        runs += Extractor(file.name, parse(file), options).runs()
    return list(as_runs(runs))


def _flatten(sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple | Iterator) and not hasattr(source, "read"):
            yield from _flatten(source)
        elif isinstance(source, str | PathLike) and len(str(source)) < 250 and Path(source).is_dir():
            paths = sorted(Path(source).iterdir())
            yield from (path for path in paths if path.suffix.lower() in _SUFFIXES and not path.name.startswith("."))
        else:
            yield source


def _checked_unit(quantity: Quantity, text: str) -> str:
    unit = find_unit(str(text))
    if unit is None or quantity_of(unit) != quantity:
        raise InputError(f"{text!r} is no unit of {quantity}. Use {' or '.join(OFFERED_UNITS[quantity].values())}.")
    return unit
