"""The Python behind the dashboard."""

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.grids import CONDITIONS
from chemwidgets.adsorption.points import mesh
from chemwidgets.common.tables import label, split_unit, table_code, units_of
from chemwidgets.widgets.adsorption.state import CampaignState


def dashboard_code(state: CampaignState) -> str:
    campaign = state.campaign
    options: dict[str, object] = {
        "protocol": state.protocol,
        "kernel": state.kernel,
        "seed": state.seed,
        "target": state.target,
    }
    options |= {"unit": state.unit, "molar_masses": dict(state.molar_masses) or None}
    said = _said(state)
    options |= said
    keywords = "".join(f", {name}={value!r}" for name, value in options.items() if value is not None)
    maker = "Campaign.from_ground_truth" if state.replay else "Campaign"
    lines = [
        "import pandas as pd\n\nfrom chemwidgets import adsorption\n",
        _table_code(state),
        f"campaign = adsorption.{maker}(table, species={list(state.species)!r}{keywords})",
    ]
    if state.results is not None:
        lines += [
            "\n# The points so far. campaign.run() or campaign.ask() would choose its own.",
            _with_units(state.results, "results"),
        ]
    if state.results is not None or state.pending:
        lines.append(
            f"campaign = campaign.restored({'None' if state.results is None else 'results'}, {list(state.pending)!r})"
        )
    if state.rewound_to is not None and state.rewound_to < campaign.n_points:
        lines.append(f"campaign = campaign.rewound({state.rewound_to})")
    lines += ["\nprint(campaign)", "next_point = campaign.suggest()"]
    if campaign.has_model:
        lines += ["predictions = campaign.predict()", "history = campaign.history"]
    if state.replay and (state.race_points or state.kernel_trial):
        lines.append("\ninitial = None" if state.initial is None else _with_units(state.initial, "initial"))
    alike = "".join(f", {name}={value!r}" for name, value in (state.replay_options | said).items())
    if state.replay and state.race_points:
        kernel = state.kernel or "rbf"
        options_text = f"seed={state.seed}, kernel={kernel!r}, initial=initial{alike}"
        lines.append(f"race = adsorption.race(table, {state.race_points}, {options_text})")
    if state.replay and state.kernel_trial:
        steps, terms = state.kernel_trial
        lines.append(
            f"ranking = adsorption.compare_kernels(table, {steps}, most_terms={terms}, initial=initial{alike})"
        )
    return "\n".join(lines) + "\n"


def _said(state: CampaignState) -> dict[str, object]:
    """How the table is read, with the units that its headings do not show."""
    stated = {} if state.example or _is_grid(state) else units_of(state.table)
    units = {name: unit for name, unit in stated.items() if unit != split_unit(name)[1]} | dict(state.choices["units"])
    return {name: dict(value) for name, value in (state.choices | {"units": units}).items() if value}


def _is_grid(state: CampaignState) -> bool:
    points = state.campaign.candidates.points
    if not set(state.table.columns) <= set(CONDITIONS) or any(state.choices.values()):
        return False
    is_full = np.prod([float(len(levels)) for levels in state.levels]) == len(points)
    return bool(is_full and np.array_equal(mesh(*state.levels), points, equal_nan=True))


def _with_units(table: pd.DataFrame, variable: str) -> str:
    """Code for a table, with its units in the column names."""
    units = units_of(table)
    return table_code(table.rename(columns=lambda name: label(name, units.get(name))), variable)


def _table_code(state: CampaignState) -> str:
    if state.example:
        return f"table = adsorption.example({state.example!r})"
    if _is_grid(state):
        ranges = "".join(
            f"    {name}={levels.tolist()!r},\n"
            for name, levels in zip(CONDITIONS, state.levels, strict=True)
            if name in state.table
        )
        return f"table = adsorption.grid(\n{ranges})"
    return table_code(state.table, "table", state.campaign.candidates.sheet.labels)
