from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chemwidgets import InputError, tga


@pytest.fixture(scope="module")
def fit():
    return tga.fit(tga.example(), n_components=2, order=1)


def rerun(result):
    variables = {}
    exec(result.document().python.partition("result.plot")[0], variables)
    return variables["result"]


def test_limits_scale_as_students_t(fit):
    def width(table):
        return np.median(table["high"] - table["low"])

    run, ratio = fit.runs[1], stats.t.ppf(0.9, 3) / stats.t.ppf(0.975, 3)
    assert fit.predict(run, confidence=0.8)["prediction"].to_numpy() == pytest.approx(fit.predict(run))
    assert width(fit.prediction(run, 0.8)) / width(fit.prediction(run)) == pytest.approx(ratio, rel=0.01)
    narrow, wide = (np.log(fit.time_to_loss(0.1, 520, level)) for level in (0.8, 0.95))
    assert width(narrow) / width(wide) == pytest.approx(ratio)
    narrow, wide = (tga.isoconversional(fit.runs, confidence=level) for level in (0.8, 0.95))
    assert width(narrow) / width(wide) == pytest.approx(stats.t.ppf(0.9, 2) / stats.t.ppf(0.975, 2))
    assert "lower 80% limit (kJ/mol)" in tga.tables.energies(narrow).frame


def test_figures_say_what_was_fixed_and_never_share_a_name(fit):
    assert "components = 2, order = 1" in fit.plot().caption.text
    by_hand = fit.with_material(tga.EXAMPLE_MATERIAL)
    drawn = [fit.plot(), fit.plot(against="time"), by_hand.plot(), fit.plot.components(), fit.plot.components(1)]
    drawn += [tga.isoconversional(fit.runs, method).plot() for method in ("kas", "kissinger")]
    drawn += [fit.forecast(tga.ramp(rate)).plot() for rate in (1, 2)]
    assert len({each.file_name("png") for each in drawn}) == len(drawn)
    with pytest.raises(InputError, match="from 0 to 3"):
        fit.plot.components(4)


def test_what_is_computed_from_a_result_table_is_a_plain_table(fit):
    energies = tga.isoconversional(fit.runs)
    assert type(energies[["E"]] / 1000) is pd.DataFrame
    assert energies.plot().layers[0].y == pytest.approx(energies["E"] / 1000)


def test_the_method_is_the_one_that_was_used(fit):
    assert all(words in fit.document().method for words in ("fixed at 1", "was given", "jackknife"))
    assert "Marquardt" not in fit.with_material(tga.EXAMPLE_MATERIAL).document().method
    alone = tga.fit(fit.runs[0]).document().method
    assert "Schwarz" in alone
    assert "jackknife" not in alone


def test_the_code_reads_files_by_name_as_they_were_read(fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tga.tabulate(fit.runs[:3]).rename(columns={"time (s)": "Clock"}).to_csv("three.csv", index=False)
    tga.tabulate(fit.runs[3]).to_csv("one.csv", index=False)
    runs = tga.read(tmp_path, roles={"Clock": "time"}, units={"Clock": "s"})
    result = tga.fit([runs[3], runs[0], runs[1]], n_components=1, window=(420, None))
    assert "tga.read('three.csv', roles={'Clock': 'time'}, units={'Clock': 's'})" in result.document().python
    pd.testing.assert_frame_equal(rerun(result).errors, result.errors)


def test_the_code_writes_out_runs_that_were_changed_after_reading():
    runs = [replace(run, temperature=run.temperature + 20) for run in tga.example([5, 20], seed=2)]
    result = tga.fit(runs, n_components=1).with_material(tga.EXAMPLE_MATERIAL)
    assert rerun(result).rmse == pytest.approx(result.rmse)
