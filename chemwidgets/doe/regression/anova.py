"""The analysis of variance of a model."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from chemwidgets.doe.regression.least_squares import ratio
from chemwidgets.doe.space.factors import Floats
from chemwidgets.doe.space.terms import Term

if TYPE_CHECKING:
    from chemwidgets.doe.regression.models import Model


def partial_ss(estimates: Floats, covariance: Floats, span: range) -> float:
    """How much the residual sum of squares would grow without these columns."""
    if len(span) == 1:
        return float(estimates[span.start] ** 2 / covariance[span.start, span.start])
    part = slice(span.start, span.stop)
    return float(estimates[part] @ np.linalg.solve(covariance[part, part], estimates[part]))


def _p_value(squares: float, df: int, model: "Model") -> float:
    return float(fdtrc(df, model.df_residual, ratio(ratio(squares, df), model.residual_sd**2)))


def term_tests(model: "Model") -> dict[Term, tuple[float, int, float]]:
    tests = {}
    for term, span in model.basis.spans.items():
        squares = partial_ss(model.estimates, model.decomposition.covariance, span)
        tests[term] = squares, len(span), _p_value(squares, len(span), model)
    return tests


def anova_table(model: "Model") -> pd.DataFrame:
    explained = model.total_ss - model.rss, len(model.estimates) - 1
    tested = [("Model", *explained)] + [
        (model.basis.name(term), squares, df)
        for term, (squares, df, _) in model.term_tests.items()
        if not (len(term) == 1 and term[0] in model.space.components)  # a pure component is not tested against 0
    ]
    rows = [
        (name, squares, df, ratio(ratio(squares, df), model.residual_sd**2), _p_value(squares, df, model))
        for name, squares, df in tested
    ]
    rows.append(("Residual", model.rss, model.df_residual, np.nan, np.nan))
    pure_ss, pure_df = model.pure_error
    if pure_df:
        lack = max(model.rss - pure_ss, 0), model.df_residual - pure_df
        rows.append(("Lack of fit", *lack, model.lack_of_fit_f, model.lack_of_fit_p))
        rows.append(("Pure error", pure_ss, pure_df, np.nan, np.nan))
    rows.append(("Total", model.total_ss, model.n_runs - 1, np.nan, np.nan))
    table = pd.DataFrame(rows, columns=["source", "sum_of_squares", "df", "F", "p_value"]).set_index("source")
    table.insert(2, "mean_square", table["sum_of_squares"] / table["df"].where(table["df"] > 0))
    return table
