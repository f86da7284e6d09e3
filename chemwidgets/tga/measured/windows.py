"""Which part of each run is analysed: past drying, short of cooling, and on what mass basis."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga import checks
from chemwidgets.tga.measured.runs import Run, as_runs
from chemwidgets.tga.measured.segments import Segment

Window = tuple[float, float]
WindowChoice = tuple[float | None, float | None] | None
"""Temperatures in K; None leaves an end, or both, to be chosen from the data."""

FEWEST_SAMPLES = 12
_LEAST_LOSS = 0.002
_DRYING_PEAKS_BELOW = 405.0  # K
_DRYING_HOLDS_ABOVE, _DRYING_HOLDS_BELOW = 350.0, 440.0  # K
_DRYING_ENDS = (373.0, 480.0)  # K
_FURTHER_HEATING = 20.0  # K, without which a hold is the experiment and not its preparation
_SAME_RATE = 1.12
_SAME_HOLD = 3.0  # K


@dataclass(frozen=True, eq=False)
class Stretch:
    """The samples of a run from `first` up to `stop`, and its `dry_mass`: `run.mass` where they begin."""

    run: Run
    first: int
    stop: int
    dry_mass: float

    @property
    def samples(self) -> slice:
        return slice(self.first, self.stop)

    @property
    def time(self) -> Floats:
        return self.run.time[self.samples]

    @property
    def temperature(self) -> Floats:
        return self.run.temperature[self.samples]

    @property
    def mass(self) -> Floats:
        """As a fraction of the dry mass."""
        return self.run.mass[self.samples] / self.dry_mass

    @property
    def hold_temperature(self) -> float | None:
        """The temperature of a hold in which most of the loss occurs, if there is one."""
        loss = self.dry_mass - self.run.mass[self.stop - 1]
        for segment in self.run.segments:
            first, last = max(segment.first, self.first), min(segment.last, self.stop - 1)
            if segment.kind == "hold" and first < last and self.run.mass[first] - self.run.mass[last] > loss / 2:
                return float(np.median(self.run.temperature[first:last]))
        return None


def choose_window(runs: Run | Sequence[Run], window: WindowChoice = None) -> Window:
    """The temperatures that a fit would analyse: from the end of drying, if there is any, to the highest.

    Parameters
    ----------
    runs : Run or list of Run
        As `read` gives them.
    window : (float, float), optional
        The temperatures to analyse, in K. None, or None for one end, is chosen from the data.

    Returns
    -------
    (float, float)
        In K.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.choose_window(tga.example(), (400, None))
    (400.0, 900.0)
    """
    runs = as_runs(runs)
    if not (window is None or (isinstance(window, Sequence | np.ndarray) and len(window) == 2)):
        raise InputError(f"The window must be a pair of temperatures in K, such as (400, 900), not {window!r}.")
    low, high = (None, None) if window is None else window
    if low is None:
        low = end_of_drying(runs) or np.floor(min(run.temperature.min() for run in runs))
    if high is None:
        high = np.ceil(max(run.temperature.max() for run in runs))
    low, high = (checks.number(end, "Each end of the window", 0, checks.HOTTEST, "K") for end in (low, high))
    if low > high:
        raise InputError(f"The window runs from {_celsius(low)} down to {_celsius(high)}. Give the lower end first.")
    return low, high


def _cool_holds(run: Run) -> list[Segment]:
    """Those too cool for pyrolysis, after which the run heats further."""
    return [
        each
        for each in run.segments
        if each.kind == "hold"
        and run.temperature[each.last] < min(_DRYING_HOLDS_BELOW, run.temperature[each.last :].max() - _FURTHER_HEATING)
    ]


def drying_holds(run: Run) -> list[Segment]:
    """The cool holds that are warm enough to dry a sample."""
    return [each for each in _cool_holds(run) if run.temperature[each.last] > _DRYING_HOLDS_ABOVE]


def end_of_drying(runs: Sequence[Run]) -> float | None:
    """Just past a drying hold or the lull after a drying peak. None if that loss is trifling, or is the main one."""
    if max(run.temperature.max() for run in runs) < _DRYING_HOLDS_BELOW - _FURTHER_HEATING:
        return None  # drying is the experiment
    holds = [
        float(np.ceil(run.temperature[hold.first : hold.last + 1].max()) + 1)
        for run in runs
        for hold in _cool_holds(run)
    ]
    end = max([_lull_after_drying(runs), *holds])
    dry = _mean_curve(runs, np.array([end]))[0][0]
    lost_later = dry - np.mean([run.mass.min() for run in runs])
    return end if end and _LEAST_LOSS < 1 - dry < 3 * lost_later else None


def _lull_after_drying(runs: Sequence[Run]) -> float:
    """The temperature of the lowest loss rate after a peak below 405 K, or 0 if there is no such peak."""
    start = max(run.temperature[0] for run in runs)
    stop = min(min(run.temperature.max() for run in runs) - 10, _DRYING_ENDS[1])
    if start > _DRYING_PEAKS_BELOW - 5 or stop < _DRYING_PEAKS_BELOW:
        return 0.0
    grid = np.arange(np.ceil(start), stop)
    rate = _mean_curve(runs, grid)[1]
    summits = np.flatnonzero((np.diff(rate, prepend=-np.inf) >= 0) & (np.diff(rate, append=np.inf) < 0))
    if not len(summits := summits[grid[summits] < _DRYING_PEAKS_BELOW]):
        return 0.0
    peak = summits[rate[summits].argmax()]
    first = max(peak, np.searchsorted(grid, _DRYING_ENDS[0]))
    later = np.maximum(rate[first:], 0)
    rising = later > 2 * np.minimum.accumulate(later) + 0.05 * abs(rate[peak]) + 1e-9
    lull = first + later[: rising.argmax() if rising.any() else None].argmin()
    return float(grid[lull]) if rate[peak] > 1.5 * rate[lull] else 0.0


def end_of_loss(runs: Sequence[Run], window: Window) -> float:
    """Shortly after the loss rate has fallen for good below 2% of its peak, if that is within the window."""
    low, top = window
    grid = np.arange(low, top - 10)
    rate = _mean_curve(runs, grid)[1]
    active = grid[rate > 0.02 * rate.max(initial=0)]
    return min(top, float(active[-1]) + 25) if len(active) else top


def _mean_curve(runs: Sequence[Run], temperatures: Floats) -> tuple[Floats, Floats]:
    """The runs' mean mass on first heating, and its loss per kelvin, smoothed over 20 K."""
    near = temperatures + np.arange(-10, 11)[:, None]
    mass = np.mean([np.interp(near, np.maximum.accumulate(run.temperature), run.mass) for run in runs], axis=0)
    return mass[10], (mass[:10] - mass[11:]).mean(axis=0) / 11


