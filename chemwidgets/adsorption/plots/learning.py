"""How the error falls as points are acquired: in one campaign, by protocol, and by kernel."""

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.comparisons import KernelRanking, Race
from chemwidgets.adsorption.campaign.protocols import PAC_GOAL
from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure

_POINTS = Axis("Points acquired", whole=True)


@figure
def convergence(campaign: Campaign, *, mark: int | None = None, most_fits: int | None = None) -> PlotGrid:
    """Error and perceived accuracy against the number of points.

    Parameters
    ----------
    campaign : Campaign
        One that has a model. `campaign.plot` fills this in.
    mark : int, optional
        Draw a line at this many points.
    most_fits : int, optional
        Score only this many fits, to save time on a campaign that was just loaded. None scores all.

    Returns
    -------
    PlotGrid
        The estimated errors are dashed. A replay has the true ones too.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> [each.title for each in campaign.plot.convergence()]
    ['Mean relative error', 'Perceived accuracy']
    """
    campaign = campaign.copy()  # the original may gain results meanwhile
    history = campaign.compute_history(most_fits=most_fits)
    errors = Plot("Mean relative error", _POINTS, Axis("Error (%)", log=True, include=(campaign.target,)))
    accuracy = Plot("Perceived accuracy", _POINTS, Axis("PAC (%)", include=(0, 100)))
    for gas, name in enumerate(campaign.species):
        if campaign.is_replay:
            _trace(errors, history, f"mre_{name}", name, gas)
        _trace(errors, history, f"estimate_{name}", f"{name}, estimated", gas, dashed=True)
        _trace(accuracy, history, f"pac_{name}", name, gas)
    if mark is not None:
        for plot in (errors, accuracy):
            plot.rule(x=mark, name=f"{mark} points", colour="ink")
    errors.rule(y=campaign.target, name="Target error")
    accuracy.rule(y=PAC_GOAL, name="Published goal for PAC", colour="good")
    truth = ["Solid lines of error are against the true values"] if campaign.is_replay else []
    return PlotGrid("Convergence", [errors, accuracy], campaign.caption.adding(*truth))


def _trace(plot: Plot, history: pd.DataFrame, column: str, name: str, colour: int, *, dashed: bool = False) -> None:
    sizes, values = history["n_points"].to_numpy(), history[column].to_numpy()
    if len(history) == 1:  # which a line does not show
        plot.points(sizes, values, name, colour=colour, marker="cross" if dashed else "circle")
    else:
        plot.line(sizes, values, name, colour=colour, dashed=dashed)


@figure
def race(histories: Race, target: float = 5.0) -> Plot:
    """The true error of each protocol against the number of points.

    Parameters
    ----------
    histories : Race
        From `adsorption.race`.
    target : float
        Draw a line at this error, in %.

    Returns
    -------
    Plot
        A line for each protocol.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> adsorption.race(table, 6).plot(target=2).title
    'Race of the protocols'
    """
    error = Axis("Mean relative error of the worst gas (%)", log=True, include=(target,))
    plot = Plot("Race of the protocols", _POINTS, error, height=380)
    for colour, (protocol, history) in enumerate(histories.groupby("protocol", sort=False)):
        plot.line(history["n_points"], history["worst_mre"], str(protocol).capitalize(), colour=colour)
        plot.points(history["n_points"].tail(1), history["worst_mre"].tail(1), colour=colour)
    return plot.rule(y=target, name="Target").captioned(histories.caption)


@figure
def kernels(ranking: KernelRanking) -> Plot:
    """The error of each kernel, with the best on top.

    Parameters
    ----------
    ranking : KernelRanking
        From `adsorption.compare_kernels`.

    Returns
    -------
    Plot
        A bar for each kernel.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> adsorption.compare_kernels(table, 0, most_terms=1, n_jobs=1).plot().title
    'Kernels by error'
    """
    errors = ranking["mean_mre"].iloc[::-1]
    names, label = errors.index.tolist(), "Mean relative error, averaged over the gases (%)"
    plot = Plot("Kernels by error", label, Axis(categories=names), height=90 + 24 * len(names))
    plot.bars(np.arange(len(names)), errors, horizontal=True).tagged("kernels", names)
    return plot.captioned(ranking.caption)
