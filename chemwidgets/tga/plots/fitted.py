"""A fit beside its runs, and its forecasts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import whole_number
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.tga.fitting.forecasts import Forecast
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.lab_units import PERCENT_PER_MINUTE, celsius
from chemwidgets.tga.measured.runs import SMOOTHING
from chemwidgets.tga.plots.curves import TEMPERATURE, TIME, Against, Numbers, abscissa, joined, legend, plot_against

_POINTS_DRAWN = 200  # of each run


@figure
def masses(fit: Fit, *, against: Against = "temperature", numbers: Numbers = None) -> Plot:
    """The measured and the fitted mass of every run.

    Parameters
    ----------
    fit : Fit
        As `tga.fit` gives it.
    against : {"temperature", "time"}
        What the horizontal axis shows.
    numbers : list of int, optional
        The number of each run in the legend, which also sets its colour. By default 1, 2, 3 and so on.

    Returns
    -------
    Plot
        In % of the dry mass.
    """
    plot, xs, fitted = plot_against(against, f"Measured and fitted {fit.wording.signal}", fit.wording.of_dry), [], []
    for (label, colour), x, mass, residual in _curves(fit, against, numbers):
        plot.line(x, mass, label, colour=colour, width=2.5)
        xs.append(x)
        fitted.append(mass - residual)
    return plot.line(joined(xs), joined(fitted), "Fit", colour="ink", width=1, dashed=True).captioned(fit.caption)


@figure
def components(
    fit: Fit, run: int = 0, *, against: Against = "temperature", smoothing: float = SMOOTHING, numbers: Numbers = None
) -> Plot:
    """Each component's loss rate in one run, under the measured rate.

    Parameters
    ----------
    fit : Fit
        As `tga.fit` gives it.
    run : int
        The position of the run in `fit.runs`, from 0.
    against : {"temperature", "time"}
        What the horizontal axis shows.
    smoothing : float
        The span in K over which the measured rate is smoothed.
    numbers : list of int, optional
        The number of each run in the legend, which also sets its colour. By default 1, 2, 3 and so on.

    Returns
    -------
    Plot
        In %/min.
    """
    run = whole_number(run, "The position of the run", 0, len(fit.runs) - 1)
    stretch, (label, _) = fit.stretches[run], list(legend(fit.runs, numbers))[run]
    plot = plot_against(against, f"Components in run {label}", stretch.run.wording.rate)
    x, curves = abscissa(stretch.run, against), fit.curves(stretch.run)
    drawn = slice(stretch.first, stretch.stop, len(stretch.time) // (2 * _POINTS_DRAWN) + 1)
    for at, rate in enumerate(curves.rates):
        plot.band(x[drawn], 0, PERCENT_PER_MINUTE * rate[drawn], f"Component {at + 1}", colour=at, opacity=0.35)
    measured = PERCENT_PER_MINUTE * stretch.run.loss_rate(smoothing)[stretch.samples] / stretch.dry_mass
    plot.line(x[stretch.samples], measured, "Measured", colour="muted", width=2.5)
    plot.line(x[drawn], PERCENT_PER_MINUTE * curves.rate[drawn], "Fit", colour="ink", width=1, dashed=True)
    return plot.captioned(fit.caption.adding(f"The measured rate is smoothed over {smoothing:g} K"))


@figure
def residuals(fit: Fit, *, against: Against = "temperature", numbers: Numbers = None) -> Plot:
    """Measured less fitted mass along every run. A wave that all runs share is the model's fault.

    Parameters
    ----------
    fit : Fit
        As `tga.fit` gives it.
    against : {"temperature", "time"}
        What the horizontal axis shows.
    numbers : list of int, optional
        The number of each run in the legend, which also sets its colour. By default 1, 2, 3 and so on.

    Returns
    -------
    Plot
        In % of the dry mass.
    """
    plot = plot_against(against, "Residuals", f"Measured − fitted (% of {fit.wording.whole})")
    for (label, colour), x, _, residual in _curves(fit, against, numbers):
        plot.line(x, residual, label, colour=colour, width=1.2)
    return plot.rule(y=0).captioned(fit.caption)


@figure
def selection(fit: Fit) -> Plot:
    """The error of each number of components that was tried, on fitted and on left-out runs.

    Parameters
    ----------
    fit : Fit
        As `tga.fit` gives it.

    Returns
    -------
    Plot
        In % of the dry mass.
    """
    x, y = Axis("Number of components", whole=True), Axis(f"RMSE (% of {fit.wording.whole})", include=(0,))
    plot = Plot("Error by number of components", x, y)
    for colour, (column, name) in enumerate({"rmse": "Fitted runs", "held_out_rmse": "Heating rate left out"}.items()):
        if len(errors := 100 * fit.selection[column].dropna()):
            plot.line(errors.index, errors, colour=colour).points(errors.index, errors, name, colour=colour)
    return plot.captioned(replace(fit, is_adjusted=False).caption)


@figure
def forecast_mass(forecast: Forecast) -> Plot:
    """The predicted mass against time, with its confidence band and the model-free forecast.

    Parameters
    ----------
    forecast : Forecast
        As `Fit.forecast` gives it.

    Returns
    -------
    Plot
        In % of the dry mass.
    """
    plot = Plot(f"Predicted {forecast.wording.signal}", TIME, Axis(forecast.caption.response, include=(100,)))
    time, mass, low, high, check = forecast.arrays("time", "mass", "low", "high", "model_free")
    if np.isfinite(low).any():
        plot.band(time / 60, 100 * low, 100 * high, f"{percent(forecast.confidence)} confidence interval")
    if np.isfinite(check).any():
        plot.line(time / 60, 100 * check, "Model-free", colour=1, width=1.5, dashed=True)
    return plot.line(time / 60, 100 * mass, "Prediction").captioned(forecast.caption)


@figure
def forecast_temperature(forecast: Forecast) -> Plot:
    """The programme that a forecast follows.

    Parameters
    ----------
    forecast : Forecast
        As `Fit.forecast` gives it.

    Returns
    -------
    Plot
        In °C against minutes.
    """
    plot = Plot("Temperature programme", TIME, TEMPERATURE).captioned(replace(forecast.caption, response=""))
    time, kelvin = forecast.arrays("time", "temperature")
    corners = np.r_[True, ~np.isclose(np.diff(time, 2), 0) | ~np.isclose(np.diff(kelvin, 2), 0), True]
    return plot.line(time[corners] / 60, celsius(kelvin[corners]), "Programme", colour=1)


def _curves(fit: Fit, against: Against, numbers: Numbers) -> Iterator[tuple[tuple[str, int], Floats, Floats, Floats]]:
    """For each run: its label and colour, the abscissa, and the measured mass and residual in %."""
    for key, stretch, residual in zip(legend(fit.runs, numbers), fit.stretches, fit.residuals, strict=True):
        drawn = slice(None, None, len(residual) // _POINTS_DRAWN + 1)
        x = abscissa(stretch.run, against)[stretch.samples]
        yield key, x[drawn], 100 * stretch.mass[drawn], 100 * residual[drawn]
