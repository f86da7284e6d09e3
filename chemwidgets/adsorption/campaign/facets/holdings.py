"""What a campaign holds: its candidates, its record of runs, and the way in which it reads a table."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign import pure_gases
from chemwidgets.adsorption.campaign.candidates import Candidates
from chemwidgets.adsorption.campaign.protocols import Cache, ProtocolName, make_protocol
from chemwidgets.adsorption.campaign.record import Record
from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.gases import own_name
from chemwidgets.adsorption.io.grids import results_table
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT
from chemwidgets.adsorption.io.sheets import Conditions, Sheet, open_table
from chemwidgets.adsorption.points import MOST_GASES, Measurements
from chemwidgets.adsorption.pure.mixing import Pure
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_seed, listing, warn
from chemwidgets.common.reading import Reading
from chemwidgets.common.results import Result
from chemwidgets.common.tables import source_name

TARGETS = (0.25, 100.0)  # %


class Holdings(Result):
    """No method here fits a model or changes the record."""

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
        """Copy the campaign, which takes next to no time.

        Returns
        -------
        Campaign
            One that goes its own way from here.
        """
        return copy.copy(self)

    @property
    def data_caption(self) -> Caption:
        """The data, with any material or branch that was picked from it, and the response.

        :meta private:
        """
        picked = (f"{column} {level}" for column, level in self.candidates.sheet.choices.only.items() if level)
        return Caption(self.data_name, f"{listing(self.species)} uptake ({self.unit})", tuple(picked))

    @property
    def caption(self) -> Caption:
        """What each figure and table says of the campaign. Set `data_name` to name the data yourself.

        :meta private:
        """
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
        """The unit of every uptake that the campaign gives, such as "mg/g"."""
        return self._unit or USUAL_UNIT

    def explain(self) -> Reading:
        """How the table of candidates was understood, as the dashboard's card shows it.

        :meta private:
        """
        return self.candidates.sheet.explained(self.unit).with_notes(*self.candidates.notes)

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the table of candidates: its role and unit, stated or guessed, and why."""
        return self.explain().frame()

    @property
    def n_points(self) -> int:
        """The number of results so far. Failed runs do not count."""
        return len(self._record.results)

    @property
    def data_requirement(self) -> float:
        """The results as a percentage of the candidates."""
        return 100 * self.n_points / len(self.candidates)

    @property
    def measurements(self) -> Measurements:
        """The results so far, as arrays.

        :meta private:
        """
        return self._record.results

    @property
    def runs(self) -> Measurements:
        """`measurements`, with the failed runs among them.

        :meta private:
        """
        return self._record.runs

    @property
    def results(self) -> pd.DataFrame:
        """Every run in order, in Pa, K and `unit`, with its round and, if it failed, the reason."""
        table = results_table(self._record.runs, self.species, self.unit)
        table["round"] = np.array(self._record.rounds, dtype=np.int64)
        if any(self._record.failures):
            table["failure"] = self._record.failures
        return table

    def results_in_table(self) -> pd.DataFrame:
        """The rows of the table of candidates that have uptakes.

        :meta private:
        """
        found = self.candidates.sheet.measurements(self.unit)
        return results_table(found[found.succeeded], self.species, self.unit)

    def results_beyond_table(self) -> pd.DataFrame:
        """The `results` that the table of candidates does not hold itself.

        :meta private:
        """
        own = Record(self.candidates.sheet.measurements(self.unit))
        return self.results[~own.holds(self._record.runs)]

    def runs_since(self, earlier: "Holdings") -> np.ndarray:
        """Which of the `runs` an earlier copy does not hold.

        :meta private:
        """
        return ~earlier._record.holds(self._record.runs)

    @property
    def has_model(self) -> bool:
        """Whether it can predict, which takes a result or a pure isotherm for every gas."""
        return self._protocol.can_fit(self._record.results)

    @property
    def is_fitted(self) -> bool:
        """Whether the model is at hand, so that a prediction takes no fitting.

        :meta private:
        """
        return self._protocol.has_cached(self._record.results)

    @property
    def fit_sizes(self) -> list[int]:
        """The number of results at each fit.

        :meta private:
        """
        return [size for size in self._record.sizes if self._protocol.can_fit(self._record.results[:size])]

    @property
    def pending_rows(self) -> list[int]:
        """The positions among the candidates of the points that are still out.

        :meta private:
        """
        return sorted(self._record.pending)

    def _taken(self) -> tuple[Integers, Integers]:
        """The candidates that are done, failed or pending, and the others."""
        taken = np.zeros(len(self.candidates) + 1, dtype=bool)
        taken[[*self._record.rows, *self._record.pending]] = True  # a result off the grid marks the spare last place
        return np.flatnonzero(taken[:-1]), np.flatnonzero(~taken[:-1])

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

    def labelled_points(self, conditions: Conditions | None, **choices: Any) -> tuple[pd.DataFrame, Floats]:
        """The columns by which the user knows the rows of a table, or the candidates, and their points.

        :meta private:
        """
        if conditions is None:
            return self.candidates.table[self.candidates.sheet.labels], self.candidates.points
        sheet = self._open(conditions, **choices)
        return sheet.table[sheet.labels], self.candidates.complete(sheet.points)

    def points_of(self, conditions: Conditions) -> Floats:
        """The rows of a table as an array of points.

        :meta private:
        """
        return self.labelled_points(conditions)[1]

    def order_of(self, gases: Sequence[str]) -> list[int]:
        """The place among the species of each of the same gases, which may be named otherwise.

        :meta private:
        """
        names = [own_name(gas, self.species) for gas in gases]
        if sorted(names) != sorted(self.species):
            raise InputError(f"Its gases are {listing(gases)}, not {listing(self.species)}.")
        return [self.species.index(name) for name in names]

    @property
    def n_starting(self) -> int:
        """The points that the protocol takes before its model chooses any.

        :meta private:
        """
        return min(self._protocol.n_starting, len(self.candidates))
