"""The record of a campaign: what came back, in which round, and what is still out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from chemwidgets.adsorption.points import Measurements
from chemwidgets.common.errors import InputError

MAX_RESULTS = 1000


@dataclass(frozen=True, eq=False)
class Record:
    """Never changed in place, so that an interruption leaves either the old record or the new one."""

    runs: Measurements  # failed ones too
    rows: tuple[int, ...] = ()  # each run's candidate, or -1 if it is off the grid
    rounds: tuple[int, ...] = ()  # the model is refitted after each
    failures: tuple[str, ...] = ()  # why, for a failed run
    pending: Mapping[int, int] = field(default_factory=dict)  # a candidate's row, and the round that it was asked for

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

    def asking(self, rows: Sequence[int]) -> "Record":
        return replace(self, pending=dict.fromkeys(rows, self.last_round + 1) | dict(self.pending))

    def adding(self, runs: Measurements, rows: Sequence[int], rounds: Sequence[int], reason: str = "") -> "Record":
        if len(self.results) + runs.succeeded.sum() > MAX_RESULTS:
            raise InputError(f"A campaign holds at most {MAX_RESULTS:,} results. Keep a part of them.")
        done = set(rows)
        return Record(
            self.runs + runs,
            (*self.rows, *map(int, rows)),
            (*self.rounds, *map(int, rounds)),
            (*self.failures, *("" if good else reason or "No uptake was given." for good in runs.succeeded)),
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
