"""The exercises of the practical. Each answer is worked out from the student's data, never stored."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd

from chemwidgets import molecules
from chemwidgets.common.exercises import Exercise, near
from chemwidgets.molecules.analysis.splits import SplitKind

ROWS = 600
WANTED, TOLERANCE = 1.4, 0.1  # eV


@cache
def practical_data() -> molecules.Dataset:
    """The simulated molecules of the practical, with the features that it uses."""
    return molecules.load(molecules.example(ROWS), features=["bits", "morgan", "descriptors", "huckel"])


def candidates() -> pd.DataFrame:
    """New molecules with no gaps, laid out as the test file of a competition."""
    table = molecules.example(100, seed=1)[["smiles"]]
    table.insert(0, "Id", np.arange(1, len(table) + 1))
    return table


def _rmse_of_the_mean() -> float:
    training, test = molecules.split(practical_data())
    return molecules.rmse(training.values.mean(), test.values)


def _best_penalty() -> float:
    return molecules.penalty_path(*molecules.split(practical_data()), features="morgan").best_penalty


def _is_on_the_test_molecules(result: molecules.Evaluation, by: SplitKind) -> bool:
    return np.array_equal(result.test.rows, molecules.split(practical_data(), by)[1].rows)


def _halves_the_baseline(result: molecules.Evaluation) -> bool:
    baseline = molecules.evaluate(*molecules.split(practical_data()), model="linear", features="bits")
    return _is_on_the_test_molecules(result, "random") and result.rmse < baseline.rmse / 2


@cache
def _spread_over_splits() -> float:
    splits = (molecules.split(practical_data(), seed=seed) for seed in range(10))
    errors = [
        molecules.evaluate(*sides, model="ridge", features=["morgan", "huckel"], penalty=10).rmse for sides in splits
    ]
    return float(np.std(errors, ddof=1))


def _is_ranking(ranking: pd.DataFrame) -> bool:
    expected = molecules.rank(ranking[["prediction", "low", "high"]], WANTED, tolerance=TOLERANCE)
    return len(ranking) == len(candidates()) and np.allclose(ranking["chance"], expected["chance"])


gaps = SimpleNamespace(
    mean=Exercise(
        lambda answer: abs(float(answer) - _rmse_of_the_mean()) < 0.002,
        "Take the mean of training.values, subtract it from test.values, square, average, and take the root.",
        "Any model worth having must do better than this.",
    ),
    constant=Exercise(
        lambda answer: answer == practical_data().bit_shares().isin([0, 1]).sum(),
        "A bit never changes if its column has one distinct value: try bits.nunique().",
        "These bits see only what role an atom and its neighbours play, so they cannot tell S from Se.",
    ),
    penalty=Exercise(
        lambda answer: bool(np.isclose(float(answer), _best_penalty(), rtol=0.02)),
        "Find the lowest value in the 'cross-validated' column of path.table. The 'test' column must have no say.",
        "Choosing by the test error would make that error look better than it will be on new molecules.",
    ),
    huckel=Exercise(
        lambda answer: abs(float(answer) - 2 * (np.sqrt(2) - 1)) < 0.005,
        "Anthracene is c1ccc2cc3ccccc3cc2c1. Give it to molecules.featurise with 'huckel'.",
        "The gap belongs to the whole π system, which a count of small fragments cannot see.",
    ),
    beat=Exercise(
        _halves_the_baseline,
        "Give molecules.evaluate the training and test molecules, and put 'huckel' among the features.",
        "Five numbers from physics did more than a cleverer model on the same bits could.",
    ),
    scaffold=Exercise(
        lambda result: _is_on_the_test_molecules(result, "scaffold"),
        "molecules.split(data, 'scaffold') gives new training and test molecules. Evaluate your model on those.",
        "Use this figure if the molecules that you will screen have new skeletons.",
    ),
    luck=Exercise(
        lambda answer: near(answer, _spread_over_splits(), 0.07),
        "Give each seed to molecules.split, not to evaluate. Collect the ten values of .rmse, and take their np.std.",
        "Another split moves the error by more than 5%. Compare two models on the same splits, and on several.",
    ),
    ranking=Exercise(
        _is_ranking,
        f"Give molecules.rank what model.predict(candidates) returns, {WANTED} and tolerance={TOLERANCE}.",
        "The chance uses the interval too, so a doubtful molecule ranks below a sure one.",
    ),
)
