"""What training leaves, and a model's file holds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.reading import Reading
from chemwidgets.molecules.chemistry.conditions import NO_CONDITIONS, Conditions
from chemwidgets.molecules.chemistry.features import Molecules, chunks, parse_chunk
from chemwidgets.molecules.chemistry.salts import Salts
from chemwidgets.molecules.io.findings import Findings
from chemwidgets.molecules.io.row_names import Names
from chemwidgets.molecules.io.targets import Classes
from chemwidgets.molecules.learners.intervals import LEVEL, Calibration
from chemwidgets.molecules.learners.probabilities import Odds
from chemwidgets.molecules.learners.recipes import Learner, Recipe
from chemwidgets.molecules.logarithms import in_users_unit

NUMBERS = ("prediction", "low", "high")
ANSWER, STRIPPED = "predicted class", "stripped"


@dataclass(frozen=True, eq=False)
class Predictor:
    """The part of a model that is sent to workers. Its learner's output is scaled by `scale` and moved by `offset`.

    For a target of two `classes`, that output is a score, which `odds` turn into a probability.
    If it `is_log`, the output and the intervals are of the target's natural logarithm.
    """

    learner: Learner
    features: tuple[str, ...]
    offset: float
    scale: float
    calibration: Calibration
    salts: Salts
    classes: Classes = ()
    odds: Odds | None = None
    is_log: bool = False

    def of_molecules(self, molecules: Molecules, confidence: float = LEVEL) -> pd.DataFrame:
        prediction = self.offset + self.scale * self.learner.predict(molecules) if len(molecules) else np.zeros(0)
        odd = molecules.conditions.unfamiliar(len(molecules))
        reach, unfamiliar = self.calibration.judge(molecules.graphs, prediction, odd)
        if self.odds is None:
            reach = reach * self.calibration.widening(confidence)
            prediction, low, high = in_users_unit([prediction, prediction - reach, prediction + reach], self.is_log)
        else:
            (low, high), prediction = self.odds.limits(prediction, confidence), self.odds.chance(prediction)
            usual = np.where(unfamiliar, self.calibration.centre, prediction)  # a stranger may be no different
            low, high = np.minimum(low, usual), np.maximum(high, usual)
        return pd.DataFrame(dict(zip(NUMBERS, (prediction, low, high), strict=True)) | {"unfamiliar": unfamiliar})

    def in_blocks(self, molecules: Molecules, progress: Progress) -> pd.DataFrame:
        """`of_molecules`, for any number of them."""
        molecules, parts = molecules.with_features(self.features, stage(progress, 0, 0.5)), []
        for rows in chunks(molecules.smiles):
            progress(0.5 + 0.5 * rows.start / max(len(molecules), 1), "Predicting")
            parts.append(self.of_molecules(molecules.take(np.arange(len(molecules))[rows])))
        return pd.concat(parts, ignore_index=True)

    def __call__(self, smiles: Any, conditions: Conditions = NO_CONDITIONS, confidence: float = LEVEL) -> pd.DataFrame:
        """A row for each of a chunk of strings, readable or not."""
        molecules, problems = parse_chunk(smiles, self.features, self.salts, conditions)
        readable = problems == ""
        columns: dict[str, Any] = {name: np.full(len(smiles), np.nan) for name in NUMBERS}
        columns["unfamiliar"] = np.zeros(len(smiles), bool)
        for name, found in self.of_molecules(molecules, confidence).items():
            columns[str(name)][readable] = found
        columns |= {"problem": problems, STRIPPED: np.full(len(smiles), "", object)}
        columns[STRIPPED][readable] = molecules.stripped if self.salts == "strip" else ""
        if self.classes:
            columns[ANSWER] = np.array([*self.classes, ""], object)[np.where(readable, columns["prediction"] > 0.5, 2)]
        return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions for the training molecules at `rows`, each made without it. A file of 0.1.0 has none."""

    rows: Integers
    predictions: Floats
    n_structures: float = 0


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    """`source` names the training table. The `names` of the held-out molecules are not saved."""

    recipe: Recipe
    predictor: Predictor
    method: str
    target: str
    unit: str
    n_molecules: int  # rows, whether or not they repeat a structure
    n_structures: int
    smiles: Any
    values: Floats
    sides: Integers
    conditions: Conditions
    left_out: pd.DataFrame
    columns: Reading
    source: str
    held_out: HeldOut
    names: Names | None = None
    findings: Findings = field(default_factory=Findings)
    model_file: str = ""  # its name, if the model was loaded
    is_one_of_several: bool = False  # in that file
    table_file: str = ""  # the name of its table, if it was trained on the whole of a file
