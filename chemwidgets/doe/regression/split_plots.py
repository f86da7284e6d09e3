"""Split-plot models: REML for the two variances, and Satterthwaite's degrees of freedom."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.doe.regression import verdicts
from chemwidgets.doe.regression.generalised import GeneralisedModel
from chemwidgets.doe.regression.least_squares import LEVERAGE_TOLERANCE, ratio
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.transforms import Transform
from chemwidgets.doe.space.terms import Term
from chemwidgets.doe.space.whole_plots import WholePlots

_LOG_RATIOS = np.linspace(-14, 21, 71)
_ZOOM = np.linspace(-1, 1, 51)
_FEW_DEGREES = 3


@dataclass(frozen=True, eq=False, repr=False)
class SplitPlotModel(Model):
    """A `Model` in which the runs of each whole plot share a random error, as `fit` gives with `whole_plots`.

    Residuals are from the fixed effects, and Q² leaves out a whole plot at a time.

    Attributes
    ----------
    study, decomposition, transform, hierarchy, asked, chosen_by
        As for `Model`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> runs = doe.design({"oven": (150, 200), "time": (20, 40)}, n_runs=24, hard_to_change=["oven"]).run_sheet()
    >>> runs["response"] = runs["time"] + runs["whole plot"] % 3 + runs["run"] % 2
    >>> doe.fit(runs, "response").hard_to_change
    ['oven']
    """

    is_ordinary = False

    @cached_property
    def plots(self) -> WholePlots:
        """:meta private:"""
        return self.study.plots or WholePlots("", np.arange(self.n_runs))

    @cached_property
    def _strata(self) -> tuple[Floats, Floats, float]:
        """For each contrast between whole plots that the terms leave over, the multiple of the whole-plot variance
        that it carries and its sum of squares; then the sum of squares within the plots."""
        residuals = self.decomposition.residuals(self.values)
        sizes, vectors = self.plots.spectrum(self.decomposition.q)
        between = (self.plots.sums(residuals) @ vectors) ** 2 / sizes
        return sizes, between, max(float(residuals @ residuals - between.sum()), 0)

    @property
    def df_whole_plots(self) -> int:
        """The degrees of freedom that are left for the error between whole plots."""
        return len(self._strata[0])

    @cached_property
    def variance_ratio(self) -> float:
        """The whole-plot variance over that within the plots, by restricted maximum likelihood. It is never below 0."""
        sizes, between, within = self._strata
        if len(sizes) in (0, self.df_residual) or not between.any():
            return 0.0

        def deviance(ratios: Floats) -> Floats:
            scales = 1 + ratios[:, None] * sizes
            squares = within + (between / scales).sum(axis=1)
            return np.asarray(np.log(scales).sum(axis=1) + self.df_residual * np.log(squares))

        best, step = _LOG_RATIOS[deviance(np.exp(_LOG_RATIOS)).argmin()], 0.5
        for _ in range(2):
            trials = best + step * _ZOOM
            best, step = trials[deviance(np.exp(trials)).argmin()], step / 25
        low, middle, high = deviance(np.exp(best + step * np.array([-1, 0, 1])))
        if (bend := low - 2 * middle + high) > 0:  # the vertex of the parabola through those three
            best += step * np.clip((low - high) / (2 * bend), -1, 1)
        at_zero, at_best = deviance(np.array([0, np.exp(best)]))
        return float(np.exp(best)) if at_best < at_zero else 0.0

    def whiten(self, values: Floats) -> Floats:
        return self.plots.scaled(values, self.variance_ratio, -0.5)

    @cached_property
    def estimates(self) -> Floats:
        """The coded coefficients as an array, by generalised least squares."""
        return self.whitened.solve(self.whiten(self.values))

    @cached_property
    def residuals(self) -> Floats:
        """Each run's response less its fitted value. That includes the error of its whole plot."""
        return self.values - self.decomposition.matrix @ self.estimates

    @cached_property
    def noise(self) -> float:
        """The standard deviation within a whole plot, on the modelled scale."""
        sizes, between, within = self._strata
        return float(np.sqrt(ratio(within + (between / (1 + self.variance_ratio * sizes)).sum(), self.df_residual)))

    @property
    def residual_sd(self) -> float:
        """Of a run in a new whole plot."""
        return self.noise * float(np.sqrt(1 + self.variance_ratio))

    @property
    def variances(self) -> pd.Series:
        """The variance between whole plots and that within them, on the modelled scale."""
        between = self.variance_ratio if 0 < self.df_whole_plots < self.df_residual else np.nan
        return pd.Series({"whole plot": between * self.noise**2, "residual": self.noise**2}, name="variance")

    @property
    def aic(self) -> float:
        """Restricted likelihoods of different terms cannot be compared."""
        return np.nan

    @cached_property
    def _plot_loadings(self) -> Floats:
        """How much each coefficient moves with the error of each whole plot."""
        weighted = self.plots.scaled(self.decomposition.matrix, self.variance_ratio, -1)
        return self.whitened.covariance @ self.plots.sums(weighted).T

    @cached_property
    def _variances_covariance(self) -> Floats:
        """The inverse of the expected information on the two variances, with that within the plots as the unit."""
        sizes = self._strata[0]
        slopes = np.array([sizes, np.ones(len(sizes))]) / (1 + self.variance_ratio * sizes)
        return np.asarray(2 * np.linalg.inv(slopes @ slopes.T + np.diag([0, self.df_residual - len(sizes)])))

    def _satterthwaite(self, rows: Floats, n_new: float = np.inf) -> Floats:
        """`n_new` runs, if finite, are made in one new whole plot."""
        new = float(np.isfinite(n_new))
        variance = self.whitened.variance_at(rows) + new * self.variance_ratio + 1 / n_new
        between = ((rows @ self._plot_loadings) ** 2).sum(axis=1) + new
        if not self.df_whole_plots:  # whatever moves with the plots has no error to be judged by
            return np.where(between > 1e-9 * variance, np.nan, self.df_residual)
        if not self.variance_ratio:  # the two errors are then one
            return np.full(len(rows), float(self.df_residual))
        slopes = np.array([between, variance - self.variance_ratio * between])
        doubt = np.einsum("ik,ij,jk->k", slopes, self._variances_covariance, slopes)
        return np.asarray(np.clip(2 * variance**2 / np.maximum(doubt, 1e-300), 1, self.df_residual))

    def degrees(self, rows: Floats) -> Floats:
        return self._satterthwaite(rows)

    def test_degrees(self, span: range) -> float:
        """For several columns, Fai and Cornelius's: that of the F with the same mean as their independent t's give.

        :meta private:
        """
        rows = np.zeros((len(span), len(self.estimates)))
        rows[:, span] = np.linalg.eigh(self.whitened.covariance[span.start : span.stop, span.start : span.stop])[1].T
        each = self.degrees(rows)
        if len(span) == 1 or not each.min() > 2:
            return float(each.min())
        mean = (each / (each - 2)).sum()
        return float(2 * mean / (mean - len(span)))

    def spread(self, rows: Floats, n_new: float) -> tuple[Floats, Floats]:
        own = self.variance_ratio * np.isfinite(n_new) + 1 / n_new
        return self.noise * np.sqrt(self.whitened.variance_at(rows) + own), self._satterthwaite(rows, n_new)

    @cached_property
    def left_out_errors(self) -> Floats:
        """Each run less its prediction from the other whole plots. NaN where those cannot fit the terms."""
        errors, residuals = np.empty(self.n_runs), self.whitened_residuals
        for runs in self.plots.by_size():
            # The few directions in which a plot has leverage are all that leaving it out changes.
            directions, lengths, _ = np.linalg.svd(self.whitened.q[runs], full_matrices=False)
            gains = lengths**2 / np.where(lengths**2 < 1 - LEVERAGE_TOLERANCE, 1 - lengths**2, np.nan)
            along = np.einsum("gij,gi->gj", directions, residuals[runs])
            errors[runs] = residuals[runs] + np.einsum("gij,gj->gi", directions, gains * along)
        return self.plots.scaled(errors, self.variance_ratio, 0.5)

    @property
    def hard_to_change(self) -> list[str]:
        """The factors that are constant within every whole plot."""
        return [self.space.names[index] for index in self.plots.hard_to_change(self.study)]

    @cached_property
    def verdict(self) -> str:
        """The finding in words."""
        opening = f"Split-plot of {len(self.plots)} whole plots. {verdicts.significant_terms(self)}"
        if np.isnan(self.q2):
            return f"{opening} There are too few whole plots to leave one out, so nothing shows that it predicts."
        return f"{opening} {verdicts.verdict(self)}"

    @cached_property
    def notes(self) -> list[str]:
        """What was left out or cannot be told, and why."""
        between, within = (figures(sd, 2) for sd in np.sqrt(self.variances))
        usual = f"Whole plots scatter by {between}, and runs within one by {within}."
        return [_errors_note(self, usual), *verdicts.notes(self)]


