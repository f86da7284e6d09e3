"""The simulated example, and real trials that are offered as downloads."""

from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import checked_seed
from chemwidgets.nudging.simulator.simulation import generate_datasets

STUDY: dict[str, Any] = {
    "n_features_uncorrelated": 3,
    "n_features_correlated": 3,
    "avg_correlation": 0.2,
    "n_samples": 2000,
    "nudge_avg": 0.25,
    "control_unique": 0.7,
    "control_precision": 0.7,
    "linear": True,
    "balance": 0.5,
    "noise_frac": 0.4,
    "n_rescale": 1,
    "n_layers": 3,
}

_CAUSALDATA = (
    "https://raw.githubusercontent.com/NickCH-K/causaldata/94e0c05b394597b65fd7b3722b3fbd62f7a6c113/Python/causaldata"
)
_PACKAGE = "as given in causaldata (MIT licence, Nick Huntington-Klein)."

REAL_DATA = {
    "Insurance by default": RemoteFile(
        "insurance_default_cai2015.csv",
        f"{_CAUSALDATA}/social_insure/Cai_2015.csv",
        "3bf0c66e5e83a399972ba35fc24bda0b93e4f5ffd1c796398067a0fdff691dbe",
        f"Cai, de Janvry and Sadoulet, American Economic Journal: Applied Economics 2015, 7(2), 81, {_PACKAGE}",
    ),
    "E-mails to legislators": RemoteFile(
        "legislator_email_broockman2013.csv",
        f"{_CAUSALDATA}/black_politicians/black_politicians.csv",
        "3b7b71916a7f4f6a1abf4f834e1989a552bc3eea322763e9a4786077a06d7282",
        f"Broockman, American Journal of Political Science 2013, 57(3), 521, {_PACKAGE}",
    ),
}


def example() -> pd.DataFrame:
    """The simulated trial of 2,000 people that the app opens on.

    Returns
    -------
    DataFrame
        A row for each person: six features, the `outcome`, and `nudge`, which is 1 for those who were nudged.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> list(nudging.example().columns)
    ['age', 'gender', 'category_1', 'x1', 'x2', 'x3', 'outcome', 'nudge']
    """
    return generate_datasets(1, **STUDY)[0].table


def megastudy(seed: int = 0) -> pd.DataFrame:
    """A simulated trial of twelve messages against none, with 400 people in each arm.

    Most messages do little. "text 3" does most for the young, and "text 8" for the old.

    Parameters
    ----------
    seed : int
        Of the people and their outcomes.

    Returns
    -------
    DataFrame
        `age`, `visits`, the arm in `nudge`, and `outcome`.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.megastudy()["nudge"].nunique()
    13
    """
    random = np.random.default_rng(checked_seed(seed))
    arm = random.permutation(400 * 13) % 13
    age, visits = random.integers(18, 80, len(arm)), random.poisson(3, len(arm))
    effect = np.append(0, np.linspace(0.05, 0.25, 12))[arm] + (age - 48) / 50 * ((arm == 8) - 1.0 * (arm == 3))
    outcome = (effect + 0.15 * visits + random.standard_normal(len(arm))).round(3)
    names = np.array(["none", *(f"text {number}" for number in range(1, 13))])
    table = pd.DataFrame({"age": age, "visits": visits, "nudge": names[arm], "outcome": outcome})
    table.attrs["origin"] = f"simulated megastudy of seed {seed}"
    return table
