"""Every figure of the molecule lab. All but `structure` are reached from their result, as `model.plot.residuals()`."""

from chemwidgets.molecules.plots.classes import calibration as calibration
from chemwidgets.molecules.plots.classes import precision_recall as precision_recall
from chemwidgets.molecules.plots.classes import roc as roc
from chemwidgets.molecules.plots.data import bits as bits
from chemwidgets.molecules.plots.data import chemical_space as chemical_space
from chemwidgets.molecules.plots.data import spread as spread
from chemwidgets.molecules.plots.data import suggestions as suggestions
from chemwidgets.molecules.plots.errors import evaluation_residuals as evaluation_residuals
from chemwidgets.molecules.plots.errors import held_out as held_out
from chemwidgets.molecules.plots.errors import learning_curve as learning_curve
from chemwidgets.molecules.plots.errors import parity as parity
from chemwidgets.molecules.plots.errors import penalty_errors as penalty_errors
from chemwidgets.molecules.plots.errors import penalty_weights as penalty_weights
from chemwidgets.molecules.plots.errors import residuals as residuals
from chemwidgets.molecules.plots.structures import candidate as candidate
from chemwidgets.molecules.plots.structures import fragments as fragments
from chemwidgets.molecules.plots.structures import miss as miss
from chemwidgets.molecules.plots.structures import molecule as molecule
from chemwidgets.molecules.plots.structures import neighbour as neighbour
from chemwidgets.molecules.plots.structures import penalty_fragment as penalty_fragment
from chemwidgets.molecules.plots.structures import structure
from chemwidgets.molecules.plots.structures import suggested as suggested

__all__ = ["structure"]
