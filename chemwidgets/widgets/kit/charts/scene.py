"""A plot placed on its axes: screen positions, limits, rules, contours and thinned data, ready for marks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plot
from chemwidgets.common.plotting.framing import frame, placed_layers
from chemwidgets.common.plotting.layers import Layer
from chemwidgets.common.plotting.maps import Map
from chemwidgets.common.plotting.scales import Limits, from_screen, to_screen
from chemwidgets.common.plotting.thinning import cloud_dots, line_vertices, within

_MOST_MARKERS = 300  # each is an SVG element, where a cloud is one path
_CLICK_REACH = 0.04  # of the plot's size
_DASHED = {"stroke_width": 1.2, "line_style": "dashed"}


class Scene:
    """`previous` limits are kept while they fit the data, or regardless if `frozen`."""

    def __init__(self, plot: Plot, previous: tuple[Limits, Limits] | None, *, frozen: bool = False) -> None:
        self._plot = plot
        placed = placed_layers(plot)
        self.maps = [Map(layer) for layer in placed if layer.kind == "map"]
        self.limits = previous if previous and frozen else frame(plot, placed, previous)
        self._clouds = [layer for layer in placed if _is_cloud(layer) and layer.on_click]
        self.layers = [layer for map_ in self.maps for layer in map_.contour_layers()] + self._rules()
        for layer in placed:
            self.layers += self._drawable(layer)
        self.layers = [_ending_on_data(layer, self.limits) for layer in _merged(self.layers)]

    @property
    def on_click(self) -> Callable[[float, float], None] | None:
        return self._clicked if self._plot.on_click or self._clouds else None

    def _rules(self) -> list[Layer]:
        """One line for all the rules of a colour."""
        segments: dict[object, list[Floats]] = {}
        for direction, at, colour in self._plot.rules:
            x, y = (np.array([*limits, np.nan]) for limits in self.limits)
            if direction == "x":
                x[:2] = to_screen(np.array([at], dtype=float), self._plot.x.log)
            elif direction == "y":
                y[:2] = to_screen(np.array([at], dtype=float), self._plot.y.log)
            segments.setdefault(colour, []).append(np.array([x, y]))
        colours = dict.fromkeys(colour for _, _, colour in self._plot.rules)
        joined = {colour: np.hstack(segments[colour]) for colour in colours}
        return [Layer("line", x, y, "", [colour], [""], _DASHED) for colour, (x, y) in joined.items()]

    def _drawable(self, layer: Layer) -> list[Layer]:
        if layer.kind == "fill":  # an outline must stay whole, so what lies off a log axis is put past its edge
            x, y = (_clipped(values, limits) for values, limits in zip((layer.x, layer.y), self.limits, strict=True))
            kept = line_vertices(x[0], y[0], *self.limits) if len(y) == 1 else slice(None)
            return [replace(layer, x=x[:, kept], y=y[:, kept])]
        if layer.kind == "line":
            y = np.where(np.isfinite(layer.x) & np.isfinite(layer.y), layer.y, np.nan)
            kept = line_vertices(layer.x, y, *self.limits)
            return [replace(layer, x=layer.x[kept], y=y[kept])]
        if layer.kind == "map":
            return [layer]
        return self._cloud(layer) if _is_cloud(layer) else [self._markers(layer)]

    def _markers(self, layer: Layer) -> Layer:
        kept = within(layer.x, layer.y, *self.limits).tolist()
        on_click, on_drag = layer.on_click, layer.on_drag
        return replace(
            layer,
            x=layer.x[kept],
            y=layer.y[kept],
            colours=[layer.colours[i] for i in kept] if len(layer.colours) > 1 and kept else layer.colours,
            tips=[layer.tips[i] if len(layer.tips) else self._tip(layer, i) for i in kept],
            on_click=on_click and (lambda index: on_click(kept[index])),
            on_drag=on_drag and (lambda index, x, y: on_drag(kept[index], *self._natural(x, y))),
        )

    def _tip(self, layer: Layer, index: int) -> str:
        x, y = self._natural(layer.x[index], layer.y[index])
        return f"{layer.name}\n{self._plot.x.label}: {figures(x, 4)}\n{self._plot.y.label}: {figures(y, 4)}".strip()

    def _cloud(self, layer: Layer) -> list[Layer]:
        """Dots as a line with a gap after every vertex, whose round caps are the dots."""
        kept = cloud_dots(layer.x, layer.y, *self.limits)
        style = {"stroke_width": min(layer.style["default_size"] ** 0.5, 4), "line_style": "solid"}
        colours = [layer.colours[i if len(layer.colours) > 1 else 0] for i in kept]
        spaced = partial(np.insert, values=np.nan)
        clouds = []
        for colour in sorted(set(colours), key=str):
            dots = kept[[own == colour for own in colours]]
            x, y = (spaced(values[dots], np.arange(1, len(dots) + 1)) for values in (layer.x, layer.y))
            clouds.append(Layer("line", x, y, "", [colour], [layer.name], style))
        return clouds

    def _natural(self, x: float, y: float) -> tuple[float, float]:
        return from_screen(x, self._plot.x.log), from_screen(y, self._plot.y.log)

    def _clicked(self, x: float, y: float) -> None:
        width, height = (high - low for low, high in self.limits)
        hits: list[tuple[float, int, Callable[[int], object] | None]] = []
        for layer in self._clouds:
            distance = np.nan_to_num(np.hypot((layer.x - x) / width, (layer.y - y) / height), nan=np.inf)
            hits.append((distance.min(), int(distance.argmin()), layer.on_click))
        nearest, index, on_click = min(hits, key=lambda hit: hit[0], default=(np.inf, 0, None))
        if on_click and nearest < _CLICK_REACH:
            on_click(index)
        elif self._plot.on_click:
            self._plot.on_click(*self._natural(x, y))


def _ending_on_data(layer: Layer, limits: tuple[Limits, Limits]) -> Layer:
    """bqplot puts a hidden label on each line's last vertex, and logs an error if that is a gap."""
    if layer.kind != "line" or not layer.x.size:
        return layer
    x, y = np.array(layer.x, ndmin=2), np.array(layer.y, ndmin=2)
    off_the_plot = [2 * low - high for low, high in limits]
    for row, known in enumerate(np.isfinite(x) & np.isfinite(y)):
        end = np.flatnonzero(known).max(initial=-1) + 1
        x[row, end:], y[row, end:] = (x[row, end - 1], y[row, end - 1]) if end else off_the_plot
    return replace(layer, x=x.reshape(layer.x.shape), y=y.reshape(layer.y.shape))


