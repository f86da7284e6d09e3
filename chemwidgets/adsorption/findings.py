"""What the figures show, in sentences."""

import numpy as np

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.candidates import Composition
from chemwidgets.adsorption.campaign.comparisons import KernelRanking, Race, points_to_reach
from chemwidgets.adsorption.campaign.slices import Section
from chemwidgets.adsorption.campaign.swings import Swing
from chemwidgets.adsorption.points import BAR, PRESSURE, TEMPERATURE, mole_fractions
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures

_SURE_WITHIN = 1.5  # the factor either way of an interval that a headline may rest on


def extent(campaign: Campaign) -> str:
    """The grid, as in '600 candidates at 25 pressures (0.01 to 50 bar) and ...'."""
    pressures, fractions, temperatures = campaign.candidates.levels

    def span(values: Floats, noun: str, unit: str) -> str:
        ends = " to ".join(dict.fromkeys(figures(value, 4) for value in values[[0, -1]]))
        return f"{len(values)} {noun}{'s' * (len(values) > 1)} ({ends}{unit})"

    spans = [span(pressures / BAR, "pressure", " bar"), span(fractions, f"{campaign.species[0]} fraction", "")]
    if len(campaign.species) > 2:
        spans[1] = f"{len(mixtures := campaign.candidates.mixtures)} composition{'s' * (len(mixtures) > 1)}"
    elif campaign.candidates.mixtures[:, 0].min() == 1:
        del spans[1]
    spans += [] if np.isnan(temperatures[0]) else [span(temperatures, "temperature", " K")]
    return f"{len(campaign.candidates):,} candidates at {listing(spans)}"


def start(campaign: Campaign) -> list[str]:
    """That the points are still the protocol's start, while they are."""
    if campaign.protocol == "random" or not campaign.n_starting or campaign.n_points > campaign.n_starting:
        return []
    return [f"The first {campaign.n_starting} points are a start, spread over the grid. The model chooses the rest."]


def next_point(campaign: Campaign) -> list[str]:
    """Where the next point is, if one is needed."""
    if campaign.reason_to_stop or not (rows := campaign.next_rows()):
        return []
    candidates, species, point = campaign.candidates, campaign.species, campaign.candidates.points[rows]
    shares = zip(species[: max(len(species) - 1, 1)], mole_fractions(point)[0], strict=False)
    conditions = [f"{figures(point[0, PRESSURE] / BAR)} bar"]
    conditions += [f"a {gas} fraction of {figures(share)}" for gas, share in shares] * (len(candidates.mixtures) > 1)
    conditions += [f"{figures(point[0, TEMPERATURE], 4)} K"] * (len(candidates.levels.temperature) > 1)
    return [f"The next point is at {listing(conditions)}."]


def steps(campaign: Campaign, composition: Composition = None, temperature: float | None = None) -> list[str]:
    """Where the isotherm has steps, if it has."""
    pressures = campaign.step_pressures(Section(campaign, composition, temperature).isotherm.points[0]) / BAR
    noun = "a step" if len(pressures) == 1 else "steps"
    return [f"The isotherm has {noun} near {listing(figures(each, 2) for each in pressures)} bar."] * bool(
        len(pressures)
    )


def gap(campaign: Campaign, composition: Composition = None, temperature: float | None = None) -> list[str]:
    """A warning, if the isotherm crosses a range of pressure that the grid leaves out."""
    cut, levels = Section(campaign, composition, temperature).isotherm, campaign.candidates.levels.pressure
    if not cut.in_gap.any():
        return []
    if campaign.rests_on_pure:
        first = figures(cut.points[cut.in_gap, PRESSURE][0] / BAR)
        return [
            f"From {first} bar, the dashed curve needs a pure isotherm beyond its points. Simulate to be sure of it."
        ]
    low, high = levels[np.searchsorted(levels, cut.points[cut.in_gap, PRESSURE][0]) + np.array([-1, 0])] / BAR
    return [
        f"Nothing on the grid lies between {figures(low)} and {figures(high)} bar. The dashed curve there is a guess "
        "from either side: simulate in that range before you rely on it."
    ]


