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
