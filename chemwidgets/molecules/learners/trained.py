"""What training leaves, and a model's file holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.reading import Reading
from chemwidgets.molecules.chemistry.features import Molecules, parse_chunk
from chemwidgets.molecules.io.row_names import Names
from chemwidgets.molecules.learners.intervals import Calibration
from chemwidgets.molecules.learners.recipes import Learner, Recipe

NUMBERS = ("prediction", "low", "high")


@dataclass(frozen=True, eq=False)
class Predictor:
    """The part of a model that is sent to workers. Its learner's output is scaled by `scale` and moved by `offset`."""

    learner: Learner
    features: tuple[str, ...]
    offset: float
    scale: float
    calibration: Calibration

    def of_molecules(self, molecules: Molecules) -> pd.DataFrame:
        prediction = self.offset + self.scale * self.learner.predict(molecules) if len(molecules) else np.zeros(0)
        reach, unfamiliar = self.calibration.judge(molecules.graphs, prediction)
        numbers = dict(zip(NUMBERS, (prediction, prediction - reach, prediction + reach), strict=True))
        return pd.DataFrame(numbers | {"unfamiliar": unfamiliar})

    def __call__(self, smiles: Any) -> pd.DataFrame:
        """A row for each of a chunk of strings, readable or not."""
        molecules, problems = parse_chunk(smiles, self.features)
        columns: dict[str, Any] = {name: np.full(len(smiles), np.nan) for name in NUMBERS}
        columns["unfamiliar"] = np.zeros(len(smiles), bool)
        for name, found in self.of_molecules(molecules).items():
            columns[str(name)][problems == ""] = found
        return pd.DataFrame(columns | {"problem": problems})


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions for the training molecules at `rows`, each made without it. A file of 0.1.0 has none."""

    rows: Integers
    predictions: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    """`source` names the training table. The `names` of the held-out molecules are not saved."""

    recipe: Recipe
    predictor: Predictor
    method: str
    target: str
    unit: str
    n_molecules: int
    smiles: Any
    values: Floats
    left_out: pd.DataFrame
    columns: Reading
    source: str
    held_out: HeldOut
    names: Names | None = None
    model_file: str = ""  # its name, if the model was loaded
    table_file: str = ""  # and this, if it was trained on the whole of a file
