"""Which model, on which features; and fitting it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice, whole_number
from chemwidgets.common.formatting import figures
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.molecules.chemistry.features import FEATURES, Molecules, feature_names
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.learners.estimators import MODELS, ModelKind, fit_estimator, own_model
from chemwidgets.molecules.learners.gaussian_process import filled, suits_logarithm
from chemwidgets.molecules.learners.penalties import validated_path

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
        seed = whole_number(seed, "The seed", 0, 2**32 - 1)  # the most that scikit-learn takes
        recipe = cls(model, feature_names(USUAL_FEATURES if features is None else features), penalty, seed)
        if penalty is not None and (recipe.l1_share is None or not 0 < penalty < np.inf):
            raise InputError("A penalty is a positive number, and only ridge, lasso and elastic net take one.")
        if recipe.is_default and features:
            raise InputError("The default model makes its own features.", "Name another model, or leave them out.")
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
    def keywords(self) -> dict[str, Any]:
        """Those of `train` and `evaluate` that give this recipe."""
        chosen = {} if self.is_default else {"model": self.model, "features": list(self.features)}
        return chosen | ({"penalty": self.penalty} if self.penalty else {}) | {"seed": self.seed}

    @property
    def kind(self) -> ModelKind:
        """The entry in `MODELS`, or one made for the user's estimator. The default has none."""
        return MODELS[self.model] if self.is_named else own_model(self.model)

    @property
    def l1_share(self) -> float | None:
        return None if self.is_default else self.kind.l1_share

    @property
    def title(self) -> str:
        if self.is_default:
            return "The default model"
        features = " + ".join(FEATURES[name].title for name in self.features).replace("The ", "the ")
        return f"{self.kind.title} on {features}" + (f", penalty {figures(self.penalty)}" if self.penalty else "")

    def title_for(self, n_rows: int) -> str:
        """The title, and the sample that is taken of too many rows."""
        most = self.kind.most_rows
        return self.title + (f", using a random {most:,} of the molecules" if most and n_rows > most else "")

    def with_penalty_chosen(self, data: Dataset, *, progress: Progress = silent) -> "Recipe":
        if self.l1_share is None or self.penalty is not None:
            return self
        path, errors, _ = validated_path(data, self.features, self.l1_share, seed=self.seed, progress=progress)
        return replace(self, penalty=float(path.penalties[errors.argmin()]))

    def fit(self, data: Dataset, *, progress: Progress = silent) -> Learner:
        """Fit any model but the default, once its scale and its penalty are chosen. It predicts on that scale."""
        kind = self.kind
        estimator = kind.make(self.seed)
        if self.penalty:
            estimator.set_params(alpha=self.penalty)
        if kind.most_rows and len(data) > kind.most_rows:
            data = data.take(np.random.default_rng(self.seed).permutation(len(data))[: kind.most_rows])
        values = filled(data.molecules, data.modelled_values, data.sides, stage(progress, 0, 0))
        return fit_estimator(kind, estimator, data.molecules, values, self.features, progress)


def with_scale_chosen(data: Dataset, progress: Progress = silent) -> Dataset:
    """The same rows, with `log` settled if the user left it open. Every part of them then keeps that scale."""
    if data.log is not None:
        return data
    return replace(data, log=suits_logarithm(data.molecules, data.values, data.sides, stage(progress, 0, 0)))


BASELINES = {"linear": "Linear baseline", "random forest": "Forest baseline"}
"""The practical's two, each on its 256 bits alone."""
