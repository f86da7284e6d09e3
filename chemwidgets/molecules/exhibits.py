"""The tables of the lab and its reports, under headings that can be read alone."""

from collections.abc import Mapping
from operator import attrgetter

import numpy as np
import pandas as pd

from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import annotate, label
from chemwidgets.molecules.analysis.evaluation import Evaluation, PenaltyPath
from chemwidgets.molecules.analysis.explaining import Explanation
from chemwidgets.molecules.analysis.suggesting import Suggestions
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.io.targets import Classes, as_written
from chemwidgets.molecules.learners.bounds import shortfalls
from chemwidgets.molecules.learners.recipes import BASELINES
from chemwidgets.molecules.logarithms import errors_on_own_scale
from chemwidgets.molecules.models import Model

_WORST_LISTED = 10


def _headed(table: pd.DataFrame, unit: str, measured: Mapping[str, str], **others: str) -> pd.DataFrame:
    """With new headings, of which those in `measured` have the unit."""
    renamed = table.rename(columns={**measured, **others})
    return annotate(renamed, units=dict.fromkeys(measured.values(), unit) if unit else {})


def _error_headings(target: str, classes: Classes) -> dict[str, str]:
    if classes:
        return {"true": f"true {target}", "predicted": f"probability of {classes[1]}", "error": "probability − true"}
    return {"true": f"true {target}", "predicted": f"predicted {target}", "error": "predicted − true"}


def misses(evaluation: Evaluation) -> Exhibit:
    """Every test molecule, the worst miss first."""
    table = _headed(
        evaluation.table, evaluation.test.unit, _error_headings(evaluation.test.target, evaluation.test.classes)
    )
    return Exhibit("Test predictions, worst first", table, evaluation.caption)


def held_out_misses(model: Model) -> Exhibit:
    """The ten held-out molecules with the largest errors."""
    rows, predictions = model.held_out.rows, model.held_out.predictions
    errors = shortfalls(predictions, model.values[rows], model.sides[rows])
    misses = errors_on_own_scale(predictions, model.values[rows], model.sides[rows], model.predictor.is_log)
    worst = np.argsort(-np.abs(misses), kind="stable")[:_WORST_LISTED]
    at = rows[worst]
    columns = {"smiles": model.smiles[at], **model.conditions.take(at).by_name()}
    true = as_written(model.values[at], model.sides[at], model.classes)
    columns |= {"true": true, "predicted": predictions[worst], "error": errors[worst]}
    table = model.names.take(worst).heading(columns) if model.names else pd.DataFrame(columns)
    return Exhibit(
        "Largest held-out errors",
        _headed(table, model.unit, _error_headings(model.target, model.classes)),
        model.caption,
    )


def scores(model: Model, evaluation: Evaluation | None = None, baselines: Mapping[str, Evaluation] = {}) -> Exhibit:
    """The model's held-out error, and beside it any on a test set."""
    tested = {"This model": evaluation, **{BASELINES[name]: each for name, each in baselines.items()}}
    measures = {label("RMSE", model.unit): "rmse", "R²": "r2"}
    measures = {"ROC AUC": "roc_auc", "average precision": "average_precision"} if model.classes else measures
    scored = attrgetter(*measures.values())
    rows = [("This model", "held out in training", len(model.held_out.rows) or None, *scored(model))]
    rows += [(name, "the test set", len(each.test), *scored(each)) for name, each in tested.items() if each]
    table = pd.DataFrame(rows, columns=["model", "scored on", "measurements", *measures])
    return Exhibit("Errors on unseen molecules", table, model.caption, digits=3)


def row_checks(data: Dataset | Model) -> list[Exhibit]:
    """Those that have any rows, of: the rows left out, the conflicts, and the salts that were stripped."""
    tables = {
        "Rows left out": data.left_out,
        "Conflicting values": _headed(data.conflicts, data.unit, {"value": data.target}),
        "Stripped to the parent": data.stripped,
    }
    return [Exhibit(title, table, data.caption) for title, table in tables.items() if len(table)]


def penalties(path: PenaltyPath) -> Exhibit:
    """The errors, and the number of weights in use, at each penalty."""
    errors = {name: f"{name} {path.measure}" for name in ("training", "cross-validated", "test")}
    table = _headed(path.table, path.unit, errors, nonzero="nonzero weights")
    return Exhibit("Error at each penalty", table, path.caption)


def fragments(explanation: Explanation) -> Exhibit:
    """What each fragment adds to one molecule's prediction."""
    table = _headed(explanation.fragments.drop(columns="without"), explanation.unit, {"effect": "effect on prediction"})
    return Exhibit("Fragments that move the prediction", table, explanation.caption, digits=3)


def _predictions(model: Model, table: pd.DataFrame, **others: str) -> pd.DataFrame:
    name = model.response if model.classes else f"predicted {model.target}"
    return _headed(table, model.unit, {"prediction": name, "low": "95% low", "high": "95% high"}, **others)


def ranked(model: Model, ranking: pd.DataFrame, name: str) -> Exhibit:
    """What `rank` gave for the candidates of this `name`, with 95% intervals."""
    table = _predictions(model, ranking, chance=f"chance {'of ' * bool(model.classes)}{ranking.attrs['goal']}")
    return Exhibit("Ranked candidates", table, model.caption.adding(f"Candidates: {name}"))


def suggested(model: Model, batch: Suggestions, name: str) -> Exhibit:
    """What `suggest` gave for the candidates of this `name`."""
    return Exhibit("Measure next", _predictions(model, batch.table), batch.caption.adding(f"Candidates: {name}"))
