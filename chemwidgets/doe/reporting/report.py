"""The report of a model."""

from contextlib import suppress

import numpy as np

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import call, variable, writing_script
from chemwidgets.common.tables import notes_of
from chemwidgets.doe import plots
from chemwidgets.doe.comparing.comparisons import Comparison, comparable, compare
from chemwidgets.doe.regression.diagnostics import drift_finding
from chemwidgets.doe.regression.effects import effect_finding
from chemwidgets.doe.regression.generalised import GeneralisedModel
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.split_plots import GeneralisedSplitPlotModel, SplitPlotModel
from chemwidgets.doe.regression.verdicts import beyond
from chemwidgets.doe.reporting import exhibits
from chemwidgets.doe.reporting.code import fit_code, opening_code, screening_code
from chemwidgets.doe.selection.screening import Screening
from chemwidgets.doe.space.factors import Factor

_MOST_NAMED = 30
_MOST_COMPARED = 4


def describe(model: Model) -> Document:
    """What `model.report` writes."""
    runs = model.study
    shown: list[Figure] = [draw(model) for draw in (plots.coefficients, plots.observed, plots.residuals, plots.normal)]
    shown.append(plots.main_effects(model))
    with suppress(InputError):  # a map needs two numeric factors
        shown.append(plots.contour(model))
    comparisons: list[Comparison] = []
    for name in comparable(model)[:_MOST_COMPARED]:
        with suppress(InputError):  # no error to judge by
            comparisons.append(compare(model, name))
    shown += map(plots.level_means, comparisons)
    screenings = [model.chosen_by] if isinstance(model.chosen_by, Screening) else []
    shown += map(plots.active_terms, screenings)
    scores = f"R² is {figures(model.r2)} and adjusted R² {figures(model.r2_adjusted)}."
    with writing_script():
        lines = [
            opening_code(runs.table, runs.roles.reading.columns("label", "block", "whole plot", "qualitative factor")),
            f"\n{fit_code(model)}",
            "print(model, model.anova, model.equation, sep='\\n')\n",
            *(
                f"{variable(f'comparison_{number}', each)} = {call('doe.compare', model, each.factor)}"
                for number, each in enumerate(comparisons, start=1)
            ),
            *(screening_code(each, model) for each in screenings),
            *(figure_code(each, each.file_name("png")) for each in shown),
        ]
    return Document(
        title=f"Model of {runs.name}",
        caption=model.caption,
        finding=f"{model.verdict} {scores} {effect_finding(model)}" + "".join(f" {c.verdict}" for c in comparisons),
        reading=model.reading,
        method=_method(model) + " Levels were compared in pairs by Tukey's test." * bool(comparisons),
        figures=shown,
        tables=[
            make(model)
            for make in (exhibits.coefficients, exhibits.anova, exhibits.natural_coefficients, exhibits.residuals)
        ]
        + [make(each) for each in comparisons for make in (exhibits.level_means, exhibits.level_differences)]
        + [exhibits.screened_models(each) for each in screenings],
        notes=[
            *(each.summary for each in screenings),
            *notes_of(runs.table),
            *model.notes,
            *filter(None, [drift_finding(model)]),
        ],
        python="\n".join(lines) + "\n",
    )


def _span(model: Model, factor: Factor) -> str:
    if factor.levels:
        return f"{factor.short_name} ({listing(factor.levels, _MOST_NAMED)})"
    low, high = model.study.studied_range(model.space.index(factor.name))
    return f"{factor.short_name} ({figures(low, 4)} to {factor.quantity(high)})"


def _inference(model: Model) -> tuple[str, str]:
    """How the model was fitted, and how its terms were tested."""
    if isinstance(model, SplitPlotModel):
        between, within = map(figures, model.variances)
        return (
            f"restricted maximum likelihood (REML), with a random effect of {model.plots.name}",
            f"The variance between the {len(model.plots)} whole plots was {between}, and that within them {within}. "
            "F-tests and 95% intervals have Satterthwaite's degrees of freedom.",
        )
    if isinstance(model, GeneralisedModel):
        kind = "logistic" if model.study.family == "binomial" else "log-linear Poisson"
        tests = "the penalised likelihood ratio" if model.separated else "Wald's statistic"
        scaled = f", scaled by a dispersion of {figures(model.dispersion)}" * (model.dispersion > 1)
        penalty = " with Firth's penalty" * model.separated
        if isinstance(model, GeneralisedSplitPlotModel):
            return (
                f"{kind} regression{penalty} and then one step of generalised estimating equations",
                f"Runs of one whole plot were taken as equally correlated ({figures(model.correlation, 2)}, by REML). "
                f"Wald's F-tests and 95% intervals have Satterthwaite's degrees of freedom{scaled}.",
            )
        return f"{kind} regression{penalty}", f"Terms were tested by {tests}, and 95% intervals are Wald's{scaled}."
    return (
        "ordinary least squares",
        "Terms were tested by F-tests on partial sums of squares, and 95% intervals are from Student's t with "
        f"{model.df_residual} residual degrees of freedom.",
    )


def _method(model: Model) -> str:
    runs, space, scale = model.study, model.space, model.transform
    factors = listing((_span(model, space.factor(name)) for name in model.factors), _MOST_NAMED)
    terms = (
        f"the terms {listing(map(runs.pretty, model.terms), _MOST_NAMED)}" if model.terms else "no term but the mean"
    )
    transforms = {
        "log": "The response was modelled as its natural logarithm",
        "logit": f"The response was modelled as its logit between {figures(scale.low, 6)} and {figures(scale.high, 6)}",
        "box-cox": f"The response was raised to the power {figures(scale.power)} and scaled by its geometric mean "
        "(Box and Cox, 1964)",
    }
    estimation, tests = _inference(model)
    sentences = [
        f"The dependence of {runs.label} on {factors} was fitted to {model.n_runs} runs by {estimation}, with {terms}.",
        runs.excluded and f"{runs.row_listing(runs.excluded)} had been excluded.",
        scale.kind != "none"
        and runs.family == "normal"
        and f"{transforms[scale.kind]}; predictions were transformed back, and so are medians.",
        space.components and "The mixture was modelled in its proportions with no intercept (Scheffé, 1958).",
        space.of_kind("numeric") and "Numeric factors were coded to ±1 before products were formed.",
        space.of_kind("qualitative") and "Qualitative factors were coded by contrasts that sum to zero.",
        *(f"Each level of {space.names[index]} had a fixed block effect." for index in space.of_kind("block")),
        *(f"{space.names[index]} was allowed for as a linear covariate." for index in space.of_kind("covariate")),
        model.df_residual and f"{tests} Neither allows for any choice of terms made on these runs.",
        model.rivals and "Limits of predictions span the models in which confounded terms take each other's places.",
        model.nested_q2 is not None
        and f"A search chose the terms. Repeated without each run, its nested Q² is {figures(model.nested_q2, 2)}.",
        np.isfinite(model.lack_of_fit_p)
        and f"Lack of fit was tested against the pure error of replicates ({model.pure_error[1]} degrees of freedom).",
        np.isfinite(model.q2)
        and f"Q² is one less the ratio of PRESS (Allen, 1974), with each {'whole plot' if runs.plots else 'run'} left "
        "out in turn, to the total sum of squares.",
        space.nuisance and f"The verdict's R² and Q² are shares of the variation that is left{beyond(model)}.",
        model.df_residual > 1 and "Outliers were sought among studentised residuals, at the Bonferroni 5% limit.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
