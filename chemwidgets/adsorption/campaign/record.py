"""The record of a campaign: what came back, in which round, and what is still out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from chemwidgets.adsorption.campaign.candidates import SIX_FIGURES
from chemwidgets.adsorption.points import Measurements
from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError

MAX_RESULTS = 1000
_DISAGREE_BY = 1.5  # a ratio, between repeats that are also further apart than their error bars allow
_TRACE = 1e-3  # of the largest uptake


@dataclass(frozen=True, eq=False)
class Record:
    """Never changed in place, so that an interruption leaves either the old record or the new one."""

    runs: Measurements  # failed ones too
    rows: tuple[int, ...] = ()  # each run's candidate, or -1 if it is off the grid
    rounds: tuple[int, ...] = ()  # the model is refitted after each
    failures: tuple[str, ...] = ()  # why, for a failed run
    pending: Mapping[int, int] = field(default_factory=dict)  # a candidate's row, and the batch that it was asked in

    @cached_property
    def results(self) -> Measurements:
        return self.runs[self.runs.succeeded]

    @property
    def last_round(self) -> int:
        return max(self.rounds, default=0)

    @cached_property
    def sizes(self) -> list[int]:
        """The number of results after each round that added some."""
        rounds = np.array(self.rounds, dtype=int)[self.runs.succeeded]
        return [int(size) for size in np.unique(rounds, return_counts=True)[1].cumsum()]

    def holds(self, runs: Measurements) -> np.ndarray:
        """Which of these runs are in the record already. Single precision forgives a conversion of units."""
        ours, theirs = (
            np.nan_to_num(np.hstack([each.points, each.uptakes]), nan=-1).astype(np.float32).tolist()
            for each in (self.runs, runs)
        )
        known = set(map(tuple, ours))
        return np.array([tuple(row) in known for row in theirs], dtype=bool)

    def same_points(self, points: Floats) -> Mask:
        """Whether each of these points is that of each run, as (point, run)."""
        same = np.ones((len(points), len(self.runs)), dtype=bool)
        for theirs, ours in zip(points.T, self.runs.points.T, strict=True):
            same &= np.isclose(theirs[:, None], ours, rtol=SIX_FIGURES, atol=1e-12, equal_nan=True)
        return same

    def completed_by(self, runs: Measurements) -> Mask:
        """The runs here that failed or lack a gas, and of which one of `runs` has the same uptakes and more."""
        ours, theirs = self.runs.uptakes[None], runs.uptakes[:, None]
        agree = (np.isnan(ours) | np.isclose(ours, theirs, rtol=1e-6, atol=0)).all(axis=2)
        adds = (np.isnan(ours) & ~np.isnan(theirs)).any(axis=2)
        return np.asarray((self.same_points(runs.points) & agree & adds).any(axis=0))

    @cached_property
    def disagreements(self) -> list[tuple[int, int, int, float]]:
        """Pairs of runs, the gas on which they differ most, and by what ratio."""
        uptakes, errors, found = self.runs.uptakes, np.nan_to_num(self.runs.errors), []
        trace = _TRACE * np.nan_to_num(uptakes).max(axis=0, initial=0) + 1e-300
        places = np.flatnonzero(self.runs.succeeded)
        for later, same in zip(places, self.same_points(self.results.points)[:, places], strict=True):
            if (pair := [int(places[same.argmax()]), int(later)])[0] == later:
                continue
            low, high = np.sort(uptakes[pair], axis=0)
            ratios = np.where(
                high - low > np.maximum(2 * errors[pair].sum(axis=0), trace), high / np.maximum(low, trace), 1
            )
            if ratios.max() > _DISAGREE_BY:
                found.append((pair[0], pair[1], int(ratios.argmax()), float(ratios.max())))
        return found

    def asking(self, rows: Sequence[int], *, new_batch: bool = True) -> "Record":
        newest = max(self.pending.values(), default=0)
        batch = newest if newest and not new_batch else max(self.last_round, newest) + 1
        return replace(self, pending=dict.fromkeys(rows, batch) | dict(self.pending))

    def adding(
        self, runs: Measurements, rows: Sequence[int], rounds: Sequence[int], reasons: Sequence[str]
    ) -> "Record":
        if len(self.results) + runs.succeeded.sum() > MAX_RESULTS:
            raise InputError(f"A campaign holds at most {MAX_RESULTS:,} results. Keep a part of them.")
        done = set(rows)
        return Record(
            self.runs + runs,
            (*self.rows, *map(int, rows)),
            (*self.rounds, *map(int, rounds)),
            (
                *self.failures,
                *(
                    "" if good else why or "No uptake was given."
                    for good, why in zip(runs.succeeded, reasons, strict=True)
                ),
            ),
            {row: asked for row, asked in self.pending.items() if row not in done},
        )

    def keeping(self, positions: Sequence[int] | np.ndarray) -> "Record":
        """Only these runs, in this order."""
        return Record(
            self.runs[np.array(positions, dtype=int)],
            tuple(self.rows[position] for position in positions),
            tuple(self.rounds[position] for position in positions),
            tuple(self.failures[position] for position in positions),
            self.pending,
        )

    def with_last_round_sorted(self) -> "Record":
        """So that the record does not depend on which worker finished first."""
        in_last = np.array(self.rounds) == self.last_round
        return self.keeping(np.argsort(np.where(in_last, self.rows, -2), kind="stable"))
