"""The analysis of variance of a model."""

import numpy as np
import pandas as pd

from chemwidgets.doe.regression.least_squares import ratio
from chemwidgets.doe.regression.linear_model import LinearModel


def anova_table(model: LinearModel) -> pd.DataFrame:
    explained = model.total_ss - model.rss, len(model.estimates) - 1
    tested = [("Model", *explained)] + [
        (model.basis.name(term), squares, df)
        for term, (squares, df, _) in model.term_tests.items()
        if not (len(term) == 1 and term[0] in model.space.components)  # a pure component is not tested against 0
    ]
    rows = [(name, squares, df, *model.f_test(squares, df)) for name, squares, df in tested]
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


def tests_table(model: LinearModel) -> pd.DataFrame:
    """For a fit that has no one residual to partition: each term's F, with its own degrees of freedom."""
    rows = {
        model.basis.name(term): (
            df,
            model.test_degrees(model.basis.spans[term]),
            ratio(squares / df, model.noise**2),
            p,
        )
        for term, (squares, df, p) in model.term_tests.items()
        if not (len(term) == 1 and term[0] in model.space.components)
    }
    columns = ["df", "df_error", "F", "p_value"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("source")
