"""Training a model, with intervals calibrated on molecules that it had not seen."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import read_file
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reading import NOT_USED
from chemwidgets.common.tables import TableSource
from chemwidgets.common.tables.cells import bounds_as_text
from chemwidgets.molecules.analysis.splits import folds_of
from chemwidgets.molecules.chemistry.features import Problems, parse_all
from chemwidgets.molecules.chemistry.graphs import Graphs, mix
from chemwidgets.molecules.chemistry.salts import Salts
from chemwidgets.molecules.io.columns import named_column
from chemwidgets.molecules.io.findings import findings_of
from chemwidgets.molecules.io.labelled import Dataset, Labels, dataset_of, load, read_labels, require_learnable
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.repeats import ask_about_salts
from chemwidgets.molecules.learners.bounds import plausible_errors, root_mean_square
from chemwidgets.molecules.learners.gaussian_process import fit_gaussian_process, suits_logarithm
from chemwidgets.molecules.learners.huckel_fit import in_blocks
from chemwidgets.molecules.learners.huckel_network import SAMPLE_ROWS, fit_large
from chemwidgets.molecules.learners.intervals import Census, calibrate, fragments_present
from chemwidgets.molecules.learners.probabilities import Odds
from chemwidgets.molecules.learners.recipes import DEFAULT, Learner, Recipe, with_scale_chosen
from chemwidgets.molecules.learners.trained import HeldOut, Predictor, Trained
from chemwidgets.molecules.logarithms import in_users_unit
from chemwidgets.molecules.models import MOST_REMEMBERED, Model, model_of
from chemwidgets.molecules.several import Models
from chemwidgets.molecules.wording import on_scale

MOST_ROWS_FOR_PROCESS = 12_000
_CALIBRATION_FOLDS, _ENOUGH_ERRORS, _ENOUGH_ANSWERS = 5, 400, 4_000


@overload
def train(table: TableSource | Dataset, target: str | None = None, **options: Any) -> Model: ...
@overload
def train(table: TableSource | Dataset, target: list[str] | tuple[str, ...], **options: Any) -> Models: ...
def train(  # type: ignore[misc]  # the overloads say only what is returned
    table: TableSource | Dataset,
    target: str | Sequence[str] | None = None,
    *,
    smiles: str | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    conditions: Collection[str] | None = None,
    salts: Salts | None = None,
    log: bool | None = None,
    model: Any = DEFAULT,
    features: str | Collection[str] | None = None,
    penalty: float | None = None,
    large: bool | None = None,
    seed: int = 0,
    name: str | None = None,
    progress: Progress = silent,
) -> Model | Models:
    """Learn a property of molecules from a table of their SMILES.

    Parameters
    ----------
    table : DataFrame, path or Dataset
        Any table, SDF or list of SMILES. Rows that cannot be used are listed in the model's `left_out`.
    target : str or list of str, optional
        A column of numbers, which may hold bounds such as '>3', or of two classes. Predictions are in its unit.
        By default it is found by its content, as is `smiles`. If two columns could be either, `NeedsChoice` asks.
    smiles : str, optional
        The column of structures.
    roles, units : dict, optional
        By column, what the model's `reading` would otherwise guess.
    conditions : list of str, optional
        Columns of numbers, levels or SMILES that the value also depends on, such as a temperature or a solvent.
        By default there are none, but `NeedsChoice` asks if repeated structures differ along a column.
    salts : {'strip', 'keep'}, optional
        By default each molecule is its neutral parent, but `NeedsChoice` asks if its salts differ widely.
    log : bool, optional
        Whether to model the target's logarithm. Predictions keep your unit, and are then medians. By default that is
        done if the values span decades and are clearly better predicted that way.
    model : str or estimator
        'default', a name in `MODELS`, or an object with `fit` and `predict`.
    features : str or list of str, optional
        Sets from `FEATURES`, for any model but the default.
    penalty : float, optional
        scikit-learn's `alpha`, for ridge, lasso and elastic net. By default it is cross-validated.
    large : bool, optional
        Whether the default is a network, as it is beyond 12,000 rows, or a Gaussian process.
    seed : int
        Fixes every random choice.
    name : str, optional
        What figures call the data, if not by the file's name.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Model
        A `Classifier` for two classes, and `Models` for a list of targets. It holds the training structures and
        their values, and so does its file.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(60), "gap")
    >>> model.predict(["c1ccc(s1)-c1ccccc1"]).columns.tolist()
    ['prediction', 'low', 'high', 'unfamiliar', 'problem']
    """
    recipe = Recipe.checked(model, features, penalty, seed)
    stated: dict[str, Any] = {
        "smiles": smiles,
        "roles": roles,
        "units": units,
        "conditions": conditions,
        "salts": salts,
    }
    stated |= {"log": log, "name": name}
    file = Path(table).name if isinstance(table, str | os.PathLike) else ""
    if isinstance(target, str) or not isinstance(target, Collection):
        return replace(_train(table, target, stated, recipe, large, progress), table_file=file)
    if isinstance(table, Dataset):
        raise InputError("Loaded molecules have one target. For several, give the table itself.")
    source: Any = table if file or isinstance(table, pd.DataFrame) else read_file(table)
    with bounds_as_text():
        head = ChunkedTable(source).head
    if not (targets := list(dict.fromkeys(named_column(head, each) for each in target))):
        raise InputError("The list of targets is empty. Name at least one column.")
    stated["roles"], models = dict.fromkeys(targets, NOT_USED) | dict(roles or {}), {}
    for at, each in enumerate(targets):
        part = stage(progress, at / len(targets), (at + 1) / len(targets))
        models[each] = replace(_train(source, each, stated, recipe, large, part), table_file=file)
    return Models(models)


def _train(
    table: TableSource | Dataset,
    target: str | None,
    stated: Mapping[str, Any],
    recipe: Recipe,
    large: bool | None,
    progress: Progress,
) -> Model:
    if not recipe.is_default:
        data = load(table, target, **stated, features=recipe.features, progress=stage(progress, 0, 0.3))
        return _train_estimator(data, recipe, stage(progress, 0.3, 1))
    if isinstance(table, Dataset):
        table = load(table, target, **stated)
        labels = table.labels
    else:
        labels = read_labels(table, target, **stated, progress=stage(progress, 0, 0.05))
    if large or (large is None and np.isfinite(labels.values).sum() > MOST_ROWS_FOR_PROCESS):
        network = _train_network(labels, recipe, stage(progress, 0.05, 1))
        return replace(network, left_out=table.left_out) if isinstance(table, Dataset) else network
    data = table if isinstance(table, Dataset) else dataset_of(labels, progress=stage(progress, 0.05, 0.1))
    return _train_process(data, recipe, stage(progress, 0.1, 1))


def _learnable(data: Dataset, progress: Progress) -> Dataset:
    require_learnable(data.labels, data.molecules.parents, data.left_out)
    return with_scale_chosen(data, progress)


def _about(data: Dataset) -> dict[str, Any]:
    return {"left_out": data.left_out, "findings": data.findings, "n_structures": data.molecules.graphs.n_structures}


def _centre_and_spread(values: Floats) -> tuple[float, float]:
    return float(values.mean()), float(values.std()) or 1e-9


def _census(graphs: Graphs) -> Census:
    census = Census()
    for _, block in in_blocks(graphs.take(np.unique(graphs.identities, return_index=True)[1])):
        census.add(fragments_present(block), block.sizes)
    return census


def _calibrated(
    learner: Learner,
    features: tuple[str, ...],
    scaling: tuple[float, float],
    labels: Labels,
    census: Census,
    graphs: Graphs,
    held_out: HeldOut,
) -> tuple[Predictor, HeldOut]:
    """`graphs` are those of the held-out rows, and the predictions are the learner's own, before `scaling`."""
    predictions = scaling[0] + scaling[1] * held_out.predictions
    values, sides, is_log = labels.modelled_values[held_out.rows], labels.sides[held_out.rows], bool(labels.log)
    odds = Odds.fitted(predictions, values) if labels.classes else None
    predictions = odds.chance(predictions) if odds else predictions
    errors, predictions = plausible_errors(predictions, values, sides), in_users_unit(predictions, is_log)
    rmse = root_mean_square(predictions, labels.values[held_out.rows], sides)
    calibration = calibrate(census, graphs, errors, rmse, *_centre_and_spread(labels.modelled_values))
    salts = labels.salts or "strip"
    predictor = Predictor(learner, features, *scaling, calibration, salts, labels.classes, odds, is_log)
    return predictor, HeldOut(held_out.rows, predictions, graphs.n_structures)


