"""One reaction of a material."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self, get_args

import numpy as np

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.tga import checks
from chemwidgets.tga.physics import kinetics
from chemwidgets.tga.physics.kinetics import REFERENCE_RATE
from chemwidgets.tga.physics.mechanisms import AVRAMI, NTH_ORDER, PROUT_TOMPKINS, SHAPE_PARAMETERS, Law, mechanism_named
from chemwidgets.tga.physics.schemes import FOLLOWING_ORDERS, Link

_LIMITS = {
    "E": (1e3, 1e8, "J/mol"),
    "ln_A": (-50, 1e4, ""),
    "fraction": (0, 1, ""),
    "order": (0, 20, ""),
    "autocatalysis": (0, 2, ""),
    "initial_conversion": (0, 0.5, ""),
}
_ALWAYS_SHOWN = ("E", "ln_A", "fraction", "order")


@dataclass(frozen=True, repr=False)
class Component:
    """One reaction, dα/dt = A·exp(−E/RT)·f(α).

    Parameters
    ----------
    E, ln_A : float
        In J/mol, and with A in 1/s.
    fraction : float
        The share of the dry mass that it turns into gas, if all of its reactant goes this way.
    order : float
        The n of nth order, Avrami-Erofeev and Šesták-Berggren.
    mechanism : str
        A key of `MECHANISMS`, or a short name such as "avrami" or "D3".
    autocatalysis, initial_conversion : float
        The m of Šesták-Berggren, and the α from which it and Prout-Tompkins start.
    link : {"parallel", "follows", "competes"}
        Whether it consumes the solid product of the component before it, or draws on that one's reactant.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.Component(120e3, 20.7, order=3, mechanism="avrami").mechanism
    'Avrami-Erofeev'
    """

    E: float
    ln_A: float
    fraction: float = 1.0
    order: float = 1.0
    mechanism: str = NTH_ORDER
    autocatalysis: float = 0.0
    initial_conversion: float = 0.0
    link: Link = "parallel"

    def __post_init__(self) -> None:
        for name, limit in _LIMITS.items():
            object.__setattr__(self, name, checks.number(getattr(self, name), name, *limit))
        object.__setattr__(self, "mechanism", mechanism_named(self.mechanism))
        require_choice(self.link, get_args(Link), "link")
        checks.number(self.order, "The order", *self.orders)
        if self.link == "follows" and self.mechanism != NTH_ORDER:
            raise InputError("A step that follows another is of nth order.")
        if self.mechanism == PROUT_TOMPKINS and not self.initial_conversion:
            raise InputError("A Prout-Tompkins step cannot start from nothing.", "Give initial_conversion=1e-4, say.")

    def __repr__(self) -> str:
        given = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        names = dict.fromkeys([*_ALWAYS_SHOWN, *given])
        return f"Component({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def orders(self) -> tuple[float, float]:
        """The least and the most that `order` may be."""
        return FOLLOWING_ORDERS if self.link == "follows" else (0.3 if self.mechanism == AVRAMI else 0.0, 20.0)

    @property
    def has_order(self) -> bool:
        """Whether `order` is its own to set: a step that competes has its rival's."""
        return self.link != "competes" and "order" in SHAPE_PARAMETERS.get(self.mechanism, ())

    @cached_property
    def law(self) -> Law:
        """Its f(α)."""
        return Law(self.mechanism, self.order, self.autocatalysis, self.initial_conversion)

    @classmethod
    def from_peak(
        cls,
        rate: float,
        temperature: float,
        fraction: float = 1.0,
        order: float = 1.0,
        heating_rate: float = REFERENCE_RATE,
    ) -> Self:
        """Make a reaction from the height and the place of its peak.

        Parameters
        ----------
        rate : float
            The height of the peak in 1/s, if the reaction were of first order and had a fraction of 1.
        temperature : float
            Of that peak, in K.
        fraction : float
            The share of the dry mass that it turns into gas.
        order : float
            Its n, which then changes the peak's shape.
        heating_rate : float
            At which the peak is given, in K/min.

        Returns
        -------
        Component
            Of nth order.
        """
        E, ln_A = kinetics.peak_to_arrhenius(
            checks.number(rate, "The peak rate", 1e-8, 1e3, "1/s"),
            checks.kelvin(temperature, "The peak temperature"),
            checks.number(heating_rate, "The heating rate", 1e-4, 1e6, "K/min"),
        )
        return cls(E, ln_A, fraction, order)

    def peak(self, heating_rate: float = REFERENCE_RATE) -> tuple[float, float]:
        """The peak that `from_peak` takes. Another mechanism has 1/e of its reactant left at that temperature.

        Parameters
        ----------
        heating_rate : float
            In K/min.

        Returns
        -------
        (float, float)
            The rate in 1/s, and the temperature in K.
        """
        rate, temperature = kinetics.arrhenius_to_peak(self.E, self.ln_A - np.log(self.law.scale), heating_rate)
        return float(rate), float(temperature)

    def with_peak(self, rate: float, temperature: float) -> Self:
        """The same reaction with another peak at 5 K/min.

        Parameters
        ----------
        rate : float
            In 1/s.
        temperature : float
            In K.

        Returns
        -------
        Component
            With the E and A for which `peak` gives these.
        """
        plain = self.from_peak(rate, temperature)
        return replace(self, E=plain.E, ln_A=plain.ln_A + np.log(self.law.scale))
