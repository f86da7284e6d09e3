"""Reaction models f(α), and what each leaves of a reactant after an exposure, the integral of k over time."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import require_choice
from chemwidgets.tga.physics import kinetics

NTH_ORDER, AVRAMI, PROUT_TOMPKINS, SESTAK_BERGGREN = "nth order", "Avrami-Erofeev", "Prout-Tompkins", "Šesták-Berggren"
MECHANISMS = {
    NTH_ORDER: "(1 − α)ⁿ",
    AVRAMI: "n(1 − α)[−ln(1 − α)]^(1 − 1/n)",
    "contracting area": "2(1 − α)^(1/2)",
    "contracting volume": "3(1 − α)^(2/3)",
    "1D diffusion": "1/(2α)",
    "2D diffusion": "−1/ln(1 − α)",
    "3D diffusion": "1.5(1 − α)^(2/3)/[1 − (1 − α)^(1/3)]",
    "Ginstling-Brounshtein diffusion": "1.5/[(1 − α)^(−1/3) − 1]",
    PROUT_TOMPKINS: "α(1 − α)",
    SESTAK_BERGGREN: "αᵐ(1 − α)ⁿ",
}
"""The name and f(α) of each."""

SHAPE_PARAMETERS = {
    NTH_ORDER: ("order",),
    AVRAMI: ("order",),
    PROUT_TOMPKINS: ("initial_conversion",),
    SESTAK_BERGGREN: ("order", "autocatalysis", "initial_conversion"),
}
LEAST_INITIAL_CONVERSION = 1e-12

_ALIASES = (
    "fn nth order",
    "an avrami jma jmak",
    "r2 contractingcylinder",
    "r3 contractingsphere",
    "d1 onedimensionaldiffusion diffusion1d",
    "d2 twodimensionaldiffusion diffusion2d",
    "d3 threedimensionaldiffusion diffusion3d jander",
    "d4 ginstlingbrounshtein",
    "b1 pt",
    "sb",
)
_OfLeft = Callable[[Any], Any]
# For those with no parameter: f(α), and its integral form g(α), both in terms of what is left, 1 − α.
_FIXED: dict[str, tuple[_OfLeft, _OfLeft]] = {
    "contracting area": (lambda left: 2 * np.sqrt(left), lambda left: 1 - np.sqrt(left)),
    "contracting volume": (lambda left: 3 * np.cbrt(left) ** 2, lambda left: 1 - np.cbrt(left)),
    "1D diffusion": (lambda left: 0.5 / (1 - left), lambda left: (1 - left) ** 2),
    "2D diffusion": (lambda left: -1 / np.log(left), lambda left: left * np.log(left) + 1 - left),
    "3D diffusion": (
        lambda left: 1.5 * np.cbrt(left) ** 2 / (1 - np.cbrt(left)),
        lambda left: (1 - np.cbrt(left)) ** 2,
    ),
    "Ginstling-Brounshtein diffusion": (
        lambda left: 1.5 / (1 / np.cbrt(left) - 1),
        lambda left: 1 - 2 * (1 - left) / 3 - np.cbrt(left) ** 2,
    ),
}
_TABLE_STEPS = np.linspace(0, 1, 1500)
_LAST_LOGIT = 16.0


def mechanism_named(text: object) -> str:
    """The key of `MECHANISMS` that text such as 'avrami', 'D3' or 'Sestak Berggren' means."""
    if isinstance(text, str) and text in MECHANISMS:
        return text
    for name, aliases in zip(MECHANISMS, _ALIASES, strict=True):
        if _letters(text) in (_letters(name), *aliases.split()):
            return name
    require_choice(str(text), MECHANISMS, "mechanism")
    return str(text)


def _letters(text: object) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", str(text)).lower())


@dataclass(frozen=True)
class Law:
    """A mechanism with its parameters. An autocatalytic one cannot start from nothing, so it has a first α."""

    mechanism: str = NTH_ORDER
    order: float = 1.0
    autocatalysis: float = 0.0
    initial_conversion: float = 0.0

    def remaining(self, exposure: Floats) -> Floats:
        """The share of the reactant that is left."""
        if self.mechanism == NTH_ORDER:
            return kinetics.remaining(exposure, self.order)
        if self.mechanism == AVRAMI:
            return np.asarray(np.exp(-np.minimum(np.minimum(exposure, 1e6) ** self.order, 200)))
        if self.mechanism in _FIXED:
            return np.asarray(np.interp(np.sqrt(exposure), *_inverse_table(self.mechanism)))
        exposures, logits = self._logit_table
        return np.asarray(1 / (1 + np.exp(np.interp(exposure, exposures, logits))) / (1 - self._first))

    def rate(self, left: Floats) -> Floats:
        """How fast that share falls, for each unit of the rate constant."""
        if self.mechanism == NTH_ORDER:
            return np.asarray(left**self.order * (left > 0))
        inner = np.clip(left, 1e-100, 1 - 1e-12)
        if self.mechanism == AVRAMI:
            rate = self.order * inner * (-np.log(inner)) ** (1 - 1 / self.order)
        elif self.mechanism in _FIXED:
            rate = _FIXED[self.mechanism][0](inner)
        else:
            (m, n), whole = self._powers, left * (1 - self._first)
            return np.asarray(np.abs(1 - whole) ** m * whole**n / (1 - self._first) * (left > 2 / np.exp(_LAST_LOGIT)))
        return np.asarray(rate * (left > 1e-12) * (left < 1))

    @cached_property
    def scale(self) -> float:
        """The exposure that leaves 1/e, near which the rate peaks. Every order counts as the first, which has 1."""
        if self.mechanism in (NTH_ORDER, AVRAMI):
            return 1.0
        if self.mechanism in _FIXED:
            return float(_FIXED[self.mechanism][1](1 / np.e))
        exposures, logits = self._logit_table
        return float(np.interp(np.log(np.e - 1), logits, exposures))

    @property
    def _first(self) -> float:
        return max(self.initial_conversion, LEAST_INITIAL_CONVERSION)

    @property
    def _powers(self) -> tuple[float, float]:
        return (1.0, 1.0) if self.mechanism == PROUT_TOMPKINS else (self.autocatalysis, self.order)

    @cached_property
    def _logit_table(self) -> tuple[Floats, Floats]:
        """Exposure against ln[α/(1 − α)], in which the integrand of αᵐ(1 − α)ⁿ is smooth at both ends."""
        (m, n), first = self._powers, np.log(self._first / (1 - self._first))
        logits = first + (_LAST_LOGIT - first) * _TABLE_STEPS
        middles = (logits[1:] + logits[:-1]) / 2
        gained = np.exp((1 - m) * middles - (2 - m - n) * np.log1p(np.exp(middles))) * (logits[1] - logits[0])
        return np.concatenate([[0], np.cumsum(gained)]), logits


@cache
def _inverse_table(mechanism: str) -> tuple[Floats, Floats]:
    """What is left against √g(α), which is nearly a straight line where diffusion starts."""
    left = np.linspace(1, 1e-40, 4000) ** 3
    return np.sqrt(np.abs(_FIXED[mechanism][1](left))), np.where(left > 1e-12, left, 0)
