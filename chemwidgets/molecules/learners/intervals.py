"""How far to trust a prediction: 95% intervals from held-out errors, and a flag for unfamiliar molecules."""

import math
from dataclasses import dataclass

import numpy as np

from chemwidgets.molecules.arrays import Flags, Floats, Integers
from chemwidgets.molecules.chemistry.graphs import Graphs, mix

_LEVEL = 0.95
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
    """An interval reaches `base + slope * novelty` to each side, and further for an unfamiliar molecule."""

    counts: Integers
    smallest: float
    largest: float
    novelty_limit: float
    base: float
    slope: float
    centre: float  # the mean of the training values
    spread: float  # and their standard deviation
    rmse: float  # of the held-out errors

    def judge(self, graphs: Graphs, predictions: Floats) -> tuple[Floats, Flags]:
        """Each interval's half-width, and whether the molecule is unlike the training set."""
        counts = self.counts[_slots(graphs)]
        novelty = _novelty(graphs, counts)
        strangeness = np.clip(2 * (novelty - self.novelty_limit) / (1.001 - self.novelty_limit), 0, 1)
        new_element = np.bincount(graphs.owner, counts[0] == 0, len(graphs)) > 0
        odd_size = (graphs.sizes < self.smallest / _SIZE_MARGIN) | (graphs.sizes > self.largest * _SIZE_MARGIN)
        strangeness = np.maximum(strangeness, 0.5 * (new_element | odd_size))
        # No held-out error speaks for a stranger, so its interval grows to reach back over the training values.
        doubt = strangeness * (2 * self.spread + np.abs(predictions - self.centre))
        return np.hypot(self.base + self.slope * novelty, doubt), strangeness > 0


def calibrate(census: Census, graphs: Graphs, errors: Floats, centre: float, spread: float) -> Calibration:
    """Conformal intervals, from the errors on counted molecules of a model that had not seen them."""
    novelty = _novelty(graphs, census.counts[_slots(graphs)] - 1)  # less the molecule itself
    sizes = np.abs(errors)
    typical, centred = sizes.mean() + 1e-12 * spread, novelty - novelty.mean()
    slope = np.clip(centred @ sizes / (centred @ centred + 1e-12), 0, 0.8 * typical / novelty.mean())
    base = typical - slope * novelty.mean()
    scores = np.sort(sizes / (base + slope * novelty))
    stretch = scores[min(math.ceil(_LEVEL * (len(scores) + 1)), len(scores)) - 1]
    return Calibration(
        np.minimum(census.counts, 2**16 - 1).astype(np.uint16),
        census.smallest,
        census.largest,
        float(np.quantile(novelty, _FAMILIAR_SHARE, method="higher")),
        float(stretch * base),
        float(stretch * slope),
        centre,
        spread,
        float(np.sqrt(np.mean(errors**2))),
    )
