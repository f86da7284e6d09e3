"""The exercises of the practicals. Each answer is worked out from the student's data, never stored."""

from types import SimpleNamespace

import numpy as np

from chemwidgets import doe
from chemwidgets.common.exercises import Exercise

SETTINGS = {"time": 45, "temp": 60, "catalyst": 3.5}


def _model(terms: str) -> doe.Model:
    return doe.fit(doe.example(), "yield", terms=terms)


def _near(answer: float, truth: float, tolerance: float) -> bool:
    return abs(float(answer) - truth) <= tolerance


def _replicate_sd() -> float:
    squares, df = _model("linear").pure_error
    return float(np.sqrt(squares / df))


def _is_parsimonious(model: doe.Model) -> bool:
    full = _model("saturated")
    return model.response == "yield" and model.n_runs == full.n_runs and model.q2 > full.q2 + 1e-9


def _is_interval(answer: tuple[float, float]) -> bool:
    truth = _model("saturated").predict(SETTINGS).iloc[0]
    return _near(answer[0], truth["low"], 0.1) and _near(answer[1], truth["high"], 0.1)


modelling = SimpleNamespace(
    noise=Exercise(
        lambda answer: _near(answer, _replicate_sd(), 0.06),
        "Select the rows with time 40, temp 65 and catalyst 3, and take .std() of their yields.",
        "No model should claim to predict much more closely than this.",
    ),
    linear=Exercise(
        lambda answer: _near(answer, _model("linear").q2, 0.011),
        "Fit with terms='linear' and read .q2, not .r2.",
        "A Q² near or below 0 means that the mean of the runs would predict as well.",
    ),
    freedom=Exercise(
        lambda answer: answer == _model("saturated").df_residual,
        "Count the runs, then take away one for each term and one for the intercept.",
        "These are what is left to estimate the noise from.",
    ),
    interaction=Exercise(
        lambda answer: (
            set(answer) == set(str(_model("interaction").coefficients["estimate"].iloc[4:].abs().idxmax()).split("*"))
        ),
        "Among the rows of model.coefficients with a * in their name, find the largest estimate, ignoring its sign.",
        "Heat helps a short run and spoils a long one, because the product decomposes.",
    ),
    parsimony=Exercise(
        _is_parsimonious,
        "Drop the term with the largest p-value that no other term is built on, and keep every run.",
        "R² fell and Q² rose: the dropped term was only fitting noise.",
    ),
    prediction=Exercise(
        _is_interval,
        "Call .predict on the saturated model with the settings, and give its low and high.",
        "The interval allows for the model's uncertainty and for the noise of the new run.",
    ),
)
