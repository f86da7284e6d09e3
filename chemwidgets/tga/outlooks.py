"""Lifetimes and forecasts in words, as the app and the command give them."""

from contextlib import suppress

import numpy as np

from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.tga.fitting.forecasts import Forecast
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.lab_units import celsius

_MEANINGLESS = 1000  # times from one end of an interval to the other
_SPANS = {"years": 31_557_600, "days": 86_400, "h": 3600, "min": 60, "s": 1}
_AEON = 1e6 * _SPANS["years"]


def describe_lifetime(fit: Fit, loss: float, kelvin: float) -> str:
    """`Fit.time_to_loss`, with no headline time where the interval would make one misleading."""
    time, low, high = lifetime = fit.time_to_loss(loss, kelvin)
    share = "heat is released" if fit.runs[0].is_calorimetric else "dry mass is lost"
    held, notes = f"At {celsius(kelvin):.6g} °C, {100 * loss:.6g}% of the {share}", lifetime.attrs["notes"]
    if np.isinf(time):
        never = held.replace(" is ", " is never ")
        return " ".join([f"{never} by this model, since {fit.residue:.1%} is residue.", *notes])
    high = np.inf if high > _AEON and low < _AEON else high
    limits = (
        "they set no limits" if not low and np.isinf(high)
        else f"at most {_span(high)}" if not low
        else f"at least {_span(low)}" if np.isinf(high)
        else f"{_span(low)} to {_span(high)}"
    )  # fmt: skip
    if np.isnan(low):
        words = f"{held} in {_span(time)}, with no interval."
    elif high > _MEANINGLESS * low:
        return " ".join([f"{held} in a time that these runs cannot fix (95% interval: {limits}).", *notes])
    else:
        words = f"{held} in {_span(time)} (95% interval: {limits})."
    with suppress(InputError):
        if fit.model_free is not None and np.isfinite(check := fit.model_free.time_to_loss(loss, kelvin)):
            words += f" With no model, it is {_span(check)}."
    return " ".join([words, *notes])


def describe_outcome(forecast: Forecast) -> str:
    """What is left at the end of the programme."""
    time, mass, low, high = (values[-1] for values in forecast.arrays("time", "mass", "low", "high"))
    interval = f" ({low:.1%} to {high:.1%})" * bool(np.isfinite(low))
    of_heat = " of the heat still to be released" * (forecast.wording.signal == "heat")
    return " ".join([f"The programme takes {_span(time)} and leaves {mass:.1%}{interval}{of_heat}.", *forecast.notes])


def _span(seconds: float) -> str:
    if seconds > _AEON:
        return "over a million years"
    unit = next((unit for unit, size in _SPANS.items() if seconds >= 2 * size), "s")
    return f"{figures(seconds / _SPANS[unit])} {unit}"
