from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, NeedsChoice, doe, read_table
from chemwidgets.common.errors import Cancelled
from chemwidgets.common.tables import to_csv

SCREEN = doe.example_screen()
CANDIDATES = SCREEN.drop(columns=["yield", "impurity"])
MADE = SCREEN.sample(20, random_state=0)
LINE = pd.DataFrame({"x": np.arange(101.0)})


def searched(truth, rounds, response="y", **options):
    results = pd.DataFrame()
    for _ in range(rounds):
        runs = doe.suggest(results, response, **options).runs
        results = pd.concat([results, runs.assign(**truth(runs))])
    return results


@pytest.mark.parametrize("nothing", [None, pd.DataFrame(), SCREEN[:0], b"ligand,base,solvent,temp,yield\n"])
def test_the_first_batch_is_spread_out_rows_of_the_candidates(nothing):
    candidates = CANDIDATES.set_axis([f"well {row}" for row in range(960)])
    table = doe.suggest(nothing, "yield", candidates=candidates, n=4).table
    assert table[candidates.columns].equals(candidates.loc[table.index])
    assert table[["ligand", "base", "solvent"]].nunique().tolist() == [4, 4, 4]
    assert table[["prediction", "low", "high"]].isna().all(axis=None)


def test_it_finds_the_top_far_sooner_than_chance():
    races = [doe.replay(SCREEN, "yield", runs=25, seed=seed).table["runs to the top 1%"] for seed in range(4)]
    assert all(race["Suggestions"] <= 25 < race["Random choice"] / 3 for race in races)


def test_it_depends_on_the_results_and_never_on_the_candidates_own_values():
    blind = doe.suggest(MADE, "yield", candidates=CANDIDATES).table
    seeing = doe.suggest(MADE, "yield", candidates=SCREEN).table
    assert seeing[blind.columns].equals(blind)
    assert "yield" not in seeing
    assert (blind["low"] <= blind["prediction"]).all()
    assert blind["reason"].str.match("Promising|Unexplored").all()
    assert set(doe.suggest(MADE, "yield", candidates=CANDIDATES, goal="min").table.index).isdisjoint(blind.index)


@pytest.mark.parametrize(("goal", "best"), [("max", 70), ("min", 0), (-1600.0, 30)])
def test_each_goal_is_reached(goal, best):
    results = searched(lambda runs: {"y": -((runs["x"] - 70) ** 2)}, 4, candidates=LINE, goal=goal, n=3)
    assert (results["x"] - best).abs().min() <= 1


@pytest.mark.parametrize(("goal", "sign"), [("max", 1), ("min", -1), (-100.0, 1)])
def test_a_run_that_is_known_to_be_poor_is_not_called_unexplored(goal, sign):
    made = LINE.drop([3, 7]).assign(y=lambda runs: -sign * (runs["x"] - 70) ** 2)
    table = doe.suggest(made, "y", candidates=LINE, goal=goal).table
    assert sorted(table["x"]) == [3, 7]
    assert table["reason"].str.startswith("Not promising").all()


def test_a_run_far_from_every_result_is_called_unexplored():
    made = pd.DataFrame({"x": [0.0, 2, 4, 6, 8, 10], "y": [1.0, 4, 9, 5, 2, 1]})
    table = doe.suggest(made, "y", candidates=LINE[90:], n=1).table
    assert table["reason"].tolist() == ["Unexplored: little is known of runs like it"]


def test_made_pending_vetoed_and_repeated_rows_are_not_proposed():
    first = doe.suggest(MADE, "yield", candidates=CANDIDATES)
    doubled = pd.concat([CANDIDATES, CANDIDATES], ignore_index=True)
    second = doe.suggest(first.run_sheet(), "yield", candidates=doubled, n=60, veto=[{"solvent": "toluene"}])
    assert not pd.concat([MADE, first.runs, second.runs]).duplicated(list(CANDIDATES)).any()
    assert "toluene" not in set(second.table["solvent"])
    assert any(note.startswith("Pending") for note in second.notes)
    vetoed = doe.suggest(MADE, "yield", candidates=CANDIDATES, veto=first.table[:2]).table
    assert set(vetoed.index).isdisjoint(first.table.index[:2])


