from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from chemwidgets import InputError, doe, read_table
from chemwidgets.doe.planning.planning import make_space
from chemwidgets.doe.space.constraints import parse_constraints

BENCH = {"time (min)": (10, 60, 1), "temp (°C)": (40, 80), "solvent": ["THF", "DMF", "water"]}


def factors(count):
    return {f"x{index}": (-1, 1) for index in range(count)}


def settings_of(design):
    return design.table.drop(columns=["run", "block"], errors="ignore")


@pytest.mark.parametrize(
    ("kind", "count", "options", "n_runs"),
    [
        ("Box-Behnken", 3, {}, 12),
        ("Box-Behnken", 6, {}, 48),
        ("Box-Behnken", 7, {}, 56),
        ("fractional factorial", 7, {"resolution": 3}, 8),
        ("fractional factorial", 4, {"resolution": 4}, 8),
        ("fractional factorial", 8, {"n_runs": 70}, 64),
        ("full factorial", 3, {"terms": "saturated"}, 27),
        ("Plackett-Burman", 11, {}, 12),
        ("definitive screening", 6, {}, 13),
        ("face-centred composite", 3, {}, 14),
        ("rotatable composite", 5, {}, 26),
        ("Latin hypercube", 4, {"n_runs": 9}, 9),
        ("simplex lattice", 4, {"mixture": True}, 10),
        ("simplex centroid", 3, {"mixture": True}, 7),
    ],
)
def test_run_counts_and_that_each_design_fits_its_model(kind, count, options, n_runs):
    ranges = dict.fromkeys(factors(count), (0, 1))
    assert doe.design(ranges, kind, centre_points=0, **options).n_runs == n_runs
    assert not doe.design(ranges, kind, **options).decomposition.aliases


@settings(max_examples=25)
@given(st.integers(3, 11), st.integers(3, 5))
def test_resolution_is_what_the_alias_structure_shows(count, asked):
    design = doe.design(factors(count), "fractional factorial", resolution=asked, centre_points=0)
    signs = settings_of(design).to_numpy()
    words = (word for size in range(1, count + 1) for word in combinations(range(count), size))
    shortest = next((len(word) for word in words if np.ptp(signs[:, word].prod(axis=1)) == 0), None)
    assert design.resolution == shortest
    assert (shortest or np.inf) >= asked
    pairs = [
        (term.count("*") + 1, other.count("*") + 1)
        for term, others in design.aliases["confounded_with"].items()
        for other in others.split(", ")
        if other
    ]
    assert min(map(sum, pairs), default=np.inf) >= (shortest or np.inf)
    assert (shortest or 5) > 4 or min(map(sum, pairs)) == shortest


def test_composites_are_rotatable_or_inside_the_ranges_and_a_hypercube_is_latin():
    rotatable = doe.design(factors(3), "rotatable composite")
    on_a_sphere = pd.DataFrame([[1, 0, 0], [3**-0.5] * 3, [0, 0.6, -0.8]], columns=list(factors(3)))
    assert np.ptp(rotatable.prediction_variance(on_a_sphere)) < 1e-9
    assert "beyond its range" in rotatable.notes[0]
    assert settings_of(doe.design(factors(3), "inscribed composite")).abs().max().tolist() == [1, 1, 1]
    slices = (settings_of(doe.design(factors(3), "Latin hypercube", n_runs=10)) + 1) // 0.2
    assert (slices.nunique() == 10).all()


def test_definitive_screening_keeps_main_effects_clear():
    aliases = doe.design(factors(6), "definitive screening").aliases.loc[list(factors(6))]
    assert (aliases["largest_correlation"] == 0).all()
    assert (aliases["confounded_with"] == "").all()


@pytest.mark.parametrize(("count", "blocks"), [(3, 2), (4, 2), (5, 4)])
def test_blocks_are_orthogonal_to_the_model_and_run_in_turn(count, blocks):
    design = doe.design(factors(count), "full factorial", blocks=blocks)
    assert design.table["block"].is_monotonic_increasing
    assert design.table["block"].value_counts().nunique() == 1
    signs = settings_of(design)
    for pair in [*combinations(signs, 1), *combinations(signs, 2)]:
        assert (signs[list(pair)].prod(axis=1).groupby(design.table["block"]).sum() == 0).all()


