"""The steps of a mass curve: where each lies, and its tangents. Everything goes by time, so that holds count too."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Integers
from chemwidgets.tga.measured.peaks import peaks_of
from chemwidgets.tga.measured.runs import SMOOTHING, Run
from chemwidgets.tga.measured.scatter import scatter_of
from chemwidgets.tga.measured.shoulders import Flanks, Shoulder
from chemwidgets.tga.measured.tangents import Summit, Tangent

_MOST_SAMPLES = 4000
_LEAST_STEP = (0.003, 0.01)  # of the first mass, by which a peak must stand out: more, if the mass also wanders up
_LEAST_DIP = 0.1  # of its height, by which the rate must fall on both sides of a peak
_MOST_JOLT = 0.02  # of the first mass: what a balance may jump by as a run starts or stops
_FEWEST = 4  # samples on each side of a peak, however sharp it is
_FILTERED = 20.0  # s by which samples must be apart for their noise to be their own
_APART = (2.0, 8.0)  # K, the least and the most that this may span, since steps would look like noise beyond it


class Step(NamedTuple):
    """Temperatures in K, times in s, `loss` as a fraction of the first mass, and `peak_rate` in that a second."""

    onset: float
    peak_temperature: float
    end: float
    peak_rate: float
    loss: float
    from_temperature: float
    to_temperature: float
    onset_time: float
    peak_time: float
    end_time: float
    from_time: float
    to_time: float


class Curve:
    """A run averaged down to a few thousand samples, with its loss rate smoothed over `smoothing` K."""

    def __init__(self, run: Run, smoothing: float = SMOOTHING) -> None:
        self.run = run if len(run.time) <= _MOST_SAMPLES else _averaged(run)
        self.time, self.temperature, self.mass = self.run.time, self.run.temperature, self.run.mass
        self.rate = self.run.loss_rate(smoothing)
        self._reach = max(self.run.reach(smoothing), float(2 * np.ptp(self.time) / len(self.time)))
        least, most = (2 * self.run.reach(kelvin) for kelvin in _APART)
        apart = min(max(_FILTERED, least), most) / float(np.ptp(self.time))
        self._stride = max(round(len(self.time) * min(apart, 1 / 100)), 1)
        self._noise = max(self.run.noise, scatter_of(self.mass, self._stride))

    @property
    def gain(self) -> float:
        """The greatest rise in mass, beyond the noise."""
        return max(float(np.max(self.mass - np.minimum.accumulate(self.mass))) - 7 * self._noise, 0.0)

    def mass_at(self, time: float) -> float:
        """From a parabola through the neighbours, to steady it against noise."""
        near = np.abs(self.time - time) <= self._reach
        raw = float(np.interp(time, self.time, self.mass))
        if len(np.unique(self.time[near])) < 5:
            return raw
        offsets = (self.time[near] - time) / self._reach
        smooth = float(np.linalg.lstsq(np.vander(offsets, 3), self.mass[near])[0][-1])
        return float(np.clip(smooth, raw - 3 * self._noise, raw + 3 * self._noise))

    def temperature_at(self, time: float) -> float:
        return float(np.interp(time, self.time, self.temperature))

    def time_at(self, temperature: float) -> float:
        """When a temperature is first reached."""
        hottest = np.maximum.accumulate(self.temperature)
        after = int(np.clip(np.searchsorted(hottest, temperature), 1, len(hottest) - 1))
        return float(np.interp(temperature, hottest[after - 1 : after + 1], self.time[after - 1 : after + 1]))

    def find_steps(self) -> list[tuple[float, float]]:
        """The first and last time of each: those of `find_peaks`, cut where a shoulder is flattest."""
        cuts = sorted(float(self.time[each.limit]) for each in self._shoulders)
        return [
            limits
            for start, stop in self.find_peaks()
            for limits in pairwise([start, *(cut for cut in cuts if start < cut < stop), stop])
        ]

    def is_shoulder(self, step: Step) -> bool:
        """Whether a step has no peak of its own."""
        return self._summit(step.from_time, step.to_time) is not None

    def find_peaks(self, start: float = -np.inf, stop: float = np.inf) -> list[tuple[float, float]]:
        """The first and last time of each peak of the rate. They meet at the lowest rate, and skip any gain."""
        inside = np.flatnonzero((self.time >= start) & (self.time <= stop))
        peaks = self._peaks(inside) if len(inside) > 4 else []
        if not peaks:
            return []
        valleys = [self._valley(*pair) for pair in pairwise(peaks)]
        limits = []
        for peak, (first, last) in zip(peaks, pairwise([inside[0], *valleys, inside[-1]]), strict=True):
            # The limit moves in from a valley only past a real gain, as from buoyancy, and not to a crest of noise.
            slack = 6 * self._noise
            highest, lowest = first + self.mass[first : peak + 1].argmax(), peak + self.mass[peak : last + 1].argmin()
            first = highest if self.mass[highest] > self.mass[first] + slack else first
            last = lowest if self.mass[lowest] < self.mass[last] - slack else last
            limits.append((float(self.time[first]), float(self.time[last])))
        return limits

    def step(self, start: float, stop: float) -> Step:
        """The onset and the end are where the steepest tangent meets the levels of the mass at these two times."""
        before, after = self.mass_at(start), self.mass_at(stop)
        time, mass, rate = self._steepest(start, stop)
        reach = (np.array([before, after]) - mass) / rate if rate > 0 else np.full(2, np.nan)
        onset, end = np.clip(time - reach, start, stop)
        at = self.temperature_at
        return Step(
            at(onset), at(time), at(end), rate, before - after, at(start), at(stop), onset, time, end, start, stop
        )

    @cached_property
    def _shoulders(self) -> list[Shoulder]:
        flanks, found = Flanks(self.run, self.rate, self._reach, self._rate_noise), list[Shoulder]()
        for first, last in np.searchsorted(self.time, self.find_peaks()).reshape(-1, 2).tolist():
            peak = first + int(self.rate[first : last + 1].argmax())
            found += [*flanks.shoulders(first, peak), *flanks.shoulders(last, peak)]
        return found

    def _summit(self, start: float, stop: float) -> int | None:
        """That of a shoulder within these times, unless a peak of the rate is there too."""
        inside = np.flatnonzero((self.time >= start) & (self.time <= stop))
        summits = [each.summit for each in self._shoulders if start < self.time[each.summit] < stop]
        if not summits:
            return None
        top = self.time[inside[self.rate[inside].argmax()]]
        return max(summits, key=self.rate.__getitem__) if min(top - start, stop - top) < self._reach else None

    def _valley(self, left: int, right: int) -> int:
        """The middle of the samples whose rate is the lowest, as far as their scatter lets one tell."""
        rate = self.rate[left:right]
        lowest = np.flatnonzero(rate <= rate.min() + 3 * self._in_rate(self.run.noise))
        return int(left + lowest[len(lowest) // 2])

    @cached_property
    def _rate_noise(self) -> float:
        """From the scatter of running means, which unlike that of samples says how much of it averages out."""
        means = np.convolve(self.mass, np.full(self._stride, 1 / self._stride), "valid")
        return self._in_rate(max(self.run.noise, scatter_of(means, self._stride) * np.sqrt(self._stride)))

    def _in_rate(self, noise: float) -> float:
        """What this much independent noise in each sample does to the smoothed rate."""
        span = 2 * self._reach * len(self.time) / np.ptp(self.time)
        return float(noise * np.sqrt(3 / span) / self._reach)

    def _peaks(self, inside: Integers) -> list[int]:
        time, rate = np.pad(self.time[inside], 1, "edge"), np.pad(np.maximum(self.rate[inside], 0), 1)
        places, prominences, *ends = np.reshape(peaks_of(rate, 7 * self._rate_noise), (-1, 4)).T
        left, right = (np.interp(end, np.arange(len(time)), time) for end in ends)
        peaks, size = places.astype(np.intp), prominences * (right - left)
        stands_out = (prominences > _LEAST_DIP * rate[peaks]) & (size > np.clip(self.gain / 2, *_LEAST_STEP))
        is_at_an_end = (right < self.time[0] + self._reach) | (left > self.time[-1] - self._reach)
        return list(inside[peaks[stands_out & ~(is_at_an_end & (size < _MOST_JOLT))] - 1])

    def _steepest(self, start: float, stop: float) -> tuple[float, float, float]:
        """The time, mass and rate at the peak."""
        inside = np.flatnonzero((self.time >= start) & (self.time <= stop))
        if not len(inside):
            return start, self.mass_at(start), 0.0
        if (bend := self._summit(start, stop)) is not None:
            return float(self.time[bend]), self.mass_at(self.time[bend]), float(self.rate[bend])
        top = inside[self.rate[inside].argmax()]
        low = inside[self.rate[inside] < 0.5 * self.rate[top]]
        first, last = max(low[low < top], default=inside[0]), min(low[low > top], default=inside[-1])
        first, last = max(min(first, top - _FEWEST), inside[0]), min(max(last, top + _FEWEST), inside[-1])
        near = slice(first, last + 1)
        summit = Summit(self.time[near], self.mass[near], top - first, self._noise)
        level = self.mass_at(min(self.time[last] + self._reach, stop))
        found = summit.abrupt_end(level)
        if found is not None:
            return min(found.time, stop), level, found.rate
        time, rate = summit.rounded(3 * self._reach) or Tangent(self.time[top], self.rate[top])
        if rate > 1.5 * self.rate[top] and min(time - start, stop - time) < self._reach / 2:  # a polynomial's loose end
            time, rate = self.time[top], self.rate[top]
        return float(time), self.mass_at(time), float(rate)


def _averaged(run: Run) -> Run:
    """Means of equal blocks of samples, between the first and the last sample themselves."""
    size = -(-len(run.time) // (_MOST_SAMPLES - 2))
    count = len(run.time) // size
    time, temperature, mass = (
        np.r_[values[0], values[: count * size].reshape(count, size).mean(axis=1), values[-1]]
        for values in (run.time, run.temperature, run.mass)
    )
    return Run(np.maximum.accumulate(time), temperature, mass, run.name)
