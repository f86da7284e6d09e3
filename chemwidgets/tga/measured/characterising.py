"""Everyday evaluation of one run: temperatures of a given loss, steps, residues and proximate analysis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.results import Result
from chemwidgets.common.tables import annotate
from chemwidgets.tga import checks
from chemwidgets.tga.captions import caption_of, marked
from chemwidgets.tga.lab_units import celsius
from chemwidgets.tga.measured.runs import SMOOTHING, Run
from chemwidgets.tga.measured.scatter import never_rising
from chemwidgets.tga.measured.steps import Curve, Step
from chemwidgets.tga.measured.windows import drying_holds, end_of_drying

LOSSES = (0.01, 0.05, 0.1, 0.5)
MAX_STEPS = 30
STEP_UNITS = (
    dict.fromkeys(("onset", "peak_temperature", "end", "from_temperature", "to_temperature"), "K")
    | dict.fromkeys(("onset_time", "peak_time", "end_time", "from_time", "to_time"), "s")
    | {"peak_rate": "1/s"}
)
Limits = Sequence[tuple[float, float]]

_OF_THE_RUN = ("curve", "proximate", "_falling", "_burn_off")  # cached values that do not depend on the limits
_BURNS_ABOVE = 750.0  # K
_DRY_AT = 383.0  # K
_NOTABLE_GAIN = 0.005


@dataclass(frozen=True, eq=False, repr=False)
class Characterisation(Result):
    """What `characterise` finds in one run. Masses are fractions of the first mass, and temperatures are in K.

    Attributes
    ----------
    run : Run
        The run that was evaluated.
    smoothing : float
        The span in K over which rates were smoothed.
    time_limits : tuple of (float, float), or None
        The first and last time of each step in s, if they were set by hand.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> found = tga.characterise(tga.example([10]))
    >>> print(f"{found.temperature_at(0.5):.0f} K, {found.residue:.2f}")
    622 K, 0.18
    """

    run: Run
    smoothing: float = SMOOTHING
    time_limits: tuple[tuple[float, float], ...] | None = None

    plot = Plots("chemwidgets.tga.plots", steps="step_tangents", rates="step_rates")
    _describe = "chemwidgets.tga.report:describe_characterisation"

    @cached_property
    def curve(self) -> Curve:
        """The samples and the smoothed rate on which the steps are found."""
        return Curve(self.run, self.smoothing)

    @cached_property
    def found_steps(self) -> list[Step]:
        """The rows of `steps`."""
        limits = self.curve.find_steps()[:MAX_STEPS] if self.time_limits is None else self.time_limits
        return [self.curve.step(*each) for each in limits]

    @property
    def steps(self) -> pd.DataFrame:
        """A row a step: extrapolated `onset` and `end`, `peak_temperature`, `peak_rate` (1/s), `loss` and limits."""
        values = np.array(self.found_steps, dtype=float).reshape(-1, len(Step._fields))
        table = pd.DataFrame(values, pd.RangeIndex(1, len(values) + 1, name="step"), Step._fields)
        return annotate(table, units=STEP_UNITS)

    @property
    def residue(self) -> float:
        """What is left at the end of the run."""
        return 0.0 if self.run.is_calorimetric else self.curve.mass_at(self.curve.time[-1])

    def temperature_at(self, loss: float) -> float:
        """The temperature at which so much has been lost.

        Parameters
        ----------
        loss : float
            A fraction of the first mass.

        Returns
        -------
        float
            In K, or NaN if so much is never lost.
        """
        loss = checks.number(loss, "The loss, a fraction of the first mass,", 1e-6, 1)
        if not (reached := self._falling <= 1 - loss).any():
            return float("nan")
        pair = slice(max(int(reached.argmax()) - 1, 0), int(reached.argmax()) + 1)
        return float(np.interp(loss, 1 - self._falling[pair], self.curve.temperature[pair]))

    def residue_at(self, temperature: float) -> float:
        """What is left when a temperature is first reached.

        Parameters
        ----------
        temperature : float
            In K.

        Returns
        -------
        float
            A fraction of the first mass, or NaN if the temperature is outside the run.
        """
        kelvin, measured = checks.kelvin(temperature, "The temperature"), self.run.temperature
        is_inside = measured[0] - 1 <= kelvin <= measured.max() + 1
        return self.curve.mass_at(self.curve.time_at(kelvin)) if is_inside else float("nan")

    @cached_property
    def proximate(self) -> pd.Series:
        """`moisture`, `volatiles`, `fixed_carbon` and `ash`. What the programme does not give is NaN.

        Moisture needs a drying hold, and the others a burn-off in air. A column of the gas says when that begins. With
        none, it is a last step that begins in or after a hold above 750 K.
        """
        curve, holds, burnt = self.curve, drying_holds(self.run), self._burn_off
        dry = char = np.nan
        if holds and not self.run.is_calorimetric:
            dry = curve.mass_at(self.run.time[holds[-1].last])
        elif burnt:
            dry = curve.mass_at(curve.time_at(end_of_drying([self.run]) or _DRY_AT))
        if burnt:
            char = curve.mass_at(burnt)
        ash = self.residue if burnt else np.nan
        return pd.Series({"moisture": 1 - dry, "volatiles": dry - char, "fixed_carbon": char - ash, "ash": ash})

    def figures(self, residue_at: Iterable[float] = ()) -> dict[str, float]:
        """Every figure by name, as in a row of `Survey.table`.

        Parameters
        ----------
        residue_at : list of float
            Temperatures in K, at which to give the residue too.

        Returns
        -------
        dict
            Temperatures are in K, rates in 1/s, and masses are fractions of the first.
        """
        row = {f"temperature at {loss:.0%} loss": self.temperature_at(loss) for loss in LOSSES}
        for number, step in enumerate(self.found_steps, start=1):
            names = ("onset", "peak_temperature", "end", "peak_rate", "loss")
            row |= {f"step {number} {name}": getattr(step, name) for name in names}
        row |= {f"residue at {celsius(kelvin):.6g} °C": self.residue_at(kelvin) for kelvin in residue_at}
        row |= {} if self.run.is_calorimetric else {"residue": self.residue}
        return row | {str(name): share for name, share in self.proximate.dropna().items()}

    @property
    def verdict(self) -> str:
        """The finding in a sentence or two."""
        steps, is_heat = self.found_steps, self.run.is_calorimetric
        left = f" {self.residue:.1%} is left at the end." * (not is_heat)
        if not steps:
            return "There is no step." if is_heat else f"There is no step of loss, and{left}"
        main = max(steps, key=lambda step: step.loss)
        subject = f"The largest of {len(steps)} steps" if len(steps) > 1 else "The one step"
        onset = f", with its onset at {celsius(main.onset):.1f} °C" * bool(np.isfinite(main.onset))
        share = f"releases {main.loss:.1%} of the heat" if is_heat else f"loses {main.loss:.1%}"
        return f"{subject} {share}{onset} and its peak at {celsius(main.peak_temperature):.1f} °C.{left}"

    @property
    def notes(self) -> tuple[str, ...]:
        """What to bear in mind: shoulders, buoyancy, the burn-off, and whatever the reader left out."""
        notes = list(self.run.notes)
        if self.curve.gain > _NOTABLE_GAIN and not self.run.is_calorimetric:
            notes.append(
                f"The mass rises by {self.curve.gain:.1%} on the way. Unless the sample takes up gas or water, "
                "that is buoyancy: subtract a blank run."
            )
        holds = [self.run.time[[each.first, each.last]] for each in self.run.segments if each.kind == "hold"]
        peaks = [step.peak_time for step in self.found_steps]
        held = [f"step {at}" for at, peak in enumerate(peaks, 1) if any(a < peak < b for a, b in holds)]
        if held:
            notes.append(f"Go by times, not temperatures, for a peak in a hold: {listing(held)}.")
        if shoulders := [str(at) for at, step in enumerate(self.found_steps, 1) if self.curve.is_shoulder(step)]:
            subject = (
                f"Steps {listing(shoulders)} are shoulders" if shoulders[1:] else f"Step {shoulders[0]} is a shoulder"
            )
            notes.append(f"{subject} on a larger step. Where steps overlap, only a fit can share out their losses.")
        if self._burn_off and self.run.burn_off:
            minutes, kelvin = (self._burn_off - self.run.time[0]) / 60, self.run.temperature[self.run.burn_off]
            notes.append(
                f"The burn-off begins where the file's gas changes: at {minutes:.1f} min and {celsius(kelvin):.0f} °C."
            )
        elif self._burn_off:
            notes.append("The file does not say when the gas changed: the last step is taken for the burn-off in air.")
        if self.found_steps and self.curve.rate[-3:].mean() > 0.1 * self.curve.rate.max():
            notes.append("The run ends while the sample is still reacting, so the last step is incomplete.")
        return tuple(notes)

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the file: its role, its unit, and why it was read so."""
        return self.run.reading

    @cached_property
    def caption(self) -> Caption:
        """The file and the settings, as figures and tables name them."""
        caption = caption_of([self.run]).adding(f"Rates are smoothed over {self.smoothing:g} K")
        caption = caption if self.time_limits is None else caption.holding("limits set by hand")
        return marked(caption, [self.run], self.smoothing, self.time_limits)

    def with_limit(self, step: int, side: int, time: float) -> "Characterisation":
        """Move one limit of one step.

        Parameters
        ----------
        step : int
            Counted from 0.
        side : {0, 1}
            0 for its start, and 1 for its end.
        time : float
            The new limit, in s on the run's own clock.

        Returns
        -------
        Characterisation
            A new one. This one is unchanged.
        """
        limits = [[each.from_time, each.to_time] for each in self.found_steps]
        least, (start, stop) = 3 * np.ptp(self.curve.time) / len(self.curve.time), limits[step]
        span = (start + least, self.curve.time[-1]) if side else (self.curve.time[0], stop - least)
        limits[step][side] = float(np.clip(time, *span))
        return self.with_limits([(start, stop) for start, stop in limits])

    def with_limits(self, time_limits: Limits | None) -> "Characterisation":
        """Set the steps by hand.

        Parameters
        ----------
        time_limits : list of (float, float), or None
            The first and last time of each step, in s. None has the steps found again.

        Returns
        -------
        Characterisation
            A new one. This one is unchanged.
        """
        result = characterise_run(self.run, self.smoothing, None, time_limits)
        vars(result).update({name: vars(self)[name] for name in _OF_THE_RUN if name in vars(self)})
        return result

    @cached_property
    def _falling(self) -> Floats:
        """The mass up to its lowest, as the nearest curve that never rises."""
        return never_rising(self.curve.mass[: self.curve.mass.argmin() + 1])

    @cached_property
    def _burn_off(self) -> float | None:
        """The time at which it begins."""
        run = self.run
        if run.atmosphere or run.is_calorimetric:
            return None if run.burn_off is None else float(run.time[run.burn_off])
        hot = [each for each in run.segments if each.kind == "hold" and run.temperature[each.first] > _BURNS_ABOVE]
        if not hot or len(limits := self.curve.find_peaks()) < 2:
            return None
        before, last = (self.curve.step(*each) for each in limits[-2:])
        if last.onset_time < run.time[hot[0].first] or before.peak_temperature < _DRY_AT + 50:
            return None
        return max(last.from_time, last.onset_time - (last.end_time - last.onset_time) / 4)

    def _sections(self) -> Sequence[Section]:
        reached = {loss: kelvin for loss in LOSSES if np.isfinite(kelvin := self.temperature_at(loss))}
        from_loss = listing(f"{loss:.0%} at {kelvin:.1f} K" for loss, kelvin in reached.items())
        parts = listing(f"{name} {share:.1%}".replace("_", " ") for name, share in self.proximate.dropna().items())
        subject = "The heat released" if self.run.is_calorimetric else "The loss"
        words: list[Section] = [self.verdict, *[f"{subject} is {from_loss}."] * bool(reached)]
        return [*words, self.steps.iloc[:, :5], *[f"Proximate analysis: {parts}."] * bool(parts), *self.notes]


def characterise_run(run: Run, smoothing: float, limits: Any, time_limits: Any) -> Characterisation:
    """Checks the limits, which are in K or else in s."""
    smoothing = checks.number(smoothing, "The smoothing", 0, 200, "K")
    if limits is not None and time_limits is not None:
        raise InputError("Give the limits either as temperatures or as times.")
    if limits is not None:
        curve = Curve(run, smoothing)
        pairs = [checks.interval(each, "a step's limits", checks.COLDEST, checks.HOTTEST, "K") for each in limits]
        time_limits = [(curve.time_at(low), curve.time_at(high)) for low, high in pairs]
    if time_limits is None:
        return Characterisation(run, smoothing)
    spans = np.reshape(
        [checks.interval(each, "a step's limits", -1e15, 1e15, "s") for each in time_limits], (-1, 2)
    ).clip(run.time[0], run.time[-1])
    if len(spans) > MAX_STEPS or any(start == stop for start, stop in spans):
        raise InputError(f"Give at most {MAX_STEPS} steps, each with limits that take in part of {run.name}.")
    return Characterisation(run, smoothing, tuple(map(tuple, spans.tolist())))
