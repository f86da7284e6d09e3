"""Simulated mixtures: dual-site Langmuir gases that mix by ideal adsorbed solution theory, with Monte Carlo noise."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from chemwidgets.adsorption.campaign.scoring import training_layout
from chemwidgets.adsorption.io.columns import EXAMPLE_NAMES
from chemwidgets.adsorption.io.grids import results_table, simplex
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT
from chemwidgets.adsorption.points import (
    GAS_CONSTANT_KJ,
    PRESSURE,
    TEMPERATURE,
    Measurements,
    Point,
    mesh,
    mole_fractions,
)
from chemwidgets.adsorption.pure.solution import solve
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import require_choice
from chemwidgets.common.tables.origin import with_origin

_ROOM_TEMPERATURE = 300.0
_BLOCKS = 5
_NEWTON_STEPS = 7
_STUDENT_T = 2.776  # 95%, for five blocks


@dataclass(frozen=True)
class Gas:
    """A pure gas's Langmuir sites, for a `SimulatedMixture`.

    Parameters
    ----------
    molar_mass : float
        In g/mol.
    capacities : tuple of float
        What each kind of site holds when full, in mol/kg.
    affinities : tuple of float
        Each one's Langmuir constant at 300 K, in 1/Pa.
    heats : tuple of float
        Each one's heat of adsorption, in kJ/mol, positive for heat given off.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> argon = adsorption.Gas(39.95, capacities=(9.0,), affinities=(2e-7,), heats=(11.0,))
    >>> sorted(adsorption.SimulatedMixture({"Ar": argon})((1e5, 1.0, 300)))
    ['Ar_error', 'Ar_uptake']
    """

    molar_mass: float
    capacities: tuple[float, ...]
    affinities: tuple[float, ...]
    heats: tuple[float, ...]


def ideal_adsorbed_solution(gases: Sequence[Gas], partial: Floats, temperature: Floats) -> Floats:
    """Loadings in mol/kg, a column a gas, at partial pressures in Pa."""
    cold = (1 / temperature - 1 / _ROOM_TEMPERATURE) / GAS_CONSTANT_KJ

    def pure_state(gas: Gas, spreading: Floats) -> tuple[Floats, Floats]:
        """By Newton's method, from the pressure at which one site alone would give this spreading pressure."""
        capacity, log_affinity = np.array(gas.capacities), np.log(gas.affinities)[:, None] + np.outer(gas.heats, cold)
        filling = spreading / capacity[:, None]
        place = (filling + np.log(-np.expm1(-filling)) - log_affinity).min(axis=0)
        for _ in range(_NEWTON_STEPS):
            loading = capacity @ expit(place + log_affinity)
            place -= (capacity @ np.logaddexp(0, place + log_affinity) - spreading) / loading
        return place, loading

    def pure_states(spreading: Floats) -> tuple[Floats, Floats]:
        places, loadings = np.stack([pure_state(gas, spreading) for gas in gases], axis=1)
        return places, loadings

    return np.asarray(np.exp(solve(pure_states, partial.T[: len(gases)]).log_loadings).T)


