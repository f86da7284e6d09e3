"""Reading and fitting real runs, beside scipy's bounded least squares, and the honesty of the intervals."""

import json
from functools import partial

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import least_squares

from benchmarks.measuring import Result, median_ms
from chemwidgets import tga
from chemwidgets.tga.physics.kinetics import R, ln_A_for_peak, remaining
from tests.reference.test_tga_data import LIMITS, error_in_window, window_of
from tests.reference_data import reference_folder

FOLDER = reference_folder() / "tga"
PLAIN = {"mechanism": "nth order", "scheme": "parallel", "thermal_lag": 0}


def scipy_fit(runs, window):
    """The usual script: three components from one sensible start, with no count chosen and no intervals."""
    curves = []
    for run in runs:
        inside = (run.temperature >= window[0]) & (run.temperature <= window[1])
        curves.append((run.time[inside], run.temperature[inside], run.mass[inside] / run.mass[inside][0]))

    def residuals(x):
        E, peak, order, fraction = x.reshape(4, 3, 1)
        parts = []
        for time, temperature, mass in curves:
            k = np.exp(ln_A_for_peak(1e5 * E, peak) - 1e5 * E / (R * temperature))
            parts.append(
                1 - (fraction * (1 - remaining(cumulative_trapezoid(k, time, initial=0), order))).sum(0) - mass
            )
        return np.concatenate(parts)

    bounds = np.repeat([[0.2, 400, 0, 0], [20, 1000, 5, 1]], 3, axis=1)
    return least_squares(residuals, [1.5] * 3 + [520, 590, 630] + [1.5] * 3 + [0.3] * 3, bounds=bounds, x_scale="jac")


def unseen_error(runs, window):
    """Each run is predicted by a whole search on the others, which so cannot have favoured it."""
    fits = (tga.fit([other for other in runs if other is not run], window=window) for run in runs)
    return np.sqrt(np.mean([error_in_window(fit, [run], window) ** 2 for fit, run in zip(fits, runs, strict=True)]))


def yield_floor(runs, window):
    """The left-out error that remains if each run's own curve is known, but scaled to the others' mean loss."""
    curves = []
    for run in runs:
        inside = run.mass[(run.temperature >= window[0]) & (run.temperature <= window[1])]
        curves.append(1 - inside / inside[0])
    losses = np.array([each[-max(len(each) // 50, 1) :].mean() for each in curves])
    factors = (losses.sum() - losses) / (len(runs) - 1) / losses - 1
    return 100 * np.sqrt(np.mean([np.mean((factor * each) ** 2) for factor, each in zip(factors, curves, strict=True)]))


def real_sets():
    sets = json.loads((FOLDER / "macfp" / "expected.json").read_text())["sets"]
    for name, limit in LIMITS.items():
        runs, window = tga.read([FOLDER / "macfp" / name / file for file in sets[name]["files"]]), window_of(name)

        def fit(runs=runs, window=window):
            return tga.fit(runs, n_components=3, window=window, **PLAIN)

        baseline = median_ms(lambda runs=runs, window=window: scipy_fit(runs, window), 1)
        yield Result(f"{name}: fit 3, with intervals", median_ms(fit, 3), baseline, "scipy, no intervals", at_most=2000)
        result = fit()
        yield Result(f"{name}: RMSE", error_in_window(result, runs, window), unit="%", at_most=limit)
        yield Result(f"{name}: a left-out rate, by three components", 100 * result.held_out_rmse, unit="%")
        yield Result(f"{name}: what the scatter in yield alone gives", yield_floor(runs, window), unit="%")
        yield Result(f"{name}: RMSE on a left-out rate", unseen_error(runs, window), unit="%", at_most=0.9)
        chosen = tga.fit(runs, window=window)
        yield Result(f"{name}: the same, for a model chosen with it", 100 * chosen.held_out_rmse, unit="%")
        runs = tga.read(FOLDER / "macfp" / name)
        result = tga.fit(runs)
        yield Result(
            f"{name}: the parallel fit that shows first", median_ms(partial(tga.fit, runs, quick=True, **PLAIN), 1)
        )
        yield Result(
            f"{name}: no options ({result.n_components} chosen)", median_ms(partial(tga.fit, runs), 1), at_most=3000
        )
        yield Result(f"{name}: its RMSE", error_in_window(result, runs, window), unit="%", at_most=1.25 * limit)


def simulated_materials(size=90):
    """Random materials of any order, measured with noise, drift and an offset in each run's temperature."""
    random, wrong, missed = np.random.default_rng(0), [], []
    for number in range(size):
        count = number % 3 + 1
        peaks = random.uniform(470, 560) + np.cumsum(random.uniform(30, 80, count))
        E, fractions = random.uniform(80e3, 300e3, count), random.dirichlet([3] * count) * random.uniform(0.5, 1)
        material = tga.Material(
            map(tga.Component, E, ln_A_for_peak(E, peaks), fractions, random.uniform(0.6, 2.5, count))
        )
        runs = []
        for rate in (2, 5, 10, 20):
            curves = material.simulate(tga.ramp(rate, 300, 1000), step=1)
            error = random.normal(0, 2e-4, len(curves.time)) + random.normal(0, 0.002) * np.linspace(
                0, 1, len(curves.time)
            )
            runs.append(tga.Run(curves.time, curves.temperature + random.normal(0, 0.5), curves.mass + error))
        found = tga.fit(runs, **PLAIN).components
        wrong.append(len(found) != count)
        if len(found) == count:
            missed += list((found["E_low"] > E) | (found["E_high"] < E))
    yield Result(f"{size} simulated materials: count wrong", 100 * np.mean(wrong), unit="%")
    yield Result("95% intervals that miss the true E", 100 * np.mean(missed), unit="%", at_most=10)


def sizes():
    yield Result(
        "Read a Mettler file of 560 kB",
        median_ms(lambda: tga.read(FOLDER / "instruments" / "mettler_stare_three_curves.txt"), 5),
    )
    material = tga.Material([tga.Component.from_peak(0.002, 560, 0.3), tga.Component.from_peak(0.003, 640, 0.5)])
    long_runs = [material.simulate(tga.ramp(rate, 300, 1300), step=0.01).as_run() for rate in (5, 10, 20)]
    content = tga.tabulate(long_runs[0]).iloc[:, 1:].to_csv(index=False).encode()
    yield Result("Read 100,000 samples", median_ms(lambda: tga.read(content), 3))
    yield Result("Fit 3 runs of 100,000 samples", median_ms(lambda: tga.fit(long_runs), 1))
    yield Result("Evaluate one of them", median_ms(lambda: tga.characterise(long_runs[0]).figures(), 3))
    yield Result("Friedman on the three", median_ms(lambda: tga.isoconversional(long_runs), 3))


def run():
    yield from real_sets()
    yield from sizes()
    yield from simulated_materials()
