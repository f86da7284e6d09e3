"""The Python behind the dashboard."""

from contextlib import suppress

from chemwidgets import adsorption
from chemwidgets.common.errors import Cancelled, InputError
from chemwidgets.common.scripts import variable
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit.reactive import Pending


def dashboard_code(state: CampaignState) -> str:
    code, shown = adsorption.CampaignCode(state.campaign), "campaign"
    lines = [code.text]
    if state.rewound is not state.campaign:
        shown = variable("earlier", state.rewound)
        lines.append(f"earlier = campaign.rewound({state.rewound_to})")
    lines += [f"\nprint({shown})", f"next_point = {shown}.suggest()"]
    if state.rewound.has_model:
        lines += [f"predictions = {shown}.predict()", "history = campaign.history"]
    if state.replay and state.race_points:
        lines.append(
            code.comparison("race", "race", state.race_points, state.initial, seed=state.seed, kernel=state.kernel)
        )
        with suppress(Pending, Cancelled, InputError):  # then there is no figure of it either
            variable("race", state.race)
    if state.replay and state.kernel_trial:
        steps, terms = state.kernel_trial
        lines.append(code.comparison("ranking", "compare_kernels", steps, state.initial, most_terms=terms))
        with suppress(Pending, Cancelled, InputError):
            variable("ranking", state.kernel_ranking)
    return "\n".join(lines) + "\n"