def _model(labels: Labels, recipe: Recipe, method: str, predictor: Predictor, held_out: HeldOut, **more: Any) -> Model:
    facts = {name: getattr(labels, name) for name in ("smiles", "values", "sides", "conditions", "columns", "source")}
    facts |= {"n_molecules": len(labels.values), "names": labels.names.take(held_out.rows)} | more
    method = on_scale(method, labels.log)
    return model_of(Trained(recipe, predictor, method, labels.target, labels.unit, **facts, held_out=held_out))


def _train_process(data: Dataset, recipe: Recipe, progress: Progress) -> Model:
    molecules, labels = data.molecules, _learnable(data, progress).labels
    centre, spread = (0.5, 1.0) if data.classes else _centre_and_spread(labels.modelled_values)
    # Yes is a hidden score above zero, and no is one below.
    values = np.zeros(len(data)) if data.classes else (labels.modelled_values - centre) / spread
    sides: Integers = (2 * data.values - 1).astype(np.int8) if data.classes else data.sides
    # Exact repeats are averaged, and all the rows of one parent are left out together.
    repeats = mix(molecules.experiments(), sides, np.where(sides == 0, 0, values).view(np.uint64))
    keys = np.column_stack([mix(molecules.parents, recipe.seed), repeats])
    distinct, firsts, rows = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    if len(firsts) > 2 * MOST_ROWS_FOR_PROCESS:
        raise InputError(f"A Gaussian process takes at most {2 * MOST_ROWS_FOR_PROCESS:,} rows.", "Use large=True.")
    means, groups = np.bincount(rows, values) / np.bincount(rows), np.unique(distinct[:, 0], return_inverse=True)[1]
    process, left_out = fit_gaussian_process(molecules.take(firsts), means, sides[firsts], groups, progress=progress)
    held = np.flatnonzero(~np.isnan(left_out[rows]))
    checks = _census(molecules.graphs), molecules.graphs.take(held), HeldOut(held, left_out[rows[held]])
    fitted = _calibrated(process, process.features, (centre, spread), labels, *checks)
    return _model(labels, recipe, process.title, *fitted, **_about(data))


