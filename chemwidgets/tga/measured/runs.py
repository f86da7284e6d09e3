"""One thermogravimetric run, and what can be measured on it with no model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.reading import Entry, Reading
from chemwidgets.common.tables import annotate
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga import checks
from chemwidgets.tga.measured.origins import Origin
from chemwidgets.tga.measured.segments import Segment, find_segments
from chemwidgets.tga.physics.kinetics import History

MAX_SAMPLES = 1_000_000
MAX_RUNS = 60
SMOOTHING = 11.0  # K
HEAT_UNIT = "J/g"  # the `mass_unit` of a microcalorimeter's run, whose "mass" is the heat still to be released
PYROLYSED_BY = 650.0  # K: air that is let in after this has been reached burns off a char

Atmosphere = tuple[tuple[float, Literal["inert", "oxidising"]], ...]


class Wording(NamedTuple):
    """What figures and sentences call a run's signal."""

    of_initial: str
    of_dry: str
    rate: str
    whole: str
    signal: str
    left: str


_OF_MASS = Wording(
    "Mass (% of initial)", "Mass (% of dry)", "Mass loss rate (%/min)", "dry mass", "mass", "dry mass left"
)
_OF_HEAT = Wording(
    "Heat still to be released (%)",
    "Heat still to be released (%)",
    "Heat release rate (%/min)",
    "heat released",
    "heat",
    "heat still to be released",
)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Printable):
    """One thermogravimetric run. `read` makes these from files; call this to make one from arrays.

    Parameters
    ----------
    time : array
        In s, never falling.
    temperature : array
        In K, at each time.
    mass : array
        In any unit. The attribute `mass` is then the fraction of the first mass.
    name : str
        What tables and figures call the run.
    first_mass : float, optional
        In `mass_unit`. None takes the first value of `mass`.
    mass_unit : str
        Such as "mg" or "%".
    sample_mass : float, optional
        In mg, as the file's header gives it. A blank needs it if `mass` is in %.
    stated_rates : tuple of float
        The heating rates in the file's header, in K/min. No analysis uses them.
    instrument : str
        The format of the file.
    atmosphere : tuple of (float, str)
        The time in s from which each gas flows, and "inert" or "oxidising". It is empty if the gas is not known.
    notes : tuple of str
        What the reader left out or changed.
    source : str
        The name of the file.
    understood : Reading, optional
        How the file's columns were read, which `reading` shows. None for arrays.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> run = tga.Run([0, 60, 120], [300, 310, 320], [8.0, 7.6, 6.0], mass_unit="mg")
    >>> run.mass.tolist(), round(run.heating_rate)
    ([1.0, 0.95, 0.75], 10)
    """

    time: Floats
    temperature: Floats
    mass: Floats
    name: str = "run"
    _: KW_ONLY
    first_mass: float | None = None
    mass_unit: str = ""
    sample_mass: float | None = None
    stated_rates: tuple[float, ...] = ()
    instrument: str = ""
    atmosphere: Atmosphere = ()
    notes: tuple[str, ...] = ()
    source: str = ""
    understood: Reading | None = None
    origin: Origin | None = field(default=None, init=False)  # so that a changed copy has none

    plot = Plots(
        "chemwidgets.tga.plots", masses="measured_masses", rates="measured_rates", temperatures="measured_temperatures"
    )

    def __post_init__(self) -> None:
        time, temperature, mass = (self._series(name) for name in ("time", "temperature", "mass"))
        if not len(time) == len(temperature) == len(mass):
            raise InputError(f"{self.name}: time, temperature and mass differ in length. Give one of each a sample.")
        if (backwards := np.diff(time) < 0).any():
            raise InputError(f"{self.name}: time runs backwards at sample {backwards.argmax() + 2}. Sort by time.")
        if time[-1] - time[0] < 1e-6:
            raise InputError(f"{self.name}: no time passes between its samples. Check the time column.")
        if temperature.min() < checks.COLDEST or temperature.max() > checks.HOTTEST:
            raise InputError(
                f"{self.name}: its temperatures run from {temperature.min() - ZERO_CELSIUS:g} to "
                f"{temperature.max() - ZERO_CELSIUS:g} °C, "
                "which no thermobalance measures. Check their unit.",
                "A Run takes kelvin.",
            )
        if mass[0] <= np.abs(mass).max() / 100:
            raise InputError(f"{self.name}: the first mass is {mass[0]:g}. Give the sample's mass, not its change.")
        values = {"time": time, "temperature": temperature, "mass": mass / mass[0]}
        for name, array in values.items():
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        if self.first_mass is None:
            object.__setattr__(self, "first_mass", float(mass[0]))

    def _series(self, name: str) -> Floats:
        try:
            values = np.array(getattr(self, name), dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: {name} must hold numbers ({error}).") from error
        if values.ndim != 1 or not 2 <= len(values) <= MAX_SAMPLES:
            raise InputError(f"{self.name}: {name} must be a series of 2 to {MAX_SAMPLES:,} numbers.")
        if not (sound := np.abs(values) < 1e15).all():
            raise InputError(f"{self.name}: {name} is {values[sound.argmin()]} at sample {sound.argmin() + 1}.")
        return values

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the run's file: its role, its unit, whether that was stated or guessed, and why."""
        if self.understood:
            return self.understood.frame()
        units = {"time": "s", "temperature": "K", "mass": self.mass_unit}
        given = {name: Entry(name, "the run came as arrays", unit, stated=True) for name, unit in units.items()}
        return Reading(given, tuple(given)).frame()

    @property
    def is_calorimetric(self) -> bool:
        """Whether it is a microcalorimeter's, so that `mass` is 1 − conversion by the heat released."""
        return self.mass_unit == HEAT_UNIT

    @property
    def wording(self) -> Wording:
        """What figures and sentences call its signal: mass, or heat."""
        return _OF_HEAT if self.is_calorimetric else _OF_MASS

    @cached_property
    def burn_off(self) -> int | None:
        """The last sample before air or oxygen is let in to burn off the char, if `atmosphere` has such a change."""
        for (_, before), (time, gas) in pairwise(self.atmosphere):
            last = max(int(np.searchsorted(self.time, time)) - 1, 0)
            if (before, gas) == ("inert", "oxidising") and self.temperature[: last + 1].max() > PYROLYSED_BY:
                return last
        return None

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """The ramps, holds and cooling steps, found from the measured temperature."""
        return find_segments(self.time, self.temperature)

    @cached_property
    def history(self) -> tuple[History, Integers]:
        """The temperature as the kinetics integrates it."""
        return History.refined(self.time, self.temperature)

    @cached_property
    def main_ramp(self) -> Segment | None:
        """The ramp on which most mass is lost, or else the longest."""

        def importance(ramp: Segment) -> float:
            rise = self.temperature[ramp.last] - self.temperature[ramp.first]
            return float(self.mass[ramp.first] - self.mass[ramp.last] + 1e-4 * rise)

        return max((segment for segment in self.segments if segment.kind == "heating"), key=importance, default=None)

    @cached_property
    def heating_rate(self) -> float:
        """In K/min, measured on the main ramp, clear of its ends, where the furnace lags. 0 if there is no ramp."""
        if self.main_ramp is None:
            return 0.0
        samples = np.arange(self.main_ramp.first, self.main_ramp.last + 1)
        temperature = self.temperature[samples]
        share = (temperature - temperature[0]) / (temperature[-1] - temperature[0])
        inner = samples[(share > 0.15) & (share < 0.95)]
        return self._slope(inner if len(inner) > 2 else samples)

    @cached_property
    def noise(self) -> float:
        """The standard deviation of the balance's scatter from sample to sample, as a fraction of the first mass."""
        roughness = np.abs(np.diff(self.mass, 3))
        return float(np.quantile(roughness, 0.68) / np.sqrt(20)) if len(roughness) else 0.0

    def heating_rate_in(self, window: tuple[float, float]) -> float:
        """The heating rate between two temperatures.

        Parameters
        ----------
        window : (float, float)
            In K. Only the first heating through it counts.

        Returns
        -------
        float
            The least-squares slope of temperature against time, in K/min.
        """
        return self._slope(self._first_pass(window))

    def loss_rate(self, smoothing: float = SMOOTHING) -> Floats:
        """The mass loss rate (DTG) at each sample.

        Parameters
        ----------
        smoothing : float
            In K. Each rate is the least-squares slope over the time that the main ramp takes to rise by so much.

        Returns
        -------
        ndarray
            In fractions of the first mass a second. A loss is positive.
        """
        smoothing = checks.number(smoothing, "smoothing", 0, 200, "K")
        last = self.__dict__.get("_last_rate")  # every redraw asks for it again
        if last is None or last[0] != smoothing:
            last = self.__dict__["_last_rate"] = smoothing, self._smoothed_rate(smoothing)
        return np.array(last[1])

    def reach(self, smoothing: float) -> float:
        """How far in time a smoothing reaches.

        Parameters
        ----------
        smoothing : float
            In K of the main ramp.

        Returns
        -------
        float
            The seconds that it takes in on either side of a sample.
        """
        return float(
            30 * smoothing / self.heating_rate if self.heating_rate > 0 else np.ptp(self.time) * smoothing / 1000
        )

    def _smoothed_rate(self, smoothing: float) -> Floats:
        duration = self.time[-1] - self.time[0]
        reach = self.reach(smoothing)
        at = np.arange(len(self.time))
        first = np.minimum(np.searchsorted(self.time, self.time - reach * (1 + 1e-9)), np.maximum(at - 1, 0))
        stop = np.maximum(np.searchsorted(self.time, self.time + reach * (1 + 1e-9)), np.minimum(at + 2, len(at)))

        def mean(values: Floats) -> Any:
            totals = np.r_[0, np.cumsum(values)]
            return (totals[stop] - totals[first]) / (stop - first)

        time = (self.time - self.time.mean()) / duration
        variance = mean(time * time) - mean(time) ** 2
        covariance = mean(time * self.mass) - mean(time) * mean(self.mass)
        rate: Floats = -covariance / np.where(variance > 1e-14, variance, np.inf) / duration
        return rate

    def peak_temperature(self, window: tuple[float, float] | None = None, smoothing: float = SMOOTHING) -> float:
        """Where mass is lost fastest.

        Parameters
        ----------
        window : (float, float), optional
            In K, on first heating. None is the whole of that heating.
        smoothing : float
            The span in K over which the measured rate is smoothed.

        Returns
        -------
        float
            In K.
        """
        samples = self._first_pass((checks.COLDEST, checks.HOTTEST) if window is None else window)
        rate = self.loss_rate(smoothing)[samples]
        temperature, top = self.temperature[samples], int(rate.argmax())
        # A parabola through the summit places the peak between samples, and steadies it against noise.
        summit = np.flatnonzero(
            (np.abs(temperature - temperature[top]) <= smoothing / 2) | (np.abs(np.arange(len(rate)) - top) <= 1)
        )
        if summit[0] < top < summit[-1]:
            curvature, slope, _ = np.polyfit(summit - top, rate[summit], 2)
            if curvature < 0:
                return float(np.interp(top - slope / (2 * curvature), summit, temperature[summit]))
        return float(temperature[top])

    def _first_pass(self, window: tuple[float, float]) -> Any:
        low, high = checks.interval(window, "the window", 0, checks.HOTTEST, "K")
        beyond = self.temperature > high
        stop = beyond.argmax() if beyond.any() else self.temperature.argmax() + 1
        samples = np.flatnonzero(self.temperature[:stop] >= low)
        if len(samples) < 2:
            raise InputError(
                f"{self.name} does not heat through {low - ZERO_CELSIUS:.0f} to {high - ZERO_CELSIUS:.0f} °C. "
                "Choose another window."
            )
        return samples

    def _slope(self, samples: Any) -> float:
        time = self.time[samples] - self.time[samples].mean()
        return float(60 * time @ self.temperature[samples] / max(time @ time, 1e-300))

    def _sections(self) -> Sequence[Section]:
        return [f"TGA run {self.name}", summarise([self]), *self.notes, *describe_reading([self])]


def as_runs(runs: Run | Iterable[Run]) -> tuple[Run, ...]:
    """One run or several as a tuple, checked."""
    given = tuple(runs) if isinstance(runs, Iterable) else (runs,)
    if not given or not all(isinstance(run, Run) for run in given):
        raise InputError(
            "Give one or more runs.", "They come from tga.read(path, ...) or tga.Run(time, temperature, mass)."
        )
    if len(given) > MAX_RUNS:
        raise InputError(f"{len(given)} runs are more than the limit of {MAX_RUNS}. Give one material at a time.")
    return given


def set_origin(runs: Sequence[Run], file: File | None, keywords: Mapping[str, Any]) -> None:
    """Note the call that has just made these runs."""
    origin = Origin(file, keywords, tuple(run.name for run in runs))
    for run in runs:
        object.__setattr__(run, "origin", origin)


def reading_of(runs: Iterable[Run]) -> pd.DataFrame:
    """The readings of the runs' files, indexed by file and column."""
    files = {(run.source or run.name, id(run.understood)): run for run in runs}  # two files may share a name
    frames = [run.reading for run in files.values()]
    return pd.concat(frames, keys=[name for name, _ in files], names=["file"])


def describe_reading(runs: Iterable[Run]) -> list[str]:
    """What was guessed and left unused, said once for files that are alike."""
    return list(dict.fromkeys(words for run in runs if run.understood for words in run.understood.summary()))


def notes_on(runs: Iterable[Run]) -> list[str]:
    """What the reader left out of these runs, or changed, by file."""
    return list(dict.fromkeys(f"{run.source or run.name}: {note}" for run in runs for note in run.notes))


def summarise(runs: Run | Iterable[Run]) -> pd.DataFrame:
    """What was read and measured of each run.

    Parameters
    ----------
    runs : Run or list of Run
        As `read` gives them.

    Returns
    -------
    DataFrame
        A row a run, with its measured heating rate (K/min), its range of temperature (K) and its residue (%).

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.summarise(tga.example())["heating rate"].round().tolist()
    [5.0, 10.0, 30.0, 40.0]
    """
    runs = as_runs(runs)
    rows: list[dict[str, Any]] = [
        {
            "run": run.name,
            "file": run.source,
            "format": run.instrument,
            "samples": len(run.time),
            "heating rate": run.heating_rate,
            "stated rate": ", ".join(f"{rate:g}" for rate in run.stated_rates),
            "steps": len(run.segments),
            "from": run.temperature[0],
            "up to": run.temperature.max(),
            "first mass": f"{figures(run.first_mass or 0, 5)}\N{NO-BREAK SPACE}{run.mass_unit}".strip(),
            "residue": 100 * run.mass[-1],
        }
        for run in runs
    ]
    units = {"heating rate": "K/min", "stated rate": "K/min", "from": "K", "up to": "K", "residue": "%"}
    table = pd.DataFrame(rows).set_index("run")
    if all(run.is_calorimetric for run in runs):
        table = table.drop(columns="residue").rename(columns={"first mass": "heat released"})
        del units["residue"]
    if table["file"].nunique() == 1 or all(row["file"] in row["run"] for row in rows):  # it would tell nothing
        table = table.drop(columns="file")
    return annotate(table, units=units)


def tabulate(runs: Run | Iterable[Run]) -> pd.DataFrame:
    """Every sample of every run in one long table, which `read` reads back.

    Parameters
    ----------
    runs : Run or list of Run
        As `read` gives them.

    Returns
    -------
    DataFrame
        A row a sample. It has a column `gas` too, if that is known.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> list(tga.tabulate(tga.example([10])))
    ['run', 'time (s)', 'temperature (K)', 'mass (fraction)']
    """
    tables = [
        pd.DataFrame(
            {
                "run": run.name,
                "time (s)": run.time - run.time[0],
                "temperature (K)": run.temperature,
                "mass (fraction)": run.mass,
            }
            | ({"gas": _gases(run)} if run.atmosphere else {})
        )
        for run in as_runs(runs)
    ]
    return pd.concat(tables, ignore_index=True)


def _gases(run: Run) -> Any:
    times, gases = zip(*run.atmosphere, strict=True)
    return np.array(gases)[np.searchsorted(times[1:], run.time, "right")]
