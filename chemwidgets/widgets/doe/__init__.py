"""The design-of-experiments workbench."""

from chemwidgets.widgets.doe.forms import PlanForm, Recipe
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.doe.workbench import DoEWorkbench

__all__ = ["DoEState", "DoEWorkbench", "PlanForm", "Recipe"]
