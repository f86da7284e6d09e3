"""What is assumed when a call leaves something out."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, doe


def test_a_run_sheets_blocks_count_however_the_model_is_named():
    sheet = doe.design({"a": (0, 1), "b": (0, 1)}, "full factorial", replicates=2, blocks=2).run_sheet()
    noise = np.random.default_rng(0).normal(0, 0.1, len(sheet))
    sheet["response"] = sheet["a"] + 15 * (sheet["block"] == sheet["block"].iloc[0]) + noise
    for options in ({}, {"terms": ["a", "b"]}, {"factors": ["a", "b"]}):
        assert doe.fit(sheet, "response", **options).r2 > 0.99
    assert doe.fit(sheet, "response", blocks="").r2 < 0.5


def test_nitrogen_is_a_factor():
    table = pd.DataFrame(list(product((0, 40), repeat=3)) * 2, columns=["N", "P", "K"])
    table["yield"] = table["N"] + np.random.default_rng(0).normal(size=16)
    assert doe.fit(table, "yield").factors == ["N", "P", "K"]


def test_one_response_is_never_a_factor_of_another():
    table = doe.example().assign(colour=[1, 2, 3] * 6)
    assert doe.fit_each(table, ["yield", "colour"])["yield"].factors == ["time", "temp", "catalyst"]


def test_a_surface_that_keeps_rising_has_no_stationary_point():
    with pytest.raises(InputError, match="level nowhere"):
        doe.stationary_point(doe.fit(doe.example(), "yield", terms=["time^2", "temp^2", "catalyst"]))


def test_a_target_is_never_ignored():
    with pytest.raises(InputError, match="goal='target'"):
        doe.optimize(doe.fit(doe.example(), "yield"), {"yield": "max"}, target=60)


def test_more_runs_name_a_factor_that_they_leave_unset():
    assert "catalyst" in doe.augment(doe.fit(doe.example(), "yield", terms=["time*temp"])).reason


@pytest.mark.parametrize("nuisance", [{"blocks": "day"}, {"covariates": ["day"]}])
def test_blocks_and_covariates_earn_a_model_no_credit(nuisance):
    table = pd.DataFrame(list(product(range(4), (20, 40), (5, 7))), columns=["day", "temp", "pH"])
    table["y"] = 20 * table["day"] + np.random.default_rng(0).normal(size=len(table))
    idle = doe.fit(table, "y", **nuisance)
    assert idle.q2 > 0.99
    for model in (idle, doe.autotune(idle).best):
        assert not model.usable
        assert "predicts well" not in model.verdict
        assert "predicts poorly" in doe.optimize(model).notes[0]

    real = doe.fit(table.assign(y=table["y"] + table["temp"]), "y", **nuisance)
    alone = real.with_terms([])
    assert (real.net_r2, real.net_q2) == pytest.approx((1 - real.rss / alone.rss, 1 - real.press / alone.press))
    assert "predicts well" in real.verdict


def test_small_effects_within_blocks_are_still_reported(reference_data):
    model = doe.fit(reference_data / "doe/textbook/golf_blocks.csv", "cdistance", qualitative=["teehgt"], blocks="id")
    assert model.verdict.startswith("Significant at 5%: teehgt.")
    assert "too little" not in model.verdict
