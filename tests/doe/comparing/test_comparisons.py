"""Tukey's and Dunnett's tests, against statsmodels and scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multicomp import pairwise_tukeyhsd

from chemwidgets import InputError, doe


def one_way(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 7, 2 + seed % 5)
    codes = np.arange(len(sizes)).repeat(sizes)
    return pd.DataFrame({"solvent": [f"s{code}" for code in codes], "y": rng.normal(codes, 1)})


@pytest.mark.parametrize("seed", range(5))
def test_tukey_and_its_letters(seed):
    table = one_way(seed)
    found = doe.compare(doe.fit(table, "y", ["solvent"]), "solvent")
    theirs = pairwise_tukeyhsd(table["y"], table["solvent"])
    expected = np.column_stack([theirs.meandiffs, theirs.confint, theirs.pvalues])
    np.testing.assert_allclose(found.differences[["difference", "low", "high", "p_value"]], expected, atol=1e-5)
    letters = found.means["letters"]
    for pair in found.differences.itertuples():
        assert bool(set(letters[pair.level]) & set(letters[pair.against])) == (pair.p_value >= 0.05)


@pytest.mark.parametrize("seed", range(5))
def test_dunnett(seed):
    table = one_way(seed)
    found = doe.compare(doe.fit(table, "y", ["solvent"]), "solvent", control="s1")
    groups = {name: values.to_numpy() for name, values in table.groupby("solvent")["y"]}
    control = groups.pop("s1")
    np.testing.assert_allclose(
        found.differences["p_value"], stats.dunnett(*groups.values(), control=control, rng=0).pvalue, atol=2e-3
    )


def test_a_numeric_factor_is_compared_by_its_settings(reference_data):
    path = reference_data / "doe/textbook/golf_blocks.csv"
    found = doe.compare(doe.fit(path, "cdistance", blocks="id"), "teehgt")
    assert found.model.anova.loc["teehgt", "F"] == pytest.approx(11.02, abs=0.005)
    assert found.means["letters"].tolist() == ["b", "a", "a"]
    assert "Means by teehgt" in [figure.title for figure in found.model.document().figures]
    with pytest.raises(InputError, match="no level"):
        doe.compare(found.model, "teehgt", control=7)
