"""The tables of the app and the report: in min, °C, kJ/mol and %, with headings that can be read alone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from chemwidgets.common.formatting import percent
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import label, units_of
from chemwidgets.tga.captions import SIMULATED_MATERIAL, caption_of, marked
from chemwidgets.tga.fitting.forecasts import Forecast
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.inverse.comparison import Comparison
from chemwidgets.tga.inverse.parameters import columns
from chemwidgets.tga.io.export import parameters_of
from chemwidgets.tga.lab_units import PERCENT_PER_MINUTE, celsius, evaluation_in_lab_units, in_lab_units
from chemwidgets.tga.measured.characterising import Characterisation
from chemwidgets.tga.measured.runs import Run, as_runs, summarise, tabulate
from chemwidgets.tga.measured.surveys import Survey
from chemwidgets.tga.measured.windows import WindowChoice
from chemwidgets.tga.model_free.energies import ISOCONVERSIONAL_METHODS, Energies
from chemwidgets.tga.physics.materials import Material

__all__ = ["evaluations", "parameters", "replicates", "steps"]

_PEAKS = "Peaks are those of first order at 5 K/min, and A is in 1/s"
_STRUCTURE = ("mechanism", "link", "autocatalysis", "initial_conversion")
_SCORES = {
    "inverse": "inverse",
    "n_components": "components",
    "count_right": "count right (%)",
    "r2_E": "R² of E",
    "r2_ln_A": "R² of ln A",
    "r2_Y": "R² of fraction",
    "nrmse_95": "NRMSE, 95th percentile",
}


def summary(runs: Iterable[Run]) -> Exhibit:
    """A row a run: what was read and measured."""
    runs = as_runs(runs)
    table = _headed(in_lab_units(summarise(runs))).reset_index()  # rows are numbered as runs are
    unstated = [] if any(run.stated_rates for run in runs) else ["stated rate (K/min)"]
    return Exhibit("Runs", table.drop(columns=unstated), caption_of(runs))


def samples(runs: Iterable[Run]) -> Exhibit:
    """Every sample of every run, which `tga.read` reads back."""
    runs = as_runs(runs)
    names, time, kelvin, mass, *gas = (column for _, column in tabulate(runs).items())
    table = {"run": names, "time (min)": time / 60, "temperature (°C)": celsius(kelvin), "mass (%)": 100 * mass}
    if all(run.is_calorimetric for run in runs):
        del table["mass (%)"]
        table["HRR (W/g)"] = np.concatenate([run.loss_rate(0) * (run.first_mass or 1) for run in runs])
    return Exhibit("All samples", pd.DataFrame(table | ({"gas": gas[0]} if gas else {})), caption_of(runs))


def steps(result: Characterisation) -> Exhibit:
    """The steps of one run, as the app shows them. Times are given too if the run has holds.

    Parameters
    ----------
    result : Characterisation
        Of one run.

    Returns
    -------
    Exhibit
        Its `frame` has a row a step, in °C, min and %.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> list(tga.tables.steps(tga.characterise(tga.example([10]))).frame)[:3]
    ['onset (°C)', 'peak (°C)', 'end (°C)']
    """
    table = result.steps
    has_holds = any(segment.kind == "hold" for segment in result.run.segments)
    shown = table.drop(columns=[] if has_holds else [name for name in table if str(name).endswith("_time")])
    words = {"from_temperature": "from", "to_temperature": "to", "peak_temperature": "peak"}
    return Exhibit("Steps", _headed(evaluation_in_lab_units(shown), words), result.caption)


def evaluations(survey: Survey) -> Exhibit:
    """Every figure of every run, as the app shows them.

    Parameters
    ----------
    survey : Survey
        Of several runs.

    Returns
    -------
    Exhibit
        Its `frame` has a row a run, in °C, min and %.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> len(tga.tables.evaluations(tga.characterise(tga.example([5, 10]))).frame)
    2
    """
    return Exhibit("Evaluation of every run", _headed(evaluation_in_lab_units(survey.table)), survey.caption)


def replicates(survey: Survey) -> Exhibit:
    """The means and standard deviations of replicates, as the app shows them.

    Parameters
    ----------
    survey : Survey
        Of several runs.

    Returns
    -------
    Exhibit
        Its `frame` has a row for each figure of each sample that has replicates.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> list(tga.tables.replicates(tga.characterise(tga.example([10, 10]))).frame)
    ['sample', 'figure', 'runs', 'mean', 'standard deviation']
    """
    means, spreads = evaluation_in_lab_units(survey.means), evaluation_in_lab_units(survey.spreads, is_spread=True)
    names = _headed(means).columns[1:]
    rows = [
        (sample, name, int(count), mean, spread)
        for sample, (count, *values), (_, *others) in zip(
            means.index, means.to_numpy(), spreads.to_numpy(), strict=True
        )
        for name, mean, spread in zip(names, values, others, strict=True)
        if count > 1 and np.isfinite(mean)
    ]
    table = pd.DataFrame(rows, columns=["sample", "figure", "runs", "mean", "standard deviation"])
    return Exhibit("Replicates", table, survey.caption)


def components(material: Material) -> Exhibit:
    """A row for each component of a simulated material."""
    return Exhibit(
        "Components",
        _headed(in_lab_units(material.table)),
        marked(SIMULATED_MATERIAL.adding(_PEAKS), material.components),
    )


def intervals(fit: Fit) -> Exhibit:
    """Each fitted parameter with its interval, as text."""
    table = fit.components

    def with_interval(name: str, scale: float, digits: int) -> list[str]:
        rows = scale * np.column_stack([table[name + end] for end in ("", "_low", "_high")])
        return [
            f"{value:.{digits}f}" * bool(np.isfinite(value))
            + f" ({low:.{digits}f} to {high:.{digits}f})" * bool(low < high)
            for value, low, high in rows
        ]

    shown = {
        "E, 95% CI (kJ/mol)": with_interval("E", 1e-3, 0),
        "ln A, 95% CI (A in 1/s)": with_interval("ln_A", 1, 1),
        "order, 95% CI": with_interval("order", 1, 2),
        f"fraction, 95% CI (% of {fit.wording.whole})": with_interval("fraction", 100, 1),
    }
    if not fit.material.is_plain:
        shown |= {name.replace("_", " "): list(table[name]) for name in _STRUCTURE if name in table}
    return Exhibit("Components, with 95% intervals", pd.DataFrame(shown, index=table.index), fit.caption)


def parameters(fit: Fit, *, limits: bool = True) -> Exhibit:
    """The fitted parameters, as the app shows them.

    Parameters
    ----------
    fit : Fit
        As `tga.fit` gives it.
    limits : bool
        Whether to give their 95% limits too.

    Returns
    -------
    Exhibit
        Its `frame` has a row a component, in kJ/mol, °C and %.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.tables.parameters(tga.fit(tga.example(), n_components=1, order=1)).frame.columns[0]
    'E (kJ/mol)'
    """
    words = {
        f"{name}_{end}": f"{name}, {side} 95% limit"
        for name in ("E", "ln_A", "order", "fraction")
        for end, side in (("low", "lower"), ("high", "upper"))
    }
    table = in_lab_units(parameters_of(fit if limits else fit.material))
    return Exhibit("Parameters", _headed(table, words), fit.caption.adding(_PEAKS), 6)


def errors(fit: Fit) -> Exhibit:
    """A row a run."""
    shares = 100 * fit.errors[["dry_mass", "rmse", "held_out_rmse"]]
    basis = "heat in the window (% of all)" if fit.runs[0].is_calorimetric else "dry mass (% of initial)"
    table = shares.rename(columns={"dry_mass": basis, **_error_headings(fit)})
    return Exhibit("Error by run", table, fit.caption, 3)


def selection(fit: Fit) -> Exhibit:
    """A row for each number of components that was tried."""
    table = (100 * fit.selection).rename(columns=_error_headings(fit)).rename_axis("components")
    return Exhibit("Error by count", table, replace(fit, is_adjusted=False).caption, 3)


def ranking(fit: Fit) -> Exhibit:
    """A row for each scheme and mechanism that was tried."""
    table = fit.ranking.assign(**{name: 100 * fit.ranking[name] for name in ("rmse", "held_out_rmse")})
    words = {
        "n_components": "components",
        "thermal_lag": "thermal lag (s)",
        **_error_headings(fit),
    }
    table = table[["scheme", "mechanism", "standing", *words]].drop(
        columns=[] if table["thermal_lag"].any() else "thermal_lag"
    )
    return Exhibit("Models, ranked", table.rename(columns=words), replace(fit, is_adjusted=False).caption, 3)


def energies(result: Energies) -> Exhibit:
    """A row a conversion."""
    words = {"r2": "R² of the Arrhenius line", "ln_A": "ln[A·f(α)], A in 1/s"}
    table = _headed(in_lab_units(result), _limits(result.confidence) | words)
    return Exhibit(f"E by {ISOCONVERSIONAL_METHODS[result.method]}", table, result.caption)


def forecast(result: Forecast) -> Exhibit:
    """A row a moment of the programme."""
    time, kelvin, mass, low, high, rate = result.arrays("time", "temperature", "mass", "low", "high", "rate")
    limits = _limits(result.confidence)
    table = {"time (min)": time / 60, "temperature (°C)": celsius(kelvin), f"{result.wording.left} (%)": 100 * mass}
    table |= {f"{limits['low']} (%)": 100 * low, f"{limits['high']} (%)": 100 * high}
    table[result.wording.rate.lower()] = PERCENT_PER_MINUTE * rate
    if np.isfinite(check := result.arrays("model_free")[0]).any():
        table["left, model-free (%)"] = 100 * check
    return Exhibit("Predicted curve", pd.DataFrame(table), result.caption)


def scores(comparison: Comparison) -> Exhibit:
    """A row for each inverse and true number of components."""
    table = comparison.scores[list(_SCORES)]
    table = table.assign(count_right=100 * table["count_right"]).rename(columns=_SCORES)
    return Exhibit("Scores", table, comparison.caption, 3)


def on_runs(comparison: Comparison, runs: Iterable[Run], window: WindowChoice = None) -> Exhibit:
    """What the trees and the physics make of measured runs."""
    runs = as_runs(runs)
    found = comparison.on_runs(runs, window=window)
    rows = {"components": found["n_components"], "NRMSE": found["nrmse"]}
    for number, (E, ln_A, Y) in enumerate(zip(columns("E"), columns("ln_A"), columns("Y"), strict=True), start=1):
        present = found.where(found[Y] > 0)
        rows[f"E of {number} (kJ/mol)"] = present[E] / 1000
        rows[f"ln A of {number} (A in 1/s)"] = present[ln_A]
        rows[f"fraction of {number} (% of the loss)"] = 100 * present[Y]
    table = pd.DataFrame(rows).T.rename_axis(index="quantity", columns=None)
    return Exhibit("The runs as first-order components", table, caption_of(runs).holding(*comparison.caption.held))


def _error_headings(fit: Fit) -> dict[str, str]:
    unit = f"% of {fit.wording.whole}"
    return {"rmse": f"RMSE, fitted ({unit})", "held_out_rmse": f"RMSE, rate left out ({unit})"}


def _limits(confidence: float) -> dict[str, str]:
    return {"low": f"lower {percent(confidence)} limit", "high": f"upper {percent(confidence)} limit"}


def _headed(table: pd.DataFrame, words: Mapping[str, str] | None = None) -> pd.DataFrame:
    """With plain words and units for headings."""
    units = units_of(table)
    headings = [label((words or {}).get(name, name).replace("_", " "), units.get(name)) for name in table.columns]
    headed = table.set_axis(headings, axis=1)
    headed.attrs = {}
    return headed