def test_order_is_seeded_and_replicates_and_steps_are_kept():
    first, again, other = (
        doe.design(BENCH, "rotatable composite", replicates=2, seed=seed).table for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert len(first) == 2 * 8 * 3 + 3
    assert (first["time"] % 1 == 0).all()


@pytest.mark.parametrize(
    ("count", "terms", "n_runs"),
    [(7, "linear", 8), (11, "linear", 12), (19, "linear", 20), (5, "interaction", 16), (3, "interaction", 16)],
)
@pytest.mark.parametrize("kind", ["D-optimal", "I-optimal"])
def test_optimal_designs_reach_the_orthogonal_optimum(kind, count, terms, n_runs):
    assert doe.design(factors(count), kind, terms=terms, n_runs=n_runs).d_efficiency == pytest.approx(1)


def test_known_optima_for_a_parabola_repeat_points():
    def counts(kind):
        return doe.design(factors(1), kind, n_runs=12).table["x0"].value_counts().sort_index().tolist()

    assert counts("D-optimal") == [4, 4, 4]
    assert counts("I-optimal") == [3, 6, 3]


@pytest.mark.parametrize("kind", ["D-optimal", "I-optimal"])
def test_optimal_designs_keep_constraints_steps_levels_and_blocks(kind):
    design = doe.design(BENCH, kind, n_runs=24, constraints=["time + 1.37*temp <= 141"], blocks=2, centre_points=2)
    table = design.table
    assert len(table) == 24
    assert 139 < (table["time"] + 1.37 * table["temp"]).max() <= 141 + 1e-6
    assert (table["time"] % 1 == 0).all()
    assert not design.decomposition.aliases


def test_a_bounded_mixture_adds_up_within_its_limits():
    parts = {"oil": (10, 50, 1), "water": (30, 80, 1), "soap": (2, 15, 1), "salt": (0, 5, 1)}
    design = doe.design(parts, n_runs=15, mixture=True, total=100)
    blends = settings_of(design)
    assert design.kind == "I-optimal"
    assert not design.decomposition.aliases
    np.testing.assert_allclose(blends.sum(axis=1), 100)
    assert all(blends[name].between(low, high).all() for name, (low, high, _) in parts.items())


@pytest.mark.parametrize(
    ("count", "budget", "aim", "kind"),
    [
        (3, 17, None, "face-centred composite"),
        (3, 15, None, "Box-Behnken"),
        (3, 13, None, "I-optimal"),
        (3, 11, None, "full factorial"),
        (5, 19, "screen", "fractional factorial"),
        (6, 16, None, "definitive screening"),
        (9, 14, None, "Plackett-Burman"),
        (9, 11, None, "D-optimal"),
    ],
)
def test_the_recommendation_fits_the_budget(count, budget, aim, kind):
    design = doe.design(factors(count), n_runs=budget, aim=aim)
    assert (design.kind, design.n_runs <= budget, design.df_residual > 0) == (kind, True, True)
    assert doe.KINDS[kind] in design.reason


@pytest.mark.parametrize(
    ("ranges", "options", "cause"),
    [
        (factors(5), {"n_runs": 4}, "at least 6 different runs"),
        (factors(5), {"kind": "full factorial", "n_runs": 20}, "32 runs, more than the budget"),
        (factors(12), {"kind": "full factorial"}, "limit is 1,000"),
        (BENCH, {"kind": "Plackett-Burman"}, "'solvent' has more"),
        (BENCH, {"kind": "box behnken"}, "at least 3 numeric"),
        (BENCH, {"n_runs": 20, "constraints": ["time >= 70"]}, "No setting"),
        (BENCH, {"n_runs": 20, "constraints": ["time*temp <= 70"]}, "Cannot read the constraint"),
        (BENCH, {"n_runs": 20, "responses": ["time"]}, "two columns named 'time'"),
        ({"x": (2, 1)}, {"n_runs": 5}, "must rise"),
    ],
)
def test_impossible_plans_are_refused(ranges, options, cause):
    with pytest.raises(InputError, match=cause):
        doe.design(ranges, **options)


@given(
    st.lists(
        st.sampled_from(
            [
                "time",
                "temp",
                "solvent",
                "_2",
                "2",
                "0",
                "1e999",
                "+",
                "-",
                "*",
                "/",
                "**",
                "<=",
                ">",
                "(",
                ")",
                "f()",
                "\0",
            ]
        ),
        max_size=7,
    )
)
def test_any_text_is_a_constraint_or_an_input_error(words):
    try:
        rows, limits = parse_constraints([" ".join(words)], make_space(BENCH))
    except InputError:
        return
    assert np.isfinite(limits).all()
    assert not rows[:, 2].any()


def test_power_matches_the_noncentral_t():
    design = doe.design(factors(3), "full factorial", replicates=2, centre_points=0)
    critical, centrality = stats.t.ppf(0.975, 9), (3 / 2) / (2 / 16**0.5)
    expected = stats.nct.sf(critical, 9, centrality) + stats.nct.cdf(-critical, 9, centrality)
    assert design.power(effect=3, noise=2).tolist() == pytest.approx([expected] * 6)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_filled_run_sheet_is_recognised(tmp_path, suffix):
    ranges = {"error (V)": (1, 3), "yield of step 1": (10, 20), "flask": ["2", "1"]}  # names that a guess gets wrong
    design = doe.design(ranges, "rotatable composite", blocks=2, responses=["temp (K)"])
    design.save(path := tmp_path / f"sheet.{suffix}")
    sheet = pd.read_csv(path) if suffix == "csv" else pd.read_excel(path)
    sheet["temp (K)"] = 5 * sheet["error (V)"] + np.random.default_rng(0).normal(0, 1e-3, len(sheet))
    sheet = sheet.sort_values("temp (K)")
    sheet.to_csv(path, index=False, sep=";", decimal=",") if suffix == "csv" else sheet.to_excel(path, index=False)

    assert list(doe.guess_roles(read_table(path)).values()) == [
        "run order",
        "block",
        "factor",
        "factor",
        "qualitative factor",
        "response",
        "not used",
    ]
    model = doe.fit(path, "temp (K)")
    assert model.coefficients.loc["error (V)", "estimate"] == pytest.approx(5, abs=0.01)  # the planned range is ±1
    assert model.space.factors[2].levels == ("2", "1")


def measured(design):
    sheet = design.run_sheet()
    sheet["response"] = np.random.default_rng(0).normal(size=len(sheet))
    return doe.fit(sheet, "response")


def test_a_fold_over_frees_main_effects():
    folded = doe.augment(
        measured(doe.design(factors(7), "fractional factorial", resolution=3, centre_points=0)), "fold-over"
    )
    assert (folded.n_runs, folded.resolution) == (8, 4)
    sheet = folded.run_sheet()
    assert sheet["response"].isna().tolist() == [False] * 8 + [True] * 8
    assert sheet["run"].tolist() == list(range(1, 17))
    assert "block" in measured(folded).coefficients.index
    with pytest.raises(InputError, match="own mirror image"):
        doe.augment(measured(folded), "fold-over")


def test_axial_or_best_next_runs_make_a_quadratic_estimable():
    model = measured(doe.design(factors(3), "full factorial"))
    for more in (doe.augment(model, "axial"), doe.augment(model, n_runs=3, terms="saturated")):
        assert len(measured(more).with_terms("saturated").terms) == 9


@pytest.mark.parametrize("levels", [(-1, 0, 1), (-78, 0, 25), (-20, 0, 20)])
def test_three_levels_are_not_taken_for_a_range_and_a_step(levels):
    with pytest.raises(InputError, match="may be three levels"):
        doe.design({"temp": levels, "time": (1, 5)}, n_runs=9)
    assert doe.design({"temp": (-20, 0, 5), "time": (1, 5)}, n_runs=9).table["temp"].max() == 0
