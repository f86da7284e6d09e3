"""Charts: a bqplot figure under a title, a legend and download buttons."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from html import escape

import bqplot
import ipywidgets
import numpy as np

from chemwidgets.common.plotting import Figure, Plot, PlotGrid
from chemwidgets.common.plotting.layers import Axis
from chemwidgets.common.plotting.maps import Map, scheme_colours
from chemwidgets.common.plotting.scales import Limits, choose_ticks, ticks_within
from chemwidgets.widgets.kit.charts.marks import Marks, assign, css_colour
from chemwidgets.widgets.kit.charts.scene import Scene
from chemwidgets.widgets.kit.views import View, download_buttons

_CHARACTER_WIDTH = 6.6  # px
# The px for both axes' labels in a chart at its narrowest, alone or among several. Only the browser knows its width.
_NARROW_CHART, _NARROW_MULTIPLE = 270, 165
_LEAST_PLOT_WIDTH = 200  # px, beside long category names
_COLOUR_BAR_STEPS = 32


class Chart(View[Plot], ipywidgets.Box):
    """A live plot, under its title, its legend and its download buttons.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns a `Plot`.
        None hides the view.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Chart, Plot
    >>> view = Chart(lambda: Plot("Decay", "Time (min)", "Remaining (%)").line([0, 10, 20], [100, 37, 14]))
    """

    children: tuple[ipywidgets.Widget, ...]

    def __init__(self, describe: Callable[[], Plot | None]) -> None:
        self._header = ipywidgets.HTML(_dom_classes=("cw-chart-header",))
        self._footer = ipywidgets.HTML(_dom_classes=("cw-chart-footer",))
        super().__init__(_dom_classes=("cw-card", "cw-chart"))
        self.watch(describe)
        self._scales = {name: bqplot.LinearScale(allow_padding=False) for name in "xy"}
        self._axes = {
            "x": bqplot.Axis(scale=self._scales["x"], side="bottom", label_offset="34px"),
            "y": bqplot.Axis(scale=self._scales["y"], side="left"),
        }
        self._marks = Marks(self._scales, lambda action: self.activity.attempt(action))
        self._framing: tuple[tuple[Axis, Axis, str], tuple[Limits, Limits]] | None = None
        self.least_width = _NARROW_CHART
        self.needed_width = 0  # px, where category names take much of it
        self.is_whole_figure = True
        self.figure: bqplot.Figure | None = None

    def draw(self, description: Plot) -> None:
        plot = self.plot = description
        subject = plot.x, plot.y, plot.caption.data  # other data get limits of their own
        previous = self._framing[1] if self._framing and self._framing[0] == subject else None
        scene = Scene(plot, previous, frozen=self._marks.dragging)
        self._framing = subject, scene.limits
        labels = self._set_axis("y", plot.y, scene.limits[1], choose_ticks(plot.y, scene.limits[1]))
        # Steps of three characters, since a new margin makes bqplot lay the figure out again.
        label_width = round(_CHARACTER_WIDTH * 3 * -(-max(map(len, labels), default=0) // 3)) + 12
        room = _LEAST_PLOT_WIDTH - 40 if plot.y.categories else self.least_width - label_width
        must_wrap = plot.x.visible and _CHARACTER_WIDTH * len(plot.x.label) > room + 36  # which only HTML can
        x_ticks = ticks_within(plot.x, scene.limits[0], room / _CHARACTER_WIDTH)
        self._set_axis("x", replace(plot.x, label="") if must_wrap else plot.x, scene.limits[0], x_ticks)
        assign(self._axes["y"], label_offset=f"{label_width + 4}px")
        margin = {"top": 8, "right": 18, "bottom": 44, "left": label_width + (22 if plot.y.label else 4)}
        marks = self._marks.show(scene.layers, scene.limits, scene.on_click)
        if self.figure is None:
            self.figure = bqplot.Figure(
                marks=marks,
                axes=list(self._axes.values()),
                scale_x=self._scales["x"],
                scale_y=self._scales["y"],
                fig_margin=margin,
                padding_y=0,
                display_toolbar=False,
                layout={"height": f"{plot.height}px"},
            )
        self.needed_width = margin["left"] + _LEAST_PLOT_WIDTH if plot.y.categories else 0
        self.layout.min_width = f"min(100%, {self.needed_width}px)" if self.needed_width else None
        assign(self.figure, marks=marks, fig_margin=margin)
        width, height = (high - low for low, high in scene.limits)
        true_width = (plot.height - 52) * width / height + margin["left"] + margin["right"]
        assign(
            self.figure.layout,
            height=f"{plot.height}px",
            max_width=f"{true_width:.0f}px" if plot.equal_scales else None,
        )
        self._header.value = _header(plot, scene.maps, download_buttons(self, plot) if self.is_whole_figure else "")
        indent = f"padding-left:{margin['left'] - margin['right']}px"
        self._footer.value = f'<p style="{indent}">{escape(plot.x.label)}</p>' if must_wrap else ""
        self.children = (self._header, self.figure, self._footer)

    def clear(self) -> None:
        self.children = ()

    def figures(self) -> Sequence[Figure]:
        return [plot] if (plot := self.current()) else []

    def _set_axis(self, name: str, axis: Axis, limits: Limits, ticks: dict[float, str]) -> list[str]:
        # Rounded so that Python and JavaScript spell each position, the key of its label, alike.
        ticks = {float(f"{at:.12g}"): words for at, words in ticks.items()}
        # In this order and apart: new ticks or limits start a transition, which keeps the labels that it began with.
        assign(self._axes[name], tick_labels={_as_javascript(at): words for at, words in ticks.items()})
        assign(
            self._axes[name],
            label=axis.label,
            visible=axis.visible,
            tick_values=np.array(list(ticks)),
            grid_lines="solid" if axis.categories is None else "none",
        )
        assign(self._scales[name], min=limits[0], max=limits[1])
        return list(ticks.values()) if axis.visible else []


class ChartGrid(View[Sequence[Plot]], ipywidgets.Box):
    """Several small plots side by side, which download as one figure.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns a `PlotGrid` or a list of plots. Their number may change.
        None hides the view.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import ChartGrid, Plot
    >>> view = ChartGrid(lambda: [Plot(gas, "Pressure (bar)", "Uptake").line([0, 1], [0, 2]) for gas in ("CO2", "N2")])
    """

    children: tuple[ipywidgets.Widget, ...]

    def __init__(self, describe: Callable[[], Sequence[Plot] | None]) -> None:
        super().__init__(_dom_classes=("cw-columns", "cw-multiples"))
        self.watch(describe)
        self._header = ipywidgets.HTML(_dom_classes=("cw-grid-header",))
        self._charts: list[Chart] = []
        self.charts: list[Chart] = []  # those on show

    def draw(self, description: Sequence[Plot]) -> None:
        self._charts += [Chart(lambda: None) for _ in description[len(self._charts) :]]
        self.charts = self._charts[: len(description)]
        for chart, plot in zip(self.charts, description, strict=True):
            chart.activity, chart.is_whole_figure = self.activity, False
            chart.least_width = _NARROW_MULTIPLE if len(description) > 2 else _NARROW_CHART
            chart.draw(plot)
        width = max((chart.needed_width for chart in self.charts), default=0)
        self.layout.grid_template_columns = f"repeat(auto-fit, minmax(min(100%, {width}px), 1fr))" if width else None
        self._header.value = _title(grid := _as_grid(description), download_buttons(self, grid))
        self.children = (self._header, *self.charts) if self.charts else ()

    def clear(self) -> None:
        self.children = ()

    def figures(self) -> Sequence[Figure]:
        return [_as_grid(plots)] if (plots := self.current()) else []


def _as_grid(plots: Sequence[Plot]) -> PlotGrid:
    return plots if isinstance(plots, PlotGrid) else PlotGrid("", plots)


def _as_javascript(number: float) -> str:
    if number == 0 or 1e-6 <= abs(number) < 1e21:
        return np.format_float_positional(number + 0.0, trim="-")
    return np.format_float_scientific(number, trim="-", exp_digits=1)


def _title(figure: Figure, buttons: str) -> str:
    return f'<div class="cw-card-title"><h3>{escape(figure.title)}</h3>{buttons}</div>'


def _header(plot: Plot, maps: list[Map], buttons: str) -> str:
    """The legend is HTML above the plot, where bqplot's own would cover the data."""
    keys = "".join(
        f'<span class="cw-key"><i class="cw-swatch cw-swatch-{shape}" style="color:{css_colour(colour)}"></i>'
        f"<span>{escape(name)}</span></span>"
        for name, colour, shape in dict.fromkeys(plot.keys)
    )
    legend = "".join(map(_colour_bar, maps)) + keys
    return f'{_title(plot, buttons)}<div class="cw-legend">{legend}</div>'


def _colour_bar(map_: Map) -> str:
    """Also HTML: bqplot's colour bar is 200 px shorter than its plot, which rules out small maps."""
    low, high = map_.limits
    colours = scheme_colours(map_.layer.style["scheme"], (np.arange(_COLOUR_BAR_STEPS) + 0.5) / _COLOUR_BAR_STEPS)
    steps = "".join(f'<i class="cw-swatch" style="color:#{bytes(colour).hex()}"></i>' for colour in colours)
    ticks = "".join(
        f'<span style="left:{100 * (at - low) / (high - low):.1f}%">{words}</span>'
        for at, words in map_.ticks(4).items()
    )
    bar = f'<span class="cw-colour-bar">{steps}{ticks}</span>'
    return f'<span class="cw-key"><span>{escape(map_.layer.name)}</span>{bar}</span>'
