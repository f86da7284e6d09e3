"""Subtracting a run of the empty crucible, which holds the buoyancy and the drift of the balance."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import read_file
from chemwidgets.common.formatting import figures
from chemwidgets.common.units import convert
from chemwidgets.tga.io.headings import WHOLE
from chemwidgets.tga.io.reading import list_sources, read_source
from chemwidgets.tga.measured.runs import Run, as_runs

_SAME_PROGRAMME = 10.0  # K
_SAME_RATE = 0.15
_LARGEST_BLANK = 0.25  # of the sample's mass


def read_blank(*sources: Any, **keywords: Any) -> list[Run]:
    """Read runs of the empty crucible, whose mass may start at or below 0.

    Parameters
    ----------
    *sources, **keywords
        As for `read`.

    Returns
    -------
    list of Run
        Each is counted from a nominal first mass, which `subtract_blank` takes off again.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> len(tga.read_blank(b"Time (s),Temperature (K),Mass (mg)\\n0,300,0\\n60,310,0.01\\n120,320,0.02"))
    1
    """
    contents = (each if hasattr(each, "columns") else read_file(each) for each in list_sources(sources))
    return [run for content in contents for run in read_source(content, **keywords, is_blank=True)]


def subtract_blank(runs: Run | Iterable[Run], blank: Any) -> Any:
    """Take the change in mass of an empty crucible off each run.

    A blank of the same programme is matched by time. Otherwise it is matched by temperature, if it heats as fast.

    Parameters
    ----------
    runs : Run or list of Run
        With masses in mg, or in % with the sample's mass in the file's header.
    blank : file, table, Run or list of them
        Of several, each run takes the one that is nearest in heating rate.

    Returns
    -------
    Run or list of Run
        As `runs` was given.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> run = tga.Run([0, 60, 120], [300, 310, 320], [10, 10.01, 9.02], mass_unit="mg")
    >>> blank = b"Time (s),Temperature (K),Mass (mg)\\n0,300,0\\n60,310,0.01\\n120,320,0.02"
    >>> tga.subtract_blank(run, blank).mass.round(6).tolist()
    [1.0, 1.0, 0.9]
    """
    given = list(blank) if isinstance(blank, list | tuple) else [blank]
    blanks = as_runs(given if all(isinstance(each, Run) for each in given) else read_blank(given))
    corrected = [_corrected(run, blanks) for run in as_runs(runs)]
    return corrected[0] if isinstance(runs, Run) else corrected


def _corrected(run: Run, blanks: Sequence[Run]) -> Run:
    blank = min(blanks, key=lambda each: abs(each.heating_rate - run.heating_rate))
    change = _along(run, blank) * _milligrams(blank) / _milligrams(run)
    change -= change[0]
    if (size := np.abs(change).max()) > _LARGEST_BLANK:
        raise InputError(f"{blank.name} changes by {size:.0%} of the mass of {run.name}, so it is no empty crucible.")
    note = f"The blank {blank.name} was subtracted, which moved the mass by up to {size:.2%}."
    return replace(run, mass=run.mass - change, notes=(*run.notes, note))


def _along(run: Run, blank: Run) -> Floats:
    """The blank's mass at each of the run's samples."""
    ours, theirs = run.time - run.time[0], blank.time - blank.time[0]
    apart = np.abs(np.interp(ours, theirs, blank.temperature) - run.temperature)
    if np.quantile(apart, 0.98) < _SAME_PROGRAMME and theirs[-1] > 0.95 * ours[-1]:
        return np.asarray(np.interp(ours, theirs, blank.mass))
    if abs(blank.heating_rate - run.heating_rate) > _SAME_RATE * run.heating_rate:
        raise InputError(
            f"{run.name} heats at {figures(run.heating_rate)} K/min, and the blank at {figures(blank.heating_rate)}. "
            "Buoyancy depends on the rate, so give a blank for each."
        )
    heating = slice(blank.temperature.argmax() + 1)
    reached = np.maximum.accumulate(blank.temperature[heating])
    if reached[0] > run.temperature.min() + _SAME_PROGRAMME or reached[-1] < run.temperature.max() - _SAME_PROGRAMME:
        raise InputError(f"The blank {blank.name} does not cover the temperatures of {run.name}.")
    return np.asarray(np.interp(run.temperature, reached, blank.mass[heating]))


def _milligrams(run: Run) -> float:
    """Its first mass."""
    if run.is_calorimetric:
        raise InputError(f"{run.name} measures heat release, so it has no blank to subtract.")
    if run.mass_unit not in WHOLE:
        return float(convert(run.first_mass or 1.0, run.mass_unit or "mg", "mg"))
    if not run.sample_mass:
        raise InputError(f"A blank is subtracted in mg, but {run.name} gives only shares of its mass. Export it in mg.")
    return run.sample_mass * (run.first_mass or 1.0) / WHOLE[run.mass_unit]
