"""The points that a campaign may choose from."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.grids import conditions_table
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT
from chemwidgets.adsorption.io.sheets import Sheet
from chemwidgets.adsorption.points import BAR, COMPOSITION, PRESSURE, TEMPERATURE, Measurements
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError

_SAME_WITHIN = 1e-3  # a spreadsheet, or RASPA's output, rounds the conditions that it was given


def _coordinates(points: Floats) -> Floats:
    """Coordinates in which a distance is a relative change of pressure or temperature, or one of mole fraction."""
    pressure, composition, temperature = points.T
    return np.column_stack(
        [np.log(np.maximum(pressure, 1e-300)), composition, np.log(np.nan_to_num(temperature, nan=1))]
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
        return Levels(*(np.unique(column) for column in self.points.T))

    def level_near(self, condition: str, value: float | None) -> float:
        """The grid's nearest value of a condition, or by default its middle one."""
        levels = getattr(self.levels, condition)
        return float(levels[len(levels) // 2 if value is None else np.argmin(np.abs(levels - value))])

    @property
    def maps_temperature(self) -> bool:
        """Whether a map shows temperature against pressure, since composition does not vary."""
        return len(self.levels.composition) == 1 < len(self.levels.temperature)

    @property
    def map_axis(self) -> int:
        return TEMPERATURE if self.maps_temperature else COMPOSITION

    @property
    def can_map(self) -> bool:
        return len(self.levels.pressure) > 1 and len(self.levels[self.map_axis]) > 1

    def on_map(self, bar: float, other: float, temperature: float) -> pd.DataFrame:
        """The conditions at a place on the map for a temperature, kept within the grid."""
        point = np.array([bar * BAR, self.levels.composition[0], temperature])
        point[self.map_axis] = other
        inside = np.clip(point, *np.array([levels[[0, -1]] for levels in self.levels]).T)
        return conditions_table(inside[None]).dropna(axis=1)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(_coordinates(self.points))

    def locate(self, points: Floats) -> Integers:
        """For each point, the candidate that is the same but for rounding, or -1."""
        distances, rows = self._tree.query(_coordinates(points), p=np.inf, distance_upper_bound=_SAME_WITHIN)
        return np.where(np.isfinite(distances), rows, -1)

    def nearest(self, point: Floats, among: Integers) -> int:
        """The nearest of some candidates, counting in steps of the grid."""
        steps = np.zeros(len(among))
        for wanted, values, levels in zip(point, self.points[among].T, self.levels, strict=True):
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
            return np.column_stack([points[:, :TEMPERATURE], np.full(len(points), temperatures[0])])
        return points
