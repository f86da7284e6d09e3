"""Looking over many molecules: a map of their chemical space, and a ranking against a wanted value."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import annotate, units_of
from chemwidgets.common.tables.origin import spell
from chemwidgets.molecules.chemistry.conditions import NO_CONDITIONS
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.io.reading import beside
from chemwidgets.molecules.learners.estimators import Columns
from chemwidgets.molecules.learners.intervals import LEVEL
from chemwidgets.molecules.learners.trained import NUMBERS
from chemwidgets.molecules.logarithms import on_own_scale

_SPARE_AXES, _POWER_STEPS = 8, 12


def chemical_space(data: Dataset, *, progress: Progress = silent) -> pd.DataFrame:
    """`x` and `y`: the first two principal components of the square roots of the Morgan counts.

    Parameters
    ----------
    data : Dataset
        From `load`.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    DataFrame
        The user's identifiers come first, and the index holds the rows' positions in the table.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> molecules.chemical_space(molecules.load(molecules.example(30))).columns[-2:].tolist()
    ['x', 'y']
    """
    molecules = replace(data.molecules.with_features(["morgan"], stage(progress, 0, 0.5)), conditions=NO_CONDITIONS)
    counts = sparse.csr_array(Columns.of(molecules, ["morgan"]).unscaled(molecules).sqrt())
    mean = counts.mean(axis=0)
    axes = np.random.default_rng(0).standard_normal((counts.shape[1], 2 + _SPARE_AXES))
    for step in range(_POWER_STEPS):  # subspace iteration, so that the counts stay sparse though centred
        progress(0.5 + 0.5 * step / _POWER_STEPS, "Drawing the map")
        axes = np.linalg.qr(counts.T @ (counts @ axes - mean @ axes))[0]
    left, lengths, _ = np.linalg.svd(counts @ axes - mean @ axes, full_matrices=False)
    x, y = np.pad(left * lengths, ((0, 0), (0, 1)))[:, :2].T
    return beside(data.names.table(), pd.DataFrame({"smiles": data.smiles, "x": x, "y": y})).set_axis(data.rows)


def rank(predictions: pd.DataFrame, wanted: float | str, *, tolerance: float = 0.1) -> pd.DataFrame:
    """Sort what `Model.predict` returned by the `chance` that the true value is within `tolerance` of `wanted`.

    The chance takes each interval as normal on the model's scale, so a doubtful molecule ranks below a sure one.
    For yes or no, `wanted` is one of the classes, and the chance is its probability.

    Parameters
    ----------
    predictions : DataFrame
        From `Model.predict`.
    wanted : float or str
        A value in the target's unit, or a class.
    tolerance : float
        How far from it is near enough, in the same unit.

    Returns
    -------
    DataFrame
        The same rows with a column `chance`, the likeliest first.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40), model="ridge", penalty=1)
    >>> ranking = molecules.rank(model.predict(molecules.example(5, seed=1)), 1.4, tolerance=0.1)
    >>> ranking["chance"].is_monotonic_decreasing
    True
    """
    from scipy.special import ndtr, ndtri

    if "goal" in predictions.attrs:  # so its chance is ours, not the user's
        predictions = predictions.drop(columns="chance", errors="ignore")
    if classes := predictions.attrs.get("classes"):
        return _by_probability(predictions, spell(wanted), classes)
    if isinstance(wanted, str) or not (np.isfinite(wanted) and tolerance > 0):
        raise InputError("The wanted value must be a number, and the tolerance must be above zero.")
    scaled = partial(on_own_scale, is_log=predictions.attrs.get("is_log", False))
    middle, low, high = (scaled(predictions[name]) for name in NUMBERS)
    distance, z = np.abs(middle - scaled(wanted)), ndtri((1 + predictions.attrs.get("confidence", LEVEL)) / 2)
    spread = np.maximum((high - low) / (2 * z), 1e-12)
    chance = ndtr((scaled(wanted + tolerance) - middle) / spread) - ndtr((scaled(wanted - tolerance) - middle) / spread)
    ranked = beside(predictions, pd.DataFrame({"chance": chance.round(4)})).iloc[np.lexsort((distance, -chance))]
    goal = f"within {figures(tolerance, 6)} of {figures(wanted, 6)} {units_of(predictions).get('prediction', '')}"
    ranked.attrs["goal"] = goal.strip()
    return annotate(ranked, units=units_of(predictions))


def _by_probability(predictions: pd.DataFrame, wanted: str, classes: Sequence[str]) -> pd.DataFrame:
    require_choice(wanted, classes, "class")
    chance = (predictions["prediction"] if wanted == classes[1] else 1 - predictions["prediction"]).to_numpy()
    ranked = beside(predictions, pd.DataFrame({"chance": chance.round(4)})).iloc[np.argsort(-chance, kind="stable")]
    ranked.attrs["goal"] = repr(wanted)
    return ranked
