"""Tables that can be read alone: captioned, and in the figures' bar and K. `Campaign.tell` reads them back."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.comparisons import KernelRanking, Race
from chemwidgets.adsorption.campaign.swings import Swing
from chemwidgets.adsorption.io.headers import POINT_ID, bare_name
from chemwidgets.adsorption.io.molar_masses import counts_molecules
from chemwidgets.adsorption.points import BAR, mole_fractions
from chemwidgets.common.arrays import Floats
from chemwidgets.common.formatting import percent
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import annotate

_SCORES = {
    "mre": "true mean relative error (%)",
    "r2": "R²",
    "pac": "perceived accuracy (%)",
    "estimate": "estimated mean relative error (%)",
    "coverage": "true values in the 95% intervals (%)",
}
_HEADINGS = {
    "n_points": "points acquired",
    "data_requirement": "share of the candidates (%)",
    "worst_mre": "mean relative error of the worst gas (%)",
    "mean_mre": "mean relative error over the gases (%)",
    "stops_at": "points when every PAC reached 90%",
}


def results(campaign: Campaign) -> Exhibit:
    """Every run, in order.

    Parameters
    ----------
    campaign : Campaign
        It is read as it is at this call.

    Returns
    -------
    Exhibit
        Its `frame` has a row a run, with its round.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> adsorption.tables.results(campaign).frame.columns[:3].tolist()
    ['pressure (bar)', 'CO2_mole_frac', 'temperature (K)']
    """
    campaign = campaign.copy()
    runs = campaign.results
    measured = runs.loc[:, f"{campaign.species[0]}_uptake" :].rename(columns=lambda name: " ".join(name.rsplit("_", 1)))
    return Exhibit("Results", _with_conditions(campaign, campaign.runs.points, measured), campaign.caption)


def pending(campaign: Campaign, batch: int | None = None) -> Exhibit:
    """The pending points, as a sheet to fill in.

    Parameters
    ----------
    campaign : Campaign
        It is read as it is at this call.
    batch : int, optional
        Only those that were asked for in this round. None gives all.

    Returns
    -------
    Exhibit
        Its `frame` has a row a point, with its `point_id` and empty columns for the results.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign(adsorption.grid((1e3, 1e6, 10)), "N2")
    >>> batch = campaign.ask(2)
    >>> adsorption.tables.pending(campaign).title
    '2 pending points'
    """
    campaign = campaign.copy()
    candidates, waiting = campaign.candidates, campaign.pending_rows
    rows = waiting if batch is None else campaign.batches[batch]
    sheet = campaign.worksheet.take(np.searchsorted(waiting, rows))
    labels = sheet[list(dict.fromkeys([POINT_ID, *candidates.sheet.labels]))]
    table = _with_conditions(campaign, candidates.points[rows], sheet.iloc[:, -2 * len(campaign.species) :], labels)
    return Exhibit(
        f"{len(rows)} pending point{'s' * (len(rows) != 1)}" + f" of batch {batch}" * (len(rows) < len(waiting)),
        table,
        campaign.caption,
        digits=6,
    )


def pure_fits(campaign: Campaign) -> Exhibit:
    """How well each model predicts each pure isotherm, with its parameters.

    Parameters
    ----------
    campaign : Campaign
        One that was given pure isotherms.

    Returns
    -------
    Exhibit
        Its `frame` has a row for each gas, temperature and model.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> pure = adsorption.EXAMPLE_MIXTURE.pure([1e2, 1e3, 1e4, 1e5, 3e5, 1e6, 3e6, 1e7])
    >>> campaign = adsorption.Campaign(adsorption.grid((1e4, 1e6, 5), 0.5, 300), ["CO2", "CH4"], pure=pure)
    >>> adsorption.tables.pure_fits(campaign).frame.index.unique().tolist()
    ['CO2', 'CH4']
    """
    fits = pd.concat({gas: isotherm.fits for gas, isotherm in campaign.pure.items()}, names=["gas"]).droplevel(1)
    fits["in use"] = np.where(fits["in use"], "yes", "")
    amount = campaign.unit if counts_molecules(campaign.unit) else "mol/kg"
    units = {"temperature": "K", "error": "%", "capacity": amount, "affinity": "1/Pa", "constant": f"{amount}/Pa"}
    table = annotate(fits, units={str(name): units[word] for name in fits if (word := str(name).split()[-1]) in units})
    names = ", ".join(isotherm.name for isotherm in campaign.pure.values())
    return Exhibit("Isotherm models", table, replace(campaign.data_caption, data=names, response="Pure isotherms"))


def swing(merits: Swing) -> Exhibit:
    """A swing's measures, with their intervals.

    Parameters
    ----------
    merits : Swing
        From `adsorption.swing` or `adsorption.compare_materials`.

    Returns
    -------
    Exhibit
        Its `frame` has a row for each material and measure.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> merits = adsorption.swing(campaign, {"pressure": 5e5, "composition": 0.5}, pressure="1 bar")
    >>> adsorption.tables.swing(merits).frame.columns.tolist()
    ['value', 'low', 'high', 'unit', 'beyond the data']
    """
    table = pd.DataFrame(merits).reset_index().rename(columns={"in_gap": "beyond the data"})
    return Exhibit("Swing", table.set_index(table.columns[0]), merits.caption)


def predictions(campaign: Campaign, confidence: float = 0.95) -> Exhibit:
    """The model at every candidate, with limits for new simulations.

    Parameters
    ----------
    campaign : Campaign
        It is read as it is at this call.
    confidence : float
        The share of new simulations that the limits should hold, between 0 and 1.

    Returns
    -------
    Exhibit
        Its `frame` has a row a candidate.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> len(adsorption.tables.predictions(campaign).frame)
    2499
    """
    campaign = campaign.copy()
    candidates, level = campaign.candidates, percent(confidence)
    posterior, in_gap = campaign.posterior(candidates.points)
    values = posterior.uptake, *posterior.interval(confidence)
    columns = {
        f"{name}_{kind}": each[:, gas]
        for gas, name in enumerate(campaign.species)
        for kind, each in zip(("uptake", f"{level}_low", f"{level}_high"), values, strict=True)
    }
    predicted = pd.DataFrame(columns | {"in_gap": in_gap})
    table = _with_conditions(campaign, candidates.points, predicted, candidates.table[candidates.sheet.labels])
    caption = campaign.caption.adding(f"The limits hold {level} of new simulations")
    return Exhibit("Predictions", table, caption)


def scores(campaign: Campaign) -> Exhibit:
    """The latest fit's errors.

    Parameters
    ----------
    campaign : Campaign
        It is read as it is at this call.

    Returns
    -------
    Exhibit
        Its `frame` has a row a measure and a column a gas.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> adsorption.tables.scores(campaign).frame.index[0]
    'true mean relative error (%)'
    """
    campaign = campaign.copy()
    return Exhibit("Accuracy", campaign.scores.rename(columns=_SCORES).T.rename_axis("measure"), campaign.caption)


def history(campaign: Campaign) -> Exhibit:
    """The errors after each fit.

    Parameters
    ----------
    campaign : Campaign
        It is read as it is at this call.

    Returns
    -------
    Exhibit
        Its `frame` has a row a fit.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> adsorption.tables.history(campaign).frame.index.tolist()
    [6]
    """
    campaign = campaign.copy()
    return Exhibit("History", _spelt_out(campaign.history.dropna(axis=1, how="all"), "n_points"), campaign.caption)


def race(histories: Race) -> Exhibit:
    """A race, with its headings spelt out.

    Parameters
    ----------
    histories : Race
        From `adsorption.race`.

    Returns
    -------
    Exhibit
        Its `frame` has a row for each protocol and fit.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> adsorption.tables.race(adsorption.race(table, 6)).frame.columns[0]
    'points acquired'
    """
    return Exhibit("Race", _spelt_out(histories, "protocol"), histories.caption)


def kernels(ranking: KernelRanking) -> Exhibit:
    """A ranking of kernels, with its headings spelt out.

    Parameters
    ----------
    ranking : KernelRanking
        From `adsorption.compare_kernels`.

    Returns
    -------
    Exhibit
        Its `frame` has a row a kernel.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = adsorption.example().iloc[::97]
    >>> ranking = adsorption.compare_kernels(table, 0, most_terms=1, n_jobs=1)
    >>> adsorption.tables.kernels(ranking).frame["rank"].tolist()
    [1, 2, 3]
    """
    return Exhibit("Kernel ranking", _spelt_out(ranking.reset_index(), "kernel"), ranking.caption)


def _spelt_out(table: pd.DataFrame, index: str) -> pd.DataFrame:
    def heading(name: str) -> str:
        score, _, gas = name.partition("_")
        return f"{gas} {_SCORES[score]}" if score in _SCORES else _HEADINGS.get(name, name)

    return table.rename(columns=heading).set_index(heading(index))


def _with_conditions(
    campaign: Campaign, points: Floats, values: pd.DataFrame, labels: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The user's labels, the conditions, and then values whose uptakes get the campaign's unit."""
    sheet, species = campaign.candidates.sheet, campaign.species
    # What the user said of a column holds for its namesakes in later tables, so ours must not be one.
    taken = set(map(bare_name, [*sheet.labels, *sheet.choices.units, *sheet.choices.roles]))

    def heading(*names: str) -> str:
        return next((name for name in names if name not in taken), names[-1])

    pressure, composition, temperature = points.T[:3]
    ours = {f"{heading('pressure', 'total pressure', 'external pressure')} (bar)": pressure / BAR}
    if len(campaign.species) > 1 or (composition != 1).any():
        for gas, shares in zip(species if len(species) > 2 else species[:1], mole_fractions(points).T, strict=False):
            ours[heading(f"{gas}_mole_frac", f"{gas} mole fraction", f"y_{gas}")] = shares
    if not np.isnan(campaign.candidates.levels.temperature[0]):
        ours[f"{heading('temperature', 'Temperature', 'external temperature')} (K)"] = temperature
    theirs = {} if labels is None else {str(name): cells.array for name, cells in labels.items()}
    columns = {str(name): cells.array for name, cells in values.items()}
    table = pd.DataFrame({**theirs, **ours, **columns}, None if labels is None else labels.index)
    uptakes = [name for name in columns if name not in ("round", "failure", "in_gap")]
    return annotate(table, units=dict.fromkeys(uptakes, campaign.unit))
