"""The settings that start work on an example, a table or a campaign."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.adsorption.headers import Headers
from chemwidgets.adsorption.sheets import ask_pressure_unit, open_table, read_sheet
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.files import File
from chemwidgets.widgets.kit import read_upload

EXAMPLE_POINTS = 7
_FILLED_FOR_A_REPLAY = 0.9


def settings_of(campaign: Campaign) -> dict[str, Any]:
    return dict(campaign.settings)


def example_settings(space: Literal["P-X", "P-X-T"]) -> dict[str, Any]:
    campaign = Campaign.from_ground_truth(adsorption.example(space)).run(EXAMPLE_POINTS)
    return settings_of(campaign) | {"example": space}


def table_settings(table: pd.DataFrame, initial: pd.DataFrame | None = None) -> dict[str, Any]:
    """A table full of uptakes is replayed. Any other is the candidates of a real campaign, with its results so far."""
    species = Headers(table).species()
    filled = read_sheet(table, species).measurements.succeeded
    if len(table) and np.mean(filled) >= _FILLED_FOR_A_REPLAY:
        campaign = Campaign.from_ground_truth(table)
        if initial is not None:
            campaign.copy().tell(initial)  # to refuse it now if it does not suit
        return settings_of(campaign.step()) | {"initial": initial}
    campaign = Campaign(table, species, initial=table[filled] if filled.any() else None)
    if initial is not None:
        campaign.tell(initial)
    return settings_of(campaign)


def read_upload_with_unit(file: File, pressure_unit: str | None = None, **choices: Any) -> pd.DataFrame:
    """An uploaded table. If its pressure has no unit, the app asks."""
    table = read_upload(file, **choices)
    try:
        pressure = Headers(table).find("pressure")
        if pressure and not (pressure.unit or pressure_unit):
            raise ask_pressure_unit(pressure.column)
        return open_table(table, pressure_unit)
    except NeedsChoice:
        raise
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