def test_the_candidates_run_out():
    results = LINE[:99].assign(y=np.sin(LINE["x"][:99] / 9))
    assert sorted(doe.suggest(results, "y", candidates=LINE).table.index) == [99, 100]
    last = doe.suggest(results, "y", candidates=LINE[:99])
    assert last.table.empty
    assert "No run is left" in last.verdict
    assert last.chance == 0


@pytest.mark.parametrize("values", [[3.0], [0.0] * 5])
def test_results_that_never_differ_give_a_spread_and_no_advice_to_stop(values):
    suggestion = doe.suggest(MADE[: len(values)].assign(**{"yield": values}), "yield", candidates=CANDIDATES)
    assert suggestion.table["ligand"].nunique() == 5
    assert (suggestion.table["high"] > 20).all()
    assert "stop" not in suggestion.verdict


def test_words_among_the_results_count_from_a_file_and_survive_the_run_sheet(tmp_path):
    worded = MADE.astype({"yield": object})
    worded.iloc[:4, worded.columns.get_loc("yield")] = ["failed", "<5", "trace", "running"]
    (tmp_path / "runs.csv").write_bytes(to_csv(worded))
    plain = MADE.assign(**{"yield": [0, 5, 0, np.nan, *MADE["yield"][4:]]})
    expected = doe.suggest(plain, "yield", candidates=CANDIDATES).table
    for results in (worded, tmp_path / "runs.csv"):
        suggestion = doe.suggest(results, "yield", candidates=CANDIDATES)
        assert suggestion.table.equals(expected)
        assert not any("missing" in note for note in suggestion.notes)
        suggestion.save(tmp_path / "next.xlsx")
        assert any("Failed" in note for note in doe.suggest(tmp_path / "next.xlsx", "yield", candidates=SCREEN).notes)


def test_a_failed_run_is_the_worst_when_less_is_better_and_an_unclear_word_is_asked_about():
    results = pd.DataFrame({"x": [0, 30, 60, 90], "cost": [5, "n.d.", 9, 7]})
    with pytest.raises(NeedsChoice, match=r"n\.d\.") as doubt:
        doe.suggest(results, "cost", candidates=LINE)
    suggestion = doe.suggest(results, "cost", candidates=LINE, words=doubt.value.choices["The run failed"])
    assert suggestion.results_so_far["cost"].tolist() == [5, 9, 9, 7]
    assert suggestion.best["x"].item() == 0


def test_replicates_narrow_the_interval_and_outside_results_count():
    def width(repeats):
        results = pd.DataFrame({"x": [10, 50, 90] * repeats, "y": np.tile([1, 5, 2], repeats)})
        return np.ptp(doe.suggest(results, "y", candidates=LINE).prediction({"x": 50})[["low", "high"]].to_numpy())

    assert width(4) < width(1) / 2
    outside = pd.DataFrame({"x": [-20, -10, 110, 120], "y": [0, 1, 9, 8]})
    assert 70 < doe.suggest(outside, "y", candidates=LINE, n=1).table["x"].item() <= 100
    odd = doe.suggest(MADE.replace({"solvent": {"toluene": "xylene"}}), "yield", candidates=CANDIDATES, n=30)
    assert len(odd.results_so_far) == 20
    assert "xylene" not in set(odd.table["solvent"])


def test_a_messy_workbook_gives_what_the_clean_table_does():
    messy = MADE.drop(columns="ligand SMILES").assign(
        solvent=MADE["solvent"].str.upper() + " ", temp=MADE["temp"] + 273.15
    )
    messy = messy.rename(columns={"temp": "Temp (K)", "yield": "Yield (%)"}).assign(notes="ok")
    results = read_table(messy.to_csv(sep=";", decimal=",", index=False).encode())
    suggestion = doe.suggest(results, "yield", candidates=CANDIDATES)
    assert suggestion.table.index.equals(doe.suggest(MADE, "yield", candidates=CANDIDATES).table.index)
    assert suggestion.run_sheet()["Temp (K)"][20:].tolist() == pytest.approx(suggestion.table["temp"] + 273.15)


