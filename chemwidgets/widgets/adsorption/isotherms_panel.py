"""Isotherms with their bands, against the results and any truth."""

from collections.abc import Callable

import numpy as np
from ipywidgets import Widget

from chemwidgets.adsorption.campaign import slices
from chemwidgets.adsorption.points import COMPOSITION, PRESSURE, TEMPERATURE, Floats
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import Axis, ChartGrid, Checkbox, Download, Field, Finding, Plot, sidebar


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: [*fields(state), _download(state)]),
        Finding(lambda: _finding(state)),
        ChartGrid(parts.with_model(state, isotherm_plots)),
    )


def fields(state: CampaignState) -> list[Field]:
    return [
        *parts.level_slider(state, COMPOSITION),
        *parts.level_slider(state, TEMPERATURE),
        Checkbox("Logarithmic axes", state.log_axes, state.setter("log_axes")),
    ]


def _download(state: CampaignState) -> Field:
    def make() -> Callable[[Progress], File]:
        campaign = state.shown
        return lambda progress: File("predictions.csv", to_csv(campaign.prediction_table(), progress=progress))

    return Download("Download all predictions", make, disabled=not state.campaign.has_model)


def _finding(state: CampaignState) -> list[str]:
    if not (state.shown.has_model and state.isotherm.in_gap.any()):
        return parts.standing(state)
    levels, gap = state.levels[PRESSURE], state.isotherm.points[state.isotherm.in_gap, PRESSURE]
    low, high = levels[np.searchsorted(levels, gap[0]) + np.array([-1, 0])] / parts.BAR
    return [
        *parts.standing(state),
        f"Nothing on the grid lies between {low:.3g} and {high:.3g} bar. The dashed curve there is a guess "
        "from either side: simulate in that range before you rely on it.",
    ]


def curve(state: CampaignState, title: str, label: str, colour: int, value: Floats, low: Floats, high: Floats) -> Plot:
    """A value along `state.isotherm` in its band, dashed across any gap."""
    bar, in_gap = state.isotherm.points[:, PRESSURE] / parts.BAR, state.isotherm.in_gap
    plot = Plot(title, Axis("Pressure (bar)", log=state.log_axes), Axis(label, log=state.log_axes), height=320)
    plot.band(bar, low, high, "95% band", colour=colour)
    plot.line(bar, np.where(in_gap, np.nan, value), "Model", colour=colour)
    if in_gap.any():
        bridged = np.convolve(in_gap, [1, 1, 1], "same") > 0
        plot.line(bar, np.where(bridged, value, np.nan), "In a gap", colour=colour, dashed=True)
    return plot


def add_truth(plot: Plot, state: CampaignState, truth: Floats) -> Plot:
    known = np.isfinite(truth)
    bar = state.isotherm.points[known, PRESSURE] / parts.BAR
    return plot.points(bar, truth[known], "Truth", colour="muted", size=5) if state.replay else plot


def isotherm_plots(state: CampaignState) -> list[Plot]:
    cut, unit = state.isotherm, state.shown.unit
    results = slices.results_on_isotherm(state.shown, state.shown_composition, state.shown_temperature)
    curves, plots = (cut.belief.uptake, *cut.belief.interval()), []
    for gas, name in enumerate(state.species):
        title = f"{name} isotherm{parts.at_temperature(state)}"
        plot = curve(state, title, f"Uptake ({unit})", gas, *(values[:, gas] for values in curves))
        add_truth(plot, state, cut.truth[:, gas])
        plots.append(
            plot.points(results.points[:, PRESSURE] / parts.BAR, results.uptakes[:, gas], "Sampled", colour="ink")
        )
    return plots
