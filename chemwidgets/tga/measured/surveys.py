"""The evaluation of many runs: one table, with the means and spreads of replicates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import listing
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.results import Result
from chemwidgets.common.tables import annotate
from chemwidgets.tga.captions import caption_of, marked
from chemwidgets.tga.measured.characterising import MAX_STEPS, STEP_UNITS, Characterisation
from chemwidgets.tga.measured.runs import Run, reading_of

_ENDING = re.compile(r"(?i)\.(?:csv|txt|tsv|dat|asc|xlsx?|ods)(?:\.gz)?")
_REPLICATE = re.compile(r"(?i)(?:[\s_.-]+(?:(?:r|rep|replicate|run)[\s_-]?\d{1,3}|\d{1,2}|[a-e])|\s*\(\d+\))$")
_SAME_RATE = 0.12
_SAME_PEAK = 20.0  # K
_SAME_CURVE = 0.03  # root mean square, of the first mass


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Result):
    """What `characterise` finds in several runs. `survey[0]` is the `Characterisation` of the first.

    Attributes
    ----------
    results : tuple of Characterisation
        One for each run.
    residue_at : tuple of float
        The temperatures in K at which the tables give the residue too.
    given_samples : tuple of str, or None
        The sample that each run is of, if you named them.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> survey = tga.characterise(tga.example([10, 10, 10]))
    >>> int(survey.means["runs"].iloc[0])
    3
    """

    results: tuple[Characterisation, ...]
    residue_at: tuple[float, ...] = ()
    given_samples: tuple[str, ...] | None = None

    plot = Plots("chemwidgets.tga.plots", masses="overlaid_masses", rates="overlaid_rates")
    _describe = "chemwidgets.tga.report:describe_survey"

    def __getitem__(self, position: int) -> Characterisation:
        return self.results[position]

    def __len__(self) -> int:
        return len(self.results)

    @property
    def runs(self) -> list[Run]:
        """The runs, in the order of the table."""
        return [each.run for each in self.results]

    @cached_property
    def samples(self) -> tuple[str, ...]:
        """The sample that each run is of.

        Unless you named them, replicates are runs that share a name but for a number or a letter at its end, and agree
        within 12% in heating rate and 3% in mass.
        """
        if self.given_samples is not None:
            return self.given_samples
        firsts: list[int] = []
        for at, each in enumerate(self.results):
            firsts.append(next((first for first in firsts if _are_replicates(self.results[first], each)), at))
        names: dict[int, str] = {}
        for first in dict.fromkeys(firsts):
            name = base = (_stem if firsts.count(first) > 1 else _bare)(self.runs[first].name)
            copies = 1
            while name in names.values():
                name = f"{base} ({(copies := copies + 1)})"
            names[first] = name
        return tuple(names[first] for first in firsts)

    @property
    def table(self) -> pd.DataFrame:
        """A row a run. Temperatures are in K, rates in 1/s, and masses are fractions of the first."""
        table = self._figures.copy()
        table.insert(0, "sample", self.samples)
        return _with_units(table)

    @property
    def means(self) -> pd.DataFrame:
        """A row a sample, with the number of its `runs`."""
        return self._by_sample("mean")

    @property
    def spreads(self) -> pd.DataFrame:
        """The same with standard deviations, which are NaN for a single run."""
        return self._by_sample("std")

    @property
    def verdict(self) -> str:
        """The finding in a sentence or two."""
        count, residues = len(set(self.samples)), [each.residue for each in self.results]
        repeated = [name for name in dict.fromkeys(self.samples) if self.samples.count(name) > 1]
        verb, span = "leave", f"{min(residues):.1%} to {max(residues):.1%}"
        if all(run.is_calorimetric for run in self.runs):
            heats = [(run.first_mass or 0) / 1000 for run in self.runs]
            verb, span = "release", f"{min(heats):.1f} to {max(heats):.1f} kJ/g"
        words = f"{len(self)} run{'s' * (len(self) > 1)} of {count} sample{'s or programmes' * (count > 1)}"
        replicates = f" Taken for replicates: {listing(repeated)}." * bool(repeated)
        return f"{words} {verb}{'s' * (len(self) == 1)} from {span}.{replicates}"

    @property
    def notes(self) -> tuple[str, ...]:
        """What to bear in mind about each run, and about replicates whose steps differ."""
        unlike = [
            f"The runs of {name} differ in their steps, so "
            + ("its means are of the peaks that all show, with any shoulders." if shared else "those are not averaged.")
            for name, shared in self._unlike.items()
        ]
        return (*unlike, *(f"{each.run.name}: {note}" for each in self.results for note in each.notes))

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of each file: its role, its unit, and why it was read so."""
        return reading_of(self.runs)

    @cached_property
    def caption(self) -> Caption:
        """The files and the settings, as figures and tables name them."""
        return marked(caption_of(self.runs), [each.caption for each in self.results], self.residue_at, self.samples)

    @cached_property
    def _figures(self) -> pd.DataFrame:
        return self._tabulated(self.results)

    def _tabulated(self, results: Sequence[Characterisation]) -> pd.DataFrame:
        rows = [{"heating_rate": each.run.heating_rate} | each.figures(self.residue_at) for each in results]
        columns = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
        return pd.DataFrame(rows, pd.Index([run.name for run in self.runs], name="run"), list(columns))

    @cached_property
    def _unlike(self) -> dict[str, dict[int, Characterisation]]:
        """For each sample whose runs differ in their number of steps, those runs by position, cut into shared steps."""
        found = {}
        for name in dict.fromkeys(self.samples):
            own = {at: each for at, each in enumerate(self.results) if self.samples[at] == name}
            if len({len(each.found_steps) for each in own.values()}) > 1:
                found[name] = dict(zip(own, _with_shared_steps([*own.values()]), strict=False))
        return found

    def _by_sample(self, statistic: str) -> pd.DataFrame:
        recut = {at: each for shared in self._unlike.values() for at, each in shared.items()}
        results = [recut.get(at, each) for at, each in enumerate(self.results)]
        figures = self._tabulated(results) if recut else self._figures
        groups = figures.groupby(pd.Index(self.samples, name="sample"), sort=False)
        table = groups.agg(statistic).where(groups.count().eq(groups.size(), axis=0))
        unshared = [name for name, shared in self._unlike.items() if not shared]
        table.loc[unshared, table.columns.str.startswith("step")] = np.nan
        table.insert(0, "runs", groups.size())
        return _with_units(table)

    def _sections(self) -> Sequence[Section]:
        return [self.verdict, self.table.T, *self.notes]


