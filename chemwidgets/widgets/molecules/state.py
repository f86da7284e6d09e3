"""The lab's inputs, and the models that follow from them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from chemwidgets import molecules
from chemwidgets.common.errors import InputError, NeedsChoice, require_choice
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.reading import Reading, RowNames
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.common.tables import annotate, as_typed, source_name, units_of
from chemwidgets.molecules import (
    CONDITION,
    DEFAULT,
    MOLECULE,
    TARGET,
    Recipe,
    Salts,
    SplitKind,
    beside,
    identifiers_of,
    named_column,
    read_roles,
    read_what_is_clear,
    without_practical_bits,
)
from chemwidgets.widgets.kit import VIEW, State, background, derived

MAX_ROWS = 100_000
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_QUICK_ROWS = 1_000  # of a table larger than this, a sample is modelled while the default is fitted
_LIGHT_FEATURES = ("bits", "morgan", "descriptors", "huckel")  # worked out together, so that chips answer at once


def _known_method(name: str) -> str:
    require_choice(name, [DEFAULT, *molecules.MODELS], "model")
    return name


def _known_features(names: tuple[str, ...]) -> tuple[str, ...]:
    Recipe.checked("ridge", names, None, 0)
    return names


def lab_table(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A table of molecules as the lab keeps it."""
    if len(table) > MAX_ROWS:
        raise InputError(f"The lab takes up to {MAX_ROWS:,} rows. For {name}, use the command chemwidgets molecules.")
    index_names_rows = RowNames.of(table).identifier is not None and table.index.name not in table
    return without_practical_bits(table).reset_index(drop=not index_names_rows)


def settings_for(
    table: pd.DataFrame, name: str, smiles: str | None = None, target: str | None = None
) -> dict[str, Any]:
    """The settings that start work on a table. It raises `NeedsChoice` if a column's role is in doubt."""
    table = lab_table(table, name)
    read_roles(table, smiles=smiles, target=target)
    return {"table": table, "smiles_column": smiles, "target": target and named_column(table, target)}


def _others(roles: Mapping[str, str], column: str, role: str) -> dict[str, str]:
    """`roles` once a column has a new one. The molecule, the target and the conditions have settings of their own."""
    kept = {name: each for name, each in roles.items() if name != column}
    return kept if role in (MOLECULE, TARGET, CONDITION) else kept | {column: role}


def _holder(current: str | None, column: str, takes_role: bool) -> str | None:
    return column if takes_role else None if current == column else current


