"""Learners of the conditional effect. Each takes a sample and gives a function from features to effects."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_seed, require_choice
from chemwidgets.common.progress import Progress, silent
from chemwidgets.nudging.learners.doubly_robust import doubly_robust_scores
from chemwidgets.nudging.learners.samples import Sample
from chemwidgets.nudging.learners.stack import fit_stack

EffectModel = Callable[[Floats], Floats]

LEARNERS = {
    "stack": "Stack",
    "ridge": "Joint ridge",
    "S": "S learner",
    "T": "T learner",
    "X": "X learner",
    "DR": "Doubly robust",
}
"""The names of the learners of individual effects, and a label for each."""
REGRESSORS = {"boosting": "Gradient boosting", "forest": "Random forest", "linear": "Linear (ridge)"}
_FOLDS = 3
_REPEATS = 3
_LEAST_PROPENSITY = 0.02


@dataclass(frozen=True)
class Learner:
    """`regressor` serves the S, T, X and DR learners: a scikit-learn regressor, or a name in `REGRESSORS`."""

    name: str = "stack"
    regressor: Any = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice(self.name, LEARNERS, "learner")
        checked_seed(self.seed)
        if self.regressor is None:
            return
        if self.name not in META_LEARNERS:
            raise InputError(
                f"The {self.name} learner takes no regressor.", "Pass learner='S', 'T', 'X' or 'DR' with it."
            )
        if isinstance(self.regressor, str):
            require_choice(self.regressor, REGRESSORS, "regressor")
        elif isinstance(self.regressor, type) or not hasattr(self.regressor, "predict"):
            raise InputError(f"regressor must be a scikit-learn regressor, such as Ridge(), not {self.regressor!r}.")

    @property
    def label(self) -> str:
        """Such as 'X learner, on gradient boosting'."""
        if self.name not in META_LEARNERS:
            return LEARNERS[self.name]
        named = self.regressor is None or isinstance(self.regressor, str)
        inside = REGRESSORS[self.regressor or "boosting"].lower() if named else type(self.regressor).__name__
        return f"{LEARNERS[self.name]}, on {inside}"

    def fit(self, sample: Sample, progress: Progress = silent) -> EffectModel:
        if self.name in META_LEARNERS and sample.x.shape[1]:
            return META_LEARNERS[self.name](partial(self._regress, progress), sample, self.seed)
        return fit_stack(sample, self.seed, progress, ridge_only=self.name != "stack")

    def _regress(self, progress: Progress, x: Floats, y: Floats, weights: Floats | None) -> EffectModel:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        progress(0.0, "Fitting the model")
        named = self.regressor is None or isinstance(self.regressor, str)
        model = _named_regressor(self.regressor or "boosting") if named else clone(self.regressor)
        unseeded = [name for name, value in model.get_params().items() if "random_state" in name and value is None]
        model.set_params(**dict.fromkeys(unseeded, self.seed % 2**32))
        if weights is None:
            model.fit(x, y)
        elif has_fit_parameter(model, "sample_weight"):
            model.fit(x, y, sample_weight=weights)
        else:  # each row is repeated in proportion to its weight
            steps = np.linspace(0, weights.sum(), _REPEATS * len(y), endpoint=False)
            rows = np.searchsorted(np.cumsum(weights), steps, "right")
            model.fit(x[rows], y[rows])
        return lambda new: np.ravel(model.predict(new))


def _named_regressor(name: str) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return {
        "boosting": HistGradientBoostingRegressor(max_iter=50, max_depth=3, max_bins=63, early_stopping=False),
        "forest": RandomForestRegressor(50, min_samples_leaf=10, max_features=0.5, max_depth=10),
        "linear": make_pipeline(StandardScaler(), Ridge()),
    }[name]


Regress = Callable[[Floats, Floats, Floats | None], EffectModel]


def _s_learner(regress: Regress, sample: Sample, seed: int) -> EffectModel:
    """One model, with the treatment as a feature."""
    model = regress(np.column_stack([sample.x, sample.treated]), sample.y, sample.weights)
    return lambda x: model(np.column_stack([x, np.ones(len(x))])) - model(np.column_stack([x, np.zeros(len(x))]))


def _t_learner(regress: Regress, sample: Sample, seed: int) -> EffectModel:
    """A model for each arm."""
    control, treated = _arm_models(regress, sample)
    return lambda x: treated(x) - control(x)


def _x_learner(regress: Regress, sample: Sample, seed: int) -> EffectModel:
    """Each arm's effects are imputed from the other arm's model, modelled in turn, and blended by propensity."""
    control, treated = _arm_models(regress, sample)
    nudged, others, propensity = sample[sample.treated], sample[~sample.treated], _propensity(sample)
    among_nudged = regress(nudged.x, nudged.y - control(nudged.x), nudged.weights)
    among_others = regress(others.x, treated(others.x) - others.y, others.weights)
    return lambda x: among_nudged(x) + propensity(x) * (among_others(x) - among_nudged(x))


def _dr_learner(regress: Regress, sample: Sample, seed: int) -> EffectModel:
    """A model of cross-fitted doubly robust scores."""
    if sample.units_in_smaller_arm < _FOLDS:
        raise InputError(f"The doubly robust learner needs {_FOLDS} people, or clusters, in each arm.")
    folds, scores = sample.folds(_FOLDS, seed), np.empty(len(sample.y))
    for held in (folds == fold for fold in range(_FOLDS)):
        rest, part = sample[~held], sample[held]
        outcomes = np.column_stack([model(part.x) for model in _arm_models(regress, rest)])
        chance = _propensity(rest)(part.x) if sample.weights is None else part.chance
        scores[held] = doubly_robust_scores(part.y, part.treated, outcomes, chance)
    return regress(sample.x, scores, None)


def _arm_models(regress: Regress, sample: Sample) -> list[EffectModel]:
    return [regress(arm.x, arm.y, arm.weights) for arm in (sample[~sample.treated], sample[sample.treated])]


def _propensity(sample: Sample) -> EffectModel:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(sample.x, sample.treated, logisticregression__sample_weight=0.05)  # as C, which scikit-learn is dropping
    return lambda x: np.clip(model.predict_proba(x)[:, 1], _LEAST_PROPENSITY, 1 - _LEAST_PROPENSITY)


META_LEARNERS = {"S": _s_learner, "T": _t_learner, "X": _x_learner, "DR": _dr_learner}
