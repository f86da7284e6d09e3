"""Points that go out and results that come back: every change to a campaign's record that a person makes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.facets.readout import Readout
from chemwidgets.adsorption.campaign.telling import Blanks, Repeats, told
from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.headers import POINT_ID
from chemwidgets.adsorption.io.sheets import Conditions, Sheet, open_table
from chemwidgets.adsorption.points import PRESSURE, Measurements
from chemwidgets.common.errors import InputError, warn, whole_number
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import annotate

MAX_BATCH = 200


class Ledger(Readout):
    """Each change replaces the record as a whole, so copies are not touched."""

    _pressure_unit: str | None  # of later tables that state none

    def suggest(self, n: int = 1) -> pd.DataFrame:
        """Show the candidates that `ask` would give, without making them pending.

        Parameters
        ----------
        n : int
            The number of points, from 1 to 200.

        Returns
        -------
        DataFrame
            Rows of the table of candidates, with their index. There are fewer if the candidates run out.
        """
        return self._candidates_at(self.next_rows(checked_batch(n)))

    def ask(self, n: int = 1, *, progress: Progress = silent) -> pd.DataFrame:
        """Choose the next candidates to simulate. They are pending, and never asked again, until told.

        Parameters
        ----------
        n : int
            The number of points, from 1 to 200.
        progress : callable, optional
            Called with the share of the work that is done, from 0 to 1, and a message.

        Returns
        -------
        DataFrame
            Rows of the table of candidates, with their index. There are fewer if the candidates run out.
        """
        rows = self.next_rows(checked_batch(n), progress)
        self._record = self._record.asking(rows)
        return self._candidates_at(rows)

    def ask_near(self, point: Conditions) -> pd.DataFrame:
        """Choose for yourself: make pending the free candidate nearest to a point.

        Parameters
        ----------
        point : mapping or DataFrame
            One set of conditions, as for `predict`.

        Returns
        -------
        DataFrame
            That row of the table of candidates, or no row if none is free.
        """
        free = self._taken()[1]
        rows = [self.candidates.nearest(self.labelled_points(point)[1][0], free)] if len(free) else []
        self._record = self._record.asking(rows, new_batch=False)
        return self._candidates_at(rows)

    def _candidates_at(self, rows: list[int]) -> pd.DataFrame:
        chosen: pd.DataFrame = self.candidates.table.take(rows)
        return chosen

    @property
    def pending(self) -> pd.DataFrame:
        """The candidates that were asked for and have not come back."""
        return self._candidates_at(self.pending_rows)

    @property
    def worksheet(self) -> pd.DataFrame:
        """The pending candidates, each with an identifier, and with empty columns for their results."""
        blanks = {f"{name}_{kind}": np.nan for kind in ("uptake", "error") for name in self.species}
        sheet = self.pending.assign(**blanks)
        if POINT_ID not in sheet:
            sheet.insert(0, POINT_ID, self.candidates.identifiers(self.pending_rows))
        return annotate(sheet, units=dict.fromkeys(blanks, self.unit))

    @property
    def batches(self) -> dict[int, list[int]]:
        """The positions among the candidates of the pending points, by the number of their batch.

        :meta private:
        """
        pending = self._record.pending
        return {
            batch: [row for row in sorted(pending) if pending[row] == batch] for batch in sorted({*pending.values()})
        }

    def remove(self, rows: int | Sequence[int]) -> None:
        """Take out wrong results, so that their points may be asked again.

        Parameters
        ----------
        rows : int or sequence of int
            Their index in `results`, which counts from 0. Messages and the dashboard count from 1.

        Examples
        --------
        >>> from chemwidgets import adsorption
        >>> campaign = adsorption.Campaign.from_ground_truth(adsorption.example()).run(7)
        >>> campaign.remove(6)
        >>> campaign.n_points
        6
        """
        count = len(self._record.runs)
        if not count:
            raise InputError("There is no result to remove.")
        wrong = [whole_number(row, "The index of a result", 0, count - 1) for row in np.ravel(rows).tolist()]
        self._record = self._record.keeping(np.setdiff1d(np.arange(count), wrong))

    def release(self) -> None:
        """Give up on the pending points, so that they may be asked again."""
        self._record = replace(self._record, pending={})

    def keep_pending(self, other: Readout) -> None:
        """Make pending those of another campaign's pending points that are free candidates here.

        :meta private:
        """
        rows = self.candidates.locate(other.candidates.points[list(other._record.pending)]).tolist()
        free = set(self._taken()[1].tolist())
        theirs = {row: batch for row, batch in zip(rows, other._record.pending.values(), strict=True) if row in free}
        self._record = replace(self._record, pending={**self._record.pending, **theirs})

    def retry_failed(self) -> None:
        """Forget the failed runs, so that their points may be asked again."""
        self._record = self._record.keeping(np.flatnonzero(self._record.runs.succeeded))

    def tell(
        self,
        results: Conditions,
        *,
        pressure_unit: str | None = None,
        roles: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        only: Mapping[str, str | None] | None = None,
        skip_known: bool = False,
        repeats: Repeats = "keep",
        blanks: Blanks = "failed",
    ) -> None:
        """Add results: conditions, `<species>_uptake` (or just `<species>`), and if known `<species>_error`.

        They need not have been asked for or lie on the grid. If any row is refused, none is added. A result takes the
        place of a failed run at its point.

        Parameters
        ----------
        results : path, DataFrame or mapping
            A row a run. One that answers a pending point may have its conditions rounded to three figures.
        pressure_unit, roles, units, only
            How to read the table, as for `Campaign`. What was said of the candidates holds for their namesakes here.
        skip_known : bool
            Leave out rows that the campaign holds to seven figures, as when a folder is read a second time.
        repeats : {"keep", "replace", "ask"}
            Whether a point that has a result gains a replicate, is corrected, or raises `NeedsChoice`.
        blanks : {"failed", "pending"}
            What a row with no uptake is. One with a word such as "failed" or "crashed" in it has failed in any case.

        Examples
        --------
        >>> from chemwidgets import adsorption
        >>> campaign = adsorption.Campaign(adsorption.grid((1e3, 1e6, 10)), "N2")
        >>> campaign.tell({"pressure": 1e3, "N2": 20.0})
        >>> campaign.tell({"pressure": 1e3, "N2": 2.0}, repeats="replace")
        >>> campaign.results["N2_uptake"].tolist()
        [2.0]
        """
        pressure_unit = pressure_unit or self._pressure_unit
        sheet = self._open(results, pressure_unit=pressure_unit, roles=roles, units=units, only=only)
        runs, unit = self._runs_of(sheet)
        sheet.one_series(self._unit)
        record = told(self._record, self.candidates, sheet, runs, skip_known=skip_known, repeats=repeats, blanks=blanks)
        before = self.disagreements
        vars(self).update(_record=record, _unit=unit)  # as one, for a copy that another thread takes
        for sentence in self.disagreements:
            if sentence not in before:
                warn(sentence)

    def _own_sheet(self, table: pd.DataFrame) -> Sheet:
        """A table in the campaign's own layout, which owes nothing to how the candidates were headed."""
        return Sheet(open_table(table), self.species, self.molar_masses, Choices())

    def _runs_of(self, sheet: Sheet) -> tuple[Measurements, str | None]:
        """A sheet's rows, and the campaign's unit once it has them."""
        if sheet.missing:
            gas = sheet.missing[0]
            raise InputError(f"The results have no uptake of {gas}. Name a column '{gas}_uptake'; it may be empty.")
        # Once a result has been taken to be in mg/g, later ones are converted to that.
        unit = self.unit if self.n_points else self._unit or sheet.unit
        return replace(sheet.measurements(unit), points=self.candidates.complete(sheet.points)), unit

    def _add_results(self, sheet: Sheet, rounds: Any, failure: str = "") -> None:
        runs, unit = self._runs_of(sheet)
        kept = runs.points[:, PRESSURE] > 0  # nothing adsorbs from a vacuum, and the model knows it
        runs, rounds = runs[kept], np.broadcast_to(rounds, len(kept))[kept].tolist()
        record = self._record.adding(runs, self.candidates.locate(runs.points).tolist(), rounds, [failure] * len(runs))
        vars(self).update(_record=record, _unit=unit)

    def rewound(self, n_points: int) -> Self:
        """Look back at an earlier state.

        Parameters
        ----------
        n_points : int
            The number of results to keep, from the first.

        Returns
        -------
        Campaign
            A copy as it was then, with no point pending.
        """
        earlier, succeeded = self.copy(), self._record.runs.succeeded
        earlier._record = self._record.keeping(np.flatnonzero(np.cumsum(succeeded) <= n_points))
        earlier.release()
        return earlier

    def restored(self, results: pd.DataFrame | None, pending: Sequence[tuple[int, int]] = ()) -> Self:
        """Put back a record of results, as the Python in a report does.

        Parameters
        ----------
        results : DataFrame or None
            A table like `results`, with its rounds. None stands for no results.
        pending : sequence of (int, int)
            For each pending point, its position among the candidates and its round.

        Returns
        -------
        Campaign
            A copy with that record in place of its own.
        """
        other = self.copy()
        other._record = replace(self._record.keeping([]), pending={})
        if results is not None and len(results):
            rounds = pd.to_numeric(results.get("round", pd.Series([1])), errors="coerce").to_numpy(dtype=float)
            if not ((rounds >= 1) & (rounds <= 1e9)).all() or (np.diff(rounds) < 0).any():
                raise InputError("The rounds of the results must count up from 1.")
            other._add_results(self._own_sheet(results), rounds)
            if "failure" in results and len(results) == len(other._record.runs):
                other._record = replace(other._record, failures=tuple(map(str, results["failure"].fillna(""))))
        if not all(0 <= row < len(self.candidates.points) for row, _ in pending):
            raise InputError("A pending point is not among the candidates.")
        other._record = replace(other._record, pending=dict(pending))
        return other


def checked_batch(n: int) -> int:
    return whole_number(n, "The size of a batch", 1, MAX_BATCH)