def locate(run: Run, window: Window) -> Stretch:
    """A run's stretch in a window, however short. A run that never gets there is taken from its start."""
    first = int(np.argmax(run.temperature >= window[0]))
    stop = _end_of_heating(run)
    if (beyond := run.temperature[first:stop] > window[1]).any():
        stop = first + int(beyond.argmax())
    return Stretch(run, first, max(stop, first), _smoothed_mass(run, first))


def stretches_of(runs: Sequence[Run], window: Window) -> tuple[Stretch, ...]:
    """The stretch of each run, checked to hold something to analyse."""
    stretches = tuple(locate(run, window) for run in runs)
    words = f"from {_celsius(window[0])} to {_celsius(window[1])}"
    if len({run.is_calorimetric for run in runs}) > 1:
        raise InputError("Some runs measure mass and others heat release. Analyse each kind on its own.")
    for stretch in stretches:
        run = stretch.run
        count = len(stretch.time) if run.temperature.max() >= window[0] else 0
        if count < FEWEST_SAMPLES or stretch.time[-1] == stretch.time[0]:
            raise InputError(
                f"{run.name} is too short to analyse: it has {count} samples {words}, and needs {FEWEST_SAMPLES}. "
                "Widen the window, or leave the run out."
            )
        if stretch.dry_mass < 0.01 or 1 - stretch.mass[-max(count // 50, 1) :].mean() < _LEAST_LOSS:
            nothing = "releases no heat" if run.is_calorimetric else "loses no mass"
            raise InputError(f"{run.name} {nothing} {words}. Choose another window, or leave the run out.")
    return stretches


def rate_groups(stretches: Sequence[Stretch]) -> list[list[int]]:
    """Integers of the runs, grouped into replicates by measured rate, or by temperature if they react in a hold."""
    holds = [stretch.hold_temperature for stretch in stretches]
    rates = [stretch.run.heating_rate for stretch in stretches]

    def alike(one: int, other: int) -> bool:
        first, second = holds[one], holds[other]
        if first is None or second is None:
            return first is second and rates[other] <= _SAME_RATE * rates[one]
        return second - first < _SAME_HOLD

    groups: list[list[int]] = []
    for position in sorted(range(len(rates)), key=lambda at: (holds[at] or 0, rates[at])):
        if groups and alike(groups[-1][0], position):
            groups[-1].append(position)
        else:
            groups.append([position])
    return groups


def basis_notes(stretches: Sequence[Stretch], window: Window) -> list[str]:
    """The mass basis, and what lies outside the window, in words."""
    if stretches[0].run.is_calorimetric:
        notes = [
            "These are microcalorimeter runs, fitted as conversion by the heat released. They say nothing of the "
            "residue."
        ]
    elif any(stretch.first for stretch in stretches):
        lost = 1 - np.mean([stretch.dry_mass for stretch in stretches])
        notes = [
            f"The dry-mass basis is each run's mass at {describe(window[0])}. "
            f"Drying and whatever else is lost before that, {lost:.1%} on average, is left out."
        ]
    else:
        notes = ["The dry-mass basis is each run's first mass: no drying step is left out."]
    cut = [each.run.name for each in stretches if each.stop == _end_of_heating(each.run) < 0.98 * len(each.run.time)]
    names = "every run" if len(cut) == len(stretches) > 1 else listing(cut)
    if cut:
        is_burnt = any(each.run.burn_off for each in stretches)
        notes.append(f"{'The burn-off in air' if is_burnt else 'A final hold or cooling'} is left out of {names}.")
    if gaining := [each.run.name for each in stretches if np.quantile(each.mass, 0.95) > 1.01]:
        notes.append(
            f"The heat release rate is negative early in {listing(gaining)}. Start the window later."
            if stretches[0].run.is_calorimetric
            else f"The mass rises by over 1% in {listing(gaining)}. Subtract a blank run, or start the window later."
        )
    return notes


def describe_basis(runs: Sequence[Run], window: WindowChoice = None) -> list[str]:
    """What an analysis of these runs would take as the dry mass, and leave out, in words."""
    chosen = choose_window(runs, window)
    return basis_notes(stretches_of(runs, chosen), chosen)


def describe(kelvin: float) -> str:
    return f"{kelvin:.0f} K ({_celsius(kelvin)})"


def in_celsius(words: str) -> str:
    """A note or a verdict with its temperatures in °C alone, as the app shows it.

    >>> in_celsius("from 400 K (127 °C)")
    'from 127 °C'
    """
    return re.sub(r"\d+ K \((-?\d+ °C)\)", r"\1", words)


def _celsius(kelvin: float) -> str:
    return f"{kelvin - ZERO_CELSIUS:.0f} °C"


def _end_of_heating(run: Run) -> int:
    """Where the first real heating ends. What follows is often a burn-off in air, so it is not analysed.

    A hold at the top counts if it takes a third of the loss, as it does in an isothermal experiment.
    """
    temperature, mass = run.temperature, run.mass
    hot = min(_DRYING_ENDS[1], temperature.max() - 20)
    end_of_ramp, end = None, run.burn_off or len(mass) - 1
    for segment in (each for each in run.segments if each.first < end):
        rise = temperature[segment.last] - temperature[segment.first]
        if segment.kind == "heating":
            end_of_ramp = min(segment.last, end)
        elif end_of_ramp is not None and rise < -30 and temperature[segment.first] > hot:
            end = segment.first
            break
    if end_of_ramp is not None and mass[end_of_ramp] - mass[end] < (1 - mass[end]) / 3:
        end = end_of_ramp
    return end + 1


def _smoothed_mass(run: Run, sample: int) -> float:
    """The mass at a sample from a parabola through its neighbours, since its noise would scale the whole curve."""
    reach = len(run.time) // 50
    near = np.arange(max(sample - reach, 0), min(sample + reach + 1, len(run.time)))
    near = near[np.abs(run.temperature[near] - run.temperature[sample]) < 6]
    # A run that starts hot reacts from its first sample, and by diffusion too abruptly for a parabola.
    if len(near) < 7 or (sample == 0 and np.ptp(run.mass[near]) > _LEAST_LOSS + 6 * run.noise):
        return float(run.mass[sample])
    offsets = run.time[near] - run.time[sample]
    powers = np.vander(offsets / max(np.abs(offsets).max(), 1e-9), 3)
    return float(np.linalg.lstsq(powers, run.mass[near])[0][-1])