def _train_network(labels: Labels, recipe: Recipe, progress: Progress) -> Model:
    rows = np.random.default_rng(recipe.seed).permutation(np.flatnonzero(np.isfinite(labels.values))).astype(np.int32)

    def left_out(found: Problems) -> pd.DataFrame:
        """Given the problems of the first of `rows`."""
        problems = np.full(len(labels.values), "", object)
        problems[rows[: len(found)]] = found
        return labels.left_out(problems)

    first = labels.take(rows[:SAMPLE_ROWS])
    sample, problems = parse_all(
        first.smiles, (), labels.salts or "strip", first.conditions, progress=stage(progress, 0, 0.05)
    )
    first = first.take(np.flatnonzero(problems == ""))
    require_learnable(first, sample.parents, left_out(problems))
    if labels.salts is None:
        ask_about_salts(sample, first.values)
    if labels.log is None and labels.values[rows].min() > 0:
        is_log = suits_logarithm(sample, first.values, first.sides, stage(progress, 0.05, 0.05))
        labels, first = replace(labels, log=is_log), replace(first, log=is_log)
    centre, spread = _centre_and_spread(first.modelled_values)
    standard = (replace(each, values=(each.modelled_values - centre) / spread) for each in (first, labels.take(rows)))
    fit = fit_large(sample, *standard, seed=recipe.seed, progress=stage(progress, 0.05, 1))
    used = rows[fit.problems == ""]
    remembered, in_order = labels.take(used[:MOST_REMEMBERED]), np.argsort(used)
    checks = fit.census, sample.graphs.take(fit.held_out), HeldOut(fit.held_out, fit.held_out_predictions)
    fitted = _calibrated(fit.learner, fit.learner.features, (centre, spread), remembered, *checks)
    findings = findings_of(labels.take(used[in_order]), fit.experiments[in_order], fit.stripped[in_order])
    counts = {"n_molecules": len(used), "n_structures": len(np.unique(fit.identities))}
    more: dict[str, Any] = counts | {"left_out": left_out(fit.problems), "findings": findings}
    return _model(remembered, recipe, fit.learner.title, *fitted, **more)


def _train_estimator(data: Dataset, recipe: Recipe, progress: Progress) -> Model:
    data = _learnable(data, progress)
    molecules, labels = data.molecules, data.labels
    recipe = recipe.with_penalty_chosen(data, progress=stage(progress, 0, 0.3))
    enough = _ENOUGH_ANSWERS if data.classes else _ENOUGH_ERRORS
    folds = folds_of(molecules, _CALIBRATION_FOLDS, seed=recipe.seed)[: -(-enough * _CALIBRATION_FOLDS // len(data))]
    edges = np.linspace(0.3, 1, len(folds) + 2)
    predictions = [
        recipe.fit(data.take(fitted), progress=stage(progress, *edges[k : k + 2])).predict(molecules.take(tested))
        for k, (fitted, tested) in enumerate(folds)
    ]
    held_out = HeldOut(np.concatenate([tested for _, tested in folds]), np.concatenate(predictions))
    learner = recipe.fit(data, progress=stage(progress, *edges[-2:]))
    checks = _census(molecules.graphs), molecules.graphs.take(held_out.rows), held_out
    fitted = _calibrated(learner, recipe.features, (0.0, 1.0), labels, *checks)
    return _model(labels, recipe, recipe.title_for(len(data)), *fitted, **_about(data))
