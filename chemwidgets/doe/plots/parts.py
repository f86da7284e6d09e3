"""What several figures share."""

from collections.abc import Collection, Sequence
from typing import Any

from chemwidgets.common.arrays import Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting import Plot
from chemwidgets.common.tables import typed
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.studies.coded_runs import Study

_MOST_TIPS = 300  # more points are drawn as a cloud, which has no tooltips
_MOST_FACTORS_IN_TIPS = 8


def _run_tips(runs: Study, rows: Sequence[int] | Integers) -> list[str]:
    if not 0 < len(rows) <= _MOST_TIPS:
        return []
    factors = [runs.space.names[index] for index in runs.space.settable[:_MOST_FACTORS_IN_TIPS]]
    cells = {name: typed(runs.table, name) for name in (*factors, runs.response)}
    return [
        "\n".join([runs.row_listing([row]), *(f"{name}: {values[row]}" for name, values in cells.items())])
        for row in rows
    ]


def add_runs(plot: Plot, runs: Study, x: Any, y: Any, colour: Any = 0) -> Plot:
    """The runs in use, tagged 'runs' with their positions in the table."""
    return plot.points(x, y, colour=colour, tips=_run_tips(runs, runs.rows)).tagged("runs", runs.rows)


def add_excluded(plot: Plot, runs: Study, x: Any, y: Any) -> Plot:
    """The excluded runs as crosses, tagged 'excluded'."""
    rows = runs.excluded
    plot.points(x, y, "Excluded" if rows else "", colour="bad", marker="cross", size=10, tips=_run_tips(runs, rows))
    return plot.tagged("excluded", rows)


def held(caption: Caption, layout: Layout, settings: Settings | None, varied: Collection[str] = ()) -> Caption:
    """The caption, with the setting of every factor that a figure does not vary."""
    space = layout.space
    others = {name: value for name, value in space.settings(layout.point(settings)).items() if name not in varied}
    components = [space.names[index] for index in space.components]
    if any(name in varied for name in components):  # the rest of the blend makes room, so it is not held
        rest = {name: others.pop(name) for name in components if name in others}
        if len(rest) > 1:
            ratios = ", ".join(space.factor(name).at(value) for name, value in rest.items())
            caption = caption.adding(f"The other components keep the ratios of {ratios}")
    caption = caption.holding(*(space.factor(name).at(value) for name, value in others.items()))
    caption = caption.adding("Covariates are at their means") if space.of_kind("covariate") else caption
    return caption.adding("Blocks are averaged") if space.of_kind("block") else caption
