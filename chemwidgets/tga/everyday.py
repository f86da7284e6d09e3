"""`characterise`: from runs or files to their everyday evaluation."""

from collections.abc import Iterable, Sequence
from typing import Any

from chemwidgets.common.errors import InputError
from chemwidgets.tga import checks
from chemwidgets.tga.io.reading import read
from chemwidgets.tga.measured.characterising import Characterisation, Limits, characterise_run
from chemwidgets.tga.measured.runs import SMOOTHING, Run, as_runs
from chemwidgets.tga.measured.surveys import Survey


def characterise(
    runs: Any,
    *,
    limits: Limits | None = None,
    time_limits: Limits | None = None,
    smoothing: float = SMOOTHING,
    residue_at: Iterable[float] = (),
    samples: Sequence[str] | str | None = None,
) -> Any:
    """Evaluate runs as an instrument's own software does, with no kinetics.

    Parameters
    ----------
    runs : Run, list of Run, or what `read` takes
        Such as a file or a folder of samples.
    limits, time_limits : list of (float, float), optional
        The start and the end of each step: in K on first heating, or in s on the run's own clock. By default, steps
        meet at the lowest loss rate between their peaks.
    smoothing : float
        Of the rate by which steps are found, in K.
    residue_at : list of float
        Temperatures in K, for which the table of several runs gives the residue too.
    samples : list of str, or str, optional
        The sample that each run is of, or that all are of. By default, replicates are told by their names.

    Returns
    -------
    Characterisation or Survey
        The first for one run, and the second for several.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> found = tga.characterise(tga.example([10]), limits=[(420, 900)])
    >>> print(f"{found.steps.loc[1, 'loss']:.2f}")
    0.77
    """
    given = list(runs) if isinstance(runs, list | tuple) else [runs]
    every = as_runs(given if all(isinstance(each, Run) for each in given) else read(given))
    results = [characterise_run(run, smoothing, limits, time_limits) for run in every]
    return results[0] if len(results) == 1 else survey(results, residue_at=residue_at, samples=samples)


def survey(
    results: Iterable[Characterisation], *, residue_at: Iterable[float] = (), samples: Sequence[str] | str | None = None
) -> Survey:
    """Gather evaluations, each of which may have limits of its own, into one table.

    Parameters
    ----------
    results : list of Characterisation
        One for each run.
    residue_at : list of float
        Temperatures in K, at which the table gives the residue too.
    samples : list of str, or str, optional
        The sample that each run is of, or that all are of. By default, replicates are told by their names.

    Returns
    -------
    Survey
        With `table`, `means`, `spreads` and `plot`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> len(tga.survey(tga.characterise(run) for run in tga.example()).table)
    4
    """
    results = tuple(results)
    if not results or not all(isinstance(each, Characterisation) for each in results):
        raise InputError("Give one or more results of tga.characterise, each of one run.")
    names = (
        None if samples is None else (samples,) * len(results) if isinstance(samples, str) else tuple(map(str, samples))
    )
    if names is not None and len(names) != len(results):
        raise InputError(f"Name a sample for each of the {len(results)} runs, not for {len(names)}.")
    temperatures = residue_at if isinstance(residue_at, Iterable) else [residue_at]
    return Survey(results, tuple(checks.kelvin(each, "The temperature of a residue") for each in temperatures), names)
