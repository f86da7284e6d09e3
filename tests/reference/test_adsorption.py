"""The study's own tables. `benchmarks/adsorption_accuracy.py` has the slow runs, over five seeds."""

import numpy as np
import pandas as pd
import pytest

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign


@pytest.mark.parametrize(
    ("system", "kernel", "points", "errors"),
    [("P-X/CO2-CH4", "rbf", 74, [5.263, 5.417]), ("P-X/H2S-CO2", "rq", 63, [7.149, 7.594])],
)
def test_the_published_protocol_repeats_the_studys_log(system, kernel, points, errors, reference_data, tmp_path):
    folder = reference_data / "adsorption" / system
    campaign = Campaign.from_ground_truth(
        folder / "complete.csv", protocol="published", kernel=kernel, initial=folder / "training.csv"
    ).run()
    assert campaign.n_points == points
    assert campaign.scores["mre"].round(3).tolist() == errors

    campaign.export(tmp_path)
    ours, theirs = (pd.read_csv(each / "mean.csv") for each in (tmp_path, folder))
    np.testing.assert_allclose(ours, theirs, rtol=5e-3, atol=0.05)
    if kernel == "rbf":  # the study's other logs keep this system's gas names
        assert ours.columns.tolist() == theirs.columns.tolist()
    ours, theirs = (pd.read_csv(each / "training.csv") for each in (tmp_path, folder))
    pd.testing.assert_frame_equal(ours.head(54), theirs, check_dtype=False)


def test_the_first_fit_with_temperature_is_the_studys(reference_data):
    folder = reference_data / "adsorption" / "P-X-T" / "CO2-CH4"
    campaign = Campaign.from_ground_truth(
        folder / "complete.csv", protocol="published", kernel="rbf+rbf+rbf", initial=folder / "training.csv"
    )
    pd.testing.assert_frame_equal(campaign.mean_table(), pd.read_csv(folder / "mean.csv").head(1), rtol=5e-3)


@pytest.mark.parametrize(
    ("system", "errors", "budget"),
    [
        ("P-X/CO2-CH4", (5.263, 5.417), 18),
        ("P-X/H2S-CO2", (7.149, 7.594), 16),
        ("P-X-T/CO2-CH4", (5.461, 9.256), 42),
        ("P-X-T/Xe-Kr", (4.850, 7.025), 42),
    ],
)
def test_the_default_matches_the_published_errors_from_a_quarter_of_the_points(system, errors, budget, reference_data):
    folder = reference_data / "adsorption" / system
    campaign = Campaign.from_ground_truth(folder / "complete.csv").run()
    assert (campaign.scores["mre"] <= 1.5 * 5).all()

    unseen = pd.read_csv(folder / "training.csv").query("1e3 <= `Pressure(Pa)` <= 1e5")
    assert campaign.predict(unseen)["in_gap"].all()
    assert (campaign.validate(unseen)["coverage"] >= 80).all()

    assert adsorption.points_to_reach(campaign.run(budget + 4).history, errors) <= budget
