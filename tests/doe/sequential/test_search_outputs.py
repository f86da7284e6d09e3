from html import escape

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, NeedsChoice, doe

SCREEN = doe.example_screen()
MADE = SCREEN.sample(20, random_state=0)
BLENDS = {"factors": dict.fromkeys("abc", (0, 1)), "mixture": True}


@pytest.mark.parametrize(
    ("results", "response", "options"),
    [
        (MADE, ["yield", "impurity"], {"candidates": SCREEN, "pareto": True, "veto": [{"base": "KOAc"}]}),
        (None, "yield", BLENDS),
        (
            pd.DataFrame({"x": ["p", "q"], "y": [1, "failed"]}),
            "y",
            {
                "factors": {"x": list("pqr")},
                "bounds": (0, 9),
                "descriptors": {"x": pd.DataFrame({"size": [1, 2, 4]}, list("pqr"))},
            },
        ),
    ],
)
def test_it_reports_itself_with_code_that_runs(results, response, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suggestion = doe.suggest(results, response, **options)
    suggestion.report("report.html")
    assert escape(suggestion.verdict) in (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "candidates.csv").write_text(
        SCREEN.rename(columns={"temp": "temp (°C)", "yield": "yield (%)", "impurity": "impurity (%)"}).to_csv(
            index=False
        ),
        "utf-8",
    )
    variables = {}
    exec(suggestion.document().python.partition("print(")[0], variables)
    assert variables["suggestion"].settings == suggestion.settings


def test_the_map_holds_the_predictions_and_leaves_out_what_is_no_blend():
    suggestion = doe.suggest(MADE, "yield", candidates=SCREEN)
    prediction, doubt = suggestion.plot.map("temp", "ligand", {"base": "K3PO4", "solvent": "DMF"})
    row = suggestion.prediction({"ligand": "dppe", "base": "K3PO4", "solvent": "DMF", "temp": 110}).iloc[0]
    cell = 1 + prediction.y.categories.index("dppe"), -1
    assert prediction.layers[0].style["z"][cell] == pytest.approx(row["prediction"])
    assert doubt.layers[0].style["z"][cell] == pytest.approx((row["high"] - row["low"]) / 2)
    assert b"<svg" in suggestion.plot.structure("ligand", "dppe").to_bytes("svg")
    blends = doe.suggest(None, "y", **BLENDS).runs.assign(y=range(5))
    cells = doe.suggest(blends, "y", **BLENDS).plot.map("a", "b")[0].layers[0].style["z"]
    assert np.array_equal(np.isnan(cells), np.add.outer(range(25), range(25)) > 24)


def test_a_replay_is_the_search_that_suggest_would_make():
    race = doe.replay(SCREEN, "yield", runs=12, n=4, seed=3)
    first = race.runs_of()[:4]
    assert doe.suggest(first, "yield", candidates=SCREEN, n=4, seed=3).table.index.equals(race.runs_of().index[4:8])
    scanned = race.runs_of("One factor at a time")[["ligand", "base", "solvent", "temp"]].to_numpy()
    assert all((scanned[:at] != run).sum(axis=1).min() == 1 for at, run in enumerate(scanned[1:], start=1))
    assert race.curves["Random choice"][1] == pytest.approx(SCREEN["yield"].mean(), abs=3)
    best = race.row_at(SCREEN.loc[SCREEN["yield"].idxmax()])
    assert race.until(4, [0, best]).table.loc["Your picks"].tolist() == [2, SCREEN["yield"].max(), 2]
    with pytest.raises(InputError, match="picks"):
        race.until(4, [960])


def test_a_replay_can_minimise_and_skips_rows_with_no_result():
    table = pd.DataFrame({"x": range(60), "cost": [np.nan] * 10 + list(range(50, 0, -1))})
    assert doe.replay(table, "cost", runs=10).curves["Suggestions"].iloc[-1] == 1


def test_a_filled_sheet_is_merged_whether_it_has_all_the_runs_or_the_latest():
    old = pd.DataFrame({"x": [1, 2, 3, 4], "y": [5, 6, np.nan, np.nan]})

    def merged(x, y, **options):
        return (
            doe.merge_results(old, pd.DataFrame({"x": x, "Y": y}).rename(columns=str.lower), ["y"], **options)["y"]
            .fillna(0)
            .tolist()
        )

    assert merged([2.0, 1.0, 3.0], [6, 5.5, 7]) == [6, 5.5, 7]
    assert merged([3], [7]) == [5, 6, 0, 7]
    with pytest.raises(NeedsChoice, match="1 of the 2"):
        merged([2, 3], [6.5, 7])
    assert merged([2, 3], [6.5, 7], is_whole=False) == [5, 6, 0, 6.5, 7]
    with pytest.raises(InputError, match="holds no results"):
        doe.merge_results(old, old[["x"]], ["y"])


def test_the_batch_is_shown_no_more_precisely_than_it_is_known():
    suggestion = doe.suggest(MADE, "yield", candidates=SCREEN.iloc[:, :5])
    exact, shown = (table[["prediction", "low", "high"]] for table in (suggestion.table, suggestion.rounded_table))
    assert 10 < (exact["high"] - exact["low"]).min() < 100
    assert shown.equals(exact.round(1))


@pytest.mark.parametrize("count", [0, 8, 20])
def test_the_order_of_the_columns_changes_nothing(count):
    made, shelf = MADE[:count], SCREEN.iloc[:, :5]
    first = doe.suggest(made, "yield", candidates=shelf).table
    second = doe.suggest(made.iloc[:, ::-1], "yield", candidates=shelf.iloc[:, ::-1]).table
    pd.testing.assert_frame_equal(first, second, check_like=True)
    assert first.index.equals(second.index)
