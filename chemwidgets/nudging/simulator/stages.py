"""The simulator's pipeline. Each stage takes a `Draft` and returns a fuller one."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.nudging.simulator.correlations import random_correlation
from chemwidgets.nudging.simulator.parameters import Parameters

YOUNGEST, AGES = 18, 62
_CUBIC_WEIGHTS = np.array([1, 0.5, 0.1])
_empty = partial(np.empty, 0)


def stream(seed: tuple[int, int], purpose: str) -> np.random.Generator:
    """Random numbers for one purpose alone, so that no parameter disturbs the draws of another."""
    return np.random.Generator(np.random.SFC64([*seed, zlib.crc32(purpose.encode())]))


@dataclass(frozen=True, eq=False, repr=False)
class Draft:
    """A simulated study part of the way through the simulator. What no stage has made yet is empty.

    A stage of your own takes one, and returns `dataclasses.replace(draft, ...)`.

    Attributes
    ----------
    parameters : dict
        The value of each of the twelve parameters.
    seed : tuple of int
        The user's seed, and the study's position in the list.
    correlation : array
        The correlation matrix of the features and the two hidden outcomes, N and C.
    latent : array
        The normal variables behind them: a row for each feature, then N and C.
    features : dict of array
        Each feature's values, by its name.
    control, treated : array
        Each person's outcome if left alone and if nudged, without noise.
    cubics : dict of array
        The coefficients of x, x² and x³, by feature and for "outcome".
    nudge, outcome : array
        1 for each person who was nudged, and the outcome that was observed.
    edges : dict of array
        The edges of the bins of each feature that was made coarse.
    family : int or None
        The seed of related studies, which come with their matrix and share their cubics.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.generate_datasets(1, n_features_uncorrelated=2, n_features_correlated=0)[0].after("draw")
    Draft(age, gender, control, treated)
    """

    parameters: Parameters
    seed: tuple[int, int]  # the user's, and the dataset's position
    correlation: Floats = field(default_factory=_empty)
    latent: Floats = field(default_factory=_empty)  # a row for each feature, then N and C
    features: Mapping[str, Floats | Integers] = field(default_factory=dict)
    control: Floats = field(default_factory=_empty)
    treated: Floats = field(default_factory=_empty)
    cubics: Mapping[str, Floats] = field(default_factory=dict)  # of x, x² and x³, by feature and for "outcome"
    nudge: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    outcome: Floats = field(default_factory=_empty)
    edges: Mapping[str, Floats] = field(default_factory=dict)  # of each coarsened feature's bins
    family: int | None = None  # the seed of related studies, which come with their matrix and share their cubics

    def random(self, purpose: str) -> np.random.Generator:
        """Random numbers for a stage, which no other stage's draws disturb.

        Parameters
        ----------
        purpose : str
            Any name. The same name gives the same numbers in this study.

        Returns
        -------
        numpy.random.Generator
            A fresh generator.
        """
        return stream(self.seed, purpose)

    @property
    def names(self) -> list[str]:
        """The features' names, which say what each will become."""
        count = self.parameters["n_features_uncorrelated"] + self.parameters["n_features_correlated"]
        categories = [f"category_{number + 1}" for number in range(self.parameters["n_rescale"])]
        return ["age", "gender", *categories, *(f"x{number + 1}" for number in range(count))][:count]

    @property
    def table(self) -> pd.DataFrame:
        """Every column that exists so far."""
        columns = {"control": self.control, "treated": self.treated, "outcome": self.outcome, "nudge": self.nudge}
        return pd.DataFrame({name: values for name, values in {**self.features, **columns}.items() if len(values)})

    def __repr__(self) -> str:
        return f"Draft({', '.join(self.table.columns) or 'no columns yet'})"


Stage = Callable[[Draft], Draft]


def correlate(draft: Draft) -> Draft:
    """A random correlation matrix ties the features to each other and to two hidden outcomes, N and C."""
    if draft.family is not None:
        return draft
    given = draft.parameters
    counts = given["n_features_uncorrelated"], given["n_features_correlated"]
    return replace(draft, correlation=_matrix(*counts, given["avg_correlation"], draft.seed).copy())


