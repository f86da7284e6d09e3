"""What a model's figures mean, in words."""

import numpy as np

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures, p_value
from chemwidgets.doe.regression.linear_model import LinearModel
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.terms import parents, pretty

USABLE_SCORE = 0.5
LARGEST_GAP = 0.2
SIGNIFICANCE = 0.05
_HIGH_VIF = 10


def verdict(model: LinearModel) -> str:
    """A model is usable if R² and Q² are above 0.5 and less than 0.2 apart."""
    r2, q2 = model.r2, model.q2
    if np.isnan(q2):
        finding = "Q² cannot be found, so nothing shows that this model predicts."
    elif r2 <= USABLE_SCORE:
        finding = f"R² {r2:.2f}, Q² {q2:.2f}: explains too little to be used."
    elif q2 <= USABLE_SCORE:
        finding = f"Q² {q2:.2f}: fits these runs (R² {r2:.2f}) but predicts new ones poorly."
    elif r2 - q2 >= LARGEST_GAP:
        finding = f"Q² {q2:.2f}: predicts fairly, but is {r2 - q2:.2f} below R², a sign of overfitting."
    else:
        finding = f"Q² {q2:.2f}: predicts well."
    needed = {parent for term in model.basis.terms for parent in parents(term)} if model.hierarchy else set()
    weak = [
        (p, model.basis.name(term))
        for term, (_, _, p) in model.term_tests.items()
        if p > SIGNIFICANCE and term not in needed and not model.basis.is_fixed(term)
    ]
    return f"{finding} {pretty(max(weak)[1], model.space)} can go." if weak else finding


def residual_finding(model: LinearModel) -> str:
    """Whether any run is an outlier, in words."""
    if model.outliers:
        return (
            f"{model.study.row_listing(model.outliers)}: further from the model than chance explains. Check the record."
        )
    if np.isnan(model.studentised_residuals).all():
        return "The model leaves too little over for its residuals to be judged."
    return (
        f"No run is further from the model than chance explains. The residual scatter is {figures(model.residual_sd)}."
    )


def prediction_finding(model: LinearModel, settings: Settings) -> list[str]:
    """The prediction at some settings, with its limits and any doubts, in words."""
    result = {name: values[0] for name, values in model.predict_points(model.study.point(settings)[None]).items()}
    finding = [
        f"Predicted {model.study.name}: {figures(result['prediction'], 4)} {model.study.unit}".strip() + ".",
        f"A new run should give {figures(result['low'], 4)} to {figures(result['high'], 4)} (95%).",
    ]
    if result["outside"]:
        finding.append("These settings are outside the studied region, so do not rely on this.")
    if result.get("impossible"):
        finding.append("That value is physically impossible. The logit transform keeps predictions within the bounds.")
    return finding[:1] + finding[2:] if np.isnan(result["low"]) else finding


def alias_notes(model: LinearModel) -> list[str]:
    """A sentence for each term that the runs cannot tell from others."""
    return [
        f"{name} is confounded with {listing(partners)}: these runs cannot tell them apart, so it was left out and "
        "its effect is counted in theirs."
        if partners
        else f"{name} was left out: these runs do not vary it enough."
        for name, partners in model.aliases.items()
    ]


def notes(model: LinearModel) -> list[str]:
    return [*model.study.notes, *alias_notes(model), *_doubts(model), *_lack_of_fit(model)]


def _doubts(model: LinearModel) -> list[str]:
    if model.df_residual == 0:
        return ["There are as many coefficients as runs, so the fit is exact and has no errors. Use fewer terms."]
    doubts = []
    if not model.rss:
        doubts.append("The model passes through every run, so there is no noise to test its terms against.")
    if pivotal := model.study.rows[np.isnan(model.left_out_errors)].tolist():
        doubts.append(
            f"{model.study.row_listing(pivotal)}: leverage 1. A coefficient rests on one run alone, which the "
            "others cannot predict. Repeat that run, or drop the term."
        )
    if model.outliers:
        doubts.append(residual_finding(model))
    if model.basis.has_intercept and (inflated := model.vif.index[model.vif.to_numpy() > _HIGH_VIF].tolist()):
        doubts.append(f"The runs barely separate {listing(inflated)} from the other terms (VIF above {_HIGH_VIF}).")
    return doubts


def _lack_of_fit(model: LinearModel) -> list[str]:
    squares, df = model.pure_error
    if df == 0:
        return ["No run is repeated, so lack of fit and reproducibility cannot be judged."]
    if squares == 0:
        return ["The replicates agree exactly, so lack of fit cannot be tested. Were they run separately?"]
    if df == model.df_residual:
        return ["The model has a coefficient for every distinct setting, so lack of fit cannot be tested."]
    if model.lack_of_fit_p < SIGNIFICANCE:
        return [f"Lack of fit ({p_value(model.lack_of_fit_p)}): the model misses by more than the replicates differ."]
    return []
