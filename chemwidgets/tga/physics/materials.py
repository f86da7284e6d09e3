"""The forward model: a material of parallel reactions, heated in any way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.tables import annotate
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga import checks
from chemwidgets.tga.measured.runs import Run
from chemwidgets.tga.physics import kinetics
from chemwidgets.tga.physics.kinetics import METHODS, QUADRATURE_STEP, REFERENCE_RATE, History, Method
from chemwidgets.tga.physics.programmes import Programme, ramp

UNITS = {"E": "J/mol", "peak_temperature": "K", "peak_rate": "1/s"}
_EULER_STEP = 2.0  # K
_SHARP_PEAK = 0.004  # 1/s, above which a curve needs a finer step to be drawn


@dataclass(frozen=True)
class Component:
    """One reaction: E in J/mol, A in 1/s, and the `fraction` of the dry mass that it turns into gas."""

    E: float
    ln_A: float
    fraction: float = 1.0
    order: float = 1.0

    def __post_init__(self) -> None:
        limits = {"E": (1e3, 1e8, "J/mol"), "ln_A": (-50, 1e4, ""), "fraction": (0, 1, ""), "order": (0, 20, "")}
        for name, limit in limits.items():
            object.__setattr__(self, name, checks.number(getattr(self, name), name, *limit))

    @classmethod
    def from_peak(
        cls,
        rate: float,
        temperature: float,
        fraction: float = 1.0,
        order: float = 1.0,
        heating_rate: float = REFERENCE_RATE,
    ) -> Self:
        """From the height (1/s, for a fraction of 1) and temperature (K) of its first-order peak at `heating_rate`."""
        E, ln_A = kinetics.peak_to_arrhenius(
            checks.number(rate, "The peak rate", 1e-8, 1e3, "1/s"),
            checks.kelvin(temperature, "The peak temperature"),
            checks.number(heating_rate, "The heating rate", 1e-4, 1e6, "K/min"),
        )
        return cls(E, ln_A, fraction, order)

    def peak(self, heating_rate: float = REFERENCE_RATE) -> tuple[float, float]:
        """The rate and the temperature that `from_peak` takes."""
        rate, temperature = kinetics.arrhenius_to_peak(self.E, self.ln_A, heating_rate)
        return float(rate), float(temperature)


@dataclass(frozen=True, eq=False)
class Simulation:
    """Curves at each time (s) and temperature (K). `rates` has a row a component, in 1/s of the first mass."""

    time: Floats
    temperature: Floats
    mass: Floats
    rates: Floats

    @property
    def rate(self) -> Floats:
        """The mass loss rate, in 1/s."""
        total: Floats = self.rates.sum(axis=0)
        return total

    def as_run(self, name: str = "simulated") -> Run:
        return Run(self.time, self.temperature, self.mass, name, instrument="simulated")


@dataclass(frozen=True, init=False, repr=False)
class Material(Printable):
    """Components that react side by side. What their fractions leave of 1 is the residue.

    >>> from chemwidgets.tga import ramp
    >>> material = Material([Component.from_peak(0.005, 573.15)])
    >>> print(f"{material.simulate(ramp(5), method='euler').rate.max():.7f}")
    0.0055807
    """

    components: tuple[Component, ...]

    plot = Plots("chemwidgets.tga.plots", rates="simulated_rates", masses="simulated_masses")

    def __init__(self, components: Iterable[Component]) -> None:
        object.__setattr__(self, "components", tuple(components))
        if not self.components or not all(isinstance(each, Component) for each in self.components):
            raise InputError("A material needs a list of one or more Component.")
        if (total := sum(each.fraction for each in self.components)) > 1 + 1e-9:
            raise InputError(f"The fractions add up to {figures(total, 6)}. Together they may be at most 1.")

    @property
    def residue(self) -> float:
        return max(1 - sum(each.fraction for each in self.components), 0.0)

    @property
    def table(self) -> pd.DataFrame:
        """A row a component, numbered from 1. The peak is the first-order one at 5 K/min."""
        E, ln_A, fraction, order = self._columns[..., 0]
        rate, temperature = kinetics.arrhenius_to_peak(E, ln_A)
        columns = {"E": E, "ln_A": ln_A, "order": order, "fraction": fraction}
        table = pd.DataFrame(columns | {"peak_temperature": temperature, "peak_rate": rate})
        return annotate(table.set_axis(pd.RangeIndex(1, len(E) + 1, name="component")), units=UNITS)

    def with_component(self, position: int, component: Component) -> "Material":
        """One component replaced, or added at the end. The others shrink if the fractions would pass 1."""
        others = [each for at, each in enumerate(self.components) if at != position]
        if (total := sum(each.fraction for each in others)) > 1 - component.fraction:
            others = [replace(each, fraction=each.fraction / total * (1 - component.fraction)) for each in others]
        return Material([*others[:position], component, *others[position:]])

    def simulate(self, heating: Programme | Run, *, method: Method = "exact", step: float | None = None) -> Simulation:
        """Follow a programme, sampled every `step` K, or a run's measured temperature, at each of its samples.

        `method="euler"` steps explicitly from sample to sample, on a programme every 2 K, as Lauer et al. do.
        """
        require_choice(method, METHODS, "method")
        if isinstance(heating, Programme):
            time, temperature = heating.sample(step or (_EULER_STEP if method == "euler" else QUADRATURE_STEP))
        elif isinstance(heating, Run):
            time, temperature = heating.time, heating.temperature
        else:
            raise InputError("Give a Run or a Programme to follow, such as tga.ramp(10).")
        E, ln_A, fraction, order = self._columns
        k = kinetics.rate_constant(E, ln_A, 1 / temperature)
        if method == "euler":
            left = kinetics.euler_remaining(k * np.diff(time, append=time[-1]), order)
        else:
            history = heating.history if isinstance(heating, Run) else History.refined(time, temperature)
            left = kinetics.remaining(self._exposure(*history), order)
        rates = fraction * k * left**order * (left > 0)
        return Simulation(time, temperature, self.residue + (fraction * left).sum(axis=0), rates)

    def on_ramps(self, heating_rates: Iterable[float], *, method: Method = "exact") -> list[Simulation]:
        """At each rate in K/min, from 20 to 550 °C, or further in steps of 100 K if a peak needs it."""
        rates = [checks.number(rate, "A heating rate", 1e-4, 1e6, "K/min") for rate in heating_rates]
        if not rates:
            raise InputError("Give at least one heating rate.")
        hottest = max(each.peak(max(rates))[1] for each in self.components) - ZERO_CELSIUS
        stop = min(max(550, 100 * (hottest // 100) + 150), 3000) + ZERO_CELSIUS
        is_sharp = method == "exact" and any(each.peak()[0] > _SHARP_PEAK for each in self.components)
        return [self.simulate(ramp(rate, stop=stop), method=method, step=1 if is_sharp else 2) for rate in rates]

    def mass_along(self, run: Run) -> Floats:
        """`simulate(run).mass`, without the work of the rates."""
        _, _, fraction, order = self._columns
        left = kinetics.remaining(self._exposure(*run.history), order)
        return np.asarray(self.residue + (fraction * left).sum(axis=0))

    def time_to_loss(self, loss: float, temperature: float) -> float:
        """The seconds at a fixed temperature (K) until a fraction `loss` of the mass is gone; inf if it never is."""
        loss = checks.number(loss, "The loss, a fraction of the mass,", 1e-9, 1)
        E, ln_A, fraction, order = self._columns
        k = kinetics.rate_constant(E, ln_A, 1 / checks.kelvin(temperature, "The temperature"))
        low, high = -80.0, 240.0  # of ln t
        for _ in range(7):
            trials = np.linspace(low, high, 65)
            reached = (fraction * (1 - kinetics.remaining(k * np.exp(trials), order))).sum(axis=0) > loss
            if not reached[-1]:
                return float("inf")
            low, high = trials[reached.argmax() - 1], trials[reached.argmax()]
        return float(np.exp(high))

    @cached_property
    def _columns(self) -> Floats:
        """E, ln A, fraction and order, each as a column with a row a component."""
        return np.array([(each.E, each.ln_A, each.fraction, each.order) for each in self.components]).T[..., None]

    def _exposure(self, history: History, samples: Integers) -> Floats:
        gained = history.exposures(*self._columns[:2])
        return np.cumsum(np.hstack([np.zeros((len(gained), 1)), gained]), axis=1)[:, samples]

    def _sections(self) -> Sequence[Section]:
        return [f"Material with a residue of {self.residue:.1%} (E in J/mol, A in 1/s)", self.table]
