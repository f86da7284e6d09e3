"""The trend where pure isotherms are given: ideal adsorbed solution theory on them.

A gas's pure pressure at each spreading pressure comes from its isotherm, and may be off by about that one's error. A
gas with none starts from a Langmuir isotherm, which the mixture's results move and bend freely.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from chemwidgets.adsorption.models.langmuir import Shape, inverse_temperature, weakness
from chemwidgets.adsorption.points import GAS_CONSTANT_KJ, PRESSURE, TEMPERATURE, mole_fractions
from chemwidgets.adsorption.pure.isotherms import Isotherm
from chemwidgets.adsorption.pure.solution import ABSENT, solve
from chemwidgets.common.arrays import Floats

# A gas's parameters: ln capacity; then what lowers its ln pure pressure, by a constant, by a heat (kJ/mol), as all the
# pores fill, as the strongest sixth of them fill, and for each unit of ln pressure beyond the isotherm's last point.
_USUAL_HEAT, _HEAT_SPREAD = 20.0, 8.0
_UNMEASURED_MEANS = (0.0, np.log(1e-5), _USUAL_HEAT, -0.5, -0.5, 0.0)
_UNMEASURED_SPREADS = (0.5, 3.0, _HEAT_SPREAD, 1.5, 1.5, 0.0)
_POCKETS = 1 / 6
_LEAST_ERROR, _MOST_ERROR = 0.004, 0.3
_DRIFT = 0.1
# A pair's Margules terms: the spread of the coefficient in full pores, the filling by which the term has mostly grown,
# and whether it is the lopsided one. Gases meet in the strongest sites first, so some terms set in early.
_NONIDEALITY = ((0.7, 1.0, False), (0.8, 0.3, False), (0.3, 0.1, False), (0.3, 0.6, True), (0.3, 0.15, True))
# An equation is often further off in nearly empty pores than on average, and results in full ones say nothing of that.
_NEARLY_EMPTY, _ERRORS_THERE = (0.03, 0.005), 2.0  # fillings, and the spread at each as a multiple of the error
_LOADING_DOUBT, _MIXING_DOUBT = (0.4, 0.1), 0.8  # on the kernel's amplitudes; the first in a mixture and in a pure gas
_NUDGE = 1e-2


@dataclass(frozen=True, eq=False)
class IdealTrend:
    """`sizes` are what 1 mol/kg of each gas counts for. `temperature` stands in for points that have none."""

    isotherms: Sequence[Isotherm | None]
    sizes: Floats
    capacity: float  # mol/kg: about what the pores hold
    temperature: float
    parameters: Floats  # in standard deviations from the prior

    @classmethod
    def of(cls, isotherms: Sequence[Isotherm | None], sizes: Floats, temperature: float) -> "IdealTrend":
        largest = max(curve.largest for each in isotherms if each for curve in each.curves)
        for_each_gas = len(_UNMEASURED_MEANS) + len(_NEARLY_EMPTY) + len(_NONIDEALITY) * (len(isotherms) - 1)
        return cls(isotherms, sizes, largest, temperature, np.zeros(for_each_gas * len(isotherms)))

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        """Means and spreads, as (gas, parameter)."""
        means, spreads = np.array([_prior_of(isotherm) for isotherm in self.isotherms]).transpose(1, 0, 2)
        return means, spreads

    def _pure(self, spreading: Floats, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """ln pure pressure and its slope by the spreading pressure, (gas, point), which is 1/loading; then how far
        each parameter but the capacity lowers those two, (gas, parameter, point)."""
        means, spreads = self._prior
        values = means + spreads * self.parameters[: means.size].reshape(means.shape)
        temperature, zeros = np.nan_to_num(points[:, TEMPERATURE], nan=self.temperature), np.zeros(len(points))
        states = []
        for isotherm, (log_capacity, *weights) in zip(self.isotherms, values, strict=True):
            size = self.capacity * np.exp(log_capacity)
            filling = np.minimum(spreading / size, 1e6)
            if isotherm is None:
                covered = -np.expm1(-filling)
                place, slope = filling + np.log(covered), 1 / (size * covered)
                cold, beyond = inverse_temperature(points), zeros
            else:
                place, loading = isotherm.pure_state(filling * self.capacity, temperature)
                slope, beyond = self.capacity / (size * loading), np.maximum(place - isotherm.reach(temperature), 0)
                cold = self._colder_than(isotherm, temperature)
            empty, pockets = np.exp(-filling), np.exp(-np.minimum(filling / _POCKETS, 200))
            ramp = np.hypot(beyond, 1)
            shifts = np.array([zeros + 1, cold, 1 - empty, 1 - pockets, ramp - 1])
            rates = np.array([zeros, zeros, empty / size, pockets / (_POCKETS * size), slope * beyond / ramp])
            states.append((place - weights @ shifts, np.maximum(slope - weights @ rates, slope / 10), shifts, rates))
        places, slopes, all_shifts, all_rates = map(np.array, zip(*states, strict=True))
        return places, slopes, all_shifts, all_rates

    def _colder_than(self, isotherm: Isotherm, temperature: Floats) -> Floats:
        """1/RT less its mean over the isotherm's curves, in mol/kJ. One that states none is at `self.temperature`."""
        own = np.mean(1 / np.nan_to_num(isotherm.temperatures, nan=self.temperature))
        return np.asarray(np.nan_to_num(1 / temperature - own) / GAS_CONSTANT_KJ)

    def __call__(self, points: Floats) -> Shape:
        def pure_states(spreading: Floats) -> tuple[Floats, Floats]:
            place, slope, *_ = self._pure(spreading, points)
            return place, 1 / slope

        n_gases = len(self.isotherms)
        partial = np.maximum(mole_fractions(points).T[:n_gases] * points[:, PRESSURE], ABSENT)
        solution = solve(pure_states, partial)
        spreading, adsorbed = solution.spreading, np.exp(solution.log_fractions)
        _, slope, shifts, rates = self._pure(spreading, points)
        above, below = (self._pure(spreading * (1 + nudge), points)[1] for nudge in (_NUDGE, -_NUDGE))
        bend = (above - below) / (2 * _NUDGE * spreading)

        # What one standard deviation of each parameter does to each gas's ln pure pressure and to its slope.
        own = np.eye(n_gases)[:, :, None, None] * self._prior[1][:, :, None]
        moves, tilts = (
            -(own * np.concatenate([by_capacity[:, None], others], axis=1)).reshape(n_gases, -1, len(points))
            for by_capacity, others in ((spreading * slope, shifts), (slope + spreading * bend, rates))
        )
        more_moves, more_tilts = zip(*self._first_order_terms(spreading, adsorbed), strict=True)
        moves, tilts = np.concatenate([moves, *more_moves], axis=1), np.concatenate([tilts, *more_tilts], axis=1)

        total = (adsorbed * slope).sum(axis=0)
        by_spreading = -np.einsum("gp,gkp->kp", adsorbed, moves) / total
        by_fraction = -slope[:, None] * by_spreading - moves
        by_total = np.einsum(
            "gp,gkp->kp", adsorbed, slope[:, None] * by_fraction + bend[:, None] * by_spreading + tilts
        )
        slopes = by_fraction - by_total / total
        n_own = self._prior[0].size  # the others are taken to first order
        log_uptake = solution.log_loadings + self.parameters[n_own:] @ slopes[:, n_own:] + np.log(self.sizes)[:, None]
        gases = np.vstack([adsorbed, np.zeros((2 - min(n_gases, 2), len(points)))])
        affinity = np.resize(np.maximum(adsorbed / partial, 1e-200), gases.shape)
        load = np.expm1(np.minimum(spreading / self.capacity, 30))
        shape = Shape(log_uptake.clip(-200, 50), slopes, load, gases, weakness(affinity))
        if not all(self.isotherms):
            return shape
        # Under Henry's law gases do not meet, so no correction that was learned in fuller pores may carry over.
        mixed = np.sqrt(2 * (1 - (adsorbed**2).sum(axis=0)).clip(0))
        doubt = np.hypot(_LOADING_DOUBT[0] * mixed, _LOADING_DOUBT[1]) * load / (1 + load)
        return replace(shape, loading_doubt=doubt, mixing_doubt=_MIXING_DOUBT, rests_on_pure=True)

    def _first_order_terms(self, spreading: Floats, adsorbed: Floats) -> Iterator[tuple[Floats, Floats]]:
        """What each does to the gases' ln pure pressures and to their slopes, as (gas, parameter, point)."""

        def emptiness(filling: float) -> tuple[Floats, Floats]:
            size = filling * self.capacity
            empty = np.exp(-np.minimum(spreading / size, 200))
            return empty, empty / size

        for spread, filling, lopsided in _NONIDEALITY:
            activities, (empty, rate) = spread * _margules(adsorbed, lopsided), emptiness(filling)
            yield activities * (1 - empty), activities * rate
            yield 0 * activities, activities * rate  # gases may also pack unlike what their activities imply
        is_measured = [each is not None for each in self.isotherms]
        errors = _ERRORS_THERE * np.diag(self._prior[1][:, 0] * is_measured)[:, :, None]
        for empty, rate in map(emptiness, _NEARLY_EMPTY):
            yield errors * empty, -errors * rate


