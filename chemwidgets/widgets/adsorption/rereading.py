"""Reading the table again, after a change on its card."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from chemwidgets.adsorption import Campaign
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.adsorption.opening import campaign_on, settings_of, started
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import Field, Select


def set_role(state: CampaignState, column: str, role: str) -> None:
    campaign = state.campaign
    _reread(state, campaign.candidates.sheet.choices.with_role(campaign.explain(), column, role))


def set_unit(state: CampaignState, column: str, unit: str) -> None:
    campaign = state.campaign
    _reread(state, campaign.candidates.sheet.choices.with_unit(campaign.explain(), column, unit))


def series_fields(state: CampaignState) -> list[Field] | None:
    """A list for each column that picks a material or a branch."""
    only = state.choices["only"]

    def pick(column: str, level: str) -> None:
        _reread(state, {"only": {**only, column: level}})

    fields: list[Field] = []
    for column, level in only.items():
        if level is not None:
            levels = state.campaign.candidates.sheet.levels(column)
            fields.append(
                Select(f"{column} in use", levels.names[levels.find(level)], partial(pick, column), levels.names)
            )
    return fields or None


def _numbers_of(campaign: Campaign) -> tuple[object, ...]:
    sheet = campaign.candidates.sheet
    return campaign.species, sheet.unit, sheet.measurements().to_bytes()


def _reread(state: CampaignState, changes: Mapping[str, Any]) -> None:
    """If the numbers change, a replay starts again, and results that were told are asked about."""
    before = state.campaign
    table, options = state.table, {"species": state.species, **state.choices, **changes}
    options |= {name: getattr(state, name) for name in ("protocol", "kernel", "seed", "target", "molar_masses")}
    options["unit"] = None if before.candidates.sheet.reading.columns("uptake") else state.unit

    def work(progress: Progress, **answers: Any) -> tuple[Campaign, dict[str, Any]]:
        after = campaign_on(table, **options | answers)
        if pure := {gas: each for gas, each in before.pure.items() if gas in after.species}:
            after = campaign_on(table, **options | {"unit": after.unit} | answers, pure=pure)
        if _numbers_of(after) == _numbers_of(before):
            return before, {name: getattr(after.settings, name) for name in ("roles", "units", "only")}
        return after, started(after) | {"rewound_to": None}

    def keep(after: Campaign, told: pd.DataFrame) -> None:
        after.tell(told, skip_known=True)
        state.set(**settings_of(after), rewound_to=None)

    def adopt(outcome: tuple[Campaign, dict[str, Any]]) -> None:
        after, settings = outcome
        if state.campaign is not before:  # a setting has changed meanwhile
            _reread(state, changes)
            return
        if after is before or before.is_replay or not (len(told := before.results_beyond_table()) or state.pending):
            state.set(**settings)
            return
        answers = {"Drop them": partial(state.set, **settings)}
        if len(told) and after.species == before.species and not after.is_replay:
            answers = {"Keep the results as they are": partial(keep, after, told), **answers}
        state.activity.ask(
            f"This changes the candidates, for which {len(told)} results were told and {len(state.pending)} points "
            "are pending. Pending points will be released.",
            answers,
        )

    state.activity.run(work, adopt)
