"""What a model's figures mean, in words."""

import re

import numpy as np

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures, p_value
from chemwidgets.doe.regression.least_squares import LEVERAGE_TOLERANCE
from chemwidgets.doe.regression.linear_model import SIGNIFICANCE, USABLE_SCORE, LinearModel
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.terms import CURVATURE, parents, pretty

LARGEST_GAP = 0.2
COVERAGE = "The limits of a prediction cover them all."
_HIGH_VIF = 10
_MOST_RIVALS = 6
_COUNTED = r"\b(?:counts?|number of|defects|colonies|particles|cfu)\b"


def verdict(model: LinearModel) -> str:
    return " ".join(filter(None, [quality(model), curvature_finding(model), weakest_term(model)]))


def beyond(model: LinearModel) -> str:
    """What gets no credit in the net scores, such as ' beyond the blocks'."""
    kinds = [f"{kind}s" for kind in ("block", "covariate") if model.space.of_kind(kind)]
    return f" beyond the {listing(kinds)}" if kinds else ""


def q2_name(model: LinearModel) -> str:
    """What `expected_q2` is, leaving `beyond` aside."""
    return "Nested Q²" if model.expected_q2 < model.net_q2 else "Q²"


def q2_finding(model: LinearModel) -> str:
    return f"{q2_name(model)} {model.expected_q2:.2f}{beyond(model)}"


def quality(model: LinearModel) -> str:
    """A model is usable if R² and Q² are above 0.5 and less than 0.2 apart. After a search, the nested Q² counts."""
    r2, q2, score = model.net_r2, model.expected_q2, q2_finding(model)
    if np.isnan(q2):
        return "Q² cannot be found, so nothing shows that this model predicts."
    if r2 <= USABLE_SCORE:
        scores = f"R² {r2:.2f}, {score.replace('Nested', 'nested')}"
        if (model.space.nuisance or model.study.plots) and _significant(model):  # such designs are run to compare
            return f"{scores}: the effects are small beside the scatter, so a single run is predicted poorly."
        return f"{scores}: explains too little to be used."
    if q2 <= USABLE_SCORE < model.net_q2:
        return f"{score}: the search finds other terms once a run is left out, so test these on new runs."
    if q2 <= USABLE_SCORE:
        return f"{score}: fits these runs (R² {r2:.2f}) but predicts new ones poorly."
    if r2 - q2 >= LARGEST_GAP:
        return f"{score}: predicts fairly, but is {r2 - q2:.2f} below R², a sign of overfitting."
    if model.unsettled:
        return f"{score}: predicts at the settings that were run, but confounded terms leave others in doubt."
    return f"{score}: predicts well."


def curvature_finding(model: LinearModel) -> str:
    """What the centre points show, if they show a curve that no factor can be given."""
    if model.curvature is None or not model.curvature["p_value"] < SIGNIFICANCE:
        return ""
    names = listing(model.space.factors[index].short_name for index in model.space.pooled)
    size = f"{figures(model.curvature['estimate'])}, {p_value(model.curvature['p_value'])}".replace("-", "−", 1)
    return f"There is curvature ({size}), which cannot be assigned among {names}. Add axial runs."


def weakest_term(model: LinearModel) -> str:
    """The term that can best be spared, unless a curvature that is left out swells the noise that it is tested by."""
    if CURVATURE in model.unsettled and model.basis.curvature_column is None:
        return ""
    components = model.space.components
    needed = {parent for term in model.basis.terms for parent in parents(term, components) if model.hierarchy}
    weak = [
        (p, model.basis.name(term))
        for term, (_, _, p) in model.term_tests.items()
        if p > SIGNIFICANCE and term not in needed and not model.basis.is_fixed(term)
    ]
    return f"{pretty(max(weak)[1], model.space)} can go." if weak else ""


def _significant(model: LinearModel) -> list[str]:
    tests = {term: p for term, (_, _, p) in model.term_tests.items() if not model.basis.is_fixed(term)}
    return [pretty(model.basis.name(term), model.space) for term, p in tests.items() if p < SIGNIFICANCE]


def significant_terms(model: LinearModel) -> str:
    return f"Significant at 5%: {listing(_significant(model)) or 'no term'}."


def settling_advice(model: LinearModel) -> str:
    """Which runs would tell the confounded terms that matter apart."""
    squares_only = all(name.endswith("^2") for rivals in (model.unsettled or model.rivals).values() for name in rivals)
    return f"{'Axial runs' if squares_only else 'A few more runs'} would settle which is real."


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
    opening = "The true value lies from" if model.study.family == "binomial" else "A new run should give"
    finding = [
        f"Predicted {model.study.name}: {figures(result['prediction'], 4)} {model.study.unit}".strip() + ".",
        f"{opening} {figures(result['low'], 4)} to {figures(result['high'], 4)} (95%).",
    ]
    if result["outside"]:
        finding.append("These settings are outside the studied region, so do not rely on this.")
    if model.unsettled:
        finding.append(f"These runs confound terms. {COVERAGE} {settling_advice(model)}")
    if result.get("impossible"):
        finding.append("That value is physically impossible. The logit transform keeps predictions within the bounds.")
    return finding[:1] + finding[2:] if np.isnan(result["low"]) else finding


def alias_notes(model: LinearModel) -> list[str]:
    """A sentence for each term that the runs cannot tell from others, whether or not those were asked for."""
    left_out = model.decomposition.aliases
    found = [
        f"{name} is confounded with {listing(partners)}: these runs cannot tell them apart, so it was left out and "
        "its effect is counted in theirs."
        if partners
        else f"{name} was left out: these runs do not vary it enough."
        for name, partners in left_out.items()
    ]
    rivals = {name: [r for r in others if r not in left_out] for name, others in model.rivals.items()}
    unasked = [f"{name} with {listing(others, 4)}" for name, others in rivals.items() if others]
    if unasked:
        more = f"; and {len(unasked) - _MOST_RIVALS} more" * (len(unasked) > _MOST_RIVALS)
        found.append(f"Confounded in these runs: {'; '.join(unasked[:_MOST_RIVALS])}{more}.")
    if model.rivals and model.unsettled:
        found.append(f"{COVERAGE} {settling_advice(model)}")
    return found


def notes(model: LinearModel) -> list[str]:
    lack_of_fit = _lack_of_fit(model) if model.is_ordinary else []
    return [*model.study.notes, *alias_notes(model), *_doubts(model), *lack_of_fit, *_other_models(model)]


def _other_models(model: LinearModel) -> list[str]:
    runs, components, found = model.study, set(model.space.components), []
    if model.space.is_mixture_process and not any(
        set(t) & components and set(t) - components for t in model.basis.terms
    ):
        found.append(
            "The process factors only add to the mixture here. The crossed model lets them change how it blends."
        )
    counted = runs.family == "normal" and re.search(_COUNTED, runs.name.casefold())
    if counted and model.transform.kind == "none" and runs.observed.min() >= 0 and not (runs.observed % 1).any():
        found.append(f"{runs.name} looks like a count. A Poisson model suits counts, and never predicts below 0.")
    return found


def _doubts(model: LinearModel) -> list[str]:
    if model.df_residual == 0 and model.study.family == "normal":
        return ["There are as many coefficients as runs, so the fit is exact and has no errors. Use fewer terms."]
    doubts = []
    if not model.rss and model.study.family == "normal":
        doubts.append("The model passes through every run, so there is no noise to test its terms against.")
    if pivotal := model.study.rows[model.decomposition.leverage >= 1 - LEVERAGE_TOLERANCE].tolist():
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
