"""A saved campaign. It is a part of the dashboard's saved work, so that each opens the other's files."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from chemwidgets.adsorption.campaign.protocols import ProtocolName
from chemwidgets.adsorption.io.headers import FRACTION, PRESSURE, TEMPERATURE, read_heading
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT
from chemwidgets.adsorption.pure.isotherms import Isotherm, fit_isotherm
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import FilePath, Source, atomic_write
from chemwidgets.common.reading import NOT_USED
from chemwidgets.common.saved_work import SavedTable, first_fault, read_work, work_pieces
from chemwidgets.common.tables import units_of

TOOL = "adsorption"


class SavedFields:
    """What a saved campaign holds. The dashboard's state has these fields too."""

    table: SavedTable
    species: tuple[str, ...]
    roles: Mapping[str, str] | None = None  # None in a file that 0.1.0 wrote
    units: Mapping[str, str] = {}
    only: Mapping[str, str | None] = {}
    replay: bool = False
    protocol: ProtocolName = "default"
    kernel: str | None = None
    seed: int = 0
    target: float = 5.0
    unit: str | None = None
    molar_masses: Mapping[str, float] = {}
    pure: Mapping[str, SavedTable] = {}
    pure_models: Mapping[str, str] = {}
    results: SavedTable | None = None
    pending: tuple[tuple[int, int], ...] = ()


class Settings(SavedFields, BaseModel):
    """The fields, checked."""


def saved_choices(
    table: pd.DataFrame,
    species: Sequence[str],
    uptake_unit: str | None,
    roles: Mapping[str, str] | None,
    units: Mapping[str, str],
    only: Mapping[str, str | None],
) -> dict[str, Any]:
    """The keywords that read a saved table as it was read then. What 0.1.0 took for granted is stated."""
    if roles is not None:
        return {"roles": roles, "units": units, "only": only}
    assumed_roles, assumed_units, stated = {}, {}, units_of(table)
    for column in table.columns.tolist():
        heading = read_heading(column)
        unit = stated.get(column) or heading.unit
        if heading.role is None and not any(map(heading.names, species)):
            assumed_roles[column] = NOT_USED
        elif heading.role == TEMPERATURE and not unit:
            assumed_units[column] = "K"
        elif heading.role == PRESSURE and unit.lower() == "mpa":
            assumed_units[column] = "MPa"
        elif heading.role == FRACTION and unit:
            assumed_units[column] = "%" if "%" in unit else "fraction"
        elif heading.whole and column not in stated:
            assumed_units[column] = uptake_unit or USUAL_UNIT
    return {"roles": assumed_roles, "units": assumed_units, "only": {}}


def saved_isotherms(
    tables: Mapping[str, pd.DataFrame], models: Mapping[str, str], unit: str | None, molar_masses: Mapping[str, float]
) -> dict[str, Isotherm]:
    """A saved campaign's pure isotherms, ready to be fitted as they were."""
    return {
        gas: fit_isotherm(table, models.get(gas), gas=gas, unit=unit or USUAL_UNIT, molar_masses=molar_masses)
        for gas, table in tables.items()
    }


def write_settings(settings: Settings, path: FilePath) -> None:
    from pydantic_core import to_json

    pieces = work_pieces(TOOL, {name: to_json(value) for name, value in settings.model_dump().items()})
    with atomic_write(path) as stream:
        stream.writelines(pieces)


def read_settings(source: Source) -> Settings:
    try:
        return Settings.model_validate(read_work(source, TOOL).settings)
    except ValidationError as error:
        raise InputError(f"The saved campaign is damaged ({first_fault(error)}).") from error
