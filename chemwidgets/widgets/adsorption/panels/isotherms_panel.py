"""Isotherms with their bands, against the results and any truth."""

from collections.abc import Callable

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.files import File
from chemwidgets.common.plotting import PlotGrid
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import ChartGrid, Checkbox, Download, Field, Finding, sidebar


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: [*fields(state), _download(state)]),
        Finding(lambda: _finding(state)),
        ChartGrid(parts.with_model(state, _isotherms)),
    )


def fields(state: CampaignState) -> list[Field]:
    return [
        *parts.composition_sliders(state),
        *parts.temperature_slider(state),
        Checkbox("Logarithmic axes", state.log_axes, state.setter("log_axes")),
    ]


def _download(state: CampaignState) -> Field:
    def make() -> Callable[[Progress], File]:
        campaign = state.shown.copy()

        def write(progress: Progress) -> File:
            return parts.table_of(adsorption.tables.predictions(campaign)).file("csv")(progress)

        return write

    return Download("Download all predictions", make, disabled=not state.campaign.has_model)


def _finding(state: CampaignState) -> list[str]:
    campaign, findings = state.shown, adsorption.findings
    if not campaign.has_model:
        return parts.standing(state)
    return [
        *parts.standing(state),
        *findings.steps(campaign, **state.section),
        *findings.gap(campaign, **state.section),
    ]


def _isotherms(state: CampaignState) -> PlotGrid:
    return adsorption.plots.isotherms(state.shown, **state.section, log=state.log_axes)
