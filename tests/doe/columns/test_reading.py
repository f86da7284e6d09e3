"""How a table of runs is read: roles, levels, identifiers, and when it asks."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, NeedsChoice, doe, read_table
from chemwidgets.common.tables import to_csv

CASES = Path(__file__).parents[2] / "cases" / "doe"
MISLEADING = ["feed purity", "internal std", "sample", "day", "error", "id", "run", "n", "notes", "order", "block"]
FACTORS = {"alpha": (20, 80), "beta": (1, 3), "gamma": (5, 9)}


def csv(table):
    return read_table(table.to_csv(index=False).encode())


def measured(table, seed=0):
    coded = (table[list(FACTORS)] - table[list(FACTORS)].mean()) / table[list(FACTORS)].std()
    return table.assign(**{"yield": 60 + coded @ [6, 4, -3] + np.random.default_rng(seed).normal(size=len(table))})


def factorial(replicates=2):
    return measured(pd.DataFrame(list(product(*FACTORS.values())) * replicates, columns=list(FACTORS)))


def answered(table, words, **options):
    with pytest.raises(NeedsChoice) as asked:
        doe.fit(table, "yield", **options)
    return doe.fit(table, "yield", **options | {asked.value.option: asked.value.choices[words]})


def test_settings_that_never_repeat_are_factors():
    model = doe.fit(CASES / "settings_never_repeat.csv", "yield")
    assert model.factors == ["temp", "catalyst", "water"]
    assert model.r2 > 0.99


def test_a_factor_named_as_a_result_is_a_factor():
    model = doe.fit(CASES / "factor_named_purity.csv", "yield")
    assert model.coefficients.loc["feed purity", "estimate"] == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize("opened", [Path, read_table])
@pytest.mark.parametrize("options", [{}, {"qualitative": ["lot"]}, {"factors": ["lot", "temp"]}])
def test_lots_keep_their_names(opened, options):
    table = opened(CASES / "lot_names.csv")
    model = doe.fit(table, "yield", **options)
    by_lot = model.predict(table).groupby("lot")["prediction"].mean()
    assert len(by_lot) == 3
    assert by_lot["1.10"] - by_lot["1.1"] == pytest.approx(12, abs=1)
    assert set(model.runs["lot"]) == set(doe.augment(model).run_sheet()["lot"]) == set(by_lot.index)


def test_semicolons_with_one_decimal_comma():
    assert doe.fit(CASES / "semicolons_one_number.csv", "yield").factors == ["solvent", "base"]


def test_a_number_typed_in_two_ways_is_asked_about():
    table = csv(factorial().assign(beta=["1.2", "1.2", "3.1", "3.1"] * 2 + ["1.20", "1.20", "3.1", "3.1"] * 2))
    assert answered(table, "A factor").r2 == pytest.approx(doe.fit(factorial(), "yield").r2)
    assert answered(table, "A qualitative factor").space.factors[1].levels == ("1.2", "1.20", "3.1")


def test_the_reading_has_every_column_and_is_printed():
    table = doe.example().assign(notes=None)
    model = doe.fit(table, "yield", units={"time": "h"}, roles={"catalyst": "not used"})
    assert model.reading.index.tolist() == table.columns.tolist()
    assert model.reading.loc["time"].tolist()[:3] == ["factor", "h", "guessed"]
    assert model.reading.loc["catalyst"].tolist()[:3] == ["not used", "mol %", "stated"]
    assert "time and temp as factor" in repr(model)
    assert "Not used: catalyst and notes." in repr(model)
    assert "Not used: temp, catalyst and notes." in repr(doe.fit(table, "yield", ["time"]))


@settings(max_examples=60, derandomize=True)
@given(
    st.sampled_from(["full factorial", "rotatable composite", "Box-Behnken", "latin hypercube"]),
    st.sampled_from(list(FACTORS)),
    st.sampled_from(MISLEADING),
    st.integers(0, 1000),
    st.booleans(),
)
def test_a_misleading_name_and_a_shuffle_give_the_same_finding_or_a_question(kind, factor, name, seed, lose_a_run):
    table = measured(doe.design(FACTORS, kind, n_runs=20).table.drop(columns="run"), seed).iloc[int(lose_a_run) :]
    rng = np.random.default_rng(seed)
    changed = table.iloc[rng.permutation(len(table)), rng.permutation(4)].rename(columns={factor: name})
    try:
        model = doe.fit(changed, "yield")
    except NeedsChoice:
        return
    assert len(model.factors) == 3
    assert model.r2 == pytest.approx(doe.fit(table, "yield").r2)


@pytest.mark.parametrize("name", ["feed purity", "internal std", "sample", "error", "notes"])
def test_a_crossed_column_is_a_factor_with_no_question(name):
    assert name in doe.fit(factorial().rename(columns={"alpha": name}), "yield").factors


@pytest.mark.parametrize("name", ["haze", "time", "pH"])
@pytest.mark.parametrize("place", [0, 4])
@pytest.mark.parametrize("kind", ["full factorial", "latin hypercube"])
@pytest.mark.parametrize("digits", [-1, 2])
def test_a_second_response_never_becomes_a_factor_in_silence(name, place, kind, digits):
    table = measured(doe.design(FACTORS, kind, n_runs=20, replicates=1 + (kind == "full factorial")).table.iloc[:, 1:])
    table.insert(place, name, measured(table, seed=1)["yield"].round(digits))
    try:
        model = doe.fit(table, "yield")
    except NeedsChoice:
        model = doe.fit(table, "yield", roles={name: "response"})
    assert model.factors == list(FACTORS)


def test_a_setting_that_never_repeats_beside_a_design_is_asked_about():
    table = factorial().assign(humidity=np.random.default_rng(5).uniform(20, 80, 16))
    table["yield"] += table["humidity"] / 2
    assert answered(table, "A factor").r2 > 0.98


@pytest.mark.parametrize("name", ["day", "batch", "operator", "id", "replicate", "golfer"])
def test_numbered_groups_are_asked_about(name):
    table = factorial(4).assign(group=np.repeat([1, 2, 3, 4], 8))
    table["yield"] += np.repeat([0, 9, -7, 2], 8)
    expected = smf.ols("Q('yield') ~ alpha + beta + gamma + C(group)", table).fit().rsquared
    table = table.rename(columns={"group": name})
    assert answered(table, "A block").r2 == pytest.approx(expected)
    assert doe.guess_roles(table)["alpha"] == "factor"


def test_bookkeeping_columns_raise_no_question():
    table = measured(doe.design(FACTORS, "full factorial", replicates=2, centre_points=4).table.drop(columns="run"))
    table = table.assign(
        StdOrder=range(1, 21),
        RunOrder=range(20, 0, -1),
        CenterPt=(table["alpha"] != 50).astype(int),
        Blocks=1,
        sample=table.groupby(list(FACTORS)).ngroup(),
        replicate=table.groupby(list(FACTORS)).cumcount() + 1,
        notes=["cloudy", *[None] * 19],
    )
    assert doe.fit(table, "yield").space.names == list(FACTORS)


def test_spellings_of_a_level_are_one():
    solvents = ["THF", "thf", " THF", "THF", "Éther", "E\u0301ther", "éther", "Éther"] * 2
    model = doe.fit(factorial().assign(alpha=solvents), "yield")
    assert model.space.factors[0].levels == ("THF", "Éther")
    assert model.r2 == pytest.approx(doe.fit(factorial(), "yield").r2)
    assert "'THF' and 'thf' are one level" in " ".join(model.notes)
    asked = model.predict(pd.DataFrame({"alpha": ["Thf", "THF"], "beta": 1, "gamma": 5}))
    assert asked["alpha"].tolist() == ["Thf", "THF"]
    assert asked["prediction"].nunique() == 1


@pytest.mark.parametrize("pair", [("Co", "CO"), ("c1ccccc1", "C1CCCCC1")])
def test_capitals_that_may_be_chemistry_are_asked_about(pair):
    table = factorial().assign(alpha=[pair[0]] * 4 + [pair[1]] * 3 + ["Ni"] * 9)
    assert len(answered(table, "Two levels").space.factors[0].levels) == 3
    one = answered(table, "One level")
    assert len(one.space.factors[0].levels) == 2
    assert len(one.predict(table).dropna()) == 16
    assert len(doe.fit(table, "yield", levels={"alpha": [*pair, "Ni"]}).space.factors[0].levels) == 3
    with pytest.raises(InputError, match="not one of its levels"):
        doe.fit(table.replace(pair[1], pair[0]), "yield").predict(table)


IDENTIFIERS = st.from_regex(r"0{0,3}[1-9][0-9]{0,3}(\.[0-9]0?|[a-c]|e[1-9]|-0[1-9])?", fullmatch=True)


@settings(max_examples=25, derandomize=True)
@given(st.lists(IDENTIFIERS, min_size=16, max_size=16, unique=True), st.integers(0, 15), st.integers(1, 15))
def test_identifiers_come_back_as_typed_beside_their_rows(names, spoilt, blank):
    clean = factorial()
    table = clean.assign(**{"sample ID": names})
    table.loc[spoilt, "beta"] = np.nan
    lines = table.to_csv(index=False).splitlines()
    file = "\n".join([*lines[: blank + 1], "", *lines[blank + 1 :]]).encode()
    model, expected = doe.fit(read_table(file), "yield"), doe.fit(clean.drop(spoilt), "yield")
    assert model.notes[0] == f"Sample ID {names[spoilt]} left out: no value for beta."
    assert model.runs["sample ID"].tolist() == names[:spoilt] + names[spoilt + 1 :]
    predicted = model.predict(read_table(file))
    assert predicted["sample ID"].tolist() == names
    np.testing.assert_allclose(predicted["prediction"].drop(spoilt), expected.fitted)


def test_rows_with_no_name_are_counted_as_in_the_spreadsheet():
    model = doe.fit(read_table(b"Trial of May\n\nx,y\n1,2\n1,2.5\n\n2,\n2,4\n3,6\n3,5\n"), "y")
    assert model.notes[0] == "Row 7 left out: no value for y."


def test_settings_in_another_unit_are_converted():
    model, point = doe.fit(doe.example(), "yield"), {"temp": [60], "catalyst": [3]}
    hours = read_table(b"time,temp,catalyst\nh,\xc2\xb0C,mol %\n0.5,60,3\n")
    assert model.predict(hours)["prediction"].item() == pytest.approx(
        model.predict({"time": [30]} | point)["prediction"].item()
    )


@pytest.mark.parametrize(
    "retyped",
    [{"alpha": "Alpha "}, {"alpha": "purity", "beta": "error"}, {"block": "shift", "run": "#"}, {"response": "out"}],
)
def test_a_run_sheet_with_retyped_headings_gives_the_same_model(retyped):
    design = doe.design(FACTORS, "rotatable composite", blocks=2)
    sheet = design.run_sheet()
    sheet["response"] = measured(sheet)["yield"] + 9 * (sheet["block"] == "2")
    changed = read_table(to_csv(sheet.rename(columns=retyped)))
    model = doe.fit(changed, retyped.get("response", "response"))
    np.testing.assert_allclose(model.estimates, doe.fit(sheet, "response").estimates)


def test_a_constraint_follows_its_retyped_heading():
    sheet = measured(
        doe.design(FACTORS, n_runs=14, constraints=["alpha + 10*beta <= 95"], responses=["yield"]).run_sheet()
    )
    best = doe.optimize(doe.fit(sheet.rename(columns={"alpha": "oven setting"}), "yield"), "max").settings
    assert best["oven setting"] + 10 * best["beta"] == pytest.approx(95)


def test_a_column_added_to_a_run_sheet_is_asked_about_if_it_matters():
    sheet = measured(doe.design(FACTORS, "full factorial", replicates=2, responses=["yield"]).run_sheet())
    sheet["vial"] = np.resize(["glass", "steel"], len(sheet))
    assert doe.fit(sheet, "yield").factors == list(FACTORS)
    sheet["yield"] += 10 * (sheet["vial"] == "glass")
    assert "vial" in answered(sheet, "A qualitative factor").factors


@pytest.mark.parametrize("levels", [("1.1", "1.10"), ("1.0", "2.50"), ("007", "7"), ("Co", "CO")])
def test_planned_levels_survive_the_run_sheet(levels):
    sheet = doe.design({"lot": list(levels), "t": (0, 1)}, "full factorial", replicates=2).run_sheet()
    sheet["response"] = np.arange(len(sheet)) ** 2
    assert doe.fit(read_table(to_csv(sheet)), "response").space.factors[0].levels == levels


def test_a_plan_with_one_level_twice_is_refused():
    with pytest.raises(InputError, match="one level twice"):
        doe.design({"solvent": ["THF", "thf"], "t": (0, 1)}, "full factorial")


def test_one_setting_changed_at_a_time():
    table = pd.DataFrame(
        {
            "temp": [20, 40, 60, 60, 60, 60, 60, 80],
            "time": [1, 1, 1, 2, 4, 4, 4, 4],
            "yield": [5, 8, 9, 12, 13, 16, 11, 20],
        }
    )
    assert doe.fit(table, "yield").factors == ["temp", "time"]


def test_a_screen_with_few_repeats_is_asked_about():
    solvents = ["THF", "THF", "DMF", "DMF", "MeCN", "EtOH", "water"]
    table = pd.DataFrame({"temp": [20, 40] * 3 + [30], "solvent": solvents, "yield": [5, 8, 9, 12.5, 13, 14, 3]})
    assert answered(table, "A qualitative factor").factors == ["temp", "solvent"]


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!"])
def test_a_formula_error_in_a_text_factor_is_a_gap(error, tmp_path):
    table = doe.example().assign(solvent=[error, *["THF", "DMF"] * 8, "THF"])
    table.to_csv(tmp_path / "runs.csv", index=False)
    table.to_excel(tmp_path / "runs.xlsx", index=False)
    for source in (table, tmp_path / "runs.csv", tmp_path / "runs.xlsx"):
        model = doe.fit(source, "yield", ["time", "solvent"])
        assert (model.space.factor("solvent").levels, model.n_runs) == (("DMF", "THF"), 17)
        assert "no value for solvent" in model.notes[0]
