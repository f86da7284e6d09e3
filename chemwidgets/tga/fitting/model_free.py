"""Isoconversional methods: E from how the curves shift with heating rate, with no reaction model."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_confidence, require_choice
from chemwidgets.common.plotting import Plots
from chemwidgets.common.tables import annotate, notes_of
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga import checks
from chemwidgets.tga.captions import CaptionedTable, caption_of, celsius_range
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
from chemwidgets.tga.physics.kinetics import History

METHODS = {"friedman": "Friedman", "kas": "KAS", "ofw": "OFW", "vyazovkin": "Vyazovkin", "kissinger": "Kissinger"}
CONVERSIONS = tuple(step / 20 for step in range(1, 20))
_DOYLE = 1.052
_HALF_SLICE = 0.02  # of conversion, over which Vyazovkin's method integrates
_STILL_REACTING = 0.05  # of the peak rate
_OFF_RAMP = 0.1  # the share of the loss that may fall outside the main ramp


class Energies(CaptionedTable):
    """The table that `isoconversional` gives."""

    _metadata: ClassVar[list[str]] = [*CaptionedTable._metadata, "method"]
    method: str

    plot = Plots("chemwidgets.tga.plots", "energies")  # type: ignore[assignment]

    @property
    def verdict(self) -> str:
        """What it says about the mechanism, in words."""
        return f"{METHODS[self.method]}: {_describe_trend(self)}"

    @property
    def notes(self) -> tuple[str, ...]:
        return notes_of(self)


def isoconversional(
    runs: Iterable[Run],
    method: str = "friedman",
    *,
    window: WindowChoice = None,
    smoothing: float = SMOOTHING,
    conversions: Sequence[float] = CONVERSIONS,
    confidence: float = 0.95,
) -> Energies:
    """E in J/mol against conversion, with its confidence interval `low` to `high` and the `r2` of its Arrhenius line.

    Conversion runs from 0 to 1 across the `window` (K). By default that ends soon after the loss does, since drift
    on a long tail would shift conversion from run to run. Rates are smoothed over `smoothing` K.
    Kissinger's method gives one row, at the mean conversion of the peaks. Replicates are averaged first.
    """
    method = str(method).lower()
    require_choice(method, METHODS, "method")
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

    losses, unfinished = _full_losses(stretches)
    progresses = [_Progress.of(stretch, loss) for stretch, loss in zip(stretches, losses, strict=True)]
    if method == "vyazovkin":
        inverse, ordinate, E = _vyazovkin(progresses, levels, averaged)
    else:
        if method == "kissinger":
            levels, points = _peaks(progresses, smoothing)
        else:
            points = [_arrhenius_points(each, levels, method, smoothing) for each in progresses]
        (inverse, ordinate), E = averaged(points).transpose(1, 0, 2), None
    table = _lines(inverse, ordinate, E, confidence).set_axis(pd.Index(levels, name="conversion"))
    notes = [f"Conversion runs from {describe(chosen[0])} to {describe(chosen[1])}.", *basis_notes(stretches, chosen)]
    if unfinished:
        notes.append(f"Not every run finishes, so a conversion of 1 is the loss that all reach: {losses[0]:.1%}.")
    table = annotate(table, units=dict.fromkeys(("E", "low", "high"), "J/mol"), notes=notes)
    caption = caption_of(runs, f"E by {METHODS[method]}").adding(f"Conversion runs from {celsius_range(chosen)}")
    if method in ("friedman", "kissinger"):
        caption = caption.adding(f"Rates smoothed over {smoothing:g} K")
    energies = Energies.of(table, caption, confidence)
    energies.method = method
    return energies


class _Progress(NamedTuple):
    """A stretch's conversion at each sample, and the `loss` that counts as a conversion of 1."""

    stretch: Stretch
    conversion: Floats
    loss: float

    @classmethod
    def of(cls, stretch: Stretch, loss: float) -> "_Progress":
        raw = (1 - stretch.mass) / loss  # made monotonic below, without favouring noise in either direction
        return cls(stretch, (np.maximum.accumulate(raw) + np.minimum.accumulate(raw[::-1])[::-1]) / 2, loss)


