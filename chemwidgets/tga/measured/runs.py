"""One thermogravimetric run, and what can be measured on it with no model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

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
    """`time` in s, `temperature` in K, and `mass` in any unit; `.mass` is then the fraction of the first mass.

    `first_mass` is that first mass in `mass_unit`. `sample_mass` (mg) and `stated_rates` (K/min) are what the
    file's header says; no analysis uses them. `source` names that file, and `understood` is how its columns were read.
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
        return _OF_HEAT if self.is_calorimetric else _OF_MASS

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
        """The least-squares slope of temperature against time, in K/min, on first heating through a window in K."""
        return self._slope(self._first_pass(window))

    def loss_rate(self, smoothing: float = SMOOTHING) -> Floats:
        """−d(mass)/dt in 1/s at each sample: the least-squares slope over the time that `smoothing` K of ramp take."""
        smoothing = checks.number(smoothing, "smoothing", 0, 200, "K")
        last = self.__dict__.get("_last_rate")  # every redraw asks for it again
        if last is None or last[0] != smoothing:
            last = self.__dict__["_last_rate"] = smoothing, self._smoothed_rate(smoothing)
        return np.array(last[1])

    def reach(self, smoothing: float) -> float:
        """The seconds on either side of a sample that a smoothing in K takes in."""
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
        """Where mass is lost fastest, in K, on first heating through the window."""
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
    """A row a run: what was read and measured."""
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
    """Every sample of every run in one long table, which `tga.read` reads back."""
    tables = [
        pd.DataFrame(
            {
                "run": run.name,
                "time (s)": run.time - run.time[0],
                "temperature (K)": run.temperature,
                "mass (fraction)": run.mass,
            }
        )
        for run in as_runs(runs)
    ]
    return pd.concat(tables, ignore_index=True)
