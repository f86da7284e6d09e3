"""A run's steps with their tangents, and many runs overlaid."""

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting import Plot, figure
from chemwidgets.tga.lab_units import PERCENT_PER_MINUTE, celsius
from chemwidgets.tga.measured.characterising import Characterisation
from chemwidgets.tga.measured.surveys import Survey
from chemwidgets.tga.plots.curves import Against, abscissa, joined, plot_against

_LONGEST_NAME = 30


@figure
def step_tangents(result: Characterisation, *, against: Against = "temperature") -> Plot:
    """The mass, with each step's limits and its tangent from onset to end.

    Parameters
    ----------
    result : Characterisation
        Of one run.
    against : {"temperature", "time"}
        What the horizontal axis shows.

    Returns
    -------
    Plot
        In % of the first mass.
    """
    curve, steps = result.curve, result.found_steps
    plot = plot_against(against, "Steps", result.run.wording.of_initial)
    plot.height = 380
    plot.line(abscissa(curve.run, against), 100 * curve.mass, "Measured", width=2.5)
    if steps:
        times = np.array([(each.from_time, each.onset_time, each.end_time, each.to_time) for each in steps])
        x = _places(result, times, against)
        levels = 100 * np.array(
            [[curve.mass_at(each.from_time)] * 2 + [curve.mass_at(each.to_time)] * 2 for each in steps]
        )
        plot.line(joined(list(x)), joined(list(levels)), "Tangents", colour="ink", width=1, dashed=True)

        def tips(*names: str) -> list[str]:
            return [f"{name} of step {number}" for number in range(1, len(steps) + 1) for name in names]

        corners, limits = ((x[:, at].ravel(), levels[:, at].ravel()) for at in ([1, 2], [0, 3]))
        plot.points(*corners, "Onset and end", colour=1, marker="diamond", tips=tips("Onset", "End"))
        plot.points(*limits, "Limits", colour="ink", size=11, tips=tips("First limit", "Last limit")).tagged("limits")
    return plot.captioned(result.caption)


@figure
def step_rates(result: Characterisation, *, against: Against = "temperature") -> Plot:
    """The loss rate (DTG), with each step's peak.

    Parameters
    ----------
    result : Characterisation
        Of one run.
    against : {"temperature", "time"}
        What the horizontal axis shows.

    Returns
    -------
    Plot
        In %/min.
    """
    curve, steps = result.curve, result.found_steps
    plot = plot_against(against, "Rate and peaks", result.run.wording.rate)
    plot.height = 380
    plot.line(abscissa(curve.run, against), PERCENT_PER_MINUTE * curve.rate, "Measured")
    x = _places(result, np.array([each.peak_time for each in steps]), against)
    tips = [f"Step {number}" for number in range(1, len(steps) + 1)]
    plot.points(x, [PERCENT_PER_MINUTE * each.peak_rate for each in steps], "Peaks", colour=1, tips=tips)
    return plot.captioned(result.caption)


@figure
def overlaid_masses(survey: Survey, *, against: Against = "temperature") -> Plot:
    """Every run's mass, with a colour for each sample.

    Parameters
    ----------
    survey : Survey
        Of several runs.
    against : {"temperature", "time"}
        What the horizontal axis shows.

    Returns
    -------
    Plot
        In % of the first mass.
    """
    wording = survey.runs[0].wording
    plot = plot_against(against, f"{wording.signal.capitalize()} of every sample", wording.of_initial)
    return _overlay(plot, survey, [100 * each.curve.mass for each in survey.results], against)


@figure
def overlaid_rates(survey: Survey, *, against: Against = "temperature") -> Plot:
    """Every run's loss rate, with a colour for each sample.

    Parameters
    ----------
    survey : Survey
        Of several runs.
    against : {"temperature", "time"}
        What the horizontal axis shows.

    Returns
    -------
    Plot
        In %/min.
    """
    plot = plot_against(against, "Rate of every sample", survey.runs[0].wording.rate)
    return _overlay(plot, survey, [PERCENT_PER_MINUTE * each.curve.rate for each in survey.results], against)


def _overlay(plot: Plot, survey: Survey, values: list[Floats], against: Against) -> Plot:
    for colour, sample in enumerate(dict.fromkeys(survey.samples)):
        own = [at for at, name in enumerate(survey.samples) if name == sample]
        x = joined([abscissa(survey[at].curve.run, against) for at in own])
        name = (
            sample
            if len(sample) <= _LONGEST_NAME
            else f"{sample[: _LONGEST_NAME // 2]}…{sample[-_LONGEST_NAME // 2 :]}"
        )
        plot.line(x, joined([values[at] for at in own]), name, colour=colour, width=1.5)
    return plot.captioned(survey.caption)


def _places(result: Characterisation, times: Floats, against: Against) -> Floats:
    curve = result.curve
    if against == "time":
        return np.asarray((times - curve.time[0]) / 60)
    return np.asarray(celsius(np.interp(times, curve.time, curve.temperature)))
