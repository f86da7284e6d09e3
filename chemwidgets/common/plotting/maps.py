"""Maps as pictures coloured in Python: bqplot's `HeatMap` paints NaN a plausible colour and takes no clicks."""

from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator

from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting.layers import Axis, Layer, Scheme
from chemwidgets.common.plotting.scales import Limits, choose_ticks, extent, to_screen

_SCHEMES = {
    "viridis": "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
    "heat": "fff7e6 fee0a8 fdb863 f08a3c d55e00 9c3a06 5c1f04",
    "diverging": "0b4f8a 4393c3 b8d8ea f7f7f7 fbd0a8 e0823d 9c3a06",
}
_MOST_PIXELS = 400


def scheme_colours(scheme: Scheme, fractions: Floats) -> np.ndarray:
    """RGB bytes for fractions from 0 to 1 of a colour scheme."""
    stops = np.frombuffer(bytes.fromhex(_SCHEMES[scheme]), np.uint8).reshape(-1, 3)
    at = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(fractions, at, channel) for channel in stops.T], axis=-1).round().astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Map:
    """A map layer whose x and y are already positions on screen."""

    layer: Layer

    @property
    def values(self) -> Floats:
        return to_screen(self.layer.style["z"], self.layer.style["log"])

    @property
    def limits(self) -> Limits:
        given = self.layer.style["limits"]
        return extent([self.values if given is None else to_screen(np.array(given, float), self.layer.style["log"])])

    def ticks(self, count: int) -> dict[float, str]:
        return choose_ticks(Axis(log=self.layer.style["log"]), self.limits, count)

    def pixels(self, least: int = 120) -> np.ndarray:
        """RGBA over the extent of x and y. Smooth if the map has contours; else each cell shows its own value."""
        low, high = self.limits
        values = self._resampled(self._resampled(self.values, self.layer.x, least).T, self.layer.y, least).T[::-1]
        shades = np.clip(np.nan_to_num((values - low) / (high - low), posinf=1, neginf=0), 0, 1)
        palette = scheme_colours(self.layer.style["scheme"], np.linspace(0, 1, 256))
        alpha = np.where(np.isnan(values), 0, 255).astype(np.uint8)
        return np.dstack([palette[(shades * 255).round().astype(np.uint8)], alpha])

    def _resampled(self, values: Floats, centres: Floats, least: int) -> Floats:
        known = np.flatnonzero(np.isfinite(centres))
        low, high = extent([centres])
        count = min(max(least, 2 * len(centres)), _MOST_PIXELS)
        index = np.interp(low + (high - low) * (np.arange(count) + 0.5) / count, centres[known], known)
        nearest: Floats = values[:, index.round().astype(int)]
        if not self.layer.style["contours"]:
            return nearest
        before, weight = index.astype(int), index % 1
        smooth = values[:, before] * (1 - weight) + values[:, np.minimum(before + 1, len(centres) - 1)] * weight
        return np.where(np.isnan(smooth), nearest, smooth)  # else a gap would eat into its neighbours

    def contour_layers(self) -> list[Layer]:
        """Lines at round values, and a label on each."""
        x, y = self.layer.x, self.layer.y
        if not self.layer.style["contours"] or min(len(x), len(y)) < 2:
            return []
        generator = contour_generator(x, y, self.values, line_type="ChunkCombinedNan")
        traced = {words: generator.lines(level)[0][0] for level, words in self.ticks(7).items()}
        lines = {words: np.asarray(line) for words, line in traced.items() if line is not None}
        if not lines:
            return []
        padded = np.full((len(lines), max(map(len, lines.values())), 2), np.nan)
        for row, line in zip(padded, lines.values(), strict=True):
            row[: len(line)] = line
        spots = {words: spot for words, line in lines.items() if (spot := self._label_spot(line)) is not None}
        across, up = np.array(list(spots.values())).reshape(-1, 2).T
        tips = [f"{self.layer.name}: {words}" for words in lines]
        style = {"stroke_width": 1, "line_style": "solid"}
        return [
            Layer("line", padded[..., 0], padded[..., 1], "", ["contour"], tips, style),
            Layer("text", across, up, "", ["ink"], list(spots)),
        ]

    def _label_spot(self, line: Floats) -> Floats | None:
        """The middle of the part of a contour that is clear of the edges."""
        low, high = np.array([extent([self.layer.x]), extent([self.layer.y])]).T
        inside = line[(np.abs((line - low) / (high - low) - 0.5) < 0.44).all(axis=1)]
        return inside[len(inside) // 2] if len(inside) else None
