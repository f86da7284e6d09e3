"""Figures that check the runs, and whether what a model misses looks like noise."""

import numpy as np

from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.doe.plots.parts import add_excluded, add_runs
from chemwidgets.doe.regression import diagnostics
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.selection.lenth import lenth
from chemwidgets.doe.studies.coded_runs import Study

_MOST_LABELS = 8


@figure
def replicates(source: Model | Study) -> Plot:
    """Draw the response at each distinct setting, where replicates show the noise.

    Parameters
    ----------
    source : Model or Study
        As `fit` or `study` gives.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.replicates()
    <Plot 'Replicate plot'>
    """
    runs = source.study if isinstance(source, Model) else source
    repeated = np.bincount(runs.groups)[runs.groups] > 1
    plot = Plot("Replicate plot", Axis("Distinct setting", whole=True), runs.label, height=360)
    plot.key("Run once", 0).key("Replicates", 1)
    return add_runs(plot, runs, runs.groups + 1, runs.observed, repeated.astype(int).tolist()).captioned(runs.caption)


@figure
def run_order(source: Model | Study) -> Plot:
    """Draw the response in the order that the runs were made. A slope suggests a drift.

    Parameters
    ----------
    source : Model or Study
        As `fit` or `study` gives. Without a column for the run order, the rows' order is used.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.run_order()
    <Plot 'Run-order plot'>
    """
    runs = source.study if isinstance(source, Model) else source
    name, order = runs.run_order or ("Row (no column gives the run order)", runs.row_names.numbers.astype(float))
    by_time, rows = np.argsort(order[runs.rows]), runs.excluded
    plot = Plot("Run-order plot", Axis(name, whole=True), runs.label, height=360)
    plot.line(order[runs.rows][by_time], runs.observed[by_time], colour="muted", width=1)
    add_runs(plot, runs, order[runs.rows], runs.observed)
    return add_excluded(plot, runs, order[rows], runs.outcome.values[rows]).captioned(runs.caption)


@figure
def residuals(model: Model) -> Plot:
    """Draw the residuals against the predictions. A funnel calls for a transform, and a curve for more terms.

    Parameters
    ----------
    model : Model
        As `fit` gives.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.residuals()
    <Plot 'Residuals against predicted'>
    """
    runs, excluded = model.study, model.excluded_figures
    plot = Plot("Residuals against predicted", f"Predicted {runs.label}", f"Residual of {model.residual_scale}").rule(
        y=0
    )
    add_runs(plot, runs, model.fitted, model.residuals)
    return add_excluded(plot, runs, excluded["predicted"], excluded["residual"]).captioned(model.caption)


@figure
def normal(model: Model) -> Plot:
    """Draw the normal plot of the studentised residuals. An outlier lies far from the line.

    Parameters
    ----------
    model : Model
        As `fit` gives.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.normal()
    <Plot 'Normal plot of residuals'>
    """
    values = model.studentised_residuals
    plot = Plot("Normal plot of residuals", "Normal score", "Studentised residual").rule(name="Normal noise")
    return add_runs(plot, model.study, diagnostics.normal_scores(values), values).captioned(model.caption)


@figure
def left_out(model: Model) -> Plot:
    """Draw each run's response less its prediction from the other runs.

    Parameters
    ----------
    model : Model
        As `fit` gives.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.left_out()
    <Plot 'Leave-one-out errors'>
    """
    runs, numbers = model.study, model.study.row_names.numbers
    plot = Plot("Leave-one-out errors", Axis("Row left out", whole=True), f"Error in {model.residual_scale}").rule(y=0)
    add_runs(plot, runs, numbers[runs.rows], model.left_out_errors)
    add_excluded(plot, runs, numbers[runs.excluded], model.excluded_figures["residual"])
    return plot.captioned(model.caption.adding("Errors are observed less predicted"))


@figure
def box_cox(model: Model) -> Plot:
    """Draw the likelihood of each power of the response. Powers above the limit suit the runs.

    Parameters
    ----------
    model : Model
        Of a measured response whose values are all above 0.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "impurity").plot.box_cox().title.split(".")[0]
    'Box-Cox plot'
    """
    curve = diagnostics.box_cox(model)
    plot = Plot(f"Box-Cox plot. {curve.advice}", "Power λ (1 is no transform, 0 the log)", "Relative log-likelihood")
    plot.line(curve.powers, curve.log_likelihood).rule(y=curve.threshold, name="95% limit").rule(x=1)
    return plot.captioned(model.study.caption)


@figure
def half_normal(model: Model) -> Plot:
    """Draw the effects against Lenth's margins. Active ones lie to the right of the line of noise.

    Parameters
    ----------
    model : Model
        With no mixture, of runs that give at least seven effects.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.half_normal().title.split(".")[0]
    'Half-normal plot'
    """
    found = lenth(model)
    effects, scores = found.effects["effect"].to_numpy(), found.effects["score"].to_numpy()
    sizes, top = np.abs(effects), scores.max()
    names, active = [model.study.pretty(name) for name in found.effects.index], min(len(found.active), _MOST_LABELS)
    x = Axis(f"Size of effect on {model.modelled}", include=(0, 1.25 * sizes.max()))
    plot = Plot(f"Half-normal plot. {found.summary}", x, Axis("Half-normal score", include=(top + 0.2,)), height=400)
    plot.line([0, found.pseudo_standard_error * top], [0, top], "Noise alone", colour="muted", width=1)
    plot.rule(x=found.margin, name="Margin", colour=1)
    plot.rule(x=found.simultaneous_margin, name="Simultaneous margin", colour=5)
    plot.points(sizes, scores, tips=[f"{name}: {figures(size, 4)}" for name, size in zip(names, effects, strict=True)])
    beside = sizes + np.array([len(name) + 3 for name in names]) * sizes.max() / 130
    return plot.text(beside[:active], scores[:active], names[:active]).captioned(model.caption)
