"""What kind of response a column holds: a measurement, passes and fails, successes out of so many, or counts."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice, require_choice, whole_number
from chemwidgets.common.reading import Column, Levels
from chemwidgets.common.tables import row_numbers
from chemwidgets.doe.space.factors import number_column

Family = Literal["normal", "binomial", "poisson"]

_SUCCESS = ("pass", "passed", "yes", "y", "true", "ok", "good", "success", "successful", "accept", "accepted", "+")
_FAILURE = ("fail", "failed", "no", "n", "false", "nok", "bad", "failure", "reject", "rejected", "none", "-")
_OUT_OF = re.compile(r"\s*(\d+)\s*(?:/|of|out of)\s*(\d+)\s*")
_LEAST_RUNS = 8  # in fewer, a measurement may well take only two values


@dataclass(frozen=True, eq=False)
class Outcome:
    """A number for each row, with NaN for a gap. For the binomial it is the share of its `trials` that succeeded."""

    family: Family
    values: Floats
    trials: Floats
    success: str = ""  # the value that counts as one, in a column of two


def is_pass_fail(column: Column) -> bool:
    """Whether a column's two words are those of a verdict."""
    verdicts = ("pass", "passed", "success", "accepted"), ("fail", "failed", "failure", "rejected")
    return column.distinct == 2 and any(column.levels.among(words) is not None for words in verdicts)


def is_tally(column: Column) -> bool:
    """Whether every cell is such as 7/10."""
    return not column.is_numeric and column.count > 0 and all(map(_OUT_OF.fullmatch, column.levels.names))


def read_outcome(
    table: pd.DataFrame, response: str, family: Family | None, trials: str | int | None, success: object
) -> Outcome:
    """Unless `family` says otherwise, a response with `trials` or with two values is binomial."""
    if family is not None:
        require_choice(family, get_args(Family), "family")
    if trials is not None and family not in (None, "binomial"):
        raise InputError("Only successes are counted out of a number of trials.", 'Pass family="binomial".')
    column, ones = Column(table, response), np.ones(len(table))
    if family is None and trials is None and column.is_numeric:  # the usual case, kept quick
        values = column.cells.to_numpy(dtype=float, na_value=np.nan)
        if np.isfinite(values).all() and len(set(values[:_LEAST_RUNS].tolist())) > 2:
            return Outcome("normal", values, ones)
    if family in (None, "binomial"):
        if is_tally(column):
            pairs = [re.findall(r"\d+", name) for name in column.levels.names]
            return _out_of(table, response, *np.array([*pairs, [np.nan] * 2], dtype=float)[column.codes].T)
        if isinstance(trials, str):
            require_choice(trials, table.columns.tolist(), "column")
            return _out_of(table, response, number_column(table, response), number_column(table, trials))
        if trials is not None:
            return _out_of(
                table, response, number_column(table, response), ones * whole_number(trials, "Trials", 1, 10**9)
            )
        if column.distinct == 2 and (family or _is_two_valued(column)):
            code = _success(column, success)
            passed = np.where(column.levels.codes < 0, np.nan, column.levels.codes == code)
            return Outcome("binomial", passed, ones, column.levels.names[code])
    if family == "binomial":
        raise InputError(
            f"{response!r} has {column.distinct} different values. A logistic model needs two, or else counts of "
            "successes beside a column of trials.",
            "Name that column, or give their number, as trials=.",
        )
    values = number_column(table, response)
    if family == "poisson":
        _require_counts(table, response, values)
    return Outcome(family or "normal", values, ones)


def _is_two_valued(column: Column) -> bool:
    if not column.is_numeric:
        return True
    return len(column.levels.names) == 2 and (column.count >= _LEAST_RUNS or set(column.values) == {0, 1})


def _success(column: Column, given: object) -> int:
    levels: Levels = column.levels
    if given is not None:
        return levels.find(given, f"value of {column.name!r} called")
    if column.is_numeric:
        return 1
    if (code := levels.among(_SUCCESS)) is not None:
        return code
    if (code := levels.among(_FAILURE)) is not None:
        return 1 - code
    question = f"Which value of {column.name!r} counts as a success?"
    raise NeedsChoice(question, "success", {name: name for name in levels.names})


def _require_counts(table: pd.DataFrame, name: str, values: Floats) -> None:
    if (wrong := (values < 0) | (values % 1 > 0)).any():
        row = row_numbers(table)[wrong.argmax()]
        raise InputError(f"Row {row}: {name} is {values[wrong][0]:g}, but a count is a whole number from 0.")


def _out_of(table: pd.DataFrame, response: str, successes: Floats, trials: Floats) -> Outcome:
    _require_counts(table, response, successes)
    _require_counts(table, "the number of trials", trials)
    if (wrong := successes > trials).any():
        at = wrong.argmax()
        raise InputError(
            f"Row {row_numbers(table)[at]}: {response} is {successes[at]:g}, more than its {trials[at]:g} trials."
        )
    return Outcome("binomial", successes / np.where(trials > 0, trials, np.nan), trials)
