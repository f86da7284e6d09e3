"""Pressures that a campaign has never been near, and how much less is known there."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from chemwidgets.adsorption.points import Posterior
from chemwidgets.common.arrays import Floats

_NARROWEST_GAP = np.log(30)
_MARGIN = np.log(1.5)  # from a covered pressure
# The slope of ln uptake against ln pressure may be anything from 0 to 1, a standard deviation of 0.29, and keeps its
# value for about two units of ln pressure. So ln uptake wanders with this variance for each unit.
_WANDERING = 2 * 0.29**2


def gap_variance(pressures: Floats, covered: Floats) -> Floats:
    """The variance of a random walk that is pinned at the covered pressures on either side of a gap. Else 0."""
    edges = np.concatenate([[-np.inf], np.log(np.unique(covered)), [np.inf]])
    place = np.log(pressures)
    after = np.searchsorted(edges, place)
    below, above = place - edges[after - 1], edges[after] - place
    reach = 1 / (1 / np.maximum(below - _MARGIN, 1e-300) + 1 / np.maximum(above - _MARGIN, 1e-300))
    return np.where((below + above > _NARROWEST_GAP) & (np.minimum(below, above) > _MARGIN), _WANDERING * reach, 0.0)


def outside(values: Floats, covered: Floats, margin: float) -> NDArray[np.bool_]:
    """Whether values lie beyond the covered range by more than a margin. NaN never does."""
    return np.asarray((values < covered.min() - margin) | (values > covered.max() + margin))


def widened(posterior: Posterior, variance: Floats) -> Posterior:
    return replace(posterior, spread=np.sqrt(posterior.spread**2 + variance[:, None]))
