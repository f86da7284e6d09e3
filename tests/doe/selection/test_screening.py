"""Screening, on simulated experiments whose active terms are known."""

from pathlib import Path

import numpy as np
import pytest

from chemwidgets import doe

CASES = Path(__file__).parents[2] / "cases" / "doe"


def runs(count, kind, formula, seed=0, **options):
    names = list("abcdefghijk"[:count])
    table = doe.design(dict.fromkeys(names, (-1, 1)), kind, centre_points=0, **options).table[names]
    return table.assign(y=table.eval(formula) + np.random.default_rng(seed).normal(size=len(table))), names


def test_the_definitive_screen():
    found = doe.screen(CASES / "definitive_screening.csv", "y")
    assert found.best.terms == ["x1", "x2", "x3", "x2*x3", "x1^2"]
    assert "two-stage" in found.summary
    assert "Active terms" in [figure.title for figure in found.best.document().figures]


@pytest.mark.parametrize(
    ("count", "kind"), [(6, "definitive screening"), (9, "definitive screening"), (11, "Plackett-Burman")]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_active_terms_are_found(count, kind, seed):
    square = kind == "definitive screening"
    table, names = runs(count, kind, "6*a - 5*c + 5*e + 5*a*c" + " + 6*e**2" * square, seed)
    found = doe.screen(table, "y", names)
    assert doe.needs_screening(found.best.study)
    true = {"a", "c", "e", "a*c", *["e^2"] * square}
    assert true <= set(found.best.terms)
    assert len(found.best.terms) <= len(true) + 1


def test_noise_does_not_predict_well():
    verdicts = [
        doe.screen(runs(6, "definitive screening", "0*a", seed)[0], "y", list("abcdef")).best.verdict
        for seed in range(8)
    ]
    assert not any("predicts well" in verdict for verdict in verdicts)


def test_tied_models_are_both_shown_and_more_runs_tell_them_apart():
    formula = "5*a + 5*b + 5*c + 5*e + 4*c*e"
    table, names = runs(6, None, formula, generators=["E=ABC", "F=BCD"])
    found = doe.screen(table, "y", names)
    assert set(found.contested) >= {"a*b", "c*e"}
    more = found.next_runs().run_sheet()
    more["y"] = more["y"].fillna(more.eval(formula))
    assert [term for term in doe.screen(more, "y", names).best.terms if "*" in term] == ["c*e"]


def test_blocks_and_levels_are_allowed_for():
    factors = dict.fromkeys("abcd", (-1, 1)) | {"base": list("PQR"), "salt": list("XYZ")}
    sheet = doe.design(factors, "D-optimal", n_runs=20, terms="linear", blocks=2).run_sheet()
    shifts = 9 * (sheet["block"] == "2") + 8 * (sheet["base"] == "Q") + np.random.default_rng(0).normal(0, 0.5, 20)
    assert doe.screen(sheet.assign(response=sheet.eval("4*a + 3*d + 3*a*d") + shifts), "response").best.terms == [
        "a",
        "d",
        "base",
        "a*d",
    ]
