"""The default protocol on the study's tables: medians over five seeds, against the published figures."""

import pandas as pd

from benchmarks.measuring import Result
from chemwidgets import adsorption
from chemwidgets.common.parallel import parallel_map
from tests.reference_data import reference_folder

SEEDS = range(5)
# Points, MREs and R² for each species, as published.
PUBLISHED = {
    "P-X/CO2-CH4": (75, (5.263, 5.417), (0.986, 0.999)),
    "P-X/Xe-Kr": (65, (6.526, 6.394), (0.985, 0.998)),
    "P-X/H2S-CO2": (64, (7.149, 7.594), (0.982, 0.995)),
    "P-X-T/CO2-CH4": (168, (5.461, 9.256), (0.988, 0.990)),
    "P-X-T/Xe-Kr": (169, (4.850, 7.025), (0.990, 0.990)),
    "P-X-T/H2S-CO2": (141, (8.276, 11.682), (0.976, 0.986)),
}


def replay(task):
    """A row a species."""
    system, seed = task
    folder, (points, errors, _) = reference_folder() / "adsorption" / system, PUBLISHED[system]
    campaign = adsorption.Campaign.from_ground_truth(folder / "complete.csv", seed=seed).run()
    unseen = pd.read_csv(folder / "training.csv").query("1e3 <= `Pressure(Pa)` <= 1e5")
    stopped = campaign.scores.assign(points=campaign.n_points).join(campaign.validate(unseen).add_prefix("gap_"))
    campaign.run(points)
    ended = campaign.scores.add_prefix("end_").assign(reached=adsorption.points_to_reach(campaign.history, errors))
    return stopped.join(ended).fillna({"reached": float("inf")})


def coverage_results(what, percent):
    """Intervals should hold 90 to 99%."""
    yield Result(f"{what}: outside the 95% intervals", 100 - percent, unit="%", at_most=10)
    yield Result(f"{what}: inside them", percent, unit="%", at_most=99)


def run():
    for system, (points, errors, r2) in PUBLISHED.items():
        if not (reference_folder() / "adsorption" / system).is_dir():
            continue
        runs = pd.concat(parallel_map(replay, [(system, seed) for seed in SEEDS]))
        medians = runs.groupby(level=0, sort=False).median()
        reached = medians["reached"].iloc[0]
        yield Result(
            f"{system}: points to the published MREs", reached, points, "published", "points", ratio_at_least=4
        )
        yield Result(f"{system}: points at the stop", medians["points"].iloc[0], unit="points")
        yield Result(f"{system}: MRE at the stop, worst seed and gas", runs["mre"].max(), unit="%", at_most=7.5)
        for (gas, row), error, fit in zip(medians.iterrows(), errors, r2, strict=True):
            name = f"{system}, {gas}"
            yield Result(f"{name}: MRE at {points} points", row["end_mre"], error, "published", "%", ratio_at_least=2)
            yield Result(
                f"{name}: 1 − R² there", 100 * (1 - row["end_r2"]), 100 * (1 - fit), "published", "%", ratio_at_least=1
            )
            yield from coverage_results(f"{name} at the stop", row["coverage"])
            yield from coverage_results(f"{name} at {points} points", row["end_coverage"])
            yield Result(f"{name} in the gap: MRE", row["gap_mre"], unit="%")
            yield Result(f"{name} in the gap: outside the intervals", 100 - row["gap_coverage"], unit="%")
