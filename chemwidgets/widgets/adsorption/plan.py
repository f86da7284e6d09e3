"""What the form for a new campaign holds."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

from pydantic import Field

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign

MOST_LEVELS = 1000
_LEVELS_OF_A_RANGE = 6

Range = tuple[float, float, Annotated[int, Field(ge=1, le=MOST_LEVELS)]]


@dataclass(frozen=True)
class Plan:
    """Ranges are (low, high, count), with pressures in bar. A gas with no name is not in the mixture."""

    gases: Annotated[tuple[str, ...], Field(max_length=adsorption.MOST_GASES)] = ("CO2", "N2")
    molar_masses: tuple[float | None, ...] = (None, None)
    unit: str = "mg/g"
    pressure: Range = (0.01, 50.0, 25)
    composition: Range = (0.05, 0.95, 13)  # of the first of two gases
    temperature: Range = (298.0, 298.0, 1)
    least_fraction: float = 0.05  # these two are for three gases or more
    divisions: int = 8

    @property
    def species(self) -> list[str]:
        return [name.strip() for name in self.gases if name.strip()]

    def gas(self, place: int) -> tuple[str, float | None]:
        """Its name, and the molar mass that was typed for it."""
        return next(iter(self.gases[place:]), ""), next(iter(self.molar_masses[place:]), None)

    def with_gas(self, place: int, name: str, mass: float | None = None) -> Self:
        entries = [(name, mass) if each == place else self.gas(each) for each in range(max(len(self.gases), place + 1))]
        return replace(self, gases=tuple(name for name, _ in entries), molar_masses=tuple(mass for _, mass in entries))

    def range_of(self, condition: str) -> tuple[float, float, int]:
        """With the count that is used: one level cannot span a range, and a single value has no more."""
        low, high, count = getattr(self, condition)
        return low, high, 1 if low == high else _LEVELS_OF_A_RANGE if count == 1 else count

    def campaign(self) -> Campaign:
        species, (low, high, count) = self.species, self.range_of("pressure")
        candidates = adsorption.grid(
            adsorption.spaced("pressure", adsorption.BAR * low, adsorption.BAR * high, count),
            adsorption.simplex(species, self.divisions, self.least_fraction)
            if len(species) > 2
            else adsorption.spaced("composition", *self.range_of("composition"))
            if len(species) == 2
            else None,
            adsorption.spaced("temperature", *self.range_of("temperature")),
        )
        masses = {name.strip(): mass for name, mass in map(self.gas, range(len(self.gases))) if name.strip() and mass}
        return Campaign(candidates, species, unit=self.unit, molar_masses=masses)
