"""The steepest point of a step. Smoothing would flatten it, so polynomials are fitted to the mass around it."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.measured.scatter import scatter_of

_DEGREE = 6
_LAST_OF_THE_LOSS = 0.03  # the share that is left out of the fit to an abrupt end, whose corner may be rounded
_CLOSE = 3e-4  # of the loss that a polynomial spans


class Tangent(NamedTuple):
    """A time in s, and the loss rate there."""

    time: float
    rate: float


class Summit:
    """The samples of a step whose smoothed rate is over half of its greatest, which is at sample `top` of these."""

    def __init__(self, time: Floats, mass: Floats, top: int, noise: float) -> None:
        self._time, self._mass, self._top = time, mass, top
        # A sample that is reacting shakes the balance, and an error in the clock counts only on a slope.
        self._noise = max(noise, scatter_of(mass, 1), scatter_of(mass, len(mass) // 12))

    def abrupt_end(self, level: float) -> Tangent | None:
        """Where the mass reaches `level`, if it is lost ever faster until then, as in evaporation."""
        before = slice(int(np.sum(self._mass > level + _LAST_OF_THE_LOSS * (self._mass[0] - level))))
        if (fitted := self._fitted(before, 3)) is None or not self._matches(fitted, before, 3 * _CLOSE):
            return None
        time = self._time[before][-1]
        rate, bend = -fitted.deriv()(time), -fitted.deriv(2)(time)
        if min(rate, bend) <= 0 or rate < -fitted.deriv()(self._time[0]):
            return None
        time += (fitted(time) - level) / rate
        return Tangent(float(time), float(-fitted.deriv()(time)))

    def rounded(self, narrowest: float) -> Tangent | None:
        """A lopsided peak needs a narrower fit, which shows in its misfit. None spans under `narrowest` seconds."""
        first, last, found = 0, len(self._time) - 1, None
        while (fitted := self._fitted(near := slice(first, last + 1), _DEGREE)) is not None:
            trials = np.linspace(self._time[first], self._time[last], 400)[20:-20]  # its ends are loose
            rates = -fitted.deriv()(trials)
            found = Tangent(float(trials[rates.argmax()]), float(rates.max()))
            first, last = (2 * first + self._top + 2) // 3, (2 * last + self._top) // 3
            if self._matches(fitted, near, _CLOSE) or self._time[last] - self._time[first] < narrowest:
                break
        return found

    def _fitted(self, near: slice, degree: int) -> Polynomial | None:
        is_enough = len(np.unique(self._time[near])) >= degree + 3
        return Polynomial.fit(self._time[near], self._mass[near], degree) if is_enough else None

    def _matches(self, fitted: Polynomial, near: slice, share: float) -> bool:
        mass = self._mass[near]
        return bool(np.std(fitted(self._time[near]) - mass) < 2 * self._noise + share * np.ptp(mass))
