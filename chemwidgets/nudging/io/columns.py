"""What a trial's columns are: the clues to each role."""

import math
import re
from collections.abc import Collection, Mapping
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError
from chemwidgets.common.reading import NOT_USED, Clue, Column, Reading, RowNames, Vocabulary, read_columns
from chemwidgets.nudging.io.assignment import Split

OUTCOME, TREATMENT, CLUSTER, BLOCK = "outcome", "treatment", "cluster", "block"
FEATURE, CATEGORY, IDENTIFIER, TAKE_UP = "feature", "category", "identifier", "take-up"
OTHER_OUTCOME = "other outcome"
ROLES = (OUTCOME, TREATMENT, FEATURE, CATEGORY, CLUSTER, BLOCK, IDENTIFIER, TAKE_UP, OTHER_OUTCOME)
ROLE_KEYWORDS = {OUTCOME: "outcome", TREATMENT: "treatment", CLUSTER: "cluster", BLOCK: "blocks"}

MOST_ARMS = 200
MOST_DEFAULT_LEVELS = 30
IN_ORDER = "it holds many whole numbers, in order"
NAMED = "its name marks an identifier, and it has many values"
FIXES = "the treatment is constant within it"

_ROWS_TO_GUESS_FROM = 20_000
_TIES_EXPECTED = 9  # so that a measurement has none once in 8,000 times
_QUANTITY = re.compile(r"\b(age|income|salary|wages?|earnings|spend\w*|balance|amount|price|cost|score|population)\b")
_TAKING_UP = re.compile(
    r"\b(open|click|attend|compli(e|an)|redeem|receiv|view|uptake|particip(ated|ation)|adhere|download|install"
    r"|(takeup|took|taken|take up|contacted|reached|read|used|watched|saw|seen|accepted|activated|adopted|claimed"
    r"|delivered|engaged|enrolled|exposed|joined|opted|signed ?up|showed|tookup)\b)"
)
_GROUPING = re.compile(r"\b(blocks?|strat\w+|site|state|region|district|county|city|wave|cohort|batch|cent(re|er))\b")
_SURVEY_RECORD = (
    r"^((start|end|recorded) date|status|ip ?address|progress|duration|finished|location l\w+|distribution channel)$"
)
_ARM_WORDS = {"control", "ctrl", "placebo", "holdout", "untreated", "treated", "treatment", "nudge", "intervention"}
_TREATMENT = r"^(treat(ed|ment)?|nudged?|intervention|arm|condition)$"
_NOT_EARLIER = r"^(?!.*\b(pre|prior|previous|past|baseline|before)\b).*"
_MEASURED_LATER = r"(^post (?!code|office|town|grad|doc)|\b(post|after)$|\b(posttest|follow ?up|endline)\b)"


class TrialColumn(Column):
    """Sorting a million identifiers into levels would take longer than all the rest, so a sample may settle it."""

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        rows = len(self.cells)
        if self.cells.dtype.kind == "O" and rows > 5 * _ROWS_TO_GUESS_FROM:
            some = self.cells.iloc[np.random.default_rng(0).choice(rows, _ROWS_TO_GUESS_FROM, replace=False)]
            if Column(some.to_frame(self.name), self.name).is_unique:
                return np.arange(rows)
        return super().codes


def is_label(column: Column) -> bool:
    """Whether a column could name groups: it holds text, dates or whole numbers."""
    return not column.is_numeric or column.is_whole


def is_named_as_group(column: Column) -> bool:
    return bool(_GROUPING.search(column.words))


def is_named_as_take_up(column: Column) -> bool:
    return bool(_TAKING_UP.search(column.words))


def _has_many_values(column: Column) -> bool:
    return column.distinct > min(MOST_DEFAULT_LEVELS, max(column.count / 2, 2))


def _is_text(column: Column) -> bool:
    return column.cells.dtype.kind not in "iufb"


def _never_repeats(column: Column) -> bool:
    return not column.unit and column.is_whole and column.distinct == column.count > 10


def _is_drawn_without_replacement(column: Column) -> bool:
    """Whether so many measurements in so small a range would have tied, as birthdays do."""
    widest = column.count * max(2, column.count / 2 / _TIES_EXPECTED)
    return _never_repeats(column) and bool(np.ptp(column.values) < widest)


