"""A measured temperature history, cut into its ramps, holds and cooling steps."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats

Kind = Literal["heating", "hold", "cooling"]

_TOLERANCE = 3.0  # K by which a straight piece may miss the measured temperature
_SAME_RATE = 1.35  # furnaces overshoot their set rate by up to a third while they catch up
_FLAT = 20.0  # K by which overshoot or a reaction's own heat may move a hold
_LAG = 240.0  # s that a furnace may take to get up to speed
_MOST_CORNERS = 200
_MOST_SAMPLES = 4000


class Segment(NamedTuple):
    """From sample `first` to sample `last`, at a mean `rate` in K/min."""

    kind: Kind
    first: int
    last: int
    rate: float


def find_segments(time: Floats, temperature: Floats) -> tuple[Segment, ...]:
    flat = float(np.clip(np.ptp(temperature) / 10, 1, _FLAT))

    def rise(segment: Segment) -> float:
        return float(temperature[segment.last] - temperature[segment.first])

    def between(first: int, last: int, flat: float) -> Segment:
        change, minutes = temperature[last] - temperature[first], max(time[last] - time[first], 1e-9) / 60
        kind: Kind = "hold" if abs(change) < flat else "heating" if change > 0 else "cooling"
        return Segment(kind, first, last, float(change / minutes))

    def is_lag(piece: Segment, ramp: Segment) -> bool:
        seconds = time[piece.last] - time[piece.first]
        brief = seconds < (_LAG if piece.kind == "heating" else min(_LAG / 4, 0.02 * (time[-1] - time[0])))
        return bool(ramp.kind == "heating" and brief and abs(rise(piece)) < rise(ramp) / 4)

    def continues(before: Segment, after: Segment) -> bool:
        if before.kind == after.kind and (
            after.kind != "heating" or 1 / _SAME_RATE < after.rate / before.rate < _SAME_RATE
        ):
            return True
        return is_lag(before, after) or is_lag(after, before)

    segments: list[Segment] = []
    for first, last in pairwise(_corners(time, temperature)):
        piece = between(first, last, flat)
        while segments and continues(segments[-1], piece):
            before = segments.pop()
            piece = between(before.first, last, 2 * flat if before.kind == piece.kind == "hold" else flat)
        segments.append(piece)
    return tuple(segments)


def _corners(time: Floats, temperature: Floats) -> list[int]:
    """Samples through which straight lines follow the temperature, the worst miss added first."""
    kept = np.unique(np.linspace(0, len(time) - 1, _MOST_SAMPLES).astype(int))
    time, temperature = time[kept], temperature[kept]
    corners = [0, len(kept) - 1]
    while len(corners) < _MOST_CORNERS:
        miss = np.abs(temperature - np.interp(time, time[corners], temperature[corners]))
        miss[corners] = 0
        if miss.max() < _TOLERANCE:
            break
        corners = sorted([*corners, int(miss.argmax())])
    return [int(kept[corner]) for corner in corners]
