"""The test molecules that the model gets most wrong."""

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.molecules.io.labelled import row_name
from chemwidgets.widgets.kit import Finding, Pictures, Table, TableView, sidebar
from chemwidgets.widgets.molecules.parts import Picture, amount, capitalised, model_controls
from chemwidgets.widgets.molecules.state import MoleculeState

_DRAWN = 6


def build(state: MoleculeState) -> Widget:
    return sidebar(
        model_controls(state),
        Finding(lambda: _finding(state)),
        Pictures(lambda: _worst(state)),
        TableView(lambda: Table("Test predictions, worst first", state.evaluation.table)),
    )


def _finding(state: MoleculeState) -> str:
    squares = state.evaluation.table["error"] ** 2
    count = max(len(squares) // 20, 1)
    share = squares.iloc[:count].sum() / (squares.sum() or 1)
    return (
        f"The worst {count:,} of {len(squares):,} test molecules make {share:.0%} of the squared error. "
        "Look for what they share, and for features that would see it."
    )


def _worst(state: MoleculeState) -> list[Picture]:
    unit, worst = state.data.unit, state.evaluation.table.head(_DRAWN)
    return [
        (
            f"{capitalised(row_name(worst, at))}: true {amount(true, unit)}, predicted {amount(predicted, unit)}",
            molecules.draw(smiles),
        )
        for at, (smiles, true, predicted) in enumerate(worst[["smiles", "true", "predicted"]].itertuples(index=False))
    ]
