"""The test molecules that the model gets most wrong."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.plotting import Figure
from chemwidgets.widgets.kit import Finding, Pictures, TableView, sidebar
from chemwidgets.widgets.molecules.parts import model_controls, table_of
from chemwidgets.widgets.molecules.state import MoleculeState

_DRAWN = 6


def build(state: MoleculeState) -> Widget:
    return sidebar(
        model_controls(state),
        Finding(lambda: _finding(state)),
        Pictures(lambda: _worst(state)),
        TableView(lambda: table_of(molecules.exhibits.misses(state.evaluation))),
    )


def _finding(state: MoleculeState) -> str:
    squares = np.sort(state.evaluation.misses)[::-1] ** 2
    count = max(len(squares) // 20, 1)
    share = squares[:count].sum() / (squares.sum() or 1)
    worst = molecules.counted(count, f"of {len(squares):,} predictions makes", f"of {len(squares):,} predictions make")
    return (
        f"The worst {worst} {share:.0%} of the squared error. "
        "Look for what the misses share, and for features that would see it."
    )


def _worst(state: MoleculeState) -> list[Figure]:
    """Each structure is drawn once, for its worst miss."""
    evaluation = state.evaluation
    parents = evaluation.test.molecules.parents[np.argsort(-evaluation.misses, kind="stable")]
    places = np.sort(np.unique(parents, return_index=True)[1])[:_DRAWN]
    return [evaluation.plot.miss(place + 1) for place in places.tolist()]
