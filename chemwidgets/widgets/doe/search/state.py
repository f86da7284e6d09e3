"""The inputs of a search, and what follows from them and from the runs under Data."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import pandas as pd
from pydantic import Field

from chemwidgets import doe
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import Reading
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.widgets.doe.forms import factors_from, lines_of
from chemwidgets.widgets.kit import VIEW, State, background, derived

if TYPE_CHECKING:
    from chemwidgets.widgets.doe.state import DoEState

Source = Literal["runs", "plan", "candidates"]

RACE_RUNS = 50


class SearchState(State):
    """A base of `DoEState`. The results of a search are the workbench's table."""

    search_among: Source = "runs"
    candidates: SavedTable | None = None
    candidate_roles: Mapping[str, str] = {}
    level_tables: tuple[SavedTable, ...] = ()  # structures and descriptors
    batch_size: Annotated[int, Field(ge=1, le=doe.MAX_BATCH)] = 5
    search_seed: Annotated[int, Field(ge=0)] = 0
    search_goals: Mapping[str, doe.Goal | None] = {}  # by response; None for no goal
    search_bounds: Mapping[str, tuple[float | None, float | None]] = {}
    search_constraints: str = ""  # one a line
    pareto: bool = False
    margin: Annotated[float, Field(ge=0)] | None = None
    words: Mapping[str, doe.Meaning] = {}  # what those among the results mean
    vetoes: tuple[Mapping[str, float | str], ...] = ()
    held: Mapping[str, float | str] = {}
    picks: tuple[Annotated[int, Field(ge=0)], ...] = ()  # in the race, as positions in its table

    own_run: Annotated[Mapping[str, float | str], VIEW] = {}
    typed_rows: Annotated[tuple[int, ...], VIEW] = ()  # of the batch that was added to be typed in
    race_runs: Annotated[int, Field(ge=1, le=RACE_RUNS), VIEW] = 5
    search_axes: Annotated[Mapping[str, str], VIEW] = {}  # for "x" and "y" of the map, and its "response"
    search_slice: Annotated[Mapping[str, float | str], VIEW] = {}

    @property
    def _bench(self) -> "DoEState":
        return cast("DoEState", self)

    @derived
    def _offered_columns(self) -> list[str]:
        assert self.candidates is not None
        reading = doe.candidate_reading(self.candidates, roles=self.candidate_roles)
        return reading.columns("factor", "qualitative factor", "descriptor", "label")

    @derived
    def search_responses(self) -> list[str]:
        """The columns that could be improved, the likeliest first. A few runs say little of that, unlike candidates."""
        table, roles = self._bench.table, self._bench.column_roles
        names = [name for name, role in roles.items() if role == "response"]
        if self.candidates is not None and self.search_among == "candidates":
            filled = table.select_dtypes("number").dropna(axis=1, how="all")
            numeric = [name for name in filled.columns if roles[name] not in ("label", "run order")]
            names = [name for name in dict.fromkeys([*names, *numeric]) if name not in self._offered_columns]
        first = doe.likely_response(dict.fromkeys(names, "response"))
        return sorted(names, key=lambda name: name != first)

    @derived
    def sought(self) -> dict[str, doe.Goal]:
        """The goals chosen. Unasked, only the likeliest response has one."""
        names = self.search_responses
        if not names:
            raise InputError("No column of the runs is a response. In Data, give one that role, or start a new search.")
        usual = {names[0]: doe.Goal("min" if doe.is_unwanted(names[0]) else "max")}
        goals = {name: goal for name in names if (goal := self.search_goals.get(name, usual.get(name)))}
        if not goals:
            raise InputError("Give at least one response a goal.")
        return goals

    @derived
    def candidate_reading(self) -> Reading | None:
        if self.candidates is None:
            return None
        return doe.candidate_reading(self.candidates, self._bench.table, self.search_responses, self.candidate_roles)

    def _space_options(self) -> dict[str, Any]:
        bench, constraints = self._bench, lines_of(self.search_constraints)
        options: dict[str, Any]
        if self.search_among == "candidates":
            if self.candidates is None:
                raise InputError("Upload a table of candidates: a row for each run that you could make.")
            options = {"candidates": self.candidates, "roles": dict(self.candidate_roles) or None}
        elif self.search_among == "plan" or bench.lab:
            factors = factors_from(bench.plan_factors)
            mixture = [factor.name for factor in factors if factor.name in bench.plan.mixture]
            options = {"factors": factors} | ({"mixture": mixture, "total": bench.plan.total} if mixture else {})
            constraints += lines_of(bench.plan.constraints)
        else:
            options = {"roles": self._settled_roles()}
        return options | {"constraints": tuple(constraints)}

    def _settled_roles(self) -> dict[str, doe.Role]:
        """Every column's, or while one is in doubt those that were stated, so that the search asks what it must."""
        try:
            return dict(self._bench.study_options["roles"])
        except NeedsChoice:
            return {name: role for name, role in self._bench.roles.items() if name in self._bench.table.columns}

    def _shared_options(self) -> dict[str, Any]:
        return {
            "n": self.batch_size,
            "structures": list(self.level_tables) or None,
            "words": dict(self.words) or None,
            "seed": self.search_seed,
        }

    @background
    def suggestion(self) -> Callable[[Progress], doe.Suggestion]:
        table, goals = self._bench.table, self.sought
        options = self._space_options() | self._shared_options()
        options |= {
            "goal": {name: _brief(goal) for name, goal in goals.items()},
            "bounds": {name: bounds for name, bounds in self.search_bounds.items() if name in goals} or None,
            "pareto": self.pareto and len(goals) > 1,
            "margin": self.margin,
            "fixed": dict(self.held) or None,
            "veto": self.vetoes,
            "exclude": tuple(row for row in self._bench.excluded if row < len(table)),
        }

        def work(progress: Progress) -> doe.Suggestion:
            suggestion = doe.suggest(table, list(goals), progress=progress, **options)
            for slow in ("table", "verdict", "importance"):  # so that the views find them ready
                getattr(suggestion, slow)
            return suggestion

        return work

    @derived
    def awaited(self) -> int:
        """How many runs of the batch that is being typed in have no result yet."""
        search = self.suggestion.search
        return len(set(search.rows[~search.is_measured]) & set(self.typed_rows))

    @derived
    def run_sheet(self) -> pd.DataFrame:
        """While a batch is being typed in, that is the one to take to the bench, and no other joins it unasked."""
        return self.suggestion.run_sheet(self.suggestion.runs[:0] if self.awaited else None)

    @derived
    def known_candidates(self) -> pd.DataFrame | None:
        """The candidates, if they hold every result that is sought."""
        table = self.candidates
        if table is None or self.search_among != "candidates":
            return None
        return table if all(name in table.columns and table[name].notna().all() for name in self.sought) else None

    @derived
    def race_table(self) -> pd.DataFrame | None:
        """A table with enough results to replay."""
        known, table = self.known_candidates, self._bench.table
        if known is None and (len(table) <= RACE_RUNS or table[next(iter(self.sought))].count() <= RACE_RUNS):
            return None
        return table if known is None else known

    @derived
    def race_options(self) -> dict[str, Any]:
        """The arguments of `doe.replay` after its table."""
        name, goal = next(iter(self.sought.items()))
        roles = dict(self.candidate_roles)
        if self.known_candidates is None:
            aside = self._bench.columns_with("response", "run order", "block", "whole plot", "covariate")
            stated = {name: role for name, role in self._bench.roles.items() if role in (*doe.FACTOR_ROLES, "not used")}
            roles = {**dict.fromkeys(aside, "not used"), **stated}
        options = {"goal": _brief(goal), "bounds": self.search_bounds.get(name), "roles": roles or None}
        return {"response": name, "runs": RACE_RUNS} | options | self._shared_options()

    @background
    def whole_race(self) -> Callable[[Progress], doe.Race]:
        table, options = self.race_table, self.race_options
        if table is None:
            raise InputError(f"A race needs a table with more than {RACE_RUNS} results.")
        return lambda progress: doe.replay(table, progress=progress, **options)

    @derived
    def race(self) -> doe.Race:
        """As far as it has been stepped."""
        race = self.whole_race
        return race.until(max(self.race_runs, len(self.picks)), [row for row in self.picks if row in race.pool.rows])


def _brief(goal: doe.Goal) -> doe.Goal | str:
    return goal.goal if goal == doe.Goal(goal.goal) else goal
