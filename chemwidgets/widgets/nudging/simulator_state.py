"""The simulator's inputs, and the studies, sweeps and plans that follow from them."""

from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from chemwidgets import nudging
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.progress import Progress, stage
from chemwidgets.widgets.kit import VIEW, State, background, derived

MOST_PEOPLE = 50_000
MOST_FEATURES = 15  # of each kind
MOST_REPEATS = 100
MOST_BATCH_ROWS = 200_000
_SWEEP_POINTS = 7
_RANGES: dict[str, tuple[float, float]] = {
    "n_features_uncorrelated": (0, MOST_FEATURES),
    "n_features_correlated": (0, MOST_FEATURES),
    "n_samples": (100, MOST_PEOPLE),
    "nudge_avg": (-1, 1),
    "balance": (0.05, 0.95),
    "noise_frac": (0, 0.99),
    "n_rescale": (0, 6),
    "n_layers": (2, 8),
}
_SWEEP_ENDS = {"n_samples": 10_000, "noise_frac": 0.84, "n_features_uncorrelated": 12, "n_features_correlated": 12}


def one_of(choices: Collection[str], kind: str) -> AfterValidator:
    def checked(value: str) -> str:
        require_choice(value, choices, kind)
        return value

    return AfterValidator(checked)


Share = Annotated[float, Field(ge=0, le=1)]
LearnerName = Annotated[str, one_of(nudging.LEARNERS, "learner")]


