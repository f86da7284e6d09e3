"""The source's trees against the fitted physics, on a generated test set and on the user's runs."""

import numpy as np
from ipywidgets import Widget

from chemwidgets.tga.inverse.parameters import columns as numbered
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
    Text,
    columns,
    sidebar,
)
from chemwidgets.widgets.tga.parts import METHODS
from chemwidgets.widgets.tga.state import MOST_TESTED, MOST_TRAINING, TGAState

_COLOURS = {"trees": 1, "physics": 0}
_SCORES = {
    "inverse": "inverse",
    "n_components": "components",
    "count_right": "count right",
    "r2_E": "R² of E",
    "r2_ln_A": "R² of ln A",
    "r2_Y": "R² of Y",
    "nrmse_95": "NRMSE, 95th percentile",
}


def build(state: TGAState) -> Widget:
    def scores() -> Table:
        return Table("Scores", state.comparison.scores[list(_SCORES)].rename(columns=_SCORES), digits=3)

    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        columns(
            Chart(lambda: _parity(state) if state.comparing else None),
            Chart(lambda: _errors(state) if state.comparing else None),
        ),
        TableView(lambda: scores() if state.comparing else None),
        Text(lambda: found if state.comparing and isinstance(found := state.runs_by_both, str) else None),
        TableView(lambda: _own_runs(state) if state.comparing else None),
    )


def _fields(state: TGAState) -> list[Field]:
    return [
        Number("Training materials", state.training, state.setter("training"), 20, MOST_TRAINING, whole=True),
        Number("Test materials", state.tested, state.setter("tested"), 5, MOST_TESTED, whole=True),
        Note("So many of each: with 1, 2 and 3 components."),
        Number("Noise (% of peak)", state.noise, state.setter("noise"), 0, 20),
        Select("Curves made by", state.database_method, state.setter("database_method"), METHODS, buttons=True),
        Number("Seed", state.seed, state.setter("seed"), 0, 2**31, whole=True),
        Button("Train and compare", lambda: state.set(comparing=True), primary=True, disabled=state.comparing),
    ]


def _finding(state: TGAState) -> str:
    if not state.comparing:
        return (
            "Extremely randomised trees can learn kinetics from a database of simulated curves. Press Train and "
            "compare to set them against fitting the physics, on materials that neither has seen."
        )
    scores = state.comparison.scores.set_index(["inverse", "n_components"])
    right, r2 = scores["count_right"].groupby("inverse").mean(), scores["r2_E"].xs(3, level=1)
    return (
        f"The physics gets the count right for {right['physics']:.0%} of the materials, and the trees for "
        f"{right['trees']:.0%}. With three components, R² of E is {r2['physics']:.2f} against {r2['trees']:.2f}. "
        "Trees improve with more training; the source uses millions of materials."
    )


def _parity(state: TGAState) -> Plot:
    plot = Plot("Predicted against true E", "True E (kJ/mol)", "Predicted E (kJ/mol); 0 if missed")
    for name, colour in _COLOURS.items():
        evaluation = state.comparison.evaluations[name]
        true, predicted = (table[numbered("E")].to_numpy() / 1000 for table in (evaluation.truth, evaluation.predicted))
        plot.points(true[true > 0], predicted[true > 0], name.capitalize(), colour=colour, size=5)
    return plot.rule()


def _errors(state: TGAState) -> Plot:
    plot = Plot("Distribution of NRMSE", Axis("NRMSE", log=True), Axis("Materials at or below (%)", limits=(0, 102)))
    for name, colour in _COLOURS.items():
        errors = np.sort(state.comparison.evaluations[name].nrmse)
        plot.line(np.maximum(errors, 1e-8), np.linspace(0, 100, len(errors) + 1)[1:], name.capitalize(), colour=colour)
    return plot


def _own_runs(state: TGAState) -> Table | None:
    found = state.runs_by_both
    return None if isinstance(found, str) else Table("Your runs, as first-order components (E in J/mol)", found.T)
