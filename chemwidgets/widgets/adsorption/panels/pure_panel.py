"""Each gas's own isotherm, from which the mixture's model starts."""

from functools import partial

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.errors import listing
from chemwidgets.widgets.adsorption import parts, uploads
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    Button,
    ChartGrid,
    Checkbox,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Select,
    TableView,
    Upload,
    sidebar,
)

_MODELS = {"": "The best"} | {name: f"{name[0].upper()}{name[1:]}" for name in adsorption.ISOTHERM_MODELS}


def build(state: CampaignState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        ChartGrid(lambda: adsorption.plots.pure(state.campaign, log=state.log_axes) if state.pure else None),
        TableView(lambda: parts.table_of(adsorption.tables.pure_fits(state.campaign)) if state.pure else None),
    )


def _finding(state: CampaignState) -> list[str]:
    if not state.pure:
        return [
            "Give each gas's pure isotherm, and the mixture is predicted before any simulation.",
            "The model then starts from ideal adsorbed solution theory, and simulations go to what that gets wrong.",
        ]
    missing = [gas for gas in state.species if gas not in state.pure]
    if state.protocol == "published":
        use = "The published protocol does not use pure isotherms."
    elif missing:
        use = f"With no isotherm of {listing(missing)}, the mixture's results have to supply that."
    else:
        use = "The model starts from the ideal solution of these isotherms."
    return [use, *(line for each in state.campaign.pure.values() for line in (each.verdict, *each.notes))]


def _fields(state: CampaignState) -> list[Field]:
    def choose(gas: str, model: str) -> None:
        state.revise(pure_models={name: each for name, each in {**state.pure_models, gas: model}.items() if each})

    def remove(gas: str) -> None:
        state.pure = {name: table for name, table in state.pure.items() if name != gas}
        choose(gas, "")

    fields: list[Field] = []
    for gas in state.species:
        fields += [Heading(gas), Upload(f"Open an isotherm of {gas}", partial(uploads.set_isotherm, state, gas), True)]
        if gas in state.pure:
            fields += [
                Select(f"Model for {gas}", state.pure_models.get(gas, ""), partial(choose, gas), _MODELS),
                Button(f"Remove the isotherm of {gas}", partial(remove, gas)),
            ]
    return [
        *fields,
        Note("An AIF file, or a table of pressure and uptake. For several temperatures, choose their files together."),
        Checkbox("Logarithmic axes", state.log_axes, state.setter("log_axes")),
    ]
