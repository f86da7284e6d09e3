from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, doe
from chemwidgets.common.errors import Cancelled
from chemwidgets.doe.regression.fitting import fullest_model
from chemwidgets.doe.studies.studying import study


def random_problem(seed):
    """Small, unbalanced and often degenerate: aliased terms, pivotal runs, exact fits."""
    rng = np.random.default_rng(seed)
    n_factors = rng.integers(1, 6)
    n_runs = rng.integers(n_factors + 4, 30)
    table = pd.DataFrame(
        {f"x{i}": rng.permutation(np.resize(np.arange(rng.integers(2, 5)), n_runs)) for i in range(n_factors)}
    )
    signal = table["x0"] * (1 + table.iloc[:, -1])
    if rng.random() < 0.3:
        table["x0"] = table["x0"].map("ABCD".__getitem__)
    factors = list(table)
    table["y"] = (
        signal + np.arange(n_runs) * (signal.nunique() == 1) + rng.choice([0, 0.1, 5]) * rng.normal(size=n_runs)
    )
    return fullest_model(study(table, "y", factors))


def test_never_fails_on_500_random_problems():
    for seed in range(500):
        model = random_problem(seed)
        tuning = doe.autotune(model)
        assert tuning.best.q2 >= tuning.path["q2"].max() - 1e-6, seed
        assert tuning.path["n_terms"].iloc[-1] == 0


@pytest.mark.parametrize("seed", range(12))
def test_each_step_equals_a_fresh_fit_and_drops_the_weakest_free_term(seed):
    tuning = doe.autotune(random_problem(seed))
    for number, step in tuning.path.iterrows():
        model = tuning.step(number)
        assert [step["r2"], step["q2"]] == pytest.approx([model.r2, model.q2], abs=1e-7, nan_ok=True)
        if number and (before := tuning.step(number - 1)).rss and before.df_residual:
            free = [term for term in before.terms if term not in before.with_terms(set(before.terms) - {term}).terms]
            assert step["p_value"] == pytest.approx(before.anova.loc[free, "p_value"].max())


def test_a_small_search_finds_the_best_of_all_hierarchical_models():
    model = doe.fit(doe.example(seed=3), "yield", terms="saturated")
    subsets = (subset for size in range(10) for subset in combinations(model.terms, size))
    scores = {tuple(fitted.terms): fitted.q2 for fitted in map(model.with_terms, subsets)}
    tuning = doe.autotune(model)
    assert tuning.search.n_models == len(scores)
    assert tuple(tuning.best.terms) == max(scores, key=scores.get)


def test_pinned_terms_their_parents_and_blocks_stay():
    table = doe.example().assign(day=["Mon", "Tue"] * 9)
    tuning = doe.autotune(doe.fit(table, "yield", terms="saturated", blocks="day"), pinned=["catalyst^2"])
    assert tuning.step(len(tuning.path) - 1).coefficients.index.tolist() == [
        "Intercept",
        "day",
        "catalyst",
        "catalyst^2",
    ]
    assert "catalyst^2" in tuning.best.terms
    with pytest.raises(InputError, match="no term in this model"):
        doe.autotune(doe.fit(table, "yield"), pinned=["time^2"])


def test_nested_q2_equals_tuning_without_each_run():
    table = doe.example()
    errors = [
        table.loc[row, "yield"]
        - doe.autotune(doe.fit(table.drop(row), "yield", terms="saturated")).best.predict(table)["prediction"][row]
        for row in table.index
    ]
    tuning = doe.autotune(doe.fit(table, "yield", terms="saturated"))
    assert tuning.nested_q2 == pytest.approx(1 - np.mean(np.square(errors)) / table["yield"].var(ddof=0))


def test_progress_cancels():
    def cancel(fraction, message):
        raise Cancelled

    with pytest.raises(Cancelled):
        doe.autotune(doe.fit(doe.example(), "yield"), progress=cancel)