def test_columns_that_are_no_factors_are_told_apart():
    rng = np.random.default_rng(0)
    table = SCREEN.assign(entry=range(960), area=rng.random(960), mass=SCREEN["base"].str.len() * 9.5, notes="")
    roles = doe.suggest(table.iloc[::50], "yield", candidates=table).reading["role"]
    assert roles[["entry", "area", "mass", "ligand SMILES", "impurity", "temp"]].tolist() == [
        "label", "not used", "descriptor", "structure", "response", "factor",
    ]  # fmt: skip


def test_a_setting_that_is_named_like_a_result_is_still_a_factor():
    table = pd.DataFrame(
        np.random.default_rng(0).random((50, 5)), columns=["water purity", "pH", "feed purity", "ee", "y"]
    )
    assert doe.candidate_reading(table, responses=["y"]).columns("factor") == ["water purity", "pH", "feed purity"]


def test_results_with_names_and_smiles_offer_only_real_ligands():
    suggestion = doe.suggest(SCREEN[::7], "yield", roles={"impurity": "response"})
    assert "ligand SMILES" not in suggestion.table
    assert suggestion.importance["trust in likeness"].notna()["ligand"]


def test_ranges_steps_mixtures_constraints_and_held_factors_are_kept():
    factors = {
        "a": (0, 80),
        "b": (10, 60),
        "c": (0, 50),
        "temp (°C)": (20, 90, 5),
        "pH": (3, 9),
        "salt": ["Na", "K", "Cs"],
    }
    options = {"mixture": ["a", "b", "c"], "total": 100, "constraints": ["a + temp <= 110"], "fixed": {"pH": 6.25}}

    def truth(runs):
        return {"y": runs["temp"] + 2 * runs["a"] - (runs["b"] - 30) ** 2 / 10 + 20 * (runs["salt"] == "K")}

    results = searched(truth, 6, factors=factors, **options)
    assert results[["a", "b", "c"]].sum(axis=1).to_numpy() == pytest.approx(100)
    assert results.eval("a + temp <= 110 and 10 <= b <= 60 and 0 <= c <= 50 and temp % 5 == 0 and pH == 6.25").all()
    assert not results.duplicated(["a", "b", "temp", "salt"]).any()
    assert results["y"].max() > 196  # the best is 202.5


def test_constraints_and_held_factors_narrow_candidates():
    table = doe.suggest(MADE, "yield", candidates=SCREEN, constraints="temp <= 70", fixed={"base": "KOAc"}).table
    assert (table["temp"] <= 70).all()
    assert set(table["base"]) == {"KOAc"}


def test_a_batch_over_ranges_has_no_near_copies():
    results = pd.DataFrame({"x": np.repeat([0, 25, 50, 75, 100], 6)})
    results["y"] = -((results["x"] - 60) ** 2) / 100 + np.random.default_rng(0).normal(0, 3, 30)
    assert np.diff(np.sort(doe.suggest(results, "y", factors={"x": (0, 100)}, n=4).table["x"])).min() > 2


def test_a_space_of_a_hundred_million_is_searched():
    factors = dict.fromkeys("abcdefgh", (0, 9, 1))
    results = searched(lambda runs: {"y": runs @ [3, -3, 2, -2, 1, -1, 1, -1]}, 4, factors=factors, n=6)
    assert results["y"].max() >= 60  # of 63


def test_it_continues_from_a_design_and_keeps_its_plan(tmp_path):
    lab = doe.VirtualLab(seed=1, budget=30)
    design = doe.design(lab.factors, n_runs=14, constraints=["time + temp <= 120"], responses=["yield (%)"])
    suggestion = doe.suggest(lab.run(design), "yield")
    assert suggestion.table.eval("time + temp <= 120 and time % 1 == 0").all()
    suggestion.save(tmp_path / "next.csv")
    sheet = read_table(tmp_path / "next.csv")
    assert sheet["run"].tolist() == list(range(1, 20))
    assert doe.suggest(sheet, "yield", n=20).table.eval("time + temp <= 120").all()
    assert lab.run(suggestion.table)["yield"].min() > 50


