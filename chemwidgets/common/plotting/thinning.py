"""Fewer points to draw, with the same picture. Only what is drawn is thinned, never what is computed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting.scales import Limits

_LINE_BUCKETS = 400
_FEWEST_TO_STRAIGHTEN = 100
_STRETCHES = (2, 4, 8, 32)  # vertices; each divides the next, so that a longer stretch takes the place of whole ones
_UNSEEN = 3e-4  # of the plot's size: a tenth of a pixel


def line_vertices(x: Floats, y: Floats, x_limits: Limits, y_limits: Limits) -> NDArray[np.intp]:
    """The vertices that give a line its look."""
    kept = _extremes(y)
    if len(kept) < _FEWEST_TO_STRAIGHTEN:
        return kept
    with np.errstate(invalid="ignore", over="ignore"):
        return kept[_bends(_shares(x[kept], x_limits) + 1j * _shares(y[kept], y_limits))]


def _bends(places: NDArray[Any]) -> NDArray[np.bool_]:
    """All but the inner vertices of stretches that look straight. Places are complex numbers."""
    at, needed = np.arange(len(places)), np.ones(len(places), bool)
    for length in _STRETCHES:
        first = at - at % length
        offset, chord = places - places[first], places[np.minimum(first + length, at[-1])] - places[first]
        along = np.clip((offset * chord.conj()).real / (np.abs(chord) ** 2 + 1e-300), 0, 1)
        is_straight = np.logical_and.reduceat(np.abs(offset - along * chord) < _UNSEEN, at[::length])
        needed &= (at == first) | ~is_straight[at // length]
    needed[-1] = True
    return needed


def _extremes(y: Floats) -> NDArray[np.intp]:
    """The vertices of a long line that keep its ends, its gaps, and every peak and trough."""
    if len(y) <= 4 * _LINE_BUCKETS:
        return np.arange(len(y))
    size = -(-len(y) // _LINE_BUCKETS)
    buckets = np.pad(y, (0, size * _LINE_BUCKETS - len(y)), mode="edge").reshape(_LINE_BUCKETS, size)
    gaps = np.isnan(buckets)
    picks = [np.where(gaps, np.inf, buckets).argmin(1), np.where(gaps, -np.inf, buckets).argmax(1), gaps.argmax(1)]
    chosen = (np.array(picks) + size * np.arange(_LINE_BUCKETS)).ravel()
    return np.unique(np.r_[0, np.minimum(chosen, len(y) - 1), len(y) - 1])


def within(x: Floats, y: Floats, x_limits: Limits, y_limits: Limits) -> NDArray[np.intp]:
    """The points that are in view. Markers are not clipped, so that one on the edge of a map shows whole."""
    across, up = _shares(x, x_limits), _shares(y, y_limits)
    return np.flatnonzero((np.abs(across - 0.5) <= 0.501) & (np.abs(up - 0.5) <= 0.501))


def _shares(values: Floats, limits: Limits) -> Floats:
    return (values - limits[0]) / (limits[1] - limits[0])


def cloud_dots(x: Floats, y: Floats, x_limits: Limits, y_limits: Limits, most: int = 2500) -> NDArray[np.intp]:
    """One point from each occupied cell of a grid over the plot, so that every outlier stays."""
    across, up = _shares(x, x_limits), _shares(y, y_limits)
    chosen = within(x, y, x_limits, y_limits)
    for cells in (200, 120, 80, 50):
        if len(chosen) > most:
            cell = (across[chosen] * cells).astype(int) * (cells + 1) + (up[chosen] * cells).astype(int)
            chosen = chosen[np.unique(cell, return_index=True)[1]]
    return chosen
