"""Looking over many molecules: a map of their chemical space, and a ranking against a wanted value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.tables import annotate, units_of
from chemwidgets.common.tables.origin import spell
from chemwidgets.molecules.chemistry.conditions import NO_CONDITIONS
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.io.reading import beside
from chemwidgets.molecules.learners.estimators import Columns
from chemwidgets.molecules.learners.intervals import LEVEL

_SPARE_AXES, _POWER_STEPS = 8, 12


def chemical_space(data: Dataset) -> pd.DataFrame:
    """`x` and `y`: the first two principal components of the square roots of the Morgan counts.

    The user's identifiers come first, and the index holds the rows' positions in the table.
    """
    molecules = replace(data.with_features(["morgan"]).molecules, conditions=NO_CONDITIONS)
    counts = sparse.csr_array(Columns.of(molecules, ["morgan"]).unscaled(molecules).sqrt())
    mean = counts.mean(axis=0)
    axes = np.random.default_rng(0).standard_normal((counts.shape[1], 2 + _SPARE_AXES))
    for _ in range(_POWER_STEPS):  # subspace iteration, so that the counts stay sparse though centred
        axes = np.linalg.qr(counts.T @ (counts @ axes - mean @ axes))[0]
    left, lengths, _ = np.linalg.svd(counts @ axes - mean @ axes, full_matrices=False)
    x, y = np.pad(left * lengths, ((0, 0), (0, 1)))[:, :2].T
    return beside(data.names.table(), pd.DataFrame({"smiles": data.smiles, "x": x, "y": y})).set_axis(data.rows)


def rank(predictions: pd.DataFrame, wanted: float | str, *, tolerance: float = 0.1) -> pd.DataFrame:
    """Sort what `Model.predict` returned by the `chance` that the true value is within `tolerance` of `wanted`.

    The chance takes each interval as normal, so a doubtful molecule ranks below a sure one at the same distance.
    For yes or no, `wanted` is one of the classes, and the chance is its probability.
    """
    from scipy.special import ndtr, ndtri

    if "goal" in predictions.attrs:  # so its chance is ours, not the user's
        predictions = predictions.drop(columns="chance", errors="ignore")
    if classes := predictions.attrs.get("classes"):
        return _by_probability(predictions, spell(wanted), classes)
    if isinstance(wanted, str) or not (np.isfinite(wanted) and tolerance > 0):
        raise InputError("The wanted value must be a number, and the tolerance must be above zero.")
    distance = (predictions["prediction"] - wanted).abs().to_numpy()
    z = ndtri((1 + predictions.attrs.get("confidence", LEVEL)) / 2)
    spread = np.maximum((predictions["high"] - predictions["low"]).to_numpy() / (2 * z), 1e-12)
    chance = ndtr((tolerance - distance) / spread) - ndtr((-tolerance - distance) / spread)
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
