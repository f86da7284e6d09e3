"""The trees study's trees against the fitted physics, on a generated test set and on the user's runs."""

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Note,
    Number,
    Select,
    Table,
    TableView,
    Text,
    columns,
    sidebar,
)
from chemwidgets.widgets.tga.parts import METHODS, table_of
from chemwidgets.widgets.tga.state import MOST_TESTED, MOST_TRAINING, TGAState


def build(state: TGAState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        columns(
            Chart(lambda: state.comparison.plot.parity() if state.comparing else None),
            Chart(lambda: state.comparison.plot.errors() if state.comparing else None),
        ),
        TableView(lambda: table_of(tga.tables.scores(state.comparison)) if state.comparing else None),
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
        "Trees improve with more training; the study that they follow uses millions of materials."
    )


def _own_runs(state: TGAState) -> Table | None:
    found = state.runs_by_both
    return None if isinstance(found, str) else table_of(found)
