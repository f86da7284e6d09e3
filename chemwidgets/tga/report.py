"""The reports of a fit and of an evaluation."""

from collections.abc import Sequence
from importlib.metadata import version

import pandas as pd

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plot, figure_code
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import variable, writing_script
from chemwidgets.common.units import GAS_CONSTANT
from chemwidgets.tga import tables
from chemwidgets.tga.captions import celsius_range
from chemwidgets.tga.code import evaluation_code, fit_code, runs_code, survey_code
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.measured.characterising import Characterisation
from chemwidgets.tga.measured.runs import Run, notes_on
from chemwidgets.tga.measured.surveys import Survey
from chemwidgets.tga.physics.mechanisms import MECHANISMS
from chemwidgets.tga.physics.schemes import SCHEMES

_BY_HAND = ("The parameters were set by hand, not fitted, and so have no confidence intervals.",)


def describe(fit: Fit) -> Document:
    drawn = [fit.plot.masses(), fit.plot.components(), fit.plot.residuals()]
    exhibits = [
        tables.summary(fit.runs),
        tables.intervals(fit),
        tables.parameters(fit, limits=False),
        tables.errors(fit),
    ]
    if len(fit.selection) > 1 and not fit.is_adjusted:
        drawn.append(fit.plot.selection())
        exhibits.append(tables.selection(fit))
    if len(fit.ranking) > 1 and not fit.is_adjusted:
        drawn += [fit.plot.ranking(), fit.plot.master()]
        exhibits.append(tables.ranking(fit))
    method = _BY_HAND if fit.is_adjusted else (_search(fit), _count(fit), *_choice(fit), _intervals(fit))
    return Document(
        "Pyrolysis kinetics from thermogravimetry",
        fit.caption,
        fit.finding,
        _reading(fit),
        " ".join([_model(fit), *method]),
        drawn,
        exhibits,
        [*fit.notes, *notes_on(fit.runs)],
        _script(fit, fit.runs, fit_code(fit.options, fit.material if fit.is_adjusted else None), drawn),
    )


def describe_characterisation(result: Characterisation) -> Document:
    drawn, alone = [result.plot.steps(), result.plot.rates()], Survey((result,))
    return Document(
        "Thermogravimetric evaluation",
        result.caption,
        result.verdict,
        result.reading,
        _evaluation_method(result),
        drawn,
        [tables.summary([result.run]), tables.steps(result), tables.evaluations(alone)],
        result.notes,
        _script(result, [result.run], [f"result = {evaluation_code(result, 'runs[0]')}"], drawn),
    )


def describe_survey(survey: Survey) -> Document:
    drawn = [survey.plot.masses(), survey.plot.rates()]
    return Document(
        "Thermogravimetric evaluation",
        survey.caption,
        survey.verdict,
        survey.reading,
        _evaluation_method(survey[0]) + " Spreads are sample standard deviations over replicates.",
        drawn,
        [table for table in (tables.evaluations(survey), tables.replicates(survey)) if len(table.frame)],
        survey.notes,
        _script(survey, survey.runs, [f"result = {survey_code(survey)}"], drawn),
    )


def _curves(run: Run) -> str:
    return (
        "Curves of the heat still to be released, integrated above its baseline,"
        if run.is_calorimetric
        else "Mass curves"
    )


def _evaluation_method(result: Characterisation) -> str:
    return (
        f"{_curves(result.run)} were evaluated with chemwidgets {version('chemwidgets')}, relative to their first "
        "value. Unless their limits were set by hand, steps meet at the minima of the rate, smoothed over "
        f"{result.smoothing:g} K, or beside a shoulder where the rate is flattest. The extrapolated onset and end are "
        "where the tangent at the greatest rate meets the levels of the curve at the step's limits. That tangent is "
        "from a polynomial fitted to the unsmoothed curve about the peak or, for a shoulder, is taken where the rate "
        "bends most."
    )