def _full_losses(stretches: Sequence[Stretch]) -> tuple[list[float], bool]:
    """Each run's own final loss, unless some are cut off while reacting: then the loss that all of them reach."""
    losses = [float(1 - each.mass[-max(len(each.time) // 200, 1) :].mean()) for each in stretches]
    rates = [each.run.loss_rate()[each.samples] for each in stretches]
    unfinished = any(each.hold_temperature for each in stretches) or any(
        rate[-max(len(rate) // 50, 1) :].mean() > _STILL_REACTING * rate.max() for rate in rates
    )
    return [min(losses)] * len(losses) if unfinished else losses, unfinished


def _arrhenius_points(progress: _Progress, levels: Floats, method: str, smoothing: float) -> tuple[Any, Any]:
    """1/T at each conversion, and the ordinate whose slope against it is −E/R."""
    stretch, conversion, loss = progress
    temperature = np.interp(levels, conversion, stretch.temperature)
    if method == "friedman":
        rates = stretch.run.loss_rate(smoothing)[stretch.samples] / (loss * stretch.dry_mass)
        rate = np.interp(levels, conversion, rates)
        return 1 / temperature, np.log(np.where(rate > 0, rate, np.nan))
    heating = _constant_rate(stretch, method)
    if method == "kas":
        return 1 / temperature, np.log(heating / temperature**2)
    return 1 / temperature, np.full(len(levels), np.log(heating) / _DOYLE)


def _peaks(progresses: Sequence[_Progress], smoothing: float) -> tuple[Floats, list[tuple[Any, Any]]]:
    points, conversions = [], []
    for stretch, conversion, _ in progresses:
        heating = _constant_rate(stretch, "kissinger")
        peak = stretch.run.peak_temperature((stretch.temperature[0], stretch.temperature.max()), smoothing)
        points.append(([1 / peak], [np.log(heating / peak**2)]))
        conversions.append(np.interp(peak, np.maximum.accumulate(stretch.temperature), conversion))
    return np.round([np.mean(conversions)], 3), points


def _constant_rate(stretch: Stretch, method: str) -> float:
    run, ramp = stretch.run, stretch.run.main_ramp
    on_ramp = run.mass[max(ramp.first, stretch.first)] - run.mass[min(ramp.last, stretch.stop - 1)] if ramp else 0
    if on_ramp < (1 - _OFF_RAMP) * (stretch.dry_mass - run.mass[stretch.stop - 1]) or run.heating_rate <= 0:
        raise InputError(
            f"{METHODS[method]} needs one constant heating rate, but {run.name} also loses mass in holds or on other "
            "ramps. Use Friedman or Vyazovkin, which follow the measured temperature."
        )
    return run.heating_rate


def _vyazovkin(
    progresses: Sequence[_Progress], levels: Floats, averaged: Callable[[Any], Floats]
) -> tuple[Floats, Floats, Floats]:
    """The E that makes the integral J of exp(−E/RT) over a slice of conversion most alike among the runs."""
    edges = np.column_stack([np.maximum(levels - _HALF_SLICE, 0), np.minimum(levels + _HALF_SLICE, 1)]).ravel()
    stretches = [each.stretch for each in progresses]
    knots = [np.interp(edges, each.conversion, each.stretch.time) for each in progresses]
    both = History.merged([each.time for each in stretches], [each.temperature for each in stretches], knots)
    slices = History(np.maximum(both.duration[:, ::2], 1e-9), both.mean[:, ::2], both.variance[:, ::2])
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


def _describe_trend(table: pd.DataFrame) -> str:
    E = table["E"][(table.index > 0.099) & (table.index < 0.901)].dropna() / 1000
    if len(E) < 2:
        return f"E is {table['E'].mean() / 1000:.0f} kJ/mol. A single value cannot show how many steps there are."
    steady = E.max() - E.min() < 0.2 * abs(E.mean())
    return (
        f"From 10 to 90% conversion, E lies between {E.min():.0f} and {E.max():.0f} kJ/mol, "
        f"with a median of {E.median():.0f}. "
        + ("That is steady enough for one step." if steady else "So wide a change points to several steps.")
    )
