"""Isoconversional methods: E from how the curves shift with heating rate, with no reaction model."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_confidence, listing, require_choice
from chemwidgets.common.plotting import Plots
from chemwidgets.common.tables import annotate, notes_of
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga import checks
from chemwidgets.tga.captions import CaptionedTable, caption_of, celsius_range, marked
from chemwidgets.tga.fitting.uncertainty import t_quantile
from chemwidgets.tga.measured.runs import SMOOTHING, Run, as_runs
from chemwidgets.tga.measured.windows import (
    Stretch,
    WindowChoice,
    basis_notes,
    choose_window,
    describe,
    end_of_loss,
    rate_groups,
    stretches_of,
)
from chemwidgets.tga.model_free.kissinger import followed_peaks
from chemwidgets.tga.model_free.slices import Course, Slices, integrals
from chemwidgets.tga.physics.programmes import Programme

ISOCONVERSIONAL_METHODS = {
    "friedman": "Friedman",
    "kas": "KAS",
    "ofw": "OFW",
    "vyazovkin": "Vyazovkin",
    "kissinger": "Kissinger",
}
CONVERSIONS = tuple(step / 20 for step in range(1, 20))
_DOYLE = 1.052
_HALF_SLICE = 0.02  # of conversion, over which Vyazovkin's method integrates
_JUDGED = np.linspace(0.1, 0.9, 17)  # conversions at which a change of E counts
_ON_A_LINE = 0.95  # the R² below which the runs do not fix E, as on a tail where their yields differ
_STILL_REACTING = 0.05  # of the peak rate
_OFF_RAMP = 0.1  # the share of the loss that may fall outside the main ramp


class Energies(CaptionedTable):
    """The table that `isoconversional` gives: a DataFrame that also has a `verdict`, a `plot` and forecasts.

    Attributes
    ----------
    method : str
        As it was given to `isoconversional`.
    courses : tuple
        The conversion along each run.
    spread : (float, float, float)
        The least, the mean and the most E over thin slices of conversion, in J/mol, whatever the method.
    caption : Caption
        The runs and the settings, as figures and tables name them.
    confidence : float
        Of the columns `low` and `high`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> "several steps" in tga.isoconversional(tga.example()).verdict
    True
    """

    _metadata: ClassVar[list[str]] = [*CaptionedTable._metadata, "method", "courses", "spread"]
    method: str
    courses: tuple[Course, ...]
    spread: tuple[float, float, float]  # the least, mean and most E over slices of conversion, whatever the method

    plot = Plots("chemwidgets.tga.plots", "energies")  # type: ignore[assignment]

    @property
    def verdict(self) -> str:
        """What it says about the mechanism, in words."""
        return f"{ISOCONVERSIONAL_METHODS[self.method]}: {_describe_trend(self)}"

    @property
    def notes(self) -> tuple[str, ...]:
        """The range over which conversion runs, and the basis of the mass."""
        return notes_of(self)

    def forecast(self, programme: Programme | Run) -> pd.DataFrame:
        """The course of any programme from E(α) and ln A(α) alone, with no reaction model.

        Parameters
        ----------
        programme : Programme or Run
            A run stands for its measured temperatures.

        Returns
        -------
        DataFrame
            `time` (s), `temperature` (K), `conversion`, and `mass` as a fraction of the dry mass.

        Examples
        --------
        >>> from chemwidgets import tga
        >>> energies = tga.isoconversional(tga.example())
        >>> print(f"{energies.forecast(tga.Programme(300).ramp(550, 50).hold(120))['mass'].iloc[-1]:.1f}")
        0.6
        """
        if not isinstance(programme, Programme | Run):
            raise InputError("Give a Run or a Programme to follow, such as tga.ramp(10).")
        time, temperature = (
            programme.sample(0.5) if isinstance(programme, Programme) else (programme.time, programme.temperature)
        )
        conversion = self.slices.conversion(time, temperature)
        table = {
            "time": time,
            "temperature": temperature,
            "conversion": conversion,
            "mass": 1 - self.slices.loss * conversion,
        }
        return annotate(pd.DataFrame(table), units={"time": "s", "temperature": "K"})

    def time_to_loss(self, loss: float, temperature: float) -> float:
        """How long a loss takes at one temperature, with no reaction model.

        Parameters
        ----------
        loss : float
            A fraction of the dry mass.
        temperature : float
            In K.

        Returns
        -------
        float
            In s, or NaN if the runs never lost so much.
        """
        loss = checks.number(loss, "The loss, a fraction of the mass,", 1e-9, 1)
        return self.slices.time_to(loss / self.slices.loss, checks.kelvin(temperature, "The temperature"))

    @cached_property
    def slices(self) -> Slices:
        """The kinetics of each thin slice of conversion."""
        if self.method == "kissinger":
            raise InputError("Kissinger's method gives E only at the peaks. Forecast by another method.")
        return Slices.of(self.courses, self.index.to_numpy(), _fixed(*self.arrays("E", "r2")))


def isoconversional(
    runs: Iterable[Run],
    method: str = "friedman",
    *,
    window: WindowChoice = None,
    smoothing: float = SMOOTHING,
    conversions: Sequence[float] = CONVERSIONS,
    confidence: float = 0.95,
) -> Energies:
    """E against conversion, from how the curves shift with the heating rate. It assumes no reaction model.

    Parameters
    ----------
    runs : list of Run
        At two heating rates or, for intervals, three or more. Replicates are averaged first.
    method : {"friedman", "kas", "ofw", "vyazovkin", "kissinger"}
        Friedman and Vyazovkin follow any measured temperature, and the others need constant ramps. Kissinger follows
        each peak from rate to rate, and gives a row for each, at its mean conversion.
    window : (float, float), optional
        The temperatures in K across which conversion runs from 0 to 1. By default it starts after drying, and ends soon
        after the loss does, since drift on a long tail would shift conversion from run to run.
    smoothing : float
        The span in K over which the measured rate is smoothed.
    conversions : list of float
        At which E is found.
    confidence : float
        Of the interval.

    Returns
    -------
    Energies
        A row a conversion: `E` with its interval from `low` to `high` (J/mol), the `r2` of its Arrhenius line, and
        `ln_A`, which is ln[A·f(α)] with A in 1/s.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> energies = tga.isoconversional(tga.example(), "kas")
    >>> print(f"{energies.loc[0.5, 'E'] / 1000:.0f} kJ/mol")
    194 kJ/mol
    """
    method = str(method).lower()
    require_choice(method, ISOCONVERSIONAL_METHODS, "method")
    runs, confidence = as_runs(runs), checked_confidence(confidence)
    levels = np.array([checks.number(level, "A conversion", 0.001, 0.999) for level in conversions])
    chosen = choose_window(runs, window)
    stretches = stretches_of(runs, chosen)
    if not any(stretch.hold_temperature for stretch in stretches):  # then conversion must end alike for all
        top = min(chosen[1], *(float(np.ceil(run.temperature.max())) for run in runs))
        chosen = (chosen[0], end_of_loss(runs, (chosen[0], top)) if window is None or window[1] is None else top)
        stretches = stretches_of(runs, chosen)
    groups = rate_groups(stretches)
    if len(groups) < 2:
        raise InputError("One heating rate cannot fix E. Give runs at two rates or, for intervals, three or more.")

    def averaged(values: Any) -> Floats:
        return np.array([np.mean([values[position] for position in group], axis=0) for group in groups])

    courses, unfinished = courses_of(stretches)
    if method == "kissinger":
        table, lost = _kissinger(courses, groups, smoothing, confidence)
    else:
        if method == "vyazovkin":
            inverse, ordinate, E = _vyazovkin(courses, levels, averaged)
        else:
            points = [_arrhenius_points(each, levels, method, smoothing) for each in courses]
            (inverse, ordinate), E = averaged(points).transpose(1, 0, 2), None
        table, lost = _lines(inverse, ordinate, E, confidence).set_axis(pd.Index(levels, name="conversion")), 0
    edges = _slices_about(table.index.to_numpy())
    slices, E = integrals(courses, edges), table["E"].to_numpy()
    ln_J = np.log(slices.duration * slices.spread_factor(E)) - E / R * slices.mean
    table["ln_A"] = np.log(edges[:, 1] - edges[:, 0]) - averaged(ln_J).mean(axis=0)
    notes = [f"Conversion runs from {describe(chosen[0])} to {describe(chosen[1])}.", *basis_notes(stretches, chosen)]
    if unfinished:
        notes.append(f"Not every run finishes, so a conversion of 1 is the loss that all reach: {courses[0].loss:.1%}.")
    loose = table.index[np.isnan(_fixed(E, table["r2"].to_numpy())) & np.isfinite(E)]
    if len(loose) and method != "kissinger":
        places = listing(f"{level:.0%}" for level in loose)
        notes.append(f"The runs lie on no Arrhenius line at {places} conversion, so E there is not used.")
    if lost:
        notes.append(f"{lost} more peak{'s show' if lost > 1 else ' shows'} at too few heating rates to be followed.")
    table = annotate(table, units=dict.fromkeys(("E", "low", "high"), "J/mol"), notes=notes)
    caption = caption_of(runs, f"E by {ISOCONVERSIONAL_METHODS[method]}").adding(
        f"Conversion runs from {celsius_range(chosen)}"
    )
    if method in ("friedman", "kissinger"):
        caption = caption.adding(f"Rates smoothed over {smoothing:g} K")
    energies = Energies.of(table, marked(caption, runs, chosen, smoothing, confidence), confidence)
    judged = pd.Series(_fixed(*_lines(*_vyazovkin(courses, _JUDGED, averaged), confidence)[["E", "r2"]].to_numpy().T))
    energies.method, energies.courses, energies.spread = method, courses, (judged.min(), judged.mean(), judged.max())
    return energies


def courses_of(stretches: Sequence[Stretch]) -> tuple[tuple[Course, ...], bool]:
    """Conversion is by each run's own final loss, unless some are cut off while reacting, which is returned too."""
    losses = [float(1 - each.mass[-max(len(each.time) // 200, 1) :].mean()) for each in stretches]
    rates = [each.run.loss_rate()[each.samples] for each in stretches]
    unfinished = any(each.hold_temperature for each in stretches) or any(
        rate[-max(len(rate) // 50, 1) :].mean() > _STILL_REACTING * rate.max() for rate in rates
    )
    return tuple(map(Course.of, stretches, [min(losses)] * len(losses) if unfinished else losses)), unfinished


def _arrhenius_points(course: Course, levels: Floats, method: str, smoothing: float) -> tuple[Any, Any]:
    """1/T at each conversion, and the ordinate whose slope against it is −E/R."""
    stretch, conversion, loss = course
    temperature = np.interp(levels, conversion, stretch.temperature)
    if method == "friedman":
        rates = stretch.run.loss_rate(smoothing)[stretch.samples] / (loss * stretch.dry_mass)
        rate = np.interp(levels, conversion, rates)
        return 1 / temperature, np.log(np.where(rate > 0, rate, np.nan))
    heating = _constant_rate(stretch, method)
    if method == "kas":
        return 1 / temperature, np.log(heating / temperature**2)
    return 1 / temperature, np.full(len(levels), np.log(heating) / _DOYLE)


def _kissinger(
    courses: Sequence[Course], groups: list[list[int]], smoothing: float, confidence: float
) -> tuple[pd.DataFrame, int]:
    """A row for each peak that can be followed, and the number that cannot."""
    rates = np.array([_constant_rate(each.stretch, "kissinger") for each in courses])
    rows = []
    for conversion, peaks in (found := followed_peaks(courses, smoothing)):
        points = np.array([1 / peaks, np.log(rates / peaks**2)]).T
        means = [np.nanmean(points[group], axis=0) for group in groups if np.isfinite(peaks[group]).any()]
        if len(means) >= min(len(groups), 3):
            inverse, ordinate = np.array(means).T[..., None]
            rows.append(_lines(inverse, ordinate, None, confidence).set_axis([round(conversion, 3)]))
    if not rows:
        raise InputError("Kissinger's method finds no peak that it can follow from one heating rate to the next.")
    return pd.concat(rows).rename_axis("conversion"), len(found) - len(rows)


def _slices_about(levels: Floats) -> Floats:
    return np.column_stack([np.maximum(levels - _HALF_SLICE, 0.002), np.minimum(levels + _HALF_SLICE, 0.998)])


def _constant_rate(stretch: Stretch, method: str) -> float:
    run, ramp = stretch.run, stretch.run.main_ramp
    on_ramp = run.mass[max(ramp.first, stretch.first)] - run.mass[min(ramp.last, stretch.stop - 1)] if ramp else 0
    if on_ramp < (1 - _OFF_RAMP) * (stretch.dry_mass - run.mass[stretch.stop - 1]) or run.heating_rate <= 0:
        raise InputError(
            f"{ISOCONVERSIONAL_METHODS[method]} needs one constant heating rate, but {run.name} also reacts in holds "
            "or on other ramps. Use Friedman or Vyazovkin, which follow the measured temperature."
        )
    return run.heating_rate


def _vyazovkin(
    courses: Sequence[Course], levels: Floats, averaged: Callable[[Any], Floats]
) -> tuple[Floats, Floats, Floats]:
    """The E that makes the integral J of exp(−E/RT) over a slice of conversion most alike among the runs."""
    slices = integrals(courses, _slices_about(levels))
    inverse = averaged(slices.mean)

    low, high = np.full(len(levels), -1e7), np.full(len(levels), 1e7)
    for _ in range(44):  # ΣJ·Σ(1/J) is convex in E, so bisect on its slope
        E = (low + high) / 2
        ordinate = -averaged(np.log(slices.duration * slices.spread_factor(E)))
        ln_J = -ordinate - E / R * inverse
        by_J, by_inverse = np.exp(ln_J - ln_J.max(axis=0)), np.exp(ln_J.min(axis=0) - ln_J)
        too_low = np.average(inverse, 0, by_J) > np.average(inverse, 0, by_inverse)
        low, high = np.where(too_low, E, low), np.where(too_low, high, E)
    return inverse, ordinate, E


def _lines(inverse: Floats, ordinate: Floats, E: Floats | None, confidence: float) -> pd.DataFrame:
    """A straight line for each column, with a row a heating rate. Its slope is fitted unless `E` is given."""
    x, y = (inverse.mean(axis=0) - inverse) / R, ordinate - ordinate.mean(axis=0)
    spread = np.where(x.any(axis=0), (x**2).sum(axis=0), np.nan)
    slope = (x * y).sum(axis=0) / spread if E is None else E
    misfit, freedom = ((y - slope * x) ** 2).sum(axis=0), len(x) - 2
    margin = t_quantile(freedom, confidence) * np.sqrt(misfit / max(freedom, 1) / spread)
    r2 = 1 - misfit / np.maximum((y**2).sum(axis=0), 1e-300)
    return pd.DataFrame({"E": slope, "low": slope - margin, "high": slope + margin, "r2": r2})


def _fixed(E: Floats, r2: Floats) -> Floats:
    """E where the runs lie on a falling line and NaN elsewhere, unless that is most of them."""
    is_fixed = (r2 > _ON_A_LINE) & (E > 0)
    return np.where(is_fixed, E, np.nan) if 2 * is_fixed.sum() >= len(E) else E


def _describe_trend(table: Energies) -> str:
    """The number of steps is judged on slices, since KAS and OFW average E over all that went before."""
    E = table["E"].dropna() / 1000
    fixed = pd.Series(_fixed(*table.arrays("E", "r2")) / 1000, table.index)
    inner = fixed[(fixed.index > 0.099) & (fixed.index < 0.901)].dropna()
    if table.method == "kissinger" or len(inner) < 2:
        places = listing(f"{value:.0f} kJ/mol at {conversion:.0%} conversion" for conversion, value in E.items())
        words = f"E is {places or 'unknown'}."
    else:
        words = (
            f"From {100 * inner.index.min():.0f} to {inner.index.max():.0%} conversion, E lies between "
            f"{inner.min():.0f} and {inner.max():.0f} kJ/mol, with a median of {inner.median():.0f}."
        )
    least, mean, most = (value / 1000 for value in table.spread)
    is_steady = most - least < 0.2 * abs(mean)
    finding = "is steady enough for one step" if is_steady else "points to several steps"
    return f"{words} Slice by slice it runs from {least:.0f} to {most:.0f}, which {finding}."
