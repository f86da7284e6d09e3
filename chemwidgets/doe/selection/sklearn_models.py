"""Any scikit-learn regressor in place of least squares, scored by the same leave-one-out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chemwidgets.common.arrays import Floats
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.terms import Basis, TermSpec, resolve_terms
from chemwidgets.doe.studies.coded_runs import Study
from chemwidgets.doe.studies.settings import predictions_for, settings_table
from chemwidgets.doe.studies.studying import StudyOptions, study


@dataclass(frozen=True, eq=False, repr=False)
class EstimatorModel(Printable):
    """A scikit-learn regressor that was fitted to the coded terms, as `fit_estimator` gives.

    Attributes
    ----------
    study : Study
        The runs that were used.
    basis : Basis
        The terms that are the regressor's features.
    estimator : scikit-learn regressor
        The fitted copy.
    r2, q2 : float
        As for `Model`.
    left_out_errors : array of float
        Each run's response less its prediction from the other runs.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from chemwidgets import doe
    >>> model = doe.fit_estimator(doe.example(), "yield", Ridge(), terms="saturated")
    >>> round(model.predict({"time": 40, "temp": 65, "catalyst": 3})["prediction"].item())
    75
    """

    study: Study
    basis: Basis
    estimator: Any
    r2: float
    q2: float
    left_out_errors: Floats

    @property
    def reading(self) -> pd.DataFrame:
        """As `Model.reading`."""
        return self.study.roles.reading.frame()

    def predict(self, table: TableSource | Settings) -> pd.DataFrame:
        """Predict the response at some settings.

        Parameters
        ----------
        table : DataFrame, path or mapping
            A row of settings for each prediction, in the factors' own units; or one run, as ``{"time": 40, ...}``.

        Returns
        -------
        DataFrame
            As `Model.predict` gives. The 95% limits come from the leave-one-out errors, so they have one width.
        """
        settings = settings_table(table, self.study.space)
        points = self.study.space.encode(settings)
        known = ~np.isnan(points).any(axis=1)
        prediction = np.full(len(points), np.nan)
        if known.any():
            prediction[known] = np.ravel(self.estimator.predict(_features(self.basis, points[known])))
        margin = stdtrit(len(self.left_out_errors) - 1, 0.975) * np.sqrt(np.mean(self.left_out_errors**2))
        columns = {"prediction": prediction, "low": prediction - margin, "high": prediction + margin}
        return predictions_for(table, settings, columns | {"outside": self.study.beyond_box(points)}, self.study)

    def _sections(self) -> list[Section]:
        heading = f"{type(self.estimator).__name__} of {self.study.response}"
        return [heading, f"R² {self.r2:.3f}, Q² {self.q2:.3f}", *self.study.notes, *self.study.roles.reading.summary()]


def fit_estimator(
    table: TableSource,
    response: str,
    estimator: Any,
    factors: Sequence[str] | None = None,
    terms: TermSpec = "linear",
    *,
    seed: int = 0,
    n_jobs: int | None = 1,
    progress: Progress = silent,
    **options: Unpack[StudyOptions],
) -> EstimatorModel:
    """Fit any scikit-learn regressor to the coded terms, and again without each run to find its Q².

    Parameters
    ----------
    table, response
        As for `fit`.
    estimator : scikit-learn regressor
        It is copied, and so left unchanged.
    factors, terms, **options
        As for `fit`.
    seed : int
        Fills any `random_state` that is not set.
    n_jobs : int, optional
        How many processes share the refits, as in joblib.
    progress : callable
        Is told the share of the work that is done, and what is under way.

    Returns
    -------
    EstimatorModel
        With `r2`, `q2` and `predict`.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from chemwidgets import doe
    >>> round(doe.fit_estimator(doe.example(), "yield", Ridge(0.1), terms="saturated").r2, 2)
    0.98
    """
    from sklearn.base import clone

    options.setdefault("family", "normal")
    runs = study(table, response, factors, terms, **options)
    basis = Basis(runs.space, resolve_terms(terms, runs.space, runs.curved))
    features, values = _features(basis, runs.points), runs.observed
    unseeded = [
        name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None
    ]
    estimator = clone(estimator).set_params(**dict.fromkeys(unseeded, seed))
    leave_out = partial(_left_out_error, estimator, features, values)
    errors = np.array(list(parallel_map(leave_out, range(len(values)), n_jobs=n_jobs, progress=progress)))
    residuals = values - np.ravel(estimator.fit(features, values).predict(features))
    r2, q2 = (1 - float(np.mean(misses**2) / values.var()) for misses in (residuals, errors))
    return EstimatorModel(runs, basis, estimator, r2, q2, errors)


def _features(basis: Basis, points: Floats) -> Floats:
    return basis.matrix(points)[:, int(basis.has_intercept) :]


def _left_out_error(estimator: Any, features: Floats, values: Floats, run: int) -> float:
    from sklearn.base import clone

    others = np.arange(len(values)) != run
    fitted = clone(estimator).fit(features[others], values[others])
    return float(values[run] - np.ravel(fitted.predict(features[[run]]))[0])
