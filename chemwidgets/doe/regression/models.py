"""A fitted model as users meet it: its numbers, with their meaning in words, figures and a report."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from chemwidgets.common.arrays import Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource
from chemwidgets.doe.regression import anova, verdicts
from chemwidgets.doe.regression.least_squares import decompose
from chemwidgets.doe.regression.linear_model import Interval, LinearModel
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.terms import Basis, Term, TermSpec, resolve_terms
from chemwidgets.doe.studies.settings import predictions_for, settings_table


@dataclass(frozen=True)
class _EarlierSearch:
    nested_q2: float


@dataclass(frozen=True, eq=False, repr=False)
class Model(LinearModel, Result):
    """A least-squares model of one response, as `fit` gives.

    Print it, or start from `verdict`, `coefficients`, `predict` and `plot`. A figure that the runs cannot give is NaN,
    and `notes` says why. With a transform, the coefficients, residuals and scores are on its scale, while predictions
    are in the response's own unit.

    Attributes
    ----------
    study : Study
        The runs that were used, as `study` gives them.
    decomposition : Decomposition
        The model matrix and its QR factors.
    transform : Transform
        Its `kind`, and for Box-Cox its `power`.
    hierarchy : bool
        Whether a term brings in the lower terms that it is built from.
    asked : tuple
        The terms that were asked for but could not be fitted. `aliases` names them.
    chosen_by : Tuning, Screening or None
        The search that chose the terms, if one did.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> round(model.r2, 2), round(model.q2, 2)
    (0.98, 0.88)
    """

    plot = Plots(
        "chemwidgets.doe.plots",
        *("coefficients", "observed", "summary", "replicates", "run_order"),
        *("residuals", "normal", "left_out", "box_cox", "half_normal"),
        *("main_effects", "interactions", "contour", "profiles", "confirmation"),
    )
    _describe = "chemwidgets.doe.reporting.report:describe"

    def with_terms(self, terms: TermSpec) -> "Model":
        """Fit other terms to the same runs, with the same transform.

        Parameters
        ----------
        terms : str or list of str
            A preset or a list of terms, as for `fit`.

        Returns
        -------
        Model
            A new model. This one is unchanged.
        """
        return self.refit(resolve_terms(terms, self.space, self.study.curved, hierarchy=self.hierarchy))

    def searched(self, nested_q2: float) -> "Model":
        """Mark the model as one whose terms a search chose, so that its verdict rests on that search's Q².

        Parameters
        ----------
        nested_q2 : float
            The Q² of the search, with the whole search repeated without each run.

        Returns
        -------
        Model
            The same fit, with that mark.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> doe.fit(doe.example(), "yield", terms="saturated").searched(-0.4).usable
        False
        """
        return replace(self, chosen_by=_EarlierSearch(float(nested_q2)))

    def refit(self, terms: Iterable[Term]) -> "Model":
        """:meta private:"""
        basis = Basis(self.space, tuple(terms))
        fit = decompose(basis, self.study.points)
        asked = (*self.asked, *(term for term in basis.terms if term not in fit.basis.spans))
        return replace(self, decomposition=fit, asked=asked, chosen_by=None)

    def on_runs(self, kept: Mask) -> "Model":
        """The same terms, fitted to some of the runs.

        :meta private:
        """
        runs = self.study.subset(kept)
        return replace(self, study=runs, decomposition=decompose(self.basis, runs.points), chosen_by=None)

    @cached_property
    def anova(self) -> pd.DataFrame:
        """Partial sums of squares, with the residual split into lack of fit and pure error; or else F tests."""
        return anova.anova_table(self) if self.is_ordinary else anova.tests_table(self)

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the table: its role, its unit, whether that was stated or guessed, and why."""
        return self.study.roles.reading.frame()

    @cached_property
    def verdict(self) -> str:
        """The finding in words."""
        compared = self.space.nuisance and not self.space.components and self.df_residual and not self.usable
        return f"{verdicts.significant_terms(self)} " * bool(compared) + verdicts.verdict(self)

    @cached_property
    def notes(self) -> list[str]:
        """What was left out or cannot be told, and why."""
        return verdicts.notes(self)

    @property
    def caption(self) -> Caption:
        """:meta private:"""
        return replace(self.study.caption, response=self.transform.scale_of(self.study.label))

    @property
    def modelled(self) -> str:
        """What the coefficients measure, such as 'yield (%)' or 'ln(yield)'.

        :meta private:
        """
        if self.transform.kind == "none":
            return self.study.label
        function = {"log": "ln", "logit": "logit", "box-cox": "Box-Cox"}[self.transform.kind]
        return f"{function}({self.study.name})"

    @property
    def residual_scale(self) -> str:
        """What the residuals measure.

        :meta private:
        """
        return self.modelled

    @property
    def limits_are_for(self) -> str:
        """:meta private:"""
        return "a new run"

    def prediction(self, new: TableSource | Settings | pd.Series, confidence: float = 0.95) -> pd.DataFrame:
        """Predict with limits for a new run, as the main result of every tool does.

        Parameters
        ----------
        new : DataFrame, path or mapping
            The settings, as for `predict`.
        confidence : float
            Of the limits, between 0 and 1.

        Returns
        -------
        DataFrame
            As `predict` gives.
        """
        return self.predict(new, confidence=confidence)

    def predict(
        self, table: TableSource | Settings | pd.Series, *, interval: Interval = "run", confidence: float = 0.95
    ) -> pd.DataFrame:
        """Predict the response at some settings, with limits.

        Parameters
        ----------
        table : DataFrame, path or mapping
            A row of settings for each prediction, in the factors' own units; or one run, as ``{"time": 40, ...}``.
        interval : {"run", "mean"}
            Whether the limits are for one new run, or for the true mean. Where the runs confound terms, they hold
            whichever of those is real.
        confidence : float
            Of the limits, between 0 and 1.

        Returns
        -------
        DataFrame
            A table's own columns, then `prediction`, `low` and `high` in the response's unit. `outside` marks settings
            outside the studied region. If the model has bounds, `impossible` marks a prediction past them.

        Examples
        --------
        >>> from chemwidgets import doe
        >>> model = doe.fit(doe.example(), "yield", terms="saturated")
        >>> model.predict({"time": 45, "temp": 60, "catalyst": 3.5}).round(1)
           prediction   low  high  outside
        0        78.1  73.2  82.9    False
        """
        settings = settings_table(table, self.space)
        columns = self.predict_points(self.space.encode(settings), interval=interval, confidence=confidence)
        return predictions_for(table, settings, columns, self.study)

    def _sections(self) -> list[Section]:
        scores = f"R² {self.r2:.3f}, adjusted R² {self.r2_adjusted:.3f}, Q² {self.q2:.3f}, AIC {self.aic:.1f}"
        heading = f"Model of {self.transform.describe(self.subject)} from {self.n_runs} runs"
        return [heading, scores, self.verdict, self.coefficients, *self.notes, *self.study.roles.reading.summary()]
