"""Pure isotherms and three gases: IRMOF-1, simulated non-ideal systems, and IAST beside pyIAST."""

import time

import numpy as np
import pandas as pd

from benchmarks.measuring import Result
from chemwidgets import adsorption
from chemwidgets.adsorption.examples.simulated import ideal_adsorbed_solution, with_noise
from chemwidgets.adsorption.io.grids import results_table
from chemwidgets.adsorption.points import Measurements, mesh, mole_fractions
from tests.reference_data import reference_folder

GASES = ["CO2", "CH4", "N2"]
SYSTEMS = range(8)
FRESH_SYSTEMS = range(120, 130)  # no prior was set on these
_FEEDS, _FEEDS_FOR_PYIAST = 10_000, 200


def irmof():
    """The pure files, and the mixture at 65 bar."""
    folder = reference_folder() / "adsorption" / "pure"
    mixture = pd.read_csv(folder / "IRMOF-1_methane_ethane_mixture_isotherm_65bar_298K.csv")
    pure = {gas: folder / f"IRMOF-1_{gas}_isotherm_298K.csv" for gas in ("methane", "ethane")}
    return pure, mixture.assign(**{"Pressure (bar)": 65.0})


def ternary(seed):
    """A ground truth and its pure isotherms: three kinds of site, and Wilson's activity coefficients."""
    rng = np.random.default_rng(seed)
    affinity, capacity, depth = 2e-6 * 10 ** rng.random(), rng.uniform(5, 14), rng.uniform(1, 3.5)
    gases = [
        adsorption.Gas(
            1.0,
            tuple(capacity * rng.uniform(0.7, 1.2) * np.array([rng.uniform(0.05, 0.3), 1, rng.uniform(0.1, 0.3)])),
            tuple(affinity * np.exp(np.array([rng.normal(depth, 0.6), 0, -rng.uniform(2, 4)]) - weaker)),
            (0.0, 0.0, 0.0),
        )
        for weaker in (0, rng.uniform(0.8, 2), rng.uniform(2, 3.5))
    ]
    wilson = np.exp(rng.normal(0.35, 0.45, (3, 3)) * (1 - np.eye(3)))
    pressures = np.geomspace(1e3, 5e6, 15)
    points = mesh(pressures, adsorption.simplex(GASES, 8), 300)
    partial = mole_fractions(points) * points[:, :1]
    log_activity = np.zeros(partial.shape)
    for _ in range(12):
        exact = ideal_adsorbed_solution(gases, partial / np.exp(log_activity), points[:, 2])
        total = exact.sum(axis=1, keepdims=True)
        near = exact / total @ wilson.T
        wanted = (1 - np.log(near) - (exact / total / near) @ wilson) * -np.expm1(-2.5 * total / capacity)
        log_activity += 0.6 * (wanted - log_activity)

    def table(points, uptakes, names):
        return results_table(Measurements(points, *with_noise(uptakes, 1e-7, 0.005, rng)), names, "mol/kg")

    alone = mesh(np.geomspace(1e2, 2e7, 20), 1.0, 300)
    pure = {
        name: table(alone, ideal_adsorbed_solution([gas], alone[:, :1], alone[:, 2]), [name])
        for name, gas in zip(GASES, gases, strict=True)
    }
    return table(points, exact, GASES), pure


def irmof_errors(campaign, mixture):
    true = mixture[["MethaneLoading(mmol/g)", "EthaneLoading(mmol/g)"]].to_numpy()
    return 100 * np.abs(campaign.predict(mixture)[list(campaign.species)].to_numpy() / true - 1).mean(axis=0)


def beside_pyiast():
    import pyiast

    pure = {gas: pd.read_csv(path) for gas, path in irmof()[0].items()}
    rng = np.random.default_rng(0)
    feed = pd.DataFrame({"P (bar)": rng.uniform(0.5, 30, _FEEDS), "y_methane": rng.uniform(0.05, 0.95, _FEEDS)})
    keys = {"loading_key": "Loading(mmol/g)", "pressure_key": "Pressure(bar)"}
    theirs = [pyiast.InterpolatorIsotherm(each, **keys, fill_value=each.iloc[-1, 1]) for each in pure.values()]
    start = time.process_time()
    some = feed.to_numpy()[:_FEEDS_FOR_PYIAST]
    expected = [pyiast.iast(bar * np.array([y, 1 - y]), theirs, warningoff=True) for bar, y in some]
    baseline = 1000 * (time.process_time() - start) * _FEEDS / _FEEDS_FOR_PYIAST
    found = adsorption.iast(pure, feed, model="linear")[list(pure)].to_numpy()[:_FEEDS_FOR_PYIAST]
    yield Result("IAST against pyIAST, worst", 100 * np.abs(found / expected - 1).max(), unit="%", at_most=0.1)
    adsorption.iast(pure, feed.head())
    start = time.process_time()
    adsorption.iast(pure, feed)
    ours = 1000 * (time.process_time() - start)
    yield Result("IAST on 10,000 feeds, with its fits", ours, baseline, "pyIAST", ratio_at_least=50)


def run():
    yield from beside_pyiast()
    pure, mixture = irmof()
    campaign = adsorption.Campaign.from_ground_truth(mixture, pure=pure)
    before = irmof_errors(campaign, mixture)
    yield Result("IRMOF-1 from pure isotherms: the larger error", before.max(), unit="%", at_most=6.5)
    yield Result("IRMOF-1 from pure isotherms: the smaller error", before.min(), unit="%", at_most=1.5)
    untold = mixture.drop(index=campaign.candidates.locate(campaign.run(3).measurements.points))
    for name, rows in {"all nine rows": mixture, "the six rows not told": untold}.items():
        after, without = (irmof_errors(each, rows).max() for each in (campaign, campaign.rewound(0)))
        yield Result(f"IRMOF-1 with three mixture points, {name}", after, without, "none", "%", ratio_at_least=2)

    worst = {"IAST alone": [], "30 points": [], "15 points and pure isotherms": []}
    for seed in SYSTEMS:
        truth, pure = ternary(seed)
        for name, points, given in zip(worst, (0, 30, 15), (pure, None, pure), strict=True):
            campaign = adsorption.Campaign.from_ground_truth(truth, pure=given, seed=seed)
            worst[name].append((campaign.run(points) if points else campaign).scores["mre"].max())
    for name, errors in worst.items():
        limit = None if name == "IAST alone" else 3
        yield Result(f"Three gases, {name}: worst gas and system", max(errors), unit="%", at_most=limit)

    held = {0: [], 8: [], 15: [], 30: []}
    for seed in FRESH_SYSTEMS:
        truth, pure = ternary(seed)
        campaign = adsorption.Campaign.from_ground_truth(truth, pure=pure, seed=seed)
        for points, shares in held.items():
            shares += (campaign.run(points) if points else campaign).scores["coverage"].tolist()
    for points, shares in held.items():
        name = f"Three gases, pure isotherms and {points} points: in the 95% intervals"
        yield Result(f"{name}, mean", np.mean(shares), unit="%")
        yield Result(f"{name}, worst gas and system", min(shares), unit="%")
