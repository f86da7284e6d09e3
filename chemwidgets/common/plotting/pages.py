"""One or several plots as a file that is fit for a paper."""

import io
import math
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from chemwidgets.common.plotting.drawing import add_colour_bar, add_legend, draw_layers, words
from chemwidgets.common.plotting.layers import Colour, Layers

_WIDTH = 6.5  # inches: the text of a page
_PIXELS_IN_AN_INCH = 92
_CHARACTERS_IN_AN_INCH = 15
_LEGEND_LINE = 10.5  # points
_OTHER_SCRIPTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS")
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}
_lock = threading.Lock()  # matplotlib's settings are the whole process's


@cache
def _settings() -> dict[Any, Any]:
    """Whatever style the user has set, and with text kept as text."""
    installed = set(font_manager.get_font_names())
    defaults = {
        key: value for key, value in matplotlib.rcParamsDefault.items() if not key.startswith(("backend", "inter"))
    }
    return defaults | {
        "font.family": ["sans-serif", *(name for name in _OTHER_SCRIPTS if name in installed)],
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.titlesize": 9,
        "axes.titley": 1.0,  # or each title is placed by measuring every tick
        "legend.frameon": False,
        "legend.fontsize": 8,
        "svg.fonttype": "none",
        "svg.hashsalt": "chemwidgets",
        "pdf.fonttype": 42,
    }


def render(plots: Sequence[Layers], title: str, caption: str, kind: str, dpi: int) -> bytes:
    """Panels share one legend and one colour bar, if a colour means the same in all of them."""
    return _saved(lambda: _page(plots, title, caption), kind, dpi)


def render_drawing(
    draw: Callable[[Any], object], inches: tuple[float, float], title: str, caption: str, kind: str, dpi: int
) -> bytes:
    """A picture that is no plot, which `draw` puts on bare axes of this size."""

    def page() -> Figure:
        made, share = _headed_page(*inches, title, caption)
        draw(made.add_axes((0, 0, 1, share)))
        return made

    return _saved(page, kind, dpi)


def _saved(page: Callable[[], Figure], kind: str, dpi: int) -> bytes:
    with _lock, matplotlib.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # SVG keeps such text, and no remedy is ours to offer
        page().savefig(stream := io.BytesIO(), format=kind, dpi=dpi, **_SAVING[kind])
    return stream.getvalue()


def _headed_page(width: float, body: float, title: str, caption: str) -> tuple[Figure, float]:
    """A page with `body` inches free under its heading, and the share of its height that those are."""
    heading, subheading = words(title, int(width * 10.5)), words(caption, int(width * 16))
    title_height, caption_height = (
        size * (text["text"].count("\n") + 1) * bool(text["text"])
        for size, text in ((0.2, heading), (0.14, subheading))
    )
    top = title_height + caption_height + 0.08 * bool(title)
    height = top + body
    page = Figure((width, height))
    FigureCanvasAgg(page)
    page.text(0.012, 1 - 0.06 / height, "", va="top", size=11).set(**heading)
    page.text(0.012, 1 - (0.06 + title_height) / height, "", va="top", size=7.5, color="#566172").set(**subheading)
    return page, body / height


def _keys_agree(plots: Sequence[Layers]) -> bool:
    """Whether no panel uses a colour and shape of another's for something else."""
    meanings: dict[tuple[Colour, str], set[str]] = {}
    for plot in plots:
        for look in {(colour, shape) for _, colour, shape in plot.keys}:
            names = {name for name, colour, shape in plot.keys if (colour, shape) == look}
            if meanings.setdefault(look, names) != names:
                return False
    return True


def _page(plots: Sequence[Layers], title: str, caption: str) -> Figure:
    n_columns = len(plots) if len(plots) < 4 else 2 if len(plots) == 4 else 3
    n_rows = math.ceil(len(plots) / n_columns)
    width = _WIDTH if n_columns < 3 else 7.5
    panel_height = max(plot.height for plot in plots) / _PIXELS_IN_AN_INCH * (1 if n_columns == 1 else 0.75)
    shares_legend = _keys_agree(plots)
    keys = list(dict.fromkeys(key for plot in plots for key in plot.keys)) if shares_legend else []
    own_lines = 0 if shares_legend else max(len(set(plot.keys)) for plot in plots)
    longest = min(max((len(name) for name, _, _ in keys), default=0), 60)
    legend_columns = max(1, min(len(keys), int(width * _CHARACTERS_IN_AN_INCH) // (longest + 7)))
    body = n_rows * (panel_height + own_lines * _LEGEND_LINE / 72) + 0.18 * math.ceil(len(keys) / legend_columns)
    page, share = _headed_page(width, body, title, caption)
    page.set_layout_engine(layout := ConstrainedLayoutEngine(rect=(0, 0, 1, share)))
    axes = [page.add_subplot(n_rows, n_columns, position + 1) for position in range(len(plots))]
    maps = [(map_, ax) for plot, ax in zip(plots, axes, strict=True) for map_ in draw_layers(plot, ax)]
    if len({(map_.layer.name, map_.limits) for map_, _ in maps}) == 1:
        add_colour_bar(maps[0][0], axes)
    else:
        for map_, ax in maps:
            add_colour_bar(map_, [ax])
    for plot, ax in zip(plots, axes, strict=True):
        if own_lines:  # between the title and the data
            ax.set_title("", pad=6 + own_lines * _LEGEND_LINE)
            add_legend(ax, plot.keys, loc="lower center", bbox_to_anchor=(0.5, 1), labelspacing=0.25, borderaxespad=0)
        if len(plots) > 1 or (title and plot.title != title):
            ax.title.set(**words(plot.title, int(width * 11 / n_columns)))
        if len(plots) > 1:
            ax.xaxis.label.set(**words(plot.x.label, int(width * 11 / n_columns)))
            ax.yaxis.label.set(**words(plot.y.label, int(panel_height * 12)))
    if (
        len({(plot.x.label, plot.y.label, ax.get_xlim(), ax.get_ylim()) for plot, ax in zip(plots, axes, strict=True)})
        == 1
    ):
        for position, ax in enumerate(axes):
            if position % n_columns:
                ax.tick_params(labelleft=False)
                ax.yaxis.label.set_visible(False)
    add_legend(page, keys, loc="outside lower center", ncols=legend_columns)
    layout.execute(page)
    page.set_layout_engine(None)  # or saving would draw everything twice
    return page
