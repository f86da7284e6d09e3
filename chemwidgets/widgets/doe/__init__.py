"""The design-of-experiments workbench."""

from chemwidgets.widgets.doe.state import DoEState, Recipe
from chemwidgets.widgets.doe.workbench import DoEWorkbench

__all__ = ["DoEState", "DoEWorkbench", "Recipe"]
