"""Uptakes and selectivities from a campaign's model, with their intervals."""

from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign import scoring
from chemwidgets.adsorption.campaign.facets.holdings import Holdings
from chemwidgets.adsorption.campaign.protocols import in_blocks
from chemwidgets.adsorption.io.molar_masses import uptake_factor
from chemwidgets.adsorption.io.sheets import Conditions, beside
from chemwidgets.adsorption.models.extrapolation import gap_variance, outside, widened
from chemwidgets.adsorption.models.steps import SteppedTrend
from chemwidgets.adsorption.points import PRESSURE, TEMPERATURE, Posterior, mole_fractions
from chemwidgets.adsorption.pure.mixing import mix
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.tables import TableSource, annotate
from chemwidgets.common.threads import one_thread

_ONE_STEP = 0.2  # in ln pressure; a lopsided step is fitted as two that are this close


class Predictions(Holdings):
    """The model is fitted when it is first needed, and remembered."""

    @one_thread()
    def posterior(self, points: Floats) -> tuple[Posterior, np.ndarray]:
        """The model at an array of points, and whether each is in a gap or beyond the ranges that it has seen.

        :meta private:
        """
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
        """Whether the model starts from a pure isotherm for every gas.

        :meta private:
        """
        return len(self.pure) == len(self.species) and self.protocol != "published"

    @property
    def knows_temperature(self) -> bool:
        """Whether results, or pure isotherms, show how every gas's uptake changes with temperature.

        :meta private:
        """
        temperatures = self._record.results.points[:, TEMPERATURE]
        by_pure = self.rests_on_pure and all(len(each.curves) > 1 for each in self.pure.values())
        return by_pure or bool(len(temperatures) and np.ptp(temperatures) > 2)

    @one_thread()
    def correlations(self, points: Floats) -> Floats:
        """Those of the model's errors in ln uptake, for every point of the first gas, then of the second, and so on.

        :meta private:
        """
        covariance = self._protocol.fit(self._record.results).model.covariance(points)
        spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
        return np.asarray((covariance / np.outer(spread, spread)).clip(-1, 1))

    def step_pressures(self, point: Floats) -> Floats:
        """Where the model has steps within the grid, in Pa, at a point's composition and temperature.

        :meta private:
        """
        trend = getattr(self._protocol.fit(self._record.results).model, "trend", None)
        found = trend.pressures(point) if isinstance(trend, SteppedTrend) else np.empty(0)
        low, high = self.candidates.levels.pressure[[0, -1]]
        is_distinct = np.diff(np.log(found), prepend=-np.inf) > _ONE_STEP
        return np.asarray(found[is_distinct & (found >= low) & (found <= high)])

    def predict(
        self, conditions: Conditions | None = None, *, confidence: float = 0.95, **choices: Any
    ) -> pd.DataFrame:
        """Predict each gas's uptake, with limits.

        Parameters
        ----------
        conditions : path, DataFrame or mapping, optional
            A row a feed, headed like the candidates, or a mapping such as `{"pressure": 1e5, "composition": 0.15}` in
            Pa and K. None stands for every candidate.
        confidence : float
            The share of new simulations that the limits should hold, between 0 and 1.
        **choices
            How to read the table: `pressure_unit`, `roles`, `units` and `only`, as for `tell`.

        Returns
        -------
        DataFrame
            The table's identifiers as typed, then `<gas>`, `<gas>_low` and `<gas>_high` in the campaign's `unit`.
            `in_gap` marks conditions far from every candidate and result, where the model rests on its assumptions.
        """
        return self._predicted(*self.labelled_points(conditions, **choices), confidence)

    def prediction(self, new: Conditions | None = None, confidence: float = 0.95, **choices: Any) -> pd.DataFrame:
        """Predict in the layout that every tool shares.

        Parameters
        ----------
        new : path, DataFrame or mapping, optional
            The conditions, as for `predict`. None stands for every candidate.
        confidence : float
            The share of new simulations that the limits should hold, between 0 and 1.
        **choices
            How to read the table: `pressure_unit`, `roles`, `units` and `only`, as for `tell`.

        Returns
        -------
        DataFrame
            `prediction`, `low` and `high` in the campaign's `unit`, and `in_gap`, indexed by gas and then by row.
        """
        labels, points = self.labelled_points(new, **choices)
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
        """Predict, and keep the conditions beside the uptakes.

        Parameters
        ----------
        conditions, confidence, **choices
            As for `predict`.

        Returns
        -------
        DataFrame
            The conditions as they were given, and then the columns of `predict`.
        """
        if conditions is None:
            return self._predicted(self.candidates.table, self.candidates.points, confidence)
        sheet = self._open(conditions, **choices)
        return self._predicted(sheet.table, self.candidates.complete(sheet.points), confidence)

    def pair(self, of: str | None = None, over: str | None = None) -> tuple[int, int]:
        """The places of two gases. By default they are the first two that are not named.

        :meta private:
        """
        if len(self.species) < 2:
            raise InputError("Selectivity needs two gases.")
        for gas in filter(None, (of, over)):
            require_choice(gas, self.species, "gas")
        if of and of == over:
            raise InputError("Selectivity is of one gas over another.")
        others = (gas for gas in self.species if gas not in (of, over))
        return self.species.index(of or next(others)), self.species.index(over or next(others))

    def selectivity_of(self, points: Floats, uptakes: Floats, pair: tuple[int, int] = (0, 1)) -> Floats:
        """(q₁/q₂)/(x₁/x₂), with the uptakes in moles. NaN where either gas is absent.

        :meta private:
        """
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
        """Predict a selectivity: the ratio of two gases in the pores, in moles, over their ratio in the feed.

        Parameters
        ----------
        conditions : path, DataFrame or mapping, optional
            As for `predict`. None stands for every candidate.
        of, over : str, optional
            The two gases. By default they are the first two.
        confidence : float
            The share of new simulations that the limits should hold, between 0 and 1.
        **choices
            How to read the table: `pressure_unit`, `roles`, `units` and `only`, as for `tell`.

        Returns
        -------
        DataFrame
            `selectivity`, `low`, `high` and `in_gap`. They are NaN where either gas is absent.
        """
        pair, (labels, points) = self.pair(of, over), self.labelled_points(conditions, **choices)
        posterior, in_gap = self.posterior(points)
        value = self.selectivity_of(points, posterior.uptake, pair)
        factor = posterior.ratio_interval_factor(pair, confidence)
        columns = {"selectivity": value, "low": value / factor, "high": value * factor, "in_gap": in_gap}
        return beside(labels, columns)

    def validate(self, results: TableSource, **choices: Any) -> pd.DataFrame:
        """Score the model on results that it does not learn from.

        Parameters
        ----------
        results : path or DataFrame
            Conditions and uptakes, as for `tell`.
        **choices
            How to read the table: `pressure_unit`, `roles`, `units` and `only`, as for `tell`.

        Returns
        -------
        DataFrame
            A row a gas: `mre`, the mean relative error in %; `r2`; and `coverage`, the percentage of the uptakes above
            zero that lie in the 95% intervals.
        """
        sheet = self._open(results, **choices)
        points, true = self.candidates.complete(sheet.points), sheet.one_series(self.unit).uptakes
        return pd.DataFrame(scoring.accuracy(self.posterior(points)[0], true), list(self.species))
