"""The forward model: a material's reactions, heated in any way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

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
from chemwidgets.tga.physics import kinetics, schemes
from chemwidgets.tga.physics.components import Component
from chemwidgets.tga.physics.kinetics import METHODS, QUADRATURE_STEP, History, Method
from chemwidgets.tga.physics.mechanisms import NTH_ORDER, SHAPE_PARAMETERS
from chemwidgets.tga.physics.programmes import Programme, ramp

UNITS = {"E": "J/mol", "peak_temperature": "K", "peak_rate": "1/s"}
_SHAPE = ("order", "autocatalysis", "initial_conversion")
_LN_TIMES = (-80.0, 240.0)
_EULER_STEP = 2.0  # K
_SHARP_PEAK = 0.004  # 1/s, above which a curve needs a finer step to be drawn
_LARGEST_ADVANCE = 0.002  # of a linked reaction in one interval


@dataclass(frozen=True, eq=False)
class Simulation:
    """The curves that `Material.simulate` gives.

    Attributes
    ----------
    time : ndarray
        In s.
    temperature : ndarray
        In K.
    mass : ndarray
        As a fraction of the first mass.
    rates : ndarray
        A row for each component's loss rate, in fractions of the first mass a second.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.EXAMPLE_MATERIAL.simulate(tga.ramp(10), step=10).rates.shape
    (3, 54)
    """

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
        """The same curves as if they had been measured, with no noise.

        Parameters
        ----------
        name : str
            Of the run.

        Returns
        -------
        Run
            Which `fit` and `characterise` take.
        """
        return Run(self.time, self.temperature, self.mass, name, instrument="simulated")


@dataclass(frozen=True, init=False, repr=False)
class Material(Printable):
    """Reactions that run side by side, unless they are linked.

    Parameters
    ----------
    components : list of Component
        What their fractions leave of 1 is the residue.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> material = tga.Material([tga.Component.from_peak(0.005, 573.15, fraction=0.8)])
    >>> print(f"{material.simulate(tga.ramp(5)).rate.max():.4f} {material.residue:.1f}")
    0.0041 0.2
    """

    components: tuple[Component, ...]

    plot = Plots("chemwidgets.tga.plots", rates="simulated_rates", masses="simulated_masses")

    def __init__(self, components: Iterable[Component]) -> None:
        object.__setattr__(self, "components", tuple(components))
        if not self.components or not all(isinstance(each, Component) for each in self.components):
            raise InputError("A material needs a list of one or more Component.")
        if self.links[0] != "parallel":
            raise InputError("The first component has none before it to follow or to compete with.")
        if (total := 1 - self._residues.min()) > 1 + 1e-9:
            raise InputError(f"The fractions add up to {figures(total, 6)}. Together they may be at most 1.")
        rivals = list(self.components)
        for at, each in enumerate(rivals):
            if each.link == "competes":
                rivals[at] = replace(rivals[at - 1], E=each.E, ln_A=each.ln_A, fraction=each.fraction, link=each.link)
        object.__setattr__(self, "components", tuple(rivals))

    @property
    def links(self) -> tuple[schemes.Link, ...]:
        """How each component is joined to the one before it."""
        return tuple(each.link for each in self.components)

    @property
    def scheme(self) -> str:
        """How the components are joined: a key of `SCHEMES`."""
        return schemes.scheme_of(self.links)

    @property
    def is_plain(self) -> bool:
        """Whether all are parallel reactions of nth order."""
        return self.scheme == "parallel" and all(each.mechanism == NTH_ORDER for each in self.components)

    @cached_property
    def residue(self) -> float:
        """What is left in the end. Where steps compete, that depends on the heating, and this is for 5 K/min."""
        if len(self._residues) == 1:
            return max(float(self._residues[0]), 0.0)
        return float(self.simulate(ramp(kinetics.REFERENCE_RATE, checks.COLDEST, checks.HOTTEST)).mass[-1])

    @property
    def table(self) -> pd.DataFrame:
        """A row a component, numbered from 1. The peak is the first-order one at 5 K/min.

        `order` is NaN for a mechanism that has none. `link` and the other parameters are there if they are used.
        """
        E, ln_A, fraction, _ = self._columns[..., 0]
        rate, temperature = kinetics.arrhenius_to_peak(E, ln_A - np.log([each.law.scale for each in self.components]))
        order, *others = (
            [
                getattr(each, name) if name in SHAPE_PARAMETERS.get(each.mechanism, ()) else np.nan
                for each in self.components
            ]
            for name in _SHAPE
        )
        columns: dict[str, Any] = {"E": E, "ln_A": ln_A, "order": order, "fraction": fraction}
        columns |= {"peak_temperature": temperature, "peak_rate": rate}
        columns["mechanism"] = [each.mechanism for each in self.components]
        columns |= {name: values for name, values in zip(_SHAPE[1:], others, strict=True) if np.isfinite(values).any()}
        columns |= {} if self.scheme == "parallel" else {"link": self.links}
        return annotate(pd.DataFrame(columns, pd.RangeIndex(1, len(E) + 1, name="component")), units=UNITS)

    def with_component(self, position: int, component: Component) -> "Material":
        """Replace or add one component. The others shrink if the fractions would pass 1.

        Parameters
        ----------
        position : int
            Counted from 0. One past the last adds the component.
        component : Component
            The new one.

        Returns
        -------
        Material
            A new one. This one is unchanged.
        """
        every = [*self.components[:position], component, *self.components[position + 1 :]]
        position = min(position, len(every) - 1)
        lost = schemes.routes(tuple(each.link for each in every)) * [each.fraction for each in every]
        room, others = 1 - lost[:, position], np.delete(lost, position, axis=1).sum(axis=1)
        kept = min((room[others > room] / others[others > room]).tolist(), default=1.0)
        return Material(
            each if at == position else replace(each, fraction=kept * each.fraction) for at, each in enumerate(every)
        )

    def simulate(self, heating: Programme | Run, *, method: Method = "exact", step: float | None = None) -> Simulation:
        """Heat the material.

        Parameters
        ----------
        heating : Programme or Run
            A run stands for its measured temperature, at each of its samples.
        method : {"exact", "euler"}
            "euler" steps explicitly from sample to sample, as the trees study does.
        step : float, optional
            The K between the samples of a programme. None is 0.5 K, or 2 K for Euler steps.

        Returns
        -------
        Simulation
            With `time`, `temperature`, `mass` and `rate`.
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
            if not self.is_plain:
                raise InputError("Euler steps are only for parallel reactions of nth order. Choose the exact solution.")
            left = kinetics.euler_remaining(k * np.diff(time, append=time[-1]), order)
            extents = 1 - left
        else:
            history, samples = heating.history if isinstance(heating, Run) else History.refined(time, temperature)
            extents, left = self._react(history.exposures(E, ln_A), samples)
        rates = fraction * k * [each.law.rate(row) for each, row in zip(self.components, left, strict=True)]
        return Simulation(time, temperature, self._mass(extents), rates)

    def on_ramps(self, heating_rates: Iterable[float], *, method: Method = "exact") -> list[Simulation]:
        """Heat the material at constant rates from 20 to 550 °C, or further if a peak needs it.

        Parameters
        ----------
        heating_rates : list of float
            In K/min.
        method : {"exact", "euler"}
            As for `simulate`.

        Returns
        -------
        list of Simulation
            One for each rate.
        """
        rates = [checks.number(rate, "A heating rate", 1e-4, 1e6, "K/min") for rate in heating_rates]
        if not rates:
            raise InputError("Give at least one heating rate.")
        hottest = max(each.peak(max(rates))[1] for each in self.components) - ZERO_CELSIUS
        stop = min(max(550, 100 * (hottest // 100) + 150), 3000) + ZERO_CELSIUS
        is_sharp = method == "exact" and any(each.peak()[0] > _SHARP_PEAK for each in self.components)
        return [self.simulate(ramp(rate, stop=stop), method=method, step=1 if is_sharp else 2) for rate in rates]

    def mass_along(self, run: Run) -> Floats:
        """The mass alone, which is quicker than `simulate`.

        Parameters
        ----------
        run : Run
            Whose measured temperature is followed.

        Returns
        -------
        ndarray
            A fraction of the first mass at each of its samples.
        """
        return self.mass_through(*run.history)

    def mass_through(self, history: History, samples: Integers) -> Floats:
        """The mass along a history that has been prepared once for many materials.

        Parameters
        ----------
        history : History
            Intervals of time and temperature, as in `Run.history`.
        samples : array of int
            The number of intervals before each mass that is wanted.

        Returns
        -------
        ndarray
            Fractions of the first mass.
        """
        return self._mass(self._react(history.exposures(*self._columns[:2]), samples)[0])

    def time_to_loss(self, loss: float, temperature: float) -> float:
        """How long the material takes to lose a share of its mass at one temperature.

        Parameters
        ----------
        loss : float
            A fraction of the mass.
        temperature : float
            In K.

        Returns
        -------
        float
            In s, or inf if so much is never lost.
        """
        loss = checks.number(loss, "The loss, a fraction of the mass,", 1e-9, 1)
        E, ln_A, _, _ = self._columns
        k = kinetics.rate_constant(E, ln_A, 1 / checks.kelvin(temperature, "The temperature"))
        low, high = _LN_TIMES
        for _ in range(7):
            trials = np.linspace(low, high, 65)
            earlier = np.arange(low - 30, low, 0.1 if "follows" in self.links else 30)  # a follower has a past
            gained = k * np.diff(np.exp(np.r_[-np.inf, earlier, trials]))
            reached = 1 - self._mass(self._react(gained, len(earlier) + 1 + np.arange(65))[0]) > loss
            if not reached[-1]:
                return float("inf" if high == _LN_TIMES[1] else np.exp(high))
            low, high = trials[max(int(reached.argmax()) - 1, 0)], trials[reached.argmax()]
        return float(np.exp(high))

    @cached_property
    def _columns(self) -> Floats:
        """E, ln A, fraction and order, each as a column with a row a component."""
        return np.array([(each.E, each.ln_A, each.fraction, each.order) for each in self.components]).T[..., None]

    @property
    def _residues(self) -> Floats:
        """What each route through the reactions leaves."""
        return np.asarray(1 - schemes.routes(self.links) @ [each.fraction for each in self.components])

    def _react(self, gained: Floats, samples: Integers) -> tuple[Floats, Floats]:
        laws = [each.law for each in self.components]
        extents, left = schemes.react(laws, self.links, gained)
        for _ in range(2 if "follows" in self.links else 0):  # a follower needs a steady supply in each interval
            pieces = np.ceil(np.diff(extents).max(axis=0) / _LARGEST_ADVANCE).clip(1).astype(np.intp)
            gained, samples = np.repeat(gained / pieces, pieces, axis=1), np.r_[0, np.cumsum(pieces)][samples]
            extents, left = schemes.react(laws, self.links, gained)
        return extents[:, samples], left[:, samples]

    def _mass(self, extents: Floats) -> Floats:
        return np.asarray(np.maximum(1 - (self._columns[2] * extents).sum(axis=0), 0))

    def _sections(self) -> Sequence[Section]:
        return [f"Material with a residue of {self.residue:.1%} (E in J/mol, A in 1/s)", self.table]
