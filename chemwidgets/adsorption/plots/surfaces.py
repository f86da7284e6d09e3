"""The model over the grid: maps under the sampled points, and curves against pressure."""

from dataclasses import replace
from typing import Any

import numpy as np

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.slices import Section
from chemwidgets.adsorption.points import BAR, PRESSURE
from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import require_choice
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure

_PRESSURE = "Pressure (bar)"
_MARGIN = 0.035  # so that a point on the edge, where many are chosen, shows whole
_ERROR_SCALE = (0.3, 30.0)  # %, the same for both maps and at every step, so that they can be compared


@figure
def uptake(campaign: Campaign, gas: str | None = None, temperature: float | None = None) -> Plot:
    """A map of one gas's predicted uptake, by default the first's; or its isotherm, if only pressure varies."""
    section, position = Section(campaign, temperature=temperature), _position(campaign, gas)
    if campaign.candidates.can_map:
        return _uptake_map(section, position).captioned(_map_caption(section, position))
    caption = _curve_caption(section, _response(section, position), 0.95)
    return _isotherm(section, position, True, 0.95).captioned(caption)


@figure
def maps(campaign: Campaign, gas: str | None = None, temperature: float | None = None) -> PlotGrid:
    """Maps of one gas's predicted uptake, its uncertainty and, in a replay, its true error; or else `isotherms`."""
    if not campaign.candidates.can_map:
        return isotherms(campaign, temperature=temperature)
    section, position = Section(campaign, temperature=temperature), _position(campaign, gas)
    plane = section.plane
    scale: dict[str, Any] = {"limits": _ERROR_SCALE, "scheme": "heat", "log": True}
    spread, error = (values[:, position].clip(*_ERROR_SCALE) for values in (plane.uncertainty, plane.true_error))
    plots = [
        _uptake_map(section, position),
        _map(section, "Uncertainty (1 σ)", spread, "% of uptake", other_temperatures=True, **scale),
    ]
    if campaign.is_replay:
        plots.append(_map(section, "True error", error, "% of uptake", **scale))
    return PlotGrid("Maps", plots, _map_caption(section, position))


@figure
def isotherms(
    campaign: Campaign,
    composition: float | None = None,
    temperature: float | None = None,
    *,
    log: bool = True,
    confidence: float = 0.95,
) -> PlotGrid:
    """Each gas's uptake against pressure in its band, with the results and any truth."""
    section = Section(campaign, composition, temperature)
    plots = [_isotherm(section, position, log, confidence) for position in range(len(campaign.species))]
    return PlotGrid("Isotherms", plots, _curve_caption(section, section.campaign.caption.response, confidence))


@figure
def selectivity(
    campaign: Campaign,
    composition: float | None = None,
    temperature: float | None = None,
    *,
    log: bool = True,
    confidence: float = 0.95,
) -> PlotGrid:
    """The first gas's selectivity over the second against pressure, and as a map."""
    section, label = Section(campaign, composition, temperature), "Selectivity (mol/mol)"
    of, cut = section.campaign.selectivity_of, section.isotherm
    value, factor = of(cut.points, cut.posterior.uptake), cut.posterior.ratio_interval_factor(confidence)
    name, band = f"{'/'.join(campaign.species)} selectivity", (value / factor, value * factor)
    plots = [_curve(section, name, Axis(label, log=log), 2, value, band, of(cut.points, cut.truth), confidence)]
    caption = _curve_caption(section, f"{name} (mol/mol)", confidence)
    if campaign.candidates.can_map:
        caption = caption.adding("The map spans the grid, and the curve is a cut through it")
        values = of(section.plane.points, section.plane.posterior.uptake)
        plots.append(_map(section, "Selectivity map", values, "mol/mol", log=True))
    return PlotGrid("Selectivity", plots, caption)


def _position(campaign: Campaign, gas: str | None) -> int:
    if gas is None:
        return 0
    require_choice(gas, campaign.species, "gas")
    return campaign.species.index(gas)


def _response(section: Section, gas: int) -> str:
    return f"{section.campaign.species[gas]} uptake ({section.campaign.unit})"


def _caption(section: Section, response: str, held: list[str]) -> Caption:
    caption = section.campaign.caption
    return replace(caption, response=response, held=(*held, *caption.held))


