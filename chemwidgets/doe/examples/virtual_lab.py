"""A hidden reaction to practise on, with a budget of runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_seed
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.tables import TableSource, annotate, row_numbers, units_of
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.doe.examples.reactions import RESPONSES, Reaction
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.space.factors import Factor, Settings, Space
from chemwidgets.doe.studies.settings import settings_table

_SPACE = Space(
    (
        Factor("time", 20, 60, "min", step=1),
        Factor("temp", 55, 80, "°C", step=1),
        Factor("catalyst", 1.5, 4, "mol %", step=0.1),
    )
)
_YIELD_NOISE = 1.2  # percentage points
_IMPURITY_NOISE = 0.05  # relative
_DRIFT = 0.35  # the share of its activity that the catalyst stock loses over the whole budget
_MOST_RUNS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Reveal(Printable):
    """A row for each approach: the settings that it ended on, their true yield, and the runs that it took."""

    table: pd.DataFrame
    one_at_a_time: pd.DataFrame  # the runs that changing one variable at a time made

    @property
    def summary(self) -> str:
        yields = self.table["true yield"]
        return (
            f"Your settings truly yield {yields['Yours']:.1f}%. One variable at a time reached "
            f"{yields['One variable at a time']:.1f}% on the same budget, and the best possible is "
            f"{yields['Best possible']:.1f}%."
        )

    def _sections(self) -> list[Section]:
        return [self.summary, self.table]


class VirtualLab:
    """A hidden reaction to practise on, with a budget of runs.

    Its `factors` are time (20 to 60 min), temp (55 to 80 °C) and catalyst (1.5 to 4 mol %).

    Parameters
    ----------
    seed : int
        Each seed hides another reaction.
    budget : int
        How many runs may be made, from 6 to 1,000.
    drift : bool
        Whether the catalyst stock ages from run to run.
    used : int
        How many runs are already spent.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> lab = doe.VirtualLab(seed=1, budget=20)
    >>> results = lab.run(doe.design(lab.factors, "full factorial"))
    >>> lab.remaining
    9
    """

    factors = _SPACE.factors
    responses = RESPONSES  # each with its unit

    def __init__(self, seed: int = 0, budget: int = 30, *, drift: bool = False, used: int = 0) -> None:
        if budget not in range(6, _MOST_RUNS + 1) or not 0 <= used <= budget:
            raise InputError(f"A lab needs a budget of 6 to {_MOST_RUNS} runs.")
        self.seed, self.budget, self.drift, self.used = checked_seed(seed), budget, drift, used
        self._reaction = _hidden_reaction(np.random.default_rng([self.seed, 0]))

    @property
    def remaining(self) -> int:
        """How many runs are left of the budget."""
        return self.budget - self.used

    @property
    def caption(self) -> Caption:
        """:meta private:"""
        return Caption(f"Simulated lab {self.seed}", "yield (%)")

    def run(self, settings: Design | TableSource | Settings | pd.Series) -> pd.DataFrame:
        """Make runs in the order given, and take them from the budget.

        Parameters
        ----------
        settings : Design, DataFrame, path or mapping
            A design, a row of settings for each run, or one run as ``{"time": 40, "temp": 65, "catalyst": 3}``.

        Returns
        -------
        DataFrame
            The settings, with the measured yield and impurity in %.
        """
        table = (
            settings.run_sheet().tail(settings.n_runs)
            if isinstance(settings, Design)
            else settings_table(settings, _SPACE)
        )
        if len(table) > self.remaining:
            raise InputError(f"That is {len(table)} runs, and {self.remaining} are left of the budget.")
        measured = self._measure(self._natural(table), self.used, stream=1)
        self.used += len(table)
        units = {factor.name: factor.unit for factor in self.factors} | units_of(table) | RESPONSES
        return with_origin(annotate(table.assign(**measured), units=units), self.caption.data, None, {})

    def _natural(self, table: pd.DataFrame) -> Floats:
        points = _SPACE.encode(table)
        for row, index in np.argwhere(~(np.abs(points) <= 1 + 1e-9)):
            factor = self.factors[index]
            limits = f"{factor.low:g} to {factor.high:g} {factor.unit}"
            raise InputError(f"Row {row_numbers(table)[row]}: {factor.name} can be set from {limits}.")
        return _SPACE.centres + _SPACE.scales * points

    def _measure(self, natural: Floats, first_run: int, stream: int) -> dict[str, Floats]:
        """A run's noise depends only on its number, so results do not depend on how runs are batched."""
        numbers = first_run + np.arange(len(natural))
        noise = np.random.default_rng([self.seed, stream]).normal(size=(self.budget, 2))[numbers]
        time, temp, catalyst = natural.T
        truth = self._reaction.outcome(time, temp, catalyst * (1 - self.drift * _DRIFT * numbers / self.budget))
        return {
            "yield": (truth["yield"] + _YIELD_NOISE * noise[:, 0]).clip(0.1, 99.9).round(1),
            "impurity": (truth["impurity"] * np.exp(_IMPURITY_NOISE * noise[:, 1])).clip(0.01, 99.9).round(2),
        }

    def true_yield(self, time: Floats, temp: Floats, catalyst: Floats) -> Floats:
        """Give the yield without noise or drift. Look only when you have finished.

        Parameters
        ----------
        time, temp, catalyst : float or array
            In min, °C and mol %.

        Returns
        -------
        float or array
            In %.
        """
        return self._reaction.outcome(time, temp, catalyst)["yield"]

    def reveal(self, settings: Settings | pd.Series) -> Reveal:
        """Compare your final settings with one variable at a time on the same budget, and with the true optimum.

        Parameters
        ----------
        settings : mapping or Series
            Your time, temp and catalyst.

        Returns
        -------
        Reveal
            Its `table` has each approach's settings, true yield and number of runs. `one_at_a_time` has the runs of
            that approach.
        """
        chosen, runs = self._one_at_a_time
        rows = np.array([self._natural(settings_table(settings, _SPACE))[0], chosen, self._best_possible])
        table = pd.DataFrame(
            rows,
            columns=_SPACE.names,
            index=pd.Index(["Yours", "One variable at a time", "Best possible"], name="approach"),
        )
        table["true yield"], table["runs"] = self.true_yield(*rows.T), [self.used, len(runs), np.nan]
        units = {f.name: f.unit for f in self.factors} | {"true yield": "%"}
        return Reveal(annotate(table, units=units), runs.copy())

    @cached_property
    def _best_possible(self) -> Floats:
        dials = [np.arange(f.low, f.high + 1e-9, f.step) for f in self.factors]
        grid = np.stack(np.meshgrid(*dials), axis=-1).reshape(-1, 3)
        return np.asarray(grid[self.true_yield(*grid.T).argmax()])

    @cached_property
    def _one_at_a_time(self) -> tuple[Floats, pd.DataFrame]:
        """From the centre, scan each factor in turn with a third of the budget, and keep its best setting."""
        best, scans = _SPACE.centres, []
        for index, numbers in enumerate(np.array_split(np.arange(self.budget), len(self.factors))):
            scan = np.tile(best, (len(numbers), 1))
            scan[:, index] = np.linspace(self.factors[index].low, self.factors[index].high, len(numbers))
            measured = self._measure(scan, numbers[0], stream=2)
            best = scan[measured["yield"].argmax()]
            scans.append(pd.DataFrame(scan, columns=_SPACE.names).assign(**measured))
        return best, pd.concat(scans, ignore_index=True)


def _hidden_reaction(rng: np.random.Generator) -> Reaction:
    """Heat and catalyst speed the main step past the side reaction, but the decomposition faster still."""
    energies = np.array([rng.uniform(28, 42), rng.uniform(10, 30), rng.uniform(60, 80)])
    orders = np.array([rng.uniform(0.4, 0.7), 0.0, rng.uniform(0.3, 1.3)])
    time, temp, catalyst = rng.uniform(30, 55), rng.uniform(62, 76), rng.uniform(2, 3.5)
    # The rates are chosen at those settings, which then lie near the ridge of good yields.
    wanted = 2.5 / time * np.array([1, rng.uniform(0.06, 0.14), rng.uniform(0.06, 0.12)])
    unit = Reaction((1, 1, 1), tuple(energies), tuple(orders))
    return Reaction(tuple(wanted / unit.rate_constants(np.array(temp), np.array(catalyst))), unit.energies, unit.orders)
