"""The simulated study after each stage of the pipeline."""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.widgets.kit import ChartGrid, Controls, Field, Finding, Select, Table, TableView, sidebar, stack
from chemwidgets.widgets.nudging.parts import parameter_fields
from chemwidgets.widgets.nudging.state import NudgingState

_STAGES = {
    "correlate": ("1 Correlate", ("avg_correlation", "n_features_uncorrelated", "n_features_correlated")),
    "draw": ("2 Draw", ("n_samples", "nudge_avg", "control_unique", "control_precision")),
    "bend": ("3 Bend", ("linear",)),
    "assign": ("4 Assign", ("balance",)),
    "add_noise": ("5 Add noise", ("noise_frac",)),
    "coarsen": ("6 Coarsen", ("n_rescale", "n_layers")),
}


def build(state: NudgingState) -> Widget:
    titles = {name: title for name, (title, _) in _STAGES.items()}
    return stack(
        Controls(lambda: [Select("Stage", state.stage, state.setter("stage"), titles, buttons=True)], inline=True),
        sidebar(
            Controls(lambda: _fields(state)),
            Finding(lambda: nudging.STAGES[state.stage].__doc__),
            ChartGrid(lambda: nudging.plots.stage(state.dataset, state.stage, state.shown_feature)),
            TableView(lambda: _table(state)),
        ),
    )


def _fields(state: NudgingState) -> list[Field]:
    fields = parameter_fields(state, _STAGES[state.stage][1])
    if state.stage != "correlate":
        fields.append(Select("Feature", state.shown_feature, state.setter("feature"), state.dataset.features))
    return fields


def _table(state: NudgingState) -> Table:
    caption = state.dataset.caption
    if state.stage == "correlate":
        return Table("Correlations", state.dataset.correlation.round(3), caption=caption)
    return Table("People after this stage", state.draft.table, caption=caption.holding(f"stage = {state.stage}"))
