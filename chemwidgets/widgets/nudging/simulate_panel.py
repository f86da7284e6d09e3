"""The twelve parameters, and the study that they give."""

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets.nudging.trials.summaries import effect_by_feature
from chemwidgets.widgets.kit import (
    Axis,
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
from chemwidgets.widgets.nudging.parts import distribution, parameter_fields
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
        columns(Chart(lambda: _outcomes(state)), Chart(lambda: _effect(state))),
        Chart(lambda: correlation_plot(state.dataset.correlation)),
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
    bent = "" if state.linear else f" The cubic has moved it from the nudge strength of {state.nudge_avg:g}."
    return (
        f"The true average effect is {dataset.ate:.3g}.{bent} This study {seen}: "
        f"its 95% interval is {measured.low:.2g} to {measured.high:.2g}."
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


def _outcomes(state: NudgingState) -> Plot:
    draft = state.dataset.draft
    arms = {"Control": draft.outcome[draft.nudge == 0], "Nudged": draft.outcome[draft.nudge == 1]}
    return distribution("Outcomes by arm", "Outcome", arms)


def _effect(state: NudgingState) -> Plot | None:
    draft, name = state.dataset.draft, state.shown_feature
    if name is None:
        return None
    effects = effect_by_feature(draft.features[name], draft.treated - draft.control)
    plot = Plot(f"True effect against {name}", Axis(name, whole=name in draft.edges), "Effect", height=280)
    plot.band(effects.index, effects["low"], effects["high"], "80% of people", colour=2)
    return plot.line(effects.index, effects["mean"], "Mean", colour=2).rule(y=0)


def correlation_plot(matrix: pd.DataFrame) -> Plot:
    names, places = [name.replace("category_", "cat") for name in matrix.columns], np.arange(len(matrix))
    # Names along the bottom would run together, so a large matrix is numbered there.
    numbered = len(names) > 12
    x = Axis("Column" if numbered else "N and C are the hidden outcomes", categories=None if numbered else names)
    down = [f"{name} ({place})" for place, name in enumerate(names)] if numbered else names
    plot = Plot("Correlation matrix", x, Axis(categories=down[::-1]), height=max(300, 80 + 15 * len(names)))
    # A map ends at its outermost points, so each cell is given by both of its edges.
    edges, cells = (places[:, None] + [-0.499, 0.499]).ravel(), np.kron(matrix.to_numpy()[::-1], np.ones((2, 2)))
    return plot.map(edges, edges, cells, "Correlation", limits=(-1, 1), scheme="diverging")
