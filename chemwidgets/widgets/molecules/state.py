"""The lab's inputs, and the models that follow from them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from chemwidgets import molecules
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.molecules.reading import (
    find_smiles_column,
    find_target_column,
    named_column,
    possible_targets,
    without_practical_bits,
)
from chemwidgets.molecules.recipes import DEFAULT, Recipe
from chemwidgets.molecules.splits import SplitKind
from chemwidgets.molecules.submissions import ids_of, submission_csv
from chemwidgets.widgets.kit import VIEW, State, background, derived

MAX_ROWS = 100_000
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def lab_table(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A table of molecules as the lab keeps it."""
    if len(table) > MAX_ROWS:
        raise InputError(f"The lab takes up to {MAX_ROWS:,} rows. For {name}, use the command chemwidgets molecules.")
    find_smiles_column(table, name)
    return without_practical_bits(table).reset_index(drop=True)


def settings_for(table: pd.DataFrame, name: str, target: str | None = None) -> dict[str, Any]:
    """The settings that start work on a table. It raises `NeedsChoice` if the target is in doubt."""
    table = lab_table(table, name)
    target = find_target_column(table, name) if target is None else named_column(table, target)
    return {"table": table, "smiles_column": find_smiles_column(table), "target": target}


def settings_with_guess(table: pd.DataFrame, target: str | None) -> dict[str, Any]:
    """The same where nobody can be asked. The Data tab shows the guess, and can change it."""
    with suppress(NeedsChoice):
        return settings_for(table, "the table", target)
    return settings_for(table, "the table", possible_targets(table)[-1])


class MoleculeState(State):
    table: SavedTable
    smiles_column: str
    target: str
    method: str = DEFAULT  # or a name in molecules.MODELS
    features: tuple[str, ...] = ("morgan", "huckel")
    penalty: Positive | None = None  # None leaves it to cross-validation
    split: SplitKind = "random"
    test_share: Annotated[float, Field(ge=0.05, le=0.5)] = 0.2
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    candidates: SavedTable | None = None  # molecules to predict, such as the practical's test file

    picked: Annotated[int | None, VIEW] = None  # a row of the table
    colouring: Annotated[Literal["value", "side", "error"], VIEW] = "value"
    typed: Annotated[str | None, VIEW] = None
    wanted: Annotated[float | None, VIEW] = None
    tolerance: Annotated[Positive | None, VIEW] = None

    def __init__(self, *, offers_default: bool = True, **values: Any) -> None:
        self.offers_default = offers_default  # not a setting, so that no saved work can bring the default back
        super().__init__(**values)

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
        recipe = self.recipe
        if recipe.is_default:
            return {"seed": recipe.seed}
        penalty = {"penalty": self.path.nearest(self.penalty)} if self.is_penalised else {}
        return {"model": recipe.model, "features": list(recipe.features), **penalty, "seed": recipe.seed}

    @background
    def data(self) -> Callable[[Progress], molecules.Dataset]:
        load = partial(molecules.load, self.table, self.target, smiles=self.smiles_column)
        return lambda progress: load(features=molecules.FEATURES, progress=progress)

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
    def curve(self) -> Callable[[Progress], pd.DataFrame]:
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
    def explanation(self) -> molecules.Explanation:
        return molecules.explain(self.model, self.shown_smiles)

    @background
    def candidate_predictions(self) -> Callable[[Progress], pd.DataFrame]:
        model, candidates = self.model, self._candidates()

        def predict(progress: Progress) -> pd.DataFrame:
            smiles = candidates[find_smiles_column(candidates)].reset_index(drop=True)
            found = model.predict(smiles, progress=progress)
            found.insert(0, "smiles", smiles)
            return found.set_axis(pd.Index(ids_of(candidates), name="Id"))

        return predict

    def _candidates(self) -> pd.DataFrame:
        if self.candidates is None:
            raise InputError("There are no molecules to predict. Open a table of them in Candidates.")
        return self.candidates

    @derived
    def goal(self) -> tuple[float, float]:
        """The wanted value and its tolerance: those chosen, or else the lower quartile and a quarter of the spread."""
        values = self.data.values
        wanted = float(f"{np.quantile(values, 0.25):.2g}") if self.wanted is None else self.wanted
        return wanted, self.tolerance or float(f"{values.std() / 4:.1g}") or 1.0

    @derived
    def ranking(self) -> pd.DataFrame:
        wanted, tolerance = self.goal
        return molecules.rank(self.candidate_predictions, wanted, tolerance=tolerance)

    def submission(self) -> bytes:
        """The `Id,Prediction` file of the model on screen for `candidates`. It raises `Pending` until that is ready."""
        found = self.candidate_predictions
        return submission_csv(found.index, found)

    def choose_method(self, method: str) -> None:
        self.set(method=method, penalty=None)

    def toggle_features(self, name: str) -> None:
        chosen = set(self.features) ^ {name}
        if not chosen:
            raise InputError("A model needs at least one set of features. Add another before you drop this one.")
        self.set(features=tuple(each for each in molecules.FEATURES if each in chosen))
