"""How good a fit is, by the definitions of Mukherjee et al. (2023), and their file layouts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT
from chemwidgets.adsorption.models.published import betas, perceived_accuracy, relative_uncertainties
from chemwidgets.adsorption.points import Measurements, Posterior, mole_fractions
from chemwidgets.common.arrays import Floats
from chemwidgets.common.tables import annotate

_EPSILON = 1e-3  # keeps the error of a zero uptake finite
FIGURES = ("mre", "r2", "pac", "estimate", "coverage")
FIGURES_WITHOUT_TRUTH = ("pac", "estimate")
LOG_ONLY = ("mean_ratio", "max_ratio", "strict_pac")


def relative_errors(predicted: Floats, true: Floats) -> Floats:
    """In %, as Mukherjee et al. define them."""
    return np.asarray(100 * np.abs(predicted - true) / (true + _EPSILON))


def accuracy(posterior: Posterior, true: Floats) -> dict[str, Floats]:
    """For each species: MRE, R², and the percentage of non-zero values inside the 95% intervals."""
    low, high = posterior.interval()
    known = np.isfinite(true)
    variance = _mean((true - _mean(true, known)) ** 2, known)
    return {
        "mre": _mean(relative_errors(posterior.uptake, true), known),
        "r2": 1 - _mean((posterior.uptake - true) ** 2, known) / np.where(variance > 1e-100, variance, np.nan),
        "coverage": 100 * _mean((low <= true) & (true <= high), true > 0),
    }


def _mean(values: np.ndarray, among: np.ndarray) -> Floats:
    counts = among.sum(axis=0)
    return np.asarray(np.where(among, values, 0).sum(axis=0) / np.where(counts, counts, np.nan))


def score(posterior: Posterior, grid: Floats, true: Floats) -> dict[str, Floats]:
    """Every figure of one fit, each with a value for each species. Those that need the truth are NaN without it."""
    ratios, (strict, usual) = 100 * np.minimum(relative_uncertainties(posterior), 1e12), betas(grid)
    return accuracy(posterior, true) | {
        "pac": perceived_accuracy(posterior, usual),
        "estimate": posterior.expected_error,
        "mean_ratio": ratios.mean(axis=0),
        "max_ratio": ratios.max(axis=0),
        "strict_pac": perceived_accuracy(posterior, strict),
    }


def training_layout(results: Measurements, species: Sequence[str], unit: str) -> pd.DataFrame:
    pressure, composition, temperature = results.points.T[:3]
    conditions = {"Pressure(Pa)": pressure} | ({} if np.isnan(temperature).all() else {"Temperature(K)": temperature})
    fractions = (composition, *mole_fractions(results.points).T[1:].round(12))
    conditions |= {f"{name}_mole_frac": values for name, values in zip(species, fractions, strict=False)}
    measured = {
        f"{name}_{kind}": values[:, position]
        for kind, values in (("uptake", results.uptakes), ("Error", results.errors))
        for position, name in enumerate(species)
    }
    return annotate(
        pd.DataFrame(conditions | measured), units={} if unit == USUAL_UNIT else dict.fromkeys(measured, unit)
    )


def mean_layout(log: pd.DataFrame, species: Sequence[str], grid: Floats) -> pd.DataFrame:
    """`log` has a column `<figure>_<species>` for each figure of `score`."""
    with_temperature = betas(grid)[1] > 0.02
    strict, usual = ("ACC_R", "ACC_C") if with_temperature else ("Accuracy_regre", "Accuracy_CL")
    headings = {"mean_ratio": "GP-based_mean", "max_ratio": "max_GP", "r2": "r2", "mre": "true_rel_error"}
    columns = {}
    for figure, heading in (headings | {"strict_pac": strict, "pac": usual}).items():
        for name in species:
            spelt = name.lower() if heading.startswith("Accuracy") else name
            values = log[f"{figure}_{name}"]
            columns[f"{heading}_{spelt}"] = values if figure.endswith("ratio") else values.round(3)
    return pd.DataFrame(columns).rename(columns={"true_rel_error_CH4": "true_rel_error_Ch4"})  # as they spell it
