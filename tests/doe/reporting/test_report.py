import pandas as pd
import pytest

from chemwidgets import doe

CASES = {
    "blocks": ("chemreact_ccd", {"terms": "saturated", "exclude": [1]}),
    "mixture": ("yarn_mixture", {"terms": "interaction"}),
    "box-cox": ("ceramic_factorial", {"transform": "box-cox", "hierarchy": False}),
}


def reproduced(model):
    variables = {}
    exec(model.document().python.split("print(")[0], variables)
    return variables["model"]


@pytest.mark.parametrize(("name", "options"), CASES.values(), ids=CASES)
def test_its_code_gives_the_same_model(reference_data, name, options):
    path = reference_data / "doe" / f"{name}.csv"
    model = doe.fit(path, doe.likely_response(doe.guess_roles(path)), **options)
    again = reproduced(model)
    pd.testing.assert_frame_equal(again.coefficients, model.coefficients)
    assert again.caption.data == f"{name}.csv"


def test_its_code_keeps_the_ranges_the_order_of_levels_and_the_units():
    runs = doe.example().assign(base=pd.Categorical(["TEA", "DBU"] * 9, ["TEA", "DBU"]))
    options = {"ranges": {"time": (0, 100)}, "qualitative": ["catalyst"], "transform": "logit", "bounds": (0, 100)}
    model = doe.fit(runs, "yield", ["time", "catalyst", "base"], **options)
    again = reproduced(model)
    pd.testing.assert_frame_equal(again.coefficients, model.coefficients)
    assert again.space == model.space


def test_the_method_says_only_what_was_done():
    plain = doe.fit(doe.example(), "yield").document().method
    assert "time (20 to 60 min)" in plain
    assert "14 residual degrees" in plain
    assert not any(word in plain for word in ("Scheffé", "logarithm", "block", "excluded"))
    logged = doe.fit(doe.example(), "impurity", transform="log", exclude=[0]).document().method
    assert "natural logarithm" in logged
    assert "excluded" in logged
