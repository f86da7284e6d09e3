"""One gas's isotherm at one temperature, as a curve at every pressure, with its spreading pressure."""

from functools import cached_property

import numpy as np

from chemwidgets.adsorption.pure.equations import EQUATIONS, EXACT, FittedEquation, fit_equation
from chemwidgets.common.arrays import Floats

SPLINE, LINEAR = "spline", "linear"
MODELS = (*EQUATIONS, SPLINE, LINEAR)
_TRACE = 1e-3  # of the largest loading: what is far below this is mostly the instrument's offset, and counts for less
_SPLINE_MUST_GAIN = 1.5
_KNOTS_WITHIN = 1500
_KNOTS_BEYOND = np.concatenate([np.arange(0.02, 12, 0.02), np.geomspace(12, 150, 500)])  # in ln pressure


class Curve:
    """`pressure` (Pa) and `loading` (mol/kg) are above 0. With no `model`, the points choose one."""

    def __init__(self, pressure: Floats, loading: Floats, model: str | None) -> None:
        self._knots, at = np.unique(np.log(pressure), return_inverse=True)
        self._heights = np.bincount(at, loading) / np.bincount(at)
        self._weights = np.minimum(self._heights / (_TRACE * self._heights.max()), 1) ** 0.5
        self._asked = model
        self.reach = float(self._knots[-1])  # ln of the highest pressure that was measured
        self.largest = float(self._heights.max())

    def _fit(self, name: str) -> FittedEquation:
        return fit_equation(name, self._knots, self._heights, self._weights)

    @cached_property
    def fits(self) -> list[FittedEquation]:
        """Every equation, best first."""
        return sorted(map(self._fit, EQUATIONS), key=lambda fit: fit.criterion)

    @cached_property
    def equation(self) -> FittedEquation:
        return self._fit(str(self._asked)) if self._asked in EQUATIONS else self.fits[0]

    @cached_property
    def model(self) -> str:
        """An equation smooths scatter and extrapolates, so the spline has to predict clearly better."""
        if self._asked:
            return self._asked
        return SPLINE if _SPLINE_MUST_GAIN * self.spline_error < self.equation.error else self.equation.name

    @cached_property
    def spline_error(self) -> float:
        """The root mean square error in ln loading when every third inner point is left out in turn."""
        from scipy.interpolate import PchipInterpolator

        logs, places, misses = np.log(self._heights), np.arange(len(self._knots)), []
        for turn in range(3):
            out = places[1:-1][turn::3]
            spline = PchipInterpolator(np.delete(self._knots, out), np.delete(logs, out))
            misses.append(self._weights[out] * (spline(self._knots[out]) - logs[out]))
        return max(float(np.mean(np.concatenate(misses) ** 2) ** 0.5), EXACT)

    @property
    def error(self) -> float:
        return self.spline_error if self.model in (SPLINE, LINEAR) else self.equation.error

    def loading(self, log_pressure: Floats) -> Floats:
        """Below the points an interpolation follows Henry's law. Above them `linear` stays level, and the spline
        rises as the best equation does."""
        from scipy.interpolate import PchipInterpolator

        if self.model in EQUATIONS:
            return self.equation(log_pressure)
        knots, heights = self._knots, self._heights
        inside = log_pressure.clip(knots[0], knots[-1])
        henry = np.exp(np.minimum(log_pressure - inside, 0))
        if self.model == LINEAR:
            return np.asarray(henry * np.interp(np.exp(inside), np.exp(knots), heights))
        rise = self._tail(np.maximum(log_pressure, knots[-1])) / self._tail(knots[-1:])
        return np.asarray(henry * rise * np.exp(PchipInterpolator(knots, np.log(heights))(inside)))

    @cached_property
    def _tail(self) -> FittedEquation:
        """An equation that fails the whole curve may miss its end, so this one is fitted to the last points."""
        last = slice(-max(len(self._knots) // 4, 4), None)
        fits = (
            fit_equation(name, self._knots[last], self._heights[last], self._weights[last])
            for name in ("Langmuir", "Sips")
        )
        return min(fits, key=lambda fit: fit.error)

    @cached_property
    def _table(self) -> tuple[Floats, Floats, Floats]:
        """ln spreading pressure, ln pressure and ln loading, closely enough spaced for straight lines."""
        first, last = self._knots[[0, -1]]
        within = np.linspace(first, last, _KNOTS_WITHIN)
        places = np.unique(np.concatenate([first - _KNOTS_BEYOND, within, self._knots, last + _KNOTS_BEYOND]))
        logs = np.log(self.loading(places))
        rises = np.diff(logs) + 1e-30
        areas = np.diff(places) * np.exp(logs[:-1]) * np.expm1(rises) / rises  # exact for a power law
        return np.log(np.cumsum(np.append(np.exp(logs[0]), areas))), places, logs

    def pure_state(self, spreading: Floats) -> tuple[Floats, Floats]:
        """ln pressure and loading at spreading pressures."""
        knots, places, logs = self._table
        place = np.log(spreading)
        loading = np.exp(np.interp(place, knots, logs))
        beyond = np.maximum(spreading - np.exp(knots[-1]), 0) / loading
        return np.interp(place, knots, places) + beyond + np.minimum(place - knots[0], 0), loading
