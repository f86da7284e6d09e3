"""The report of a model."""

from contextlib import suppress

import numpy as np

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import writing_script
from chemwidgets.common.tables import notes_of
from chemwidgets.doe import plots
from chemwidgets.doe.regression.diagnostics import drift_finding
from chemwidgets.doe.regression.effects import effect_finding
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.reporting import exhibits
from chemwidgets.doe.reporting.code import fit_code, opening_code
from chemwidgets.doe.space.factors import Factor

_MOST_NAMED = 30


def describe(model: Model) -> Document:
    """What `model.report` writes."""
    runs = model.study
    shown: list[Figure] = [draw(model) for draw in (plots.coefficients, plots.observed, plots.residuals, plots.normal)]
    shown.append(plots.main_effects(model))
    with suppress(InputError):  # a map needs two numeric factors
        shown.append(plots.contour(model))
    scores = f"R² is {figures(model.r2)} and adjusted R² {figures(model.r2_adjusted)}."
    with writing_script():
        lines = [
            opening_code(runs.table, runs.roles.reading.columns("label", "block", "qualitative factor")),
            f"\n{fit_code(model)}",
            "print(model, model.anova, model.equation, sep='\\n')\n",
            *(figure_code(each, each.file_name("png")) for each in shown),
        ]
    return Document(
        title=f"Model of {runs.name}",
        caption=model.caption,
        finding=f"{model.verdict} {scores} {effect_finding(model)}",
        reading=model.reading,
        method=_method(model),
        figures=shown,
        tables=[
            make(model)
            for make in (exhibits.coefficients, exhibits.anova, exhibits.natural_coefficients, exhibits.residuals)
        ],
        notes=[*notes_of(runs.table), *model.notes, *filter(None, [drift_finding(model)])],
        python="\n".join(lines) + "\n",
    )


def _span(model: Model, factor: Factor) -> str:
    if factor.levels:
        return f"{factor.short_name} ({listing(factor.levels, _MOST_NAMED)})"
    low, high = model.study.studied_range(model.space.index(factor.name))
    return f"{factor.short_name} ({figures(low, 4)} to {factor.quantity(high)})"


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
    sentences = [
        f"The dependence of {runs.label} on {factors} was fitted to {model.n_runs} runs by ordinary least squares, "
        f"with {terms}.",
        runs.excluded and f"{runs.row_listing(runs.excluded)} had been excluded.",
        scale.kind != "none" and f"{transforms[scale.kind]}; predictions were transformed back, and so are medians.",
        space.components and "The mixture was modelled in its proportions with no intercept (Scheffé, 1958).",
        space.of_kind("numeric") and "Numeric factors were coded to ±1 before products were formed.",
        space.of_kind("qualitative") and "Qualitative factors were coded by contrasts that sum to zero.",
        *(f"Each level of {space.names[index]} had a fixed block effect." for index in space.of_kind("block")),
        model.df_residual
        and f"Terms were tested by F-tests on partial sums of squares, and 95% intervals are from Student's t with "
        f"{model.df_residual} residual degrees of freedom. Neither allows for any choice of terms made on these runs.",
        np.isfinite(model.lack_of_fit_p)
        and f"Lack of fit was tested against the pure error of replicates ({model.pure_error[1]} degrees of freedom).",
        np.isfinite(model.q2)
        and "Q² is one less the ratio of the leave-one-out PRESS (Allen, 1974) to the total sum of squares.",
        model.df_residual > 1
        and "Outliers were sought among externally studentised residuals, at the Bonferroni 5% limit.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
