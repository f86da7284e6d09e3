"""The run that checks a prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.printing import Printable, Section
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import Settings


@dataclass(frozen=True, repr=False)
class Confirmation(Printable):
    """The mean of the verifying runs beside what the model predicted, as `confirm` gives.

    Attributes
    ----------
    response : str
        What was measured.
    observed, prediction : float
        The mean of the verifying runs and its prediction, in the response's unit.
    low, high : float
        The 95% prediction interval for a mean of that many runs.
    doubt : str
        Why agreement would show nothing. It is empty if there is no such doubt.
    outside : bool
        Whether the settings are outside the studied region.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> doe.confirm(model, {"time": 40, "temp": 65, "catalyst": 3}, [74.9, 76.0]).within
    True
    """

    response: str
    observed: float
    prediction: float
    low: float
    high: float
    doubt: str = ""  # why agreement would show nothing
    outside: bool = False

    @property
    def within(self) -> bool:
        """Whether the mean of the verifying runs is within the interval."""
        return self.low <= self.observed <= self.high

    @property
    def confirmed(self) -> bool:
        """Within the interval, of a model that a run could have refuted."""
        return self.within and not self.doubt

    def _sections(self) -> list[Section]:
        result = f"{self.response} {figures(self.observed, 4)}"
        interval = f"the prediction interval, {figures(self.low, 4)} to {figures(self.high, 4)}"
        outside = " These settings are outside the studied region." * self.outside
        if self.confirmed:
            return [f"Confirmed: {result} is within {interval}.{outside}"]
        if self.within:
            return [f"Inconclusive: {result} is within {interval}, but {self.doubt}.{outside}"]
        return [f"Not confirmed: {result} is outside {interval}. Add this run and refit.{outside}"]


def confirm(model: Model, settings: Settings | pd.Series, observed: float | Sequence[float]) -> Confirmation:
    """Check one or more verifying runs, made at the same settings, against a model.

    Parameters
    ----------
    model : Model
        Fitted without those runs.
    settings : mapping or Series
        A value for every factor, in its own unit. They may lie outside the studied region.
    observed : float or list of float
        In the response's unit. For a logistic model, each run's share of successes: 1 for a pass and 0 for a fail.

    Returns
    -------
    Confirmation
        It is `confirmed` only if the model predicts, and its interval is narrower than the range of the runs.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> doe.confirm(model, {"time": 40, "temp": 65, "catalyst": 3}, 20).confirmed
    False
    """
    values, scale, normal = np.array(observed, dtype=float, ndmin=1), model.transform, model.study.family == "normal"
    if not (values.size and np.isfinite(scale.forward(values) if normal else values).all()):
        raise InputError(f"Give the measured {model.response} as numbers that its transform can take.")
    if not normal and not scale.low <= values.min() <= values.max() <= scale.high:
        wanted = "a count" if np.isinf(scale.high) else "a share from 0 to 1, with 1 for a success"
        raise InputError(f"Give the measured {model.response} as {wanted}.")
    point = model.space.encode(pd.DataFrame([dict(settings)]))
    low, high = (float(end[0]) for end in model.limits(point, len(values)))
    if np.isnan(low):
        raise InputError("This model has no estimate of the noise, so nothing can be confirmed. Use fewer terms.")
    doubt = ""
    if not model.usable:
        doubt = f"the model predicts too poorly (Q² {figures(model.expected_q2, 2)}) for that to confirm it"
    elif high - low >= np.ptp(model.study.observed):
        doubt = "that is as wide as the range of all the runs, so it confirms nothing"
    mean = scale.inverse(scale.forward(values).mean(keepdims=True))[0] if normal else values.mean()
    predicted = model.predict_points(point)
    return Confirmation(
        model.subject, float(mean), float(predicted["prediction"][0]), low, high, doubt, bool(predicted["outside"][0])
    )
