"""Several studies, simulated or uploaded, and what pooling them gives."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, cast

import pandas as pd
from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from chemwidgets import nudging
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import Reading
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.widgets.kit import VIEW, background, derived
from chemwidgets.widgets.nudging.simulator_state import SimulatorState

MOST_RELATED = 60
MOST_STUDY_SIZE = 3000
MOST_KINDS = 6  # of domain, and of nudge
MOST_WEIGHT = 3

Weight = Annotated[float, Field(ge=0, le=MOST_WEIGHT)]
Kinds = Annotated[int, Field(ge=1, le=MOST_KINDS)]
Keyword = Literal[
    "outcome",
    "treatment",
    "treated",
    "control",
    "success",
    "cluster",
    "blocks",
    "missing",
    "roles",
    "units",
    "features",
    "took_up",
    "se_type",
]
_RESTING_ON = {"outcome": ("success", "missing"), "treatment": ("treated", "control", "cluster", "blocks")}


class PoolingState(SimulatorState):
    n_studies: Annotated[int, Field(ge=2, le=MOST_RELATED)] = 12
    study_size: Annotated[int, Field(ge=50, le=MOST_STUDY_SIZE)] = 500
    n_nudge_domain: Kinds = 3
    n_nudge_type: Kinds = 3
    nudge_domain_variation: Weight = 0.2
    nudge_type_variation: Weight = 0.5
    dataset_variation: Weight = 0.5

    studies: Annotated[Mapping[str, SavedTable], Field(max_length=nudging.MOST_STUDIES)] = {}  # the user's own
    study_options: Mapping[str, Mapping[Keyword, JsonValue]] = {}  # what was said of each
    study_labels: Mapping[str, Mapping[Literal["domain", "nudge_type"], str]] = {}
    unpooled_features: tuple[str, ...] = ()
    studies_confirmed: bool = False  # that their shared features predate the nudge
    standardise: bool | None = None
    pool_source: Literal["simulated", "uploaded"] = "uploaded"  # once the user has data

    study: Annotated[str | None, VIEW] = None

    @derived
    def pools_simulated(self) -> bool:
        return self.pool_source == "simulated" or not self.has_own_data

    @property
    def has_own_data(self) -> bool:
        return bool(self.studies)

    @derived
    def related_options(self) -> dict[str, Any]:
        """The keywords of `generate_related_datasets`. The nudge and the noise are left to differ between studies."""
        parameters = self.parameters_without("nudge_avg", "noise_frac", "control_unique", "control_precision")
        layers = {name: getattr(self, name) for name in nudging.LAYERS}
        return {"n": self.n_studies, **layers, "seed": self.seed} | parameters | {"n_samples": self.study_size}

    @background
    def related(self) -> Callable[[Progress], list[nudging.Dataset]]:
        options = self.related_options
        return lambda progress: nudging.generate_related_datasets(**options, progress=progress)

    @background
    def pooled(self) -> Callable[[Progress], nudging.Pooled]:
        upward = self.higher_is_better
        if self.pools_simulated:
            related = self.related
            return lambda progress: nudging.pool(related, higher_is_better=upward, progress=progress)
        studies, said, standardise = self.studies, self.study_options, self.standardise
        unused = self.unpooled_features
        domains, types = (
            {name: own[layer] for name, own in self.study_labels.items() if layer in own}
            for layer in ("domain", "nudge_type")
        )
        return lambda progress: nudging.pool(
            studies,
            leave_out=unused,
            domains=domains,
            nudge_types=types,
            standardise=standardise,
            higher_is_better=upward,
            options=nudging.guess_study_columns(studies, said),
            progress=progress,
        )

    @derived
    def can_pool(self) -> bool:
        return self.pools_simulated or len(self.studies) > 1

    @derived
    def pooled_features_settled(self) -> bool:
        return self.pools_simulated or self.studies_confirmed or not self.pooled.features

    @background
    def study_reading(self) -> Callable[[Progress], Reading]:
        """How the uploaded study that is shown was read or, while it cannot be, what the user has said of it."""
        name, studies, options, unused = self.shown_study, self.studies, self.study_options, self.unpooled_features

        def work(progress: Progress) -> Reading:
            table, said = studies[name], cast(dict[str, Any], dict(options.get(name, {})))
            stated = {said[role]: role for role in _RESTING_ON if role in said}
            try:
                so_far = dict(list(studies.items())[: list(studies).index(name) + 1])
                said = nudging.guess_study_columns(so_far, options)[name]
                reading = nudging.read_study(table, unused, **said, progress=progress).reading
            except InputError:  # which pooling reports
                roles = said.get("roles", {}) | {said[role]: role for role in _RESTING_ON if role in said}
                reading = nudging.stated_reading(table, roles, said.get("units", {}))
            for column in reading.columns(*_RESTING_ON):
                if column not in stated:
                    reading = reading.assign(column, reading.role(column), "its name or its values suggest it")
            return reading

        return work

    @background
    def left_out(self) -> Callable[[Progress], nudging.LeftOut]:
        pooled = self.pooled
        return lambda progress: pooled.validate(progress=progress)

    @derived
    def study_names(self) -> list[str]:
        return [f"study {number + 1}" for number in range(self.n_studies)] if self.pools_simulated else [*self.studies]

    @derived
    def shown_study(self) -> str:
        return self.study if self.study is not None and self.study in self.study_names else self.study_names[0]

    @background
    def study_limits(self) -> Callable[[Progress], pd.DataFrame]:
        """The pooled model's effects on the people of the study that is shown."""
        pooled, name, _ = self.pooled, self.shown_study, self.left_out  # which fits the model
        return lambda progress: pooled.fitted(name)

    @background
    def study_errors(self) -> Callable[[Progress], dict[str, float]]:
        """The root PEHE in the simulated study that is shown, when it is pooled and when it stands alone."""
        pooled, name, limits, learner = (
            self.pooled,
            self.shown_study,
            self.study_limits,
            nudging.Learner(seed=self.seed),
        )
        dataset = self.related[pooled.position(name)]

        def work(progress: Progress) -> dict[str, float]:
            truth = dataset.cate(progress=progress)
            alone = nudging.fit_effect(pooled.effects[name], learner, True, progress).fitted
            effects = {"pooled": limits["prediction"], "alone": alone}
            return {how: nudging.score(each, truth)["root_pehe"] for how, each in effects.items()}

        return work

    def label_of(self, study: str, layer: Literal["domain", "nudge_type"]) -> str:
        return self.study_labels.get(study, {}).get(layer, self._own_labels[study].get(layer, ""))

    @derived
    def _own_labels(self) -> dict[str, dict[str, str]]:
        return {name: nudging.study_labels(table) for name, table in self.studies.items()}

    def label_study(self, layer: str, text: str) -> None:
        name = self.shown_study
        self.set(study_labels={**self.study_labels, name: {**self.study_labels.get(name, {}), layer: text.strip()}})

    def choose_study_role(self, column: str, role: str) -> None:
        """The column loses the role that it had, and what was said on the strength of that is dropped."""
        said, was = self._said_of_study(), self.study_reading.role(column)
        roles = {name: held for name, held in said.get("roles", {}).items() if name != column}
        for main, resting in _RESTING_ON.items():
            if main in (role, was):
                said = {key: value for key, value in said.items() if key not in (main, *resting)}
        if "block" in (role, was):
            others = [name for name in self.study_reading.columns("block") if name != column]
            said["blocks"] = others + [column] * (role == "block") or False
        if "cluster" in (role, was):
            said["cluster"] = role == "cluster" and column
        if said.get("took_up") == column:
            del said["took_up"]
        if role in _RESTING_ON:
            said[role] = column
        elif role not in nudging.ROLE_KEYWORDS:
            roles[column] = role
        with self.batch():
            self._say_of_study(said | {"roles": roles})
            if "outcome" in (role, was):
                self.standardise = None
            if role in ("feature", "category"):
                self.unpooled_features = tuple(name for name in self.unpooled_features if name != column)

    def choose_study_unit(self, column: str, unit: str) -> None:
        said = self._said_of_study()
        self._say_of_study(said | {"units": said.get("units", {}) | {column: unit}})

    def _said_of_study(self) -> dict[str, Any]:
        return cast(dict[str, Any], dict(self.study_options.get(self.shown_study, {})))

    def _say_of_study(self, said: Mapping[str, Any]) -> None:
        self.study_options = {**self.study_options, self.shown_study: cast(Any, said)}

    def forget_study_answers(self) -> None:
        self._say_of_study({})

    def toggle_pooled_feature(self, name: str) -> None:
        self.unpooled_features = tuple(sorted({*self.unpooled_features} ^ {name}))

    def add_studies(self, tables: Mapping[str, pd.DataFrame]) -> None:
        """One with the name of an earlier study replaces it, and keeps its domain and type."""
        if len(studies := {**self.studies, **tables}) > nudging.MOST_STUDIES:
            raise InputError(f"That would make {len(studies)} studies, and the limit is {nudging.MOST_STUDIES}.")
        options = {name: said for name, said in self.study_options.items() if name not in tables}
        self.set(
            studies=studies, study_options=options, pool_source="uploaded", standardise=None, studies_confirmed=False
        )

    def remove_study(self) -> None:
        name, settings = self.shown_study, ("studies", "study_options", "study_labels")
        kept = {each: {key: said for key, said in getattr(self, each).items() if key != name} for each in settings}
        self.set(**kept, studies_confirmed=False)  # the others may share more features

    def settle(self, option: str, value: Any) -> None:
        if option == "options":  # as JSON has them, so that saved work gives the same
            self.study_options = to_jsonable_python(value)
        else:
            super().settle(option, value)
