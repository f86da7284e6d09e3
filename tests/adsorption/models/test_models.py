"""The numerics, against scikit-learn, finite differences and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, RationalQuadratic

from chemwidgets.adsorption import EXAMPLE_MIXTURE, EXAMPLE_TERNARY, Campaign, Gas, fit_isotherm
from chemwidgets.adsorption.examples.simulated import ideal_adsorbed_solution
from chemwidgets.adsorption.models import mixture_kernel, published, surrogate
from chemwidgets.adsorption.models.gaussian_process import GaussianProcess
from chemwidgets.adsorption.models.ideal_trend import IdealTrend
from chemwidgets.adsorption.models.langmuir import LangmuirTrend
from chemwidgets.adsorption.models.noise import as_gaussian
from chemwidgets.adsorption.models.steps import SteppedTrend
from chemwidgets.adsorption.points import Measurements, mesh

POINTS = mesh(np.geomspace(10, 1e7, 5), [0.1, 0.8], [260, 350])
TERNARY = mesh(np.geomspace(10, 1e7, 4), [[0.1, 0.3, 0.6], [0.7, 0.2, 0.1]], [280, 330])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "kernel"), [("rq", RationalQuadratic()), ("matern", Matern()), ("rbf+matern", RBF() + Matern())]
)
def test_published_model_is_scikit_learns(name, kernel, truth):
    seen = truth.iloc[::13]
    levels = np.log10(truth["Pressure(Pa)"].unique())

    def inputs(table):
        pressure = (np.log10(table["Pressure(Pa)"]) - levels.mean()) / levels.std(ddof=1)
        return np.column_stack([pressure, (table["CO2_mole_frac"] - 0.5) * 25 / 12])

    theirs = GaussianProcessRegressor(kernel, alpha=1e-4, normalize_y=True, n_restarts_optimizer=8, random_state=0)
    mean, sigma = theirs.fit(inputs(seen), np.log10(seen["CO2_uptake"])).predict(inputs(truth), return_std=True)
    ours = Campaign.from_ground_truth(truth, protocol="published", kernel=name, initial=seen)
    predicted = ours.predict(truth)
    np.testing.assert_allclose(np.log10(predicted["CO2"]), mean, atol=1e-3)
    np.testing.assert_allclose(np.log10(predicted["CO2_high"] / predicted["CO2"]), 1.96 * sigma, rtol=1e-2)
    assert ours.scores.loc["CO2", "pac"] == pytest.approx(100 * np.mean(np.abs(sigma / mean) <= 0.02), abs=0.5)


def test_there_are_nineteen_different_sums():
    assert len({tuple(sorted(name.split("+"))) for name in published.kernel_sums()}) == 19


def ideal_trend(*measured):
    tables = EXAMPLE_TERNARY.pure(np.geomspace(1, 1e8, 15), [260, 350])
    isotherms = [fit_isotherm(table, "Toth") if gas in measured else None for gas, table in tables.items()]
    return IdealTrend.of(isotherms, np.ones(3), 300.0)


@pytest.mark.parametrize(
    ("make", "points", "n_moved", "tolerance"),
    [
        (lambda: LangmuirTrend.of(2), POINTS, 12, 1e-3),
        (lambda: LangmuirTrend.of(3), TERNARY, 18, 1e-3),
        (lambda: SteppedTrend(np.array([[0, 0, -11, -12, 20, 15, 1.0]]), np.zeros(19)), POINTS, 19, 1e-3),
        (lambda: ideal_trend("CO2"), TERNARY, 18, 0.02),
        (lambda: ideal_trend("CO2", "CH4", "N2"), TERNARY, 18, 2e-3),
    ],
)
def test_a_trends_slopes_are_its_derivatives(make, points, n_moved, tolerance):
    trend = make()
    at = np.random.default_rng(0).normal(size=len(trend.parameters)) / 3
    at[n_moved:] = 0  # non-ideality is taken to first order
    numeric = approx_fprime(at, lambda each: replace(trend, parameters=each)(points).log_uptake.ravel(), 1e-5)
    slopes = replace(trend, parameters=at)(points).slopes.transpose(0, 2, 1).reshape(numeric.shape)
    np.testing.assert_allclose(slopes, numeric, atol=tolerance)


@pytest.mark.parametrize(("mixture", "points"), [(EXAMPLE_MIXTURE, POINTS), (EXAMPLE_TERNARY, TERNARY)])
def test_the_kernel_fit_has_the_right_gradient(mixture, points, monkeypatch):
    def check(objective, start, bounds, tolerance):
        at = np.random.default_rng(0).normal(size=len(start)) / 2
        np.testing.assert_allclose(
            objective(at)[1], approx_fprime(at, lambda each: objective(each)[0], 1e-5), atol=2e-3
        )
        checked.append(at)
        return 0.0, start

    checked = []
    monkeypatch.setattr(mixture_kernel, "minimise", check)
    surrogate.tune(mixture.measure(points))
    assert checked


def test_left_out_errors_are_those_of_refits():
    tuning = surrogate.tune(EXAMPLE_MIXTURE.measure(POINTS))
    features = mixture_kernel.features(POINTS, tuning.trend(POINTS), 2)
    values = np.random.default_rng(0).normal(size=(2, len(POINTS)))
    errors, variances = GaussianProcess(tuning.kernel, features, values.ravel(), 0.01).left_out()
    mean, variance = GaussianProcess(tuning.kernel, features[1:], values[:, 1:].ravel(), 0.01).predict(features[:1])
    np.testing.assert_allclose([errors[:, :1], variances[:, :1]], [values[:, :1] - mean, variance + 0.01], rtol=1e-6)


def test_the_factor_on_the_error_bars_is_fitted():
    measured = EXAMPLE_MIXTURE.measure(np.repeat(POINTS[4:], 6, axis=0))
    factors = [
        surrogate.tune(Measurements(measured.points, measured.uptakes, measured.errors * scale)).kernel.noise_factor
        for scale in (1, 1 / 2.5)
    ]
    assert factors[1] / factors[0] == pytest.approx(2.5, rel=0.2)


def test_a_zero_is_a_bound_and_a_large_count_is_itself():
    values, variances = as_gaussian(np.array([0, 0, 1e4]), np.ones(3), np.log([1e-3, 20, 9e3]))
    assert variances[0] > 100
    assert values[1] < np.log(20) - 1
    assert [values[2], variances[2]] == pytest.approx([np.log(1e4), 1e-4], rel=1e-3)


def test_ideal_solution_of_equal_capacities_is_the_extended_langmuir_isotherm():
    gases = Gas(1, (5.0,), (1e-4,), (20.0,)), Gas(1, (5.0,), (3e-6,), (10.0,))
    partial = np.array([[1.0, 9.0], [2e5, 1e6]])
    load = partial * [1e-4, 3e-6]
    expected = 5 * load / (1 + load.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(ideal_adsorbed_solution(gases, partial, np.full(2, 300.0)), expected, rtol=1e-6)