def _map_caption(section: Section, gas: int) -> Caption:
    held = section.held_composition if section.campaign.candidates.maps_temperature else section.held_temperature
    return _caption(section, _response(section, gas), held)


def _curve_caption(section: Section, response: str, confidence: float) -> Caption:
    caption = _caption(section, response, [*section.held_temperature, *section.held_composition])
    return caption.adding(f"A band holds {percent(confidence)} of new simulations")


def _uptake_map(section: Section, gas: int) -> Plot:
    campaign = section.campaign
    return _map(section, f"{campaign.species[gas]} uptake", section.plane.posterior.uptake[:, gas], campaign.unit)


def _map(
    section: Section, title: str, values: Floats, name: str, *, other_temperatures: bool = False, **style: Any
) -> Plot:
    """`values` are at the points of the plane. Points sampled at other temperatures are drawn only on request."""
    campaign, (pressures, others) = section.campaign, section.map_axes
    candidates, sampled = campaign.candidates, campaign.measurements.points
    label = "Temperature (K)" if candidates.maps_temperature else f"{campaign.species[0]} mole fraction"
    across = _map_axis(_PRESSURE, pressures / BAR, log=bool(np.median(pressures) < pressures[-1] / 4))
    plot = Plot(title, across, _map_axis(label, others, log=False), height=280)
    plot.map(pressures / BAR, others, values.reshape(len(pressures), -1).T, name, **style)

    def places(points: Floats) -> tuple[Floats, Floats]:
        return points[:, PRESSURE] / BAR, points[:, candidates.map_axis]

    in_plane = section.in_plane(sampled)
    if other_temperatures and not in_plane.all():
        plot.cloud(*places(sampled[~in_plane]), "At other T")
    plot.points(*places(sampled[in_plane]), "Sampled" if in_plane.any() else "", colour="ink", size=8)
    if pending := campaign.pending_rows:
        plot.points(*places(candidates.points[pending]), "Pending", colour=2, marker="square", size=9)
    upcoming = "Next" if candidates.maps_temperature or len(candidates.levels.temperature) == 1 else "Next, at any T"
    if rows := campaign.next_rows():
        plot.points(*places(candidates.points[rows]), upcoming, colour="bad", marker="diamond", size=11)
    return plot


def _map_axis(label: str, levels: Floats, *, log: bool) -> Axis:
    ends = np.log(levels[[0, -1]]) if log else levels[[0, -1]]
    ends = ends + np.ptp(ends) * np.array([-_MARGIN, _MARGIN])
    low, high = (np.exp(ends) if log else ends).tolist()
    return Axis(label, log=log, limits=(low, high))


def _isotherm(section: Section, gas: int, log: bool, confidence: float) -> Plot:
    campaign, cut, results = section.campaign, section.isotherm, section.results_on_isotherm
    value, low, high, truth = (
        each[:, gas] for each in (cut.posterior.uptake, *cut.posterior.interval(confidence), cut.truth)
    )
    name, axis = campaign.species[gas], Axis(f"Uptake ({campaign.unit})", log=log)
    plot = _curve(section, f"{name} isotherm", axis, gas, value, (low, high), truth, confidence, f"{name} ")
    if not len(results):
        return plot
    return plot.points(results.points[:, PRESSURE] / BAR, results.uptakes[:, gas], "Sampled", colour="ink")


def _curve(
    section: Section,
    title: str,
    axis: Axis,
    colour: int,
    value: Floats,
    band: tuple[Floats, Floats],
    truth: Floats,
    confidence: float,
    whose: str = "",
) -> Plot:
    """A value along the isotherm in its band, dashed across any gap."""
    bar, in_gap = section.isotherm.points[:, PRESSURE] / BAR, section.isotherm.in_gap
    plot = Plot(" at ".join([title, *section.held_temperature]), Axis(_PRESSURE, log=axis.log), axis, height=320)
    plot.band(bar, *band, f"{whose}{percent(confidence)} band", colour=colour)
    plot.line(bar, np.where(in_gap, np.nan, value), f"{whose}model" if whose else "Model", colour=colour)
    if in_gap.any():
        bridged = np.convolve(in_gap, [1, 1, 1], "same") > 0
        plot.line(bar, np.where(bridged, value, np.nan), "In a gap", colour="muted", dashed=True)
    known = np.isfinite(truth)
    return plot.points(bar[known], truth[known], "Truth", colour="muted", size=5) if known.any() else plot
