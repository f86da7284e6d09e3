"""What the isotherms are for: a material's merit in a pressure or temperature swing, and its heat of adsorption.

Intervals come from joint draws of the model. They are for the true value, not for one more simulation.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.comparisons import Comparison
from chemwidgets.adsorption.io.grids import check_limits
from chemwidgets.adsorption.io.headers import read_heading
from chemwidgets.adsorption.io.molar_masses import uptake_factor
from chemwidgets.adsorption.io.sheets import Conditions, beside, open_table
from chemwidgets.adsorption.points import BAR, GAS_CONSTANT_KJ, PRESSURE, TEMPERATURE, mole_fractions, points_at
from chemwidgets.adsorption.pure.mixing import Pure
from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, NeedsChoice, checked_confidence, listing, require_choice
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.tables import annotate, read_quantity, units_of
from chemwidgets.common.units import convert, kind_of

Material = Campaign | Pure
"""A campaign, or each gas's pure isotherm by its name."""

_DRAWS = 4000
_NUDGE = 0.05  # in ln partial pressure
_WARMER = 2.0  # K
_MOST_HEATS, _HEATS_AT_ONCE = 2000, 16
_NEEDS_TEMPERATURES = "needs results, or every gas's pure isotherms, at two temperatures or more."


class Swing(Comparison):
    """What `swing` and `compare_materials` give: a DataFrame with a row a measure, which draws itself with `plot()`.

    Its columns are `value`, `low`, `high`, `unit` and `in_gap`.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> merits = adsorption.swing(campaign, {"pressure": 5e5, "composition": 0.5}, pressure="1 bar")
    >>> merits.loc["working capacity", "unit"]
    'mg/g'
    """

    plot = Plots("chemwidgets.adsorption.plots", "swing")  # type: ignore[assignment]


def _campaign(material: Material, conditions: Conditions) -> Campaign:
    if isinstance(material, Campaign):
        return material.copy()
    campaign = Campaign(open_table(conditions), list(material), pure=material)
    campaign.data_name = listing(isotherm.name for isotherm in campaign.pure.values())
    return campaign


@lru_cache(maxsize=2)
def _standard_draws(size: int) -> Floats:
    normal = np.random.default_rng(0).standard_normal((_DRAWS, size))
    normal[0] = 0
    return normal


def _moves(correlations: Floats, spread: Floats) -> Floats:
    """Joint errors of ln uptake, as (draw, gas, point), from spreads as (point, gas). The first draw has none."""
    sizes, directions = np.linalg.eigh(correlations)
    root = (directions * np.sqrt(sizes.clip(0))).T * spread.T.ravel()
    return np.asarray(_standard_draws(len(sizes)) @ root).reshape(_DRAWS, -1, len(spread))


def _summary(draws: Floats, confidence: float) -> list[float]:
    tail = (1 - checked_confidence(confidence)) / 2
    return [float(draws[0]), *np.quantile(draws, [tail, 1 - tail]).tolist()]


def _quantity(value: float | str, name: str, unit: str) -> float:
    number = read_quantity(value, unit) if isinstance(value, str) else float(value)
    check_limits(name, np.array([number]))
    return number


def _check_bare_pressure(pressure: float | str | None, feed: Conditions, feed_pressure: float) -> None:
    """A number is in Pa. Beside a feed in bar, 0.1 is more likely to be in bar too."""
    if isinstance(pressure, str) or not pressure:
        return
    table = open_table(feed)
    for column in table.columns.tolist():
        unit = units_of(table).get(column) or read_heading(column).unit
        if kind_of(unit, True) == "pressure" and 0 < pressure < convert(pressure, unit, "Pa") <= feed_pressure:
            ways = [f"{pressure:g} {each}" for each in (unit, "Pa")]
            raise NeedsChoice(f"Is it regenerated at {' or at '.join(ways)}?", "pressure", {way: way for way in ways})