def test_a_first_run_sheet_is_the_whole_state(tmp_path):
    doe.suggest(None, "yield (%)", factors={"temp (°C)": (20, 80, 10), "salt": list("pqrstuvw")}, n=3).save(
        tmp_path / "a.xlsx"
    )
    sheet = read_table(tmp_path / "a.xlsx").assign(**{"yield (%)": [10, 40, 25]})
    table = doe.suggest(sheet, "yield", n=53).table
    assert len(table) == 53
    assert table["salt"].nunique() == 8


def test_intervals_keep_within_bounds_and_hold_most_unseen_rows():
    held = []
    for seed in range(6):
        rows = doe.suggest(SCREEN.sample(40, random_state=seed), "yield", candidates=SCREEN).prediction(SCREEN)
        assert rows["low"].min() >= 0
        assert rows["high"].max() <= 100
        held.append(rows["yield"].between(rows["low"], rows["high"]).mean())
    assert 0.88 < np.mean(held) < 0.98
    results = pd.DataFrame({"x": [0, 10, 20], "y": [9.0, 3.0, 0.5]})
    assert doe.suggest(results, "y", candidates=LINE).table["low"].min() < 0
    assert doe.suggest(results, "y", candidates=LINE, bounds=(0, None)).table["low"].min() == 0


def test_the_chance_falls_with_the_margin_and_as_the_search_ends():
    early = [doe.suggest(MADE, "yield", candidates=SCREEN, margin=margin) for margin in (0, 10, 100)]
    assert early[0].chance > early[1].chance > early[2].chance == 0
    assert early[0].chance >= early[0].batch_chance
    assert "Keep going" in early[0].verdict
    results = LINE[::5].assign(y=-((LINE["x"][::5] - 70) ** 2) / 100)
    assert "You can stop" in doe.suggest(results, "y", candidates=LINE, margin=3).verdict


def test_it_does_not_advise_stopping_before_every_level_is_tried():
    poor = SCREEN[SCREEN["ligand"].isin(["PPh3", "dppe"])].sample(30, random_state=0)
    assert "Before you stop, try ligand" in doe.suggest(poor, "yield", candidates=SCREEN, margin=70).verdict


def two_responses(runs):
    return {"gain": runs["x"] + 0 * runs["z"], "waste": runs["x"] ** 2 / 100 + (runs["z"] - 30).abs()}


def test_desirability_meets_both_limits():
    goal = {"gain": doe.Goal("max", 50, 70), "waste": doe.Goal("min", 25, 45)}
    results = searched(two_responses, 5, ["gain", "waste"], factors={"x": (0, 100), "z": (0, 100)}, goal=goal)
    assert len(results.query("gain > 53 and waste < 41")) >= 3


def test_the_pareto_front_is_filled_from_end_to_end():
    options = {"factors": {"x": (0, 100), "z": (0, 100)}, "pareto": True}
    results = searched(two_responses, 6, ["gain", "waste"], **options)
    suggestion = doe.suggest(results, ["gain", "waste"], **options)
    front = suggestion.front
    dominated = [
        ((results["gain"] >= g) & (results["waste"] <= w)).sum() > 1 for g, w in results[["gain", "waste"]].to_numpy()
    ]
    assert front.equals(results[~np.array(dominated)])
    assert np.diff(np.sort([0, *front["x"][(front["z"] - 30).abs() < 8], 100])).max() < 25
    assert {"waste prediction", "waste low", "waste high"} <= set(suggestion.table)


