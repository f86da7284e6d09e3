"""The vocabulary of a table of runs. The layout of the values decides a role; a name that disagrees raises a doubt."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from chemwidgets.common.reading import NOT_USED, Vocabulary
from chemwidgets.common.reading import Clue as AnyClue
from chemwidgets.doe.columns.arrangement import Arrangement, RunColumn
from chemwidgets.doe.columns.outcomes import is_pass_fail, is_tally

Role = Literal[
    "factor",
    "qualitative factor",
    "response",
    "block",
    "whole plot",
    "covariate",
    "trials",
    "run order",
    "label",
    "not used",
]
ROLES: tuple[Role, ...] = get_args(Role)
FACTOR_ROLES: tuple[Role, ...] = ("factor", "qualitative factor")
DESIGN_ROLES: tuple[Role, ...] = (*FACTOR_ROLES, "block", "whole plot", "covariate")
SINGLE_ROLES = {"whole plot": "roles", "trials": "roles", "run order": "roles"}

MEASURED = r"\b(?:yield|conversion|selectivity|purity|ee|recovery|response|result|efficiency|impurity|profit|y\d?)\b"
_DIALLED = r"\b(?:temp|temperature|time|pressure|conc|concentration|ph|speed|loading|eq|equiv|flow|dose|ratio|x\d+)\b"
# A symbol, a quantity, or a plural such as "coats", which counts things.
_AMOUNT = (
    r"^[^\W\d] ?\d*$|[^isua]s$|\b(?:amount|mass|weight|volume|length|thickness|depth|height|width|distance|size|rate"
    r"|power|force|voltage|current|density|content|load|duration|age|count|number of|level|factor)\b"
)
_ORDER = r"^(?:run |random(?:i[sz]ed)? )?(?:order|sequence)$"
_NUMBERED_FACTOR = r"^x ?\d+$"
_LABEL = r"^(?:run|exp|expt|experiment|trial|sample|entry|test|index|label|std|std order|standard order)$"
_BLOCK = r"^(?:blocks?|blk|day)(?: (?:#|no|nr|id|number))?$"
_GROUP = (
    r"(?:\b(?:block|week|session|shift|batch|lot|operator|analyst|subject|machine|reactor|instrument|plate|plot|site"
    r"|lab|group|supplier|vendor|rat|mouse|animal|litter|cage|patient|person|panell?ist|judge|field|tray|row|column"
    r"|taster|assessor|rater|technician|chemist|student|participant|volunteer|driver|wafer|rack|team)"
    r"|run)(?: (?:#|no|nr|id|number))?$"
)
_TRIALS = (
    r"^(?:n|total|out of|size|sample size|(?:(?:n|no|number|total)(?: of)? )?(?:trials|tested|attempts|inspected))$"
)
_VERDICT = r"\b(?:pass|passed|fail|failed|success|outcome|ok|works|worked)\b"
_REPEAT = r"^(?:reps?|replicates?|replication|repeat|repetition)(?: (?:#|no|nr|id|number))?$|\bdate\b"
_ASIDE = (
    r"\b(?:std|stdev|sd|sem|rsd|errors?|uncertainty|deviation|variance|notes?|comments?|remarks?|date|replicates?"
    r"|number of (?:devices|samples|measurements|repeats)|(?:pt|point) type|center pt)\b|^n$"
)

# The grounds on which a role is only provisional, and is asked about.
TWO_SPELLINGS = "it has one number typed in two ways, which may be two names"
GROUPS = "its values may only number groups of runs, such as days or batches"
PLOTS = "a factor is constant within each of its groups, as in the whole plots of a split-plot"
TRIALS = "it is never below the response, which may count successes out of it"
UNPLANNED = "the run sheet did not plan it, but it seems to move the response"
_ODD_NAME = "its values could be settings, but it is not named as one"
_ODD_VALUES = "it is named as a setting, but its values do not repeat as settings do"
_IRREGULAR = "its values repeat, but it is not laid out like the factors"
_ACTS = "its values do not repeat, but it behaves more like a setting than a result"
_FOLLOWS = "it follows from the other columns or stands among the results, as a measurement would"
_IDLE = "it does not move the response, so it may be an idle setting or a second result"
_STRAYS = "it is not laid out like the factors and has no clear effect, so it may be a rounded result"
FEW_REPEATS = "only some of its values repeat, so they may be levels or labels"
DOUBTS = (
    TWO_SPELLINGS,
    GROUPS,
    PLOTS,
    TRIALS,
    UNPLANNED,
    FEW_REPEATS,
    _ODD_NAME,
    _ODD_VALUES,
    _IRREGULAR,
    _ACTS,
    _FOLLOWS,
    _IDLE,
    _STRAYS,
)

_MOST_COUNTED = 6  # a setting such as the number of coats may run from 1 to this
_FEWEST_CODED = 3  # so many columns of 1, 2 and 3 are a design in coded levels, as in Taguchi's arrays

Test = Callable[[RunColumn], object]


@dataclass(frozen=True)
class Clue(AnyClue):
    holds: Callable[[Any], object] | None = None  # it is given a RunColumn


def is_label(column: RunColumn) -> bool:
    return column.named_as_identifier or (_named(column, _LABEL) and not column.unit)


def _named(column: RunColumn, *patterns: str) -> bool:
    return any(re.search(pattern, column.words) for pattern in patterns)


def _is_odd(column: RunColumn) -> bool:
    """Whether its name says that it is no setting."""
    return _named(column, MEASURED, _ASIDE, _ORDER) or is_label(column)


def _counts_runs(column: RunColumn) -> bool:
    consecutive = column.is_whole and column.is_unique and column.count > 1 and np.ptp(column.values) < column.count
    return column.numbers_rows or bool(consecutive and (is_label(column) or _named(column, _ORDER)))


def arrange(columns: Mapping[str, RunColumn], stated: Mapping[str, str]) -> Arrangement:
    """The columns that could be factors without costing many runs, beside the stated responses or the likeliest."""
    free = [c for c in columns.values() if c.name not in stated and c.distinct > 1 and not _counts_runs(c)]
    responses = [c for c in columns.values() if stated.get(c.name) == "response"] or _likely_results(free)[-1:]
    measured = np.flatnonzero(np.any([response.codes >= 0 for response in responses], axis=0))
    candidates = {
        column
        for column in free
        if column not in responses
        and column.name not in column.table.attrs.get("partial_columns", ())
        and (column.codes[measured] < 0).sum() <= 0.2 * len(measured)
    }
    return Arrangement(
        [c for c in columns.values() if c in candidates or stated.get(c.name) in DESIGN_ROLES], responses
    )


def _likely_results(columns: list[RunColumn]) -> list[RunColumn]:
    crossed = Arrangement(columns, []).crossed
    numeric = [c for c in columns if c.is_numeric and c not in crossed and (_named(c, MEASURED) or not _is_odd(c))]
    varied = [c for c in numeric if not c.recurs]
    two_valued = [c for c in columns if c.distinct == 2 and c not in crossed]
    return (
        [c for c in varied if _named(c, MEASURED)]
        or [c for c in columns if is_pass_fail(c) or (is_tally(c) and c not in crossed)]
        or [c for c in varied if not _named(c, _DIALLED, _TRIALS)]
        or [c for c in two_valued if _named(c, MEASURED, _VERDICT)]
        or [c for c in numeric if _named(c, MEASURED)]
        or varied
        or [c for c in numeric[-1:] if all(c.distinct > other.distinct for other in numeric[:-1])]
        or [c for c in columns[-1:] if c in two_valued]
    )


def _factor(why: str, holds: Test, named: str = "") -> Iterator[Clue]:
    yield Clue("factor", why, named, lambda c: c.is_numeric and holds(c))
    yield Clue("qualitative factor", why, named, holds)


def _as_named(why: str, holds: Test) -> Iterator[Clue]:
    """For the columns whose names say that they are no settings."""
    yield Clue(NOT_USED, why, _ASIDE, holds)
    yield Clue("response", why, MEASURED, lambda c: c.is_numeric and holds(c))
    yield Clue("label", why, holds=lambda c: is_label(c) and holds(c))
    yield Clue(NOT_USED, why, holds=lambda c: _is_odd(c) and holds(c))


@dataclass(frozen=True)
class Guesser:
    """The clues for one table, whose `columns` have no role yet."""

    columns: list[RunColumn]
    runs: Arrangement

    @cached_property
    def _settings(self) -> list[RunColumn]:
        """The recurring columns whose names do not say that they are something else."""
        return [c for c in self.runs.recurring if not (_is_odd(c) or _named(c, _BLOCK, _REPEAT))]

    def vocabulary(self) -> Vocabulary:
        clues = (*self._plain(), *self._groups(), *self._recurring(), *self._continuous())
        return Vocabulary(ROLES, [self._once(c) if c.role in SINGLE_ROLES else c for c in clues], SINGLE_ROLES)

    def _once(self, clue: Clue) -> Clue:
        """Of several that fit, the first has the role, and later clues deal with the others."""
        first = next(filter(clue.fits, self.columns), None)
        return replace(clue, holds=lambda column: column is first)

    def _plain(self) -> Iterator[Clue]:
        runs = self.runs

        def is_sparse(column: RunColumn) -> bool:
            return column not in runs.candidates

        def is_sparse_result(column: RunColumn) -> bool:
            unlike = column.recurs or _is_odd(column) or _named(column, _DIALLED)
            return is_sparse(column) and column.is_numeric and (_named(column, MEASURED) or not unlike)

        yield Clue("response", "it is the likeliest result, by its name and values", holds=runs.responses.__contains__)
        yield Clue(
            "response", "it is empty, as if not yet measured", holds=lambda c: not (c.count or _named(c, _ASIDE))
        )
        yield Clue("qualitative factor", "its values are names, as typed", _GROUP, RunColumn.has_two_spellings)
        yield Clue("qualitative factor", TWO_SPELLINGS, holds=self._may_be_names)
        yield Clue("trials", TRIALS, _TRIALS, self._bounds_response)
        yield Clue("response", "its values are verdicts", holds=is_pass_fail)
        yield Clue(NOT_USED, "it is the same in every run", holds=lambda c: c.distinct < 2)
        yield Clue("run order", "it is named so, and numbers the runs", _ORDER, self._orders_runs)
        yield Clue(
            "factor", "nothing else varies", holds=lambda c: not runs.candidates and c.numbers_rows and not _is_odd(c)
        )
        yield Clue("label", _ODD_VALUES, _DIALLED, _counts_runs)
        yield Clue("label", "it numbers the runs", holds=_counts_runs)
        yield Clue("response", "it has gaps, as a result may", holds=is_sparse_result)
        yield Clue("label", "it is named as an identifier", holds=lambda c: is_sparse(c) and is_label(c))
        yield Clue(NOT_USED, "many runs have no value for it", holds=is_sparse)

    def overlooked(self, column: RunColumn) -> tuple[Role, str] | None:
        """What a column that was not named may be, where leaving it out would change the finding, and why."""
        if _named(column, _TRIALS) and self._bounds_response(column):
            return "trials", TRIALS
        if self._marks_plots(column):
            return "whole plot", PLOTS
        named = is_label(column) or _named(column, _GROUP, _BLOCK)
        groups = column.recurs and column.distinct > 2 and (named or (column.is_serial and column.distinct > 4))
        if groups and not (column.unit or _named(column, _DIALLED, MEASURED)):
            runs = Arrangement([*self.runs.candidates, column], self.runs.responses)
            if not runs.restates_design(column) and runs.moves_response(column, clearly=True):
                return "block", GROUPS
        return None

    def _bounds_response(self, column: RunColumn) -> bool:
        counts = [y for y in self.runs.responses if y.is_whole and y.count and y.values.min() >= 0]
        if not (counts and column.is_whole and column.count and column.values.min() >= 1):
            return False
        return not (counts[0].cells > column.cells).any()

    def _marks_plots(self, column: RunColumn) -> bool:
        named = is_label(column) or _named(column, _GROUP, _BLOCK)
        names = not column.is_numeric or column.is_serial or (column.is_whole and (named or column.distinct > 3))
        if not (names and column.recurs and column.distinct > 2) or column.unit or _named(column, MEASURED):
            return False
        settings = self._settings
        unused = [c for c in self.columns if not (c in settings or _is_odd(c) or _named(c, _GROUP, _BLOCK, _REPEAT))]
        return (named or not _named(column, _DIALLED)) and self.runs.holds_constant(column, settings, unused)

    def _may_be_names(self, column: RunColumn) -> bool:
        return column.has_two_spellings() and (column in self.runs.crossed or not _is_odd(column))

    def _orders_runs(self, column: RunColumn) -> bool:
        return column.is_whole and column.distinct == column.count and not self.runs.acts_as_setting(column)

    def _groups(self) -> Iterator[Clue]:
        runs = self.runs

        def marks(column: RunColumn) -> bool:
            return column.recurs and (column.is_numbered or not column.is_numeric)

        yield Clue("whole plot", PLOTS, holds=self._marks_plots)
        # Days that are numbered may be blocks, or the age of a sample.
        yield Clue("block", "it is named so", _BLOCK, lambda c: marks(c) and not (c.is_numeric and c.words == "day"))
        yield Clue("block", GROUPS, _BLOCK, lambda c: c.recurs)
        yield Clue(NOT_USED, GROUPS, _REPEAT, lambda c: marks(c) and runs.moves_response(c))
        yield Clue(NOT_USED, "it marks repeats, and does not move the response", _REPEAT, marks)
        yield Clue("qualitative factor", GROUPS, holds=self._numbers_groups)
        yield Clue(
            "qualitative factor",
            "it numbers two groups",
            _GROUP,
            lambda c: c in runs.crossed and marks(c) and c.is_numeric,
        )

    def _numbers_groups(self, column: RunColumn) -> bool:
        if column.unit or not (column.is_numeric and column.recurs) or _named(column, _DIALLED):
            return False
        if column.has_centre_points and not column.is_serial:
            return False
        if is_label(column) or _named(column, _GROUP):
            repeats = [other for other in self.runs.crossed if _named(other, _REPEAT)]
            return column.distinct > 2 and not (is_label(column) and self.runs.restates_design(column, repeats))
        if column.distinct < 3 or not column.is_whole or _named(column, MEASURED, _ASIDE):
            return False
        if column.distinct == 3:
            return self._may_number_three(column) and self.runs.bends(column)
        if column.is_serial:
            return column.distinct > _MOST_COUNTED or not self.runs.acts_as_slope(column)
        return column in self.runs.crossed and not column.is_stepped and self.runs.acts_as_groups(column)

    def _may_number_three(self, column: RunColumn) -> bool:
        """Whether it holds 1, 2 and 3, and neither its name nor the design shows those to be amounts."""
        amount = _named(column, _DIALLED, _AMOUNT) and not re.search(_GROUP, re.sub("(?<=ch)es$|s$", "", column.words))
        if amount or not (column.distinct == 3 and column.is_numbered):
            return False
        coded = sum(other.distinct == 3 and other.is_numbered for other in self._settings if not _named(other, _GROUP))
        return coded < _FEWEST_CODED and not self.runs.has_planned_middle(column)

    def _recurring(self) -> Iterator[Clue]:
        runs = self.runs
        yield Clue("factor", _STRAYS, holds=lambda c: c.recurs and not _is_odd(c) and self._strays(c))
        yield Clue(
            "factor",
            "its three numbers may name groups, but a straight line fits them as well",
            holds=lambda c: c in runs.crossed and self._may_number_three(c),
        )
        yield from _factor("it is balanced, and crossed with any other factors", runs.crossed.__contains__)
        yield from _as_named(_ODD_NAME, self._may_be_set)
        yield from _as_named("its name says so, and it is not laid out like a factor", lambda c: c.recurs)
        yield Clue("factor", "it is a share of a mixture", holds=runs.blend.__contains__)
        yield from _factor(_IRREGULAR, self._may_be_measured)
        yield from _factor("its values repeat, as settings do", lambda c: c.recurs)

    def _strays(self, column: RunColumn) -> bool:
        """As a measurement does that was rounded until its values repeat."""
        if not (column.is_numeric and column.distinct > 2 and column.has_neighbours):
            return False
        return self.runs.strays(column, self._settings) and column not in self.runs.blend

    def _may_be_set(self, column: RunColumn) -> bool:
        runs = self.runs
        few = column.recurs and 3 * column.distinct <= column.count and not runs.restates_design(column)
        return runs.is_nearly_crossed(column) or column in runs.blend or (few and runs.moves_response(column))

    def _may_be_measured(self, column: RunColumn) -> bool:
        runs = self.runs
        irregular = runs.breaks_design if column.is_numeric and not _named(column, _DIALLED) else runs.follows_design
        return column.recurs and (runs.stands_among_results(column) or irregular(column))

    def _continuous(self) -> Iterator[Clue]:
        runs = self.runs
        among_results, acts = runs.stands_among_results, runs.acts_as_setting
        yield Clue(NOT_USED, "it holds remarks", _ASIDE, lambda c: not c.is_numeric)
        yield Clue(
            "label", FEW_REPEATS, holds=lambda c: not (c.is_numeric or _is_odd(c)) and c.distinct < 0.8 * c.count
        )
        yield Clue("label", "its text seldom repeats", holds=lambda c: not c.is_numeric)
        designed = any((c in runs.crossed or not _is_odd(c)) and not self._strays(c) for c in runs.recurring)

        def may_be_set(column: RunColumn) -> bool:
            return acts(column) or not (designed or column in runs.dependent or (is_label(column) and column.is_whole))

        yield from _as_named(_ODD_NAME, may_be_set)
        yield from _as_named("its name says so, and its values seldom repeat", lambda c: True)
        if not designed:
            yield Clue("response", _FOLLOWS, holds=lambda c: c in runs.dependent or among_results(c))
            yield Clue("factor", _IDLE, holds=lambda c: not _named(c, _NUMBERED_FACTOR) and runs.is_idle(c))
            yield Clue("factor", "no setting repeats, and nothing marks it as measured")
        yield Clue(
            "factor",
            "it is named as a setting, and moves the response",
            _DIALLED,
            lambda c: acts(c) and not among_results(c),
        )
        yield Clue("factor", "it is named as a setting, and some values repeat", _DIALLED, self._was_stepped)
        yield Clue("factor", _ODD_VALUES, _DIALLED, lambda c: " " not in c.words or not among_results(c))
        yield Clue("response", _ACTS, holds=lambda c: acts(c) or (c in runs.unmoved and not among_results(c)))
        yield Clue("response", "its values seldom repeat, while the factors' do")

    def _was_stepped(self, column: RunColumn) -> bool:
        """As when one setting is changed at a time: most runs share a value, and the others have their own."""
        runs = self.runs
        shared = 2 * column.tally.max() >= column.count
        return shared and column in runs.unexplained and not runs.stands_among_results(column)
