"""The points that a campaign may choose from."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.grids import conditions_table
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT
from chemwidgets.adsorption.io.sheets import Sheet
from chemwidgets.adsorption.points import BAR, COMPOSITION, PRESSURE, TEMPERATURE, Measurements, mesh, mole_fractions
from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError, listing

_SAME_WITHIN = 1e-3  # a spreadsheet, or RASPA's output, rounds the conditions that it was given
SIX_FIGURES = 1e-5  # as RASPA prints them
_THREE_FIGURES = 5.1e-3
_TWO_FIGURES = 5.1e-2

Composition = float | Sequence[float] | Mapping[str, float] | None
"""The first gas's mole fraction, or those of several gases, in order or by name."""


def _coordinates(points: Floats) -> Floats:
    """Coordinates in which a distance is a relative change of pressure or temperature, or one of mole fraction."""
    pressure, composition, temperature, *others = points.T
    return np.column_stack(
        [np.log(np.maximum(pressure, 1e-300)), composition, np.log(np.nan_to_num(temperature, nan=1)), *others]
    )


class Levels(NamedTuple):
    """The distinct values of each condition, ascending: Pa, the first gas's mole fraction, and K."""

    pressure: Floats
    composition: Floats
    temperature: Floats


class Candidates:
    """`table` has the user's own columns and index, `points` the same as an array, and `truth` a replay's uptakes."""

    def __init__(self, sheet: Sheet, unit: str | None, *, replay: bool) -> None:
        found, species = sheet.one_series(unit), sheet.species
        vacuum = found.points[:, PRESSURE] == 0
        repeated = pd.DataFrame(found.points).duplicated().to_numpy() & ~vacuum
        kept = ~(vacuum | repeated)
        if not kept.any():
            raise InputError("The table has no row with a pressure above 0.")
        if replay and not found[kept].covers_every_species:
            gas = species[int(np.argmin(np.isfinite(found.uptakes[kept]).any(axis=0)))]
            raise InputError(f"A replay needs the uptakes of {gas}, in a column named '{gas}_uptake'.")
        self.sheet, self.table = sheet, sheet.table[kept]
        self.points = found.points[kept]
        self.truth = found[kept] if replay else Measurements.unknown(self.points, len(species))
        self.unit = unit or sheet.unit or (USUAL_UNIT if replay else None)
        left_out = {"at zero pressure": vacuum, "that repeat an earlier row's conditions": repeated}
        self.notes = [
            *sheet.reading.notes,
            *sheet.left_out,
            *(
                f"Rows {why} are not candidates: {sheet.names.listing(sheet.rows[rows])}."
                for why, rows in left_out.items()
                if rows.any()
            ),
        ]

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def levels(self) -> Levels:
        return Levels(*(np.unique(column) for column in self.points.T[:3]))

    @cached_property
    def mixtures(self) -> Floats:
        """The distinct compositions, a column a gas."""
        return pd.DataFrame(mole_fractions(self.points)).drop_duplicates().to_numpy()

    def mixture_near(self, composition: Composition) -> Floats:
        """Every gas's fraction at the grid's nearest composition, or by default at its middle one."""
        species, mixtures = self.sheet.species, self.mixtures
        wanted = np.full(mixtures.shape[1], np.nan)
        if isinstance(composition, Mapping):
            if unknown := [gas for gas in composition if gas not in species]:
                raise InputError(f"{listing(unknown)} is not among the gases, {listing(species)}.")
            wanted[[species.index(gas) for gas in composition]] = list(composition.values())
        elif composition is not None:
            given = np.ravel(composition)[: len(wanted)]
            wanted[: len(given)] = given
        elif len(species) <= 2:
            wanted[0] = self.level_near("composition", None)
        off_centre = ((mixtures - mixtures.mean(axis=0)) ** 2).sum(axis=1)
        return np.asarray(
            mixtures[np.argmin(np.nansum((mixtures - wanted) ** 2, axis=1).round(12) + 1e-9 * off_centre)]
        )

    def level_near(self, condition: str, value: float | None) -> float:
        """The grid's nearest value of a condition, or by default its middle one."""
        levels = getattr(self.levels, condition)
        if value is None:
            return float(levels[len(levels) // 2])
        return float(levels[np.argmin(np.abs(np.log(levels / value) if condition == "pressure" else levels - value))])

    @property
    def maps_temperature(self) -> bool:
        """Whether a map shows temperature against pressure, since composition does not vary."""
        return len(self.mixtures) == 1 < len(self.levels.temperature)

    @property
    def maps_triangle(self) -> bool:
        """Whether a map is a triangle of three gases, at one pressure."""
        return len(self.sheet.species) > 2 and len(self.mixtures) > 1

    @property
    def map_axis(self) -> int:
        return TEMPERATURE if self.maps_temperature else COMPOSITION

    @property
    def can_map(self) -> bool:
        return self.maps_triangle or (len(self.levels.pressure) > 1 and len(self.levels[self.map_axis]) > 1)

    def on_map(self, bar: float, other: float, temperature: float) -> pd.DataFrame:
        """The conditions at a place on the map for a temperature, kept within the grid."""
        point = mesh(bar * BAR, self.mixtures[:1], temperature)
        point[0, self.map_axis] = other
        inside = np.clip(point, self.points.min(axis=0), self.points.max(axis=0))
        return conditions_table(inside, self.sheet.species).dropna(axis=1)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(_coordinates(self.points))

    def locate(self, points: Floats) -> Integers:
        """For each point, the candidate that is the same but for rounding, or -1."""
        distances, rows = self._tree.query(_coordinates(points), p=np.inf, distance_upper_bound=_SAME_WITHIN)
        return np.where(np.isfinite(distances), rows, -1)

    def identifiers(self, rows: Sequence[int]) -> list[str]:
        return [f"P{row + 1}" for row in rows]

    def unrounded(self, points: Floats, is_round: Mask, identifiers: Sequence[str], asked: Sequence[int]) -> Floats:
        """Points with the exact conditions of the candidates that they answer.

        That is the one that a row names, if they agree to two figures, or else the nearest, if it was `asked` for and
        they agree to three. Only a pressure that `is_round` can have been rounded.
        """
        places, known = _coordinates(points), self._tree.data
        distances, rows = self._tree.query(places, p=np.inf)
        is_near = (distances > _SAME_WITHIN) & (distances < _THREE_FIGURES) & np.isin(rows, asked)
        rows = np.where(is_near | (distances < SIX_FIGURES), rows, -1)
        for position, name in enumerate(identifiers):
            if name[1:].isdecimal() and 0 <= (row := int(name[1:12]) - 1) < len(self):
                apart = np.abs(known[row] - places[position])
                if apart[PRESSURE] < _TWO_FIGURES and apart[1:].max() < _THREE_FIGURES:
                    rows[position] = row
        answers = (rows >= 0) & (is_round | (np.abs(known[rows] - places)[:, PRESSURE] < _SAME_WITHIN))
        return np.where(answers[:, None], self.points[rows], points)

    def nearest(self, point: Floats, among: Integers) -> int:
        """The nearest of some candidates, counting in steps of the grid."""
        steps = np.zeros(len(among))
        for wanted, values, levels in zip(point, self.points[among].T, map(np.unique, self.points.T), strict=True):
            if len(levels) > 1:
                steps += (np.searchsorted(levels, values) - np.interp(wanted, levels, np.arange(len(levels)))) ** 2
        return int(among[np.argmin(steps)])

    def complete(self, points: Floats) -> Floats:
        """Points with the campaign's temperature, where it has only one and they state none."""
        temperatures, stated = self.levels[TEMPERATURE], points[:, TEMPERATURE]
        if np.isnan(temperatures[0]) and len(np.unique(stated)) > 1:
            raise InputError("These rows are at several temperatures, and the candidates have none. Give them one.")
        if np.isnan(temperatures[0]) or np.isnan(stated).any():
            if len(temperatures) > 1:
                raise InputError("The campaign spans several temperatures, so a column 'Temperature (K)' is needed.")
            return np.where(np.arange(points.shape[1]) == TEMPERATURE, temperatures[0], points)
        return points
