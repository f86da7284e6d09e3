"""The figures of a search. They are reached from a result, as `suggestion.plot.map()`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Axis, Colour, Figure, Plot, PlotGrid, figure
from chemwidgets.doe.sequential.objectives import OneResponse
from chemwidgets.doe.sequential.problem.dimensions import Dimension
from chemwidgets.doe.sequential.problem.pools import Ranges
from chemwidgets.doe.sequential.problem.responses import Response
from chemwidgets.doe.sequential.replays import RANDOM, Race
from chemwidgets.doe.sequential.suggestions import Suggestion
from chemwidgets.doe.space.factors import Settings

_MAP_STEPS, _MOST_LEVELS = 25, 60
_CHARACTERS_ACROSS = 45


def _tips(suggestion: Suggestion, points: Floats, openings: list[str]) -> list[str]:
    dimensions = suggestion.search.dimensions
    return [
        "\n".join([opening, *map(Dimension.at, dimensions, point)])
        for opening, point in zip(openings, points, strict=True)
    ]


def _result_tips(suggestion: Suggestion) -> list[str]:
    search = suggestion.search
    outcomes = (", ".join(map(Response.quantity, search.responses, row)) for row in search.values[search.is_measured])
    names = map(search.row_names.name, search.rows[search.is_measured])
    openings = [f"{name}: {outcome}" for name, outcome in zip(names, outcomes, strict=True)]
    return _tips(suggestion, search.points[search.is_measured], openings)


def _batch_tips(suggestion: Suggestion) -> list[str]:
    return _tips(suggestion, suggestion.points, [f"Suggestion {at + 1}" for at in range(len(suggestion.points))])


def _steps(values: Floats) -> tuple[Floats, Floats]:
    """A staircase through a value for each run."""
    runs = np.arange(1.0, len(values) + 1)
    return np.repeat(runs, 2)[1:], np.repeat(values, 2)[:-1]


@figure
def search_progress(suggestion: Suggestion) -> Plot:
    """Each result and the best so far, against the number of runs.

    Parameters
    ----------
    suggestion : Suggestion
        What `suggest` returned.

    Returns
    -------
    Plot
        With one response, the next batch follows the results, with its predictions and their limits.
    """
    objective, count = suggestion.objective, len(suggestion.objective.outcomes)
    # Room for later batches, so that the axis and every point need not move with each.
    last = count + len(suggestion.chosen)
    runs_axis = Axis("Runs", whole=True, include=(0, last + -last % (50 if last > 50 else 10)))
    plot = Plot("Best so far", runs_axis, objective.label, height=320).captioned(suggestion.caption)
    if suggestion.best_run is None:
        return plot
    plot.line(*_steps(objective.progress()), "Best so far")
    if isinstance(objective, OneResponse):
        plot.points(
            np.arange(1, count + 1),
            objective.outcomes[:, 0],
            "Results",
            colour="ink",
            size=6,
            tips=_result_tips(suggestion),
        )
        table, runs = suggestion.table, count + 1 + np.arange(len(suggestion.table))
        plot.error_bars(runs, table["low"], table["high"], colour=1)
        name = f"Next batch, with {percent(suggestion.options['confidence'])} limits"
        plot.points(runs, table["prediction"], name, colour=1, marker="diamond", tips=_batch_tips(suggestion))
    return plot


@figure
def factor_importance(suggestion: Suggestion, response: str | None = None) -> Plot:
    """Each factor's part in how the predictions of a response vary, alone or with other factors.

    Parameters
    ----------
    suggestion : Suggestion
        What `suggest` returned.
    response : str, optional
        Which response to show. By default it is the first.

    Returns
    -------
    Plot
        A bar for each factor. They add up to 100%.
    """
    search = suggestion.search
    own = search.responses[suggestion.response_index(response)]
    shares = 100 * suggestion.importance[own.name].fillna(0).sort_values()
    names = [search.dimensions[search.index(str(name))].short_name for name in shares.index]
    x = Axis(f"Share of the variation in {own.short_name} (%)", include=(0,))
    plot = Plot("Which factors matter", x, Axis(categories=names), height=max(320, 16 * len(names) + 60))
    tips = [f"{name}: {share:.0f}%" for name, share in zip(names, shares, strict=True)]
    plot.bars(np.arange(len(names)), shares, horizontal=True, tips=tips)
    return plot.captioned(
        replace(search.caption, response=own.label).adding("Total effects in the model, as shares of their sum")
    )


def map_axes(suggestion: Suggestion, x: str | None = None, y: str | None = None) -> tuple[str, ...]:
    """The factors across and up a map: as given, or else those that matter most. A lone factor gives one."""
    search = suggestion.search
    given = [name and search.dimensions[search.index(name)].name for name in (x, y)]
    if given[0] and given[0] == given[1]:
        raise InputError("Choose two different factors for a map.")
    ranked = suggestion.importance.iloc[:, 0].sort_values(ascending=False, kind="stable").index
    free = iter([str(name) for name in ranked if name not in given])
    axes = list(filter(None, (name or next(free, None) for name in given)))
    if not any(given):  # names lie flat, so there is more room for them up the side
        axes.sort(key=lambda name: _width(search.dimensions[search.index(name)].short_levels))
    return tuple(axes)


def _width(names: Sequence[str]) -> int:
    """The characters that these take side by side, evenly spaced."""
    return len(names) * (1 + max(map(len, names), default=0))


def _sweep(suggestion: Suggestion, index: int) -> Floats:
    """The settings along an axis. Of very many levels, those that were tried or are suggested."""
    search, dimension = suggestion.search, suggestion.search.dimensions[index]
    if not dimension.levels:
        return (np.geomspace if dimension.is_geometric else np.linspace)(dimension.low, dimension.high, _MAP_STEPS)
    if len(dimension.levels) <= _MOST_LEVELS:
        return np.arange(float(len(dimension.levels)))
    return np.unique(np.r_[suggestion.points[:, index], search.points[::-1, index]][:_MOST_LEVELS])


def _axis(dimension: Dimension, sweep: Floats) -> Axis:
    if dimension.levels:
        return Axis(dimension.label, categories=[dimension.short_levels[int(level)] for level in sweep])
    return Axis(dimension.label, log=dimension.is_geometric)


def _axis_across(dimension: Dimension, sweep: Floats) -> Axis:
    """Names that would run into each other become numbers, with a key in the label."""
    axis = _axis(dimension, sweep)
    if axis.categories is None or _width(axis.categories) <= _CHARACTERS_ACROSS:
        return axis
    numbers = [str(int(level) + 1) for level in sweep]
    if dimension.short_levels != dimension.levels:  # they are numbered already, under their structures too
        return replace(axis, categories=numbers)
    key = ", ".join(f"{number} = {name}" for number, name in zip(numbers, axis.categories, strict=True))
    return Axis(f"{dimension.label}: {key}", categories=numbers)


def _places(dimension: Dimension, sweep: Floats, settings: Floats) -> Floats:
    return (
        np.where(np.isin(settings, sweep), np.searchsorted(sweep, settings), np.nan) if dimension.levels else settings
    )


@figure
def search_maps(
    suggestion: Suggestion,
    x: str | None = None,
    y: str | None = None,
    settings: Settings | None = None,
    response: str | None = None,
) -> PlotGrid:
    """The prediction and its doubt over two factors.

    Parameters
    ----------
    suggestion : Suggestion
        What `suggest` returned.
    x, y : str, optional
        The factors across and up. By default they are those that matter most.
    settings : mapping, optional
        Where to hold the other factors, in their own units. By default they are as in the best run.
    response : str, optional
        Which response to show. By default it is the first.

    Returns
    -------
    PlotGrid
        Two maps, or a curve with its band if there is only one factor. Doubt is half the width of the interval.
    """
    search, which = suggestion.search, suggestion.response_index(response)
    own, axes = search.responses[which], [search.index(name) for name in map_axes(suggestion, x, y)]
    point = search.points[suggestion.best_run or 0].copy()
    if settings:
        given = {
            search.index(name): np.array([search.setting(search.index(name), value)])
            for name, value in settings.items()
        }
        point = search.varied(point, given)[0]
    sweeps = [_sweep(suggestion, index) for index in axes]
    points = search.varied(point, {index: grid.ravel() for index, grid in zip(axes, np.meshgrid(*sweeps), strict=True)})
    is_allowed = ~np.isnan(points).any(axis=1)
    if isinstance(search.pool, Ranges):
        is_allowed &= search.pool.allows(points)
    limits = np.full((3, len(points)), np.nan)
    limits[:, is_allowed] = suggestion.limits(points[is_allowed], which, confidence := suggestion.options["confidence"])
    if len(axes) == 1:
        plots = [_curve(suggestion, which, sweeps[0], limits)]
    else:
        shown = {"Prediction": limits[0], "Doubt": (limits[2] - limits[1]) / 2}
        plots = [_map(suggestion, title, own.label, axes, sweeps, values) for title, values in shown.items()]
    is_blend = bool(set(axes) & set(search.components))
    held = (
        each.at(point[at])
        for at, each in enumerate(search.dimensions)
        if at not in axes and not (is_blend and at in search.components)
    )
    caption = replace(search.caption, response=own.label).holding(*held)
    caption = caption.adding(
        f"Doubt is half the width of the {percent(confidence)} interval; runs are shown whatever their other settings"
    )
    return PlotGrid(
        f"Prediction and doubt over {listing(search.dimensions[at].short_name for at in axes)}", plots, caption
    )


def _map(suggestion: Suggestion, title: str, name: str, axes: list[int], sweeps: list[Floats], values: Floats) -> Plot:
    search = suggestion.search
    dimensions = [search.dimensions[index] for index in axes]
    # A level's cell reaches half a step to each side, so the first and last are repeated at the edges.
    edges = [
        np.r_[-0.5, np.arange(len(sweep)), len(sweep) - 0.5] if each.levels else sweep
        for each, sweep in zip(dimensions, sweeps, strict=True)
    ]
    cells = np.pad(
        values.reshape(len(sweeps[1]), -1), [(int(bool(each.levels)),) * 2 for each in dimensions[::-1]], mode="edge"
    )
    height = max(380, 16 * len(sweeps[1]) + 100) if dimensions[1].levels else 380
    plot = Plot(title, _axis_across(dimensions[0], sweeps[0]), _axis(dimensions[1], sweeps[1]), height=height)
    is_doubt, is_smooth = title == "Doubt", not any(each.levels for each in dimensions)
    plot.map(
        edges[0],
        edges[1],
        cells,
        f"± {name}" if is_doubt else name,
        scheme="heat" if is_doubt else "viridis",
        contours=is_smooth,
    )

    def places(points: Floats) -> tuple[Floats, Floats]:
        across, up = (_places(dimensions[side], sweeps[side], points[:, axes[side]]) for side in (0, 1))
        return across, up

    plot.points(
        *places(search.points[search.is_measured]), "Results", colour="ink", size=6, tips=_result_tips(suggestion)
    )
    return plot.points(
        *places(suggestion.points), "Next batch", colour=1, size=11, marker="diamond", tips=_batch_tips(suggestion)
    )


def _curve(suggestion: Suggestion, which: int, sweep: Floats, limits: Floats) -> Plot:
    search = suggestion.search
    dimension, own = search.dimensions[0], search.responses[which]
    plot = Plot("Prediction", _axis_across(dimension, sweep), own.label, height=380)
    along = _places(dimension, sweep, sweep)
    if dimension.levels:
        plot.error_bars(along, limits[1], limits[2], "Limits", colour=0).points(along, limits[0], "Prediction")
    else:
        plot.band(along, limits[1], limits[2], "Limits").line(along, limits[0], "Prediction")
    return plot.points(_places(dimension, sweep, search.points[:, 0]), own.values, "Results", colour="ink", size=6)


@figure
def pareto_front(suggestion: Suggestion, x: str | None = None, y: str | None = None) -> Plot:
    """Two responses against each other, with the runs that no other beats in every response.

    Parameters
    ----------
    suggestion : Suggestion
        What `suggest` returned.
    x, y : str, optional
        The responses across and up. By default they are the first two.

    Returns
    -------
    Plot
        The results, and the next batch as it is predicted.
    """
    search, objective = suggestion.search, suggestion.objective
    if len(search.responses) < 2:
        raise InputError("A Pareto front needs two or more responses.")
    across = suggestion.response_index(x or next(each.name for each in search.responses if each.name != y))
    up = suggestion.response_index(y or next(each.name for at, each in enumerate(search.responses) if at != across))
    plot = Plot("Pareto front", search.responses[across].label, search.responses[up].label, height=320)
    xs, ys = objective.outcomes[:, across], objective.outcomes[:, up]
    tips, on_front = np.array(_result_tips(suggestion)), objective.on_front
    if len(search.responses) == 2:
        order = np.argsort(xs[on_front])
        plot.line(xs[on_front][order], ys[on_front][order], width=1, dashed=True)
    plot.points(xs[~on_front], ys[~on_front], "Other results", colour="muted", size=6, tips=tips[~on_front].tolist())
    plot.points(xs[on_front], ys[on_front], "On the front", tips=tips[on_front].tolist())
    predicted, name = suggestion.predicted(suggestion.table), "Next batch, as predicted"
    plot.points(predicted[:, across], predicted[:, up], name, colour=1, marker="diamond", tips=_batch_tips(suggestion))
    return plot.captioned(search.caption.adding(f"Seeking {objective.wish}"))


@figure
def level_structure(result: Suggestion | Race, factor: str, level: str) -> Figure:
    """The structure of one level, under the name that the other figures give it.

    Parameters
    ----------
    result : Suggestion or Race
        What `suggest` or `replay` returned.
    factor, level : str
        The name of a factor, and of one of its levels that has a SMILES.

    Returns
    -------
    Figure
        A drawing of the molecule.
    """
    from chemwidgets.common.structures.drawings import Drawing

    search = result.search
    dimension = search.dimensions[index := search.index(factor)]
    position = int(search.setting(index, level))
    if not dimension.levels or dimension.levels[position] not in dimension.smiles:
        raise InputError(f"No structure is known for {level!r}.")
    drawing = Drawing(dimension.at(position), dimension.smiles[dimension.levels[position]], size=(170, 130))
    return drawing.captioned(replace(search.caption, response=""))


@figure
def race(race: Race) -> Plot:
    """The best so far of each approach, against the number of runs.

    Parameters
    ----------
    race : Race
        What `replay` returned.

    Returns
    -------
    Plot
        A line for each approach, and a rule where the best 1% of the table starts.
    """
    plot = Plot("The race", Axis("Runs", whole=True, include=(0,)), f"Best {race.truth.label} so far", height=360)
    for position, (name, curve) in enumerate(race.curves.items()):
        colour: Colour = "muted" if name == RANDOM else position
        values = curve.dropna().to_numpy()
        plot.line(*_steps(values), f"{name}, on average" if name == RANDOM else str(name), colour=colour)
        plot.points([len(values)], values[-1:], colour=colour, tips=[f"{name}: {figures(values[-1], 4)}"])
    return plot.rule(y=race.top, name="Top 1% of the table", colour="ink").captioned(race.caption)
