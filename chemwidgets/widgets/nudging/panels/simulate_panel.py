"""The twelve parameters, and the study that they give."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.formatting import figures
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Heading,
    Plot,
    Select,
    Stats,
    columns,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import parameter_fields
from chemwidgets.widgets.nudging.state import NudgingState

_GROUPS = {
    "The nudge": ("nudge_avg", "control_unique", "control_precision"),
    "The study": ("n_samples", "balance", "noise_frac"),
    "The features": (
        "avg_correlation",
        "n_features_uncorrelated",
        "n_features_correlated",
        "n_rescale",
        "n_layers",
        "linear",
    ),
}


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        Stats(lambda: _stats(state)),
        Controls(lambda: _view_fields(state), inline=True),
        columns(Chart(lambda: nudging.plots.study_outcomes(state.dataset)), Chart(lambda: _effect(state))),
        Chart(lambda: nudging.plots.correlations(state.same_correlations)),
    )


def _fields(state: NudgingState) -> list[Field]:
    return [field for title, names in _GROUPS.items() for field in (Heading(title), *parameter_fields(state, names))]


def _view_fields(state: NudgingState) -> list[Field]:
    return [
        Select("Effect against", state.shown_feature, state.setter("feature"), state.dataset.features),
        Button("Draw another study", lambda: state.set(seed=state.seed + 1), help="Sliders keep the same random draw"),
    ]


def _finding(state: NudgingState) -> str:
    dataset = state.dataset
    measured = dataset.difference_in_means
    seen = "would miss it" if measured.low <= 0 <= measured.high else "would find an effect"
    bent = "" if state.linear else f" The cubic has moved it from the nudge strength of {figures(state.nudge_avg)}."
    return (
        f"The true average effect is {figures(dataset.ate)}.{bent} This study {seen}: "
        f"its 95% interval is {figures(measured.low, 2)} to {figures(measured.high, 2)}."
    )


def _stats(state: NudgingState) -> dict[str, str]:
    dataset = state.dataset
    effects = dataset.draft.treated - dataset.draft.control
    return {
        "True average effect": f"{dataset.ate:.3f}",
        "Measured": f"{dataset.difference_in_means.value:.3f}",
        "Spread of effects (sd)": f"{effects.std():.2f}",
        "Outcome raised for": f"{np.mean(effects > 0):.0%}",
    }


def _effect(state: NudgingState) -> Plot | None:
    return None if state.shown_feature is None else nudging.plots.true_effect(state.dataset, state.shown_feature)
