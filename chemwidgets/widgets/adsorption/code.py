"""The Python behind the dashboard."""

from contextlib import suppress
from functools import partial

from chemwidgets import adsorption
from chemwidgets.common.errors import Cancelled, InputError
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.scripts import literal, needed_file, variable
from chemwidgets.widgets.adsorption.state import THIS_MATERIAL, CampaignState
from chemwidgets.widgets.kit.reactive import Pending


def _swing_code(state: CampaignState, shown: str) -> list[str]:
    try:
        merits = variable("merits", state.swing)
    except (Pending, Cancelled, InputError):  # then there is no figure of it either
        return []
    options = ", ".join(f"{name}={literal(value)}" for name, value in state.swing_options.items() if value is not None)
    if not state.materials:
        return [f"{merits} = adsorption.swing({shown}, {options})"]
    others = "".join(
        f", {name!r}: adsorption.Campaign.load({needed_file(f'material_{place}.json', partial(_content, file))})"
        for place, (name, file) in enumerate(zip(state.other_materials, state.materials, strict=True), 1)
    )
    return [f"{merits} = adsorption.compare_materials({{{THIS_MATERIAL!r}: {shown}{others}}}, {options})"]


def _content(file: File, progress: Progress) -> bytes:
    return file.content


def dashboard_code(state: CampaignState) -> str:
    code, shown = adsorption.CampaignCode(state.campaign), "campaign"
    lines = [code.text]
    if state.rewound is not state.campaign:
        shown = variable("earlier", state.rewound)
        lines.append(f"earlier = campaign.rewound({state.rewound_to})")
    lines += [f"\nprint({shown})", f"next_point = {shown}.suggest()"]
    if state.rewound.has_model:
        lines += [f"predictions = {shown}.predict()", "history = campaign.history"]
        lines += _swing_code(state, shown)
    if state.replay and state.race_points:
        lines.append(
            code.comparison("race", "race", state.race_points, state.initial, seed=state.seed, kernel=state.kernel)
        )
        with suppress(Pending, Cancelled, InputError):  # then there is no figure of it either
            variable("race", state.race)
    if state.replay and state.kernel_trial and len(state.species) <= 2:
        steps, terms = state.kernel_trial
        lines.append(code.comparison("ranking", "compare_kernels", steps, state.initial, most_terms=terms))
        with suppress(Pending, Cancelled, InputError):
            variable("ranking", state.kernel_ranking)
    return "\n".join(lines) + "\n"
