"""What the figures show, in sentences."""

import numpy as np

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.comparisons import KernelRanking, Race, points_to_reach
from chemwidgets.adsorption.campaign.slices import Section
from chemwidgets.adsorption.points import BAR, PRESSURE
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures


def extent(campaign: Campaign) -> str:
    """The grid, as in '600 candidates at 25 pressures (0.01 to 50 bar) and ...'."""
    pressures, fractions, temperatures = campaign.candidates.levels

    def span(values: Floats, noun: str, unit: str) -> str:
        ends = " to ".join(dict.fromkeys(figures(value, 4) for value in values[[0, -1]]))
        return f"{len(values)} {noun}{'s' * (len(values) > 1)} ({ends}{unit})"

    spans = [span(pressures / BAR, "pressure", " bar"), span(fractions, f"{campaign.species[0]} fraction", "")]
    spans += [] if np.isnan(temperatures[0]) else [span(temperatures, "temperature", " K")]
    return f"{len(campaign.candidates):,} candidates at {listing(spans)}"


def next_point(campaign: Campaign) -> list[str]:
    """Where the next point is, if one is left."""
    levels, sentences = campaign.candidates.levels, []
    for pressure, fraction, temperature in campaign.candidates.points[campaign.next_rows()]:
        conditions = [f"{figures(pressure / BAR)} bar"]
        conditions += [f"a {campaign.species[0]} fraction of {figures(fraction)}"] * (len(levels.composition) > 1)
        conditions += [f"{figures(temperature, 4)} K"] * (len(levels.temperature) > 1)
        sentences.append(f"The next point is at {listing(conditions)}.")
    return sentences


def gap(campaign: Campaign, composition: float | None = None, temperature: float | None = None) -> list[str]:
    """A warning, if the isotherm crosses a range of pressure that the grid leaves out."""
    cut, levels = Section(campaign, composition, temperature).isotherm, campaign.candidates.levels.pressure
    if not cut.in_gap.any():
        return []
    low, high = levels[np.searchsorted(levels, cut.points[cut.in_gap, PRESSURE][0]) + np.array([-1, 0])] / BAR
    return [
        f"Nothing on the grid lies between {figures(low)} and {figures(high)} bar. The dashed curve there is a guess "
        "from either side: simulate in that range before you rely on it."
    ]


def selectivity(campaign: Campaign, composition: float | None = None, temperature: float | None = None) -> str:
    """Where selectivity peaks along an isotherm. An `InputError` says why it cannot be had."""
    section = Section(campaign, composition, temperature)
    cut = section.isotherm
    values, pressures = campaign.selectivity_of(cut.points, cut.posterior.uptake), cut.points[:, PRESSURE]
    if not np.isfinite(values).any():
        raise InputError("Selectivity needs both gases to be present and to adsorb.")
    best = int(np.nanargmax(np.where(np.isin(pressures, campaign.candidates.levels.pressure), values, 0)))
    first, second = campaign.species
    where = " at ".join([f"At a {first} mole fraction of {figures(section.composition)}", *section.held_temperature])
    return (
        f"{where}, the selectivity for {first} over {second} peaks at {figures(values[best])}, "
        f"at {figures(pressures[best] / BAR)} bar."
    )


def race(histories: Race, target: float = 5.0) -> list[str]:
    """For each protocol, the points that it needs to stay within `target` (%)."""
    lines, goal = [], f"within {figures(target)}%"
    for protocol, history in histories.groupby("protocol", sort=False):
        needed, last = points_to_reach(history, target), history.iloc[-1]
        reach = f"not yet {goal}" if np.isnan(needed) else f"{goal} from {needed:.0f} points on"
        lines.append(
            f"{str(protocol).capitalize()}: {reach}, and at {last['worst_mre']:.1f}% with {last['n_points']} points."
        )
    return lines


def kernels(ranking: KernelRanking) -> str:
    """The best kernel and the worst."""
    best, worst = ranking.iloc[0], ranking.iloc[-1]
    return (
        f"With {best['n_points']:.0f} points, {best.name} is the best of {len(ranking)} kernels, with a mean MRE of "
        f"{best['mean_mre']:.1f}%. The worst is {worst.name}, with {worst['mean_mre']:.1f}%."
    )
