"""What a plot shows: plain data in natural units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.formatting import figures

Colour = int | Literal["ink", "muted", "good", "bad", "contour"]
"""A position in the colour-blind-safe palette, or a role. Either follows the light or dark theme."""

Scheme = Literal["viridis", "heat", "diverging"]


@dataclass(frozen=True)
class Axis:
    """One axis of a `Plot`.

    Parameters
    ----------
    label : str
        Its name, with the unit in brackets.
    log : bool
        Whether its scale is logarithmic.
    limits : tuple of float, optional
        Its two ends. By default they follow the data.
    include : tuple of float
        Values that it must reach, such as 0.
    categories : sequence of str, optional
        Names for the positions 0, 1, 2 and so on.
    whole : bool
        Whether to tick whole numbers only.
    visible : bool
        Whether it is drawn.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Axis, Plot
    >>> plot = Plot("Isotherm", Axis("Pressure (bar)", log=True), Axis("Uptake (mmol/g)", include=(0,)))
    """

    label: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None
    include: tuple[float, ...] = ()
    categories: Sequence[str] | None = None
    whole: bool = False  # tick whole numbers only
    visible: bool = True


@dataclass(frozen=True, eq=False)
class Layer:
    """One series. `x` and `y` are flat, or hold one row for each curve or bar."""

    kind: Literal["map", "fill", "line", "points", "text"]
    x: Floats
    y: Floats
    name: str = ""
    colours: Sequence[Colour] = (0,)
    tips: Sequence[str] = ()
    style: dict[str, Any] = field(default_factory=dict)
    on_click: Callable[[int], object] | None = None
    on_drag: Callable[[int, float, float], object] | None = None
    as_cloud: bool = False
    tag: str = ""  # by which an app finds it
    items: Sequence[Any] | None = None  # what each point or bar stands for


def _clicked(on_click: Callable[[Any], object], items: Sequence[Any] | None, index: int) -> None:
    on_click(index if items is None else items[index])


def _floats(values: Any) -> Floats:
    return np.array(values, dtype=float, ndmin=1)  # a copy, and never integers, which a drag would truncate


def _colours(colour: Colour | Sequence[Colour]) -> list[Colour]:
    return [colour] if isinstance(colour, str | int | np.integer) else list(colour)


class Layers:
    """Axes, and the layers, rules and legend entries on them."""

    def __init__(
        self,
        title: str,
        x: Axis | str,
        y: Axis | str,
        *,
        height: int = 300,
        equal_scales: bool = False,
        on_click: Callable[[float, float], object] | None = None,
    ) -> None:
        self.title = title
        self.x = Axis(x) if isinstance(x, str) else x
        self.y = Axis(y) if isinstance(y, str) else y
        self.height = height
        self.equal_scales = equal_scales
        self.on_click = on_click
        self.layers: list[Layer] = []
        self.rules: list[tuple[Literal["x", "y", "diagonal"], float, Colour]] = []
        self.keys: list[tuple[str, Colour, str]] = []

    def key(self, name: str, colour: Colour, shape: str = "points") -> Self:
        """Add a legend entry by hand, for a layer that has several colours.

        Parameters
        ----------
        name : str
            The entry's words.
        colour : int or str
            A position in the palette, or "ink", "muted", "good" or "bad".
        shape : str
            "points", "line", "dashed", "fill", or a marker of `points`.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        self.keys.append((name, colour, shape))
        return self

    def tagged(self, tag: str, items: Any = None) -> Self:
        """Name the last layer, so that an app can make it `clickable` or `draggable`.

        Parameters
        ----------
        tag : str
            The name.
        items : iterable, optional
            What each of its points or bars stands for. By default, its position.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        self.layers[-1] = replace(self.layers[-1], tag=tag, items=None if items is None else list(items))
        return self

    def clickable(self, tag: str, on_click: Callable[[Any], object], hint: str = "") -> Self:
        """Make the layers with a tag answer clicks in an app.

        Parameters
        ----------
        tag : str
            The name given to `tagged`.
        on_click : callable
            Gets the item that was clicked.
        hint : str
            A line to add to the tooltips.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        for position, layer in enumerate(self.layers):
            if layer.tag == tag:
                tips = [f"{tip}\n{hint}" for tip in layer.tips] if hint else layer.tips
                self.layers[position] = replace(layer, tips=tips, on_click=partial(_clicked, on_click, layer.items))
        return self

    def draggable(self, tag: str, on_drag: Callable[[int, float, float], object]) -> Self:
        """Let the points with a tag be dragged in an app.

        Parameters
        ----------
        tag : str
            The name given to `tagged`.
        on_drag : callable
            Gets the point's position in its layer, and its new x and y.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        self.layers = [replace(layer, on_drag=on_drag) if layer.tag == tag else layer for layer in self.layers]
        return self

    def _add(self, layer: Layer, shape: str = "") -> Self:
        self.layers.append(layer)
        return self.key(layer.name, layer.colours[0], shape or layer.kind) if layer.name and layer.colours else self

    def _places(self, positions: Any, horizontal: bool) -> Floats:
        """Names become categories of the axis."""
        given = np.array(positions, dtype=object, ndmin=1).tolist()
        if not any(isinstance(each, str) for each in given):
            return _floats(positions)
        side, names = "y" if horizontal else "x", list(map(str, given))
        categories = list(dict.fromkeys([*(getattr(self, side).categories or ()), *names]))
        setattr(self, side, replace(getattr(self, side), categories=categories))
        return _floats([categories.index(name) for name in names])

    def line(
        self, x: Any, y: Any, name: str = "", *, colour: Colour = 0, width: float = 2, dashed: bool = False
    ) -> Self:
        """Add a line, which is broken at each NaN.

        Parameters
        ----------
        x, y : array_like
            The coordinates, in the axes' units.
        name : str
            Its entry in the legend. With none, it has no entry.
        colour : int or str
            A position in the palette, or "ink", "muted", "good" or "bad".
        width : float
            In pixels.
        dashed : bool
            Whether it is dashed.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        style = {"stroke_width": width, "line_style": "dashed" if dashed else "solid"}
        layer = Layer("line", _floats(x), _floats(y), name, [colour], [name], style)
        return self._add(layer, "dashed" if dashed else "line")

    def points(
        self,
        x: Any,
        y: Any,
        name: str = "",
        *,
        colour: Colour | Sequence[Colour] = 0,
        size: int = 8,
        marker: Literal["circle", "cross", "diamond", "square", "triangle-up"] = "circle",
        tips: Sequence[str] = (),
        on_click: Callable[[int], object] | None = None,
        on_drag: Callable[[int, float, float], object] | None = None,
    ) -> Self:
        """Add points.

        Past a few hundred, an app draws them as a thinned cloud without tooltips; a click still finds the nearest.

        Parameters
        ----------
        x, y : array_like
            The coordinates, in the axes' units.
        name : str
            Its entry in the legend. With none, it has no entry.
        colour : int, str or sequence
            A position in the palette, or "ink", "muted", "good" or "bad"; or one of those for each.
        size : int
            Their width in pixels.
        marker : str
            "circle", "cross", "diamond", "square" or "triangle-up".
        tips : sequence of str
            A tooltip for each.
        on_click : callable, optional
            Gets the position in `x` of a point that is clicked.
        on_drag : callable, optional
            Gets the position of a point that is dragged, and its new x and y.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        style = {"default_size": size * size, "marker": marker}
        layer = Layer("points", _floats(x), _floats(y), name, _colours(colour), tips, style, on_click, on_drag)
        return self._add(layer, marker)

    def cloud(
        self,
        x: Any,
        y: Any,
        name: str = "",
        *,
        colour: Colour = "muted",
        on_click: Callable[[int], object] | None = None,
    ) -> Self:
        """Add small dots with no tooltips, which are quicker to draw than `points`.

        Parameters
        ----------
        x, y : array_like
            The coordinates, in the axes' units.
        name : str
            Its entry in the legend. With none, it has no entry.
        colour : int or str
            A position in the palette, or "ink", "muted", "good" or "bad".
        on_click : callable, optional
            Gets the position in `x` of the dot nearest to a click.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        layer = Layer("points", _floats(x), _floats(y), name, [colour], (), {"default_size": 16}, on_click)
        return self._add(replace(layer, as_cloud=True))

    def band(self, x: Any, low: Any, high: Any, name: str = "", *, colour: Colour = 0, opacity: float = 0.2) -> Self:
        """Shade the area between two curves.

        Parameters
        ----------
        x, low, high : array_like
            The curves, in the axes' units.
        name : str
            Its entry in the legend. With none, it has no entry.
        colour : int or str
            A position in the palette, or "ink", "muted", "good" or "bad".
        opacity : float
            From 0 to 1.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        x, low, high = np.broadcast_arrays(_floats(x), _floats(low), _floats(high))
        known = np.isfinite(x) & ~np.isnan(low) & ~np.isnan(high)
        outline_x, outline_y = np.r_[x[known], x[known][::-1]], np.r_[low[known], high[known][::-1]]
        return self._add(Layer("fill", outline_x[None], outline_y[None], name, [colour], [name], {"opacity": opacity}))

    def bars(
        self,
        positions: Any,
        values: Any,
        name: str = "",
        *,
        colour: Colour | Sequence[Colour] = 0,
        width: float = 0.7,
        base: float = 0,
        horizontal: bool = False,
        opacity: float = 0.85,
        tips: Sequence[str] = (),
        on_click: Callable[[int], object] | None = None,
    ) -> Self:
        """Add bars.

        Parameters
        ----------
        positions : array_like
            Where each stands: numbers, or names, which become the axis's categories.
        values : array_like
            Where each ends.
        name : str
            Its entry in the legend. With none, it has no entry.
        colour : int, str or sequence
            A position in the palette, or "ink", "muted", "good" or "bad"; or one of those for each.
        width : float
            In the units of `positions`. Names stand 1 apart.
        base : float
            Where each begins.
        horizontal : bool
            Whether the positions run down the y axis instead.
        opacity : float
            From 0 to 1.
        tips : sequence of str
            A tooltip for each. By default, its value.
        on_click : callable, optional
            Gets the number, from 0, of a bar that is clicked.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        values = _floats(values)
        along = self._places(positions, horizontal)[:, None] + width * np.array([-0.5, -0.5, 0.5, 0.5])
        across = np.where([False, True, True, False], np.where(np.isnan(values), base, values)[:, None], base)
        x, y = (across, along) if horizontal else (along, across)
        tips = tips or [f"{name} {figures(value, 4)}".strip() for value in values]
        return self._add(Layer("fill", x, y, name, _colours(colour), tips, {"opacity": opacity}, on_click))

    def error_bars(
        self, positions: Any, low: Any, high: Any, name: str = "", *, colour: Colour = "ink", horizontal: bool = False
    ) -> Self:
        """Add a line from a low to a high value at each position.

        Parameters
        ----------
        positions : array_like
            Where each stands: numbers, or names, which become the axis's categories.
        low, high : array_like
            The ends of each line.
        name : str
            Its entry in the legend. With none, it has no entry.
        colour : int or str
            A position in the palette, or "ink", "muted", "good" or "bad".
        horizontal : bool
            Whether the positions run down the y axis instead.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        positions = self._places(positions, horizontal)
        gap = np.full(len(positions), np.nan)
        along = np.column_stack([positions, positions, gap]).ravel()
        across = np.column_stack([_floats(low), _floats(high), gap]).ravel()
        x, y = (across, along) if horizontal else (along, across)
        return self.line(x, y, name, colour=colour, width=1.5)

    def text(self, x: Any, y: Any, words: Sequence[str], *, colour: Colour = "ink") -> Self:
        """Add words, centred on points.

        Parameters
        ----------
        x, y : array_like
            The coordinates, in the axes' units.
        words : sequence of str
            The text for each point.
        colour : int or str
            A position in the palette, or "ink", "muted", "good" or "bad".

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        return self._add(Layer("text", _floats(x), _floats(y), "", [colour], list(words)))

    def rule(self, *, x: float | None = None, y: float | None = None, name: str = "", colour: Colour = "muted") -> Self:
        """Add a dashed line across the plot.

        Parameters
        ----------
        x, y : float, optional
            Where it stands, upright at `x` or level at `y`. With neither, it is the diagonal y = x.
        name : str
            Its entry in the legend. With none, it has no entry.
        colour : int or str
            A position in the palette, or "ink", "muted", "good" or "bad".

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        self.rules.append(
            ("x", x, colour) if x is not None else ("y", y, colour) if y is not None else ("diagonal", 0, colour)
        )
        return self.key(name, colour, "dashed") if name else self

    def map(
        self,
        x: Any,
        y: Any,
        z: Any,
        name: str,
        *,
        limits: tuple[float, float] | None = None,
        scheme: Scheme = "viridis",
        log: bool = False,
        contours: bool = False,
    ) -> Self:
        """Add a colour map with a colour bar.

        Parameters
        ----------
        x, y : array_like
            The grid's coordinates, ascending, evenly or not.
        z : array_like
            The values, with a row for each `y` and a column for each `x`. NaN is left clear.
        name : str
            The colour bar's label, with its unit.
        limits : tuple of float, optional
            The values at the bar's ends. By default they follow the data.
        scheme : str
            "viridis", "heat" or "diverging".
        log : bool
            Whether the colours follow the logarithm.
        contours : bool
            Whether to draw contour lines too.

        Returns
        -------
        Plot
            The same plot, so that calls can be chained.
        """
        values = np.array(z, dtype=float).reshape(len(y), len(x))
        style = {"z": values, "limits": limits, "scheme": scheme, "log": log, "contours": contours}
        self.layers.append(Layer("map", _floats(x), _floats(y), name, style=style))
        return self
