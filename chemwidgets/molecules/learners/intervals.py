"""How far to trust a prediction: intervals from held-out errors, and a flag for unfamiliar molecules."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.molecules.chemistry.graphs import Graphs, mix

LEVEL = 0.95
_SLOTS = 2**20
_FAMILIAR_SHARE = 0.99
_SIZE_MARGIN = 1.25


def _slots(graphs: Graphs) -> Integers:
    """A row for each atom's element and charge, then one for its fragment of each radius."""
    keys = [mix(graphs.atoms[:, 0], graphs.atoms[:, 3]), *graphs.environments]
    return np.asarray(np.array(keys) % _SLOTS, np.int64)


def fragments_present(graphs: Graphs) -> Integers:
    """The slot of each fragment, once for every molecule that has it."""
    cells = np.sort((graphs.owner * _SLOTS + _slots(graphs)).ravel())
    return (cells[np.diff(cells, prepend=-1) > 0] % _SLOTS).astype(np.int32)


class Census:
    """Counts the training molecules that have each fragment, a chunk at a time."""

    def __init__(self) -> None:
        self.counts = np.zeros(_SLOTS, np.int64)
        self.smallest, self.largest = math.inf, 0.0

    def add(self, present: Integers, sizes: Integers) -> "Census":
        self.counts += np.bincount(present, minlength=_SLOTS)
        if len(sizes):
            self.smallest, self.largest = min(self.smallest, int(sizes.min())), max(self.largest, int(sizes.max()))
        return self


def _novelty(graphs: Graphs, counts: Integers) -> Floats:
    """From 0, if every fragment is common, to 1, if no training molecule has any. `counts` is by fragment and atom."""
    return np.asarray(np.bincount(graphs.owner, np.mean(1 / (1.0 + counts[1:]), axis=0), len(graphs)) / graphs.sizes)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A 95% interval reaches `base + slope * novelty` to each side, and further for an unfamiliar molecule."""

    counts: Integers
    smallest: float
    largest: float
    novelty_limit: float
    base: float
    slope: float
    centre: float  # the mean of the training values
    spread: float  # and their standard deviation
    rmse: float  # of the held-out errors
    scores: Floats  # the nonconformity of each, in ascending order; a model file of 0.1.0 has none

    def widening(self, confidence: float) -> float:
        """An interval's width at this confidence, as a multiple of the 95% one. Without scores, errors are normal."""
        if len(self.scores) and (usual := _conformal_quantile(self.scores, LEVEL)) > 0:
            return _conformal_quantile(self.scores, confidence) / usual
        return _normal_quantile(confidence) / _normal_quantile(LEVEL)

    def judge(self, graphs: Graphs, predictions: Floats, odd_conditions: Mask) -> tuple[Floats, Mask]:
        """Each interval's half-width, and whether the molecule is unlike the training set."""
        counts = self.counts[_slots(graphs)]
        novelty = _novelty(graphs, counts)
        strangeness = np.clip(2 * (novelty - self.novelty_limit) / (1.001 - self.novelty_limit), 0, 1)
        new_element = np.bincount(graphs.owner, counts[0] == 0, len(graphs)) > 0
        odd_size = (graphs.sizes < self.smallest / _SIZE_MARGIN) | (graphs.sizes > self.largest * _SIZE_MARGIN)
        strangeness = np.maximum(strangeness, 0.5 * (new_element | odd_size | odd_conditions))
        # No held-out error speaks for a stranger, so its interval grows to reach back over the training values.
        doubt = strangeness * (2 * self.spread + np.abs(predictions - self.centre))
        return np.hypot(self.base + self.slope * novelty, doubt), strangeness > 0


def _normal_quantile(confidence: float) -> float:
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def _conformal_quantile(scores: Floats, confidence: float) -> float:
    """Past the confidence that so many scores can vouch for, the largest is extended by a normal tail."""
    count = len(scores)
    if (rank := math.ceil(confidence * (count + 1))) <= count:
        return float(scores[rank - 1])
    return float(scores[-1]) * _normal_quantile(confidence) / _normal_quantile(count / (count + 1))


def calibrate(census: Census, graphs: Graphs, errors: Floats, rmse: float, centre: float, spread: float) -> Calibration:
    """Conformal intervals, from the errors on counted molecules of a model that had not seen them."""
    novelty = _novelty(graphs, census.counts[_slots(graphs)] - 1)  # less the molecule itself
    sizes = np.abs(errors)
    typical, centred = sizes.mean() + 1e-12 * spread, novelty - novelty.mean()
    slope = np.clip(centred @ sizes / (centred @ centred + 1e-12), 0, 0.8 * typical / novelty.mean())
    base = typical - slope * novelty.mean()
    scores = np.sort(sizes / (base + slope * novelty))
    stretch = _conformal_quantile(scores, LEVEL)
    return Calibration(
        np.minimum(census.counts, 2**16 - 1).astype(np.uint16),
        census.smallest,
        census.largest,
        float(np.quantile(novelty, _FAMILIAR_SHARE, method="higher")),
        float(stretch * base),
        float(stretch * slope),
        centre,
        spread,
        rmse,
        scores,
    )
