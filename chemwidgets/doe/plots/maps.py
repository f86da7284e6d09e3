"""Maps over two factors, which are ternary for a mixture."""

from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import listing, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure
from chemwidgets.doe.optimum.design_space import design_space
from chemwidgets.doe.optimum.goals import Goals, pair_goals
from chemwidgets.doe.optimum.optimising import Optimum
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.plots.parts import held
from chemwidgets.doe.regression.effects import TRIANGLE_HEIGHT, Plane, coded_steps, surface
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import Settings, Space

MAP_KINDS = ("Desirability", "Sweet spot", "Design space")
"""The maps that can be drawn around an optimum."""
_MOST_PANELS = 6
_SPARSE = np.s_[2::4, 2::4]


def _map(
    title: str, space: Space, grid: Plane, values: Floats, name: str, *, narrow: bool = False, **style: Any
) -> Plot:
    if not grid.corners:
        x, y = (space.factors[index].label for index in grid.axes)
        return Plot(title, x, y, height=340).map(grid.x, grid.y, values, name, **style)
    top = TRIANGLE_HEIGHT
    across, up = Axis(limits=(-0.2, 1.2), visible=False), Axis(limits=(-0.16, top + 0.11), visible=False)
    plot = Plot(title, across, up, height=300 if narrow else 460, equal_scales=True)
    plot.map(grid.x, grid.y, values, name, **style)
    _add_ternary_grid(plot, grid, space.total)
    plot.line([0, 1, 0.5, 0], [0, 0, top, 0], colour="ink", width=2.5)
    return plot.text([0, 1, 0.5], [-0.11, -0.11, top + 0.07], grid.corners)


def _add_ternary_grid(plot: Plot, grid: Plane, total: float) -> None:
    """Lines of equal share. Each component's ticks rise along one side towards its corner."""
    corners, span = np.array([[0, 0], [1, 0], [0.5, TRIANGLE_HEIGHT]]), 1 - sum(grid.floors)
    rough = span * total / 5
    step = min((size * 10 ** np.floor(np.log10(rough)) for size in (1, 2, 5, 10)), key=lambda size: abs(size - rough))
    lines, places, words = [], [], []
    for at, floor in enumerate(grid.floors):
        own, after, before = np.roll(corners, -at, axis=0)
        outwards = (own + before) / 2 - after
        for value in step * np.arange(np.floor(floor * total / step), (floor + span) * total / step + 1):
            if 0.02 < (share := (value / total - floor) / span) < 0.98:
                lines += [after + share * (own - after), before + share * (own - before), [np.nan, np.nan]]
                places.append(lines[-2] + 0.06 * outwards)
                words.append(figures(value, 4))
    (x, y), (across, up) = np.transpose(lines), np.transpose(places)
    plot.line(x, y, colour="muted", width=0.7).text(across, up, words)


def _over(space: Space, *factors: str) -> str:
    return f"over {listing(space.factor(name).short_name for name in factors)}"


@figure
def contour(
    model: Model,
    x: str | None = None,
    y: str | None = None,
    settings: Settings | None = None,
    *,
    panels: str | None = None,
) -> PlotGrid:
    """Map the prediction over two factors, with a panel for each level, or the ends and middle, of a third.

    Parameters
    ----------
    model : Model
        As `fit` gives. Two components of a mixture give a ternary map.
    x, y : str, optional
        The numeric factors across and up the map. By default, the first two.
    settings : mapping, optional
        Where the other factors are held, by name and in their own units. Any that is left out is mid-range, or at its
        first level.
    panels : str, optional
        The third factor. By default, the first that is neither on an axis nor in `settings`. "" gives one map.

    Returns
    -------
    PlotGrid
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> model.plot.contour("time", "temp", {"catalyst": 3})
    <PlotGrid 'Contours over time and temp'>
    """
    runs, space, settings = model.study, model.space, dict({} if settings is None else settings)
    x, y = runs.map_axes(x, y)
    others = [name for name in runs.panel_factors if name not in (x, y)]
    if panels is None:
        panels = next((name for name in others if name not in settings), "")
    caption = held(model.caption, runs, settings, (x, y, panels))
    slices = {f"Predicted {runs.name}": settings}
    if panels:
        require_choice(panels, others, "factor for the panels called")
        index = space.index(panels)
        values = space.natural(index, coded_steps(runs, index, 3))
        slices = {space.factors[index].at(value): settings | {panels: value} for value in values[:_MOST_PANELS]}
        if len(values) > _MOST_PANELS:
            caption = caption.adding(f"The first {_MOST_PANELS} of {len(values)} levels are shown")
    surfaces = {title: surface(model, x, y, at) for title, at in slices.items()}
    shown = {title: np.where(each.outside, np.nan, each.prediction) for title, each in surfaces.items()}
    known = np.concatenate([values[np.isfinite(values)] for values in shown.values()])
    limits = (known.min(), known.max()) if known.size else None
    plots, style = [], dict[str, Any](limits=limits, contours=True, narrow=len(surfaces) > 2)
    for title, each in surfaces.items():
        plots.append(_map(title, space, each.plane, shown[title], runs.label, **style))
        if (impossible := (each.impossible & ~each.outside)[_SPARSE]).any():
            places = (grid[_SPARSE][impossible] for grid in np.meshgrid(each.plane.x, each.plane.y))
            plots[-1].points(next(places), next(places), "Impossible value", colour="bad", marker="cross", size=7)
    if model.transform.kind != "none":
        caption = caption.adding("Predictions are transformed back")
    if model.unsettled:
        caption = caption.adding("The runs confound terms, so the shape between them is not known")
    if any(each.plane.corners for each in surfaces.values()):
        caption = caption.adding("Each component's ticks rise towards its corner")
    if any(each.outside.any() for each in surfaces.values()):
        caption = caption.adding("Blank areas are outside the studied region")
    by = f", by {space.factor(panels).short_name}" if panels else ""
    return PlotGrid(f"Contours {_over(space, x, y)}{by}", plots, caption)


