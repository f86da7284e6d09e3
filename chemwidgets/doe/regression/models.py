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
    """A least-squares model, made by `doe.fit`. A figure that the runs cannot give is NaN, and `notes` says why.

    With a transform, the coefficients, residuals and scores are on its scale, and predictions are not.
    """

    plot = Plots(
        "chemwidgets.doe.plots",
        *("coefficients", "observed", "summary", "replicates", "run_order"),
        *("residuals", "normal", "left_out", "box_cox", "half_normal"),
        *("main_effects", "interactions", "contour", "profiles", "confirmation"),
    )
    _describe = "chemwidgets.doe.reporting.report:describe"

    def with_terms(self, terms: TermSpec) -> "Model":
        """The same runs and transform, with other terms."""
        return self.refit(resolve_terms(terms, self.space, self.study.curved, hierarchy=self.hierarchy))

    def searched(self, nested_q2: float) -> "Model":
        """The same model, marked as one whose terms a search chose, so that its verdict rests on that search's Q².

        Parameters
        ----------
        nested_q2 : float
            The Q² of the search, with the whole search repeated without each run.

        Returns
        -------
        Model

        Examples
        --------
        >>> from chemwidgets import doe
        >>> doe.fit(doe.example(), "yield", terms="saturated").searched(-0.4).usable
        False
        """
        return replace(self, chosen_by=_EarlierSearch(float(nested_q2)))

    def refit(self, terms: Iterable[Term]) -> "Model":
        basis = Basis(self.space, tuple(terms))
        fit = decompose(basis, self.study.points)
        asked = (*self.asked, *(term for term in basis.terms if term not in fit.basis.spans))
        return replace(self, decomposition=fit, asked=asked, chosen_by=None)

    def on_runs(self, kept: Mask) -> "Model":
        """The same terms, fitted to some of the runs."""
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
        return replace(self.study.caption, response=self.transform.scale_of(self.study.label))

    @property
    def modelled(self) -> str:
        """What the coefficients measure, such as 'yield (%)' or 'ln(yield)'."""
        if self.transform.kind == "none":
            return self.study.label
        function = {"log": "ln", "logit": "logit", "box-cox": "Box-Cox"}[self.transform.kind]
        return f"{function}({self.study.name})"

    @property
    def residual_scale(self) -> str:
        """What the residuals measure."""
        return self.modelled

    @property
    def limits_are_for(self) -> str:
        return "a new run"

    def prediction(self, new: TableSource | Settings | pd.Series, confidence: float = 0.95) -> pd.DataFrame:
        """`predict`, with limits for a new run."""
        return self.predict(new, confidence=confidence)

    def predict(
        self, table: TableSource | Settings | pd.Series, *, interval: Interval = "run", confidence: float = 0.95
    ) -> pd.DataFrame:
        """The rows given, as typed, each with its prediction and an interval for a new run (or for the `"mean"`).

        `outside` marks settings outside the studied region; `impossible`, a prediction past the response's bounds.
        Where the runs confound terms, the interval holds whichever of them is real.
        """
        settings = settings_table(table, self.space)
        columns = self.predict_points(self.space.encode(settings), interval=interval, confidence=confidence)
        return predictions_for(table, settings, columns, self.study)

    def _sections(self) -> list[Section]:
        scores = f"R² {self.r2:.3f}, adjusted R² {self.r2_adjusted:.3f}, Q² {self.q2:.3f}, AIC {self.aic:.1f}"
        heading = f"Model of {self.transform.describe(self.subject)} from {self.n_runs} runs"
        return [heading, scores, self.verdict, self.coefficients, *self.notes, *self.study.roles.reading.summary()]
