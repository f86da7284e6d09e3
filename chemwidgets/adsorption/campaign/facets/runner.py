"""The loop that acquires points by itself, from an oracle or from the table of a replay."""

import warnings
from abc import ABC, abstractmethod
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Self

from chemwidgets.adsorption.campaign.facets.ledger import Ledger, checked_batch
from chemwidgets.adsorption.campaign.oracles import Answer, Oracle, consult
from chemwidgets.adsorption.campaign.record import MAX_RESULTS
from chemwidgets.adsorption.io.grids import conditions_table
from chemwidgets.adsorption.points import Point
from chemwidgets.common.errors import InputError, InputWarning, whole_number
from chemwidgets.common.files import FilePath, make_folder, sole_use, write_file
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress, silent

_MOST_FAILURES_IN_A_ROW = 5


class Runner(Ledger, ABC):
    """Finished points are never lost: each is recorded, and saved to any checkpoint, as it arrives."""

    oracle: Oracle | None

    @abstractmethod
    def save(self, path: FilePath) -> None: ...

    def step(self, n: int = 1) -> Self:
        """Acquire one round of points: the pending ones, or the whole start, or else `n` more.

        Parameters
        ----------
        n : int
            The number of points, from 1 to 200.

        Returns
        -------
        Campaign
            This campaign, so that calls can be chained.
        """
        return self.run(max_points=self.n_points + (len(self._record.pending) or self._round_size(n)), batch_size=n)

    def _round_size(self, batch_size: int) -> int:
        return max(self._protocol.n_starting - self.n_points, batch_size)

    def run(
        self,
        max_points: int | None = None,
        *,
        batch_size: int = 1,
        checkpoint: FilePath | None = None,
        outputs: FilePath | None = None,
        n_jobs: int | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Acquire points from the oracle, or from the table of a replay, until the campaign stops.

        If the run is interrupted, every finished point stays and the rest are pending. Calling `run` again carries on
        as if nothing had happened.

        Parameters
        ----------
        max_points : int, optional
            Go on to exactly this many results, the start included. None leaves it to the stopping rule, which gives up
            at 500.
        batch_size : int
            The points to choose at once, from 1 to 200. They run side by side, through joblib.
        checkpoint : path, optional
            A file to which the campaign is saved after each point.
        outputs : path, optional
            A folder in which to keep each simulation's own output.
        n_jobs : int, optional
            The worker processes for a batch. None is one for each core.
        progress : callable, optional
            Called with the share of the work that is done, from 0 to 1, and a message.

        Returns
        -------
        Campaign
            This campaign, so that calls can be chained.
        """
        if self.oracle is None and not self.is_replay:
            raise InputError("This campaign has no oracle to run.", "Give it one, or use ask and tell.")
        max_points = None if max_points is None else whole_number(max_points, "max_points", 1, MAX_RESULTS)
        batch_size = checked_batch(batch_size)
        with nullcontext() if checkpoint is None else sole_use(checkpoint):
            self._run(max_points, batch_size, checkpoint, outputs, n_jobs or (1 if batch_size == 1 else None), progress)
        return self

    def _run(
        self,
        max_points: int | None,
        batch_size: int,
        checkpoint: FilePath | None,
        outputs: FilePath | None,
        workers: int | None,
        progress: Progress,
    ) -> None:
        failures = 0
        while (room := (max_points or MAX_RESULTS) - self.n_points) > 0:
            report = partial(self._show_progress, progress, max_points)
            report()
            if not self._record.pending:
                if max_points is None and self.reason_to_stop:
                    break
                self._record = self._record.asking(self.next_rows(min(self._round_size(batch_size), room)))
            rows = sorted(self._record.pending)[:room]
            if not rows:
                break
            before = self.n_points
            if self.oracle is None:
                self._look_up(rows)
            else:
                self._simulate(self.oracle, rows, workers, checkpoint, outputs, report)
            self._save_to(checkpoint)
            failures = 0 if self.n_points > before else failures + len(rows)
            if failures >= _MOST_FAILURES_IN_A_ROW and not self.is_replay:
                raise InputError(f"The last {failures} simulations all failed. {self._record.failures[-1]}")
            if self.has_model:
                self._scores_at(self.n_points)  # now, while the fit is at hand

    def _show_progress(self, progress: Progress, max_points: int | None, *_: object) -> None:
        # With no end in sight, the bar closes half of what is left for each doubling of the points.
        progress(self.n_points / (max_points or self.n_points + 15), f"{self.n_points} points acquired")

    def _round_of(self, row: int) -> int:
        return max(self._record.pending[row], self._record.last_round)

    def _look_up(self, rows: list[int]) -> None:
        rounds = [max(map(self._round_of, rows))] * len(rows)
        self._record = self._record.adding(
            self.candidates.truth[rows], rows, rounds, ["The table has no uptake here."] * len(rows)
        )

    def _simulate(
        self,
        oracle: Oracle,
        rows: list[int],
        n_jobs: int | None,
        checkpoint: FilePath | None,
        outputs: FilePath | None,
        progress: Progress,
    ) -> None:
        self._save_to(checkpoint)  # so that a path that cannot be written is found before hours are spent
        if outputs is not None:
            make_folder(outputs)
        questions = [(row, Point.of(self.candidates.points[row])) for row in rows]
        task, this_round = partial(consult, oracle, self.species), max(map(self._round_of, rows))
        for answer in parallel_map(task, questions, n_jobs=n_jobs, progress=progress, ordered=False):
            self._take(answer, this_round)
            self._save_to(checkpoint)
            if outputs is not None and answer.output is not None:
                ending = ".s0.txt" if answer.output.name.endswith(".txt") else ".data"
                write_file(Path(outputs, f"output_{answer.row:06d}{ending}"), answer.output.content)
            if answer.failure:
                warnings.warn(
                    f"{Point.of(self.candidates.points[answer.row])} failed. {answer.failure}", InputWarning, 3
                )

    def _take(self, answer: Answer, this_round: int) -> None:
        conditions = conditions_table(self.candidates.points[[answer.row]], self.species).dropna(axis=1)
        self._add_results(self._own_sheet(conditions.assign(**answer.values)), this_round, answer.failure)
        self._record = self._record.with_last_round_sorted()

    def _save_to(self, checkpoint: FilePath | None) -> None:
        if checkpoint is not None:
            self.save(checkpoint)
