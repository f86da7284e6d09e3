"""The pictures with which the practicals introduce an idea."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd

from chemwidgets.common.plotting import Axis, Plot, PlotGrid
from chemwidgets.common.tables import label, units_of
from chemwidgets.doe.examples.reactions import Reaction
from chemwidgets.doe.regression.models import Model

_OBLIQUE = np.array([[1, 0], [0, 1], [0.62, 0.36]])  # where each factor's axis points on the page


def cube(runs: pd.DataFrame, factors: Sequence[str], response: str | None = None) -> Plot:
    """The runs of three factors in their cube, each marked with its mean response or how often it is made."""
    low, high, units = runs[factors].min(), runs[factors].max(), units_of(runs)
    title = f"Mean {label(response, units.get(response))} at each setting" if response else f"{len(runs)} runs"
    across, up = Axis(limits=(-2.8, 2.6), visible=False), Axis(limits=(-1.75, 1.65), visible=False)
    plot = Plot(title, across, up, height=420, equal_scales=True)
    for ends in combinations(np.array(list(product((-1, 1), repeat=3))), 2):
        if (ends[0] != ends[1]).sum() == 1:
            plot.line(*(np.array(ends) @ _OBLIQUE).T, colour="muted", width=1)
    groups = runs.groupby(list(factors))
    counts = groups.size()
    coded = ((2 * counts.index.to_frame() - low - high) / (high - low)).to_numpy()
    x, y = (coded @ _OBLIQUE).T
    for kind, (name, marker) in enumerate([("Corner", "circle"), ("Face or edge", "square"), ("Centre", "diamond")]):
        if (shown := np.digitize((np.abs(coded) < 0.5).sum(axis=1), [1, 3]) == kind).any():
            plot.points(x[shown], y[shown], name, colour=kind, size=11, marker=marker)  # type: ignore[arg-type]
    marks = groups[response].mean().map("{:.0f}".format) if response else [f"×{n}" * (n > 1) for n in counts]
    axes = [f"{name}: {low[name]:g} to {high[name]:g} {units.get(name, '')}" for name in factors]
    return plot.text(x + 0.15, y + 0.11, list(marks)).text([-0.6, -2.2, 1.6], [-1.6, -0.35, -1.2], axes)


def hidden_run() -> Plot:
    """A straight line through five runs that lie on a curve, and the line without the last of them."""
    time = np.linspace(20, 60, 5)
    measured = Reaction().outcome(time, np.array(70.0), np.array(3.0))["yield"]
    with_it, without = (np.polyval(np.polyfit(time[:count], measured[:count], 1), time) for count in (5, 4))
    plot = Plot("A run is missed by more once it is hidden", "time (min)", "yield (%)", height=340)
    plot.line(time, with_it, "Line through all five runs").line(time, without, "Line without the last", colour=1)
    plot.line([60, 60], [measured[-1], without[-1]], "Its error, for Q²", colour="ink", dashed=True, width=1)
    return plot.points(time, measured, colour="ink", size=9)


def beyond_the_runs(model: Model) -> Plot:
    """A model of the example's yield beside the true reaction, at times far past those that were run."""
    time, held = np.linspace(0, 150, 76), {"temp": 65.0, "catalyst": 3.0}
    predicted = model.predict(pd.DataFrame({"time": time} | held))
    truth = Reaction().outcome(time, np.array(held["temp"]), np.array(held["catalyst"]))["yield"]
    plot = Plot("At 65 °C and 3 mol % of catalyst", "time (min)", "yield (%)", height=340)
    plot.band([20, 60], predicted["prediction"].min(), 100, "Times that were run", colour="muted")
    return plot.line(time, predicted["prediction"], "The model").line(time, truth, "The true reaction", colour=1)


def rival_curves(runs: pd.DataFrame, factors: Sequence[str], response: str) -> PlotGrid:
    """The curve that centre points show, given to each of some factors in turn."""
    plots = []
    for name in factors:
        settings = np.linspace(runs[name].min(), runs[name].max(), 41)
        curve = np.polyval(np.polyfit(runs[name], runs[response], 2), settings)
        plot = Plot(f"If {name} curves", name, response, height=260).line(settings, curve, colour=1)
        plots.append(plot.points(runs[name], runs[response]))
    return PlotGrid("Each of these explains the same runs", plots)


def by_group(runs: pd.DataFrame, group: str, factor: str, response: str) -> Plot:
    """The response in each numbered group, coloured by a factor that is constant within it."""
    plot = Plot(f"Runs of one {group} rise and fall together", Axis(group, whole=True), response, height=340)
    for colour, (value, rows) in enumerate(runs.groupby(factor)):
        plot.points(rows[group], rows[response], f"{factor} = {value:g}", colour=colour)
    return plot


def passes(runs: pd.DataFrame, factor: str, model: Model | None = None) -> Plot:
    """Passes as 1 and fails as 0, with the straight line through them and any logistic model."""
    passed = (runs["result"] == "pass").to_numpy(dtype=float)
    settings = np.linspace(runs[factor].min(), runs[factor].max(), 81)
    plot = Plot("Passes and fails", factor, "Chance of a pass", height=340)
    plot.line(settings, np.polyval(np.polyfit(runs[factor], passed, 1), settings), "A straight line", colour=1)
    if model is not None:
        chance = model.predict(pd.DataFrame({factor: settings}))
        plot.band(settings, chance["low"], chance["high"]).line(settings, chance["prediction"], "Logistic model")
    return plot.points(runs[factor], passed, "Runs: 1 is a pass", colour="ink")
