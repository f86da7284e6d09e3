"""The rate law dα/dt = A·exp(−E/RT)·(1 − α)^n and its solutions, on bare arrays that broadcast.

The law separates: what remains of a component depends only on its *exposure*, the integral of A·exp(−E/RT) over time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.units import GAS_CONSTANT as R

Method = Literal["exact", "euler"]

METHODS = ("exact", "euler")
REFERENCE_RATE = 5.0  # K/min, at which peak parameters are stated
QUADRATURE_STEP = 0.5  # K
_MOST_ADDED_SAMPLES = 200_000

# Beyond these a reaction is instant or idle; within them nothing overflows or turns subnormal, which is slow.
_LEAST_LN_K, _MOST_LN_K = -200.0, 40.0


def peak_to_arrhenius(peak_rate: Any, peak_temperature: Any, heating_rate: float = REFERENCE_RATE) -> tuple[Any, Any]:
    """The Arrhenius parameters of a first-order peak.

    Parameters
    ----------
    peak_rate : float or array
        Its height, in 1/s.
    peak_temperature : float or array
        In K.
    heating_rate : float
        In K/min.

    Returns
    -------
    E, ln_A : float or array
        In J/mol, and with A in 1/s.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> E, ln_A = tga.peak_to_arrhenius(0.005, 573.15)
    >>> print(f"{E:.0f} {ln_A:.4f}")
    445468 89.1807
    """
    E = np.e * peak_rate * R * peak_temperature**2 / (heating_rate / 60)
    return E, ln_A_for_peak(E, peak_temperature, heating_rate)


def ln_A_for_peak(E: Any, peak_temperature: Any, heating_rate: float = REFERENCE_RATE) -> Any:
    """The ln A with which a first-order reaction peaks at `peak_temperature`."""
    x = E / (R * peak_temperature)
    return np.log(x * heating_rate / 60 / peak_temperature) + x


def arrhenius_to_peak(E: Any, ln_A: Any, heating_rate: float = REFERENCE_RATE) -> tuple[Any, Any]:
    """The peak of a first-order reaction: the inverse of `peak_to_arrhenius`.

    Parameters
    ----------
    E, ln_A : float or array
        In J/mol, and with A in 1/s.
    heating_rate : float
        In K/min.

    Returns
    -------
    peak_rate, peak_temperature : float or array
        In 1/s and K.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> rate, kelvin = tga.arrhenius_to_peak(445468, 89.1807)
    >>> print(f"{rate:.3f} {kelvin:.0f}")
    0.005 573
    """
    target = ln_A + np.log(E / R / (heating_rate / 60))  # equals x + 2 ln x, where x = E/RT at the peak
    ln_x = np.log(np.maximum(target, 1.0))
    for _ in range(12):
        ln_x = ln_x - (np.exp(ln_x) + 2 * ln_x - target) / (np.exp(ln_x) + 2)
    temperature = E / R / np.exp(ln_x)
    return np.exp(ln_x) * heating_rate / 60 / (np.e * temperature), temperature


def rate_constant(E: Any, ln_A: Any, inverse_temperature: Any) -> Floats:
    """A·exp(−E/RT), in 1/s."""
    k: Floats = np.exp(np.minimum(np.maximum(ln_A - E / R * inverse_temperature, _LEAST_LN_K), _MOST_LN_K))
    return k


def remaining(exposure: Any, order: Any) -> Floats:
    """1 − α after an exposure. Below first order it reaches zero in a finite time."""
    excess = np.where(np.abs(order - 1) < 1e-12, 1e-12, order - 1)
    with np.errstate(divide="ignore"):
        left: Floats = np.exp(-np.log1p(np.maximum(excess * exposure, -1)) / excess)
    return left


def euler_remaining(steps: Floats, order: Any = 1.0) -> Floats:
    """1 − α before each explicit Euler step, where `steps` holds k·Δt along its last axis."""
    left = np.ones_like(steps)
    if np.all(order == 1):
        kept = left - np.minimum(steps, left)
        np.cumprod(kept[..., :-1], axis=-1, out=left[..., 1:])
        return left
    for at in range(1, steps.shape[-1]):
        before = left[..., at - 1 : at]
        left[..., at : at + 1] = np.maximum(before - steps[..., at - 1 : at] * before**order, 0)
    return left


def scaled_e2(x: Floats) -> Floats:
    """exp(x)·E₂(x) by its continued fraction, to 1e-7 for x > 1. The integral of k over T is k·T·scaled_e2(E/RT)."""
    depth = int(min(3 + 25 / float(x.min()), 40))
    tail = x + 2 * depth
    for level in range(depth - 1, 0, -1):  # in place, since generating a database spends its time here
        np.divide(-level * (level + 1), tail, out=tail)
        tail += x
        tail += 2 * level
    return 1 / tail


@dataclass(frozen=True, eq=False)
class History:
    """A temperature history as intervals, each with its duration and the mean and variance in time of 1/T.

    Those three give an interval's exposure to 1e-7 where it spans half a kelvin, on a ramp or in a noisy hold.
    """

    duration: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def through(cls, time: Floats, temperature: Floats) -> Self:
        """One interval between each pair of samples, in which the temperature changes linearly."""
        middle, rise = (temperature[1:] + temperature[:-1]) / 2, np.diff(temperature)
        return cls(np.diff(time), (1 + (rise / middle) ** 2 / 12) / middle, np.diff(1 / temperature) ** 2 / 12)

    @classmethod
    def refined(cls, time: Floats, temperature: Floats) -> tuple[Self, Integers]:
        """The same with long intervals divided, and how many intervals come before each sample."""
        rises = np.abs(np.diff(temperature))
        step = max(QUADRATURE_STEP, float(rises.sum()) / _MOST_ADDED_SAMPLES)
        samples = np.r_[0, np.cumsum(np.maximum(np.ceil(rises / step - 1e-6), 1))].astype(np.intp)
        fine = np.arange(samples[-1] + 1)
        return cls.through(np.interp(fine, samples, time), np.interp(fine, samples, temperature)), samples

    @classmethod
    def merged(cls, times: list[Floats], temperatures: list[Floats], knots: Sequence[Floats]) -> Self:
        """A row for each run, with one interval between each pair of its `knots`, which are times."""
        rows = []
        for time, temperature, edges in zip(times, temperatures, knots, strict=True):
            fine, duration = cls.through(time, temperature), np.diff(edges)
            first, second = (
                np.diff(np.interp(edges, time, np.r_[0, np.cumsum(fine.duration * moment)]))
                / np.maximum(duration, 1e-12)
                for moment in (fine.mean, fine.mean**2 + fine.variance)
            )
            rows.append((duration, first, np.maximum(second - first**2, 0)))
        return cls(*np.stack(rows, axis=1))

    def mean_slope(self) -> Floats:
        """The change of 1/T in a second, across each interval's neighbours. It is 0 in one that takes no time."""
        slope, middles = np.zeros_like(self.mean), np.cumsum(self.duration, axis=-1) - self.duration / 2
        for row, mean, times, real in zip(slope, self.mean, middles, self.duration > 0, strict=True):
            if real.sum() > 1:
                row[real] = np.gradient(mean[real], times[real])
        return slope

    def spread_factor(self, E: Any) -> Floats:
        """By how much an interval's mean rate constant exceeds the one at its mean 1/T."""
        spread = (E / R) ** 2 * self.variance
        factor: Floats = 1 + spread * (0.5 + 0.075 * spread)
        return factor

    def exposures(self, E: Any, ln_A: Any) -> Floats:
        """The exposure gained in each interval."""
        return self.duration * rate_constant(E, ln_A, self.mean) * self.spread_factor(E)
