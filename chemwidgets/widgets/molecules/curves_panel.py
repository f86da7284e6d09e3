"""What more data would buy, and what the penalty does to the weights."""

import numpy as np
from ipywidgets import Widget

from chemwidgets.common.tables import label
from chemwidgets.widgets.kit import Axis, Chart, Finding, Plot, Table, TableView, Text, columns, sidebar
from chemwidgets.widgets.molecules.parts import amount, model_controls, rmse_label
from chemwidgets.widgets.molecules.state import MoleculeState

_WEIGHTS_DRAWN = 6


def build(state: MoleculeState) -> Widget:
    return sidebar(
        model_controls(state),
        Finding(lambda: _finding(state)),
        columns(Chart(lambda: _learning(state)), Chart(lambda: _weights(state))),
        Text(lambda: _cross_validation(state)),
        TableView(lambda: Table("Error at each penalty", state.path.table) if state.is_penalised else None),
    )


def _finding(state: MoleculeState) -> str:
    errors = state.curve["rmse"]
    if len(errors) < 2 or not errors.iloc[-2]:
        return "There are too few molecules for a learning curve."
    gain = 1 - errors.iloc[-1] / errors.iloc[-2]
    step = f"from {errors.index[-2]:,} to {errors.index[-1]:,} molecules"
    if gain < 0.03:
        return f"Going {step} gained little. Better features or another model would help more than more data."
    return f"Going {step} cut the error by {gain:.0%}, so more data should still help."


def _cross_validation(state: MoleculeState) -> str:
    _ = state.curve  # one long job at a time
    error = amount(state.cross_validation.rmse, state.data.unit)
    return (
        f"Five-fold cross-validation within the training molecules gives an RMSE of {error}. "
        "Choose between models by this figure, and keep the test molecules for the last word."
    )


def _learning(state: MoleculeState) -> Plot:
    errors = state.curve["rmse"]
    plot = Plot(
        "Learning curve", Axis("Training molecules", include=(0,)), Axis(f"Test {rmse_label(state)}", include=(0,))
    )
    return plot.line(errors.index, errors).points(errors.index, errors)


def _weights(state: MoleculeState) -> Plot | None:
    if not state.is_penalised:
        return None
    path = state.path
    weights, penalty = path.weights, path.nearest(state.penalty)
    largest = np.argsort(-weights.loc[path.best_penalty].abs().to_numpy(), kind="stable")[:_WEIGHTS_DRAWN]
    title = f"Regularisation path: {path.table['nonzero'][penalty]:,} of {weights.shape[1]:,} weights in use"
    plot = Plot(title, Axis("Penalty", log=True), label("Weight", state.data.unit))
    for colour, column in enumerate(largest):
        plot.line(path.penalties, weights.iloc[:, column], weights.columns[column], colour=colour)
    return plot.rule(x=penalty, colour="ink")
