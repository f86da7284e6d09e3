"""Every least-squares and averaged-model case with a published or independently computed answer."""

import json
from decimal import Decimal

import numpy as np
import pytest

from chemwidgets import NeedsChoice, doe, read_table
from chemwidgets.common.tables import append_rows, join_rows, match_columns

CASES = """manual_linear_ols manual_squares_ols manual_full_quadratic_ols manual_reduced_ols solar1_linear
solar1_squares solar1_reduced solar_combined_27 solar_combined_28 chemreact_block1_linear chemreact_quadratic
co_emissions trebuchet tyre_abrasion tyre_modulus tyre_elongation tyre_hardness yarn_scheffe ceramic_12_terms
ceramic_box_cox longley manual_linear_doenut_convention manual_squares_doenut_convention
manual_full_quadratic_doenut_convention""".split()  # noqa: SIM905
ROWS = {"solar_combined_27": 28, "chemreact_block1_linear": 7}


@pytest.fixture(scope="module")
def cases(reference_data):
    return json.loads((reference_data / "doe" / "expected.json").read_text(), parse_float=Decimal)


def fitted(reference_data, name, case):
    files = [case["file"]] if isinstance(case["file"], str) else case["file"]
    table, *more = (read_table(reference_data / "doe" / file) for file in files)
    for second in more:
        table = append_rows(table, second, match_columns(table, second))
    if "solar" in name:
        table = table.rename(columns=dict(zip(table.columns[1:5], ["donor", "conc", "spin", "add"], strict=True)))
    coding = {factor: code for factor, code in case["coding"].items() if factor != "block"}
    return doe.fit(
        table.iloc[: ROWS.get(name)],
        case["response"],
        factors=list(coding),
        terms=case["terms"],
        ranges={
            f: (c["centre"] - c["half_range"], c["centre"] + c["half_range"])
            for f, c in coding.items()
            if "centre" in c
        },
        levels={factor: list(code) for factor, code in coding.items() if "centre" not in code},
        blocks="block" if "block" in case["coding"] else None,
        transform=0.2 if "transform" in case else None,
    )


def by_term(column):
    return {name.replace("*", ":"): value for name, value in column.items()}


def figures(model, name, case):
    if name.endswith("convention"):
        averaged = doe.averaged_model(model)
        assert averaged.left_out.index.tolist() == case["rows_kept_0_based"]
        scores = {"r2": averaged.r2, "q2": averaged.q2, "press": averaged.press, "sst": averaged.total_ss}
        return scores | {"loo_r2": averaged.left_out["r2"].tolist(), "loo_error": averaged.left_out["error"].tolist()}
    coefficients = model.coefficients
    found = {key: getattr(model, key) for key in ("r2", "rss", "residual_sd", "press", "q2", "aic", "lack_of_fit_p")}
    found |= {
        "n": model.n_runs,
        "df_resid": model.df_residual,
        "r2_adj": model.r2_adjusted,
        "coef": by_term(coefficients["estimate"]),
        "se": by_term(coefficients["std_error"]),
        "p": by_term(coefficients["p_value"]),
        "term_ss": by_term(model.anova["sum_of_squares"]),
        "pure_error_ss": model.pure_error[0],
        "pure_error_df": model.pure_error[1],
        "lack_of_fit_df": model.anova["df"].get("Lack of fit"),
        "lack_of_fit_F": model.lack_of_fit_f,
        "lack_of_fit_note": "Undefined: the replicates agree exactly." if "agree exactly" in str(model.notes) else "",
    }
    if "predict_at" in case:
        found["predictions"] = [model.predict(point)["prediction"].item() for point in case["predict_at"]]
    if name == "ceramic_12_terms":
        found["box_cox_lambda"] = doe.box_cox(model).best
    computed = case["computed with statsmodels"]
    if "steepest_ascent_coded" in computed:
        found["steepest_ascent_coded"] = doe.steepest_ascent(model).direction.tolist()
    if "eigenvalues" in computed:
        level = doe.stationary_point(model)
        assert level.kind == case["note"].split()[1].strip(".:")
        found |= {"stationary_point_coded": level.coded, "eigenvalues": level.eigenvalues}
    if "best_blend" in computed:
        best = doe.optimize(model, goal="max")
        found |= {"best_blend": best.settings.round(12).tolist(), "best_value": best.prediction}
    return found


def compare(found, expected, tolerance, path=""):
    if isinstance(expected, dict):
        for key, value in expected.items():
            compare(found[key], value, tolerance, f"{path}/{key}")
    elif isinstance(expected, list):
        for ours, value in zip(found, expected, strict=True):
            compare(ours, value, tolerance, path)
    elif isinstance(expected, Decimal):
        assert abs(found - float(expected)) <= tolerance(expected), path
    else:
        assert np.isnan(found) if expected is None else found == expected, path


def printed_precision(value):
    # One unit in the last place, since the sources sometimes cut off where they should round.
    return max(10.0 ** value.as_tuple().exponent, 1e-9 * abs(float(value)))


