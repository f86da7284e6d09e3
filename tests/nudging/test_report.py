from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chemwidgets import InputError, nudging, read_table
from chemwidgets.common.scripts import writing_script
from chemwidgets.nudging.practicals import school_trial

CASES = Path(__file__).parents[1] / "cases" / "nudging"


def rerun(result, folder, monkeypatch):
    """The result that the report's own code gives, without its figures."""
    monkeypatch.chdir(folder)
    with writing_script() as script:
        code = result.document().python
    for name, make in script.files.items():
        Path(name).write_bytes(make(lambda *_: None).content)
    variables = {}
    exec(code.partition("print(")[0], variables)
    return variables["effect"]


def test_the_example_says_that_it_is_simulated():
    assert "simulated" in nudging.average_effect(nudging.example()).plot().caption.data


@pytest.mark.parametrize(
    ("table", "options", "named", "unnamed"),
    [
        (nudging.example(), {}, "Welch", "Lin's"),
        (nudging.example().assign(outcome=lambda table: -table["outcome"]), {"adjust": "impute"}, "Lin's", "CR2"),
        (school_trial(), {"cluster": "school"}, "CR2", "Welch"),
        (CASES / "unequal_chance.csv", {"blocks": "site"}, "Neyman", "Welch"),
        (CASES / "missing_codes.csv", {"missing": [-99]}, "difference between", "cross-validation"),
    ],
)
def test_the_method_is_the_one_used_and_the_code_repeats_it(table, options, named, unnamed, tmp_path, monkeypatch):
    effect = nudging.average_effect(table, **options)
    assert named in effect.document().method
    assert unnamed not in effect.document().method
    assert rerun(effect, tmp_path, monkeypatch).interval() == pytest.approx((effect.low, effect.high))


def test_the_code_rebuilds_a_regressor_of_the_users_own(tmp_path, monkeypatch):
    effect = nudging.estimate(nudging.example()[:200], learner="T", regressor=make_pipeline(StandardScaler(), Ridge(9)))
    np.testing.assert_allclose(rerun(effect, tmp_path, monkeypatch).fitted, effect.fitted)


def test_a_trial_too_small_to_validate_still_reports(tmp_path):
    effect = nudging.estimate(pd.DataFrame({"age": [3, 1, 4, 1, 5, 9], "nudge": [0, 1] * 3, "outcome": range(6)}))
    effect.report(tmp_path / "report.docx")
    assert any("at least 5 people" in part.text for part in docx.Document(tmp_path / "report.docx").paragraphs)
    assert "stack" not in effect.document().method


def test_figures_and_tables_give_the_unit_once():
    table = nudging.example().rename(columns={"outcome": "saved (kg)"})
    effect = nudging.estimate(table, "saved (kg)", learner="ridge")
    assert effect.plot().x.label == effect.plot.subgroups().x.label == "Effect on saved (kg)"
    assert nudging.exhibits.average(effect).frame["Effect on saved (kg)"].item() == effect.ate
    names = [getattr(effect.plot, name)().file_name("png") for name in ("average", "by_feature", "uplift", "quantiles")]
    assert len(set(names)) == 4
    with pytest.raises(InputError, match="one true effect"):
        effect.plot.against_truth([1, 2])


def test_the_code_reads_a_large_table_from_its_own_file_unless_it_was_changed(tmp_path, monkeypatch):
    nudging.example().to_stata(path := tmp_path / "letters.dta", write_index=False)
    whole, part = nudging.average_effect(path), nudging.average_effect(read_table(path)[5:])
    assert "read_table('letters.dta')" in whole.document().python
    for effect in (whole, part):
        assert rerun(effect, tmp_path, monkeypatch).ate == pytest.approx(effect.ate)
