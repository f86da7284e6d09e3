"""Figures of simulated studies, sweeps and power."""

from dataclasses import replace

import numpy as np

from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure
from chemwidgets.nudging.plots.forms import chosen_feature, distribution
from chemwidgets.nudging.simulator.parameters import PARAMETERS, settings_text
from chemwidgets.nudging.simulator.simulation import Dataset
from chemwidgets.nudging.simulator.stages import Draft
from chemwidgets.nudging.simulator.sweeps import MEASURES, Sweep
from chemwidgets.nudging.trials.power import ANALYSES, PowerPlan
from chemwidgets.nudging.trials.summaries import effect_by_feature

_MOST_NAMES_ACROSS = 12
_SET_THE_MATRIX = ("n_features_uncorrelated", "n_features_correlated", "avg_correlation")


@figure
def study_outcomes(study: Dataset) -> Plot:
    """A histogram of the observed outcome in each arm of a simulated study.

    Parameters
    ----------
    study : Dataset
        From `generate_datasets`, on which this figure is `plot.outcomes`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.generate_datasets(1)[0].plot.outcomes()
    <Plot 'Outcomes by arm'>
    """
    return _observed("Outcomes by arm", study.draft).captioned(study.caption)


def _observed(title: str, draft: Draft) -> Plot:
    arms = {"Control": draft.outcome[draft.nudge == 0], "Nudged": draft.outcome[draft.nudge == 1]}
    return distribution(title, "Outcome", arms)


@figure
def true_effect(study: Dataset, feature: str | None = None) -> Plot:
    """People's true individual effects against a feature: their mean, and a band around 80% of them.

    Parameters
    ----------
    study : Dataset
        From `generate_datasets`.
    feature : str, optional
        None takes the first.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.generate_datasets(1)[0].plot.true_effect("age")
    <Plot 'True effect against age'>
    """
    draft, name = study.draft, chosen_feature(feature, study.features)
    effects = effect_by_feature(draft.features[name], draft.treated - draft.control)
    plot = Plot(f"True effect against {name}", Axis(name, whole=name in draft.edges), "Effect on outcome", height=280)
    plot.band(effects.index, effects["low"], effects["high"], "80% of people", colour=2)
    return plot.line(effects.index, effects["mean"], "Mean", colour=2).rule(y=0).captioned(study.caption)


@figure
def correlations(study: Dataset) -> Plot:
    """The correlations of the normal variables behind a simulated study's features and outcomes.

    Parameters
    ----------
    study : Dataset
        From `generate_datasets`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.generate_datasets(1)[0].plot.correlations()
    <Plot 'Correlation matrix'>
    """
    matrix = study.correlation
    names, places = [name.replace("category_", "cat") for name in matrix.columns], np.arange(len(matrix))
    # Names along the bottom would run together, so a large matrix is numbered there.
    numbered = len(names) > _MOST_NAMES_ACROSS
    x = Axis("Column" if numbered else "N and C are the hidden outcomes", categories=None if numbered else names)
    down = [f"{name} ({place})" for place, name in enumerate(names)] if numbered else names
    plot = Plot("Correlation matrix", x, Axis(categories=down[::-1]), height=max(300, 80 + 15 * len(names)))
    # A map ends at its outermost points, so each cell is given by both of its edges.
    edges, cells = (places[:, None] + [-0.499, 0.499]).ravel(), np.kron(matrix.to_numpy()[::-1], np.ones((2, 2)))
    plot.map(edges, edges, cells, "Correlation", limits=(-1, 1), scheme="diverging")
    settings = {name: value for name, value in study.parameters.items() if name in _SET_THE_MATRIX}
    return plot.captioned(replace(study.caption, details=(settings_text(settings),)))


@figure
def stage(study: Dataset, name: str = "draw", feature: str | None = None) -> PlotGrid:
    """The outcomes and one feature, as a stage of the simulator left them.

    Parameters
    ----------
    study : Dataset
        From `generate_datasets`.
    name : {"correlate", "draw", "bend", "assign", "add_noise", "coarsen"}
        The stage.
    feature : str, optional
        None takes the first.

    Returns
    -------
    PlotGrid
        The panels as one figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.generate_datasets(1)[0].plot.stage("assign").title
    'After the stage “assign”'
    """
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
    """One measure against the swept parameter: its median, and a band around 80% of the studies.

    Parameters
    ----------
    sweep : Sweep
        From `sweep`, on which this figure is `plot.bands`.
    measure : str
        As for `Sweep.bands`.
    mark : float, optional
        A value of the parameter at which to draw a line. None draws none.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.sweep("n_samples", [100], repeats=1, learner="ridge").plot.bands("std_error")
    <Plot 'Standard error against people'>
    """
    bands, parameter = sweep.bands(measure), PARAMETERS[sweep.parameter]
    x = Axis(parameter.label, log=sweep.parameter == "n_samples", whole=parameter.whole)
    plot = Plot(f"{MEASURES[measure]} against {parameter.label.lower()}", x, MEASURES[measure], height=380)
    plot.band(bands.index, bands["low"], bands["high"], "80% of studies").line(bands.index, bands["median"], "Median")
    if mark is not None:
        plot.rule(x=mark, name="As set", colour=1)
    return plot.points(bands.index, bands["median"]).captioned(sweep.caption)


@figure
def power_curves(plan: PowerPlan) -> Plot:
    """The share of simulated trials of each size that detect the effect, with and without adjustment.

    Parameters
    ----------
    plan : PowerPlan
        From `plan_power`, on which this figure is `plot.curves`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.plan_power(nudge_avg=0.3, linear=True, sizes=[200], repeats=10).plot.curves()
    <Plot 'Power, in simulated trials'>
    """
    curve = 100 * plan.curve
    plot = Plot("Power, in simulated trials", "People", Axis("Trials that detect it (%)", limits=(0, 102)), height=380)
    for colour, (name, words) in enumerate(ANALYSES.items()):
        plot.band(curve.index, curve[f"{name}_low"], curve[f"{name}_high"], colour=colour)
        plot.line(curve.index, curve[name], words, colour=colour)
    if plan.needed <= curve.index[-1]:
        plot.rule(x=plan.needed, name="Needed", colour=0)
    return plot.rule(y=100 * plan.power, name="Wanted").captioned(plan.caption.adding("Bands are 95% Wilson intervals"))
