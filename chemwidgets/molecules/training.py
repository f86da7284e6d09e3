"""Training a model, with intervals calibrated on molecules that it had not seen."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource
from chemwidgets.molecules.analysis.splits import folds_of
from chemwidgets.molecules.chemistry.features import Problems, chunks, parse_all
from chemwidgets.molecules.chemistry.graphs import mix
from chemwidgets.molecules.io.labelled import Dataset, Labels, dataset_of, load, read_labels, require_enough
from chemwidgets.molecules.learners.forest import MOST_ROWS_FOR_FOREST, blend
from chemwidgets.molecules.learners.gaussian_process import fit_gaussian_process
from chemwidgets.molecules.learners.huckel_network import SAMPLE_ROWS, fit_large
from chemwidgets.molecules.learners.intervals import Calibration, Census, calibrate, fragments_present
from chemwidgets.molecules.learners.recipes import DEFAULT, Learner, Recipe
from chemwidgets.molecules.learners.trained import HeldOut, Predictor
from chemwidgets.molecules.models import MOST_REMEMBERED, Model

MOST_ROWS_FOR_PROCESS = 12_000  # its covariance matrix then takes 1.2 GB
_CALIBRATION_FOLDS, _ENOUGH_ERRORS = 5, 400


def train(
    table: TableSource | Dataset,
    target: str | None = None,
    *,
    smiles: str | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    model: Any = DEFAULT,
    features: str | Collection[str] | None = None,
    penalty: float | None = None,
    large: bool | None = None,
    seed: int = 0,
    name: str | None = None,
    progress: Progress = silent,
) -> Model:
    """Learn a column of numbers from a column of SMILES. Both are found by their content unless they are named.

    `roles` ("molecule", "target", "identifier" or "not used") and `units` state, by column, what the model's
    `reading` would otherwise guess. Where two columns could be the molecule or the target, `NeedsChoice` asks.
    `model` is "default", a name in `MODELS`, or your own estimator; all but the default take `features`, from
    `FEATURES`. The default is a Gaussian process up to 12,000 rows and a network beyond, unless `large` says which.
    Rows that cannot be used are listed in the model's `left_out`. `name` is what figures call the data, if not
    by the file's name.
    """
    recipe = Recipe.checked(model, features, penalty, seed)
    stated: dict[str, Any] = {"smiles": smiles, "roles": roles, "units": units, "name": name}
    trained = _train(table, target, stated, recipe, large, progress)
    return replace(trained, table_file=Path(table).name) if isinstance(table, str | os.PathLike) else trained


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
        labels = Labels(table.smiles, table.values, table.names, table.columns, table.source)
    else:
        labels = read_labels(table, target, **stated, progress=stage(progress, 0, 0.05))
    if large or (large is None and np.isfinite(labels.values).sum() > MOST_ROWS_FOR_PROCESS):
        network = _train_network(labels, recipe, stage(progress, 0.05, 1))
        return replace(network, left_out=table.left_out) if isinstance(table, Dataset) else network
    data = table if isinstance(table, Dataset) else dataset_of(labels, progress=stage(progress, 0.05, 0.1))
    return _train_process(data, recipe, stage(progress, 0.1, 1))


def _centre_and_spread(values: Floats) -> tuple[float, float]:
    return float(values.mean()), float(values.std()) or 1e-9


def _calibration(data: Dataset, held_out: HeldOut) -> Calibration:
    graphs = data.molecules.graphs
    census = Census()
    for rows in chunks(np.unique(graphs.identities, return_index=True)[1]):  # all at once would set the peak of memory
        distinct = graphs.take(rows)
        census.add(fragments_present(distinct), distinct.sizes)
    errors = held_out.predictions - data.values[held_out.rows]
    return calibrate(census, graphs.take(held_out.rows), errors, *_centre_and_spread(data.values))


def _model(data: Dataset, recipe: Recipe, predictor: Predictor, method: str, held_out: HeldOut) -> Model:
    facts = data.target, data.unit, len(data), data.smiles, data.values, data.left_out, data.columns
    return Model(recipe, predictor, method, *facts, data.source, held_out, data.names.take(held_out.rows))


def _train_process(data: Dataset, recipe: Recipe, progress: Progress) -> Model:
    # Repeats of a structure are averaged, or each would give away the other's value when it is left out.
    graphs = data.molecules.graphs
    _, firsts, groups = np.unique(mix(graphs.identities, recipe.seed), return_index=True, return_inverse=True)
    require_enough(len(firsts), data.left_out)
    if len(firsts) > 2 * MOST_ROWS_FOR_PROCESS:
        raise InputError(f"A Gaussian process takes at most {2 * MOST_ROWS_FOR_PROCESS:,} molecules. Use large=True.")
    centre, spread = _centre_and_spread(data.values)
    means = np.bincount(groups, (data.values - centre) / spread) / np.bincount(groups)
    process, left_out = fit_gaussian_process(graphs.take(firsts), means, progress=progress)
    learner: Learner = process
    method = f"a Gaussian process around {process.huckel.title}"
    if not process.huckel.is_corrected and len(means) <= MOST_ROWS_FOR_FOREST:
        progress(1.0, "Growing a forest")
        learner, left_out = blend(process, means, left_out, recipe.seed)
        method += ", blended with a forest"
    held_out = HeldOut(np.arange(len(data)), centre + spread * left_out[groups])
    return _model(data, recipe, Predictor(learner, (), centre, spread, _calibration(data, held_out)), method, held_out)


def _train_network(labels: Labels, recipe: Recipe, progress: Progress) -> Model:
    rows = np.random.default_rng(recipe.seed).permutation(np.flatnonzero(np.isfinite(labels.values))).astype(np.int32)
    smiles = labels.smiles[rows]

    def left_out(found: Problems) -> pd.DataFrame:
        """Given the problems of the first of `rows`."""
        problems = np.full(len(labels.values), "", object)
        problems[rows[: len(found)]] = found
        return labels.left_out(problems)

    sample, sample_problems = parse_all(smiles[:SAMPLE_ROWS], progress=stage(progress, 0, 0.05))
    require_enough(len(np.unique(sample.graphs.identities)), left_out(sample_problems))
    sample_values = labels.values[rows[:SAMPLE_ROWS]][sample_problems == ""]
    centre, spread = _centre_and_spread(sample_values)
    fit = fit_large(
        sample,
        (sample_values - centre) / spread,
        smiles,
        (labels.values[rows] - centre) / spread,
        seed=recipe.seed,
        progress=stage(progress, 0.05, 1),
    )
    held_out = HeldOut(fit.held_out, centre + spread * fit.held_out_predictions)
    errors = held_out.predictions - sample_values[fit.held_out]
    calibration = calibrate(fit.census, sample.graphs.take(fit.held_out), errors, centre, spread)
    used = np.flatnonzero(fit.problems == "")
    return Model(
        recipe,
        Predictor(fit.learner, (), centre, spread, calibration),
        f"a network on top of {fit.learner.encoder.huckel.title}",
        labels.target,
        labels.unit,
        len(used),
        smiles[used[:MOST_REMEMBERED]],
        labels.values[rows[used[:MOST_REMEMBERED]]],
        left_out(fit.problems),
        labels.columns,
        labels.source,
        held_out,
        labels.names.take(rows[used[fit.held_out]]),
    )


def _train_estimator(data: Dataset, recipe: Recipe, progress: Progress) -> Model:
    graphs = data.molecules.graphs
    require_enough(len(np.unique(graphs.identities)), data.left_out)
    recipe = recipe.with_penalty_chosen(data, progress=stage(progress, 0, 0.3))
    folds = folds_of(graphs, _CALIBRATION_FOLDS, seed=recipe.seed)[
        : -(-_ENOUGH_ERRORS * _CALIBRATION_FOLDS // len(data))
    ]
    edges = np.linspace(0.3, 1, len(folds) + 2)
    predictions = [
        recipe.fit(data.take(fitted), progress=stage(progress, *edges[k : k + 2])).predict(data.molecules.take(tested))
        for k, (fitted, tested) in enumerate(folds)
    ]
    held_out = HeldOut(np.concatenate([tested for _, tested in folds]), np.concatenate(predictions))
    calibration = _calibration(data, held_out)
    learner = recipe.fit(data, progress=stage(progress, *edges[-2:]))
    predictor = Predictor(learner, recipe.features, 0.0, 1.0, calibration)
    return _model(data, recipe, predictor, recipe.title_for(len(data)), held_out)
