"""The molecule lab."""

from chemwidgets.widgets.molecules.lab import MoleculeLab
from chemwidgets.widgets.molecules.state import MoleculeState

__all__ = ["MoleculeLab", "MoleculeState"]
