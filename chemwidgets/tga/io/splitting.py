"""Which rows of a table are one run. A curve here is rows of time (s), temperature (K) and mass."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.tga.measured.runs import MAX_RUNS

_SAME_TEMPERATURE = 15.0  # K
_SAME_MASS = 0.02  # of the largest mass
_NEW_SAMPLE = 0.05  # of the largest mass, more than buoyancy explains
_TEMPERATURE_NOISE = 5.0  # K
_MASS_NOISE = 0.002  # of the largest mass
_FEWEST_ROWS = 5


class Piece(NamedTuple):
    """`rows` are where the curve stood in the table."""

    curve: Floats
    rows: Integers


def split(curve: Floats, rows: Integers) -> list[Piece]:
    """These rows in order of time, cut where a new sample begins."""
    time = curve[rows, 0] - curve[rows, 0].min()
    backwards = np.flatnonzero(np.diff(time) < 0) + 1
    restarts = backwards[time[backwards] < 0.5 * time[backwards - 1]]
    pieces = []
    for part in np.split(rows, restarts if len(backwards) <= len(time) / 10 else []):
        ordered = part[np.argsort(curve[part, 0], kind="stable")]
        cuts = np.flatnonzero(_new_sample(curve[ordered])) + 1
        if len(cuts) and (np.diff([0, *cuts, len(ordered)]).min() < _FEWEST_ROWS or is_mixed(curve[ordered])):
            cuts = cuts[:0]
        pieces += [Piece(curve[each], each) for each in np.split(ordered, cuts)]
    runs = pieces[:1]
    for piece in pieces[1:]:
        if continues(runs[-1].curve, piece.curve):
            runs[-1] = Piece(join(runs[-1].curve, piece.curve), np.r_[runs[-1].rows, piece.rows])
        else:
            runs.append(piece)
    return runs


def _new_sample(curve: Floats) -> Mask:
    """The steps over which a furnace has cooled and been reloaded, though the clock ran on."""
    _, warming, gain = np.diff(curve, axis=0).T
    reloaded = np.abs(gain) > _NEW_SAMPLE * np.abs(curve[:, 2]).max()
    return np.asarray(reloaded & (warming < -_SAME_TEMPERATURE))


def continues(before: Floats, after: Floats) -> bool:
    """Whether a curve is the next step of the same run, as opposed to a new sample."""
    if after[0, 0] >= before[-1, 0]:
        return not _new_sample(np.array([before[0], before[-1], after[0]]))[-1]
    jump = np.abs(after[0] - before[-1])
    same_sample = jump[2] <= _SAME_MASS * np.abs(before[:, 2]).max() + np.ptp(before[-3:, 2])
    return bool(same_sample and jump[1] < _SAME_TEMPERATURE)


def join(before: Floats, after: Floats) -> Floats:
    restarted = after[0, 0] < before[-1, 0]
    return np.vstack([before, after + np.array([before[-1, 0] - min(after[0, 0], 0) if restarted else 0, 0, 0])])


def is_mixed(curve: Floats) -> bool:
    """Whether rows in order of time go to and fro between several runs."""
    if len(curve) < 2 * _FEWEST_ROWS:
        return False
    _, temperature, mass = curve.T
    scale = np.abs(mass).max()
    return (
        _zigzags(temperature, _TEMPERATURE_NOISE)
        or _zigzags(mass, _SAME_MASS * scale)
        or _repeats_times(curve)
        or _alternates(mass, _MASS_NOISE * scale)
    )


def _zigzags(values: Floats, noise: float) -> bool:
    """Large steps that turn back, too often for a knock on the bench."""
    steps = np.diff(values)
    turns = np.count_nonzero(np.diff(steps[np.abs(steps) > noise] > 0))
    return bool(turns > max(6, len(values) / 100))


def _repeats_times(curve: Floats) -> bool:
    """Many readings at one moment. A clock that is only rounded repeats too, but its furnace moves on meanwhile."""
    elapsed, warming, gain = np.diff(curve, axis=0).T
    tied = (elapsed == 0) & ((gain != 0) | (warming != 0))
    if tied.mean() < 0.2:
        return False
    return not 0.5 * abs(warming.mean()) < np.median(warming[tied]) < 2 * abs(warming.mean())


def _alternates(values: Floats, noise: float) -> bool:
    """Every second or third row, say, lies on a smoother curve than the rows together do. Noise does not do that."""

    def roughness(stride: int) -> float:
        return float(np.abs(values[2 * stride :] - 2 * values[stride:-stride] + values[: -2 * stride]).mean())

    strides = range(2, min(len(values) // _FEWEST_ROWS, 8) + 1)
    return (together := roughness(1)) > noise and together > 2 * min(map(roughness, strides))


def groups(codes: Iterable[Integers]) -> list[Integers]:
    """The rows of each combination of levels, in order of first appearance.

    A row is in none if it has a blank (-1), or a label of its own, as a slip of the finger gives.
    """
    table = pd.DataFrame(dict(enumerate(codes)))
    filled = np.flatnonzero((table >= 0).all(axis=1))
    numbers = table.iloc[filled].groupby(list(table), sort=False).ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    ends = pairwise([0, *np.cumsum(np.bincount(numbers))])
    return [filled[order[first:stop]] for first, stop in ends if stop - first > 1]


def untangling_labels(curve: Floats, candidates: Mapping[str, Integers]) -> list[tuple[str, ...]]:
    """The columns, alone or else in pairs, that part mixed rows into the fewest runs; one for each way."""
    for size in (1, 2):
        ways: dict[tuple[int, ...], tuple[str, ...]] = {}
        for names in combinations(candidates, size):
            parts = groups(candidates[name] for name in names)
            if _are_enough(curve, parts) and not any(
                is_mixed(run.curve) for part in parts for run in split(curve, part)
            ):
                ways.setdefault(tuple(hash(part.tobytes()) for part in parts), names)
        if ways:
            fewest = min(map(len, ways))
            return [names for parts, names in ways.items() if len(parts) == fewest]
    return []


def _are_enough(curve: Floats, parts: list[Integers]) -> bool:
    sizes = list(map(len, parts))
    return 1 < len(parts) <= MAX_RUNS and min(sizes) >= _FEWEST_ROWS and sum(sizes) >= 0.9 * len(curve)


def start_together(curve: Floats, parts: list[Integers]) -> bool:
    """Whether each part begins near the start of the clock, as the steps of one run do not."""
    time = curve[:, 0] - curve[:, 0].min()
    return _are_enough(curve, parts) and all(time[part].min() < 0.25 * time[part].max() for part in parts)


def has_jump(curve: Floats) -> bool:
    """Whether the mass changes in one step as it would on a change of sample."""
    return bool((np.abs(np.diff(curve[:, 2])) > _NEW_SAMPLE * np.abs(curve[:, 2]).max()).any())


def are_smoother(curve: Floats, parts: list[Integers], pieces: list[Piece]) -> bool:
    """Whether the parts are runs that the pieces go to and fro between, if only for a few rows."""

    def travel(runs: Iterable[Piece]) -> float:
        return sum(float(np.abs(np.diff(run.curve[:, 1])).sum()) for run in runs)

    return start_together(curve, parts) and travel(run for part in parts for run in split(curve, part)) < 0.9 * travel(
        pieces
    )


def jump_between(curve: Floats, parts: list[Integers]) -> bool:
    """Whether the parts follow one another, and the mass jumps from each to the next."""
    if not _are_enough(curve, parts):
        return False
    ordered = sorted((curve[part[np.argsort(curve[part, 0])]] for part in parts), key=lambda each: each[0, 0])
    return all(
        after[0, 0] >= before[-1, 0]
        and has_jump(np.array([before[-1], after[0]]))
        and abs(after[0, 2] - before[-1, 2]) > 3 * np.ptp(before[-3:, 2])
        for before, after in pairwise(ordered)
    )


def naming_labels(pieces: list[Piece], candidates: Mapping[str, Integers]) -> Iterator[str]:
    """The columns that hold one value along each run, as far as they are needed to tell the runs apart."""
    values = {}
    for name, codes in candidates.items():
        held = [set(np.unique(codes[piece.rows]).tolist()) - {-1} for piece in pieces]
        if all(len(each) == 1 for each in held):
            values[name] = [each.pop() for each in held]
    told: list[tuple[int, ...]] = [()] * len(pieces)
    for name in sorted(values, key=lambda name: -len(set(values[name]))):
        finer = [(*before, value) for before, value in zip(told, values[name], strict=True)]
        if len(set(finer)) > len(set(told)):
            told = finer
            yield name
