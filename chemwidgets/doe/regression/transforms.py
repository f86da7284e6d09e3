"""Transforms of a response, and their inverses."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import boxcox, expit, inv_boxcox, logit

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.doe.studies.coded_runs import Study

TransformSpec = Literal["log", "box-cox", "logit"] | float | None
Bounds = tuple[float | None, float | None]
POWER_LIMIT = 3.0


@dataclass(frozen=True)
class Transform:
    """Box-Cox is (y^λ − 1) / (λ·g^(λ−1)), with g the geometric mean, so residuals keep the response's unit."""

    kind: Literal["none", "log", "box-cox", "logit"] = "none"
    power: float = 1.0
    geometric_mean: float = 1.0
    low: float = -np.inf  # the response's physical bounds
    high: float = np.inf

    def forward(self, values: Floats) -> Floats:
        if self.kind == "box-cox":
            return np.asarray(boxcox(values, self.power) * self.geometric_mean ** (1 - self.power))
        if self.kind == "logit":
            return np.asarray(logit((values - self.low) / (self.high - self.low)))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(values) if self.kind == "log" else values

    def inverse(self, values: Floats) -> Floats:
        if self.kind == "box-cox":
            unscaled = values * self.geometric_mean ** (self.power - 1)
            past_the_end = unscaled * self.power <= -1
            return np.where(past_the_end, 0.0 if self.power > 0 else np.inf, inv_boxcox(unscaled, self.power))
        if self.kind == "logit":
            return np.asarray(self.low + (self.high - self.low) * expit(values))
        with np.errstate(over="ignore"):
            return np.exp(values) if self.kind == "log" else values

    def scale_of(self, response: str) -> str:
        """In words, such as 'natural log of yield'."""
        scale = {"log": "natural log", "logit": "logit", "box-cox": f"Box-Cox power {figures(self.power)}"}
        return response if self.kind == "none" else f"{scale[self.kind]} of {response}"

    def describe(self, response: str) -> str:
        divisor = self.power * self.geometric_mean ** (self.power - 1)
        return {
            "none": response,
            "log": f"ln({response})",
            "logit": f"logit({response})"
            if (self.low, self.high) == (0, 1)
            else f"ln(({response} − {self.low:g}) / ({self.high:g} − {response}))",
            "box-cox": f"({response}^{figures(self.power, 4)} − 1) / {figures(divisor, 7)}"
            if self.power
            else f"{figures(self.geometric_mean, 7)}·ln({response})",
        }[self.kind]


def make_transform(spec: TransformSpec, bounds: Bounds | None, study: Study, orthonormal: Floats) -> Transform:
    """`orthonormal` spans the model, for which 'box-cox' finds the most likely power."""
    if study.family != "normal":
        if spec is not None:
            raise InputError("A logistic or Poisson model has its own scale, and takes no transform.")
        return Transform("logit", low=0, high=1) if study.family == "binomial" else Transform("log", low=0)
    low, high = (
        default if given is None else float(given)
        for given, default in zip(bounds or (None, None), (-np.inf, np.inf), strict=True)
    )
    if not low < high:
        raise InputError(f"The bounds of {study.response!r} must rise from low to high, not {low:g} to {high:g}.")
    if spec is None:
        return Transform(low=low, high=high)
    if isinstance(spec, str):
        require_choice(spec, ("log", "box-cox", "logit"), "transform")
    elif not abs(spec) <= POWER_LIMIT:
        raise InputError(f"A Box-Cox power lies between −{POWER_LIMIT:g} and {POWER_LIMIT:g}, not at {spec}.")
    if spec == "logit":
        if np.isinf(high - low):
            raise InputError(f"The logit needs both bounds of {study.response!r}, such as 0 and 100.")
        _require_between(study, low, high, f"The logit needs values strictly between {low:g} and {high:g}")
        return Transform("logit", low=low, high=high)
    require_positive(study)
    if spec == "log":
        return Transform("log", low=low, high=high)
    power = best_power(study.observed, orthonormal) if isinstance(spec, str) else float(spec)
    return Transform("box-cox", power, float(np.exp(np.log(study.observed).mean())), low, high)


def require_positive(study: Study) -> None:
    _require_between(study, 0, np.inf, "Log and Box-Cox transforms need values above 0")


def _require_between(study: Study, low: float, high: float, need: str) -> None:
    outside = (study.observed <= low) | (study.observed >= high)
    if outside.any():
        run = outside.argmax()
        raise InputError(
            f"{need}, but {study.response!r} is {study.observed[run]:g} in {study.row_names.name(study.rows[run])}. "
            "Model it without the transform."
        )


def log_likelihoods(observed: Floats, orthonormal: Floats, powers: Floats) -> Floats:
    """The profile log-likelihood of each Box-Cox power, up to a constant."""
    transformed = boxcox((observed / np.exp(np.log(observed).mean()))[:, None], powers)
    residuals = transformed - orthonormal @ (orthonormal.T @ transformed)
    return np.asarray(-len(observed) / 2 * np.log(np.maximum((residuals**2).sum(axis=0), 1e-300)))


def best_power(observed: Floats, orthonormal: Floats) -> float:
    from scipy.optimize import minimize_scalar

    if orthonormal.shape[0] == orthonormal.shape[1]:
        raise InputError("With as many coefficients as runs, every Box-Cox power fits exactly. Use fewer terms.")
    search = minimize_scalar(
        lambda power: -log_likelihoods(observed, orthonormal, np.array([power]))[0],
        bounds=(-POWER_LIMIT, POWER_LIMIT),
        options={"xatol": 1e-9},
    )
    return float(search.x)
