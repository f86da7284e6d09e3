"""Doubt around results that the smooth model cannot explain.

Where the bulk fluid condenses, uptakes jump across a surface in pressure, temperature and composition. A result on the
wrong side of it looks like an outlier, but its neighbours are likely to be off too. So a short-ranged term is added to
the kernel there, which follows the jump, counts in the estimated error, and draws the next points.
"""

from dataclasses import dataclass

import numpy as np

from chemwidgets.adsorption.models.gaussian_process import Kernel, squared_distances
from chemwidgets.adsorption.models.langmuir import inverse_temperature
from chemwidgets.adsorption.points import PRESSURE, mole_fractions
from chemwidgets.common.arrays import Floats, Mask

# In ln pressure, 1/RT (mol/kJ) and mole fraction.
_REACH = (0.45, 0.15, 0.7)  # how far the doubt spreads from a result
_LENGTHS = (0.5, 0.15, 1.0)  # how far the term is correlated
_SIZE = 3.5  # the amplitude over the mean miss nearby, since few results are misses; set on simulated systems
_CALM = 0.2  # far from every result, the doubt fades as if this many had shown no jump


def _places(points: Floats, lengths: tuple[float, float, float]) -> Floats:
    pressure, cold = np.log(points[:, PRESSURE]) / lengths[0], inverse_temperature(points) / lengths[1]
    return np.column_stack([pressure, cold, mole_fractions(points) / lengths[2]])


@dataclass(frozen=True, eq=False)
class PatchedKernel:
    """`misses` are how far each result lies beyond what `smooth` allows, in ln uptake, as (species, point)."""

    smooth: Kernel
    points: Floats
    misses: Floats
    informative: Mask

    def extended(self, features: Floats, points: Floats) -> Floats:
        """The smooth kernel's features, then the points' places, then each species' amplitude."""
        nearness = np.exp(-squared_distances(_places(self.points, _REACH), _places(points, _REACH)) / 2)
        amplitudes = _SIZE * (self.misses * self.informative) @ nearness / (self.informative @ nearness + _CALM)
        return np.hstack([features, _places(points, _LENGTHS), amplitudes.T])

    def _parts(self, features: Floats) -> list[Floats]:
        n_species = len(self.misses)  # a place has two columns, and one for each gas
        return np.split(features, [-2 - 2 * n_species, -n_species], axis=1)

    def __call__(self, first: Floats, second: Floats) -> Floats:
        (own, places, sizes), (other, other_places, other_sizes) = map(self._parts, (first, second))
        covariance = self.smooth(own, other)
        rough = np.exp(-np.sqrt(squared_distances(places, other_places)))  # Matérn 1/2, which allows a jump anywhere
        blocks = covariance.reshape(len(self.misses), len(first), len(self.misses), len(second))
        for gas in np.flatnonzero(self.misses.any(axis=1)):
            blocks[gas, :, gas] += sizes[:, [gas]] * rough * other_sizes[:, gas]
        return covariance

    def diagonal(self, features: Floats) -> Floats:
        own, _, sizes = self._parts(features)
        return np.asarray(self.smooth.diagonal(own) + sizes.T**2)
