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
    """`label` should carry the unit. With `categories`, position i is named by the i-th."""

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
        """Add a legend entry by hand, for a layer that has several colours."""
        self.keys.append((name, colour, shape))
        return self

    def tagged(self, tag: str, items: Any = None) -> Self:
        """Name the last layer for `clickable`. `items` are what its points or bars stand for; by default, positions."""
        self.layers[-1] = replace(self.layers[-1], tag=tag, items=None if items is None else list(items))
        return self

    def clickable(self, tag: str, on_click: Callable[[Any], object], hint: str = "") -> Self:
        """Have a click on any layer with this tag call `on_click` with its item. The `hint` joins the tooltips."""
        for position, layer in enumerate(self.layers):
            if layer.tag == tag:
                tips = [f"{tip}\n{hint}" for tip in layer.tips] if hint else layer.tips
                self.layers[position] = replace(layer, tips=tips, on_click=partial(_clicked, on_click, layer.items))
        return self

    def draggable(self, tag: str, on_drag: Callable[[int, float, float], object]) -> Self:
        """Have a drag of a point with this tag call `on_drag` with its position in the layer, and its new x and y."""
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
        """A line, broken at each NaN."""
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
        """Points `size` pixels wide. The callbacks get a point's position in `x`.

        Past a few hundred they are drawn as a thinned cloud without tooltips; a click still finds the nearest.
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
        """Small dots with no tooltips, which are quicker to draw than `points`."""
        layer = Layer("points", _floats(x), _floats(y), name, [colour], (), {"default_size": 16}, on_click)
        return self._add(replace(layer, as_cloud=True))

    def band(self, x: Any, low: Any, high: Any, name: str = "", *, colour: Colour = 0, opacity: float = 0.2) -> Self:
        """The area between two curves."""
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
        """Bars from `base` to each value, `width` wide in the units of `positions`, which may be names instead."""
        values = _floats(values)
        along = self._places(positions, horizontal)[:, None] + width * np.array([-0.5, -0.5, 0.5, 0.5])
        across = np.where([False, True, True, False], np.where(np.isnan(values), base, values)[:, None], base)
        x, y = (across, along) if horizontal else (along, across)
        tips = tips or [f"{name} {figures(value, 4)}".strip() for value in values]
        return self._add(Layer("fill", x, y, name, _colours(colour), tips, {"opacity": opacity}, on_click))

    def error_bars(
        self, positions: Any, low: Any, high: Any, name: str = "", *, colour: Colour = "ink", horizontal: bool = False
    ) -> Self:
        """A line from `low` to `high` at each position or name."""
        positions = self._places(positions, horizontal)
        gap = np.full(len(positions), np.nan)
        along = np.column_stack([positions, positions, gap]).ravel()
        across = np.column_stack([_floats(low), _floats(high), gap]).ravel()
        x, y = (across, along) if horizontal else (along, across)
        return self.line(x, y, name, colour=colour, width=1.5)

    def text(self, x: Any, y: Any, words: Sequence[str], *, colour: Colour = "ink") -> Self:
        """Words centred on points."""
        return self._add(Layer("text", _floats(x), _floats(y), "", [colour], list(words)))

    def rule(self, *, x: float | None = None, y: float | None = None, name: str = "", colour: Colour = "muted") -> Self:
        """A dashed line across the plot at `x` or at `y`; with neither, the diagonal y = x."""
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
        """Colour `z[row of y, column of x]`, with a colour bar called `name`. NaN is left clear.

        `x` and `y` ascend, evenly or not.
        """
        values = np.array(z, dtype=float).reshape(len(y), len(x))
        style = {"z": values, "limits": limits, "scheme": scheme, "log": log, "contours": contours}
        self.layers.append(Layer("map", _floats(x), _floats(y), name, style=style))
        return self
