"""A fitted model as users meet it: its numbers, with their meaning in words, figures and a report."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource
from chemwidgets.doe.regression import anova, verdicts
from chemwidgets.doe.regression.least_squares import decompose
from chemwidgets.doe.regression.linear_model import Interval, LinearModel
from chemwidgets.doe.regression.settings import predictions_for, settings_table
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.terms import Basis, Term, TermSpec, resolve_terms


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

    def refit(self, terms: Iterable[Term]) -> "Model":
        decomposition = decompose(Basis(self.space, tuple(terms)), self.study.points)
        return Model(self.study, decomposition, self.transform, self.hierarchy)

    @cached_property
    def anova(self) -> pd.DataFrame:
        """Partial sums of squares, with the residual split into lack of fit and pure error."""
        return anova.anova_table(self)

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the table: its role, its unit, whether that was stated or guessed, and why."""
        return self.study.roles.reading.frame()

    @cached_property
    def verdict(self) -> str:
        """The finding in words."""
        return verdicts.verdict(self)

    @cached_property
    def notes(self) -> list[str]:
        """What was left out or cannot be told, and why."""
        return verdicts.notes(self)

    @property
    def caption(self) -> Caption:
        return replace(self.study.caption, response=self.transform.scale_of(self.study.label))

    @property
    def modelled(self) -> str:
        """What the coefficients and residuals measure, such as 'yield (%)' or 'ln(yield)'."""
        if self.transform.kind == "none":
            return self.study.label
        function = {"log": "ln", "logit": "logit", "box-cox": "Box-Cox"}[self.transform.kind]
        return f"{function}({self.study.name})"

    def prediction(self, new: TableSource | Settings | pd.Series, confidence: float = 0.95) -> pd.DataFrame:
        """`predict`, with limits for a new run."""
        return self.predict(new, confidence=confidence)

    def predict(
        self, table: TableSource | Settings | pd.Series, *, interval: Interval = "run", confidence: float = 0.95
    ) -> pd.DataFrame:
        """The rows given, as typed, each with its prediction and an interval for a new run (or for the `"mean"`).

        `outside` marks settings outside the studied region; `impossible`, a prediction past the response's bounds.
        """
        settings = settings_table(table, self.space)
        columns = self.predict_points(self.space.encode(settings), interval=interval, confidence=confidence)
        return predictions_for(table, settings, columns, self.study)

    def _sections(self) -> list[Section]:
        scores = f"R² {self.r2:.3f}, adjusted R² {self.r2_adjusted:.3f}, Q² {self.q2:.3f}, AIC {self.aic:.1f}"
        heading = f"Model of {self.transform.describe(self.response)} from {self.n_runs} runs"
        return [heading, scores, self.verdict, self.coefficients, *self.notes, *self.study.roles.reading.summary()]