def test_importance_finds_the_factor_that_matters():
    grid = pd.DataFrame(product(range(6), range(6), "abc"), columns=["x", "z", "kind"])
    results = grid.sample(30, random_state=0).assign(y=lambda runs: 2 * runs["x"] + runs["z"])
    shares = doe.suggest(results, "y", candidates=grid).importance["y"]
    assert shares.tolist() == pytest.approx([0.8, 0.2, 0], abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"response": "yeild"}, "Did you mean 'yield'"),
        ({"results": MADE.drop(columns="base")}, "no column for 'base'"),
        ({"factors": {"temp": (1, 2)}}, "either candidates or factors"),
        ({"results": None, "candidates": None}, "no results yet"),
        ({"n": 0}, "size of a batch"),
        ({"goal": "most"}, "no goal 'most'"),
        ({"goal": 120}, "outside its bounds"),
        ({"bounds": (0, 1)}, "far outside"),
        ({"bounds": 100}, "lower number and a higher"),
        ({"margin": -1}, "margin"),
        ({"fixed": {"base": "KOH"}}, "no level of 'base'"),
        ({"constraints": "temp <= 0"}, "No candidate"),
        ({"candidates": SCREEN[:0]}, "candidates, not 0"),
        ({"results": pd.concat([MADE] * 251)}, "at most 5,000"),
        ({"structures": pd.DataFrame({"name": ["p", "q"], "SMILES": ["CCO", "CCC"]})}, "names the levels"),
    ],
)
def test_bad_input_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        doe.suggest(**{"results": MADE, "response": "yield", "candidates": SCREEN} | options)


def test_it_can_be_cancelled():
    def cancel(fraction, message):
        if message.startswith("Scoring"):
            raise Cancelled

    with pytest.raises(Cancelled):
        doe.suggest(MADE, "yield", candidates=SCREEN, progress=cancel)


def test_a_potency_over_decades_is_searched_by_ratios():
    made = LINE.iloc[[0, 15, 30, 45, 80, 100]]
    suggestion = doe.suggest(made.assign(IC50=10 ** (((made.x - 62) / 30) ** 2)), "IC50", candidates=LINE, goal="min")
    assert suggestion.table["x"].iloc[0] == pytest.approx(62, abs=4)
    assert (suggestion.table["low"] > 0).all()
    assert suggestion.margin == 0.4  # a fifth of the best, which is 2.09


@pytest.mark.parametrize(
    ("name", "goal", "floor"),
    [("TON", "max", 0), ("cost", "min", 0), ("energy", "min", -np.inf), ("log S", "max", -np.inf)],
)
def test_only_an_amount_gets_a_floor(name, goal, floor):
    results = LINE.iloc[[0, 15, 30, 45, 60]].assign(**{name: [9, 6, 3, 1, 0.4]})
    suggestion = doe.suggest(results, name, candidates=LINE, goal=goal)
    assert (suggestion.prediction(LINE)["low"].min() < 0) == (floor < 0)


def test_a_lost_decimal_point_is_not_the_best_yield():
    results = LINE.iloc[:6].assign(**{"Yield (%)": [10, 30, 850, 40, 22, 61]})
    with pytest.raises(InputError, match="far outside its bounds"):
        doe.suggest(results, "Yield (%)", candidates=LINE)
    assert len(doe.suggest(results.rename(columns={"Yield (%)": "Strain (%)"}), "Strain (%)", candidates=LINE).table)


def test_a_dilution_series_is_searched_on_its_own_scale():
    series = pd.DataFrame({"dose": 10 ** np.arange(-10, -1.9, 0.5)})
    made = series.iloc[[0, 3, 9, 12, 16]]
    suggestion = doe.suggest(made.assign(y=-((np.log10(made.dose) + 7) ** 2)), "y", candidates=series, n=12)
    assert suggestion.table["dose"].iloc[0] == pytest.approx(1e-7)
    assert len(suggestion.table) == 12  # the smallest doses are not taken for one


