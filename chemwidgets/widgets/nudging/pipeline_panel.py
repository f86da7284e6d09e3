"""The simulated study after each stage of the pipeline."""

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.widgets.kit import ChartGrid, Controls, Field, Finding, Plot, Select, Table, TableView, sidebar, stack
from chemwidgets.widgets.nudging.parts import distribution, parameter_fields
from chemwidgets.widgets.nudging.simulate_panel import correlation_plot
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
            ChartGrid(lambda: _plots(state)),
            TableView(lambda: _table(state)),
        ),
    )


def _fields(state: NudgingState) -> list[Field]:
    fields = parameter_fields(state, _STAGES[state.stage][1])
    if state.stage != "correlate":
        fields.append(Select("Feature", state.shown_feature, state.setter("feature"), state.dataset.features))
    return fields


def _plots(state: NudgingState) -> list[Plot]:
    draft, name = state.draft, state.shown_feature
    if state.stage == "correlate":
        return [correlation_plot(state.dataset.correlation)]
    if len(draft.outcome):
        arms = {"Control": draft.outcome[draft.nudge == 0], "Nudged": draft.outcome[draft.nudge == 1]}
        outcomes = distribution("Observed outcomes", "Outcome", arms)
    else:
        both = {"If left alone": draft.control, "If nudged": draft.treated}
        outcomes = distribution("Everyone's two outcomes", "Outcome", both)
    return [outcomes] if name is None else [outcomes, distribution(name, name, {name: draft.features[name]})]


def _table(state: NudgingState) -> Table:
    if state.stage == "correlate":
        return Table("Correlations", state.dataset.correlation.round(3))
    return Table("People after this stage", state.draft.table)