def with_noise(uptakes: Floats, quantum: Floats, scatter: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Means and 95% error bars of five blocks, each a count of molecules worth `quantum`, with relative scatter."""
    drift = np.exp(scatter * np.sqrt(_BLOCKS) * rng.standard_normal((_BLOCKS, *uptakes.shape)))
    blocks = rng.poisson(uptakes * drift / (quantum * _BLOCKS)) * quantum * _BLOCKS
    return blocks.mean(axis=0), _STUDENT_T * blocks.std(axis=0, ddof=1) / np.sqrt(_BLOCKS)


@dataclass(frozen=True)
class SimulatedMixture:
    """An oracle for gases that mix as an ideal adsorbed solution, with the noise of a Monte Carlo simulation.

    Called with a `Point`, it gives uptakes and 95% error bars in mg/g. The same point and seed give the same noise.

    Parameters
    ----------
    gases : mapping of str to Gas
        By name, in the campaign's order.
    scatter : float
        The relative standard deviation of a result, apart from that of counting molecules.
    quantum : float
        The loading that one counted molecule stands for, in mol/kg.
    seed : int
        For the noise.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> quiet = adsorption.SimulatedMixture(adsorption.EXAMPLE_MIXTURE.gases, scatter=0)
    >>> round(quiet(adsorption.Point(1e5, 0.15, 300))["CO2_uptake"])
    47
    """

    gases: Mapping[str, Gas]
    scatter: float = 0.012
    quantum: float = 2e-6
    seed: int = 0

    def exact(self, points: Floats) -> Floats:
        """Give uptakes with no noise.

        Parameters
        ----------
        points : ndarray
            A row a point: the pressure in Pa, the first gas's mole fraction and the temperature in K. With three gases
            or more, the fractions of the second to the last but one follow.

        Returns
        -------
        ndarray
            A row a point and a column a gas, in mg/g.
        """
        partial = mole_fractions(points) * points[:, [PRESSURE]]
        temperature = np.nan_to_num(points[:, TEMPERATURE], nan=_ROOM_TEMPERATURE)
        return ideal_adsorbed_solution(list(self.gases.values()), partial, temperature) * self._masses

    @property
    def _masses(self) -> Floats:
        return np.array([gas.molar_mass for gas in self.gases.values()])

    def measure(self, points: Floats) -> Measurements:
        """`exact` with noise and error bars.

        :meta private:
        """
        rng = np.random.default_rng([self.seed, zlib.crc32(points.astype(np.float32).tobytes())])
        return Measurements(points, *with_noise(self.exact(points), self.quantum * self._masses, self.scatter, rng))

    def __call__(self, point: Point) -> dict[str, float]:
        row = results_table(self.measure(Point(*point).row[None]), list(self.gases), USUAL_UNIT).iloc[0]
        return {str(name): value for name, value in row.tail(2 * len(self.gases)).items()}

    def pure(self, pressures: Floats, temperatures: Sequence[float] = (_ROOM_TEMPERATURE,)) -> dict[str, pd.DataFrame]:
        """Simulate each gas's own isotherm.

        Parameters
        ----------
        pressures : array of float
            In Pa.
        temperatures : sequence of float
            In K.

        Returns
        -------
        dict of str to DataFrame
            A table for each gas, in mg/g, as `iast` and `Campaign` take them.
        """
        points = mesh(pressures, 1.0, temperatures)
        return {
            name: results_table(replace(self, gases={name: gas}).measure(points), [name], USUAL_UNIT)
            for name, gas in self.gases.items()
        }


EXAMPLE_MIXTURE = SimulatedMixture(
    {
        "CO2": Gas(44.009, capacities=(1.2, 15.0), affinities=(3e-4, 1.2e-6), heats=(34.0, 22.0)),
        "CH4": Gas(16.043, capacities=(1.6, 8.5), affinities=(8e-6, 4e-7), heats=(19.0, 12.0)),
    }
)
"""An invented porous solid with a few strong pockets and a large open pore."""

EXAMPLE_TERNARY = SimulatedMixture(
    {**EXAMPLE_MIXTURE.gases, "N2": Gas(28.014, capacities=(1.4, 8.0), affinities=(2e-6, 1.2e-7), heats=(16.0, 10.0))}
)
"""The same solid, with nitrogen too."""


def example(space: Literal["P-X", "P-X-T", "ternary"] = "P-X") -> pd.DataFrame:
    """A simulated ground truth, from 100 Pa to 100 bar, laid out as by Mukherjee et al. (2023).

    Parameters
    ----------
    space : {"P-X", "P-X-T", "ternary"}
        "P-X" is CO2 and CH4 at 51 pressures by 49 compositions at 300 K. "P-X-T" is 21 by 11 by 11 temperatures from
        250 to 400 K. "ternary" adds N2, at 21 pressures by 66 compositions at 300 K.

    Returns
    -------
    DataFrame
        Conditions, and uptakes with their error bars in mg/g.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> len(adsorption.example("ternary"))
    1386
    """
    require_choice(space, EXAMPLE_NAMES, "example")
    mixture = EXAMPLE_TERNARY if space == "ternary" else EXAMPLE_MIXTURE
    n_pressures, n_compositions = (51, 49) if space == "P-X" else (21, 11)
    compositions = np.linspace(0.02, 0.98, n_compositions).round(6)
    points = mesh(
        np.geomspace(1e2, 1e7, n_pressures).round(1),
        simplex(list(mixture.gases), 10, 0.02) if space == "ternary" else compositions,
        range(250, 401, 15) if space == "P-X-T" else [300],
    )
    table = training_layout(mixture.measure(points), list(mixture.gases), USUAL_UNIT)
    return with_origin(table, EXAMPLE_NAMES[space], None, {})
