"""How well trees or the physics recover a database's materials."""

import numpy as np

from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.tga.inverse.comparison import Comparison
from chemwidgets.tga.inverse.evaluation import Evaluation
from chemwidgets.tga.inverse.parameters import columns


@figure
def parity(result: Evaluation | Comparison) -> Plot:
    """Predicted against true E, with a point for each component.

    Parameters
    ----------
    result : Evaluation or Comparison
        A comparison shows both inverses.

    Returns
    -------
    Plot
        In kJ/mol.
    """
    plot = Plot("Predicted against true E", "True E (kJ/mol)", "Predicted E (kJ/mol)")
    for name, colour, evaluation in _series(result):
        true, predicted = (table[columns("E")].to_numpy() / 1000 for table in (evaluation.truth, evaluation.predicted))
        plot.points(true[true > 0], predicted[true > 0], name, colour=colour, size=5)
    return plot.rule().captioned(result.caption.adding("A missed component is drawn at 0"))


@figure
def errors(result: Evaluation | Comparison) -> Plot:
    """The share of the materials whose rebuilt curves are within each NRMSE.

    Parameters
    ----------
    result : Evaluation or Comparison
        A comparison shows both inverses.

    Returns
    -------
    Plot
        With NRMSE on a logarithmic axis.
    """
    plot = Plot("Distribution of NRMSE", Axis("NRMSE", log=True), Axis("Materials at or below (%)", limits=(0, 102)))
    for name, colour, evaluation in _series(result):
        ordered = np.sort(evaluation.nrmse)
        plot.line(np.maximum(ordered, 1e-8), np.linspace(0, 100, len(ordered) + 1)[1:], name, colour=colour)
    return plot.captioned(
        result.caption.adding("NRMSE is the RMSE of a material's rebuilt loss rates over their range")
    )


def _series(result: Evaluation | Comparison) -> list[tuple[str, int, Evaluation]]:
    if isinstance(result, Evaluation):
        return [("", 0, result)]
    return [("Trees", 1, result.evaluations["trees"]), ("Physics", 0, result.evaluations["physics"])]
