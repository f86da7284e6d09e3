"""What the values of a table show of its design, whatever the columns are called."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.reading import Column, Levels
from chemwidgets.common.tables.cells import is_number
from chemwidgets.doe.columns.mixtures import find_mixture
from chemwidgets.doe.space.levels import read_levels

MOST_LEVELS = 200
_CLEARLY = 0.002  # a p-value
_DECIMAL = re.compile(r"\d+[.,]\d+")
_CROSSED, _NEARLY_CROSSED, _FOLLOWING = 0.15, 0.3, 0.5  # correlations
_TIED = 0.7
_MOST_CURVED = 10
_LOST_RUNS = 3
_FEWEST_STRATA = 12  # fewer values often fall evenly by chance
_MOST_COLUMNS = 60  # past this, as in a table of spectra, columns are not tested one against the rest


class RunColumn(Column):
    """A column, with the evidence that is particular to a table of runs."""

    @cached_property
    def levels(self) -> Levels:
        return read_levels(self.table, self.name, {})[0]

    @cached_property
    def tally(self) -> Floats:
        """How often each value occurs, from the lowest."""
        return (np.unique_counts(self.values).counts if self.is_numeric else self.counts).astype(float)

    @cached_property
    def recurs(self) -> bool:
        """Settings repeat. So does a by-product that is mostly 0, but its other values do not."""
        if not self.is_numeric:
            return 1 < self.distinct <= 2 * self.count / 3
        return self.repeats and not (self.distinct > 2 and 2 * self.tally[0] > self.count and 1 in self.tally)

    def is_balanced(self, lost_runs: int = 0, *, alone: bool = False) -> bool:
        """Whether its values have equal shares of the runs, or (among other factors) mirror about a centre."""
        if self.tally.max() <= 1.5 * self.tally.min() + lost_runs:
            return True
        if alone or not self.is_numeric:
            return False
        if np.abs(self.tally - self.tally[::-1]).sum() <= 2 * lost_runs:
            return True
        # Losing the one run at an end shifts the tally, so pair the values themselves.
        offsets = np.round((self.values - np.median(self.values)) / np.ptp(self.values), 2)
        sizes = np.unique_inverse(np.abs(offsets)).inverse_indices
        return bool(np.abs(np.bincount(sizes, np.sign(offsets))).sum() <= lost_runs)

    @property
    def has_centre_points(self) -> bool:
        """Whether its tally mirrors about a middle value that was run most."""
        middle = self.tally[self.distinct // 2]
        return bool((self.tally == self.tally[::-1]).all() and (self.tally >= middle).sum() == 1)

    @property
    def has_usual_value(self) -> bool:
        """Whether most runs share one of its several values, as when one setting is changed at a time."""
        return bool(self.distinct > 2 and self.tally.max() > 0.6 * self.count)

    @property
    def is_numbered(self) -> bool:
        """Whether its values are 1, 2, 3... or 0, 1, 2..., with no unit."""
        counting = self.is_whole and self.count > 0 and np.ptp(self.values) == self.distinct - 1
        return bool(counting and self.values.min() in (0, 1) and not self.unit)

    @property
    def is_serial(self) -> bool:
        """Whether its values count up in ones, with no unit: from 0 or 1, or as 101, 102... do, with few gaps."""
        many = self.is_whole and self.distinct > 5 and np.ptp(self.values) < 1.25 * self.distinct
        return self.is_numbered or bool(many and self.values.min() >= 0 and not self.unit)

    @property
    def is_stepped(self) -> bool:
        """Whether its whole numbers lie on a grid coarser than 1, as chosen settings do and identifiers do not."""
        return bool(np.gcd.reduce(np.diff(np.unique(self.values)).astype(np.int64)) > 1)

    @property
    def has_neighbours(self) -> bool:
        """Whether two values differ by 1 in the last digit, as rounded ones do, and 10, 15 and 30 do not."""
        values = np.unique(self.values)
        digits = next((n for n in range(12) if np.allclose(values, values.round(n), rtol=1e-7, atol=0)), 12)
        return bool(np.diff(values).min() < 1.5 * 10.0**-digits)

    @property
    def is_stratified(self) -> bool:
        """Whether its values are spread over their range more evenly than chance would, as a Latin hypercube's are."""
        ordered = np.sort(self.values)
        slips = np.abs(ordered - np.linspace(ordered[0], ordered[-1], self.count)) * (self.count - 1) / np.ptp(ordered)
        return bool(slips.max() < (1 if self.count >= _FEWEST_STRATA else 0.2))

    @property
    def holds_numbers(self) -> bool:
        """Whether it is numeric, or is text only so that a spelling such as 1.10 is kept."""
        return self.is_numeric or all(map(is_number, self.levels.names))

    def has_two_spellings(self) -> bool:
        """Whether its few values include such a pair as 1.1 and 1.10."""
        if not (0 < self.distinct <= self.count / 2 and self.holds_numbers):
            return False
        decimals = [name.rstrip("0") for name in self.levels.names if _DECIMAL.fullmatch(name)]
        return len(set(decimals)) < len(decimals)

    def determines(self, other: Column) -> bool:
        return len(np.unique(self.codes * (other.distinct + 1) + other.codes)) == len(np.unique(self.codes))

    @cached_property
    def indicators(self) -> Floats:
        return _standardised(self.codes[:, None] == np.arange(min(self.distinct, MOST_LEVELS)))

    @cached_property
    def regressors(self) -> Floats:
        """Its numbers, or a column for each level, centred and of length 1."""
        if not self.is_numeric:
            return self.indicators
        return _standardised(self.cells.to_numpy(dtype=float, na_value=np.nan)[:, None])


