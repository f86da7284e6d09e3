"""The settings that start work on an example, a table or a campaign."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.files import File
from chemwidgets.widgets.kit import read_upload

EXAMPLE_POINTS = 7
_FILLED_FOR_A_REPLAY = 0.9
_ABOUT_COLUMNS = ("pressure_unit", "roles", "units", "only", "repeats")


@dataclass(frozen=True, eq=False)
class Uploaded:
    """One of the files of an upload. Each is asked about by its name, and has answers of its own."""

    file: File
    place: int
    answers: Mapping[str, Any]

    @contextmanager
    def asking(self, *, about_columns: bool = True) -> Iterator[dict[str, Any]]:
        """Gives the answers so far on its columns, or else on its layout."""
        prefix = f"{self.place} "
        own = {key.removeprefix(prefix): value for key, value in self.answers.items() if key.startswith(prefix)}
        try:
            yield {option: value for option, value in own.items() if (option in _ABOUT_COLUMNS) == about_columns}
        except NeedsChoice as doubt:
            raise NeedsChoice(self._named(doubt.question), prefix + doubt.option, doubt.choices, doubt.unit) from doubt
        except InputError as error:
            raise InputError(self._named(error.plain), error.python) from error

    def _named(self, message: str) -> str:
        return message if self.file.name in message else f"{self.file.name}: {message}"

    def read(self) -> pd.DataFrame:
        with self.asking(about_columns=False) as choices:
            if adsorption.is_aif(self.file):
                return adsorption.open_table(self.file)
            return read_upload(self.file, **choices)


def read_uploads(files: Sequence[File], answers: Mapping[str, Any]) -> list[tuple[Uploaded, pd.DataFrame]]:
    uploads = [Uploaded(file, place, answers) for place, file in enumerate(files)]
    return [(upload, upload.read()) for upload in uploads]


def settings_of(campaign: Campaign) -> dict[str, Any]:
    return dict(campaign.settings)


def example_settings(space: Literal["P-X", "P-X-T", "ternary"]) -> dict[str, Any]:
    campaign = Campaign.from_ground_truth(adsorption.example(space)).run(EXAMPLE_POINTS)
    return settings_of(campaign) | {"example": space}


def campaign_on(table: pd.DataFrame, **options: Any) -> Campaign:
    """A table full of uptakes is replayed. Any other is the candidates of a real campaign, with its results so far."""
    campaign = Campaign(table, **options)
    found = campaign.candidates.sheet.measurements(campaign.unit)
    if np.mean(found.succeeded) >= _FILLED_FOR_A_REPLAY:
        return Campaign.from_ground_truth(table, **options)
    if found.succeeded.any():
        campaign.tell(campaign.results_in_table())
    return campaign


def upload_settings(files: Sequence[File], answers: Mapping[str, Any]) -> dict[str, Any]:
    """Of two tables, the shorter holds the starting points."""
    (first, table), *others = sorted(read_uploads(files, answers), key=lambda each: -len(each[1]))
    with first.asking() as choices:
        campaign = campaign_on(table, **choices)
    start = None
    for upload, results in others:
        told = campaign.copy() if campaign.is_replay else campaign
        with upload.asking() as choices:
            told.tell(results, **choices)
        if campaign.is_replay:  # kept for the published protocol, in a form that needs no answers
            start = told.results if choices else results
    return started(campaign) | {"initial": start}


def started(campaign: Campaign) -> dict[str, Any]:
    return settings_of(campaign.step() if campaign.is_replay else campaign)
