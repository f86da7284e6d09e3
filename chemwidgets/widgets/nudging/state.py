"""The user's trial, and the estimates that follow from it or from the simulated study."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from chemwidgets import nudging
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import Levels, Reading
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.widgets.kit import VIEW, background, derived
from chemwidgets.widgets.nudging.pooling_state import PoolingState
from chemwidgets.widgets.nudging.simulator_state import LearnerName

_TRIAL_OPTIONS = (
    "treated",
    "control",
    "success",
    "cluster",
    "blocks",
    "took_up",
    "missing",
    "roles",
    "units",
    "features",
)
_NO_DOUBTS = {"cluster": False, "blocks": False, "missing": ()}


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


def _doubt(read: Callable[[], object]) -> NeedsChoice | None:
    try:
        read()
    except NeedsChoice as doubt:
        return doubt
    return None


class NudgingState(PoolingState):
    table: SavedTable | None = None  # the user's trial, which the settings down to `confirmed` describe
    outcome: str | None = "outcome"
    treatment: str | None = "nudge"
    guessed: Mapping[str, str] = {}  # why either of those two was guessed, by column
    treated: str | None = None
    control: str | None = None
    success: str | None = None
    cluster: str | Literal[False] | None = None
    blocks: str | tuple[str, ...] | bool | None = None
    took_up: str | None = None
    missing: Codes | None = None
    roles: Mapping[str, str] = {}
    units: Mapping[str, str] = {}
    features: tuple[str, ...] | None = None
    confirmed: bool = False  # that the features predate the treatment

    source: Literal["simulated", "trial"] = "simulated"
    adjust: nudging.Adjustment = False
    se_type: nudging.SeType = "CR2"
    learner: LearnerName = "stack"
    candidates: SavedTable | None = None  # other people to rank
    candidates_missing: Codes | None = None

    budget: Annotated[float, Field(gt=0, le=1), VIEW] = 0.25
    subgroup: Annotated[str | None, VIEW] = None
    effect_sought: Annotated[float | None, VIEW] = None  # in a repeat of the user's trial

    @derived
    def is_simulated(self) -> bool:
        return self.source == "simulated" or self.table is None

    @property
    def has_own_data(self) -> bool:
        return super().has_own_data or not self.is_simulated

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
        names |= {} if self.se_type == "CR2" else {"se_type": self.se_type}
        return names | {name: getattr(self, name) for name in _TRIAL_OPTIONS if getattr(self, name) not in (None, {})}

    @background
    def trial(self) -> Callable[[Progress], nudging.Trial]:
        table, options = self.analysed, self.trial_options
        return lambda progress: nudging.read_trial(table, **options, progress=progress)

    @derived
    def question(self) -> NeedsChoice | None:
        """What the user must settle before the trial can be read. Its option is a setting."""
        return _doubt(lambda: self.trial)

    @derived
    def arm_names(self) -> list[str]:
        """Those of the user's trial, as far as its treatment is known."""
        if self.is_simulated or self.treatment is None or self.treatment not in self.analysed.columns:
            return []
        return Levels.of(self.analysed, self.treatment).names[: nudging.MOST_ARMS]

    @derived
    def has_many_arms(self) -> bool:
        return len(self.arm_names) > 2

    @background
    def all_arms(self) -> Callable[[Progress], nudging.Trial]:
        """The trial with every arm, of which `trial` has two."""
        table, options = self.analysed, {name: said for name, said in self.trial_options.items() if name != "treated"}
        return lambda progress: nudging.read_trial(table, **options, every_arm=True, progress=progress)

    @derived
    def arms_question(self) -> NeedsChoice | None:
        return _doubt(lambda: self.all_arms)

    @background
    def arms(self) -> Callable[[Progress], nudging.ArmComparison]:
        options = self.all_arms, self.adjustment, self.higher_is_better, self.seed
        return lambda progress: nudging.arms_of(*options, progress)

    @background
    def arms_gain(self) -> Callable[[Progress], str]:
        arms = self.arms

        def work(progress: Progress) -> str:
            verdict, _ = arms.gain_verdict(progress=progress), arms.fitted  # cached now, so that no view waits for it
            return verdict

        return work

    @background
    def best_arms(self) -> Callable[[Progress], tuple[nudging.People, pd.DataFrame]]:
        arms, read, _ = self.arms, self._people_reader(self.all_arms), self.arms_gain
        return lambda progress: (people := read(progress), arms.fitted if people.in_trial else arms.best_arm_of(people))

    @derived
    def reading(self) -> Reading:
        """How the trial was read or, while it cannot be, what the user has said of it."""
        try:
            reading = (self.all_arms if self.has_many_arms and self.question else self.trial).reading
        except InputError:
            holders = {name: role for role in nudging.ROLE_KEYWORDS for name in self.holders(role)}
            reading = nudging.stated_reading(self.analysed, {**self.roles, **holders}, self.units)
        for name in reading.columns("outcome", "treatment"):
            if name in self.guessed:
                reading = reading.assign(name, reading.role(name), self.guessed[name])
        return reading

    def holders(self, role: str) -> tuple[str, ...]:
        """The columns that were said to have one of the roles with a keyword of their own."""
        said = getattr(self, nudging.ROLE_KEYWORDS[role])
        names = (said,) if isinstance(said, str) else said if isinstance(said, tuple) else ()
        return tuple(name for name in names if name != nudging.ROW_ORDER)

    @derived
    def labels(self) -> list[str]:
        """The trial's columns that may hold identifiers or levels, and so are given as typed."""
        return [name for name, entry in self.reading.entries.items() if entry.role not in ("outcome", "feature")]

    @derived
    def features_settled(self) -> bool:
        return self.is_simulated or self.confirmed

    def awaits_confirming(self, trial: nudging.Trial) -> bool:
        return not self.features_settled and bool(trial.features)

    @derived
    def adjustment(self) -> nudging.Adjustment:
        return self.adjust if self.features_settled else False

    @background
    def average(self) -> Callable[[Progress], nudging.AverageEffect]:
        trial, adjust = self.trial, self.adjustment

        def work(progress: Progress) -> nudging.AverageEffect:
            average = nudging.average_of(trial, adjust, progress)
            _ = average.balance, average.verdict, average.notes  # cached now, so that no view waits for it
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
        return self._people_reader(self.trial)

    def lacking(self, trial: nudging.Trial) -> list[str]:
        """The features that the candidates lack, as when they were meant for another trial."""
        return [] if self.candidates is None else [name for name in trial.features if name not in self.candidates]

    def ranked_in(self, trial: nudging.Trial) -> pd.DataFrame | None:
        """The candidates, if there are any that this trial can rank."""
        return None if self.lacking(trial) else self.candidates

    def _people_reader(self, trial: nudging.Trial) -> Callable[[Progress], nudging.People]:
        candidates, missing = self.ranked_in(trial), self.candidates_missing

        def work(progress: Progress) -> nudging.People:
            try:
                if candidates is None:
                    return nudging.People.of(trial.table, trial)
                return nudging.People.of(candidates, trial, missing)
            except NeedsChoice as doubt:
                if doubt.option != "missing":
                    raise
                raise NeedsChoice(
                    f"Of the people to rank, {doubt.question}", "candidates_missing", doubt.choices
                ) from doubt

        return work

    @background
    def limits(self) -> Callable[[Progress], pd.DataFrame]:
        """The effect on each of `people`, with its limits."""
        effect, people = self.effect, self.people
        return lambda progress: effect.limits_on(people, progress=progress)

    @derived
    def choices(self) -> pd.DataFrame:
        """Whom to nudge among `people`."""
        return self.effect.ranked(self.people, self.limits, self.budget)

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
        taken = [*self.roles, self.took_up, *self.holders("cluster"), *self.holders("block")]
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
            for held in nudging.ROLE_KEYWORDS:
                if (held == role) != (column in self.holders(held)):
                    self._hand_over(held, column if held == role else None, column)
            if role == "take-up" or self.took_up == column:
                self.took_up = column if role == "take-up" else None
            if role not in nudging.ROLE_KEYWORDS:
                self.roles = {**self.roles, column: role}
            if self.features is not None:
                self.features = tuple(name for name in self.features if name != column)
            self._guess_the_rest()

    def _hand_over(self, role: str, column: str | None, changed: str) -> None:
        if role == "outcome":
            self.set(outcome=column, success=None, missing=None, effect_sought=None, features=None, confirmed=False)
        elif role == "treatment":
            self.set(treatment=column, treated=None, control=None, cluster=None, blocks=None)
            self.set(features=None, confirmed=False)
        elif role == "cluster":
            self.cluster = column or False
        else:  # several columns together can make the blocks
            names = (*self.holders(role), column) if column else tuple(n for n in self.holders(role) if n != changed)
            self.blocks = names if len(names) > 1 else names[0] if names else False

    def choose_take_up(self, column: str | None) -> None:
        if column is None:
            self.took_up = None
        else:
            self.choose_role(column, "take-up")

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
            took_up=None if self.took_up == name else self.took_up,
        )
