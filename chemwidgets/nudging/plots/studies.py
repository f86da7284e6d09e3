"""Figures of simulated studies, sweeps and power."""

import numpy as np

from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure
from chemwidgets.nudging.plots.forms import chosen_feature, distribution
from chemwidgets.nudging.simulator.parameters import PARAMETERS
from chemwidgets.nudging.simulator.simulation import Dataset
from chemwidgets.nudging.simulator.stages import Draft
from chemwidgets.nudging.simulator.sweeps import MEASURES, Sweep
from chemwidgets.nudging.trials.power import ANALYSES, PowerPlan
from chemwidgets.nudging.trials.summaries import effect_by_feature

_MOST_NAMES_ACROSS = 12


@figure
def study_outcomes(study: Dataset) -> Plot:
    """The observed outcome in each arm."""
    return _observed("Outcomes by arm", study.draft).captioned(study.caption)


def _observed(title: str, draft: Draft) -> Plot:
    arms = {"Control": draft.outcome[draft.nudge == 0], "Nudged": draft.outcome[draft.nudge == 1]}
    return distribution(title, "Outcome", arms)


@figure
def true_effect(study: Dataset, feature: str | None = None) -> Plot:
    """People's individual effects against a feature, by default the first."""
    draft, name = study.draft, chosen_feature(feature, study.features)
    effects = effect_by_feature(draft.features[name], draft.treated - draft.control)
    plot = Plot(f"True effect against {name}", Axis(name, whole=name in draft.edges), "Effect on outcome", height=280)
    plot.band(effects.index, effects["low"], effects["high"], "80% of people", colour=2)
    return plot.line(effects.index, effects["mean"], "Mean", colour=2).rule(y=0).captioned(study.caption)


@figure
def correlations(study: Dataset) -> Plot:
    """The correlations of the latent normals behind the features and the outcomes."""
    matrix = study.correlation
    names, places = [name.replace("category_", "cat") for name in matrix.columns], np.arange(len(matrix))
    # Names along the bottom would run together, so a large matrix is numbered there.
    numbered = len(names) > _MOST_NAMES_ACROSS
    x = Axis("Column" if numbered else "N and C are the hidden outcomes", categories=None if numbered else names)
    down = [f"{name} ({place})" for place, name in enumerate(names)] if numbered else names
    plot = Plot("Correlation matrix", x, Axis(categories=down[::-1]), height=max(300, 80 + 15 * len(names)))
    # A map ends at its outermost points, so each cell is given by both of its edges.
    edges, cells = (places[:, None] + [-0.499, 0.499]).ravel(), np.kron(matrix.to_numpy()[::-1], np.ones((2, 2)))
    return plot.map(edges, edges, cells, "Correlation", limits=(-1, 1), scheme="diverging").captioned(study.caption)


@figure
def stage(study: Dataset, name: str = "draw", feature: str | None = None) -> PlotGrid:
    """The outcomes and one feature as a stage of the pipeline left them."""
    draft = study.after(name)
    if len(draft.outcome):
        panels = [_observed("Observed outcomes", draft)]
    elif len(draft.control):
        both = {"If left alone": draft.control, "If nudged": draft.treated}
        panels = [distribution("Everyone's two outcomes", "Outcome", both)]
    else:
        panels = [correlations(study)]
    if draft.features:
        feature = chosen_feature(feature, list(draft.features))
        panels.append(distribution(feature, feature, {feature: draft.features[feature]}))
    return PlotGrid(f"After the stage “{name.replace('_', ' ')}”", panels, study.caption)


@figure
def sweep_bands(sweep: Sweep, measure: str = "root_pehe", *, mark: float | None = None) -> Plot:
    """One of `MEASURES` against the parameter, with a line at the value `mark`."""
    bands, parameter = sweep.bands(measure), PARAMETERS[sweep.parameter]
    x = Axis(parameter.label, log=sweep.parameter == "n_samples", whole=parameter.whole)
    plot = Plot(f"{MEASURES[measure]} against {parameter.label.lower()}", x, MEASURES[measure], height=380)
    plot.band(bands.index, bands["low"], bands["high"], "80% of studies").line(bands.index, bands["median"], "Median")
    if mark is not None:
        plot.rule(x=mark, name="As set", colour=1)
    return plot.points(bands.index, bands["median"]).captioned(sweep.caption)


@figure
def power_curves(plan: PowerPlan) -> Plot:
    """The share of simulated trials of each size that detect the effect."""
    curve = 100 * plan.curve
    plot = Plot("Power, in simulated trials", "People", Axis("Trials that detect it (%)", limits=(0, 102)), height=380)
    for colour, (name, words) in enumerate(ANALYSES.items()):
        plot.band(curve.index, curve[f"{name}_low"], curve[f"{name}_high"], colour=colour)
        plot.line(curve.index, curve[name], words, colour=colour)
    if plan.needed <= curve.index[-1]:
        plot.rule(x=plan.needed, name="Needed", colour=0)
    return plot.rule(y=100 * plan.power, name="Wanted").captioned(plan.caption.adding("Bands are 95% Wilson intervals"))
