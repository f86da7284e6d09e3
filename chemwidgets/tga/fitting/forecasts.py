"""Forecasts on the basis of the fit, with limits that widen as a programme leaves what the runs covered.

Three doubts add in squares: the jackknife over heating rates; the error with which left-out runs were predicted at the
same loss; and a doubt about E itself, which counts only beyond the temperatures at which the runs had that loss.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting import Plots
from chemwidgets.common.tables import annotate, notes_of
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga import checks
from chemwidgets.tga.captions import CaptionedTable
from chemwidgets.tga.fitting.uncertainty import jackknife_margin, t_quantile
from chemwidgets.tga.measured.runs import Run, Wording
from chemwidgets.tga.measured.windows import Stretch, Window
from chemwidgets.tga.model_free.energies import Energies
from chemwidgets.tga.physics.kinetics import History
from chemwidgets.tga.physics.materials import Material, Simulation
from chemwidgets.tga.physics.programmes import Programme

# Margins here are those of 95% confidence.
_DOUBT_OF_E = (0.04, 0.12)  # relative, where no run has been: more for a model that predicts its own runs worse
_DOUBT_BY_ERROR = 15.0
_DOUBT_AT_ONE_RATE = 0.8
_LEAST_SEEN = 0.003  # of the mass: a smaller loss is hidden in drift
_FAR = 50.0  # K beyond the runs, from where an interval is only a guess
_FAR_DOUBT = 0.04  # of ln t, for each further K
_SEVERER = 10.0  # times the exposure of the severest run, after which the residue itself may react
_LEVELS = 40
_DISAGREEMENT = 0.02  # of the mass


class Forecast(CaptionedTable):
    """The table that `Fit.forecast` gives: a DataFrame that also has `notes` and `plot`.

    Attributes
    ----------
    caption : Caption
        The runs and the programme, as figures and tables name them.
    confidence : float
        Of the columns `low` and `high`.
    wording : Wording
        What figures call the signal: mass, or heat.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> forecast = tga.fit(tga.example(), n_components=1, order=1).forecast(tga.ramp(2))
    >>> list(forecast)
    ['time', 'temperature', 'mass', 'low', 'high', 'rate', 'model_free']
    """

    _metadata: ClassVar[list[str]] = [*CaptionedTable._metadata, "wording"]
    wording: Wording

    plot = Plots("chemwidgets.tga.plots", mass="forecast_mass", temperature="forecast_temperature")  # type: ignore[assignment]

    @property
    def notes(self) -> tuple[str, ...]:
        """Where it leaves what the runs support, and whether the model-free forecast agrees."""
        return notes_of(self)


class Model(NamedTuple):
    """A material, and the seconds by which it follows the thermocouple."""

    material: Material
    lag: float

    def simulate(self, heating: Programme | Run) -> Simulation:
        curves = self.material.simulate(heating)
        rates = np.array([self.delayed(curves.time, rate) for rate in curves.rates])
        return replace(curves, mass=self.delayed(curves.time, curves.mass), rates=rates)

    def on_dry_basis(self, stretch: Stretch) -> Floats:
        """Along a whole run, as a fraction of the mass at the start of its stretch."""
        mass = self.delayed(stretch.run.time, self.material.mass_along(stretch.run))
        return np.asarray(mass / max(mass[stretch.first], 1e-9))

    def residual(self, stretch: Stretch) -> Floats:
        return stretch.mass - self.on_dry_basis(stretch)[stretch.samples]

    def delayed(self, time: Floats, values: Floats) -> Floats:
        return np.asarray(np.interp(time - self.lag, time, values)) if self.lag else values


@dataclass(frozen=True, eq=False)
class Forecaster:
    """`models` are the fit and then its folds. `errors` are along each stretch; with None there are no limits."""

    models: Sequence[Model]
    stretches: Sequence[Stretch]
    window: Window
    errors: Sequence[Floats] | None

    def curves(self, heating: Programme | Run) -> Simulation:
        curves = self.models[0].simulate(heating)
        dry = self._dry_mass(curves.temperature, curves.mass)
        return replace(curves, mass=np.minimum(curves.mass / dry, 1), rates=curves.rates / dry * (curves.mass <= dry))

    def table(self, heating: Programme | Run, confidence: float, check: Energies | None) -> pd.DataFrame:
        curves = self.curves(heating)
        low, high, notes = self._band(curves, confidence)
        model_free = np.full(len(low), np.nan)
        if check is not None and np.isfinite(check.arrays("E")[0]).any():
            model_free = 1 - check.slices.loss * check.slices.conversion(curves.time, curves.temperature)
            gap = np.abs(model_free - curves.mass)[curves.mass > 1 - 0.95 * check.slices.loss].max()
            notes.append(
                f"The model-free forecast stays within {gap:.1%} of it."
                if gap < _DISAGREEMENT
                else f"The model-free forecast differs from it by up to {gap:.1%}, so trust neither more closely."
            )
        columns = {"time": curves.time, "temperature": curves.temperature, "mass": curves.mass}
        table = pd.DataFrame(columns | {"low": low, "high": high, "rate": curves.rate, "model_free": model_free})
        return annotate(table, units={"time": "s", "temperature": "K", "rate": "1/s"}, notes=notes)

    def lifetime(self, loss: float, temperature: float, confidence: float) -> pd.Series:
        loss = checks.number(loss, "The loss, a fraction of the mass,", 1e-9, 1)
        time, *others = (self._time_to(model.material, loss, temperature) for model in self.models)
        times, notes = {"time": time, "low": np.nan, "high": np.nan}, []
        if self.errors is not None:
            material, error = self.models[0].material, float(self._error_at(loss))
            sooner, later = (self._time_to(material, loss + sign * error, temperature) for sign in (-1, 1))
            beyond, speed = self._departure(np.array([temperature]), np.array([loss]))
            with np.errstate(all="ignore"):
                spread = np.hypot(jackknife_margin(np.log(others)) if others else 0.0, speed)
                margins = np.hypot(spread, np.log(np.divide([time, later], [sooner, time])))
                below, above = np.exp(self._stretch(confidence) * np.where(np.isnan(margins), np.inf, margins))
            never = min(sooner, self._reach(temperature))
            times |= {"low": time / below if np.isfinite(time) else never, "high": time * above}
            notes = self._notes(float(beyond[0]), is_severer=time > self._reach(temperature))
            if loss <= error:
                notes.append(f"A loss of {loss:.2%} is within the error of the fit, so the runs set no least time.")
        result = pd.Series(times)
        result.attrs["notes"] = tuple(notes)
        return result

    def _band(self, curves: Simulation, confidence: float) -> tuple[Floats, Floats, list[str]]:
        mass, time, temperature = curves.mass, curves.time, curves.temperature
        if self.errors is None:
            return np.nan * mass, np.nan * mass, []
        history, samples = History.refined(time, temperature)

        def follow(model: Model, history: History) -> Floats:
            mass = model.delayed(time, model.material.mass_through(history, samples))
            return np.asarray(np.minimum(mass / self._dry_mass(temperature, mass), 1))

        refits, stretch = [follow(model, history) for model in self.models[1:]], self._stretch(confidence)
        margin = np.hypot(jackknife_margin(refits) if refits else 0, self._error_at(1 - mass))
        beyond, speed = self._departure(temperature, 1 - mass)
        speed = np.interp(np.arange(len(history.duration)) + 0.5, samples, speed).clip(max=100)
        faster, slower = (
            follow(self.models[0], replace(history, duration=history.duration * np.exp(sign * speed)))
            for sign in (1, -1)
        )
        low, high = mass - stretch * np.hypot(margin, mass - faster), mass + stretch * np.hypot(margin, slower - mass)
        is_severer = np.r_[0, np.cumsum(history.exposures(*self._last_reaction))][samples] > self._severest
        is_severer &= mass > _LEAST_SEEN
        # It matters how far out the mass is lost or, if next to none is, where the time is spent.
        weights = np.abs(np.diff(mass)) + _LEAST_SEEN * np.diff(time) / np.ptp(time)
        typical = float(np.average(beyond[1:], weights=weights)) if np.ptp(faster) > _LEAST_SEEN else 0.0
        notes = self._notes(typical, is_severer=bool(is_severer.any()))
        return np.where(is_severer, 0, low.clip(0)), np.minimum.accumulate(high.clip(max=1)), notes

    def _notes(self, beyond: float, *, is_severer: bool) -> list[str]:
        notes = ["One heating rate cannot fix E, so do not rely on this. Add runs at other rates."] * (
            len(self.models) == 1
        )
        if beyond > _FAR:
            notes.append(
                f"This is {beyond:.0f} K outside the temperatures at which the runs had such a loss. Another reaction "
                "may take over there, so the interval is wide, and is itself a guess."
            )
        return notes + ["This goes on past where the runs ended, so the residue may react too."] * is_severer

    def _dry_mass(self, temperature: Floats, mass: Floats) -> float:
        """The mass on entering the window, as in the fit; but a long wait below it loses what the runs did not."""
        reached = temperature >= self.window[0]
        return max(float(mass[reached.argmax()]), self._least_dry) if reached.any() else 1.0

    def _time_to(self, material: Material, loss: float, temperature: float) -> float:
        return 0.0 if loss < 1e-9 else material.time_to_loss(min(loss, 1), temperature)

    def _stretch(self, confidence: float) -> float:
        """From a margin of 95% to one of this confidence, as for the jackknife."""
        freedom = len(self.models) - 2 if len(self.models) > 2 else 1000
        return t_quantile(freedom, confidence) / t_quantile(freedom)

    def _error_at(self, loss: Any) -> Floats:
        return np.asarray(2 * np.interp(loss, *self._errors_by_loss))

    def _departure(self, temperature: Floats, loss: Floats) -> tuple[Floats, Floats]:
        """How far (K) each temperature lies outside the runs' at that loss, and the margin that this puts on ln k."""
        levels, coldest, hottest, E = self._covered
        nearest = temperature.clip(np.interp(loss, levels, coldest), np.interp(loss, levels, hottest))
        typical = _DOUBT_BY_ERROR * self._errors_by_loss[1].mean()
        doubt = np.clip(typical, *_DOUBT_OF_E) if len(self.models) > 1 else _DOUBT_AT_ONE_RATE
        beyond = np.abs(temperature - nearest)
        speed = doubt * np.interp(loss, levels, E) / R * np.abs(1 / temperature - 1 / nearest)
        return beyond, speed + _FAR_DOUBT * np.maximum(beyond - _FAR, 0)

    def _reach(self, temperature: float) -> float:
        """The seconds at a temperature that are as severe as the runs can vouch for."""
        E, ln_A = self._last_reaction
        return float(self._severest * np.exp(min(E / (R * temperature) - ln_A, 600)))

    @cached_property
    def _fitted(self) -> list[Simulation]:
        return [self.models[0].simulate(each.run) for each in self.stretches]

    @cached_property
    def _least_dry(self) -> float:
        pairs = zip(self._fitted, self.stretches, strict=True)
        return max(min(float(curves.mass[stretch.first]) for curves, stretch in pairs), 1e-9)

    @cached_property
    def _losses(self) -> list[Floats]:
        """By the fit, along each stretch."""
        pairs = zip(self._fitted, self.stretches, strict=True)
        return [1 - curves.mass[each.samples] / max(curves.mass[each.first], 1e-9) for curves, each in pairs]

    @cached_property
    def _covered(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Levels of loss, the coldest and the hottest temperature at which a run had each, and the E at work there."""
        levels = np.linspace(_LEAST_SEEN, max(0.99 * max(loss[-1] for loss in self._losses), 2 * _LEAST_SEEN), 200)
        E = np.array([each.E for each in self.models[0].material.components])
        temperatures, energies = [], []
        for loss, curves, stretch in zip(self._losses, self._fitted, self.stretches, strict=True):
            rates = curves.rates[:, stretch.samples] + 1e-200
            temperatures.append(np.interp(levels, loss, stretch.temperature))
            energies.append(np.interp(levels, loss, E @ rates / rates.sum(axis=0)))
        return levels, np.min(temperatures, axis=0), np.max(temperatures, axis=0), np.mean(energies, axis=0)

    @cached_property
    def _errors_by_loss(self) -> tuple[Floats, Floats]:
        """The root mean square of the errors in bins of loss, which are narrow where it begins."""
        loss, errors = np.concatenate(self._losses).clip(0), np.concatenate(list(self.errors or ()))
        bins = (np.sqrt(loss) * _LEVELS).astype(int)
        counts = np.bincount(bins)
        means = [np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (loss, errors**2)]
        return means[0], np.sqrt(means[1])

    @cached_property
    def _last_reaction(self) -> tuple[float, float]:
        last = max(self.models[0].material.components, key=lambda each: each.peak()[1])
        return last.E, last.E / (R * self.window[1])

    @cached_property
    def _severest(self) -> float:
        def exposure(stretch: Stretch) -> float:
            return float(History.through(stretch.time, stretch.temperature).exposures(*self._last_reaction).sum())

        return _SEVERER * max(map(exposure, self.stretches))
