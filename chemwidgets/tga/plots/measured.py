"""Runs as they were measured."""

from collections.abc import Callable, Iterable

from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting import Plot, figure
from chemwidgets.tga.captions import caption_of, marked
from chemwidgets.tga.lab_units import PERCENT_PER_MINUTE, celsius
from chemwidgets.tga.measured.runs import SMOOTHING, Run, as_runs
from chemwidgets.tga.measured.windows import Window
from chemwidgets.tga.plots.curves import TEMPERATURE, TIME, Against, Numbers, abscissa, legend, plot_against


@figure
def measured_masses(
    runs: Run | Iterable[Run],
    *,
    against: Against = "temperature",
    window: Window | None = None,
    numbers: Numbers = None,
) -> Plot:
    """Each run's mass, as it was measured.

    Parameters
    ----------
    runs : Run or list of Run
        As `read` gives them.
    against : {"temperature", "time"}
        What the horizontal axis shows.
    window : (float, float), optional
        Two temperatures to mark, in K. None marks none.
    numbers : list of int, optional
        The number of each run in the legend, which also sets its colour. By default 1, 2, 3 and so on.

    Returns
    -------
    Plot
        In % of the first mass.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.plots.measured_masses(tga.example()).title
    'Measured mass'
    """
    runs = as_runs(runs)
    plot = plot_against(against, f"Measured {runs[0].wording.signal}", runs[0].wording.of_initial)
    return _overlay(plot, runs, lambda run: 100 * run.mass, against, window, numbers)


@figure
def measured_rates(
    runs: Run | Iterable[Run],
    *,
    against: Against = "temperature",
    window: Window | None = None,
    smoothing: float = SMOOTHING,
    numbers: Numbers = None,
) -> Plot:
    """Each run's loss rate (DTG).

    Parameters
    ----------
    runs : Run or list of Run
        As `read` gives them.
    against : {"temperature", "time"}
        What the horizontal axis shows.
    window : (float, float), optional
        Two temperatures to mark, in K. None marks none.
    smoothing : float
        The span in K over which the measured rate is smoothed.
    numbers : list of int, optional
        The number of each run in the legend, which also sets its colour. By default 1, 2, 3 and so on.

    Returns
    -------
    Plot
        In %/min.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.plots.measured_rates(tga.example(), against="time").title
    'Measured loss rate against time'
    """
    runs = as_runs(runs)
    plot = plot_against(against, "Measured loss rate", runs[0].wording.rate)
    _overlay(plot, runs, lambda run: PERCENT_PER_MINUTE * run.loss_rate(smoothing), against, window, numbers)
    basis = "heat released" if runs[0].is_calorimetric else "initial mass"
    return plot.captioned(plot.caption.holding(f"smoothing = {smoothing:g} K").adding(f"In % of the {basis}"))


@figure
def measured_temperatures(runs: Run | Iterable[Run], *, numbers: Numbers = None) -> Plot:
    """Each run's temperature against time.

    Parameters
    ----------
    runs : Run or list of Run
        As `read` gives them.
    numbers : list of int, optional
        The number of each run in the legend, which also sets its colour. By default 1, 2, 3 and so on.

    Returns
    -------
    Plot
        In °C against minutes.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.plots.measured_temperatures(tga.example()).title
    'Measured temperature'
    """
    plot = Plot("Measured temperature", TIME, TEMPERATURE)
    return _overlay(plot, runs, lambda run: celsius(run.temperature), "time", None, numbers)


def _overlay(
    plot: Plot,
    runs: Run | Iterable[Run],
    values: Callable[[Run], Floats],
    against: Against,
    window: Window | None,
    numbers: Numbers,
) -> Plot:
    runs = as_runs(runs)
    for run, (label, colour) in zip(runs, legend(runs, numbers), strict=True):
        plot.line(abscissa(run, against), values(run), label, colour=colour, width=1.5)
    if window and against == "temperature":
        plot.rule(x=celsius(window[0]), name="Window").rule(x=celsius(window[1]))
    return plot.captioned(marked(caption_of(runs), runs, window))
