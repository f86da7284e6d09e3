"""The exercises of the practicals. Each answer is worked out from the student's data, never stored."""

import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd

from chemwidgets import doe
from chemwidgets.common.exercises import Exercise
from chemwidgets.doe.examples import sketches as sketches

SETTINGS = {"time": 45, "temp": 60, "catalyst": 3.5}


def _model(terms: str) -> doe.Model:
    return doe.fit(doe.example(), "yield", terms=terms)


def _near(answer: float, truth: float, tolerance: float) -> bool:
    return abs(float(answer) - truth) <= tolerance


def _replicate_sd() -> float:
    squares, df = _model("linear").pure_error
    return float(np.sqrt(squares / df))


def _heating() -> float:
    cool, hot = _model("saturated").predict(pd.DataFrame({"time": 60, "temp": [55, 75], "catalyst": 3}))["prediction"]
    return float(hot - cool)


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
        "Square the errors and add them up. Do the same with each yield less the mean yield. Q² is 1 less the first "
        "sum over the second, and may be negative.",
        "That is what linear.q2 gives. Read on for why it is below 0.",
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
    heating=Exercise(
        lambda answer: _near(answer, _heating(), 0.2),
        "At 60 min the coded time is +1, so the slope of temp is its own coefficient plus that of time*temp. The coded "
        "temp goes from −1 to +1, which is two units. Its square is the same at both ends.",
        "At 20 min the same heating raises the yield, so the effect of temp has no one value.",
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


def _false_effect() -> float:
    runs = doe.design(dict.fromkeys("abc", (-1, 1)), generators=["C=AB"], centre_points=0).table
    runs = runs.assign(y=50 + 2 * runs["a"] + 3 * runs["a"] * runs["b"])
    return float(doe.fit(runs, "y", list("abc")).coefficients["estimate"]["c"])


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
    false_effect=Exercise(
        lambda answer: _near(answer, _false_effect(), 0.01),
        "Multiply the columns a and b of the table, and compare that with the column c.",
        "The fit gives c the whole effect of a×b, although c does nothing. No arithmetic on these runs can tell.",
    ),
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
        lambda answer: isinstance(answer, doe.Confirmation),
        "Run the optimum in the lab, then pass the model, the settings and the measured yield to doe.confirm.",
        "Now read the verdict. Anything but Confirmed says that the polynomial is rough there, so narrow the ranges.",
    ),
    reveal=Exercise(
        lambda answer: answer.table.loc["Yours", "true yield"] >= answer.table["true yield"].max() - 5,
        "Get within five points of the best possible: plan a smaller design around your optimum, and refit.",
        "Compare the runs that you used with those that one variable at a time needed.",
    ),
)


def _simulated(design: doe.Design, truth: str, noise: float) -> pd.DataFrame:
    runs = design.table
    measured = np.asarray(runs.eval(truth), dtype=float) + np.random.default_rng(1).normal(0, noise, len(runs))
    return runs.assign(**{"yield": measured.round(1)})


def _with_centre_points() -> pd.DataFrame:
    design = doe.design({"temp": (40, 80), "base": (1, 3), "time": (2, 6)}, "full factorial", centre_points=4)
    return _simulated(design, "62 + 0.15*temp + 2*base - 3.5*(time - 4)**2", 0.6)


def _screen() -> pd.DataFrame:
    design = doe.design(dict.fromkeys("abcdefgh", (-1, 1)), "definitive screening", centre_points=0)
    return _simulated(design, "50 + 6*b - 5*e + 4*g + 4*b*g - 6*e**2", 0.8)


def _in_an_oven() -> pd.DataFrame:
    factors = {"temp": (150, 200), "time": (20, 40), "binder": ["PVA", "PEG", "starch"]}
    design = doe.design(factors, "full factorial", replicates=3, centre_points=0, hard_to_change=["temp"])
    runs = _simulated(design, "60 + 0.2*time + 3*(binder == 'PEG')", 0.7).rename(columns={"whole plot": "firing"})
    runs["yield"] += np.random.default_rng(3).normal(0, 3, len(runs))[runs["firing"]].round(1)
    return runs


def _oven_model(whole_plots: str) -> doe.Model:
    return doe.fit(_in_an_oven(), "yield", ["temp", "time", "binder"], whole_plots=whole_plots)


def _cracked() -> pd.DataFrame:
    runs = doe.design({"rate": (1, 9)}, "Latin hypercube", n_runs=30).table[["rate"]]
    return runs.assign(result=np.where(runs["rate"] + np.random.default_rng(2).logistic(0, 1, 30) < 5, "pass", "fail"))


def _rival_gap() -> float:
    runs, setting = _with_centre_points(), {"temp": 80, "base": 3, "time": 4}
    models = (doe.fit(runs, "yield", terms=["temp", "base", "time", square]) for square in ("time^2", "temp^2"))
    return float(np.ptp([model.predict(setting)["prediction"].item() for model in models]))


def _is_fastest_safe_rate(rate: float) -> bool:
    return _near(doe.fit(_cracked(), "result").predict({"rate": rate})["prediction"].item(), 0.9, 0.015)


def _error_ratio() -> float:
    right, wrong = (_oven_model(plots).coefficients["std_error"]["temp"] for plots in ("firing", ""))
    return float(right / wrong)


real_layouts = SimpleNamespace(
    with_centre_points=_with_centre_points,
    screen=_screen,
    in_an_oven=_in_an_oven,
    cracked=_cracked,
    curvature=Exercise(
        lambda answer: _near(answer, doe.fit(_with_centre_points(), "yield").curvature["estimate"], 0.1),  # type: ignore[index]
        "Take the mean yield of the eight corners, less that of the four centre points.",
        "Any one of the three factors could give this curve, and these runs would be the same.",
    ),
    rivals=Exercise(
        lambda answer: _near(abs(answer), _rival_gap(), 0.3),
        "The coded square of temp is 1 there, and that of time is 0. So one model adds the curvature and one does not.",
        "They differ by the whole curvature, although both fit every run equally well.",
    ),
    active=Exercise(
        lambda answer: set(answer) == set(doe.screen(_screen(), "yield").best.terms),
        "Call doe.screen on the table, and give the terms of its best model.",
        "A few terms out of 44, from 17 runs: it works because most factors do nothing.",
    ),
    whole_plots=Exercise(
        lambda answer: _near(answer, _error_ratio(), 0.1),
        "Fit with whole_plots='firing' and with whole_plots='', and divide the two standard errors of temp.",
        "The oven was set only once a firing, so the firings, and not the runs, are the repeats of temp.",
    ),
    binder=Exercise(
        lambda answer: answer == doe.compare(_oven_model("firing"), "binder").means["mean"].idxmax(),
        "Call doe.compare on the split-plot model, and find the level that has the letter a to itself.",
        "Binders were compared within each firing, so the differences between firings cancel.",
    ),
    chance=Exercise(
        lambda answer: _near(answer, doe.fit(_cracked(), "result").predict({"rate": 3})["prediction"].item(), 0.01),
        "Fit the column result as any other, and predict at a rate of 3. Give a number from 0 to 1.",
        "A logistic model keeps a chance, and its limits, between 0 and 1. A straight line would not.",
    ),
    safe_rate=Exercise(
        _is_fastest_safe_rate,
        "Predict at many rates, such as np.arange(1, 9, 0.05), and take the highest whose prediction is above 0.9.",
        "That is the best estimate. The lower limit there is far below 90%, so 30 parts cannot promise it.",
    ),
)
