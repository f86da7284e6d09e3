"""The published protocol with every sum of kernels."""

import numpy as np
from ipywidgets import Widget

from chemwidgets.adsorption.models.published import MOST_TERMS
from chemwidgets.widgets.adsorption.race_panel import NEEDS_TRUTH
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    Axis,
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Number,
    Plot,
    Select,
    Table,
    TableView,
    sidebar,
)

_FIRST_TRIAL = (10, 2)


def build(state: CampaignState) -> Widget:
    def compared() -> bool:
        return state.replay and state.kernel_trial is not None

    invitation = "Compare the kernels to see which suits the published protocol on this table."
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state) if compared() else invitation if state.replay else NEEDS_TRUTH),
        Chart(lambda: _plot(state) if compared() else None),
        TableView(lambda: Table("Kernel ranking", state.kernel_ranking) if compared() else None),
    )


def _fields(state: CampaignState) -> list[Field]:
    if state.kernel_trial is None:
        return [
            Button("Compare the kernels", lambda: state.set(kernel_trial=_FIRST_TRIAL), True, disabled=not state.replay)
        ]
    steps, terms = state.kernel_trial
    return [
        Number(
            "Points after the start", steps, lambda value: state.set(kernel_trial=(value, terms)), 0, 200, whole=True
        ),
        Select(
            "Most terms in a sum",
            terms,
            lambda value: state.set(kernel_trial=(steps, value)),
            range(1, MOST_TERMS + 1),
            True,
        ),
        Note("Click a bar to replay the published protocol with that kernel."),
    ]


def _finding(state: CampaignState) -> str:
    ranking = state.kernel_ranking
    best, worst = ranking.iloc[0], ranking.iloc[-1]
    return (
        f"With {best['n_points']:.0f} points, {best.name} is the best of {len(ranking)} kernels, with a mean MRE of "
        f"{best['mean_mre']:.1f}%. The worst is {worst.name}, with {worst['mean_mre']:.1f}%."
    )


def _plot(state: CampaignState) -> Plot:
    errors = state.kernel_ranking["mean_mre"].iloc[::-1]
    names = errors.index.tolist()
    plot = Plot("Kernels by error", "MRE, mean of the gases (%)", Axis(categories=names), height=90 + 24 * len(names))
    return plot.bars(
        np.arange(len(names)),
        errors,
        horizontal=True,
        on_click=lambda place: state.relearn(protocol="published", kernel=names[place]),
    )
