"""The trees study's features: mass loss rates on a fixed grid of temperatures, one heating rate after another."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing, whole_number
from chemwidgets.common.formatting import figures
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga import checks
from chemwidgets.tga.measured.runs import Run, as_runs
from chemwidgets.tga.measured.windows import WindowChoice, choose_window, stretches_of
from chemwidgets.tga.physics import kinetics
from chemwidgets.tga.physics.kinetics import Method

MAX_FEATURES = 10_000
_RATE_TOLERANCE = 0.1
_VALUES_IN_BLOCK = 64_000  # so that a block stays in the processor's cache


@dataclass(frozen=True)
class Grid:
    """Where the features of a database lie. By default they are the trees study's 4 × 266.

    Parameters
    ----------
    start_celsius, stop_celsius : float
        The first and the last temperature, in °C.
    step : float
        Between temperatures, in K.
    heating_rates : tuple of float
        In K/min.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.Grid(step=10, heating_rates=(5, 20)).shape
    (2, 54)
    """

    start_celsius: float = 20.0
    stop_celsius: float = 550.0
    step: float = 2.0
    heating_rates: tuple[float, ...] = (5.0, 10.0, 30.0, 40.0)

    def __post_init__(self) -> None:
        start, stop = checks.interval(
            (self.start_celsius, self.stop_celsius), "the temperature range", -200, 3000, "°C"
        )
        checks.number(self.step, "The temperature step", 0.01, (stop - start) / 10, "K")
        rates = tuple(checks.number(rate, "A heating rate", 0.01, 1e4, "K/min") for rate in self.heating_rates)
        object.__setattr__(self, "heating_rates", rates)
        whole_number(self.size, "The number of features", 10, MAX_FEATURES)

    @cached_property
    def temperatures(self) -> Floats:
        """In K."""
        return np.arange(self.start_celsius + ZERO_CELSIUS, self.stop_celsius + ZERO_CELSIUS + 1e-6, self.step)

    @cached_property
    def seconds_per_kelvin(self) -> Floats:
        """A column, with a row a heating rate."""
        return np.array([[60 / rate] for rate in self.heating_rates])

    @property
    def shape(self) -> tuple[int, int]:
        """The number of heating rates, and of temperatures."""
        return len(self.heating_rates), len(self.temperatures)

    @property
    def size(self) -> int:
        """The number of features of one material."""
        return self.shape[0] * self.shape[1]

    def curves(self, E: Floats, ln_A: Floats, fractions: Floats, method: Method = "exact") -> Floats:
        """The features of first-order reactions.

        Parameters
        ----------
        E, ln_A, fractions : ndarray
            Each has a row a material and a column a component. E is in J/mol, and A in 1/s.
        method : {"exact", "euler"}
            How the curves were made: exactly, or by explicit Euler steps as in the trees study.

        Returns
        -------
        ndarray
            A row of loss rates for each material, in 1/s and in single precision.
        """
        features = np.zeros((len(E), *self.shape), dtype=np.float32)
        rows = max(_VALUES_IN_BLOCK // self.size, 1)
        add_rates = self._add_euler if method == "euler" else self._add_exact
        for first in range(0, len(E), rows):
            block = slice(first, first + rows)
            for column in np.flatnonzero(fractions[block].any(axis=0)):
                x = E[block, column, None] / R * (1 / self.temperatures)
                # The difference needs double precision; all that follows is quicker in single.
                ln_k = np.clip((ln_A[block, column, None] - x).astype(np.float32), -50, 40)
                add_rates(features[block], ln_k, x, fractions[block, column, None].astype(np.float32))
        return features.reshape(len(E), self.size)

    def _add_exact(self, features: Floats, ln_k: Floats, x: Floats, fraction: Floats) -> None:
        integral = kinetics.scaled_e2(x.astype(np.float32))
        integral *= np.exp(ln_k)
        integral *= self.temperatures.astype(np.float32)
        integral -= integral[:, :1].copy()
        ln_k += np.log(np.maximum(fraction, 1e-30))
        ln_rate, floor = np.empty_like(ln_k), np.full_like(ln_k, -60)  # smaller rates would be subnormal, and slow
        for position, heating_rate in enumerate(self.heating_rates):
            np.multiply(integral, -60 / heating_rate, out=ln_rate)
            ln_rate += ln_k
            features[:, position] += np.exp(np.maximum(ln_rate, floor, out=ln_rate), out=ln_rate)

    def _add_euler(self, features: Floats, ln_k: Floats, x: Floats, fraction: Floats) -> None:
        k = np.exp(ln_k)
        steps = (self.step * self.seconds_per_kelvin[..., None]).astype(np.float32) * k
        left = kinetics.euler_remaining(steps)
        left *= k * fraction
        features += left.swapaxes(0, 1)

    def check(self, features: Any, first_row: int = 1) -> Floats:
        """Check that features suit this grid.

        Parameters
        ----------
        features : array
            One row, or a row for each material.
        first_row : int
            The number by which a message calls the first row.

        Returns
        -------
        ndarray
            A matrix in single precision.
        """
        try:
            matrix = np.atleast_2d(np.asarray(features, dtype=np.float32))
        except (TypeError, ValueError) as error:
            raise InputError(f"The features must be numbers, with no header ({error}).") from error
        if matrix.ndim != 2 or matrix.shape[1] != self.size or not len(matrix):
            raise InputError(
                f"Expected a row of {self.size:,} features for each material ({self.shape[0]} heating rates of "
                f"{self.shape[1]} temperatures), but got the shape {matrix.shape}. For other curves, give their grid."
            )
        if not (sound := (np.abs(matrix) < 1e6).all(axis=1)).all():
            raise InputError(f"Row {sound.argmin() + first_row} of the features has a gap or an impossible rate.")
        if (empty := matrix.max(axis=1) <= 0).any():
            raise InputError(f"Row {empty.argmax() + first_row} of the features has no positive mass loss rate.")
        return matrix


DEFAULT_GRID = Grid()


def to_features(
    runs: Iterable[Run], *, window: WindowChoice = None, smoothing: float = 4.0, grid: Grid = DEFAULT_GRID
) -> Floats:
    """Measured runs as one row of features, for `invert` or `Trees.predict`.

    A database's materials leave no residue, so the rates are shares of the mass that is lost in the window. Outside it
    they are 0.

    Parameters
    ----------
    runs : list of Run
        One within 10% of each of the grid's heating rates. Replicates are averaged.
    window : (float, float), optional
        The temperatures to analyse, in K. None, or None for one end, is chosen from the data.
    smoothing : float
        The span in K over which the measured rate is smoothed.
    grid : Grid
        The temperatures and heating rates of the features.

    Returns
    -------
    ndarray
        One row, in 1/s.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.to_features(tga.example()).shape
    (1, 1064)
    """
    runs = as_runs(runs)
    matches = [
        [run for run in runs if abs(run.heating_rate / rate - 1) < _RATE_TOLERANCE] for rate in grid.heating_rates
    ]
    if missing := [f"{rate:g}" for rate, found in zip(grid.heating_rates, matches, strict=True) if not found]:
        raise InputError(
            f"The trees' features need runs at fixed heating rates, and none heats at {listing(missing)} K/min. "
            f"The measured rates are {listing(figures(run.heating_rate) for run in runs)}. A fit takes any rates."
        )
    low, high = choose_window(runs, window)
    curves = []
    for rate, found in zip(grid.heating_rates, matches, strict=True):
        replicates = []
        for stretch in stretches_of(found, (low, min(high, grid.temperatures[-1] + grid.step))):
            run = stretch.run
            scale = rate / run.heating_rate / (stretch.dry_mass - run.mass[stretch.stop - 1])
            measured = scale * run.loss_rate(smoothing)[stretch.samples]
            replicates.append(np.interp(grid.temperatures, np.maximum.accumulate(stretch.temperature), measured, 0, 0))
        curves.append(np.mean(replicates, axis=0))
    return np.concatenate(curves)[None]
