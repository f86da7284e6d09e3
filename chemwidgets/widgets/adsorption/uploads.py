"""Files that add to a campaign: results, a RASPA template, pure isotherms, and other materials."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import label, notes_of
from chemwidgets.widgets.adsorption.opening import read_uploads
from chemwidgets.widgets.adsorption.state import CampaignState

_MOST_MATERIALS = 12


def add_results(state: CampaignState, files: Sequence[File]) -> None:
    outputs, said, notes = [file for file in files if adsorption.is_raspa_output(file)], state.components, list[str]()

    def tell(campaign: Campaign, progress: Progress, **answers: Any) -> None:
        before, uploads = campaign.copy(), read_uploads([file for file in files if file not in outputs], answers)
        for upload, table in uploads:
            with upload.asking() as choices:
                campaign.tell(
                    table, skip_known=True, blanks="pending", repeats=choices.pop("repeats", "ask"), **choices
                )
        notes.clear()
        if outputs:
            table = adsorption.read_raspa(outputs, campaign.species, components=answers.get("components", said))
            campaign.tell(table, skip_known=True, repeats=answers.get("repeats", "ask"))
            notes.extend(notes_of(table))
        new = campaign.runs[campaign.runs_since(before)]
        if not len(new):
            raise InputError("Those files hold no result that the campaign does not have already.")
        counts = {
            "Results added": new.succeeded.sum(),
            "Failed runs": (~new.succeeded).sum(),
            "Earlier entries replaced": len(before.runs) + len(new) - len(campaign.runs),
            "Still pending": len(campaign.pending_rows),
        }
        notes[:0] = [f"{what}: {count}." for what, count in counts.items() if count]

    state.act(tell, lambda campaign: state.set(upload_note=" ".join(notes)))


def set_template(state: CampaignState, files: Sequence[File]) -> None:
    species = state.species

    def check(progress: Progress, components: Mapping[str, str] | None = None) -> Mapping[str, str]:
        template = adsorption.RaspaTemplate.of(files, components)
        template.check(species)
        return template.components

    state.activity.run(check, lambda components: state.set(template=tuple(files), components=components))


def set_isotherm(state: CampaignState, gas: str, files: Sequence[File]) -> None:
    """Several files are the gas's isotherms at several temperatures."""
    masses, unit = state.molar_masses, state.campaign.unit

    def read(progress: Progress, **answers: Any) -> pd.DataFrame:
        tables: list[Any] = []
        for upload, table in read_uploads(files, answers):
            with upload.asking() as choices:
                tables.append(adsorption.read_isotherm(table, gas, **choices))
        isotherm = adsorption.fit_isotherm(tables, gas=gas, unit=answers.get("unit"), molar_masses=masses)
        uptake = str(isotherm.table.columns[-1])
        return isotherm.table.rename(columns={uptake: label(uptake, isotherm.unit)})

    state.activity.run(read, lambda table: state.revise(pure={**state.pure, gas: table}, unit=unit))


def add_materials(state: CampaignState, files: Sequence[File]) -> None:
    ours, merged = state.campaign, tuple({file.name: file for file in (*state.materials, *files)}.values())
    if len(merged) > _MOST_MATERIALS:
        raise InputError(f"At most {_MOST_MATERIALS} other materials can be compared.")

    def check(progress: Progress) -> None:
        for done, file in enumerate(files):
            progress(done / len(files), f"Reading {file.name}")
            other = Campaign.load(file)
            try:
                ours.order_of(other.species)
                _ = other.scores
            except InputError as error:
                raise InputError(f"{file.name}: {error.plain}") from error

    state.activity.run(check, lambda _: state.set(materials=merged))
