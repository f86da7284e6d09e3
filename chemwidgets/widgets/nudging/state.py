"""The explorer's inputs, and the studies and estimates that follow from them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from chemwidgets import nudging
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.reading import Reading
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.widgets.kit import VIEW, State, background, derived

MOST_PEOPLE = 50_000
MOST_FEATURES = 15  # of each kind
MOST_REPEATS = 100
MOST_BATCH_ROWS = 200_000
_SWEEP_POINTS = 7
_TRIAL_OPTIONS = ("treated", "control", "success", "cluster", "blocks", "missing", "roles", "units", "features")
_NO_DOUBTS = {"cluster": False, "blocks": False, "missing": ()}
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


Codes = tuple[float, ...] | dict[str, tuple[float, ...]]


def settings_for(table: pd.DataFrame, outcome: str | None = None, treatment: str | None = None) -> dict[str, Any]:
    """The settings that start work on a trial."""
    return {"table": table.reset_index(drop=True), "source": "trial"} | _guesses(table, outcome, treatment)


def _guesses(table: pd.DataFrame, outcome: str | None, treatment: str | None) -> dict[str, Any]:
    """The outcome and the treatment. One that is a toss-up stays None, and is asked about."""
    try:
        reading = nudging.guess_columns(table, outcome, treatment)
    except NeedsChoice:
        return {"outcome": outcome, "treatment": treatment, "guessed": {}}
    names = {role: reading.columns(role)[0] for role in ("outcome", "treatment")}
    entries = {name: reading.entries[name] for name in names.values()}
    return names | {"guessed": {name: entry.why for name, entry in entries.items() if not entry.stated}}


class NudgingState(State):
    n_features_uncorrelated: Annotated[int, Field(le=MOST_FEATURES)] = 3
    n_features_correlated: Annotated[int, Field(le=MOST_FEATURES)] = 3
    avg_correlation: float = 0.2
    n_samples: Annotated[int, Field(le=MOST_PEOPLE)] = 2000
    nudge_avg: float = 0.25
    control_unique: float = 0.7
    control_precision: float = 0.7
    linear: bool = True
    balance: float = 0.5
    noise_frac: float = 0.4
    n_rescale: int = 1
    n_layers: int = 3
    seed: int = 0

    table: SavedTable | None = None  # the user's trial, which the settings down to `confirmed` describe
    outcome: str | None = "outcome"
    treatment: str | None = "nudge"
    guessed: Mapping[str, str] = {}  # why either of those two was guessed, by column
    treated: str | None = None
    control: str | None = None
    success: str | None = None
    cluster: str | Literal[False] | None = None
    blocks: str | Literal[False] | None = None
    missing: Codes | None = None
    roles: Mapping[str, str] = {}
    units: Mapping[str, str] = {}
    features: tuple[str, ...] | None = None
    confirmed: bool = False  # that the features predate the treatment

    source: Literal["simulated", "trial"] = "simulated"
    adjust: nudging.Adjustment = False
    higher_is_better: bool = True
    learner: str = "stack"
    regressor: str = "boosting"
    candidates: SavedTable | None = None  # other people to rank
    candidates_missing: Codes | None = None

    budget: Annotated[float, Field(gt=0, le=1), VIEW] = 0.25
    feature: Annotated[str | None, VIEW] = None
    subgroup: Annotated[str | None, VIEW] = None
    stage: Annotated[Literal["correlate", "draw", "bend", "assign", "add_noise", "coarsen"], VIEW] = "draw"
    swept: Annotated[str, VIEW] = "noise_frac"
    sweep_learner: Annotated[str, VIEW] = "ridge"
    measure: Annotated[str, VIEW] = "root_pehe"
    repeats: Annotated[int, Field(le=MOST_REPEATS), VIEW] = 8
    power: Annotated[float, VIEW] = 0.8
    effect_sought: Annotated[float | None, VIEW] = None  # in a repeat of the user's trial
    batch_size: Annotated[int, Field(ge=1, le=MOST_REPEATS), VIEW] = 1

    def parameters_without(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in nudging.PARAMETERS if name not in names}

    @derived
    def dataset(self) -> nudging.Dataset:
        """The simulated study."""
        return nudging.generate_datasets(1, seed=self.seed, **self.parameters_without())[0]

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
                f"The app makes at most {MOST_BATCH_ROWS:,} rows at once. Ask for fewer studies, "
                "or use the command chemwidgets nudging simulate."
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

    @derived
    def is_simulated(self) -> bool:
        return self.source == "simulated" or self.table is None

    @derived
    def analysed(self) -> pd.DataFrame:
        """The table that the estimates are of."""
        return self.dataset.table if self.is_simulated or self.table is None else self.table

    @derived
    def trial_options(self) -> dict[str, Any]:
        """The keywords of `nudging.estimate` that say what the columns are."""
        if self.is_simulated:
            return {"outcome": "outcome", "treatment": "nudge", "features": self.dataset.features} | _NO_DOUBTS
        if self.outcome is None or self.treatment is None:
            guess = nudging.guess_columns(self._undecided(), self.outcome, self.treatment)
            names = {role: guess.columns(role)[0] for role in ("outcome", "treatment")}
        else:
            names = {"outcome": self.outcome, "treatment": self.treatment}
        return names | {name: getattr(self, name) for name in _TRIAL_OPTIONS if getattr(self, name) not in (None, {})}

    def learner_options(self, name: str) -> dict[str, Any]:
        return {"learner": name, "seed": self.seed} | (
            {"regressor": self.regressor} if name in nudging.META_LEARNERS else {}
        )

    @background
    def trial(self) -> Callable[[Progress], nudging.Trial]:
        table, options = self.analysed, self.trial_options
        return lambda progress: nudging.read_trial(table, **options)

    @derived
    def question(self) -> NeedsChoice | None:
        """What the user must settle before the trial can be read. Its option is a setting."""
        try:
            _ = self.trial
        except NeedsChoice as doubt:
            return doubt
        return None

    @derived
    def reading(self) -> Reading:
        """How the trial was read or, while it cannot be, what the user has said of it."""
        try:
            reading = self.trial.reading
        except InputError:
            holders = {
                name: role for role, keyword in nudging.ROLE_KEYWORDS.items() if (name := getattr(self, keyword))
            }
            reading = nudging.stated_reading(self.analysed, {**self.roles, **holders}, self.units)
        for name in reading.columns("outcome", "treatment"):
            if name in self.guessed:
                reading = reading.assign(name, reading.role(name), self.guessed[name])
        return reading

    @derived
    def labels(self) -> list[str]:
        """The trial's columns that may hold identifiers or levels, and so are given as typed."""
        return [name for name, entry in self.reading.entries.items() if entry.role not in ("outcome", "feature")]

    @derived
    def features_settled(self) -> bool:
        return self.is_simulated or self.confirmed

    @derived
    def adjustment(self) -> nudging.Adjustment:
        return self.adjust if self.features_settled else False

    @background
    def average(self) -> Callable[[Progress], nudging.AverageEffect]:
        trial, adjust = self.trial, self.adjustment

        def work(progress: Progress) -> nudging.AverageEffect:
            average = nudging.average_of(trial, adjust)
            _ = average.balance  # cached now, so that no view waits for it
            return average

        return work

    @background
    def variation_verdict(self) -> Callable[[Progress], str]:
        average = self.average
        return lambda progress: average.variation_verdict

    @derived
    def shown_subgroup(self) -> str | None:
        names = self.trial.features
        return self.subgroup if self.subgroup in names else next(iter(names), None)

    @background
    def subgroups(self) -> Callable[[Progress], pd.DataFrame | None]:
        average, column = self.average, self.shown_subgroup
        return lambda progress: None if column is None else average.subgroups(column)

    @background
    def effect(self) -> Callable[[Progress], nudging.Effect]:
        """The fitted model of who responds."""
        average, higher_is_better = self.average, self.higher_is_better
        learner = nudging.Learner(self.learner, self.learner_options(self.learner).get("regressor"), self.seed)

        def work(progress: Progress) -> nudging.Effect:
            effect = nudging.fit_effect(average, learner, higher_is_better, progress)
            _ = effect.fitted, effect.variation_p  # cached now, so that no view waits for them
            return effect

        return work

    @background
    def people(self) -> Callable[[Progress], nudging.People]:
        """Those to be ranked: the candidates or, if there are none, the trial's."""
        trial, candidates, missing = self.trial, self.candidates, self.candidates_missing

        def work(progress: Progress) -> nudging.People:
            try:
                return nudging.People.of(trial.table if candidates is None else candidates, trial, missing)
            except NeedsChoice as doubt:
                if doubt.option != "missing":
                    raise
                raise NeedsChoice(
                    f"Of the people to rank, {doubt.question}", "candidates_missing", doubt.choices
                ) from doubt

        return work

    @background
    def predicted_for_candidates(self) -> Callable[[Progress], pd.Series | None]:
        effect, people = self.effect, None if self.candidates is None else self.people
        return lambda progress: None if people is None else effect.effects_on(people)

    @derived
    def choices(self) -> pd.DataFrame:
        """Whom to nudge among `people`."""
        others = self.predicted_for_candidates
        effects = self.effect.fitted if others is None else others
        return self.people.beside(self.effect.choose(effects, self.budget))

    @background
    def validation(self) -> Callable[[Progress], nudging.Validation]:
        effect = self.effect
        return lambda progress: effect.validate(progress=progress)

    @derived
    def comparison_options(self) -> dict[str, Any]:
        return {"regressor": self.regressor, "higher_is_better": self.higher_is_better, "seed": self.seed}

    @background
    def comparison(self) -> Callable[[Progress], pd.DataFrame]:
        trial, truth, options = self.trial, self.cate if self.is_simulated else None, self.comparison_options
        return lambda progress: nudging.compare_learners(trial, truth, **options, progress=progress)

    def settle(self, option: str, value: Any) -> None:
        with self.batch():
            super().settle(option, value)
            self._guess_the_rest()

    def _undecided(self) -> pd.DataFrame:
        """The table without the columns that the user has ruled out as the outcome and the treatment."""
        taken = [*self.roles, self.cluster, self.blocks]
        return self.analysed.drop(columns=[name for name in taken if name], errors="ignore")

    def _guess_the_rest(self) -> None:
        if self.outcome is None or self.treatment is None:
            found = _guesses(self._undecided(), self.outcome, self.treatment)
            self.set(**found | {"guessed": {**self.guessed, **found["guessed"]}})

    def choose_role(self, column: str, role: str) -> None:
        """Give a column a role. It loses the one that it had, and what was said on the strength of that is dropped."""
        with self.batch():
            self.guessed = {name: why for name, why in self.guessed.items() if name != column}
            self.roles = {name: held for name, held in self.roles.items() if name != column}
            for held, keyword in nudging.ROLE_KEYWORDS.items():
                if (held == role) != (getattr(self, keyword) == column):
                    self._hand_over(held, column if held == role else None)
            if role not in nudging.ROLE_KEYWORDS:
                self.roles = {**self.roles, column: role}
            if self.features is not None:
                self.features = tuple(name for name in self.features if name != column)
            self._guess_the_rest()

    def _hand_over(self, role: str, column: str | None) -> None:
        if role == "outcome":
            self.set(outcome=column, success=None, missing=None, effect_sought=None, features=None, confirmed=False)
        elif role == "treatment":
            self.set(treatment=column, treated=None, control=None, cluster=None, blocks=None)
            self.set(features=None, confirmed=False)
        else:
            self.set(**{nudging.ROLE_KEYWORDS[role]: column or False})

    def choose_unit(self, column: str, unit: str) -> None:
        self.units = {**self.units, column: unit}

    def choose_arm(self, role: Literal["treated", "control"], arm: str) -> None:
        """Giving one role the other's arm frees the other."""
        other = "control" if role == "treated" else "treated"
        self.set(**{role: arm, other: None if getattr(self, other) == arm else getattr(self, other)})

    def toggle_feature(self, defaults: Sequence[str], name: str) -> None:
        chosen = set(defaults if self.features is None else self.features) ^ {name}
        self.set(
            features=tuple(column for column in self.analysed.columns if column in chosen),
            roles={column: role for column, role in self.roles.items() if column != name},
        )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    return pd.concat(dict(enumerate(tables, start=1)), names=["study_id"]).reset_index(0).reset_index(drop=True)
