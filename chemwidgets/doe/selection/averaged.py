"""The averaged leave-one-out model of the DoENUT manual."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.tables import TableSource
from chemwidgets.doe.regression.least_squares import decompose, left_out_errors
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.studies.settings import predictions_for, settings_table

Replicates = Literal["drop", "keep", "average"]


@dataclass(frozen=True, eq=False, repr=False)
class AveragedModel(Printable):
    """The mean of the models that each leave out one run, as `averaged_model` gives.

    Attributes
    ----------
    model : Model
        The one whose terms were refitted.
    replicates : {"drop", "keep", "average"}
        How replicates were treated.
    r2 : float
        Of the mean coefficients, on every run.
    q2 : float
        One less `press` over `total_ss`.
    press : float
        The sum of each model's squared error on the run that it left out.
    total_ss : float
        Of the kept runs, about the mean of all.
    coefficients : DataFrame
        Each mean `estimate`, and its `spread` over the models. The spread is no standard error: the models share all
        their runs but one, so it is far too small to judge significance by.
    left_out : DataFrame
        For each model, its own R² and its error on the run that it left out.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> len(doe.averaged_model(doe.fit(doe.example(), "yield")).left_out)
    15
    """

    model: Model
    replicates: Replicates
    r2: float
    q2: float
    press: float
    total_ss: float
    coefficients: pd.DataFrame
    left_out: pd.DataFrame  # a row for each model: its own r2, and its error on the run that it left out

    def predict(self, table: TableSource | Settings) -> pd.DataFrame:
        """Predict from the mean coefficients.

        Parameters
        ----------
        table : DataFrame, path or mapping
            A row of settings for each prediction, in the factors' own units; or one run, as ``{"time": 40, ...}``.

        Returns
        -------
        DataFrame
            The `prediction` in the response's unit, and whether the settings are `outside` the studied region.
        """
        model, settings = self.model, settings_table(table, self.model.space)
        points = model.space.encode(settings)
        prediction = model.transform.inverse(model.basis.matrix(points) @ self.coefficients["estimate"].to_numpy())
        outside = model.outside(points, model.mean_and_variance(points)[1])
        return predictions_for(table, settings, {"prediction": prediction, "outside": outside}, model.study)

    def _sections(self) -> list[Section]:
        heading = f"Average of {len(self.left_out)} leave-one-out models of {self.model.response}"
        return [
            heading,
            f"R² {self.r2:.3f}, Q² {self.q2:.3f}",
            self.left_out,
            *self.model.study.roles.reading.summary(),
        ]


def averaged_model(model: Model, *, replicates: Replicates = "drop") -> AveragedModel:
    """Refit a model's terms with each run left out in turn, and average the coefficients, as the DoENUT manual does.

    Parameters
    ----------
    model : Model
        An ordinary least-squares model.
    replicates : {"drop", "keep", "average"}
        Of a set of replicates, "drop" keeps the first, as the manual does; "average" keeps their mean; "keep" keeps
        all.

    Returns
    -------
    AveragedModel
        With its own R² and Q².

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> round(doe.averaged_model(model, replicates="keep").q2 - model.q2, 9) == 0
    True
    """
    require_choice(replicates, ("drop", "keep", "average"), "way to treat replicates called")
    if not model.is_ordinary:
        raise InputError("The averaged model is for ordinary least squares alone.")
    groups, values = model.study.groups, model.values
    kept = np.arange(len(values)) if replicates == "keep" else np.unique(groups, return_index=True)[1]
    targets = model.study.replicate_means(values) if replicates == "average" else values[kept]
    fit = decompose(model.basis, model.study.points[kept])
    residuals = fit.residuals(targets)
    errors = left_out_errors(residuals, fit.leverage)
    if np.isnan(errors).any():
        row = model.study.row_names.name(model.study.rows[kept][np.isnan(errors).argmax()])
        raise InputError(f"Without {row} these terms cannot all be fitted. Use fewer, or keep the replicates.")

    estimates = fit.solve(targets) - errors[:, None] * (fit.matrix @ fit.covariance)
    deviations = targets - targets.mean()
    others_ss = deviations @ deviations - deviations**2 * len(kept) / (len(kept) - 1)
    own_r2 = 1 - (residuals @ residuals - residuals * errors) / np.where(others_ss > 0, others_ss, np.nan)
    misses = values - model.decomposition.matrix @ estimates.mean(axis=0)
    press, total_ss = float(errors @ errors), float(((targets - values.mean()) ** 2).sum())
    return AveragedModel(
        model,
        replicates,
        r2=1 - float(misses @ misses) / model.total_ss,
        q2=1 - press / total_ss if total_ss else np.nan,
        press=press,
        total_ss=total_ss,
        coefficients=pd.DataFrame(
            {"estimate": estimates.mean(axis=0), "spread": estimates.std(axis=0)}, index=model.coefficients.index
        ),
        left_out=model.study.beside_runs(model.study.rows[kept], {"r2": own_r2, "error": errors}),
    )
