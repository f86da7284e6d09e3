"""The lab's inputs, and the models that follow from them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from chemwidgets import molecules
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.reading import Reading, RowNames
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.common.tables import annotate, as_typed, source_name, units_of
from chemwidgets.molecules import (
    DEFAULT,
    MOLECULE,
    TARGET,
    Recipe,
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
    """`roles` once a column has a new one. The molecule and the target have settings of their own."""
    kept = {name: each for name, each in roles.items() if name != column}
    return kept if role in (MOLECULE, TARGET) else kept | {column: role}


def _holder(current: str | None, column: str, takes_role: bool) -> str | None:
    return column if takes_role else None if current == column else current


class MoleculeState(State):
    table: SavedTable
    smiles_column: str | None = None  # None leaves it to the reader, as for the target
    target: str | None = None
    roles: Mapping[str, str] = {}
    units: Mapping[str, str] = {}
    method: str = DEFAULT  # or a name in molecules.MODELS
    features: tuple[str, ...] = ("morgan", "huckel")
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
        return {name: value for name, value in said.items() if value}

    @derived
    def reading(self) -> Reading:
        """For the card, which stands while a question is open."""
        return read_what_is_clear(self.table, **self.stated)

    def set_role(self, column: str, role: str) -> None:
        target = _holder(self.target, column, role == TARGET)
        self.set(
            smiles_column=_holder(self.smiles_column, column, role == MOLECULE),
            roles=_others(self.roles, column, role),
            **({} if target == self.target else {"target": target, "wanted": None, "tolerance": None}),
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
        load = partial(molecules.load, self.table, **self.stated)
        return lambda progress: load(features=["bits", "morgan"], progress=progress)

    @background
    def sides(self) -> Callable[[Progress], tuple[molecules.Dataset, molecules.Dataset]]:
        """The training molecules, and the test molecules."""
        split = partial(molecules.split, self.data, self.split, test_share=self.test_share, seed=self.seed)
        return lambda progress: split()

    @background
    def baselines(self) -> Callable[[Progress], dict[str, molecules.Evaluation]]:
        sides, seed = self.sides, self.seed
        return lambda progress: molecules.baselines(*sides, seed=seed, progress=progress)

    @background
    def path(self) -> Callable[[Progress], molecules.PenaltyPath]:
        sides, recipe = self.sides, self.recipe
        options = {"model": recipe.model, "features": recipe.features, "seed": recipe.seed}
        return lambda progress: molecules.penalty_path(*sides, **options, progress=progress)

    @background
    def _fitted_evaluation(self) -> Callable[[Progress], molecules.Evaluation]:
        sides, options = self.sides, self.options
        return lambda progress: molecules.evaluate(*sides, **options, progress=progress)

    @derived
    def evaluation(self) -> molecules.Evaluation:
        """The model on screen, fitted to the training molecules and scored on the test molecules."""
        return self.path.at(self.penalty) if self.is_penalised else self._fitted_evaluation

    @background
    def curve(self) -> Callable[[Progress], molecules.LearningCurve]:
        sides, options = self.sides, self.options
        return lambda progress: molecules.learning_curve(*sides, **options, progress=progress)

    @background
    def cross_validation(self) -> Callable[[Progress], molecules.Evaluation]:
        (training, _), options, by = self.sides, self.options, self.split
        return lambda progress: molecules.cross_validate(training, by=by, **options, progress=progress)

    @background
    def space(self) -> Callable[[Progress], pd.DataFrame]:
        data = self.data
        return lambda progress: molecules.chemical_space(data)

    @background
    def model(self) -> Callable[[Progress], molecules.Model]:
        """The model on screen, fitted to every molecule, for predicting new ones."""
        data, options = self.data, self.options

        def train(progress: Progress) -> molecules.Model:
            model = molecules.train(data, **options, progress=stage(progress, 0, 0.95))
            molecules.explain(model, data.smiles[0])  # builds its indexes now, not at the first keystroke
            return model

        return train

    @derived
    def shown_smiles(self) -> str:
        return str(self.sides[1].smiles[0]) if self.typed is None else self.typed

    @derived
    def smiles_problem(self) -> str:
        return molecules.smiles_problem(self.shown_smiles)

    @derived
    def explanation(self) -> molecules.Explanation:
        return molecules.explain(self.model, self.shown_smiles)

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

    @derived
    def candidate_reading(self) -> Reading:
        try:
            return read_roles(
                self.typed_candidates, [MOLECULE], smiles=self.candidate_smiles, roles=self.candidate_roles
            )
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
        """For each candidate in order, the five columns of `Model.predict`."""
        smiles, model = self.typed_candidates[self.candidate_column].tolist(), self.model
        return lambda progress: model.predict(smiles, progress=progress)

    @derived
    def goal(self) -> tuple[float, float]:
        """The wanted value and its tolerance: those chosen, or else the lower quartile and a quarter of the spread."""
        values = self.data.values
        wanted = float(f"{np.quantile(values, 0.25):.1e}") if self.wanted is None else self.wanted
        return wanted, self.tolerance or float(f"{values.std() / 4:.0e}") or 1.0

    @derived
    def ranking(self) -> pd.DataFrame:
        """The candidates' own columns beside ours, the likeliest first. The index holds their positions."""
        wanted, tolerance = self.goal
        found = self.candidate_predictions
        both = annotate(beside(self.typed_candidates.reset_index(drop=True), found), units=units_of(found))
        return molecules.rank(both, wanted, tolerance=tolerance)

    def submission(self) -> bytes:
        """What `write_predictions` gives for `candidates`. It raises `Pending` until that is ready."""
        return molecules.predictions_file(self.typed_candidates, self.candidate_reading, self.candidate_predictions)

    def choose_method(self, method: str) -> None:
        self.set(method=method, penalty=None)

    def toggle_features(self, name: str) -> None:
        chosen = set(self.features) ^ {name}
        if not chosen:
            raise InputError("A model needs at least one set of features. Add another before you drop this one.")
        self.set(features=tuple(each for each in molecules.FEATURES if each in chosen))
