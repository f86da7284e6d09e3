"""What stays when another table of the same gases is opened."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import numpy as np

from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import source_name
from chemwidgets.widgets.adsorption.opening import started
from chemwidgets.widgets.adsorption.state import CampaignState

_ALWAYS = ("plan", "log_axes", "batch_size")
_OF_THE_GASES = (
    *("protocol", "kernel", "seed", "target", "molar_masses"),
    *("gas", "other_gas", "temperature", "composition", "mixture", "pressure"),
    *("feed_pressure", "regeneration_pressure", "regeneration_temperature", "materials"),
)
_OF_THE_MATERIAL = ("pure", "pure_models", "template", "components")


def carried_over(state: CampaignState, settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Pure isotherms, the template and told results are a material's, so they need a sign that it is the same one."""

    def keeping(*names: str) -> dict[str, Any]:
        return {**settings, **{name: getattr(state, name) for name in (*_ALWAYS, *names)}}

    if tuple(settings["species"]) != state.species:
        return keeping()
    with suppress(InputError):  # then they do not suit the new table
        old, new = state.campaign, CampaignState(**settings).campaign
        is_corrected = not state.example and _is_same_material(old, new)
        kept = keeping(*_OF_THE_GASES, *_OF_THE_MATERIAL * is_corrected)
        kept["unit"] = new.unit if kept["pure"] else kept["unit"]
        if new.is_replay:
            start = kept["initial"] = state.initial if is_corrected and kept["initial"] is None else kept["initial"]
            campaign = CampaignState(**kept | {"results": None}).campaign
            if start is not None and campaign.protocol == "published":
                campaign.tell(start)
                return kept | {"results": campaign.settings.results}
            return kept | started(campaign)
        campaign = CampaignState(**kept).campaign
        if is_corrected and not old.is_replay:
            if len(told := old.results_beyond_table()):
                campaign.tell(told, skip_known=True)
            campaign.keep_pending(old)
        return kept | started(campaign)
    return keeping()


def _is_same_material(old: Campaign, new: Campaign) -> bool:
    """By a file's name that goes on from the other's, or by most of the uptakes being the same."""
    names = [PurePath(source_name(each.candidates.sheet.source)).stem for each in (old, new)]
    before, after = (each.candidates.sheet.measurements(old.unit).uptakes for each in (old, new))
    if len(after := after[after > 0]) and (before > 0).any():
        return bool(np.isin(after, before).mean() > 0.5)
    return all(names) and max(names, key=len).startswith(min(names, key=len))
