"""The tables of the lab and its reports, under headings that can be read alone."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import annotate, label
from chemwidgets.molecules.analysis.evaluation import Evaluation, PenaltyPath
from chemwidgets.molecules.analysis.explaining import Explanation
from chemwidgets.molecules.learners.recipes import BASELINES
from chemwidgets.molecules.models import Model

_WORST_LISTED = 10


def _headed(table: pd.DataFrame, unit: str, measured: Mapping[str, str], **others: str) -> pd.DataFrame:
    """With new headings, of which those in `measured` have the unit."""
    renamed = table.rename(columns={**measured, **others})
    return annotate(renamed, units=dict.fromkeys(measured.values(), unit) if unit else {})


def _error_headings(target: str) -> dict[str, str]:
    return {"true": f"true {target}", "predicted": f"predicted {target}", "error": "predicted − true"}


def misses(evaluation: Evaluation) -> Exhibit:
    """Every test molecule, the worst miss first."""
    table = _headed(evaluation.table, evaluation.test.unit, _error_headings(evaluation.test.target))
    return Exhibit("Test predictions, worst first", table, evaluation.caption)


def held_out_misses(model: Model) -> Exhibit:
    """The ten held-out molecules with the largest errors."""
    rows, predictions = model.held_out.rows, model.held_out.predictions
    worst = np.argsort(-np.abs(predictions - model.values[rows]), kind="stable")[:_WORST_LISTED]
    true, predicted = model.values[rows[worst]], predictions[worst]
    columns = {"smiles": model.smiles[rows[worst]], "true": true, "predicted": predicted, "error": predicted - true}
    table = model.names.take(worst).heading(columns) if model.names else pd.DataFrame(columns)
    return Exhibit("Largest held-out errors", _headed(table, model.unit, _error_headings(model.target)), model.caption)


def scores(model: Model, evaluation: Evaluation | None = None, baselines: Mapping[str, Evaluation] = {}) -> Exhibit:
    """The model's held-out error, and beside it any on a test set."""
    tested = {"This model": evaluation, **{BASELINES[name]: each for name, each in baselines.items()}}
    rows = [("This model", "held out in training", len(model.held_out.rows) or None, model.rmse, model.r2)]
    rows += [(name, "the test set", len(each.test), each.rmse, each.r2) for name, each in tested.items() if each]
    table = pd.DataFrame(rows, columns=["model", "scored on", "molecules", label("RMSE", model.unit), "R²"])
    return Exhibit("Errors on unseen molecules", table, model.caption, digits=3)


def penalties(path: PenaltyPath) -> Exhibit:
    """The errors, and the number of weights in use, at each penalty."""
    errors = {name: f"{name} RMSE" for name in ("training", "cross-validated", "test")}
    table = _headed(path.table, path.test.unit, errors, nonzero="nonzero weights")
    return Exhibit("Error at each penalty", table, path.caption)


def fragments(explanation: Explanation) -> Exhibit:
    """What each fragment adds to one molecule's prediction."""
    table = _headed(explanation.fragments.drop(columns="without"), explanation.unit, {"effect": "effect on prediction"})
    return Exhibit("Fragments that move the prediction", table, explanation.caption, digits=3)


def ranked(model: Model, ranking: pd.DataFrame, name: str) -> Exhibit:
    """What `rank` gave for the candidates of this `name`, with 95% intervals."""
    measured = {"prediction": f"predicted {model.target}", "low": "95% low", "high": "95% high"}
    table = _headed(ranking, model.unit, measured, chance=f"chance {ranking.attrs['goal']}")
    return Exhibit("Ranked candidates", table, model.caption.adding(f"Candidates: {name}"))
