"""A batch of suggested runs, with what the model behind it knows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_confidence, require_choice
from chemwidgets.common.files import FilePath, format_of, write_file
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource, annotate, as_table, to_csv, to_xlsx, units_of
from chemwidgets.common.threads import one_thread
from chemwidgets.doe.sequential import wording
from chemwidgets.doe.sequential.gaussian_process import Process
from chemwidgets.doe.sequential.objectives import Desirability, Objective
from chemwidgets.doe.sequential.problem.columns import FIGURES, find_column
from chemwidgets.doe.sequential.problem.pools import Listed
from chemwidgets.doe.sequential.problem.search import Search
from chemwidgets.doe.sequential.problem.sheets import extended
from chemwidgets.doe.space.factors import Settings

_FUTURES, _MOST_DRAWN = 1000, 160
_SENSITIVITY_POINTS = 256
_USUAL_MARGIN = 0.05  # of the range of the results, or of a desirability
_USUAL_RATIO = 0.2  # of the best result, on a logarithmic scale


@dataclass(frozen=True, eq=False, repr=False)
class Suggestion(Result):
    """The next runs to make, and what the model behind them knows. `suggest` returns one.

    Print it, or read its `table` and `verdict`. `save` writes the run sheet, and `report` a report.

    Attributes
    ----------
    response : str or list of str
        What is being improved, as it was named.
    options : mapping
        The keywords that `suggest` was called with.
    vetoes : list of mappings
        The settings that were ruled out.
    search, processes, objective
        The problem as it was read, the model of each response, and what is sought. They are for the package's own use.
    shortlist, positions, chosen : ndarray
        The untried runs that were weighed, their positions among all that could be made, and the positions of the
        batch among them. They too are for the package's own use.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> suggestion = doe.suggest(doe.example(), "yield", n=3)
    >>> len(suggestion.table), len(suggestion.run_sheet())
    (3, 21)
    """

    search: Search
    processes: tuple[Process, ...]
    objective: Objective
    shortlist: Floats  # the likeliest first
    positions: Integers
    chosen: Integers
    vetoes: Sequence[Settings]
    response: str | Sequence[str]
    options: Mapping[str, Any]

    plot = Plots(
        "chemwidgets.doe.sequential.plots",
        progress="search_progress",
        importance="factor_importance",
        map="search_maps",
        front="pareto_front",
        structure="level_structure",
    )
    _describe = "chemwidgets.doe.sequential.report:describe"

    @property
    def points(self) -> Floats:
        """The batch, as the model takes it.

        :meta private:
        """
        return self.shortlist[self.chosen]

    @property
    def settings(self) -> list[dict[str, float | str]]:
        """The settings of each suggested run, by factor, as `veto` takes them."""
        return [self.search.settings(point) for point in self.points]

    @property
    def candidate_rows(self) -> Integers:
        """The positions of the suggested runs in the table of candidates, if there is one."""
        pool = self.search.pool
        return pool.rows[self.positions[self.chosen]] if isinstance(pool, Listed) else self.chosen[:0]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The `table` without its figures and reasons."""
        pool, dimensions = self.search.pool, self.search.dimensions
        if isinstance(pool, Listed):
            hidden = {find_column(pool.table, response.name) for response in self.search.responses}
            shown = [at for at, name in enumerate(pool.table.columns.tolist()) if name not in hidden]
            return pool.table.iloc[self.candidate_rows, shown]
        first = (
            int(self.search.results.index.max()) + 1
            if len(self.search.results) and self.search.results.index.dtype.kind in "iu"
            else 0
        )
        columns = {each.name: each.natural(column) for each, column in zip(dimensions, self.points.T, strict=True)}
        runs = pd.DataFrame(columns, index=pd.RangeIndex(first, first + len(self.chosen)))
        return annotate(runs, units={each.name: each.unit for each in dimensions if each.unit})

    @cached_property
    def table(self) -> pd.DataFrame:
        """The runs to make, best first, with `prediction`, `low`, `high` and `reason`.

        Runs that come from candidates keep their index. The figures are in the response's unit, and are NaN before any
        result. With several responses they are the first one's, and each other has its own, such as `cost prediction`.
        """
        figures = self._figures(self.points, self.options["confidence"])
        return self._beside(self.runs, figures | {"reason": wording.reasons(self, figures)})

    @property
    def rounded_table(self) -> pd.DataFrame:
        """`table`, with each response's figures to three digits of its narrowest interval.

        :meta private:
        """
        table, decimals = self.table, dict[str, int]()
        for names in map(self._headings, range(len(self.processes))):
            if 0 < (width := (table[names[2]] - table[names[1]]).min()) < np.inf:
                decimals |= dict.fromkeys(names, 2 - math.floor(math.log10(width)))
        return table.round(decimals)

    def limits(self, points: Floats, index: int, confidence: float) -> Floats:
        """Rows of the prediction, and the low and high limits, of the response at this position.

        :meta private:
        """
        process, response = self.processes[index], self.search.responses[index]
        if not len(process.values):
            return np.full((3, len(points)), np.nan)
        with one_thread():
            return response.natural(process.limits(points, confidence))

    def _headings(self, index: int) -> list[str]:
        return [f"{self.search.responses[index].short_name} {name}" if index else name for name in FIGURES]

    def _figures(self, points: Floats, confidence: float) -> dict[str, Any]:
        limits = [self.limits(points, index, confidence) for index in range(len(self.processes))]
        figures = {
            name: row for at, own in enumerate(limits) for name, row in zip(self._headings(at), own, strict=True)
        }
        if isinstance(self.objective, Desirability) and self.search.has_signal:
            figures["desirability"] = self.objective.worth(np.column_stack([own[0] for own in limits]))
        return figures

    def predicted(self, figures: Mapping[str, Any] | pd.DataFrame) -> Floats:
        """The predictions among the figures of a table, with a column for each response.

        :meta private:
        """
        return np.column_stack([figures[self._headings(index)[0]] for index in range(len(self.processes))])

    def at_best(self, figures: Mapping[str, Any]) -> Floats:
        """Like `predicted`, the value within each interval that is nearest to the goal.

        :meta private:
        """
        ideals = [each.ideal for each in self.search.responses]
        limits = [[figures[name] for name in self._headings(index)[1:]] for index in range(len(ideals))]
        return np.column_stack([np.clip(ideal, *ends) for ideal, ends in zip(ideals, limits, strict=True)])

    def _beside(self, table: pd.DataFrame, figures: Mapping[str, Any]) -> pd.DataFrame:
        units = {
            name: each.unit for at, each in enumerate(self.search.responses) if each.unit for name in self._headings(at)
        }
        own = table.drop(columns=clashes) if (clashes := [name for name in figures if name in table.columns]) else table
        joined = pd.concat([own, pd.DataFrame(dict(figures), index=table.index)], axis=1)
        joined.attrs = {**table.attrs, "units": units_of(own) | units, "notes": ()}
        return joined

    def prediction(self, new: TableSource | Settings, confidence: float = 0.95) -> pd.DataFrame:
        """Predict the result of one run at each of some settings.

        Parameters
        ----------
        new : DataFrame, path or mapping
            A setting for every factor.
        confidence : float
            The share of results that the limits should hold.

        Returns
        -------
        DataFrame
            The same rows, with `prediction` (a median), `low` and `high` in the response's unit.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> suggestion = doe.suggest(doe.example(), "yield")
        >>> list(suggestion.prediction({"time": 40, "temp": 65, "catalyst": 3}))[-3:]
        ['prediction', 'low', 'high']
        """
        if isinstance(new, Mapping | pd.Series):
            new = pd.DataFrame({name: np.atleast_1d(value) for name, value in new.items()})
        table = as_table(new, ())
        points = self.search.encode(table)
        is_whole = ~np.isnan(points).any(axis=1)
        figures = pd.DataFrame(
            self._figures(points[is_whole], checked_confidence(confidence)), np.flatnonzero(is_whole)
        )
        return self._beside(
            table, {str(name): column.to_numpy() for name, column in figures.reindex(range(len(table))).items()}
        )

    def response_index(self, response: str | None) -> int:
        """The position of a response that has results; by default, of the first.

        :meta private:
        """
        names = [each.name for each in self.search.responses]
        require_choice(response or names[0], names, "response")
        if not len(self.processes[index := names.index(response or names[0])].values):
            raise InputError(
                f"There is no result for {names[index]!r} yet. Make the first batch, and enter its results."
            )
        return index

    @property
    def margin(self) -> float:
        """The gain that counts as beating the best, in the response's unit, or from 0 to 1 with several responses.

        Unless you set it, it is 5% of the range of the results, or up to 10% if they are noisy. For an amount that is
        minimised over decades it is a fifth of the best.
        """
        if self.options["margin"] is not None:
            return float(self.options["margin"])
        if len(self.processes) > 1 or not self.search.has_signal:
            return _USUAL_MARGIN
        response, results = self.search.responses[0], self.objective.outcomes
        if response.is_logarithmic:
            return float(f"{_USUAL_RATIO * results.min():.1g}")
        least = _USUAL_MARGIN * np.ptp(results)
        room = {"max": response.high - results.max(), "min": results.min() - response.low}.get(
            str(response.aim), np.inf
        )
        return float(f"{np.clip(min(self.scatter, room / 2), least, 2 * least):.1g}")

    @property
    def scatter(self) -> float:
        """How far a repeat of the best run might differ by noise alone: two sd of the first response, in its unit."""
        response, reach = self.search.responses[0], 2 * np.sqrt(self.processes[0].noise)
        best = response.modelled(response.best_so_far(response.measured)[-1])
        return float(np.ptp(response.natural(best + np.array([-reach, reach]))) / 2)

    @cached_property
    def _wins(self) -> Mask:
        """As [possible future, point], with the batch first: whether the point beats the best by the margin."""
        order = pd.unique(np.r_[self.chosen, np.arange(len(self.shortlist))])[: max(_MOST_DRAWN, len(self.chosen))]
        rng = np.random.default_rng(self.options["seed"])
        with one_thread():
            results = np.stack(
                [each.at(self.shortlist[order]).draws(_FUTURES, rng) for each in self.processes], axis=-1
            )
        return self.objective.beats(self.objective.natural(results), self.margin)

    def _chance_among(self, count: int) -> float:
        if not self.search.has_signal:
            return np.nan
        return float(self._wins[:, :count].any(axis=1).mean()) if count else 0.0

    @property
    def chance(self) -> float:
        """The chance, from 0 to 1, that one of the likeliest 160 untried runs would beat the best by the `margin`."""
        return self._chance_among(len(self.shortlist))

    @property
    def batch_chance(self) -> float:
        """The chance, from 0 to 1, that a run of this batch will beat the best by the `margin`."""
        return self._chance_among(len(self.chosen))

    @cached_property
    def best_run(self) -> int | None:
        """Its position among the runs that count.

        :meta private:
        """
        measured = np.flatnonzero(self.search.is_measured)
        if not all(len(process.values) for process in self.processes):
            return None
        is_whole = ~np.isnan(self.search.values[measured]).any(axis=1)
        worth = self.objective.worth(self.objective.outcomes)
        return int(measured[np.lexsort((-worth, ~is_whole))[0]])

    @property
    def best(self) -> pd.DataFrame:
        """The row of the best result, which is empty before there is one."""
        return self._rows_of([] if self.best_run is None else [self.best_run])

    def _rows_of(self, runs: Sequence[int] | Integers) -> pd.DataFrame:
        """Of the results, with what any word such as 'failed' counts as."""
        search = self.search
        counted = {each.name: each.values[runs] for each in search.responses if each.has_words}
        return search.results.iloc[search.rows[runs]].assign(**counted)

    @property
    def best_settings(self) -> dict[str, float | str]:
        """The settings of the best run by factor, or before any result those of a run that could be made."""
        search, run = self.search, self.best_run
        return search.settings(
            search.pool.sample(20, np.random.default_rng(0))[0] if run is None else search.points[run]
        )

    @property
    def front(self) -> pd.DataFrame:
        """The rows of the results that no other equals in every response and beats in one: the Pareto front."""
        runs = np.flatnonzero(self.search.is_measured)
        return self._rows_of([] if self.best_run is None else runs[self.objective.on_front])

    @property
    def results_so_far(self) -> pd.DataFrame:
        """The settings and responses of the runs that count, as they were read."""
        search = self.search
        columns = {d.label: d.natural(column) for d, column in zip(search.dimensions, search.points.T, strict=True)}
        columns |= {response.label: response.values for response in search.responses}
        return pd.DataFrame(columns, search.row_names.index(search.rows.tolist()))

    @cached_property
    def importance(self) -> pd.DataFrame:
        """For each response, the share of the variation in its predictions that each factor has a part in.

        The shares add up to 1. A factor whose levels have structures or descriptors also has a `trust in likeness`,
        from 0 to 1, which starts at 0.5.
        """
        dimensions, rng = self.search.dimensions, np.random.default_rng(0)
        points = self.search.pool.sample(_SENSITIVITY_POINTS, rng)
        varied = np.tile(points, (len(dimensions) + 1, 1, 1))
        for index in range(len(dimensions)):
            varied[index + 1, :, index] = np.roll(points[:, index], 1)
        shares: dict[str, Any] = {}
        for response, process in zip(self.search.responses, self.processes, strict=True):
            with one_thread():
                means = response.natural(process.screen(varied.reshape(-1, len(dimensions)))[0]).reshape(
                    len(varied), -1
                )
            totals = ((means[1:] - means[0]) ** 2).mean(axis=1) / 2  # Jansen's estimator of Sobol's total effects
            shares[response.name] = totals / totals.sum() if totals.sum() else np.full(len(totals), np.nan)
        trust = [self.processes[0].trust(at) if d.features is not None else np.nan for at, d in enumerate(dimensions)]
        names = pd.Index([dimension.name for dimension in dimensions], name="factor")
        return pd.DataFrame(shares | ({"trust in likeness": trust} if np.isfinite(trust).any() else {}), names)

    @cached_property
    def verdict(self) -> str:
        """The best result so far in words, and whether more runs are likely to beat it."""
        return wording.verdict(self)

    @cached_property
    def notes(self) -> list[str]:
        """What was assumed or left out, such as the bounds of a response and the runs that failed."""
        return [*self.search.reading.notes, *wording.notes(self)]

    @property
    def reading(self) -> pd.DataFrame:
        """The role that each column was given, and why."""
        return self.search.reading.frame()

    @property
    def caption(self) -> Caption:
        """The data and the responses, for the captions of figures.

        :meta private:
        """
        return self.search.caption

    def run_sheet(self, runs: pd.DataFrame | None = None) -> pd.DataFrame:
        """The results so far, and below them this batch with empty cells for its results.

        Parameters
        ----------
        runs : DataFrame, optional
            Runs to add in place of the batch: a column for each factor, and for any response that is known.

        Returns
        -------
        DataFrame
            Once it is filled in, it is the `results` of the next call.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> doe.suggest(None, "yield", factors={"temp": (20, 80)}, n=2).run_sheet()["yield"].isna().tolist()
        [True, True]
        """
        batch = self.runs.drop(columns=self.search.reading.columns("response"), errors="ignore")
        return extended(self.search, batch if runs is None else runs, with_factors=self.options["factors"] is not None)

    def save(self, path: FilePath) -> None:
        """Write the run sheet.

        Parameters
        ----------
        path : path
            Ending in .xlsx or .csv.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> doe.suggest(doe.example(), "yield").save("next.xlsx")
        """
        write = to_xlsx if format_of(path, ("xlsx", "csv"), "run sheet") == "xlsx" else to_csv
        write_file(path, write(self.run_sheet()))

    def _sections(self) -> list[Section]:
        heading = f"The next {len(self.chosen)} runs, for {self.objective.wish}"
        return [heading, self.verdict, *self.search.reading.summary(), *self.notes, self.table]