def _merged(layers: list[Layer]) -> list[Layer]:
    """Lines or bands of one style as the rows of one layer, since each layer costs a message."""
    groups: dict[object, list[Layer]] = {}
    for position, layer in enumerate(layers):
        is_one_curve = layer.kind in ("line", "fill") and layer.x.size == layer.x.shape[-1] and not layer.on_click
        key = (layer.kind, *layer.style.items()) if is_one_curve else position
        groups.setdefault(key, []).append(layer)
    return [
        replace(
            group[0],
            x=_stacked([layer.x for layer in group]),
            y=_stacked([layer.y for layer in group]),
            colours=[layer.colours[0] for layer in group],
            tips=[layer.tips[0] for layer in group],
        )
        if len(group) > 1
        else group[0]
        for group in groups.values()
    ]


def _stacked(curves: list[Floats]) -> Floats:
    """A row for each curve. A shorter one lingers on its last vertex. bqplot would join a single column up."""
    rows = np.empty((len(curves), max(2, *(curve.size for curve in curves))))
    for row, curve in zip(rows, curves, strict=True):
        row[: curve.size], row[curve.size :] = curve, curve.flat[-1]
    return rows


def _is_cloud(layer: Layer) -> bool:
    return layer.kind == "points" and (layer.as_cloud or len(layer.x) > _MOST_MARKERS)


def _clipped(values: Floats, limits: Limits) -> Floats:
    span = limits[1] - limits[0]
    return np.clip(np.nan_to_num(values, nan=-np.inf), limits[0] - span, limits[1] + span)