def _with_units(table: pd.DataFrame) -> pd.DataFrame:
    def unit(name: str) -> str | None:
        last = name.rpartition(" ")[2]
        return "K" if name.startswith("temperature") else "K/min" if name == "heating_rate" else STEP_UNITS.get(last)

    return annotate(table, units={name: each for name in table.columns if (each := unit(name))})


def _with_shared_steps(results: Sequence[Characterisation]) -> list[Characterisation]:
    """Each with only the peaks that all show, since a faint step or a shoulder may be found in some runs alone.

    It is empty if they share none, or if any limits were set by hand.
    """
    peaks = [each.with_limits(each.curve.find_peaks()[:MAX_STEPS]).found_steps for each in results]
    if any(each.time_limits is not None for each in results) or not all(peaks):
        return []
    matches = (
        [min(own, key=lambda other: abs(other.peak_temperature - step.peak_temperature)) for own in peaks]
        for step in min(peaks, key=len)
    )
    shared = [steps for steps in matches if np.ptp([each.peak_temperature for each in steps]) < _SAME_PEAK]
    return [
        each.with_limits([(step.from_time, step.to_time) for step in dict.fromkeys(own)])
        for each, own in zip(results, zip(*shared, strict=True), strict=False)
    ]


def _bare(name: str) -> str:
    return _ENDING.sub("", name)


def _stem(name: str) -> str:
    return _REPLICATE.sub("", _bare(name)) or name


def _are_replicates(one: Characterisation, other: Characterisation) -> bool:
    runs = one.run, other.run
    rates = [run.heating_rate for run in runs]
    if _stem(runs[0].name).casefold() != _stem(runs[1].name).casefold() or np.ptp(rates) > _SAME_RATE * max(rates):
        return False
    grid = np.linspace(max(run.temperature[0] for run in runs), min(run.temperature.max() for run in runs), 100)
    ours, theirs = (
        np.interp(grid, np.maximum.accumulate(each.curve.temperature), each.curve.mass) for each in (one, other)
    )
    return bool(np.sqrt(np.mean((ours - theirs) ** 2)) < _SAME_CURVE)