def selectivity(
    campaign: Campaign,
    composition: Composition = None,
    temperature: float | None = None,
    *,
    of: str | None = None,
    over: str | None = None,
) -> str:
    """The highest selectivity along an isotherm that the model is sure of. An `InputError` says why there is none."""
    section, pair = Section(campaign, composition, temperature), campaign.pair(of, over)
    cut = section.isotherm
    values, pressures = campaign.selectivity_of(cut.points, cut.posterior.uptake, pair), cut.points[:, PRESSURE]
    if not np.isfinite(values).any():
        raise InputError("Selectivity needs both gases to be present and to adsorb.")
    factors = cut.posterior.ratio_interval_factor(pair)
    on_grid = np.isin(pressures, campaign.candidates.levels.pressure) & np.isfinite(values)
    first, second = (campaign.species[gas] for gas in pair)
    held = listing([*section.held_temperature, *section.held_composition])
    subject = f"At {held}, the selectivity for {first} over {second}"
    if not (sure := on_grid & (factors <= _SURE_WITHIN)).any():
        return f"{subject} is not yet known to within a factor of {_SURE_WITHIN:g} at any pressure."
    best = int(np.argmax(np.where(sure, values, 0)))
    value, factor, unsure = values[best], factors[best], int((on_grid & ~sure).sum())
    sentence = (
        f"{subject} peaks at {figures(value)} (95% interval {figures(value / factor)} to {figures(value * factor)}), "
        f"at {figures(pressures[best] / BAR)} bar."
    )
    return sentence + f" That leaves out {unsure} pressure{'s' * (unsure > 1)} where it is too uncertain." * bool(
        unsure
    )


def swing(merits: Swing) -> list[str]:
    """The working capacity and its companions; of several materials, which is best and whether that is sure."""
    tables = (
        {str(name): rows.droplevel(0) for name, rows in merits.groupby(level=0, sort=False)}
        if merits.index.nlevels > 1
        else {"": merits}
    )
    (name, best), *others = tables.items()
    rows = dict(zip(best.index, best.to_numpy().tolist(), strict=True))

    def stated(measure: str) -> str:
        value, low, high, unit, _ = rows[measure]
        unit = {"%": "%", "mol/mol": ""}.get(unit, f" {unit}")
        return f"{figures(value)}{unit} ({figures(low)} to {figures(high)})"

    _, low, high, *_ = rows["working capacity"]
    if low > 0:
        lines = [f"{name} has the largest working capacity, " if others else "The working capacity is "]
        lines[0] += f"{stated('working capacity')}."
        parts = [
            f"{measure} is {stated(measure)}" for measure in ("regenerability", "selectivity") if measure in best.index
        ]
        lines.append(f"Its {' and its '.join(parts)}.")
    else:
        how = (
            "frees none of the gas"
            if high <= 0
            else "is too small, or the model too unsure, to show a working capacity"
        )
        lines = [f"This swing {how}."]
    if close := [other for other, its in others if its["high"]["working capacity"] > low]:
        lines.append(f"Within the intervals, {listing(close)} may hold as much.")
    if merits["in_gap"].any():
        lines.append("Part of this swing lies beyond the data, where the model rests on its assumptions.")
    return lines


def race(histories: Race, target: float = 5.0) -> list[str]:
    """For each protocol, the points that it needs to stay within `target` (%). The best comes first."""
    lines, goal = [], f"within {figures(target)}%"
    for protocol, history in histories.groupby("protocol", sort=False):
        needed, last = points_to_reach(history, target), history.iloc[-1]
        reach = f"not yet {goal}" if np.isnan(needed) else f"{goal} from {needed:.0f} points on"
        line = f"{str(protocol).capitalize()}: {reach}, and at {last['worst_mre']:.1f}% with {last['n_points']} points."
        lines.append((np.nan_to_num(needed, nan=np.inf), last["worst_mre"], line))
    return [line for *_, line in sorted(lines)]


def kernels(ranking: KernelRanking) -> str:
    """The best kernel and the worst."""
    best, worst = ranking.iloc[0], ranking.iloc[-1]
    return (
        f"With {best['n_points']:.0f} points, {best.name} is the best of {len(ranking)} kernels, with a mean MRE of "
        f"{best['mean_mre']:.1f}%. The worst is {worst.name}, with {worst['mean_mre']:.1f}%."
    )
