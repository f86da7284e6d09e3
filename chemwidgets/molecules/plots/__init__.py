"""Every figure of the molecule lab. Most are also reached from their result, as `model.plot.residuals()`."""

from chemwidgets.molecules.plots.classes import calibration, precision_recall, roc
from chemwidgets.molecules.plots.data import bits, chemical_space, spread, suggestions
from chemwidgets.molecules.plots.errors import (
    evaluation_residuals,
    held_out,
    learning_curve,
    parity,
    penalty_errors,
    penalty_weights,
    residuals,
)
from chemwidgets.molecules.plots.structures import (
    candidate,
    fragments,
    miss,
    molecule,
    neighbour,
    penalty_fragment,
    structure,
    suggested,
)

__all__ = [
    "bits",
    "calibration",
    "candidate",
    "chemical_space",
    "evaluation_residuals",
    "fragments",
    "held_out",
    "learning_curve",
    "miss",
    "molecule",
    "neighbour",
    "parity",
    "penalty_errors",
    "penalty_fragment",
    "penalty_weights",
    "precision_recall",
    "residuals",
    "roc",
    "spread",
    "structure",
    "suggested",
    "suggestions",
]
