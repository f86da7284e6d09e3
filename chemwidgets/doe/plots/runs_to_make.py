"""Figures for the bench: a design's power, the verifying run, and the virtual lab."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Axis, Colour, Plot, PlotGrid, figure
from chemwidgets.doe.examples.virtual_lab import VirtualLab
from chemwidgets.doe.optimum.confirming import confirm
from chemwidgets.doe.optimum.goals import Models, listed
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.plots.parts import held
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.terms import pretty

_ENOUGH_POWER = 0.8


@figure
def power(design: Design, effect: float = 2.0, noise: float = 1.0) -> Plot:
    """Draw each term's chance of being found, as `Design.power` gives it.

    Parameters
    ----------
    design : Design
        As `design` or `augment` gives.
    effect : float
        How far a term moves the response, in the response's unit.
    noise : float
        The standard deviation of replicates, in the same unit.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> plan = doe.design({"time (min)": (20, 60), "temp (°C)": (55, 75)}, "full factorial")
    >>> plan.plot.power(effect=10, noise=2)
    <Plot 'Power: 3 of 3 terms reach 80%'>
    """
    chances = design.power(effect, noise)[::-1]
    names = [pretty(name, design.space) for name in chances.index]
    title = f"Power: {(chances >= _ENOUGH_POWER).sum()} of {len(chances)} terms reach {percent(_ENOUGH_POWER)}"
    x = Axis("Chance of detecting the effect (%)", limits=(0, 100))
    plot = Plot(title, x, Axis(categories=names), height=max(340, 16 * len(names) + 60))
    tips = [f"{name}: {percent(value, 2)}" for name, value in zip(names, chances, strict=True)]
    plot.bars(np.arange(len(names)), 100 * chances, horizontal=True, tips=tips)
    plot.rule(x=100 * _ENOUGH_POWER, name="Usually enough", colour="ink")
    caption = design.caption.holding(f"effect = {figures(effect / noise)} × noise SD")
    return plot.captioned(caption.adding("Tests are at the 5% level"))


@figure
def confirmation(
    models: Models, settings: Settings | None = None, measured: Mapping[str, float | None] | None = None
) -> PlotGrid:
    """Draw the prediction for a verifying run, beside the earlier runs and what was measured.

    Parameters
    ----------
    models : Model, or several in a list or by response
        Each gets a panel.
    settings : mapping, optional
        Of the verifying run, in the factors' own units. Any that is left out is mid-range, or at its first level.
    measured : mapping, optional
        Its result by response, in that response's unit. None draws the prediction alone.

    Returns
    -------
    PlotGrid
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> model.plot.confirmation({"time": 45, "temp": 60}, {"yield": 76})
    <PlotGrid 'Verifying run'>
    """
    fitted, plots = listed(models), []
    first = fitted[0]
    settings = first.space.settings(first.study.point(settings))
    for model in fitted:
        predicted, observed = model.predict(settings).iloc[0], model.study.observed
        plot = Plot(model.study.name, Axis(categories=["Earlier runs", "This run"]), model.study.label, height=340)
        plot.points(np.linspace(-0.15, 0.15, len(observed)), observed, colour="muted", size=6)
        plot.band([0.75, 1.25], predicted["low"], predicted["high"], "95% prediction interval", opacity=0.3)
        plot.line([0.75, 1.25], [predicted["prediction"]] * 2, "Predicted")
        if (value := (measured or {}).get(model.response)) is not None:
            found = confirm(model, settings, value)
            colour: Colour = "good" if found.confirmed else "ink" if found.within else "bad"
            name = f"Measured, {'within' if found.within else 'outside'} it"
            plot.points([1], [value], name, colour=colour, size=13, marker="diamond")
        plots.append(plot)
    caption = replace(first.caption, response=listing(model.caption.response for model in fitted))
    return PlotGrid("Verifying run", plots, held(caption, first.study, settings))


@figure
def lab_progress(lab: VirtualLab, runs: pd.DataFrame, final: Settings | None = None) -> Plot:
    """Draw the yields that were measured in a virtual lab.

    Parameters
    ----------
    lab : VirtualLab
        The one that made the runs.
    runs : DataFrame
        As its `run` gives, in order.
    final : mapping, optional
        Your final settings. With them, the runs of one variable at a time are drawn too.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> lab = doe.VirtualLab()
    >>> doe.plots.lab_progress(lab, lab.run(doe.design(lab.factors, "full factorial")))
    <Plot 'Measured yields'>
    """
    plot = Plot("Measured yields", Axis("Run", whole=True, include=(1, lab.budget)), "yield (%)", height=340)
    plot.points(np.arange(len(runs)) + 1, runs["yield"], "Your runs")
    if final is not None:
        theirs = lab.reveal(final).one_at_a_time["yield"]
        plot.points(np.arange(len(theirs)) + 1, theirs, "One variable at a time", colour=1, marker="square", size=7)
    return plot.captioned(lab.caption)


@figure
def true_surfaces(lab: VirtualLab, final: Settings) -> PlotGrid:
    """Map a virtual lab's true yield, at the catalyst loading that each approach ended on.

    Parameters
    ----------
    lab : VirtualLab
        The one to reveal.
    final : mapping
        Your final time (min), temp (°C) and catalyst (mol %).

    Returns
    -------
    PlotGrid
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.plots.true_surfaces(doe.VirtualLab(), {"time": 40, "temp": 65, "catalyst": 3})
    <PlotGrid 'True yield'>
    """
    ends = lab.reveal(final).table
    time, temp = (np.linspace(factor.low, factor.high, 41) for factor in lab.factors[:2])
    yields = [lab.true_yield(time, temp[:, None], catalyst) for catalyst in ends["catalyst"]]
    plots, limits = [], (float(np.min(yields)), float(np.max(yields)))
    for (name, end), values in zip(ends.iterrows(), yields, strict=True):
        plot = Plot(f"{name}: {lab.factors[2].at(end['catalyst'])}", lab.factors[0].label, lab.factors[1].label)
        plot.map(time, temp, values, "yield (%)", limits=limits, contours=True)
        plots.append(plot.points([end["time"]], [end["temp"]], "Final settings", colour=5, size=13))
    return PlotGrid("True yield", plots, lab.caption)
