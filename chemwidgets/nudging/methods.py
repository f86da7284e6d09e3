"""How a trial was analysed, as a paragraph for a methods section."""

import numpy as np

from chemwidgets.common.errors import listing
from chemwidgets.nudging.learners.estimation import Effect
from chemwidgets.nudging.learners.stack import Stack
from chemwidgets.nudging.trials.averages import AverageEffect

_RIDGE = (
    "a ridge regression of both arms on linear and spline terms of the features, with penalties chosen by the "
    "marginal likelihood (MacKay, 1992)"
)
_STACK = (
    f"a stack (Wolpert, 1992) of {_RIDGE}, the same with a penalty for each feature, and the ridge with "
    "gradient-boosted trees on its residuals, weighted by their error over four folds"
)
_PAPERS = {"S": "Künzel et al., 2019", "T": "Künzel et al., 2019", "X": "Künzel et al., 2019", "DR": "Kennedy, 2023"}


def method(effect: AverageEffect, *, with_features: bool, validated: bool) -> str:
    sentences = [_comparison(effect), _estimator(effect), _interval(effect)]
    if effect.trial.is_yes_no:
        sentences.append("The outcome was coded 0 and 1, so effects are differences in proportion.")
    if with_features and effect.features:
        sentences.append(
            f"The features were {listing(effect.features, 30)}. A missing number was replaced by the median and "
            "flagged, and categories were coded as indicators."
        )
        if not np.isnan(effect.variation_p):
            sentences.append(
                "Variation in the effect was tested by robust score tests of the treatment's interaction with linear "
                "terms and, where the rows allowed, spline terms of the features, joined by Bonferroni's rule."
            )
    if isinstance(effect, Effect):
        sentences.append(f"Conditional effects were estimated by {_learner(effect)}, with seed {effect.learner.seed}.")
    if validated:
        sentences.append(
            "In five-fold cross-validation each person was ranked by a model that had not seen them, and the effect "
            "among those ranked best was measured by doubly robust scores (Robins, Rotnitzky and Zhao, 1994)."
        )
    return " ".join(sentences)


def _comparison(effect: AverageEffect) -> str:
    trial = effect.trial
    return (
        f"The effect on {trial.outcome} was estimated by comparing {trial.treated.sum():,} people with "
        f"{trial.treatment} = {trial.arms[0]} and {(~trial.treated).sum():,} with {trial.treatment} = {trial.arms[1]}, "
        "on the assumption that they were assigned at random."
    )


def _estimator(effect: AverageEffect) -> str:
    block = effect.trial.block
    rows = "with gaps filled" if effect.adjust == "impute" else f"on the {effect.rows:,} complete rows"
    if block:
        adjusted = f", after adjusting by one slope for each feature, {rows}" if effect.adjusted else ""
        return f"The differences in means within blocks of {block} were weighted by the blocks' sizes{adjusted}."
    if effect.adjusted:
        return (
            "The average effect came from a regression on the treatment, the centred features and their products "
            f"(Lin, 2013), {rows}."
        )
    return "The average effect is the difference between the arms' means."


def _interval(effect: AverageEffect) -> str:
    trial = effect.trial
    if trial.block:
        errors = (
            f"Neyman's (1923) variance between {f'clusters of {trial.cluster}' if trial.cluster else 'people'} in "
            "each block, or the spread between blocks where an arm had only one"
        )
    elif trial.cluster:
        errors = f"CR1 standard errors clustered by {trial.cluster} (Liang and Zeger, 1986)"
    else:
        errors = "HC2 standard errors (MacKinnon and White, 1985) and Welch's (1947) approximation"
    return f"Its 95% confidence interval uses {errors}, with a t distribution on {effect.df:,.0f} degrees of freedom."


def _learner(effect: Effect) -> str:
    if isinstance(effect.model, Stack):  # in a small trial the ridge stands alone, whichever was asked for
        return _STACK if len(effect.model.weights) > 1 else _RIDGE
    key, (name, _, regressor) = effect.learner.name, effect.learner.label.partition(",")
    return f"the {'doubly robust learner' if key == 'DR' else name} ({_PAPERS[key]}){regressor}"
