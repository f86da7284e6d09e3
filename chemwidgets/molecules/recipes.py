"""Which model, on which features; and fitting it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.molecules.arrays import Floats
from chemwidgets.molecules.datasets import Dataset
from chemwidgets.molecules.estimators import MODELS, fit_estimator
from chemwidgets.molecules.features import FEATURES, Molecules, feature_names
from chemwidgets.molecules.penalties import validated_path

DEFAULT = "default"
USUAL_FEATURES = ("morgan", "huckel")


class Learner(Protocol):
    def predict(self, molecules: Molecules) -> Floats: ...


@dataclass(frozen=True)
class Recipe:
    """`model` is "default", a name in `MODELS` or an estimator. A penalty of None is found by cross-validation."""

    model: Any
    features: tuple[str, ...]
    penalty: float | None
    seed: int

    @classmethod
    def checked(cls, model: Any, features: str | Collection[str] | None, penalty: float | None, seed: int) -> "Recipe":
        if isinstance(model, str):
            require_choice(model, [DEFAULT, *MODELS], "model")
        elif isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise InputError("A model is a name such as 'ridge', or an object with fit and predict, such as Ridge().")
        if not 0 <= seed < 2**32:
            raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed}.")
        recipe = cls(model, feature_names(USUAL_FEATURES if features is None else features), penalty, seed)
        if penalty is not None and (recipe.l1_share is None or not 0 < penalty < np.inf):
            raise InputError("A penalty is a positive number, and only ridge, lasso and elastic net take one.")
        if recipe.is_default and features:
            raise InputError("The default model makes its own features. Name another model, or leave them out.")
        if not recipe.is_default and not recipe.features:
            raise InputError("This model needs at least one set of features. Choose some.")
        return replace(recipe, features=()) if recipe.is_default else recipe

    @property
    def is_named(self) -> bool:
        return isinstance(self.model, str)

    @property
    def is_default(self) -> bool:
        return self.is_named and self.model == DEFAULT

    @property
    def l1_share(self) -> float | None:
        return MODELS[self.model].l1_share if self.is_named and not self.is_default else None

    @property
    def most_rows(self) -> int | None:
        return MODELS[self.model].most_rows if self.is_named and not self.is_default else None

    @property
    def title(self) -> str:
        if self.is_default:
            return "The default model"
        name = MODELS[self.model].title if self.is_named else type(self.model).__name__
        return f"{name} on {' + '.join(FEATURES[each].title for each in self.features).replace('The', 'the')}"

    def with_penalty_chosen(self, data: Dataset, *, progress: Progress = silent) -> "Recipe":
        if self.l1_share is None or self.penalty is not None:
            return self
        path, errors = validated_path(data, self.features, self.l1_share, seed=self.seed, progress=progress)
        return replace(self, penalty=float(path.penalties[errors.argmin()]))

    def fit(self, data: Dataset, *, progress: Progress = silent) -> Learner:
        """Fit any model but the default."""
        from sklearn.base import clone

        estimator = MODELS[self.model].make(self.seed) if self.is_named else clone(self.model, safe=False)
        if self.l1_share is not None:
            estimator.set_params(alpha=self.with_penalty_chosen(data, progress=stage(progress, 0, 0.8)).penalty)
            progress = stage(progress, 0.8, 1)
        if self.most_rows and len(data) > self.most_rows:
            data = data.take(np.random.default_rng(self.seed).permutation(len(data))[: self.most_rows])
        return fit_estimator(estimator, data.molecules, data.values, self.features, progress=progress)


BASELINES = {"linear": "Linear baseline", "random forest": "Forest baseline"}
"""The practical's two, each on its 256 bits alone."""
