"""Figures of which terms are active, and of which levels differ."""

import numpy as np

from chemwidgets.common.formatting import figures, p_value, percent
from chemwidgets.common.plotting import Axis, Colour, Plot, figure
from chemwidgets.doe.comparing.comparisons import Comparison
from chemwidgets.doe.selection.screening import Screening

_MOST_TERMS = 20
_MOST_DIFFERENCES = 45


@figure
def active_terms(screening: Screening) -> Plot:
    """Draw the probability that each of the 20 likeliest terms is active.

    Parameters
    ----------
    screening : Screening
        As `screen` gives.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.screen(doe.example(), "yield").plot.terms()
    <Plot 'Active terms'>
    """
    best, chances = screening.best, screening.probabilities[:_MOST_TERMS][::-1]
    names = [best.study.pretty(name) for name in chances.index]
    x = Axis("Probability of being active (%)", limits=(0, 100))
    plot = Plot("Active terms", x, Axis(categories=names), height=max(320, 20 * len(names) + 60))
    colours: list[Colour] = [0 if name in best.terms else "muted" for name in chances.index]
    tips = [f"{name}: {percent(chance, 2)}" for name, chance in zip(names, chances, strict=True)]
    plot.key("In the best model", 0, "fill").key("Not in it", "muted", "fill")
    plot.bars(np.arange(len(names)), 100 * chances, colour=colours, horizontal=True, tips=tips)
    return plot.captioned(best.caption.adding(f"By {screening.method}, among {len(screening.probabilities)} terms"))


@figure
def level_means(comparison: Comparison) -> Plot:
    """Draw each level's adjusted mean, with its limits and letters.

    Parameters
    ----------
    comparison : Comparison
        As `compare` gives.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.compare(doe.fit(doe.example(), "yield"), "temp").plot.means()
    <Plot 'Means by temp'>
    """
    means, model = comparison.means, comparison.model
    places, (low, high) = np.arange(len(means)), (means[end].to_numpy() for end in ("low", "high"))
    gap = 0.06 * (high.max() - low.min())
    x = Axis(model.space.factor(comparison.factor).label, categories=means.index.tolist())
    plot = Plot(
        f"Means by {comparison.factor}", x, Axis(model.study.label, include=(high.max() + 2 * gap,)), height=360
    )
    tips = [f"{level}: {figures(mean, 4)}" for level, mean in means["mean"].items()]
    plot.error_bars(places, low, high).points(places, means["mean"], size=10, tips=tips)
    plot.text(places, high + gap, means["letters"].tolist())
    alike = "Levels that share a letter" if comparison.control is None else f"Levels marked a and {comparison.control}"
    bars = f"Bars are {percent(comparison.confidence)} limits of each mean"
    return plot.captioned(comparison.caption.adding(bars, f"{alike} cannot be told apart"))


@figure
def level_differences(comparison: Comparison) -> Plot:
    """Draw the differences between levels, with limits that hold for all at once.

    Parameters
    ----------
    comparison : Comparison
        As `compare` gives. Of more than 45 differences, the clearest are drawn.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.compare(doe.fit(doe.example(), "yield"), "temp").plot.differences()
    <Plot 'Differences by temp'>
    """
    table, caption = comparison.differences, comparison.caption
    if len(table) > _MOST_DIFFERENCES:
        caption = caption.adding(f"The clearest {_MOST_DIFFERENCES} of {len(table)} are shown")
        table = table.nsmallest(_MOST_DIFFERENCES, "p_value").sort_index()
    table = table[::-1]
    names, rows = (table["level"] + " − " + table["against"]).tolist(), np.arange(len(table))
    x = Axis(f"Difference in {comparison.model.modelled}", include=(0,))
    plot = Plot(f"Differences by {comparison.factor}", x, Axis(categories=names), height=max(360, 18 * len(names) + 60))
    colours: list[Colour] = [int(p >= 1 - comparison.confidence) for p in table["p_value"]]
    tips = [f"{name}: {p_value(p)}" for name, p in zip(names, table["p_value"], strict=True)]
    plot.key("Significant", 0).key("Not significant", 1).rule(x=0)
    plot.error_bars(rows, table["low"], table["high"], horizontal=True)
    return plot.points(table["difference"], rows, colour=colours, tips=tips).captioned(caption)