def _is_sorted(column: Column) -> bool:
    """Also with a number for each household, or with a few out of place, as where two lists were joined."""
    varied = _never_repeats(column) or column.distinct > max(MOST_DEFAULT_LEVELS, column.count / 3)
    if not varied or not column.is_whole or column.unit or _QUANTITY.search(column.words):
        return False
    steps = np.diff(column.values)
    return bool(min((steps < 0).sum(), (steps > 0).sum()) <= min(column.distinct // 50, 2))


def _is_named_and_varied(column: Column) -> bool:
    if not column.named_as_identifier or not _has_many_values(column):
        return False
    return is_label(column) or bool((column.values.round(2) == column.values).all())  # 12.1 is a household's first


_SURVEY = Clue(NOT_USED, "the survey's software recorded it", _SURVEY_RECORD, lambda c: "ResponseId" in c.table)
_IDENTIFIERS = (
    Clue(IDENTIFIER, NAMED, holds=_is_named_and_varied),
    Clue(IDENTIFIER, "it numbers the rows", holds=_is_drawn_without_replacement),
    Clue(IDENTIFIER, IN_ORDER, holds=_is_sorted),
    Clue(IDENTIFIER, "its text differs from row to row", holds=lambda c: _is_text(c) and c.distinct == c.count > 2),
)


def row_names(table: pd.DataFrame, identifier: str | None, measured: Collection[str]) -> RowNames:
    """By `identifier` if the table has it, or else by the likeliest column that tells the rows apart."""
    if identifier not in table.columns:
        columns = [TrialColumn(table, name) for name in table.columns if name not in measured]
        fitting = (column for clue in _IDENTIFIERS for column in columns if clue.fits(column))
        identifier = next((column.name for column in fitting if column.distinct >= 0.9 * len(table)), None)
    return RowNames.of(table, identifier)


def survey_columns(
    table: pd.DataFrame,
    columns: Mapping[str, Column],
    treated: Mask,
    roles: Mapping[str, str],
    units: Mapping[str, str] | None,
    known: Mapping[str, tuple[str, str]],
) -> tuple[Reading, dict[str, Split]]:
    """A role for each column that has none yet, and how the arms fall in each whose values repeat."""
    splits = {
        name: Split.of(column.codes, treated)
        for name, column in columns.items()
        if column.distinct and not column.is_unique
    }
    restating = {name for name, split in splits.items() if split.restates_treatment}
    following = {
        name
        for name, split in splits.items()
        if split.follows_treatment
        or (is_named_as_take_up(columns[name]) and not split.slips and split.groups + bool(split.others[0]) > 1)
    }
    clues = (
        Clue(NOT_USED, "it restates the treatment", holds=lambda c: c.name in restating),
        Clue(TAKE_UP, "it varies in one arm alone, so it follows the nudge", holds=lambda c: c.name in following),
        Clue(NOT_USED, "it has one value", holds=lambda c: c.distinct < 2),
        _SURVEY,
        Clue(NOT_USED, FIXES, holds=lambda c: c.name in splits and is_label(c) and splits[c.name].fixes_treatment),
        *_IDENTIFIERS,
        Clue(NOT_USED, "it is a label with too many values", holds=lambda c: _is_text(c) and _has_many_values(c)),
        Clue(OTHER_OUTCOME, "its name says that it was measured after the nudge", _NOT_EARLIER + _MEASURED_LATER),
        Clue(CATEGORY, "it holds a few labels", holds=_is_text),
        Clue(CATEGORY, "its few numbers are named as codes", holds=_is_few_codes),
        Clue(FEATURE, "it holds numbers that vary"),
    )
    single = {role: keyword for role, keyword in ROLE_KEYWORDS.items() if role != BLOCK}
    return read_columns(table, Vocabulary(ROLES, clues, single), roles, units, known=known, columns=columns), splits


def _is_few_codes(column: Column) -> bool:
    return column.named_as_identifier and column.is_whole and column.distinct > 2


def require_plain_identifiers(reading: Reading, columns: Mapping[str, Column], y: Floats, treated: Mask) -> None:
    """Ask about a column that only its name or its order marks as an identifier, if the outcome follows it."""
    for name in reading.columns(IDENTIFIER):
        column, why = columns[name], reading.entries[name].why
        doubtful = why == IN_ORDER or (why == NAMED and column.is_numeric and not _never_repeats(column))
        if doubtful and any(_trends(column, y, arm) for arm in (treated, ~treated)):
            raise reading.ask(
                f"{name!r} looks like an identifier, yet the outcome rises or falls with it. Which is it?",
                {"An identifier": {name: IDENTIFIER}, "A measurement": {name: FEATURE}},
            )


def _trends(column: Column, y: Floats, rows: Mask) -> bool:
    """Each value counts once, since people who share one may share much else."""
    means = pd.Series(y[rows]).groupby(column.cells.to_numpy(dtype=float, na_value=np.nan)[rows]).mean()
    if means.nunique() < 2:
        return False
    return bool(abs(np.corrcoef(np.arange(len(means)), means.rank())[0, 1]) * math.sqrt(len(means) - 1) > 3.9)


def stated_reading(table: pd.DataFrame, roles: Mapping[str, str], units: Mapping[str, str]) -> Reading:
    """Only what the user has said, for a trial that cannot be read yet."""
    present = [{name: said for name, said in stated.items() if name in table.columns} for stated in (roles, units)]
    return read_columns(table, Vocabulary(ROLES, [Clue(NOT_USED, "the trial cannot be read yet")]), *present)


def guess_columns(table: pd.DataFrame, outcome: str | None = None, treatment: str | None = None) -> Reading:
    """The outcome and the treatment, where they are not given. If it is a toss-up, `NeedsChoice` asks."""

    def has_arms(column: Column) -> bool:
        return 2 <= column.distinct <= MOST_ARMS and column.distinct < column.count

    @cache
    def names_arms(column: Column) -> bool:
        return has_arms(column) and not _ARM_WORDS.isdisjoint(map(str.casefold, column.levels.names))

    def is_measured(column: Column) -> bool:
        labelled = column.name in table.attrs.get("codes", {})
        return column.distinct == 2 or (column.distinct > 1 and (column.is_numeric or labelled))

    clues = (
        Clue(TREATMENT, "its name and its values are those of arms", _TREATMENT, names_arms),
        Clue(
            TREATMENT,
            "its name or its values are those of arms",
            holds=lambda c: names_arms(c) or (re.search(_TREATMENT, c.words) and has_arms(c)),
        ),
        *(
            Clue(role, "its name suggests it, and its values fit", _NOT_EARLIER + named, holds)
            for role, named, holds in (
                (OUTCOME, r"^(outcome|y)$", is_measured),
                (OUTCOME, r"outcome", is_measured),
                (TREATMENT, r"(treat|nudge|interven|\barm\b|assign|randomi)", has_arms),
                (TREATMENT, r"^((study|test|exp\w*) )?(group|condition|variant|version|default)$", has_arms),
                (OUTCOME, r"(^(respon(ded|se)|score|result)$|^take ?up|^conver|^success|^enrol)", is_measured),
            )
        ),
        _SURVEY,
        Clue(IDENTIFIER, NAMED, holds=lambda c: _is_named_and_varied(c) and _never_repeats(c)),
        Clue(IDENTIFIER, "it numbers the rows", holds=lambda c: c.numbers_rows),
        Clue(
            TREATMENT,
            "no other column could hold the arms",
            holds=lambda c: has_arms(c) and c.distinct <= MOST_DEFAULT_LEVELS,
        ),
        Clue(TREATMENT, "no other column could hold the arms", holds=lambda c: has_arms(c) and _is_text(c)),
        Clue(OUTCOME, "no other column could be one", holds=is_measured),
    )
    known = {name: (role, "you said so") for role, name in ((OUTCOME, outcome), (TREATMENT, treatment)) if name}
    rows = np.random.default_rng(0).permutation(len(table))[:_ROWS_TO_GUESS_FROM]  # a file may be sorted by arm
    sample = table if len(rows) == len(table) else table.iloc[rows]
    reading = read_columns(sample, Vocabulary(ROLES, clues, ROLE_KEYWORDS), known=known)
    if not reading.columns(TREATMENT):
        raise InputError(f"No column could be the treatment, which has 2 to {MOST_ARMS} values, one for each arm.")
    if not reading.columns(OUTCOME):
        raise InputError("No column could be the outcome, which holds numbers, or two values such as yes and no.")
    return reading
