"""Blocks, covariates, mixtures among other factors, run sheets that were edited, and limits."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from chemwidgets import InputError, NeedsChoice, doe, read_table
from chemwidgets.common.tables import to_csv, to_xlsx

CASES = Path(__file__).parents[2] / "cases" / "doe"


@pytest.mark.parametrize("factors", [None, ["teehgt"]])
def test_the_golfers_are_asked_about(reference_data, factors):
    path, options = reference_data / "doe/textbook/golf_blocks.csv", {"qualitative": ["teehgt"]}
    with pytest.raises(NeedsChoice, match="'id'") as asked:
        doe.fit(path, "cdistance", factors, **options)
    model = doe.fit(path, "cdistance", factors, roles=asked.value.choices["A block"], **options)
    assert model.anova.loc["teehgt", ["F", "p_value"]].tolist() == pytest.approx([11.02, 3.93e-5], rel=2e-3)


@pytest.mark.parametrize(("name", "first", "lose"), [("rat", 1, 0), ("donor", 101, 0), ("donor", 1, 7)])
def test_numbered_subjects_are_never_a_slope(name, first, lose):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(list(product(range(first, first + 10), "ABCD")), columns=[name, "diet"])
    table["gain"] = rng.normal(0, 5, 10).repeat(4) + rng.normal(size=40)
    with pytest.raises(NeedsChoice, match=name):
        doe.fit(table.drop(rng.choice(40, lose, replace=False)), "gain")


def test_a_latin_square_with_a_covariate():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(list(product(range(5), repeat=2)), columns=["row", "column"])
    table = table.assign(t=[*map("ABCDE".__getitem__, table.sum(axis=1) % 5)], rh=rng.uniform(20, 80, 25))
    table["y"] = table["row"] ** 2 + 3 * (table["column"] % 2) + table["rh"] / 10 + rng.normal(size=25)
    model = doe.fit(table, "y", blocks=["row", "column"], covariates=["rh"])
    theirs = smf.ols("y ~ C(row) + C(column) + t + rh", table).fit()
    expected = sm.stats.anova_lm(theirs, typ=2)["PR(>F)"][:4]
    np.testing.assert_allclose(model.anova.loc[["row", "column", "t", "rh"], "p_value"], expected)
    assert model.factors == doe.optimize(model).settings.index.tolist() == ["t"]
    at_means = theirs.predict(table.assign(t="B", rh=table["rh"].mean())).mean()
    assert model.predict({"t": "B"})["prediction"].item() == pytest.approx(at_means)
    np.testing.assert_allclose(model.predict(table)["prediction"], theirs.fittedvalues)
    assert "row and rh" in doe.augment(model).reason
    namespace = {"doe": doe, "table": table}
    exec(model.document().python.split("print(")[0], namespace)
    np.testing.assert_allclose(namespace["model"].estimates, model.estimates)


@pytest.mark.parametrize("total", [1, 100, 250])
def test_a_mixture_is_found_among_process_factors(reference_data, total):
    table = read_table(reference_data / "doe/textbook/mixture_process.csv")[["z1", "x1", "x2", "z2", "x3", "y"]]
    parts = ["x1", "x2", "x3"]
    crossed = smf.ols("y ~ 0 + (x1 + x2 + x3)**2 + ((x1 + x2 + x3)**2):(z1 + z2 + z1:z2)", table).fit()
    table = table.assign(**{name: total * table[name] for name in parts}, z1=60 + 20 * table["z1"])
    assert "crossed model" in " ".join(doe.fit(table, "y").notes)
    model = doe.fit(table, "y", terms="crossed")
    assert (len(model.terms), model.rss) == (24, pytest.approx(crossed.ssr, rel=1e-3))
    for each in (model, doe.fit(table, "y")):
        assert doe.optimize(each).settings[parts].sum() == pytest.approx(total)
        np.testing.assert_allclose(doe.augment(each).table[parts].sum(axis=1), total)


@pytest.mark.parametrize("place", [0, 2])
def test_noise_among_settings_that_never_repeat_is_asked_about(place):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(0, 9, (16, 2)), columns=["water", "salt"])
    table["yield"] = table.sum(axis=1) + rng.normal(size=16)
    table.insert(place, "haze", rng.normal(size=16))
    with pytest.raises(NeedsChoice, match="haze"):
        doe.fit(table, "yield")


def test_a_blend_with_a_slip_is_named():
    table = doe.design(dict.fromkeys("abc", (0, 100)), "simplex centroid", mixture=True, total=100, replicates=2).table
    table = table.drop(columns="run").assign(y=np.arange(17) ** 0.5)
    table.loc[4, "a"] += 10
    with pytest.raises(InputError, match="110 in row 5"):
        doe.fit(table, "y", list("abc"))


def constrained(**factors):
    sheet = doe.design(factors, n_runs=14, constraints=["temp + time <= 130"], responses=["yield"]).run_sheet()
    sheet["yield"] = sheet["temp"] + 2 * sheet["time"] + np.random.default_rng(0).normal(size=14)
    return read_table(to_csv(sheet))


@pytest.mark.parametrize("write", [to_csv, to_xlsx])
@pytest.mark.parametrize("heading", ["temp (°C)", "Temp (°C)", "T (°C)", "T"])
def test_the_plan_survives_deleted_rows_and_a_retyped_heading(heading, write):
    sheet = constrained(**{"temp (°C)": (40, 80), "time (min)": (10, 60)}).iloc[3:]
    sheet = sheet.rename(columns={"temp (°C)": heading})
    sheet.attrs = {}
    best = doe.optimize(doe.fit(read_table(write(sheet)), "yield")).settings
    assert best[heading] + best["time (min)"] == pytest.approx(130)


def test_factors_that_cannot_be_matched_are_asked_about():
    sheet = constrained(temp=(40, 80), time=(40, 80), rate=(40, 80)).rename(columns={"temp": "p", "rate": "q"})
    with pytest.raises(NeedsChoice, match="'temp'") as asked:
        doe.fit(sheet, "yield")
    model = doe.fit(sheet, "yield", renamed=asked.value.choices["p"])
    assert model.factors == ["p", "time", "q"]
    assert doe.optimize(model).settings[["p", "time"]].sum() == pytest.approx(130)


def test_a_released_run_sheet_opens_and_says_if_its_plan_is_lost():
    sheet = read_table(CASES / "run_sheet_0.1.0.csv")
    best = doe.optimize(doe.fit(sheet, "yield (%)")).settings
    assert best["temp (°C)"] + best["time (min)"] == pytest.approx(120)
    assert "constraints are not known" in " ".join(doe.optimize(doe.fit(sheet[1:], "yield (%)")).notes)


@pytest.mark.parametrize(("shape", "cause"), [((60, 3000), "3,000 columns"), ((50_001, 3), "50,001 rows")])
def test_a_table_that_is_too_large_is_refused(shape, cause):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=shape)).add_prefix("x")
    with pytest.raises(InputError, match=cause):
        doe.fit(table, "x0")


def test_a_count_that_acts_as_a_slope_is_a_factor_and_numbers_that_zigzag_are_asked_about():
    noise = np.random.default_rng(0).normal(0, 0.3, 15)
    table = pd.DataFrame(list(product(range(1, 6), (0, 5, 10))), columns=["coats", "dose"])
    assert doe.fit(table.assign(y=2 * table["coats"] + noise), "y").factors == ["coats", "dose"]
    table = pd.DataFrame(list(product((3, 17, 22, 48, 61), (0, 5, 10))), columns=["ewe", "dose"])
    assert doe.fit(table.assign(y=50 * np.log(table["ewe"]) + noise), "y").factors == ["ewe", "dose"]
    with pytest.raises(NeedsChoice, match="ewe"):
        doe.fit(table.assign(y=np.repeat([4, -9, 12, 1, 7], 3) + noise), "y")


@pytest.mark.parametrize("factors", [None, ["a", "b"]])
def test_the_standard_order_of_a_replicated_design_is_no_group(factors):
    table = pd.DataFrame(list(product((0, 1), (0, 1), (0, 1), (1, 2))), columns=["a", "b", "c", "rep"])
    table["std"] = np.repeat(range(1, 9), 2)
    table["y"] = table.eval("3*a + 2*b + 5*c") + np.random.default_rng(0).normal(size=16)
    assert doe.fit(table, "y", factors).factors == (factors or ["a", "b", "c"])


def test_a_sheet_survives_a_spoilt_copy_of_its_plan_and_names_a_mistyped_level():
    factors = {"temp": (40, 80), "solvent": ["THF", "DMF"]}
    sheet = doe.design(factors, n_runs=10, constraints=["temp\xa0<=\xa070"]).run_sheet()
    sheet["response"] = sheet["temp"] + np.random.default_rng(0).normal(size=len(sheet))
    sheet.loc[0, [doe.PLAN_COLUMN, "solvent"]] = "spilt some", "THF."
    model = doe.fit(sheet, "response")
    assert doe.optimize(model).settings["temp"] == pytest.approx(70)
    assert any("'THF.', which the plan does not" in note for note in model.notes)


def three_groups(name, shifts, first=1):
    table = pd.DataFrame(list(product(range(first, first + 3), (10, 20, 30), "ab")), columns=[name, "dose", "salt"])
    return table.assign(y=table["dose"] / 5 + np.repeat(shifts, 6) + np.random.default_rng(0).normal(0, 0.5, 18))


@pytest.mark.parametrize(("name", "first", "lose"), [("kiln", 1, []), ("ewe", 0, [7]), ("Batches", 1, [0, 9])])
@pytest.mark.parametrize("shifts", [(0, 9, -7), (0, 0, 5)])
def test_three_numbered_groups_are_asked_about(name, first, lose, shifts):
    table = three_groups(name, shifts, first).drop(lose)
    with pytest.raises(NeedsChoice, match=name) as asked:
        doe.fit(table, "y")
    model = doe.fit(table, "y", roles=asked.value.choices["A block"])
    assert model.rss == pytest.approx(smf.ols(f"y ~ C({name}) + dose + salt", table).fit().ssr)


@pytest.mark.parametrize(
    ("name", "shifts", "first"),
    [("kiln", (0, 4, 8), 1), ("kiln", (0, 0, 0), 1), ("wax", (0, 9, 5), -1), ("wax", (0, 9, 5), 4)]
    + [(name, (0, 9, 5), 1) for name in ("wax (g)", "coats", "B", "x2", "film thickness", "time")],
)
def test_an_ordinary_factor_of_three_levels_is_not_asked_about(name, shifts, first):
    assert not doe.fit(three_groups(name, shifts, first), "y").space.factor(name).levels


@pytest.mark.parametrize("kind", ["face-centred composite", "Box-Behnken", "full factorial"])
def test_a_response_surface_from_1_to_3_is_not_asked_about(kind):
    table = doe.design(dict.fromkeys(["wax", "oil", "gum"], (1, 3)), kind).table.drop(columns="run")
    table["y"] = table.eval("oil + 2*gum - 6*(wax - 2)**2") + np.random.default_rng(0).normal(0, 0.3, len(table))
    assert doe.fit(table, "y").factors == ["wax", "oil", "gum"]


@pytest.mark.parametrize("kind", ["full factorial", "face-centred composite", "Latin hypercube"])
@pytest.mark.parametrize(("name", "scatter", "digits"), [("pH", 0.15, 1), ("final temp", 1, 0), ("time", 1, 2)])
def test_noise_that_is_named_like_a_setting_is_no_factor(kind, name, scatter, digits):
    rng = np.random.default_rng(4)
    table = doe.design({"water": (0, 9), "salt": (0, 9), "wax": (0, 9)}, kind, n_runs=18).table.drop(columns="run")
    measured = table @ [1, 2, 0] + rng.normal(size=len(table))
    table = table.assign(**{name: rng.normal(7, scatter, len(table)).round(digits), "yield": measured})
    with pytest.raises(NeedsChoice, match=f"column {name!r}"):
        doe.fit(table, "yield")
    assert doe.fit(table, "yield", roles={name: "response"}).factors == ["water", "salt", "wax"]


def test_settings_that_were_changed_one_at_a_time_are_not_asked_about_for_being_idle():
    base, tried = {"temp": 40, "time": 2, "equiv": 1.5}, {"temp": (25, 40, 60, 80), "time": (1, 4), "equiv": (1, 2)}
    table = pd.DataFrame([base | {name: value} for name, values in tried.items() for value in values] * 2)
    table["yield"] = 3 * table["time"] + np.random.default_rng(0).normal(size=len(table))
    assert doe.fit(table, "yield").factors == list(base)


@pytest.mark.parametrize("names", [["polymer", "surfactant", "binder"], ["Factor A", "Factor B"]])
def test_a_factorial_in_coded_levels_is_not_asked_about(names):
    table = pd.DataFrame(list(product((1, 2, 3), repeat=len(names))) * 2, columns=names)
    table["y"] = table[names[1]] - 6 * (table[names[0]] - 2) ** 2 + np.random.default_rng(0).normal(0, 0.3, len(table))
    assert doe.fit(table, "y").factors == names


def test_an_idle_setting_at_chosen_values_is_not_taken_for_a_rounded_result():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"temp": rng.uniform(40, 110, 24), "time": rng.choice([10, 15, 20, 30, 45, 60, 90], 24)})
    assert doe.fit(table.assign(y=table["temp"] + rng.normal(size=24)), "y").factors == ["temp", "time"]
