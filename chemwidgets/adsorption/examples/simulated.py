"""Simulated mixtures: dual-site Langmuir gases that mix by ideal adsorbed solution theory, with Monte Carlo noise."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.scoring import training_layout
from chemwidgets.adsorption.io.columns import EXAMPLE_NAMES
from chemwidgets.adsorption.io.grids import CONDITIONS, results_table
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
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import require_choice
from chemwidgets.common.tables.origin import with_origin

_ROOM_TEMPERATURE = 300.0
_BLOCKS = 5
_STUDENT_T = 2.776  # 95%, for five blocks


@dataclass(frozen=True)
class Gas:
    """A pure gas's Langmuir sites: capacities in mol/kg, affinities in 1/Pa at 300 K, and heats in kJ/mol."""

    molar_mass: float
    capacities: tuple[float, ...]
    affinities: tuple[float, ...]
    heats: tuple[float, ...]


def ideal_adsorbed_solution(gases: tuple[Gas, Gas], partial: Floats, temperature: Floats) -> Floats:
    """Loadings in mol/kg, a column a gas, at partial pressures in Pa."""
    cold = (1 / temperature[:, None] - 1 / _ROOM_TEMPERATURE) / GAS_CONSTANT_KJ
    sites = [(np.array(gas.capacities), gas.affinities * np.exp(gas.heats * cold)) for gas in gases]
    partial = np.maximum(partial, 1e-30)

    def pure_states(log_ratio: Floats) -> tuple[Floats, Floats, Floats]:
        """The adsorbed mole fractions, and each pure gas's spreading pressure and loading at the matching pressure."""
        fractions = 1 / (1 + np.exp([-log_ratio, log_ratio]))
        loads = [
            affinity * pressure[:, None] for (_, affinity), pressure in zip(sites, partial.T / fractions, strict=True)
        ]
        spreading = [np.log1p(load) @ capacity for load, (capacity, _) in zip(loads, sites, strict=True)]
        loading = [load / (1 + load) @ capacity for load, (capacity, _) in zip(loads, sites, strict=True)]
        return fractions, np.array(spreading), np.array(loading)

    log_ratio = np.zeros(len(partial))
    for step in 64 / 2.0 ** np.arange(32):  # bisection
        spreading = pure_states(log_ratio)[1]
        log_ratio += step * np.sign(spreading[0] - spreading[1])
    fractions, _, loading = pure_states(log_ratio)
    return np.asarray((fractions / (fractions / loading).sum(axis=0)).T)


def with_noise(uptakes: Floats, quantum: Floats, scatter: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Means and 95% error bars of five blocks, each a count of molecules worth `quantum`, with relative scatter."""
    drift = np.exp(scatter * np.sqrt(_BLOCKS) * rng.standard_normal((_BLOCKS, *uptakes.shape)))
    blocks = rng.poisson(uptakes * drift / (quantum * _BLOCKS)) * quantum * _BLOCKS
    return blocks.mean(axis=0), _STUDENT_T * blocks.std(axis=0, ddof=1) / np.sqrt(_BLOCKS)


@dataclass(frozen=True)
class SimulatedMixture:
    """An oracle that gives uptakes in mg/g with error bars. The same point and seed give the same noise."""

    gases: Mapping[str, Gas]  # two
    scatter: float = 0.012
    quantum: float = 2e-6  # mol/kg: the loading that one counted molecule stands for
    seed: int = 0

    def exact(self, points: Floats) -> Floats:
        first, second = self.gases.values()
        partial = mole_fractions(points) * points[:, [PRESSURE]]
        temperature = np.nan_to_num(points[:, TEMPERATURE], nan=_ROOM_TEMPERATURE)
        return ideal_adsorbed_solution((first, second), partial, temperature) * self._masses

    @property
    def _masses(self) -> Floats:
        return np.array([gas.molar_mass for gas in self.gases.values()])

    def measure(self, points: Floats) -> Measurements:
        rng = np.random.default_rng([self.seed, zlib.crc32(points.astype(np.float32).tobytes())])
        return Measurements(points, *with_noise(self.exact(points), self.quantum * self._masses, self.scatter, rng))

    def __call__(self, point: Point) -> dict[str, float]:
        row = results_table(self.measure(np.array([point], dtype=float)), list(self.gases), USUAL_UNIT).iloc[0]
        return {str(name): value for name, value in row.items() if name not in CONDITIONS}


EXAMPLE_MIXTURE = SimulatedMixture(
    {
        "CO2": Gas(44.009, capacities=(1.2, 15.0), affinities=(3e-4, 1.2e-6), heats=(34.0, 22.0)),
        "CH4": Gas(16.043, capacities=(1.6, 8.5), affinities=(8e-6, 4e-7), heats=(19.0, 12.0)),
    }
)
"""An invented porous solid with a few strong pockets and a large open pore."""


def example(space: Literal["P-X", "P-X-T"] = "P-X") -> pd.DataFrame:
    """A simulated ground truth for CO2 and CH4, from 100 Pa to 100 bar, laid out as by Mukherjee et al. (2023).

    "P-X" is 51 pressures by 49 compositions at 300 K; "P-X-T" is 21 by 11 by 11 temperatures from 250 to 400 K.
    """
    require_choice(space, EXAMPLE_NAMES, "example")
    n_pressures, n_compositions, temperatures = (51, 49, [300]) if space == "P-X" else (21, 11, range(250, 401, 15))
    points = mesh(
        np.geomspace(1e2, 1e7, n_pressures).round(1), np.linspace(0.02, 0.98, n_compositions).round(6), temperatures
    )
    table = training_layout(EXAMPLE_MIXTURE.measure(points), list(EXAMPLE_MIXTURE.gases), USUAL_UNIT)
    return with_origin(table, EXAMPLE_NAMES[space], None, {})