@figure
def optimum_map(
    optimum: Optimum,
    x: str | None = None,
    y: str | None = None,
    *,
    kind: str = "Desirability",
    goals: Goals | None = None,
) -> Plot:
    """Map how well the goals are met, on a slice through the optimum.

    Parameters
    ----------
    optimum : Optimum
        As `optimize` gives.
    x, y : str, optional
        The numeric factors across and up the map. By default, the first two.
    kind : {"Desirability", "Sweet spot", "Design space"}
        The sweet spot counts the specifications that the predictions meet. The design space is the chance that a new
        run meets them all.
    goals : mapping, optional
        A `Goal` by response, in place of the optimum's own.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.optimize(doe.fit(doe.example(), "yield")).plot.map(kind="Design space")
    <Plot 'Design space over time and temp'>
    """
    require_choice(kind, MAP_KINDS, "kind of map")
    aims = pair_goals(optimum.models, goals) if goals else optimum.aims
    runs, best = aims[0][0].study, {str(name): value for name, value in optimum.settings.items()}
    x, y = runs.map_axes(x, y)
    goals = {model.response: goal for model, goal in aims}
    maps = design_space(optimum.models, goals, x, y, best, constraints=optimum.constraints)
    values, name, top = {
        "Desirability": (maps.desirability, "Desirability", 1),
        "Sweet spot": (maps.specifications_met, f"Specifications met, of {len(aims)}", len(aims)),
        "Design space": (100 * maps.probability, "Chance of meeting all (%)", 100),
    }[kind]
    title = f"{kind} {_over(runs.space, x, y)}"
    plot = _map(title, runs.space, maps.plane, values, name, limits=(0, top), contours=kind != "Sweet spot")
    across, up = maps.plane.locate(runs.space, runs.point(best)[None])
    plot.points(across, up, "Optimum", colour=5, marker="diamond", size=14, tips=[optimum.summary])
    wanted = "; ".join(goal.describe(model) for model, goal in aims)
    return plot.captioned(held(optimum.caption, runs, best, (x, y)).adding(f"Goals: {wanted}"))


@figure
def variance(design: Design, x: str | None = None, y: str | None = None, settings: Settings | None = None) -> Plot:
    """Map the variance of the fitted mean that a design will give, with its runs.

    Parameters
    ----------
    design : Design
        As `design` or `augment` gives.
    x, y : str, optional
        The numeric factors across and up the map. By default, the first two.
    settings : mapping, optional
        Where the other factors are held, by name and in their own units. Any that is left out is mid-range, or at its
        first level.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> plan = doe.design({"time (min)": (20, 60), "temp (°C)": (55, 75)}, "full factorial")
    >>> plan.plot.variance()
    <Plot 'Prediction variance over time and temp'>
    """
    x, y = design.layout.map_axes(x, y)
    grid, values = design.variance_map(x, y, settings)
    title = f"Prediction variance {_over(design.space, x, y)}"
    plot = _map(title, design.space, grid, values, "× noise variance", scheme="heat", contours=True)
    plot.points(*grid.locate(design.space, design.points[-design.n_runs :]), "Planned runs", size=11)
    return plot.captioned(held(design.caption, design.layout, settings, (x, y)))
