"""The active-learning dashboard."""

from chemwidgets.widgets.adsorption.dashboard import ActiveLearningDashboard
from chemwidgets.widgets.adsorption.plan import Plan
from chemwidgets.widgets.adsorption.state import CampaignState

__all__ = ["ActiveLearningDashboard", "CampaignState", "Plan"]