def _script(result: object, runs: Sequence[Run], making: Sequence[str], drawn: Sequence[Plot]) -> str:
    with writing_script():
        variable("result", result)
        lines = [
            "from chemwidgets import tga\n",
            *runs_code(runs, [run.origin for run in runs]),
            *making,
            *(figure_code(each, f"figure-{number}.png") for number, each in enumerate(drawn, start=1)),
        ]
    return "\n".join(lines) + "\n"


def _reading(fit: Fit) -> pd.DataFrame:
    """Said once, if every file was read alike."""
    first, *others = (run.reading for run in fit.runs)
    return first if all(map(first.equals, others)) else fit.reading


def _model(fit: Fit) -> str:
    rates, count = listing((figures(run.heating_rate) for run in fit.runs), 60), fit.n_components
    joined = (
        "independent parallel reactions"
        if fit.scheme == "parallel"
        else f"reactions, {fit.scheme} ({SCHEMES[fit.scheme]})"
    )
    reactions = f"{count} {joined}, each" if count > 1 else "one reaction"
    mechanisms = dict.fromkeys(each.mechanism for each in fit.material.components)
    laws = listing(f"{MECHANISMS[name]} ({name})" for name in mechanisms)
    lag = f", with a thermal lag of {fit.thermal_lag:.1f} s" * bool(fit.thermal_lag)
    change, rest = ("Heat release", "") if fit.runs[0].is_calorimetric else ("Mass loss", ", and an inert residue")
    return (
        f"{_curves(fit.runs[0])} were analysed from {celsius_range(fit.window)} with chemwidgets "
        f"{version('chemwidgets')}, relative to their value at the start of that range. The main ramp was measured at "
        f"{rates} K/min. {change} was modelled as {reactions} following dα/dt = A·exp(−E/RT)·f(α) with f(α) = {laws} "
        f"and R = {GAS_CONSTANT:.5f} J/(mol K){rest}. "
        f"The rate law was integrated along each run's measured temperature{lag}."
    )


def _search(fit: Fit) -> str:
    order = fit.options["order"]
    orders = "Each order n was fitted" if order is None else f"The order n was fixed at {order:g}"
    return (
        "E, A and the fractions were fitted to all runs at once, with equal weight for each run, by bounded "
        f"Levenberg-Marquardt least squares. {orders}. A penalty in proportion to the misfit drew "
        "each ln E towards their mean. Where the model matched the runs but for drift and temperature offsets, those "
        "were discounted by generalised least squares."
    )


def _count(fit: Fit) -> str:
    if fit.options["n_components"]:
        return "The number of reactions was given, not chosen from the data."
    if len(fit.groups) > 2:
        return (
            "The number of reactions was chosen by cross-validation, leaving out one heating programme "
            "at a time: a reaction was kept "
            "if it cut the error on the left-out runs by 10%, other than by following drift. Where the runs were "
            "not yet matched to their noise, it was also kept if it lowered that error and cut by 20% the misfit that "
            "drift and offsets could not explain."
        )
    return (
        "The number of reactions was chosen by Schwarz's Bayesian information criterion, on the effective "
        "number of independent points."
    )


def _choice(fit: Fit) -> list[str]:
    words = (
        "Other mechanisms and schemes were put to the same test, and replaced parallel reactions of nth order only if "
        "they cut that error by 20%, did as well with half the steps, or left a third of the unexplained misfit with "
        "no more steps. Unless they matched the runs closely, they also had to halve that misfit."
    )
    return [words] * (len(fit.ranking) > 1)


def _intervals(fit: Fit) -> str:
    linear = (
        "the linearised interval, with the number of points reduced for the lag-one autocorrelation of the residuals"
    )
    if fit.folds:
        return f"Each 95% interval is the wider of the jackknife over heating programmes and {linear}."
    return f"One heating programme gives no interval for E, A or n. The 95% interval of a fraction is {linear}."