def _standardised(matrix: Floats) -> Floats:
    known = np.isfinite(matrix)
    centred = np.where(known, matrix - np.where(known, matrix, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300))


def _p_value(target: RunColumn, given: Sequence[Floats], added: Sequence[Floats]) -> float:
    """The F test of what some regressors explain of a column beyond others. NaN if the runs are too few."""
    rows = target.codes >= 0
    values, fits = target.regressors[rows, 0], []
    for parts in (given, [*given, *added]):
        matrix = np.hstack([np.ones((len(rows), 1)), *parts])[rows]
        estimates, _, found, _ = np.linalg.lstsq(matrix, values)
        fits.append((float(np.sum((values - matrix @ estimates) ** 2)) + 1e-20, int(found)))
    (before, fewer), (after, rank) = fits
    if rank in (fewer, len(values)):
        return np.nan
    df = rank - fewer, len(values) - rank
    return float(fdtrc(*df, max(before - after, 0) / df[0] / (after / df[1])))


@dataclass(frozen=True, eq=False)
class Arrangement:
    """How the `candidates`, which may be factors, stand to each other and to the `responses`."""

    candidates: Sequence[RunColumn]
    responses: Sequence[RunColumn]

    @cached_property
    def recurring(self) -> list[RunColumn]:
        return [column for column in self.candidates if column.recurs]

    @cached_property
    def continuous(self) -> list[RunColumn]:
        return [column for column in self.candidates if column.is_numeric and not column.recurs]

    @cached_property
    def _ties(self) -> dict[RunColumn, dict[RunColumn, float]]:
        """The correlation of each two recurring columns, or 1 if one gives the other."""
        ties: dict[RunColumn, dict[RunColumn, float]] = {column: {} for column in self.recurring}
        for at, first in enumerate(self.recurring):
            for second in self.recurring[: min(at, _MOST_COLUMNS)]:
                nested = first.determines(second) or second.determines(first)
                tie = 1.0 if nested else float(np.abs(first.regressors.T @ second.regressors).max())
                ties[first][second] = ties[second][first] = tie
        return ties

    def _tie(self, column: RunColumn, others: Sequence[RunColumn]) -> float:
        return max((self._ties[column].get(other, 0.0) for other in others), default=0.0)

    @cached_property
    def crossed(self) -> list[RunColumn]:
        """The columns that are laid out as factors are: each balanced, and independent of the rest."""
        kept = [column for column in self.recurring if column.is_balanced(alone=len(self.recurring) == 1)]
        while tied := [column for column in kept if self._tie(column, kept) > _CROSSED]:
            load = {c: round(sum(self._ties[c].get(other, 0.0) for other in kept), 6) for c in tied}
            kept.remove(max(reversed(tied), key=lambda c: (load[c], c.distinct, np.ptp(c.tally))))
        return kept

    def is_nearly_crossed(self, column: RunColumn) -> bool:
        """As a factor is once a run is lost."""
        balanced = column in self.recurring and column.is_balanced(1, alone=len(self.recurring) == 1)
        return balanced and self._tie(column, self.crossed) <= _NEARLY_CROSSED

    def breaks_design(self, column: RunColumn) -> bool:
        """Whether a recurring column is irregular where most are laid out, or follows from the others."""
        if self.is_nearly_crossed(column):
            return bool(not self.crossed and column in self.dependent)
        return 2 * sum(map(self.is_nearly_crossed, self.recurring)) >= len(self.recurring) or column in self.dependent

    def strays(self, column: RunColumn, settings: Sequence[RunColumn]) -> bool:
        """Whether a column is less regular than the other `settings`, with no clear effect to show that it was set."""
        if len(settings) > _MOST_COLUMNS:
            return False
        others = [other for other in settings if other is not column and self._tie(column, [other]) < 1]
        if not others:  # the design may then be that of the continuous columns
            rivalled = any(self.moves_response(other, clearly=True) for other in self.continuous[:_MOST_COLUMNS])
            return rivalled and not column.is_balanced(1, alone=True) and not self.moves_response(column, clearly=True)
        tie, usual = self._tie(column, others), max(self._tie(other, others) for other in others)
        if usual > _CROSSED or not all(other.is_balanced(1) and not other.has_usual_value for other in others):
            return False  # runs that were chosen one by one have no layout to stray from
        if column.distinct > max(other.distinct for other in others):
            irregular = tie > usual + 1e-9 or not column.is_balanced()
        else:  # a design that has lost a few runs is a little irregular too
            tied = tie > usual + _LOST_RUNS / column.count
            irregular = not column.is_balanced(0 if tied else _LOST_RUNS)
        return irregular and not self.moves_response(column, clearly=True)

    def has_planned_middle(self, column: RunColumn) -> bool:
        """Whether the middle of its three values meets other settings than its ends do, as in a response surface."""
        rank, gaps = np.sign(column.regressors[:, 0] - np.median(np.unique(column.regressors[column.codes >= 0]))), []
        for other in self.recurring[:_MOST_COLUMNS]:
            if other is not column and other.is_numeric and other.distinct > 2:
                rows = (column.codes >= 0) & (other.codes >= 0)
                low, mid, high = (
                    np.bincount(other.codes[rows & (rank == at)], None, other.distinct) for at in (-1, 0, 1)
                )
                gaps.append((np.abs(mid - (low + high) / 2).sum(), np.abs(low - high).sum()))
        middle, ends = np.mean(gaps or [(0, 0)], axis=0)
        return bool(middle > max(ends, 1.5))

    def bends(self, column: RunColumn) -> bool:
        """Whether a straight line through its numbers fails to describe their effect."""
        return self._p_effect(column, 1) < 0.05

    def follows_design(self, column: RunColumn) -> bool:
        return self.breaks_design(column) and self._tie(column, self.crossed) > _FOLLOWING

    def restates_design(self, column: RunColumn, aside: Collection[RunColumn] = ()) -> bool:
        """Whether it only names each combination of settings, or is given by one setting, as a centre mark is."""
        others = [other for other in self.crossed if other is not column and other not in aside]
        return bool(others) and (all(map(column.determines, others)) or any(o.determines(column) for o in others))

    @cached_property
    def blend(self) -> list[RunColumn]:
        """Columns whose values repeat, and add up to the same in each run."""
        numeric = [column for column in self.candidates[:_MOST_COLUMNS] if column.is_numeric and column.repeats]
        if len(numeric) < 3:
            return []
        amounts = np.array([column.cells.to_numpy(dtype=float, na_value=np.nan) for column in numeric])
        amounts = amounts[:, np.isfinite(amounts).all(axis=0)]
        by_name = {column.name: values for column, values in zip(numeric, amounts, strict=True)}
        with suppress(InputError):
            names = find_mixture(by_name, None, str)[0] if amounts.size else []
            return [column for column in numeric if column.name in names]
        return []

    def holds_constant(self, column: RunColumn, settings: Sequence[RunColumn], unused: Sequence[RunColumn]) -> bool:
        """Whether its groups are as whole plots are: some setting is constant in each, and several share its value.

        `unused` may be settings that the model leaves out.
        """
        others = [other for other in settings if other is not column and other.distinct > 1]
        held = [other for other in others if column.determines(other)]
        if not any(other.distinct < column.distinct for other in held):
            return False
        also = [other for other in unused if other.distinct < column.distinct and column.determines(other)]
        combinations_run = len(np.unique(np.array([other.codes for other in (*others, *also)]), axis=1).T)
        return len(held) < len(others) or combinations_run < column.distinct  # else it only names each combination

    def stands_among_results(self, column: RunColumn) -> bool:
        """Whether it comes after a response that itself comes after the settings."""
        place = column.table.columns.tolist().index
        first = min(place(other.name) for other in self.candidates)
        return any(first < place(response.name) < place(column.name) for response in self.responses)

    def moves_response(self, column: RunColumn, *, clearly: bool = False) -> bool:
        return self._p_effect(column) < (_CLEARLY if clearly else 0.05)

    def acts_as_slope(self, column: RunColumn) -> bool:
        """Whether the effect of its numbers is clear, and a straight line describes it."""
        return self.moves_response(column, clearly=True) and self._p_effect(column, 1) > 0.01

    def acts_as_groups(self, column: RunColumn) -> bool:
        """Whether the response jumps about from one of its numbers to the next, as no smooth curve would."""
        if not self._p_effect(column, min(column.distinct - 2, 3)) < _CLEARLY:
            return False
        rows = column.codes >= 0
        rank = np.unique_inverse(column.regressors[rows, 0]).inverse_indices
        steps = (np.diff(np.bincount(rank, y.regressors[rows, 0]) / np.bincount(rank)) for y in self.responses)
        return any((step[1:] * step[:-1] < 0).sum() > 1 for step in steps)

    def _p_effect(self, column: RunColumn, beyond_order: int = 0) -> float:
        """The p-value of its clearest effect on a response, beyond other settings and a polynomial in itself."""
        others = [other.regressors for other in (*self.recurring, *self.unexplained) if other is not column]
        others += [column.regressors ** (power + 1) for power in range(beyond_order)]
        own = column.indicators if column.recurs else column.regressors
        return float(np.fmin.reduce([np.nan, *(_p_value(y, others, [own]) for y in self.responses if y.count)]))

    @cached_property
    def unexplained(self) -> dict[RunColumn, float]:
        """The continuous columns that the recurring ones do not clearly account for, with the p-value of that."""
        linear = [column.regressors for column in self.recurring]
        numeric = [column.regressors for column in self.recurring if column.is_numeric][:_MOST_CURVED]
        products = [first * second for first, second in combinations(numeric, 2)]
        models = (linear, linear + products, linear + products + [column**2 for column in numeric])
        p_values = {
            column: np.fmin.reduce([_p_value(column, [], model) for model in models])
            for column in self.continuous[:_MOST_COLUMNS]
        }
        return {column: p_value for column, p_value in p_values.items() if not p_value < _CLEARLY}

    def is_idle(self, column: RunColumn) -> bool:
        """Whether a continuous column is unevenly spread, free of the others, and unlike them moves no response."""
        others = [other for other in self.continuous[:_MOST_COLUMNS] if other is not column]
        if column not in self.unexplained or not others or column.is_stratified:
            return False
        if all(other.is_stratified for other in others):
            return not self.moves_response(column, clearly=True)
        tied = max(abs((column.regressors.T @ other.regressors).item()) for other in others) > _TIED
        return not tied and self._p_effect(column) > 0.01 and any(self.moves_response(o, clearly=True) for o in others)

    def acts_as_setting(self, column: RunColumn) -> bool:
        """Whether a continuous column moves a response far more surely than the design moves it."""
        return column in self.unexplained and self._p_effect(column) < np.fmin(0.01, self.unexplained[column] ** 2)

    @cached_property
    def unmoved(self) -> list[RunColumn]:
        """The continuous columns that the recurring ones do not move, if they are more: the design may be theirs."""
        columns = [column for column, p_value in self.unexplained.items() if p_value > 0.01]
        return columns if len(columns) > len(self.recurring) else []

    @cached_property
    def dependent(self) -> list[RunColumn]:
        """The few columns that follow from others like them, where those others are independent."""
        numeric = [column for column in self.recurring if column.is_numeric and column not in self.blend]
        return _dependent(self.continuous) + _dependent(numeric)


def _dependent(columns: list[RunColumn]) -> list[RunColumn]:
    rest = list(columns)
    while 1 < len(rest) <= _MOST_COLUMNS:
        p_values = [np.fmin(_p_value(c, [], [other.regressors for other in rest if other is not c]), 1) for c in rest]
        if min(p_values) > _CLEARLY:
            break
        del rest[max(range(len(rest)), key=lambda at: (-float(f"{p_values[at]:.3g}"), at))]
    return [column for column in columns if column not in rest] if 2 * len(rest) >= len(columns) else []