def _prior_of(isotherm: Isotherm | None) -> tuple[Sequence[float], Sequence[float]]:
    if isotherm is None:
        return _UNMEASURED_MEANS, _UNMEASURED_SPREADS
    error = float(np.clip(max(curve.error for curve in isotherm.curves), _LEAST_ERROR, _MOST_ERROR))
    is_single = len(isotherm.curves) == 1
    heat_spread = _HEAT_SPREAD if is_single else 3 * error / float(np.ptp(isotherm.coldness))
    return (0, 0, _USUAL_HEAT * is_single, 0, 0, 0), (error, error, heat_spread, error, error, _DRIFT)


def _margules(adsorbed: Floats, lopsided: bool) -> Floats:
    """Each gas's ln activity coefficient for a unit interaction of each pair, as (gas, pair, point)."""
    pairs = list(combinations(range(len(adsorbed)), 2))
    logs = np.zeros((len(adsorbed), len(pairs), adsorbed.shape[1]))
    for pair, (one, other) in enumerate(pairs):
        first, second = adsorbed[one], adsorbed[other]
        if lopsided:  # an excess Gibbs energy of x₁x₂(x₁ − x₂)
            logs[:, pair] -= 2 * first * second * (first - second)
            logs[[one, other], pair] += second * (2 * first - second), first * (first - 2 * second)
        else:
            logs[:, pair] -= first * second
            logs[[one, other], pair] += second, first
    return logs
