"""Files that are given to Open data, and look meant for another control."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import InputError, NeedsChoice, collect_remarks
from chemwidgets.common.files import File
from chemwidgets.common.saved_work import looks_like_work
from chemwidgets.widgets.adsorption import uploads
from chemwidgets.widgets.adsorption.state import CampaignState

_LARGEST_SHEET = 2**20  # bytes; a larger table is no batch of results
_RESULTS, _STRAY_SHEET = "results", "stray sheet"


def open_or_redirect(state: CampaignState, files: Sequence[File], open_anew: Callable[[Sequence[File]], None]) -> None:
    campaign, name, is_example = state.campaign, files[0].name, state.example is not None

    def offer(kind: str | None) -> None:
        anew = {"Open as new data": partial(open_anew, files)}
        if kind is None:
            open_anew(files)
        elif kind == _RESULTS:
            add = {"Add the results": partial(uploads.add_results, state, files)}
            state.activity.ask(f"{name} looks like results for this campaign.", add | anew)
        elif kind == _STRAY_SHEET:
            state.activity.ask(f"{name} is a batch of a campaign that is not open. Use Open work for that first.", anew)
        elif gas := next((gas for gas in campaign.species if kind == f"pure {gas}"), None):
            add = {f"Use it for pure {gas}": partial(uploads.set_isotherm, state, gas, files)}
            state.activity.ask(f"{name} looks like the pure isotherm of one of this campaign's gases.", add | anew)

    if any(map(looks_like_work, files)):
        open_anew(files)
    elif any(file.name.lower() in ("simulation.input", "simulation.json") for file in files):
        uploads.set_template(state, files)
    elif any(map(adsorption.is_raspa_output, files)) and not campaign.is_replay:
        uploads.add_results(state, files)
    elif len(files[0].content) > _LARGEST_SHEET:
        open_anew(files)
    else:
        state.activity.run(lambda progress: _kind(campaign, files[0], is_example), offer)


def _kind(campaign: Campaign, file: File, is_example: bool) -> str | None:
    with collect_remarks(), suppress(InputError):
        table = adsorption.open_table(file)
        if adsorption.POINT_ID in table:
            return _STRAY_SHEET if campaign.is_replay else _RESULTS
        if not campaign.is_replay and _holds_results(campaign, file):
            return _RESULTS
        if len(campaign.species) > 1 and not is_example:
            named = adsorption.fit_isotherm(table, unit="mol/kg").gas
            return next((f"pure {gas}" for gas in campaign.species if adsorption.is_same_gas(gas, named)), None)
    return None


def _holds_results(campaign: Campaign, file: File) -> bool:
    """Whether a table has uptakes of the campaign's gases, and is not a new version of its own table."""
    told = campaign.copy()
    try:
        told.tell(file, blanks="pending")
        n_rows = len(told.points_of(file))
    except NeedsChoice:
        return bool(campaign.pending_rows)
    except InputError:
        return False
    answers = len(told.pending_rows) < len(campaign.pending_rows)
    is_short = n_rows < 0.8 * len(campaign.candidates)
    return bool(np.any(told.runs_since(campaign))) and (answers or is_short)
