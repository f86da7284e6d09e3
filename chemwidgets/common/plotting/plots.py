"""A plot, and several as one figure."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, overload

from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting.figures import Figure
from chemwidgets.common.plotting.layers import Layers


class Plot(Layers, Figure):
    """Add layers by chaining methods. A layer with a `name` enters the legend.

    `on_click` gets the (x, y) of a click anywhere in the plot. `equal_scales` keeps shapes true, given the room.
    """

    def to_bytes(self, kind: str, *, titled: bool = True, dpi: int = 300) -> bytes:
        return _rendered(self, [self], kind, titled, dpi)

    def draw(self, ax: Any) -> Any:
        """Draw on matplotlib axes, in their style and the data's units, and return them."""
        from chemwidgets.common.plotting.drawing import draw_plot

        draw_plot(self, ax)
        return ax


class PlotGrid(Figure, Sequence[Plot]):
    """Small multiples, which are saved as one figure."""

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
        """Draw each panel on one of several matplotlib axes, or divide one among them. Returns those drawn on."""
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
