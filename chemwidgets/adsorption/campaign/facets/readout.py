"""Where a campaign stands: its scores, its next points, whether to stop, and all that in words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign import pure_gases, scoring
from chemwidgets.adsorption.campaign.facets.predictions import Predictions
from chemwidgets.adsorption.campaign.protocols import PAC_GOAL
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import FilePath, make_folder, write_file
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import to_csv

_GIVE_UP_AT = 500  # points


class Readout(Predictions):
    """All of a campaign that leaves its record as it is."""

    def next_rows(self, count: int = 1, progress: Progress = silent) -> list[int]:
        """The positions among the candidates of the next points; fewer than `count` if they run out.

        :meta private:
        """
        (taken, free), results = self._taken(), self._record.results
        pending = np.array(self.pending_rows, dtype=np.intp)
        if not len(free):
            return []
        key = (results.to_bytes(), taken.tobytes(), pending.tobytes(), count)
        return self._choices.get(
            key, lambda: self._protocol.choose(results, free, taken, pending, min(count, len(free)), progress)
        )

    def work_out(self, progress: Progress = silent) -> None:
        """Make the fits that `verdict` and `suggest` need, so that those are quick afterwards.

        :meta private:
        """
        if self.has_model:
            self._protocol.fit(self._record.results, progress)
            self._protocol.reason_to_stop(self._record.results, self.target, progress)
            self._scores_at(self.n_points)
        self.next_rows(progress=progress)

    @property
    def reason_to_stop(self) -> str | None:
        """Why no more points are needed, or None while they are."""
        if self.has_model and (reason := self._protocol.reason_to_stop(self._record.results, self.target)):
            return reason
        if not len(self._taken()[1]) and not self._record.pending:
            return "Every candidate has been tried."
        return f"The stopping rule was not met in {_GIVE_UP_AT} points." if self.n_points >= _GIVE_UP_AT else None

    @property
    def is_scored(self) -> bool:
        """Whether `history` is at hand.

        :meta private:
        """
        return all(self._record.results[:size].to_bytes() in self._scores for size in self.fit_sizes)

    def _scores_at(self, size: int) -> dict[str, Floats]:
        results, candidates = self._record.results[:size], self.candidates
        return self._scores.get(
            results.to_bytes(),
            lambda: scoring.score(self._protocol.fit(results).posterior, candidates.points, candidates.truth.uptakes),
        )

    @property
    def scores(self) -> pd.DataFrame:
        """The latest fit's figures, a row a gas.

        `estimate` is the mean relative error that the model expects, and `pac` the perceived accuracy, both in %. A
        replay also has the true `mre` (%), `r2`, and the `coverage` (%) of the 95% intervals.
        """
        if not self.has_model:
            raise InputError("There is no model yet: each species needs a result first.")
        latest = self._scores_at(self.n_points)
        shown = scoring.FIGURES if self.is_replay else scoring.FIGURES_WITHOUT_TRUTH
        return pd.DataFrame({figure: latest[figure] for figure in shown}, list(self.species))

    def _log(self, names: Sequence[str], progress: Progress, most_fits: int | None = None) -> pd.DataFrame:
        sizes, rows = np.array(self.fit_sizes, dtype=np.int64), []
        if most_fits is not None and len(sizes) > most_fits:  # closer early on, where the error falls fast
            sizes = sizes[np.unique(np.geomspace(len(sizes), 1, most_fits).round().astype(int)) - 1]
        for done, size in enumerate(sizes):
            progress(done / len(sizes), f"Scoring the fit at {size} points")
            found = self._scores_at(size)
            rows.append(np.concatenate([found[figure] for figure in names]))
        log = pd.DataFrame(rows, columns=[f"{figure}_{name}" for figure in names for name in self.species], dtype=float)
        log.insert(0, "n_points", sizes)
        log["data_requirement"] = 100 * sizes / len(self.candidates)
        return log

    def compute_history(self, *, most_fits: int | None = None, progress: Progress = silent) -> pd.DataFrame:
        """Work out `history`, with progress. After `load`, or without `run`, every fit has to be made again.

        Parameters
        ----------
        most_fits : int, optional
            Score only this many fits, most of them early ones. None scores all.
        progress : callable, optional
            Called with the share of the work that is done, from 0 to 1, and a message.

        Returns
        -------
        DataFrame
            As `history`.
        """
        key = self._record.results.to_bytes(), tuple(self._record.sizes), most_fits
        return self._histories.get(key, lambda: self._log(scoring.FIGURES, progress, most_fits)).copy()

    @property
    def history(self) -> pd.DataFrame:
        """A row a fit: `n_points`, `data_requirement`, and `<figure>_<species>` for each figure of `scores`."""
        return self.compute_history()

    def training_table(self) -> pd.DataFrame:
        """Give the results in the layout of the training.csv of Mukherjee et al. (2023).

        Returns
        -------
        DataFrame
            A row a result, in Pa, K and the campaign's `unit`.
        """
        return scoring.training_layout(self._record.results, self.species, self.unit)

    def mean_table(self, *, progress: Progress = silent) -> pd.DataFrame:
        """Give the history in the layout of the mean.csv of Mukherjee et al. (2023).

        Parameters
        ----------
        progress : callable, optional
            Called with the share of the work that is done, from 0 to 1, and a message.

        Returns
        -------
        DataFrame
            A row a fit.
        """
        log = self._log([*scoring.FIGURES, *scoring.LOG_ONLY], progress)
        return scoring.mean_layout(log, self.species, self.candidates.points)

    def export(self, folder: FilePath, *, progress: Progress = silent) -> None:
        """Write `training_table` and `mean_table` as training.csv and mean.csv.

        Parameters
        ----------
        folder : path
            It is made if need be. Files of those names in it are replaced.
        progress : callable, optional
            Called with the share of the work that is done, from 0 to 1, and a message.
        """
        tables = {"training.csv": self.training_table(), "mean.csv": self.mean_table(progress=progress)}
        make_folder(folder)
        for name, table in tables.items():
            write_file(Path(folder, name), to_csv(table))

    @property
    def verdict(self) -> str:
        """Where the campaign stands, in words."""
        share = f"{self.n_points} of {len(self.candidates):,} points ({percent(self.data_requirement / 100, 2)})."
        if not self.has_model:
            return f"{share} There is no model until the first results are in."
        if not self.n_points:
            share += " So far the uptakes are those of an ideal solution of the pure isotherms."
        latest = self._scores_at(self.n_points)
        estimate = latest["estimate"].max()
        going = f"The model puts its error for {self.species[latest['estimate'].argmax()]} at {estimate:.1f}%, "
        if self.protocol == "published":
            going = f"The lowest PAC is {latest['pac'].min():.1f}%, and the rule stops at {PAC_GOAL:g}%."
        elif estimate > self.target:
            going += f"above the target of {self.target:g}%."
        else:
            going += "but needs more points to be sure of that."
        reason = self.reason_to_stop
        return f"{share} {f'Done. {reason}' if reason else going}"

    @property
    def notes(self) -> list[str]:
        """What to bear in mind: how the table was read, and the runs that failed or are still out."""
        counts = {
            "Failed runs, which the model leaves out": len(self._record.runs) - self.n_points,
            "Points still pending": len(self._record.pending),
        }
        pure = [note for isotherm in self.pure.values() for note in (isotherm.verdict, *isotherm.notes)]
        if pure and self.protocol == "published":
            pure = ["The published protocol does not use the pure isotherms."]
        tallies = (f"{what}: {count}." for what, count in counts.items() if count)
        return [*self.explain().notes, *pure, *tallies, *self.disagreements]

    @property
    def disagreements(self) -> list[str]:
        """Sentences on repeats that are too far apart to be scatter, and on results far from the pure isotherms.

        :meta private:
        """
        repeats = [
            f"Results {low + 1} and {high + 1} are at the same point, and their {self.species[gas]} uptakes differ "
            f"{figures(ratio, 2)}-fold. Remove the one that is wrong."
            for low, high, gas, ratio in self._record.disagreements
        ]
        if self._for_model is None or not self.rests_on_pure:
            return repeats
        return repeats + pure_gases.mismatch(self.pure, self._record.results, self._for_model.per_mole, self.unit)

    def _sections(self) -> list[Section]:
        heading = f"{'Replay' if self.is_replay else 'Campaign'} of {listing(self.species)}, {self.protocol} protocol"
        return [
            heading,
            self.verdict,
            *self.explain().summary(),
            *self.notes,
            *([self.scores] if self.has_model else []),
        ]