def test_no_case_is_left_out(cases):
    assert set(cases) - set(CASES) == {"_about", "tyre_desirability"}


@pytest.mark.parametrize("name", CASES)
def test_case(reference_data, cases, name):
    case = cases[name]
    found = figures(fitted(reference_data, name, case), name, case)
    compare(found, case["published"], printed_precision)
    compare(
        found, case["computed with statsmodels"], lambda value: 2e-6 * abs(float(value)) + 1e-12 * (abs(value) > 1e-6)
    )


def test_longley_to_nine_digits_from_the_default_coding(reference_data, cases):
    case = cases["longley"]
    natural = doe.fit(reference_data / "doe" / "longley.csv", "employed").natural_coefficients
    found = {"coef": natural["estimate"], "se": natural["std_error"]}
    compare(found, {key: case["published"][key] for key in found}, lambda value: 1e-10 * abs(float(value)))


def test_tyre_tread_desirability(reference_data, cases):
    case = json.loads(json.dumps(cases["tyre_desirability"], default=float))
    models = [fitted(reference_data, "", cases["tyre_desirability"] | {"response": name}) for name in case["goals"]]
    goals = {name: doe.Goal(**goal) for name, goal in case["goals"].items()}
    centres, half_ranges = np.array([list(code.values()) for code in case["coding"].values()]).T
    best = doe.optimize(models, goals)
    assert best.desirability == pytest.approx(case["computed with statsmodels"]["D"], abs=1e-5)
    assert ((best.settings - centres) / half_ranges).tolist() == pytest.approx(
        case["published"]["optimum_coded"], abs=0.01
    )

    published = dict(zip(case["coding"], centres + half_ranges * case["published"]["optimum_coded"], strict=True))
    there = doe.optimize(models, goals, fixed=published)
    assert round(there.desirability, 3) == case["published"]["D"]
    assert there.predictions["desirability"].tolist() == pytest.approx(case["published"]["d"], abs=0.002)


def test_autotune_reaches_the_best_model_of_the_manual(reference_data):
    tuning = doe.autotune(doe.fit(reference_data / "doe/doenut/manual_snar.csv", "ortho", terms="saturated"))
    assert tuning.best.q2 >= 0.894
    assert tuning.nested_q2 < tuning.best.q2


@pytest.mark.parametrize(
    ("file", "factors"),
    [
        ("doenut/manual_snar.csv", ["time", "temp", "eq"]),
        ("doenut/solar_cells_1.csv", ["donor percentage", "total concentration", "spin speed", "additive"]),
        ("doenut/solar_cells_2.xlsx", ["donor %", "total concentration", "spin speed"]),
        ("ceramic_factorial.csv", ["speed", "rate", "grit", "direction", "batch"]),
        ("tyre_tread_ccd.csv", ["silica", "silane", "sulfur"]),
        ("chemreact_ccd.csv", ["time", "temp"]),
    ],
)
def test_factors_are_told_from_labels_and_measurements(reference_data, file, factors):
    table = read_table(reference_data / "doe" / file)
    for columns in (table.columns, table.columns[::-1]):
        assert {name for name, role in doe.guess_roles(table[columns]).items() if "factor" in role} == set(factors)


def test_inputs_join_their_responses(reference_data):
    table = join_rows(*(reference_data / "doe" / "doenut" / name for name in ("inputs.csv", "responses.csv")))
    models = doe.fit_each(table, ["Yield", "Profit"])
    assert [model.factors for model in models.values()] == [["P", "Temp.", "Flow", "Purge", "Cool"]] * 2


@pytest.mark.parametrize(
    ("file", "responses", "n_factors"),
    [
        ("doenut/manual_snar.csv", ["sm", "ortho", "para", "di"], 3),
        ("doenut/solar_cells_1.csv", ["PCE"], 4),
        ("doenut/solar_cells_2.csv", ["PCE", "thickness"], 3),
        ("tyre_tread_ccd.csv", ["abrasion", "modulus", "elongation", "hardness"], 3),
        ("screens/crossed_barrel.csv", ["toughness"], 4),
        ("screens/p3ht.csv", ["conductivity"], 5),
        ("textbook/mixture_process.csv", ["y"], 5),
    ],
)
def test_real_tables_raise_no_question(reference_data, file, responses, n_factors):
    table = read_table(reference_data / "doe" / file)
    assert {len(doe.fit(table, response).factors) for response in responses} == {n_factors}


def test_numbered_golfers_are_asked_about_and_give_the_published_test(reference_data):
    path = reference_data / "doe/textbook/golf_blocks.csv"
    with pytest.raises(NeedsChoice) as asked:
        doe.fit(path, "cdistance")
    model = doe.fit(path, "cdistance", qualitative=["teehgt"], roles=asked.value.choices["A block"])
    assert model.anova.loc["teehgt", "F"] == pytest.approx(11.02, abs=0.005)
