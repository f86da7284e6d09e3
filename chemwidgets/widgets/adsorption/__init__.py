"""The active-learning dashboard."""

from chemwidgets.widgets.adsorption.dashboard import ActiveLearningDashboard
from chemwidgets.widgets.adsorption.state import CampaignState, Plan

__all__ = ["ActiveLearningDashboard", "CampaignState", "Plan"]
