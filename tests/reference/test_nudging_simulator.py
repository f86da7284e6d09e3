"""The simulator against the summary statistics of the published one, by the rule that comes with them."""

import json

import numpy as np
import pandas as pd
import pytest

from chemwidgets import nudging

SETTINGS = [
    "base_linear",
    "constant_effect",
    "unique_control_high_correlation",
    "noisy_unbalanced",
    "categorical_large",
    "base_nonlinear",
    "nonlinear_no_unique_control",
    "handbook_example",
    "all_defaults",
]
DATASETS = 300


def statistics(dataset):
    draft = dataset.draft
    nudged, age = draft.nudge == 1, draft.features["age"]
    correlations = np.corrcoef(list(draft.features.values()))
    categories = [values for name, values in draft.features.items() if name.startswith("category")]
    return {
        "true_ate": dataset.ate,
        "difference_in_means": draft.outcome[nudged].mean() - draft.outcome[~nudged].mean(),
        "sd_individual_effect": np.std(draft.treated - draft.control),
        "corr_control_treated": np.corrcoef(draft.control, draft.treated)[0, 1],
        "outcome_var_control": draft.outcome[~nudged].var(ddof=1),
        "outcome_var_treated": draft.outcome[nudged].var(ddof=1),
        "treated_share": nudged.mean(),
        "age_min": age.min(),
        "age_max": age.max(),
        "age_mean": age.mean(),
        "age_sd": age.std(ddof=1),
        "gender_share": draft.features["gender"].mean(),
        "mean_abs_corr_features": np.abs(correlations[np.triu_indices_from(correlations, 1)]).mean(),
        "n_features": len(draft.features),
        "n_categorical": len(categories),
        "categorical_levels": len(np.unique(categories[0])) if categories else np.nan,
        "categorical_lowest_level_share": np.mean(categories[0] == 0) if categories else np.nan,
    }


@pytest.mark.parametrize("name", SETTINGS)
def test_statistics_match(reference_data, name):
    reference = json.loads((reference_data / "nudging" / "reference_statistics.json").read_text())
    assert list(reference["settings"]) == SETTINGS
    setting = reference["settings"][name]
    ours = pd.DataFrame(map(statistics, nudging.generate_datasets(DATASETS, seed=0, **setting["parameters"])))
    for statistic, theirs in setting["statistics"].items():
        if statistic not in reference["comparison"]["informative_only"]:
            allowed = 4 * np.sqrt(theirs["sd"] ** 2 / 300 + ours[statistic].var() / DATASETS) + 1e-4
            assert ours[statistic].mean() == pytest.approx(theirs["mean"], abs=allowed), statistic