def _errors_note(model: SplitPlotModel, usual: str) -> str:
    """`usual` says how the two errors compare, where the runs give both."""
    hard, spare = listing(model.hard_to_change) or "the mean", model.df_whole_plots
    if not spare:
        return f"The terms use up every whole plot, so {hard} cannot be tested. Repeat some whole plots."
    if spare == model.df_residual:
        return "Nothing is left over within the whole plots, so every term is tested against the error between them."
    if not model.variance_ratio:
        return "Whole plots differ no more than their runs do, so the two errors are pooled."
    return usual + f" With only {spare} to spare, the test of {hard} is weak." * (spare < _FEW_DEGREES)


@dataclass(frozen=True, eq=False, repr=False)
class GeneralisedSplitPlotModel(GeneralisedModel):
    """A logistic or Poisson `Model` in which the runs of a whole plot are equally correlated.

    It takes one step of generalised estimating equations from the fit that ignores the plots. That step is the
    split-plot fit of the working response. Predictions are averages over whole plots.

    Attributes
    ----------
    study, decomposition, transform, hierarchy, asked, chosen_by
        As for `Model`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> runs = doe.design({"oven": (150, 200), "time": (20, 40)}, n_runs=24, hard_to_change=["oven"]).run_sheet()
    >>> runs["response"] = (runs["time"] + runs["run"] > 40).map({True: "pass", False: "fail"})
    >>> 0 <= doe.fit(runs, "response").correlation < 1
    True
    """

    @cached_property
    def _independent(self) -> GeneralisedModel:
        return GeneralisedModel(self.study, self.decomposition, self.transform)

    @cached_property
    def _working(self) -> SplitPlotModel:
        runs = replace(self.study, observed=self._independent.working_response)
        return SplitPlotModel(runs, self._independent.whitened, Transform())

    @property
    def separated(self) -> bool:
        return self._independent.separated

    @cached_property
    def estimates(self) -> Floats:
        """The coded coefficients as an array, allowing for the whole plots."""
        return self._working.estimates

    @property
    def correlation(self) -> float:
        """Between two runs of one whole plot."""
        return self._working.variance_ratio / (1 + self._working.variance_ratio)

    @cached_property
    def dispersion(self) -> float:
        """The variance of a run in a new whole plot, as a multiple of what chance alone gives. It is at least 1."""
        return float(np.fmax(self._working.residual_sd**2, 1))

    @property
    def noise(self) -> float:
        return float(np.sqrt(self.dispersion / (1 + self._working.variance_ratio)))

    def whiten(self, values: Floats) -> Floats:
        return self._working.whiten(self._independent.whiten(values))

    @cached_property
    def whitened_residuals(self) -> Floats:
        """:meta private:"""
        return self._working.whitened_residuals

    def degrees(self, rows: Floats) -> Floats:
        return self._working.degrees(rows)

    def test_degrees(self, span: range) -> float:
        return self._working.test_degrees(span)

    @cached_property
    def term_tests(self) -> dict[Term, tuple[float, int, float]]:
        """:meta private:"""
        return self.wald_tests

    @property
    def _left_out_links(self) -> Floats:
        return (self._working.values - self._working.left_out_errors) / np.sqrt(self._independent.weights)

    @property
    def aic(self) -> float:
        """Estimating equations have no likelihood."""
        return np.nan

    @cached_property
    def verdict(self) -> str:
        """The finding in words."""
        return f"Split-plot of {len(self._working.plots)} whole plots. {super().verdict}"

    @cached_property
    def notes(self) -> list[str]:
        """What was left out or cannot be told, and why."""
        usual = f"Runs of one whole plot are correlated by {figures(self.correlation, 2)}, which every test allows for."
        weak = ["With separation, these tests may miss even a strong effect."] * self.separated
        return [_errors_note(self._working, usual), *super().notes, *weak]