class MoleculeState(State):
    table: SavedTable
    smiles_column: str | None = None  # None leaves it to the reader, as for the target
    target: str | None = None
    roles: Mapping[str, str] = {}
    units: Mapping[str, str] = {}
    conditions: tuple[str, ...] | None = None  # None asks, if repeated structures differ along a column
    salts: Salts | None = None  # None strips them, or asks
    log: bool | None = None  # whether to model the logarithm; None leaves it to the data
    method: Annotated[str, AfterValidator(_known_method)] = DEFAULT
    features: Annotated[tuple[str, ...], AfterValidator(_known_features)] = ("morgan", "huckel")
    penalty: Positive | None = None  # None leaves it to cross-validation
    split: SplitKind = "random"
    test_share: Annotated[float, Field(ge=0.05, le=0.5)] = 0.2
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    candidates: SavedTable | None = None  # molecules to predict, such as the practical's test file
    candidate_smiles: str | None = None
    candidate_roles: Mapping[str, str] = {}
    candidate_units: Mapping[str, str] = {}

    picked: Annotated[int | None, VIEW] = None  # a row of the table
    colouring: Annotated[Literal["value", "side", "error"], VIEW] = "value"
    typed: Annotated[str | None, VIEW] = None
    wanted: Annotated[float | None, VIEW] = None
    tolerance: Annotated[Positive | None, VIEW] = None
    wants_yes: Annotated[bool, VIEW] = True
    held: Annotated[Mapping[str, float | str], VIEW] = {}  # the conditions of molecules that come without them
    aim: Annotated[Literal["max", "min", "wanted", "informative"], VIEW] = "max"
    batch_size: Annotated[int, Field(ge=1, le=molecules.MOST_SUGGESTED), VIEW] = 10

    def __init__(self, *, offers_default: bool = True, **values: Any) -> None:
        self.offers_default = offers_default  # not a setting, so that no saved work can bring the default back
        super().__init__(**values)

    def settle(self, option: str, value: Any) -> None:
        super().settle("smiles_column" if option == "smiles" else option, value)

    @derived
    def stated(self) -> dict[str, Any]:
        """The keywords of `molecules.load` for what the user has said of the columns."""
        said = {
            "target": self.target,
            "smiles": self.smiles_column,
            "roles": dict(self.roles),
            "units": dict(self.units),
        }
        conditions = {} if self.conditions is None else {"conditions": list(self.conditions)}
        return {name: value for name, value in said.items() if value} | conditions

    @derived
    def reading(self) -> Reading:
        """For the card, which stands while a question is open."""
        return read_what_is_clear(self.table, **self.stated)

    def set_role(self, column: str, role: str) -> None:
        target = _holder(self.target, column, role == TARGET)
        conditions = tuple(name for name in self.conditions or () if name != column) + (column,) * (role == CONDITION)
        self.set(
            conditions=conditions if conditions or self.conditions is not None else None,
            smiles_column=_holder(self.smiles_column, column, role == MOLECULE),
            roles=_others(self.roles, column, role),
            **({} if target == self.target else {"target": target, "log": None, "wanted": None, "tolerance": None}),
        )

    @derived
    def shown_method(self) -> str:
        return "ridge" if self.method == DEFAULT and not self.offers_default else self.method

    @derived
    def recipe(self) -> Recipe:
        """The model that is chosen, without its penalty: moving that must not start the fits again."""
        method = self.shown_method
        return Recipe.checked(method, None if method == DEFAULT else self.features, None, self.seed)

    @derived
    def is_penalised(self) -> bool:
        return self.shown_method != DEFAULT and molecules.MODELS[self.shown_method].l1_share is not None

    @derived
    def options(self) -> dict[str, Any]:
        """The keywords of `molecules.train` for the model on screen."""
        penalty = self.path.nearest(self.penalty) if self.is_penalised else None
        return replace(self.recipe, penalty=penalty).keywords

    @background
    def data(self) -> Callable[[Progress], molecules.Dataset]:
        features = _LIGHT_FEATURES if len(self.table) <= _QUICK_ROWS else ()  # a small table is parsed only once
        load = partial(molecules.load, self.table, **self.stated, salts=self.salts, log=self.log, features=features)

        def read(progress: Progress) -> molecules.Dataset:
            data = load(progress=progress)
            _ = data.findings  # worked out here, off the main thread
            return data

        return read

    @background
    def featured(self) -> Callable[[Progress], molecules.Dataset]:
        """`data` with features, for which the default model does not wait."""
        data = self.data
        return lambda progress: data.with_features(_LIGHT_FEATURES, progress=progress)

    @derived
    def _more_features(self) -> tuple[str, ...]:
        return tuple(name for name in self.recipe.features if name not in _LIGHT_FEATURES)

    @background
    def _fully_featured(self) -> Callable[[Progress], molecules.Dataset]:
        data, more = self.featured, self._more_features
        return lambda progress: data.with_features(more, progress=progress)

    @derived
    def _modelled(self) -> molecules.Dataset:
        is_ready = set(self.recipe.features) <= set(self.data.molecules.features)
        return self.data if is_ready else self._fully_featured

    def _splitting(self, data: molecules.Dataset) -> Callable[[], tuple[molecules.Dataset, molecules.Dataset]]:
        return partial(molecules.split, data, self.split, test_share=self.test_share, seed=self.seed)

    @background
    def sides(self) -> Callable[[Progress], tuple[molecules.Dataset, molecules.Dataset]]:
        """The training molecules, and the test molecules."""
        split = self._splitting(self._modelled)
        return lambda progress: split()

    @background
    def baselines(self) -> Callable[[Progress], dict[str, molecules.Evaluation]]:
        split, seed = self._splitting(self.featured), self.seed
        return lambda progress: molecules.baselines(*split(), seed=seed, progress=progress)

    @background
    def path(self) -> Callable[[Progress], molecules.PenaltyPath]:
        sides, recipe = self.sides, self.recipe
        options = {"model": recipe.model, "features": recipe.features, "seed": recipe.seed}
        return lambda progress: molecules.penalty_path(*sides, **options, progress=progress)

    @background
    def _fitted_evaluation(self) -> Callable[[Progress], molecules.Evaluation]:
        sides, options = self.sides, self.options
        return lambda progress: molecules.evaluate(*sides, **options, progress=progress)

    @property
    def has_quick_look(self) -> bool:
        return self.shown_method == DEFAULT and len(self.table) > _QUICK_ROWS

    @background
    def quick_look(self) -> Callable[[Progress], molecules.Evaluation | None]:
        """Ridge on a sample of the table, or None. Whatever is wrong with the table, `data` will say."""
        table = self.table
        stated: dict[str, Any] = {"conditions": (), "salts": self.salts or "strip", "log": self.log} | self.stated

        def fit(progress: Progress) -> molecules.Evaluation | None:
            with suppress(InputError):
                sample = table.sample(_QUICK_ROWS, random_state=0)
                data = molecules.load(sample, **stated, features=("morgan", "huckel"), progress=stage(progress, 0, 0.5))
                return molecules.penalty_path(*molecules.split(data), progress=stage(progress, 0.5, 1)).at()
            return None

        return fit

    @derived
    def evaluation(self) -> molecules.Evaluation:
        """The model on screen, fitted to the training molecules and scored on the test molecules."""
        return self.path.at(self.penalty) if self.is_penalised else self._fitted_evaluation

    @background
    def curve(self) -> Callable[[Progress], molecules.LearningCurve]:
        sides, options = self.sides, self.options
        return lambda progress: molecules.learning_curve(*sides, **options, progress=progress)

    @derived
    def cross_validation_problem(self) -> str:
        return molecules.cross_validation_problem(self.sides[0], by=self.split, seed=self.seed)

    @background
    def cross_validation(self) -> Callable[[Progress], molecules.Evaluation]:
        (training, _), options, by = self.sides, self.options, self.split
        return lambda progress: molecules.cross_validate(training, by=by, **options, progress=progress)

    @background
    def space(self) -> Callable[[Progress], pd.DataFrame]:
        data = self.featured
        return lambda progress: molecules.chemical_space(data, progress=progress)

    @background
    def model(self) -> Callable[[Progress], molecules.Model]:
        """The model on screen, fitted to every molecule, for predicting new ones."""
        data, options = self._modelled, self.options

        def train(progress: Progress) -> molecules.Model:
            model: molecules.Model = molecules.train(data, **options, progress=stage(progress, 0, 0.95))
            model.nearest(data.smiles[0])  # builds its indexes now, not at the first keystroke
            return model

        return train

    @derived
    def shown_smiles(self) -> str:
        return str(self.sides[1].smiles[0]) if self.typed is None else self.typed

    @derived
    def smiles_problem(self) -> str:
        return molecules.smiles_problem(self.shown_smiles)

    @derived
    def held_conditions(self) -> dict[str, Any]:
        """A value for each condition: the one chosen, if it still applies, or else the commonest."""
        found = {}
        for condition in self.data.molecules.conditions.columns:
            own = self.held.get(condition.name)
            applies = isinstance(own, float) if condition.kind == "number" else own in condition.levels
            found[condition.name] = own if applies else condition.usual
        return found

    @derived
    def explanation(self) -> molecules.Explanation:
        return molecules.explain(self.model, self.shown_smiles, conditions=self.held_conditions)

    def open_candidates(self, table: pd.DataFrame, smiles: str | None = None) -> None:
        self.set(candidates=table, candidate_smiles=smiles, candidate_roles={}, candidate_units={})

    def set_candidate_role(self, column: str, role: str) -> None:
        smiles = _holder(self.candidate_smiles, column, role == MOLECULE)
        self.set(candidate_smiles=smiles, candidate_roles=_others(self.candidate_roles, column, role))

    @derived
    def typed_candidates(self) -> pd.DataFrame:
        if self.candidates is None:
            raise InputError("There are no molecules to predict. Open a table of them in Candidates.")
        return annotate(as_typed(self.candidates), units=self.candidate_units)

    def conditions_in(self, table: pd.DataFrame) -> list[str]:
        return [name for name in self.conditions or () if name in table]

    @derived
    def candidates_stated(self) -> dict[str, Any]:
        conditions = [name for name in self.conditions_in(self.typed_candidates) if name != self.candidate_smiles]
        return {"smiles": self.candidate_smiles, "roles": self.candidate_roles, "conditions": conditions}

    @derived
    def candidate_conditions(self) -> dict[str, Any]:
        """Those for which the candidates have no column."""
        own = self.model.condition_columns(self.typed_candidates)
        return {name: value for name, value in self.held_conditions.items() if name not in own}

    @derived
    def candidate_reading(self) -> Reading:
        try:
            return read_roles(self.typed_candidates, [MOLECULE], **self.candidates_stated)
        except NeedsChoice as doubt:
            raise NeedsChoice(doubt.question, "candidate_smiles", doubt.choices) from doubt

    @derived
    def candidate_column(self) -> str:
        return self.candidate_reading.columns(MOLECULE)[0]

    @derived
    def candidate_source(self) -> str:
        return source_name(self.typed_candidates) or "candidates"

    @derived
    def candidate_names(self) -> RowNames:
        return RowNames.of(self.typed_candidates, next(iter(identifiers_of(self.candidate_reading)), None))

    @background
    def candidate_predictions(self) -> Callable[[Progress], pd.DataFrame]:
        """For each candidate in order, the columns of `Model.predict`."""
        table, model, held = self.typed_candidates, self.model, self.candidate_conditions
        smiles = table[self.candidate_column].tolist()
        return lambda progress: model.predict(
            smiles, conditions=model.conditions_of(table, held).by_name(), progress=progress
        )

    @derived
    def suggestion_options(self) -> dict[str, Any]:
        """The keywords of `molecules.suggest`."""
        aim = "max" if self.aim == "wanted" and self.data.classes else self.aim
        options = {
            "n": self.batch_size,
            "goal": self.goal[0] if aim == "wanted" else aim,
            "smiles": self.candidate_column,
        }
        return options | ({"conditions": self.candidate_conditions} if self.candidate_conditions else {})

    @background
    def suggestions(self) -> Callable[[Progress], molecules.Suggestions]:
        """The index holds their positions among the candidates."""
        suggest = partial(molecules.suggest, self.model, self.typed_candidates.reset_index(drop=True))
        options = self.suggestion_options
        return lambda progress: suggest(**options, progress=progress)

    @derived
    def goal(self) -> tuple[float, float]:
        """The wanted value and its tolerance: those chosen, or else the lower quartile and a narrow band about it."""
        values = self.data.values
        wanted = float(f"{np.quantile(values, 0.25):.1e}") if self.wanted is None else self.wanted
        usual = min(values.std() / 4, abs(wanted) / 2 if values.min() > 0 else np.inf)  # values may span decades
        return wanted, self.tolerance or float(f"{usual:.0e}") or 1.0

    @derived
    def ranking(self) -> pd.DataFrame:
        """The candidates' own columns beside ours, the likeliest first. The index holds their positions."""
        found = self.candidate_predictions
        both = annotate(beside(self.typed_candidates.reset_index(drop=True), found), units=units_of(found))
        both.attrs = {**both.attrs, "classes": list(self.data.classes), "is_log": found.attrs.get("is_log", False)}
        return molecules.rank(both, self.sought, tolerance=self.goal[1])

    @derived
    def sought(self) -> float | str:
        """The value, or the class, that the candidates are ranked against."""
        return self.data.classes[self.wants_yes] if self.data.classes else self.goal[0]

    def submission(self, kind: Literal["csv", "sdf"] = "csv") -> Callable[[Progress], bytes]:
        """The work of making what `write_predictions` gives for `candidates`. It raises `Pending` until it can."""
        known = self.typed_candidates, self.candidate_reading, self.candidate_predictions
        return partial(molecules.predictions_file, *known, kind)

    def choose_method(self, method: str) -> None:
        self.set(method=method, penalty=None)

    def toggle_features(self, name: str) -> None:
        chosen = set(self.features) ^ {name}
        if not chosen:
            raise InputError("A model needs at least one set of features. Add another before you drop this one.")
        self.set(features=tuple(each for each in molecules.FEATURES if each in chosen))
