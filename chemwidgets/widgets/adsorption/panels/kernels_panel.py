"""The published protocol with every sum of kernels."""

from functools import partial

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.widgets.adsorption.parts import table_of
from chemwidgets.widgets.adsorption.state import MOST_KERNEL_STEPS, CampaignState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Number,
    Plot,
    Select,
    TableView,
    sidebar,
)

_FIRST_TRIAL = (10, 2)


def build(state: CampaignState) -> Widget:
    def compared() -> bool:
        return state.kernel_trial is not None

    invitation = "Compare the kernels to see which suits the published protocol on this table."
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state) if compared() else invitation),
        Chart(lambda: _plot(state) if compared() else None),
        TableView(lambda: table_of(adsorption.tables.kernels(state.kernel_ranking)) if compared() else None),
    )


def _fields(state: CampaignState) -> list[Field]:
    if state.kernel_trial is None:
        return [Button("Compare the kernels", lambda: state.set(kernel_trial=_FIRST_TRIAL), True)]
    steps, terms = state.kernel_trial
    return [
        Number(
            "Points after the start",
            steps,
            lambda value: state.set(kernel_trial=(value, terms)),
            0,
            MOST_KERNEL_STEPS,
            whole=True,
        ),
        Select(
            "Most terms in a sum",
            terms,
            lambda value: state.set(kernel_trial=(steps, value)),
            range(1, adsorption.MOST_TERMS + 1),
            True,
        ),
        Note("Click a bar to replay the published protocol with that kernel."),
    ]


def _finding(state: CampaignState) -> str:
    return adsorption.findings.kernels(state.kernel_ranking)


def _plot(state: CampaignState) -> Plot:
    plot = adsorption.plots.kernels(state.kernel_ranking)
    return plot.clickable("kernels", partial(_replay_with, state))


def _replay_with(state: CampaignState, kernel: str) -> None:
    restart, campaign = partial(state.relearn, protocol="published", kernel=kernel), state.campaign
    if campaign.n_points <= campaign.n_starting:
        restart()
    else:
        question = f"Start the replay again with the kernel {kernel}? Its {campaign.n_points} points will be dropped."
        state.activity.ask(question, {"Start again": restart})
