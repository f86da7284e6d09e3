"""What a campaign knows at one moment: its model, its predictions, its scores and its next points."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign import pure_gases, scoring
from chemwidgets.adsorption.campaign.candidates import Candidates
from chemwidgets.adsorption.campaign.protocols import PAC_GOAL, Cache, ProtocolName, in_blocks, make_protocol
from chemwidgets.adsorption.campaign.record import Record
from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.gases import own_name
from chemwidgets.adsorption.io.grids import results_table
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT, uptake_factor
from chemwidgets.adsorption.io.sheets import Conditions, Sheet, beside, open_table
from chemwidgets.adsorption.models.extrapolation import gap_variance, outside, widened
from chemwidgets.adsorption.models.steps import SteppedTrend
from chemwidgets.adsorption.points import MOST_GASES, PRESSURE, TEMPERATURE, Measurements, Posterior, mole_fractions
from chemwidgets.adsorption.pure.mixing import Pure, mix
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_seed, listing, require_choice, warn
from chemwidgets.common.files import FilePath, make_folder, write_file
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import Reading
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource, annotate, source_name, to_csv
from chemwidgets.common.threads import one_thread

TARGETS = (0.25, 100.0)  # %
_ONE_STEP = 0.2  # in ln pressure; a lopsided step is fitted as two that are this close
_GIVE_UP_AT = 500  # points


class Readout(Result):
    """The half of `Campaign` that only reads its record."""

    def __init__(
        self,
        sheet: Sheet,
        protocol: ProtocolName,
        kernel: str | None,
        seed: int,
        target: float,
        unit: str | None,
        replay: bool,
        pure: Pure | None,
    ) -> None:
        if len(sheet.species) > MOST_GASES:
            raise InputError(f"A campaign has at most {MOST_GASES} gases, unlike {listing(sheet.species)}.")
        self.species, self.protocol, self.kernel, self.seed = sheet.species, protocol, kernel, checked_seed(seed)
        self.target, self.is_replay = target, replay
        self.molar_masses = sheet.molar_masses
        self.pure, unit = pure_gases.fitted(pure, sheet, unit)
        self.candidates = Candidates(sheet, unit, replay=replay)
        self._unit = self.candidates.unit
        self._for_model = pure_gases.for_the_model(self.pure, self.candidates, self.unit)
        self._protocol = make_protocol(protocol, self.candidates.points, self.seed, kernel, self._for_model)
        self._record = Record(Measurements.none(len(self.species)))
        self._scores: Cache[dict[str, Floats]] = Cache(2000)
        self._choices: Cache[list[int]] = Cache(200)
        self._histories: Cache[pd.DataFrame] = Cache(2)
        self.slices: Cache[Any] = Cache(6)  # those last drawn
        self.data_name = source_name(sheet.source) or ("Table of uptakes" if replay else "Grid of candidates")

    def copy(self) -> Self:
        """A campaign that goes its own way from here. It is cheap, since no record is changed in place."""
        return copy.copy(self)

    @property
    def data_caption(self) -> Caption:
        """The data, with any material or branch that was picked from it, and the response."""
        picked = (f"{column} {level}" for column, level in self.candidates.sheet.choices.only.items() if level)
        return Caption(self.data_name, f"{listing(self.species)} uptake ({self.unit})", tuple(picked))

    @property
    def caption(self) -> Caption:
        """What each figure and table says of the campaign. Set `data_name` to name the data yourself."""
        protocol = " ".join(filter(None, [self.protocol, self.kernel]))
        return self.data_caption.holding(f"{self.n_points} points ({protocol} protocol)")

    @property
    def target(self) -> float:
        """The mean relative error, in %, at which the default protocol stops."""
        return self._target

    @target.setter
    def target(self, error: float) -> None:
        if not (isinstance(error, int | float) and TARGETS[0] <= error <= TARGETS[1]):
            raise InputError(f"The target error is in %, from {TARGETS[0]} to {TARGETS[1]:g}: write 5 for 5%.")
        self._target = float(error)

    @property
    def unit(self) -> str:
        return self._unit or USUAL_UNIT

    def explain(self) -> Reading:
        """How the table of candidates was understood, as the dashboard's card shows it."""
        return self.candidates.sheet.explained(self.unit).with_notes(*self.candidates.notes)

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the table of candidates: its role and unit, stated or guessed, and why."""
        return self.explain().frame()

    @property
    def n_points(self) -> int:
        """The results so far. Failed runs do not count."""
        return len(self._record.results)

    @property
    def data_requirement(self) -> float:
        """The results as a percentage of the candidates."""
        return 100 * self.n_points / len(self.candidates)

    @property
    def measurements(self) -> Measurements:
        return self._record.results

    @property
    def runs(self) -> Measurements:
        """`measurements`, with the failed runs among them."""
        return self._record.runs

    @property
    def results(self) -> pd.DataFrame:
        """Every run, in order, with its round and, if it failed, the reason."""
        table = results_table(self._record.runs, self.species, self.unit)
        table["round"] = np.array(self._record.rounds, dtype=np.int64)
        if any(self._record.failures):
            table["failure"] = self._record.failures
        return table

    def results_in_table(self) -> pd.DataFrame:
        """The rows of the table of candidates that have uptakes."""
        found = self.candidates.sheet.measurements(self.unit)
        return results_table(found[found.succeeded], self.species, self.unit)

    def results_beyond_table(self) -> pd.DataFrame:
        """The `results` that the table of candidates does not hold itself."""
        own = Record(self.candidates.sheet.measurements(self.unit))
        return self.results[~own.holds(self._record.runs)]

    def runs_since(self, earlier: "Readout") -> np.ndarray:
        """Which of the `runs` an earlier copy does not hold."""
        return ~earlier._record.holds(self._record.runs)

    @property
    def has_model(self) -> bool:
        return self._protocol.can_fit(self._record.results)

    @property
    def is_fitted(self) -> bool:
        """Whether the model is at hand, so that a prediction takes no fitting."""
        return self._protocol.has_cached(self._record.results)

    @property
    def is_scored(self) -> bool:
        """Whether `history` is at hand."""
        return all(self._record.results[:size].to_bytes() in self._scores for size in self.fit_sizes)

    @property
    def fit_sizes(self) -> list[int]:
        """The number of results at each fit."""
        return [size for size in self._record.sizes if self._protocol.can_fit(self._record.results[:size])]

    @property
    def pending_rows(self) -> list[int]:
        """The positions among the candidates of the points that are still out."""
        return sorted(self._record.pending)

    def _taken(self) -> tuple[Integers, Integers]:
        """The candidates that are done, failed or pending, and the others."""
        taken = np.zeros(len(self.candidates) + 1, dtype=bool)
        taken[[*self._record.rows, *self._record.pending]] = True  # a result off the grid marks the spare last place
        return np.flatnonzero(taken[:-1]), np.flatnonzero(~taken[:-1])

    def next_rows(self, count: int = 1, progress: Progress = silent) -> list[int]:
        """The positions among the candidates of the next points; fewer than `count` if they run out."""
        (taken, free), results = self._taken(), self._record.results
        pending = np.array(self.pending_rows, dtype=np.intp)
        if not len(free):
            return []
        key = (results.to_bytes(), taken.tobytes(), pending.tobytes(), count)
        return self._choices.get(
            key, lambda: self._protocol.choose(results, free, taken, pending, min(count, len(free)), progress)
        )

    def work_out(self, progress: Progress = silent) -> None:
        """Make the fits that `verdict` and `suggest` need, so that those are quick afterwards."""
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

    def _open(
        self,
        table: Conditions,
        *,
        pressure_unit: str | None = None,
        roles: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        only: Mapping[str, str | None] | None = None,
    ) -> Sheet:
        choices = Choices.of(roles=roles, units=units, only=only)
        sheet = Sheet(
            open_table(table), self.species, self.molar_masses, choices, pressure_unit, after=self.candidates.sheet
        )
        for note in sheet.left_out:
            warn(note, stacklevel=3)
        return sheet

    def _labelled_points(self, conditions: Conditions | None, **choices: Any) -> tuple[pd.DataFrame, Floats]:
        """The columns by which the user knows the rows of a table, or the candidates, and their points."""
        if conditions is None:
            return self.candidates.table[self.candidates.sheet.labels], self.candidates.points
        sheet = self._open(conditions, **choices)
        return sheet.table[sheet.labels], self.candidates.complete(sheet.points)

    def points_of(self, conditions: Conditions) -> Floats:
        return self._labelled_points(conditions)[1]

    def labels_of(self, conditions: Conditions) -> pd.DataFrame:
        return self._labelled_points(conditions)[0]

    def order_of(self, gases: Sequence[str]) -> list[int]:
        """The place among the species of each of the same gases, which may be named otherwise."""
        names = [own_name(gas, self.species) for gas in gases]
        if sorted(names) != sorted(self.species):
            raise InputError(f"Its gases are {listing(gases)}, not {listing(self.species)}.")
        return [self.species.index(name) for name in names]

    @property
    def n_starting(self) -> int:
        """The points that the protocol takes before its model chooses any."""
        return min(self._protocol.n_starting, len(self.candidates))

    @one_thread()
    def posterior(self, points: Floats) -> tuple[Posterior, np.ndarray]:
        """The model at an array of points, and whether each is in a gap or beyond the ranges that it has seen."""
        if not self.has_model:
            raise InputError("There is no model yet: each species needs a result first.")
        covered = np.vstack([self.candidates.points, self._record.results.points])
        vacuum = points[:, PRESSURE] == 0
        points = np.where(vacuum[:, None], covered[0], points)
        fit, rows = self._protocol.fit(self._record.results), self.candidates.locate(points)
        are_candidates = np.array_equal(self.candidates.points[rows], points, equal_nan=True)
        posterior = fit.posterior[rows] if are_candidates else in_blocks(fit.model, points, self.n_points)
        posterior.uptake[vacuum] = 0
        variance = gap_variance(points[:, PRESSURE], covered[:, PRESSURE])
        in_gap = variance > 0
        in_gap |= (off_temperature := outside(points[:, TEMPERATURE], covered[:, TEMPERATURE], 1.0))
        for fractions, known in zip(mole_fractions(points).T, mole_fractions(covered).T, strict=True):
            in_gap |= outside(fractions, known, 0.025)
        if self.rests_on_pure:  # which speak for every pressure and composition up to their last points
            beyond = mix(list(self.pure.values()), points)[1]
            off_temperature &= any(np.isnan(each.temperatures[0]) for each in self.pure.values())
            return posterior, off_temperature | (beyond & (in_gap | (not self.n_points)))
        return (posterior if self.protocol == "published" else widened(posterior, variance)), in_gap

    @property
    def rests_on_pure(self) -> bool:
        """Whether the model starts from a pure isotherm for every gas."""
        return len(self.pure) == len(self.species) and self.protocol != "published"

    @property
    def knows_temperature(self) -> bool:
        """Whether results, or pure isotherms, show how every gas's uptake changes with temperature."""
        temperatures = self._record.results.points[:, TEMPERATURE]
        by_pure = self.rests_on_pure and all(len(each.curves) > 1 for each in self.pure.values())
        return by_pure or bool(len(temperatures) and np.ptp(temperatures) > 2)

    @one_thread()
    def correlations(self, points: Floats) -> Floats:
        """Those of the model's errors in ln uptake, for every point of the first gas, then of the second, and so on."""
        covariance = self._protocol.fit(self._record.results).model.covariance(points)
        spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
        return np.asarray((covariance / np.outer(spread, spread)).clip(-1, 1))

    def step_pressures(self, point: Floats) -> Floats:
        """Where the model has steps within the grid, in Pa, at a point's composition and temperature."""
        trend = getattr(self._protocol.fit(self._record.results).model, "trend", None)
        found = trend.pressures(point) if isinstance(trend, SteppedTrend) else np.empty(0)
        low, high = self.candidates.levels.pressure[[0, -1]]
        is_distinct = np.diff(np.log(found), prepend=-np.inf) > _ONE_STEP
        return np.asarray(found[is_distinct & (found >= low) & (found <= high)])

    def predict(
        self, conditions: Conditions | None = None, *, confidence: float = 0.95, **choices: Any
    ) -> pd.DataFrame:
        """For each row, or each candidate: `<species>`, and `_low` and `_high` for that share of new simulations.

        `in_gap` marks conditions far from every candidate and result, where the model rests on its assumptions.
        The table's identifiers come first, as typed. `choices` say how to read it, as for `tell`.
        """
        return self._predicted(*self._labelled_points(conditions, **choices), confidence)

    def prediction(self, new: Conditions | None = None, confidence: float = 0.95, **choices: Any) -> pd.DataFrame:
        """`predict` as `prediction`, `low` and `high`, indexed by gas and then by row."""
        labels, points = self._labelled_points(new, **choices)
        posterior, in_gap = self.posterior(points)
        values = dict(
            zip(("prediction", "low", "high"), (posterior.uptake, *posterior.interval(confidence)), strict=True)
        )
        by_gas = {
            name: beside(labels, {column: each[:, gas] for column, each in values.items()} | {"in_gap": in_gap})
            for gas, name in enumerate(self.species)
        }
        return annotate(pd.concat(by_gas, names=["gas"]), units=dict.fromkeys(values, self.unit))

    def _predicted(self, labels: pd.DataFrame, points: Floats, confidence: float) -> pd.DataFrame:
        posterior, in_gap = self.posterior(points)
        columns = {
            f"{name}{suffix}": values[:, position]
            for position, name in enumerate(self.species)
            for suffix, values in zip(
                ("", "_low", "_high"), (posterior.uptake, *posterior.interval(confidence)), strict=True
            )
        }
        return annotate(beside(labels, columns | {"in_gap": in_gap}), units=dict.fromkeys(columns, self.unit))

    def prediction_table(
        self, conditions: Conditions | None = None, *, confidence: float = 0.95, **choices: Any
    ) -> pd.DataFrame:
        """`predict`, with the conditions of each row or each candidate."""
        if conditions is None:
            return self._predicted(self.candidates.table, self.candidates.points, confidence)
        sheet = self._open(conditions, **choices)
        return self._predicted(sheet.table, self.candidates.complete(sheet.points), confidence)

    def pair(self, of: str | None = None, over: str | None = None) -> tuple[int, int]:
        """The places of two gases. By default they are the first two that are not named."""
        if len(self.species) < 2:
            raise InputError("Selectivity needs two gases.")
        for gas in filter(None, (of, over)):
            require_choice(gas, self.species, "gas")
        if of and of == over:
            raise InputError("Selectivity is of one gas over another.")
        others = (gas for gas in self.species if gas not in (of, over))
        return self.species.index(of or next(others)), self.species.index(over or next(others))

    def selectivity_of(self, points: Floats, uptakes: Floats, pair: tuple[int, int] = (0, 1)) -> Floats:
        """(q₁/q₂)/(x₁/x₂), with the uptakes in moles. NaN where either gas is absent."""
        factors = [uptake_factor(self.unit, "mol/kg", self.species[gas], self.molar_masses) for gas in pair]
        first, second = (uptakes[:, pair] * factors * mole_fractions(points)[:, pair[::-1]]).T
        return np.asarray(first / np.where((first > 0) & (second > 0), second, np.nan))

    def selectivity(
        self,
        conditions: Conditions | None = None,
        *,
        of: str | None = None,
        over: str | None = None,
        confidence: float = 0.95,
        **choices: Any,
    ) -> pd.DataFrame:
        """The selectivity `of` one gas `over` another, in moles, with its interval: by default of the first two."""
        pair, (labels, points) = self.pair(of, over), self._labelled_points(conditions, **choices)
        posterior, in_gap = self.posterior(points)
        value = self.selectivity_of(points, posterior.uptake, pair)
        factor = posterior.ratio_interval_factor(pair, confidence)
        columns = {"selectivity": value, "low": value / factor, "high": value * factor, "in_gap": in_gap}
        return beside(labels, columns)

    def validate(self, results: TableSource, **choices: Any) -> pd.DataFrame:
        """MRE, R² and the coverage of the intervals against results, which the model does not learn from."""
        sheet = self._open(results, **choices)
        points, true = self.candidates.complete(sheet.points), sheet.one_series(self.unit).uptakes
        return pd.DataFrame(scoring.accuracy(self.posterior(points)[0], true), list(self.species))

    def _scores_at(self, size: int) -> dict[str, Floats]:
        results, candidates = self._record.results[:size], self.candidates
        return self._scores.get(
            results.to_bytes(),
            lambda: scoring.score(self._protocol.fit(results).posterior, candidates.points, candidates.truth.uptakes),
        )

    @property
    def scores(self) -> pd.DataFrame:
        """The latest fit's figures, a row a species. Only a replay has those that need the truth."""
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
        """`history` with progress: after `load`, or without `run`, it has every fit to make, or `most_fits`."""
        key = self._record.results.to_bytes(), tuple(self._record.sizes), most_fits
        return self._histories.get(key, lambda: self._log(scoring.FIGURES, progress, most_fits)).copy()

    @property
    def history(self) -> pd.DataFrame:
        """A row a fit: `n_points`, `data_requirement`, and `<figure>_<species>` for each figure of `scores`."""
        return self.compute_history()

    def training_table(self) -> pd.DataFrame:
        """The results in the layout of the training.csv of Mukherjee et al. (2023)."""
        return scoring.training_layout(self._record.results, self.species, self.unit)

    def mean_table(self, *, progress: Progress = silent) -> pd.DataFrame:
        """The history in the layout of their mean.csv."""
        log = self._log([*scoring.FIGURES, *scoring.LOG_ONLY], progress)
        return scoring.mean_layout(log, self.species, self.candidates.points)

    def export(self, folder: FilePath, *, progress: Progress = silent) -> None:
        """Write training.csv and mean.csv into a folder, replacing any that are there."""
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
        """A sentence for each repeated point whose results are too far apart to be scatter, and one if the results are
        far from what the pure isotherms imply."""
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
