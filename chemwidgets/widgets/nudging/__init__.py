"""The nudging explorer."""

from chemwidgets.widgets.nudging.explorer import NudgingExplorer
from chemwidgets.widgets.nudging.state import NudgingState

__all__ = ["NudgingExplorer", "NudgingState"]
