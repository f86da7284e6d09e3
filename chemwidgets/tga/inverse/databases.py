"""Databases of random materials and their curves, sampled as the trees study samples them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_seed, require_choice, whole_number
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga import checks
from chemwidgets.tga.inverse.features import DEFAULT_GRID, Grid
from chemwidgets.tga.inverse.parameters import MAX_COMPONENTS, columns, parameter_table
from chemwidgets.tga.physics import kinetics
from chemwidgets.tga.physics.kinetics import METHODS, Method

LABEL_COLUMNS = [column for name in ("r_p", "T_p", "Y", "A", "E", "Y_again") for column in columns(name)]
MAX_VALUES_IN_MEMORY = 500_000_000
_VALUES_IN_CHUNK = 532_000
_LARGEST_LN_A = 700  # the labels hold A itself


@dataclass(frozen=True, eq=False, repr=False)
class Database(Printable):
    """Simulated materials and their curves, in memory.

    Attributes
    ----------
    features : ndarray
        A row of loss rates for each material, in 1/s.
    labels : DataFrame
        The trees study's 18 columns, with the peak temperature T_p in °C.
    grid : Grid
        The temperatures and heating rates of the features.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.generate_database(5).features.shape
    (5, 1064)
    """

    features: Floats
    labels: pd.DataFrame
    grid: Grid = DEFAULT_GRID

    def __len__(self) -> int:
        return len(self.features)

    @property
    def truth(self) -> pd.DataFrame:
        """The labels as `invert` would give them."""
        A, E, Y = (self.labels[columns(name)].to_numpy() for name in ("A", "E", "Y"))
        return parameter_table(np.log(np.where(A > 0, A, 1)), E, Y)

    def _sections(self) -> Sequence[Section]:
        return [f"Database of {len(self):,} materials with {self.grid.size:,} features each", self.truth.head()]


def combine(databases: Database | Iterable[Database]) -> Database:
    """Several databases on the same grid as one."""
    parts = [databases] if isinstance(databases, Database) else list(databases)
    if not parts or not all(isinstance(part, Database) and part.grid == parts[0].grid for part in parts):
        raise InputError("Give one or more databases with the same temperatures and heating rates.")
    if len(parts) == 1:
        return parts[0]
    labels = pd.concat([part.labels for part in parts], ignore_index=True)
    return Database(np.concatenate([part.features for part in parts]), labels, parts[0].grid)


@dataclass(frozen=True)
class Recipe:
    """How the materials of a database are drawn. `generate_database` and `write_database` take these keywords.

    Parameters
    ----------
    n_components : int
        From 1 to 3.
    seed : int
        The same seed gives the same materials, whatever the noise and the method.
    peak_rate : (float, float)
        The limits, in 1/s, between which the heights of the peaks are uniform.
    peak_celsius : (float, float)
        The same for their temperatures, in °C.
    noise : float
        The standard deviation of Gaussian noise, as a share of each curve's own peak.
    method : {"exact", "euler"}
        "euler" reproduces the trees study's curves.
    grid : Grid
        The temperatures and heating rates of the features.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> len(tga.Recipe(n_components=2, noise=0.01).draw((0, 5)))
    5
    """

    n_components: int = 3
    seed: int = 0
    peak_rate: tuple[float, float] = (0.001, 0.01)
    peak_celsius: tuple[float, float] = (100.0, 500.0)
    noise: float = 0.0
    method: Method = "exact"
    grid: Grid = DEFAULT_GRID

    def __post_init__(self) -> None:
        require_choice(self.method, METHODS, "method")
        checked = {
            "n_components": whole_number(self.n_components, "n_components", 1, MAX_COMPONENTS),
            "seed": checked_seed(self.seed),
            "peak_rate": checks.interval(self.peak_rate, "peak_rate", 1e-5, 1, "1/s"),
            "peak_celsius": checks.interval(self.peak_celsius, "peak_celsius", -100, 3000, "°C"),
            "noise": checks.number(self.noise, "noise", 0, 1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if kinetics.peak_to_arrhenius(self.peak_rate[1], self.peak_celsius[1] + ZERO_CELSIUS)[1] > _LARGEST_LN_A:
            raise InputError("Peaks so high and hot make A too large to store. Lower peak_rate or peak_celsius.")

    def chunks(self, size: int) -> list[tuple[int, int]]:
        """How a database is cut into chunks.

        Parameters
        ----------
        size : int
            The number of materials.

        Returns
        -------
        list of (int, int)
            The number and the length of each chunk.
        """
        rows = _VALUES_IN_CHUNK // self.grid.size
        return [(first // rows, min(rows, size - first)) for first in range(0, size, rows)]

    def draw(self, chunk: tuple[int, int]) -> Database:
        """Draw one chunk. It has its own random stream, so it does not matter who draws it, or when.

        Parameters
        ----------
        chunk : (int, int)
            Its number and its length.

        Returns
        -------
        Database
            Its materials.
        """
        number, rows = chunk
        count = self.n_components
        materials, noise = np.random.default_rng([self.seed, count, number]).spawn(2)
        draws = materials.random((rows, 3, count))
        rate = self.peak_rate[0] + np.ptp(self.peak_rate) * draws[:, 0]
        celsius = self.peak_celsius[0] + np.ptp(self.peak_celsius) * draws[:, 1]
        draws[:, 2, -1] = 1  # each component takes a uniform share of what is left, and the last takes it all
        fractions = -np.diff(np.cumprod(1 - draws[:, 2], axis=1), prepend=1) + 0.0
        E, ln_A = kinetics.peak_to_arrhenius(rate, celsius + ZERO_CELSIUS)
        features = self.grid.curves(E, ln_A, fractions, self.method)
        if self.noise:
            curves = features.reshape(rows, *self.grid.shape)
            curves += self.noise * curves.max(axis=2, keepdims=True) * noise.standard_normal(curves.shape, np.float32)
        labels = np.zeros((rows, 6, MAX_COMPONENTS))
        labels[..., :count] = np.stack([rate, celsius, fractions, np.exp(ln_A), E, fractions], axis=1)
        return Database(features, pd.DataFrame(labels.reshape(rows, -1), columns=LABEL_COLUMNS), self.grid)


def generate_database(
    size: int, n_components: int = 3, *, n_jobs: int | None = None, progress: Progress = silent, **recipe: Any
) -> Database:
    """Random materials of first-order reactions, and their curves, in memory.

    Parameters
    ----------
    size : int
        The number of materials. `write_database` takes more than fit in memory.
    n_components : int
        From 1 to 3.
    n_jobs : int, optional
        Worker processes. None is one, since making a row is about as quick as passing it between processes.
    progress : callable, optional
        Gets the share done and a few words.
    **recipe
        The keywords of `Recipe`, such as `seed` and `noise`.

    Returns
    -------
    Database
        With `features`, `labels` and `truth`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.generate_database(3, n_components=2).truth["n_components"].tolist()
    [2, 2, 2]
    """
    plan = Recipe(n_components, **recipe)
    size = whole_number(
        size, "The size in memory (write_database has no limit)", 1, MAX_VALUES_IN_MEMORY // plan.grid.size
    )
    drawn = parallel_map(
        plan.draw, plan.chunks(size), n_jobs=n_jobs, small=True, progress=progress, message="Generating"
    )
    features, labels, filled = np.empty((size, plan.grid.size), np.float32), [], 0
    for chunk in drawn:
        features[filled : filled + len(chunk)] = chunk.features
        labels.append(chunk.labels)
        filled += len(chunk)
    return Database(features, pd.concat(labels, ignore_index=True), plan.grid)
