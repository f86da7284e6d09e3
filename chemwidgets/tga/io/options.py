"""What the user says of files that do not say it themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.reading import NOT_USED
from chemwidgets.tga import checks
from chemwidgets.tga.io.gases import GAS
from chemwidgets.tga.io.headings import HEAT_RELEASE, QUANTITIES, UNITS, Quantity, find_unit, quantity_of

ROLES = (*QUANTITIES, HEAT_RELEASE, GAS, "run", NOT_USED)


@dataclass(frozen=True)
class Options:
    """The keywords of `tga.read`, checked."""

    roles: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    time_unit: str | None = None
    temperature_unit: str | None = None
    mass_unit: str | None = None
    columns: Sequence[int] | None = None
    sample_mass: float | Mapping[str, float] | None = None
    decimal: Literal[".", ","] | None = None
    one_run: bool = False
    is_blank: bool = False

    def __post_init__(self) -> None:
        for role in self.roles.values():
            require_choice(role, ROLES, "role")
        for quantity in QUANTITIES:
            self.unit_of(quantity)
        if (at := self.columns) is not None and not (
            len(set(at)) == 3 and all(isinstance(n, int) and n >= 0 for n in at)
        ):
            raise InputError("columns must be the positions, from 0, of time, temperature and mass, such as (0, 1, 2).")
        for mass in self.sample_mass.values() if isinstance(self.sample_mass, Mapping) else [self.sample_mass]:
            if mass is not None:
                checks.number(mass, "The sample's mass", 1e-6, 1e9, "mg")
        if self.decimal is not None:
            require_choice(self.decimal, (".", ","), "decimal mark")

    def ask(self, question: str, answers: Mapping[str, Mapping[str, str]]) -> NeedsChoice:
        """A question whose answers add to `roles`, which may name the columns of other files too."""
        return NeedsChoice(question, "roles", {words: {**self.roles, **roles} for words, roles in answers.items()})

    def unit_of(self, quantity: Quantity) -> str | None:
        """For a column that states none."""
        given = getattr(self, f"{quantity}_unit")
        return None if given is None else checked_unit(quantity, given)

    def sample_mass_of(self, run: str) -> float | None:
        return self.sample_mass.get(run) if isinstance(self.sample_mass, Mapping) else self.sample_mass


def checked_unit(quantity: Quantity, text: str) -> str:
    unit = find_unit(str(text))
    if unit is None or quantity_of(unit) != quantity:
        raise InputError(f"{text!r} is no unit of {quantity}. The units are {listing(UNITS[quantity])}.")
    return unit
