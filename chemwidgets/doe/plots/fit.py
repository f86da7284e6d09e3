"""Figures of a fit as a whole, and of the search for one."""

import numpy as np

from chemwidgets.common.formatting import figures, p_value
from chemwidgets.common.plotting import Axis, Colour, Plot, figure
from chemwidgets.doe.plots.parts import add_excluded, add_runs
from chemwidgets.doe.regression.effects import term_effects
from chemwidgets.doe.regression.linear_model import SIGNIFICANCE
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.verdicts import beyond, q2_name
from chemwidgets.doe.selection.tuning import Tuning

_LOWEST_Q2_SHOWN = -0.5
_MOST_ROWS = 30


@figure
def coefficients(model: Model, *, unused: bool = False) -> Plot:
    """Draw the coded coefficients, with their 95% intervals.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    unused : bool
        Whether to show too what each other second-order term would get if it were added. Past 30 rows, such a
        term shows only its largest coefficient.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.coefficients()
    <Plot 'Coefficients, with 95% intervals'>
    """
    effects = term_effects(model)[::-1]
    shown = effects["in_model"] | unused
    if shown.sum() > _MOST_ROWS:
        size = effects["estimate"].abs().fillna(0)
        shown &= effects["in_model"] | effects.index.isin(size.groupby(effects["term"]).idxmax())
    effects = effects[shown]
    names, terms = [model.study.pretty(name) for name in effects.index], effects["term"].tolist()
    estimates, p_values, low, high = (effects[name].to_numpy() for name in ("estimate", "p_value", "low", "high"))
    colours: list[Colour] = [
        "muted" if not used else 0 if p < SIGNIFICANCE else 1
        for used, p in zip(effects["in_model"], p_values, strict=True)
    ]
    tips = [
        f"{name}: {figures(estimate, 4)}" + (" if added" if colour == "muted" else f"\n{p_value(p)}")
        for name, estimate, p, colour in zip(names, estimates, p_values, colours, strict=True)
    ]
    rows, height = np.arange(len(names)), max(320, 20 * len(names) + 60)
    x_label = f"Coded coefficient for {model.modelled}"
    plot = Plot("Coefficients, with 95% intervals", x_label, Axis(categories=names), height=height)
    plot.key("Significant", 0, "fill").key("Not significant", 1, "fill")
    if "muted" in colours:
        plot.key("Not in the model", "muted", "fill")
    plot.bars(rows, estimates, colour=colours, horizontal=True, tips=tips).tagged("terms", terms)
    plot.error_bars(rows, low, high, horizontal=True)
    # A bar near zero is too thin to see, so each ends in a dot.
    plot.points(estimates, rows, colour=colours, size=7, tips=tips).tagged("terms", terms)
    return plot.captioned(model.caption.adding(model.space.coding))


@figure
def observed(model: Model) -> Plot:
    """Draw each run's response against its prediction, in the response's own unit.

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
    >>> doe.fit(doe.example(), "yield").plot.observed()
    <Plot 'Observed against predicted'>
    """
    runs, excluded = model.study, model.excluded_figures
    plot = Plot("Observed against predicted", f"Predicted {runs.label}", f"Observed {runs.label}", height=320)
    add_runs(plot.rule(name="Perfect fit"), runs, model.fitted, runs.observed)
    return add_excluded(plot, runs, excluded["predicted"], excluded["observed"]).captioned(model.caption)


@figure
def summary(model: Model) -> Plot:
    """Draw R², Q², model validity and reproducibility, beside the least that is acceptable.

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
    >>> doe.fit(doe.example(), "yield").plot.summary()
    <Plot 'Summary of fit'>
    """
    names = ["Reproducibility", "Model validity", q2_name(model), "R²"]
    values = np.array([model.reproducibility, model.validity, model.expected_q2, model.net_r2])
    texts = ["n/a" if np.isnan(value) else f"{value:.2f}" for value in values]
    x_label = f"Score (1 is best{f'; R² and Q²{beyond(model)}' if beyond(model) else ''})"
    plot = Plot("Summary of fit", Axis(x_label, limits=(-0.25, 1.3)), Axis(categories=names), height=320)
    tips = [f"{name}: {figures(value)}" for name, value in zip(names, values, strict=True)]
    plot.bars(np.arange(4), np.maximum(values, -0.25), colour=[3, 1, 4, 2], horizontal=True, tips=tips)
    least = model.usable_score
    x, y = [0.5, 0.5, np.nan, 0.25, 0.25, np.nan, least, least], [-0.5, 0.5, 0, 0.5, 1.5, 0, 1.5, 3.5]
    plot.line(x, y, "Least acceptable", colour="ink", width=1, dashed=True)
    clear_of_line = np.fmax(values, [0.5, 0.25, 0.5, 0.5])
    return plot.text(clear_of_line + 0.19, np.arange(4), texts).captioned(model.caption)


@figure
def tuning_path(tuning: Tuning, in_use: Model | None = None) -> Plot:
    """Draw R² and Q² as terms are dropped, with the best model marked.

    Parameters
    ----------
    tuning : Tuning
        As `autotune` gives.
    in_use : Model, optional
        Another model to mark.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.autotune(doe.fit(doe.example(), "yield", terms="saturated")).plot.path()
    <Plot 'Autotune path'>
    """
    path, best = tuning.path, tuning.best
    tips = [
        (f"Without {best.study.pretty(str(step.dropped))}" if step.dropped else "Every term")
        + f"\nR² {step.r2:.3f}, Q² {step.q2:.3f}"
        for step in path.itertuples()
    ]
    y_label = f"Score (drawn no lower than {_LOWEST_Q2_SHOWN})" if path["q2"].min() < _LOWEST_Q2_SHOWN else "Score"
    plot = Plot("Autotune path", Axis("Terms in the model", whole=True), y_label, height=320)
    if in_use:
        q2 = max(in_use.q2, _LOWEST_Q2_SHOWN)
        plot.points([len(in_use.terms)], [q2], "In use", colour="ink", size=15, marker="square")
    tip = f"Best: Q² {best.q2:.3f}"
    plot.points([len(best.terms)], [best.q2], "Best", colour=2, size=13, marker="diamond", tips=[tip]).tagged("best")
    for colour, name, values in ((1, "R²", path["r2"]), (0, "Q²", np.maximum(path["q2"], _LOWEST_Q2_SHOWN))):
        plot.line(path["n_terms"], values, name, colour=colour)
        plot.points(path["n_terms"], values, colour=colour, tips=tips).tagged("steps")
    return plot.captioned(best.caption)
