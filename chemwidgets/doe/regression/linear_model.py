"""The estimates, scores and predictions of a fit. Each is worked out when first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import checked_confidence, require_choice
from chemwidgets.doe.regression import equations
from chemwidgets.doe.regression.least_squares import Decomposition, decompose, left_out_errors, partial_ss, ratio
from chemwidgets.doe.regression.rivals import Rivals, find_rivals
from chemwidgets.doe.regression.transforms import Transform
from chemwidgets.doe.space.factors import Space
from chemwidgets.doe.space.terms import CURVATURE, Basis, Curvature, Term, term_names
from chemwidgets.doe.studies.coded_runs import Study

SIGNIFICANCE = 0.05
USABLE_SCORE = 0.5
_VALIDITY_SLOPE = 0.57647  # makes a lack-of-fit p of 0.05 score 0.25
_ROUNDING = 1e-24  # a sum of squares this far below the data's own is zero
_LEVERAGE_MARGIN = 2.0
_COEFFICIENT_COLUMNS = pd.Index(["estimate", "std_error", "p_value", "low", "high"])
Interval = Literal["run", "mean"]


class TermSearch(Protocol):
    """Whatever chose a model's terms from its own runs."""

    @property
    def nested_q2(self) -> float: ...


def f_tail(df: float, df_error: float, statistic: float) -> float:
    """The p-value of F. With a known variance, and so infinite `df_error`, it is that of chi-square."""
    return float(chdtrc(df, df * statistic) if np.isinf(df_error) else fdtrc(df, df_error, statistic))


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel:
    """The numbers of a least-squares fit, on the modelled scale.

    Other fits are least squares too, once their runs are weighted so that the errors are independent and alike.
    They override `whiten`, `estimates`, `noise` and `degrees`.
    """

    is_ordinary: ClassVar[bool] = True
    usable_score: ClassVar[float] = USABLE_SCORE

    study: Study
    decomposition: Decomposition
    transform: Transform
    hierarchy: bool = True
    asked: tuple[Term, ...] = ()  # the terms that this model, or the one that it was pruned from, had to leave out
    chosen_by: TermSearch | None = None

    @property
    def response(self) -> str:
        """The name of the column that is modelled."""
        return self.study.response

    @property
    def subject(self) -> str:
        """What is predicted: the response, or for passes and fails its chance."""
        return self.study.name if self.study.family == "binomial" else self.response

    @property
    def space(self) -> Space:
        """:meta private:"""
        return self.study.space

    @property
    def basis(self) -> Basis:
        """:meta private:"""
        return self.decomposition.basis

    @property
    def factors(self) -> list[str]:
        """The names of the factors, without blocks and covariates."""
        return [self.space.names[index] for index in self.space.settable]

    @cached_property
    def terms(self) -> list[str]:
        """The terms' names, without the intercept and blocks."""
        return term_names(self.basis.terms, self.space)

    @property
    def interacting(self) -> list[tuple[str, str]]:
        """The factors of each two-factor interaction, with a numeric one first. Blends of two are left out."""
        factors = self.space.factors
        pairs = (t for t in self.basis.terms if len(t) == len(set(t)) == 2 and not set(t) <= set(self.space.components))
        ordered = (sorted(pair, key=lambda index: bool(factors[index].levels)) for pair in pairs)
        return [(factors[first].name, factors[second].name) for first, second in ordered]

    @property
    def aliases(self) -> Mapping[str, tuple[str, ...]]:
        """Each term that was asked for but left out, with the terms that it is confounded with."""
        by_rival = {rival: (name,) for name, rivals in self.rivals.items() for rival in rivals} if self.asked else {}
        asked = {name: by_rival[name] for name in map(self.basis.name, self.asked) if name in by_rival}
        squares = Curvature.of(self.space.pooled).squares * (self.basis.curvature_column is not None)
        return {self.basis.name(term): (CURVATURE,) for term in squares} | asked | dict(self.decomposition.aliases)

    @cached_property
    def _rivals(self) -> Rivals:
        return find_rivals(self.decomposition, self.study, self.asked)

    @cached_property
    def rival_terms(self) -> dict[Term, list[Term]]:
        """:meta private:"""
        owners = {column: term for term, span in self.basis.spans.items() for column in span}
        found: dict[Term, list[Term]] = {}
        pairs = zip(self._rivals.basis.terms, self._rivals.partners, strict=True)
        for rival, partner in sorted(pairs, key=lambda pair: pair[1]):
            found.setdefault(owners[partner], []).append(rival)
        return found

    @property
    def rivals(self) -> dict[str, list[str]]:
        """For each term that has any, the terms outside the model that would fit the runs just as well in its place."""
        return {self.basis.name(term): term_names(rivals, self.space) for term, rivals in self.rival_terms.items()}

    @cached_property
    def unsettled(self) -> dict[str, list[str]]:
        """The `rivals` of the terms that may matter, and the squares that could give a curvature that is left out."""
        tests = self.term_tests
        found = {
            self.basis.name(term): term_names(rivals, self.space)
            for term, rivals in self.rival_terms.items()
            if not tests[term][2] > SIGNIFICANCE
        }
        if self._misses_curvature:
            found[CURVATURE] = term_names(Curvature.of(self.space.pooled).squares, self.space)
        return found

    @cached_property
    def _misses_curvature(self) -> bool:
        """Whether the centre points show a curvature that no term takes up."""
        if self.curvature is None or not self.curvature["p_value"] < SIGNIFICANCE:
            return False
        curvature = Curvature.of(self.space.pooled)
        return not any(term in self.basis.spans for term in (curvature, *curvature.squares))

    @cached_property
    def _with_curvature(self) -> "LinearModel":
        term = Curvature.of(self.space.pooled)
        terms = (*(other for other in self.basis.terms if other not in term.squares), term)
        return replace(self, decomposition=decompose(Basis(self.space, terms), self.study.points))

    @cached_property
    def curvature(self) -> pd.Series | None:
        """The corners less the centre points, with its test, where the runs cannot say which factor curves."""
        if not self.space.pooled:
            return None
        model = self._with_curvature if self.basis.curvature_column is None else self
        at = model.basis.curvature_column
        return None if at is None else model.coefficients.iloc[at]

    def whiten(self, values: Floats) -> Floats:
        """A row for each run, weighted so that the errors are independent and alike.

        :meta private:
        """
        return values

    @cached_property
    def whitened(self) -> Decomposition:
        """:meta private:"""
        fit = self.decomposition
        return fit if self.is_ordinary else fit.with_rows(self.whiten(fit.matrix))

    @property
    def whitened_residuals(self) -> Floats:
        """:meta private:"""
        return self.whiten(self.residuals)

    @property
    def noise(self) -> float:
        """The standard deviation of the whitened errors.

        :meta private:
        """
        return self.residual_sd

    def degrees(self, rows: Floats) -> Floats | float:
        """The degrees of freedom of each of some combinations of the coefficients.

        :meta private:
        """
        return self.df_residual

    @cached_property
    def values(self) -> Floats:
        """The response on the scale that is modelled."""
        return self.transform.forward(self.study.observed)

    @cached_property
    def estimates(self) -> Floats:
        """The coded coefficients as an array, in the order of `coefficients`."""
        return self.decomposition.solve(self.values)

    @cached_property
    def residuals(self) -> Floats:
        """Each run's response less its fitted value, on the modelled scale."""
        residuals = self.decomposition.residuals(self.values)
        return residuals * (residuals @ residuals > _ROUNDING * (self.values @ self.values))

    @cached_property
    def left_out_errors(self) -> Floats:
        """Each run's response less its prediction from the other runs, on the modelled scale."""
        return left_out_errors(self.residuals, self.decomposition.leverage)

    @property
    def n_runs(self) -> int:
        """How many runs were used."""
        return len(self.values)

    @property
    def df_residual(self) -> int:
        """Runs less coefficients, the intercept among them."""
        return self.n_runs - len(self.basis.columns)

    @cached_property
    def total_ss(self) -> float:
        """The sum of squares of the response about its mean, on the modelled scale."""
        return float(((self.values - self.values.mean()) ** 2).sum())

    @cached_property
    def rss(self) -> float:
        """The sum of the squared residuals."""
        return float(self.residuals @ self.residuals)

    @property
    def press(self) -> float:
        """The sum of the squared `left_out_errors`."""
        return float(self.left_out_errors @ self.left_out_errors)

    @property
    def residual_sd(self) -> float:
        """The standard deviation of the runs about the model, on the modelled scale."""
        return float(np.sqrt(ratio(self.rss, self.df_residual)))

    @property
    def r2(self) -> float:
        """The share of the variation that the model reproduces in its own runs."""
        return 1 - self.rss / self.total_ss

    @property
    def r2_adjusted(self) -> float:
        """R² with a penalty for each coefficient."""
        return 1 - self.residual_sd**2 / (self.total_ss / (self.n_runs - 1))

    @property
    def q2(self) -> float:
        """The share of the variation that the model predicts in runs left out one at a time."""
        return 1 - self.press / self.total_ss

    @cached_property
    def nested_q2(self) -> float | None:
        """If a search chose the terms: Q² with that search repeated without each run."""
        return self.chosen_by.nested_q2 if self.chosen_by else None

    @cached_property
    def _left_by_nuisance(self) -> tuple[float, float]:
        """The residual sum of squares, and PRESS, of the blocks and covariates alone. Neither exceeds the total."""
        columns = [at for index in self.space.nuisance for at in self.basis.spans.get((index,), ())]
        if not columns:
            return self.total_ss, self.total_ss
        q = np.linalg.qr(np.column_stack([np.ones(self.n_runs), self.decomposition.matrix[:, columns]]))[0]
        residuals = self.values - q @ (q.T @ self.values)
        residuals *= residuals @ residuals > _ROUNDING * (self.values @ self.values)
        errors = left_out_errors(residuals, np.vecdot(q, q))
        return float(residuals @ residuals), float(np.fmin(errors @ errors, self.total_ss))

    @property
    def net_r2(self) -> float:
        """The share that the factors explain of what blocks and covariates leave. Without those, it is R²."""
        return 1 - ratio(self.rss, self._left_by_nuisance[0])

    @property
    def net_q2(self) -> float:
        """The share that the factors predict of what blocks and covariates leave. Without those, it is Q²."""
        return 1 - ratio(self.press, self._left_by_nuisance[1])

    @property
    def expected_q2(self) -> float:
        """What to expect on new runs: `net_q2`, or its nested figure if a search chose the terms and that is lower."""
        if self.nested_q2 is None or self.nested_q2 >= self.q2:
            return self.net_q2
        return 1 - ratio((1 - self.nested_q2) * self.total_ss, self._left_by_nuisance[1])

    @property
    def usable(self) -> bool:
        """Whether `expected_q2` is high enough to rely on the predictions: above 0.5."""
        return self.expected_q2 > self.usable_score

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Of two models of the same runs, the lower is better."""
        if not self.rss:
            return np.nan
        return float(self.n_runs * (np.log(2 * np.pi * self.rss / self.n_runs) + 1) + 2 * len(self.estimates))

    @property
    def aicc(self) -> float:
        """The AIC, corrected for a small number of runs."""
        count = len(self.estimates)
        return self.aic + ratio(2 * count * (count + 1), self.df_residual - 1)

    @cached_property
    def pure_error(self) -> tuple[float, int]:
        """The sum of squares among replicates, and its degrees of freedom."""
        squares, df = self.study.pure_error(self.values) if self.is_ordinary else (0.0, 0)
        return squares * bool(squares > _ROUNDING * (self.values @ self.values)), df

    @property
    def lack_of_fit_f(self) -> float:
        """The mean square of what the model misses, over that among replicates."""
        squares, df = self.pure_error
        return ratio(ratio(max(self.rss - squares, 0), self.df_residual - df), ratio(squares, df))

    @property
    def lack_of_fit_p(self) -> float:
        """Below 0.05, the model misses the runs by more than their replicates differ."""
        return float(fdtrc(self.df_residual - self.pure_error[1], self.pure_error[1], self.lack_of_fit_f))

    @property
    def validity(self) -> float:
        """Above 0.25 unless the lack of fit is significant."""
        return float(1 + _VALIDITY_SLOPE * np.log10(np.maximum(self.lack_of_fit_p, 1e-300)))

    @property
    def reproducibility(self) -> float:
        """One less the variance among replicates over that of all runs. Above 0.5 is acceptable."""
        return 1 - ratio(*self.pure_error) / (self.total_ss / (self.n_runs - 1))

    def t_value(self, confidence: float = 0.95) -> float:
        """Give the multiple of a standard error that makes a two-sided interval.

        Parameters
        ----------
        confidence : float
            Between 0 and 1.

        Returns
        -------
        float
            Student's t for the residual degrees of freedom.
        """
        return float(stdtrit(self.df_residual, (1 + checked_confidence(confidence)) / 2))

    def inference(
        self, estimates: Floats, variances: Floats, names: Sequence[str], df: Floats | float | None = None
    ) -> pd.DataFrame:
        """Errors, p-values and 95% t-intervals, from variances for a noise variance of 1.

        :meta private:
        """
        df = self.df_residual if df is None else df
        errors = np.where(np.isnan(df), np.nan, self.noise * np.sqrt(variances))
        p_values = 2 * stdtr(df, -np.abs(estimates) / np.where(errors > 0, errors, np.nan))
        margins = stdtrit(df, 0.975) * errors
        cells = np.array([estimates, errors, p_values, estimates - margins, estimates + margins]).T
        return pd.DataFrame(cells, pd.Index(names, name="term"), _COEFFICIENT_COLUMNS.view(), copy=False)

    def combinations(self, rows: Floats, names: Sequence[str]) -> pd.DataFrame:
        """`inference` for some combinations of the coefficients, a row each.

        :meta private:
        """
        return self.inference(rows @ self.estimates, self.whitened.variance_at(rows), names, self.degrees(rows))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """In coded units: estimate, std_error, p_value, and the 95% interval from low to high."""
        return self.combinations(np.eye(len(self.estimates)), self.basis.column_names)

    @cached_property
    def natural_coefficients(self) -> pd.DataFrame:
        """The same for the factors in their own units. Qualitative factors and the curvature stay coded."""
        names, mapping = equations.natural_mapping(self.basis)
        return self.combinations(mapping, names)

    @property
    def equation(self) -> str:
        """The model in natural units."""
        return equations.equation(self.transform.describe(self.subject), self.natural_coefficients, self.space)

    @cached_property
    def vif(self) -> pd.Series:
        """How many times each coefficient's variance is inflated by correlation with the others."""
        matrix, start = self.decomposition.matrix, int(self.basis.has_intercept)
        spread = ((matrix - start * matrix.mean(axis=0)) ** 2).sum(axis=0)
        inflation = self.decomposition.covariance.diagonal() * spread
        return pd.Series(inflation[start:], index=self.basis.column_names[start:], name="vif")

    @property
    def term_tests(self) -> dict[Term, tuple[float, int, float]]:
        """For each term, the sum of squares that only it explains, its degrees of freedom, and the p-value.

        :meta private:
        """
        return self.wald_tests

    @cached_property
    def wald_tests(self) -> dict[Term, tuple[float, int, float]]:
        """:meta private:"""
        tests = {}
        for term, span in self.basis.spans.items():
            squares = partial_ss(self.estimates, self.whitened.covariance, span)
            statistic = ratio(squares / len(span), self.noise**2)
            tests[term] = squares, len(span), f_tail(len(span), self.test_degrees(span), statistic)
        return tests

    def test_degrees(self, span: range) -> float:
        """The denominator's degrees of freedom, in the test of some columns together.

        :meta private:
        """
        return self.df_residual

    def f_test(self, squares: float, df: int) -> tuple[float, float]:
        """F and its p-value, for a sum of squares against the residual.

        :meta private:
        """
        statistic = ratio(ratio(squares, df), self.residual_sd**2)
        return statistic, float(fdtrc(df, self.df_residual, statistic))

    @cached_property
    def studentised_residuals(self) -> Floats:
        """Each residual over its standard error, with the noise estimated from the other runs."""
        if self.df_residual < 2:
            return np.full(self.n_runs, np.nan)
        residuals, leverage = self.whitened_residuals, self.whitened.leverage
        rss = residuals @ residuals
        others_ss = np.maximum(rss - residuals * left_out_errors(residuals, leverage), 1e-12 * rss)
        errors = np.sqrt(others_ss / (self.df_residual - 1) * np.abs(1 - leverage))
        return residuals / np.where(errors > 0, errors, np.nan)

    @property
    def outliers(self) -> list[int]:
        """The rows whose studentised residual any run would reach by chance only 5% of the time (Bonferroni)."""
        limit = stdtrit(self.df_residual - 1, 1 - 0.025 / self.n_runs)
        return [int(row) for row in self.study.rows[np.abs(self.studentised_residuals) > limit]]

    @property
    def fitted(self) -> Floats:
        """The prediction for each run, in the response's own units."""
        return self.transform.inverse(self.values - self.residuals)

    def misses(self, observed: Floats, mean: Floats) -> Floats:
        """Some observations less means that are on the modelled scale, in the units of the residuals.

        :meta private:
        """
        return self.transform.forward(observed) - mean

    @cached_property
    def excluded_figures(self) -> dict[str, Floats]:
        """The numbers of `excluded_runs`, which a repaint needs without their table.

        :meta private:
        """
        observed = self.study.outcome.values[self.study.excluded]
        mean = self.basis.matrix(self.study.excluded_points) @ self.estimates
        mean[np.isnan(self.study.excluded_points).any(axis=1)] = np.nan
        return {
            "observed": observed,
            "predicted": self.transform.inverse(mean),
            "residual": self.misses(observed, mean),
        }

    @cached_property
    def excluded_runs(self) -> pd.DataFrame:
        """How the model does on the runs that were excluded. NaN where it has not seen a run's level."""
        runs, columns = self.study, self.excluded_figures
        return (
            runs.beside_runs(runs.excluded, columns) if runs.excluded else pd.DataFrame(columns, runs.table.index[:0])
        )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Each run used, with its identifiers and levels. Observed and predicted are in the response's own units."""
        columns = {
            "observed": self.study.observed,
            "predicted": self.fitted,
            "residual": self.residuals,
            "studentised": self.studentised_residuals,
            "leverage": self.whitened.leverage,
            "left_out_error": self.left_out_errors,
        }
        return self.study.beside_runs(self.study.rows, columns)

    @property
    def leverage_limit(self) -> float:
        """:meta private:"""
        return _LEVERAGE_MARGIN * float(self.decomposition.leverage.max())

    def mean_and_variance(self, points: Floats) -> tuple[Floats, Floats]:
        """The fitted mean at coded points, on the modelled scale, and its variance for a noise variance of 1.

        :meta private:
        """
        matrix = self.basis.matrix(points)
        return matrix @ self.estimates, self.decomposition.variance_at(matrix)

    def outside(self, points: Floats, variance: Floats) -> Mask:
        """Past a factor's extremes, or in a corner that the runs leave empty: far less certain than any run.

        :meta private:
        """
        return self.study.beyond_box(points) | (variance > self.leverage_limit * (1 + 1e-6))

    def spread(self, rows: Floats, n_new: float) -> tuple[Floats, Floats | float]:
        """The standard error, and its degrees of freedom, of the mean of `n_new` runs at rows of the model matrix.

        :meta private:
        """
        return self.noise * np.sqrt(self.whitened.variance_at(rows) + 1 / n_new), self.degrees(rows)

    def n_new(self, interval: Interval) -> float:
        """How many new runs an interval is for the mean of.

        :meta private:
        """
        return 1 if interval == "run" else np.inf

    def rival_rows(self, points: Floats) -> tuple[Floats, ...]:
        """The model matrix, then as the rivals would have it that predict lowest and highest, if there are any.

        :meta private:
        """
        matrix = self.basis.matrix(points)
        return (matrix, *(self._rivals.extreme_rows(points, matrix, self.estimates) if self._rivals else ()))

    def limits(self, points: Floats, n_new: float, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """For the mean of `n_new` runs, in the response's own units. They hold whichever confounded term is real.

        :meta private:
        """
        ends = []
        for model in (self, self._with_curvature) if self._misses_curvature else (self,):
            for rows in model.rival_rows(points):
                error, df = model.spread(rows, n_new)
                margin, mean = stdtrit(df, (1 + checked_confidence(confidence)) / 2) * error, rows @ model.estimates
                ends += [mean - margin, mean + margin]
        return self.transform.inverse(np.min(ends, axis=0)), self.transform.inverse(np.max(ends, axis=0))

    def predict_points(
        self, points: Floats, *, interval: Interval = "run", confidence: float = 0.95
    ) -> dict[str, NDArray[np.float64 | np.bool_]]:
        """`predict` for coded points, as arrays.

        :meta private:
        """
        require_choice(interval, ("run", "mean"), "interval")
        mean, variance = self.mean_and_variance(points)
        prediction, (low, high) = self.transform.inverse(mean), self.limits(points, self.n_new(interval), confidence)
        columns = {"prediction": prediction, "low": low, "high": high, "outside": self.outside(points, variance)}
        if np.isfinite([self.transform.low, self.transform.high]).any():
            columns["impossible"] = (prediction < self.transform.low) | (prediction > self.transform.high)
        return columns  # type: ignore[return-value]
