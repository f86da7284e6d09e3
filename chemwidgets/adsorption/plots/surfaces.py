"""The model over the grid: maps under the sampled points, and curves against pressure."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.candidates import Composition
from chemwidgets.adsorption.campaign.slices import Section
from chemwidgets.adsorption.plots.triangles import triangle, triangle_places
from chemwidgets.adsorption.points import BAR, PRESSURE
from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import listing, require_choice
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure

_PRESSURE = "Pressure (bar)"
_MARGIN = 0.035  # so that a point on the edge, where many are chosen, shows whole
_ERROR_SCALE = (0.3, 30.0)  # %, the same for both maps and at every step, so that they can be compared


@figure
def uptake(
    campaign: Campaign,
    gas: str | None = None,
    temperature: float | None = None,
    *,
    pressure: float | None = None,
    composition: Composition = None,
) -> Plot:
    """A map of one gas's predicted uptake, by default the first's; or its isotherm, if only pressure varies.

    Parameters
    ----------
    campaign : Campaign
        One that has a model. `campaign.plot` fills this in.
    gas, temperature, pressure, composition
        As for `maps`.

    Returns
    -------
    Plot
        The uptake in colour, under the points that were sampled.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> campaign.plot.uptake("CH4").title
    'CH4 uptake'
    """
    section, position = Section(campaign, composition, temperature, pressure), _position(campaign, gas)
    if campaign.candidates.can_map:
        return _uptake_map(section, position).captioned(_map_caption(section, position))
    caption = _curve_caption(section, _response(section, position), 0.95)
    return _isotherm(section, position, True, 0.95).captioned(caption)


@figure
def maps(
    campaign: Campaign,
    gas: str | None = None,
    temperature: float | None = None,
    *,
    pressure: float | None = None,
    composition: Composition = None,
) -> PlotGrid:
    """Maps of one gas's predicted uptake, its uncertainty and, in a replay, its true error.

    With three gases they are triangles at one pressure, and a fourth gas is held as in `composition`. A gas whose
    fraction stays below 0.1 is multiplied there by a power of ten. If only pressure varies, this gives `isotherms`.

    Parameters
    ----------
    campaign : Campaign
        One that has a model. `campaign.plot` fills this in.
    gas : str, optional
        By default the first.
    temperature : float, optional
        In K. The grid's nearest is drawn, and by default its middle one.
    pressure : float, optional
        In Pa, for the triangle that maps three gases or more. It is matched to the grid likewise.
    composition : float, sequence or mapping, optional
        The first gas's mole fraction, or several gases' in order or by name. It is matched to the grid likewise.

    Returns
    -------
    PlotGrid
        Two or three maps.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> [each.title for each in campaign.plot.maps("CO2")]
    ['CO2 uptake', 'Uncertainty (1 σ)', 'True error']
    """
    if not campaign.candidates.can_map:
        return isotherms(campaign, temperature=temperature)
    section, position = Section(campaign, composition, temperature, pressure), _position(campaign, gas)
    plane = section.plane
    scale: dict[str, Any] = {"limits": _ERROR_SCALE, "scheme": "heat", "log": True}
    spread, error = (values[:, position].clip(*_ERROR_SCALE) for values in (plane.uncertainty, section.true_error))
    plots = [
        _uptake_map(section, position),
        _map(section, "Uncertainty (1 σ)", spread, "% of uptake", elsewhere=True, **scale),
    ]
    if campaign.is_replay:
        plots.append(_map(section, "True error", error, "% of uptake", **scale))
    return PlotGrid("Maps", plots, _map_caption(section, position))


@figure
def isotherms(
    campaign: Campaign,
    composition: Composition = None,
    temperature: float | None = None,
    *,
    log: bool = True,
    confidence: float = 0.95,
) -> PlotGrid:
    """Each gas's uptake against pressure in its band, with the results and any truth.

    Parameters
    ----------
    campaign : Campaign
        One that has a model. `campaign.plot` fills this in.
    composition : float, sequence or mapping, optional
        The first gas's mole fraction, or several gases' in order or by name. The grid's nearest is drawn, and by
        default its middle one.
    temperature : float, optional
        In K, matched to the grid likewise.
    log : bool
        Whether both axes are logarithmic.
    confidence : float
        The share of new simulations that a band should hold, between 0 and 1.

    Returns
    -------
    PlotGrid
        A plot for each gas. A curve is dashed where it crosses a gap.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> [each.title for each in campaign.plot.isotherms(composition=0.15)]
    ['CO2 isotherm at 300 K', 'CH4 isotherm at 300 K']
    """
    section = Section(campaign, composition, temperature)
    plots = [_isotherm(section, position, log, confidence) for position in range(len(campaign.species))]
    return PlotGrid("Isotherms", plots, _curve_caption(section, section.campaign.caption.response, confidence))


@figure
def selectivity(
    campaign: Campaign,
    composition: Composition = None,
    temperature: float | None = None,
    *,
    of: str | None = None,
    over: str | None = None,
    pressure: float | None = None,
    log: bool = True,
    confidence: float = 0.95,
) -> PlotGrid:
    """The selectivity of one gas over another, by default of the first two, against pressure and as a map.

    Parameters
    ----------
    campaign : Campaign
        One that has a model. `campaign.plot` fills this in.
    composition, temperature
        As for `isotherms`.
    of, over : str, optional
        The two gases.
    pressure : float, optional
        In Pa, as for `maps`.
    log : bool
        Whether both axes are logarithmic.
    confidence : float
        The share of new simulations that a band should hold, between 0 and 1.

    Returns
    -------
    PlotGrid
        The curve and, if the grid has two dimensions or more, the map.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> [each.title for each in campaign.plot.selectivity(of="CH4")]
    ['CH4/CO2 selectivity at 300 K', 'Selectivity map']
    """
    section, label = Section(campaign, composition, temperature, pressure), "Selectivity (mol/mol)"
    pair, cut = campaign.pair(of, over), section.isotherm
    ratio = partial(section.campaign.selectivity_of, pair=pair)
    value, factor = ratio(cut.points, cut.posterior.uptake), cut.posterior.ratio_interval_factor(pair, confidence)
    name, band = f"{'/'.join(campaign.species[gas] for gas in pair)} selectivity", (value / factor, value * factor)
    plots = [_curve(section, name, Axis(label, log=log), 2, value, band, ratio(cut.points, cut.truth), confidence)]
    caption = _curve_caption(section, f"{name} (mol/mol)", confidence)
    if campaign.candidates.can_map:
        spans = f"is at {listing(section.held_on_map)}" if campaign.candidates.maps_triangle else "spans the grid"
        caption = caption.adding(f"The map {spans}, and the curve is a cut along pressure")
        values = ratio(section.plane.points, section.plane.posterior.uptake)
        plots.append(_map(section, "Selectivity map", values, "mol/mol", log=True))
    return PlotGrid("Selectivity", plots, caption)


def conditions_at(campaign: Campaign, across: float, up: float, **section: Any) -> pd.DataFrame:
    """The conditions at a place on a map that was drawn for this `composition`, `temperature` and `pressure`."""
    return Section(campaign, **section).conditions_at(across, up)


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
    caption = _caption(section, _response(section, gas), section.held_on_map)
    lines = ["A corner is a pure gas, and lines are 0.2 apart in mole fraction"]
    lines += ["A trace gas's fraction is multiplied as its corner says"] * bool((section.magnification > 1).any())
    return caption.adding(*lines * section.campaign.candidates.maps_triangle)


def _curve_caption(section: Section, response: str, confidence: float) -> Caption:
    caption = _caption(section, response, [*section.held_temperature, *section.held_composition])
    return caption.adding(f"A band holds {percent(confidence)} of new simulations")


def _uptake_map(section: Section, gas: int) -> Plot:
    campaign = section.campaign
    return _map(section, f"{campaign.species[gas]} uptake", section.plane.posterior.uptake[:, gas], campaign.unit)


def _map(section: Section, title: str, values: Floats, name: str, *, elsewhere: bool = False, **style: Any) -> Plot:
    """`values` are at the points of the plane. Points that were sampled off it are drawn only on request."""
    campaign = section.campaign
    candidates, sampled = campaign.candidates, campaign.measurements.points
    if candidates.maps_triangle:
        plot, off = (
            triangle(section, title, values, name, **style),
            "P" + " or T" * bool(np.ptp(candidates.levels.temperature) > 0),
        )
    else:
        plot, off = _rectangle(section, title, values, name, **style), "T"

    def places(points: Floats) -> tuple[Floats, Floats]:
        if candidates.maps_triangle:
            return triangle_places(section, points)
        return points[:, PRESSURE] / BAR, points[:, candidates.map_axis]

    in_plane = section.in_plane(sampled)
    if candidates.maps_triangle and not in_plane.all():  # few points share any one pressure
        plot.points(*places(sampled[~in_plane]), f"At other {off}", colour="muted", size=6)
    elif elsewhere and not in_plane.all():
        plot.cloud(*places(sampled[~in_plane]), f"At other {off}")
    plot.points(*places(sampled[in_plane]), "Sampled" if in_plane.any() else "", colour="ink", size=8)
    pending = candidates.points[campaign.pending_rows]
    if len(pending := pending[section.in_plane(pending)]):
        plot.points(*places(pending), "Pending", colour=2, marker="square", size=9)
    if len(upcoming := candidates.points[campaign.next_rows()]):
        label = "Next" if section.in_plane(upcoming).all() else f"Next, at other {off}"
        plot.points(*places(upcoming), label, colour="bad", marker="diamond", size=11)
    return plot


def _rectangle(section: Section, title: str, values: Floats, name: str, **style: Any) -> Plot:
    campaign, (pressures, others) = section.campaign, section.map_axes
    label = "Temperature (K)" if campaign.candidates.maps_temperature else f"{campaign.species[0]} mole fraction"
    across = _map_axis(_PRESSURE, pressures / BAR, log=bool(np.median(pressures) < pressures[-1] / 4))
    plot = Plot(title, across, _map_axis(label, others, log=False), height=280)
    return plot.map(pressures / BAR, others, values.reshape(len(pressures), -1).T, name, **style)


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
