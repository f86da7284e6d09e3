"""The TGA explorer."""

from chemwidgets.widgets.tga.explorer import TGAExplorer
from chemwidgets.widgets.tga.state import TGAState

__all__ = ["TGAExplorer", "TGAState"]
