"""How a trial was analysed, as a paragraph for a methods section."""

import numpy as np

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.nudging.learners.estimation import Effect
from chemwidgets.nudging.learners.stack import Stack
from chemwidgets.nudging.pooling.pooled import Pooled
from chemwidgets.nudging.trials.arms import ArmComparison
from chemwidgets.nudging.trials.averages import Adjustment, AverageEffect
from chemwidgets.nudging.trials.trials import Trial

_RIDGE = (
    "a ridge regression of both arms on linear and spline terms of the features, with penalties chosen by the "
    "marginal likelihood"
)
_LEE = (
    "People with no outcome were left out. The arms' dropout was compared, and the effect bounded by Lee's trimming, "
    "with Imbens and Manski's interval."
)
_STACK = (
    f"a stack of {_RIDGE}, the same with a penalty for each feature, and the ridge with "
    "gradient-boosted trees on its residuals, weighted by their error over four folds"
)


def method(effect: AverageEffect, *, with_features: bool, validated: bool) -> str:
    sentences = [
        _comparison(effect),
        _estimator(effect.trial, effect.adjust),
        f"Its 95% confidence interval uses {_errors(effect.trial)}, with a t distribution on {figures(effect.df)} "
        "degrees of freedom.",
    ]
    if effect.trial.enrolment:
        sentences.append(_LEE)
    if effect.complier_effect:
        sentences.append(
            f"The effect among compliers is the ratio of the effects on the outcome and on {effect.trial.take_up}, "
            "with the assignment as the instrument and a standard error by the delta method."
        )
    if effect.trial.is_yes_no:
        sentences.append(
            "The outcome was coded 0 and 1, so effects are differences in proportion, given in percentage points."
        )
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
            "among those ranked best was measured by doubly robust scores."
        )
    return " ".join(sentences)


def _comparison(effect: AverageEffect) -> str:
    trial = effect.trial
    return (
        f"The effect on {trial.outcome} was estimated by comparing {trial.treated.sum():,} people with "
        f"{trial.treatment} = {trial.arms[0]} and {(~trial.treated).sum():,} with {trial.treatment} = {trial.arms[1]}, "
        f"on the assumption that they were assigned at random{', given their features' * bool(trial.confounding)}."
    )


def arms_method(comparison: ArmComparison, *, validated: bool) -> str:
    trial = comparison.trial
    sentences = [
        f"Each of {len(comparison.estimates)} arms of {trial.treatment} was compared with {trial.arm_names[0]} for its "
        f"effect on {trial.outcome}, in {len(trial.y):,} people.",
        _estimator(trial, comparison.adjust),
        f"The intervals use {_errors(trial)}, and hold for all arms at once by Dunnett's method.",
        "Where there were over three arms, the estimates were shrunk towards their mean by empirical Bayes.",
        *[_LEE] * bool(trial.enrolment),
    ]
    if validated:
        sentences.append(
            "Each person's best arm came from a hierarchical ridge regression on linear and spline terms of the "
            "features, and its gain was measured by doubly robust scores in five-fold cross-validation."
        )
    return " ".join(sentences)


def pooled_method(pooled: Pooled) -> str:
    scale = "divided by the standard deviation within its arms, and " * pooled.standardised
    return (
        f"The effect in each of {len(pooled.studies)} studies was estimated as its design demands, {scale}combined by "
        "a random-effects model with Paule and Mandel's estimate of the variance between studies. The interval of the "
        "average uses a t distribution on one degree of freedom fewer than there are studies. The prediction interval "
        "averages over the confidence distribution that Cochran's Q gives that variance. "
        "To find who responds, cross-fitted doubly robust scores were regressed on linear and "
        "spline terms of the shared features, with coefficients that are the sum of Gaussian layers for all studies, "
        "the domain, the type of nudge and the study. That model was scored on each study after a fit without it."
    )


def _estimator(trial: Trial, adjust: Adjustment) -> str:
    rows = "with gaps filled" if adjust == "impute" else "on complete rows"
    if trial.confounding:
        return (
            "The average is doubly robust: the chance of each arm was estimated by logistic regression, and the "
            "outcomes by ridge regression, both cross-fitted on linear and spline terms of the features."
        )
    if trial.block:
        adjusted = f", after adjusting by one slope for each feature, {rows}" if adjust else ""
        return f"The differences in means within blocks of {trial.block} were weighted by the blocks' sizes{adjusted}."
    if adjust:
        return (
            "The average effect came from Lin's regression on the treatment, the centred features and their products, "
            f"{rows}."
        )
    return "The average effect is the difference between the arms' means."


def _errors(trial: Trial) -> str:
    clustered, se_type = f" clustered by {trial.cluster}" * bool(trial.cluster), trial.design.se_type
    if trial.confounding:
        return f"the standard error of the doubly robust scores{clustered}"
    approximation = " and Bell and McCaffrey's approximation" * (se_type == "CR2")
    errors = f"{se_type} standard errors{clustered}"
    if trial.block:
        within = errors if trial.cluster else "Neyman's variance"
        return f"{within} in each block (or the spread between blocks where an arm had only one){approximation}"
    return errors + approximation if trial.cluster else "HC2 standard errors and Welch's approximation"


def _learner(effect: Effect) -> str:
    if isinstance(effect.model, Stack):  # in a small trial the ridge stands alone, whichever was asked for
        return _STACK if len(effect.model.weights) > 1 else _RIDGE
    key, (name, _, regressor) = effect.learner.name, effect.learner.label.partition(",")
    return f"the {'doubly robust learner' if key == 'DR' else name}{regressor}"