@pytest.mark.parametrize("others", [{}, dict.fromkeys("abc", (0, 1))], ids=["listed", "sampled"])
def test_a_range_over_decades_is_searched_by_ratios(others, tmp_path):
    factors = {"dose": (1e-5, 10), **others}
    results = searched(lambda runs: {"y": -((np.log10(runs["dose"]) + 3.5) ** 2)}, 3, factors=factors)
    assert results["y"].max() > -0.01
    assert results["dose"].tolist() == [float(f"{dose:.2g}") for dose in results["dose"]]
    doe.suggest(results, "y", factors=factors).save(tmp_path / "next.csv")
    again = doe.suggest(tmp_path / "next.csv", "y", constraints="dose <= 0.5")
    assert again.table["dose"].between(1e-5, 1e-2).any()
    assert again.plot.map("dose").plots[0].x.log


def test_a_step_keeps_a_wide_range_even_and_a_blank_keeps_a_series_geometric():
    assert (doe.suggest(None, "y", factors={"time": (5, 1000, 5)}).table["time"] % 5 == 0).all()
    results = pd.DataFrame({"dose": [0, 1e-6, 1e-5, 1e-3, 1e-2, 1], "y": [0, 2, 8, 8, 2, 0]})
    best = doe.suggest(results, "y", factors={"dose": (1e-6, 1)}, n=1).table["dose"].item()
    assert 3e-5 < best < 3e-4


@pytest.mark.parametrize(
    ("name", "yields", "highest"),
    [
        ("yield", [0.12, 0.55, 0.9, 0.98, 0.95], 1),
        ("yield (%)", [0.12, 0.55, 0.9, 0.98, 0.95], 100),
        ("yield", [0, 0.2, 0, 0.9, 0.5], 100),
    ],
)
def test_a_yield_may_be_a_fraction(name, yields, highest):
    suggestion = doe.suggest(LINE.iloc[[0, 15, 30, 45, 60]].assign(**{name: yields}), name, candidates=LINE)
    assert suggestion.search.responses[0].high == highest
    assert (suggestion.prediction(LINE)["high"].max() <= 1) == (highest == 1)


def test_the_reader_does_not_call_a_failed_run_a_slip():
    with pytest.warns(UserWarning, match="A search for the next runs reads such words"):
        results = read_table(b"x,yield\n0,10\n20,failed\n40,30\n60,45\n80,20\n")
    assert doe.suggest(results, "yield", candidates=LINE).results_so_far["yield"].tolist() == [10, 0, 30, 45, 20]


def test_a_first_batch_does_not_spend_itself_on_a_few_strays():
    strays, crowd = list(product([0, 1], repeat=4)), np.random.default_rng(0).normal(0.2, 0.04, (200, 4))
    rows = doe.suggest(None, "y", candidates=pd.DataFrame(np.vstack([strays, crowd]), columns=list("abcd"))).table.index
    assert (rows < 16).any()
    assert (rows >= 16).any()


def test_the_mean_of_random_choice_is_exact():
    table = pd.DataFrame({"x": range(6), "y": [3, 9, 1, 9, 4, 7]})
    exact = [np.mean([max(drawn) for drawn in combinations(table["y"], runs)]) for runs in range(1, 7)]
    assert doe.replay(table, "y", runs=6).curves["Random choice"].tolist() == pytest.approx(exact)


def test_coarse_results_among_the_candidates_are_no_factor():
    table = pd.DataFrame(product(range(20, 100, 10), "abc", [95, 99]), columns=["temp", "salt", "purity"])
    table["yield"] = np.random.default_rng(0).choice([0, 10, 20, 50], len(table))
    reading = doe.candidate_reading(table)
    assert (reading.role("purity"), reading.role("yield")) == ("factor", "response")


def test_a_full_stop_does_not_make_a_new_level():
    dotted = doe.suggest(MADE.replace({"solvent": {"toluene": "toluene."}}), "yield", candidates=CANDIDATES)
    assert dotted.table.equals(doe.suggest(MADE, "yield", candidates=CANDIDATES).table)


def test_many_names_go_up_a_map_or_are_numbered_across_it():
    suggestion = doe.suggest(MADE, "yield", candidates=CANDIDATES)
    assert "PPh3" in suggestion.plot.map().plots[0].y.categories
    across = suggestion.plot.map("ligand", "base").plots[0].x
    assert across.categories[0] == "1"
    assert across.label.startswith("ligand: 1 = PPh3, 2 = ")
