"""bqplot marks, each made once and then only given new data."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import bqplot
import ipywidgets
import numpy as np
from PIL import Image

from chemwidgets.common.plotting.layers import Colour, Layer
from chemwidgets.common.plotting.maps import Map
from chemwidgets.common.plotting.scales import Limits, extent
from chemwidgets.widgets.kit.reactive import same

PALETTE_SIZE = 8
_STACKING = ("map", "fill", "line", "catcher", "points", "text")


def css_colour(colour: Colour) -> str:
    return f"var(--cw-{colour})" if isinstance(colour, str) else f"var(--cw-series{colour % PALETTE_SIZE})"


def assign(widget: ipywidgets.Widget, **values: Any) -> None:
    """Send only what differs, in one message. Every message costs the browser a redraw."""
    with widget.hold_sync():
        for name, value in values.items():
            if not same(getattr(widget, name), value):
                setattr(widget, name, value)


def _png(pixels: np.ndarray) -> bytes:
    Image.fromarray(pixels).save(stream := io.BytesIO(), "png", compress_level=1)
    return stream.getvalue()


@cache
def _clear_pixel() -> bytes:
    return _png(np.zeros((1, 1, 4), np.uint8))


class Marks:
    """A figure's marks, by kind. `act` runs a user's click or drag."""

    def __init__(self, scales: dict[str, bqplot.Scale], act: Callable[[Callable[[], object]], None]) -> None:
        self._scales = scales
        self._act = act
        self._pools: dict[str, list[bqplot.Mark]] = {kind: [] for kind in _STACKING}
        self._layers: dict[bqplot.Mark, Layer] = {}
        self._spare_images: dict[bqplot.Mark, ipywidgets.Image] = {}
        self._on_click: Callable[[float, float], object] | None = None
        self._dragged: tuple[bqplot.Mark, int] | None = None

    @property
    def dragging(self) -> bool:
        return self._dragged is not None

    def show(
        self, layers: list[Layer], limits: tuple[Limits, Limits], on_click: Callable[[float, float], object] | None
    ) -> list[bqplot.Mark]:
        """Give each layer a mark, hide the spare ones, and return them all from bottom to top."""
        self._on_click, self._layers = on_click, {}
        # bqplot reports where a click fell only for an image, so a clear one lies over the plot.
        catcher = Layer("map", np.array(limits[0]), np.array(limits[1]))
        for kind, pool in self._pools.items():
            wanted = [catcher] if kind == "catcher" and on_click else [layer for layer in layers if layer.kind == kind]
            for position, layer in enumerate(wanted):
                traits = _traits(layer)
                if position == len(pool):
                    pool.append(self._make(kind, traits))
                mark = pool[position]
                self._layers[mark] = layer
                if layer.kind == "map":
                    traits["image"] = self._image_for(
                        mark, _png(Map(layer).pixels()) if layer.style else _clear_pixel()
                    )
                if not (self._dragged and self._dragged[0] is mark):  # it would jump back under the pointer
                    assign(mark, visible=True, **traits)
            for mark in pool[len(wanted) :]:
                assign(mark, visible=False)
        return [mark for pool in self._pools.values() for mark in pool]

    def _image_for(self, mark: bqplot.Mark, picture: bytes) -> ipywidgets.Image:
        """bqplot repaints when its image widget is replaced, not when that changes, so two take turns."""
        if mark.image.value == picture:
            return mark.image
        image, self._spare_images[mark] = self._spare_images[mark], mark.image
        image.value = picture
        return image

    def _make(self, kind: str, traits: dict[str, Any]) -> bqplot.Mark:
        make = partial(_MAKERS[kind], scales=self._scales, enable_hover=False, **traits)
        if kind in ("map", "catcher"):
            mark = make(image=ipywidgets.Image(value=_clear_pixel(), format="png"))
            self._spare_images[mark] = ipywidgets.Image(format="png")
        else:
            mark = make()
        mark.on_element_click(lambda mark, event: self._act(partial(self._clicked, mark, event.get("data"))))
        if kind == "points":
            mark.on_drag_start(self._start_drag)
            mark.on_drag_end(self._end_drag)
            mark.observe(self._changed, ["x", "y"])
        return mark

    def _clicked(self, mark: bqplot.Mark, data: Any) -> None:
        layer = self._layers.get(mark)
        if layer is None or not isinstance(data, dict):
            return
        if layer.kind == "map" and self._on_click:
            self._on_click(float(data["click_x"]), float(data["click_y"]))
        elif layer.on_click and data.get("index") in range(len(layer.x)):
            layer.on_click(int(data["index"]))

    def _start_drag(self, mark: bqplot.Mark, event: Any) -> None:
        if event.get("index") in range(len(mark.x)):
            self._dragged = (mark, int(event["index"]))

    def _changed(self, change: Any) -> None:
        if self._dragged and self._dragged[0] is change.owner:  # other points change too, as a drag is redrawn
            self._act(self._moved)

    def _moved(self) -> None:
        if self._dragged and (on_drag := self._layers[self._dragged[0]].on_drag):
            mark, index = self._dragged
            on_drag(index, float(mark.x[index]), float(mark.y[index]))

    def _end_drag(self, mark: bqplot.Mark, event: Any) -> None:
        dragged = self._dragged
        if dragged and (on_drag := self._layers[mark].on_drag):
            self._act(lambda: on_drag(dragged[1], float(event["point"]["x"]), float(event["point"]["y"])))
            self._dragged = None
            assign(mark, **_traits(self._layers[mark]))


_MAKERS: dict[str, Callable[..., bqplot.Mark]] = {
    "map": bqplot.Image,
    "catcher": bqplot.Image,
    "fill": partial(bqplot.Lines, fill="inside", close_path=True, stroke_width=0),
    "line": bqplot.Lines,
    "points": partial(bqplot.Scatter, display_names=False, names_unique=False, update_on_move=True, apply_clip=False),
    "text": partial(bqplot.Label, align="middle", default_size=11, font_weight="normal"),
}


def _traits(layer: Layer) -> dict[str, Any]:
    if layer.kind == "map":
        x, y = (np.array(extent([values])) for values in (layer.x, layer.y))
        return {"x": x, "y": y, "pixelated": not layer.style.get("contours", True)}
    if layer.x.ndim == 2 and len(layer.x) == 1:  # bqplot squeezes one row, which would then always seem changed
        layer = replace(layer, x=layer.x[0], y=layer.y[0])
    colours = [css_colour(colour) for colour in layer.colours]
    traits = {"x": layer.x, "y": layer.y, "colors": colours}
    if layer.kind == "text":
        return traits | {"text": np.array(layer.tips, dtype=str)}
    if layer.kind == "points":
        return traits | layer.style | {"names": np.array(layer.tips, dtype=str), "enable_move": bool(layer.on_drag)}
    traits["labels"] = [tip or " " for tip in layer.tips]  # the page's tooltip reads these
    if layer.kind == "line":
        return traits | layer.style
    count = len(layer.x) if layer.x.ndim == 2 else 1
    return traits | {"fill_colors": (colours * count)[:count], "fill_opacities": [layer.style["opacity"]] * count}
