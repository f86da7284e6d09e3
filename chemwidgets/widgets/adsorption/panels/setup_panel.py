"""What was understood of the table, how the campaign learns, and the form for a new one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.errors import listing
from chemwidgets.common.tables import annotate
from chemwidgets.widgets.adsorption import plan_form, rereading
from chemwidgets.widgets.adsorption.opening import EXAMPLE_POINTS, example_settings, settings_of
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    Button,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Number,
    Select,
    Table,
    TableView,
    reading_card,
    sidebar,
)


def build(state: CampaignState) -> Widget:
    return sidebar(
        Controls(lambda: _protocol_fields(state)),
        Finding(lambda: _understood(state)),
        Controls(lambda: rereading.series_fields(state), inline=True),
        reading_card(
            lambda: state.campaign.explain(), partial(rereading.set_role, state), partial(rereading.set_unit, state)
        ),
        Controls(lambda: plan_form.fields(state, partial(_start, state)), inline=True).add_class("cw-card"),
        TableView(lambda: _table(state)),
    )


def _table(state: CampaignState) -> Table:
    sheet = state.campaign.candidates.sheet
    unused = np.setdiff1d(np.arange(len(state.table)), sheet.rows, assume_unique=True)
    table = annotate(state.table, units=sheet.choices.units)
    if (named := f"{state.species[0]}_mole_frac") not in table and "composition" not in sheet.choices.roles:
        table = table.rename(columns={"composition": named})
    return Table(
        "Ground truth" if state.replay else "Candidates",
        table,
        muted=set(unused.tolist()),
        labels=sheet.labels,
        caption=state.campaign.data_caption,
    )


def _understood(state: CampaignState) -> list[str]:
    campaign = state.campaign
    kind = "A replay of our simulated" if state.example else "A replay of" if state.replay else "A real campaign on"
    lines = [
        f"{kind} {listing(state.species)}: {adsorption.findings.extent(campaign)}. "
        f"Uptakes are taken to be in {campaign.unit}."
    ]
    if state.initial is None:
        return [*lines, "To start from results that you have, open them together with the table, as a second file."]
    use = "starts from them" if state.protocol == "published" else "would start from them; this one chooses its own"
    return [*lines, f"The second table has {len(state.initial)} starting points. The published protocol {use}."]


def _protocol_fields(state: CampaignState) -> list[Field]:
    def set_mass(name: str, mass: float | None) -> None:
        masses = {**state.molar_masses, name: mass}
        state.revise(molar_masses={gas: value for gas, value in masses.items() if value is not None})

    protocols = {
        name: name.capitalize() for name in adsorption.PROTOCOLS if name != "published" or len(state.species) < 3
    }
    rule: Field = Number("Target error (%)", state.target, state.setter("target"), *adsorption.TARGETS)
    if state.protocol == "published":
        rule = Select(
            "Kernel", state.kernel or "rbf", lambda name: state.relearn(kernel=name), adsorption.kernel_sums()
        )
    return [
        Select("Protocol", state.protocol, lambda name: state.relearn(protocol=name), protocols),
        rule,
        Number("Seed", state.seed, lambda seed: state.relearn(seed=seed), 0, 2**31, whole=True),
        Note("A new protocol, kernel or seed starts the replay again." if state.replay else "Every result is kept."),
        Heading("Molar masses"),
        *(
            Number(
                f"{name} (g/mol)",
                adsorption.molar_mass(name, state.molar_masses),
                partial(set_mass, name),
                1,
                1e4,
                optional=True,
            )
            for name in state.species
        ),
        Heading("Simulated examples"),
        Button("Pressure and composition", partial(_open_example, state, "P-X")),
        Button("With temperature too", partial(_open_example, state, "P-X-T")),
        Button("Three gases", partial(_open_example, state, "ternary")),
    ]


def _open_example(state: CampaignState, space: Literal["P-X", "P-X-T", "ternary"]) -> None:
    _start_afresh(state, lambda: example_settings(space))


def _start_afresh(state: CampaignState, make: Callable[[], Mapping[str, Any]]) -> None:
    def confirm(settings: Mapping[str, Any]) -> None:
        adopt = partial(state.replace, {**settings, "plan": state.plan})
        if not (state.pending or state.pure) and len(state.campaign.results) <= (
            EXAMPLE_POINTS if state.example else 0
        ):
            adopt()
        else:
            state.activity.ask(
                "Replace the campaign and its results? Save your work first to keep them.", {"Replace": adopt}
            )

    state.activity.run(lambda progress: make(), confirm)


def _start(state: CampaignState) -> None:
    plan = state.plan
    _start_afresh(state, lambda: settings_of(plan.campaign()))