@lru_cache(maxsize=4)  # most sliders leave the matrix as it is
def _matrix(n_uncorrelated: int, n_correlated: int, target: float, seed: tuple[int, int]) -> Floats:
    return random_correlation(n_uncorrelated, n_correlated, target, stream(seed, "matrix"))


def draw(draft: Draft) -> Draft:
    """People are drawn as correlated normals. Treated = N + μ, and control = π·(q·C + (1 − q)·N)."""
    given = draft.parameters
    normals = np.empty((len(draft.correlation), given["n_samples"]))
    for purpose, row in zip([*range(len(normals) - 2), "N", "C"], normals, strict=True):
        draft.random(f"normal {purpose}").standard_normal(out=row)
    factor = np.linalg.cholesky(draft.correlation)
    for block in np.array_split(normals, 1 + normals.size // 100_000, axis=1):  # in place, to halve the memory
        block[:] = factor @ block
    treated, control = outcome_weights(given) @ normals[-2:]
    features = dict(zip(draft.names, normals, strict=False))
    return replace(draft, latent=normals, features=features, control=control, treated=treated + given["nudge_avg"])


def outcome_weights(given: Parameters) -> Floats:
    """How the treated and the control outcome (rows) are made from N and C (columns)."""
    unique, precision = given["control_unique"], given["control_precision"]
    return np.array([[1, 0], [precision * (1 - unique), precision * unique]])


def bend(draft: Draft) -> Draft:
    """Unless the study is linear, each column passes through a random cubic. Both outcomes share one."""
    if draft.parameters["linear"]:
        return draft
    names = ["outcome", *draft.features]
    random = draft.random("cubics") if draft.family is None else stream((draft.family, 0), "shared cubics")
    cubics = dict(zip(names, random.uniform(-0.5, 0.5, (len(names), 3)) * _CUBIC_WEIGHTS, strict=True))
    return replace(
        draft,
        cubics=cubics,
        features={name: cubic(cubics[name], values) for name, values in draft.features.items()},
        control=cubic(cubics["outcome"], draft.control),
        treated=cubic(cubics["outcome"], draft.treated),
    )


def cubic(coefficients: Floats, x: Floats | Integers) -> Floats:
    value: Floats = coefficients[2] * x
    for coefficient in coefficients[1::-1]:
        value += coefficient
        value *= x
    return value


def assign(draft: Draft) -> Draft:
    """Exactly round(n·balance) people, chosen at random, are nudged. Each shows only that arm's outcome."""
    rows = len(draft.control)
    count = round(rows * draft.parameters["balance"])
    nudge = np.zeros(rows, np.int64)
    nudge[np.argpartition(draft.random("assignment").random(rows), count)[:count]] = 1
    return replace(draft, nudge=nudge, outcome=np.where(nudge, draft.treated, draft.control))


def add_noise(draft: Draft) -> Draft:
    """The outcome is measured with normal noise, whose standard deviation is f/(1 − f)."""
    noise = noise_sd(draft.parameters) * draft.random("noise").standard_normal(len(draft.outcome))
    return replace(draft, outcome=draft.outcome + noise)


def noise_sd(given: Parameters) -> float:
    return given["noise_frac"] / (1 - given["noise_frac"])


def coarsen(draft: Draft) -> Draft:
    """The first feature becomes age in years, the second gender, and the next few become categories."""
    features, edges = dict(draft.features), {}
    for name, levels in zip(draft.features, [AGES, 2, *draft.parameters["n_layers"]], strict=False):
        values = features[name]
        low, high = values.min(), values.max()
        if name == "gender":
            edges[name] = np.array([low, np.quantile(values, draft.random("gender").uniform(0.4, 0.6)), high])
            features[name] = (values > edges[name][1]).astype(np.int64)
        else:
            edges[name] = np.linspace(low, high, levels + 1)
            level = np.minimum((levels * (values - low) / (high - low)).astype(np.int64), levels - 1)
            features[name] = level + YOUNGEST if name == "age" else level
    return replace(draft, features=features, edges=edges)


STAGES: Mapping[str, Stage] = {stage.__name__: stage for stage in (correlate, draw, bend, assign, add_noise, coarsen)}
"""The simulator's stages by name, in the order in which they run."""