def _state(point: Floats) -> str:
    temperature = [] if np.isnan(point[TEMPERATURE]) else [f"{figures(point[TEMPERATURE], 4)} K"]
    return " and ".join([f"{figures(point[PRESSURE] / BAR)} bar", *temperature])


def swing(
    material: Material,
    feed: Conditions,
    *,
    pressure: float | str | None = None,
    temperature: float | str | None = None,
    composition: Any = None,
    gas: str | None = None,
    confidence: float = 0.95,
) -> Swing:
    """A material's working capacity, regenerability and selectivity in a pressure or temperature swing.

    Parameters
    ----------
    material : Campaign or mapping
        A campaign, or each gas's pure isotherm by its name.
    feed : mapping or DataFrame
        The one state at which it adsorbs, as for `Campaign.predict`.
    pressure, temperature, composition
        What differs where it is regenerated: Pa, K, and the first gas's mole fraction or a list of every gas's.
        A pressure or temperature may be text with a unit. None leaves it as in the feed.
    gas : str, optional
        The gas that is wanted, by default the first.
    confidence : float
        That of the intervals.

    Returns
    -------
    Swing
        A row for each measure, with `value`, `low`, `high`, `unit` and `in_gap`, and with `plot()`. Working capacity
        is the uptake at the feed less that when regenerated, regenerability is its share of the uptake, and
        selectivity is over all the other gases together, at the feed.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> adsorption.swing(campaign, {"pressure": 5e5, "composition": 0.5}, pressure="1 bar").index.tolist()
    ['uptake', 'working capacity', 'regenerability', 'selectivity']
    """
    campaign = _campaign(material, feed)
    species, full = campaign.species, campaign.points_of(feed)
    require_choice(gas := gas or species[0], species, "gas")
    if len(full) != 1:
        raise InputError(f"A swing has one feed, not {len(full)}.")
    _check_bare_pressure(pressure, feed, full[0, PRESSURE])
    fractions = mole_fractions(full)
    empty = points_at(
        full[:, PRESSURE] if pressure is None else [_quantity(pressure, "pressure", "Pa")],
        fractions if composition is None else _fractions(composition, fractions.shape[1]),
        full[:, TEMPERATURE] if temperature is None else [_quantity(temperature, "temperature", "K")],
    )
    if np.array_equal(full, empty, equal_nan=True):
        raise InputError("A swing needs another pressure or temperature to regenerate at.")
    if temperature is not None and empty[0, TEMPERATURE] != full[0, TEMPERATURE] and not campaign.knows_temperature:
        raise InputError(f"A temperature swing {_NEEDS_TEMPERATURES}")
    posterior, gaps = campaign.posterior(both := np.vstack([full, empty]))
    draws = posterior.uptake.T * np.exp(_moves(campaign.correlations(both), posterior.spread).clip(-50, 50))
    place, unit = species.index(gas), campaign.unit
    held, left = draws[:, place].T
    if not held[0] > 0:
        raise InputError(f"No {gas} is adsorbed from that feed.")
    measures = {
        "uptake": (held, unit),
        "working capacity": (held - left, unit),
        "regenerability": (100 * (1 - left / held), "%"),
    }
    if len(species) > 1 and (share := fractions[0, place]) < 1 and np.delete(draws[0, :, 0], place).any():
        moles = draws[..., 0] * [uptake_factor(unit, "mol/kg", each, campaign.molar_masses) for each in species]
        others = np.delete(moles, place, axis=1).sum(axis=1)
        measures["selectivity"] = moles[:, place] / others * (1 - share) / share, "mol/mol"
    rows = [[*_summary(values, confidence), its_unit, bool(gaps.any())] for values, its_unit in measures.values()]
    table = Swing(rows, pd.Index(list(measures), name="measure"), ["value", "low", "high", "unit", "in_gap"])
    mixture = [f"{each} fraction {figures(value)}" for each, value in zip(species[:-1], fractions[0], strict=False)]
    details = (
        f"Adsorbs at {_state(full[0])}, and is regenerated at {_state(empty[0])}",
        f"{percent(confidence)} intervals",
    )
    table.caption = Caption(campaign.data_name, f"{gas} in a swing", tuple(mixture), details)
    return table


