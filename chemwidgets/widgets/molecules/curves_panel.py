"""What more data would buy, and what the penalty does to the weights."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.plotting import Figure
from chemwidgets.molecules import amount
from chemwidgets.widgets.kit import Chart, Finding, Pictures, Plot, TableView, Text, columns, sidebar
from chemwidgets.widgets.molecules.parts import model_controls, table_of
from chemwidgets.widgets.molecules.state import MoleculeState


def build(state: MoleculeState) -> Widget:
    return sidebar(
        model_controls(state),
        Finding(lambda: _finding(state)),
        columns(Chart(lambda: state.curve.plot() if len(state.curve) > 1 else None), Chart(lambda: _weights(state))),
        Pictures(lambda: _fragments(state)),
        Text(lambda: _cross_validation(state)),
        TableView(lambda: table_of(molecules.exhibits.penalties(state.path)) if state.is_penalised else None),
    )


def _finding(state: MoleculeState) -> str:
    errors = np.log(state.curve["factor"]) if "factor" in state.curve else state.curve["rmse"]
    if len(errors) < 2 or not errors.iloc[-2]:
        return "There are too few molecules for a learning curve."
    gain = 1 - errors.iloc[-1] / errors.iloc[-2]
    step = f"from {errors.index[-2]:,} to {errors.index[-1]:,} {state.curve.counted}"
    if gain < 0.03:
        return f"Going {step} gained little. Better features or another model would help more than more data."
    return f"Going {step} cut the error by {gain:.0%}, so more data should still help."


def _cross_validation(state: MoleculeState) -> str:
    _ = state.curve  # one long job at a time
    if problem := state.cross_validation_problem:
        n_all, n_tested = (data.molecules.graphs.n_structures for data in (state.data, state.sides[1]))
        return f"Of the {n_all:,} molecules, {n_tested:,} are kept for testing. {problem}"
    result = state.cross_validation
    if isinstance(result, molecules.ClassEvaluation):
        error = f"a ROC AUC of {result.roc_auc:.3f}"
    elif result.factor:
        error = f"a typical factor of {result.factor:.1f}"
    else:
        error = f"an RMSE of {amount(result.rmse, state.data.unit)}"
    return (
        f"Five-fold cross-validation within the training molecules gives {error}. "
        "Choose between models by this figure, and keep the test molecules for the last word."
    )


def _fragments(state: MoleculeState) -> list[Figure] | None:
    if not state.is_penalised:
        return None
    path = state.path
    return [path.plot.fragment(place) for place, name in enumerate(path.largest, 1) if name in path.fragments] or None


def _weights(state: MoleculeState) -> Plot | None:
    return state.path.plot.weights(penalty=state.penalty) if state.is_penalised else None
