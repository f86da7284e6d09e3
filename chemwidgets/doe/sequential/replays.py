"""A race on a table whose every result is known: suggestions against other ways to choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.acquisition import merit
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, require_choice, whole_number
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, annotate
from chemwidgets.doe.sequential.problem.columns import find_column
from chemwidgets.doe.sequential.problem.pools import Listed
from chemwidgets.doe.sequential.problem.responses import Response, read_response
from chemwidgets.doe.sequential.problem.search import Search, read_results
from chemwidgets.doe.sequential.suggesting import suggest
from chemwidgets.doe.space.factors import Settings

SUGGESTIONS, RANDOM, ONE_AT_A_TIME, YOURS = "Suggestions", "Random choice", "One factor at a time", "Your picks"
_TOP = 0.01
_MOST_RUNS, _STEPS_IN_A_SCAN = 500, 5


@dataclass(frozen=True, eq=False, repr=False)
class Race(Printable):
    """How the suggestions and simpler ways to choose fare on one table. `replay` returns one.

    Attributes
    ----------
    orders : mapping
        For each approach but random choice, the positions in the table of the rows that it chose.
    seed : int
        It set where each approach started.
    search, truth
        The table as it was read, and its results. They are for the package's own use.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> race = doe.replay(doe.example_screen(), "yield", runs=10)
    >>> race.until(5, picks=[0, 1]).curves.shape
    (5, 4)
    """

    search: Search  # with no results
    truth: Response  # for each point of the pool
    orders: Mapping[str, Integers]
    seed: int

    plot = Plots("chemwidgets.doe.sequential.plots", "race", structure="level_structure")

    @property
    def pool(self) -> Listed:
        """The rows that may be chosen.

        :meta private:
        """
        assert isinstance(self.search.pool, Listed)
        return self.search.pool

    @cached_property
    def _merits(self) -> Floats:
        """For each row of the table."""
        merits = np.full(len(self.pool.table), -np.inf)
        merits[self.pool.rows] = merit(self.truth.values[self.pool.rows], self.truth.aim)
        return merits

    @cached_property
    def _ranked(self) -> Floats:
        """The results, best first."""
        return self.truth.values[self.pool.rows[np.argsort(-self._merits[self.pool.rows])]]

    @cached_property
    def top(self) -> float:
        """The poorest result among the best 1% of the table."""
        return float(self._ranked[int(_TOP * (len(self._ranked) - 1))])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The best result so far, by the number of runs and the approach. For random choice it is the exact mean."""
        count = max(map(len, self.orders.values()))
        curves = {name: self.truth.best_so_far(self.truth.values[rows]) for name, rows in self.orders.items()}
        curves[RANDOM] = np.array(_mean_best(self._ranked, count))
        frame = pd.DataFrame({name: pd.Series(curve) for name, curve in curves.items()})
        return frame.set_axis(pd.RangeIndex(1, count + 1, name="runs"))

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each approach its best result, and the runs that it took to reach the best 1% of the table.

        That is NaN if it has not got there. For random choice it is the mean if it went on until it did.
        """
        is_top = self._merits >= merit(self.top, self.truth.aim)
        took = {
            name: np.argmax(is_top[rows]) + 1 if is_top[rows].any() else np.nan for name, rows in self.orders.items()
        }
        took[RANDOM] = (len(self.pool.rows) + 1) / (is_top.sum() + 1)
        columns = {"runs": self.curves.count(), "best": self.curves.ffill().iloc[-1], "runs to the top 1%": took}
        return annotate(pd.DataFrame(columns).rename_axis("approach"), units={"best": self.truth.unit})

    @property
    def verdict(self) -> str:
        """How far each approach has got, in words."""
        best, runs = self.table["best"].map(self.truth.quantity), self.table["runs"]
        yours = f" You have reached {best[YOURS]} in {runs[YOURS]}." if YOURS in self.orders else ""
        return (
            f"After {runs[SUGGESTIONS]} runs the suggestions have reached {best[SUGGESTIONS]}, one factor at a time "
            f"{best[ONE_AT_A_TIME]}, and random choice {best[RANDOM]} on average.{yours} "
            f"The best 1% of the table starts at {self.truth.quantity(self.top)}."
        )

    @property
    def caption(self) -> Caption:
        """The data and the seed, for the captions of figures.

        :meta private:
        """
        return self.search.caption.adding(f"A replay of {len(self.pool.rows):,} known results, with seed {self.seed}")

    def runs_of(self, approach: str = SUGGESTIONS) -> pd.DataFrame:
        """The rows of the table that an approach chose, in its order.

        Parameters
        ----------
        approach : str
            One of the `orders`.

        Returns
        -------
        DataFrame
            With every column of the table.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> race = doe.replay(doe.example_screen(), "yield", runs=5)
        >>> len(race.runs_of())
        5
        """
        require_choice(approach, self.orders, "approach")
        return self.pool.table.iloc[self.orders[approach]]

    def row_at(self, settings: Settings) -> int:
        """The position in the table of the row that is nearest to these settings, which name every factor.

        Parameters
        ----------
        settings : mapping
            In the factors' own units.

        Returns
        -------
        int
            Counted from 0, as `until` takes it.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> race = doe.replay(doe.example_screen(), "yield", runs=5)
        >>> race.row_at({"ligand": "PPh3", "base": "KOAc", "solvent": "toluene", "temp": 68})
        1
        """
        return _nearest(self.search, self.pool, self.search.encode(pd.DataFrame([dict(settings)]))[0])

    def until(self, runs: int, picks: Sequence[int] = ()) -> "Race":
        """The race after so many runs, with your own `picks` in it. They are positions in the table.

        Parameters
        ----------
        runs : int
            How many runs of each approach to keep.
        picks : sequence of int
            The rows that you chose, in order. `row_at` finds one from its settings.

        Returns
        -------
        Race
            A shorter copy.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> race = doe.replay(doe.example_screen(), "yield", runs=5)
        >>> race.until(2, [7]).table["runs"].tolist()
        [2, 2, 1, 2]
        """
        runs = whole_number(runs, "The number of runs", 1, _MOST_RUNS)
        if not np.isin(picks, self.pool.rows).all():
            raise InputError("Each of your picks must be a row of the table that has a result.")
        orders = {**self.orders, **({YOURS: np.array(picks, dtype=int)} if len(picks) else {})}
        return replace(self, orders={name: rows[:runs] for name, rows in orders.items()})

    def _sections(self) -> list[Section]:
        return [self.verdict, self.table]


def replay(
    table: TableSource,
    response: str,
    *,
    runs: int = 50,
    n: int = 5,
    seed: int = 0,
    progress: Progress = silent,
    **options: Any,
) -> Race:
    """Search a complete table as if its results were hidden, and race that against simpler ways to choose.

    Parameters
    ----------
    table : DataFrame or path
        A row for each run, with its result.
    response : str
        The column to improve.
    runs : int
        How many runs each approach may make.
    n : int
        The size of each batch of suggestions.
    seed : int
        Sets where each approach starts.
    progress : callable
        Called with the fraction done and a few words.
    **options
        As for `suggest`, such as `goal`, `structures` and `roles`.

    Returns
    -------
    Race
        Print it for the standings, or call its `plot`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> list(doe.replay(doe.example_screen(), "yield", runs=10).table.index)
    ['Suggestions', 'One factor at a time', 'Random choice']
    """
    runs, whole = whole_number(runs, "The number of runs", 1, _MOST_RUNS), read_results(table, [response])
    if (heading := find_column(whole, response)) is None:
        require_choice(response, whole.columns.tolist(), "column")
    step = suggest(whole.iloc[:0], response, candidates=whole, n=n, seed=seed, **options)
    search, sought = step.search, step.search.responses[0]
    bounds = None if options.get("bounds") is None else (sought.low, sought.high)
    truth, _ = read_response(
        whole, str(heading), sought.goal, bounds, options.get("words") or {}, np.ones(len(whole), bool)
    )
    if (gaps := np.isnan(truth.values)).all():
        raise InputError(f"A replay needs results, and {response!r} has none.")
    if gaps.any():
        return replay(whole[~gaps], response, runs=runs, n=n, seed=seed, progress=progress, **options)
    # The columns keep the roles that the whole table gave them.
    roles = {name: search.reading.role(name) for name in search.reading.columns("factor", "qualitative factor")}
    options["roles"] = roles | dict(options.get("roles") or {})
    rows = step.candidate_rows
    while len(step.chosen) and len(rows) < runs:
        progress(len(rows) / runs, "Replaying the search")
        step = suggest(whole.iloc[rows], response, candidates=whole, n=n, seed=seed, **options)
        rows = np.r_[rows, step.candidate_rows]
    rows = rows[:runs]
    scanned = _one_at_a_time(search, merit(truth.values, truth.aim), len(rows), np.random.default_rng(seed))
    return Race(search, truth, {SUGGESTIONS: rows, ONE_AT_A_TIME: scanned}, seed)


def _mean_best(ranked: Floats, runs: int) -> list[float]:
    """The mean of the best of 1, 2, … results that are drawn at random. `ranked` has them all, best first."""
    size, means = len(ranked), []
    none_better = np.ones(size + 1)  # than each rank
    for drawn in range(min(runs, size)):
        none_better *= np.maximum(size - drawn - np.arange(size + 1), 0) / (size - drawn)
        means.append(float(-np.diff(none_better) @ ranked))
    return means


def _nearest(search: Search, pool: Listed, point: Floats) -> int:
    columns = zip(search.dimensions, pool.points.T, point, strict=True)
    gaps = (
        column != value if each.levels else each.scaled(column) - each.scaled(value) for each, column, value in columns
    )
    return int(pool.rows[np.argmin(sum(np.square(gap, dtype=float) for gap in gaps))])


def _one_at_a_time(search: Search, merits: Floats, runs: int, rng: np.random.Generator) -> Integers:
    """From a random row, scan each factor in turn and keep its best setting. Once that gains nothing, start afresh."""
    pool = search.pool
    assert isinstance(pool, Listed)
    made: dict[int, None] = {}
    while len(made) < runs:
        best, last = int(rng.choice(np.setdiff1d(pool.rows, list(made)))), None
        made[best] = None
        while best != last and len(made) < runs:
            last = best
            for index in rng.permutation(len(search.dimensions)):
                values = np.unique(pool.points[:, index])
                if not search.dimensions[index].levels:
                    values = np.unique(np.quantile(values, np.linspace(0, 1, _STEPS_IN_A_SCAN), method="nearest"))
                scan = search.varied(
                    pool.points[np.searchsorted(pool.rows, best)], {index: rng.permutation(values)[:runs]}
                )
                rows = [_nearest(search, pool, point) for point in np.nan_to_num(scan)]
                made |= dict.fromkeys(rows)
                best = max([best, *rows], key=merits.__getitem__)
    return np.array(list(made)[:runs])