def _fractions(composition: Any, n_gases: int) -> Floats:
    given = np.array(composition, dtype=float, ndmin=1)
    fractions = np.append(given, 1 - given.sum()) if len(given) == n_gases - 1 else given
    if len(fractions) != n_gases or not ((fractions > -1e-9).all() and abs(fractions.sum() - 1) < 1e-3):
        raise InputError(f"A composition needs {n_gases} mole fractions that add up to 1.")
    return fractions[None].clip(0)


def compare_materials(materials: Mapping[str, Material], feed: Conditions, **options: Any) -> Swing:
    """Several materials in one swing, with the largest working capacity first.

    Parameters
    ----------
    materials : mapping
        By each material's name, a campaign or its pure isotherms. All are for the same gases.
    feed, **options
        As for `swing`. A bare `composition` and the default `gas` are the first material's first gas.

    Returns
    -------
    Swing
        The rows of `swing`, indexed by material and measure, in the first material's unit.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> pure = adsorption.EXAMPLE_MIXTURE.pure([1e2, 1e3, 1e4, 1e5, 3e5, 1e6, 3e6, 1e7])
    >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(6)
    >>> feed = {"pressure": 5e5, "composition": 0.5, "temperature": 300}
    >>> len(adsorption.compare_materials({"by IAST": pure, "simulated": campaign}, feed, pressure=1e5))
    8
    """
    if not materials:
        raise InputError("There is no material to compare.")
    first = _campaign(next(iter(materials.values())), feed)
    point, gas = first.points_of(feed), options.pop("gas", None) or first.species[0]
    require_choice(gas, first.species, "gas")
    state = {"pressure": point[:, PRESSURE]}
    state |= {} if np.isnan(point[:, TEMPERATURE]).any() else {"temperature": point[:, TEMPERATURE]}
    fractions, composition, swings = mole_fractions(point), options.pop("composition", None), {}
    for name, material in materials.items():
        try:
            species = material.species if isinstance(material, Campaign) else list(material)
            order = first.order_of(species)
            own_feed = state | {
                f"{each}_mole_frac": fractions[:, place] for each, place in zip(species, order, strict=True)
            }
            left = None if composition is None else _fractions(composition, fractions.shape[1])[0, order]
            own_gas = species[order.index(first.species.index(gas))]
            table = swing(material, own_feed, composition=left, gas=own_gas, **options)
        except NeedsChoice:
            raise
        except InputError as error:
            raise InputError(f"{name}: {error.plain}", error.python) from error
        amounts = ["uptake", "working capacity"]
        factor = uptake_factor(str(table.loc["uptake", "unit"]), first.unit, gas, first.molar_masses)
        table.loc[amounts, ["value", "low", "high"]] *= factor
        table.loc[amounts, "unit"] = first.unit
        swings[name] = table
    caption = next(iter(swings.values())).caption
    ranked = sorted(swings, key=lambda name: -swings[name]["value"]["working capacity"])
    compared = Swing(pd.concat({name: swings[name] for name in ranked}, names=["material"]))
    compared.caption = Caption(listing(materials), caption.response, caption.held, caption.details)
    return compared


