"""A simulated reaction: A gives the product, which decomposes, while a side reaction competes for A."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import exprel

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import checked_seed
from chemwidgets.common.tables import annotate, notes_of
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.common.units import GAS_CONSTANT
from chemwidgets.doe.space.factors import Factor

_REFERENCE_KELVIN = 343.15

NOTE = "These runs are simulated."
EXAMPLE_FACTORS = (
    Factor("time", 20, 60, "min", step=1),
    Factor("temp", 55, 75, "°C", step=1),
    Factor("catalyst", 2, 4, "mol %", step=0.1),
)
RESPONSES = {"yield": "%", "impurity": "%"}


@dataclass(frozen=True)
class Reaction:
    """First-order Arrhenius steps: the main one, the side reaction, and the product's decomposition.

    `rates` are in 1/min at 70 °C and 3 mol % of catalyst, `energies` in kJ/mol, and `orders` are in the catalyst.
    """

    rates: tuple[float, float, float] = (0.062, 0.004, 0.006)
    energies: tuple[float, float, float] = (32.0, 60.0, 70.0)
    orders: tuple[float, float, float] = (0.45, 0.0, 0.3)

    def rate_constants(self, temp: Floats, catalyst: Floats) -> list[Floats]:
        coldness = (1 / (temp + 273.15) - 1 / _REFERENCE_KELVIN) / GAS_CONSTANT
        return [
            rate * np.exp(-1000 * energy * coldness) * (catalyst / 3) ** order
            for rate, energy, order in zip(self.rates, self.energies, self.orders, strict=True)
        ]

    def outcome(self, time: Floats, temp: Floats, catalyst: Floats) -> dict[str, Floats]:
        """The true yield and impurity, in %, from time in min, temperature in °C and catalyst in mol %."""
        main, side, decay = self.rate_constants(temp, catalyst)
        slower, gap = np.minimum(main + side, decay), np.abs(main + side - decay)
        formed = main * time * np.exp(-slower * time) * exprel(-gap * time)
        return {"yield": 100 * formed, "impurity": 100 * (1 - np.exp(-(main + side) * time) - formed)}


def is_example(table: pd.DataFrame) -> bool:
    """Whether a table came from `example`."""
    return NOTE in notes_of(table)


def example(seed: int = 4) -> pd.DataFrame:
    """Simulate 18 runs of a reaction, in a face-centred design.

    Parameters
    ----------
    seed : int
        Of the noise and the run order.

    Returns
    -------
    DataFrame
        The run order, time (min), temp (°C) and catalyst (mol %), and the yield and impurity (%).

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.example().shape
    (18, 6)
    """
    rng = np.random.default_rng(checked_seed(seed))
    coded = np.vstack([list(product((-1, 1), repeat=3)), np.eye(3), -np.eye(3), np.zeros((4, 3))])
    settings = {
        f.name: (f.low + f.high + column * (f.high - f.low)) / 2
        for f, column in zip(EXAMPLE_FACTORS, coded.T, strict=True)
    }
    truth = Reaction().outcome(**settings)
    measured = {
        "yield": truth["yield"] + rng.normal(0, 1.3, len(coded)),
        "impurity": truth["impurity"] * rng.lognormal(0, 0.05, len(coded)),
    }
    table = pd.DataFrame({"run order": rng.permutation(len(coded)) + 1} | settings | measured).round(1)
    units = {factor.name: factor.unit for factor in EXAMPLE_FACTORS} | RESPONSES
    return with_origin(annotate(table, units=units, notes=[NOTE]), "Simulated reaction", None, {})
