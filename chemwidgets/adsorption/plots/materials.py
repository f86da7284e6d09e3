"""A material's pure isotherms, its heat of adsorption, and its merit in a swing."""

from dataclasses import replace

import numpy as np

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.candidates import Composition
from chemwidgets.adsorption.campaign.slices import Section
from chemwidgets.adsorption.campaign.swings import Swing, heats_at
from chemwidgets.adsorption.points import BAR, PRESSURE, mesh
from chemwidgets.adsorption.pure.isotherms import Isotherm
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure

_HEATS = 16
_WIDEST_HEAT = 20.0  # kJ/mol; in full pores the loading hardly moves, and tells nothing of the heat


@figure
def pure_isotherm(isotherm: Isotherm, *, log: bool = True) -> Plot:
    """A pure gas's points at each temperature, with the fitted curves.

    Parameters
    ----------
    isotherm : Isotherm
        From `adsorption.fit_isotherm`.
    log : bool
        Whether both axes are logarithmic.

    Returns
    -------
    Plot
        Uptake against pressure, with a colour for each temperature.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> pure = adsorption.EXAMPLE_MIXTURE.pure([1e2, 1e3, 1e4, 1e5, 3e5, 1e6, 3e6, 1e7])
    >>> adsorption.fit_isotherm(pure["CO2"], "Toth").plot().title
    'Pure CO2'
    """
    plot = Plot(f"Pure {isotherm.gas}", Axis("Pressure (bar)", log=log), Axis(f"Uptake ({isotherm.unit})", log=log))
    for place, (rows, temperature) in enumerate(zip(isotherm.rows, isotherm.temperatures, strict=True)):
        found, at = isotherm.measured[rows], "" if np.isnan(temperature) else f" at {figures(temperature, 4)} K"
        ends = found.points[:, PRESSURE].min(), found.points[:, PRESSURE].max()
        pressures = np.union1d(np.geomspace(*ends, 150), np.linspace(*ends, 100))
        model = isotherm.curves[place].model
        plot.line(
            pressures / BAR, isotherm.uptake(pressures)[place], f"{model[0].upper()}{model[1:]}{at}", colour=place
        )
        plot.points(found.points[:, PRESSURE] / BAR, found.uptakes[:, 0], colour=place, size=6)
    return plot.captioned(Caption(isotherm.name, f"{isotherm.gas} uptake ({isotherm.unit})"))


@figure
def pure(campaign: Campaign, *, log: bool = True) -> PlotGrid:
    """Each of a campaign's pure isotherms.

    Parameters
    ----------
    campaign : Campaign
        One that was given pure isotherms.
    log : bool
        Whether both axes are logarithmic.

    Returns
    -------
    PlotGrid
        A plot for each gas.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> pure = adsorption.EXAMPLE_MIXTURE.pure([1e2, 1e3, 1e4, 1e5, 3e5, 1e6, 3e6, 1e7])
    >>> campaign = adsorption.Campaign(adsorption.grid((1e4, 1e6, 5), 0.5, 300), ["CO2", "CH4"], pure=pure)
    >>> [each.title for each in campaign.plot.pure()]
    ['Pure CO2', 'Pure CH4']
    """
    if not campaign.pure:
        raise InputError("The campaign has no pure isotherms.")
    caption = Caption(listing(each.name for each in campaign.pure.values()), "Uptake of each pure gas")
    return PlotGrid("Pure isotherms", [pure_isotherm(each, log=log) for each in campaign.pure.values()], caption)


@figure
def heat(
    campaign: Campaign, composition: Composition = None, temperature: float | None = None, *, confidence: float = 0.95
) -> Plot:
    """Each gas's isosteric heat against pressure, wherever its interval is narrower than 20 kJ/mol.

    Parameters
    ----------
    campaign : Campaign
        One with results, or every gas's pure isotherms, at two temperatures or more.
    composition, temperature
        As for `isotherms`.
    confidence : float
        That of the intervals, between 0 and 1.

    Returns
    -------
    Plot
        A line in a band for each gas.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example("P-X-T")).run(6)
    >>> campaign.plot.heat(temperature=310).title
    'Heat of adsorption'
    """
    section = Section(campaign, composition, temperature)
    campaign, levels = campaign.copy(), campaign.candidates.levels.pressure
    pressures = levels[np.unique(np.linspace(0, len(levels) - 1, _HEATS).round().astype(int))]
    heats = heats_at(campaign, mesh(pressures, section.mixture[None], section.temperature), confidence)
    plot = Plot("Heat of adsorption", Axis("Pressure (bar)", log=True), Axis("Isosteric heat (kJ/mol)", include=(0,)))
    for colour, gas in enumerate(campaign.species):
        value, low, high = heats[:, colour].T
        if (known := high - low < _WIDEST_HEAT).any():
            plot.band(pressures[known] / BAR, low[known], high[known], colour=colour)
            plot.line(pressures[known] / BAR, value[known], gas, colour=colour)
    held = (*section.held_temperature, *section.held_composition, *campaign.caption.held)
    caption = replace(campaign.caption, response="Isosteric heat (kJ/mol)", held=held)
    left_out = f"Left out where one is wider than {_WIDEST_HEAT:g} kJ/mol"
    return plot.captioned(caption.adding(f"Bands are {percent(confidence)} intervals", left_out))


@figure
def swing(merits: Swing) -> PlotGrid:
    """Working capacity, regenerability and selectivity with their intervals, for one material or several.

    Parameters
    ----------
    merits : Swing
        From `adsorption.swing` or `adsorption.compare_materials`.

    Returns
    -------
    PlotGrid
        A plot for each measure, with a bar for each material.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> merits = adsorption.swing(campaign, {"pressure": 5e5, "composition": 0.5}, pressure="1 bar")
    >>> [each.title for each in merits.plot()]
    ['Working capacity', 'Regenerability', 'Selectivity']
    """
    table = merits.reset_index()
    if "material" not in table:
        table["material"] = merits.caption.data
    plots = []
    for colour, (measure, rows) in enumerate(table[table["measure"] != "uptake"].groupby("measure", sort=False)):
        title, names, at = str(measure).capitalize(), rows["material"].tolist()[::-1], np.arange(len(rows))[::-1]
        plot = Plot(title, f"{title} ({rows['unit'].iloc[0]})", Axis(categories=names), height=130 + 30 * len(names))
        plot.bars(at, rows["value"], horizontal=True, colour=colour)
        plots.append(plot.error_bars(at, rows["low"], rows["high"], horizontal=True))
    return PlotGrid("Swing", plots, merits.caption)
