"""The estimates, scores and predictions of a fit. Each is worked out when first asked for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc, stdtr, stdtrit

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError, checked_confidence, require_choice
from chemwidgets.doe.regression import equations
from chemwidgets.doe.regression.coded_runs import Study
from chemwidgets.doe.regression.least_squares import Decomposition, left_out_errors, partial_ss, ratio
from chemwidgets.doe.regression.transforms import Transform
from chemwidgets.doe.space.factors import Space, number_column
from chemwidgets.doe.space.terms import Basis, Term, term_names

_VALIDITY_SLOPE = 0.57647  # makes a lack-of-fit p of 0.05 score 0.25
_ROUNDING = 1e-24  # a sum of squares this far below the data's own is zero
_LEVERAGE_MARGIN = 2.0
_COEFFICIENT_COLUMNS = pd.Index(["estimate", "std_error", "p_value", "low", "high"])
Interval = Literal["run", "mean"]


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel:
    """The numbers of a least-squares fit, on the modelled scale."""

    study: Study
    decomposition: Decomposition
    transform: Transform
    hierarchy: bool = True

    @property
    def response(self) -> str:
        return self.study.response

    @property
    def space(self) -> Space:
        return self.study.space

    @property
    def basis(self) -> Basis:
        return self.decomposition.basis

    @property
    def factors(self) -> list[str]:
        return [self.space.names[index] for index in self.space.settable]

    @cached_property
    def terms(self) -> list[str]:
        """The terms' names, without the intercept and blocks."""
        return term_names(self.basis.terms, self.space)

    @property
    def interacting(self) -> list[tuple[str, str]]:
        """The factors of each two-factor interaction, with a numeric one first. Blending terms are left out."""
        factors = self.space.factors
        pairs = (t for t in self.basis.terms if len(t) == len(set(t)) == 2 and t[0] not in self.space.components)
        ordered = (sorted(pair, key=lambda index: bool(factors[index].levels)) for pair in pairs)
        return [(factors[first].name, factors[second].name) for first, second in ordered]

    @property
    def aliases(self) -> Mapping[str, tuple[str, ...]]:
        """Each term that was asked for but left out, with the terms that it is confounded with."""
        return self.decomposition.aliases

    @cached_property
    def values(self) -> Floats:
        """The response on the scale that is modelled."""
        return self.transform.forward(self.study.observed)

    @cached_property
    def estimates(self) -> Floats:
        return self.decomposition.solve(self.values)

    @cached_property
    def residuals(self) -> Floats:
        residuals = self.decomposition.residuals(self.values)
        return residuals * (residuals @ residuals > _ROUNDING * (self.values @ self.values))

    @cached_property
    def left_out_errors(self) -> Floats:
        return left_out_errors(self.residuals, self.decomposition.leverage)

    @property
    def n_runs(self) -> int:
        return len(self.values)

    @property
    def df_residual(self) -> int:
        """Runs less coefficients, the intercept among them."""
        return self.n_runs - len(self.estimates)

    @cached_property
    def total_ss(self) -> float:
        return float(((self.values - self.values.mean()) ** 2).sum())

    @cached_property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def press(self) -> float:
        return float(self.left_out_errors @ self.left_out_errors)

    @property
    def residual_sd(self) -> float:
        return float(np.sqrt(ratio(self.rss, self.df_residual)))

    @property
    def r2(self) -> float:
        return 1 - self.rss / self.total_ss

    @property
    def r2_adjusted(self) -> float:
        return 1 - self.residual_sd**2 / (self.total_ss / (self.n_runs - 1))

    @property
    def q2(self) -> float:
        """The share of the variation that the model predicts in runs left out one at a time."""
        return 1 - self.press / self.total_ss

    @property
    def aic(self) -> float:
        if not self.rss:
            return np.nan
        return float(self.n_runs * (np.log(2 * np.pi * self.rss / self.n_runs) + 1) + 2 * len(self.estimates))

    @property
    def aicc(self) -> float:
        count = len(self.estimates)
        return self.aic + ratio(2 * count * (count + 1), self.df_residual - 1)

    @cached_property
    def pure_error(self) -> tuple[float, int]:
        """The sum of squares among replicates, and its degrees of freedom."""
        squares, df = self.study.pure_error(self.values)
        return squares * bool(squares > _ROUNDING * (self.values @ self.values)), df

    @property
    def lack_of_fit_f(self) -> float:
        squares, df = self.pure_error
        return ratio(ratio(max(self.rss - squares, 0), self.df_residual - df), ratio(squares, df))

    @property
    def lack_of_fit_p(self) -> float:
        return float(fdtrc(self.df_residual - self.pure_error[1], self.pure_error[1], self.lack_of_fit_f))

    @property
    def validity(self) -> float:
        """Above 0.25 unless the lack of fit is significant."""
        return float(1 + _VALIDITY_SLOPE * np.log10(np.maximum(self.lack_of_fit_p, 1e-300)))

    @property
    def reproducibility(self) -> float:
        return 1 - ratio(*self.pure_error) / (self.total_ss / (self.n_runs - 1))

    def t_value(self, confidence: float = 0.95) -> float:
        return float(stdtrit(self.df_residual, (1 + checked_confidence(confidence)) / 2))

    def inference(self, estimates: Floats, variances: Floats, names: Sequence[str]) -> pd.DataFrame:
        """Errors, p-values and 95% t-intervals, from variances for a noise variance of 1."""
        errors = self.residual_sd * np.sqrt(variances)
        p_values = 2 * stdtr(self.df_residual, -np.abs(estimates) / np.where(errors > 0, errors, np.nan))
        margins = self.t_value() * errors
        cells = np.column_stack([estimates, errors, p_values, estimates - margins, estimates + margins])
        return pd.DataFrame(cells, index=pd.Index(names, name="term"), columns=_COEFFICIENT_COLUMNS.view())

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """In coded units: estimate, std_error, p_value, and the 95% interval from low to high."""
        return self.inference(self.estimates, self.decomposition.covariance.diagonal(), self.basis.column_names)

    @cached_property
    def natural_coefficients(self) -> pd.DataFrame:
        """The same for the factors in their own units. Qualitative factors stay coded."""
        names, mapping = equations.natural_mapping(self.basis)
        return self.inference(mapping @ self.estimates, self.decomposition.variance_at(mapping), names)

    @property
    def equation(self) -> str:
        """The model in natural units."""
        return equations.equation(self.transform.describe(self.response), self.natural_coefficients, self.space)

    @cached_property
    def vif(self) -> pd.Series:
        """How many times each coefficient's variance is inflated by correlation with the others."""
        matrix, start = self.decomposition.matrix, int(self.basis.has_intercept)
        spread = ((matrix - start * matrix.mean(axis=0)) ** 2).sum(axis=0)
        inflation = self.decomposition.covariance.diagonal() * spread
        return pd.Series(inflation[start:], index=self.basis.column_names[start:], name="vif")

    @cached_property
    def term_tests(self) -> dict[Term, tuple[float, int, float]]:
        """For each term, the sum of squares that only it explains, its degrees of freedom, and the p-value."""
        tests = {}
        for term, span in self.basis.spans.items():
            squares = partial_ss(self.estimates, self.decomposition.covariance, span)
            tests[term] = squares, len(span), self.f_test(squares, len(span))[1]
        return tests

    def f_test(self, squares: float, df: int) -> tuple[float, float]:
        """F and its p-value, for a sum of squares against the residual."""
        statistic = ratio(ratio(squares, df), self.residual_sd**2)
        return statistic, float(fdtrc(df, self.df_residual, statistic))

    @cached_property
    def studentised_residuals(self) -> Floats:
        """Each residual over its standard error, with the noise estimated from the other runs."""
        if self.df_residual < 2:
            return np.full(self.n_runs, np.nan)
        others_ss = np.maximum(self.rss - self.residuals * self.left_out_errors, 1e-12 * self.rss)
        errors = np.sqrt(others_ss / (self.df_residual - 1) * np.abs(1 - self.decomposition.leverage))
        return self.residuals / np.where(errors > 0, errors, np.nan)

    @property
    def outliers(self) -> list[int]:
        """The rows whose studentised residual any run would reach by chance only 5% of the time (Bonferroni)."""
        limit = stdtrit(self.df_residual - 1, 1 - 0.025 / self.n_runs)
        return [int(row) for row in self.study.rows[np.abs(self.studentised_residuals) > limit]]

    @property
    def fitted(self) -> Floats:
        """The prediction for each run, in the response's own units."""
        return self.transform.inverse(self.values - self.residuals)

    @cached_property
    def excluded_runs(self) -> pd.DataFrame:
        """How the model does on the runs that were excluded. NaN where it has not seen a run's level."""
        rows = self.study.excluded
        table = self.study.table.iloc[rows]
        mean = np.full(len(table), np.nan)
        for position in range(len(table)):
            with suppress(InputError):
                mean[position] = self.mean_and_variance(self.space.encode(table.iloc[[position]]))[0][0]
        observed = number_column(table, self.response)
        residuals = self.transform.forward(observed) - mean
        columns = {"observed": observed, "predicted": self.transform.inverse(mean), "residual": residuals}
        return self.study.beside_runs(rows, columns) if rows else pd.DataFrame(columns, index=table.index)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Each run used, with its identifiers and levels. Observed and predicted are in the response's own units."""
        columns = {
            "observed": self.study.observed,
            "predicted": self.fitted,
            "residual": self.residuals,
            "studentised": self.studentised_residuals,
            "leverage": self.decomposition.leverage,
            "left_out_error": self.left_out_errors,
        }
        return self.study.beside_runs(self.study.rows, columns)

    @property
    def leverage_limit(self) -> float:
        return _LEVERAGE_MARGIN * float(self.decomposition.leverage.max())

    def mean_and_variance(self, points: Floats) -> tuple[Floats, Floats]:
        """The fitted mean at coded points, on the modelled scale, and its variance for a noise variance of 1."""
        matrix = self.basis.matrix(points)
        return matrix @ self.estimates, self.decomposition.variance_at(matrix)

    def outside(self, points: Floats, variance: Floats) -> Mask:
        """Past a factor's extremes, or in a corner that the runs leave empty: far less certain than any run."""
        return self.study.beyond_box(points) | (variance > self.leverage_limit * (1 + 1e-6))

    def predict_points(
        self, points: Floats, *, interval: Interval = "run", confidence: float = 0.95
    ) -> dict[str, NDArray[np.float64 | np.bool_]]:
        """`predict` for coded points, as arrays."""
        require_choice(interval, ("run", "mean"), "interval")
        mean, variance = self.mean_and_variance(points)
        margin = self.t_value(confidence) * self.residual_sd * np.sqrt(variance + (interval == "run"))
        prediction, low, high = map(self.transform.inverse, (mean, mean - margin, mean + margin))
        columns = {"prediction": prediction, "low": low, "high": high, "outside": self.outside(points, variance)}
        if np.isfinite([self.transform.low, self.transform.high]).any():
            columns["impossible"] = (prediction < self.transform.low) | (prediction > self.transform.high)
        return columns  # type: ignore[return-value]
