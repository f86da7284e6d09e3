"""Fractions of least aberration, the user's own generators, and plans that are large."""

from itertools import combinations

import numpy as np
import pytest

from chemwidgets import InputError, doe
from chemwidgets.common.errors import Cancelled


def factors(count):
    return {f"x{index}": (-1, 1) for index in range(count)}


def words(signs, length):
    return int(sum(np.ptp(signs[:, word].prod(axis=1)) == 0 for word in combinations(range(signs.shape[1]), length)))


@pytest.mark.parametrize(
    ("count", "n_runs", "threes", "fours"),
    [
        (7, 32, 0, 1),
        (9, 32, 0, 6),
        (10, 32, 0, 10),
        (9, 16, 4, 14),
        (17, 32, 8, 140),
        (13, 64, 0, 14),
        (21, 64, 0, 204),
    ],
)
def test_the_fewest_short_words_in_the_runs_that_were_asked_for(count, n_runs, threes, fours):
    signs = doe.design(factors(count), "fractional factorial", n_runs=n_runs).table[list(factors(count))].to_numpy()
    assert (len(signs), words(signs, 3), words(signs, 4)) == (n_runs, threes, fours)


def test_no_fraction_of_sixteen_runs_has_less_aberration():
    full = doe.design(factors(4), "full factorial", centre_points=0).table[list(factors(4))].to_numpy()
    products = [full[:, word].prod(axis=1) for size in (2, 3, 4) for word in combinations(range(4), size)]
    every = (
        [words(np.column_stack([full, *more]), length) for length in (3, 4, 5)] for more in combinations(products, 2)
    )
    signs = doe.design(factors(6), "fractional factorial", n_runs=16).table[list(factors(6))].to_numpy()
    assert [words(signs, length) for length in (3, 4, 5)] == min(every)


@pytest.mark.parametrize("generators", [["D=AB", "E=-AC"], ["x3 = x0*x1", "x4 = −x0 × x2"]])
def test_generators(generators):
    table = doe.design(factors(5), generators=generators, centre_points=0).table
    assert len(table) == 8
    assert table.eval("x3 == x0*x1 and x4 == -x0*x2").all()


@pytest.mark.parametrize(
    ("generators", "cause"),
    [
        (["D=AZ"], "Cannot read"),
        (["D=A"], "Cannot read"),
        (["D=AB", "E=AB"], "same generator"),
        (["D=AB", "E=AD"], "cannot stand"),
    ],
)
def test_bad_generators(generators, cause):
    with pytest.raises(InputError, match=cause):
        doe.design(factors(5), generators=generators)


@pytest.mark.parametrize("options", [{}, {"aim": "screen"}, {"kind": "D-optimal"}])
def test_many_levels_are_screened(options):
    design = doe.design({f"f{index}": list("abcdefg") for index in range(8)}, n_runs=80, **options)
    assert (design.n_runs, design.df_residual, len(design.aliases)) == (80, 31, 8)


def test_too_many_replicates_are_refused_before_blocking_and_a_long_search_cancels():
    with pytest.raises(InputError, match="8,000 runs"):
        doe.design(factors(3), "full factorial", blocks=3, replicates=1000)

    def cancel(fraction, message):
        raise Cancelled

    for options in ({"kind": "full factorial", "blocks": 3, "replicates": 100}, {"kind": "D-optimal", "n_runs": 300}):
        with pytest.raises(Cancelled):
            doe.design(factors(3), progress=cancel, **options)


def test_a_large_design_keeps_to_a_constraint_and_can_fit_its_model():
    design = doe.design(factors(14), "D-optimal", n_runs=150, terms="interaction", constraints=["x0 + x1 <= 1.5"])
    assert design.table.eval("x0 + x1").max() <= 1.5 + 1e-9
    assert design.d_efficiency > 0.7
