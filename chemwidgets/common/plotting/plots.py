"""A plot, and several as one figure."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, overload

from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting.figures import Figure
from chemwidgets.common.plotting.layers import Layers


class Plot(Layers, Figure):
    """A figure as a description, which an app, a notebook or a file can draw.

    Add layers by chaining its methods.

    Parameters
    ----------
    title : str
        The heading.
    x, y : str or Axis
        Each axis, or just its label.
    height : int
        Its height in an app, in pixels.
    equal_scales : bool
        Whether to keep shapes true, given the room.
    on_click : callable, optional
        Gets the x and y of a click anywhere in the plot.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Plot
    >>> plot = Plot("By solvent", "Solvent", "Yield (%)").bars(["THF", "DMF"], [61, 74]).rule(y=70, name="Goal")
    >>> plot.save("solvents.svg")
    """

    def to_bytes(self, kind: str, *, titled: bool = True, dpi: int = 300) -> bytes:
        return _rendered(self, [self], kind, titled, dpi)

    def draw(self, ax: Any) -> Any:
        """Draw on your own matplotlib axes, in their style and the data's units.

        Parameters
        ----------
        ax : matplotlib.axes.Axes
            Where to draw.

        Returns
        -------
        matplotlib.axes.Axes
            The same axes.
        """
        from chemwidgets.common.plotting.drawing import draw_plot

        draw_plot(self, ax)
        return ax


class PlotGrid(Figure, Sequence[Plot]):
    """Several small plots that are saved as one figure. Index it to get one of them.

    Parameters
    ----------
    title : str
        The heading of the whole.
    plots : iterable of Plot
        The panels.
    caption : Caption, optional
        The line under the title.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Plot, PlotGrid
    >>> panels = [Plot(gas, "Pressure (bar)", "Uptake (mmol/g)").line([0, 1], [0, 2]) for gas in ("CO2", "N2")]
    >>> PlotGrid("Isotherms", panels)[1]
    <Plot 'N2'>
    """

    def __init__(self, title: str, plots: Iterable[Plot], caption: Caption | None = None) -> None:
        self.title, self.plots, self.caption = title, list(plots), caption or Caption()

    @overload
    def __getitem__(self, position: int) -> Plot: ...
    @overload
    def __getitem__(self, position: slice) -> list[Plot]: ...
    def __getitem__(self, position: int | slice) -> Plot | list[Plot]:
        return self.plots[position]

    def __len__(self) -> int:
        return len(self.plots)

    def to_bytes(self, kind: str, *, titled: bool = True, dpi: int = 300) -> bytes:
        return _rendered(self, self.plots, kind, titled, dpi)

    def draw(self, ax: Any) -> list[Any]:
        """Draw on your own matplotlib axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, or several
            Axes for each panel, or one to divide among them.

        Returns
        -------
        list of matplotlib.axes.Axes
            Those that were drawn on.
        """
        if hasattr(ax, "inset_axes") and len(self) > 1:
            columns = min(len(self), 3)
            cells = ax.get_subplotspec().subgridspec(math.ceil(len(self) / columns), columns)
            ax.set_axis_off()
            ax = [ax.figure.add_subplot(cells[position]) for position in range(len(self))]
        axes = [ax] if hasattr(ax, "inset_axes") else list(getattr(ax, "flat", ax))
        return [plot.draw(each) for plot, each in zip(self.plots, axes[: len(self)], strict=True)]


def _rendered(figure: Figure, plots: Sequence[Plot], kind: str, titled: bool, dpi: int) -> bytes:
    from chemwidgets.common.plotting.pages import render

    return render(plots, figure.title if titled else "", figure.caption.text if titled else "", kind, dpi)
