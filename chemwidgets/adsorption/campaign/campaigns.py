"""A campaign: candidates, the results so far, and the loop that adds to them."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.oracles import Answer, Oracle, consult
from chemwidgets.adsorption.campaign.protocols import ProtocolName
from chemwidgets.adsorption.campaign.readout import Readout
from chemwidgets.adsorption.campaign.record import MAX_RESULTS
from chemwidgets.adsorption.campaign.saving import (
    Settings,
    read_settings,
    saved_choices,
    saved_isotherms,
    write_settings,
)
from chemwidgets.adsorption.campaign.telling import Blanks, Repeats, told
from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.grids import conditions_table
from chemwidgets.adsorption.io.headers import POINT_ID
from chemwidgets.adsorption.io.sheets import Conditions, Sheet, open_table
from chemwidgets.adsorption.points import PRESSURE, Measurements, Point
from chemwidgets.adsorption.pure.mixing import Pure
from chemwidgets.common.errors import InputError, InputWarning, warn, whole_number
from chemwidgets.common.files import FilePath, Source, make_folder, sole_use, write_file
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.plotting import Plots
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, annotate

MAX_BATCH = 200
_MOST_FAILURES_IN_A_ROW = 5


class Campaign(Readout):
    """Learn the uptakes of up to four gases over a table of candidates, from as few simulations as will do.

    Results come from an oracle through `run`, or from anywhere through `ask` and `tell`.

    Parameters
    ----------
    candidates : path or DataFrame
        The conditions to choose from, as from `grid`.
    species : sequence of str, optional
        The gases. By default those that the table names.
    oracle : callable, optional
        From a `Point` to the uptakes there.
    protocol : {"default", "published", "random"}
        How points are chosen. Only "published" takes a `kernel`.
    seed : int
        For the starting points.
    target : float
        The mean relative error, in %, at which to stop.
    initial : path or DataFrame, optional
        Results that are already known, on the grid or off it.
    pure : mapping, optional
        Pure isotherms of some gases or of all, by name, as `iast` takes them. The model then starts from their ideal
        solution.
    unit : str, optional
        That of the uptakes: by default the table's, the pure isotherms' or the first results', or else mg/g.
    molar_masses : mapping or sequence, optional
        In g/mol, for a gas whose name is neither a formula nor a common one.
    pressure_unit, roles, units
        What a column holds, by its name, where `reading` shows a wrong guess or a question is asked.
    only : mapping, optional
        Picks one material or branch, as in `{"MOF": "A"}`. None takes a column's levels for repeats.
    replay : bool
        Whether the table holds the uptakes: see `from_ground_truth`.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> gases = ["CO2", "CH4", "N2"]
    >>> candidates = adsorption.grid((1e4, 1e6, 5), adsorption.simplex(gases, 4), 300)
    >>> Campaign(candidates, gases, adsorption.EXAMPLE_TERNARY).run(8).n_points
    8
    """

    plot = Plots(
        "chemwidgets.adsorption.plots", "uptake", "maps", "isotherms", "selectivity", "convergence", "heat", "pure"
    )
    _describe = "chemwidgets.adsorption.report:describe"

    def __init__(
        self,
        candidates: TableSource,
        species: Sequence[str] | None = None,
        oracle: Oracle | None = None,
        *,
        protocol: ProtocolName = "default",
        kernel: str | None = None,
        seed: int = 0,
        target: float = 5.0,
        initial: TableSource | None = None,
        pure: Pure | None = None,
        unit: str | None = None,
        molar_masses: Mapping[str, float] | Sequence[float] | None = None,
        pressure_unit: str | None = None,
        roles: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        only: Mapping[str, str | None] | None = None,
        replay: bool = False,
    ) -> None:
        if oracle is not None and not callable(oracle):
            raise InputError("An oracle is a function of a point. To replay a table, use Campaign.from_ground_truth.")
        start = None if initial is None else open_table(initial)
        table, choices = open_table(candidates), Choices.of(roles=roles, units=units, only=only)
        for_table, for_start = choices.shared(table, start)
        with choices.kept_in_answers():
            super().__init__(
                Sheet(table, species, molar_masses, for_table, pressure_unit),
                protocol,
                kernel,
                seed,
                target,
                unit,
                replay,
                pure,
            )
            self.oracle, self._pressure_unit = oracle, pressure_unit
            if start is not None:
                self.tell(start, **vars(for_start))

    @classmethod
    def from_ground_truth(cls, table: TableSource, **options: Any) -> Self:
        """A replay: the table's rows are the candidates, and acquiring one looks its uptakes up."""
        return cls(table, replay=True, **options)

    def suggest(self, n: int = 1) -> pd.DataFrame:
        """The candidates that `ask` would give, without noting them as pending."""
        return self._candidates_at(self.next_rows(_checked_batch(n)))

    def ask(self, n: int = 1, *, progress: Progress = silent) -> pd.DataFrame:
        """The next `n` candidates to simulate, spread out. They are pending, and never asked again, until told."""
        rows = self.next_rows(_checked_batch(n), progress)
        self._record = self._record.asking(rows)
        return self._candidates_at(rows)

    def ask_near(self, point: Conditions) -> pd.DataFrame:
        """Choose for yourself: make pending the free candidate nearest to a point."""
        free = self._taken()[1]
        rows = [self.candidates.nearest(self._labelled_points(point)[1][0], free)] if len(free) else []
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
        """The positions among the candidates of the pending points, by the number of their batch."""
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
        >>> campaign = Campaign.from_ground_truth(adsorption.example()).run(7)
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
        """Make pending those of another campaign's pending points that are free candidates here."""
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
            How to read the table. What was said of the candidates holds for columns of the same name.
        skip_known : bool
            Leave out rows that the campaign holds to seven figures, as when a folder is read a second time.
        repeats : {"keep", "replace", "ask"}
            Whether a point that has a result gains a replicate, is corrected, or raises `NeedsChoice`.
        blanks : {"failed", "pending"}
            What a row with no uptake is. One with a word such as "failed" or "crashed" in it has failed in any case.

        Examples
        --------
        >>> from chemwidgets import adsorption
        >>> campaign = Campaign(adsorption.grid((1e3, 1e6, 10)), "N2")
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

    def step(self, n: int = 1) -> Self:
        """Acquire the pending points, or if there are none `n` more; the first step makes the whole start."""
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
        """Acquire points until there are `max_points`, starting points included, or else until the stopping rule.

        The points of a batch run side by side through joblib. The campaign is saved to `checkpoint` after each one,
        and a simulation's own output is kept in the folder `outputs`. If the run is interrupted, every finished
        point stays and the rest are pending; calling `run` again carries on as if nothing had happened.
        """
        if self.oracle is None and not self.is_replay:
            raise InputError("This campaign has no oracle to run.", "Give it one, or use ask and tell.")
        max_points = None if max_points is None else whole_number(max_points, "max_points", 1, MAX_RESULTS)
        batch_size = _checked_batch(batch_size)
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

    def rewound(self, n_points: int) -> Self:
        """A copy as it was when it had this many results."""
        earlier, succeeded = self.copy(), self._record.runs.succeeded
        earlier._record = self._record.keeping(np.flatnonzero(np.cumsum(succeeded) <= n_points))
        earlier.release()
        return earlier

    def restored(self, results: pd.DataFrame | None, pending: Sequence[tuple[int, int]] = ()) -> Self:
        """A copy with another record: a table like `results`, with its rounds, and (row, round) for each pending."""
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

    @property
    def settings(self) -> Settings:
        """All that a saved campaign holds."""
        fields: dict[str, Any] = dict(
            table=self.candidates.sheet.source,
            **vars(self.candidates.sheet.choices),
            species=self.species,
            replay=self.is_replay,
            protocol=self.protocol,
            kernel=self.kernel,
            seed=self.seed,
            target=self.target,
            unit=self._unit,
            molar_masses=self.molar_masses,
            pure={gas: isotherm.table for gas, isotherm in self.pure.items()},
            pure_models={gas: isotherm.model for gas, isotherm in self.pure.items() if isotherm.model},
            results=self.results if self._record.rows else None,
            pending=tuple(self._record.pending.items()),
        )
        return Settings(**fields)

    def save(self, path: FilePath) -> None:
        """Write the campaign, but not its oracle, to one JSON file, which the dashboard opens too."""
        write_settings(self.settings, path)

    @classmethod
    def load(cls, source: Source, oracle: Oracle | None = None) -> Self:
        """Open what `save` or the dashboard wrote."""
        options = dict(read_settings(source))
        table, results, pending = (options.pop(name) for name in ("table", "results", "pending"))
        said = saved_choices(table, options["species"], options["unit"], *map(options.pop, ("roles", "units", "only")))
        options["pure"] = saved_isotherms(
            options["pure"], options.pop("pure_models"), options["unit"], options["molar_masses"]
        )
        return cls(table, oracle=oracle, **options, **said).restored(results, pending)


def _checked_batch(n: int) -> int:
    return whole_number(n, "The size of a batch", 1, MAX_BATCH)
