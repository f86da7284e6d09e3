"""Replays side by side: the protocols, and the published protocol's kernels."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.protocols import PAC_GOAL, PROTOCOLS
from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.sheets import open_table
from chemwidgets.adsorption.models.published import MOST_TERMS, kernel_sums
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.plotting import Plots
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource


def _figure(history: pd.DataFrame, name: str) -> pd.DataFrame:
    """One figure's column for each species."""
    return history.loc[:, history.columns.str.startswith(f"{name}_")]


def points_to_reach(history: pd.DataFrame, mre: float | tuple[float, ...]) -> float:
    """Find the number of points from which a replay's true error stays within a limit.

    Parameters
    ----------
    history : DataFrame
        A replay's `history`.
    mre : float or tuple of float
        The limit on the mean relative error, in %: one for all gases, or one for each.

    Returns
    -------
    float
        The points from which every gas stays within it to the end of the history, or NaN if one does not.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> adsorption.points_to_reach(campaign.history, 50)
    6.0
    """
    within = np.asarray((_figure(history, "mre").to_numpy() <= np.array(mre)).all(axis=1))
    kept = np.logical_and.accumulate(within[::-1])[::-1]
    return float(history["n_points"].to_numpy()[kept][0]) if kept.any() else np.nan


class Comparison(pd.DataFrame):
    """A table of replays that draws itself. Any table that is made from it is a plain DataFrame."""

    _metadata = ["caption"]  # noqa: RUF012
    caption = Caption()


class Race(Comparison):
    """What `race` gives: a DataFrame of histories, which draws itself with `plot()`.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> adsorption.race(table, 6).plot().title
    'Race of the protocols'
    """

    plot = Plots("chemwidgets.adsorption.plots", "race")  # type: ignore[assignment]


class KernelRanking(Comparison):
    """What `compare_kernels` gives: a DataFrame with a row a kernel, which draws itself with `plot()`.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> adsorption.compare_kernels(table, 0, most_terms=1, n_jobs=1).plot().title
    'Kernels by error'
    """

    plot = Plots("chemwidgets.adsorption.plots", "kernels")  # type: ignore[assignment]


def race(
    table: TableSource,
    max_points: int = 80,
    *,
    seed: int = 0,
    kernel: str = "rbf",
    initial: TableSource | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> Race:
    """Replay one table with the default protocol, the published one and random sampling.

    The published protocol sits out with more than two gases.

    Parameters
    ----------
    table : path or DataFrame
        The candidates with their true uptakes.
    max_points : int
        The points that each protocol acquires.
    seed : int
        For the starting points and the random order.
    kernel : str
        For the published protocol, as for a `Campaign`.
    initial : path or DataFrame, optional
        Results from which the published protocol starts. With None it starts from a design of its own.
    progress : callable, optional
        Called with the share of the work that is done, from 0 to 1, and a message.
    **choices
        How to read the table: `roles`, `units`, `only` and the like, as for a `Campaign`.

    Returns
    -------
    Race
        Each protocol's `history`, with the columns `protocol` and `worst_mre`, the error of the worst gas in %.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> adsorption.race(table, 6)["protocol"].tolist()
    ['default', 'published', 'random']
    """
    truth, start, histories = open_table(table), None if initial is None else open_table(initial), []
    said = Choices.of(roles=choices.get("roles"), units=choices.get("units"), only=choices.get("only"))
    of_truth = vars(said.shared(truth, start)[0])
    gases = Campaign.from_ground_truth(truth, **choices | of_truth).species
    protocols = [name for name in PROTOCOLS if name != "published" or len(gases) <= 2]
    for place, protocol in enumerate(protocols):
        options = {"kernel": kernel, "initial": start, **choices} if protocol == "published" else choices | of_truth
        campaign = Campaign.from_ground_truth(truth, protocol=protocol, seed=seed, **options)
        history = campaign.run(
            max_points, progress=stage(progress, place / len(protocols), (place + 1) / len(protocols))
        ).history
        histories.append(history.assign(protocol=protocol, worst_mre=_figure(history, "mre").max(axis=1)))
    raced = Race(pd.concat(histories, ignore_index=True))
    raced.caption = campaign.data_caption.holding(f"{max_points} points", f"seed {seed}", f"published kernel {kernel}")
    return raced


def _try_kernel(
    truth: pd.DataFrame, initial: pd.DataFrame | None, choices: dict[str, Any], steps: int, kernel: str
) -> tuple[pd.Series, Caption]:
    campaign = Campaign.from_ground_truth(truth, protocol="published", kernel=kernel, initial=initial, **choices)
    if initial is None:
        campaign.step()
    history = campaign.run(campaign.n_points + steps).history
    stopped = history.loc[(_figure(history, "pac") >= PAC_GOAL).all(axis=1), "n_points"]
    figures = pd.concat([_figure(history, name) for name in ("mre", "r2", "pac")], axis=1).iloc[-1]
    overall = {
        "mean_mre": _figure(history, "mre").iloc[-1].mean(),
        "n_points": campaign.n_points,
        "stops_at": stopped.min(),
    }
    return pd.Series(
        [*overall.values(), *figures], [*overall, *figures.index], dtype=float, name=kernel
    ), campaign.data_caption


def compare_kernels(
    table: TableSource,
    steps: int = 20,
    *,
    most_terms: int = MOST_TERMS,
    initial: TableSource | None = None,
    n_jobs: int | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> KernelRanking:
    """Replay the published protocol with every sum of kernels, and rank them.

    Parameters
    ----------
    table : path or DataFrame
        The candidates with their true uptakes.
    steps : int
        The points that each kernel acquires after the start.
    most_terms : int
        The most kernels in a sum, from 1 to 3. There are 3, 9 or 19 sums.
    initial : path or DataFrame, optional
        Results from which the published protocol starts. With None it starts from a design of its own.
    n_jobs : int, optional
        The worker processes. None is one for each core.
    progress : callable, optional
        Called with the share of the work that is done, from 0 to 1, and a message.
    **choices
        How to read the table: `roles`, `units`, `only` and the like, as for a `Campaign`.

    Returns
    -------
    KernelRanking
        A row a kernel, best first by `mean_mre` (%). `stops_at` is the number of points at which every perceived
        accuracy first reached 90%, or NaN.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> sorted(adsorption.compare_kernels(table, 0, most_terms=1, n_jobs=1).index)
    ['matern', 'rbf', 'rq']
    """
    if not (isinstance(steps, int) and steps >= 0):
        raise InputError(f"The number of steps must be a whole number, 0 or more, not {steps!r}.")
    task = partial(_try_kernel, open_table(table), None if initial is None else open_table(initial), choices, steps)
    slowest_first = kernel_sums(most_terms)[::-1]  # so that no worker is left alone with a long sum at the end
    trials = parallel_map(task, slowest_first, n_jobs=n_jobs, progress=progress, message="Comparing kernels")
    rows, captions = zip(*trials, strict=True)
    ranking = pd.DataFrame(list(rows)[::-1]).rename_axis("kernel").sort_values("mean_mre", kind="stable")
    ranking.insert(0, "rank", range(1, len(ranking) + 1))
    ranked = KernelRanking(ranking.astype({"n_points": int}))
    ranked.caption = captions[0].holding(f"{steps} points after the start", f"most terms in a sum {most_terms}")
    return ranked