class SimulatorState(State):
    n_features_uncorrelated: Annotated[int, Field(ge=0, le=MOST_FEATURES)] = 3
    n_features_correlated: Annotated[int, Field(ge=0, le=MOST_FEATURES)] = 3
    avg_correlation: Share = 0.2
    n_samples: Annotated[int, Field(ge=4, le=MOST_PEOPLE)] = 2000
    nudge_avg: Annotated[float, Field(ge=-1e6, le=1e6)] = 0.25
    control_unique: Share = 0.7
    control_precision: Annotated[float, Field(ge=0, le=1e6)] = 0.7
    linear: bool = True
    balance: Annotated[float, Field(gt=0, lt=1)] = 0.5
    noise_frac: Annotated[float, Field(ge=0, lt=1)] = 0.4
    n_rescale: Annotated[int, Field(ge=0, le=200)] = 1
    n_layers: Annotated[int, Field(ge=2, le=1000)] = 3
    seed: Annotated[int, Field(ge=0, le=2**128)] = 0
    regressor: Annotated[str, one_of(nudging.REGRESSORS, "regressor")] = "boosting"
    higher_is_better: bool = True

    feature: Annotated[str | None, VIEW] = None
    stage: Annotated[Literal["correlate", "draw", "bend", "assign", "add_noise", "coarsen"], VIEW] = "draw"
    swept: Annotated[str, one_of(nudging.PARAMETERS, "parameter"), VIEW] = "noise_frac"
    sweep_learner: Annotated[LearnerName, VIEW] = "ridge"
    measure: Annotated[str, one_of(nudging.MEASURES, "measure"), VIEW] = "root_pehe"
    repeats: Annotated[int, Field(ge=1, le=MOST_REPEATS), VIEW] = 8
    power: Annotated[float, Field(gt=0.05, lt=1), VIEW] = 0.8
    batch_size: Annotated[int, Field(ge=1, le=MOST_REPEATS), VIEW] = 1

    def parameters_without(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in nudging.PARAMETERS if name not in names}

    @derived
    def dataset(self) -> nudging.Dataset:
        """The simulated study."""
        return nudging.generate_datasets(1, seed=self.seed, **self.parameters_without())[0]

    @derived
    def same_correlations(self) -> nudging.Dataset:
        """A tiny study with the same correlation matrix, so that other sliders need not redraw that."""
        names = "n_features_uncorrelated", "n_features_correlated", "avg_correlation", "n_rescale"
        settings = {name: getattr(self, name) for name in names}
        return nudging.generate_datasets(1, seed=self.seed, n_samples=10, linear=True, **settings)[0]

    @derived
    def draft(self) -> nudging.Draft:
        """The simulated study after the stage that is shown."""
        return self.dataset.after(self.stage)

    @derived
    def shown_feature(self) -> str | None:
        names = self.dataset.features
        return self.feature if self.feature in names else next(iter(names), None)

    @background
    def cate(self) -> Callable[[Progress], Floats]:
        dataset = self.dataset
        return lambda progress: dataset.cate(progress=progress)

    @background
    def _batch(self) -> Callable[[Progress], list[nudging.Dataset]]:
        count, seed, parameters = self.batch_size, self.seed, self.parameters_without()
        if count * self.n_samples > MOST_BATCH_ROWS:
            raise InputError(
                f"The app makes at most {MOST_BATCH_ROWS:,} rows at once. Ask for fewer studies.",
                "The command chemwidgets nudging simulate makes more.",
            )
        return lambda progress: nudging.generate_datasets(count, seed=seed, progress=progress, **parameters)

    @derived
    def batch_table(self) -> pd.DataFrame:
        """`batch_size` studies to download, the first of which is `dataset`."""
        return _stacked([dataset.table for dataset in self._batch])

    @background
    def batch_truth(self) -> Callable[[Progress], pd.DataFrame]:
        datasets = self._batch

        def work(progress: Progress) -> pd.DataFrame:
            for position, dataset in enumerate(datasets):
                dataset.cate(progress=stage(progress, position / len(datasets), (position + 1) / len(datasets)))
            return _stacked([dataset.truth for dataset in datasets])

        return work

    def slider_range(self, name: str) -> tuple[float, float]:
        """The part of a parameter's range that the app offers."""
        if name == "avg_correlation":
            bound = nudging.correlation_bound(max(self.n_features_uncorrelated, 0), max(self.n_features_correlated, 0))
            return 0, np.floor(95 * bound) / 100
        return _RANGES.get(name, (0, 1))

    @derived
    def sweep_options(self) -> dict[str, Any]:
        """The arguments of `nudging.sweep`, but for the other parameters."""
        name, (low, high) = self.swept, self.slider_range(self.swept)
        high = _SWEEP_ENDS.get(name, high)
        values = (np.geomspace if name == "n_samples" else np.linspace)(low, high, _SWEEP_POINTS)
        whole = name in nudging.PARAMETERS and nudging.PARAMETERS[name].whole
        values = np.unique(values.round().astype(int) if whole else values.round(3))
        if name.startswith("n_features"):
            values = values[[self._reaches_correlation({name: value}) for value in values]]
        options = {"parameter": name, "values": values.tolist(), "repeats": self.repeats}
        return options | self.learner_options(self.sweep_learner)

    def _reaches_correlation(self, counts: dict[str, int]) -> bool:
        given = self.parameters_without() | counts
        bound = nudging.correlation_bound(given["n_features_uncorrelated"], given["n_features_correlated"])
        return self.avg_correlation < 0.99 * bound

    @background
    def sweep(self) -> Callable[[Progress], nudging.Sweep]:
        options = self.sweep_options | self.parameters_without(self.swept)
        return lambda progress: nudging.sweep(**options, progress=progress)

    @background
    def power_plan(self) -> Callable[[Progress], nudging.PowerPlan]:
        power, seed, parameters = self.power, self.seed, self.parameters_without("n_samples")
        return lambda progress: nudging.plan_power(power=power, seed=seed, progress=progress, **parameters)

    def learner_options(self, name: str) -> dict[str, Any]:
        return {"learner": name, "seed": self.seed} | (
            {"regressor": self.regressor} if name in nudging.META_LEARNERS else {}
        )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    return pd.concat(dict(enumerate(tables, start=1)), names=["study_id"]).reset_index(0).reset_index(drop=True)
