"""A plot on matplotlib axes, in the data's own units. Users' words are never read as mathematics."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chemwidgets.common.formatting import printable
from chemwidgets.common.plotting.framing import frame, placed_layers
from chemwidgets.common.plotting.layers import Axis, Colour, Layer, Layers
from chemwidgets.common.plotting.maps import Map, scheme_colours
from chemwidgets.common.plotting.scales import Limits, choose_ticks, extent, from_screen, ticks_within
from chemwidgets.common.plotting.thinning import cloud_dots

# The light theme's, as in the kit's theme.css.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8ab1a", "#3b4452")
ROLES = {"ink": "#1b2430", "muted": "#8c96a5", "good": "#00865f", "bad": "#c44e00", "contour": "#1b2430"}
_MARKERS = {"circle": "o", "points": "o", "cross": "P", "diamond": "D", "square": "s", "triangle-up": "^"}
_POINTS_IN_A_PIXEL = 0.65
_MOST_MARKERS, _MOST_VECTOR_DOTS, _MOST_DOTS = 300, 2_000, 20_000
_MAP_PIXELS = 300
_TICK_CHARACTERS_IN_AN_INCH = 14
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def colour_of(colour: Colour) -> str:
    return ROLES[colour] if isinstance(colour, str) else SERIES[colour % len(SERIES)]


def words(text: str, width: int = 1000) -> dict[str, Any]:
    """The keywords that set text as it is, wrapped at so many characters."""
    return {"text": textwrap.fill(printable(text), width), **_PLAIN}


def draw_layers(plot: Layers, ax: Any) -> list[Map]:
    """Draw all but the title, the legend and the colour bars, and return the maps that need one."""
    placed = placed_layers(plot)
    limits, maps = frame(plot, placed), [Map(layer) for layer in placed if layer.kind == "map"]
    for map_ in maps:
        edges = *extent([map_.layer.x]), *extent([map_.layer.y])
        image = ax.imshow(map_.pixels(_MAP_PIXELS), extent=edges, origin="upper", aspect="auto", interpolation="none")
        image.set_transform(ax.transLimits + ax.transAxes)  # its pixels are even along the axes, log or not
    for name, axis, ends in zip("xy", (plot.x, plot.y), limits, strict=True):
        _set_axis(ax, name, axis, ends)
    for layer in [*(contour for map_ in maps for contour in map_.contour_layers()), *placed]:
        _draw(plot, layer, limits, ax)
    for direction, at, colour in plot.rules:
        style = {"color": colour_of(colour), "linewidth": 0.9, "linestyle": "--", "zorder": 1.9}
        if direction == "diagonal":
            corners = [from_screen(end, plot.x.log) for end in limits[0]]
            ax.plot(corners, corners, **style)
        elif np.isfinite(at):
            (ax.axvline if direction == "x" else ax.axhline)(at, **style)
    if plot.equal_scales:
        ax.set_aspect("equal")
    if not (plot.x.visible or plot.y.visible):
        ax.set_axis_off()
    return maps


def _draw(plot: Layers, layer: Layer, limits: tuple[Limits, Limits], ax: Any) -> None:
    x, y = (
        _natural(values, axis, ends, layer.kind == "fill")
        for values, axis, ends in zip((layer.x, layer.y), (plot.x, plot.y), limits, strict=True)
    )
    colours, style = [colour_of(colour) for colour in dict.fromkeys(layer.colours)], layer.style
    if len(colours) > 1:
        colours = [colour_of(colour) for colour in layer.colours]
    if layer.kind == "line":
        width, dashes = style["stroke_width"] * _POINTS_IN_A_PIXEL, style["line_style"]
        ax.plot(x.T, y.T, color=colours[0], linewidth=width, linestyle=dashes)
    elif layer.kind == "fill":
        outlines = list(np.stack([x, y], axis=-1))
        ax.add_collection(PolyCollection(outlines, facecolors=colours, alpha=style["opacity"], linewidths=0))
    elif layer.kind == "points":
        is_cloud = layer.as_cloud or len(x) > _MOST_MARKERS
        kept = cloud_dots(layer.x, layer.y, *limits, most=_MOST_DOTS)
        ax.scatter(
            x[kept],
            y[kept],
            s=min(style["default_size"], 16 if is_cloud else 400) * _POINTS_IN_A_PIXEL**2,
            color=np.array(colours)[kept] if len(colours) > 1 else colours[0],
            marker=_MARKERS[style.get("marker", "circle")],
            edgecolors="none" if is_cloud else "white",
            linewidths=0.4,
            zorder=1.8 if is_cloud else 3,
            clip_on=is_cloud,
            rasterized=len(kept) > _MOST_VECTOR_DOTS,
        ).set_in_layout(False)
    elif layer.kind == "text":
        backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.8}
        for across, up, text in zip(x, y, layer.tips, strict=True):
            if np.isfinite(across + up):
                look = {"color": colours[0], "ha": "center", "va": "center", "size": "small", "bbox": backing}
                ax.text(across, up, "", **look, zorder=4, in_layout=not plot.x.visible).set(**words(text))


def _natural(positions: Any, axis: Axis, limits: Limits, is_outline: bool) -> Any:
    if is_outline:  # it must stay whole, so what lies off the axis is put past its edge
        span = limits[1] - limits[0]
        positions = np.clip(np.nan_to_num(positions, nan=-np.inf), limits[0] - span, limits[1] + span)
    return 10.0 ** np.minimum(positions, 300) if axis.log else positions


def _set_axis(ax: Any, name: str, axis: Axis, limits: Limits) -> None:
    side = getattr(ax, f"{name}axis")
    ax.set(**{f"{name}lim": [from_screen(end, axis.log) for end in limits]})
    if axis.log:
        ax.set(**{f"{name}scale": "log"})
    side.set_visible(axis.visible)
    side.label.set(**words(axis.label, 70 if name == "x" else 48))
    if axis.categories is None and not (axis.log or axis.whole):
        side.get_major_locator().set_params(nbins=6, steps=[1, 2, 5, 10])
        side.get_major_formatter().set_useOffset(False)
        return
    room = ax.bbox.width / ax.figure.dpi * _TICK_CHARACTERS_IN_AN_INCH
    ticks = ticks_within(axis, limits, room) if name == "x" else choose_ticks(axis, limits)
    needed = len(ticks) * (2 + max(map(len, ticks.values()), default=0))
    is_crowded = name == "x" and axis.categories is not None and needed > min(room, 75)
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    side.set_ticks([from_screen(at, axis.log) for at in ticks], list(map(printable, ticks.values())), **slant, **_PLAIN)
    side.minorticks_off()


def add_legend(owner: Any, keys: Sequence[tuple[str, Colour, str]], **placing: Any) -> None:
    """On axes, or on a whole figure."""
    if not (entries := list(dict.fromkeys(keys))):
        return
    legend = owner.legend([_handle(colour, shape) for _, colour, shape in entries], ["x"] * len(entries), **placing)
    for text, (name, _, _) in zip(legend.get_texts(), entries, strict=True):
        text.set(**words(name, 60))


def _handle(colour: Colour, shape: str) -> Any:
    if shape == "fill":
        return Patch(facecolor=colour_of(colour), alpha=0.5)
    if shape in _MARKERS:
        return Line2D([], [], color=colour_of(colour), marker=_MARKERS[shape], markersize=5, linestyle="none")
    return Line2D([], [], color=colour_of(colour), linestyle="--" if shape == "dashed" else "-")


def add_colour_bar(map_: Map, axes: Sequence[Any]) -> None:
    is_log = map_.layer.style["log"]
    low, high = (from_screen(end, is_log) for end in map_.limits)
    scale = (LogNorm if is_log else Normalize)(low, high)
    colours = ListedColormap(scheme_colours(map_.layer.style["scheme"], np.linspace(0, 1, 128)) / 255)
    bar = axes[0].figure.colorbar(ScalarMappable(scale, colours), ax=list(axes), aspect=25, pad=0.02)
    ticks = map_.ticks(5)
    bar.set_ticks([from_screen(at, is_log) for at in ticks], labels=list(ticks.values()))
    bar.minorticks_off()
    bar.ax.yaxis.label.set(**words(map_.layer.name, 48))


def draw_plot(plot: Layers, ax: Any) -> None:
    """The whole plot on the user's own axes."""
    for map_ in draw_layers(plot, ax):
        add_colour_bar(map_, [ax])
    ax.title.set(**words(plot.title, 70))
    add_legend(ax, plot.keys, fontsize="small")