def isosteric_heat(material: Material, conditions: Conditions, *, confidence: float = 0.95) -> pd.DataFrame:
    """Each gas's isosteric heat of adsorption, by the Clausius-Clapeyron equation at fixed loadings of all gases.

    The gas phase is taken to be ideal.

    Parameters
    ----------
    material : Campaign or mapping
        A campaign over several temperatures, or each gas's pure isotherms at two temperatures or more.
    conditions : mapping or DataFrame
        As for `Campaign.predict`.
    confidence : float
        That of the intervals.

    Returns
    -------
    DataFrame
        For each row, `<gas>`, `<gas>_low` and `<gas>_high` in kJ/mol, positive for heat given off, and `in_gap`.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> pure = adsorption.EXAMPLE_MIXTURE.pure([10 ** (power / 4) for power in range(8, 29)], [280, 320])
    >>> round(adsorption.isosteric_heat({"CO2": pure["CO2"]}, {"pressure": 1e6, "temperature": 300})["CO2"].item())
    22
    """
    campaign = _campaign(material, conditions)
    labels, points = campaign.labelled_points(conditions)
    names = [f"{gas}{suffix}" for gas in campaign.species for suffix in ("", "_low", "_high")]
    heats = heats_at(campaign, points, confidence).reshape(len(points), len(names))
    columns = dict(zip(names, heats.T, strict=True)) | {"in_gap": campaign.posterior(points)[1]}
    return annotate(beside(labels, columns), units=dict.fromkeys(names, "kJ/mol"))


def heats_at(campaign: Campaign, points: Floats, confidence: float) -> Floats:
    """In kJ/mol, as (point, gas, value and limits)."""
    candidates, n_species = campaign.candidates, len(campaign.species)
    if not campaign.knows_temperature:
        raise InputError(f"The heat of adsorption {_NEEDS_TEMPERATURES}")
    varies = len(candidates.levels.pressure) > 1 and len(candidates.mixtures) >= n_species
    if not (varies or campaign.rests_on_pure):
        raise InputError("The heat of adsorption needs a grid over pressure and, for a mixture, over composition.")
    if len(points) > _MOST_HEATS or not (points[:, PRESSURE] > 0).all():
        raise InputError(f"The heat of adsorption takes at most {_MOST_HEATS:,} rows, each with a pressure above 0.")
    heats = np.full((len(points), n_species, 3), np.nan)
    for start in range(0, len(points), _HEATS_AT_ONCE):
        around = np.array([_around(point, n_species) for point in points[start : start + _HEATS_AT_ONCE]])
        count, size, _ = around.shape
        posterior = campaign.posterior(flat := around.reshape(count * size, -1))[0]
        correlations = campaign.correlations(flat).reshape((n_species, count, size) * 2)
        for place in range(count):
            own = posterior[np.arange(size) + place * size]
            moves = _moves(correlations[:, place, :, :, place].reshape(n_species * size, -1), own.spread)
            heats[start + place] = _heats(around[place], np.log(own.uptake.T.clip(1e-300)) + moves, confidence)
    return heats


def _around(point: Floats, n_species: int) -> Floats:
    """Pairs of points: with each gas's partial pressure higher and lower, and then colder and warmer."""
    partial, signs = mole_fractions(point[None])[0] * point[PRESSURE], np.array([1.0, -1.0])
    nudges = np.kron(np.eye(n_species, len(partial)), signs[:, None])
    around = np.vstack([partial * np.exp(_NUDGE * nudges), partial, partial])
    temperatures = point[TEMPERATURE] - np.append(np.zeros(len(nudges)), _WARMER * signs)
    total = around.sum(axis=1)
    return points_at(total, around / total[:, None], temperatures)


def _heats(around: Floats, log_uptakes: Floats, confidence: float) -> Floats:
    """(gas, value and limits). The heats are what the ln partial pressures must lose for each unit of 1/RT."""
    n_species, (colder, warmer) = log_uptakes.shape[1], around[-2:, TEMPERATURE]
    present = np.flatnonzero(mole_fractions(around)[-1, :n_species] > 0)
    changes = (log_uptakes[..., ::2] - log_uptakes[..., 1::2])[:, present]
    by_pressure = changes[..., present] / (2 * _NUDGE) + 1e-12 * np.eye(len(present))
    by_coldness = changes[..., -1:] * GAS_CONSTANT_KJ / (1 / colder - 1 / warmer)
    heats = np.full((n_species, 3), np.nan)
    for gas, values in zip(present, np.linalg.solve(by_pressure, by_coldness)[..., 0].T, strict=True):
        heats[gas] = _summary(values, confidence)
    return heats
