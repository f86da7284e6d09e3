"""The exercises of the practicals. Each answer is worked out from the student's data, never stored."""

import warnings
from types import SimpleNamespace

import numpy as np

from chemwidgets import doe
from chemwidgets.common.exercises import Exercise
from chemwidgets.doe.optimum.optimising import Confirmation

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


def _is_screen(design: doe.Design) -> bool:
    return len(design.space.settable) == 7 and design.resolution == 3 and design.n_runs == 8


def _fits_a_quadratic(design: doe.Design) -> bool:
    names = [factor.name for factor in doe.VirtualLab.factors]
    sheet = design.table.assign(noise=np.arange(design.n_runs) ** 0.5)
    with warnings.catch_warnings(action="ignore"):
        model = doe.fit(sheet, "noise", names, "saturated")
    return design.n_runs <= 18 and len(model.terms) == 9 and model.pure_error[1] > 0


def _power(replicates: int) -> float:
    design = doe.design(
        doe.VirtualLab.factors, "full factorial", replicates=replicates, centre_points=0, terms="linear"
    )
    return float(design.power(effect=3, noise=2).min())


def _is_best(answer: tuple[doe.Model, doe.Optimum]) -> bool:
    model, optimum = answer
    return model.q2 > model.with_terms("linear").q2 and _near(
        optimum.prediction, doe.optimize(model, "max").prediction, 0.01
    )


virtual_lab = SimpleNamespace(
    screen=Exercise(
        _is_screen,
        "Ask for a 'fractional factorial' with resolution=3 and centre_points=0.",
        "Eight runs for seven factors, at a price: each main effect is confounded with three interactions.",
    ),
    power=Exercise(
        lambda answer: _power(answer) >= 0.8 > _power(answer - 1),
        "Raise replicates until the smallest entry of design.power(effect=3, noise=2) passes 0.8.",
        "With fewer runs, a real effect of that size would often go unseen.",
    ),
    plan=Exercise(
        _fits_a_quadratic,
        "Give doe.design the factors and n_runs=17. A quadratic needs three levels, and lack of fit needs replicates.",
        "That leaves runs in hand, which you will want once you know where to look.",
    ),
    optimum=Exercise(
        _is_best,
        "Give (model, doe.optimize(model, 'max')), for a model with a higher Q² than the linear one.",
        "It is only a prediction until a run confirms it.",
    ),
    confirmation=Exercise(
        lambda answer: isinstance(answer, Confirmation),
        "Run the optimum in the lab, then pass the model, the settings and the measured yield to doe.confirm.",
        "Either verdict teaches: a miss says that the polynomial does not hold there, so narrow the ranges.",
    ),
    reveal=Exercise(
        lambda answer: answer.table.loc["Yours", "true yield"] >= answer.table["true yield"].max() - 5,
        "Get within five points of the best possible: plan a smaller design around your optimum, and refit.",
        "Compare the runs that you used with those that one variable at a time needed.",
    ),
)
